//! Compares two modules. Ids are matched by structure and names, so that only real changes show.

mod matching;
mod side;

use std::hash::Hash;
use std::ops::Range;

use imara_diff::{Algorithm, InternedInput, Interner};
use rustc_hash::FxHashMap;
use spirvana_core::{Binary, Header, Instruction, ParseError};
use spirvana_grammar::Op;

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
    let mut ids: Vec<_> = old
        .instructions()
        .filter(|inst| inst.id() != 0)
        .map(|inst| (inst.id(), inst.op, matches.forward.get(&inst.id()).copied()))
        .collect();
    ids.sort_unstable();

    let mut bound = ids
        .last()
        .map_or(0, |last| last.0.saturating_add(1))
        .max(old.header.bound);
    let mut numbers = matches.backward;
    let mut words = new.header.words().to_vec();
    for inst in new.instructions() {
        inst.write_renumbered(&mut words, |id| {
            *numbers.entry(id).or_insert_with(|| {
                bound = bound.wrapping_add(1).max(2);
                bound - 1
            })
        });
    }
    let renumbered = Binary::parse(&words)?;
    let old_lines: Vec<String> = old.instructions().map(|inst| inst.to_text(None)).collect();
    let new_lines = in_old_order(old, &old_lines, &renumbered);

    let lines = compare_lines(&old_lines, &new_lines);
    Ok(Diff {
        headers: [
            old.header,
            Header {
                bound,
                ..new.header
            },
        ],
        lines,
        ids,
    })
}

/// Two texts as one listing.
pub fn compare_lines(old: &[String], new: &[String]) -> Vec<(Change, String)> {
    let (mut lines, mut done) = (Vec::with_capacity(old.len()), 0);
    let mut emit =
        |change, texts: &[String]| lines.extend(texts.iter().map(|text| (change, text.clone())));
    for (removed, added) in differences(old, new) {
        emit(Change::Kept, &old[done..removed.start]);
        done = removed.end;
        emit(Change::Removed, &old[removed]);
        emit(Change::Added, &new[added]);
    }
    emit(Change::Kept, &old[done..]);
    lines
}

/// The lines of `new`, with its declarations and functions where `old` has them: their order means nothing.
fn in_old_order(old: &Binary, old_lines: &[String], new: &Binary) -> Vec<String> {
    let code_start = old
        .instructions()
        .position(|inst| inst.op == Op::Function)
        .unwrap_or(old.len());
    let mut positions = FxHashMap::<&str, Vec<usize>>::default();
    (0..code_start)
        .rev()
        .for_each(|index| positions.entry(&old_lines[index]).or_default().push(index));

    let (mut position, mut in_code) = (0, false);
    let place = |inst: Instruction| {
        let text = inst.to_text(None);
        in_code |= inst.op == Op::Function;
        if !in_code || inst.op == Op::Function {
            let counterpart = old
                .definition_index(inst.id())
                .or_else(|| positions.get_mut(text.as_str())?.pop());
            position = counterpart.unwrap_or(if in_code {
                position.max(code_start)
            } else {
                position
            });
        }
        (position, text)
    };
    let mut lines: Vec<_> = new.instructions().map(place).collect();
    lines.sort_by_key(|line| line.0);
    lines.into_iter().map(|line| line.1).collect()
}

/// The stretches in which two sequences differ.
fn differences<T: Eq + Hash>(old: &[T], new: &[T]) -> Vec<(Range<usize>, Range<usize>)> {
    let mut input = InternedInput {
        before: Vec::new(),
        after: Vec::new(),
        interner: Interner::new(old.len()),
    };
    input.update_before(old.iter());
    input.update_after(new.iter());
    let widen = |range: Range<u32>| range.start as usize..range.end as usize;
    imara_diff::Diff::compute(Algorithm::Myers, &input)
        .hunks()
        .map(|hunk| (widen(hunk.before), widen(hunk.after)))
        .collect()
}
