//! Cooperative matrices and vectors, long vectors and tensors.

use spirvana_grammar::{ComponentType, CooperativeVectorMatrixLayout as Layout, Scope};
use spirvana_interface::{Type, scalar_size};

use super::prelude::*;

/// A vector with more components than this is a long or a cooperative one.
const SHORT_VECTOR: u64 = 4;
/// The stride of a matrix that multiplies a cooperative vector is a multiple of this.
const STRIDE_ALIGNMENT: u64 = 16;

pub fn instruction(needs: &mut Needs, inst: Instruction) {
    let args = inst.args();
    match inst.op {
        Op::TypeCooperativeMatrixKHR => matrix_type(needs, inst),
        Op::TypeVector | Op::TypeVectorIdEXT => vector_type(needs, inst),
        Op::TypeTensorARM => tensor_type(needs, inst),
        Op::CooperativeMatrixLoadKHR
        | Op::CooperativeMatrixStoreKHR
        | Op::CooperativeMatrixMulAddKHR
        | Op::CooperativeMatrixLengthKHR
        | Op::CooperativeMatrixLoadTensorNV
        | Op::CooperativeMatrixStoreTensorNV => {
            let vuid = runtime!("cooperativeMatrixSupportedStages-08985");
            needs.stages(vuid, inst, "cooperativeMatrixSupportedStages");
        }
        Op::CooperativeMatrixLoadNV
        | Op::CooperativeMatrixStoreNV
        | Op::CooperativeMatrixMulAddNV
        | Op::CooperativeMatrixLengthNV => {
            let vuid = runtime!("OpTypeCooperativeMatrixNV-06322");
            needs.stages(vuid, inst, "cooperativeMatrixSupportedStagesNV");
        }
        Op::CooperativeVectorLoadNV | Op::CooperativeVectorStoreNV => vector_stages(needs, inst),
        Op::CooperativeVectorMatrixMulNV => {
            let view = views::CooperativeVectorMatrixMulNV::read(args);
            let matrix = [view.matrix_interpretation, view.memory_layout];
            product(needs, inst, matrix, view.matrix_stride);
        }
        Op::CooperativeVectorMatrixMulAddNV => {
            let view = views::CooperativeVectorMatrixMulAddNV::read(args);
            let matrix = [view.matrix_interpretation, view.memory_layout];
            product(needs, inst, matrix, view.matrix_stride);
        }
        Op::CooperativeVectorReduceSumAccumulateNV => {
            let vector = views::CooperativeVectorReduceSumAccumulateNV::read(args).v;
            let width = needs.module.float_width(needs.module.scalar_of(vector));
            let vuid = runtime!("OpCooperativeVectorReduceSumAccumulateNV-10092");
            accumulation(needs, vuid, inst, width);
        }
        Op::CooperativeVectorOuterProductAccumulateNV => {
            let view = views::CooperativeVectorOuterProductAccumulateNV::read(args);
            let width = match needs.enumerant(view.matrix_interpretation) {
                Some(ComponentType::Float16NV) => Some(16),
                Some(ComponentType::Float32NV) => Some(32),
                Some(_) => None,
                None => return,
            };
            let vuid = runtime!("OpCooperativeVectorOuterProductAccumulateNV-10093");
            accumulation(needs, vuid, inst, width);
        }
        Op::TensorReadARM => tensor_access(needs, inst, inst.type_id()),
        Op::TensorWriteARM => {
            let object = views::TensorWriteARM::read(args).object;
            tensor_access(needs, inst, needs.module.result_type(object));
        }
        Op::TensorQuerySizeARM => tensor_stages(needs, inst),
        _ => {}
    }
}

fn matrix_type(needs: &mut Needs, inst: Instruction) {
    let module = needs.module;
    let matrix = views::TypeCooperativeMatrixKHR::read(inst.args());
    let is_shared = needs.enumerant(matrix.scope) == Some(Scope::Workgroup);
    whole_subgroups(needs, inst, is_shared);
    if is_shared {
        let vuid = runtime!("cooperativeMatrixWorkgroupScope-10164");
        let feature = Feature("cooperativeMatrixWorkgroupScope");
        needs.one(vuid, inst, "a matrix that a workgroup shares", feature);
        let vuid = runtime!("maxComputeSharedMemorySize-10168");
        needs.reserve(
            vuid,
            inst,
            "cooperativeMatrixWorkgroupScopeReservedSharedMemory",
        );
    }
    if let Some(longest) = module
        .constant(matrix.rows)
        .max(module.constant(matrix.columns))
    {
        let vuid = runtime!("cooperativeMatrixFlexibleDimensionsMaxDimension-10167");
        let limit = "cooperativeMatrixFlexibleDimensionsMaxDimension";
        let any_of = [
            Condition::AtLeast(limit, crate::Amount::Fixed(longest)),
            Condition::NoFeature("cooperativeMatrixFlexibleDimensions"),
        ];
        needs.any_of(vuid, inst, "this matrix", &any_of);
    }
}

/// A workgroup that has cooperative matrices is made of whole subgroups. A pipeline may choose
/// their size, which is a power of two, so only the least that the device offers must fit.
fn whole_subgroups(needs: &mut Needs, inst: Instruction, is_shared: bool) {
    // In a module with several entry points, a type does not say which of them has it.
    let &[[x, y, z]] = needs.workgroups.as_slice() else {
        return;
    };
    let vuid = if is_shared {
        "VUID-VkPipelineShaderStageCreateInfo-module-10169"
    } else {
        "VUID-VkPipelineShaderStageCreateInfo-module-08987"
    };
    let subject = format_args!("a cooperative matrix in a workgroup that is {x} wide");
    let widest = 1i64 << x.trailing_zeros().min(u32::BITS);
    needs.one(
        vuid,
        inst,
        subject,
        Condition::AtMost("minSubgroupSize", widest),
    );
    if is_shared {
        let limit = "cooperativeMatrixWorkgroupScopeMaxWorkgroupSize";
        let invocations = x.saturating_mul(y).saturating_mul(z);
        needs.limit(
            vuid,
            inst,
            "a matrix that this workgroup shares",
            limit,
            invocations,
        );
    }
}

fn vector_type(needs: &mut Needs, inst: Instruction) {
    let module = needs.module;
    let Type::Vector {
        count: Some(count), ..
    } = Type::of(module, inst.id())
    else {
        return;
    };
    if inst.op == Op::TypeVectorIdEXT && module.declares(Capability::CooperativeVectorNV) {
        let vuid = runtime!("maxCooperativeVectorComponents-10094");
        needs.limit(
            vuid,
            inst,
            "this vector",
            "maxCooperativeVectorComponents",
            count,
        );
    }
    if count > SHORT_VECTOR && module.declares(Capability::LongVectorEXT) {
        let vuid = runtime!("longVector-12296");
        needs.limit(vuid, inst, "this vector", "maxVectorComponents", count);
    }
}

fn vector_stages(needs: &mut Needs, inst: Instruction) {
    let vuid = runtime!("cooperativeVectorSupportedStages-10091");
    needs.stages(vuid, inst, "cooperativeVectorSupportedStages");
}

fn product(needs: &mut Needs, inst: Instruction, matrix: [u32; 2], stride: Option<u32>) {
    vector_stages(needs, inst);
    let [interpretation, layout] = matrix;
    let Some(Layout::RowMajorNV | Layout::ColumnMajorNV) = needs.enumerant(layout) else {
        return;
    };
    if let Some(ComponentType::FloatE4M3NV | ComponentType::FloatE5M2NV) =
        needs.enumerant(interpretation)
    {
        let problem = "a matrix of 8-bit floats must have one of the optimal layouts";
        needs.forbid(
            runtime!("OpCooperativeVectorMatrixMulNV-10090"),
            inst,
            problem,
        );
    }
    if let Some(stride) = stride.and_then(|id| needs.module.constant(id))
        && !stride.is_multiple_of(STRIDE_ALIGNMENT)
    {
        let problem = format_args!("the stride {stride} is no multiple of {STRIDE_ALIGNMENT}");
        needs.forbid(
            runtime!("OpCooperativeVectorMatrixMulNV-10096"),
            inst,
            problem,
        );
    }
}

/// `float_width` is that of the numbers which `inst` accumulates, if they are floats.
fn accumulation(
    needs: &mut Needs,
    vuid: &'static str,
    inst: Instruction,
    float_width: Option<u32>,
) {
    vector_stages(needs, inst);
    let property = match float_width {
        Some(16) => "cooperativeVectorTrainingFloat16Accumulation",
        Some(32) => "cooperativeVectorTrainingFloat32Accumulation",
        _ => {
            return needs.forbid(
                vuid,
                inst,
                "only 16-bit and 32-bit floats can be accumulated",
            );
        }
    };
    needs.one(vuid, inst, "this accumulation", Property(property));
}

fn tensor_type(needs: &mut Needs, inst: Instruction) {
    // A module of graphs has tensors too, and other rules.
    if needs.module.entry_points.is_empty() {
        return;
    }
    let tensor = views::TypeTensorARM::read(inst.args());
    if tensor.shape.is_some() {
        let problem = "a tensor in a shader cannot have a shape";
        needs.forbid(runtime!("OpTypeTensorARM-09902"), inst, problem);
    }
    if tensor.rank.is_none() {
        let problem = "a tensor in a shader must have a rank";
        needs.forbid(runtime!("OpTypeTensorARM-09907"), inst, problem);
    }
}

fn tensor_stages(needs: &mut Needs, inst: Instruction) {
    let vuid = runtime!("shaderTensorSupportedStages-09901");
    needs.stages(vuid, inst, "shaderTensorSupportedStages");
}

/// `ty` is that of the value which is read or written.
fn tensor_access(needs: &mut Needs, inst: Instruction, ty: u32) {
    tensor_stages(needs, inst);
    let (element, count) = match Type::of(needs.module, ty) {
        Type::Array {
            element,
            count: Some(count),
        } => {
            let vuid = runtime!("maxTensorShaderAccessArrayLength-09903");
            needs.limit(
                vuid,
                inst,
                "this access",
                "maxTensorShaderAccessArrayLength",
                count,
            );
            (element, count)
        }
        _ => (ty, 1),
    };
    let bytes = scalar_size(needs.module, element).saturating_mul(count);
    let vuid = runtime!("maxTensorShaderAccessSize-09904");
    needs.limit(
        vuid,
        inst,
        "this access",
        "maxTensorShaderAccessSize",
        bytes,
    );
}
