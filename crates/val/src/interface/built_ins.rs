//! Holds built-ins to their rows in the table: where they are declared, and for each entry point
//! that uses them.

use rustc_hash::FxHashSet;
use spirvana_grammar::{BuiltIn, ExecutionMode, ExecutionModel};

use super::built_in_table::{Mesh, Row};
use super::mesh_built_ins;
use super::rules::*;
use crate::memory::Variable;
use crate::module::Decorated;
use crate::prelude::*;

/// One BuiltIn decoration.
#[derive(Clone, Copy)]
pub(super) struct Declared<'a> {
    pub module: &'a Module<'a>,
    pub decorated: &'a Decorated<'a>,
    pub name: BuiltIn,
    pub row: Row,
    /// The type of the variable, member or constant.
    pub ty: Type<'a>,
}

/// Checks what holds of a built-in even if nothing uses it.
pub(super) fn check_declarations(m: &Module) {
    if !m.is_vulkan() {
        return;
    }
    let mut blocks = SmallVec::<[u32; 4]>::new();
    for decorated in m.all_decorations() {
        if decorated.kind != Decoration::BuiltIn {
            continue;
        }
        let Some(built_in) = Declared::new(m, decorated) else {
            check_unlisted(m, decorated);
            continue;
        };
        if built_in.name == BuiltIn::WorkgroupSize {
            built_in.report(check_workgroup_size_uses(m, decorated.target));
        }
        built_in.report(built_in.check_decorations());
        if built_in.row.arrayed == Models::NONE {
            built_in.report(built_in.check_type(false));
        }
        match Variable::named(m, decorated.target) {
            Some(variable) => built_in.report(built_in.check_storage_class(variable.storage)),
            None if decorated.member.is_some() => blocks.push(decorated.target),
            None => {}
        }
    }
    if !blocks.is_empty() {
        check_pointers_to_blocks(m, &blocks);
    }
}

/// A member has no storage class of its own, but each pointer to one of `blocks` has. Those are
/// in ascending order.
fn check_pointers_to_blocks(m: &Module, blocks: &[u32]) {
    for pointer in m.types() {
        let Some(storage) = pointer.storage else {
            continue;
        };
        let block = pointer.pointee().without_arrays();
        if blocks.binary_search(&block.id).is_err() {
            continue;
        }
        for decorated in m.decorations(block.id) {
            if let Some(built_in) = Declared::new(m, decorated) {
                built_in.report_at(pointer.def(), built_in.check_storage_class(storage));
            }
        }
    }
}

/// Checks a BuiltIn that has no row, or whose target has no type.
fn check_unlisted(m: &Module, decorated: &Decorated) {
    let name = BuiltIn(decorated.value());
    let failure = |advice: &str| {
        fail!(
            BUILT_IN_MODEL.vuid("BuiltIn-04668"),
            "Vulkan has no {name} built-in{advice}"
        )
    };
    match name {
        BuiltIn::VertexId => m.report(decorated.inst, failure(": use VertexIndex")),
        BuiltIn::SamplerHeapEXT | BuiltIn::ResourceHeapEXT => {}
        // Vendors ship built-ins that the specification does not list.
        _ if Row::of(name).is_none() => m.warn(decorated.inst, || failure("")),
        _ => {}
    }
}

/// Checks the built-ins of `variable`, which `entry` uses.
pub(super) fn check_use(m: &Module, entry: &EntryPoint, variable: Variable) {
    for decorated in variable.built_ins() {
        let Some(built_in) = Declared::new(m, decorated) else {
            continue;
        };
        let row = built_in.row;
        built_in.check_stage(entry, variable.storage);
        if entry.model == ExecutionModel::MeshEXT && !matches!(row.mesh, Mesh::Nothing) {
            mesh_built_ins::check(&built_in, entry, variable);
        } else if row.arrayed != Models::NONE {
            built_in.report(built_in.check_type(row.arrayed.contains(entry.model)));
        }
        if built_in.name == BuiltIn::PrimitiveIndicesNV {
            m.warn(decorated.inst, || {
                mesh_built_ins::check_flat_indices(&built_in, entry)
            });
        }
        m.warn(decorated.inst, || built_in.check_volatile(entry, variable));
    }
}

/// Whether `built_in` can change while a shader of one of `models` runs. A ray tracing shader may
/// be moved to another subgroup whenever it calls another shader.
pub(crate) fn is_volatile_in(built_in: BuiltIn, models: Models) -> bool {
    match built_in {
        BuiltIn::RayTmaxKHR => models.intersects(Models::INTERSECTION),
        BuiltIn::SMIDNV
        | BuiltIn::WarpIDNV
        | BuiltIn::SubgroupSize
        | BuiltIn::SubgroupLocalInvocationId
        | BuiltIn::SubgroupEqMask
        | BuiltIn::SubgroupGeMask
        | BuiltIn::SubgroupGtMask
        | BuiltIn::SubgroupLeMask
        | BuiltIn::SubgroupLtMask => {
            models.intersects(Models::RAY_TRACING.without(Models::ANY_HIT))
        }
        _ => false,
    }
}

/// WorkgroupSize is a constant, so its uses and those of constants made from it must be followed.
fn check_workgroup_size_uses(m: &Module, id: u32) -> Check {
    let mut models = m.entry_points.iter().map(|entry| entry.model);
    if models.all(|model| Models::WORKGROUP.contains(model)) {
        return Ok(());
    }
    let mut pending = vec![id];
    let mut seen = FxHashSet::default();
    while let Some(derived) = pending.pop() {
        for user in m.uses(derived) {
            let rule = move || {
                BUILT_IN_MODEL
                    .vuid("WorkgroupSize-WorkgroupSize-04425")
                    .at(user)
            };
            m.require_models(user, Models::WORKGROUP, "WorkgroupSize", rule)?;
            if user.op.is_constant() && seen.insert(user.id()) {
                pending.push(user.id());
            }
        }
    }
    Ok(())
}

impl<'a> Declared<'a> {
    fn new(m: &'a Module<'a>, decorated: &'a Decorated<'a>) -> Option<Self> {
        if decorated.kind != Decoration::BuiltIn {
            return None;
        }
        let name = BuiltIn(decorated.value());
        let ty = match (decorated.member, Variable::named(m, decorated.target)) {
            (Some(member), _) => m.ty(decorated.target).member(member),
            (None, Some(variable)) => variable.data,
            (None, None) => m.type_of(decorated.target),
        };
        let row = Row::of(name)?;
        ty.exists().then_some(Self {
            module: m,
            decorated,
            name,
            row,
            ty,
        })
    }

    pub fn report(&self, result: Check) {
        self.report_at(self.decorated.inst, result);
    }

    fn report_at(&self, inst: Instruction, result: Check) {
        if self.row.only_warns {
            self.module.warn(inst, || result);
        } else {
            self.module.report(inst, result);
        }
    }

    /// `rule`, with the VUID of this built-in that ends in `number`, or with none for zero.
    #[cold]
    pub fn cite(&self, rule: Rule, number: u16) -> Citation {
        let citation = rule.about(self.decorated.target);
        let name = self.name;
        match (name, number) {
            (_, 0) => citation,
            (BuiltIn::WorkgroupSize, 10635) => {
                citation.vuid("WorkgroupSize-TileShadingRateQCOM-10635")
            }
            _ => citation.vuid(format_args!("{name}-{name}-{number:05}")),
        }
    }

    /// Whether the variable, or the member, has the decoration `kind` too.
    pub fn has(&self, kind: Decoration) -> bool {
        let Decorated { target, member, .. } = *self.decorated;
        let on_member = member.and_then(|at| self.module.member_decoration(target, at, kind));
        on_member.is_some() || self.module.has_decoration(target, kind)
    }

    fn check_decorations(&self) -> Check {
        const WORKGROUP_SIZE_IS_CONSTANT: u16 = 4426;
        let name = self.name;
        let vuid = if name == BuiltIn::WorkgroupSize {
            WORKGROUP_SIZE_IS_CONSTANT
        } else {
            0
        };
        ensure!(
            self.row.can_be_member || self.decorated.member.is_none(),
            self.cite(DECORATION_TARGET, vuid),
            "{name} cannot be a member of a structure"
        );
        let is_level = matches!(name, BuiltIn::TessLevelInner | BuiltIn::TessLevelOuter);
        ensure!(
            !is_level || self.has(Decoration::Patch),
            BUILT_IN_REQUIREMENT
                .vuid("TessLevelInner-10880")
                .about(self.decorated.target),
            "{name} must be decorated with Patch too"
        );
        if let Some(vuid) = self.row.vuids.per_view {
            ensure!(
                self.has(Decoration::PerViewNV),
                self.cite(BUILT_IN_REQUIREMENT, vuid),
                "{name} must be decorated with PerViewNV too"
            );
        }
        Ok(())
    }

    /// With `is_arrayed_stage`, a variable may have an outer array for vertices or primitives.
    fn check_type(&self, is_arrayed_stage: bool) -> Check {
        const MOST_VIEWS: u32 = 32;
        const FITS_THE_VIEWS: u16 = 4415;
        let Self { name, ty, .. } = *self;
        let shape = self.row.shape;
        let may_be_arrayed = is_arrayed_stage && self.decorated.member.is_none();
        let is_arrayed = may_be_arrayed && ty.is_array() && shape.fits(ty.element());
        expect!(
            is_arrayed || shape.fits(ty),
            self.cite(BUILT_IN_TYPE, self.row.vuids.shape),
            name,
            ty,
            "{shape}{}",
            if may_be_arrayed {
                ", or an array of that"
            } else {
                ""
            }
        );
        if name == BuiltIn::ViewportMaskPerViewNV {
            let views = if is_arrayed { ty.element() } else { ty }.count;
            ensure!(
                views <= MOST_VIEWS,
                self.cite(BUILT_IN_TYPE, FITS_THE_VIEWS),
                "{name} can have {MOST_VIEWS} elements at most, found {views}"
            );
        }
        Ok(())
    }

    /// Whether some stage has it in `storage`.
    fn can_be_in(&self, storage: StorageClass) -> bool {
        self.row.stages_with(storage) != Models::NONE
    }

    fn check_storage_class(&self, storage: StorageClass) -> Check {
        let directions = [StorageClass::Input, StorageClass::Output].into_iter();
        ensure!(
            self.can_be_in(storage),
            self.cite(BUILT_IN_STORAGE_CLASS, self.row.vuids.storage),
            "{} must be in {} storage, found {storage}",
            self.name,
            alternatives(directions.filter(|&direction| self.can_be_in(direction)))
        );
        Ok(())
    }

    fn check_stage(&self, entry: &EntryPoint, storage: StorageClass) {
        let model = self.check_model(entry);
        if model.is_ok() {
            self.report(self.check_direction(entry, storage));
            self.report(self.check_requirements(entry));
        } else if self.row.tolerated.contains(entry.model) {
            self.module.warn(self.decorated.inst, || model);
        } else {
            self.report(model);
        }
    }

    fn check_model(&self, entry: &EntryPoint) -> Check {
        let models = self.row.inputs | self.row.outputs;
        ensure!(
            models.contains(entry.model),
            self.cite(BUILT_IN_MODEL, self.row.vuids.model),
            "{} exists only in the {models} execution model, but the {} entry point {} uses it",
            self.name,
            entry.model,
            self.module.name(entry.id)
        );
        Ok(())
    }

    fn check_direction(&self, entry: &EntryPoint, storage: StorageClass) -> Check {
        // A storage class that no stage allows is reported with the declaration.
        if !self.can_be_in(storage) {
            return Ok(());
        }
        let (vuid, other) = match storage {
            StorageClass::Input => (self.row.vuids.input, StorageClass::Output),
            _ => (self.row.vuids.output, StorageClass::Input),
        };
        ensure!(
            self.row.stages_with(storage).contains(entry.model),
            self.cite(BUILT_IN_STORAGE_CLASS, vuid),
            "in a {} shader {} must be in {other} storage, found {storage}",
            entry.model,
            self.name
        );
        Ok(())
    }

    fn check_requirements(&self, entry: &EntryPoint) -> Check {
        use Capability as C;
        const REPLACES_DEPTH: u16 = 4216;
        let name = self.name;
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
                return self.check_mode(entry, ExecutionMode::DepthReplacing, REPLACES_DEPTH);
            }
            _ => return Ok(()),
        };
        ensure!(
            self.module.capabilities.contains_any(capabilities),
            BUILT_IN_REQUIREMENT.vuid(vuid),
            "{name} in a {} shader needs the {} capability",
            entry.model,
            alternatives(capabilities)
        );
        Ok(())
    }

    pub fn check_mode(&self, entry: &EntryPoint, mode: ExecutionMode, vuid: u16) -> Check {
        ensure!(
            self.module.has_mode(entry, mode),
            self.cite(BUILT_IN_REQUIREMENT, vuid),
            "the entry point {} uses {}, so it needs the {mode} execution mode",
            self.module.name(entry.id),
            self.name
        );
        Ok(())
    }

    /// Under the Vulkan memory model, each load says so instead.
    fn check_volatile(&self, entry: &EntryPoint, variable: Variable) -> Check {
        ensure!(
            !is_volatile_in(self.name, Models::of(entry.model))
                || self.module.has(Capability::VulkanMemoryModel)
                || self.has(Decoration::Volatile)
                || variable.has(Decoration::Volatile),
            BUILT_IN_VOLATILE
                .vuid("VulkanMemoryModel-04678")
                .about(variable.id),
            "{} can change while a {} shader runs, so {variable} must be Volatile",
            self.name,
            entry.model
        );
        Ok(())
    }
}
