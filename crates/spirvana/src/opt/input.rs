//! The module that a run started from.

use std::cell::OnceCell;

use spirvana_core::Binary;

/// Once a module is loaded, its parse is needed only to say what went wrong, and where.
pub(crate) trait Input {
    fn binary(&self) -> &Binary<'_>;

    /// The id bound in its header.
    fn bound(&self) -> u32;
}

impl Input for Binary<'_> {
    fn binary(&self) -> &Binary<'_> {
        self
    }

    fn bound(&self) -> u32 {
        self.header.bound
    }
}

/// An input whose parse, which is twice as large as its words, is not kept unless it is needed.
pub(super) struct Reparsed<'a> {
    words: &'a [u32],
    bound: u32,
    binary: OnceCell<Binary<'a>>,
}

impl<'a> Reparsed<'a> {
    /// `binary` is the parse of `words`.
    pub fn new(words: &'a [u32], binary: &Binary) -> Self {
        Self {
            words,
            bound: binary.header.bound,
            binary: OnceCell::new(),
        }
    }

    /// Its words in the host's byte order.
    pub fn to_words(&self) -> Vec<u32> {
        match self.words {
            [spirvana_grammar::MAGIC, ..] => self.words.to_vec(),
            _ => self.binary().words().to_vec(),
        }
    }
}

impl Input for Reparsed<'_> {
    fn binary(&self) -> &Binary<'_> {
        let parse = || Binary::parse(self.words).expect("the words were parsed before");
        self.binary.get_or_init(parse)
    }

    fn bound(&self) -> u32 {
        self.bound
    }
}
