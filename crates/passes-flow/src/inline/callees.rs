//! Which calls can be inlined, and what is to be known of a callee.

use std::rc::Rc;

use spirvana_grammar::{FunctionControl, FunctionParameterAttribute};
use spirvana_ir::analysis::CallGraph;
use spirvana_ir::prelude::*;

use crate::returns::{leave_to, returning_blocks, returns_early};

/// How many instructions inlining may add. SPIR-V's usual limit on ids is not much higher.
const MAX_GROWTH: usize = 3_000_000;
/// The largest callee, with its own callees, that is still inlined where inlining all would pass [`MAX_GROWTH`].
const MAX_SIZE_PAST_LIMIT: usize = 10_000;

/// Why a pass does not want a call inlined, if it does not.
pub type Objection<'a> = &'a dyn Fn(&Module, Id) -> Option<&'static str>;

pub struct Callees<'a> {
    objection: Objection<'a>,
    /// The size of each function with all calls inlined; none if it reaches a recursion.
    full_sizes: FunctionMap<Option<usize>>,
    max_size: usize,
    budget: usize,
    bodies: FunctionMap<Option<Result<Rc<Body>, &'static str>>>,
}

/// A function that can be inlined.
pub struct Body {
    pub function: Function,
    /// The block that returns, if there is one, comes last.
    pub blocks: Vec<Block>,
    /// The first call of each block that has one, and whether that is in a continue construct.
    pub first_calls: Vec<(Id, bool)>,
    pub returns: bool,
    size: usize,
    /// Whether a block leaves it in any way but a return.
    aborts: bool,
}

impl<'a> Callees<'a> {
    pub fn new(module: &Module, graph: &CallGraph, objection: Objection<'a>) -> Self {
        let mut full_sizes = FunctionMap::<Option<usize>>::new(module);
        for function in graph.reachable() {
            full_sizes[function] = module.body(function).try_fold(0, |size: usize, id| {
                let called =
                    Call::of(module, id).map_or(Some(0), |call| full_sizes[call.callee])?;
                Some(size.saturating_add(called).saturating_add(1))
            });
        }
        let total = graph.roots().fold(0, |total: usize, root| {
            total.saturating_add(full_sizes[root].unwrap_or(0))
        });
        let max_size = if total > MAX_GROWTH {
            MAX_SIZE_PAST_LIMIT
        } else {
            MAX_GROWTH
        };
        Self {
            objection,
            full_sizes,
            max_size,
            budget: MAX_GROWTH,
            bodies: FunctionMap::new(module),
        }
    }

    /// Forgets what was known of a function that has changed.
    pub fn forget(&mut self, function: Function) {
        self.bodies[function] = None;
    }

    /// The body to put in place of `call`, or why there is none. It counts towards the limit on growth.
    pub fn admit(
        &mut self,
        module: &mut Module,
        call: Id,
        in_continue: bool,
    ) -> Result<Rc<Body>, &'static str> {
        let Call { callee, arguments } = Call::of(module, call).ok_or("it is no call")?;
        if let Some(reason) = (self.objection)(module, call) {
            return Err(reason);
        }
        if module.op(module.arg(call, Call::CALLEE)) != Op::Function
            || module.parameters(callee).count() != arguments.len()
        {
            return Err("it does not match a function");
        }
        if module
            .parameters(callee)
            .zip(arguments.iter())
            .any(|(formal, actual)| adds_meaning(module, formal, actual))
        {
            return Err(
                "a parameter is passed by value or has a memory qualifier that its argument lacks",
            );
        }
        let full_size = self.full_sizes[callee].ok_or("the callee leads to a recursion")?;
        let mut body = self.bodies[callee]
            .get_or_insert_with(|| Body::new(module, callee))
            .clone()?;
        if in_continue && body.aborts && connect_stubs(module, callee) {
            body = self.bodies[callee]
                .insert(Body::new(module, callee))
                .clone()?;
        }
        if in_continue && body.aborts {
            return Err("it is in a continue construct, and the callee may not return");
        }
        if full_size > self.max_size || body.size > self.budget {
            return Err("the module would grow by more than three million instructions");
        }
        self.budget -= body.size;
        Ok(body)
    }
}

impl Body {
    fn new(module: &Module, function: Function) -> Result<Rc<Self>, &'static str> {
        module
            .first_block(function)
            .ok_or("the callee has no body")?;
        let definition = FunctionDefinition::of(module, module.definition(function));
        if definition.is_some_and(|view| view.control.contains(FunctionControl::DontInline)) {
            return Err("the callee is marked DontInline");
        }
        if returns_early(module, function) {
            return Err("the callee returns early: run --merge-return first");
        }
        let returning = returning_blocks(module, function).next();
        // Nothing else is reachable if the first block returns.
        let others = module
            .blocks(function)
            .filter(|&block| Some(block) != returning);
        let others = others.take_while(|_| returning != module.first_block(function));
        let blocks: Vec<Block> = others.chain(returning).collect();
        Ok(Rc::new(Self {
            function,
            first_calls: first_calls(module, function, blocks.iter().copied()),
            returns: returning.is_some(),
            size: module.body(function).count(),
            aborts: blocks
                .iter()
                .any(|&block| module.op(module.terminator(block)).is_abort()),
            blocks,
        }))
    }
}

/// The first call of each of `blocks` that has one, and whether that is in a continue construct.
pub fn first_calls(
    module: &Module,
    function: Function,
    blocks: impl Iterator<Item = Block>,
) -> Vec<(Id, bool)> {
    if !module.may_contain(function, &[Op::FunctionCall]) {
        return Vec::new();
    }
    let cfg = module
        .may_contain(function, &[Op::LoopMerge])
        .then(|| module.cfg(function));
    let first_call = |block| {
        let call = module
            .insts(block)
            .find(|&id| module.op(id) == Op::FunctionCall)?;
        Some((
            call,
            cfg.as_ref()
                .is_some_and(|cfg| cfg.structure(module)[block].in_any_continue),
        ))
    };
    blocks.filter_map(first_call).collect()
}

/// Whether using `argument` in place of `parameter` would lose what its decorations say.
pub fn adds_meaning(module: &Module, parameter: Id, argument: Id) -> bool {
    module.decorations(parameter).any(|found| match found.kind {
        Decoration::FuncParamAttr => found.parameters == [FunctionParameterAttribute::ByVal.0],
        Decoration::Volatile | Decoration::Coherent => !module.memory_has(argument, found.kind),
        _ => false,
    })
}

/// Has each unreachable `OpUnreachable` leave its construct instead, because all of a continue construct must lead to
/// the back edge. Says whether there was any.
fn connect_stubs(module: &mut Module, function: Function) -> bool {
    let (cfg, revision) = (module.cfg(function), module.revision());
    let structure = cfg.structure(module);
    for &block in structure
        .order()
        .iter()
        .filter(|&&block| !cfg.is_reachable(block) && !structure[block].in_continue)
    {
        let merge = structure[block]
            .header
            .and_then(|header| module.merge_block(header));
        if let Some(merge) =
            merge.filter(|_| module.op(module.terminator(block)) == Op::Unreachable)
        {
            leave_to(module, block, merge);
        }
    }
    module.revision() != revision
}
