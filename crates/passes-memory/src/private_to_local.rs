//! Turns Private variables into local ones, which the other passes can promote.
//!
//! ```text
//! private x
//! main() { x = 1 }      =>      main() { local x; x = 1 }
//! ```
//!
//! A Private variable keeps its value between calls. So it moves only if its one user runs at most once in an
//! invocation, or if its users are all entry points that nothing calls: each of those gets its own.

use smallvec::SmallVec;
use spirvana_grammar::ShaderDebug;
use spirvana_ir::prelude::*;
use spirvana_ir::{Location, PointerUse};

pub fn run(module: &mut Module, context: &mut Context) -> PassResult {
    let is_private = |&id: &Id| {
        Variable::of(module, id).is_some_and(|variable| variable.class == StorageClass::Private)
    };
    let variables: Vec<Id> = module
        .section(Section::Globals)
        .filter(is_private)
        .collect();
    let mut runs_once = FunctionMap::default();
    let mut declares = Vec::new();
    for variable in variables {
        let mut uses: Vec<Use> = module.uses(variable).collect();
        uses.sort_by_key(|found| module.function_of(found.user));
        let mut homes: Vec<Function> = uses
            .iter()
            .filter_map(|found| module.function_of(found.user))
            .collect();
        homes.dedup();
        match obstacle(module, variable, &homes, &mut runs_once) {
            Some(reason) => {
                context.remark(variable, || format!("the variable stays Private: {reason}"))
            }
            None if homes.is_empty() => {}
            None => {
                make_local(module, variable);
                let described = describe_as_local(module, variable);
                let mut uses = uses.into_iter().peekable();
                for (nth, &home) in homes.iter().enumerate() {
                    let local = if nth == 0 {
                        variable
                    } else {
                        duplicate_with_name(module, variable)
                    };
                    module.move_after(local, module.label(module.entry(home)));
                    while let Some(found) =
                        uses.next_if(|found| module.function_of(found.user) == Some(home))
                    {
                        module.set_arg(found.user, found.position, local);
                    }
                    declares.extend(described.iter().map(|&source| (home, source, local)));
                }
            }
        }
    }
    declare_all(module, declares);
    Ok(())
}

fn obstacle(
    module: &Module,
    variable: Id,
    homes: &[Function],
    known: &mut FunctionMap<Option<bool>>,
) -> Option<&'static str> {
    let can_be_retyped = |(found, kind): (Use, PointerUse)| {
        kind != PointerUse::Escapes
            && !module.is_global(found.user)
            && !module.op(found.user).is_untyped_access_chain()
    };
    let only_starts_invocations = |&home: &Function| {
        let mut users = module.users(module.definition(home));
        users.clone().any(|user| module.op(user) == Op::EntryPoint)
            && users.all(|user| module.is_global(user))
    };
    if module.has_decoration(variable, Decoration::LinkageAttributes)
        || !module.pointer_uses(variable).all(can_be_retyped)
    {
        return Some("its address is passed on");
    }
    match homes {
        &[home] => (!runs_once(module, home, known)).then_some("it keeps its value between calls"),
        _ => (!homes.iter().all(only_starts_invocations)).then_some("several functions share it"),
    }
}

/// Whether `function` runs at most once in an invocation: it and its callers are each called from one place, outside loops.
fn runs_once(
    module: &Module,
    mut function: Function,
    known: &mut FunctionMap<Option<bool>>,
) -> bool {
    let mut chain = SmallVec::<[Function; 8]>::new();
    let answer = loop {
        if let Some(answer) = known[function] {
            break answer;
        }
        // A function that calls itself meets this answer.
        known[function] = Some(false);
        chain.push(function);
        let definition = module.definition(function);
        let may_call = |&user: &Id| {
            !module.is_global(user) || module.op(user) == Op::ConstantFunctionPointerINTEL
        };
        let mut calls = module.users(definition).filter(may_call);
        match (calls.next(), calls.next()) {
            _ if module.is_exported(definition) => break false,
            (None, _) => break true,
            (Some(call), None)
                if module.op(call) == Op::FunctionCall
                    && !may_repeat(module, module.block(call)) =>
            {
                function = module.block(call).function();
            }
            _ => break false,
        }
    };
    chain
        .into_iter()
        .for_each(|function| known[function] = Some(answer));
    answer
}

fn may_repeat(module: &Module, block: Block) -> bool {
    !module.has_capability(Capability::Shader)
        || module.continue_target(block).is_some()
        || module.cfg(block.function()).structure(module)[block]
            .in_loop
            .is_some()
}

fn make_local(module: &mut Module, variable: Id) {
    let derived = module
        .pointer_uses(variable)
        .filter(|&(_, kind)| kind == PointerUse::Derives);
    for pointer in [variable]
        .into_iter()
        .chain(derived.map(|(found, _)| found.user))
        .collect::<Vec<_>>()
    {
        let ty = module.pointer_type(
            StorageClass::Function,
            module.pointee(pointer).unwrap_or_default(),
        );
        module.set_type(pointer, ty);
    }
    module.set_arg(variable, Variable::CLASS, StorageClass::Function.0);
    module.set_location(variable, Location::default());
    while let Some(found) = {
        module
            .weak_uses(variable)
            .find(|found| module.op(found.user) == Op::EntryPoint)
    } {
        module.swap_remove_args(found.user, found.position, 1);
    }
}

fn duplicate_with_name(module: &mut Module, variable: Id) -> Id {
    let copy = module.duplicate(variable);
    if let Some(name) = module.name(variable).map(String::from) {
        module.add_name(copy, &name);
    }
    copy
}

/// Turns each `DebugGlobalVariable` of `variable` into a `DebugLocalVariable`, and returns them.
fn describe_as_local(module: &mut Module, variable: Id) -> SmallVec<[Id; 1]> {
    // Both start with the name, type, source, line, column and parent. A global has two more before its flags.
    const SHARED: usize = ExtInst::OPERANDS + 6;
    let users = module.weak_uses(variable).map(|found| found.user);
    let described: SmallVec<[Id; 1]> = users
        .filter(|&user| module.debug_kind(user) == Some(ShaderDebug::DebugGlobalVariable))
        .collect();
    for &global in &described {
        let mut args: Vec<Arg> = module
            .args(global)
            .take(SHARED)
            .chain(module.args(global).nth(SHARED + 2))
            .collect();
        args[ExtInst::NUMBER] = ShaderDebug::DebugLocalVariable.0.into();
        module.set_args(global, args);
    }
    described
}

/// Adds a `DebugDeclare` for each function, source variable and variable.
fn declare_all(module: &mut Module, mut declares: Vec<(Function, Id, Id)>) {
    declares.sort_by_key(|&(function, ..)| function);
    for group in declares.chunk_by(|a, b| a.0 == b.0) {
        let start = module.body_start(module.entry(group[0].0));
        for &(_, source, local) in group {
            let (void, import) = (module.ty(source), module.arg(source, ExtInst::IMPORT));
            let expression = module.debug_global(source, ShaderDebug::DebugExpression, &[]);
            module.before(start).inst(
                Op::ExtInst,
                void,
                args![
                    import,
                    ShaderDebug::DebugDeclare.0,
                    source,
                    local,
                    expression
                ],
            );
        }
    }
}
