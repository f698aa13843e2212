//! Putting a callee's code in the place of a call.

use smallvec::SmallVec;
use spirvana_grammar::ShaderDebug;
use spirvana_ir::Cloner;
use spirvana_ir::prelude::*;

use super::callees::{Body, Callees, FirstCall, first_calls};
use super::scopes;
use crate::returns::{add_result_variable, suits_variable};

pub struct Splicer<'a> {
    callees: Callees<'a>,
    cloner: Cloner,
    /// The first call of each block that is still to do, the next on top.
    blocks: Vec<FirstCall>,
    /// What the current block still has to get, the next on top. So each instruction is moved once,
    /// however many calls come before it.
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

    /// Inlines the calls of `function` and those that this brings in. The callees of the calls that
    /// stay are added to `called`.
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
        while let Some(first_call) = self.blocks.pop() {
            self.expand(module, context, first_call, called);
        }
        if module.revision() != revision {
            self.callees.forget(function);
            if module.may_contain(function, &[Op::SampledImage]) {
                module.localize_handles(function);
            }
        }
    }

    /// Inlines `first_call` and the calls after it in its block.
    fn expand(
        &mut self,
        module: &mut Module,
        context: &mut Context,
        FirstCall { call, in_continue }: FirstCall,
        called: &mut Vec<Function>,
    ) {
        let first = module.block(call);
        let loop_merge = module
            .merge_inst(first)
            .filter(|&id| module.op(id) == Op::LoopMerge);
        let in_phis: SmallVec<[Use; 8]> = module
            .uses(module.label(first))
            .filter(|found| module.op(found.user) == Op::Phi)
            .collect();

        let mut current = first;
        let mut has_changed = false;
        self.defer(module, call);
        while let Some(id) = self.rest.pop() {
            if let Some(Call { callee, .. }) = Call::of(module, id) {
                match self.callees.admit(module, id, in_continue) {
                    Ok(body) => {
                        let is_loop_header = loop_merge.is_some() && current == first;
                        if is_loop_header && !can_start_in_loop_header(module, &body) {
                            current = module.fall_into_new_block(current, id);
                        }
                        current = self.splice(module, id, &body, current, in_continue, context);
                        has_changed = true;
                        continue;
                    }
                    Err(reason) => {
                        context.remark(id, || format!("call not inlined: {reason}"));
                        called.push(callee);
                    }
                }
            }
            if has_changed {
                module.move_to_end(id, current);
            }
        }

        // The block's old branch now ends `current`.
        if current != first {
            if let Some(loop_merge) = loop_merge {
                current = module.restore_loop_header(loop_merge, first, current);
            }
            for Use { user, position } in in_phis {
                module.set_arg(user, position, module.label(current));
            }
        }
    }

    /// Puts `first` and all after it in its block on top of [`Self::rest`].
    fn defer(&mut self, module: &Module, first: Id) {
        let backwards = module.insts_with_debug(module.block(first)).rev();
        self.rest.extend(backwards.take_while(|&id| id != first));
        self.rest.push(first);
    }

    /// Appends `body` to `current` in place of `call`. Returns the block where the caller goes on.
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
        let has_result = module.op(ty) != Op::TypeVoid;
        let result = (has_result && suits_variable(module, &context.options, ty))
            .then(|| add_result_variable(module, current.function(), body.function));
        let before_copy = module.terminator(current);
        self.copy_variables(module, body.function, current);
        if module.has_debug_info() {
            self.copy_parameter_records(module, body.function, current);
        }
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
            if has_result || module.is_used(call) {
                let value = value.unwrap_or_else(|| module.undef(ty));
                module.replace_uses(call, value);
            }
            module.remove(call);
        }
        self.queue_copied_calls(module, body, last, in_continue);
        last
    }

    /// Has the calls that came with the copy of `body` inlined in their turn.
    fn queue_copied_calls(&mut self, module: &Module, body: &Body, last: Block, in_continue: bool) {
        for original in body.first_calls.iter().rev() {
            let call = self.cloner.get(original.call);
            if module.block(call) == last {
                self.defer(module, call);
            } else {
                let in_continue = in_continue || original.in_continue;
                self.blocks.push(FirstCall { call, in_continue });
            }
        }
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
    fn copy_variables(&mut self, module: &mut Module, callee: Function, current: Block) {
        let originals: SmallVec<[Id; 8]> = module.local_variables(callee).collect();
        let mut anchor = module.label(module.entry(current.function()));
        for original in originals {
            let copy = module.duplicate(original);
            module.move_after(copy, anchor);
            self.cloner.substitute(original, copy);
            anchor = copy;
            let position = match module.op(copy) {
                Op::Variable => Variable::INITIALIZER,
                _ => UntypedVariable::INITIALIZER,
            };
            if let Some(initializer) = module.operands(copy).get(position) {
                let mut builder = module.at_end(current);
                builder.location = builder.module.location(original);
                builder.store(copy, initializer);
            }
        }
    }

    /// Copies the debug instructions among the callee's parameters, and sees to it that the record
    /// of its definition is not copied.
    fn copy_parameter_records(&mut self, module: &mut Module, callee: Function, current: Block) {
        let records: Vec<Id> = module
            .head_with_debug(callee)
            .filter(|&id| module.is_debug(id))
            .collect();
        for original in records {
            let copy = module.duplicate(original);
            module.map_ids(copy, |_, id| self.cloner.get(id));
            module.move_to_end(copy, current);
        }
        let definition = module
            .insts_with_debug(module.entry(callee))
            .find(|&id| module.debug_kind(id) == Some(ShaderDebug::DebugFunctionDefinition));
        if let Some(definition) = definition {
            self.cloner.substitute(definition, definition);
        }
    }
}

/// Whether the first block of `body` can join a loop's header, which must end in a plain branch.
fn can_start_in_loop_header(module: &Module, body: &Body) -> bool {
    let branches_plainly = module.op(module.terminator(body.blocks[0])) == Op::Branch;
    body.returns && (branches_plainly || body.blocks.len() == 1)
}
