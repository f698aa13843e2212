//! Which calls make the module smaller by being inlined.
//!
//! All calls of a function are inlined if their copies take fewer words than the function and the calls did; failing
//! that, each call that is larger than its copy. A copy is measured without what its arguments fold away.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spirvana_eval::{Value, evaluate};
use spirvana_fold::values;
use spirvana_grammar::FunctionControl;
use spirvana_ir::analysis::CallGraph;
use spirvana_ir::prelude::*;

use super::legality::is_illegal;
use crate::returns::{returning_blocks, returns_early};
use crate::signatures::{calls_of, is_internal};

/// The words of `OpFunction`, `OpFunctionEnd`, the first label and the function's type, and an allowance for its
/// name. Real names are not counted, so that stripping them cannot change the code.
const FUNCTION_WORDS: usize = 32;
/// The words of a parameter and of its place in the type, with a like allowance.
const PARAMETER_WORDS: usize = 8;
/// An allowance for each member of a struct that is passed or returned, since the type may go with the function.
const MEMBER_WORDS: usize = 6;
/// The words that merging the returns of a function adds, and those for each of them.
const EXIT_WORDS: usize = 10;
const RETURN_WORDS: usize = 3;
/// How much of a copy is expected to last, once it has been simplified together with its caller.
const LASTING_PERCENT: usize = 72;
/// The largest function that is measured anew for each call, which keeps the time linear.
const MAX_MEASURED_WORDS: usize = 4000;

/// The calls to inline.
#[derive(Default)]
pub struct Plan {
    /// The functions of which at least one call goes.
    pub callees: Vec<Function>,
    dissolves: FunctionMap<bool>,
    /// The words of the copy that replaces each chosen call.
    copies: FxHashMap<Id, usize>,
}

impl Plan {
    pub fn new(module: &Module) -> Self {
        let mut plan = Self::default();
        for function in CallGraph::new(module).reachable() {
            let definition = FunctionDefinition::of(module, module.definition(function));
            let may_inline =
                definition.is_some_and(|view| !view.control.contains(FunctionControl::DontInline));
            let calls = calls_of(module, function);
            if may_inline && !calls.is_empty() && module.first_block(function).is_some() {
                plan.decide(module, function, &calls);
            }
        }
        plan
    }

    /// Whether `call`, which may itself be a copy, is to be inlined.
    pub fn has(&self, module: &Module, call: Id) -> bool {
        Call::of(module, call).is_some_and(|view| self.dissolves[view.callee])
            || self.copies.contains_key(&call)
    }

    fn decide(&mut self, module: &Module, function: Function, calls: &[Id]) {
        let exits = returning_blocks(module, function).count();
        let exit_words = if returns_early(module, function) {
            EXIT_WORDS + RETURN_WORDS * exits
        } else {
            0
        };
        let body: usize = module
            .blocks(function)
            .map(|block| self.block_words(module, block))
            .sum();
        let whole = body
            + FUNCTION_WORDS
            + PARAMETER_WORDS * module.parameters(function).count()
            + MEMBER_WORDS * members_passed(module, function);

        // What all copies together may add. Once that is spent, a copy is measured only as far as its call's size.
        let can_go = is_internal(module, function);
        let is_moved = can_go && calls.len() == 1;
        let mut room = can_go.then_some(whole);
        let mut copies = Vec::with_capacity(calls.len());
        for &call in calls {
            let saved = call_words(module, call);
            let copy = if !is_moved && body <= MAX_MEASURED_WORDS {
                let limit = (saved + room.unwrap_or(0) + 1) * 100 / LASTING_PERCENT + 1;
                self.copy_words(module, call, limit) * LASTING_PERCENT / 100
            } else {
                body
            } + exit_words;
            room = room.and_then(|room| (room + saved).checked_sub(copy));
            copies.push((call, copy, copy <= saved));
        }
        let dissolves =
            room.is_some() || is_moved || calls.iter().any(|&call| is_illegal(module, call));
        copies.retain(|&(_, _, shrinks)| shrinks || dissolves);
        self.dissolves[function] = dissolves;
        self.callees.extend(copies.first().map(|_| function));
        self.copies
            .extend(copies.into_iter().map(|(call, copy, _)| (call, copy)));
    }

    fn block_words(&self, module: &Module, block: Block) -> usize {
        module.insts(block).map(|id| self.words(module, id)).sum()
    }

    /// The words that `id` takes once the plan is carried out. A branch is charged for a label too.
    fn words(&self, module: &Module, id: Id) -> usize {
        match module.op(id) {
            Op::FunctionCall if let Some(&copy) = self.copies.get(&id) => copy,
            Op::Return | Op::ReturnValue => 0,
            op if op.is_branch() => written_words(module, id) + 2,
            _ => written_words(module, id),
        }
    }

    /// The words of the code that `call` would become, or any number above `limit`.
    fn copy_words(&self, module: &Module, call: Id, limit: usize) -> usize {
        let Some(Call { callee, arguments }) = Call::of(module, call) else {
            return 0;
        };
        let mut copy = Copy {
            module,
            known: FxHashMap::default(),
            pairs: SmallVec::new(),
        };
        copy.pairs
            .extend(module.parameters(callee).zip(arguments.iter()));
        copy.known.extend(
            copy.pairs
                .iter()
                .filter_map(|&(to, from)| Some((to, values::value(module, from)?))),
        );

        let (mut is_reached, mut total) = (BlockMap::<bool>::new(module, callee), 0);
        is_reached[module.entry(callee)] = true;
        let mut pending = vec![module.entry(callee)];
        while let Some(block) = pending.pop().filter(|_| total <= limit) {
            let (exit, merge) = (module.terminator(block), module.merge_inst(block));
            for id in module
                .insts(block)
                .filter(|&id| id != exit && Some(id) != merge)
            {
                total += if copy.folds(id) {
                    0
                } else {
                    self.words(module, id)
                };
            }
            let taken = copy.taken(exit);
            if taken.is_none() {
                total += merge
                    .into_iter()
                    .chain([exit])
                    .map(|id| self.words(module, id))
                    .sum::<usize>();
            }
            let targets = module
                .successors(block)
                .filter(|&target| taken.is_none_or(|taken| taken == target));
            pending.extend(
                targets.filter(|&target| !std::mem::replace(&mut is_reached[target], true)),
            );
        }
        total
    }
}

/// What is known of a callee's values at one call.
struct Copy<'m> {
    module: &'m Module,
    known: FxHashMap<Id, Value>,
    /// Each parameter with its argument.
    pairs: SmallVec<[(Id, Id); 8]>,
}

impl Copy<'_> {
    /// Whether `id` will be gone from the copy.
    fn folds(&mut self, id: Id) -> bool {
        let module = self.module;
        if let Some(Extract { composite, .. }) = Extract::of(module, id) {
            let argument = self
                .pairs
                .iter()
                .find(|pair| pair.0 == composite)
                .map(|pair| pair.1);
            return argument
                .is_some_and(|whole| module.is_constant(whole) || is_packing(module, whole));
        }
        if is_packing(module, id)
            && module
                .users(id)
                .all(|user| module.op(user) == Op::ReturnValue)
        {
            return true;
        }
        let value = self.evaluate(id);
        self.known.extend(value.map(|value| (id, value)));
        value.is_some()
    }

    fn evaluate(&self, id: Id) -> Option<Value> {
        let module = self.module;
        if self.known.is_empty()
            || !module
                .ids(id)
                .any(|operand| self.known.contains_key(&operand))
        {
            return None;
        }
        let (operation, operands) = values::operation(module, id);
        let is_literal = |arg| matches!(arg, Arg::Literal(_));
        if module.args(id).rev().take(operands.len()).any(is_literal) {
            return None;
        }
        let value = |operand| {
            self.known
                .get(&operand)
                .copied()
                .or_else(|| values::value(module, operand))
        };
        let operands: SmallVec<[Value; 3]> = operands.iter().map(value).collect::<Option<_>>()?;
        evaluate(operation, values::shape(module, module.ty(id))?, &operands).ok()
    }

    /// The one target that the branch `exit` is left with.
    fn taken(&self, exit: Id) -> Option<Block> {
        let bits = |id| self.known.get(&id)?.get(0);
        if let Some(BranchConditional {
            condition,
            if_true,
            if_false,
        }) = BranchConditional::of(self.module, exit)
        {
            return Some(if bits(condition)? != 0 {
                if_true
            } else {
                if_false
            });
        }
        let Switch { selector, default } = Switch::of(self.module, exit)?;
        let selector = bits(selector)?;
        Some(
            Switch::cases(self.module, exit)
                .find(|case| case.0 == selector)
                .map_or(default, |case| case.1),
        )
    }
}

/// The words of a call, with those that only pack its arguments and unpack its results.
fn call_words(module: &Module, call: Id) -> usize {
    let packing = module
        .ids(call)
        .filter(|&id| is_packing(module, id) && module.only_use(id).is_some());
    let returns_struct = module.op(module.ty(call)) == Op::TypeStruct;
    let unpacking = module
        .users(call)
        .filter(|&user| returns_struct && module.op(user) == Op::CompositeExtract);
    packing
        .chain(unpacking)
        .chain([call])
        .map(|id| written_words(module, id))
        .sum()
}

/// How many members the structs in the function's signature have.
fn members_passed(module: &Module, function: Function) -> usize {
    let types = module.ids(module.arg(module.definition(function), FunctionDefinition::SIGNATURE));
    types
        .filter(|&ty| module.op(ty) == Op::TypeStruct)
        .map(|ty| module.words(ty).len())
        .sum()
}

fn is_packing(module: &Module, id: Id) -> bool {
    module.op(id) == Op::CompositeConstruct && module.op(module.ty(id)) == Op::TypeStruct
}

fn written_words(module: &Module, id: Id) -> usize {
    1 + module.words(id).len() + if module.ty(id) == Id::NONE { 0 } else { 2 }
}
