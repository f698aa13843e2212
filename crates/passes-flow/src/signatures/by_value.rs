//! Passes values in place of pointers to local variables, and returns what the callee wrote through them.
//!
//! ```text
//! void f(float* a, float* b) { *b = *a; }      float f(float a, float b) { local p = a, q = b; q = p; return q; }
//! f(&x, &y);                               =>  y = f(x, y);
//! ```
//!
//! Several results come back as a struct. The variables on both sides can then be promoted.
//!
//! Where a pointer to a local variable cannot be stored, a callee reaches it only through its parameters. So copying
//! in and out changes nothing, unless two arguments overlap and one of them is written.

use smallvec::SmallVec;
use spirvana_ir::PointerUse;
use spirvana_ir::prelude::*;

use super::{calls_of, internal_functions, retype_result, update_signature};
use crate::returns::{has_layout, returning_blocks};

/// The most scalars, vectors and matrices, with the arrays and structs around them, that are copied for a parameter.
const MAX_PARTS: u64 = 64;

#[derive(Clone, Copy)]
struct Copied {
    parameter: Id,
    /// Where a call has its argument.
    position: usize,
    is_written: bool,
}

pub fn run(module: &mut Module, _: &mut Context) -> PassResult {
    let functions = internal_functions(module);
    if functions.is_empty() || can_store_local_pointers(module) {
        return Ok(());
    }
    for function in functions {
        let calls = calls_of(module, function);
        let copied = choose(module, function, &calls);
        if !copied.is_empty() {
            let variables = copy_in(module, function, &copied);
            let results = copy_out(module, function, &variables);
            calls
                .into_iter()
                .for_each(|call| update_call(module, call, &copied, results));
            update_signature(module, function);
        }
    }
    Ok(())
}

fn can_store_local_pointers(module: &Module) -> bool {
    let is_local = |&ty: &Id| {
        matches!(
            module.type_info(ty),
            Type::Pointer {
                class: StorageClass::Function,
                ..
            }
        )
    };
    let is_holder = |user| module.op(user).is_type() && module.op(user) != Op::TypeFunction;
    module.has_capability(Capability::Addresses)
        || module
            .section(Section::Globals)
            .filter(is_local)
            .any(|ty| module.users(ty).any(is_holder))
}

fn choose(module: &Module, function: Function, calls: &[Id]) -> Vec<Copied> {
    let is_local =
        |&(_, id): &(usize, Id)| module.storage_class(id) == Some(StorageClass::Function);
    let writes = |parameter| module.may_write_through(parameter);
    let pointers = (Call::ARGUMENTS..)
        .zip(module.parameters(function))
        .filter(is_local);
    let pointers: Vec<Copied> = pointers
        .map(|(position, parameter)| Copied {
            parameter,
            position,
            is_written: writes(parameter),
        })
        .collect();

    let result = module.ty(module.definition(function));
    let can_return_more = module.op(result) == Op::TypeVoid || is_small_data(module, result);
    let is_relaxed = |id| module.has_decoration(id, Decoration::RelaxedPrecision);
    let is_safe_at = |call: Id, this: &Copied| {
        let argument = module.arg(call, this.position);
        let rivals = pointers
            .iter()
            .filter(|other| other.position != this.position);
        module.ty(argument) == module.ty(this.parameter)
            && !module.is_volatile_memory(argument)
            // What the callee does not write would come back with less precision.
            && (!this.is_written || !is_relaxed(this.parameter) || is_relaxed(module.pointer_root(argument)))
            && rivals
                .filter(|other| this.is_written || other.is_written)
                .all(|other| are_apart(module, argument, module.arg(call, other.position)))
    };
    let is_chosen = |this: &&Copied| {
        (can_return_more || !this.is_written)
            && can_be_promoted(module, this.parameter)
            && calls.iter().all(|&call| is_safe_at(call, this))
    };
    pointers.iter().filter(is_chosen).copied().collect()
}

/// Whether two pointers lead to different local variables. A parameter never points to one of its own function.
fn are_apart(module: &Module, a: Id, b: Id) -> bool {
    let [a, b] = [a, b].map(|pointer| module.pointer_root(pointer));
    a != b
        && matches!(
            (module.op(a), module.op(b)),
            (Op::Variable, Op::Variable | Op::FunctionParameter)
                | (Op::FunctionParameter, Op::Variable)
        )
}

/// Whether a local copy of what `parameter` points to would not have to stay in memory.
fn can_be_promoted(module: &Module, parameter: Id) -> bool {
    let is_plain = |(Use { user, .. }, _): (Use, PointerUse)| match AccessChain::of(module, user) {
        Some(chain) => chain.indices.iter().all(|index| module.is_constant(index)),
        None => {
            matches!(module.op(user), Op::Load | Op::Store)
                && !module.effects(user).intersects(Effects::OBSERVABLE)
        }
    };
    module
        .pointee(parameter)
        .is_some_and(|ty| is_small_data(module, ty))
        && module
            .decorations(parameter)
            .all(|found| found.kind == Decoration::RelaxedPrecision)
        && module.pointer_uses(parameter).all(is_plain)
}

fn is_small_data(module: &Module, ty: Id) -> bool {
    let (mut pending, mut parts) = (SmallVec::<[Id; 16]>::from_slice(&[ty]), 0u64);
    while let Some(ty) = pending.pop() {
        match (module.op(ty), module.part_count(ty)) {
            (Op::TypeArray | Op::TypeStruct, Some(count)) if count <= MAX_PARTS - parts => {
                parts += count;
                pending.extend((0..count as u32).filter_map(|index| module.part_type(ty, index)));
            }
            (Op::TypeBool | Op::TypeInt | Op::TypeFloat | Op::TypeVector | Op::TypeMatrix, _) => {}
            _ => return false,
        }
    }
    !has_layout(module, ty)
}

/// Gives the callee its own variables, and returns those that it writes.
fn copy_in(module: &mut Module, function: Function, copied: &[Copied]) -> Vec<Id> {
    let (entry, mut written) = (module.entry(function), Vec::new());
    for &Copied {
        parameter,
        is_written,
        ..
    } in copied
    {
        let ty = module.pointee(parameter).unwrap_or_default();
        let variable = module.add_local_variable(function, ty, None);
        module.copy_decorations(parameter, variable, |_| true);
        module.replace_uses(parameter, variable);
        module.set_type(parameter, ty);
        let store = module.at_start(entry).store(variable, parameter);
        for declare in module.debug_declares(variable) {
            module.move_before(declare, store);
        }
        written.extend(is_written.then_some(variable));
    }
    written
}

/// Has each return give `variables` after the function's own result. Returns the new result type, if there is one.
fn copy_out(module: &mut Module, function: Function, variables: &[Id]) -> Option<Results> {
    variables.first()?;
    let definition = module.definition(function);
    let own = Some(module.ty(definition)).filter(|&ty| module.op(ty) != Op::TypeVoid);
    let types: Vec<Id> = own
        .into_iter()
        .chain(variables.iter().filter_map(|&id| module.pointee(id)))
        .collect();
    let is_struct = types.len() > 1;
    let members: Vec<Arg> = types.iter().map(|&ty| ty.into()).collect();
    let ty = if is_struct {
        module.intern(Op::TypeStruct, Id::NONE, &members)
    } else {
        types[0]
    };
    for block in returning_blocks(module, function).collect::<Vec<_>>() {
        let exit = module.terminator(block);
        let mut values = module.operands(exit).to_vec();
        let mut builder = module.before(exit);
        values.extend(variables.iter().map(|&variable| builder.load(variable)));
        let value = if is_struct {
            builder.op(Op::CompositeConstruct, ty, &values)
        } else {
            values[0]
        };
        module.rewrite(exit, Op::ReturnValue, args![value]);
    }
    retype_result(module, definition, ty);
    Some(Results {
        ty,
        is_struct,
        has_own: own.is_some(),
    })
}

/// What a function returns once it has taken over its written parameters.
#[derive(Clone, Copy)]
struct Results {
    ty: Id,
    is_struct: bool,
    /// Whether the first member is what it returned before.
    has_own: bool,
}

fn update_call(module: &mut Module, call: Id, copied: &[Copied], results: Option<Results>) {
    let mut operands = module.operands(call).to_vec();
    let written = copied
        .iter()
        .filter(|copied| copied.is_written)
        .map(|copied| operands[copied.position]);
    let targets: SmallVec<[Id; 8]> = written.collect();
    let mut builder = module.before(call);
    copied
        .iter()
        .for_each(|copied| operands[copied.position] = builder.load(operands[copied.position]));
    let Some(Results {
        ty,
        is_struct,
        has_own,
    }) = results
    else {
        return module.set_args(call, operands.into_iter().map(Arg::from));
    };
    let new_call = builder.op(Op::FunctionCall, ty, &operands);
    for (member, target) in (u32::from(has_own)..).zip(targets) {
        let value = if is_struct {
            builder.extract(new_call, &[member])
        } else {
            new_call
        };
        builder.store(target, value);
    }
    if has_own {
        module.rewrite(call, Op::CompositeExtract, args![new_call, 0])
    } else {
        module.remove(call)
    }
}
