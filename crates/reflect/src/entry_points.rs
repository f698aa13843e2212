//! Describes entry points: their workgroups, inputs, outputs and modes.

use rustc_hash::{FxBuildHasher, FxHashSet};
use spirvana_core::{Instruction, Result, strings};
use spirvana_grammar::{
    BuiltIn, Decoration, ExecutionMode as Mode, ExecutionModel, Op, OperandKind, StorageClass,
    views,
};
use spirvana_interface::{
    Declarations, Locations, MatrixLayout, Place, Qualifiers, WorkgroupMemory, is_per_vertex,
    vertex_type,
};

use crate::constants::spec_ids;
use crate::module::Module;
use crate::types::{Types, enumerant_name, vulkan_format};
use crate::usage::Usage;
use crate::{EntryPoint, ExecutionMode, Stage, Varying};

/// Where the name of an `OpEntryPoint` starts. Its interface follows that.
const NAME: usize = views::EntryPoint::FUNCTION + 1;

const QUALIFIERS: [(Qualifiers, &str); 7] = [
    (Qualifiers::FLAT, "Flat"),
    (Qualifiers::NO_PERSPECTIVE, "NoPerspective"),
    (Qualifiers::CENTROID, "Centroid"),
    (Qualifiers::SAMPLE, "Sample"),
    (Qualifiers::PER_VERTEX, "PerVertexKHR"),
    (Qualifiers::PER_PRIMITIVE, "PerPrimitiveEXT"),
    (Qualifiers::PATCH, "Patch"),
];

/// An entry point that is part of the pipeline.
pub struct Chosen<'a> {
    pub name: String,
    pub stage: Stage,
    pub function: u32,
    model: ExecutionModel,
    interface: &'a [u32],
}

/// The entry points that have one of `names`, or all if there are no names.
pub fn choose<'a>(module: &Module<'a>, names: &[String]) -> Vec<Chosen<'a>> {
    let read = |inst: &Instruction<'a>| {
        let declared = views::EntryPoint::read(inst.args());
        let rest = inst.args().get(NAME..)?;
        Some(Chosen {
            name: strings::decode(rest).into_owned(),
            stage: Stage::of(declared.model)?,
            function: declared.function,
            model: declared.model,
            interface: &rest[strings::word_count(rest)?..],
        })
    };
    let all = module.entry_points.iter().filter_map(read);
    all.filter(|entry_point| names.is_empty() || names.contains(&entry_point.name))
        .collect()
}

/// Describes the `chosen` entry points of the module that has this `number`.
pub fn describe(
    module: &Module,
    number: u32,
    chosen: &[Chosen],
    usage: &Usage,
    types: &mut Types,
) -> Result<Vec<EntryPoint>> {
    let mut describer = Describer {
        module,
        types,
        locations: Locations::default(),
    };
    let mut workgroup_memory = WorkgroupMemory::default();
    let size_constant = workgroup_size_constant(module);
    let mut described = Vec::with_capacity(chosen.len());
    for (position, entry_point) in (0..).zip(chosen) {
        let mut numbers = usage.variables.successors(position).to_vec();
        numbers.sort_unstable();
        let used = numbers.iter().map(|&it| module.variables[it as usize].id());
        let mut new = EntryPoint {
            name: entry_point.name.clone(),
            module: number,
            stage: entry_point.stage,
            workgroup_size: None,
            workgroup_size_constants: Default::default(),
            shared_memory: workgroup_memory.size(module, used),
            inputs: Vec::new(),
            outputs: Vec::new(),
            built_in_inputs: Vec::new(),
            built_in_outputs: Vec::new(),
            execution_modes: Vec::new(),
        };
        add_modes(module, entry_point.function, &mut new)?;
        // This built-in takes precedence over the modes.
        if let Some(constant) = size_constant
            && let Stage::Compute | Stage::Task | Stage::Mesh | Stage::Kernel = new.stage
        {
            set_workgroup_size(module, constant, &mut new)?;
        }
        describer.add_interface(entry_point, &numbers, &mut new)?;
        described.push(new);
    }
    Ok(described)
}

/// The constant that is the built-in `WorkgroupSize`.
fn workgroup_size_constant(module: &Module) -> Option<u32> {
    let constants = module.globals.iter().filter(|inst| inst.op.is_constant());
    let is_size = |&id: &u32| {
        module.decoration(id, Decoration::BuiltIn).map(BuiltIn) == Some(BuiltIn::WorkgroupSize)
    };
    constants.map(|constant| constant.id()).find(is_size)
}

fn set_workgroup_size(module: &Module, constant: u32, entry_point: &mut EntryPoint) -> Result<()> {
    let value = module.constants.value(module, constant);
    let size = value.and_then(|value| Some([value.get(0)?, value.get(1)?, value.get(2)?]));
    entry_point.workgroup_size = size;
    for (axis, constants) in entry_point.workgroup_size_constants.iter_mut().enumerate() {
        let part = module.constants.constituent(module, constant, axis);
        *constants = spec_ids(module, part.unwrap_or(constant))?;
    }
    Ok(())
}

fn add_modes(module: &Module, function: u32, entry_point: &mut EntryPoint) -> Result<()> {
    for inst in module.modes(function) {
        let declared = views::ExecutionMode::read(inst.args());
        module.spend(1 + declared.parameters.len())?;
        let value = |&word: &u32| match inst.op {
            Op::ExecutionModeId => module.constant(word),
            _ => Some(word.into()),
        };
        let operands: Vec<_> = declared.parameters.iter().map(value).collect();
        if let Mode::LocalSize | Mode::LocalSizeId = declared.mode
            && let [Some(x), Some(y), Some(z)] = operands[..]
        {
            entry_point.workgroup_size = Some([x, y, z]);
        }
        if declared.mode == Mode::LocalSizeId {
            let axes = entry_point.workgroup_size_constants.iter_mut();
            for (constants, &id) in axes.zip(declared.parameters) {
                *constants = spec_ids(module, id)?;
            }
        }
        entry_point.execution_modes.push(ExecutionMode {
            name: enumerant_name(OperandKind::ExecutionMode, declared.mode.0),
            operands,
        });
    }

    Ok(())
}

struct Describer<'d, 'm> {
    module: &'d Module<'d>,
    types: &'d mut Types<'m>,
    locations: Locations,
}

impl Describer<'_, '_> {
    /// `used` has the numbers of the variables that the entry point uses, in ascending order.
    fn add_interface(
        &mut self,
        chosen: &Chosen,
        used: &[u32],
        entry_point: &mut EntryPoint,
    ) -> Result<()> {
        // Before SPIR-V 1.4, an interface may list a variable twice.
        let mut seen = FxHashSet::with_capacity_and_hasher(chosen.interface.len(), FxBuildHasher);
        for &variable in chosen.interface {
            let (located, built_ins) = match self.module.variable(variable) {
                Some((StorageClass::Input, _)) => {
                    (&mut entry_point.inputs, &mut entry_point.built_in_inputs)
                }
                Some((StorageClass::Output, _)) => {
                    (&mut entry_point.outputs, &mut entry_point.built_in_outputs)
                }
                _ => continue,
            };
            if !seen.insert(variable) {
                continue;
            }
            let number = self.module.variable_number(variable);
            let is_used = number.is_some_and(|number| used.binary_search(&number).is_ok());
            self.for_each_varying(variable, chosen.model, is_used, |it| match it.built_in {
                Some(_) => built_ins.push(it),
                None => located.push(it),
            })?;
        }
        let place = |varying: &Varying| (varying.location, varying.component, varying.index);
        entry_point.inputs.sort_by_key(place);
        entry_point.outputs.sort_by_key(place);
        Ok(())
    }

    fn for_each_varying(
        &mut self,
        variable: u32,
        model: ExecutionModel,
        used: bool,
        mut take: impl FnMut(Varying),
    ) -> Result<()> {
        let module = self.module;
        let ty = vertex_type(module, variable, model);
        let mut member_names = Vec::new();
        let mut member_semantics = Vec::new();
        if module.op(ty) == Op::TypeStruct {
            member_names = module.member_names(ty);
            member_semantics = module.member_decorations(ty, Decoration::UserSemantic);
        }
        for varying in self.locations.varyings(module, variable, model) {
            let mut name = module.name(variable)?;
            let mut semantic = module.decoration_text(variable, Decoration::UserSemantic)?;
            if let Some(member) = varying.member {
                name = match (name, module.text(member_names[member as usize])?) {
                    (Some(block), Some(member)) => Some(format!("{block}.{member}")),
                    (block, member) => member.or(block),
                };
                semantic = module.text(member_semantics[member as usize])?.or(semantic);
            }
            let (location, built_in) = match varying.place {
                Place::Location(location) => (Some(location), None),
                Place::BuiltIn(built_in) => (None, Some(built_in)),
                Place::Unknown => (None, None),
            };
            let ty = self.types.describe(varying.ty, MatrixLayout::default())?;
            let has = |(qualifier, _): &&(Qualifiers, _)| varying.qualifiers.contains(*qualifier);
            take(Varying {
                name,
                location,
                component: varying.component,
                location_count: location.map_or(0, |_| varying.locations.least),
                index: varying.index,
                built_in: built_in.map(|it| enumerant_name(OperandKind::BuiltIn, it.0)),
                format: vulkan_format(&ty),
                ty,
                semantic,
                qualifiers: QUALIFIERS.iter().filter(has).map(|row| row.1).collect(),
                arrayed: is_per_vertex(module, variable, model),
                used,
            });
        }
        Ok(())
    }
}
