pub(crate) mod rules;

use crate::prelude::*;

pub(crate) fn check_layout(_m: &Module) {}
pub(crate) fn check_ids(_m: &Module) {}
pub(crate) fn check_types(_m: &Module) {}
pub(crate) fn check_module(_m: &Module) {}
pub(crate) fn check(_m: &Module, _inst: Instruction) -> Check {
    Ok(())
}
