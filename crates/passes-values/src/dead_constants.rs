//! `--eliminate-dead-const`: removes the constants that nothing uses, with their names and
//! decorations.
//!
//! ```text
//! %a = OpConstant %int 1                   =>    (nothing)
//! %v = OpConstantComposite %v2int %a %a
//! ```
//!
//! A built-in such as `WorkgroupSize` takes effect without a use, and stays.

use spirvana_ir::prelude::*;

pub fn run(module: &mut Module, context: &mut Context) -> PassResult {
    let mut pending: Vec<Id> = module.section(Section::Globals).collect();
    while let Some(id) = pending.pop() {
        if !module.op(id).is_constant() || module.is_used(id) || module.is_removed(id) {
            continue;
        }
        // A constant that spans several instructions would have to go as a whole.
        let is_continuation = matches!(
            module.op(id),
            Op::ConstantCompositeContinuedINTEL | Op::SpecConstantCompositeContinuedINTEL
        );
        if is_continuation || module.is_continued(id) {
            continue;
        }
        let is_seen_outside = module.decorations(id).any(|found| match found.kind {
            Decoration::SpecId => context.options.preserve_spec_constants,
            kind => matches!(kind, Decoration::BuiltIn | Decoration::LinkageAttributes),
        });
        if !is_seen_outside {
            pending.extend(module.ids(id));
            module.remove(id);
        }
    }
    Ok(())
}
