//! Literal strings: UTF-8, four bytes to a word from the low end, ended by a zero byte.

use std::borrow::Cow;

/// Up to this many words are searched sooner than a call of `memchr` is set up.
const SHORT_WORDS: usize = 8;

/// The bytes of the string that starts `words`, without its terminator.
#[inline]
pub fn bytes(words: &[u32]) -> &[u8] {
    const { assert!(cfg!(target_endian = "little"), "strings are read in place") };
    let bytes: &[u8] = bytemuck::cast_slice(words);
    if words.len() > SHORT_WORDS {
        return before_zero(bytes);
    }
    for (position, &word) in words.iter().enumerate() {
        // Subtracting one from each byte sets the top bit of the first that is zero.
        let zeros = word.wrapping_sub(0x0101_0101) & !word & 0x8080_8080;
        if zeros != 0 {
            return &bytes[..position * size_of::<u32>() + zeros.trailing_zeros() as usize / 8];
        }
    }
    bytes
}

/// `bytes` up to the first zero, or all of them.
pub fn before_zero(bytes: &[u8]) -> &[u8] {
    memchr::memchr(0, bytes).map_or(bytes, |length| &bytes[..length])
}

/// The string that starts `words`.
pub fn decode(words: &[u32]) -> Cow<'_, str> {
    // Checking alone is several times quicker than looking for what to replace.
    let bytes = bytes(words);
    str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed)
}

/// The words that hold `text`.
pub fn encode(text: &[u8]) -> impl Iterator<Item = u32> {
    let (whole, rest) = text.as_chunks::<4>();
    let last = rest
        .iter()
        .rev()
        .fold(0, |word, &byte| word << 8 | u32::from(byte));
    whole
        .iter()
        .map(|&chunk| u32::from_le_bytes(chunk))
        .chain([last])
}

/// How many words the string that starts `words` takes, if it ends within them.
#[inline]
pub fn word_count(words: &[u32]) -> Option<usize> {
    let count = bytes(words).len() / 4 + 1;
    (count <= words.len()).then_some(count)
}

/// Whether assembly text allows `byte` in the name of an id. A table answers without a branch.
#[inline]
pub(crate) fn is_name_byte(byte: u8) -> bool {
    static ALLOWED: [bool; 256] = {
        let mut allowed = [false; _];
        let mut byte = 0u8;
        while byte.is_ascii() {
            allowed[byte as usize] = byte.is_ascii_alphanumeric() || byte == b'_';
            byte += 1;
        }
        allowed
    };
    ALLOWED[usize::from(byte)]
}
