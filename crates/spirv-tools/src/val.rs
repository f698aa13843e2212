//! The validator.

use crate::{Error, TargetEnv};

/// What a module may have only so many of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
#[allow(missing_docs)]
pub enum ValidatorLimits {
    StructMembers,
    StructDepth,
    LocalVariables,
    GlobalVariables,
    SwitchBranches,
    FunctionArgs,
    ControlFlowNestingDepth,
    AccessChainIndexes,
    IdBound,
}

impl ValidatorLimits {
    fn field_of(self, limits: &mut spirvana::val::Limits) -> &mut u32 {
        match self {
            Self::StructMembers => &mut limits.struct_members,
            Self::StructDepth => &mut limits.struct_depth,
            Self::LocalVariables => &mut limits.local_variables,
            Self::GlobalVariables => &mut limits.global_variables,
            Self::SwitchBranches => &mut limits.switch_branches,
            Self::FunctionArgs => &mut limits.function_args,
            Self::ControlFlowNestingDepth => &mut limits.control_flow_nesting_depth,
            Self::AccessChainIndexes => &mut limits.access_chain_indexes,
            Self::IdBound => &mut limits.id_bound,
        }
    }
}

/// The rules that a device's features or a later pass relax.
#[derive(Clone, Debug, Default)]
pub struct ValidatorOptions {
    /// Allows a store between different structure types with the same members and layout.
    pub relax_struct_store: bool,
    /// Allows variables that hold logical pointers, and functions that return them.
    pub relax_logical_pointer: bool,
    /// Allows what the legalization passes repair. It implies `relax_logical_pointer`.
    pub before_legalization: bool,
    /// `Some(true)` applies `VK_KHR_relaxed_block_layout`, as Vulkan 1.1 and later always do.
    pub relax_block_layout: Option<bool>,
    /// Applies `VK_KHR_uniform_buffer_standard_layout`.
    pub uniform_buffer_standard_layout: bool,
    /// Applies `VK_EXT_scalar_block_layout`.
    pub scalar_block_layout: bool,
    /// Leaves the offsets and strides of blocks unchecked.
    pub skip_block_layout: bool,
    /// Limits in place of the specification's.
    pub max_limits: Vec<(ValidatorLimits, u32)>,
}

impl ValidatorOptions {
    /// The same, as Spirvana's validator takes them.
    pub(crate) fn for_env(self, target_env: spirvana::TargetEnv) -> spirvana::val::Options {
        let mut limits = spirvana::val::Limits::default();
        for (limit, value) in self.max_limits {
            *limit.field_of(&mut limits) = value;
        }
        spirvana::val::Options {
            target_env,
            limits,
            relax_struct_store: self.relax_struct_store,
            relax_logical_pointer: self.relax_logical_pointer,
            before_hlsl_legalization: self.before_legalization,
            relax_block_layout: self.relax_block_layout == Some(true),
            uniform_buffer_standard_layout: self.uniform_buffer_standard_layout,
            scalar_block_layout: self.scalar_block_layout,
            skip_block_layout: self.skip_block_layout,
            ..Default::default()
        }
    }
}

/// Checks modules against the rules of SPIR-V and of a target environment.
pub trait Validator: Default {
    /// One for `target_env`.
    fn with_env(target_env: TargetEnv) -> Self;

    /// Checks one module.
    ///
    /// # Errors
    /// The first fault in it.
    fn validate(
        &self,
        binary: impl AsRef<[u32]>,
        options: Option<ValidatorOptions>,
    ) -> Result<(), Error>;
}

/// A validator for `target_env`, or for the default one.
pub fn create(target_env: Option<TargetEnv>) -> impl Validator {
    compiled::CompiledValidator::with_env(target_env.unwrap_or_default())
}

/// The validator.
pub mod compiled {
    use super::{Error, TargetEnv, Validator, ValidatorOptions};

    /// What [`create`](super::create) gives.
    #[derive(Clone, Copy, Debug, Default)]
    pub struct CompiledValidator(TargetEnv);

    impl Validator for CompiledValidator {
        fn with_env(target_env: TargetEnv) -> Self {
            Self(target_env)
        }

        fn validate(
            &self,
            binary: impl AsRef<[u32]>,
            options: Option<ValidatorOptions>,
        ) -> Result<(), Error> {
            let words = binary.as_ref();
            let convert = |error| Error::in_module(&error, words);
            let env = self.0.supported().map_err(convert)?;
            let options = options.unwrap_or_default().for_env(env);
            spirvana::validate(words, &options).map_err(convert)
        }
    }
}

/// The validator under the name that it has with the feature `use-installed-tools`.
pub mod tool {
    pub use super::compiled::CompiledValidator as ToolValidator;
}
