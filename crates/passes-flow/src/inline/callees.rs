//! Which calls can be inlined, and what is to be known of a callee.

use std::rc::Rc;

use spirvana_grammar::{FunctionControl, FunctionParameterAttribute};
use spirvana_ir::analysis::CallGraph;
use spirvana_ir::prelude::*;

use super::legality::is_illegal;
use crate::returns::{leave_to, returning_blocks, returns_early};

/// How many instructions inlining may add to the smallest module.
const BASE_GROWTH: usize = 1 << 17;
/// How many more it may add for each instruction of the input. Real shaders stay far below that,
/// but a few functions that each call the next twice can stand for any amount of code.
const GROWTH_PER_INSTRUCTION: usize = 64;
/// How many it may add where a module is illegal otherwise. The usual limit on ids is little more.
const MAX_GROWTH: usize = 3_000_000;
/// The largest callee, with its own callees, that is still inlined where not all calls can be.
const MAX_SIZE_PAST_LIMIT: usize = 10_000;

/// Why a pass does not want a call inlined, if it does not.
pub type Objection<'a> = &'a dyn Fn(&Module, Id) -> Option<&'static str>;

pub struct Callees<'a> {
    objection: Objection<'a>,
    /// The size of each function with all calls inlined; none if it reaches a recursion.
    full_sizes: FunctionMap<Option<usize>>,
    /// The size of the module with all calls inlined.
    full_total: usize,
    /// How many instructions were added, and how many may be for calls that are legal.
    growth: usize,
    limit: usize,
    bodies: FunctionMap<Option<Result<Rc<Body>, &'static str>>>,
}

/// A call that is still to be inlined, with those after it in its block.
#[derive(Clone, Copy)]
pub struct FirstCall {
    pub call: Id,
    /// Whether the block is in a continue construct.
    pub in_continue: bool,
}

/// A function that can be inlined.
pub struct Body {
    pub function: Function,
    /// The block that returns, if there is one, comes last.
    pub blocks: Vec<Block>,
    pub first_calls: Vec<FirstCall>,
    pub returns: bool,
    size: usize,
    /// Whether a block leaves it in any way but a return.
    aborts: bool,
}

impl<'a> Callees<'a> {
    pub fn new(
        module: &Module,
        context: &Context,
        graph: &CallGraph,
        objection: Objection<'a>,
    ) -> Self {
        let mut full_sizes = FunctionMap::<Option<usize>>::new(module);
        for function in graph.reachable() {
            full_sizes[function] = full_size(module, function, &full_sizes);
        }
        let full_total = graph
            .roots()
            .filter_map(|root| full_sizes[root])
            .fold(0, usize::saturating_add);
        let limit = if context.is_legalizing() {
            MAX_GROWTH
        } else {
            MAX_GROWTH.min(BASE_GROWTH + GROWTH_PER_INSTRUCTION * context.input_size)
        };
        Self {
            objection,
            full_sizes,
            full_total,
            growth: 0,
            limit,
            bodies: FunctionMap::new(module),
        }
    }

    /// Forgets what was known of a function that has changed.
    pub fn forget(&mut self, function: Function) {
        self.bodies[function] = None;
    }

    /// The body to put in place of `call`, or why there is none. It counts towards the limit on
    /// growth.
    pub fn admit(
        &mut self,
        module: &mut Module,
        call: Id,
        in_continue: bool,
    ) -> Result<Rc<Body>, &'static str> {
        if let Some(reason) = (self.objection)(module, call) {
            return Err(reason);
        }
        let callee = matching_callee(module, call)?;
        let full_size = self.full_sizes[callee].ok_or("the callee leads to a recursion")?;
        let mut body = self.body(module, callee)?;
        if in_continue && body.aborts && connect_stubs(module, callee) {
            self.forget(callee);
            body = self.body(module, callee)?;
        }
        if in_continue && body.aborts {
            return Err("it is in a continue construct, and the callee may not return");
        }

        let fits = |limit: usize| {
            let is_worthwhile = self.full_total <= limit || full_size <= MAX_SIZE_PAST_LIMIT;
            is_worthwhile && self.growth + body.size <= limit
        };
        if !(fits(self.limit) || fits(MAX_GROWTH) && is_illegal(module, call)) {
            return Err("the module would grow out of proportion to its size");
        }
        self.growth += body.size;
        Ok(body)
    }

    fn body(&mut self, module: &Module, function: Function) -> Result<Rc<Body>, &'static str> {
        self.bodies[function]
            .get_or_insert_with(|| Body::new(module, function).map(Rc::new))
            .clone()
    }
}

/// The size of `function` with all calls inlined, given those of its callees.
fn full_size(
    module: &Module,
    function: Function,
    full_sizes: &FunctionMap<Option<usize>>,
) -> Option<usize> {
    let mut size = 0usize;
    for id in module.body(function) {
        if let Some(call) = Call::of(module, id) {
            size = size.saturating_add(full_sizes[call.callee]?);
        }
        size = size.saturating_add(1);
    }
    Some(size)
}

/// The callee of `call`, if each argument can stand in for its parameter.
fn matching_callee(module: &Module, call: Id) -> Result<Function, &'static str> {
    let Call { callee, arguments } = Call::of(module, call).expect("only calls are inlined");
    let is_function = module.op(module.arg(call, Call::CALLEE)) == Op::Function;
    if !is_function || module.parameters(callee).count() != arguments.len() {
        return Err("it does not match a function");
    }
    let mut pairs = module.parameters(callee).zip(arguments.iter());
    if pairs.any(|(parameter, argument)| adds_meaning(module, parameter, argument)) {
        return Err(
            "a parameter is passed by value or has a memory qualifier that its argument lacks",
        );
    }
    Ok(callee)
}

impl Body {
    fn new(module: &Module, function: Function) -> Result<Self, &'static str> {
        let entry = module
            .first_block(function)
            .ok_or("the callee has no body")?;
        if forbids_inlining(module, function) {
            return Err("the callee is marked DontInline");
        }
        if returns_early(module, function) {
            return Err("the callee returns early: run --merge-return first");
        }
        let returning = returning_blocks(module, function).next();
        let mut blocks = Vec::new();
        // Nothing else is reachable if the first block returns.
        if returning != Some(entry) {
            blocks.extend(
                module
                    .blocks(function)
                    .filter(|&block| Some(block) != returning),
            );
        }
        blocks.extend(returning);
        let aborts = |&block: &Block| module.op(module.terminator(block)).is_abort();
        Ok(Self {
            function,
            first_calls: first_calls(module, function, blocks.iter().copied()),
            returns: returning.is_some(),
            size: module.body(function).count(),
            aborts: blocks.iter().any(aborts),
            blocks,
        })
    }
}

/// Whether `function` is marked `DontInline`.
pub fn forbids_inlining(module: &Module, function: Function) -> bool {
    FunctionDefinition::of(module, module.definition(function))
        .is_some_and(|definition| definition.control.contains(FunctionControl::DontInline))
}

/// The first call of each of `blocks` that has one.
pub fn first_calls(
    module: &Module,
    function: Function,
    blocks: impl Iterator<Item = Block>,
) -> Vec<FirstCall> {
    let mut calls = Vec::new();
    if !module.may_contain(function, &[Op::FunctionCall]) {
        return calls;
    }
    let has_loops = module.may_contain(function, &[Op::LoopMerge]);
    for block in blocks {
        if let Some(call) = module
            .insts(block)
            .find(|&id| module.op(id) == Op::FunctionCall)
        {
            let in_continue =
                has_loops && module.cfg(function).structure(module)[block].in_any_continue;
            calls.push(FirstCall { call, in_continue });
        }
    }
    calls
}

/// Whether using `argument` in place of `parameter` would lose what its decorations say.
pub fn adds_meaning(module: &Module, parameter: Id, argument: Id) -> bool {
    module.decorations(parameter).any(|found| match found.kind {
        Decoration::FuncParamAttr => found.parameters == [FunctionParameterAttribute::ByVal.0],
        Decoration::Volatile | Decoration::Coherent => !module.memory_has(argument, found.kind),
        _ => false,
    })
}

/// Has each unreachable `OpUnreachable` leave its construct instead, because all of a continue
/// construct must lead to the back edge. Says whether there was any.
fn connect_stubs(module: &mut Module, function: Function) -> bool {
    let cfg = module.cfg(function);
    let structure = cfg.structure(module);
    let mut has_changed = false;
    for &block in structure.order() {
        let is_stub = !cfg.is_reachable(block)
            && !structure[block].in_continue
            && module.op(module.terminator(block)) == Op::Unreachable;
        if is_stub && let Some(header) = structure[block].header {
            let merge = module.merge_block(header).expect("it heads a construct");
            leave_to(module, block, merge);
            has_changed = true;
        }
    }
    has_changed
}
