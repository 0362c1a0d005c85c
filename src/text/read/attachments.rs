//! The attachments of instructions. Most runs of them come again and again, so they are looked up by their text.

use smallvec::SmallVec;

use super::error::Result;
use super::memo::Memo;
use super::parser::Parser;
use crate::ir::{Md, MdKind, MdName, MdSet};

/// All that is attached to one instruction.
#[derive(Clone, Copy, Default)]
pub(super) struct Attached {
    pub location: Option<Md>,
    pub others: MdSet,
}

/// The runs that have been read.
#[derive(Default)]
pub(super) struct AttachmentReader {
    sets: Memo<MdSet>,
}

impl AttachmentReader {
    /// Reads `, !name !7` as often as it comes.
    #[inline(always)]
    pub fn read(&mut self, parser: &mut Parser<'_, '_>) -> Result<Attached> {
        let mut attached = Attached::default();
        // LLVM writes the location first, and few instructions share one.
        if parser.text.eat_prefix(", !dbg ") {
            attached.location = Some(parser.node()?);
            if parser.text.peek() != b',' {
                return Ok(attached);
            }
        }
        let mut key = self.sets.new_key();
        let line_end = key.push_text(&parser.text, parser.text.position(), [b'\n']);
        key.finish();
        let end = line_end.and_then(|position| parser.text.statement_after(position));
        if let Some(end) = end
            && let Some(&others) = self.sets.get()
        {
            parser.text.jump_to(end);
            return Ok(Attached { others, ..attached });
        }
        let rest = self.learn(parser, end)?;
        Ok(Attached {
            location: rest.location.or(attached.location),
            others: rest.others,
        })
    }

    /// Reads a run that is new. If it ends where its key does, that is `end`.
    #[inline(never)]
    fn learn(&mut self, parser: &mut Parser<'_, '_>, end: Option<usize>) -> Result<Attached> {
        let attached = parser.attached()?;
        // A node that is spelt in place may be distinct, and a comment may hide the line's end.
        let is_plain = !self.sets.key_holds_any(*b"{(/");
        if is_plain && attached.location.is_none() && end == Some(parser.text.position()) {
            self.sets.insert(attached.others);
        }
        Ok(attached)
    }
}

impl Parser<'_, '_> {
    /// As [`AttachmentReader::read`], with no memory.
    pub fn attached(&mut self) -> Result<Attached> {
        let mut location = None;
        let mut others = SmallVec::<[_; 4]>::new();
        while self.text.eat(b',') {
            match self.attachment()? {
                (MdName::Known(MdKind::Dbg), node) => location = Some(node),
                attachment => others.push(attachment),
            }
        }
        Ok(Attached {
            location,
            others: self.attachment_set(&others),
        })
    }
}
