//! Changes that the pipeline notices without running the shader.

use rustc_hash::FxHashMap;
use spirvana_grammar::{BuiltIn, ExecutionMode};
use spirvana_interface::Qualifiers;

use super::finding::{Finding, Side};
use super::options::Options;
use super::seams::Seams;
use crate::data::place::{Slot, SlotName};
use crate::program::Stage;
use crate::program::ports::Port;

/// The first way in which the interface of `after` is not that of `before`.
pub(super) fn difference(
    [before, after]: &[Stage; 2],
    seams: Seams,
    options: &Options,
) -> Option<Finding> {
    workgroup_size(before, after)
        .or_else(|| execution_modes(before, after))
        .or_else(|| sample_shading(before, after))
        .or_else(|| inputs(before, after).filter(|_| !seams.has_previous))
        .or_else(|| outputs(before, after, seams, options))
}

fn workgroup_size(before: &Stage, after: &Stage) -> Option<Finding> {
    let [old, new] = [before, after].map(|stage| match stage.workgroup_size {
        Some(size) => format!("{size:?}"),
        None => "free".into(),
    });
    (old != new).then(|| Finding::new(format!("the workgroup size was {old} and is {new}")))
}

fn execution_modes(before: &Stage, after: &Stage) -> Option<Finding> {
    let old = literal_modes(before);
    let new = literal_modes(after);
    if let Some((mode, _)) = old.iter().find(|mode| !new.contains(mode)) {
        let finding = Finding::new(format!("the execution mode {mode} is gone, or has changed"));
        return Some(finding.at(Side::Before, before.entry_point, "has it"));
    }
    let (mode, _) = new.iter().find(|mode| !old.contains(mode))?;
    let finding = Finding::new(format!("the execution mode {mode} is new"));
    Some(finding.at(Side::After, after.entry_point, "has it"))
}

/// The execution modes that mean the same in any module, apart from the workgroup size.
fn literal_modes<'s>(stage: &'s Stage) -> Vec<(ExecutionMode, &'s [u32])> {
    let module = stage.module;
    let users = module.users(module.definition(stage.main));
    let literal = users.filter(|&user| module.op(user) == spirvana_grammar::Op::ExecutionMode);
    let modes = literal.filter_map(|user| spirvana_ir::views::Mode::of(module, user));
    let others = modes.filter(|found| found.mode != ExecutionMode::LocalSize);
    others.map(|found| (found.mode, found.parameters)).collect()
}

/// A fragment shader runs for each sample if it uses or lists one of certain inputs.
fn sample_shading(before: &Stage, after: &Stage) -> Option<Finding> {
    let cause = |stage: &Stage| {
        let is_per_sample = |port: &&Port| {
            port.qualifiers.contains(Qualifiers::SAMPLE)
                || matches!(
                    port.slot.name,
                    SlotName::BuiltIn(BuiltIn::SampleId | BuiltIn::SamplePosition)
                )
        };
        let port = stage.variables.inputs.iter().find(is_per_sample);
        port.filter(|_| stage.is_fragment())
            .map(|port| port.variable)
    };
    let (message, side, variable) = match (cause(before), cause(after)) {
        (Some(variable), None) => (
            "it ran for each sample, and runs for each pixel",
            Side::Before,
            variable,
        ),
        (None, Some(variable)) => (
            "it ran for each pixel, and runs for each sample",
            Side::After,
            variable,
        ),
        _ => return None,
    };
    Some(Finding::new(message).at(side, variable, "switches sample shading on"))
}

/// The second module may read less, but nothing that the stage before might not provide.
fn inputs(before: &Stage, after: &Stage) -> Option<Finding> {
    let old = by_slot(&before.variables.inputs);
    for port in located(&after.variables.inputs) {
        let Some(old) = old.get(&port.slot) else {
            let finding = Finding::new(format!("input {} is new", port.slot));
            return Some(finding.at(Side::After, port.variable, "declares it"));
        };
        if let Some(finding) = changed_port("input", old, port) {
            return Some(finding);
        }
    }
    None
}

/// The next stage may declare any output, even one that is never written.
fn outputs(before: &Stage, after: &Stage, seams: Seams, options: &Options) -> Option<Finding> {
    let new = by_slot(&after.variables.outputs);
    let old = before.variables.outputs.iter();
    for port in old.filter(|port| !seams.hides(before, port)) {
        let must_stay = matches!(port.slot.name, SlotName::Location(_))
            && !before.is_fragment()
            && !options.remove_outputs;
        let finding = match new.get(&port.slot) {
            Some(new) => changed_port("output", port, new),
            None if must_stay => {
                let finding = Finding::new(format!("output {} has left the interface", port.slot));
                Some(finding.at(Side::Before, port.variable, "declares it"))
            }
            None => None,
        };
        if finding.is_some() {
            return finding;
        }
    }
    None
}

fn changed_port(direction: &str, old: &Port, new: &Port) -> Option<Finding> {
    // Payloads are compared by what they hold.
    let change = if matches!(old.slot.name, SlotName::Class(_)) {
        return None;
    } else if old.scalar != new.scalar {
        "has another type"
    } else if old.qualifiers != new.qualifiers {
        "is interpolated or shared in another way"
    } else if old.is_invariant && !new.is_invariant {
        "is no longer Invariant"
    } else {
        return None;
    };
    let finding = Finding::new(format!("{direction} {} {change}", old.slot));
    let finding = finding.at(Side::Before, old.variable, "was declared here");
    Some(finding.at(Side::After, new.variable, "is declared here"))
}

fn located(ports: &[Port]) -> impl Iterator<Item = &Port> {
    ports
        .iter()
        .filter(|port| matches!(port.slot.name, SlotName::Location(_)))
}

fn by_slot(ports: &[Port]) -> FxHashMap<Slot, &Port> {
    ports.iter().map(|port| (port.slot, port)).collect()
}
