//! Removes capabilities that nothing in the module needs, and the extensions that only brought those.
//!
//! The grammar says which capability each opcode and enumerant needs. Others are needed for what an instruction does,
//! so only those in [`TRIMMABLE`], whose every reason is known here, can go. A module that will be linked keeps all.

use spirvana_core::{Binary, Instruction, Operand};
use spirvana_grammar::{
    Capability as C, Category, Class, Dim, Extension, ExtensionSet, GroupOperation, ImageFormat,
    MemoryModel, OperandKind, Scope, Token,
};
use spirvana_ir::prelude::*;

#[rustfmt::skip]
const TRIMMABLE: &[Capability] = &[
    C::Geometry, C::Groups, C::MinLod, C::InterpolationFunction, C::ShaderClockKHR, C::QuadControlKHR,
    C::Float16, C::Float64, C::Int16, C::Int64,
    C::ImageMSArray, C::StorageImageReadWithoutFormat, C::StorageImageWriteWithoutFormat,
    C::GroupNonUniform, C::GroupNonUniformVote, C::GroupNonUniformArithmetic, C::GroupNonUniformClustered,
    C::GroupNonUniformPartitionedEXT,
    C::StorageBuffer16BitAccess, C::UniformAndStorageBuffer16BitAccess, C::StoragePushConstant16, C::StorageInputOutput16,
    C::RayQueryKHR, C::RayTracingKHR, C::RayTraversalPrimitiveCullingKHR,
    C::ComputeDerivativeGroupQuadsKHR, C::ComputeDerivativeGroupLinearKHR,
    C::FragmentShaderSampleInterlockEXT, C::FragmentShaderShadingRateInterlockEXT, C::FragmentShaderPixelInterlockEXT,
    C::VulkanMemoryModelDeviceScope, C::PhysicalStorageBufferAddresses, C::VariablePointers, C::VariablePointersStorageBuffer,
];
const STORAGE_16_BIT: [Capability; 4] = [
    C::StorageBuffer16BitAccess,
    C::UniformAndStorageBuffer16BitAccess,
    C::StoragePushConstant16,
    C::StorageInputOutput16,
];

pub fn run(module: &mut Module, _: &mut Context) -> PassResult {
    let has_candidates = module.capabilities().contains_any(TRIMMABLE)
        || module.section(Section::Extensions).next().is_some();
    if module.has_capability(C::Linkage) || !has_candidates {
        return Ok(());
    }
    let mut needs = Needs {
        version: module.version(),
        capabilities: 0,
        extensions: ExtensionSet::default(),
    };
    // Only the flat parse knows the kind of each operand.
    let words = module
        .snapshot()
        .map_err(|error| PassError::new(Id::NONE, error.to_string()))?;
    let binary =
        Binary::parse(&words).map_err(|error| PassError::new(Id::NONE, error.to_string()))?;
    binary
        .instructions()
        .for_each(|inst| needs.of_tokens(module, inst));
    needs.of_types(module);
    needs.of_global_pointers(module);
    module
        .bodies()
        .into_iter()
        .flat_map(|function| module.body(function))
        .for_each(|id| needs.of_code(module, id));
    if needs.has(C::RayQueryKHR) || needs.has(C::RayTracingKHR) {
        // Ray flags are values, which may skip triangles or boxes.
        needs.add(C::RayTraversalPrimitiveCullingKHR);
    }

    trim_capabilities(module, &needs);
    trim_extensions(module, needs);
    Ok(())
}

/// What a removed capability implied is declared in its place, unless it can go too.
fn trim_capabilities(module: &mut Module, needs: &Needs) {
    let mut lost = Vec::new();
    for (id, capability) in declared(module) {
        if TRIMMABLE.contains(&capability) && !needs.has(capability) {
            module.remove(id);
            lost.extend_from_slice(capability.implies());
        }
    }
    while let Some(implied) = lost.pop() {
        if TRIMMABLE.contains(&implied) && !needs.has(implied) {
            lost.extend_from_slice(implied.implies());
        } else {
            module.require_capability(implied);
        }
    }
}

fn trim_extensions(module: &mut Module, mut needs: Needs) {
    let implied = TRIMMABLE
        .iter()
        .copied()
        .filter(|&capability| module.has_capability(capability));
    let remaining = declared(module)
        .into_iter()
        .map(|(_, capability)| capability)
        .chain(implied);
    remaining
        .filter_map(|capability| capability.info())
        .for_each(|row| needs.of_extensions(row));
    if module.has_capability(C::Groups) && module.has_capability(C::Shader) {
        // It is core, but Vulkan has it only through this extension.
        needs.extensions.insert(Extension::AMD_shader_ballot);
    }
    for &extension in TRIMMABLE
        .iter()
        .filter_map(|capability| capability.info())
        .flat_map(|row| row.extensions())
    {
        while let Some(id) = module
            .extension(extension)
            .filter(|_| !needs.extensions.contains(extension))
        {
            module.remove(id);
        }
    }
}

fn declared(module: &Module) -> Vec<(Id, Capability)> {
    let plain = module
        .section(Section::Capabilities)
        .filter(|&id| module.op(id) == Op::Capability);
    plain
        .filter_map(|id| Some((id, Capability(*module.words(id).first()?))))
        .collect()
}

struct Needs {
    version: Version,
    /// A bit for each of [`TRIMMABLE`].
    capabilities: u64,
    extensions: ExtensionSet,
}

impl Needs {
    fn bit(capability: Capability) -> u64 {
        TRIMMABLE
            .iter()
            .position(|&known| known == capability)
            .map_or(0, |position| 1 << position)
    }

    fn add(&mut self, capability: Capability) {
        self.capabilities |= Self::bit(capability);
    }

    fn has(&self, capability: Capability) -> bool {
        self.capabilities & Self::bit(capability) != 0
    }

    fn of_token(&mut self, token: &Token) {
        token
            .capabilities()
            .iter()
            .for_each(|&capability| self.add(capability));
        self.of_extensions(token);
    }

    fn of_extensions(&mut self, token: &Token) {
        if !token.is_core_in(self.version) {
            token
                .extensions()
                .iter()
                .for_each(|&extension| self.extensions.insert(extension));
        }
    }

    fn of_tokens(&mut self, module: &Module, inst: Instruction) {
        if inst.op == Op::Capability {
            return;
        }
        // Of the capabilities that these opcodes list, the group operation or an earlier execution mode picks one.
        let choices = inst.op.info().capabilities();
        let has_mode = choices.contains(&C::FragmentShaderPixelInterlockEXT)
            && choices.iter().any(|&choice| self.has(choice));
        if !has_mode && !choices.contains(&C::GroupNonUniformClustered) {
            self.of_token(inst.op.info());
        }
        if inst.set() == Some(ExtSet::AmdBallot) {
            self.add(C::Groups);
            self.extensions.insert(Extension::AMD_shader_ballot);
        }
        for Operand { kind, words } in inst.operands() {
            match (kind, kind.category()) {
                (OperandKind::IdScope, _) => self.of_scope(module, inst, words[0]),
                (OperandKind::LiteralExtInstInteger, _) => {
                    inst.set()
                        .and_then(|set| set.instruction(words[0]))
                        .into_iter()
                        .for_each(|row| self.of_token(row));
                }
                (OperandKind::GroupOperation, _)
                    if GroupOperation(words[0]) <= GroupOperation::ExclusiveScan =>
                {
                    let is_kernel_operation = !choices.contains(&C::GroupNonUniformArithmetic)
                        && module.has_capability(C::Kernel);
                    if !is_kernel_operation {
                        self.add(C::GroupNonUniformArithmetic);
                    }
                }
                (_, Category::ValueEnum) => kind
                    .enumerant(words[0])
                    .into_iter()
                    .for_each(|row| self.of_token(row)),
                (_, Category::BitEnum) => kind
                    .bits(words[0])
                    .flatten()
                    .for_each(|row| self.of_token(row)),
                _ => {}
            }
        }
    }

    fn of_scope(&mut self, module: &Module, user: Instruction, scope: u32) {
        let constant = user
            .binary()
            .definition(scope)
            .filter(|definition| definition.op == Op::Constant);
        let may_be = |scope: Scope| constant.is_none_or(|constant| constant.args()[0] == scope.0);
        if may_be(Scope::Device)
            && module
                .model()
                .is_some_and(|model| model.memory == MemoryModel::Vulkan)
        {
            self.add(C::VulkanMemoryModelDeviceScope);
        }
        // VUID-StandaloneSpirv-SubgroupVoteKHR-07951
        let orders_memory = matches!(
            user.op.info().class,
            Class::Barrier | Class::Atomic | Class::Memory | Class::Image
        );
        if may_be(Scope::Subgroup) && orders_memory {
            self.add(C::GroupNonUniform);
        }
    }

    fn of_types(&mut self, module: &Module) {
        let (mut has_16_bits, mut lacks_arithmetic) = (IdSet::new(module), false);
        let types = module
            .section(Section::Globals)
            .filter(|&id| module.op(id).is_type());
        for ty in types.clone() {
            let arithmetic = match module.type_info(ty) {
                Type::Int { width: 16, .. } => Some(C::Int16),
                Type::Int { width: 64, .. } => Some(C::Int64),
                Type::Float {
                    width: 16,
                    is_ieee: true,
                } => Some(C::Float16),
                Type::Float { width: 64, .. } => Some(C::Float64),
                _ => None,
            };
            arithmetic
                .into_iter()
                .for_each(|capability| self.add(capability));
            if ImageType::of(module, ty).is_some_and(|image| {
                (image.arrayed, image.multisampled, image.sampled) == (1, 1, 2)
            }) {
                self.add(C::ImageMSArray);
            }
            let is_narrow = module.scalar_width(ty) == Some(16);
            lacks_arithmetic |= is_narrow
                && arithmetic.is_some_and(|capability| !module.has_capability(capability));
            if is_narrow
                || module.op(ty) != Op::TypePointer
                    && module.ids(ty).any(|part| has_16_bits.contains(part))
            {
                has_16_bits.insert(ty);
            }
        }
        let has_any = types.clone().any(|ty| has_16_bits.contains(ty));
        for ty in types {
            let Type::Pointer { class, pointee } = module.type_info(ty) else {
                continue;
            };
            if pointee
                .some()
                .map_or(has_any, |pointee| has_16_bits.contains(pointee))
            {
                self.of_narrow_storage(
                    class,
                    module.has_decoration(module.without_arrays(pointee), Decoration::BufferBlock),
                );
            }
        }
        // A storage capability also allows the type to be declared.
        if lacks_arithmetic
            && !STORAGE_16_BIT
                .iter()
                .any(|&storage| self.has(storage) && module.has_capability(storage))
        {
            STORAGE_16_BIT
                .into_iter()
                .for_each(|storage| self.add(storage));
        }
    }

    /// A logical pointer that is a constant, or is held in memory, is a variable pointer.
    fn of_global_pointers(&mut self, module: &Module) {
        let is_held = |ty| match module.type_info(ty) {
            Type::Pointer { class, .. } if is_logical(class) => module
                .users(ty)
                .any(|user| module.op(user).is_type() && module.op(user) != Op::TypeFunction),
            _ => false,
        };
        let is_constant_pointer =
            |id| !module.op(id).is_variable() && module.storage_class(id).is_some_and(is_logical);
        if module
            .section(Section::Globals)
            .any(|id| is_held(id) || is_constant_pointer(id))
        {
            self.of_variable_pointers();
        }
    }

    fn of_narrow_storage(&mut self, class: StorageClass, is_buffer_block: bool) {
        match class {
            StorageClass::Input | StorageClass::Output => self.add(C::StorageInputOutput16),
            StorageClass::PushConstant => self.add(C::StoragePushConstant16),
            StorageClass::Uniform if !is_buffer_block => {
                self.add(C::UniformAndStorageBuffer16BitAccess)
            }
            StorageClass::Uniform
            | StorageClass::StorageBuffer
            | StorageClass::PhysicalStorageBuffer
            | StorageClass::ShaderRecordBufferKHR => {
                self.add(C::StorageBuffer16BitAccess);
            }
            _ => {}
        }
    }

    fn of_code(&mut self, module: &Module, id: Id) {
        let is_pointer = |value| module.storage_class(value).is_some_and(is_logical);
        let varies = match module.op(id) {
            Op::ImageRead | Op::ImageSparseRead => {
                return self.of_format(module, id, C::StorageImageReadWithoutFormat);
            }
            Op::ImageWrite => return self.of_format(module, id, C::StorageImageWriteWithoutFormat),
            Op::Variable
            | Op::UntypedVariableKHR
            | Op::AccessChain
            | Op::InBoundsAccessChain
            | Op::CopyObject => false,
            Op::ImageTexelPointer
            | Op::UntypedAccessChainKHR
            | Op::UntypedInBoundsAccessChainKHR => false,
            Op::PtrEqual
            | Op::PtrNotEqual
            | Op::PtrDiff
            | Op::ReturnValue
            | Op::CompositeConstruct => module.ids(id).any(is_pointer),
            Op::Store => Store::of(module, id).is_some_and(|store| is_pointer(store.value)),
            Op::FunctionCall => {
                let is_declaration = |value| {
                    module.op(value).is_variable() || module.op(value) == Op::FunctionParameter
                };
                let is_plain = |value| {
                    is_declaration(value)
                        && module.storage_class(value) != Some(StorageClass::StorageBuffer)
                };
                is_pointer(id)
                    || module
                        .ids(id)
                        .skip(Call::ARGUMENTS)
                        .any(|argument| is_pointer(argument) && !is_plain(argument))
            }
            _ => is_pointer(id),
        };
        if varies {
            self.of_variable_pointers();
        }
    }

    fn of_format(&mut self, module: &Module, access: Id, capability: Capability) {
        let image = module
            .ids(access)
            .next()
            .and_then(|image| ImageType::of(module, module.ty(image)));
        if image.is_none_or(|image| {
            image.format == ImageFormat::Unknown && image.dim != Dim::SubpassData
        }) {
            self.add(capability);
        }
    }

    fn of_variable_pointers(&mut self) {
        self.add(C::VariablePointers);
        self.add(C::VariablePointersStorageBuffer);
    }
}

fn is_logical(class: StorageClass) -> bool {
    class != StorageClass::PhysicalStorageBuffer
}
