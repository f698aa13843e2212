//! Which functions refer to which.

use smallvec::SmallVec;
use spirvana_core::graph::Graph;
use spirvana_grammar::Op;

use crate::{Function, Id, Module, PointerUse};

/// A snapshot of the references between functions: calls, and any other use, such as a callback
/// operand.
pub struct CallGraph {
    /// `Function::GLOBALS` stands for the outside, which refers to the roots.
    graph: Graph,
}

impl Module {
    /// Whether the function that has the pointer `parameter` may change what that points to.
    #[doc(hidden)]
    pub fn may_write_through(&self, parameter: Id) -> bool {
        self.pointer_uses(parameter)
            .any(|(_, kind)| matches!(kind, PointerUse::Writes | PointerUse::Escapes))
    }
}

impl CallGraph {
    /// Reads the use lists, so the cost follows the number of calls.
    pub fn new(module: &Module) -> Self {
        let mut edges = SmallVec::<[_; 16]>::new();
        for callee in module.functions() {
            let definition = module.definition(callee);
            if module.is_exported(definition) {
                edges.push((Function::GLOBALS.0, callee.0));
            }
            let keeps_alive = |&user: &Id| match module.op(user) {
                Op::ExecutionMode | Op::ExecutionModeId => false,
                // Outside a function, an extended instruction is non-semantic.
                op => !(op.is_ext_inst() && module.is_global(user)),
            };
            for user in module.users(definition).filter(keeps_alive) {
                let caller = module.block(user).function;
                edges.push((caller.0, callee.0));
            }
        }
        edges.dedup();
        Self {
            graph: Graph::from_edges(module.functions.len(), edges.iter().copied()),
        }
    }

    /// The entry points, the exports, and the functions that globals refer to.
    pub fn roots(&self) -> impl Iterator<Item = Function> + Clone {
        self.callees(Function::GLOBALS)
    }

    /// The functions that `caller` refers to. One may come more than once.
    pub fn callees(&self, caller: Function) -> impl Iterator<Item = Function> + Clone {
        self.graph
            .successors(caller.0)
            .iter()
            .map(|&callee| Function(callee))
    }

    /// The functions that the roots reach, callees before their callers.
    pub fn reachable(&self) -> Vec<Function> {
        let mut reached = self.reachable_from(Function::GLOBALS);
        let outside = reached.pop();
        debug_assert_eq!(outside, Some(Function::GLOBALS));
        reached
    }

    /// `start` and the functions that it reaches, callees before their callers.
    pub fn reachable_from(&self, start: Function) -> Vec<Function> {
        self.graph
            .postorder(start.0)
            .into_iter()
            .map(Function)
            .collect()
    }
}
