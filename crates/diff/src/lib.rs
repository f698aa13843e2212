//! Compares two modules. Ids are matched by structure and names, so that only real changes show.

mod matching;
mod sequences;
mod side;

use rustc_hash::FxHashMap;
use spirvana_core::{Binary, Header, ParseError};
use spirvana_grammar::Op;

use crate::sequences::{Hunk, differences};
use crate::side::Side;

/// What may be used to match variables.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Options {
    /// Not their descriptor sets and bindings.
    pub ignore_set_binding: bool,
    /// Not their locations.
    pub ignore_location: bool,
}

/// Which module has a line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    /// Both.
    Kept,
    /// Only the old one.
    Removed,
    /// Only the new one.
    Added,
}

/// Two modules as one listing, with the id numbers of the old one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diff {
    /// The old module's header, and the new one's with the bound that it has in the listing.
    pub headers: [Header; 2],
    /// Each instruction as text.
    pub lines: Vec<(Change, String)>,
    /// Each id of the old module in ascending order, its opcode, and its match in the new module.
    pub ids: Vec<(u32, Op, Option<u32>)>,
}

/// Compares two modules, which need not be valid.
///
/// # Errors
/// If the new module does not parse with the ids of the old one, which takes an id that it leaves undefined.
pub fn diff(old: &Binary, new: &Binary, options: &Options) -> Result<Diff, ParseError> {
    let matches = matching::match_ids(&Side::new(old, options), &Side::new(new, options));

    let definitions = old.instructions().filter(|inst| inst.id() != 0);
    let mut ids: Vec<_> = definitions
        .map(|inst| (inst.id(), inst.op, matches.forward.get(&inst.id()).copied()))
        .collect();
    ids.sort_unstable();

    // An invalid module may define ids past its bound.
    let past_highest_id = ids.last().map_or(1, |&(id, ..)| id.saturating_add(1));
    let first_free_id = past_highest_id.max(old.header.bound);
    let (words, bound) = renumber(new, matches.backward, first_free_id);
    let renumbered = Binary::parse(&words)?;

    let old_lines: Vec<String> = old.instructions().map(|inst| inst.to_text(None)).collect();
    let new_lines = in_old_order(old, &old_lines, &renumbered);
    Ok(Diff {
        headers: [
            old.header,
            Header {
                bound,
                ..new.header
            },
        ],
        lines: compare_lines(&old_lines, &new_lines),
        ids,
    })
}

/// The words of `module` with `numbers` for its ids, and the bound that they then have. An id that
/// has no number there gets a new one, from `first_free_id` on.
fn renumber(
    module: &Binary,
    mut numbers: FxHashMap<u32, u32>,
    first_free_id: u32,
) -> (Vec<u32>, u32) {
    let mut bound = first_free_id;
    let mut take_number = || {
        // A damaged header may claim all numbers. They then start again, past zero, which is no id.
        bound = bound.wrapping_add(1).max(2);
        bound - 1
    };
    let mut words = module.header.words().to_vec();
    for inst in module.instructions() {
        inst.write_renumbered(&mut words, |id| {
            *numbers.entry(id).or_insert_with(&mut take_number)
        });
    }
    (words, bound)
}

/// The lines of `new`, with its declarations and functions where `old` has them. Their order means
/// nothing, so moving them should not show as a change.
fn in_old_order(old: &Binary, old_lines: &[String], new: &Binary) -> Vec<String> {
    let first_function = old.instructions().position(|inst| inst.op == Op::Function);
    let code_start = first_function.unwrap_or(old.len());

    // A declaration without a result is found by its text. Of equal ones, the first is popped first.
    let mut positions_by_text = FxHashMap::<&str, Vec<usize>>::default();
    for (index, line) in old_lines[..code_start].iter().enumerate().rev() {
        positions_by_text.entry(line).or_default().push(index);
    }

    // A line without a counterpart takes the position of the one before it, and so stays behind it.
    let mut position = 0;
    let mut is_in_code = false;
    let mut placed = Vec::with_capacity(new.len());
    for inst in new.instructions() {
        let text = inst.to_text(None);
        let same_result = old.definition_index(inst.id());
        if inst.op == Op::Function {
            is_in_code = true;
            position = same_result.unwrap_or(position.max(code_start));
        } else if !is_in_code {
            let same_text = || positions_by_text.get_mut(text.as_str())?.pop();
            position = same_result.or_else(same_text).unwrap_or(position);
        }
        placed.push((position, text));
    }
    placed.sort_by_key(|&(position, _)| position);
    placed.into_iter().map(|(_, text)| text).collect()
}

/// Two texts as one listing.
pub fn compare_lines(old: &[String], new: &[String]) -> Vec<(Change, String)> {
    let mut lines = Vec::with_capacity(old.len());
    let mut emit = |change, texts: &[String]| {
        lines.extend(texts.iter().map(|text| (change, text.clone())));
    };
    let mut done = 0;
    for Hunk { removed, added } in differences(old, new) {
        emit(Change::Kept, &old[done..removed.start]);
        done = removed.end;
        emit(Change::Removed, &old[removed]);
        emit(Change::Added, &new[added]);
    }
    emit(Change::Kept, &old[done..]);
    lines
}
