//! A cursor over the input's bytes.
//!
//! There is no token stream: the grammar nearly always knows what may come next, so it asks for
//! that directly. Between calls the cursor rests on the first byte of a token, or at the end.

mod brackets;
mod digits;
mod names;

use std::fmt;
use std::ops::Range;

use self::digits::short_number;
pub(super) use self::names::{Name, unescape};
use super::error::{Fault, Result};
use crate::ir::chunk::{self, Chunk};
use crate::ir::spelling::{is_name_byte, name_end};

const KEYWORD: u8 = 1;
const NAME: u8 = 2;
const BLANK: u8 = 4;
/// What may start a comment.
const COMMENT: u8 = 8;

static CLASSES: [u8; 256] = {
    let mut classes = [0; 256];
    let mut index = 0;
    while index < 256 {
        classes[index] = match index as u8 {
            b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' => KEYWORD | NAME,
            byte if is_name_byte(byte) => NAME,
            b' ' | b'\n' | b'\r' | b'\t' => BLANK,
            b';' | b'/' => COMMENT,
            _ => 0,
        };
        index += 1;
    }
    classes
};

#[inline]
fn is(byte: u8, class: u8) -> bool {
    CLASSES[usize::from(byte)] & class != 0
}

#[derive(Clone, Copy)]
pub(super) struct Scanner<'a> {
    text: &'a [u8],
    position: usize,
    /// Where the last token that was consumed ends.
    last_end: usize,
}

impl<'a> Scanner<'a> {
    #[inline]
    pub fn new(text: &'a [u8], position: usize) -> Self {
        let mut scanner = Self {
            text,
            position,
            last_end: position,
        };
        scanner.advance_to(position);
        scanner
    }

    /// Another cursor over the same text.
    #[inline]
    pub fn at(&self, position: usize) -> Self {
        Self::new(self.text, position)
    }

    #[inline]
    pub fn position(&self) -> usize {
        self.position
    }

    pub fn at_end(&self) -> bool {
        self.position >= self.text.len()
    }

    #[inline]
    pub fn rest(&self) -> &'a [u8] {
        &self.text[self.position..]
    }

    /// The tokens consumed since `start`.
    #[inline]
    pub fn since(&self, start: usize) -> &'a [u8] {
        &self.text[start..self.last_end.max(start)]
    }

    /// The sixteen bytes from any position on.
    #[inline(always)]
    pub fn chunk(&self, position: usize) -> Chunk {
        Chunk::at(self.text, position)
    }

    /// Whether exactly these bytes stand at any position.
    #[inline(always)]
    pub fn has_at<const N: usize>(&self, position: usize, bytes: &[u8; N]) -> bool {
        self.text.get(position..).and_then(<[u8]>::first_chunk) == Some(bytes)
    }

    /// The byte at any position, or 0 beyond the end.
    #[inline]
    pub fn byte(&self, at: usize) -> u8 {
        self.text.get(at).copied().unwrap_or(0)
    }

    /// The next byte, or 0 at the end.
    #[inline]
    pub fn peek(&self) -> u8 {
        self.byte(self.position)
    }

    #[inline]
    pub fn peek_second(&self) -> u8 {
        self.byte(self.position + 1)
    }

    /// Consumes a token of `length` bytes.
    #[inline]
    pub fn advance(&mut self, length: usize) {
        self.advance_to(self.position + length);
    }

    /// Consumes all that lies before the token at `position`.
    #[inline]
    pub fn jump_to(&mut self, position: usize) {
        self.last_end = position;
        self.position = position;
    }

    #[inline(always)]
    fn advance_to(&mut self, mut end: usize) {
        self.last_end = end;
        while is(self.byte(end), BLANK) {
            end += 1;
        }
        if is(self.byte(end), COMMENT) {
            end = self.after_comments(end);
        }
        self.position = end;
    }

    #[inline]
    fn line_end(&self, at: usize) -> usize {
        chunk::find(self.text, at, |chunk| chunk.any_of([b'\n', b'\r']))
    }

    #[inline(never)]
    fn after_comments(&self, mut at: usize) -> usize {
        loop {
            match &self.text[at..] {
                [b' ' | b'\n' | b'\r' | b'\t', ..] => at += 1,
                [b';', ..] => at = self.line_end(at),
                [b'/', b'*', rest @ ..] => match memchr::memmem::find(rest, b"*/") {
                    Some(length) => at += length + 4,
                    None => return at,
                },
                _ => return at,
            }
        }
    }

    #[inline]
    fn run_end(&self, mut at: usize, class: u8) -> usize {
        while is(self.byte(at), class) {
            at += 1;
        }
        at
    }

    #[inline(always)]
    pub fn eat(&mut self, punctuation: u8) -> bool {
        let found = self.peek() == punctuation;
        if found {
            self.advance(1);
        }
        found
    }

    #[inline]
    pub fn expect(&mut self, punctuation: u8) -> Result<()> {
        if self.eat(punctuation) {
            Ok(())
        } else {
            Err(self.expected(format_args!("`{}`", char::from(punctuation))))
        }
    }

    /// Steps through a bracketed list whose opening bracket is consumed: is there another item?
    #[inline(always)]
    pub fn next_item(&mut self, is_first: bool, close: u8) -> Result<bool> {
        if self.eat(close) {
            Ok(false)
        } else if is_first || self.eat(b',') {
            Ok(true)
        } else {
            Err(self.expected(format_args!("`,` or `{}`", char::from(close))))
        }
    }

    /// The next keyword, which is empty if something else comes next.
    #[inline]
    pub fn peek_word(&self) -> &'a [u8] {
        &self.text[self.position..self.run_end(self.position, KEYWORD)]
    }

    #[inline]
    pub fn word(&mut self) -> &'a [u8] {
        let word = self.peek_word();
        if !word.is_empty() {
            self.advance(word.len());
        }
        word
    }

    /// Is `word` next, as a keyword rather than as the start of a label?
    #[inline(always)]
    pub fn at_word(&self, word: &str) -> bool {
        self.rest().starts_with(word.as_bytes()) && {
            let next = self.byte(self.position + word.len());
            !is(next, NAME) && next != b':'
        }
    }

    #[inline(always)]
    pub fn eat_word(&mut self, word: &str) -> bool {
        let found = self.at_word(word);
        if found {
            self.advance(word.len());
        }
        found
    }

    /// Consumes exactly these bytes if they come next. They must end where a token does.
    #[inline(always)]
    pub fn eat_prefix(&mut self, prefix: &str) -> bool {
        let found = self.rest().starts_with(prefix.as_bytes());
        if found {
            self.advance(prefix.len());
        }
        found
    }

    #[inline(always)]
    pub fn expect_word(&mut self, word: &str) -> Result<()> {
        if self.eat_word(word) {
            Ok(())
        } else {
            Err(self.expected(format_args!("`{word}`")))
        }
    }

    /// Consumes the next keyword if `meaning` knows it.
    #[inline]
    pub fn eat_keyword<T>(&mut self, meaning: impl FnOnce(&'a [u8]) -> Option<T>) -> Option<T> {
        let word = self.peek_word();
        let meaning = meaning(word)?;
        self.advance(word.len());
        Some(meaning)
    }

    /// Consumes `, word` if both come next.
    #[inline(always)]
    pub fn eat_comma_word(&mut self, word: &str) -> bool {
        let mut ahead = *self;
        let found = ahead.eat(b',') && ahead.eat_word(word);
        if found {
            *self = ahead;
        }
        found
    }

    /// Consumes a comma unless it introduces the metadata that ends an instruction.
    #[inline]
    pub fn eat_operand_comma(&mut self) -> bool {
        let mut ahead = *self;
        let found = ahead.eat(b',') && ahead.peek() != b'!';
        if found {
            *self = ahead;
        }
        found
    }

    /// The value and end of the digits at `start`, if there are any and they fit.
    #[inline(always)]
    fn digits(&self, start: usize) -> Option<(u64, usize)> {
        if let Some(&bytes) = self.text.get(start..).and_then(<[u8]>::first_chunk)
            && let Some((value, count)) = short_number(bytes)
        {
            return Some((value, start + count));
        }
        if !self.byte(start).is_ascii_digit() {
            return None;
        }
        self.digits_one_by_one(start)
    }

    #[inline(never)]
    fn digits_one_by_one(&self, start: usize) -> Option<(u64, usize)> {
        let mut value = 0u64;
        let mut end = start;
        while self.byte(end).is_ascii_digit() {
            value = value.checked_mul(10)?.checked_add(u64::from(self.byte(end) - b'0'))?;
            end += 1;
        }
        (end > start).then_some((value, end))
    }

    #[inline]
    pub fn unsigned<T: TryFrom<u64>>(&mut self) -> Result<T> {
        if let Some((value, end)) = self.digits(self.position)
            && let Ok(value) = T::try_from(value)
        {
            self.advance_to(end);
            return Ok(value);
        }
        Err(if self.peek().is_ascii_digit() {
            self.error("this number is too large")
        } else {
            self.expected("a number")
        })
    }

    /// A decimal integer that fits in 64 bits. Consumes nothing if anything else comes next.
    #[inline]
    pub fn eat_small_integer(&mut self) -> Option<i64> {
        let negative = self.peek() == b'-';
        let (value, end) = self.digits(self.position + usize::from(negative))?;
        let value = i64::try_from(value).ok().filter(|_| !is(self.byte(end), NAME))?;
        self.advance_to(end);
        Some(if negative { -value } else { value })
    }

    /// A number of any form, as it is spelt.
    pub fn literal(&mut self) -> &'a [u8] {
        let mut end = name_end(self.text, self.position);
        while self.byte(end) == b'+' {
            end = name_end(self.text, end + 1);
        }
        let length = end - self.position;
        let literal = &self.rest()[..length];
        self.advance(length);
        literal
    }

    fn token_span(&self) -> Range<usize> {
        let start = self.position.min(self.text.len());
        let end = match self.peek() {
            b'%' | b'@' | b'!' | b'#' => self.run_end(start + 1, NAME),
            byte if is(byte, NAME) => self.run_end(start, NAME),
            _ => {
                start
                    + 1
                    + self
                        .rest()
                        .iter()
                        .skip(1)
                        .take_while(|&&byte| byte & 0xc0 == 0x80)
                        .count()
            }
        };
        start..end.min(self.text.len())
    }

    /// An error at the next token.
    #[cold]
    pub fn error(&self, message: impl Into<String>) -> Fault {
        Fault::new(self.token_span(), message)
    }

    /// An error that covers the tokens consumed since `start`.
    #[cold]
    pub fn error_since(&self, start: usize, message: impl Into<String>) -> Fault {
        Fault::new(start..self.last_end.max(start), message)
    }

    #[cold]
    pub fn expected(&self, what: impl fmt::Display) -> Fault {
        const LONGEST_QUOTE: usize = 60;
        let token = &self.text[self.token_span()];
        if token.is_empty() {
            return self.error(format!("expected {what}, found the end of the input"));
        }
        if token == b"\x1b" {
            return self.error("this is a terminal's colour code; write the text again with colours turned off");
        }
        let token = String::from_utf8_lossy(&token[..token.len().min(LONGEST_QUOTE)]);
        self.error(format!(
            "expected {what}, found `{}`",
            token.replace(char::is_control, "\u{fffd}")
        ))
    }
}
