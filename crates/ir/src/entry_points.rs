//! What a module declares to the outside: capabilities, extensions, entry points and exports.
//!
//! What another stage or the host sees is read from the entry points' interface lists as they were
//! loaded, never from the code. Vulkan counts a listed variable as statically used, so a pass may
//! remove the last instruction that names one without switching anything off.

use std::borrow::Cow;

use spirvana_core::strings;
use spirvana_grammar::{
    BuiltIn, Capability, Decoration, ExecutionModel, ExtSet, Extension, LinkageType, Op,
    StorageClass,
};

use crate::views::{EntryPoint, Mode, ModuleModel, Variable};
use crate::{Arg, Function, Id, Ids, Module, Options, Section, args};

/// Where `OpEntryPoint` has its name.
const NAME: usize = EntryPoint::FUNCTION + 1;

impl Module {
    /// Whether `capability` is declared or implied.
    #[inline]
    pub fn has_capability(&self, capability: Capability) -> bool {
        self.capabilities.contains(capability)
    }

    /// Declares `capability`, unless it is declared or implied.
    pub fn require_capability(&mut self, capability: Capability) {
        if !self.has_capability(capability) {
            self.add(
                Section::Capabilities,
                Op::Capability,
                Id::NONE,
                args![capability.0],
            );
        }
    }

    /// The `OpExtension` that declares `extension`.
    #[doc(hidden)]
    pub fn extension(&self, extension: Extension) -> Option<Id> {
        self.section(Section::Extensions)
            .find(|&id| strings::bytes(self.words(id)) == extension.name().as_bytes())
    }

    /// Declares `extension`, unless it is declared.
    pub fn require_extension(&mut self, extension: Extension) {
        if self.extension(extension).is_none() {
            self.add_string_inst(Section::Extensions, Op::Extension, extension.name());
        }
    }

    /// The `OpExtInstImport` of `set`, found or else added.
    #[doc(hidden)]
    pub fn import(&mut self, set: ExtSet) -> Id {
        match self.imports.iter().find(|(_, imported)| *imported == set) {
            Some(&(import, _)) => import,
            None => self.add_string_inst(Section::Imports, Op::ExtInstImport, set.import_name()),
        }
    }

    /// Adds an instruction whose only operand is `text`.
    #[doc(hidden)]
    pub fn add_string_inst(&mut self, section: Section, op: Op, text: &str) -> Id {
        self.add(
            section,
            op,
            Id::NONE,
            strings::encode(text.as_bytes()).map(Arg::from),
        )
    }

    /// The addressing and memory models.
    #[doc(hidden)]
    pub fn model(&self) -> Option<ModuleModel> {
        self.section(Section::MemoryModel)
            .find_map(|id| ModuleModel::of(self, id))
    }

    /// Each `OpEntryPoint`.
    pub fn entry_points(&self) -> impl Iterator<Item = (Id, EntryPoint)> + Clone {
        self.section(Section::EntryPoints)
            .filter_map(|id| Some((id, EntryPoint::of(self, id)?)))
    }

    /// The name of an `OpEntryPoint`.
    #[doc(hidden)]
    pub fn entry_point_name(&self, entry_point: Id) -> Cow<'_, str> {
        self.string(entry_point, NAME)
    }

    /// The variables that an `OpEntryPoint` lists.
    pub fn interface(&self, entry_point: Id) -> Ids<'_> {
        let name_and_rest = &self.words(entry_point)[NAME..];
        let name_length = strings::word_count(name_and_rest).unwrap_or(name_and_rest.len());
        Ids(name_and_rest).after(name_length)
    }

    /// Has an `OpEntryPoint` list exactly `variables`.
    pub fn set_interface(&mut self, entry_point: Id, variables: &[Id]) {
        let listed = self.interface(entry_point);
        if listed.iter().eq(variables.iter().copied()) {
            return;
        }
        let list_start = self.words(entry_point).len() - listed.len();
        let mut args: Vec<Arg> = self.args(entry_point).take(list_start).collect();
        args.extend(variables.iter().copied().map(Arg::from));
        self.set_args(entry_point, args);
    }

    /// Each `OpEntryPoint` that lists `variable`.
    #[doc(hidden)]
    pub fn entry_points_listing(&self, variable: Id) -> impl Iterator<Item = Id> + Clone {
        self.weak_uses(variable)
            .map(|found| found.user)
            .filter(|&user| self.op(user) == Op::EntryPoint)
    }

    /// The execution modes of the entry points at `function`.
    #[doc(hidden)]
    pub fn modes(&self, function: Function) -> impl Iterator<Item = Mode<'_>> + Clone {
        self.users(self.definition(function))
            .filter_map(|user| Mode::of(self, user))
    }

    /// Whether `variable` has an effect even if no code names it.
    #[doc(hidden)]
    #[inline]
    pub fn is_used_implicitly(&self, variable: Id) -> bool {
        let Some(Variable { class, initializer }) = Variable::of(self, variable) else {
            return false;
        };
        match class {
            // `SPV_NV_ray_tracing` names these by their location.
            StorageClass::RayPayloadKHR | StorageClass::CallableDataKHR => {
                self.has_capability(Capability::RayTracingNV)
            }
            StorageClass::Input => {
                let is_passed_through = self
                    .has_capability(Capability::GeometryShaderPassthroughNV)
                    && self.memory_has(variable, Decoration::PassthroughNV);
                is_passed_through || self.switches_on_sample_shading(variable)
            }
            StorageClass::Output => {
                initializer.is_some() && self.entry_points_listing(variable).next().is_some()
            }
            _ => false,
        }
    }

    /// Whether a fragment shader runs once for each sample because it lists the input `variable`.
    fn switches_on_sample_shading(&self, variable: Id) -> bool {
        let is_per_sample = matches!(
            self.built_in(variable),
            Some(BuiltIn::SampleId | BuiltIn::SamplePosition)
        ) || self.memory_has(variable, Decoration::Sample);
        is_per_sample
            && self
                .entry_points_listing(variable)
                .filter_map(|entry_point| EntryPoint::of(self, entry_point))
                .any(|entry_point| entry_point.model == ExecutionModel::Fragment)
    }

    /// The built-in that `variable` as a whole is.
    fn built_in(&self, variable: Id) -> Option<BuiltIn> {
        self.decoration_value(variable, Decoration::BuiltIn)
            .map(BuiltIn)
    }

    /// Whether the entry points that list `variable` must go on listing it when no code names it.
    #[doc(hidden)]
    pub fn must_stay_listed(&self, variable: Id, options: &Options) -> bool {
        self.is_used_implicitly(variable)
            || options.preserve_interface && self.is_seen_outside(variable)
    }

    /// Whether another stage or the host can see the global `variable`.
    fn is_seen_outside(&self, variable: Id) -> bool {
        use StorageClass as Class;
        match self.storage_class(variable) {
            None | Some(Class::Private | Class::Workgroup) => false,
            // The host has no way to name a resource that has none of these. Front ends leave such
            // variables for empty constant buffers and unused counters.
            Some(Class::Uniform | Class::UniformConstant | Class::StorageBuffer) => [
                Decoration::Binding,
                Decoration::Location,
                Decoration::BuiltIn,
            ]
            .into_iter()
            .any(|kind| self.has_decoration(variable, kind)),
            Some(_) => true,
        }
    }

    /// Whether `variable` is an output that a pipeline may need to find, whatever its value is.
    ///
    /// The next stage's inputs need a match for each location, and transform feedback captures its
    /// outputs. Of the built-ins, only the point size and the primitive id are ever required.
    #[doc(hidden)]
    pub fn is_expected_output(&self, variable: Id) -> bool {
        if self.storage_class(variable) != Some(StorageClass::Output) {
            return false;
        }
        match self.built_in(variable) {
            None | Some(BuiltIn::PointSize | BuiltIn::PrimitiveId) => true,
            Some(_) => self.has_decoration(variable, Decoration::Offset),
        }
    }

    /// Whether, in `stage`, the input or output `variable` is an array with an element for each
    /// vertex or primitive.
    #[doc(hidden)]
    pub fn is_per_vertex(&self, variable: Id, stage: ExecutionModel) -> bool {
        spirvana_interface::is_per_vertex(self, variable.word(), stage)
    }

    /// Whether other modules can link to the function or variable `id`.
    #[doc(hidden)]
    pub fn is_exported(&self, id: Id) -> bool {
        let linkage = self
            .decoration(id, Decoration::LinkageAttributes)
            .and_then(|found| found.parameters.last());
        linkage.is_some_and(|&kind| LinkageType(kind) != LinkageType::Import)
    }
}
