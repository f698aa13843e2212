//! Removes the loads and stores of local variables that other accesses in the same block make needless.
//!
//! ```text
//! x = a
//! x = load x + 1      =>      x = a + 1
//! y = load x                  y = a + 1
//! ```
//!
//! The variable's address goes nowhere else, so only the accesses in sight can read or change it.

use spirvana_ir::PointerUse;
use spirvana_ir::prelude::*;

use crate::locals::{Accesses, describe_by_values, functions_with_locals, whole_variable};

/// What the walk knows of one variable.
#[derive(Clone, Copy, Default)]
struct Known {
    is_whole: bool,
    /// The block that the rest holds for.
    block: Block,
    value: Id,
    /// The last store, while nothing has read it.
    unread_store: Id,
}

pub fn run(module: &mut Module, _: &mut Context) -> PassResult {
    let (mut numbers, mut variables) = (IdMap::<Option<u32>>::default(), Vec::new());
    for function in functions_with_locals(module) {
        let (first, mut has_other_instructions) = (variables.len(), false);
        for variable in module.local_variables(function) {
            let accesses = Accesses::of(module, variable);
            if let Some(accesses) =
                accesses.filter(|accesses| accesses.whole_loads + accesses.whole_stores > 1)
            {
                numbers[variable] = Some(variables.len() as u32);
                variables.push(Known {
                    is_whole: accesses.is_whole(),
                    ..Known::default()
                });
                has_other_instructions |= accesses.other_instructions;
            }
        }
        if variables.len() == first {
            continue;
        }
        let mut cursor = Cursor::function(module, function);
        while let Some(id) = cursor.next(module) {
            if matches!(module.op(id), Op::Load | Op::Store) {
                let pointer = module.arg(id, Load::POINTER);
                let variable = module.pointer_root(pointer);
                let Some(known) = numbers[variable].map(|number| &mut variables[number as usize])
                else {
                    continue;
                };
                if whole_variable(module, pointer) == variable {
                    known.access_whole(module, variable, id);
                } else {
                    known.access_otherwise(module.pointer_use(Use {
                        user: id,
                        position: Load::POINTER,
                    }));
                }
            } else if has_other_instructions {
                for (position, arg) in module.args(id).enumerate() {
                    if let Arg::Id(operand) = arg
                        && let Some(number) = numbers[module.pointer_root(operand)]
                    {
                        variables[number as usize]
                            .access_otherwise(module.pointer_use(Use { user: id, position }));
                    }
                }
            }
        }
    }
    Ok(())
}

impl Known {
    fn access_whole(&mut self, module: &mut Module, variable: Id, access: Id) {
        if self.block != module.block(access) {
            *self = Self {
                is_whole: self.is_whole,
                block: module.block(access),
                ..Self::default()
            };
        }
        match Store::of(module, access) {
            Some(store) if store.value == self.value => module.remove(access),
            Some(store) => {
                if let Some(overwritten) = self.unread_store.some() {
                    if std::mem::take(&mut self.is_whole) {
                        describe_by_values(module, variable);
                    }
                    module.remove(overwritten);
                }
                (self.value, self.unread_store) = (store.value, access);
            }
            None if can_stand_for(module, self.value, variable, access) => {
                module.replace(access, self.value)
            }
            None => (self.value, self.unread_store) = (access, Id::NONE),
        }
    }

    fn access_otherwise(&mut self, kind: PointerUse) {
        if kind != PointerUse::Derives {
            self.unread_store = Id::NONE;
        }
        if kind == PointerUse::Writes {
            self.value = Id::NONE;
        }
    }
}

fn can_stand_for(module: &Module, value: Id, variable: Id, load: Id) -> bool {
    let is_relaxed = |id| module.has_decoration(id, Decoration::RelaxedPrecision);
    let loses_precision = is_relaxed(value)
        && Load::of(module, value)
            .is_some_and(|earlier| whole_variable(module, earlier.pointer) == variable)
        && !is_relaxed(load)
        && !is_relaxed(variable);
    let is_other_struct =
        module.ty(value) != module.ty(load) && module.op(module.ty(load)) == Op::TypeStruct;
    value != Id::NONE && !loses_precision && !is_other_struct
}
