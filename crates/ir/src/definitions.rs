//! The little that a module must get right for passes to end.
//!
//! Passes follow operands back to where they start, and replace values with equal ones that dominate them. A definition
//! that depends on itself has no start, and a use that its definition does not dominate can be turned into one.

use rustc_hash::FxHashSet;
use spirvana_core::graph::Graph;
use spirvana_grammar::Op;

use crate::views::Phi;
use crate::{Block, Function, Id, IdSet, Module, Note};

/// How many values are read to show that a replacement makes no cycle.
const MAX_WATCHED_VALUES: usize = 256;

impl Module {
    /// Makes it safe to run passes on a module that was not validated. Every valid module stays as it is.
    ///
    /// A use that its definition does not dominate is let through, since most passes cope. But from then on
    /// [`Self::replace_uses`] panics rather than make a cycle, on which a pass might never end.
    ///
    /// # Errors
    /// The instruction that [`Self::find_cycle`] gives.
    pub fn distrust(&mut self) -> Result<(), Id> {
        self.find_cycle().map_or(Ok(()), Err)?;
        self.watches_for_cycles = self.check_dominance().is_err();
        Ok(())
    }

    /// An instruction that depends on its own result, other than through a phi, a call, a forward pointer or debug
    /// information.
    pub fn find_cycle(&self) -> Option<Id> {
        let users = self
            .everything()
            .filter(|&id| self.op(id).info().has_result && !self.may_close_cycle(id));
        let edges = users
            .clone()
            .flat_map(|id| self.dependencies(id).map(move |operand| (id.0, operand.0)));
        if edges.clone().all(|(user, operand)| operand < user) {
            return None;
        }
        let graph = Graph::from_edges(
            self.handle_count(),
            edges.clone().chain(users.map(|id| (0, id.0))),
        );
        let mut finished = vec![0; graph.len()];
        graph
            .postorder(0)
            .into_iter()
            .zip(0..)
            .for_each(|(node, rank)| finished[node as usize] = rank);
        edges
            .into_iter()
            .find(|&(from, to)| finished[from as usize] <= finished[to as usize])
            .map(|(from, _)| Id(from))
    }

    fn may_close_cycle(&self, id: Id) -> bool {
        match self.op(id) {
            Op::Phi | Op::ExtInstWithForwardRefsKHR => true,
            Op::TypePointer => {
                self.ids(id)
                    .any(|pointee| self.op(pointee) == Op::TypeStruct)
                    && self
                        .weak_uses(id)
                        .any(|found| self.op(found.user) == Op::TypeForwardPointer)
            }
            _ => self.is_debug(id),
        }
    }

    fn dependencies(&self, id: Id) -> impl Iterator<Item = Id> + Clone {
        self.ids(id)
            .chain(self.ty(id).some())
            .filter(|&operand| self.op(operand) != Op::Function)
    }

    /// False if `user` is sure not to be computed from `value`.
    #[cold]
    pub(crate) fn may_depend_on(&self, user: Id, value: Id) -> bool {
        let (mut pending, mut seen) = (vec![user], FxHashSet::default());
        while let Some(id) = pending.pop() {
            if id == value || seen.len() > MAX_WATCHED_VALUES {
                return true;
            }
            if !self.may_close_cycle(id) && seen.insert(id) {
                pending.extend(self.dependencies(id));
            }
        }
        false
    }

    pub(crate) fn check_dominance(&self) -> Result<(), Note> {
        let mut earlier = IdSet::new(self);
        self.bodies()
            .into_iter()
            .try_for_each(|function| self.check_dominance_in(function, &mut earlier))
    }

    fn check_dominance_in(&self, function: Function, earlier: &mut IdSet) -> Result<(), Note> {
        let cfg = self.cfg(function);
        let is_available = |operand: Id, at: Block| match self.block_of(operand) {
            _ if self.is_global(operand) || self.op(operand) == Op::Function => true,
            _ if self.function_of(operand) != Some(function) => false,
            Some(home) if self.op(operand) != Op::Label => {
                !cfg.is_reachable(at) || cfg.dominates(home, at)
            }
            _ => true,
        };
        for block in self.blocks(function) {
            for id in self.insts(block) {
                let is_dominated = match Phi::of(self, id) {
                    Some(phi) => {
                        let is_edge = |from| {
                            self.function_of(from) == Some(function) && self.op(from) == Op::Label
                        };
                        self.ids(id).skip(1).step_by(2).all(is_edge)
                            && phi
                                .incoming()
                                .all(|(value, from)| is_available(value, from))
                    }
                    None if self.op(id) == Op::ExtInstWithForwardRefsKHR => true,
                    None => self.ids(id).all(|operand| {
                        let is_beside =
                            self.block_of(operand) == Some(block) && self.op(operand) != Op::Label;
                        is_available(operand, block) && (!is_beside || earlier.contains(operand))
                    }),
                };
                if !is_dominated {
                    return Err(Note::new(id, "is not dominated by its operands"));
                }
                if let Some(phi) = Phi::of(self, id).filter(|_| cfg.is_reachable(block)) {
                    let is_entered =
                        |(_, from)| cfg.is_reachable(from) && !cfg.dominates(block, from);
                    if !phi.incoming().any(is_entered) {
                        return Err(Note::new(id, "has no value for the way into its block"));
                    }
                }
                earlier.insert(id);
            }
        }
        Ok(())
    }
}
