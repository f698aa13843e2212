//! Splits a local struct or array into one variable for each part that is used, and those in turn.
//!
//! ```text
//! s = variable {a, b}             s0 = variable a;  s1 = variable b
//! store s[1], x             =>    store s1, x
//! v = load s                      v = construct(load s0, load s1)
//! ```
//!
//! Every access chain into the variable starts with a constant index, and no pointer to a part can leave that part.

use std::collections::VecDeque;
use std::sync::Arc;

use spirvana_grammar::MemoryAccess;
use spirvana_ir::prelude::*;
use spirvana_ir::{Action, PointerUse};

use crate::locals::{
    constant_index, distinct_declares, functions_with_locals, inherit, initializer, is_volatile,
};

/// The most parts that one `OpCompositeConstruct` can have.
const MAX_PARTS: u64 = 65_532;
/// How many variables and accesses one run may add to a function. A function may have 524,287 variables.
const MAX_GROWTH: u64 = 500_000;
/// Likewise for all functions together, each of which could hold a type with astronomically many parts.
const MAX_MODULE_GROWTH: u64 = 3_000_000;

/// The decorations that hold for each part of a variable if they hold for the whole. Any other keeps it whole.
const INHERITED: [Decoration; 8] = [
    Decoration::RelaxedPrecision,
    Decoration::Invariant,
    Decoration::Restrict,
    Decoration::Alignment,
    Decoration::AlignmentId,
    Decoration::NonWritable,
    Decoration::AliasedPointer,
    Decoration::RestrictPointer,
];

pub fn with_limit(argument: &str) -> Result<Action, String> {
    let limit = argument
        .parse()
        .map_err(|_| "must have no arguments or a non-negative integer argument")?;
    Ok(Arc::new(move |module, context| {
        run(module, context, if limit == 0 { u64::MAX } else { limit })
    }))
}

fn run(module: &mut Module, context: &mut Context, limit: u64) -> PassResult {
    let mut spare = MAX_MODULE_GROWTH;
    for function in functions_with_locals(module) {
        let mut pending: VecDeque<Id> = module
            .local_variables(function)
            .filter(|&id| is_aggregate(module, id))
            .collect();
        let mut room = MAX_GROWTH.min(spare);
        spare -= room;
        while let Some(variable) = pending.pop_front() {
            match Split::plan(module, variable, limit, &mut room) {
                Ok(split) => pending.extend(
                    split
                        .apply(module, function)
                        .filter(|&part| is_aggregate(module, part)),
                ),
                Err(reason) => {
                    context.remark(variable, || format!("the variable is not split: {reason}"))
                }
            }
        }
        spare += room;
    }
    Ok(())
}

fn is_aggregate(module: &Module, variable: Id) -> bool {
    module
        .pointee(variable)
        .is_some_and(|ty| matches!(module.op(ty), Op::TypeStruct | Op::TypeArray))
}

struct Split {
    variable: Id,
    ty: Id,
    users: Vec<Id>,
    /// The position of each used part, rising, with its variable once that is made.
    parts: Vec<(u32, Id)>,
}

impl Split {
    fn plan(
        module: &Module,
        variable: Id,
        limit: u64,
        room: &mut u64,
    ) -> Result<Self, &'static str> {
        let ty = module.pointee(variable).unwrap_or_default();
        let count = module
            .part_count(ty)
            .filter(|&count| count != 0)
            .ok_or("its length is not a constant")?;
        if count > limit {
            return Err("it has more parts than the limit");
        }
        let is_harmless = |kind| {
            INHERITED.contains(&kind)
                || matches!(kind, Decoration::MaxByteOffset | Decoration::NonUniform)
        };
        if module.is_volatile_memory(variable)
            || !module
                .decorations(variable)
                .all(|found| is_harmless(found.kind))
        {
            return Err("a decoration applies to it as a whole");
        }

        if initializer(module, variable).is_some_and(|value| !has_parts(module, value)) {
            return Err("its initializer cannot be taken apart");
        }

        let mut positions = Vec::new();
        let (mut needs_all, mut loads, mut stores) = (false, 0, 0);
        for user in module.users(variable) {
            match module.op(user) {
                Op::AccessChain | Op::InBoundsAccessChain => {
                    let index = module
                        .operands(user)
                        .get(AccessChain::INDICES)
                        .unwrap_or_default();
                    positions.push(
                        constant_index(module, ty, index)
                            .ok_or("an index is not a constant in bounds")?,
                    );
                }
                Op::Load => {
                    loads += 1;
                    for reader in module.users(user) {
                        let first =
                            Extract::of(module, reader).and_then(|extract| extract.indices.first());
                        positions.extend(first.filter(|&&position| u64::from(position) < count));
                        needs_all |= first.is_none();
                    }
                }
                Op::Store if module.ty(module.arg(user, Store::VALUE)) == ty => stores += 1,
                _ => return Err("its address is passed on"),
            }
        }
        if !module.pointer_uses(variable).all(|(found, kind)| {
            kind != PointerUse::Escapes && stays_in_its_part(module, found.user)
        }) {
            return Err("it is volatile, or a pointer to a part is passed on or may leave it");
        }

        positions.sort_unstable();
        positions.dedup();
        let used = if needs_all {
            count
        } else {
            positions.len() as u64
        };
        let growth = used
            .saturating_mul(1 + stores)
            .saturating_add(count.saturating_mul(loads));
        *room = room
            .checked_sub(growth)
            .filter(|_| loads == 0 || count <= MAX_PARTS)
            .ok_or("the code would grow too much")?;
        if needs_all {
            positions = (0..count as u32).collect();
        }
        let parts = positions
            .into_iter()
            .map(|position| (position, Id::NONE))
            .collect();
        Ok(Self {
            variable,
            ty,
            users: module.users(variable).collect(),
            parts,
        })
    }

    /// Returns the new variables.
    fn apply(
        mut self,
        module: &mut Module,
        function: Function,
    ) -> impl Iterator<Item = Id> + use<> {
        self.add_variables(module, function);
        for &user in self.users.iter().rev() {
            match module.op(user) {
                Op::Load => self.split_load(module, user),
                Op::Store => self.split_store(module, user),
                _ => self.shorten_chain(module, user),
            }
        }
        for declare in distinct_declares(module, self.variable) {
            let int = module.int_type(32, true);
            for &(position, part) in &self.parts {
                let index = module.scalar_constant(int, position.into());
                module.add_debug_home(declare, part, &[index], declare);
            }
        }
        module.remove(self.variable);
        self.parts.retain(|&(_, part)| {
            if !module.is_used(part) {
                module.remove(part);
            }
            module.is_used(part)
        });
        self.parts.into_iter().map(|(_, part)| part)
    }

    fn add_variables(&mut self, module: &mut Module, function: Function) {
        let whole = initializer(module, self.variable);
        let members = module
            .decorations(self.ty)
            .filter(|found| found.kind == Decoration::RelaxedPrecision);
        let mut relaxed: Vec<u32> = members.filter_map(|found| found.member).collect();
        relaxed.sort_unstable();
        for (position, part) in &mut self.parts {
            let ty = module.part_type(self.ty, *position).unwrap_or_default();
            let initial = whole.and_then(|whole| initial_part(module, whole, *position, ty));
            *part = module.add_local_variable(function, ty, initial);
            module.set_location(*part, module.location(self.variable));
            module.copy_decorations(self.variable, *part, |found| {
                INHERITED.contains(&found.kind)
            });
            if relaxed.binary_search(position).is_ok() {
                module.decorate(*part, Decoration::RelaxedPrecision, &[]);
            }
        }
    }

    fn part(&self, position: u32) -> Option<Id> {
        Some(
            self.parts[self
                .parts
                .binary_search_by_key(&position, |part| part.0)
                .ok()?]
            .1,
        )
    }

    fn split_load(&self, module: &mut Module, load: Id) {
        let hint = access_hint(module, load, Load::ACCESS);
        let mut values = Vec::new();
        for position in (0..module.part_count(self.ty).unwrap_or(0) as u32).rev() {
            let ty = module.part_type(self.ty, position).unwrap_or_default();
            let value = match self.part(position) {
                Some(part) => {
                    let value =
                        module
                            .before(load)
                            .inst(Op::Load, ty, args![part].into_iter().chain(hint));
                    inherit(module, load, value, Decoration::NonUniform);
                    value
                }
                None => module.undef(ty),
            };
            values.push(Arg::Id(value));
        }
        module.rewrite(load, Op::CompositeConstruct, values.into_iter().rev());
    }

    fn split_store(&self, module: &mut Module, store: Id) {
        let (whole, hint) = (
            module.arg(store, Store::VALUE),
            access_hint(module, store, Store::ACCESS),
        );
        for &(position, part) in &self.parts {
            let mut builder = module.before(store);
            let value = builder.extract(whole, &[position]);
            builder.inst(
                Op::Store,
                Id::NONE,
                args![part, value].into_iter().chain(hint),
            );
            inherit(module, whole, value, Decoration::NonUniform);
        }
        module.remove(store);
    }

    fn shorten_chain(&self, module: &mut Module, chain: Id) {
        let position = module.constant_u32(module.arg(chain, AccessChain::INDICES));
        let part = position
            .and_then(|position| self.part(position))
            .unwrap_or_default();
        let rest = module
            .operands(chain)
            .after(AccessChain::INDICES + 1)
            .to_vec();
        // Only a copy minds which of two equal pointer types its operand has.
        let fits = module.ty(chain) == module.ty(part)
            || module
                .users(chain)
                .all(|user| module.op(user) != Op::CopyObject);
        if rest.is_empty() && fits {
            module.replace(chain, part);
        } else {
            module.set_args(chain, [part].into_iter().chain(rest).map(Arg::Id));
        }
    }
}

/// Whether `user` touches no more than what its pointer's type covers, in a way that may be rearranged.
fn stays_in_its_part(module: &Module, user: Id) -> bool {
    match module.op(user) {
        Op::Load | Op::Store | Op::CopyMemory => !is_volatile(module, user),
        Op::AccessChain | Op::InBoundsAccessChain => module.stays_in_bounds(user),
        Op::CopyObject | Op::ImageTexelPointer => true,
        _ => matches!(module.extended(user), Some((ExtSet::Glsl, _))),
    }
}

/// Whether [`initial_part`] knows the parts of `whole`. Packed data has none.
fn has_parts(module: &Module, whole: Id) -> bool {
    let op = module.op(whole);
    module.is_constant(whole)
        || op == Op::Undef
        || op.is_spec_constant() && op != Op::SpecConstantDataKHR
}

fn initial_part(module: &mut Module, whole: Id, position: u32, ty: Id) -> Option<Id> {
    match module.op(whole) {
        Op::ConstantNull => Some(module.null(ty)),
        op if op.is_spec_constant() => Some(module.add(
            Section::Globals,
            Op::SpecConstantOp,
            ty,
            args![Op::CompositeExtract.number(), whole, position],
        )),
        _ => module
            .constant_part(whole, position)
            .filter(|&part| module.op(part) != Op::Undef),
    }
}

/// The memory operand for the parts of an access. Alignment holds only for the whole, and the rest says nothing of a
/// local variable.
fn access_hint(module: &Module, access: Id, mask_position: usize) -> Option<Arg> {
    let mask = MemoryAccess(*module.words(access).get(mask_position)?);
    mask.contains(MemoryAccess::Nontemporal)
        .then_some(MemoryAccess::Nontemporal.0.into())
}
