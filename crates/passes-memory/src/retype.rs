//! Carrying a pointer's new storage class or type through to everything that is derived or loaded
//! from it.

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
            match self.derived_type(module, id) {
                Some(ty) if ty != module.ty(id) => self.change_type(module, id, ty),
                _ => convert_stored_value(module, id),
            }
            next = self.pending.pop();
        }
    }

    /// The type that `id` should have, if its operands decide that.
    fn derived_type(&mut self, module: &mut Module, id: Id) -> Option<Id> {
        match module.op(id) {
            Op::Load => module.pointee(module.arg(id, Load::POINTER)),
            Op::CopyObject => module.ty(module.arg(id, CopyObject::VALUE)).some(),
            Op::CompositeExtract => {
                let extract = Extract::of(module, id)?;
                module.nested_type(module.ty(extract.composite), extract.indices)
            }
            Op::Phi | Op::Select if module.storage_class(id).is_some() => {
                let has_another_type = |&operand: &Id| {
                    module.storage_class(operand).is_some()
                        && !is_placeholder(module, operand)
                        && module.ty(operand) != module.ty(id)
                };
                let other = module.ids(id).find(has_another_type)?;
                self.retyped_choices.insert(id).then(|| module.ty(other))
            }
            op if op.is_access_chain() => corrected_chain_type(module, id),
            _ => None,
        }
    }

    fn change_type(&mut self, module: &mut Module, id: Id, ty: Id) {
        let old_type = module.ty(id);
        module.set_type(id, ty);
        if matches!(module.op(id), Op::Phi | Op::Select) {
            retype_placeholders(module, id, old_type);
        }

        // The users that need the old type share one conversion, which is made for the first.
        let mut conversion = None;
        let uses: SmallVec<[Use; 8]> = module.uses(id).collect();
        for Use { user, position } in uses {
            match module.op(user) {
                Op::CopyLogical if module.ty(user) == ty => {
                    module.rewrite(user, Op::CopyObject, args![id]);
                }
                Op::CopyLogical => {}
                Op::Store | Op::CopyObject | Op::CompositeExtract => self.pending.push(user),
                _ if module.storage_class(id).is_some() => self.pending.push(user),
                _ => {
                    let converted =
                        *conversion.get_or_insert_with(|| convert(module.after(id), id, old_type));
                    if let Some(value) = converted {
                        module.set_arg(user, position, value);
                    }
                }
            }
        }
    }
}

/// The type that `chain` should have, if it has another.
fn corrected_chain_type(module: &mut Module, chain: Id) -> Option<Id> {
    let base = module.arg(chain, AccessChain::BASE);
    let indices = match PtrAccessChain::of(module, chain) {
        Some(stepping) => stepping.indices,
        None => AccessChain::of(module, chain)?.indices,
    };
    let mut pointee = module.pointee(base)?;
    for index in indices.iter() {
        pointee = module.indexed_type(pointee, index)?;
    }
    let class = module.storage_class(base)?;
    let is_right = module.value_type(chain) == Type::Pointer { class, pointee };
    (!is_right).then(|| module.pointer_type(class, pointee))
}

/// Whether `pointer` points nowhere, and so can have any type.
fn is_placeholder(module: &Module, pointer: Id) -> bool {
    matches!(module.op(pointer), Op::Undef | Op::ConstantNull)
}

/// Gives the placeholders among the operands of a phi or selection its new type.
fn retype_placeholders(module: &mut Module, choice: Id, old_type: Id) {
    let operands = module.operands(choice).to_vec();
    for (position, operand) in operands.into_iter().enumerate() {
        if is_placeholder(module, operand) && module.ty(operand) == old_type {
            let placeholder = module.intern(module.op(operand), module.ty(choice), &[]);
            module.set_arg(choice, position, placeholder);
        }
    }
}

/// If `id` is a store, converts its value to the type that its pointer holds.
#[inline]
fn convert_stored_value(module: &mut Module, id: Id) {
    if let Some(Store { pointer, value, .. }) = Store::of(module, id)
        && let Some(ty) = module.pointee(pointer)
        && ty != module.ty(value)
        && let Some(converted) = convert(module.before(id), value, ty)
    {
        module.set_arg(id, Store::VALUE, converted);
    }
}

/// Two types at the same position in two aggregates.
#[derive(Clone, Copy)]
struct TypePair {
    from: Id,
    to: Id,
    /// How often the arrays around that position repeat it.
    repeats: u64,
    depth: u32,
}

/// Whether a value of type `from` can be converted to `to`: they differ at most in their
/// decorations, and the conversion is not too large.
pub fn is_convertible(module: &Module, from: Id, to: Id) -> bool {
    let mut pending = SmallVec::<[TypePair; 8]>::new();
    pending.push(TypePair {
        from,
        to,
        repeats: 1,
        depth: 0,
    });
    let mut total_parts = 0u64;
    while let Some(pair) = pending.pop() {
        if pair.from == pair.to {
            continue;
        }
        let count = match module.part_count(pair.from) {
            Some(count) if module.part_count(pair.to) == Some(count) => count,
            _ => return false,
        };
        total_parts = total_parts.saturating_add(pair.repeats.saturating_mul(count));
        if total_parts > MAX_PARTS || pair.depth == MAX_DEPTH {
            return false;
        }

        let nested = |from, to, repeats| TypePair {
            from,
            to,
            repeats,
            depth: pair.depth + 1,
        };
        match (module.type_info(pair.from), module.type_info(pair.to)) {
            (Type::Array { element: from, .. }, Type::Array { element: to, .. }) => {
                pending.push(nested(from, to, pair.repeats * count));
            }
            (Type::Struct { members: from }, Type::Struct { members: to }) => {
                for (from, to) in from.iter().zip(to.iter()) {
                    pending.push(nested(from, to, pair.repeats));
                }
            }
            _ => return false,
        }
    }
    true
}

/// `value` as a `ty`, if it [is convertible](is_convertible).
fn convert(mut builder: Builder, value: Id, ty: Id) -> Option<Id> {
    if !is_convertible(builder.module, builder.module.ty(value), ty) {
        return None;
    }
    Some(if builder.module.version() >= Version::V1_4 {
        builder.op(Op::CopyLogical, ty, &[value])
    } else {
        rebuild(&mut builder, value, ty)
    })
}

/// Converts `value` part by part. It recurses no deeper than [`MAX_DEPTH`].
fn rebuild(builder: &mut Builder, value: Id, ty: Id) -> Id {
    if builder.module.ty(value) == ty {
        return value;
    }
    let count = builder.module.part_count(ty).expect("it is convertible");
    let mut parts = Vec::new();
    for position in 0..count as u32 {
        let part = builder.extract(value, &[position]);
        let part_type = builder.module.part_type(ty, position);
        parts.push(rebuild(builder, part, part_type.expect("it is in bounds")));
    }
    builder.op(Op::CompositeConstruct, ty, &parts)
}
