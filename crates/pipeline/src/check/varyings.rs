//! Vulkan's "Interface Matching": each input needs an output of the stage before.

use rustc_hash::FxHashMap;
use spirvana_core::Diagnostic;
use spirvana_grammar::{BuiltIn, ExecutionModel, TargetEnv};
use spirvana_interface::{
    Locations, Place, Qualifiers, Varying, spans, vertex_type, with_defaults,
};
use spirvana_ir::prelude::*;

use super::Side;
use super::describe::{describe, may_be_equivalent};

const UNDECLARED: &str = "VUID-RuntimeSpirv-OpEntryPoint-08743";
const OTHER_NUMBERS: &str = "VUID-RuntimeSpirv-OpEntryPoint-07754";
const NO_MATCH: &str = "VUID-RuntimeSpirv-OpVariable-08746";
const LONGER_VECTOR: &str = "VUID-RuntimeSpirv-maintenance4-06817";

/// The qualifiers that both sides must agree in. Those of interpolation may differ.
const MATCHED: [(Qualifiers, &str); 2] = [
    (Qualifiers::PATCH, "Patch"),
    (Qualifiers::PER_PRIMITIVE, "PerPrimitiveEXT"),
];

/// The built-ins that a stage before rasterization gets from the stage before it.
const HANDED_ON: [BuiltIn; 4] = [
    BuiltIn::Position,
    BuiltIn::PointSize,
    BuiltIn::ClipDistance,
    BuiltIn::CullDistance,
];

/// An input or output, or a member of one.
struct Declared<'a> {
    side: Side<'a>,
    variable: Id,
    varying: Varying,
}

impl<'a> Declared<'a> {
    fn all(side: Side<'a>, class: StorageClass) -> Vec<Self> {
        let declarations = with_defaults(side.module);
        let mut locations = Locations::default();
        let mut all = Vec::new();
        for variable in side.stage.variables(side.module, class) {
            for varying in locations.varyings(&declarations, variable.word(), side.stage.model) {
                all.push(Self {
                    side,
                    variable,
                    varying,
                });
            }
        }
        all
    }

    fn ty(&self) -> Id {
        self.side.module.handle(self.varying.ty)
    }

    fn type_text(&self) -> String {
        describe(self.side.module, self.ty())
    }

    /// The type of its numbers, or of its structures.
    fn number_text(&self) -> String {
        let module = self.side.module;
        describe(module, module.scalar_type(module.without_arrays(self.ty())))
    }

    fn name(&self) -> String {
        let module = self.side.module;
        let whole = vertex_type(module, self.variable.word(), self.side.stage.model);
        self.side
            .name(self.variable, module.handle(whole), self.varying.member)
    }

    /// The name of the variable, if this is all of it and it has one.
    fn own_name(&self) -> Option<String> {
        let name = self.side.module.name(self.variable)?;
        (self.varying.member.is_none() && !name.is_empty()).then(|| name.into_owned())
    }

    fn place_text(&self) -> String {
        match (self.varying.place, self.varying.component) {
            (Place::Location(location), 0) => format!("location {location}"),
            (Place::Location(location), component) => {
                format!("location {location}, component {component}")
            }
            (Place::BuiltIn(built_in), _) => format!("built-in {built_in}"),
            (Place::Unknown, _) => "an unknown location".into(),
        }
    }

    fn quote(&self, diagnostic: &mut Diagnostic) {
        let label = format!(
            "{} is {}, at {}",
            self.name(),
            self.type_text(),
            self.place_text()
        );
        self.side.quote(diagnostic, self.variable, label);
    }

    fn covers(&self, location: u32, component: u32) -> bool {
        let mut covers = false;
        spans(self.side.module, &self.varying, |span| {
            covers |=
                span.locations.contains(&location.into()) && span.components.contains(&component);
        });
        covers
    }

    fn is_patch(&self) -> bool {
        self.varying.qualifiers.contains(Qualifiers::PATCH)
    }
}

pub fn check(producer: Side, consumer: Side, env: TargetEnv, found: &mut Vec<Diagnostic>) {
    /// Each fault searches the outputs, and nobody reads further than this.
    const MOST_FAULTS: usize = 100;

    let mut outputs = Declared::all(producer, StorageClass::Output);
    if producer.stage.passes_through(producer.module) {
        let mut inputs = Declared::all(producer, StorageClass::Input);
        inputs.retain(|input| {
            producer
                .module
                .memory_has(input.variable, Decoration::PassthroughNV)
        });
        outputs.extend(inputs);
    }
    let inputs = Declared::all(consumer, StorageClass::Input);

    // Some compilers number the locations of patches apart from those of vertices.
    let start = |it: &Declared| (it.varying.place, it.varying.component, it.is_patch());
    let by_start: FxHashMap<_, _> = outputs
        .iter()
        .map(|output| (start(output), output))
        .collect();
    let named = outputs
        .iter()
        .filter_map(|output| Some((output.own_name()?, output)));
    let by_name: FxHashMap<String, &Declared> = named.collect();
    let faults = inputs.iter().filter_map(|input| {
        let Place::Location(location) = input.varying.place else {
            return None;
        };
        let covering = || {
            outputs
                .iter()
                .find(|output| output.covers(location, input.varying.component))
        };
        match by_start.get(&start(input)).copied().or_else(covering) {
            Some(output) => compare(output, input, env).or_else(|| {
                let namesake = by_name.get(&input.own_name()?)?;
                (output.own_name() != input.own_name()).then(|| crossed(output, namesake, input))
            }),
            None => Some(undeclared(producer, &outputs, input).with_vuid(UNDECLARED)),
        }
    });
    found.extend(faults.take(MOST_FAULTS));

    if consumer.stage.model != ExecutionModel::Fragment {
        found.extend(check_built_ins(producer, &outputs, &inputs));
    }
}

fn undeclared(producer: Side, outputs: &[Declared], input: &Declared) -> Diagnostic {
    let message = format!(
        "the {} stage has the input {} at {}, where the {} stage has no output",
        input.side.stage.title,
        input.name(),
        input.place_text(),
        producer.stage.title,
    );
    let mut diagnostic = Diagnostic::error("pipeline-missing-output", message);
    input.quote(&mut diagnostic);
    let name = input.own_name();
    match outputs
        .iter()
        .find(|output| name.is_some() && output.own_name() == name)
    {
        Some(namesake) => namesake.quote(&mut diagnostic),
        None => producer.quote(
            &mut diagnostic,
            producer.stage.entry_point,
            "lists no such output",
        ),
    }
    diagnostic
}

/// Vulkan matches by location alone, but stages that were numbered apart may fit only by chance.
fn crossed(output: &Declared, namesake: &Declared, input: &Declared) -> Diagnostic {
    let message = format!(
        "the {} stage's input {} gets the output {}, though another output has its name",
        input.side.stage.title,
        input.name(),
        output.name(),
    );
    let mut diagnostic = Diagnostic::warning("pipeline-crossed-names", message);
    input.quote(&mut diagnostic);
    output.quote(&mut diagnostic);
    namesake.quote(&mut diagnostic);
    diagnostic
}

/// What is wrong with `input` as a reader of `output`, which covers its first component.
fn compare(output: &Declared, input: &Declared, env: TargetEnv) -> Option<Diagnostic> {
    let both = |mut diagnostic: Diagnostic, vuid| {
        input.quote(&mut diagnostic);
        output.quote(&mut diagnostic);
        Some(diagnostic.with_vuid(vuid))
    };
    let sides = |written: &str, read: &str| {
        format!(
            "at {}, the {} stage writes {written}, but the {} stage reads {read}",
            input.place_text(),
            output.side.stage.title,
            input.side.stage.title,
        )
    };
    for (qualifier, name) in MATCHED {
        let [written, read] =
            [output, input].map(|side| side.varying.qualifiers.contains(qualifier));
        if written != read {
            let with = |has| format!("{} {name}", if has { "with" } else { "without" });
            let message = sides(&with(written), &with(read));
            return both(Diagnostic::error("pipeline-decoration", message), NO_MATCH);
        }
    }

    let written = output.type_text();
    let read = input.type_text();
    let starts_alike = output.varying.place == input.varying.place
        && output.varying.component == input.varying.component;
    if starts_alike && may_be_equivalent(&written, &read) {
        return None;
    }
    if output.number_text() != input.number_text() {
        let diagnostic = Diagnostic::error("pipeline-type", sides(&written, &read));
        return both(diagnostic, OTHER_NUMBERS);
    }
    if !starts_alike {
        let message = sides(&format!("the middle of a {written}"), &read);
        return both(Diagnostic::error("pipeline-type", message), NO_MATCH);
    }
    let message = sides(&written, &read);
    match [output, input].map(|it| it.side.module.vector_length(it.ty())) {
        [Some(written), Some(read)] if written > read => {
            // Every device has the feature from Vulkan 1.3 on.
            if !env.is_vulkan() || env.api_version() >= Version::new(1, 3) {
                return None;
            }
            let help = "this needs the feature maintenance4".to_owned();
            let diagnostic = Diagnostic::warning("pipeline-longer-vector", message);
            both(diagnostic.with_help(help), LONGER_VECTOR)
        }
        [_, Some(_)] if output.varying.locations.least == 1 => {
            both(Diagnostic::error("pipeline-type", message), UNDECLARED)
        }
        _ => both(Diagnostic::error("pipeline-type", message), NO_MATCH),
    }
}

/// Two blocks of built-ins must have the same members. Without two blocks, each built-in that is
/// handed on must at least be declared.
fn check_built_ins(
    producer: Side,
    outputs: &[Declared],
    inputs: &[Declared],
) -> Option<Diagnostic> {
    let blocks = built_in_block(outputs).zip(built_in_block(inputs));
    let Some(((output, written), (input, read))) = blocks else {
        let is_missing = |input: &&Declared| {
            matches!(input.varying.place, Place::BuiltIn(it) if HANDED_ON.contains(&it))
                && outputs
                    .iter()
                    .all(|output| output.varying.place != input.varying.place)
        };
        let missing = inputs.iter().find(is_missing)?;
        return Some(undeclared(producer, outputs, missing));
    };
    if written == read {
        return None;
    }
    let message = format!(
        "the {} stage and the {} stage have different blocks of built-ins",
        producer.stage.title, input.side.stage.title
    );
    let mut diagnostic = Diagnostic::error("pipeline-built-ins", message).with_vuid(NO_MATCH);
    let list = |members: Vec<String>| format!("has {}", members.join(", "));
    input
        .side
        .quote(&mut diagnostic, input.variable, list(read));
    output
        .side
        .quote(&mut diagnostic, output.variable, list(written));
    Some(diagnostic)
}

/// The first member of the block of built-ins among `all`, and what each member of that is.
fn built_in_block<'a, 'm>(all: &'a [Declared<'m>]) -> Option<(&'a Declared<'m>, Vec<String>)> {
    let mut members = all
        .iter()
        .filter_map(|it| match it.varying.place {
            Place::BuiltIn(built_in) if it.varying.member.is_some() => Some((it, built_in)),
            _ => None,
        })
        .peekable();
    let &(first, _) = members.peek()?;
    Some((
        first,
        members.map(|(_, built_in)| built_in.to_string()).collect(),
    ))
}
