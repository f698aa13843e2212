//! Built-ins that mean something else once their module has company.

use rustc_hash::FxHashMap;
use spirvana_core::Diagnostic;
use spirvana_grammar::{BuiltIn, ExecutionMode, ExecutionModel};
use spirvana_ir::prelude::*;

use crate::symbols::redirect;
use crate::{Owners, Result};

/// One dimension of a workgroup's size.
#[derive(PartialEq, Eq)]
enum Extent<'m> {
    Fixed(u32),
    /// With its `SpecId` and its default.
    Specialized(u32, &'m [u32]),
    Computed(Id),
}

/// A constant that is the `WorkgroupSize` built-in overrides the size of every entry point in its module. Where the
/// inputs disagree, each such constant becomes an execution mode of the entry points that came with it.
pub fn keep_workgroup_sizes(module: &mut Module, owners: &Owners) -> Result {
    let is_override = |&id: &Id| {
        matches!(
            module.op(id),
            Op::ConstantComposite | Op::SpecConstantComposite
        ) && module.decoration_value(id, Decoration::BuiltIn) == Some(BuiltIn::WorkgroupSize.0)
    };
    let overrides: Vec<Id> = module
        .section(Section::Globals)
        .filter(is_override)
        .collect();
    let by_input: FxHashMap<usize, Id> = overrides
        .iter()
        .map(|&id| (owners.of(module, id), id))
        .collect();
    let entries = module
        .entry_points()
        .filter(|(_, entry)| has_workgroups(entry.model));
    let entries: Vec<(Function, Option<Id>)> = entries
        .map(|(id, entry)| {
            (
                entry.function,
                by_input.get(&owners.of(module, id)).copied(),
            )
        })
        .collect();

    let declared = entries
        .iter()
        .filter(|entry| entry.1.is_none())
        .flat_map(|entry| size_modes(module, entry.0));
    let mut sizes = overrides
        .iter()
        .copied()
        .chain(declared)
        .map(|id| extents(module, id));
    let first = sizes.next();
    if overrides.is_empty() || sizes.all(|size| Some(size) == first) {
        return Ok(());
    }
    for (function, size) in entries {
        size.map_or(Ok(()), |size| declare_size(module, owners, function, size))?;
    }
    overrides
        .iter()
        .for_each(|&id| module.remove_decorations(id, |found| found.kind == Decoration::BuiltIn));
    Ok(())
}

fn has_workgroups(stage: ExecutionModel) -> bool {
    use ExecutionModel as M;
    matches!(
        stage,
        M::GLCompute | M::Kernel | M::TaskNV | M::MeshNV | M::TaskEXT | M::MeshEXT
    )
}

fn size_modes(module: &Module, function: Function) -> Vec<Id> {
    let is_size = |found: Mode| {
        matches!(
            found.mode,
            ExecutionMode::LocalSize | ExecutionMode::LocalSizeId
        )
    };
    module
        .users(module.definition(function))
        .filter(|&user| Mode::of(module, user).is_some_and(is_size))
        .collect()
}

/// The size that a constant or an execution mode states.
fn extents(module: &Module, id: Id) -> Vec<Extent<'_>> {
    let extent = |arg| match arg {
        Arg::Literal(number) => Extent::Fixed(number),
        Arg::Id(part) => match (
            module.constant_u32(part),
            module.decoration_value(part, Decoration::SpecId),
        ) {
            (Some(number), _) => Extent::Fixed(number),
            (None, Some(key)) => Extent::Specialized(key, module.words(part)),
            (None, None) => Extent::Computed(part),
        },
    };
    module
        .args(id)
        .skip(Mode::of(module, id).map_or(0, |_| Mode::PARAMETERS))
        .map(extent)
        .collect()
}

fn declare_size(module: &mut Module, owners: &Owners, function: Function, size: Id) -> Result {
    let fixed: Option<Vec<Arg>> = module
        .ids(size)
        .map(|part| Some(module.constant_u32(part)?.into()))
        .collect();
    let (op, mode, parameters) = match fixed {
        Some(numbers) => (Op::ExecutionMode, ExecutionMode::LocalSize, numbers),
        // Vulkan takes this mode for certain only from the version that takes SPIR-V 1.6.
        None if module.version() >= Version::V1_6 => (
            Op::ExecutionModeId,
            ExecutionMode::LocalSizeId,
            module.args(size).collect(),
        ),
        None => {
            let input = owners.name(module, size);
            let message = format!(
                "the specializable workgroup size of {input} would override that of another input"
            );
            let help = "compile the inputs for SPIR-V 1.6, or fix the size first with `spirvana specialize`";
            return Err(Diagnostic::error("mismatch", message).with_help(help.to_owned()));
        }
    };
    size_modes(module, function)
        .into_iter()
        .for_each(|old| module.remove(old));
    let args = args![module.definition(function), mode.0]
        .into_iter()
        .chain(parameters);
    module.add(Section::ExecutionModes, op, Id::NONE, args);
    Ok(())
}

/// A shader may list each built-in only once, so a callee from another input takes its caller's variable.
pub fn merge_variables(module: &mut Module, owners: &Owners) {
    let shaders = module
        .entry_points()
        .filter(|(_, entry)| entry.model != ExecutionModel::Kernel);
    for entry_point in shaders.map(|(id, _)| id).collect::<Vec<_>>() {
        let mut firsts = FxHashMap::default();
        let built_ins = module
            .interface(entry_point)
            .iter()
            .filter(|&id| module.memory_has(id, Decoration::BuiltIn));
        let key = |id| (module.ty(id), module.words(id), module.decoration_set(id));
        let pairs = built_ins.map(|id| (id, *firsts.entry(key(id)).or_insert(id)));
        let repeats: Vec<_> = pairs
            .filter(|&(id, first)| owners.of(module, id) != owners.of(module, first))
            .collect();
        drop(firsts);
        for (repeat, first) in repeats {
            redirect(module, repeat, first);
            module.remove(repeat);
        }
    }
}
