//! Metadata nodes and attachments. Specialised nodes are read field by field, without knowing what the fields mean.

use super::error::Result;
use super::operators::Operands;
use super::parser::Parser;
use super::scanner::{Name, unescape};
use super::upgrade;
use crate::ir::chunk::Chunk;
use crate::ir::{Md, MdName, MdNode, MdOperand, MdSet, Str};

/// A name, which is empty in a tuple, and its value.
type Field = (Str, MdOperand);

impl Parser<'_, '_> {
    /// `!7`, or a node that is spelt in place.
    #[inline(always)]
    pub fn node(&mut self) -> Result<Md> {
        let start = self.text.position();
        let Some((node, end)) = self.numbered_node_at(start) else {
            return self.other_node();
        };
        self.text.advance(end - start);
        Ok(node)
    }

    /// The node and the end of `!7`, if that stands at `position` and is defined.
    #[inline(always)]
    fn numbered_node_at(&self, position: usize) -> Option<(Md, usize)> {
        if self.text.byte(position) != b'!' {
            return None;
        }
        let (number, end) = self.text.number_at(position)?;
        Some((self.tables.nodes.get(&Name::Number(number))?, end))
    }

    fn other_node(&mut self) -> Result<Md> {
        let start = self.text.position();
        if self.text.peek() == b'!' && self.text.peek_second().is_ascii_digit() {
            let name = self.text.name()?;
            return Err(self.text.error_since(start, format!("`!{name}` is not defined")));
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
        if !end.eat_prefix("()") {
            end.skip_tree()?;
        }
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
            let fields = self.fields(b'}', Self::plain_element, |parser| {
                Ok((Str::EMPTY, parser.metadata_operand()?))
            })?;
            return Ok(MdNode {
                distinct,
                kind: Str::EMPTY,
                fields,
            });
        }
        let kind = self.node_kind()?;
        let fields = self.fields(b')', Self::plain_field, Self::field)?;
        Ok(MdNode { distinct, kind, fields })
    }

    /// `DILocation(` or the like.
    #[inline(always)]
    fn node_kind(&mut self) -> Result<Str> {
        if let Some(kind) = self.caches.location_kind
            && self.text.eat_prefix("DILocation(")
        {
            return Ok(kind);
        }
        let word = self.text.eat_keyword(|word| word.starts_with(b"DI").then_some(word));
        let word = word.ok_or_else(|| self.text.expected("`{` or a kind of node such as `DILocation`"))?;
        self.text.expect(b'(')?;
        let kind = self.intern(word);
        if word == b"DILocation" {
            self.caches.location_kind = Some(kind);
        }
        Ok(kind)
    }

    /// Reads fields up to `close`. `plain` is a quicker way for those that it knows: it gives one and its end.
    #[inline(always)]
    fn fields(
        &mut self,
        close: u8,
        plain: impl Fn(&Self, usize) -> Option<(Field, usize)>,
        field: impl Fn(&mut Self) -> Result<Field>,
    ) -> Result<Box<[Field]>> {
        let first = self.fields.len();
        while self.text.next_item(self.fields.len() == first, close)? {
            let mut position = self.text.position();
            loop {
                let Some((next, end)) = plain(self, position) else {
                    let next = field(self.seek(position))?;
                    self.fields.push(next);
                    break;
                };
                self.fields.push(next);
                if !self.text.has_at(end, b", ") {
                    self.text.jump_to(end);
                    break;
                }
                position = end + 2;
            }
        }
        let fields = self.fields[first..].into();
        self.fields.truncate(first);
        Ok(fields)
    }

    /// `!7` in a tuple, with no space before what follows.
    #[inline(always)]
    fn plain_element(&self, position: usize) -> Option<(Field, usize)> {
        let (node, end) = self.numbered_node_at(position)?;
        matches!(self.text.byte(end), b',' | b'}').then_some(((Str::EMPTY, MdOperand::Node(node)), end))
    }

    /// `name: 7` or `name: !7`, spaced just so, where the name has come before.
    #[inline(always)]
    fn plain_field(&self, position: usize) -> Option<(Field, usize)> {
        let (name, space) = self.known_field_name(position)?;
        if self.text.byte(space) != b' ' {
            return None;
        }
        let (operand, end) = if self.text.byte(space + 1) == b'!' {
            let (node, end) = self.numbered_node_at(space + 1)?;
            (MdOperand::Node(node), end)
        } else {
            let (number, end) = self.text.number_at(space)?;
            (MdOperand::Number(number), end)
        };
        matches!(self.text.byte(end), b',' | b')').then_some(((name, operand), end))
    }

    /// The name of a field and the end of its colon, if that name has come before.
    #[inline(always)]
    fn known_field_name(&self, position: usize) -> Option<(Str, usize)> {
        let chunk = self.text.chunk(position);
        let colon = chunk.any_of([b':']).first();
        let name = *self.caches.field_names.get(&chunk.through(colon))?;
        Some((name, position + colon + 1))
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

    fn field(&mut self) -> Result<Field> {
        let name = match self.known_field_name(self.text.position()) {
            Some((name, end)) => {
                self.seek(end);
                name
            }
            None => self.field_name(),
        };
        Ok((name, self.field_value()?))
    }

    /// Consumes `name:` if that comes next. Otherwise the name is empty.
    fn field_name(&mut self) -> Str {
        let start = self.text.position();
        let mut ahead = self.text;
        let word = ahead.word();
        if word.is_empty() || !ahead.eat(b':') {
            return Str::EMPTY;
        }
        self.text = ahead;
        let name = self.intern(word);
        let length = self.text.since(start).len();
        if length == word.len() + 1 && length <= Chunk::LEN {
            self.caches
                .field_names
                .insert(self.text.chunk(start).through(word.len()), name);
        }
        name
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
            (b'D', _) => self.words()?,
            _ if self.text.at_type() || self.text.at_word("null") || self.text.at_word("distinct") => {
                return self.metadata_operand();
            }
            _ => self.words()?,
        }
        let spelling = self.text.since(start);
        if !spelling.is_ascii() {
            self.utf8(start, spelling)?;
        }
        Ok(MdOperand::Text(self.intern(upgrade::field_text(spelling))))
    }

    /// Skips words or numbers that are joined by `|`.
    fn words(&mut self) -> Result<()> {
        loop {
            if self.text.literal().is_empty() {
                return Err(self.text.expected("the value of a field"));
            }
            if !self.text.eat(b'|') {
                return Ok(());
            }
        }
    }

    /// `!name !7`
    pub fn attachment(&mut self) -> Result<(MdName, Md)> {
        let name = self.ctx.md_name(unescape(self.text.metadata_name()?));
        Ok((name, self.node()?))
    }

    pub fn attachment_set(&self, attachments: &[(MdName, Md)]) -> MdSet {
        if attachments.is_empty() {
            return MdSet::EMPTY;
        }
        let upgraded = |&attachment| upgrade::attachment(self.ctx, attachment);
        self.ctx.md_set(attachments.iter().map(upgraded))
    }
}
