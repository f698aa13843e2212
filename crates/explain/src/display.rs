//! An explanation as text and as JSON.

use std::fmt;

use serde_json::{Value, json};
use spirvana_grammar::Capability;

use crate::{Explanation, Operand};

/// What separates the items of a list, so that they line up after the column of labels.
const NEXT_LINE: &str = "\n                ";

impl Explanation {
    /// A JSON object with a member for each field.
    pub fn to_json(&self) -> String {
        let operands: Value = self
            .operands
            .iter()
            .copied()
            .map(Operand::to_json)
            .collect();
        let object = json!({
            "name": self.name,
            "kind": self.kind,
            "summary": self.summary,
            "value": self.value,
            "aliases": self.aliases,
            "operands": operands,
            "capabilities": self.capabilities,
            "implies": self.implies,
            "extensions": self.extensions,
            "version": self.version.map(|version| version.to_string()),
            "last_version": self.last_version.map(|version| version.to_string()),
            "provides": self.provides,
        });
        format!("{object:#}")
    }
}

impl Operand {
    fn to_json(self) -> Value {
        json!({ "kind": self.kind, "name": self.name, "quantifier": self.quantifier })
    }

    fn to_line(self) -> String {
        let line = format!("{}{}  {}", self.kind, self.quantifier, self.name);
        line.trim_end().to_owned()
    }
}

impl fmt::Display for Explanation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.value {
            Some(value) => writeln!(f, "{} ({} {value})", self.name, self.kind)?,
            None => writeln!(f, "{} ({})", self.name, self.kind)?,
        }
        let mut row = |label: &str, text: &str| match text {
            "" => Ok(()),
            _ => writeln!(f, "  {label:14}{text}"),
        };
        if let Some(summary) = self.summary {
            row("Asks", summary)?;
        }
        row("Also called", &self.aliases.join(", "))?;
        let operands: Vec<String> = self
            .operands
            .iter()
            .copied()
            .map(Operand::to_line)
            .collect();
        row("Operands", &operands.join(NEXT_LINE))?;
        // The capabilities of a capability are those that it implies, which the next row lists.
        if self.kind != Capability::KIND.name() {
            row("Enabled by", &self.capabilities.join(" or "))?;
        }
        row("Implies", &self.implies.join(", "))?;
        match (self.version, self.last_version) {
            (Some(first), Some(last)) => row("Core in", &format!("SPIR-V {first} to {last}"))?,
            (Some(first), None) => row("Core in", &format!("SPIR-V {first} and later"))?,
            (None, _) => {}
        }
        row("Extensions", &self.extensions.join(" or "))?;
        row("Provides", &self.provides.join(NEXT_LINE))
    }
}
