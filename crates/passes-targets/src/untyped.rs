//! Makes the pointers into explicitly laid out memory untyped, as `SPV_KHR_untyped_pointers`
//! allows.
//!
//! ```text
//! %v = OpVariable Block*               %v = OpUntypedVariableKHR Block
//! %p = OpAccessChain uint* %v 1   =>   %p = OpUntypedAccessChainKHR Block %v 1
//! ```
//!
//! What a pointer's type said moves into the instructions that need it, so every access keeps its
//! address and type. A storage class changes as a whole, or not at all if an instruction that this
//! pass does not know takes or gives one of its pointers.

use rustc_hash::FxHashMap;
use spirvana_grammar::Extension;
use spirvana_grammar::views::{CooperativeMatrixLoadKHR, CooperativeMatrixStoreKHR};
use spirvana_ir::prelude::*;

/// The storage classes that are converted.
type Classes = Vec<StorageClass>;

pub fn run(module: &mut Module, context: &mut Context) -> PassResult {
    if !module.has_capability(Capability::Shader) {
        context.remark(Id::NONE, || "only a shader's memory has an explicit layout");
        return Ok(());
    }
    let classes = convertible_classes(module, context);
    let pointer_types: Vec<Id> = module
        .section(Section::Globals)
        .filter(|&ty| converted_pointee(module, &classes, ty).is_some())
        .collect();
    if pointer_types.is_empty() {
        return Ok(());
    }
    module.require_capability(Capability::UntypedPointersKHR);
    module.require_extension(Extension::KHR_untyped_pointers);

    // Instructions read their operands' old types, so the types change last.
    let instructions: Vec<Id> = module.everything().collect();
    for &id in &instructions {
        convert_instruction(module, &classes, id);
    }
    replace_pointer_types(module, &pointer_types);
    for id in instructions {
        merge_signature(module, id);
    }
    Ok(())
}

fn convertible_classes(module: &Module, context: &mut Context) -> Classes {
    let mut classes = vec![
        StorageClass::StorageBuffer,
        StorageClass::Uniform,
        StorageClass::PushConstant,
        StorageClass::PhysicalStorageBuffer,
    ];
    if has_only_workgroup_blocks(module) {
        classes.push(StorageClass::Workgroup);
    }
    for id in module.everything() {
        if can_convert(module, id) {
            continue;
        }
        for value in module.ids(id).chain([id]) {
            let class = module.storage_class(value);
            if let Some(position) = classes.iter().position(|&other| Some(other) == class) {
                let class = classes.remove(position);
                let op = module.op(id);
                let message = format!("{class} pointers stay typed, since {op} needs their types");
                context.warn(id, message);
            }
        }
    }
    classes
}

/// Workgroup memory has an explicit layout only in blocks.
fn has_only_workgroup_blocks(module: &Module) -> bool {
    let is_laid_out = |id: Id| match module.pointee(id) {
        Some(ty) if module.storage_class(id) == Some(StorageClass::Workgroup) => {
            module.has_decoration(ty, Decoration::Block)
        }
        _ => true,
    };
    module.has_capability(Capability::WorkgroupMemoryExplicitLayoutKHR)
        && module.section(Section::Globals).all(is_laid_out)
}

/// Whether `id` can do the same with untyped pointers as with typed ones.
fn can_convert(module: &Module, id: Id) -> bool {
    let op = module.op(id);
    match op {
        // Another module has to declare the same type.
        Op::Variable | Op::Function => !module.has_decoration(id, Decoration::LinkageAttributes),
        Op::FunctionParameter => module.function_of(id).is_some_and(|function| {
            !module.has_decoration(module.definition(function), Decoration::LinkageAttributes)
        }),
        Op::CooperativeMatrixLoadKHR | Op::CooperativeMatrixStoreKHR => {
            let pointer = module.arg(id, CooperativeMatrixLoadKHR::POINTER);
            module
                .pointee(pointer)
                .is_none_or(|ty| byte_size(module, ty).is_some())
        }
        // It counts elements of the pointers' type.
        Op::PtrDiff => false,
        Op::ExtInst | Op::ExtInstWithForwardRefsKHR => module
            .extended(id)
            .is_some_and(|(set, _)| set.is_non_semantic() || set.is_debug_info()),
        Op::Load | Op::Store | Op::CopyMemory | Op::CopyMemorySized | Op::ArrayLength => true,
        Op::UntypedVariableKHR | Op::UntypedArrayLengthKHR => true,
        Op::FunctionCall | Op::ReturnValue | Op::Phi | Op::Select | Op::CopyObject => true,
        Op::CompositeConstruct | Op::CompositeExtract | Op::CompositeInsert => true,
        Op::Bitcast | Op::ConvertPtrToU | Op::ConvertUToPtr => true,
        Op::PtrEqual | Op::PtrNotEqual | Op::Undef | Op::ConstantNull => true,
        Op::Name | Op::EntryPoint => true,
        _ => {
            op.is_access_chain()
                || op.is_untyped_access_chain()
                || op.is_atomic()
                || op.is_annotation()
        }
    }
}

/// The size of a scalar or a vector of fixed length.
fn byte_size(module: &Module, ty: Id) -> Option<u64> {
    let lanes = match module.vector_length(ty) {
        Some(length) => length,
        None if module.is_scalar(ty) => 1,
        None => return None,
    };
    Some(u64::from(module.scalar_width(ty)? / u8::BITS) * u64::from(lanes))
}

/// What `ty` points to, if it is a typed pointer of one of `classes`.
fn converted_pointee(module: &Module, classes: &[StorageClass], ty: Id) -> Option<Id> {
    match module.type_info(ty) {
        Type::Pointer { class, pointee } if classes.contains(&class) => pointee.some(),
        _ => None,
    }
}

/// Has `id` state what the types of its pointers say, where it needs that.
fn convert_instruction(module: &mut Module, classes: &[StorageClass], id: Id) {
    let pointee_of = |module: &Module, value| converted_pointee(module, classes, module.ty(value));
    let op = module.op(id);
    if let Some(untyped_op) = untyped_form(op) {
        // All of these start with their pointer, and the untyped forms with its type.
        if let Some(base_type) = pointee_of(module, module.arg(id, AccessChain::BASE)) {
            let mut operands: Vec<Arg> = module.args(id).collect();
            operands.insert(0, base_type.into());
            module.rewrite(id, untyped_op, operands);
        }
        return;
    }
    match op {
        Op::Variable => {
            let Some(data_type) = pointee_of(module, id) else {
                return;
            };
            let mut operands: Vec<Arg> = module.args(id).collect();
            operands.insert(UntypedVariable::DATA_TYPE, data_type.into());
            module.rewrite(id, Op::UntypedVariableKHR, operands);
            // Debug information can describe only a typed variable.
            module.hide_from_debugger(id);
        }
        // Only an unbroken line of access chains carries a matrix's stride to an untyped pointer.
        Op::CopyObject if pointee_of(module, id).is_some() => {
            module.replace(id, module.arg(id, CopyObject::VALUE));
        }
        Op::CopyMemory => {
            let copy = CopyMemory::of(module, id).expect("it is a copy");
            let stays_typed = |pointer| {
                module.pointee(pointer).is_some() && pointee_of(module, pointer).is_none()
            };
            if !stays_typed(copy.target) && !stays_typed(copy.source) {
                module.split_copy(id);
            }
        }
        Op::CooperativeMatrixLoadKHR | Op::CooperativeMatrixStoreKHR => {
            let pointer = module.arg(id, CooperativeMatrixLoadKHR::POINTER);
            if let Some(element) = pointee_of(module, pointer) {
                count_stride_in_bytes(module, id, element);
            }
        }
        _ => {}
    }
}

fn untyped_form(op: Op) -> Option<Op> {
    match op {
        Op::AccessChain => Some(Op::UntypedAccessChainKHR),
        Op::InBoundsAccessChain => Some(Op::UntypedInBoundsAccessChainKHR),
        Op::PtrAccessChain => Some(Op::UntypedPtrAccessChainKHR),
        Op::InBoundsPtrAccessChain => Some(Op::UntypedInBoundsPtrAccessChainKHR),
        Op::ArrayLength => Some(Op::UntypedArrayLengthKHR),
        _ => None,
    }
}

/// A cooperative matrix's stride counts elements for a typed pointer, and bytes for an untyped one.
fn count_stride_in_bytes(module: &mut Module, access: Id, element: Id) {
    let position = match module.op(access) {
        Op::CooperativeMatrixLoadKHR => CooperativeMatrixLoadKHR::STRIDE,
        _ => CooperativeMatrixStoreKHR::STRIDE,
    };
    if position >= module.words(access).len() {
        return;
    }
    let mut stride = module.arg(access, position);
    // The product could overflow a narrow integer.
    if module.scalar_width(module.ty(stride)) < Some(u32::BITS) {
        let uint = module.int_type(u32::BITS, false);
        stride = module.before(access).op(Op::UConvert, uint, &[stride]);
    }
    let ty = module.ty(stride);
    let size = byte_size(module, element).expect("other elements keep their class typed");
    let size = module.scalar_constant(ty, size);
    let bytes = module.before(access).op(Op::IMul, ty, &[stride, size]);
    module.set_arg(access, position, bytes);
}

/// Replaces `pointer_types` with one untyped pointer for each storage class and stride.
fn replace_pointer_types(module: &mut Module, pointer_types: &[Id]) {
    let mut untyped = FxHashMap::default();
    let mut replacements = IdMap::<Id>::new(module);
    let mut forward_declarations = Vec::new();
    for &typed in pointer_types {
        let Type::Pointer { class, .. } = module.type_info(typed) else {
            unreachable!("only pointer types are converted");
        };
        let stride = module.decoration_value(typed, Decoration::ArrayStride);
        replacements[typed] = *untyped.entry((class.0, stride)).or_insert_with(|| {
            let op = Op::TypeUntypedPointerKHR;
            let ty = module.add(Section::Globals, op, Id::NONE, args![class.0]);
            if let Some(stride) = stride {
                module.decorate(ty, Decoration::ArrayStride, &[stride]);
            }
            ty
        });
        let uses = module.uses(typed).chain(module.weak_uses(typed));
        let users = uses.map(|found| found.user);
        forward_declarations.extend(users.filter(|&id| module.op(id) == Op::TypeForwardPointer));
    }
    // An untyped pointer closes no cycle of types.
    for declaration in forward_declarations {
        module.remove(declaration);
    }
    module.replace_types(&replacements);
    for &typed in pointer_types {
        module.remove(typed);
    }
}

/// Removes `id` if it is a function type that repeats another, now that pointer types have merged.
fn merge_signature(module: &mut Module, id: Id) {
    if module.is_removed(id) || module.op(id) != Op::TypeFunction {
        return;
    }
    let first = module.canonical(id);
    if first != id {
        module.replace(id, first);
    }
}
