//! Literal strings: UTF-8, four bytes to a word from the low end, ended by a zero byte.

use std::borrow::Cow;

/// The bytes of the string that starts `words`, without its terminator.
pub fn bytes(words: &[u32]) -> &[u8] {
    const { assert!(cfg!(target_endian = "little"), "strings are read in place") };
    let bytes: &[u8] = bytemuck::cast_slice(words);
    memchr::memchr(0, bytes).map_or(bytes, |length| &bytes[..length])
}

/// The string that starts `words`.
pub fn decode(words: &[u32]) -> Cow<'_, str> {
    String::from_utf8_lossy(bytes(words))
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
pub fn word_count(words: &[u32]) -> Option<usize> {
    let count = bytes(words).len() / 4 + 1;
    (count <= words.len()).then_some(count)
}
