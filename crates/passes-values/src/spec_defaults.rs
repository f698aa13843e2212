//! `--set-spec-const-default-value "ID:VALUE ..."`: changes the values that specialization
//! constants have unless they are specialized.
//!
//! ```text
//! OpDecorate %n SpecId 3        with "3:16"    OpDecorate %n SpecId 3
//! %n = OpSpecConstant %int 8        =>         %n = OpSpecConstant %int 16
//! ```
//!
//! A value is written as in assembly text, as `true` or `false`, or as its bits after `!`. Ids that
//! the module lacks are ignored, so that one list can serve many modules.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use spirvana_core::{NumberError, NumberKind, NumberType};
use spirvana_ir::prelude::*;
use spirvana_ir::{Action, Arg};

pub fn parse(argument: &str) -> Result<Action, String> {
    let mut values = FxHashMap::default();
    for pair in argument.split_whitespace() {
        let Some((id, value)) = parse_pair(pair) else {
            return Err(format!("takes pairs such as 3:16, and '{pair}' is not one"));
        };
        if values.insert(id, value.to_string()).is_some() {
            return Err(format!("has two values for the id {id}"));
        }
    }
    if values.is_empty() {
        return Err("takes at least one pair such as 3:16".into());
    }
    Ok(Arc::new(move |module, context| {
        run(module, context, &values)
    }))
}

fn parse_pair(pair: &str) -> Option<(u32, &str)> {
    let (id, value) = pair.split_once(':')?;
    let id = u32::try_from(BITS.parse(id.as_bytes()).ok()?).ok()?;
    (!value.is_empty()).then_some((id, value))
}

/// How an id or a pattern of bits is read.
const BITS: NumberType = NumberType {
    kind: NumberKind::Unsigned,
    width: 64,
};

fn run(module: &mut Module, context: &mut Context, values: &FxHashMap<u32, String>) -> PassResult {
    let mut cursor = Cursor::section(module, Section::Globals);
    while let Some(id) = cursor.next(module) {
        let Some(spec_id) = module.decoration_value(id, Decoration::SpecId) else {
            continue;
        };
        if let Some(text) = values.get(&spec_id)
            && let Err(reason) = set_default(module, id, text)
        {
            context.warn(
                id,
                format!("the specialization constant {spec_id} keeps its default value: {reason}"),
            );
        }
    }
    Ok(())
}

/// Gives the specialization constant `id` the default value that `text` spells.
///
/// # Errors
/// Why `text` is no value for it.
pub fn set_default(module: &mut Module, id: Id, text: &str) -> Result<(), String> {
    let ty = module.ty(id);
    let pattern = text
        .strip_prefix('!')
        .and_then(|bits| BITS.parse(bits.as_bytes()).ok());
    let truth = match pattern {
        Some(0) => "false",
        Some(_) => "true",
        None => text,
    };
    let (op, words): (Op, Vec<u32>) = match (module.op(id), truth) {
        (Op::SpecConstantTrue | Op::SpecConstantFalse, "true") => {
            (Op::SpecConstantTrue, Vec::new())
        }
        (Op::SpecConstantTrue | Op::SpecConstantFalse, "false") => {
            (Op::SpecConstantFalse, Vec::new())
        }
        (Op::SpecConstantTrue | Op::SpecConstantFalse, _) => {
            return Err(format!("'{text}' is neither true nor false"));
        }
        (Op::SpecConstant, _) => {
            let number = NumberType::declared_by(module.op(ty), module.words(ty))
                .ok_or("its type is not a number")?;
            let bits =
                pattern.map_or_else(|| number.parse(text.as_bytes()), |bits| fit(bits, number));
            let bits = bits.map_err(|_| format!("'{text}' is not a value of its type"))?;
            (Op::SpecConstant, number.words(bits).collect())
        }
        _ => return Err("it is not a scalar".into()),
    };
    if (op, &words[..]) != (module.op(id), module.words(id)) {
        module.rewrite(id, op, words.into_iter().map(Arg::from));
    }
    Ok(())
}

/// The low bits of `pattern` that the type has, extended as its literals are.
fn fit(pattern: u64, number: NumberType) -> Result<u64, NumberError> {
    let spare = 64u32
        .checked_sub(number.width)
        .filter(|&spare| spare < 64)
        .ok_or(NumberError::UnsupportedType)?;
    Ok(match number.kind {
        NumberKind::Signed => ((pattern << spare) as i64 >> spare) as u64,
        _ => pattern << spare >> spare,
    })
}
