//! Links modules into one: merges their declarations, and points each import at the export of the same name.

mod built_ins;
mod concatenate;
mod symbols;
mod variant_table;
mod variants;
mod versions;

use spirvana_core::{Binary, Diagnostic};
use spirvana_ir::prelude::*;

use crate::concatenate::Owners;
pub use crate::variant_table::Variants;

/// What `spirv-link` records in its output, and tools downstream look for.
const PROCESS: &str = "Linked by SPIR-V Tools Linker";

type Result<T = ()> = std::result::Result<T, Diagnostic>;

/// One module to link.
#[derive(Clone, Copy, Debug)]
pub struct Input<'a> {
    /// What errors and [`Variants`] call it.
    pub name: &'a str,
    /// Its words.
    pub words: &'a [u32],
}

/// How to link.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Options {
    /// Keep the exports.
    pub create_library: bool,
    /// Keep the imports that nothing exports.
    pub allow_partial_linkage: bool,
    /// Let an imported function's pointer parameters point to other types than the export's, and cast at each call.
    pub allow_pointer_mismatch: bool,
    /// Take inputs of different versions, and give the result the highest.
    pub use_highest_version: bool,
    /// Treat the inputs after the first as its variants for particular devices.
    pub variants: Option<Variants>,
}

/// Links `inputs`, which are not validated.
///
/// # Errors
/// If an input is malformed, the inputs do not fit together, or a symbol is missing, ambiguous or of the wrong type.
pub fn link(inputs: &[Input], options: &Options) -> Result<Vec<u32>> {
    let binaries = inputs
        .iter()
        .map(concatenate::parse)
        .collect::<Result<Vec<_>>>()?;
    let (words, owners) = concatenate::concatenate(inputs, &binaries, options)?;
    let mut module = load(&words, &owners)?;

    // The plan needs to know which input declared what, which merging the duplicates forgets.
    let variants = match &options.variants {
        Some(table) => Some(variants::Plan::new(&module, &owners, table)?),
        None => None,
    };
    run_pass(&mut module, spirvana_passes_module::remove_duplicates)?;

    if variants.is_none() {
        check_entry_points(&module, &owners)?;
        built_ins::keep_workgroup_sizes(&mut module, &owners)?;
    }
    symbols::resolve(&mut module, &owners, options)?;
    // A callee from another module brings its variables.
    run_pass(&mut module, spirvana_passes_module::list_used_variables)?;
    built_ins::merge_variables(&mut module, &owners);
    if let Some(plan) = variants {
        plan.apply(&mut module, &owners)?;
    }
    if module.version() >= Version::V1_1 {
        module.add_string_inst(Section::Processes, Op::ModuleProcessed, PROCESS);
    }
    module.renumber([]);
    let linked = module
        .write(u32::MAX)
        .map_err(|error| Diagnostic::error("limit", error.to_string()))?;
    versions::check_raised(inputs, &binaries, &linked)?;
    Ok(linked)
}

fn load(words: &[u32], owners: &Owners) -> Result<Module> {
    let binary = Binary::parse(words)?;
    let module =
        Module::load(&binary).map_err(|error| Diagnostic::error("layout", error.to_string()))?;
    // The inputs are not validated, and the passes would never end on a cycle of definitions.
    if let Some(id) = module.find_cycle() {
        let input = owners.name(&module, id);
        let message = format!("an {} in {input} depends on itself", module.op(id));
        return Err(Diagnostic::error("definition", message));
    }
    Ok(module)
}

fn run_pass(module: &mut Module, pass: fn(&mut Module, &mut Context) -> PassResult) -> Result {
    let mut context = Context::default();
    context.options.preserve_interface = true;
    pass(module, &mut context).map_err(|note| Diagnostic::error("link", note.message))
}

fn check_entry_points(module: &Module, owners: &Owners) -> Result {
    let mut firsts = rustc_hash::FxHashMap::default();
    for (id, EntryPoint { model, .. }) in module.entry_points() {
        let name = module.entry_point_name(id);
        if let Some(first) = firsts.insert((model, name.clone()), id) {
            let [first, second] = [first, id].map(|id| owners.name(module, id));
            return Err(Diagnostic::error(
                "duplicate-entry-point",
                format!("the {model} entry point {name:?} is in both {first} and {second}"),
            ));
        }
    }
    Ok(())
}
