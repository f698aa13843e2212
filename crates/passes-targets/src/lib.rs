//! Passes that fit a module to a driver or to HLSL.

mod amd;
mod call_arguments;
mod half_precision;
mod interlock;
mod interpolants;
mod invalid_opcodes;
mod memory_model;
mod multidim_arrays;
mod reach;
mod reconvergence;
mod relax_floats;
mod robust_access;
mod unreachable_in_loops;
mod untyped;
mod version;
mod volatile_built_ins;

use spirvana_ir::Pass;

/// This crate's rows of the pass table.
pub const PASSES: &[Pass] = &[
    AMD_EXT_TO_KHR,
    CONVERT_RELAXED_TO_HALF,
    CONVERT_TO_UNTYPED,
    FIX_FUNC_CALL_PARAM,
    GRAPHICS_ROBUST_ACCESS,
    INTERPOLATE_FIXUP,
    INVOCATION_INTERLOCK_PLACEMENT,
    LEGALIZE_MULTIDIM_ARRAY,
    MODIFY_MAXIMAL_RECONVERGENCE,
    RELAX_FLOAT_OPS,
    REPLACE_INVALID_OPCODE,
    SPREAD_VOLATILE_SEMANTICS,
    UPGRADE_MEMORY_MODEL,
    WORKAROUND_1209,
];

pub const AMD_EXT_TO_KHR: Pass = Pass::new(
    "amd-ext-to-khr",
    "Replace AMD's ballot, GCN and min-max instructions with portable ones",
    amd::run,
);

pub const CONVERT_RELAXED_TO_HALF: Pass = Pass::new(
    "convert-relaxed-to-half",
    "Do RelaxedPrecision arithmetic in 16-bit floats",
    half_precision::run,
);

pub const CONVERT_TO_UNTYPED: Pass = Pass::new(
    "convert-to-untyped",
    "Make the pointers into buffers, push constants and workgroup blocks untyped",
    untyped::run,
);

pub const FIX_FUNC_CALL_PARAM: Pass = Pass::new(
    "fix-func-call-param",
    "Pass a variable to calls in place of each access chain",
    call_arguments::run,
);

pub const GRAPHICS_ROBUST_ACCESS: Pass = Pass::new(
    "graphics-robust-access",
    "Clamp the indices of access chains to their bounds",
    robust_access::run,
);

pub const INTERPOLATE_FIXUP: Pass = Pass::new(
    "interpolate-fixup",
    "Give InterpolateAt* a pointer in place of a loaded value",
    interpolants::run,
);

pub const INVOCATION_INTERLOCK_PLACEMENT: Pass = Pass::new(
    "invocation-interlock-placement",
    "Have each fragment invocation begin and end its interlock exactly once",
    interlock::run,
);

pub const LEGALIZE_MULTIDIM_ARRAY: Pass = Pass::new(
    "legalize-multidim-array",
    "Flatten arrays of arrays of resources",
    multidim_arrays::run,
);

pub const MODIFY_MAXIMAL_RECONVERGENCE: Pass = Pass::with_argument(
    "modify-maximal-reconvergence",
    "add|remove",
    None,
    "Add or remove MaximallyReconvergesKHR on all entry points",
    reconvergence::parse,
);

pub const RELAX_FLOAT_OPS: Pass = Pass::new(
    "relax-float-ops",
    "Decorate 32-bit float operations with RelaxedPrecision",
    relax_floats::run,
);

pub const REPLACE_INVALID_OPCODE: Pass = Pass::new(
    "replace-invalid-opcode",
    "Remove instructions that the shader's stage lacks",
    invalid_opcodes::run,
);

pub const SPREAD_VOLATILE_SEMANTICS: Pass = Pass::new(
    "spread-volatile-semantics",
    "Mark as volatile the built-ins that can change while a shader runs",
    volatile_built_ins::run,
);

pub const UPGRADE_MEMORY_MODEL: Pass = Pass::new(
    "upgrade-memory-model",
    "Move from the GLSL450 memory model to Vulkan's",
    memory_model::run,
);

pub const WORKAROUND_1209: Pass = Pass::new(
    "workaround-1209",
    "Replace OpUnreachable in a loop with a break",
    unreachable_in_loops::run,
);
