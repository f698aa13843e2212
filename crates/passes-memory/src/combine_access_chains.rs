//! Makes an access chain whose base is another chain start from that one's base.
//!
//! ```text
//! p = chain a, i                p = chain a, i
//! q = chain p, j          =>    q = chain a, i, j
//! r = ptr_chain p, n            r = chain a, i + n
//! ```
//!
//! An element operand joins the index before it only if both step through one array with one stride.

use smallvec::SmallVec;
use spirvana_ir::prelude::*;

use crate::locals::inherit;

const CHAINS: [Op; 4] = [
    Op::AccessChain,
    Op::InBoundsAccessChain,
    Op::PtrAccessChain,
    Op::InBoundsPtrAccessChain,
];
/// SPIR-V's limit on the indices of one access chain.
const MAX_INDICES: usize = 255;
/// The words of an access chain without indices.
const CHAIN_WORDS: usize = 4;

pub fn run(module: &mut Module, _: &mut Context) -> PassResult {
    combine_where(module, |_, _| true)
}

/// Combines only where the inner chain goes, and its indices take no more words in its users than it did.
pub fn for_size(module: &mut Module, _: &mut Context) -> PassResult {
    combine_where(module, |module, inner| {
        let indices = module.words(inner).len() - 1;
        let most_users = (indices + CHAIN_WORDS) / indices.max(1);
        module
            .users(inner)
            .enumerate()
            .all(|(nth, user)| nth < most_users && module.op(user).is_access_chain())
    })
}

fn combine_where(module: &mut Module, is_wanted: fn(&Module, Id) -> bool) -> PassResult {
    for function in module.bodies() {
        if CHAINS
            .iter()
            .map(|&op| module.count(function, op))
            .sum::<usize>()
            < 2
        {
            continue;
        }
        let mut cursor = Cursor::function(module, function);
        while let Some(id) = cursor.next(module) {
            let base = module
                .op(id)
                .is_access_chain()
                .then(|| module.arg(id, AccessChain::BASE));
            if let Some(inner) =
                base.filter(|&base| module.op(base).is_access_chain() && is_wanted(module, base))
            {
                combine(module, inner, id);
            }
        }
    }
    Ok(())
}

fn combine(module: &mut Module, inner: Id, outer: Id) -> Option<()> {
    let mut operands: SmallVec<[Id; 8]> = module.operands(inner).to_vec();
    let added = module.operands(outer).after(1).to_vec();
    if operands.len() + added.len() > MAX_INDICES {
        return None;
    }
    if operands.len() == 1 {
        // A chain without indices can still give the pointer another stride.
        if has_element(module, outer)
            && stride(module, module.ty(inner)) != stride(module, module.ty(operands[0]))
        {
            return None;
        }
        module.set_arg(outer, AccessChain::BASE, operands[0]);
    } else if added.is_empty() {
        (module.ty(outer) == module.ty(inner))
            .then(|| module.rewrite(outer, Op::CopyObject, args![inner]))?;
    } else {
        let (element, indices) = added.split_at(has_element(module, outer).into());
        if let Some(&element) = element
            .first()
            .filter(|&&element| module.constant_bits(element) != Some(0))
        {
            *operands.last_mut()? = step_last_index(module, inner, element, outer)?;
        }
        let op = match (
            has_element(module, inner),
            is_in_bounds(module, inner) && is_in_bounds(module, outer),
        ) {
            (false, false) => Op::AccessChain,
            (false, true) => Op::InBoundsAccessChain,
            (true, false) => Op::PtrAccessChain,
            (true, true) => Op::InBoundsPtrAccessChain,
        };
        module.rewrite(
            outer,
            op,
            operands.iter().chain(indices).map(|&id| Arg::Id(id)),
        );
    }
    inherit(module, inner, outer, Decoration::NonUniform);
    Some(())
}

/// The last index of `inner` plus `element`, if that leads to the same place.
fn step_last_index(module: &mut Module, inner: Id, element: Id, outer: Id) -> Option<Id> {
    let (base, last) = (
        module.arg(inner, AccessChain::BASE),
        module.ids(inner).next_back()?,
    );
    let indices = module
        .operands(inner)
        .after(1 + usize::from(has_element(module, inner)));
    let stepped = match indices.len().checked_sub(1) {
        None => module.ty(base),
        Some(leading) => {
            let parent = indices
                .iter()
                .take(leading)
                .try_fold(module.pointee(base)?, |ty, index| {
                    module.indexed_type(ty, index)
                });
            parent.filter(|&ty| matches!(module.op(ty), Op::TypeArray | Op::TypeRuntimeArray))?
        }
    };
    if stride(module, stepped) != stride(module, module.ty(inner)) {
        return None;
    }

    // Indices are signed, and their sum must not wrap where the two steps would not.
    let (ty, width) = (module.ty(last), module.scalar_width(module.ty(last))?);
    if let Some((a, b)) = module.constant_i64(last).zip(module.constant_i64(element)) {
        let sum = a
            .checked_add(b)
            .filter(|sum| matches!(sum >> (width.clamp(1, 64) - 1), 0 | -1))?;
        return Some(module.scalar_constant(ty, sum as u64));
    }
    // Like SPIRV-Tools, keep a dynamic step from one struct of an array to another as it is.
    if module.op(stepped) != Op::TypePointer && module.op(module.pointee(inner)?) == Op::TypeStruct
    {
        return None;
    }
    let address_width = if module.suits_phi(module.ty(inner)) && module.op(stepped) != Op::TypeArray
    {
        64
    } else {
        32
    };
    if width < address_width || module.scalar_width(module.ty(element)) != Some(width) {
        return None;
    }
    let sum = module.before(outer).op(Op::IAdd, ty, &[last, element]);
    [last, element]
        .into_iter()
        .for_each(|part| inherit(module, part, sum, Decoration::NonUniform));
    Some(sum)
}

fn has_element(module: &Module, chain: Id) -> bool {
    PtrAccessChain::of(module, chain).is_some()
}

fn is_in_bounds(module: &Module, chain: Id) -> bool {
    matches!(
        module.op(chain),
        Op::InBoundsAccessChain | Op::InBoundsPtrAccessChain
    )
}

fn stride(module: &Module, ty: Id) -> Option<u32> {
    module.decoration_value(ty, Decoration::ArrayStride)
}
