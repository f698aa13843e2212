//! Splits a local struct or array into one variable for each part that is used, and those in turn.
//!
//! ```text
//! s = variable {a, b}             s0 = variable a;  s1 = variable b
//! store s[1], x             =>    store s1, x
//! v = load s                      v = construct(load s0, load s1)
//! ```
//!
//! Every access chain into the variable starts with a constant index, and no pointer to a part can
//! leave that part.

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
/// How many variables and accesses one run may add to any module, however small.
const FREE_GROWTH: u64 = 100_000;
/// How many more it may add for each instruction of a function that has variables. A type of a few
/// words can have astronomically many parts.
const GROWTH_PER_INSTRUCTION: u64 = 8;
/// How many it may add to one function. A function may have 524,287 variables.
const MAX_FUNCTION_GROWTH: u64 = 500_000;

/// The decorations that hold for each part of a variable if they hold for the whole. Any other
/// keeps it whole.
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
    let limit = match argument.parse() {
        Ok(0) => u64::MAX,
        Ok(limit) => limit,
        Err(_) => return Err("must have no arguments or a non-negative integer argument".into()),
    };
    Ok(Arc::new(move |module, context| run(module, context, limit)))
}

fn run(module: &mut Module, context: &mut Context, limit: u64) -> PassResult {
    let mut module_room = FREE_GROWTH;
    for function in functions_with_locals(module) {
        module_room += module.size(function) as u64 * GROWTH_PER_INSTRUCTION;
        let mut function_room = MAX_FUNCTION_GROWTH;
        let mut pending: VecDeque<Id> = module
            .local_variables(function)
            .filter(|&variable| is_aggregate(module, variable))
            .collect();
        while let Some(variable) = pending.pop_front() {
            match Plan::new(module, variable, limit, module_room.min(function_room)) {
                Ok(plan) => {
                    module_room -= plan.growth;
                    function_room -= plan.growth;
                    let parts = Split::new(module, function, variable, plan).apply(module);
                    pending.extend(parts.filter(|&part| is_aggregate(module, part)));
                }
                Err(reason) => {
                    context.remark(variable, || format!("the variable is not split: {reason}"));
                }
            }
        }
    }
    Ok(())
}

fn is_aggregate(module: &Module, variable: Id) -> bool {
    module
        .pointee(variable)
        .is_some_and(|ty| matches!(module.op(ty), Op::TypeStruct | Op::TypeArray))
}

/// Why a variable stays whole.
type Reason = &'static str;

/// How a variable would be split.
struct Plan {
    ty: Id,
    /// The positions of the parts that are used, rising.
    positions: Vec<u32>,
    /// How many variables and accesses that adds.
    growth: u64,
}

impl Plan {
    /// `limit` is the most parts that the variable may have, and `room` the most growth.
    fn new(module: &Module, variable: Id, limit: u64, room: u64) -> Result<Self, Reason> {
        let ty = module.pointee(variable).expect("it is an aggregate");
        let count = match module.part_count(ty) {
            None | Some(0) => return Err("its length is not a constant"),
            Some(count) if count > limit => return Err("it has more parts than the limit"),
            Some(count) => count,
        };
        check_declaration(module, variable)?;
        let usage = Usage::of(module, variable, ty, count)?;
        let is_contained = |(found, kind): (Use, PointerUse)| {
            kind != PointerUse::Escapes && stays_in_its_part(module, found.user)
        };
        if !module.pointer_uses(variable).all(is_contained) {
            return Err("it is volatile, or a pointer to a part is passed on or may leave it");
        }

        let used_count = if usage.needs_all {
            count
        } else {
            usage.positions.len() as u64
        };
        // Each used part gets a variable and a store for each store. A load lists every part.
        let for_stores = used_count.saturating_mul(1 + usage.whole_stores);
        let for_loads = count.saturating_mul(usage.whole_loads);
        let growth = for_stores.saturating_add(for_loads);
        if growth > room || usage.whole_loads != 0 && count > MAX_PARTS {
            return Err("the code would grow too much");
        }

        let positions = if usage.needs_all {
            (0..count as u32).collect()
        } else {
            usage.positions
        };
        Ok(Self {
            ty,
            positions,
            growth,
        })
    }
}

/// Checks that the decorations and the initializer of `variable` can be shared out among its parts.
fn check_declaration(module: &Module, variable: Id) -> Result<(), Reason> {
    let is_harmless = |kind| {
        INHERITED.contains(&kind)
            || matches!(kind, Decoration::MaxByteOffset | Decoration::NonUniform)
    };
    let mut kinds = module.decorations(variable).map(|found| found.kind);
    if module.is_volatile_memory(variable) || !kinds.all(is_harmless) {
        return Err("a decoration applies to it as a whole");
    }
    if initializer(module, variable).is_some_and(|value| !has_parts(module, value)) {
        return Err("its initializer cannot be taken apart");
    }
    Ok(())
}

/// What the direct users of a variable do with it.
#[derive(Default)]
struct Usage {
    /// The parts that access chains and extracts select, rising.
    positions: Vec<u32>,
    /// Whether a loaded value is used as a whole.
    needs_all: bool,
    whole_loads: u64,
    whole_stores: u64,
}

impl Usage {
    /// `variable` holds a `ty`, which has `count` parts.
    fn of(module: &Module, variable: Id, ty: Id, count: u64) -> Result<Self, Reason> {
        let mut usage = Self::default();
        for user in module.users(variable) {
            match module.op(user) {
                Op::AccessChain | Op::InBoundsAccessChain => {
                    let index = module.operands(user).get(AccessChain::INDICES);
                    let position = index.and_then(|index| constant_index(module, ty, index));
                    let position = position.ok_or("an index is not a constant in bounds")?;
                    usage.positions.push(position);
                }
                Op::Load => usage.note_load(module, user, count),
                Op::Store if module.ty(module.arg(user, Store::VALUE)) == ty => {
                    usage.whole_stores += 1;
                }
                _ => return Err("its address is passed on"),
            }
        }
        usage.positions.sort_unstable();
        usage.positions.dedup();
        Ok(usage)
    }

    fn note_load(&mut self, module: &Module, load: Id, count: u64) {
        self.whole_loads += 1;
        for user in module.users(load) {
            match Extract::of(module, user).and_then(|extract| extract.indices.first()) {
                Some(&position) if u64::from(position) < count => self.positions.push(position),
                Some(_) => {}
                None => self.needs_all = true,
            }
        }
    }
}

/// The variable that holds one part.
#[derive(Clone, Copy)]
struct Part {
    position: u32,
    variable: Id,
}

/// A variable whose parts have variables of their own, and whose users are still to be changed.
struct Split {
    variable: Id,
    ty: Id,
    /// By rising position.
    parts: Vec<Part>,
}

impl Split {
    /// Adds a variable for each part in `plan`.
    fn new(module: &mut Module, function: Function, variable: Id, plan: Plan) -> Self {
        let ty = plan.ty;
        let initial_whole = initializer(module, variable);
        let mut relaxed_members: Vec<u32> = module
            .decorations(ty)
            .filter(|found| found.kind == Decoration::RelaxedPrecision)
            .filter_map(|found| found.member)
            .collect();
        relaxed_members.sort_unstable();

        let mut parts = Vec::with_capacity(plan.positions.len());
        for position in plan.positions {
            let part_type = module.part_type(ty, position).expect("it is in bounds");
            let initial =
                initial_whole.and_then(|whole| initial_part(module, whole, position, part_type));
            let part = module.add_local_variable(function, part_type, initial);
            module.set_location(part, module.location(variable));
            module.copy_decorations(variable, part, |found| INHERITED.contains(&found.kind));
            if relaxed_members.binary_search(&position).is_ok() {
                module.decorate(part, Decoration::RelaxedPrecision, &[]);
            }
            parts.push(Part {
                position,
                variable: part,
            });
        }
        Self {
            variable,
            ty,
            parts,
        }
    }

    /// Moves every use to the parts and removes the whole. Returns the new variables.
    fn apply(mut self, module: &mut Module) -> impl Iterator<Item = Id> + use<> {
        // Users are listed latest first.
        let users: Vec<Id> = module.users(self.variable).collect();
        for &user in users.iter().rev() {
            match module.op(user) {
                Op::Load => self.split_load(module, user),
                Op::Store => self.split_store(module, user),
                _ => self.shorten_chain(module, user),
            }
        }
        self.describe_parts(module);
        module.remove(self.variable);

        // A part that only an unused access chain selected is not needed after all.
        self.parts.retain(|part| {
            let is_used = module.is_used(part.variable);
            if !is_used {
                module.remove(part.variable);
            }
            is_used
        });
        self.parts.into_iter().map(|part| part.variable)
    }

    /// The variable of the part at `position`, if that part is used.
    fn part(&self, position: u32) -> Option<Id> {
        let found = self
            .parts
            .binary_search_by_key(&position, |part| part.position);
        Some(self.parts[found.ok()?].variable)
    }

    fn split_load(&self, module: &mut Module, load: Id) {
        let hint = access_hint(module, load, Load::ACCESS);
        let count = module.part_count(self.ty).expect("the plan counted them");
        let mut values = Vec::new();
        for position in (0..count as u32).rev() {
            let ty = module
                .part_type(self.ty, position)
                .expect("it is in bounds");
            let value = match self.part(position) {
                Some(part) => {
                    let operands = args![part].into_iter().chain(hint);
                    let value = module.before(load).inst(Op::Load, ty, operands);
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
        let whole = module.arg(store, Store::VALUE);
        let hint = access_hint(module, store, Store::ACCESS);
        for part in &self.parts {
            let mut builder = module.before(store);
            let value = builder.extract(whole, &[part.position]);
            let operands = args![part.variable, value].into_iter().chain(hint);
            builder.inst(Op::Store, Id::NONE, operands);
            inherit(module, whole, value, Decoration::NonUniform);
        }
        module.remove(store);
    }

    /// Has `chain` start at the part that its first index selects.
    fn shorten_chain(&self, module: &mut Module, chain: Id) {
        let indices = module.operands(chain).after(AccessChain::INDICES).to_vec();
        let (&first, rest) = indices.split_first().expect("the plan saw an index");
        let part = constant_index(module, self.ty, first)
            .and_then(|position| self.part(position))
            .expect("the plan has each part that a chain selects");

        // Only a copy minds which of two equal pointer types its operand has.
        let is_copy = |user| module.op(user) == Op::CopyObject;
        let part_fits = module.ty(chain) == module.ty(part) || !module.users(chain).any(is_copy);
        if rest.is_empty() && part_fits {
            module.replace(chain, part);
        } else {
            let rest = rest.iter().copied().map(Arg::Id);
            module.set_args(chain, args![part].into_iter().chain(rest));
        }
    }

    /// Tells the debugger where each part of the source variable now lives.
    fn describe_parts(&self, module: &mut Module) {
        for declare in distinct_declares(module, self.variable) {
            let int = module.int_type(32, true);
            for part in &self.parts {
                let index = module.scalar_constant(int, part.position.into());
                module.add_debug_home(declare, part.variable, &[index], declare);
            }
        }
    }
}

/// Whether `user` touches no more than what its pointer's type covers, in a way that may be
/// rearranged.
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

/// What the part at `position`, of type `ty`, starts with. None if that is undefined.
fn initial_part(module: &mut Module, whole: Id, position: u32, ty: Id) -> Option<Id> {
    match module.op(whole) {
        Op::ConstantNull => Some(module.null(ty)),
        op if op.is_spec_constant() => {
            let extract = args![Op::CompositeExtract.number(), whole, position];
            Some(module.add(Section::Globals, Op::SpecConstantOp, ty, extract))
        }
        _ => {
            let part = module.constant_part(whole, position)?;
            (module.op(part) != Op::Undef).then_some(part)
        }
    }
}

/// The memory operand for the parts of an access. Alignment holds only for the whole, and the rest
/// says nothing of a local variable.
fn access_hint(module: &Module, access: Id, mask_position: usize) -> Option<Arg> {
    let mask = MemoryAccess(*module.words(access).get(mask_position)?);
    mask.contains(MemoryAccess::Nontemporal)
        .then_some(MemoryAccess::Nontemporal.0.into())
}
