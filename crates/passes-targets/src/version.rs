//! Raising a module's version for what a pass adds.

use spirvana_ir::prelude::*;

/// Makes the module at least SPIR-V 1.3, which takes all that earlier versions do.
pub fn require_1_3(module: &mut Module, context: &mut Context) {
    if module.version() >= Version::V1_3 {
        return;
    }
    module.set_version(Version::V1_3);
    if context.options.env.version() < Version::V1_3 {
        let message = "the result needs SPIR-V 1.3, which the target environment does not take";
        context.warn(Id::NONE, message);
    }
}
