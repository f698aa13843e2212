//! The calls and the mentions of global variables, as static use is worked out from them.

use spirvana_interface::CallGraph;

use crate::memory::Variable;
use crate::mentions::VariableUse;
use crate::prelude::*;

/// A variable's number is its position in [`Module::global_variables`].
///
/// A kernel can make constants from the address of a variable, and to use one of those is to use
/// the variable. In such a module, constants are numbered after the variables, by their indexes.
#[derive(Clone, Copy)]
pub(super) struct References<'a> {
    module: &'a Module<'a>,
    uses: &'a [VariableUse],
    has_address_constants: bool,
}

impl<'a> References<'a> {
    pub fn new(m: &'a Module<'a>, uses: &'a [VariableUse]) -> Self {
        let is_constant = |mention: &VariableUse| {
            let user = m.binary.instruction(mention.user as usize);
            user.op.is_constant()
        };
        Self {
            module: m,
            uses,
            has_address_constants: m.has(Capability::Addresses) && uses.iter().any(is_constant),
        }
    }

    /// The variable with `number`, unless that stands for a constant.
    #[inline]
    pub fn variable(&self, number: u32) -> Option<Variable<'a>> {
        let &inst = self.module.global_variables.get(number as usize)?;
        Some(Variable::new(self.module, inst))
    }

    fn number(&self, id: u32) -> Option<u32> {
        let variables = &self.module.global_variables;
        let definition = self.module.def(id);
        if self.has_address_constants && definition.op.is_constant() {
            return Some((variables.len() + definition.index()) as u32);
        }
        let position = variables.binary_search_by_key(&definition.index(), |inst| inst.index());
        position.ok().map(|position| position as u32)
    }
}

impl CallGraph for References<'_> {
    fn function_count(&self) -> usize {
        self.module.functions.len()
    }

    fn variable_count(&self) -> usize {
        let variables = self.module.global_variables.len();
        if self.has_address_constants {
            variables + self.module.binary.len()
        } else {
            variables
        }
    }

    #[inline]
    fn callees(&self, function: u32) -> impl Iterator<Item = u32> {
        self.module.calls.callees(function)
    }

    #[inline]
    fn variables(&self, function: u32) -> impl Iterator<Item = u32> {
        let body = &self.module.functions[function as usize];
        let first_use_from = |index: usize| {
            self.uses
                .partition_point(|mention| (mention.user as usize) < index)
        };
        let uses = &self.uses[first_use_from(body.inst.index())..first_use_from(body.end)];
        let variables = uses.iter().map(|mention| mention.variable);

        // The uses of constants are not indexed, so finding them takes a walk.
        let walk = self.has_address_constants.then(|| body.instructions());
        let operands = walk.into_iter().flatten().flat_map(Instruction::ids);
        variables.chain(operands.filter_map(|id| self.number(id)))
    }

    #[inline]
    fn initializers(&self, variable: u32) -> impl Iterator<Item = u32> {
        let variables = &self.module.global_variables;
        let definition = match variables.get(variable as usize) {
            Some(&inst) => inst,
            None => {
                let index = variable as usize - variables.len();
                self.module.binary.instruction(index)
            }
        };
        definition.ids().filter_map(|id| self.number(id))
    }
}
