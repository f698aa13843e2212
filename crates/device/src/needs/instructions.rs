//! Sends each instruction to its rules, and holds those that belong to no larger family.

use spirvana_grammar::{Class, LoopControl, OperandKind, Scope};

use super::prelude::*;
use super::{atomics, cooperative, declarations, floats, images, outputs, rays, subgroups};

pub fn instruction(needs: &mut Needs, inst: Instruction) {
    let args = inst.args();
    match inst.op {
        // The commonest instructions, which have no rules.
        Op::AccessChain | Op::CompositeExtract | Op::Label | Op::Name | Op::Constant => return,
        Op::Capability => declarations::capability(needs, inst),
        Op::Extension => declarations::extension(needs, inst),
        Op::Variable | Op::UntypedVariableKHR => declarations::variable(needs, inst),
        Op::Decorate => {
            let view = views::Decorate::read(args);
            declarations::decoration(needs, inst, view.decoration, view.parameters);
            if view.decoration == Decoration::FPFastMathMode {
                floats::fast_math_decoration(needs, inst);
            }
        }
        Op::MemberDecorate => {
            let view = views::MemberDecorate::read(args);
            declarations::decoration(needs, inst, view.decoration, view.parameters);
        }
        Op::TypeArray => declarations::array(needs, inst),
        Op::TypePointer => {
            // This storage class has no variables.
            let pointer = views::TypePointer::read(args);
            if pointer.class == StorageClass::PhysicalStorageBuffer {
                declarations::narrow_storage(needs, inst, pointer.class, pointer.ty);
            }
        }
        Op::ReadClockKHR => return clock(needs, inst),
        Op::ExtInstWithForwardRefsKHR => {
            let vuid = runtime!("shaderRelaxedExtendedInstruction-10773");
            let feature = Feature("shaderRelaxedExtendedInstruction");
            needs.one(vuid, inst, inst.op.name(), feature);
        }
        Op::BitCount
        | Op::BitReverse
        | Op::BitFieldInsert
        | Op::BitFieldSExtract
        | Op::BitFieldUExtract => bit_operation(needs, inst),
        Op::LoopMerge => wait_queues(needs, inst),
        Op::ImageTexelPointer => images::tile_atomic(needs, inst),
        Op::FmaKHR => floats::fma(needs, inst),
        Op::ControlBarrierArriveEXT | Op::ControlBarrierWaitEXT => {
            let vuid = runtime!("OpControlBarrierArriveEXT-13562");
            needs.reserve(vuid, inst, "splitBarrierReservedSharedMemory");
        }
        Op::EmitStreamVertex | Op::EndStreamPrimitive => outputs::stream(needs, inst),
        Op::SetMeshOutputsEXT => outputs::mesh_counts(needs, inst),
        Op::EmitMeshTasksEXT => outputs::mesh_tasks(needs, inst),
        op => match op.info().class {
            Class::Atomic => atomics::atomic(needs, inst),
            Class::Image => images::instruction(needs, inst),
            Class::NonUniform | Class::Group => subgroups::instruction(needs, inst),
            _ => {}
        },
    }
    rays::instruction(needs, inst);
    cooperative::instruction(needs, inst);
    if inst.arg_kinds().contains(&OperandKind::IdScope) {
        memory_scopes(needs, inst);
    }
}

impl Needs<'_> {
    /// The constant `id`, as a value of one of the grammar's enumerations.
    pub(super) fn enumerant<T: From<u32>>(&self, id: u32) -> Option<T> {
        u32::try_from(self.module.constant(id)?).ok().map(T::from)
    }
}

/// No instruction of Vulkan executes in these two scopes, so they can only be scopes of memory.
fn memory_scopes(needs: &mut Needs, inst: Instruction) {
    let operands = inst.args().iter().zip(inst.arg_kinds());
    for (&id, _) in operands.filter(|(_, kind)| **kind == OperandKind::IdScope) {
        match needs.enumerant(id) {
            Some(Scope::Device) => {
                let vuid = runtime!("vulkanMemoryModel-06265");
                let any_of = [
                    Feature("vulkanMemoryModelDeviceScope"),
                    Condition::NoFeature("vulkanMemoryModel"),
                ];
                let subject = "the Device scope, with vulkanMemoryModel enabled,";
                needs.any_of(vuid, inst, subject, &any_of);
            }
            Some(Scope::QueueFamily) => {
                let vuid = runtime!("vulkanMemoryModel-06266");
                needs.one(
                    vuid,
                    inst,
                    "the QueueFamily scope",
                    Feature("vulkanMemoryModel"),
                );
            }
            _ => {}
        }
    }
}

fn clock(needs: &mut Needs, inst: Instruction) {
    let (vuid, feature) = match needs.enumerant(views::ReadClockKHR::read(inst.args()).scope) {
        Some(Scope::Subgroup) => (runtime!("shaderSubgroupClock-06267"), "shaderSubgroupClock"),
        Some(Scope::Device) => (runtime!("shaderDeviceClock-06268"), "shaderDeviceClock"),
        _ => return,
    };
    needs.one(vuid, inst, "this clock", Feature(feature));
}

fn bit_operation(needs: &mut Needs, inst: Instruction) {
    let module = needs.module;
    let base = module.scalar_of(views::BitCount::read(inst.args()).base);
    if let Some(width) = module.integer_width(base).filter(|&width| width != 32) {
        let subject = format_args!("{} on {width}-bit integers", inst.op.name());
        needs.one(
            runtime!("None-10824"),
            inst,
            subject,
            Feature("maintenance9"),
        );
    }
}

fn wait_queues(needs: &mut Needs, inst: Instruction) {
    let bit = LoopControl::MultipleWaitQueuesQCOM.0;
    if let Some(count) = mask_parameter(inst, views::LoopMerge::CONTROL, bit) {
        let vuid = runtime!("maxShaderWaitQueues-12426");
        needs.limit(vuid, inst, "this loop", "maxShaderWaitQueues", count.into());
    }
}

/// The first parameter of `bit`, if the mask at `position` among the arguments of `inst` has it.
pub fn mask_parameter(inst: Instruction, position: usize, bit: u32) -> Option<u32> {
    let mask = inst.arg(position);
    if mask & bit == 0 {
        return None;
    }
    // Parameters follow the mask in the order of their bits.
    let earlier = inst.arg_kinds()[position].parameter_count(mask & (bit - 1));
    inst.args().get(position + 1 + earlier).copied()
}
