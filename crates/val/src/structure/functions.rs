//! Functions, calls and returns.

use spirvana_grammar::AddressingModel;

use super::rules::*;
use super::types::within_limit;
use crate::instructions::logically_match;
use crate::module::parameters;
use crate::prelude::*;

pub(super) fn function(m: &Module, inst: Instruction) -> Check {
    let (ty, result) = (m.ty(inst.arg(1)), m.result_type(inst));
    expect!(
        ty.op == Op::TypeFunction,
        FUNCTION_SIGNATURE,
        "Function Type",
        ty,
        "an OpTypeFunction"
    );
    let (returned, expected) = (m.ty(ty.def().arg(0)), &ty.def().args()[1..]);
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
        let (found, expected) = (m.result_type(parameter), m.ty(expected));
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
    let (callee, arguments) = (m.def(inst.arg(0)), &inst.args()[1..]);
    let (name, rule) = (m.name(inst.arg(0)), move || {
        FUNCTION_CALL.about(inst.arg(0))
    });
    ensure!(
        callee.op == Op::Function,
        rule(),
        "{name} is not a function"
    );
    let (result, returned) = (m.result_type(inst), m.result_type(callee));
    expect!(
        result == returned,
        rule(),
        "Result Type",
        result,
        "{returned}, which {name} returns"
    );
    let signature = m.ty(callee.arg(1));
    if signature.op != Op::TypeFunction {
        return Ok(());
    }
    let parameters = &signature.def().args()[1..];
    ensure!(
        arguments.len() == parameters.len(),
        rule(),
        "{name} takes {} arguments, found {}",
        parameters.len(),
        arguments.len()
    );
    for (&argument, &parameter) in arguments.iter().zip(parameters) {
        let (found, expected) = (m.type_of(argument), m.ty(parameter));
        let fits = found == expected
            || m.options.before_hlsl_legalization && can_be_legalized(m, found, expected);
        expect!(
            fits,
            rule(),
            format_args!("the type of {}", m.name(argument)),
            found,
            "{expected}"
        );
        if let Some(storage) = expected
            .storage
            .filter(|&storage| m.restricts_pointers(storage))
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
    let (expected, rule) = (m.result_type(function), move || {
        FUNCTION_RETURN.about(function.id())
    });
    if inst.op == Op::Return {
        ensure!(
            expected.is_void(),
            rule(),
            "the function must return a value of {expected}"
        );
        return Ok(());
    }
    let found = m.arg_type(inst, 0);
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
    ensure!(
        !found
            .storage
            .is_some_and(|storage| m.restricts_pointers(storage))
            || m.addressing_model != AddressingModel::Logical
            || m.has(Capability::VariablePointersStorageBuffer),
        rule(),
        "returning a logical pointer needs the capability VariablePointers or VariablePointersStorageBuffer"
    );
    Ok(())
}

pub(super) fn check_variable_counts(m: &Module) {
    let limits = &m.options.limits;
    m.report_module(within_limit(
        m.global_variables.len() as u32,
        limits.global_variables,
        "global variables",
    ));
    if m.binary.len() > limits.local_variables as usize {
        let locals = m
            .instructions()
            .filter(|inst| inst.op.is_variable())
            .count()
            - m.global_variables.len();
        m.report_module(within_limit(
            locals as u32,
            limits.local_variables,
            "local variables",
        ));
    }
}
