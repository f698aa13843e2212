//! What to do next, where the fault may lie with the options and not with the module.

use crate::interface::rules::*;
use crate::memory::rules::*;
use crate::structure::rules::*;
use crate::{Options, Rule};

const LAYOUT: &[Rule] = &[LAYOUT_ALIGNMENT, LAYOUT_OVERLAP, LAYOUT_STRADDLE];
const LEGALIZED: &[Rule] = &[
    ACCESS_FORBIDDEN,
    FUNCTION_CALL,
    FUNCTION_POINTER_ARGUMENT,
    FUNCTION_RETURN,
    LOGICAL_POINTER,
    PHI_TYPE,
    TYPE_STRUCT,
    VARIABLE_HOLDS_POINTER,
];

/// A switch, the rules that it relaxes, and what it stands for. The weakest demand on a device
/// comes first.
const RELAXATIONS: [(&str, &[Rule], &str); 5] = [
    (
        "relax-block-layout",
        LAYOUT,
        "which is for Vulkan 1.1 or VK_KHR_relaxed_block_layout",
    ),
    (
        "uniform-buffer-standard-layout",
        LAYOUT,
        "which is for devices with uniformBufferStandardLayout",
    ),
    (
        "scalar-block-layout",
        LAYOUT,
        "which is for devices with scalarBlockLayout",
    ),
    (
        "workgroup-scalar-block-layout",
        LAYOUT,
        "which is for devices with workgroupMemoryExplicitLayoutScalarBlockLayout",
    ),
    (
        "before-hlsl-legalization",
        LEGALIZED,
        "so `opt --legalize-hlsl` may make it fit for a driver",
    ),
];

/// Advice on a module whose first error has the code `code`. A switch is named only if the module
/// `passes` with it.
pub(crate) fn advise(
    code: &str,
    options: &Options,
    passes: impl Fn(&Options) -> bool,
) -> Option<String> {
    if code == MODULE_VERSION.code() {
        let env = options.target_env;
        return Some(format!(
            "name a later --target-env, or compile the shader for {env}"
        ));
    }
    for (flag, rules, meaning) in RELAXATIONS {
        if !rules.iter().any(|rule| rule.code() == code) {
            continue;
        }
        let mut relaxed = options.clone();
        relaxed.max_errors = 1;
        let switch = relaxed
            .switch(flag)
            .expect("the table names only switches that exist");
        let was_on = std::mem::replace(switch, true);
        if !was_on && passes(&relaxed) {
            return Some(format!("the module is valid with --{flag}, {meaning}"));
        }
    }
    None
}
