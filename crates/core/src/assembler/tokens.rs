//! Splits assembly text into words, less comments and white space.

/// A token is a slice of the text, which tells its position too. At the end of the text it is
/// empty.
pub type Token<'a> = &'a [u8];

/// The tokens that are left. Two are in view, because `%a` starts an instruction only if `=`
/// follows.
#[derive(Clone)]
pub struct Tokens<'a> {
    first: Token<'a>,
    second: Token<'a>,
    rest: &'a [u8],
}

impl<'a> Tokens<'a> {
    pub fn new(mut text: &'a [u8]) -> Self {
        Self {
            first: split_token(&mut text),
            second: split_token(&mut text),
            rest: text,
        }
    }

    #[inline]
    pub fn peek(&self) -> Token<'a> {
        self.first
    }

    #[inline]
    pub fn advance(&mut self) -> Token<'a> {
        let token = self.first;
        self.first = self.second;
        self.second = split_token(&mut self.rest);
        token
    }

    /// Whether the next token can be an operand: the text goes on, and not with a new instruction.
    #[inline]
    pub fn at_operand(&self) -> bool {
        match self.first {
            [b'%', ..] => self.second != b"=",
            [] | [b'O', b'p', b'A'..=b'Z', ..] => false,
            _ => true,
        }
    }
}

/// Takes the next token off the front of `text`.
fn split_token<'a>(text: &mut &'a [u8]) -> Token<'a> {
    let mut rest = *text;
    loop {
        rest = match rest {
            [b' ', after @ ..] => after,
            [b'\n', after @ ..] => &after[leading_spaces(after)..],
            // Most tokens start like this, so it is asked before the rarer kinds of white space.
            [b'%' | b'='.., ..] => break,
            [b'\t' | b'\r', after @ ..] => after,
            [b';', after @ ..] => skip_comment(after),
            _ => break,
        };
    }
    // Scan eight bytes at a time, up to the first that needs a closer look. A leading `%` would be
    // one.
    let mut length = usize::from(rest.first() == Some(&b'%'));
    while let Some(chunk) = rest.get(length..).and_then(<[u8]>::first_chunk) {
        let plain = leading_plain_bytes(*chunk);
        length += plain;
        if plain < chunk.len() {
            break;
        }
    }
    if !matches!(rest.get(length), Some(b' ' | b'\n')) {
        length = finish_token(rest, length);
    }
    let (token, after) = rest.split_at(length);
    *text = after;
    token
}

#[cold]
fn skip_comment(text: &[u8]) -> &[u8] {
    &text[memchr::memchr2(b'\n', b'\r', text).unwrap_or(text.len())..]
}

/// The length of the token that starts `text`, whose first `length` bytes are plain.
#[cold]
fn finish_token(text: &[u8], mut length: usize) -> usize {
    loop {
        length += match text.get(length) {
            Some(b',' | b'(' | b')') => return length.max(1),
            None | Some(b' ' | b'\t' | b'\r' | b'\n' | b';') => return length.min(text.len()),
            Some(b'\\') => 2,
            Some(b'"') => 1 + quoted_length(&text[length + 1..]),
            Some(_) => 1,
        };
    }
}

/// How many spaces start `text`, up to 16. Indentation is a third of a typical text, so they are
/// counted at once.
#[inline]
fn leading_spaces(text: &[u8]) -> usize {
    let differences = |&chunk| u128::from_le_bytes(chunk) ^ u128::from_le_bytes([b' '; 16]);
    text.first_chunk()
        .map_or(0, |chunk| differences(chunk).trailing_zeros() as usize / 8)
}

/// How many bytes at the start of `chunk` are surely within a token.
///
/// Every byte that can end a token or change how it is read is `;` or `\`, or comes before `-` in
/// ASCII. All eight bytes are tested at once, as the lanes of one integer.
#[inline]
fn leading_plain_bytes(chunk: [u8; 8]) -> usize {
    let bytes = u64::from_le_bytes(chunk);
    let each = |byte| u64::from_le_bytes([byte; 8]);
    // Subtracting sets the top bit of the first byte that is below the limit.
    let below = |bytes: u64, limit| bytes.wrapping_sub(each(limit));
    let equal_to = |byte| below(bytes ^ each(byte), 1);
    let stops = below(bytes, b'-') | equal_to(b';') | equal_to(b'\\');
    // A byte whose top bit was set all along is part of a UTF-8 character, and no stop.
    let top_bits = stops & !bytes & each(0x80);
    top_bits.trailing_zeros() as usize / 8
}

/// The bytes up to and with the closing quote; more than there are if it is missing.
fn quoted_length(text: &[u8]) -> usize {
    let mut length = 0;
    while let Some(plain) = text
        .get(length..)
        .and_then(|rest| memchr::memchr2(b'"', b'\\', rest))
    {
        if text[length + plain] == b'"' {
            return length + plain + 1;
        }
        length += plain + 2;
    }
    text.len() + 1
}
