//! Imports and exports.

use spirvana_grammar::LinkageType;

use super::rules::*;
use crate::memory::Variable;
use crate::prelude::*;

pub(super) fn check(m: &Module) {
    for function in &m.functions {
        let has_body = !function.blocks.is_empty();
        m.report(
            function.inst,
            check_function(m, function.inst.id(), has_body),
        );
    }
    for &inst in &m.global_variables {
        m.report(inst, check_variable(m, Variable::new(m, inst)));
    }
    for entry in &m.entry_points {
        m.report(entry.inst, check_entry_point(m, entry));
    }
}

fn is_imported(m: &Module, id: u32) -> bool {
    let attributes = m.decoration(id, Decoration::LinkageAttributes);
    attributes.is_some_and(|decorated| decorated.parameters.last() == Some(&LinkageType::Import.0))
}

fn check_function(m: &Module, id: u32, has_body: bool) -> Check {
    match (has_body, is_imported(m, id)) {
        (true, true) => fail!(
            LINKAGE,
            "{} has a body, so it cannot be imported",
            m.name(id)
        ),
        (false, false) => fail!(
            LINKAGE,
            "{} has no body, so it needs LinkageAttributes that import it",
            m.name(id)
        ),
        _ => Ok(()),
    }
}

fn check_variable(m: &Module, variable: Variable) -> Check {
    let is_defined = variable.initializer().is_some();
    ensure!(
        !(is_defined && is_imported(m, variable.id)),
        LINKAGE,
        "{variable} has an initializer, so it cannot be imported"
    );
    Ok(())
}

fn check_entry_point(m: &Module, entry: &EntryPoint) -> Check {
    ensure!(
        !m.has_decoration(entry.id, Decoration::LinkageAttributes),
        LINKAGE.about(entry.id),
        "the entry point {} cannot have LinkageAttributes",
        m.name(entry.id)
    );
    Ok(())
}
