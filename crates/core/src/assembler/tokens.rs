//! Splits assembly text into words, less comments and white space.

/// A token is a slice of the text, which tells its position too. At the end of the text it is
/// empty.
pub type Token<'a> = &'a [u8];

/// How many bytes are split at once: one for each bit of a mask.
const WINDOW: usize = u64::BITS as usize;
/// How many tokens are split ahead of their use, at least.
const BATCH: usize = 128;

/// The tokens that are left. Two are in view, because `%a` starts an instruction only if `=`
/// follows.
#[derive(Clone)]
pub struct Tokens<'a> {
    /// At least two from `next` on.
    batch: Vec<Token<'a>>,
    next: usize,
    /// The text after the batch.
    rest: &'a [u8],
}

impl<'a> Tokens<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        let mut tokens = Self {
            batch: Vec::with_capacity(BATCH + WINDOW / 2),
            next: 0,
            rest: text,
        };
        tokens.split_batch();
        tokens
    }

    #[inline]
    pub fn peek(&self) -> Token<'a> {
        self.batch[self.next]
    }

    #[inline]
    pub fn advance(&mut self) -> Token<'a> {
        let token = self.peek();
        self.next += 1;
        if self.next + 1 == self.batch.len() {
            self.split_batch();
        }
        token
    }

    /// Whether the next token can be an operand: the text goes on, and not with a new instruction.
    #[inline]
    pub fn at_operand(&self) -> bool {
        match self.peek() {
            [b'%', ..] => self.batch[self.next + 1] != b"=",
            [] | [b'O', b'p', b'A'..=b'Z', ..] => false,
            _ => true,
        }
    }

    #[inline(never)]
    fn split_batch(&mut self) {
        self.batch.drain(..self.next);
        self.next = 0;
        while self.batch.len() < BATCH && !self.rest.is_empty() {
            if !self.split_window() {
                self.batch.push(split_token(&mut self.rest));
            }
        }
        if self.rest.is_empty() {
            self.batch.extend([self.rest; 2]);
        }
    }

    /// Splits off the plain tokens that end within a window, and says whether another window
    /// may follow them.
    /// Their lengths follow no pattern, so a loop over the bytes of each would end in a
    /// mispredicted branch.
    #[inline]
    fn split_window(&mut self) -> bool {
        let Some(window) = self.rest.first_chunk() else {
            return false;
        };
        let blanks = mask(window, is_blank);
        let follows_blank = blanks << 1 | 1;
        // From the first special byte on, a blank need not end a token.
        let specials = mask(window, is_special);
        let is_plain = specials.wrapping_sub(1) & !specials;
        // A bit for the first byte of each token, and one for the byte after it.
        let mut starts = !blanks & follows_blank;
        let mut ends = blanks & !follows_blank & is_plain;
        let Some(last_end) = ends.checked_ilog2() else {
            return false;
        };
        self.rest = &self.rest[last_end as usize..];
        self.batch.extend((0..ends.count_ones()).map(|_| {
            let token = &window[starts.trailing_zeros() as usize..ends.trailing_zeros() as usize];
            starts &= starts - 1;
            ends &= ends - 1;
            token
        }));
        specials == 0
    }
}

/// A bit for each byte of `window` that passes `test`, in a form that compiles to vector code.
#[inline(always)]
fn mask(window: &[u8; WINDOW], test: impl Fn(u8) -> bool) -> u64 {
    /// Multiplying by this gathers the low bits of eight bytes in the top one.
    const GATHER: u64 = 0x0102_0408_1020_4080;
    let mut flags = [0; WINDOW];
    for (flag, &byte) in flags.iter_mut().zip(window) {
        *flag = u8::from(test(byte));
    }
    let mut mask = 0;
    for (position, &group) in flags.as_chunks().0.iter().enumerate() {
        let bits = u64::from_le_bytes(group).wrapping_mul(GATHER) >> 56;
        mask |= bits << (8 * position);
    }
    mask
}

#[inline(always)]
fn is_blank(byte: u8) -> bool {
    (byte == b' ') | (byte == b'\n') | (byte == b'\r') | (byte == b'\t')
}

/// Whether `byte` is punctuation, or starts a string, an escape or a comment.
#[inline(always)]
fn is_special(byte: u8) -> bool {
    let is_punctuation = (byte == b',') | (byte == b'(') | (byte == b')');
    is_punctuation | (byte == b'"') | (byte == b'\\') | (byte == b';')
}

/// Takes the next token off the front of `text`, whatever it holds.
fn split_token<'a>(text: &mut &'a [u8]) -> Token<'a> {
    let mut rest = *text;
    loop {
        rest = match rest {
            [byte, after @ ..] if is_blank(*byte) => after,
            [b';', after @ ..] => skip_comment(after),
            _ => break,
        };
    }
    let (token, after) = rest.split_at(token_length(rest));
    *text = after;
    token
}

fn skip_comment(text: &[u8]) -> &[u8] {
    &text[memchr::memchr2(b'\n', b'\r', text).unwrap_or(text.len())..]
}

/// The length of the token that starts `text`.
fn token_length(text: &[u8]) -> usize {
    let mut length = 0;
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn windows_give_the_tokens_that_single_bytes_give() {
        let plain = b"aaaa%%=1  \n\r\t\0\xC3";
        let special = b"\"\\;,()";
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let mut text: Vec<u8> = (0..300).map(|_| *random.choice(plain).unwrap()).collect();
            for _ in 0..random.usize(..12) {
                let position = random.usize(..text.len());
                text[position] = *random.choice(special).unwrap();
            }
            let mut tokens = Tokens::new(&text);
            let mut rest = &text[..];
            while !rest.is_empty() {
                let expected = split_token(&mut rest);
                assert_eq!(tokens.advance().as_ptr_range(), expected.as_ptr_range());
            }
            assert!(tokens.peek().is_empty());
        }
    }
}
