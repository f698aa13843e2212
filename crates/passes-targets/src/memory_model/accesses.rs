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
    /// The bit that makes a write available or a read visible. It takes a scope.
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
    // Every instruction with such a mask starts with its pointer or image.
    let memory = module.ids(id).next();
    if let Some(mask_position) = positions_of(op, bits.kind).next()
        && let Some(memory) = memory
    {
        qualify(module, qualifiers, id, memory, mask_position, &bits);
    }
}

fn upgrade_copy(module: &mut Module, qualifiers: &Qualifiers, copy: Id) {
    let target = module.arg(copy, CopyMemory::TARGET);
    let source = module.arg(copy, CopyMemory::SOURCE);

    // A copy can be non-private only if both of its pointers can.
    let needs_scope = |pointer| scope_of(module, qualifiers, pointer).is_some();
    let can_have_scope = |pointer| module.storage_class(pointer).is_some_and(is_shared);
    let must_split = (needs_scope(target) || needs_scope(source))
        && !(can_have_scope(target) && can_have_scope(source));
    if must_split && let Some(load) = module.split_copy(copy) {
        let store = copy;
        upgrade(module, qualifiers, load);
        upgrade(module, qualifiers, store);
        return;
    }

    let first_mask = positions_of(module.op(copy), OperandKind::MemoryAccess).next();
    let first_mask = first_mask.expect("a copy has memory operands");
    // From SPIR-V 1.4, the target and the source each have their own mask.
    let has_two_masks = module.version() >= Version::V1_4;
    if has_two_masks {
        spell_out_both_masks(module, copy, first_mask);
    }
    qualify(module, qualifiers, copy, target, first_mask, &STORE);
    let source_mask = if has_two_masks {
        position_after_mask(module, copy, first_mask)
    } else {
        first_mask
    };
    qualify(module, qualifiers, copy, source, source_mask, &LOAD);
}

/// Gives `copy` two masks that say what its one mask, or none, said.
fn spell_out_both_masks(module: &mut Module, copy: Id, first_mask: usize) {
    if module.words(copy).len() == first_mask {
        module.push_arg(copy, MemoryAccess::None.0);
    }
    if module.words(copy).len() == position_after_mask(module, copy, first_mask) {
        let shared: Vec<Arg> = module.args(copy).skip(first_mask).collect();
        for arg in shared {
            module.push_arg(copy, arg);
        }
    }
}

/// The position after the memory operand at `position` and its parameters.
fn position_after_mask(module: &Module, id: Id, position: usize) -> usize {
    let mask = module.words(id)[position];
    position + 1 + OperandKind::MemoryAccess.parameter_count(mask)
}

/// Adds what the pointer or image `memory` needs to the mask that `id` has, or may have, at
/// `position`.
fn qualify(
    module: &mut Module,
    qualifiers: &Qualifiers,
    id: Id,
    memory: Id,
    position: usize,
    bits: &Bits,
) {
    let is_volatile = qualifiers.of_memory(module, memory).is_volatile;
    let scope = scope_of(module, qualifiers, memory);
    if scope.is_none() && !is_volatile {
        return;
    }
    let mut args: Vec<Arg> = module.args(id).collect();
    // Only a cooperative matrix's stride, which its layout then ignores, can be absent before it.
    while args.len() < position {
        args.push(module.u32_constant(0).into());
    }
    if args.len() == position {
        args.push(Arg::Literal(0));
    }

    let mut mask = module.words(id).get(position).copied().unwrap_or(0);
    if let Some(scope) = scope
        && mask & bits.flush == 0
    {
        // Parameters follow the mask in the order of their bits.
        let lower_bits = mask & (bits.flush - 1);
        let scope_position = position + 1 + bits.kind.parameter_count(lower_bits);
        args.insert(scope_position, module.u32_constant(scope.0).into());
        mask |= bits.flush | bits.non_private;
    }
    if is_volatile {
        mask |= bits.volatile;
    }
    args[position] = mask.into();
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
    matches!(
        class,
        StorageClass::Uniform
            | StorageClass::StorageBuffer
            | StorageClass::PhysicalStorageBuffer
            | StorageClass::Workgroup
            | StorageClass::Image
            | StorageClass::CrossWorkgroup
            | StorageClass::Generic
    )
}
