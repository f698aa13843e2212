//! Functions, calls and returns.

use spirvana_grammar::AddressingModel;

use super::rules::*;
use super::types::within_limit;
use crate::instructions::logically_match;
use crate::module::parameters;
use crate::prelude::*;

pub(super) fn function(m: &Module, inst: Instruction) -> Check {
    let ty = m.ty(views::Function::read(inst.args()).signature);
    let result = m.result_type(inst);
    expect!(
        ty.op == Op::TypeFunction,
        FUNCTION_SIGNATURE,
        "Function Type",
        ty,
        "an OpTypeFunction"
    );
    let signature = views::TypeFunction::read(ty.def().args());
    let returned = m.ty(signature.return_type);
    let expected = signature.parameter_types;
    expect!(
        result == returned,
        FUNCTION_SIGNATURE.about(ty.id),
        "Result Type",
        result,
        "{returned}, as in the function's type"
    );

    let parameters = parameters(inst);
    let count = parameters.clone().count();
    ensure!(
        count == expected.len(),
        FUNCTION_SIGNATURE.about(ty.id),
        "{ty} has {} parameters, but the function has {count}",
        expected.len()
    );
    for (parameter, &expected) in parameters.zip(expected) {
        let found = m.result_type(parameter);
        let expected = m.ty(expected);
        expect!(
            found == expected,
            FUNCTION_SIGNATURE.at(parameter).about(ty.id),
            "Result Type",
            found,
            "{expected}, as in the function's type"
        );
    }
    Ok(())
}

pub(super) fn call(m: &Module, inst: Instruction) -> Check {
    let views::FunctionCall {
        callee: id,
        arguments,
    } = views::FunctionCall::read(inst.args());
    let callee = m.def(id);
    let name = m.name(id);
    let rule = move || FUNCTION_CALL.about(id);
    ensure!(
        callee.op == Op::Function,
        rule(),
        "{name} is not a function"
    );
    let result = m.result_type(inst);
    let returned = m.result_type(callee);
    expect!(
        result == returned,
        rule(),
        "Result Type",
        result,
        "{returned}, which {name} returns"
    );
    let signature = m.ty(views::Function::read(callee.args()).signature);
    if signature.op != Op::TypeFunction {
        // The check of the callee reports it.
        return Ok(());
    }
    let parameters = views::TypeFunction::read(signature.def().args()).parameter_types;
    ensure!(
        arguments.len() == parameters.len(),
        rule(),
        "{name} takes {} arguments, found {}",
        parameters.len(),
        arguments.len()
    );
    for (&argument, &parameter) in arguments.iter().zip(parameters) {
        let found = m.type_of(argument);
        let expected = m.ty(parameter);
        let fits = found == expected
            || (m.options.before_hlsl_legalization && can_be_legalized(m, found, expected));
        expect!(
            fits,
            rule(),
            format_args!("the type of {}", m.name(argument)),
            found,
            "{expected}"
        );
        if let Some(storage) = expected.storage
            && m.restricts_pointers(storage)
        {
            pointer_argument(m, argument, storage)?;
        }
    }
    Ok(())
}

/// Whether inlining makes a pointer of the type `argument` as good as one of the type `parameter`.
fn can_be_legalized(m: &Module, argument: Type, parameter: Type) -> bool {
    let decorations = |ty: Type| {
        m.decorations(ty.id)
            .iter()
            .map(|decorated| (decorated.kind, decorated.parameters))
    };
    argument.pointee().exists()
        && logically_match(argument.pointee(), parameter.pointee())
        && decorations(parameter).all(|needed| decorations(argument).any(|given| given == needed))
}

/// Checks the logical pointer `id` as an argument. In most storage classes it must be a whole
/// object.
fn pointer_argument(m: &Module, id: u32, storage: StorageClass) -> Check {
    let rule = move || FUNCTION_POINTER_ARGUMENT.about(id);
    let may_be_a_part = match storage {
        StorageClass::UniformConstant => true,
        StorageClass::Function
        | StorageClass::Private
        | StorageClass::AtomicCounter
        | StorageClass::TileImageEXT => false,
        StorageClass::Workgroup => m.has(Capability::VariablePointers),
        StorageClass::StorageBuffer if m.has(Capability::VariablePointersStorageBuffer) => true,
        StorageClass::StorageBuffer => {
            return fail!(
                rule(),
                "passing a StorageBuffer pointer needs the capability VariablePointersStorageBuffer"
            );
        }
        _ => {
            return fail!(
                rule(),
                "a pointer into {storage} storage cannot be passed to a function"
            );
        }
    };
    let op = m.def(id).op;
    ensure!(
        may_be_a_part || op.is_variable() || op == Op::FunctionParameter,
        rule(),
        "the pointer {} must be a variable or a parameter, found {op}",
        m.name(id)
    );
    Ok(())
}

pub(super) fn return_from(m: &Module, inst: Instruction) -> Check {
    let Some(function) = m
        .function_of(inst)
        .map(|position| m.functions[position].inst)
    else {
        return Ok(());
    };
    let expected = m.result_type(function);
    let rule = move || FUNCTION_RETURN.about(function.id());
    if inst.op == Op::Return {
        ensure!(
            expected.is_void(),
            rule(),
            "the function must return a value of {expected}"
        );
        return Ok(());
    }
    let found = m.arg_type(inst, views::ReturnValue::VALUE);
    ensure!(
        !expected.is_void(),
        rule(),
        "the function returns void, so it must end with OpReturn"
    );
    expect!(
        found == expected,
        rule(),
        "the type of Value",
        found,
        "{expected}, which the function returns"
    );
    let is_restricted = found
        .storage
        .is_some_and(|storage| m.restricts_pointers(storage))
        && m.addressing_model == AddressingModel::Logical;
    ensure!(
        !is_restricted || m.has(Capability::VariablePointersStorageBuffer),
        rule(),
        "returning a logical pointer needs the capability VariablePointers or \
         VariablePointersStorageBuffer"
    );
    Ok(())
}

pub(super) fn check_variable_counts(m: &Module) {
    let limits = &m.options.limits;
    let globals = m.global_variables.len() as u32;
    m.report_module(within_limit(
        globals,
        limits.global_variables,
        "global variables",
    ));

    // Counting takes a walk over the module, and only a huge one can be over the limit.
    if m.binary.len() > limits.local_variables as usize {
        let variables = m.instructions().filter(|inst| inst.op.is_variable());
        let locals = variables.count() as u32 - globals;
        m.report_module(within_limit(
            locals,
            limits.local_variables,
            "local variables",
        ));
    }
}
