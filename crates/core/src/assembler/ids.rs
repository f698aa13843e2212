//! Gives each `%name` its number.

use rustc_hash::{FxHashMap, FxHashSet};

use super::tokens::{Token, Tokens};
use crate::{IdMap, NumberType, strings};

/// The ids that the text has mentioned so far.
pub struct Ids<'a> {
    /// For names that are plain decimal numbers, as most are.
    by_numeral: IdMap<Option<u32>>,
    by_name: FxHashMap<&'a [u8], u32>,
    /// The numbers that stand for themselves.
    preserved: FxHashSet<u32>,
    /// The last number that was given to a name.
    last: u32,
    /// One more than the highest preserved number.
    bound: u32,
}

impl<'a> Ids<'a> {
    pub fn new(expected_count: usize) -> Self {
        Self {
            by_numeral: IdMap::new(2 * expected_count as u32, expected_count),
            by_name: FxHashMap::with_capacity_and_hasher(expected_count / 2, Default::default()),
            preserved: FxHashSet::default(),
            last: 0,
            bound: 1,
        }
    }

    /// Makes every numeric id among `tokens` stand for itself.
    pub fn preserve_numbers(&mut self, mut tokens: Tokens<'a>) {
        while !tokens.peek().is_empty() {
            let Some(name) = tokens
                .advance()
                .strip_prefix(b"%")
                .filter(|name| is_name(name))
            else {
                continue;
            };
            if let Ok(number) = NumberType::WORD.parse(name).map(|bits| bits as u32) {
                self.assign(name, numeral(name), number);
                self.preserved.insert(number);
                self.bound = self.bound.max(number.saturating_add(1));
            }
        }
    }

    /// The number of `token`, a new one on first sight. `None` if it is not an id.
    #[inline]
    pub fn number(&mut self, token: Token<'a>) -> Option<u32> {
        let name = token.strip_prefix(b"%")?;
        let numeral = numeral(name);
        let known = match numeral {
            Some(numeral) => self.by_numeral.get(numeral),
            None => self.by_name.get(name).copied(),
        };
        known.or_else(|| self.add(name, numeral))
    }

    /// Gives `name` the next free number, if it is well formed.
    #[inline(never)]
    fn add(&mut self, name: &'a [u8], numeral: Option<u32>) -> Option<u32> {
        if numeral.is_none() && !is_name(name) {
            return None;
        }
        self.last += 1;
        while self.preserved.contains(&self.last) {
            self.last += 1;
        }
        self.assign(name, numeral, self.last);
        Some(self.last)
    }

    pub fn bound(&self) -> u32 {
        self.bound.max(self.last + 1)
    }

    #[inline]
    fn assign(&mut self, name: &'a [u8], numeral: Option<u32>, number: u32) {
        match numeral {
            Some(numeral) => *self.by_numeral.get_mut(numeral) = Some(number),
            None => _ = self.by_name.insert(name, number),
        }
    }
}

/// The value of a name that is a decimal number. `007` is another name than `7`, so a leading zero
/// rules a name out; so do more than nine digits, which may not fit.
#[inline]
fn numeral(name: &[u8]) -> Option<u32> {
    if !matches!(name, [b'1'..=b'9', ..]) || name.len() > 9 {
        return None;
    }
    name.iter().try_fold(0, |value, &digit| {
        Some(value * 10 + char::from(digit).to_digit(10)?)
    })
}

fn is_name(name: &[u8]) -> bool {
    !name.is_empty() && name.iter().all(|&byte| strings::is_name_byte(byte))
}
