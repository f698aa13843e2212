//! What the grammar says about an opcode, an enumerant, an extended instruction or an extension, and what a rule of
//! the validator asks.
//!
//! ```
//! use spirvana::{TargetEnv, explain::explain};
//!
//! assert_eq!(explain("OpImageGather", TargetEnv::Vulkan1_3)?.capabilities, ["Shader"]);
//! # Ok::<(), spirvana::Error>(())
//! ```

use std::fmt;

use serde_json::json;

use crate::grammar::{
    Capability, CapabilitySet, ExtSet, Extension, InstructionInfo, Op, OperandInfo, OperandKind,
    Quantifier, Token, Version,
};
use crate::{Error, Result, TargetEnv, did_you_mean, val};

/// The facts about one name. `Display` lays them out for a person.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Explanation {
    /// The canonical name.
    pub name: &'static str,
    /// `Opcode`, `Extension`, `OperandKind`, `Rule`, or the operand kind or extended set that it belongs to.
    pub kind: &'static str,
    /// What a rule asks.
    pub summary: Option<&'static str>,
    /// The number that encodes it.
    pub value: Option<u32>,
    /// Other spellings.
    pub aliases: Vec<&'static str>,
    /// The operands of an instruction, or those that follow an enumerant.
    pub operands: Vec<Operand>,
    /// Any one of these enables it in the environment. For a capability, the ones that it directly implies.
    pub capabilities: Vec<&'static str>,
    /// Every capability that a capability implies, directly or not.
    pub implies: Vec<&'static str>,
    /// Any one of these brings it to versions that lack it.
    pub extensions: Vec<&'static str>,
    /// The first version of SPIR-V that has it without an extension.
    pub version: Option<Version>,
    /// The last version that has it, if it was removed.
    pub last_version: Option<Version>,
    /// What an extension or a capability enables, or the values of an operand kind.
    pub provides: Vec<String>,
}

/// One operand of an [`Explanation`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Operand {
    /// The grammar's name for what may stand there.
    pub kind: &'static str,
    /// The specification's name for it; empty if it has none.
    pub name: &'static str,
    /// Empty if it occurs once, `?` if it is optional, `*` if it may repeat.
    pub quantifier: &'static str,
}

/// Explains a name such as `OpLoad`, `BuiltIn.Layer`, `GLSL.std.450.FMix`, `SPV_KHR_multiview`, `StorageClass` or
/// `result-type`. The part before the last dot may be left out where only one kind or set has the name.
///
/// # Errors
/// [`ErrorKind::Options`](crate::ErrorKind::Options) if the name is unknown or ambiguous.
pub fn explain(name: &str, env: TargetEnv) -> Result<Explanation> {
    if let Some(extension) = Extension::from_name(name) {
        let provides = names_where(|token| token.extensions().contains(&extension));
        return Ok(Explanation {
            name: extension.name(),
            kind: "Extension",
            provides,
            ..Explanation::default()
        });
    }
    if let Some(kind) = OperandKind::from_name(name).filter(|kind| !kind.enumerants().is_empty()) {
        let provides = kind
            .enumerants()
            .iter()
            .map(|row| row.name().to_owned())
            .collect();
        return Ok(Explanation {
            name: kind.name(),
            kind: "OperandKind",
            provides,
            ..Explanation::default()
        });
    }
    if let Some(rule) = val::rules().find(|rule| rule.code() == name) {
        let summary = Some(rule.summary());
        return Ok(Explanation {
            name: rule.code(),
            kind: "Rule",
            summary,
            ..Explanation::default()
        });
    }
    let (group, member) = name
        .rsplit_once('.')
        .map_or((None, name), |(group, member)| (Some(group), member));
    let found: Vec<Entry> = entries()
        .filter(|entry| {
            group.is_none_or(|group| group == entry.group)
                && entry.spellings().any(|name| name == member)
        })
        .collect();
    match found[..] {
        [entry] => Ok(entry.explain(env)),
        [] => Err(Error::options(
            format!("`{name}` is not in the SPIR-V grammar"),
            suggestion(name),
        )),
        _ => {
            let choices: Vec<String> = found.iter().map(Entry::full_name).collect();
            Err(Error::options(
                format!("`{name}` is ambiguous"),
                format!("choose from {}", choices.join(", ")),
            ))
        }
    }
}

fn suggestion(name: &str) -> String {
    let mut names = names_where(|_| true);
    let groups = Extension::ALL
        .iter()
        .map(|row| row.name())
        .chain(OperandKind::ALL.iter().map(|kind| kind.name()));
    names.extend(
        entries()
            .map(|entry| entry.token.name())
            .chain(groups)
            .map(str::to_owned),
    );
    did_you_mean(name, names.iter().map(String::as_str).chain(val::rules().map(|rule| rule.code())))
        .unwrap_or("try a name such as OpLoad, BuiltIn.Layer or SPV_KHR_multiview, or a validation error's code".into())
}

fn names_where(test: impl Fn(&Token) -> bool) -> Vec<String> {
    entries()
        .filter(|entry| test(entry.token))
        .map(|entry| entry.full_name())
        .collect()
}

/// A row of the grammar, of any sort.
#[derive(Clone, Copy)]
struct Entry {
    group: &'static str,
    token: &'static Token,
    has_type: bool,
    has_result: bool,
    operands: &'static [OperandInfo],
}

const OPCODE: &str = "Opcode";

fn entries() -> impl Iterator<Item = Entry> {
    let instruction = |group, token: &'static InstructionInfo| Entry {
        group,
        token,
        has_type: token.has_type,
        has_result: token.has_result,
        operands: token.operands(),
    };
    let opcodes = Op::ALL.iter().map(move |op| instruction(OPCODE, op.info()));
    let enumerants = OperandKind::ALL.iter().flat_map(|kind| {
        let group = kind.name();
        let rows = kind.enumerants().iter();
        rows.map(move |token| Entry {
            group,
            token,
            has_type: false,
            has_result: false,
            operands: token.parameters(),
        })
    });
    let extended = ExtSet::ALL.iter().flat_map(move |set| {
        set.instructions()
            .iter()
            .map(move |row| instruction(set.import_name().trim_end_matches('.'), row))
    });
    opcodes.chain(enumerants).chain(extended)
}

impl Entry {
    fn spellings(&self) -> impl Iterator<Item = &'static str> {
        self.token.aliases().chain([self.token.name()])
    }

    fn full_name(&self) -> String {
        if self.group == OPCODE {
            self.token.name().into()
        } else {
            format!("{}.{}", self.group, self.token.name())
        }
    }

    fn explain(self, env: TargetEnv) -> Explanation {
        let leading = [
            (self.has_type, OperandKind::IdResultType),
            (self.has_result, OperandKind::IdResult),
        ];
        let leading = leading
            .into_iter()
            .filter(|row| row.0)
            .map(|row| OperandInfo::new(row.1, Quantifier::One));
        let capabilities = self.token.capabilities_in(env).filter_map(Capability::info);
        let mut explanation = Explanation {
            name: self.token.name(),
            kind: self.group,
            value: Some(self.token.value),
            aliases: self.token.aliases().collect(),
            operands: leading
                .chain(self.operands.iter().copied())
                .map(Operand::from)
                .collect(),
            capabilities: capabilities.map(|row| row.name()).collect(),
            extensions: self
                .token
                .extensions()
                .iter()
                .map(|extension| extension.name())
                .collect(),
            version: self.token.version,
            last_version: self.token.last_version,
            ..Explanation::default()
        };
        if self.group == Capability::KIND.name() {
            let mut implied = CapabilitySet::default();
            implied.extend(self.token.capabilities().iter().copied());
            let rows = Capability::KIND
                .enumerants()
                .iter()
                .filter(|row| implied.contains(Capability(row.value)));
            explanation.implies = rows.map(|row| row.name()).collect();
            explanation.provides =
                names_where(|token| token.capabilities().contains(&Capability(self.token.value)));
            explanation
                .provides
                .retain(|name| !name.starts_with("Capability."));
        }
        explanation
    }
}

impl From<OperandInfo> for Operand {
    fn from(place: OperandInfo) -> Self {
        let quantifier = match place.quantifier {
            Quantifier::One => "",
            Quantifier::Optional => "?",
            Quantifier::Any => "*",
        };
        Self {
            kind: place.kind.name(),
            name: place.name(),
            quantifier,
        }
    }
}

impl Explanation {
    /// A JSON object with a member for each field.
    pub fn to_json(&self) -> String {
        let operand = |row: &Operand| json!({ "kind": row.kind, "name": row.name, "quantifier": row.quantifier });
        let object = json!({
            "name": self.name,
            "kind": self.kind,
            "summary": self.summary,
            "value": self.value,
            "aliases": self.aliases,
            "operands": self.operands.iter().map(operand).collect::<Vec<_>>(),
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

impl fmt::Display for Explanation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const NEXT_LINE: &str = "\n                ";
        let value = self
            .value
            .map(|value| format!(" {value}"))
            .unwrap_or_default();
        writeln!(f, "{} ({}{value})", self.name, self.kind)?;
        let operand = |row: &Operand| {
            format!("{}{}  {}", row.kind, row.quantifier, row.name)
                .trim_end()
                .to_owned()
        };
        let versions = match (self.version, self.last_version) {
            (Some(first), Some(last)) => format!("SPIR-V {first} to {last}"),
            (Some(first), None) => format!("SPIR-V {first} and later"),
            (None, _) => String::new(),
        };
        let is_capability = self.kind == Capability::KIND.name();
        let rows = [
            ("Asks", self.summary.unwrap_or_default().to_owned()),
            ("Also called", self.aliases.join(", ")),
            (
                "Operands",
                self.operands
                    .iter()
                    .map(operand)
                    .collect::<Vec<_>>()
                    .join(NEXT_LINE),
            ),
            (
                "Enabled by",
                if is_capability {
                    String::new()
                } else {
                    self.capabilities.join(" or ")
                },
            ),
            ("Implies", self.implies.join(", ")),
            ("Core in", versions),
            ("Extensions", self.extensions.join(" or ")),
            ("Provides", self.provides.join(NEXT_LINE)),
        ];
        rows.iter()
            .filter(|(_, text)| !text.is_empty())
            .try_for_each(|(label, text)| writeln!(f, "  {label:14}{text}"))
    }
}
