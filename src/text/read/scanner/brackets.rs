//! Skipping bracketed text without reading it.

use super::{NAME, Scanner};
use crate::text::read::error::{Fault, Result};

impl Scanner<'_> {
    /// Skips one token, or one pair of brackets with all that is between them.
    pub fn skip_tree(&mut self) -> Result<()> {
        let end = match self.peek() {
            b'(' => self.bracket_end(b'(', b')')?,
            b'[' => self.bracket_end(b'[', b']')?,
            b'{' => self.bracket_end(b'{', b'}')?,
            b'"' => return self.raw_string().map(drop),
            b'/' => return Err(self.stray_slash()),
            _ if self.at_end() => return Err(self.expected("more")),
            _ => self.run_end(self.position + 1, NAME),
        };
        self.advance_to(end);
        Ok(())
    }

    /// Whole function bodies go through here. Most of their `;` start comments that hold nothing of interest, so
    /// it does not stop at those, and looks back for one from each byte that matters.
    fn bracket_end(&self, open: u8, close: u8) -> Result<usize> {
        let mut at = self.position + 1;
        let mut depth = 1usize;
        let mut next = self.position;
        while depth > 0 {
            if next < at {
                let unclosed = || self.error(format!("this `{}` is never closed", char::from(open)));
                next = at + memchr::memchr3(open, close, b'"', &self.text[at..]).ok_or_else(unclosed)?;
            }
            let stop = memchr::memchr(b'/', &self.text[at..next]).map_or(next, |skipped| at + skipped);
            let before = &self.text[at..stop];
            let is_in_comment = memchr::memrchr3(b';', b'\n', b'\r', before).is_some_and(|last| before[last] == b';');
            at = match self.text[stop] {
                _ if is_in_comment => self.line_end(stop),
                b'/' => match self.after_comments(stop) {
                    end if end > stop => end,
                    _ => return Err(self.at(stop).stray_slash()),
                },
                b'"' => {
                    let mut string = self.at(stop);
                    string.raw_string()?;
                    string.last_end
                }
                byte => {
                    depth = if byte == open { depth + 1 } else { depth - 1 };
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
