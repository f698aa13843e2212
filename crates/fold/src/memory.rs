//! Loads of which a part is wanted, and stores of nothing.

use spirvana_grammar::MemoryAccess;
use spirvana_ir::prelude::*;

use crate::{Folded, Indices, Parts, rewrite_and_prune};

/// With more extractions than this, one load of the whole is the shorter code.
const MAX_PARTS_LOADED_ALONE: usize = 16;

/// Memory may as well keep what it holds as take an undefined value. But some built-ins must be written, as
/// `FragDepth` must under `DepthReplacing`.
#[inline]
pub(crate) fn store(module: &Module, id: Id) -> Option<Folded> {
    let Store { pointer, .. } =
        Store::of(module, id).filter(|store| module.op(store.value) == Op::Undef)?;
    (!module.effects(id).intersects(Effects::OBSERVABLE)
        && !module.memory_has(pointer, Decoration::BuiltIn))
    .then_some(Folded::Away)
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

/// Adds a load of just what `extract` takes from a loaded composite, at the place where the whole is loaded.
pub fn load_part(module: &mut Module, extract: Id) -> Option<Id> {
    let Extract {
        composite: load,
        indices,
    } = Extract::of(module, extract)?;
    let (Load { pointer, access }, indices) = (Load::of(module, load)?, Indices::from(indices));
    let whole = module
        .pointee(pointer)
        .filter(|&whole| whole == module.ty(load))?;
    module
        .nested_type(whole, &indices)
        .filter(|&part| part == module.ty(extract))?;
    let mut args: smallvec::SmallVec<[Arg; 4]> = module.args(load).collect();
    if access.contains(MemoryAccess::Aligned) {
        let alignment = *module.words(load).get(Load::ACCESS + 1)?;
        args[Load::ACCESS + 1] = part_alignment(module, whole, &indices)?
            .min(alignment)
            .into();
    }

    let indices: Parts = indices
        .iter()
        .map(|&index| module.u32_constant(index))
        .collect();
    let ty = module.ty(extract);
    let mut builder = module.before(load);
    let chain = builder.access_chain(pointer, &indices);
    args[Load::POINTER] = chain.into();
    let part = builder.inst(Op::Load, ty, args);
    for (from, to) in [(pointer, chain), (load, chain), (load, part)] {
        module.copy_decorations(from, to, |found| found.kind == Decoration::NonUniform);
    }
    module.copy_decorations(extract, part, |found| {
        found.kind == Decoration::RelaxedPrecision
    });
    Some(part)
}

/// A power of two that divides the offset of the part at `indices`.
fn part_alignment(module: &Module, mut ty: Id, indices: &[u32]) -> Option<u32> {
    let mut offset = Some(0u32);
    for &index in indices {
        let step = match module.op(ty) {
            Op::TypeStruct => module
                .member_decoration(ty, index, Decoration::Offset)
                .and_then(|found| found.parameters.first().copied()),
            _ => module
                .decoration_value(ty, Decoration::ArrayStride)
                .map(|stride| stride.wrapping_mul(index)),
        };
        offset = offset
            .zip(step)
            .map(|(offset, step)| offset.wrapping_add(step));
        ty = module.part_type(ty, index)?;
    }
    match offset {
        Some(offset) => Some(1 << offset.trailing_zeros().min(31)),
        // Every explicit layout aligns numbers to their size. A kernel's packed struct need not.
        None => module
            .scalar_width(ty)
            .map(|width| width.div_ceil(8))
            .filter(|_| module.has_capability(Capability::Shader)),
    }
}

/// Takes a lane of an input vector from a load of the whole, which the other lanes can then share.
#[inline]
pub(crate) fn load_vector(module: &mut Module, id: Id) -> Option<Folded> {
    let Load {
        pointer,
        access: MemoryAccess::None,
    } = Load::of(module, id)?
    else {
        return None;
    };
    let AccessChain { base, indices } = AccessChain::of(module, pointer)?;
    Variable::of(module, base).filter(|variable| variable.class == StorageClass::Input)?;
    let ty = module
        .pointee(base)
        .filter(|&ty| module.op(ty) == Op::TypeVector && module.scalar_width(ty) == Some(32))?;
    let lane = module
        .constant_u32(indices.get(0)?)
        .filter(|&lane| lane < module.lane_count(ty))?;
    module
        .only_use(pointer)
        .filter(|_| module.effects(id).is_removable())?;
    let whole = module.before(id).load(base);
    module.copy_decorations(base, whole, |found| {
        found.kind == Decoration::RelaxedPrecision
    });
    rewrite_and_prune(module, id, Op::CompositeExtract, &[whole], &[lane])
}
