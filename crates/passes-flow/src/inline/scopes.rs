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
/// Where `DebugDeclare` has its variable.
const DECLARED: usize = ExtInst::OPERANDS + 1;

/// Records that the code from after `start` in `first` to the end of `last` was inlined at `call`.
pub fn describe_copy(module: &mut Module, call: Id, start: Id, first: Block, last: Block) {
    let mut copied: Vec<Id> = module
        .insts_with_debug(first)
        .rev()
        .take_while(|&id| id != start)
        .collect();
    let later = std::iter::successors(Some(first), |&block| {
        module.next_block(block).filter(|_| block != last)
    });
    copied.extend(
        later
            .skip(1)
            .flat_map(|block| module.insts_with_debug(block)),
    );

    let mut site = Site {
        call: module.location(call),
        copies: FxHashMap::default(),
    };
    for id in copied {
        let location = module.location(id);
        if location.scope != Id::NONE && site.call.scope != Id::NONE {
            let scope = site.scope(module, location.scope);
            module.set_location(id, Location { scope, ..location });
        }
        if module.debug_kind(id) == Some(ShaderDebug::DebugDeclare) {
            redeclare(module, id);
        }
    }
}

struct Site {
    call: Location,
    /// What stands for each `DebugScope` and `DebugInlinedAt` of the callee; for none, the call itself.
    copies: FxHashMap<Id, Id>,
}

impl Site {
    fn scope(&mut self, module: &mut Module, original: Id) -> Id {
        if let Some(&copy) = self.copies.get(&original) {
            return copy;
        }
        let chain = self.chain(
            module,
            module
                .operands(original)
                .get(SCOPE_INLINED_AT)
                .unwrap_or_default(),
        );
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

    /// A copy of the chain of `DebugInlinedAt` that starts at `innermost`, with the call at its end.
    fn chain(&mut self, module: &mut Module, innermost: Id) -> Id {
        let (mut uncopied, mut level) = (Vec::new(), innermost);
        while level != Id::NONE && !self.copies.contains_key(&level) {
            self.copies.insert(level, level);
            uncopied.push(level);
            level = module.operands(level).get(NEXT_LEVEL).unwrap_or_default();
        }
        let call = self.call;
        let mut outer = *self
            .copies
            .entry(level)
            .or_insert_with(|| add_inlined_at(module, call));
        for level in uncopied.into_iter().rev() {
            outer = copy_with_last(module, Section::Globals, level, NEXT_LEVEL, outer);
            self.copies.insert(level, outer);
        }
        outer
    }
}

fn copy_with_last(
    module: &mut Module,
    section: Section,
    original: Id,
    position: usize,
    last: Id,
) -> Id {
    let args: SmallVec<[Arg; 8]> = module
        .args(original)
        .take(position)
        .chain([last.into()])
        .collect();
    module.add(section, Op::ExtInst, module.ty(original), args)
}

fn add_inlined_at(module: &mut Module, call: Location) -> Id {
    // A call without a line is placed at the start of its scope.
    let scope = module.arg(call.scope, SCOPE);
    let (holder, position) = match (module.op(call.line), module.debug_kind(scope)) {
        (Op::Line, _) => (call.line, 1),
        (Op::ExtInst, _) => (call.line, ExtInst::OPERANDS + 1),
        (_, Some(ShaderDebug::DebugFunction)) => (scope, ExtInst::OPERANDS + 3),
        (_, Some(ShaderDebug::DebugLexicalBlock)) => (scope, ExtInst::OPERANDS + 1),
        _ => (Id::NONE, 0),
    };
    let line = module.args(holder).nth(position).unwrap_or(Arg::Literal(0));
    let line = match (line, is_shader_debug(module, call.scope)) {
        (Arg::Literal(number), true) => module.u32_constant(number).into(),
        (Arg::Id(constant), false) => module.constant_u32(constant).unwrap_or(0).into(),
        _ => line,
    };
    let head = args![
        module.arg(call.scope, ExtInst::IMPORT),
        ShaderDebug::DebugInlinedAt.0,
        line
    ];
    let args: SmallVec<[Arg; 8]> = head
        .into_iter()
        .chain(module.args(call.scope).skip(SCOPE))
        .collect();
    module.add(Section::Globals, Op::ExtInst, module.ty(call.scope), args)
}

/// A `DebugDeclare` must name a variable or parameter, and an argument need not be one.
pub fn redeclare(module: &mut Module, declare: Id) {
    let subject = module.arg(declare, DECLARED);
    if module.op(subject).is_variable() || module.op(subject) == Op::FunctionParameter {
        return;
    }
    if module.storage_class(subject).is_none() {
        return module.set_arg(declare, ExtInst::NUMBER, ShaderDebug::DebugValue.0);
    }
    let (mut base, mut reversed) = (subject, Vec::new());
    while let Some(chain) = AccessChain::of(module, base) {
        reversed.extend(chain.indices.iter().rev());
        base = chain.base;
    }
    let is_fixed =
        module.op(base).is_variable() && reversed.iter().all(|&index| module.is_constant(index));
    if is_fixed && is_shader_debug(module, declare) {
        module.set_arg(declare, DECLARED, base);
        reversed
            .into_iter()
            .rev()
            .for_each(|index| module.push_arg(declare, index));
    } else {
        module.remove(declare);
    }
}

fn is_shader_debug(module: &Module, id: Id) -> bool {
    matches!(module.extended(id), Some((ExtSet::ShaderDebug, _)))
}
