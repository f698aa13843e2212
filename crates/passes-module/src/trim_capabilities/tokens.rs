//! What an instruction needs for its opcode and its operands.

use spirvana_core::{Instruction, Operand};
use spirvana_grammar::views::{ImageRead, TypeImage};
use spirvana_grammar::{
    Capability, Category, Class, Dim, ExtSet, Extension, GroupOperation, ImageFormat, MemoryModel,
    Op, OperandKind, Scope,
};
use spirvana_ir::Module;

use super::needs::Needs;

pub fn add_needs(needs: &mut Needs, module: &Module, inst: Instruction) {
    if inst.op == Op::Capability {
        return;
    }
    add_for_opcode(needs, inst.op);
    add_for_set(needs, inst);
    add_for_format(needs, inst);
    for operand in inst.operands() {
        add_for_operand(needs, module, inst, operand);
    }
}

/// The grammar lists several capabilities for some opcodes, of which something else picks one.
fn add_for_opcode(needs: &mut Needs, op: Op) {
    let choices = op.info().capabilities();
    // Execution modes come before code, so the mode of an interlock has made its choice by now.
    let is_interlock = choices.contains(&Capability::FragmentShaderPixelInterlockEXT);
    let is_chosen_by_mode = is_interlock && choices.iter().any(|&choice| needs.has(choice));
    let is_chosen_by_group_operation = choices.contains(&Capability::GroupNonUniformClustered);
    if !is_chosen_by_mode && !is_chosen_by_group_operation {
        needs.add_token(op.info());
    }
}

/// These sets need capabilities that their extensions name and their grammars do not.
fn add_for_set(needs: &mut Needs, inst: Instruction) {
    match inst.set() {
        Some(ExtSet::AmdBallot) => {
            needs.add(Capability::Groups);
            needs.extensions.insert(Extension::AMD_shader_ballot);
        }
        Some(ExtSet::AmdVertexParameter) => needs.add(Capability::InterpolationFunction),
        _ => {}
    }
}

/// Reading or writing a storage image that has no format needs a capability.
fn add_for_format(needs: &mut Needs, access: Instruction) {
    let capability = match access.op {
        Op::ImageRead | Op::ImageSparseRead => Capability::StorageImageReadWithoutFormat,
        Op::ImageWrite => Capability::StorageImageWriteWithoutFormat,
        _ => return,
    };
    // All three have their image in the same place.
    let image = access.binary().definition(access.arg(ImageRead::IMAGE));
    let image_type = image.and_then(|image| access.binary().definition(image.type_id()));
    let has_format = image_type.is_some_and(|ty| {
        let TypeImage { dim, format, .. } = TypeImage::read(ty.args());
        format != ImageFormat::Unknown || dim == Dim::SubpassData
    });
    if !has_format {
        needs.add(capability);
    }
}

fn add_for_operand(needs: &mut Needs, module: &Module, inst: Instruction, operand: Operand) {
    let kind = operand.kind;
    let word = operand.words[0];
    match (kind, kind.category()) {
        (OperandKind::IdScope, _) => add_for_scope(needs, module, inst, word),
        (OperandKind::LiteralExtInstInteger, _) => {
            if let Some(row) = inst.set().and_then(|set| set.instruction(word)) {
                needs.add_token(row);
            }
        }
        (OperandKind::GroupOperation, _)
            if GroupOperation(word) <= GroupOperation::ExclusiveScan =>
        {
            // Reductions and scans are enabled by Kernel too, but only for the opcodes of kernels.
            let is_non_uniform = inst
                .op
                .info()
                .capabilities()
                .contains(&Capability::GroupNonUniformArithmetic);
            if is_non_uniform || !module.has_capability(Capability::Kernel) {
                needs.add(Capability::GroupNonUniformArithmetic);
            }
        }
        (_, Category::ValueEnum) => {
            if let Some(row) = kind.enumerant(word) {
                needs.add_token(row);
            }
        }
        (_, Category::BitEnum) => {
            for row in kind.bits(word).flatten() {
                needs.add_token(row);
            }
        }
        _ => {}
    }
}

fn add_for_scope(needs: &mut Needs, module: &Module, user: Instruction, scope_id: u32) {
    let definition = user.binary().definition(scope_id);
    let constant = definition.filter(|definition| definition.op == Op::Constant);
    let may_be = |scope: Scope| constant.is_none_or(|constant| constant.args() == [scope.0]);

    let has_vulkan_model = || {
        module
            .model()
            .is_some_and(|model| model.memory == MemoryModel::Vulkan)
    };
    if may_be(Scope::Device) && has_vulkan_model() {
        needs.add(Capability::VulkanMemoryModelDeviceScope);
    }
    // VUID-StandaloneSpirv-SubgroupVoteKHR-07951 allows this memory scope only with subgroups.
    let orders_memory = matches!(
        user.op.info().class,
        Class::Barrier | Class::Atomic | Class::Memory | Class::Image
    );
    if may_be(Scope::Subgroup) && orders_memory {
        needs.add(Capability::GroupNonUniform);
    }
}
