//! Makes an access chain whose base is another chain start from that one's base.
//!
//! ```text
//! p = chain a, i                p = chain a, i
//! q = chain p, j          =>    q = chain a, i, j
//! r = ptr_chain p, n            r = chain a, i + n
//! ```
//!
//! An element operand joins the index before it only if both step through one array with one
//! stride.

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

pub fn run(module: &mut Module, context: &mut Context) -> PassResult {
    for function in module.bodies() {
        let chain_count: usize = CHAINS.iter().map(|&op| module.count(function, op)).sum();
        if chain_count < 2 {
            continue;
        }
        let mut cursor = Cursor::function(module, function);
        while let Some(id) = cursor.next(module) {
            if module.op(id).is_access_chain()
                && let inner = module.arg(id, AccessChain::BASE)
                && module.op(inner).is_access_chain()
                && (context.goal != Goal::Size || saves_words(module, inner))
            {
                combine(module, &Chain::of(module, inner), &Chain::of(module, id));
            }
        }
    }
    Ok(())
}

/// Whether `inner` goes once its users are combined with it, and its indices take no more words in
/// them than it did.
fn saves_words(module: &Module, inner: Id) -> bool {
    let index_count = module.operands(inner).after(AccessChain::INDICES).len();
    let most_users = (index_count + CHAIN_WORDS) / index_count.max(1);
    let mut users = module.users(inner).enumerate();
    users.all(|(nth, user)| nth < most_users && module.op(user).is_access_chain())
}

/// An access chain of any of the four kinds.
struct Chain {
    id: Id,
    base: Id,
    /// How far a pointer access chain first steps along the array that its base is in.
    element: Option<Id>,
    indices: SmallVec<[Id; 8]>,
    is_in_bounds: bool,
}

impl Chain {
    fn of(module: &Module, id: Id) -> Self {
        let (element, first_index) = match PtrAccessChain::of(module, id) {
            Some(chain) => (Some(chain.element), PtrAccessChain::INDICES),
            None => (None, AccessChain::INDICES),
        };
        Self {
            id,
            base: module.arg(id, AccessChain::BASE),
            element,
            indices: module.operands(id).after(first_index).to_vec(),
            is_in_bounds: matches!(
                module.op(id),
                Op::InBoundsAccessChain | Op::InBoundsPtrAccessChain
            ),
        }
    }

    /// The operands after the base.
    fn steps(&self) -> impl DoubleEndedIterator<Item = Id> {
        self.element.into_iter().chain(self.indices.iter().copied())
    }

    fn step_count(&self) -> usize {
        usize::from(self.element.is_some()) + self.indices.len()
    }
}

/// Has `outer` start from the base of `inner`, if that is possible.
fn combine(module: &mut Module, inner: &Chain, outer: &Chain) {
    if inner.step_count() + outer.step_count() >= MAX_INDICES {
        return;
    }
    if inner.step_count() == 0 {
        // A chain without indices can still give the pointer another stride.
        let keeps_stride =
            stride(module, module.ty(inner.id)) == stride(module, module.ty(inner.base));
        if outer.element.is_some() && !keeps_stride {
            return;
        }
        module.set_arg(outer.id, AccessChain::BASE, inner.base);
    } else if outer.step_count() == 0 {
        if module.ty(outer.id) != module.ty(inner.id) {
            return;
        }
        module.rewrite(outer.id, Op::CopyObject, args![inner.id]);
    } else {
        let Some(operands) = joined_operands(module, inner, outer) else {
            return;
        };
        let is_in_bounds = inner.is_in_bounds && outer.is_in_bounds;
        let op = match (inner.element, is_in_bounds) {
            (None, false) => Op::AccessChain,
            (None, true) => Op::InBoundsAccessChain,
            (Some(_), false) => Op::PtrAccessChain,
            (Some(_), true) => Op::InBoundsPtrAccessChain,
        };
        module.rewrite(outer.id, op, operands.into_iter().map(Arg::Id));
    }
    inherit(module, inner.id, outer.id, Decoration::NonUniform);
}

fn joined_operands(module: &mut Module, inner: &Chain, outer: &Chain) -> Option<SmallVec<[Id; 8]>> {
    let mut operands = SmallVec::from_slice(&[inner.base]);
    operands.extend(inner.steps());
    if let Some(element) = outer.element
        && module.constant_bits(element) != Some(0)
    {
        *operands.last_mut()? = add_to_last_step(module, inner, element, outer.id)?;
    }
    operands.extend_from_slice(&outer.indices);
    Some(operands)
}

/// The last step of `inner` plus `element`, if that leads to the same place. A sum that has to be
/// computed goes before `anchor`.
fn add_to_last_step(module: &mut Module, inner: &Chain, element: Id, anchor: Id) -> Option<Id> {
    let stepped = last_stepped_type(module, inner)?;
    if stride(module, stepped) != stride(module, module.ty(inner.id)) {
        return None;
    }

    // Indices are signed, and their sum must not wrap where the two steps would not.
    let last = inner.steps().next_back()?;
    let ty = module.ty(last);
    let width = module.scalar_width(ty)?;
    if let Some(first_step) = module.constant_i64(last)
        && let Some(second_step) = module.constant_i64(element)
    {
        let sum = first_step.checked_add(second_step)?;
        let sign_bits = sum >> (width.clamp(1, i64::BITS) - 1);
        return matches!(sign_bits, 0 | -1).then(|| module.scalar_constant(ty, sum as u64));
    }
    // `spirv-opt` keeps a computed step from one struct of an array to another, and so does this.
    let points_to_struct = module.op(module.pointee(inner.id)?) == Op::TypeStruct;
    if module.op(stepped) != Op::TypePointer && points_to_struct {
        return None;
    }
    // Only an address that no array length limits can go further than 32 bits reach.
    let is_address = module.suits_phi(module.ty(inner.id));
    let is_unlimited = is_address && module.op(stepped) != Op::TypeArray;
    let safe_width = if is_unlimited { u64::BITS } else { u32::BITS };
    if width < safe_width || module.scalar_width(module.ty(element)) != Some(width) {
        return None;
    }

    let sum = module.before(anchor).op(Op::IAdd, ty, &[last, element]);
    inherit(module, last, sum, Decoration::NonUniform);
    inherit(module, element, sum, Decoration::NonUniform);
    Some(sum)
}

/// The array that the last index of `chain` selects from, or the type of its base if it has only an
/// element operand. None if the last index selects from any other composite.
fn last_stepped_type(module: &Module, chain: &Chain) -> Option<Id> {
    let Some((_, leading)) = chain.indices.split_last() else {
        return Some(module.ty(chain.base));
    };
    let mut ty = module.pointee(chain.base)?;
    for &index in leading {
        ty = module.indexed_type(ty, index)?;
    }
    matches!(module.op(ty), Op::TypeArray | Op::TypeRuntimeArray).then_some(ty)
}

fn stride(module: &Module, ty: Id) -> Option<u32> {
    module.decoration_value(ty, Decoration::ArrayStride)
}
