//! Whether the stages of a pipeline fit each other.

mod describe;
mod resources;
mod varyings;

use std::cell::OnceCell;

use spirvana_core::{Binary, Diagnostic, Quoter};
use spirvana_grammar::TargetEnv;
use spirvana_ir::prelude::*;

use crate::Stage;
use crate::stamp::Stamp;

/// A module, with what it takes to quote its instructions.
pub struct Quotable<'a> {
    file: &'a str,
    binary: &'a Binary<'a>,
    module: &'a Module,
    quoter: OnceCell<Quoter>,
}

impl<'a> Quotable<'a> {
    /// `module` was loaded from `binary`, which messages call `file`.
    pub fn new(file: &'a str, binary: &'a Binary<'a>, module: &'a Module) -> Self {
        Self {
            file,
            binary,
            module,
            quoter: OnceCell::new(),
        }
    }

    fn place(&self, id: Id) -> Option<spirvana_core::Place> {
        let instruction = self.binary.instruction(self.module.input_index(id)?);
        let quoter = self.quoter.get_or_init(|| Quoter::new(self.binary));
        let mut place = quoter.place(instruction);
        place.file = Some(self.file.to_owned());
        Some(place)
    }
}

/// A stage with its module.
#[derive(Clone, Copy)]
struct Side<'a> {
    stage: &'a Stage,
    module: &'a Module,
    input: &'a Quotable<'a>,
}

impl Side<'_> {
    /// Adds the instruction `id` to the places of `diagnostic`. Few declarations have a source
    /// line, so one without is followed by the first use that has.
    fn quote(self, diagnostic: &mut Diagnostic, id: Id, label: impl Into<String>) {
        let Some(declaration) = self.input.place(id) else {
            return;
        };
        let has_line = declaration.source.is_some();
        diagnostic.places.push(declaration.labelled(label));
        let users = self.module.users(id);
        let located = users.filter(|&user| self.module.location(user).line.some().is_some());
        if !has_line && let Some(place) = located.min().and_then(|user| self.input.place(user)) {
            diagnostic.places.push(place.labelled("used here"));
        }
    }

    /// What the source calls `variable`, or its `member` if it holds the structure `ty`.
    fn name(self, variable: Id, ty: Id, member: Option<u32>) -> String {
        let own = self.module.name(variable).filter(|name| !name.is_empty());
        let own = own.or_else(|| self.module.name(ty));
        let number = || format!("%{}", self.module.number(variable).unwrap_or(0));
        let own = own.map_or_else(number, String::from);
        match member.map(|member| (member, self.module.member_name(ty, member))) {
            None => format!("`{own}`"),
            Some((_, Some(name))) => format!("`{own}.{name}`"),
            Some((member, None)) => format!("member {member} of `{own}`"),
        }
    }
}

fn sides<'a>(modules: &'a [Quotable<'a>], stages: &'a [Stage]) -> Vec<Side<'a>> {
    let side = |stage: &'a Stage| Side {
        stage,
        module: modules[stage.module].module,
        input: &modules[stage.module],
    };
    stages.iter().map(side).collect()
}

/// Where `stages`, which are in `modules`, disagree on descriptors or push constants.
pub fn check_resources(modules: &[Quotable], stages: &[Stage]) -> Vec<Diagnostic> {
    resources::check(&sides(modules, stages))
}

/// Where the inputs of `stages`, which are in `modules`, do not fit the outputs before them.
pub fn check_interfaces(modules: &[Quotable], stages: &[Stage], env: TargetEnv) -> Vec<Diagnostic> {
    let mut found = Vec::new();
    for pair in sides(modules, stages).windows(2) {
        if let Some(mix_up) = check_stamps(pair[0], pair[1]) {
            // Any number of mismatches may follow from this one cause.
            found.push(mix_up);
        } else if pair[0].stage.has_varyings() {
            varyings::check(pair[0], pair[1], env, &mut found);
        }
    }
    found
}

fn check_stamps(producer: Side, consumer: Side) -> Option<Diagnostic> {
    let written = Stamp::read(producer.module, producer.stage, StorageClass::Output);
    let read = Stamp::read(consumer.module, consumer.stage, StorageClass::Input);
    if written.map(|(stamp, _)| stamp) == read.map(|(stamp, _)| stamp) {
        return None;
    }
    let message = format!(
        "the {} stage and the {} stage were not optimised together",
        producer.stage.title, consumer.stage.title
    );
    let help = "the results of `opt --pipeline` fit only each other; use all of one run, or none";
    let mut diagnostic = Diagnostic::error("pipeline-mix-up", message).with_help(help.to_owned());
    for (side, mark) in [(consumer, read), (producer, written)] {
        match mark {
            Some((_, id)) => side.quote(&mut diagnostic, id, "optimised for another partner"),
            None => side.quote(&mut diagnostic, side.stage.entry_point, "has no such mark"),
        }
    }
    Some(diagnostic)
}
