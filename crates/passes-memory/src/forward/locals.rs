//! `--eliminate-local-single-block`: forwards local variables within each block.
//!
//! A variable whose address goes nowhere else can be read or changed only by the accesses in sight.

use spirvana_ir::PointerUse;
use spirvana_ir::prelude::*;

use super::{Outcome, Place};
use crate::locals::{
    Accesses, VariableTable, describe_by_values, functions_with_locals, whole_variable,
};

pub fn run(module: &mut Module, _: &mut Context) -> PassResult {
    let mut locals = VariableTable::default();
    for function in functions_with_locals(module) {
        locals.clear();
        let mut has_other_instructions = false;
        for variable in module.local_variables(function) {
            if let Some(accesses) = Accesses::of(module, variable)
                && accesses.whole_loads + accesses.whole_stores > 1
            {
                locals.insert(variable, Local::new(accesses));
                has_other_instructions |= accesses.other_instructions;
            }
        }
        if locals.is_empty() {
            continue;
        }

        let mut cursor = Cursor::function(module, function);
        while let Some(id) = cursor.next(module) {
            if matches!(module.op(id), Op::Load | Op::Store) {
                visit_access(module, &mut locals, id);
            } else if has_other_instructions {
                visit_other(module, &mut locals, id);
            }
        }
    }
    Ok(())
}

fn visit_access(module: &mut Module, locals: &mut VariableTable<Local>, access: Id) {
    let pointer = module.arg(access, Load::POINTER);
    let variable = module.pointer_root(pointer);
    let Some(local) = locals.get_mut(variable) else {
        return;
    };
    if whole_variable(module, pointer) != variable {
        local.note_other_use(module.pointer_use(Use {
            user: access,
            position: Load::POINTER,
        }));
        return;
    }
    local.enter(module.block(access));
    match Store::of(module, access) {
        Some(store) => local.store(module, variable, access, store.value),
        None => local.load(module, variable, access),
    }
}

/// Notes what an instruction other than a load or store does with its pointers.
fn visit_other(module: &Module, locals: &mut VariableTable<Local>, user: Id) {
    for (position, arg) in module.args(user).enumerate() {
        if let Arg::Id(operand) = arg
            && let Some(local) = locals.get_mut(module.pointer_root(operand))
        {
            local.note_other_use(module.pointer_use(Use { user, position }));
        }
    }
}

/// What the walk knows of one variable.
struct Local {
    place: Place,
    /// The block that `place` holds for.
    block: Option<Block>,
    /// Whether a debugger still reads the variable's memory, and could follow its values instead.
    can_be_described_by_values: bool,
}

impl Local {
    fn new(accesses: Accesses) -> Self {
        Self {
            place: Place::default(),
            block: None,
            can_be_described_by_values: accesses.is_whole(),
        }
    }

    fn enter(&mut self, block: Block) {
        if self.block != Some(block) {
            self.block = Some(block);
            self.place = Place::default();
        }
    }

    fn load(&mut self, module: &mut Module, variable: Id, load: Id) {
        // --relax-struct-store allows a store of another struct type. Other mismatches are those of
        // a front end's pointers, which have to be forwarded to become legal.
        let ty = module.ty(load);
        let has_its_type = |&value: &Id| module.ty(value) == ty || module.op(ty) != Op::TypeStruct;
        let known = self.place.value_for(module, load, variable);
        match known.filter(has_its_type) {
            Some(value) => module.replace(load, value),
            None => self.place.note_load(load),
        }
    }

    fn store(&mut self, module: &mut Module, variable: Id, store: Id, value: Id) {
        match self.place.note_store(store, value) {
            Outcome::Needless => module.remove(store),
            Outcome::Overwrites(earlier) => {
                // The memory will no longer hold each of the variable's values in turn.
                if self.can_be_described_by_values {
                    self.can_be_described_by_values = false;
                    describe_by_values(module, variable);
                }
                module.remove(earlier);
            }
            Outcome::Changes => {}
        }
    }

    /// Notes any use but a load or store of the whole variable.
    fn note_other_use(&mut self, kind: PointerUse) {
        match kind {
            PointerUse::Derives => {}
            PointerUse::Reads => self.place.unread_store = None,
            PointerUse::Writes | PointerUse::Escapes => self.place = Place::default(),
        }
    }
}
