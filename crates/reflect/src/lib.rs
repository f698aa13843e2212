//! What a host must know to use SPIR-V modules: entry points, bindings, the layout of blocks, push
//! constants, specialization constants, and what a device must have.
//!
//! [`reflect`] reads the flat parse of each module once, and merges the answers. It does not
//! validate: a damaged module gives an error or an answer, and never a panic. Nothing recurses over
//! a module's depth, here or in the result, which refers to structures by their index.

#![warn(missing_docs)]

mod constants;
mod entry_points;
mod host;
mod layout;
mod merge;
mod model;
mod module;
mod resources;
mod settings;
mod stages;
mod tables;
mod types;
mod usage;

use spirvana_core::{Binary, Diagnostic, Error, Result, did_you_mean};
use spirvana_device::{Requirements, requirements_of};
pub use spirvana_interface::DescriptorType;

pub use crate::host::Language;
use crate::merge::Merger;
pub use crate::model::*;
use crate::module::Module;
use crate::settings::Settings;
pub use crate::stages::{Stage, Stages};
use crate::types::Types;
use crate::usage::Usage;

/// A module, with the name that messages and [`Reflection::modules`] give it.
#[derive(Clone, Copy, Debug)]
pub struct Input<'a> {
    /// Usually the name of its file.
    pub name: &'a str,
    /// The module.
    pub words: &'a [u32],
}

/// What to reflect.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Values for specialization constants. Each pair is a `SpecId` or a name, and a value as in
    /// assembly text, or `true` or `false`. As in Vulkan, a `SpecId` that no module has is ignored.
    pub set: Vec<(String, String)>,
    /// The names of the entry points that the pipeline is made of. If empty, it is made of all.
    pub entry_points: Vec<String>,
}

/// Describes the pipeline that `inputs` make together.
///
/// # Errors
/// - `ErrorKind::Binary` or `ErrorKind::Invalid` if a module is too damaged to describe.
/// - `ErrorKind::Options` if `options` name what no module has, or give a bad value.
/// - `ErrorKind::Failed` if modules disagree about a binding, or if the description of one would be
///   out of all proportion to its size.
pub fn reflect(inputs: &[Input], options: &Options) -> Result<Reflection> {
    let mut reader = Reader {
        entry_points: &options.entry_points,
        settings: Settings::new(&options.set),
        requirements: Requirements::default(),
    };
    let mut merger = Merger::default();
    for (number, input) in (0..).zip(inputs) {
        let reflection = reader.read(input, number);
        merger.add(reflection.map_err(|error| match inputs {
            [_] => error,
            _ => in_module(input.name, &error),
        })?);
    }
    reader.settings.check_all_found()?;
    let mut pipeline = merger.finish();
    check_entry_points(&pipeline, inputs, options)?;
    pipeline.requires = reader.requirements.into();
    pipeline.pipeline_layout = layout::pipeline_layout(&pipeline)?;
    Ok(pipeline)
}

/// Describes modules one by one, but for what only the whole pipeline has.
struct Reader<'a> {
    entry_points: &'a [String],
    settings: Settings<'a>,
    /// Those of the modules so far.
    requirements: Requirements,
}

impl Reader<'_> {
    fn read(&mut self, input: &Input, number: u32) -> Result<Reflection> {
        let binary = Binary::parse(input.words)?;
        let module = Module::new(&binary)?;
        let mut reflection = Reflection {
            modules: vec![input.name.to_owned()],
            spec_constants: constants::spec_constants(&module, number)?,
            ..Reflection::default()
        };
        if let Some(words) = self.settings.apply(&module)? {
            let binary = Binary::parse(&words)?;
            let specialized = Module::new(&binary)?;
            let with_values = constants::spec_constants(&specialized, number)?;
            for (constant, with_value) in reflection.spec_constants.iter_mut().zip(with_values) {
                constant.value = with_value.value;
            }
            self.describe(&specialized, number, &mut reflection)?;
        } else {
            self.describe(&module, number, &mut reflection)?;
        }
        Ok(reflection)
    }

    /// Adds all that depends on the values of specialization constants.
    fn describe(&mut self, module: &Module, number: u32, into: &mut Reflection) -> Result<()> {
        let chosen = entry_points::choose(module, self.entry_points);
        let usage = Usage::new(module, &chosen)?;
        let mut types = Types::new(module);
        resources::describe(module, number, &usage, &mut types, into)?;
        into.entry_points = entry_points::describe(module, number, &chosen, &usage, &mut types)?;
        types.finish(into)?;
        let own = requirements_of(module);
        match number {
            0 => self.requirements = own,
            _ => self.requirements.merge(own),
        }
        Ok(())
    }
}

/// Fails if an entry point was asked for that no module has.
fn check_entry_points(pipeline: &Reflection, inputs: &[Input], options: &Options) -> Result<()> {
    let is_found = |name: &&String| pipeline.entry_points.iter().any(|it| it.name == **name);
    let Some(missing) = options.entry_points.iter().find(|name| !is_found(name)) else {
        return Ok(());
    };
    let mut names = Vec::new();
    for input in inputs {
        let binary = Binary::parse(input.words)?;
        let all = entry_points::choose(&Module::new(&binary)?, &[]);
        names.extend(all.into_iter().map(|entry_point| entry_point.name));
    }
    Err(Error::options(
        format!("no module has an entry point `{missing}`"),
        did_you_mean(missing, names.iter().map(String::as_str)),
    ))
}

/// `error`, with the name of the module that it is about.
fn in_module(name: &str, error: &Error) -> Error {
    let rename = |diagnostic: &Diagnostic| {
        let mut named = diagnostic.clone();
        named.message = format!("in {name}: {}", diagnostic.message);
        named
    };
    Error::new(error.kind(), error.diagnostics().iter().map(rename))
}

impl Reflection {
    /// The JSON object that `docs/reflect.schema.json` describes, indented.
    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("every key of the model is a string")
    }

    /// Source code that declares a host structure for each block, with explicit padding and with
    /// checks of every offset at compile time.
    pub fn host_structs(&self, language: Language) -> String {
        host::emit(self, language)
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_published_schema_is_that_of_the_model() {
        let path = concat!(
            env!("CARGO_MANIFEST_DIR"),
            "/../../docs/reflect.schema.json"
        );
        let settings = schemars::generate::SchemaSettings::draft2020_12().for_serialize();
        let schema = settings
            .into_generator()
            .into_root_schema_for::<crate::Reflection>();
        let text = serde_json::to_string_pretty(&schema).unwrap() + "\n";
        if std::env::var_os("UPDATE_EXPECT").is_some() {
            std::fs::write(path, &text).unwrap();
        }
        let published = std::fs::read_to_string(path).unwrap();
        assert!(published == text, "run this test with UPDATE_EXPECT=1");
    }
}
