//! Passes a variable in place of each access chain, since logical addressing lets only whole
//! objects into a call.
//!
//! ```text
//! %p = OpAccessChain %s 0            %t = OpVariable Function
//! OpFunctionCall %f %p         =>    *%t = *%p;  OpFunctionCall %f %t;  *%p = *%t
//! ```
//!
//! This is HLSL's copy-in, copy-out. A callee may assume that nothing aliases a parameter, unless
//! it is `Aliased`. With physical addressing, a callee may also step from its pointer to the
//! neighbours, which a copy would not have.

use spirvana_ir::prelude::*;

use crate::reach::calls_of;

pub fn run(module: &mut Module, context: &mut Context) -> PassResult {
    if module.has_capability(Capability::Addresses) {
        let reason = "with physical addressing, any pointer may be an argument";
        context.remark(Id::NONE, || reason);
        return Ok(());
    }
    for callee in module.functions() {
        let parameters: Vec<Id> = module.parameters(callee).collect();
        for call in calls_of(module, callee) {
            fix_arguments(module, context, call, &parameters);
        }
    }
    Ok(())
}

fn fix_arguments(module: &mut Module, context: &mut Context, call: Id, parameters: &[Id]) {
    let positions = Call::ARGUMENTS..module.words(call).len();
    for (position, &parameter) in positions.zip(parameters) {
        let argument = module.arg(call, position);
        if AccessChain::of(module, argument).is_none() {
            continue;
        }
        match copied_type(module, argument, parameter) {
            Ok(ty) => pass_a_copy(module, call, position, ty),
            Err(reason) => context.remark(call, || {
                format!("an access chain stays an argument: {reason}")
            }),
        }
    }
}

/// The type of the copy to pass for `argument`, or why no copy can stand for it.
fn copied_type(module: &Module, argument: Id, parameter: Id) -> Result<Id, &'static str> {
    if module.storage_class(parameter) != Some(StorageClass::Function) {
        return Err("the parameter is not a Function pointer");
    }
    if module.has_decoration(parameter, Decoration::Aliased) {
        return Err("the parameter is Aliased");
    }
    let ty = module
        .pointee(parameter)
        .filter(|&ty| module.pointee(argument) == Some(ty));
    let ty = ty.ok_or("the parameter has another type")?;
    match module.op(module.without_arrays(ty)) {
        Op::TypeRayQueryKHR | Op::TypeHitObjectNV | Op::TypeHitObjectEXT => {
            Err("such an object cannot be copied")
        }
        _ => Ok(ty),
    }
}

fn pass_a_copy(module: &mut Module, call: Id, position: usize, ty: Id) {
    let argument = module.arg(call, position);
    let variable = module.add_local_variable(module.block(call).function(), ty, None);
    module.set_arg(call, position, variable);
    let mut code = module.before(call);
    let value = code.load(argument);
    code.store(variable, value);
    if is_writable(module, argument) {
        let mut code = module.after(call);
        let value = code.load(variable);
        code.store(argument, value);
    }
}

fn is_writable(module: &Module, pointer: Id) -> bool {
    use StorageClass as Class;
    let root_type = module.pointee(module.pointer_root(pointer));
    let is_block = |ty| module.has_decoration(module.without_arrays(ty), Decoration::Block);
    match module.storage_class(pointer) {
        Some(
            Class::Input
            | Class::UniformConstant
            | Class::PushConstant
            | Class::ShaderRecordBufferKHR,
        ) => false,
        // A BufferBlock of this class is a storage buffer.
        Some(Class::Uniform) if root_type.is_some_and(is_block) => false,
        _ => !module.memory_has(pointer, Decoration::NonWritable),
    }
}
