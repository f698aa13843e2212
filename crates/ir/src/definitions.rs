//! The little that a module must get right for passes to end.
//!
//! Passes follow operands back to where they start, and replace values with equal ones that
//! dominate them. A definition that depends on itself has no start, and a use that its definition
//! does not dominate can be turned into one.

use rustc_hash::FxHashSet;
use spirvana_core::graph::Graph;
use spirvana_grammar::Op;

use crate::analysis::Cfg;
use crate::views::Phi;
use crate::{Block, Id, IdSet, Module, Note, Use};

/// How many values are read to show that a replacement makes no cycle.
const MAX_WATCHED_VALUES: usize = 256;

const NOT_DOMINATED: &str = "is not dominated by its operands";

impl Module {
    /// Makes it safe to run passes on a module that was not validated. Every valid module stays as
    /// it is.
    ///
    /// A use that its definition does not dominate is let through, since most passes cope. But from
    /// then on [`Self::replace_uses`] panics rather than make a cycle, on which a pass might never
    /// end.
    ///
    /// # Errors
    /// The instruction that [`Self::find_cycle`] gives.
    #[doc(hidden)]
    pub fn distrust(&mut self) -> Result<(), Id> {
        if let Some(id) = self.find_cycle() {
            return Err(id);
        }
        self.watches_for_cycles = self.check_dominance().is_err();
        Ok(())
    }

    /// An instruction that depends on its own result, other than through a phi, a call, a forward
    /// pointer or debug information.
    #[doc(hidden)]
    pub fn find_cycle(&self) -> Option<Id> {
        let values = self
            .everything()
            .filter(|&id| self.op(id).info().has_result && !self.may_close_cycle(id));
        let edges_from = |id: Id| self.dependencies(id).map(move |operand| (id.0, operand.0));
        let edges = values.clone().flat_map(edges_from);
        // Nearly every module defines each value before it uses it.
        if edges.clone().all(|(user, operand)| operand < user) {
            return None;
        }

        // A walk from a root that leads to every value finishes each operand before its user,
        // unless they are in a cycle.
        let root = Id::NONE.0;
        let from_root = values.map(|id| (root, id.0));
        let graph = Graph::from_edges(self.handle_count(), edges.clone().chain(from_root));
        let mut finished = vec![0; graph.len()];
        for (rank, node) in graph.postorder(root).into_iter().enumerate() {
            finished[node as usize] = rank;
        }
        let goes_back =
            |&(user, operand): &(u32, u32)| finished[user as usize] <= finished[operand as usize];
        let (user, _) = edges.into_iter().find(goes_back)?;
        Some(Id(user))
    }

    /// Whether a valid module may have `id` in a cycle of operands.
    fn may_close_cycle(&self, id: Id) -> bool {
        match self.op(id) {
            Op::Phi | Op::ExtInstWithForwardRefsKHR => true,
            Op::TypePointer => {
                let is_struct = |pointee| self.op(pointee) == Op::TypeStruct;
                let announces = |found: Use| self.op(found.user) == Op::TypeForwardPointer;
                self.ids(id).any(is_struct) && self.weak_uses(id).any(announces)
            }
            _ => self.is_debug(id),
        }
    }

    /// The operands and the type of `id`. A callee is left out, since recursion stops no pass.
    fn dependencies(&self, id: Id) -> impl Iterator<Item = Id> + Clone {
        self.ids(id)
            .chain(self.ty(id).some())
            .filter(|&operand| self.op(operand) != Op::Function)
    }

    /// False if `user` is sure not to be computed from `value`.
    #[cold]
    pub(crate) fn may_depend_on(&self, user: Id, value: Id) -> bool {
        let mut pending = vec![user];
        let mut seen = FxHashSet::default();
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

    /// Checks that each operand is defined on every path to its use.
    pub(crate) fn check_dominance(&self) -> Result<(), Note> {
        let mut earlier = IdSet::new(self);
        for function in self.bodies() {
            let cfg = self.cfg(function);
            for id in self.body(function) {
                match Phi::of(self, id) {
                    Some(phi) => self.check_phi_operands(&cfg, id, phi)?,
                    None => self.check_operands(&cfg, id, &earlier)?,
                }
                earlier.insert(id);
            }
        }
        Ok(())
    }

    /// `earlier` has the instructions that are written before `id`.
    fn check_operands(&self, cfg: &Cfg, id: Id, earlier: &IdSet) -> Result<(), Note> {
        let block = self.block(id);
        let is_defined = |operand| {
            let is_beside = self.block_of(operand) == Some(block) && self.op(operand) != Op::Label;
            self.reaches(cfg, operand, block) && (!is_beside || earlier.contains(operand))
        };
        if self.op(id) == Op::ExtInstWithForwardRefsKHR || self.ids(id).all(is_defined) {
            return Ok(());
        }
        Err(Note::new(id, NOT_DOMINATED))
    }

    fn check_phi_operands(&self, cfg: &Cfg, id: Id, phi: Phi) -> Result<(), Note> {
        let block = self.block(id);
        let is_own_label = |label| {
            self.op(label) == Op::Label && self.function_of(label) == Some(block.function())
        };
        let mut labels = self.ids(id).skip(1).step_by(2);
        let is_defined = |(value, from)| self.reaches(cfg, value, from);
        if !labels.all(is_own_label) || !phi.incoming().all(is_defined) {
            return Err(Note::new(id, NOT_DOMINATED));
        }
        // A phi with back edges alone could be replaced by what is computed from it.
        let enters = |(_, from)| cfg.is_reachable(from) && !cfg.dominates(block, from);
        if cfg.is_reachable(block) && !phi.incoming().any(enters) {
            return Err(Note::new(id, "has no value for the way into its block"));
        }
        Ok(())
    }

    /// Whether `operand` is defined by the end of `block`, on every path there.
    fn reaches(&self, cfg: &Cfg, operand: Id, block: Block) -> bool {
        if self.is_global(operand) || self.op(operand) == Op::Function {
            return true;
        }
        if self.function_of(operand) != Some(block.function()) {
            return false;
        }
        match self.block_of(operand) {
            Some(home) if self.op(operand) != Op::Label => {
                !cfg.is_reachable(block) || cfg.dominates(home, block)
            }
            // A label or a parameter.
            _ => true,
        }
    }
}
