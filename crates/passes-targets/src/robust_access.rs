//! Clamps each index of an access chain to what it indexes, for the guarantees of Vulkan's
//! `robustBufferAccess`.
//!
//! ```text
//! %p = OpAccessChain %array4 %i    =>    %p = OpAccessChain %array4 (SClamp %i 0 3)
//! ```
//!
//! Indices are signed. An index in bounds keeps its value, and any other was undefined behaviour.
//! Where a bound cannot be known the pass fails, since a module that is only partly clamped would
//! look safe.

use spirvana_grammar::views::{TypeArray, TypeVectorIdEXT};
use spirvana_grammar::{AddressingModel, Glsl};
use spirvana_ir::Builder;
use spirvana_ir::prelude::*;

use crate::reach::reachable_code;

pub fn run(module: &mut Module, _: &mut Context) -> PassResult {
    check_module(module)?;
    for id in reachable_code(module) {
        let op = module.op(id);
        if AccessChain::of(module, id).is_some() {
            clamp_chain(module, id).map_err(|message| PassError::new(id, message))?;
        } else if op.is_access_chain() || op.is_untyped_access_chain() || op == Op::RawAccessChainNV
        {
            let message = format!("the bounds of {} are not known", op.name());
            return Err(PassError::new(id, message));
        }
    }
    Ok(())
}

/// Checks that every pointer of the module leads into a variable.
fn check_module(module: &Module) -> PassResult {
    if !module.has_capability(Capability::Shader) {
        let message = "only shader modules can be made robust";
        return Err(PassError::new(Id::NONE, message));
    }
    if module.model().map(|model| model.addressing) != Some(AddressingModel::Logical) {
        let message = "the addressing model must be Logical: physical pointers have no bounds";
        return Err(PassError::new(Id::NONE, message));
    }
    let is_wild_pointer = |&id: &Id| {
        matches!(module.op(id), Op::ConstantNull | Op::Undef)
            && module.storage_class(id).is_some()
            && module.is_used(id)
    };
    if let Some(pointer) = module.everything().find(is_wild_pointer) {
        let message = "a null or undefined pointer has no bounds";
        return Err(PassError::new(pointer, message));
    }
    Ok(())
}

fn clamp_chain(module: &mut Module, chain: Id) -> Result<(), &'static str> {
    let base = module.arg(chain, AccessChain::BASE);
    let mut ty = module
        .pointee(base)
        .ok_or("the base is not a typed pointer")?;
    for position in AccessChain::INDICES..module.words(chain).len() {
        let index = Index::of(module, module.arg(chain, position))
            .ok_or("an index is not an integer of at most 64 bits")?;
        let part = module
            .indexed_type(ty, index.id)
            .ok_or("an index selects no member or element")?;
        let clamped = match module.part_count(ty) {
            // The validator has checked a member's index.
            _ if module.op(ty) == Op::TypeStruct => index.id,
            Some(count) => {
                index.clamp_to_constant(&mut module.before(chain), count.saturating_sub(1))
            }
            None => {
                let count = count_at_run_time(module, chain, position, ty)?;
                index.clamp_to_count(&mut module.before(chain), count)
            }
        };
        if clamped != index.id && !module.is_global(clamped) {
            module.keep_non_uniform(index.id, clamped);
        }
        module.set_arg(chain, position, clamped);
        ty = part;
    }
    Ok(())
}

/// The number of parts of `ty`, which `chain` indexes at `position`.
fn count_at_run_time(
    module: &mut Module,
    chain: Id,
    position: usize,
    ty: Id,
) -> Result<Id, &'static str> {
    const NO_BLOCK: &str =
        "a runtime array that is not reached through its buffer block has no known length";
    let uint = module.int_type(32, false);
    let base = module.arg(chain, AccessChain::BASE);
    let (query, subject) = match module.op(ty) {
        // The length is a specialization constant.
        Op::TypeArray => return Ok(module.arg(ty, TypeArray::LENGTH)),
        Op::TypeVectorIdEXT => return Ok(module.arg(ty, TypeVectorIdEXT::COMPONENT_COUNT)),
        Op::TypeCooperativeMatrixKHR => (Op::CooperativeMatrixLengthKHR, ty),
        Op::TypeCooperativeMatrixNV => (Op::CooperativeMatrixLengthNV, ty),
        Op::TypeNodePayloadArrayAMDX => (Op::NodePayloadArrayLengthAMDX, base),
        _ => {
            let (block, member) = enclosing_block(module, chain, position).ok_or(NO_BLOCK)?;
            let mut code = module.before(chain);
            return Ok(code.inst(Op::ArrayLength, uint, args![block, member]));
        }
    };
    Ok(module.before(chain).op(query, uint, &[subject]))
}

/// A pointer to the struct that holds the runtime array which `chain` indexes at `position`, and
/// the array's member.
fn enclosing_block(module: &mut Module, chain: Id, mut position: usize) -> Option<(Id, u32)> {
    // The index before selects the member. If there is none, it is the last of an earlier chain.
    let mut selecting = chain;
    while position == AccessChain::INDICES {
        selecting = module.arg(selecting, AccessChain::BASE);
        module.pointer_base(selecting)?;
        position = module.words(selecting).len();
    }
    let AccessChain { base, indices } = AccessChain::of(module, selecting)?;
    let indices = indices.to_vec();
    let (&member, path) = indices[..position - AccessChain::INDICES].split_last()?;
    let member = module.constant_u32(member)?;
    if path.is_empty() {
        return Some((base, member));
    }

    // The new chain is of the same kind as the one that it is the start of.
    let block = module.before(chain).access_chain(base, path);
    let operands: Vec<Arg> = module.args(block).collect();
    module.rewrite(block, module.op(selecting), operands);
    module.keep_non_uniform(selecting, block);
    Some((block, member))
}

#[derive(Clone, Copy)]
struct Index {
    id: Id,
    width: u32,
    signed: bool,
}

impl Index {
    fn of(module: &Module, id: Id) -> Option<Self> {
        match module.value_type(id) {
            Type::Int {
                width: width @ 1..=64,
                signed,
            } => Some(Self { id, width, signed }),
            _ => None,
        }
    }

    /// The index, clamped to between zero and `last`.
    fn clamp_to_constant(self, code: &mut Builder, last: u64) -> Id {
        let constant = code.module.constant_i64(self.id);
        let position = constant.and_then(|value| u64::try_from(value).ok());
        if position.is_some_and(|position| position <= last) {
            return self.id;
        }
        if last == 0 {
            return code.module.zero(code.module.ty(self.id));
        }

        let width = match last.ilog2() + 1 {
            bits if bits <= self.width => self.width,
            bits if bits <= u32::BITS => u32::BITS,
            _ => u64::BITS,
        };
        let int = code.module.int_type(width, true);
        let last = last.min(signed_maximum(width));
        if let Some(value) = constant {
            let nearest = if value < 0 { 0 } else { last };
            return code.module.scalar_constant(int, nearest);
        }
        let conversion = if self.signed {
            Op::SConvert
        } else {
            Op::UConvert
        };
        let index = widen(code, self.id, width, conversion);
        let zero = code.module.scalar_constant(int, 0);
        let last = code.module.scalar_constant(int, last);
        clamp(code, index, zero, last)
    }

    /// The index, clamped to below `count`, which is known only at run time.
    fn clamp_to_count(self, code: &mut Builder, count: Id) -> Id {
        let count_type = code.module.ty(count);
        let count_width = code.module.scalar_width(count_type);
        let count_width = count_width.expect("a length is an integer").min(u64::BITS);
        let width = self.width.max(count_width);
        let ty = if self.width < width {
            count_type
        } else {
            code.module.ty(self.id)
        };
        let index = widen(code, self.id, width, Op::SConvert);
        let count = widen(code, count, width, Op::UConvert);

        let zero = code.module.scalar_constant(ty, 0);
        let one = code.module.scalar_constant(ty, 1);
        let maximum = code.module.scalar_constant(ty, signed_maximum(width));
        let last = code.op(Op::ISub, ty, &[count, one]);
        // SClamp needs its upper bound to be no less than its lower one, even for a count of zero.
        let last = code.extended(ExtSet::Glsl, Glsl::UMin.0, ty, &[last, maximum]);
        clamp(code, index, zero, last)
    }
}

fn clamp(code: &mut Builder, index: Id, low: Id, high: Id) -> Id {
    let ty = code.module.ty(index);
    code.extended(ExtSet::Glsl, Glsl::SClamp.0, ty, &[index, low, high])
}

/// `value` as an integer of `width`, which is no less than its own.
fn widen(code: &mut Builder, value: Id, width: u32, conversion: Op) -> Id {
    if code.module.scalar_width(code.module.ty(value)) == Some(width) {
        return value;
    }
    let ty = code.module.int_type(width, false);
    code.op(conversion, ty, &[value])
}

fn signed_maximum(width: u32) -> u64 {
    (1 << (width - 1)) - 1
}
