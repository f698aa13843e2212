//! What the grammar says about an opcode, an enumerant, an extended instruction or an extension,
//! and what a rule of the validator asks.
//!
//! ```
//! use spirvana_explain::explain;
//! use spirvana_grammar::TargetEnv;
//!
//! assert_eq!(explain("OpImageGather", TargetEnv::Vulkan1_3)?.capabilities, ["Shader"]);
//! # Ok::<(), spirvana_core::Error>(())
//! ```

#![warn(missing_docs)]

mod display;

use spirvana_core::{Error, Result, did_you_mean};
use spirvana_grammar::{
    Capability, CapabilitySet, ExtSet, Extension, InstructionInfo, Op, OperandInfo, OperandKind,
    Quantifier, TargetEnv, Token, Version,
};

/// The facts about one name. `Display` lays them out for a person.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Explanation {
    /// The canonical name.
    pub name: &'static str,
    /// `Opcode`, `Extension`, `OperandKind`, `Rule`, or the operand kind or extended set that it
    /// belongs to.
    pub kind: &'static str,
    /// What a rule asks.
    pub summary: Option<&'static str>,
    /// The number that encodes it.
    pub value: Option<u32>,
    /// Other spellings.
    pub aliases: Vec<&'static str>,
    /// The operands of an instruction, or those that follow an enumerant.
    pub operands: Vec<Operand>,
    /// Any one of these enables it in the environment. For a capability, the ones that it directly
    /// implies.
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

/// Explains a name such as `OpLoad`, `BuiltIn.Layer`, `GLSL.std.450.FMix`, `SPV_KHR_multiview`,
/// `StorageClass` or `result-type`. The part before the last dot may be left out where only one
/// kind or set has the name.
///
/// # Errors
/// [`ErrorKind::Options`](spirvana_core::ErrorKind::Options) if the name is unknown or ambiguous.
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
    if let Some((code, summary)) = rules().find(|&(code, _)| code == name) {
        let summary = Some(summary);
        return Ok(Explanation {
            name: code,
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

/// Advice on a name that nothing has.
fn suggestion(name: &str) -> String {
    let full_names = names_where(|_| true);
    let mut known: Vec<&str> = full_names.iter().map(String::as_str).collect();
    known.extend(entries().map(|entry| entry.token.name()));
    known.extend(Extension::ALL.iter().map(|extension| extension.name()));
    known.extend(OperandKind::ALL.iter().map(|kind| kind.name()));
    known.extend(rules().map(|(code, _)| code));
    let examples = "try a name such as OpLoad, BuiltIn.Layer or SPV_KHR_multiview, \
        or a validation error's code";
    did_you_mean(name, known).unwrap_or(examples.into())
}

/// The code and the summary of each rule that a diagnostic of `val` can name.
fn rules() -> impl Iterator<Item = (&'static str, &'static str)> {
    let standalone = spirvana_val::rules().map(|rule| (rule.code(), rule.summary()));
    standalone.chain(spirvana_device::RULES)
}

/// The full names of the grammar's rows that pass `test`.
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

/// Every opcode, enumerant and extended instruction.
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

    /// All operands in the order of the binary, where the result type and the result come first.
    fn all_operands(self) -> Vec<Operand> {
        let mut operands = Vec::new();
        if self.has_type {
            operands.push(OperandInfo::new(OperandKind::IdResultType, Quantifier::One));
        }
        if self.has_result {
            operands.push(OperandInfo::new(OperandKind::IdResult, Quantifier::One));
        }
        operands.extend_from_slice(self.operands);
        operands.into_iter().map(Operand::from).collect()
    }

    fn explain(self, env: TargetEnv) -> Explanation {
        let token = self.token;
        let capabilities = token.capabilities_in(env).filter_map(Capability::info);
        let extensions = token.extensions().iter();
        let mut explanation = Explanation {
            name: token.name(),
            kind: self.group,
            value: Some(token.value),
            aliases: token.aliases().collect(),
            operands: self.all_operands(),
            capabilities: capabilities.map(|row| row.name()).collect(),
            extensions: extensions.map(|extension| extension.name()).collect(),
            version: token.version,
            last_version: token.last_version,
            ..Explanation::default()
        };
        if self.group == Capability::KIND.name() {
            explanation.implies = implied_by(token);
            explanation.provides = enabled_by(Capability(token.value));
        }
        explanation
    }
}

/// The names of all that `capability` implies, directly or not.
fn implied_by(capability: &Token) -> Vec<&'static str> {
    // A set takes in what its members imply.
    let mut implied = CapabilitySet::default();
    implied.extend(capability.capabilities().iter().copied());
    let rows = Capability::KIND.enumerants().iter();
    rows.filter(|row| implied.contains(Capability(row.value)))
        .map(|row| row.name())
        .collect()
}

/// What `capability` enables. Another capability that lists it implies it, and is left out.
fn enabled_by(capability: Capability) -> Vec<String> {
    entries()
        .filter(|entry| entry.group != Capability::KIND.name())
        .filter(|entry| entry.token.capabilities().contains(&capability))
        .map(|entry| entry.full_name())
        .collect()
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
