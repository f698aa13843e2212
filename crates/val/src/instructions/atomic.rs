//! Atomic instructions and barriers.

use super::prelude::*;
use super::scope::{EXECUTION, MEMORY};
use super::semantics::{SEMANTICS, UNEQUAL_SEMANTICS};

const TARGET: Spec = Checked(target);
const HALF_VECTOR: Spec = FLOAT.bits(16).vector_of(2).count(4);
const NAMED_BARRIER: Spec = Declared(Op::TypeNamedBarrier);

signatures! { Op;
    AtomicLoad: [TARGET, MEMORY, SEMANTICS] -> NUMBER;
    AtomicStore: [TARGET, MEMORY, SEMANTICS, NUMBER] -> NOTHING;
    AtomicExchange: [TARGET, MEMORY, SEMANTICS, SAME] -> Either(&NUMBER, &HALF_VECTOR);
    AtomicCompareExchange AtomicCompareExchangeWeak:
        [TARGET, MEMORY, SEMANTICS, UNEQUAL_SEMANTICS, SAME, SAME] -> INT;
    AtomicIIncrement AtomicIDecrement AtomicIAdd AtomicISub AtomicSMin AtomicUMin AtomicSMax
    AtomicUMax AtomicAnd AtomicOr AtomicXor: [TARGET, MEMORY, SEMANTICS, SAME] -> INT;
    AtomicFAddEXT AtomicFMinEXT AtomicFMaxEXT:
        [TARGET, MEMORY, SEMANTICS, SAME] -> Either(&FLOAT, &HALF_VECTOR);
    AtomicFlagTestAndSet: [TARGET, MEMORY, SEMANTICS] -> BOOL;
    AtomicFlagClear: [TARGET, MEMORY, SEMANTICS] -> NOTHING;

    ControlBarrier: [EXECUTION, MEMORY, SEMANTICS] -> NOTHING, then early_barrier_models;
    ControlBarrierArriveEXT ControlBarrierWaitEXT:
        [EXECUTION, MEMORY, SEMANTICS] -> NOTHING, then split_barrier_models;
    MemoryBarrier: [MEMORY, SEMANTICS] -> NOTHING;
    NamedBarrierInitialize: [INT32] -> NAMED_BARRIER;
    MemoryNamedBarrier: [NAMED_BARRIER, MEMORY, SEMANTICS] -> NOTHING;
}

/// Checks the pointer of an atomic instruction against the data that goes through it.
fn target(site: &Site, place: usize) -> Check {
    let pointer = site.ty(place);
    site.expect(place, &POINTER)?;
    storage(site.m, pointer)?;
    let data = match site.op {
        Op::AtomicFlagTestAndSet | Op::AtomicFlagClear => {
            expect!(
                pointer.pointee().is_int_of(32),
                OPERAND_TYPE,
                "Pointer",
                pointer,
                "a pointer to a 32-bit integer"
            );
            return Ok(());
        }
        Op::AtomicStore => site.ty(views::AtomicStore::VALUE),
        _ => site.result,
    };
    let points_to_data = pointer.op != Op::TypePointer || pointer.pointee() == data;
    expect!(
        points_to_data,
        OPERAND_TYPE,
        "Pointer",
        pointer,
        "a pointer to {data}"
    );
    let capability = match (site.op, data.width) {
        _ if data.is_vector() => Capability::AtomicFloat16VectorNV,
        (_, 64) if data.is_int() => Capability::Int64Atomics,
        (Op::AtomicFAddEXT, 16) => Capability::AtomicFloat16AddEXT,
        (Op::AtomicFAddEXT, 32) => Capability::AtomicFloat32AddEXT,
        (Op::AtomicFAddEXT, 64) => Capability::AtomicFloat64AddEXT,
        (Op::AtomicFMinEXT | Op::AtomicFMaxEXT, 16) => Capability::AtomicFloat16MinMaxEXT,
        (Op::AtomicFMinEXT | Op::AtomicFMaxEXT, 32) => Capability::AtomicFloat32MinMaxEXT,
        (Op::AtomicFMinEXT | Op::AtomicFMaxEXT, 64) => Capability::AtomicFloat64MinMaxEXT,
        _ => return Ok(()),
    };
    site.require(capability, format_args!("{} on {data}", site.title()))
}

fn storage(m: &Module, pointer: Type) -> Check {
    use StorageClass as Class;
    let Some(class) = pointer.storage else {
        return Ok(());
    };
    let is_vulkan = m.is_vulkan();
    let is_opencl = m.env.is_opencl();
    let is_opencl_1 = is_opencl && m.env.api_version() < Version::new(2, 0);
    let is_allowed = match class {
        Class::Workgroup => true,
        Class::Uniform
        | Class::StorageBuffer
        | Class::Image
        | Class::PhysicalStorageBuffer
        | Class::TaskPayloadWorkgroupEXT => !is_opencl,
        Class::CrossWorkgroup => !is_vulkan,
        Class::Generic => !is_vulkan && !is_opencl_1,
        Class::AtomicCounter | Class::NodePayloadAMDX => !is_vulkan && !is_opencl,
        Class::Function => !m.has(Capability::Shader),
        _ => false,
    };
    ensure!(
        is_allowed,
        ATOMIC_STORAGE.vuid("None-04686").about(pointer.id),
        "this module cannot access {class} memory atomically"
    );
    Ok(())
}

fn early_barrier_models(site: &Site) -> Check {
    let m = site.m;
    if m.version >= Version::V1_3 {
        return Ok(());
    }
    let models = Models::WORKGROUP | Models::TESSELLATION_CONTROL | Models::KERNEL;
    let subject = "before SPIR-V 1.3, OpControlBarrier";
    m.require_models(site.inst, models, subject, || INSTRUCTION_MODEL)
}

fn split_barrier_models(site: &Site) -> Check {
    let models = Models::GL_COMPUTE | Models::KERNEL;
    let rule = || INSTRUCTION_MODEL.vuid("SplitBarrierEXT-13552");
    site.m.require_models(site.inst, models, site.title(), rule)
}
