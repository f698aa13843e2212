//! Raising a module's version for what a pass adds.

use spirvana_ir::prelude::*;

/// Makes the module at least SPIR-V 1.3, which takes all that earlier versions do.
pub fn require_1_3(module: &mut Module, context: &mut Context) {
    let needed = Version::V1_3;
    if module.version() < needed {
        module.set_version(needed);
        if context.options.env.version() < needed {
            context.warn(
                Id::NONE,
                "the result needs SPIR-V 1.3, which the target environment does not take",
            );
        }
    }
}
