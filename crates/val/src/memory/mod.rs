pub(crate) mod rules;

use crate::prelude::*;

#[inline]
pub(crate) fn check(_m: &Module, _inst: Instruction) -> Check {
    Ok(())
}
