//! Which calls make the module smaller by being inlined.
//!
//! All calls of a function are inlined if their copies take fewer words than the function and the
//! calls did. Failing that, each call that is larger than its copy is. A copy is measured without
//! what its arguments fold away.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spirvana_eval::Value;
use spirvana_fold::values;
use spirvana_ir::analysis::CallGraph;
use spirvana_ir::prelude::*;

use super::callees::forbids_inlining;
use super::legality::is_illegal;
use crate::returns::{returning_blocks, returns_early};
use crate::signatures::{calls_of, is_internal};

/// The words of `OpFunction`, `OpFunctionEnd`, the first label and the function's type, and an
/// allowance for its name. Real names are not counted, so that stripping them changes no code.
const FUNCTION_WORDS: usize = 32;
/// The words of a parameter and of its place in the type, with a like allowance.
const PARAMETER_WORDS: usize = 8;
/// An allowance for each member of a struct in the signature, which may go with the function.
const MEMBER_WORDS: usize = 6;
/// The words that merging the returns of a function adds, and those for each of them.
const EXIT_WORDS: usize = 10;
const RETURN_WORDS: usize = 3;
/// The words of an `OpLabel`.
const LABEL_WORDS: usize = 2;
/// How much of a copy is expected to last, once it has been simplified together with its caller.
const LASTING_PERCENT: usize = 72;
/// The largest function that is measured anew for each call, which keeps the time linear.
const MAX_MEASURED_WORDS: usize = 4000;

/// The calls to inline.
#[derive(Default)]
pub struct Plan {
    /// The functions of which at least one call goes.
    pub callees: Vec<Function>,
    /// The functions of which every call goes.
    dissolves: FunctionMap<bool>,
    /// The words of the copy that replaces each chosen call.
    copies: FxHashMap<Id, usize>,
}

impl Plan {
    pub fn new(module: &Module) -> Self {
        let mut plan = Self::default();
        for function in CallGraph::new(module).reachable() {
            let may_inline = !forbids_inlining(module, function);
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

    /// Chooses which of the `calls` of `function` go. Those of its own callees are chosen already.
    fn decide(&mut self, module: &Module, function: Function, calls: &[Id]) {
        let exit_words = if returns_early(module, function) {
            EXIT_WORDS + RETURN_WORDS * returning_blocks(module, function).count()
        } else {
            0
        };
        let body: usize = module.body(function).map(|id| self.words(module, id)).sum();
        let whole = body
            + FUNCTION_WORDS
            + PARAMETER_WORDS * module.parameters(function).count()
            + MEMBER_WORDS * members_passed(module, function);
        let can_go = is_internal(module, function);
        let is_moved = can_go && calls.len() == 1;

        // What all copies together may add. Once that is spent, a copy is measured only as far as
        // the size of its call.
        let mut room = can_go.then_some(whole);
        let mut copies = Vec::with_capacity(calls.len());
        for &call in calls {
            let saved = call_words(module, call);
            let lasting = if is_moved || body > MAX_MEASURED_WORDS {
                body
            } else {
                let limit = (saved + room.unwrap_or(0) + 1) * 100 / LASTING_PERCENT + 1;
                self.copy_words(module, call, limit) * LASTING_PERCENT / 100
            };
            let added = lasting + exit_words;
            room = room.and_then(|room| (room + saved).checked_sub(added));
            copies.push(MeasuredCall { call, added, saved });
        }

        let dissolves =
            room.is_some() || is_moved || calls.iter().any(|&call| is_illegal(module, call));
        self.dissolves[function] = dissolves;
        copies.retain(|copy| dissolves || copy.added <= copy.saved);
        if !copies.is_empty() {
            self.callees.push(function);
        }
        for copy in copies {
            self.copies.insert(copy.call, copy.added);
        }
    }

    /// The words that `id` takes once the plan is carried out. A branch is charged for a label too.
    fn words(&self, module: &Module, id: Id) -> usize {
        match module.op(id) {
            Op::FunctionCall if let Some(&copy) = self.copies.get(&id) => copy,
            Op::Return | Op::ReturnValue => 0,
            op if op.is_branch() => module.word_count(id) + LABEL_WORDS,
            _ => module.word_count(id),
        }
    }

    /// The words of the code that `call` would become, or any number above `limit`.
    fn copy_words(&self, module: &Module, call: Id, limit: usize) -> usize {
        let view = Call::of(module, call).expect("it is a call");
        let mut folding = Folding::new(module, view);
        let entry = module.entry(view.callee);
        let mut is_reached = BlockMap::<bool>::new(module, view.callee);
        is_reached[entry] = true;
        let mut pending = vec![entry];
        let mut total = 0;
        while total <= limit
            && let Some(block) = pending.pop()
        {
            let exit_start = module.exit_start(block);
            for id in module.insts(block).take_while(|&id| id != exit_start) {
                if !folding.folds(id) {
                    total += self.words(module, id);
                }
            }
            // A branch that is decided goes, with its merge instruction.
            let terminator = module.terminator(block);
            let taken = folding.taken(terminator);
            if taken.is_none() {
                total += self.words(module, terminator);
                total += module
                    .merge_inst(block)
                    .map_or(0, |id| self.words(module, id));
            }
            for target in module.successors(block) {
                let is_taken = taken.is_none_or(|taken| taken == target);
                if is_taken && !std::mem::replace(&mut is_reached[target], true) {
                    pending.push(target);
                }
            }
        }
        total
    }
}

/// The words that inlining a call adds, and those that it saves.
struct MeasuredCall {
    call: Id,
    added: usize,
    saved: usize,
}

/// What is known of a callee's values at one call.
struct Folding<'m> {
    module: &'m Module,
    known: FxHashMap<Id, Value>,
    /// Each parameter with its argument.
    arguments: SmallVec<[(Id, Id); 8]>,
}

impl<'m> Folding<'m> {
    fn new(module: &'m Module, call: Call) -> Self {
        let parameters = module.parameters(call.callee);
        let arguments: SmallVec<_> = parameters.zip(call.arguments.iter()).collect();
        let mut known = FxHashMap::default();
        for &(parameter, argument) in &arguments {
            if let Some(value) = values::value(module, argument) {
                known.insert(parameter, value);
            }
        }
        Self {
            module,
            known,
            arguments,
        }
    }

    /// Whether `id` will be gone from the copy.
    fn folds(&mut self, id: Id) -> bool {
        let module = self.module;
        // A struct that only carries arguments or results is taken apart where it is built.
        if let Some(Extract { composite, .. }) = Extract::of(module, id) {
            return self.arguments.iter().any(|&(parameter, argument)| {
                parameter == composite
                    && (module.is_constant(argument) || is_packing(module, argument))
            });
        }
        let is_returned = |user| module.op(user) == Op::ReturnValue;
        if is_packing(module, id) && module.users(id).all(is_returned) {
            return true;
        }
        let Some(value) = self.known_value(id) else {
            return false;
        };
        self.known.insert(id, value);
        true
    }

    /// The value of `id`, if it follows from the arguments.
    fn known_value(&self, id: Id) -> Option<Value> {
        let module = self.module;
        let is_known = |operand| self.known.contains_key(&operand);
        if self.known.is_empty() || !module.ids(id).any(is_known) {
            return None;
        }
        let (_, operands) = values::operation(module, id);
        let is_literal = |arg| matches!(arg, Arg::Literal(_));
        if module.args(id).rev().take(operands.len()).any(is_literal) {
            return None;
        }
        let value_of = |operand| match self.known.get(&operand) {
            Some(&value) => Some(value),
            None => values::value(module, operand),
        };
        let operands: SmallVec<[Value; 3]> =
            operands.iter().map(value_of).collect::<Option<_>>()?;
        values::evaluate_exactly(module, id, &operands)
    }

    /// The one target that `terminator` is left with.
    fn taken(&self, terminator: Id) -> Option<Block> {
        let bits = |id| self.known.get(&id)?.get(0);
        if let Some(branch) = BranchConditional::of(self.module, terminator) {
            let holds = bits(branch.condition)? != 0;
            return Some(if holds {
                branch.if_true
            } else {
                branch.if_false
            });
        }
        let Switch { selector, default } = Switch::of(self.module, terminator)?;
        let value = bits(selector)?;
        let case = Switch::cases(self.module, terminator).find(|&(number, _)| number == value);
        Some(case.map_or(default, |(_, target)| target))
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
        .map(|id| module.word_count(id))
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

/// Whether `id` builds a struct, as `--pass-by-value` does to return several results.
fn is_packing(module: &Module, id: Id) -> bool {
    module.op(id) == Op::CompositeConstruct && module.op(module.ty(id)) == Op::TypeStruct
}
