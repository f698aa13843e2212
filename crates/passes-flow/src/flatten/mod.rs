//! `--if-conversion` and `--flatten-branches`: selections in place of two-way branches.
//!
//! Both turn the phis that follow a branch into `OpSelect`. `--if-conversion` takes the phis whose
//! values are at hand before the branch, and leaves the branch:
//!
//! ```text
//! OpBranchConditional %c %then %else
//! ...
//! %r = OpPhi %float %x %then %y %else      =>      %r = OpSelect %float %c %x %y
//! ```
//!
//! `--flatten-branches` first moves small arms before the branch, so that all values are at hand,
//! and then removes the branch. It also removes a branch whose every way ends alike.
//!
//! ```text
//! if (c) x = -a; else x = a;                       x = c ? -a : a;
//! if (c) store p, a; else store p, b;      =>      store p, c ? a : b;
//! if (c) discard; else discard;                    discard;
//! ```
//!
//! Only what [`Module::may_run`] allows leaves an arm. `DontFlatten` is honoured, and `Flatten`
//! allows larger arms.

mod arms;
mod dead_ends;
mod diamond;

use spirvana_ir::prelude::*;

use self::arms::Flattening;
use self::diamond::Diamond;

/// `--flatten-branches`.
pub fn run(module: &mut Module, context: &mut Context) -> PassResult {
    for function in module.bodies() {
        if !module.may_contain(function, &[Op::BranchConditional, Op::Switch]) {
            continue;
        }
        dead_ends::end_early(module, function);
        // Inner branches go first, and leave straight code in the arms of the outer ones.
        for &header in module.cfg(function).reverse_postorder().iter().rev() {
            if let Some(flattening) = Flattening::plan(module, context.goal, header) {
                flattening.apply(module);
            }
        }
    }
    Ok(())
}

/// `--if-conversion`.
pub fn select_phis(module: &mut Module, _: &mut Context) -> PassResult {
    for function in module.bodies() {
        if !module.may_contain(function, &[Op::Phi]) {
            continue;
        }
        let cfg = module.cfg(function);
        for &join in cfg.reverse_postorder() {
            if let Some(mut diamond) = Diamond::ending_at(module, &cfg, join) {
                diamond.select_phis_at_hand(module, &cfg);
            }
        }
    }
    Ok(())
}
