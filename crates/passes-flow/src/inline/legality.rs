//! The calls that Vulkan does not take, and that an HLSL front end leaves to be inlined.

use spirvana_ir::legality::can_vary;
use spirvana_ir::prelude::*;

use super::holds_opaque;

/// Whether `call` passes or returns something that may not cross a call in a shader.
pub fn is_illegal(module: &Module, call: Id) -> bool {
    if !module.has_capability(Capability::Shader) {
        return false;
    }
    let Call { callee, arguments } = Call::of(module, call).expect("it is a call");
    let returns_pointer = module
        .storage_class(call)
        .is_some_and(|class| !can_vary(module, class));
    let mut pairs = module.parameters(callee).zip(arguments.iter());
    returns_pointer
        || is_opaque(module, module.ty(call))
        || pairs.any(|(parameter, argument)| is_illegal_argument(module, parameter, argument))
}

fn is_illegal_argument(module: &Module, parameter: Id, argument: Id) -> bool {
    let ty = module.ty(argument);
    // A front end gives a pointer parameter a storage class before it knows the arguments.
    if ty != module.ty(parameter) {
        return true;
    }
    match module.storage_class(argument) {
        Some(class) => is_illegal_pointer(module, argument, class),
        None => module.op(ty) == Op::TypeStruct && is_opaque(module, ty),
    }
}

/// A logical pointer must be a whole variable, of one of a few storage classes.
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

fn is_opaque(module: &Module, ty: Id) -> bool {
    module.scalar_width(ty).is_none() && holds_opaque(module, vec![ty])
}
