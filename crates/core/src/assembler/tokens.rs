//! Splits assembly text into words, less comments and white space.

#[derive(Clone, Copy, PartialEq, Eq)]
enum Class {
    Word,
    Space,
    Comment,
    /// A token by itself.
    Punctuation,
    Quote,
    Escape,
}

static CLASSES: [Class; 256] = {
    let mut classes = [Class::Word; 256];
    classes[b' ' as usize] = Class::Space;
    classes[b'\t' as usize] = Class::Space;
    classes[b'\r' as usize] = Class::Space;
    classes[b'\n' as usize] = Class::Space;
    classes[b';' as usize] = Class::Comment;
    classes[b',' as usize] = Class::Punctuation;
    classes[b'(' as usize] = Class::Punctuation;
    classes[b')' as usize] = Class::Punctuation;
    classes[b'"' as usize] = Class::Quote;
    classes[b'\\' as usize] = Class::Escape;
    classes
};

/// A token is a slice of the text, which tells its position too. At the end of the text it is empty.
pub type Token<'a> = &'a [u8];

/// The tokens that are left. Two are in view, because `%a` starts an instruction only if `=` follows.
#[derive(Clone)]
pub struct Tokens<'a> {
    first: Token<'a>,
    second: Token<'a>,
    rest: &'a [u8],
}

impl<'a> Tokens<'a> {
    pub fn new(mut text: &'a [u8]) -> Self {
        Self { first: split_token(&mut text), second: split_token(&mut text), rest: text }
    }

    #[inline]
    pub fn peek(&self) -> Token<'a> {
        self.first
    }

    #[inline]
    pub fn advance(&mut self) -> Token<'a> {
        let token = self.first;
        (self.first, self.second) = (self.second, split_token(&mut self.rest));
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

#[inline]
fn split_token<'a>(text: &mut &'a [u8]) -> Token<'a> {
    let class_at = |text: &[u8], at: usize| text.get(at).map(|&byte| CLASSES[usize::from(byte)]);
    let mut rest = *text;
    let mut length = loop {
        match class_at(rest, 0) {
            Some(Class::Space) => rest = &rest[1 + leading_spaces(&rest[1..])..],
            Some(Class::Comment) => rest = &rest[rest.iter().position(|&byte| byte == b'\n').unwrap_or(rest.len())..],
            class => break usize::from(class == Some(Class::Punctuation)),
        }
    };
    if length == 0 {
        loop {
            match class_at(rest, length) {
                Some(Class::Word) => length += 1,
                Some(Class::Escape) => length += 2,
                Some(Class::Quote) => length += 1 + quoted_length(&rest[length + 1..]),
                _ => break,
            }
        }
    }
    let token;
    (token, *text) = rest.split_at(length.min(rest.len()));
    token
}

/// Counts up to 16 at once: indentation is a third of a typical text.
#[inline]
fn leading_spaces(text: &[u8]) -> usize {
    let differences = |&chunk| u128::from_le_bytes(chunk) ^ u128::from_le_bytes([b' '; 16]);
    text.first_chunk().map_or(0, |chunk| differences(chunk).trailing_zeros() as usize / 8)
}

/// The bytes up to and with the closing quote; more than there are if it is missing.
fn quoted_length(text: &[u8]) -> usize {
    let mut length = 0;
    while let Some(plain) = text.get(length..).and_then(|rest| memchr::memchr2(b'"', b'\\', rest)) {
        if text[length + plain] == b'"' {
            return length + plain + 1;
        }
        length += plain + 2;
    }
    text.len() + 1
}
