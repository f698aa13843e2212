//! Which pointers may overlap, and which memory can change.
//!
//! A host may bind one buffer or image at several bindings, as in-place kernels do, and front ends
//! write no `Aliased` for that. So all storage buffers, storage images, storage texel buffers and
//! physical pointers may be the same memory, except for those that are `Restrict`. Uniform buffers
//! and sampled images are not among them: Vulkan gives a shader no way to see its own writes there.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use spirvana_grammar::{BuiltIn, Capability, Decoration, MemoryAccess, Op, StorageClass};

use crate::views::{ImageType, Load};
use crate::{Id, Module, Options, PointerUse, Section};

/// The `Sampled` operand of an image type that is only ever sampled or fetched from.
const SAMPLED_ONLY: u32 = 1;

/// Answers questions about memory, and remembers what it learns of each variable.
///
/// One serves a whole pass. Its answers stay safe while the pass adds no write to a variable and
/// lets no further address escape. The default assumes nothing of the host.
#[derive(Default)]
pub struct Aliases {
    /// The user promises that only `Aliased` resources are bound twice.
    assumes_no_aliasing: bool,
    usages: FxHashMap<Id, Usage>,
    views: FxHashMap<Id, Views>,
    constant_variables: FxHashMap<Id, bool>,
    /// The views through which something may be written, once they were needed.
    changing_views: Option<FxHashSet<View>>,
}

/// What the whole module does with a variable.
#[derive(Clone, Copy, Default)]
struct Usage {
    /// It may be reached through a pointer that [`Module::pointer_root`] does not lead back to it.
    escapes: bool,
    /// It may be written, or is read in a way that expects writes from elsewhere.
    changes: bool,
}

/// Variables with a view in common may be the same memory.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum View {
    Binding {
        set: Option<u32>,
        binding: u32,
    },
    /// Memory that the host may also have bound elsewhere, or given the address of.
    HostMemory,
    /// Workgroup blocks all start at the same address.
    WorkgroupBlock,
}

/// All the views of one variable.
type Views = [Option<View>; 2];

impl Aliases {
    /// An analysis that takes the user's promises in `options` into account.
    pub fn new(options: &Options) -> Self {
        Self {
            assumes_no_aliasing: options.assume_no_aliasing,
            ..Self::default()
        }
    }

    /// Whether every load through `pointer` gives the same value, wherever in the invocation it
    /// runs. The load's own [`Module::effects`] must still be checked.
    pub fn is_constant(&mut self, module: &Module, pointer: Id) -> bool {
        use StorageClass as Class;
        let Some(class) = module.storage_class(pointer) else {
            return false;
        };
        if module.is_volatile_memory(pointer) || class == Class::Image {
            return false;
        }
        if matches!(
            class,
            Class::UniformConstant | Class::PushConstant | Class::ShaderRecordBufferKHR
        ) {
            return true;
        }
        let root = module.pointer_root(pointer);
        // Each access chain into an untyped variable brings a type, and decorations, of its own.
        if module.op(root) == Op::UntypedVariableKHR
            && module.memory_has(pointer, Decoration::Coherent)
        {
            return false;
        }
        if let Some(&known) = self.constant_variables.get(&root) {
            return known;
        }
        let is_constant =
            module.op(root).is_variable() && self.is_constant_variable(module, root, class);
        self.constant_variables.insert(root, is_constant);
        is_constant
    }

    fn is_constant_variable(&mut self, module: &Module, variable: Id, class: StorageClass) -> bool {
        use StorageClass as Class;
        match class {
            Class::Input => !is_changing_input(module, variable),
            Class::Function
            | Class::Private
            | Class::TaskPayloadWorkgroupEXT
            | Class::HitAttributeKHR => !self.usage(module, variable).changes,
            Class::Uniform | Class::StorageBuffer | Class::Workgroup => {
                !self.may_be_written(module, variable)
                    && !module.memory_has(variable, Decoration::Coherent)
                    && !self.has_changing_view(module, variable)
            }
            _ => false,
        }
    }

    /// Whether some location may be reached through both pointers.
    pub fn may_overlap(&mut self, module: &Module, first: Id, second: Id) -> bool {
        let Some(first_class) = module.storage_class(first) else {
            return false;
        };
        let Some(second_class) = module.storage_class(second) else {
            return false;
        };
        let are_resources = is_resource(first_class) && is_resource(second_class);
        let may_share_a_class = first_class == second_class
            || are_resources
            || reaches_other_classes(first_class)
            || reaches_other_classes(second_class);
        if !may_share_a_class {
            return false;
        }

        let first_root = module.pointer_root(first);
        let second_root = module.pointer_root(second);
        if first_root == second_root {
            return !self.paths_diverge(module, first_root, first, second);
        }

        // A texel pointer's root may be a local copy of the image, which names no resource.
        let names_its_memory = |root: Id| {
            module.op(root).is_variable()
                && (!are_resources || module.storage_class(root).is_some_and(is_resource))
        };
        match (names_its_memory(first_root), names_its_memory(second_root)) {
            (true, true) => self.share_a_view(module, first_root, second_root),
            (true, false) => are_resources || self.has_other_names(module, first_root),
            (false, true) => are_resources || self.has_other_names(module, second_root),
            (false, false) => !are_restricted_parameters(module, [first_root, second_root]),
        }
    }

    fn share_a_view(&mut self, module: &Module, first: Id, second: Id) -> bool {
        let first_views = self.views(module, first);
        let second_views = self.views(module, second);
        first_views
            .iter()
            .any(|view| view.is_some() && second_views.contains(view))
    }

    /// Whether a pointer of unknown origin may lead into `variable`.
    fn has_other_names(&mut self, module: &Module, variable: Id) -> bool {
        self.usage(module, variable).escapes || self.views(module, variable) != [None, None]
    }

    /// Whether constant indices lead from `root` to different parts.
    fn paths_diverge(&mut self, module: &Module, root: Id, first: Id, second: Id) -> bool {
        let Some(first_path) = module.indices_from(root, first) else {
            return false;
        };
        let Some(second_path) = module.indices_from(root, second) else {
            return false;
        };

        // Two descriptors of one array may be the same buffer, even at different offsets.
        let levels = module.descriptor_levels(root);
        let first_descriptor = first_path.iter().take(levels);
        let second_descriptor = second_path.iter().take(levels);
        if !first_descriptor.eq(second_descriptor)
            && self.views(module, root).contains(&Some(View::HostMemory))
        {
            return false;
        }

        let differ = |(&one, &other): (&Id, &Id)| {
            let values = module.constant_i64(one).zip(module.constant_i64(other));
            values.is_some_and(|(one, other)| one != other)
        };
        first_path.iter().zip(&second_path).any(differ)
            && module.stays_in_bounds(first)
            && module.stays_in_bounds(second)
    }

    fn usage(&mut self, module: &Module, variable: Id) -> Usage {
        *self
            .usages
            .entry(variable)
            .or_insert_with(|| Usage::of(module, variable))
    }

    /// Whether the resource or shared memory may be written through `variable`.
    fn may_be_written(&mut self, module: &Module, variable: Id) -> bool {
        if module.storage_class(variable) == Some(StorageClass::UniformConstant) {
            // The writes go through a loaded handle, which is not followed.
            is_storage_resource(module, variable)
                && !module.has_decoration(variable, Decoration::NonWritable)
        } else {
            self.usage(module, variable).changes
        }
    }

    /// Whether the memory of `variable` may be written under another name.
    fn has_changing_view(&mut self, module: &Module, variable: Id) -> bool {
        let changing = match self.changing_views.take() {
            Some(known) => known,
            None => self.find_changing_views(module),
        };
        let views = self.views(module, variable);
        let has_one = views.iter().flatten().any(|view| changing.contains(view));
        self.changing_views = Some(changing);
        has_one
    }

    fn find_changing_views(&mut self, module: &Module) -> FxHashSet<View> {
        let mut changing = FxHashSet::default();
        for global in module.section(Section::Globals) {
            if !module.op(global).is_variable() {
                continue;
            }
            let views = self.views(module, global);
            if views != [None, None] && self.may_be_written(module, global) {
                changing.extend(views.into_iter().flatten());
            }
        }
        // These reach the host's memory without a variable.
        if module.capabilities().contains_any(&[
            Capability::PhysicalStorageBufferAddresses,
            Capability::DescriptorHeapEXT,
            Capability::BindlessTextureNV,
        ]) {
            changing.insert(View::HostMemory);
        }
        changing
    }

    fn views(&mut self, module: &Module, variable: Id) -> Views {
        if module.is_private_memory(variable) {
            return [None, None];
        }
        let assumes_no_aliasing = self.assumes_no_aliasing;
        *self.views.entry(variable).or_insert_with(|| {
            [
                binding_view(module, variable),
                shared_view(module, variable, assumes_no_aliasing),
            ]
        })
    }
}

impl Usage {
    fn of(module: &Module, variable: Id) -> Self {
        let is_linked = module.has_decoration(variable, Decoration::LinkageAttributes);
        let mut usage = Self {
            escapes: is_linked,
            changes: is_linked,
        };
        let from_elsewhere = MemoryAccess::NonPrivatePointer | MemoryAccess::Volatile;
        for (found, kind) in module.pointer_uses(variable) {
            let expects_writes = Load::of(module, found.user)
                .is_some_and(|load| load.access.intersects(from_elsewhere));
            usage.escapes |= kind == PointerUse::Escapes;
            usage.changes |=
                matches!(kind, PointerUse::Escapes | PointerUse::Writes) || expects_writes;
        }
        usage
    }
}

fn binding_view(module: &Module, variable: Id) -> Option<View> {
    let binding = module.decoration_value(variable, Decoration::Binding)?;
    let set = module.decoration_value(variable, Decoration::DescriptorSet);
    Some(View::Binding { set, binding })
}

/// The view that `variable` has in common with variables at other bindings, or without any.
fn shared_view(module: &Module, variable: Id, assumes_no_aliasing: bool) -> Option<View> {
    let class = module.storage_class(variable)?;
    let is_aliased = module.has_decoration(variable, Decoration::Aliased);
    if class == StorageClass::Workgroup {
        // An untyped variable has no pointee, and is always a block.
        let is_block = module
            .pointee(variable)
            .is_none_or(|ty| module.has_decoration(ty, Decoration::Block));
        return (is_aliased || is_block).then_some(View::WorkgroupBlock);
    }
    let may_be_bound_twice = !assumes_no_aliasing
        && is_storage_resource(module, variable)
        && !is_restrict(module, variable);
    (is_resource(class) && (is_aliased || may_be_bound_twice)).then_some(View::HostMemory)
}

/// Whether `variable` is a kind of resource that shaders can write to.
fn is_storage_resource(module: &Module, variable: Id) -> bool {
    let resource = module
        .held_type(variable)
        .map(|ty| module.without_arrays(ty));
    match (module.storage_class(variable), resource) {
        (Some(StorageClass::StorageBuffer), _) => true,
        (Some(StorageClass::Uniform), Some(block)) => {
            module.has_decoration(block, Decoration::BufferBlock)
        }
        (Some(StorageClass::UniformConstant), Some(handle)) => {
            let is_storage_image = ImageType::of(module, handle).is_some_and(|image| {
                image.sampled != SAMPLED_ONLY && image.dim != spirvana_grammar::Dim::SubpassData
            });
            is_storage_image || module.op(handle) == Op::TypeTensorARM
        }
        _ => false,
    }
}

/// Whether all of `variable` is `Restrict`. glslang says so on each member of the block.
fn is_restrict(module: &Module, variable: Id) -> bool {
    if module.has_decoration(variable, Decoration::Restrict) {
        return true;
    }
    let Some(block) = module
        .held_type(variable)
        .map(|ty| module.without_arrays(ty))
    else {
        return false;
    };
    let mut restricted: SmallVec<[u32; 8]> = module
        .decorations(block)
        .filter(|found| found.kind == Decoration::Restrict)
        .filter_map(|found| found.member)
        .collect();
    restricted.sort_unstable();
    restricted.dedup();
    module.op(block) == Op::TypeStruct && restricted.len() == module.words(block).len()
}

/// Whether both `roots` are parameters, and one promises that nothing else reaches its memory.
fn are_restricted_parameters(module: &Module, roots: [Id; 2]) -> bool {
    let is_parameter = |&root: &Id| module.op(root) == Op::FunctionParameter;
    let is_restricted = |&root: &Id| module.has_decoration(root, Decoration::Restrict);
    roots.iter().all(is_parameter) && roots.iter().any(is_restricted)
}

/// Whether the input `variable` is a built-in that changes while an invocation runs.
fn is_changing_input(module: &Module, variable: Id) -> bool {
    let Some(built_in) = module.decoration_value(variable, Decoration::BuiltIn) else {
        return false;
    };
    match BuiltIn(built_in) {
        // Demoting changes the first, and reporting a hit the second.
        BuiltIn::HelperInvocation | BuiltIn::RayTmaxKHR => true,
        // A ray tracing invocation may move to another subgroup.
        BuiltIn::SMIDNV
        | BuiltIn::WarpIDNV
        | BuiltIn::SubgroupSize
        | BuiltIn::SubgroupLocalInvocationId
        | BuiltIn::SubgroupEqMask
        | BuiltIn::SubgroupGeMask
        | BuiltIn::SubgroupGtMask
        | BuiltIn::SubgroupLeMask
        | BuiltIn::SubgroupLtMask => module
            .capabilities()
            .contains_any(&[Capability::RayTracingKHR, Capability::RayTracingNV]),
        _ => false,
    }
}

/// Whether a pointer of this class can be cast from one of another.
fn reaches_other_classes(class: StorageClass) -> bool {
    matches!(
        class,
        StorageClass::Generic | StorageClass::DeviceOnlyALTERA | StorageClass::HostOnlyALTERA
    )
}

/// Whether the host may bind the same memory to pointers of this class and of other such classes.
fn is_resource(class: StorageClass) -> bool {
    matches!(
        class,
        StorageClass::Uniform
            | StorageClass::StorageBuffer
            | StorageClass::PhysicalStorageBuffer
            | StorageClass::Image
            | StorageClass::UniformConstant
    )
}

#[cfg(test)]
mod tests;
