//! The forms that a module takes in a file: raw bytes, a hex dump, or text.

use std::borrow::Cow;

use encoding_rs::Encoding;
use spirvana_grammar::MAGIC;

use crate::{Diagnostic, Place};

/// A text file's contents as UTF-8. Without a byte-order mark they stay as they are: a string may
/// hold any bytes.
pub fn text_from_bytes(bytes: &[u8]) -> Cow<'_, [u8]> {
    let Some((encoding, _)) = Encoding::for_bom(bytes) else {
        return bytes.into();
    };
    let (text, ..) = encoding.decode(bytes);
    text.into_owned().into_bytes().into()
}

/// The words of a binary file or a hex dump. [`Binary::parse`](crate::Binary::parse) takes either
/// byte order.
///
/// A dump lists words or bytes, with commas or white space between them. Each has the prefix `0x`
/// or `x`, or else all of its digits.
pub fn words_from_bytes(bytes: &[u8]) -> Result<Vec<u32>, Diagnostic> {
    let text = &*text_from_bytes(bytes);
    let Some(form) = tokens(text).next().and_then(DumpForm::of_first) else {
        return whole_words(bytes);
    };
    let mut decoded = Vec::with_capacity(text.len() / 2);
    for token in tokens(text) {
        if form.decode(token, &mut decoded).is_none() {
            let start = token.as_ptr().addr() - text.as_ptr().addr();
            let place = Place::in_text(text, start..start + token.len());
            let message = "this is not a hex number in the form of the dump's first one";
            return Err(Diagnostic::error("malformed-hex", message).at(place));
        }
    }
    // A dump of words has the most significant byte of each first.
    let mut words = whole_words(&decoded)?;
    if words.first() == Some(&MAGIC.swap_bytes()) {
        words.iter_mut().for_each(|word| *word = word.swap_bytes());
    }
    Ok(words)
}

/// How the numbers of a hex dump are written.
#[derive(Clone, Copy)]
enum DumpForm {
    /// Each has a prefix, stands for this many bytes, and may leave out leading zeros.
    Prefixed(usize),
    /// Each has two digits for every byte.
    Bare,
}

impl DumpForm {
    /// The form of a dump that starts with `token`. In each, the magic number starts with `0` or a
    /// prefix.
    fn of_first(token: &[u8]) -> Option<Self> {
        match without_prefix(token) {
            Some(digits) if digits.len() <= 2 => Some(Self::Prefixed(1)),
            Some(_) => Some(Self::Prefixed(size_of::<u32>())),
            None if token.starts_with(b"0") => Some(Self::Bare),
            None => None,
        }
    }

    /// Appends the bytes of `token`, if it has this form.
    fn decode(self, token: &[u8], bytes: &mut Vec<u8>) -> Option<()> {
        match (self, without_prefix(token)) {
            (Self::Prefixed(size), Some(digits)) if digits.len() <= size * 2 => {
                let word = hex(digits)?.to_be_bytes();
                bytes.extend(&word[word.len() - size..]);
            }
            (Self::Bare, None) if token.len().is_multiple_of(2) => {
                for pair in token.chunks(2) {
                    bytes.push(hex(pair)? as u8);
                }
            }
            _ => return None,
        }
        Some(())
    }
}

/// The little-endian words of `bytes`.
fn whole_words(bytes: &[u8]) -> Result<Vec<u32>, Diagnostic> {
    let (chunks, rest) = bytes.as_chunks();
    let words: Vec<u32> = chunks
        .iter()
        .map(|&word| u32::from_le_bytes(word))
        .collect();
    let has_magic = words
        .first()
        .is_some_and(|&first| first == MAGIC || first.swap_bytes() == MAGIC);
    if !has_magic && let Some(diagnostic) = explain_text(bytes) {
        return Err(diagnostic);
    }
    if !rest.is_empty() {
        let message = format!(
            "the size, {} bytes, is not a whole number of 4-byte words",
            bytes.len()
        );
        return Err(Diagnostic::error("malformed-binary", message));
    }
    Ok(words)
}

/// If `bytes` are text where a binary is expected, says so and what to do with it.
fn explain_text(bytes: &[u8]) -> Option<Diagnostic> {
    let text = str::from_utf8(bytes).ok()?;
    let mut what = "text";
    let help = if text.contains("OpCapability") {
        what = "assembly text";
        "assemble it with `spirvana as`, or give it a name that ends in `.spvasm`"
    } else if !text.contains('\n') {
        return None;
    } else if text.contains("0x07230203") {
        "a hex dump is read only if it holds nothing but numbers; remove the comments and braces"
    } else {
        "if it is GLSL, HLSL or other source, compile it to SPIR-V first, as with glslang or DXC"
    };
    let message = format!("this is {what}, not a binary");
    Some(Diagnostic::error("malformed-binary", message).with_help(help.to_owned()))
}

fn tokens(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|&byte| byte == b',' || byte.is_ascii_whitespace())
        .filter(|token| !token.is_empty())
}

fn without_prefix(token: &[u8]) -> Option<&[u8]> {
    match token {
        [b'0', b'x' | b'X', digits @ ..] | [b'x' | b'X', digits @ ..] => Some(digits),
        _ => None,
    }
}

fn hex(digits: &[u8]) -> Option<u32> {
    let value = digits.iter().try_fold(0, |value, &digit| {
        Some(value << 4 | char::from(digit).to_digit(16)?)
    });
    value.filter(|_| !digits.is_empty())
}
