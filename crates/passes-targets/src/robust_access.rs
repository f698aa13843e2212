//! Clamps each index of an access chain to what it indexes, for the guarantees of Vulkan's `robustBufferAccess`.
//!
//! ```text
//! %p = OpAccessChain %array4 %i    =>    %p = OpAccessChain %array4 (SClamp %i 0 3)
//! ```
//!
//! Indices are signed. An index in bounds keeps its value, and any other was undefined behaviour. Where a bound
//! cannot be known the pass fails, since a module that is only partly clamped would look safe.

use spirvana_grammar::{AddressingModel, Glsl};
use spirvana_ir::Builder;
use spirvana_ir::prelude::*;

use crate::reach::reachable_code;

pub fn run(module: &mut Module, _: &mut Context) -> PassResult {
    if !module.has_capability(Capability::Shader) {
        return Err(PassError::new(
            Id::NONE,
            "only shader modules can be made robust",
        ));
    }
    if module
        .model()
        .is_none_or(|model| model.addressing != AddressingModel::Logical)
    {
        return Err(PassError::new(
            Id::NONE,
            "the addressing model must be Logical: physical pointers have no bounds",
        ));
    }
    let is_wild = |id| {
        matches!(module.op(id), Op::ConstantNull | Op::Undef) && module.storage_class(id).is_some()
    };
    if let Some(pointer) = module
        .everything()
        .find(|&id| is_wild(id) && module.is_used(id))
    {
        return Err(PassError::new(
            pointer,
            "a null or undefined pointer has no bounds",
        ));
    }
    for id in reachable_code(module) {
        let op = module.op(id);
        if AccessChain::of(module, id).is_some() {
            clamp_chain(module, id).map_err(|message| PassError::new(id, message))?;
        } else if op.is_access_chain() || op.is_untyped_access_chain() || op == Op::RawAccessChainNV
        {
            return Err(PassError::new(
                id,
                format!("the bounds of {} are not known", op.name()),
            ));
        }
    }
    Ok(())
}

fn clamp_chain(module: &mut Module, chain: Id) -> Result<(), &'static str> {
    let mut ty = module
        .pointee(module.arg(chain, AccessChain::BASE))
        .ok_or("the base is not a typed pointer")?;
    for position in AccessChain::INDICES..module.words(chain).len() {
        let index = module.arg(chain, position);
        let Type::Int {
            width: width @ 1..=64,
            signed,
        } = module.value_type(index)
        else {
            return Err("an index is not an integer of at most 64 bits");
        };
        let part = module
            .indexed_type(ty, index)
            .ok_or("an index selects no member or element")?;
        let index = Index {
            id: index,
            width,
            signed,
        };
        let clamped = match module.part_count(ty) {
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
            module.copy_decorations(index.id, clamped, |found| {
                found.kind == Decoration::NonUniform
            });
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
    let uint = module.int_type(32, false);
    Ok(match module.op(ty) {
        Op::TypeArray | Op::TypeVectorIdEXT => module.ids(ty).next_back().unwrap_or_default(),
        Op::TypeCooperativeMatrixKHR => {
            module
                .before(chain)
                .op(Op::CooperativeMatrixLengthKHR, uint, &[ty])
        }
        Op::TypeCooperativeMatrixNV => {
            module
                .before(chain)
                .op(Op::CooperativeMatrixLengthNV, uint, &[ty])
        }
        Op::TypeNodePayloadArrayAMDX => {
            let base = module.arg(chain, AccessChain::BASE);
            module
                .before(chain)
                .op(Op::NodePayloadArrayLengthAMDX, uint, &[base])
        }
        _ => {
            let (block, member) = enclosing_block(module, chain, position).ok_or(
                "a runtime array that is not reached through its buffer block has no known length",
            )?;
            module
                .before(chain)
                .inst(Op::ArrayLength, uint, args![block, member])
        }
    })
}

/// A pointer to the struct that holds the runtime array which `chain` indexes at `position`, and the array's member.
fn enclosing_block(module: &mut Module, chain: Id, mut position: usize) -> Option<(Id, u32)> {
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
    let block = module.before(chain).access_chain(base, path);
    module.rewrite(
        block,
        module.op(selecting),
        module.args(block).collect::<Vec<_>>(),
    );
    module.copy_decorations(selecting, block, |found| {
        found.kind == Decoration::NonUniform
    });
    Some((block, member))
}

#[derive(Clone, Copy)]
struct Index {
    id: Id,
    width: u32,
    signed: bool,
}

impl Index {
    fn clamp_to_constant(self, code: &mut Builder, last: u64) -> Id {
        let constant = code.module.constant_i64(self.id);
        if constant.is_some_and(|value| u64::try_from(value).is_ok_and(|value| value <= last)) {
            return self.id;
        }
        if last == 0 {
            return code.module.zero(code.module.ty(self.id));
        }
        let needed = self.width.max(last.ilog2() + 1);
        let width = [self.width, 32]
            .into_iter()
            .find(|&width| width >= needed)
            .unwrap_or(64);
        let int = code.module.int_type(width, true);
        let last = last.min(signed_maximum(width));
        if let Some(value) = constant {
            return code
                .module
                .scalar_constant(int, if value < 0 { 0 } else { last });
        }
        let index = widen(
            code,
            self.id,
            width,
            if self.signed {
                Op::SConvert
            } else {
                Op::UConvert
            },
        );
        let [zero, last] = [0, last].map(|value| code.module.scalar_constant(int, value));
        code.extended(
            ExtSet::Glsl,
            Glsl::SClamp.0,
            code.module.ty(index),
            &[index, zero, last],
        )
    }

    fn clamp_to_count(self, code: &mut Builder, count: Id) -> Id {
        let width = self.width.max(
            code.module
                .scalar_width(code.module.ty(count))
                .unwrap_or(32)
                .min(64),
        );
        let ty = code
            .module
            .ty(if self.width < width { count } else { self.id });
        let (index, count) = (
            widen(code, self.id, width, Op::SConvert),
            widen(code, count, width, Op::UConvert),
        );
        let [zero, one, maximum] =
            [0, 1, signed_maximum(width)].map(|value| code.module.scalar_constant(ty, value));
        let last = code.op(Op::ISub, ty, &[count, one]);
        // SClamp needs its upper bound to be no less than its lower one.
        let last = code.extended(ExtSet::Glsl, Glsl::UMin.0, ty, &[last, maximum]);
        code.extended(
            ExtSet::Glsl,
            Glsl::SClamp.0,
            code.module.ty(index),
            &[index, zero, last],
        )
    }
}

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
