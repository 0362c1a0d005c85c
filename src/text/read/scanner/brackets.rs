//! Skipping bracketed text without reading it.

use super::Scanner;
use crate::ir::chunk;
use crate::ir::spelling::name_end;
use crate::text::read::error::{Fault, Result};

impl Scanner<'_> {
    /// Skips one token, or one pair of brackets with all that is between them.
    pub fn skip_tree(&mut self) -> Result<()> {
        let end = match self.peek() {
            b'(' => self.bracket_end::<b'(', b')'>()?,
            b'[' => self.bracket_end::<b'[', b']'>()?,
            b'{' => self.bracket_end::<b'{', b'}'>()?,
            b'"' => return self.raw_string().map(drop),
            b'/' => return Err(self.stray_slash()),
            _ if self.at_end() => return Err(self.expected("more")),
            _ => {
                self.skip_word();
                return Ok(());
            }
        };
        self.advance_to(end);
        Ok(())
    }

    /// Skips one byte, and any name that follows it directly.
    #[inline]
    pub fn skip_word(&mut self) {
        self.advance_to(name_end(self.text, self.position + 1));
    }

    /// Whole function bodies go through here.
    fn bracket_end<const OPEN: u8, const CLOSE: u8>(&self) -> Result<usize> {
        let mut at = self.position + 1;
        let mut depth = 1usize;
        while depth > 0 {
            let stop = chunk::find(self.text, at, |chunk| chunk.any_of([OPEN, CLOSE, b'"', b';', b'/']));
            at = match self.text.get(stop) {
                None => return Err(self.error(format!("this `{}` is never closed", char::from(OPEN)))),
                Some(b';') => self.line_end(stop),
                Some(b'/') => match self.after_comments(stop) {
                    end if end > stop => end,
                    _ => return Err(self.at(stop).stray_slash()),
                },
                Some(b'"') => self.closing_quote(stop)? + 1,
                Some(&byte) => {
                    depth = if byte == OPEN { depth + 1 } else { depth - 1 };
                    stop + 1
                }
            };
        }
        Ok(at)
    }

    fn stray_slash(&self) -> Fault {
        self.error("this `/` starts no comment, or one that is never closed; a comment starts with `;`")
    }
}
