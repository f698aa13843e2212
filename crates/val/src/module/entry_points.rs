//! Entry points, their execution modes, and which of them reach an instruction.

use std::borrow::Cow;
use std::ops::Range;

use spirvana_core::graph::NONE;
use spirvana_core::{Instruction, strings};
use spirvana_grammar::{ExecutionMode, ExecutionModel, Op};

use super::{Models, Module};
use crate::failure::{Check, Citation};

pub(crate) struct EntryPoint<'a> {
    /// Its OpEntryPoint.
    pub inst: Instruction<'a>,
    pub model: ExecutionModel,
    /// The id of its function.
    pub id: u32,
    /// The position of that function in [`Module::functions`].
    pub function: Option<usize>,
    /// The words of its name.
    pub name_words: &'a [u32],
    pub interface: &'a [u32],
    modes: Range<usize>,
}

impl<'a> EntryPoint<'a> {
    pub(super) fn new(inst: Instruction<'a>) -> Self {
        let args = &inst.args()[usize::from(inst.op == Op::ConditionalEntryPointINTEL)..];
        let (name_words, interface) =
            args[2..].split_at(strings::word_count(&args[2..]).unwrap_or(0));
        Self {
            inst,
            model: args[0].into(),
            id: args[1],
            function: None,
            name_words,
            interface,
            modes: 0..0,
        }
    }

    pub fn name(&self) -> Cow<'a, str> {
        strings::decode(self.name_words)
    }
}

/// A question about an entry point. It captures nothing, so that its address can stand for it.
type EntryTest = fn(&Module, &EntryPoint) -> bool;

/// For each function, an entry point that reaches it and passes a test.
pub(super) struct Reach {
    test: EntryTest,
    witnesses: Vec<u32>,
}

impl<'a> Module<'a> {
    pub(super) fn link_entry_points(&mut self) {
        self.modes.sort_by_key(|mode| mode.arg(0));
        for position in 0..self.entry_points.len() {
            let EntryPoint { id, model, .. } = self.entry_points[position];
            let function = self.function_named(id);
            let first = self.modes.partition_point(|mode| mode.arg(0) < id);
            self.entry_points[position].modes =
                first..self.modes.partition_point(|mode| mode.arg(0) <= id);
            self.entry_points[position].function = function;
            if let Some(root) = function {
                self.functions[root].entry_models =
                    self.functions[root].entry_models | Models::of(model);
                self.calls.walk(root, |function| {
                    let models = &mut self.functions[function].models;
                    std::mem::replace(models, *models | Models::of(model)) != *models
                });
            }
        }
    }

    /// The OpExecutionMode and OpExecutionModeId instructions of `entry`.
    pub fn modes(&self, entry: &EntryPoint) -> &[Instruction<'a>] {
        &self.modes[entry.modes.clone()]
    }

    /// The instruction that gives `mode` to `entry`. The mode's operands start at its argument 2.
    pub fn mode(&self, entry: &EntryPoint, mode: ExecutionMode) -> Option<Instruction<'a>> {
        self.modes(entry)
            .iter()
            .copied()
            .find(|inst| inst.arg(1) == mode.0)
    }

    pub fn has_mode(&self, entry: &EntryPoint, mode: ExecutionMode) -> bool {
        self.mode(entry, mode).is_some()
    }

    /// The models of the entry points that reach `inst`.
    #[inline]
    pub fn models(&self, inst: Instruction) -> Models {
        self.function_of(inst)
            .map_or(Models::NONE, |function| self.functions[function].models)
    }

    /// Fails if an entry point whose model is not `allowed` reaches `inst`. `what` is the subject of the message.
    #[inline]
    pub fn require_models<C: Into<Citation>>(
        &self,
        inst: Instruction,
        allowed: Models,
        what: impl std::fmt::Display,
        rule: impl FnOnce() -> C,
    ) -> Check {
        let others = self.models(inst).without(allowed);
        ensure!(
            others == Models::NONE,
            rule(),
            "{what} needs the {allowed} execution model, but runs in {others}"
        );
        Ok(())
    }

    /// An entry point that reaches `inst` and passes `test`. Each distinct test walks the call graph once.
    pub fn entry_reaching(&self, inst: Instruction, test: EntryTest) -> Option<&EntryPoint<'a>> {
        let function = self.function_of(inst)?;
        let known = self
            .reach
            .borrow()
            .iter()
            .position(|reach| std::ptr::fn_addr_eq(reach.test, test));
        let position = known.unwrap_or_else(|| {
            let reach = Reach {
                test,
                witnesses: self.witnesses(test),
            };
            self.reach.borrow_mut().push(reach);
            self.reach.borrow().len() - 1
        });
        self.entry_points
            .get(self.reach.borrow()[position].witnesses[function] as usize)
    }

    fn witnesses(&self, test: EntryTest) -> Vec<u32> {
        let mut witnesses = vec![NONE; self.functions.len()];
        for (position, entry) in self
            .entry_points
            .iter()
            .enumerate()
            .filter(|(_, entry)| test(self, entry))
        {
            let Some(root) = entry.function else { continue };
            self.calls.walk(root, |function| {
                let is_new = witnesses[function] == NONE;
                witnesses[function] = witnesses[function].min(position as u32);
                is_new
            });
        }
        witnesses
    }
}
