//! Turns Private variables into local ones, which the other passes can promote.
//!
//! ```text
//! private x
//! main() { x = 1 }      =>      main() { local x; x = 1 }
//! ```
//!
//! A Private variable keeps its value between calls. So it moves only if its one user runs at most
//! once in an invocation, or if its users are all entry points that nothing calls: each of those
//! gets its own.

use smallvec::SmallVec;
use spirvana_grammar::ShaderDebug;
use spirvana_ir::prelude::*;
use spirvana_ir::{Location, PointerUse};

/// For each function that was asked about, whether it runs at most once in an invocation.
type RunsOnce = FunctionMap<Option<bool>>;

/// A `DebugDeclare` that is still to be added.
struct Declare {
    function: Function,
    /// The `DebugLocalVariable`.
    source_variable: Id,
    local: Id,
}

pub fn run(module: &mut Module, context: &mut Context) -> PassResult {
    let is_private = |&id: &Id| {
        Variable::of(module, id).is_some_and(|variable| variable.class == StorageClass::Private)
    };
    let globals = module.section(Section::Globals);
    let variables: Vec<Id> = globals.filter(is_private).collect();

    let mut runs_once = RunsOnce::default();
    let mut declares = Vec::new();
    for variable in variables {
        let mut uses: Vec<Use> = module.uses(variable).collect();
        uses.sort_by_key(|found| module.function_of(found.user));
        let mut homes: Vec<Function> = uses
            .iter()
            .filter_map(|found| module.function_of(found.user))
            .collect();
        homes.dedup();

        if let Some(reason) = obstacle(module, variable, &homes, &mut runs_once) {
            context.remark(variable, || format!("the variable stays Private: {reason}"));
        } else if !homes.is_empty() {
            move_into(module, variable, &homes, uses, &mut declares);
        }
    }
    add_declares(module, declares);
    Ok(())
}

/// Why `variable` cannot move into `homes`, the functions that use it.
fn obstacle(
    module: &Module,
    variable: Id,
    homes: &[Function],
    known: &mut RunsOnce,
) -> Option<&'static str> {
    let can_be_retyped = |(found, kind): (Use, PointerUse)| {
        kind != PointerUse::Escapes
            && !module.is_global(found.user)
            && !module.op(found.user).is_untyped_access_chain()
    };
    if module.has_decoration(variable, Decoration::LinkageAttributes)
        || !module.pointer_uses(variable).all(can_be_retyped)
    {
        return Some("its address is passed on");
    }
    if let &[home] = homes {
        return (!runs_once(module, home, known)).then_some("it keeps its value between calls");
    }
    let never_meet = homes.iter().all(|&home| is_only_entry_point(module, home));
    (!never_meet).then_some("several functions share it")
}

/// Whether `function` is an entry point that nothing calls.
fn is_only_entry_point(module: &Module, function: Function) -> bool {
    let mut users = module.users(module.definition(function));
    users.clone().any(|user| module.op(user) == Op::EntryPoint)
        && users.all(|user| module.is_global(user))
}

/// Whether `function` runs at most once in an invocation: it and its callers are each called from
/// one place, outside loops.
fn runs_once(module: &Module, mut function: Function, known: &mut RunsOnce) -> bool {
    // All the functions on the way up get the same answer.
    let mut callees = SmallVec::<[Function; 8]>::new();
    let answer = loop {
        if let Some(answer) = known[function] {
            break answer;
        }
        // A function that calls itself meets this answer.
        known[function] = Some(false);
        callees.push(function);

        let definition = module.definition(function);
        if module.is_exported(definition) {
            break false;
        }
        let may_call = |&user: &Id| {
            !module.is_global(user) || module.op(user) == Op::ConstantFunctionPointerINTEL
        };
        let mut calls = module.users(definition).filter(may_call);
        let Some(call) = calls.next() else {
            break true;
        };
        if calls.next().is_some()
            || module.op(call) != Op::FunctionCall
            || may_repeat(module, module.block(call))
        {
            break false;
        }
        function = module.block(call).function();
    };
    for callee in callees {
        known[callee] = Some(answer);
    }
    answer
}

/// Whether `block` may be in a loop. A kernel need not declare its loops.
fn may_repeat(module: &Module, block: Block) -> bool {
    if !module.has_capability(Capability::Shader) || module.continue_target(block).is_some() {
        return true;
    }
    let cfg = module.cfg(block.function());
    cfg.structure(module)[block].in_loop.is_some()
}

/// Moves `variable` into the first of `homes`, and a copy into each of the others. `uses` are in
/// the order of `homes`.
fn move_into(
    module: &mut Module,
    variable: Id,
    homes: &[Function],
    uses: Vec<Use>,
    declares: &mut Vec<Declare>,
) {
    make_local(module, variable);
    let source_variables = describe_as_local(module, variable);
    let mut uses = uses.into_iter().peekable();
    for &home in homes {
        let local = if home == homes[0] {
            variable
        } else {
            duplicate_with_name(module, variable)
        };
        module.move_after(local, module.label(module.entry(home)));
        while let Some(found) = uses.next_if(|found| module.function_of(found.user) == Some(home)) {
            module.set_arg(found.user, found.position, local);
        }
        for &source_variable in &source_variables {
            declares.push(Declare {
                function: home,
                source_variable,
                local,
            });
        }
    }
    debug_assert!(uses.next().is_none(), "every use is in one of the homes");
}

/// Gives `variable` and the pointers into it the class Function, and takes it out of interfaces.
fn make_local(module: &mut Module, variable: Id) {
    let mut pointers = vec![variable];
    for (found, kind) in module.pointer_uses(variable) {
        if kind == PointerUse::Derives {
            pointers.push(found.user);
        }
    }
    for pointer in pointers {
        let pointee = module.pointee(pointer).expect("untyped uses were refused");
        let ty = module.pointer_type(StorageClass::Function, pointee);
        module.set_type(pointer, ty);
    }
    module.set_arg(variable, Variable::CLASS, StorageClass::Function.0);
    module.set_location(variable, Location::default());

    while let Some(listing) = first_listing(module, variable) {
        module.swap_remove_args(listing.user, listing.position, 1);
    }
}

/// A place where an entry point lists `variable`.
fn first_listing(module: &Module, variable: Id) -> Option<Use> {
    let mut uses = module.weak_uses(variable);
    uses.find(|found| module.op(found.user) == Op::EntryPoint)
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
    // Both start with the name, type, source, line, column and parent.
    const COMMON_LENGTH: usize = ExtInst::OPERANDS + 6;
    // A global then has its linkage name and its variable.
    const GLOBAL_FLAGS: usize = COMMON_LENGTH + 2;

    let users = module.weak_uses(variable).map(|found| found.user);
    let records: SmallVec<[Id; 1]> = users
        .filter(|&user| module.debug_kind(user) == Some(ShaderDebug::DebugGlobalVariable))
        .collect();
    for &record in &records {
        let mut args: Vec<Arg> = module.args(record).take(COMMON_LENGTH).collect();
        args.extend(module.args(record).nth(GLOBAL_FLAGS));
        args[ExtInst::NUMBER] = ShaderDebug::DebugLocalVariable.0.into();
        module.set_args(record, args);
    }
    records
}

/// They are added together, so that the end of a function's variables is found only once.
fn add_declares(module: &mut Module, mut declares: Vec<Declare>) {
    declares.sort_by_key(|declare| declare.function);
    for group in declares.chunk_by(|one, next| one.function == next.function) {
        let start = module.body_start(module.entry(group[0].function));
        for declare in group {
            let source = declare.source_variable;
            let void = module.ty(source);
            let import = module.arg(source, ExtInst::IMPORT);
            let number = ShaderDebug::DebugDeclare.0;
            let expression = module.debug_global(source, ShaderDebug::DebugExpression, &[]);
            let operands = args![import, number, source, declare.local, expression];
            module.before(start).inst(Op::ExtInst, void, operands);
        }
    }
}
