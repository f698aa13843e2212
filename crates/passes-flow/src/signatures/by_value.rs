//! Passes values in place of pointers to local variables, and returns what the callee wrote through
//! them.
//!
//! ```text
//! void f(float* a, float* b) {          float f(float a, float b) {
//!     *b = *a; }                  =>        local p = a, q = b; q = p; return q; }
//! f(&x, &y);                            y = f(x, y);
//! ```
//!
//! Several results come back as a struct. The variables on both sides can then be promoted.
//!
//! Where a pointer to a local variable cannot be stored, a callee reaches it only through its
//! parameters. So copying in and out changes nothing, unless two arguments overlap and one of them
//! is written.

use smallvec::SmallVec;
use spirvana_ir::PointerUse;
use spirvana_ir::prelude::*;

use super::{calls_of, internal_functions, retype_result, update_signature};
use crate::returns::{has_layout, returning_blocks};

/// The most elements and members, at all levels, that are copied for one parameter.
const MAX_PARTS: u64 = 64;

/// A parameter that points to a local variable.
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
            for call in calls {
                update_call(module, call, &copied, results);
            }
            update_signature(module, function);
        }
    }
    Ok(())
}

/// Whether the address of a local variable can be put into memory or into a composite.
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

/// The parameters of `function` that can be passed by value at all of its `calls`.
fn choose(module: &Module, function: Function, calls: &[Id]) -> Vec<Copied> {
    let mut pointers = Vec::new();
    for (position, parameter) in (Call::ARGUMENTS..).zip(module.parameters(function)) {
        if module.storage_class(parameter) == Some(StorageClass::Function) {
            pointers.push(Copied {
                parameter,
                position,
                is_written: module.may_write_through(parameter),
            });
        }
    }
    let result = module.ty(module.definition(function));
    let can_return_more = module.op(result) == Op::TypeVoid || is_small_data(module, result);
    let is_chosen = |&pointer: &Copied| {
        (can_return_more || !pointer.is_written)
            && can_be_promoted(module, pointer.parameter)
            && calls
                .iter()
                .all(|&call| may_copy_at(module, call, pointer, &pointers))
    };
    pointers.iter().copied().filter(is_chosen).collect()
}

/// Whether `call` does the same with a copy of what it passes for `pointer`, one of `pointers`.
fn may_copy_at(module: &Module, call: Id, pointer: Copied, pointers: &[Copied]) -> bool {
    let argument = module.arg(call, pointer.position);
    if module.ty(argument) != module.ty(pointer.parameter) || module.is_volatile_memory(argument) {
        return false;
    }
    // What the callee does not write would come back with less precision.
    let is_relaxed = |id| module.has_decoration(id, Decoration::RelaxedPrecision);
    if pointer.is_written
        && is_relaxed(pointer.parameter)
        && !is_relaxed(module.pointer_root(argument))
    {
        return false;
    }
    pointers
        .iter()
        .filter(|other| other.position != pointer.position)
        .filter(|other| pointer.is_written || other.is_written)
        .all(|other| are_apart(module, argument, module.arg(call, other.position)))
}

/// Whether two pointers lead to different local variables. A parameter never points to a variable
/// of its own function.
fn are_apart(module: &Module, first: Id, second: Id) -> bool {
    let first_root = module.pointer_root(first);
    let second_root = module.pointer_root(second);
    first_root != second_root
        && matches!(
            (module.op(first_root), module.op(second_root)),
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

/// Whether `ty` is made of few numbers, and a local variable may hold it.
fn is_small_data(module: &Module, ty: Id) -> bool {
    let mut pending = SmallVec::<[Id; 16]>::from_slice(&[ty]);
    let mut parts = 0;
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
    let entry = module.entry(function);
    let mut written = Vec::new();
    for &Copied {
        parameter,
        is_written,
        ..
    } in copied
    {
        let ty = module.pointee(parameter).expect("it points to small data");
        let variable = module.add_local_variable(function, ty, None);
        module.copy_decorations(parameter, variable, |found| {
            found.kind == Decoration::RelaxedPrecision
        });
        module.replace_uses(parameter, variable);
        module.set_type(parameter, ty);
        let store = module.at_start(entry).store(variable, parameter);
        for declare in module.debug_declares(variable) {
            module.move_before(declare, store);
        }
        if is_written {
            written.push(variable);
        }
    }
    written
}

/// Has each return give `variables` after the function's own result. None if there are none.
fn copy_out(module: &mut Module, function: Function, variables: &[Id]) -> Option<Results> {
    if variables.is_empty() {
        return None;
    }
    let definition = module.definition(function);
    let has_own = module.op(module.ty(definition)) != Op::TypeVoid;
    let mut types = Vec::new();
    if has_own {
        types.push(module.ty(definition));
    }
    types.extend(variables.iter().filter_map(|&id| module.pointee(id)));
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
        has_own,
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

/// Has `call` load its `copied` arguments, and store the `results` that are theirs.
fn update_call(module: &mut Module, call: Id, copied: &[Copied], results: Option<Results>) {
    let mut operands = module.operands(call).to_vec();
    let mut targets = SmallVec::<[Id; 8]>::new();
    let mut code = module.before(call);
    for pointer in copied {
        let argument = operands[pointer.position];
        if pointer.is_written {
            targets.push(argument);
        }
        operands[pointer.position] = code.load(argument);
    }
    let Some(results) = results else {
        module.set_args(call, operands.into_iter().map(Arg::from));
        return;
    };

    let new_call = code.op(Op::FunctionCall, results.ty, &operands);
    for (member, target) in (u32::from(results.has_own)..).zip(targets) {
        let value = if results.is_struct {
            code.extract(new_call, &[member])
        } else {
            new_call
        };
        code.store(target, value);
    }
    if results.has_own {
        module.rewrite(call, Op::CompositeExtract, args![new_call, 0]);
    } else {
        module.remove(call);
    }
}
