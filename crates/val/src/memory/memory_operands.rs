//! The mask that qualifies an access, and the operands that follow it.

use spirvana_grammar::{MemoryAccess, OperandKind};

use super::rules::*;
use crate::prelude::*;

/// What a set of memory operands describes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Access {
    Read,
    Write,
    /// Both halves of a copy.
    Copy,
}

#[derive(Clone, Copy)]
pub(super) struct MemoryOperands<'a> {
    pub mask: MemoryAccess,
    /// The rest of the instruction.
    following: &'a [u32],
}

/// The bits that take one operand each, in the order of those operands.
const WITH_OPERAND: MemoryAccess = MemoryAccess::Aligned
    .with(MemoryAccess::MakePointerAvailable)
    .with(MemoryAccess::MakePointerVisible)
    .with(MemoryAccess::AliasScopeINTELMask)
    .with(MemoryAccess::NoAliasINTELMask);

impl<'a> MemoryOperands<'a> {
    /// Those that start at `position` among the arguments of `inst`; an empty mask if it ends
    /// before.
    #[inline]
    pub fn at(inst: Instruction<'a>, position: usize) -> Self {
        Self::starting(inst.args(), position).unwrap_or(Self {
            mask: MemoryAccess::None,
            following: &[],
        })
    }

    #[inline]
    fn starting(words: &'a [u32], position: usize) -> Option<Self> {
        let (&mask, following) = words.get(position..)?.split_first()?;
        Some(Self {
            mask: mask.into(),
            following,
        })
    }

    /// The second set of a copy.
    pub fn next(self) -> Option<Self> {
        Self::starting(self.following, operand_count(self.mask.0))
    }

    /// The operand that `bit` takes, if the mask has it.
    fn operand(self, bit: MemoryAccess) -> Option<u32> {
        if !self.mask.contains(bit) {
            return None;
        }
        let lower_bits = self.mask.0 & (bit.0 - 1);
        self.following.get(operand_count(lower_bits)).copied()
    }
}

/// How many operands follow a mask with `bits`.
fn operand_count(bits: u32) -> usize {
    (bits & WITH_OPERAND.0).count_ones() as usize
}

/// Checks an access to a value of type `accessed` through a pointer of type `pointer`.
#[inline(always)]
pub(super) fn check(
    m: &Module,
    inst: Instruction,
    operands: MemoryOperands,
    access: Access,
    pointer: Type,
    accessed: Type,
) -> Check {
    if operands.mask == MemoryAccess::None
        && pointer.storage != Some(StorageClass::PhysicalStorageBuffer)
    {
        return Ok(());
    }
    check_availability(m, inst, operands, access, pointer)?;
    check_alignment(operands, pointer, accessed)
}

/// Checks the memory operands of a load or store of a cooperative matrix or vector, if it has any.
pub(super) fn check_cooperative(m: &Module, inst: Instruction, access: Access) -> Check {
    let mut kinds = inst.arg_kinds().iter();
    let Some(position) = kinds.position(|&kind| kind == OperandKind::MemoryAccess) else {
        return Ok(());
    };
    // All these instructions start as this one does.
    let pointer = m.type_of(views::CooperativeMatrixLoadKHR::read(inst.args()).pointer);
    let no_type = m.ty(0);
    check(
        m,
        inst,
        MemoryOperands::at(inst, position),
        access,
        pointer,
        no_type,
    )
}

fn check_availability(
    m: &Module,
    inst: Instruction,
    operands: MemoryOperands,
    access: Access,
    pointer: Type,
) -> Check {
    let is_shared = operands.mask.contains(MemoryAccess::NonPrivatePointer);
    for (bit, unsuited, name) in [
        (MemoryAccess::MakePointerAvailable, Access::Read, "a read"),
        (MemoryAccess::MakePointerVisible, Access::Write, "a write"),
    ] {
        if let Some(scope) = operands.operand(bit) {
            ensure!(
                access != unsuited,
                MEMORY_OPERANDS,
                "{bit} does not apply to {name}"
            );
            ensure!(
                is_shared,
                MEMORY_OPERANDS,
                "{bit} needs NonPrivatePointer too"
            );
            crate::instructions::check_memory_scope(m, inst, scope)?;
        }
    }
    let Some(storage) = pointer.storage.filter(|_| is_shared) else {
        return Ok(());
    };
    ensure!(
        matches!(
            storage,
            StorageClass::Uniform
                | StorageClass::Workgroup
                | StorageClass::CrossWorkgroup
                | StorageClass::Generic
                | StorageClass::Image
                | StorageClass::StorageBuffer
                | StorageClass::PhysicalStorageBuffer
        ),
        MEMORY_OPERANDS.about(pointer.id),
        "NonPrivatePointer needs a pointer into memory that invocations share, found {storage} \
         storage"
    );
    Ok(())
}

fn check_alignment(operands: MemoryOperands, pointer: Type, accessed: Type) -> Check {
    let is_physical = pointer.storage == Some(StorageClass::PhysicalStorageBuffer);
    let Some(alignment) = operands.operand(MemoryAccess::Aligned) else {
        ensure!(
            !is_physical,
            MEMORY_ALIGNMENT.vuid("PhysicalStorageBuffer64-04708"),
            "an access to PhysicalStorageBuffer storage needs the Aligned memory operand"
        );
        return Ok(());
    };
    ensure!(
        alignment.is_power_of_two(),
        MEMORY_ALIGNMENT,
        "Aligned must be a power of two, found {alignment}"
    );
    ensure!(
        !is_physical || alignment >= accessed.largest_scalar.into(),
        MEMORY_ALIGNMENT
            .vuid("PhysicalStorageBuffer64-06314")
            .about(accessed.id),
        "Aligned must be at least {}, the size of the largest scalar in {accessed}, found \
         {alignment}",
        accessed.largest_scalar
    );
    Ok(())
}
