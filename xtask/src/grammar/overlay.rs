//! Adds the tokens of `overlay.json` to the core grammar.
//!
//! An extension is often published some weeks before the grammar has its tokens. The overlay
//! bridges that time.

use serde_json::Value;

use super::source::{list, number, text};
use crate::Result;

const OVERLAY: &str = include_str!("overlay.json");

pub fn apply(core: &mut Value) -> Result<()> {
    let overlay: Value = serde_json::from_str(OVERLAY)?;
    add_rows(
        &mut core["instructions"],
        list(&overlay, "instructions"),
        "opcode",
    )?;

    let kinds = core["operand_kinds"]
        .as_array_mut()
        .ok_or("the grammar has no operand kinds")?;
    for kind in kinds {
        let additions = list(&overlay["enumerants"], text(kind, "kind"));
        if !additions.is_empty() {
            add_rows(&mut kind["enumerants"], additions, "value")?;
        }
    }
    Ok(())
}

/// Appends `additions` to `table`. The grammar's own row wins where both have the same number under
/// `key`.
fn add_rows(table: &mut Value, additions: &[Value], key: &str) -> Result<()> {
    let rows = table
        .as_array_mut()
        .ok_or("a table of the grammar is not a list")?;
    for addition in additions {
        let value = number(addition, key);
        if rows.iter().any(|row| number(row, key) == value) {
            eprintln!("the grammar now has {key} {value}: take its row out of overlay.json");
        } else {
            rows.push(addition.clone());
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_row_that_the_grammar_has_gained_is_not_added_again() {
        let mut table = json!([{ "value": 1, "enumerant": "Theirs" }]);
        let additions = [
            json!({ "value": 1, "enumerant": "Ours" }),
            json!({ "value": 2, "enumerant": "New" }),
        ];
        add_rows(&mut table, &additions, "value").unwrap();
        assert_eq!(
            table,
            json!([{ "value": 1, "enumerant": "Theirs" }, { "value": 2, "enumerant": "New" }])
        );
    }
}
