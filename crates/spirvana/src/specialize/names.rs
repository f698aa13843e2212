//! How users name specialization constants.

use spirvana_core::did_you_mean;
use spirvana_ir::Module;

use super::{SpecConstant, template};
use crate::{Diagnostic, Error, ErrorKind, Result};

/// How many constants an error lists.
const MOST_LISTED: usize = 24;

pub fn constants(module: &Module) -> Vec<SpecConstant> {
    let describe = |(id, spec_id)| SpecConstant {
        spec_id,
        name: module.name(id).map(String::from),
    };
    template::spec_ids(module).map(describe).collect()
}

/// The `SpecId` that `key` spells, or that of the constant with this name.
pub fn spec_id(key: &str, constants: &[SpecConstant]) -> Result<u32> {
    if let Ok(spec_id) = key.parse() {
        return Ok(spec_id);
    }
    let has_name = |constant: &&SpecConstant| constant.name.as_deref() == Some(key);
    match constants.iter().find(has_name) {
        Some(constant) => Ok(constant.spec_id),
        None => Err(unknown_name(key, constants)),
    }
}

/// The name may be misspelt, but just as well right, and lost to an earlier tool.
fn unknown_name(key: &str, constants: &[SpecConstant]) -> Error {
    let names = constants.iter().filter_map(|it| it.name.as_deref());
    let misspellings = names.filter(|name| !are_siblings(key, name));
    let loss = "optimising removes unused constants, and stripping their names: specialize the \
        compiler's output, or give the SpecId";
    let problem = format!("the module has no specialization constant `{key}`");
    let diagnostic = Diagnostic::error("usage", problem)
        .with_help(did_you_mean(key, misspellings))
        .with_help(listing(constants))
        .with_help(loss.to_owned());
    Error::new(ErrorKind::Options, [diagnostic])
}

/// Whether two names differ as `TM` and `TK` or `size_x` and `size_y` do: in one capital, digit or
/// final letter that stands alone. That is how related constants are named, so neither is a slip.
fn are_siblings(one: &str, other: &str) -> bool {
    let letters = one.bytes().zip(other.bytes()).enumerate();
    let mut differences = letters.filter(|(_, (ours, theirs))| !ours.eq_ignore_ascii_case(theirs));
    let (Some((position, (letter, _))), None) = (differences.next(), differences.next()) else {
        return false;
    };
    let is_suffix = position + 1 == one.len() && one.as_bytes()[..position].ends_with(b"_");
    one.len() == other.len() && (!letter.is_ascii_lowercase() || is_suffix)
}

fn listing(constants: &[SpecConstant]) -> String {
    let mut in_order = Vec::from_iter(constants);
    in_order.sort_by_key(|constant| constant.spec_id);
    let mut listed = Vec::new();
    for SpecConstant { spec_id, name } in in_order.into_iter().take(MOST_LISTED) {
        listed.push(match name {
            Some(name) => format!("{name} ({spec_id})"),
            None => spec_id.to_string(),
        });
    }
    match constants.len() - listed.len() {
        0 if listed.is_empty() => "it has none".into(),
        0 => format!("it has {}", listed.join(", ")),
        more => format!("it has {} and {more} more", listed.join(", ")),
    }
}

#[cfg(test)]
mod tests {
    use super::are_siblings;

    #[test]
    fn siblings_are_told_from_slips() {
        for (one, other) in [
            ("WMITER", "WNITER"),
            ("size_x", "size_y"),
            ("bias1", "bias2"),
        ] {
            assert!(are_siblings(one, other), "{one}");
        }
        for (one, other) in [
            ("lid", "lit"),
            ("FOG", "fog"),
            ("FGO", "FOG"),
            ("TK", "TM_"),
        ] {
            assert!(!are_siblings(one, other), "{one}");
        }
    }
}
