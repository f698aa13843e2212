//! Entry points, their execution modes, and which of them reach an instruction.

use std::borrow::Cow;
use std::ops::Range;

use spirvana_core::graph::NONE;
use spirvana_core::{Instruction, strings};
use spirvana_grammar::{ExecutionMode, ExecutionModel, Op, views};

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
        // After its condition, a conditional entry point has the operands of a plain one.
        let args = match inst.op {
            Op::EntryPoint => inst.args(),
            _ => &inst.args()[views::ConditionalEntryPointINTEL::MODEL..],
        };
        let operands = views::EntryPoint::read(args);
        let rest = &args[views::EntryPoint::FUNCTION + 1..];
        let name_length = strings::word_count(rest).expect("the parser has checked the string");
        let (name_words, interface) = rest.split_at(name_length);
        Self {
            inst,
            model: operands.model,
            id: operands.function,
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
    /// Gives each entry point its function and its modes, and each function the models that reach
    /// it.
    pub(super) fn link_entry_points(&mut self) {
        let target = |mode: &Instruction| views::ExecutionMode::read(mode.args()).function;
        self.modes.sort_by_key(target);
        for position in 0..self.entry_points.len() {
            let EntryPoint { id, model, .. } = self.entry_points[position];
            let function = self.function_named(id);
            let first_mode = self.modes.partition_point(|mode| target(mode) < id);
            let end_of_modes = self.modes.partition_point(|mode| target(mode) <= id);
            self.entry_points[position].modes = first_mode..end_of_modes;
            self.entry_points[position].function = function;

            let Some(root) = function else { continue };
            self.functions[root].entry_models |= Models::of(model);
            self.calls.walk(root, |function| {
                let models = &mut self.functions[function].models;
                let before = *models;
                *models |= Models::of(model);
                *models != before
            });
        }
    }

    /// The OpExecutionMode and OpExecutionModeId instructions of `entry`.
    pub fn modes(&self, entry: &EntryPoint) -> &[Instruction<'a>] {
        &self.modes[entry.modes.clone()]
    }

    /// The instruction that gives `mode` to `entry`.
    pub fn mode(&self, entry: &EntryPoint, mode: ExecutionMode) -> Option<Instruction<'a>> {
        self.modes(entry)
            .iter()
            .copied()
            .find(|inst| views::ExecutionMode::read(inst.args()).mode == mode)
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

    /// Fails if an entry point whose model is not `allowed` reaches `inst`. `what` is the subject
    /// of the message.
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

    /// An entry point that reaches `inst` and passes `test`. Each distinct test walks the call
    /// graph once.
    pub fn entry_reaching(&self, inst: Instruction, test: EntryTest) -> Option<&EntryPoint<'a>> {
        let function = self.function_of(inst)?;
        let is_same_test = |reach: &Reach| std::ptr::fn_addr_eq(reach.test, test);
        let known = self.reach.borrow().iter().position(is_same_test);
        let position = known.unwrap_or_else(|| {
            let witnesses = self.witnesses(test);
            let mut answers = self.reach.borrow_mut();
            answers.push(Reach { test, witnesses });
            answers.len() - 1
        });
        let witness = self.reach.borrow()[position].witnesses[function];
        self.entry_points.get(witness as usize)
    }

    /// For each function, the first entry point that reaches it and passes `test`, or `NONE`.
    fn witnesses(&self, test: EntryTest) -> Vec<u32> {
        let mut witnesses = vec![NONE; self.functions.len()];
        for (position, entry) in (0..).zip(&self.entry_points) {
            let Some(root) = entry.function.filter(|_| test(self, entry)) else {
                continue;
            };
            self.calls.walk(root, |function| {
                let is_new = witnesses[function] == NONE;
                if is_new {
                    witnesses[function] = position;
                }
                is_new
            });
        }
        witnesses
    }
}
