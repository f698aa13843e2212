//! The option objects and their setters.

use spirvana::{opt, val};

/// `spv_optimizer_options_t`.
#[derive(Clone, PartialEq)]
pub(crate) struct OptimizerOptions {
    pub run_validator: bool,
    pub validator: Option<val::Options>,
    pub max_id_bound: u32,
    pub preserve_bindings: bool,
    pub preserve_spec_constants: bool,
}

impl Default for OptimizerOptions {
    fn default() -> Self {
        Self {
            run_validator: true,
            validator: None,
            max_id_bound: opt::Options::default().max_id_bound,
            preserve_bindings: false,
            preserve_spec_constants: false,
        }
    }
}

impl OptimizerOptions {
    /// Adds these settings to those that flags have made.
    pub fn apply_to(&self, optimizer: &mut opt::Optimizer) {
        optimizer.skip_validation |= !self.run_validator;
        optimizer.options.preserve_bindings |= self.preserve_bindings;
        optimizer.options.preserve_spec_constants |= self.preserve_spec_constants;
        if self.max_id_bound != Self::default().max_id_bound {
            optimizer.options.max_id_bound = self.max_id_bound;
        }
        if let Some(validator) = &self.validator {
            optimizer.validator.clone_from(validator);
        }
    }
}

/// `spv_reducer_options_t`. No function of the C interface takes one, here or in SPIRV-Tools.
#[derive(Debug, Default, PartialEq)]
pub struct ReducerOptions {
    pub step_limit: Option<u32>,
    pub fail_on_validation_error: bool,
    pub target_function: u32,
}

/// `spv_fuzzer_options_t`. No function of the C interface takes one, here or in SPIRV-Tools.
#[derive(Debug, Default, PartialEq)]
pub struct FuzzerOptions {
    pub replay_validation: bool,
    pub random_seed: Option<u32>,
    pub replay_range: i32,
    pub shrinker_step_limit: Option<u32>,
    pub pass_validation: bool,
    pub all_passes: bool,
}

/// Exports the functions that create, destroy and change one kind of object.
macro_rules! object {
    (
        $this:ident: $type:ty, $create:ident, $destroy:ident;
        $($setter:ident($($parameter:ident: $kind:ty),*) => $change:expr,)*
    ) => {
        #[unsafe(no_mangle)]
        pub(crate) extern "C" fn $create() -> Box<$type> {
            Box::default()
        }

        #[unsafe(no_mangle)]
        pub(crate) extern "C" fn $destroy(_: Option<Box<$type>>) {}

        setters! { $this: $type; $($setter($($parameter: $kind),*) => $change,)* }

        prefixed! {
            $create() -> Box<$type>;
            $destroy(object: Option<Box<$type>>);
            $($setter(object: Option<&mut $type> $(, $parameter: $kind)*);)*
        }
    };
}

object! { it: val::Options, spvValidatorOptionsCreate, spvValidatorOptionsDestroy;
    spvValidatorOptionsSetUniversalLimit(limit: u32, value: u32) =>
        set_limit(&mut it.limits, limit, value),
    spvValidatorOptionsSetRelaxStoreStruct(on: bool) => it.relax_struct_store = on,
    spvValidatorOptionsSetRelaxLogicalPointer(on: bool) => it.relax_logical_pointer = on,
    spvValidatorOptionsSetBeforeHlslLegalization(on: bool) => {
        it.before_hlsl_legalization = on;
        it.relax_logical_pointer = on;
    },
    spvValidatorOptionsSetRelaxBlockLayout(on: bool) => it.relax_block_layout = on,
    spvValidatorOptionsSetUniformBufferStandardLayout(on: bool) =>
        it.uniform_buffer_standard_layout = on,
    spvValidatorOptionsSetScalarBlockLayout(on: bool) => it.scalar_block_layout = on,
    spvValidatorOptionsSetWorkgroupScalarBlockLayout(on: bool) =>
        it.workgroup_scalar_block_layout = on,
    spvValidatorOptionsSetSkipBlockLayout(on: bool) => it.skip_block_layout = on,
    spvValidatorOptionsSetAllowLocalSizeId(on: bool) => it.allow_local_size_id = on,
    spvValidatorOptionsSetAllowOffsetTextureOperand(on: bool) =>
        it.allow_offset_texture_operand = on,
    spvValidatorOptionsSetAllowVulkan32BitBitwise(on: bool) => it.allow_vulkan_32_bit_bitwise = on,
    spvValidatorOptionsSetFriendlyNames(on: bool) => it.friendly_names = on,
    spvValidatorOptionsSetBufferDescriptorLayout(size: u32, alignment: u32) =>
        it.buffer_descriptor_layout = descriptor_layout(size, alignment),
    spvValidatorOptionsSetImageDescriptorLayout(size: u32, alignment: u32) =>
        it.image_descriptor_layout = descriptor_layout(size, alignment),
    spvValidatorOptionsSetSamplerDescriptorLayout(size: u32, alignment: u32) =>
        it.sampler_descriptor_layout = descriptor_layout(size, alignment),
    spvValidatorOptionsSetTensorDescriptorLayout(size: u32, alignment: u32) =>
        it.tensor_descriptor_layout = descriptor_layout(size, alignment),
}

object! { it: OptimizerOptions, spvOptimizerOptionsCreate, spvOptimizerOptionsDestroy;
    spvOptimizerOptionsSetRunValidator(on: bool) => it.run_validator = on,
    spvOptimizerOptionsSetValidatorOptions(validator: Option<&val::Options>) =>
        it.validator = validator.cloned(),
    spvOptimizerOptionsSetMaxIdBound(bound: u32) => it.max_id_bound = bound,
    spvOptimizerOptionsSetPreserveBindings(on: bool) => it.preserve_bindings = on,
    spvOptimizerOptionsSetPreserveSpecConstants(on: bool) => it.preserve_spec_constants = on,
}

object! { it: ReducerOptions, spvReducerOptionsCreate, spvReducerOptionsDestroy;
    spvReducerOptionsSetStepLimit(limit: u32) => it.step_limit = Some(limit),
    spvReducerOptionsSetFailOnValidationError(on: bool) => it.fail_on_validation_error = on,
    spvReducerOptionsSetTargetFunction(id: u32) => it.target_function = id,
}

object! { it: FuzzerOptions, spvFuzzerOptionsCreate, spvFuzzerOptionsDestroy;
    spvFuzzerOptionsEnableReplayValidation() => it.replay_validation = true,
    spvFuzzerOptionsSetRandomSeed(seed: u32) => it.random_seed = Some(seed),
    spvFuzzerOptionsSetReplayRange(range: i32) => it.replay_range = range,
    spvFuzzerOptionsSetShrinkerStepLimit(limit: u32) => it.shrinker_step_limit = Some(limit),
    spvFuzzerOptionsEnableFuzzerPassValidation() => it.pass_validation = true,
    spvFuzzerOptionsEnableAllPasses() => it.all_passes = true,
}

/// A zero in either number means that the layout is not known.
fn descriptor_layout(size: u32, alignment: u32) -> Option<val::DescriptorLayout> {
    (size != 0 && alignment != 0).then_some(val::DescriptorLayout { size, alignment })
}

/// Sets the limit with this value of `spv_validator_limit`.
fn set_limit(limits: &mut val::Limits, limit: u32, value: u32) {
    let in_order_of_c = [
        &mut limits.struct_members,
        &mut limits.struct_depth,
        &mut limits.local_variables,
        &mut limits.global_variables,
        &mut limits.switch_branches,
        &mut limits.function_args,
        &mut limits.control_flow_nesting_depth,
        &mut limits.access_chain_indexes,
        &mut limits.id_bound,
    ];
    if let Some(limit) = in_order_of_c.into_iter().nth(limit as usize) {
        *limit = value;
    }
}
