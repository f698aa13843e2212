//! Gives each derived pointer the storage class and type that follow from its base, and converts
//! the values that are loaded and stored through it.
//!
//! ```text
//! w = variable Workgroup                  w = variable Workgroup
//! p = chain w, 0 : Function*        =>    p = chain w, 0 : Workgroup*
//! ```
//!
//! An HLSL front end declares every pointer parameter as `Function`, which inlining shows to be
//! wrong. A valid module is left as it is.

use spirvana_ir::prelude::*;

use crate::retype::Retyper;

pub fn run(module: &mut Module, _: &mut Context) -> PassResult {
    let mut retyper = Retyper::default();
    for function in module.bodies() {
        let mut cursor = Cursor::function(module, function);
        while let Some(id) = cursor.next(module) {
            retyper.refresh(module, id);
        }
    }
    Ok(())
}
