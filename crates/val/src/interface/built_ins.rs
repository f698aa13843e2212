//! Holds built-ins to their rows in the table: where they are declared, and for each entry point that uses them.

use rustc_hash::FxHashSet;
use spirvana_grammar::{BuiltIn, ExecutionMode, ExecutionModel};

use super::built_in_table::{Mesh, Row};
use super::rules::*;
use crate::memory::Variable;
use crate::module::Decorated;
use crate::prelude::*;

/// One BuiltIn decoration.
#[derive(Clone, Copy)]
struct Declared<'a> {
    module: &'a Module<'a>,
    decorated: &'a Decorated<'a>,
    name: BuiltIn,
    row: Row,
    /// The type of the variable, member or constant.
    ty: Type<'a>,
}

/// The BuiltIn decorations of `variable` and of the members of its block.
pub(super) fn of<'a>(
    m: &'a Module<'a>,
    variable: Variable<'a>,
) -> impl Iterator<Item = &'a Decorated<'a>> {
    let block = variable.data.without_arrays();
    let members = if block.has_built_in_member() {
        m.decorations(block.id)
    } else {
        &[]
    };
    m.decorations(variable.id)
        .iter()
        .chain(members)
        .filter(|decorated| decorated.kind == Decoration::BuiltIn)
}

pub(super) fn check_declarations(m: &Module) {
    let mut blocks = FxHashSet::default();
    for decorated in m
        .all_decorations()
        .iter()
        .filter(|decorated| decorated.kind == Decoration::BuiltIn)
    {
        let report = |result| m.report(decorated.inst, result);
        match BuiltIn(decorated.value()) {
            BuiltIn::WorkgroupSize => report(check_workgroup_size(m, decorated.target)),
            BuiltIn::VertexId if m.is_vulkan() => {
                report(fail!(
                    BUILT_IN_MODEL.vuid("BuiltIn-04668"),
                    "Vulkan has no VertexId: use VertexIndex"
                ));
            }
            _ => {}
        }
        let Some(built_in) = Declared::new(m, decorated).filter(|_| m.is_vulkan()) else {
            continue;
        };
        report(built_in.check_decorations());
        if built_in.row.arrayed == Models::NONE {
            report(built_in.check_type(false));
        }
        match Variable::named(m, decorated.target) {
            Some(variable) => report(built_in.check_storage_class(variable.storage)),
            None => _ = blocks.insert(decorated.target),
        }
    }
    for pointer in m
        .types()
        .filter(|ty| !blocks.is_empty() && ty.op == Op::TypePointer)
    {
        let block = pointer.pointee().without_arrays();
        let Some(storage) = pointer.storage.filter(|_| blocks.contains(&block.id)) else {
            continue;
        };
        for built_in in m
            .decorations(block.id)
            .iter()
            .filter_map(|decorated| Declared::new(m, decorated))
        {
            m.report(pointer.def(), built_in.check_storage_class(storage));
        }
    }
}

/// Checks the built-ins of `variable`, which `entry` uses.
pub(super) fn check_use(m: &Module, entry: &EntryPoint, variable: Variable) {
    for built_in in of(m, variable).filter_map(|decorated| Declared::new(m, decorated)) {
        let report = |result| m.report(built_in.decorated.inst, result);
        let model = built_in.check_model(entry, variable.storage);
        let exists = (built_in.row.inputs | built_in.row.outputs).contains(entry.model);
        report(model);
        if exists {
            report(built_in.check_requirements(entry));
        }
        if entry.model == ExecutionModel::MeshEXT && !matches!(built_in.row.mesh, Mesh::Nothing) {
            built_in.check_mesh(entry, variable);
        } else if built_in.row.arrayed != Models::NONE {
            report(built_in.check_type(built_in.row.arrayed.contains(entry.model)));
        }
    }
}

fn check_workgroup_size(m: &Module, id: u32) -> Check {
    if !m.is_vulkan()
        || m.entry_points
            .iter()
            .all(|entry| Models::WORKGROUP.contains(entry.model))
    {
        return Ok(());
    }
    let (mut pending, mut seen) = (vec![id], FxHashSet::default());
    while let Some(derived) = pending.pop() {
        for user in m.uses(derived) {
            let rule = move || {
                BUILT_IN_MODEL
                    .vuid("WorkgroupSize-WorkgroupSize-04425")
                    .at(user)
            };
            m.require_models(user, Models::WORKGROUP, "WorkgroupSize", rule)?;
            pending.extend(Some(user.id()).filter(|&id| user.op.is_constant() && seen.insert(id)));
        }
    }
    Ok(())
}

impl<'a> Declared<'a> {
    fn new(m: &'a Module<'a>, decorated: &'a Decorated<'a>) -> Option<Self> {
        let name =
            Some(BuiltIn(decorated.value())).filter(|_| decorated.kind == Decoration::BuiltIn)?;
        let ty = match (decorated.member, Variable::named(m, decorated.target)) {
            (Some(member), _) => m.ty(decorated.target).member(member),
            (None, Some(variable)) => variable.data,
            (None, None) => m.type_of(decorated.target),
        };
        Some(Self {
            module: m,
            decorated,
            name,
            row: Row::of(name).filter(|_| ty.exists())?,
            ty,
        })
    }

    #[cold]
    fn cite(&self, rule: Rule, number: u16) -> Citation {
        let citation = rule.about(self.decorated.target);
        if number == 0 {
            citation
        } else {
            citation.vuid(format_args!("{0}-{0}-{number:05}", self.name))
        }
    }

    /// Whether the variable, or the member, has the decoration `kind` too.
    fn has(&self, kind: Decoration) -> bool {
        let all = self.module.decorations(self.decorated.target);
        all.iter().any(|other| {
            other.kind == kind
                && other
                    .member
                    .is_none_or(|_| other.member == self.decorated.member)
        })
    }

    fn check_decorations(&self) -> Check {
        let Self {
            name,
            row,
            decorated,
            ..
        } = *self;
        let vuid = if name == BuiltIn::WorkgroupSize {
            row.vuids.storage
        } else {
            0
        };
        ensure!(
            row.can_be_member || decorated.member.is_none(),
            self.cite(DECORATION_TARGET, vuid),
            "{name} cannot be a member of a structure"
        );
        ensure!(
            !matches!(name, BuiltIn::TessLevelInner | BuiltIn::TessLevelOuter)
                || self.has(Decoration::Patch),
            BUILT_IN_REQUIREMENT
                .vuid("TessLevelInner-10880")
                .about(decorated.target),
            "{name} must be decorated with Patch too"
        );
        Ok(())
    }

    fn check_type(&self, may_be_arrayed: bool) -> Check {
        let Self {
            name,
            row: Row { shape, vuids, .. },
            ty,
            ..
        } = *self;
        let may_be_arrayed = may_be_arrayed && self.decorated.member.is_none();
        expect!(
            shape.fits(ty) || may_be_arrayed && ty.is_array() && shape.fits(ty.element()),
            self.cite(BUILT_IN_TYPE, vuids.shape),
            name,
            ty,
            "{shape}{}",
            if may_be_arrayed {
                ", or an array of that"
            } else {
                ""
            }
        );
        Ok(())
    }

    fn check_storage_class(&self, storage: StorageClass) -> Check {
        let Self { name, row, .. } = *self;
        let directions = [
            (StorageClass::Input, row.inputs),
            (StorageClass::Output, row.outputs),
        ];
        let allowed = directions
            .iter()
            .filter(|(_, models)| *models != Models::NONE)
            .map(|&(storage, _)| storage);
        ensure!(
            allowed.clone().any(|allowed| allowed == storage),
            self.cite(BUILT_IN_STORAGE_CLASS, row.vuids.storage),
            "{name} must be in {} storage, found {storage}",
            alternatives(allowed)
        );
        Ok(())
    }

    fn check_model(&self, entry: &EntryPoint, storage: StorageClass) -> Check {
        let (Self { name, row, .. }, model) = (*self, entry.model);
        let models = row.inputs | row.outputs;
        ensure!(
            models.contains(model),
            self.cite(BUILT_IN_MODEL, row.vuids.model),
            "{name} exists only in the {models} execution model, but the {model} entry point {} uses it",
            self.module.name(entry.id)
        );
        let (allowed, vuid, other) = match storage {
            StorageClass::Input => (row.inputs, row.vuids.input, StorageClass::Output),
            _ => (row.outputs, row.vuids.output, StorageClass::Input),
        };
        ensure!(
            allowed.contains(model) || self.check_storage_class(storage).is_err(),
            self.cite(BUILT_IN_STORAGE_CLASS, vuid),
            "in a {model} shader {name} must be in {other} storage, found {storage}"
        );
        Ok(())
    }

    fn check_requirements(&self, entry: &EntryPoint) -> Check {
        use Capability as C;
        let (m, name) = (self.module, self.name);
        let is_early = (Models::VERTEX | Models::TESSELLATION_EVALUATION).contains(entry.model);
        let (capabilities, vuid): (&[_], _) = match name {
            BuiltIn::Layer if is_early => (
                &[C::ShaderLayer, C::ShaderViewportIndexLayerEXT],
                "Layer-Layer-04273",
            ),
            BuiltIn::ViewportIndex if is_early => (
                &[C::ShaderViewportIndex, C::ShaderViewportIndexLayerEXT],
                "ViewportIndex-ViewportIndex-04405",
            ),
            BuiltIn::PrimitiveId if entry.model == ExecutionModel::Fragment => (
                &[
                    C::Geometry,
                    C::Tessellation,
                    C::MeshShadingEXT,
                    C::MeshShadingNV,
                ],
                "PrimitiveId-Fragment-04333",
            ),
            BuiltIn::FragDepth => {
                return self.check_mode(entry, ExecutionMode::DepthReplacing, 4216);
            }
            _ => return Ok(()),
        };
        ensure!(
            m.capabilities.contains_any(capabilities),
            BUILT_IN_REQUIREMENT.vuid(vuid),
            "{name} in a {} shader needs the {} capability",
            entry.model,
            alternatives(capabilities)
        );
        Ok(())
    }

    fn check_mode(&self, entry: &EntryPoint, mode: ExecutionMode, vuid: u16) -> Check {
        ensure!(
            self.module.has_mode(entry, mode),
            self.cite(BUILT_IN_REQUIREMENT, vuid),
            "the entry point {} uses {}, so it needs the {mode} execution mode",
            self.module.name(entry.id),
            self.name
        );
        Ok(())
    }

    fn check_mesh(&self, entry: &EntryPoint, variable: Variable) {
        let Self {
            module: m,
            decorated,
            name,
            row,
            ty,
        } = *self;
        let report = |result| m.report(decorated.inst, result);
        match row.mesh {
            Mesh::Nothing => {}
            Mesh::Indices {
                mode,
                mode_vuid,
                length,
            } => {
                report(self.check_mode(entry, mode, mode_vuid));
                report(self.check_length(entry, ty, length));
            }
            Mesh::PerPrimitive {
                decoration,
                shape,
                length,
                block_length,
            } => {
                let is_in_block = decorated.member.is_some()
                    && m.has_decoration(decorated.target, Decoration::Block);
                if !(row.shape.fits(ty.without_outer_array()) && (ty.is_array() || is_in_block)) {
                    let expected = format_args!("{} in a block, or an array of that", row.shape);
                    report(fail!(
                        self.cite(BUILT_IN_TYPE, shape),
                        "in a mesh shader {name} must be {expected}, found {ty}"
                    ));
                }
                if !self.has(Decoration::PerPrimitiveEXT)
                    && !variable.has(Decoration::PerPrimitiveEXT)
                {
                    let rule = self.cite(BUILT_IN_REQUIREMENT, decoration);
                    report(fail!(
                        rule,
                        "in a mesh shader {name} must be decorated with PerPrimitiveEXT too"
                    ));
                }
                report(self.check_length(
                    entry,
                    variable.data,
                    if ty.is_array() { length } else { block_length },
                ));
            }
        }
    }

    /// Checks that `array` has an element for each primitive.
    fn check_length(&self, entry: &EntryPoint, array: Type, vuid: u16) -> Check {
        let Some(mode) = self.module.mode(entry, ExecutionMode::OutputPrimitivesEXT) else {
            return Ok(());
        };
        ensure!(
            array.op != Op::TypeArray || array.count == 0 || array.count == mode.arg(2),
            self.cite(BUILT_IN_TYPE, vuid),
            "{} must have {} elements, as OutputPrimitivesEXT says, found {}",
            self.name,
            mode.arg(2),
            array.count
        );
        Ok(())
    }
}
