//! A cursor over the input's bytes.
//!
//! There is no token stream: the grammar nearly always knows what may come next, so it asks for
//! that directly. Between calls the cursor rests on the first byte of a token, or at the end.

mod brackets;
mod digits;

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;

use self::digits::short_number;
use super::error::{Fault, Result};
use crate::ir::chunk::{self, Chunk};
use crate::ir::spelling::{is_name_byte, name_end};

/// What follows `%`, `@`, `$` or `!`, or precedes a label's colon.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Name<'a> {
    Number(u32),
    Text(Cow<'a, [u8]>),
}

impl fmt::Display for Name<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Name::Number(number) => write!(f, "{number}"),
            Name::Text(text) => write!(f, "{}", text.escape_ascii()),
        }
    }
}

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

    /// Where the string whose quote is at `open` is closed.
    #[inline]
    fn closing_quote(&self, open: usize) -> Result<usize> {
        let close = chunk::find(self.text, open + 1, |chunk| chunk.any_of([b'"']));
        if close == self.text.len() {
            return Err(self.at(open).error("this string has no closing quote"));
        }
        Ok(close)
    }

    /// A quoted string with its escapes left in.
    pub fn raw_string(&mut self) -> Result<&'a [u8]> {
        let open = self.position;
        if self.peek() != b'"' {
            return Err(self.expected("a string"));
        }
        let close = self.closing_quote(open)?;
        self.advance_to(close + 1);
        Ok(&self.text[open + 1..close])
    }

    /// What the string whose quote is at `open` stands for, and where it ends.
    #[inline]
    fn string_at(&self, open: usize) -> Result<(Cow<'a, [u8]>, usize)> {
        let stop = chunk::find(self.text, open + 1, |chunk| chunk.any_of([b'"', b'\\']));
        if self.byte(stop) == b'"' {
            return Ok((Cow::Borrowed(&self.text[open + 1..stop]), stop + 1));
        }
        let close = self.closing_quote(open)?;
        Ok((unescape(&self.text[open + 1..close]), close + 1))
    }

    pub fn string(&mut self) -> Result<Cow<'a, [u8]>> {
        if self.peek() != b'"' {
            return Err(self.expected("a string"));
        }
        let (string, end) = self.string_at(self.position)?;
        self.advance_to(end);
        Ok(string)
    }

    /// The number and the end of the name whose sigil is at `sigil`, if that name is a number.
    #[inline(always)]
    pub fn number_at(&self, sigil: usize) -> Option<(u32, usize)> {
        let (number, end) = self.digits(sigil + 1)?;
        Some((u32::try_from(number).ok()?, end))
    }

    /// The text and the end of the name whose sigil is at `sigil`, which is not a number.
    pub fn text_name_at(&self, sigil: usize) -> Result<(Cow<'a, [u8]>, usize)> {
        let start = sigil + 1;
        match self.byte(start) {
            b'"' => self.string_at(start),
            b'0'..=b'9' => Err(self.at(sigil).error("this number is too large")),
            byte if !is(byte, NAME) => Err(self.at(sigil).error("expected a name after this sign")),
            _ => {
                let end = name_end(self.text, start);
                Ok((Cow::Borrowed(&self.text[start..end]), end))
            }
        }
    }

    /// A name with its sigil, which the caller has seen.
    #[inline(always)]
    pub fn name(&mut self) -> Result<Name<'a>> {
        if let Some((number, end)) = self.number_at(self.position) {
            self.advance_to(end);
            return Ok(Name::Number(number));
        }
        let (text, end) = self.text_name_at(self.position)?;
        self.advance_to(end);
        Ok(Name::Text(text))
    }

    /// `name =`, whose sigil the caller has seen.
    #[inline(always)]
    pub fn assigned_name(&mut self) -> Result<Name<'a>> {
        if let Some((number, end)) = self.number_at(self.position)
            && self.has_at(end, b" = ")
        {
            self.advance_to(end + 3);
            return Ok(Name::Number(number));
        }
        let name = self.name()?;
        self.expect(b'=')?;
        Ok(name)
    }

    /// `!name`, which may hold escapes without being quoted.
    #[inline]
    pub fn metadata_name(&mut self) -> Result<&'a [u8]> {
        let start = self.position + 1;
        let mut end = name_end(self.text, start);
        while self.byte(end) == b'\\' {
            end = name_end(self.text, end + 1);
        }
        if self.peek() != b'!' || end == start || self.byte(start).is_ascii_digit() {
            return Err(self.expected("a metadata name such as `!dbg`"));
        }
        self.advance_to(end);
        Ok(&self.text[start..end])
    }

    /// Does `name:` come next, without quotes?
    pub fn at_bare_label(&self) -> bool {
        let end = name_end(self.text, self.position);
        end > self.position && self.byte(end) == b':'
    }

    /// Consumes `name:` if that comes next.
    #[inline]
    pub fn eat_label(&mut self) -> Result<Option<Name<'a>>> {
        let start = self.position;
        if self.peek() == b'"' {
            let name = self.string()?;
            return self.expect(b':').map(|()| Some(Name::Text(name)));
        }
        let (name, end) = match self.digits(start) {
            Some((number, end)) if self.byte(end) == b':' => {
                let too_large = |_| self.error("this number is too large");
                (Name::Number(number.try_into().map_err(too_large)?), end)
            }
            _ if self.at_bare_label() => {
                let end = name_end(self.text, start);
                (Name::Text(Cow::Borrowed(&self.text[start..end])), end)
            }
            _ => return Ok(None),
        };
        // LLVM pads a label with some forty spaces, up to its comment.
        self.advance_to(chunk::find(self.text, end + 1, |chunk| !chunk.any_of([b' '])));
        self.last_end = end + 1;
        Ok(Some(name))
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

/// Decodes `\\` and `\XX`. Any other backslash stands for itself.
pub(super) fn unescape(raw: &[u8]) -> Cow<'_, [u8]> {
    if chunk::find(raw, 0, |chunk| chunk.any_of([b'\\'])) == raw.len() {
        return Cow::Borrowed(raw);
    }
    let digit = |byte: &u8| char::from(*byte).to_digit(16);
    let mut bytes = Vec::with_capacity(raw.len());
    let mut rest = raw;
    loop {
        let (byte, tail) = match rest {
            [] => return Cow::Owned(bytes),
            [b'\\', b'\\', tail @ ..] => (b'\\', tail),
            [b'\\', high, low, tail @ ..] if let (Some(high), Some(low)) = (digit(high), digit(low)) => {
                ((high * 16 + low) as u8, tail)
            }
            [byte, tail @ ..] => (*byte, tail),
        };
        bytes.push(byte);
        rest = tail;
    }
}
