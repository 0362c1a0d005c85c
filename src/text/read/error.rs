//! Errors of the reader. While reading, an error is only a message and a byte range; its line and
//! column are worked out once, when it leaves.

use std::ops::Range;

/// Why a text could not be read as a module, and where.
#[derive(Clone, PartialEq, Eq, thiserror::Error)]
#[error("{line}:{column}: {message}")]
#[non_exhaustive]
pub struct ParseError {
    /// What is wrong.
    pub message: String,
    /// The line, counted from 1.
    pub line: usize,
    /// The column in characters, counted from 1.
    pub column: usize,
    /// The offending bytes of the input.
    pub span: Range<usize>,
    /// The line on which `span` starts, without its line ending.
    pub source_line: String,
}

crate::ir::debug_as_display!(ParseError);

/// An error on its way out. Boxed, so that results of small values stay in registers.
#[derive(Debug)]
pub(super) struct Fault(Box<(Range<usize>, String)>);

pub(super) type Result<T> = std::result::Result<T, Fault>;

impl Fault {
    #[cold]
    pub fn new(span: Range<usize>, message: impl Into<String>) -> Self {
        Self(Box::new((span, message.into())))
    }

    pub fn locate(self, text: &[u8]) -> ParseError {
        let (span, message) = *self.0;
        let (before, after) = text.split_at(span.start);
        let line_start = memchr::memrchr(b'\n', before).map_or(0, |at| at + 1);
        let line_end = memchr::memchr(b'\n', after).map_or(text.len(), |at| span.start + at);
        let decode = |bytes| String::from_utf8_lossy(bytes).replace('\u{feff}', "");
        ParseError {
            message,
            line: memchr::memchr_iter(b'\n', before).count() + 1,
            column: decode(&before[line_start..]).chars().count() + 1,
            source_line: decode(&text[line_start..line_end]).trim_end_matches('\r').to_owned(),
            span,
        }
    }
}
