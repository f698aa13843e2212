//! Gives each `%name` its number.

use std::collections::hash_map::Entry;

use rustc_hash::{FxHashMap, FxHashSet};

use super::tokens::{Token, Tokens};
use crate::NumberType;

pub struct Ids<'a> {
    by_name: FxHashMap<Token<'a>, u32>,
    /// The numbers that stand for themselves.
    preserved: FxHashSet<u32>,
    last: u32,
    bound: u32,
}

impl<'a> Ids<'a> {
    pub fn new(expected_count: usize) -> Self {
        let by_name = FxHashMap::with_capacity_and_hasher(expected_count, Default::default());
        Self { by_name, preserved: FxHashSet::default(), last: 0, bound: 1 }
    }

    /// Makes every numeric id among `tokens` stand for itself.
    pub fn preserve_numbers(&mut self, mut tokens: Tokens<'a>) {
        while !tokens.peek().is_empty() {
            let token = tokens.advance();
            let digits = token.strip_prefix(b"%").filter(|name| is_name(name));
            if let Some(number) = digits.and_then(|digits| NumberType::WORD.parse(digits).ok()) {
                let number = number as u32;
                self.by_name.insert(token, number);
                self.preserved.insert(number);
                self.bound = self.bound.max(number.saturating_add(1));
            }
        }
    }

    /// The number of `token`, a new one on first sight. `None` if it is not an id.
    #[inline]
    pub fn number(&mut self, token: Token<'a>) -> Option<u32> {
        match self.by_name.entry(token) {
            Entry::Occupied(entry) => Some(*entry.get()),
            Entry::Vacant(entry) => {
                token.strip_prefix(b"%").filter(|name| is_name(name))?;
                self.last += 1;
                while self.preserved.contains(&self.last) {
                    self.last += 1;
                }
                self.bound = self.bound.max(self.last + 1);
                Some(*entry.insert(self.last))
            }
        }
    }

    pub fn bound(&self) -> u32 {
        self.bound
    }
}

fn is_name(name: &[u8]) -> bool {
    !name.is_empty() && name.iter().all(|&byte| byte.is_ascii_alphanumeric() || byte == b'_')
}
