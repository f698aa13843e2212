//! Which pointers may overlap, and which memory can change.

use rustc_hash::{FxHashMap, FxHashSet};
use spirvana_grammar::{BuiltIn, Capability, Decoration, MemoryAccess, Op, StorageClass};

use crate::views::{ImageType, Load};
use crate::{Id, Module, PointerUse, Section};

/// Answers questions about memory, and remembers what it learns of each variable. One serves a whole pass. Its
/// answers stay safe while the pass adds no write to a variable and lets no further address escape.
#[derive(Default)]
pub struct Aliases {
    usages: FxHashMap<Id, Usage>,
    constant_variables: FxHashMap<Id, bool>,
    changing_views: Option<FxHashSet<View>>,
}

/// What the whole module does with a variable.
#[derive(Clone, Copy, Default)]
struct Usage {
    escapes: bool,
    /// It may be written, or is read in a way that expects writes from elsewhere.
    changes: bool,
}

/// Variables with a view in common may be the same memory.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum View {
    Binding { set: Option<u32>, binding: u32 },
    AliasedResource,
    AliasedWorkgroup,
}

impl Aliases {
    /// Whether `variable` may be reached through a pointer that [`Module::pointer_root`] does not lead back to it.
    fn escapes(&mut self, module: &Module, variable: Id) -> bool {
        self.usage(module, variable).escapes
    }

    /// Whether every load through `pointer` gives the same value, wherever in the invocation it runs. The load's
    /// own [`Module::effects`] must still be checked.
    pub fn is_constant(&mut self, module: &Module, pointer: Id) -> bool {
        use StorageClass as Class;
        let (root, Some(class)) = (module.pointer_root(pointer), module.storage_class(pointer))
        else {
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
        // Each access chain into an untyped variable brings a type of its own.
        if module.op(root) == Op::UntypedVariableKHR
            && module.memory_has(pointer, Decoration::Coherent)
        {
            return false;
        }
        if let Some(&known) = self.constant_variables.get(&root) {
            return known;
        }
        let is_constant = module.op(root).is_variable()
            && match class {
                Class::Input => !is_changing_input(module, root),
                Class::Function
                | Class::Private
                | Class::TaskPayloadWorkgroupEXT
                | Class::HitAttributeKHR => !self.usage(module, root).changes,
                Class::Uniform | Class::StorageBuffer | Class::Workgroup => {
                    !self.may_be_written(module, root)
                        && !module.memory_has(root, Decoration::Coherent)
                        && !self.has_changing_view(module, root)
                }
                _ => false,
            };
        self.constant_variables.insert(root, is_constant);
        is_constant
    }

    /// Whether some location may be reached through both pointers.
    pub fn may_overlap(&mut self, module: &Module, a: Id, b: Id) -> bool {
        let (Some(class_a), Some(class_b)) = (module.storage_class(a), module.storage_class(b))
        else {
            return false;
        };
        let are_resources = is_resource(class_a) && is_resource(class_b);
        if class_a != class_b
            && !are_resources
            && ![class_a, class_b].into_iter().any(reaches_other_classes)
        {
            return false;
        }
        let (root_a, root_b) = (module.pointer_root(a), module.pointer_root(b));
        if root_a == root_b {
            return !paths_diverge(module, root_a, a, b);
        }
        // A texel pointer's root may be a local copy of the image.
        let is_declared =
            |root, class| module.op(root).is_variable() && (!are_resources || is_resource(class));
        let [declared_a, declared_b] = [root_a, root_b].map(|root| {
            is_declared(
                root,
                module.storage_class(root).unwrap_or(StorageClass::Generic),
            )
        });
        match (declared_a, declared_b) {
            (true, true) => {
                views(module, root_a).any(|view| views(module, root_b).any(|other| other == view))
            }
            (true, false) | (false, true) => {
                let variable = if declared_a { root_a } else { root_b };
                are_resources
                    || self.escapes(module, variable)
                    || views(module, variable).next().is_some()
            }
            (false, false) => {
                let are_parameters = [root_a, root_b]
                    .iter()
                    .all(|&root| module.op(root) == Op::FunctionParameter);
                !(are_parameters
                    && [root_a, root_b]
                        .iter()
                        .any(|&root| module.has_decoration(root, Decoration::Restrict)))
            }
        }
    }

    fn usage(&mut self, module: &Module, variable: Id) -> Usage {
        *self.usages.entry(variable).or_insert_with(|| {
            let is_linked = module.has_decoration(variable, Decoration::LinkageAttributes);
            let mut usage = Usage {
                escapes: is_linked,
                changes: is_linked,
            };
            for (found, kind) in module.pointer_uses(variable) {
                let is_shared = |load: Load| {
                    load.access
                        .intersects(MemoryAccess::NonPrivatePointer | MemoryAccess::Volatile)
                };
                usage.escapes |= kind == PointerUse::Escapes;
                usage.changes |= matches!(kind, PointerUse::Escapes | PointerUse::Writes)
                    || Load::of(module, found.user).is_some_and(is_shared);
            }
            usage
        })
    }

    /// Whether the resource or shared memory may be written through `variable`.
    fn may_be_written(&mut self, module: &Module, variable: Id) -> bool {
        let ty = module.without_arrays(module.pointee(variable).unwrap_or_default());
        match module.storage_class(variable) {
            Some(StorageClass::UniformConstant) => {
                ImageType::of(module, ty).is_some_and(|image| image.sampled != 1)
                    && !module.has_decoration(variable, Decoration::NonWritable)
            }
            _ => self.usage(module, variable).changes,
        }
    }

    fn has_changing_view(&mut self, module: &Module, variable: Id) -> bool {
        let changing = self.changing_views.take().unwrap_or_else(|| {
            let variables = module
                .section(Section::Globals)
                .filter(|&id| module.op(id).is_variable());
            let viewed = variables.filter(|&id| views(module, id).next().is_some());
            let written = viewed
                .filter(|&id| self.may_be_written(module, id))
                .flat_map(|id| views(module, id));
            let has_addresses = module.has_capability(Capability::PhysicalStorageBufferAddresses);
            written
                .chain(has_addresses.then_some(View::AliasedResource))
                .collect()
        });
        let found = views(module, variable).any(|view| changing.contains(&view));
        self.changing_views = Some(changing);
        found
    }
}

/// Demoting and reporting a hit each change a built-in, and a ray tracing invocation may move to another subgroup.
fn is_changing_input(module: &Module, variable: Id) -> bool {
    use BuiltIn as B;
    match module
        .decoration_value(variable, Decoration::BuiltIn)
        .map(BuiltIn)
    {
        Some(B::HelperInvocation | B::RayTmaxKHR) => true,
        Some(
            B::SMIDNV
            | B::WarpIDNV
            | B::SubgroupSize
            | B::SubgroupLocalInvocationId
            | B::SubgroupEqMask
            | B::SubgroupGeMask
            | B::SubgroupGtMask
            | B::SubgroupLeMask
            | B::SubgroupLtMask,
        ) => module
            .capabilities()
            .contains_any(&[Capability::RayTracingKHR, Capability::RayTracingNV]),
        _ => false,
    }
}

fn reaches_other_classes(class: StorageClass) -> bool {
    matches!(
        class,
        StorageClass::Generic | StorageClass::DeviceOnlyALTERA | StorageClass::HostOnlyALTERA
    )
}

/// Whether the host may bind the same memory to pointers of this class and of other such classes.
fn is_resource(class: StorageClass) -> bool {
    use StorageClass as Class;
    matches!(
        class,
        Class::Uniform
            | Class::StorageBuffer
            | Class::PhysicalStorageBuffer
            | Class::Image
            | Class::UniformConstant
    )
}

fn views(module: &Module, variable: Id) -> impl Iterator<Item = View> + use<> {
    let set = module.decoration_value(variable, Decoration::DescriptorSet);
    let binding = module
        .decoration_value(variable, Decoration::Binding)
        .map(|binding| View::Binding { set, binding });
    let is_aliased = module.has_decoration(variable, Decoration::Aliased);
    let aliased = match module.storage_class(variable) {
        Some(StorageClass::Workgroup) => {
            let is_block = module
                .pointee(variable)
                .is_none_or(|ty| module.has_decoration(ty, Decoration::Block));
            (is_aliased || is_block).then_some(View::AliasedWorkgroup)
        }
        class => (is_aliased && class.is_some_and(is_resource)).then_some(View::AliasedResource),
    };
    binding.into_iter().chain(aliased)
}

/// Whether constant indices lead from `root` to different parts.
fn paths_diverge(module: &Module, root: Id, a: Id, b: Id) -> bool {
    let (Some(path_a), Some(path_b)) = (module.indices_from(root, a), module.indices_from(root, b))
    else {
        return false;
    };
    // Two descriptors of one array may be the same buffer, even at different offsets.
    let levels = module.descriptor_levels(root);
    if module.has_decoration(root, Decoration::Aliased)
        && !path_a.iter().take(levels).eq(path_b.iter().take(levels))
    {
        return false;
    }
    let differ = |(&a, &b): (&Id, &Id)| {
        module
            .constant_i64(a)
            .zip(module.constant_i64(b))
            .is_some_and(|(a, b)| a != b)
    };
    path_a.iter().zip(&path_b).any(differ) && module.stays_in_bounds(a) && module.stays_in_bounds(b)
}
