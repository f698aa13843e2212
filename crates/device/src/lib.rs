//! What a module needs of a Vulkan device, and whether a device has it.
//!
//! [`needs`] applies Vulkan's run-time rules to a module, and lists each [`Need`]. That list is
//! read in two ways, so that each rule is written once: [`requirements`] sums it up, and [`check`]
//! holds it against a [`Device`], which comes from a Vulkan Profiles file.
//!
//! Specialization constants count at their defaults. A module need not be valid: nothing here
//! panics or recurses over it.

#![warn(missing_docs)]

/// The full identifier of one of Vulkan's run-time rules.
macro_rules! runtime {
    ($rule:literal) => {
        concat!("VUID-RuntimeSpirv-", $rule)
    };
}

mod check;
mod condition;
mod device;
mod module;
mod needs;
mod profiles;
mod registry;
mod requirements;

pub use check::{RULES, check};
pub use condition::{Amount, Condition, MeshOutputs, Need};
pub use device::Device;
pub use needs::needs;
pub use requirements::{Requirements, requirements, requirements_of};
