//! Atomic operations on 64-bit integers and on floats.

use super::prelude::*;
use crate::registry;

pub fn atomic(needs: &mut Needs, inst: Instruction) {
    let module = needs.module;
    let storage = module.storage_class(views::AtomicLoad::read(inst.args()).pointer);
    let ty = match inst.op {
        Op::AtomicStore => module.result_type(views::AtomicStore::read(inst.args()).value),
        _ => inst.type_id(),
    };
    let op = inst.op.name();
    if module.op(ty) == Op::TypeVector {
        let vuid = runtime!("shaderFloat16VectorAtomics-09581");
        let feature = Feature("shaderFloat16VectorAtomics");
        return needs.one(vuid, inst, format_args!("{op} on a vector"), feature);
    }
    // The names of the features have `place` in them.
    let (place, integer_rule, float_rule) = match storage {
        StorageClass::StorageBuffer
        | StorageClass::Uniform
        | StorageClass::PhysicalStorageBuffer => {
            ("Buffer", runtime!("None-06278"), runtime!("None-06284"))
        }
        StorageClass::Workgroup => ("Shared", runtime!("None-06279"), runtime!("None-06285")),
        StorageClass::Image => ("Image", runtime!("None-06288"), runtime!("None-06286")),
        _ => return,
    };
    let (vuid, name) = if let Some(width) = module.float_width(ty) {
        let family = match inst.op {
            Op::AtomicFAddEXT => "AtomicAdd",
            Op::AtomicFMinEXT | Op::AtomicFMaxEXT => "AtomicMinMax",
            _ => "Atomics",
        };
        (float_rule, format!("shader{place}Float{width}{family}"))
    } else if module.integer_width(ty) == Some(64) {
        (integer_rule, format!("shader{place}Int64Atomics"))
    } else {
        return;
    };
    let subject = format_args!("{op} on this type in {storage} storage");
    match registry::feature(&name) {
        Some((feature, _)) => needs.one(vuid, inst, subject, Feature(feature)),
        None => needs.forbid(vuid, inst, format_args!("Vulkan does not have {subject}")),
    }
}
