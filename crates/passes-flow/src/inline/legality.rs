//! The calls that Vulkan does not take, and that an HLSL front end leaves to be inlined.

use spirvana_ir::prelude::*;

use super::holds_opaque;

/// Whether `call` passes or returns something that may not cross a call in a shader.
pub fn is_illegal(module: &Module, call: Id) -> bool {
    let Some(Call { callee, arguments }) = Call::of(module, call) else {
        return false;
    };
    let is_illegal_argument = |(parameter, argument)| {
        module.ty(parameter) != module.ty(argument)
            || match module.storage_class(argument) {
                Some(class) => is_illegal_pointer(module, argument, class),
                None => {
                    module.op(module.ty(argument)) == Op::TypeStruct
                        && is_opaque(module, module.ty(argument))
                }
            }
    };
    let returns_pointer = module
        .storage_class(call)
        .is_some_and(|class| !can_vary(module, class));
    module.has_capability(Capability::Shader)
        && (returns_pointer
            || is_opaque(module, module.ty(call))
            || module
                .parameters(callee)
                .zip(arguments.iter())
                .any(is_illegal_argument))
}

fn is_illegal_pointer(module: &Module, pointer: Id, class: StorageClass) -> bool {
    let is_declared =
        module.op(pointer).is_variable() || module.op(pointer) == Op::FunctionParameter;
    match class {
        _ if can_vary(module, class) => false,
        StorageClass::UniformConstant => false,
        StorageClass::Function | StorageClass::Private => {
            !is_declared
                || module
                    .pointee(pointer)
                    .is_some_and(|ty| is_opaque(module, ty))
        }
        StorageClass::Workgroup | StorageClass::AtomicCounter | StorageClass::TileImageEXT => {
            !is_declared
        }
        _ => true,
    }
}

/// Whether pointers of `class` are ordinary values.
fn can_vary(module: &Module, class: StorageClass) -> bool {
    match class {
        StorageClass::PhysicalStorageBuffer => true,
        StorageClass::StorageBuffer => {
            module.has_capability(Capability::VariablePointersStorageBuffer)
        }
        StorageClass::Workgroup => module.has_capability(Capability::VariablePointers),
        _ => false,
    }
}

fn is_opaque(module: &Module, ty: Id) -> bool {
    module.scalar_width(ty).is_none() && holds_opaque(module, vec![ty])
}
