//! The last steps of legalisation, for what inlining, unrolling and folding could not decide.
//! [`spirvana_ir::legality`] says what is illegal.

mod alternatives;
mod choices;
mod demote;
mod gradients;
mod negative_indices;
mod report;
mod switches;
mod tables;

use spirvana_ir::Pass;

pub const LEGALIZE_TABLES: Pass = Pass::new(
    "legalize-tables",
    "Replace a computed index into a local array of resources or texel offsets with a switch",
    tables::run,
);

pub const LEGALIZE_CHOICES: Pass = Pass::new(
    "legalize-choices",
    "Move the use of a resource or texel offset that is chosen at run time into branches",
    choices::run,
);

pub const DEMOTE_IMAGE_CHOICES: Pass = Pass::new(
    "demote-image-choices",
    "Outside Vulkan, choose between images or samplers through a local variable",
    demote::run,
);

pub const LOCALIZE_IMAGES: Pass = Pass::new(
    "localize-images",
    "Load each image in the block that uses it; this ends every run that changes a module",
    |module, _| {
        module.localize_all_handles();
        Ok(())
    },
);

pub const REPAIR_NEGATIVE_INDICES: Pass = Pass::new(
    "repair-negative-indices",
    "Make negative constant indices unsigned; this ends every run that changes a module",
    negative_indices::run,
);

pub const REPORT_ILLEGAL: Pass = Pass::new(
    "report-illegal",
    "Warn of each resource or texel offset that Vulkan needs fixed and that is not",
    report::run,
);
