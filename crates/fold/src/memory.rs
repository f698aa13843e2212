//! Loads of which a part is wanted, and stores of nothing.

use smallvec::SmallVec;
use spirvana_grammar::{BuiltIn, MemoryAccess};
use spirvana_ir::prelude::*;

use crate::{Folded, Indices, Parts, rewrite_and_prune};

/// With more extractions than this, one load of the whole is the shorter code.
const MAX_PARTS_LOADED_ALONE: usize = 16;

/// The built-ins that an execution mode, the pipeline or the next stage may require a shader to
/// write, whatever the value.
const MUST_BE_WRITTEN: [BuiltIn; 4] = [
    BuiltIn::FragDepth,
    BuiltIn::FragStencilRefEXT,
    BuiltIn::PointSize,
    BuiltIn::PrimitiveId,
];

/// Memory may as well keep what it holds as take an undefined value.
#[inline]
pub(crate) fn store(module: &Module, id: Id) -> Option<Folded> {
    let Store { pointer, value, .. } = Store::of(module, id)?;
    let is_idle = module.op(value) == Op::Undef
        && !module.effects(id).intersects(Effects::OBSERVABLE)
        && !may_need_a_write(module, pointer);
    is_idle.then_some(Folded::Away)
}

/// Whether `pointer` may lead to one of [`MUST_BE_WRITTEN`], or to a block that has one.
fn may_need_a_write(module: &Module, pointer: Id) -> bool {
    if module.storage_class(pointer) != Some(StorageClass::Output) {
        return false;
    }
    let root = module.pointer_root(pointer);
    let Some(held) = module
        .pointee(root)
        .filter(|_| module.op(root) == Op::Variable)
    else {
        return true;
    };
    let block = module.without_arrays(held);
    let mut decorations = module.decorations(root).chain(module.decorations(block));
    decorations.any(|found| match (found.kind, found.parameters) {
        (Decoration::BuiltIn, &[built_in]) => MUST_BE_WRITTEN.contains(&built_in.into()),
        _ => false,
    })
}

/// A few parts of a struct or array are loaded one by one.
pub(crate) fn extract_from_load(module: &mut Module, extract: Id, load: Id) -> Option<Folded> {
    let Load { pointer, access } = Load::of(module, load)?;
    if !matches!(module.op(module.ty(load)), Op::TypeStruct | Op::TypeArray) {
        return None;
    }
    // Other passes promote these to values, and do it best from whole loads.
    let is_local = matches!(
        module.storage_class(pointer)?,
        StorageClass::Function | StorageClass::Private
    );
    let takes_part = |(nth, user)| {
        nth < MAX_PARTS_LOADED_ALONE
            && matches!(module.op(user), Op::CompositeExtract | Op::CopyLogical)
    };
    let is_volatile =
        || access.contains(MemoryAccess::Volatile) || module.is_volatile_memory(pointer);
    if is_local || !module.users(load).enumerate().all(takes_part) || is_volatile() {
        return None;
    }
    load_part(module, extract).map(Folded::Into)
}

/// Adds a load of just what `extract` takes from a loaded composite. It goes where the whole is
/// loaded, since the memory may change after that.
pub fn load_part(module: &mut Module, extract: Id) -> Option<Id> {
    /// The alignment is the first operand after the mask.
    const ALIGNMENT: usize = Load::ACCESS + 1;
    let Extract {
        composite: load,
        indices,
    } = Extract::of(module, extract)?;
    let indices = Indices::from(indices);
    let Load { pointer, access } = Load::of(module, load)?;
    let whole = module.ty(load);
    let ty = module.ty(extract);
    if module.pointee(pointer)? != whole || module.nested_type(whole, &indices)? != ty {
        return None;
    }
    let mut args: SmallVec<[Arg; 4]> = module.args(load).collect();
    if access.contains(MemoryAccess::Aligned) {
        let of_whole = *module.words(load).get(ALIGNMENT)?;
        let of_offset = part_alignment(module, whole, &indices)?;
        args[ALIGNMENT] = of_offset.min(of_whole).into();
    }

    let indices: Parts = indices.iter().map(|&it| module.u32_constant(it)).collect();
    let mut builder = module.before(load);
    let chain = builder.access_chain(pointer, &indices);
    args[Load::POINTER] = chain.into();
    let part = builder.inst(Op::Load, ty, args);
    for (from, to) in [(pointer, chain), (load, chain), (load, part)] {
        module.copy_decorations(from, to, |found| found.kind == Decoration::NonUniform);
    }
    copy_precision(module, extract, part);
    Some(part)
}

/// A power of two that divides the offset of the part of a `whole` at `indices`.
fn part_alignment(module: &Module, whole: Id, indices: &[u32]) -> Option<u32> {
    if let Some(offset) = part_offset(module, whole, indices) {
        return Some(1 << offset.trailing_zeros().min(u32::BITS - 1));
    }
    // Every explicit layout aligns numbers to their size. A kernel's packed struct need not.
    let width = module.scalar_width(module.nested_type(whole, indices)?)?;
    module
        .has_capability(Capability::Shader)
        .then_some(width.div_ceil(8))
}

/// The low bits of the offset of the part at `indices`, if decorations give it.
fn part_offset(module: &Module, mut ty: Id, indices: &[u32]) -> Option<u32> {
    let mut offset = 0u32;
    for &index in indices {
        let step = if module.op(ty) == Op::TypeStruct {
            let found = module.member_decoration(ty, index, Decoration::Offset)?;
            *found.parameters.first()?
        } else {
            module
                .decoration_value(ty, Decoration::ArrayStride)?
                .wrapping_mul(index)
        };
        offset = offset.wrapping_add(step);
        ty = module.part_type(ty, index)?;
    }
    Some(offset)
}

/// Takes a lane of an input vector from a load of the whole, which the other lanes can then share.
#[inline]
pub(crate) fn load_vector(module: &mut Module, id: Id) -> Option<Folded> {
    let Load { pointer, access } = Load::of(module, id)?;
    let AccessChain { base, indices } = AccessChain::of(module, pointer)?;
    if Variable::of(module, base)?.class != StorageClass::Input || access != MemoryAccess::None {
        return None;
    }
    let ty = module.pointee(base)?;
    let lane = module.constant_u32(indices.get(0)?)?;
    // Narrower lanes may be for storage only, and wider ones may span two locations.
    let is_plain_lane = lane < module.vector_length(ty)? && module.scalar_width(ty) == Some(32);
    let frees_chain = module.only_use(pointer).is_some();
    if !is_plain_lane || !frees_chain || !module.effects(id).is_removable() {
        return None;
    }
    let whole = module.before(id).load(base);
    copy_precision(module, base, whole);
    rewrite_and_prune(module, id, Op::CompositeExtract, &[whole], &[lane])
}

fn copy_precision(module: &mut Module, from: Id, to: Id) {
    module.copy_decorations(from, to, |found| found.kind == Decoration::RelaxedPrecision);
}
