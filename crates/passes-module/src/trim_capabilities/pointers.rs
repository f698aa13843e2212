//! Whether a module does with logical pointers what only the variable-pointer capabilities allow.

use spirvana_ir::prelude::*;

pub fn has_variable_pointers(module: &Module) -> bool {
    let is_in_globals = module
        .section(Section::Globals)
        .any(|id| is_type_held_in_memory(module, id) || is_constant_pointer(module, id));
    let mut code = module
        .bodies()
        .into_iter()
        .flat_map(|function| module.body(function));
    is_in_globals || code.any(|id| handles_pointer_as_value(module, id))
}

/// Whether `id` is a logical pointer type that is a member, an element or a pointee.
fn is_type_held_in_memory(module: &Module, id: Id) -> bool {
    let Type::Pointer { class, .. } = module.type_info(id) else {
        return false;
    };
    let holds_it = |user| module.op(user).is_type() && module.op(user) != Op::TypeFunction;
    is_logical(class) && module.users(id).any(holds_it)
}

fn is_constant_pointer(module: &Module, id: Id) -> bool {
    !module.op(id).is_variable() && is_logical_pointer(module, id)
}

fn handles_pointer_as_value(module: &Module, id: Id) -> bool {
    let is_pointer = |value| is_logical_pointer(module, value);
    match module.op(id) {
        // These give a pointer whose variable is plain to see.
        Op::Variable
        | Op::UntypedVariableKHR
        | Op::AccessChain
        | Op::InBoundsAccessChain
        | Op::UntypedAccessChainKHR
        | Op::UntypedInBoundsAccessChainKHR
        | Op::ImageTexelPointer
        | Op::CopyObject => false,
        Op::PtrEqual | Op::PtrNotEqual | Op::PtrDiff | Op::ReturnValue | Op::CompositeConstruct => {
            module.ids(id).any(is_pointer)
        }
        Op::Store => is_pointer(module.arg(id, Store::VALUE)),
        Op::FunctionCall => {
            let mut arguments = module.ids(id).skip(Call::ARGUMENTS);
            is_pointer(id)
                || arguments
                    .any(|argument| is_pointer(argument) && !is_plain_argument(module, argument))
        }
        _ => is_pointer(id),
    }
}

/// Whether any module may pass `pointer` to a function.
fn is_plain_argument(module: &Module, pointer: Id) -> bool {
    let op = module.op(pointer);
    let is_declaration = op.is_variable() || op == Op::FunctionParameter;
    is_declaration && module.storage_class(pointer) != Some(StorageClass::StorageBuffer)
}

fn is_logical_pointer(module: &Module, value: Id) -> bool {
    module.storage_class(value).is_some_and(is_logical)
}

fn is_logical(class: StorageClass) -> bool {
    class != StorageClass::PhysicalStorageBuffer
}
