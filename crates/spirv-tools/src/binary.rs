//! Modules as words and as bytes.

use std::fmt;

use crate::{Error, SpirvResult};

/// Memory that belongs to a C++ library.
#[cfg(feature = "use-compiled-tools")]
pub mod external {
    /// There is no such library, so this has no values. It lets a caller's `match` compile.
    #[derive(Debug)]
    pub enum ExternalBinary {}

    impl AsRef<[u32]> for ExternalBinary {
        fn as_ref(&self) -> &[u32] {
            match *self {}
        }
    }

    impl AsRef<[u8]> for ExternalBinary {
        fn as_ref(&self) -> &[u8] {
            match *self {}
        }
    }
}

/// A module. The tools always give [`Binary::OwnedU32`].
pub enum Binary {
    /// One that a C++ library holds.
    #[cfg(feature = "use-compiled-tools")]
    External(external::ExternalBinary),
    /// Its words.
    OwnedU32(Vec<u32>),
    /// Its bytes, which [`to_binary`] must accept.
    OwnedU8(Vec<u8>),
}

impl Binary {
    /// The contents of its file.
    pub fn as_bytes(&self) -> &[u8] {
        match self {
            #[cfg(feature = "use-compiled-tools")]
            Self::External(external) => external.as_ref(),
            Self::OwnedU32(words) => from_binary(words),
            Self::OwnedU8(bytes) => bytes,
        }
    }

    /// Its words.
    ///
    /// # Panics
    /// If it is [`Binary::OwnedU8`] with bytes that are not whole, aligned words.
    pub fn as_words(&self) -> &[u32] {
        to_binary(self.as_bytes()).expect("a binary holds whole, aligned words")
    }
}

impl AsRef<[u8]> for Binary {
    fn as_ref(&self) -> &[u8] {
        self.as_bytes()
    }
}

impl AsRef<[u32]> for Binary {
    fn as_ref(&self) -> &[u32] {
        self.as_words()
    }
}

impl fmt::Debug for Binary {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Binary({} bytes)", self.as_bytes().len())
    }
}

/// Copies the bytes, so that they need not be aligned.
impl TryFrom<Vec<u8>> for Binary {
    type Error = Error;

    fn try_from(bytes: Vec<u8>) -> Result<Self, Error> {
        let (words, []) = bytes.as_chunks() else {
            return Err(not_whole_words(&bytes));
        };
        let words = words.iter().copied().map(u32::from_ne_bytes);
        Ok(Self::OwnedU32(words.collect()))
    }
}

/// The bytes of `words`, without a copy.
pub fn from_binary(words: &[u32]) -> &[u8] {
    spirvana::words_as_bytes(words)
}

/// The words in `bytes`, without a copy.
///
/// # Errors
/// [`SpirvResult::InvalidBinary`] unless both their address and their length are multiples of four.
pub fn to_binary(bytes: &[u8]) -> Result<&[u32], Error> {
    if bytes.is_empty() {
        // An empty slice may have any address.
        return Ok(&[]);
    }
    if !bytes.len().is_multiple_of(size_of::<u32>()) {
        return Err(not_whole_words(bytes));
    }
    bytemuck::try_cast_slice(bytes)
        .map_err(|_| invalid("the bytes are not aligned as words; `Binary::try_from` copies them"))
}

fn not_whole_words(bytes: &[u8]) -> Error {
    invalid(&format!("{} bytes are not whole words", bytes.len()))
}

fn invalid(problem: &str) -> Error {
    Error {
        inner: SpirvResult::InvalidBinary,
        diagnostic: Some(problem.to_owned().into()),
    }
}
