//! Putting a callee's code in the place of a call.

use smallvec::SmallVec;
use spirvana_grammar::ShaderDebug;
use spirvana_ir::Cloner;
use spirvana_ir::prelude::*;

use super::callees::{Body, Callees, first_calls};
use super::scopes;
use crate::returns::{add_result_variable, suits_variable};

pub struct Splicer<'a> {
    callees: Callees<'a>,
    cloner: Cloner,
    /// The first call of each block that is still to do, and whether that is in a continue construct.
    blocks: Vec<(Id, bool)>,
    /// What the current block still has to get, the next on top. Each instruction is moved once, however many calls
    /// come before it.
    rest: Vec<Id>,
}

impl<'a> Splicer<'a> {
    pub fn new(callees: Callees<'a>) -> Self {
        Self {
            callees,
            cloner: Cloner::default(),
            blocks: Vec::new(),
            rest: Vec::new(),
        }
    }

    /// Inlines the calls of `function` and those that this brings in. The callees of the others go to `called`.
    pub fn inline_into(
        &mut self,
        module: &mut Module,
        context: &mut Context,
        function: Function,
        called: &mut Vec<Function>,
    ) {
        let revision = module.revision();
        self.blocks = first_calls(module, function, module.blocks(function));
        self.blocks.reverse();
        while let Some((call, in_continue)) = self.blocks.pop() {
            let kept = self.expand(module, call, in_continue, context);
            called.extend(
                kept.into_iter()
                    .filter_map(|call| Some(Call::of(module, call)?.callee)),
            );
        }
        if module.revision() != revision {
            self.callees.forget(function);
            if module.may_contain(function, &[Op::SampledImage]) {
                module.localize_handles(function);
            }
        }
    }

    /// Inlines `first_call` and the calls after it in its block, and returns those that stay.
    fn expand(
        &mut self,
        module: &mut Module,
        first_call: Id,
        in_continue: bool,
        context: &mut Context,
    ) -> Vec<Id> {
        let first = module.block(first_call);
        let loop_merge = module
            .merge_inst(first)
            .filter(|&id| module.op(id) == Op::LoopMerge);
        let in_phis: SmallVec<[Use; 8]> = module
            .uses(module.label(first))
            .filter(|found| module.op(found.user) == Op::Phi)
            .collect();
        let (mut current, mut kept, mut has_changed) = (first, Vec::new(), false);
        self.defer(module, first_call);
        while let Some(id) = self.rest.pop() {
            if module.op(id) == Op::FunctionCall {
                match self.callees.admit(module, id, in_continue) {
                    Ok(body) => {
                        let entry = body.blocks[0];
                        let branches_plainly = module.op(module.terminator(entry)) == Op::Branch
                            || body.blocks.len() == 1;
                        if loop_merge.is_some()
                            && current == first
                            && !(branches_plainly && body.returns)
                        {
                            current = module.fall_into_new_block(current, id);
                        }
                        (current, has_changed) = (
                            self.splice(module, id, &body, current, in_continue, context),
                            true,
                        );
                        continue;
                    }
                    Err(reason) => context.remark(id, || format!("call not inlined: {reason}")),
                }
                kept.push(id);
            }
            if has_changed {
                module.move_to_end(id, current);
            }
        }
        if current != first {
            if let Some(loop_merge) = loop_merge {
                current = module.restore_loop_header(loop_merge, first, current);
            }
            in_phis.into_iter().for_each(|found| {
                module.set_arg(found.user, found.position, module.label(current))
            });
        }
        kept
    }

    /// Puts `first` and all after it in its block on top of [`Self::rest`].
    fn defer(&mut self, module: &Module, first: Id) {
        self.rest.extend(
            module
                .insts_with_debug(module.block(first))
                .rev()
                .take_while(|&id| id != first),
        );
        self.rest.push(first);
    }

    /// Appends `body` to `current` in place of `call`, and returns the block in which the caller goes on.
    fn splice(
        &mut self,
        module: &mut Module,
        call: Id,
        body: &Body,
        current: Block,
        in_continue: bool,
        context: &Context,
    ) -> Block {
        self.cloner.clear();
        self.bind_parameters(module, call, body.function);
        let ty = module.ty(call);
        let result = (module.op(ty) != Op::TypeVoid
            && suits_variable(module, &context.options, ty))
        .then(|| add_result_variable(module, current.function(), body.function));
        let before_copy = module.terminator(current);
        self.copy_head(module, body.function, current);
        self.cloner
            .substitute(module.label(body.blocks[0]), module.label(current));
        let mut last = self.cloner.clone_blocks(module, &body.blocks, current);
        if module.has_debug_info() {
            scopes::describe_copy(module, call, before_copy, current, last);
        }

        let mut value = None;
        if body.returns {
            let exit = module.terminator(last);
            value = ReturnValue::of(module, exit).map(|view| view.value);
            if let Some((variable, value)) = result.zip(value) {
                module.before(exit).store(variable, value);
            }
            module.remove(exit);
        } else {
            last = module.add_block_after(last);
        }
        if let Some(variable) = result {
            module.rewrite(call, Op::Load, args![variable]);
            self.rest.push(call);
        } else {
            if module.op(ty) != Op::TypeVoid || module.is_used(call) {
                let value = value.unwrap_or_else(|| module.undef(ty));
                module.replace_uses(call, value);
            }
            module.remove(call);
        }
        for &(original, is_continuing) in body.first_calls.iter().rev() {
            let copy = self.cloner.get(original);
            if module.block(copy) == last {
                self.defer(module, copy);
            } else {
                self.blocks.push((copy, in_continue || is_continuing));
            }
        }
        last
    }

    fn bind_parameters(&mut self, module: &mut Module, call: Id, callee: Function) {
        let pairs = module
            .parameters(callee)
            .zip(module.operands(call).after(Call::ARGUMENTS).iter());
        for (parameter, argument) in pairs.collect::<SmallVec<[_; 8]>>() {
            self.cloner.substitute(parameter, argument);
            module.keep_non_uniform(parameter, argument);
        }
    }

    /// Gives the caller the callee's variables, and starts each that has an initializer afresh.
    fn copy_head(&mut self, module: &mut Module, callee: Function, current: Block) {
        let mut anchor = module.label(module.entry(current.function()));
        for original in module
            .local_variables(callee)
            .collect::<SmallVec<[Id; 8]>>()
        {
            let copy = module.duplicate(original);
            module.move_after(copy, anchor);
            self.cloner.substitute(original, copy);
            anchor = copy;
            let position = if module.op(copy) == Op::Variable {
                Variable::INITIALIZER
            } else {
                Variable::INITIALIZER + 1
            };
            if let Some(initializer) = module.operands(copy).get(position) {
                let mut builder = module.at_end(current);
                builder.location = builder.module.location(original);
                builder.store(copy, initializer);
            }
        }
        if module.has_debug_info() {
            for original in module
                .head_with_debug(callee)
                .filter(|&id| module.is_debug(id))
                .collect::<Vec<_>>()
            {
                let copy = module.duplicate(original);
                module.map_ids(copy, |_, id| self.cloner.get(id));
                module.move_to_end(copy, current);
            }
            let mut debug = module.insts_with_debug(module.entry(callee));
            if let Some(id) = debug
                .find(|&id| module.debug_kind(id) == Some(ShaderDebug::DebugFunctionDefinition))
            {
                self.cloner.substitute(id, id);
            }
        }
    }
}
