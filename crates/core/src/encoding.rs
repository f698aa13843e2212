//! The forms that a module takes in a file: raw bytes, a hex dump, or text.

use std::borrow::Cow;

use encoding_rs::Encoding;
use spirvana_grammar::MAGIC;

use crate::{Diagnostic, Place};

/// A text file's contents as UTF-8. Without a byte-order mark they stay as they are: a string may hold any bytes.
pub fn text_from_bytes(bytes: &[u8]) -> Cow<'_, [u8]> {
    Encoding::for_bom(bytes).map_or(bytes.into(), |(encoding, _)| {
        encoding.decode(bytes).0.as_bytes().to_vec().into()
    })
}

/// The words of a binary file or a hex dump. [`Binary::parse`](crate::Binary::parse) takes either byte order.
///
/// A dump lists words or bytes, with commas or white space between them. Each has the prefix `0x` or `x`, or else
/// all of its digits.
pub fn words_from_bytes(bytes: &[u8]) -> Result<Vec<u32>, Diagnostic> {
    let text = &*text_from_bytes(bytes);
    let Some(first) = tokens(text)
        .next()
        .filter(|token| matches!(token[0], b'0' | b'x' | b'X'))
    else {
        return whole_words(bytes);
    };
    let has_prefix = without_prefix(first).is_some();
    let size = if without_prefix(first).is_some_and(|digits| digits.len() <= 2) {
        1
    } else {
        4
    };
    let mut decoded = Vec::with_capacity(text.len() / 2);
    for token in tokens(text) {
        let value = match without_prefix(token) {
            Some(digits) if has_prefix => {
                let value = hex(digits).filter(|_| digits.len() <= size * 2);
                value.map(|value| decoded.extend(&value.to_be_bytes()[4 - size..]))
            }
            None if !has_prefix && token.len() % 2 == 0 => token
                .chunks(2)
                .try_for_each(|pair| hex(pair).map(|byte| decoded.push(byte as u8))),
            _ => None,
        };
        value.ok_or_else(|| {
            let start = token.as_ptr().addr() - text.as_ptr().addr();
            Diagnostic::error(
                "malformed-hex",
                "this is not a hex number in the form of the dump's first one",
            )
            .at(Place::in_text(text, start..start + token.len()))
        })?;
    }
    let mut words = whole_words(&decoded)?;
    if words.first() == Some(&MAGIC.swap_bytes()) {
        words.iter_mut().for_each(|word| *word = word.swap_bytes());
    }
    Ok(words)
}

fn whole_words(bytes: &[u8]) -> Result<Vec<u32>, Diagnostic> {
    let (words, rest) = bytes.as_chunks();
    let words: Vec<u32> = words.iter().map(|&word| u32::from_le_bytes(word)).collect();
    let has_magic = words
        .first()
        .is_some_and(|&first| first == MAGIC || first.swap_bytes() == MAGIC);
    let text = if has_magic {
        ""
    } else {
        str::from_utf8(bytes).unwrap_or_default()
    };
    if text.contains('\n') || text.contains("OpCapability") {
        let (what, help) = if text.contains("OpCapability") {
            (
                "assembly text",
                "assemble it with `spirvana as`, or give it a name that ends in `.spvasm`",
            )
        } else if text.contains("0x07230203") {
            (
                "text",
                "a hex dump is read only if it holds nothing but numbers; remove the comments and braces",
            )
        } else {
            (
                "text",
                "if it is GLSL, HLSL or other source, compile it to SPIR-V first, as with glslang or DXC",
            )
        };
        return Err(
            Diagnostic::error("malformed-binary", format!("this is {what}, not a binary"))
                .with_help(help.to_owned()),
        );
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
