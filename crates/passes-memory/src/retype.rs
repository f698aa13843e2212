//! Carrying a pointer's new storage class or type through to everything that is derived or loaded from it.

use rustc_hash::FxHashSet;
use smallvec::SmallVec;
use spirvana_ir::Builder;
use spirvana_ir::prelude::*;

/// How deep two types may nest to be compared. SPIR-V's limit for structs is 255.
const MAX_DEPTH: u32 = 255;
/// How many parts a value may be taken apart into to change its type.
const MAX_PARTS: u64 = 65_532;

/// A worklist of instructions whose operands may have other types than they expect.
#[derive(Default)]
pub struct Retyper {
    pending: Vec<Id>,
    /// Operands that disagree for good would flip a phi back and forth.
    retyped_choices: FxHashSet<Id>,
}

impl Retyper {
    /// Gives `id` the type that follows from its operands, and then its users.
    #[inline]
    pub fn refresh(&mut self, module: &mut Module, id: Id) {
        let mut next = Some(id);
        while let Some(id) = next {
            if let Some(ty) = self
                .derived_type(module, id)
                .filter(|&ty| ty != module.ty(id))
            {
                self.change_type(module, id, ty);
            } else if let Some(Store { pointer, value, .. }) = Store::of(module, id)
                && let Some(ty) = module.pointee(pointer).filter(|&ty| ty != module.ty(value))
                && let Some(converted) = convert(module.before(id), value, ty)
            {
                module.set_arg(id, Store::VALUE, converted);
            }
            next = self.pending.pop();
        }
    }

    fn derived_type(&mut self, module: &mut Module, id: Id) -> Option<Id> {
        match module.op(id) {
            Op::Load => module.pointee(module.arg(id, Load::POINTER)),
            Op::CopyObject => module.ty(module.arg(id, CopyObject::VALUE)).some(),
            Op::CompositeExtract => Extract::of(module, id).and_then(|extract| {
                module.nested_type(module.ty(extract.composite), extract.indices)
            }),
            Op::Phi | Op::Select if module.storage_class(id).is_some() => {
                let pointers = module
                    .ids(id)
                    .filter(|&operand| module.storage_class(operand).is_some());
                let mut defined = pointers
                    .filter(|&pointer| !matches!(module.op(pointer), Op::Undef | Op::ConstantNull));
                let other = defined.find(|&pointer| module.ty(pointer) != module.ty(id))?;
                self.retyped_choices.insert(id).then(|| module.ty(other))
            }
            op if op.is_access_chain() => {
                let base = module.arg(id, AccessChain::BASE);
                let indices = module
                    .operands(id)
                    .after(1 + usize::from(PtrAccessChain::of(module, id).is_some()));
                let pointee = indices
                    .iter()
                    .try_fold(module.pointee(base)?, |ty, index| {
                        module.indexed_type(ty, index)
                    })?;
                let class = module.storage_class(base)?;
                (module.value_type(id) != Type::Pointer { class, pointee })
                    .then(|| module.pointer_type(class, pointee))
            }
            _ => None,
        }
    }

    fn change_type(&mut self, module: &mut Module, id: Id, ty: Id) {
        let old = module.ty(id);
        module.set_type(id, ty);
        if matches!(module.op(id), Op::Phi | Op::Select) {
            for (position, operand) in module.operands(id).to_vec().into_iter().enumerate() {
                if matches!(module.op(operand), Op::Undef | Op::ConstantNull)
                    && module.ty(operand) == old
                {
                    let placeholder = module.intern(module.op(operand), ty, &[]);
                    module.set_arg(id, position, placeholder);
                }
            }
        }
        let mut as_before = None;
        for Use { user, position } in module.uses(id).collect::<SmallVec<[Use; 8]>>() {
            match module.op(user) {
                Op::CopyLogical if module.ty(user) == ty => {
                    module.rewrite(user, Op::CopyObject, args![id])
                }
                Op::CopyLogical => {}
                Op::Store | Op::CopyObject | Op::CompositeExtract => self.pending.push(user),
                _ if module.storage_class(id).is_some() => self.pending.push(user),
                _ => {
                    if let Some(value) =
                        *as_before.get_or_insert_with(|| convert(module.after(id), id, old))
                    {
                        module.set_arg(user, position, value);
                    }
                }
            }
        }
    }
}

/// Whether a value of type `from` can be converted to `to`: they differ at most in their decorations.
pub fn is_convertible(module: &Module, from: Id, to: Id) -> bool {
    let (mut pending, mut parts) = (
        SmallVec::<[(Id, Id, u64, u32); 8]>::from_slice(&[(from, to, 1, 0)]),
        0u64,
    );
    while let Some((from, to, repeats, depth)) = pending.pop() {
        if from == to {
            continue;
        }
        let Some(count) = module
            .part_count(from)
            .filter(|&count| module.part_count(to) == Some(count))
        else {
            return false;
        };
        parts = parts.saturating_add(repeats.saturating_mul(count));
        match (module.type_info(from), module.type_info(to)) {
            _ if parts > MAX_PARTS || depth == MAX_DEPTH => return false,
            (Type::Array { element: from, .. }, Type::Array { element: to, .. }) => {
                pending.push((from, to, repeats * count, depth + 1));
            }
            (Type::Struct { members: from }, Type::Struct { members: to }) => {
                pending.extend(
                    from.iter()
                        .zip(to.iter())
                        .map(|(from, to)| (from, to, repeats, depth + 1)),
                );
            }
            _ => return false,
        }
    }
    true
}

fn convert(mut builder: Builder, value: Id, ty: Id) -> Option<Id> {
    is_convertible(builder.module, builder.module.ty(value), ty).then(|| {
        match builder.module.version() >= Version::V1_4 {
            true => builder.op(Op::CopyLogical, ty, &[value]),
            false => rebuild(&mut builder, value, ty),
        }
    })
}

/// Recurses no deeper than [`MAX_DEPTH`].
fn rebuild(builder: &mut Builder, value: Id, ty: Id) -> Id {
    if builder.module.ty(value) == ty {
        return value;
    }
    let count = builder.module.part_count(ty).unwrap_or(0) as u32;
    let convert_part = |position| {
        let (part, ty) = (
            builder.extract(value, &[position]),
            builder.module.part_type(ty, position).unwrap_or_default(),
        );
        rebuild(builder, part, ty)
    };
    let parts: Vec<Id> = (0..count).map(convert_part).collect();
    builder.op(Op::CompositeConstruct, ty, &parts)
}
