//! Writing qualifiers into the memory operands and image operands of an access.

use spirvana_grammar::{ImageOperands, MemoryAccess, OperandKind, Scope};
use spirvana_ir::prelude::*;

use super::positions_of;
use super::qualifiers::Qualifiers;

/// The bits that one direction of access takes in one kind of mask.
struct Bits {
    kind: OperandKind,
    volatile: u32,
    non_private: u32,
    /// The bit that takes a scope.
    flush: u32,
}

const LOAD: Bits = Bits {
    kind: OperandKind::MemoryAccess,
    volatile: MemoryAccess::Volatile.0,
    non_private: MemoryAccess::NonPrivatePointer.0,
    flush: MemoryAccess::MakePointerVisible.0,
};
const STORE: Bits = Bits {
    flush: MemoryAccess::MakePointerAvailable.0,
    ..LOAD
};
const TEXEL_LOAD: Bits = Bits {
    kind: OperandKind::ImageOperands,
    volatile: ImageOperands::VolatileTexel.0,
    non_private: ImageOperands::NonPrivateTexel.0,
    flush: ImageOperands::MakeTexelVisible.0,
};
const TEXEL_STORE: Bits = Bits {
    flush: ImageOperands::MakeTexelAvailable.0,
    ..TEXEL_LOAD
};

/// Upgrades `id`, if it reads or writes through a pointer or an image and is not atomic.
pub fn upgrade(module: &mut Module, qualifiers: &Qualifiers, id: Id) {
    let op = module.op(id);
    let bits = match op {
        Op::CopyMemory | Op::CopyMemorySized => return upgrade_copy(module, qualifiers, id),
        Op::ImageRead | Op::ImageSparseRead => TEXEL_LOAD,
        Op::ImageWrite => TEXEL_STORE,
        _ if op.info().has_result => LOAD,
        _ => STORE,
    };
    if let Some((memory, mask)) = { module.ids(id).next() }.zip(positions_of(op, bits.kind).next())
    {
        qualify(module, qualifiers, id, memory, mask, &bits);
    }
}

/// From SPIR-V 1.4, the target and the source each have their own mask.
fn upgrade_copy(module: &mut Module, qualifiers: &Qualifiers, id: Id) {
    let Some(mask) = positions_of(module.op(id), LOAD.kind).next() else {
        return;
    };
    let sides = [CopyMemory::TARGET, CopyMemory::SOURCE].map(|position| module.arg(id, position));
    // A copy can be non-private only if both of its pointers can.
    if sides
        .iter()
        .any(|&pointer| scope_of(module, qualifiers, pointer).is_some())
        && !sides
            .iter()
            .all(|&pointer| module.storage_class(pointer).is_some_and(is_shared))
        && let Some(load) = module.split_copy(id)
    {
        return [load, id]
            .into_iter()
            .for_each(|access| upgrade(module, qualifiers, access));
    }
    let has_two_masks = module.version() >= Version::V1_4;
    let source_mask =
        |module: &Module| mask + 1 + LOAD.kind.parameter_count(module.words(id)[mask]);
    if has_two_masks {
        if module.words(id).len() == mask {
            module.push_arg(id, MemoryAccess::None.0);
        }
        if module.words(id).len() == source_mask(module) {
            let shared: Vec<Arg> = module.args(id).skip(mask).collect();
            shared.into_iter().for_each(|arg| module.push_arg(id, arg));
        }
    }
    let [target, source] = sides;
    qualify(module, qualifiers, id, target, mask, &STORE);
    let mask = if has_two_masks {
        source_mask(module)
    } else {
        mask
    };
    qualify(module, qualifiers, id, source, mask, &LOAD);
}

/// Adds what the pointer or image `memory` needs to the mask that `id` has, or may have, at `position`.
fn qualify(
    module: &mut Module,
    qualifiers: &Qualifiers,
    id: Id,
    memory: Id,
    position: usize,
    bits: &Bits,
) {
    let (qualified, scope) = (
        qualifiers.of_memory(module, memory),
        scope_of(module, qualifiers, memory),
    );
    if scope.is_none() && !qualified.is_volatile {
        return;
    }
    let mut args: Vec<Arg> = module.args(id).collect();
    // Only a cooperative matrix's stride, which its layout then ignores, can be absent before the mask.
    while args.len() < position {
        args.push(module.u32_constant(0).into());
    }
    let mut mask = module.words(id).get(position).copied().unwrap_or(0);
    args.resize(args.len().max(position + 1), 0.into());
    if let Some(scope) = scope.filter(|_| mask & bits.flush == 0) {
        let earlier = bits.kind.parameter_count(mask & (bits.flush - 1));
        args.insert(position + 1 + earlier, module.u32_constant(scope.0).into());
        mask |= bits.flush | bits.non_private;
    }
    args[position] = (mask
        | if qualified.is_volatile {
            bits.volatile
        } else {
            0
        })
    .into();
    module.set_args(id, args);
}

/// Who has to see the accesses to the pointer or image `memory`, if any other invocation does.
fn scope_of(module: &Module, qualifiers: &Qualifiers, memory: Id) -> Option<Scope> {
    match module.storage_class(memory) {
        Some(StorageClass::Workgroup) => Some(Scope::Workgroup),
        Some(class) if !is_shared(class) => None,
        _ => qualifiers
            .of_memory(module, memory)
            .is_coherent
            .then_some(Scope::QueueFamily),
    }
}

/// Whether `NonPrivatePointer` applies to the class.
fn is_shared(class: StorageClass) -> bool {
    use StorageClass as S;
    let is_buffer = matches!(
        class,
        S::Uniform | S::StorageBuffer | S::PhysicalStorageBuffer
    );
    is_buffer
        || matches!(
            class,
            S::Workgroup | S::Image | S::CrossWorkgroup | S::Generic
        )
}
