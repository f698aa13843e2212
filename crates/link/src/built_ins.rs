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

/// A constant that is the `WorkgroupSize` built-in overrides the size of every entry point in its
/// module. Where the inputs disagree, each such constant becomes an execution mode of the entry
/// points that came with it.
pub fn keep_workgroup_sizes(module: &mut Module, owners: &Owners) -> Result {
    let globals = module.section(Section::Globals);
    let overrides: Vec<Id> = globals.filter(|&id| overrides_size(module, id)).collect();
    if overrides.is_empty() {
        return Ok(());
    }
    let by_input: FxHashMap<usize, Id> = overrides
        .iter()
        .map(|&id| (owners.of(module, id), id))
        .collect();

    // Everything that states a size, and the entry points that get theirs from a constant.
    let mut statements = overrides.clone();
    let mut overridden = Vec::new();
    for (id, entry) in module
        .entry_points()
        .filter(|(_, entry)| has_workgroups(entry.model))
    {
        match by_input.get(&owners.of(module, id)) {
            Some(&size) => overridden.push((entry.function, size)),
            None => statements.extend(size_modes(module, entry.function)),
        }
    }
    let first_size = extents(module, overrides[0]);
    if statements
        .iter()
        .all(|&id| extents(module, id) == first_size)
    {
        return Ok(());
    }

    for (function, size) in overridden {
        declare_size(module, owners, function, size)?;
    }
    for id in overrides {
        module.remove_decorations(id, |found| found.kind == Decoration::BuiltIn);
    }
    Ok(())
}

fn overrides_size(module: &Module, id: Id) -> bool {
    matches!(
        module.op(id),
        Op::ConstantComposite | Op::SpecConstantComposite
    ) && module.decoration_value(id, Decoration::BuiltIn) == Some(BuiltIn::WorkgroupSize.0)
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
    for old_mode in size_modes(module, function) {
        module.remove(old_mode);
    }
    let head = args![module.definition(function), mode.0];
    module.add(
        Section::ExecutionModes,
        op,
        Id::NONE,
        head.into_iter().chain(parameters),
    );
    Ok(())
}

/// A shader may list each built-in only once, so a callee from another input takes its caller's variable.
pub fn merge_variables(module: &mut Module, owners: &Owners) {
    for (entry_point, entry) in module.entry_points().collect::<Vec<_>>() {
        if entry.model == ExecutionModel::Kernel {
            continue;
        }
        for (repeat, first) in repeated_built_ins(module, owners, entry_point) {
            redirect(module, repeat, first);
            module.remove(repeat);
        }
    }
}

/// Each listed built-in variable that equals an earlier one from another input, with that one.
fn repeated_built_ins(module: &Module, owners: &Owners, entry_point: Id) -> Vec<(Id, Id)> {
    let mut firsts = FxHashMap::default();
    let mut repeats = Vec::new();
    for variable in module.interface(entry_point).iter() {
        if !module.memory_has(variable, Decoration::BuiltIn) {
            continue;
        }
        let key = (
            module.ty(variable),
            module.words(variable),
            module.decoration_set(variable),
        );
        let first = *firsts.entry(key).or_insert(variable);
        if owners.of(module, variable) != owners.of(module, first) {
            repeats.push((variable, first));
        }
    }
    repeats
}
