//! Keeping debug information true of inlined code.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spirvana_grammar::{ExtSet, ShaderDebug};
use spirvana_ir::Location;
use spirvana_ir::prelude::*;

/// The positions of the operands of `DebugScope`.
const SCOPE: usize = ExtInst::OPERANDS;
const SCOPE_INLINED_AT: usize = SCOPE + 1;
/// Where `DebugInlinedAt` names the next level.
const NEXT_LEVEL: usize = ExtInst::OPERANDS + 2;
/// Where `DebugDeclare` has its variable, and the indices of the part that it declares.
const DECLARED: usize = ExtInst::OPERANDS + 1;
const DECLARED_INDICES: usize = DECLARED + 2;
/// Where `DebugLine` and `DebugLexicalBlock` have their line, and where `DebugFunction` has its.
const LINE: usize = ExtInst::OPERANDS + 1;
const FUNCTION_LINE: usize = ExtInst::OPERANDS + 3;

/// How many source variables may be declared to live in one variable. Every store to it is later
/// described for each of them, so a variable that is passed to n calls would get n² records.
const MAX_SHARING: usize = 4;

/// Records that the code from after `start` in `first` to the end of `last` was inlined at `call`.
pub fn describe_copy(module: &mut Module, call: Id, start: Id, first: Block, last: Block) {
    let backwards = module.insts_with_debug(first).rev();
    let mut copied: Vec<Id> = backwards.take_while(|&id| id != start).collect();
    let mut block = first;
    while block != last {
        block = module.next_block(block).expect("the copy ends at `last`");
        copied.extend(module.insts_with_debug(block));
    }

    let mut site = Site {
        call: module.location(call),
        copies: FxHashMap::default(),
        inlined_at: None,
    };
    for &id in &copied {
        let location = module.location(id);
        if location.scope != Id::NONE && site.call.scope != Id::NONE {
            let scope = site.scope(module, location.scope);
            module.set_location(id, Location { scope, ..location });
        }
    }
    for &id in &copied {
        if module.debug_kind(id) != Some(ShaderDebug::DebugDeclare) {
            continue;
        }
        redeclare(module, id);
        let subject = module.arg(id, DECLARED);
        let is_crowded =
            module.op(subject).is_variable() && module.debug_declares(subject).len() > MAX_SHARING;
        if is_crowded && !module.is_removed(id) {
            state_values_in_copy(module, id, &copied);
            module.remove(id);
        }
    }
}

/// Describes the variable of `declare` by what the `copied` code loads from it and stores in it.
/// That is all that it holds during the call, unless something else can change it.
fn state_values_in_copy(module: &mut Module, declare: Id, copied: &[Id]) {
    let variable = module.arg(declare, DECLARED);
    let is_whole = module.words(declare).len() == DECLARED_INDICES;
    if !is_whole || module.is_global(variable) {
        return;
    }
    let mut accesses = Vec::new();
    for &id in copied {
        if module.is_debug(id) || module.ids(id).all(|operand| operand != variable) {
            continue;
        }
        match Store::of(module, id) {
            Some(store) if store.pointer == variable => accesses.push((id, store.value)),
            None if module.op(id) == Op::Load => accesses.push((id, id)),
            _ => return,
        }
    }
    for (access, value) in accesses {
        module.add_debug_value(declare, value, &[], access);
    }
}

/// One call that is being inlined.
struct Site {
    call: Location,
    /// What stands for each `DebugScope` and `DebugInlinedAt` of the callee.
    copies: FxHashMap<Id, Id>,
    /// The `DebugInlinedAt` of the call itself, once something needs it.
    inlined_at: Option<Id>,
}

impl Site {
    /// A copy of the callee's `DebugScope` that says that it was inlined at the call.
    fn scope(&mut self, module: &mut Module, original: Id) -> Id {
        if let Some(&copy) = self.copies.get(&original) {
            return copy;
        }
        let innermost = module.operands(original).get(SCOPE_INLINED_AT);
        let chain = self.chain(module, innermost);
        let copy = copy_with_last(
            module,
            Section::Locations,
            original,
            SCOPE_INLINED_AT,
            chain,
        );
        self.copies.insert(original, copy);
        copy
    }

    /// A copy of the chain of `DebugInlinedAt` that starts at `innermost`, with the call at its
    /// end.
    fn chain(&mut self, module: &mut Module, innermost: Option<Id>) -> Id {
        let mut uncopied = Vec::new();
        let mut next = innermost;
        while let Some(level) = next.filter(|level| !self.copies.contains_key(level)) {
            // Until it is copied, this ends the walk of a chain that leads back to itself.
            self.copies.insert(level, level);
            uncopied.push(level);
            next = module.operands(level).get(NEXT_LEVEL);
        }
        let mut outer = match next {
            Some(copied) => self.copies[&copied],
            None => *self
                .inlined_at
                .get_or_insert_with(|| add_inlined_at(module, self.call)),
        };
        for level in uncopied.into_iter().rev() {
            outer = copy_with_last(module, Section::Globals, level, NEXT_LEVEL, outer);
            self.copies.insert(level, outer);
        }
        outer
    }
}

/// Adds to `section` a copy of `original` that has `last` at `position`, and nothing after that.
fn copy_with_last(
    module: &mut Module,
    section: Section,
    original: Id,
    position: usize,
    last: Id,
) -> Id {
    let mut args: SmallVec<[Arg; 8]> = module.args(original).take(position).collect();
    args.push(last.into());
    module.add(section, Op::ExtInst, module.ty(original), args)
}

/// Adds the `DebugInlinedAt` of a call.
fn add_inlined_at(module: &mut Module, call: Location) -> Id {
    // The non-semantic set has a constant wherever the others have a literal.
    let stated = line_of(module, call).unwrap_or(Arg::Literal(0));
    let line = match (stated, is_shader_debug(module, call.scope)) {
        (Arg::Literal(number), true) => module.u32_constant(number).into(),
        (Arg::Id(constant), false) => module.constant_u32(constant).unwrap_or(0).into(),
        _ => stated,
    };
    let import = module.arg(call.scope, ExtInst::IMPORT);
    let mut args =
        SmallVec::<[Arg; 8]>::from_slice(&args![import, ShaderDebug::DebugInlinedAt.0, line]);
    args.extend(module.args(call.scope).skip(SCOPE));
    module.add(Section::Globals, Op::ExtInst, module.ty(call.scope), args)
}

/// The line of a call. One without a line is placed at the start of its scope.
fn line_of(module: &Module, call: Location) -> Option<Arg> {
    let scope = module.arg(call.scope, SCOPE);
    let (holder, position) = match (module.op(call.line), module.debug_kind(scope)) {
        (Op::Line, _) => (call.line, spirvana_grammar::views::Line::LINE),
        (Op::ExtInst, _) => (call.line, LINE),
        (_, Some(ShaderDebug::DebugFunction)) => (scope, FUNCTION_LINE),
        (_, Some(ShaderDebug::DebugLexicalBlock)) => (scope, LINE),
        _ => return None,
    };
    module.args(holder).nth(position)
}

/// Mends a `DebugDeclare` whose parameter was replaced with an argument. It must name a variable or
/// a parameter, and an argument need not be one.
pub fn redeclare(module: &mut Module, declare: Id) {
    let subject = module.arg(declare, DECLARED);
    if module.op(subject).is_variable() || module.op(subject) == Op::FunctionParameter {
        return;
    }
    if module.storage_class(subject).is_none() {
        module.set_arg(declare, ExtInst::NUMBER, ShaderDebug::DebugValue.0);
        return;
    }
    // Only the non-semantic set can declare a part of a variable.
    let variable = module.pointer_root(subject);
    if module.op(variable).is_variable()
        && is_shader_debug(module, declare)
        && let Some(indices) = module.indices_from(variable, subject)
        && indices.iter().all(|&index| module.is_constant(index))
    {
        module.set_arg(declare, DECLARED, variable);
        for index in indices {
            module.push_arg(declare, index);
        }
    } else {
        module.remove(declare);
    }
}

fn is_shader_debug(module: &Module, id: Id) -> bool {
    matches!(module.extended(id), Some((ExtSet::ShaderDebug, _)))
}
