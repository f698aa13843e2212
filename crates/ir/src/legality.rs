//! What Vulkan does not take of a front end's code.
//!
//! HLSL treats textures and buffers as values, and lets a texel offset be any expression. A front
//! end writes that down as it stands, and relies on the optimiser to find which resource or which
//! constant is meant. The passes that do so, and the one that reports what is left, all ask here.

use smallvec::SmallVec;
use spirvana_grammar::{Capability, Class, ImageOperands, Op, StorageClass, Version, views};

use crate::views::Store;
use crate::{Arg, Context, Id, IdSet, Module, Section, Type};

/// One thing that keeps a module from being legal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Illegal {
    /// An operand that must be a constant, and is computed.
    Computed(ConstantOperand),
    /// A phi or `OpSelect` that chooses between resources.
    Choice(Id),
    /// A Function or Private variable that holds a resource.
    Variable(Id),
}

impl Illegal {
    /// The value that has to be found out.
    pub fn value(self) -> Id {
        match self {
            Self::Computed(operand) => operand.value,
            Self::Choice(value) | Self::Variable(value) => value,
        }
    }
}

/// An operand that must be a constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ConstantOperand {
    /// The instruction that has it.
    pub user: Id,
    /// What it is now.
    pub value: Id,
    /// What a message calls it.
    pub role: &'static str,
}

/// The rules for one module.
pub struct Legality {
    /// The arrays and structs that have a resource somewhere inside.
    holders: IdSet,
    allows_computed_offsets: bool,
}

impl Legality {
    /// Reads the module's types.
    pub fn new(module: &Module, context: &Context) -> Self {
        let mut holders = IdSet::new(module);
        let mut pending: Vec<Id> = module
            .section(Section::Globals)
            .filter(|&ty| module.op(ty).is_type() && is_handle_or_logical_pointer(module, ty))
            .collect();
        while let Some(part) = pending.pop() {
            for whole in module.users(part) {
                let is_aggregate = matches!(module.op(whole), Op::TypeArray | Op::TypeStruct);
                if is_aggregate && holders.insert(whole) {
                    pending.push(whole);
                }
            }
        }
        Self {
            holders,
            allows_computed_offsets: context.allows_computed_offsets,
        }
    }

    /// All that is illegal, in the order of the module. A kernel has none of these rules.
    pub fn find(&self, module: &Module) -> Vec<Illegal> {
        let mut found = Vec::new();
        if !module.has_capability(Capability::Shader) {
            return found;
        }
        for id in module.section(Section::Globals) {
            if self.is_resource_variable(module, id) {
                found.push(Illegal::Variable(id));
            }
        }
        for function in module.bodies() {
            for id in module.body(function) {
                if self.is_resource_variable(module, id) {
                    found.push(Illegal::Variable(id));
                } else if matches!(module.op(id), Op::Phi | Op::Select) {
                    if self.is_resource(module, module.ty(id)) {
                        found.push(Illegal::Choice(id));
                    }
                } else {
                    let computed = self.computed_operands(module, id);
                    found.extend(computed.into_iter().map(Illegal::Computed));
                }
            }
        }
        found
    }

    /// Whether `ty` is or holds an image, a sampler, or a pointer that is no ordinary value.
    pub fn is_resource(&self, module: &Module, ty: Id) -> bool {
        self.holders.contains(ty) || is_handle_or_logical_pointer(module, ty)
    }

    fn is_resource_variable(&self, module: &Module, id: Id) -> bool {
        module.op(id) == Op::Variable
            && module.is_private_memory(id)
            && module
                .pointee(id)
                .is_some_and(|held| self.is_resource(module, held))
    }

    /// The operands of `user` that must be constants, and are not.
    pub fn computed_operands(&self, module: &Module, user: Id) -> SmallVec<[ConstantOperand; 2]> {
        let mut computed = SmallVec::new();
        let mut require = |position: usize, role: &'static str| {
            let value = module.operands(user).get(position);
            if let Some(value) = value.filter(|&value| !module.op(value).is_constant()) {
                computed.push(ConstantOperand { user, value, role });
            }
        };
        let op = module.op(user);
        let has_fixed_lanes = module.version() < Version::V1_5;
        match op {
            Op::ImageGather | Op::ImageSparseGather => {
                require(views::ImageGather::COMPONENT, "component");
            }
            Op::GroupNonUniformBroadcast if has_fixed_lanes => {
                require(views::GroupNonUniformBroadcast::INVOCATION_ID, "lane");
            }
            Op::GroupNonUniformQuadBroadcast if has_fixed_lanes => {
                require(views::GroupNonUniformQuadBroadcast::INDEX, "lane");
            }
            Op::GroupNonUniformQuadSwap => {
                require(views::GroupNonUniformQuadSwap::DIRECTION, "direction");
            }
            _ => {}
        }
        if op.info().class == Class::Image
            && let Some((kind, position)) = texel_offset(module, user)
        {
            let may_be_computed =
                kind == ImageOperands::Offset && (op.is_gather() || self.allows_computed_offsets);
            if !may_be_computed {
                require(position, "texel offset");
            }
        }
        computed
    }
}

/// Which kind of texel offset the image instruction `id` has, and at which position.
fn texel_offset(module: &Module, id: Id) -> Option<(ImageOperands, usize)> {
    use ImageOperands as Mask;
    let mask_position = module
        .args(id)
        .position(|arg| matches!(arg, Arg::Literal(_)))?;
    let mask = Mask(module.words(id)[mask_position]);
    // An instruction has at most one of these, and only the level of detail comes before it.
    let kind = [Mask::ConstOffset, Mask::Offset, Mask::ConstOffsets]
        .into_iter()
        .find(|&kind| mask.contains(kind))?;
    let earlier = usize::from(mask.contains(Mask::Bias))
        + usize::from(mask.contains(Mask::Lod))
        + 2 * usize::from(mask.contains(Mask::Grad));
    Some((kind, mask_position + 1 + earlier))
}

fn is_handle_or_logical_pointer(module: &Module, ty: Id) -> bool {
    match module.op(ty) {
        Op::TypeImage
        | Op::TypeSampler
        | Op::TypeSampledImage
        | Op::TypeAccelerationStructureKHR => !module.suits_phi(ty),
        _ => match module.type_info(ty) {
            Type::Pointer { class, .. } => !module.suits_phi(ty) && !can_vary(module, class),
            _ => false,
        },
    }
}

/// Whether pointers of `class` are ordinary values in a shader.
pub fn can_vary(module: &Module, class: StorageClass) -> bool {
    match class {
        StorageClass::PhysicalStorageBuffer => true,
        StorageClass::StorageBuffer => {
            module.has_capability(Capability::VariablePointersStorageBuffer)
        }
        StorageClass::Workgroup => module.has_capability(Capability::VariablePointers),
        _ => false,
    }
}

/// `values` and what decides them, the nearest first: their operands, what is stored in the local
/// variables that they read, and the branches that their phis follow. It stops at `limit` values.
pub fn sources(module: &Module, values: impl IntoIterator<Item = Id>, limit: usize) -> Vec<Id> {
    let mut seen = rustc_hash::FxHashSet::default();
    let mut found: Vec<Id> = values.into_iter().filter(|&id| seen.insert(id)).collect();
    let mut next = 0;
    while next < found.len().min(limit) {
        let direct = direct_sources(module, found[next]);
        found.extend(direct.into_iter().filter(|&id| seen.insert(id)));
        next += 1;
    }
    found
}

fn direct_sources(module: &Module, value: Id) -> Vec<Id> {
    let mut direct = Vec::new();
    if module.op(value) == Op::Variable && module.is_private_memory(value) {
        for (found, _) in module.pointer_uses(value) {
            let is_access =
                module.op(found.user).is_access_chain() || Store::of(module, found.user).is_some();
            if is_access {
                direct.push(found.user);
            }
        }
    }
    let Some(block) = module.block_of(value) else {
        return direct;
    };
    direct.extend(module.ids(value).filter(|&id| module.op(id) != Op::Label));
    if module.op(value) == Op::Phi {
        let fork = module.cfg(block.function()).immediate_dominator(block);
        direct.extend(fork.map(|fork| module.terminator(fork)));
        // How often a loop runs decides which values its header's phis take.
        if module.continue_target(block).is_some()
            && let Some(merge) = module.merge_block(block)
        {
            let breaks = module.predecessors(merge);
            direct.extend(breaks.map(|from| module.terminator(from)));
        }
    }
    direct
}
