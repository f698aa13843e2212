//! Writes each composite constant that is all zeros as `OpConstantNull`, which needs no parts.
//!
//! ```text
//! %v = OpConstantComposite %v3float %zero %zero %zero      =>      %v = OpConstantNull %v3float
//! ```
//!
//! A constant stays spelled out where its parts may be read one by one: by a type, a mode, a specialization constant
//! or an image instruction.

use spirvana_grammar::Class;
use spirvana_ir::prelude::*;

pub fn run(module: &mut Module, _: &mut Context) -> PassResult {
    let mut cursor = Cursor::section(module, Section::Globals);
    while let Some(id) = cursor.next(module) {
        if is_plain_zero(module, id) && module.users(id).all(|user| takes_whole_value(module, user))
        {
            module.rewrite(id, Op::ConstantNull, []);
        }
    }
    Ok(())
}

/// Whether `id` is a composite constant of zeros, and nothing more is said of it.
fn is_plain_zero(module: &Module, id: Id) -> bool {
    let is_zero =
        |part| module.op(part) == Op::ConstantNull || module.constant_bits(part) == Some(0);
    module.op(id) == Op::ConstantComposite
        && module.ids(id).all(is_zero)
        && !module.may_be_decorated(id)
        && !module.is_continued(id)
}

fn takes_whole_value(module: &Module, user: Id) -> bool {
    let op = module.op(user);
    op.is_ext_inst()
        || matches!(
            op,
            Op::ConstantComposite | Op::Variable | Op::Store | Op::FunctionCall
        )
        || matches!(
            op.info().class,
            Class::Arithmetic
                | Class::Bit
                | Class::Composite
                | Class::RelationalAndLogical
                | Class::ControlFlow
        )
}
