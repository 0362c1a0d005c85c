//! Metadata nodes and attachments. Specialised nodes are read field by field, without knowing what the fields mean.

use super::error::Result;
use super::operators::Operands;
use super::parser::Parser;
use super::scanner::unescape;
use super::upgrade;
use crate::ir::{Md, MdKind, MdName, MdNode, MdOperand, MdSet, Str};

impl Parser<'_, '_> {
    /// `!7`, or a node that is spelt in place.
    #[inline(always)]
    pub fn node(&mut self) -> Result<Md> {
        let start = self.text.position();
        if self.text.peek() == b'!' && self.text.peek_second().is_ascii_digit() {
            let name = self.text.name()?;
            let undefined = || self.text.error_since(start, format!("`!{name}` is not defined"));
            return self.tables.nodes.get(&name).ok_or_else(undefined);
        }
        self.nested(Self::inline_node)
    }

    fn inline_node(&mut self) -> Result<Md> {
        let start = self.text.position();
        let mut end = self.text;
        if !end.eat_word("!DIExpression") {
            return Ok(self.ctx.add_md(self.node_contents()?));
        }
        // Nearly every debug record has one of a few expressions.
        end.skip_tree()?;
        if let Some(&node) = self.caches.expressions.get(end.since(start)) {
            self.text = end;
            return Ok(node);
        }
        let node = self.ctx.add_md(self.node_contents()?);
        self.caches.expressions.insert(self.text.since(start), node);
        Ok(node)
    }

    pub fn node_contents(&mut self) -> Result<MdNode> {
        let distinct = self.text.eat_word("distinct");
        if !self.text.eat(b'!') {
            return Err(self.text.expected("metadata"));
        }
        if self.text.eat(b'{') {
            let fields = self.fields(b'}', |parser| Ok((Str::EMPTY, parser.metadata_operand()?)))?;
            return Ok(MdNode {
                distinct,
                kind: Str::EMPTY,
                fields,
            });
        }
        let kind = self.text.eat_keyword(|word| word.starts_with(b"DI").then_some(word));
        let kind = kind.ok_or_else(|| self.text.expected("`{` or a kind of node such as `DILocation`"))?;
        self.text.expect(b'(')?;
        let fields = self.fields(b')', Self::field)?;
        Ok(MdNode {
            distinct,
            kind: self.intern(kind),
            fields,
        })
    }

    #[inline]
    fn fields(
        &mut self,
        close: u8,
        field: impl Fn(&mut Self) -> Result<(Str, MdOperand)>,
    ) -> Result<Box<[(Str, MdOperand)]>> {
        let first = self.fields.len();
        while self.text.next_item(self.fields.len() == first, close)? {
            let field = field(self)?;
            self.fields.push(field);
        }
        let fields = self.fields[first..].into();
        self.fields.truncate(first);
        Ok(fields)
    }

    /// An element of a tuple, or what follows `metadata` in a call.
    pub fn metadata_operand(&mut self) -> Result<MdOperand> {
        if self.text.rest().starts_with(b"!\"") {
            self.text.advance(1);
            self.string().map(MdOperand::String)
        } else if self.text.peek() == b'!' || self.text.at_word("distinct") {
            self.node().map(MdOperand::Node)
        } else if self.text.eat_word("null") {
            Ok(MdOperand::Null)
        } else {
            self.described_value().map(MdOperand::Value)
        }
    }

    #[inline]
    fn field(&mut self) -> Result<(Str, MdOperand)> {
        let mut ahead = self.text;
        let word = ahead.word();
        if word.is_empty() || !ahead.eat(b':') {
            return Ok((Str::EMPTY, self.field_value()?));
        }
        self.text = ahead;
        Ok((self.intern(word), self.field_value()?))
    }

    fn field_value(&mut self) -> Result<MdOperand> {
        let start = self.text.position();
        let mut ahead = self.text;
        if let Some(Ok(number)) = ahead.eat_small_integer().map(u32::try_from)
            && ahead.peek() != b'|'
        {
            self.text = ahead;
            return Ok(MdOperand::Number(number));
        }
        match (self.text.peek(), self.text.peek_second()) {
            (b'"', _) => return self.string().map(MdOperand::String),
            // The `!` must come back when this is printed.
            (b'!', b'"') => {
                self.text.advance(1);
                self.text.raw_string()?;
            }
            (b'!', _) => return self.node().map(MdOperand::Node),
            _ if self.text.at_type() || self.text.at_word("null") || self.text.at_word("distinct") => {
                return self.metadata_operand();
            }
            _ => loop {
                if self.text.literal().is_empty() {
                    return Err(self.text.expected("the value of a field"));
                }
                if !self.text.eat(b'|') {
                    break;
                }
            },
        }
        let spelling = self.text.since(start);
        self.utf8(start, spelling)?;
        Ok(MdOperand::Text(self.intern(upgrade::field_text(spelling))))
    }

    /// `!name !7`
    #[inline]
    pub fn attachment(&mut self) -> Result<(MdName, Md)> {
        let name = if self.text.eat_prefix("!tbaa ") {
            MdKind::Tbaa.into()
        } else if self.text.eat_prefix("!dbg ") {
            MdKind::Dbg.into()
        } else {
            self.ctx.md_name(unescape(self.text.metadata_name()?))
        };
        Ok((name, self.node()?))
    }

    #[inline]
    pub fn attachment_set(&mut self, attachments: &[(MdName, Md)]) -> MdSet {
        match *attachments {
            [] => MdSet::EMPTY,
            [(name, node)] => match self.caches.single_attachments.get(&node) {
                Some(&(known, set)) if known == name => set,
                _ => {
                    let set = self.ctx.md_set([upgrade::attachment(self.ctx, (name, node))]);
                    self.caches.single_attachments.insert(node, (name, set));
                    set
                }
            },
            _ => self.larger_attachment_set(attachments),
        }
    }

    fn larger_attachment_set(&mut self, attachments: &[(MdName, Md)]) -> MdSet {
        self.caches.attachments.get(attachments).copied().unwrap_or_else(|| {
            let set = self.ctx.md_set(
                attachments
                    .iter()
                    .map(|&attachment| upgrade::attachment(self.ctx, attachment)),
            );
            self.caches.attachments.insert(attachments.into(), set);
            set
        })
    }
}
