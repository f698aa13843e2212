pub(crate) mod rules;

use crate::prelude::*;

pub(crate) fn check(_m: &Module) {}
