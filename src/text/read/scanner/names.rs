//! Strings, names and labels.

use std::borrow::Cow;
use std::fmt;

use super::{NAME, Scanner, is};
use crate::ir::chunk;
use crate::ir::spelling::name_end;
use crate::text::read::error::Result;

/// What follows `%`, `@`, `$` or `!`, or precedes a label's colon.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(in crate::text::read) enum Name<'a> {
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

impl<'a> Scanner<'a> {
    /// Where the string whose quote is at `open` is closed.
    #[inline]
    pub(super) fn closing_quote(&self, open: usize) -> Result<usize> {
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
}

/// Decodes `\\` and `\XX`. Any other backslash stands for itself.
pub(in crate::text::read) fn unescape(raw: &[u8]) -> Cow<'_, [u8]> {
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
