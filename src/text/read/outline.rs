//! The first pass over a text: where each top-level entity starts.
//!
//! Entities may refer to later ones, and attribute groups and metadata come last by custom. With an
//! outline the reader takes them in the order in which they depend on each other instead, and needs
//! no placeholders outside function bodies.

use std::ops::Range;

use super::error::Result;
use super::scanner::{Name, Scanner};

/// `name = ...`
pub(super) struct Definition<'a> {
    pub name: Name<'a>,
    pub start: usize,
    /// Where the text after `=` starts.
    pub value: usize,
}

/// `!7 = ...`. With debug information there are millions, so this is kept small.
pub(super) struct NodeOutline {
    pub number: u32,
    /// Whether it is a tuple that is not distinct.
    pub is_tuple: bool,
    pub start: usize,
}

/// A variable, alias, resolver or function.
pub(super) struct SymbolOutline<'a> {
    pub name: Name<'a>,
    pub name_start: usize,
    pub span: Range<usize>,
}

#[derive(Default)]
pub(super) struct Outline<'a> {
    /// Where each `target`, `source_filename` and `module asm` starts.
    pub directives: Vec<usize>,
    pub types: Vec<Definition<'a>>,
    pub comdats: Vec<Definition<'a>>,
    pub attribute_groups: Vec<Definition<'a>>,
    pub symbols: Vec<SymbolOutline<'a>>,
    pub nodes: Vec<NodeOutline>,
    pub named_metadata: Vec<Definition<'a>>,
}

impl<'a> Scanner<'a> {
    /// Does a top-level entity start here, or the input end?
    #[inline]
    fn at_entity(&self) -> bool {
        let is_numbered_node = self.peek() == b'!'
            && self
                .number_at(self.position())
                .is_some_and(|(_, end)| self.has_at(end, b" ="));
        is_numbered_node || self.at_other_entity()
    }

    fn at_other_entity(&self) -> bool {
        let mut ahead = *self;
        match self.peek() {
            b'!' if matches!(self.peek_second(), b'{' | b'"') => false,
            b'!' if !self.peek_second().is_ascii_digit() => ahead.metadata_name().is_ok() && ahead.peek() == b'=',
            b'%' | b'@' | b'$' | b'!' | b'^' => ahead.name().is_ok() && ahead.peek() == b'=',
            // `target(...)` is a type.
            b't' => ahead.eat_word("target") && ahead.peek() != b'(',
            b'd' | b'a' | b's' | b'm' | b'u' => matches!(
                self.peek_word(),
                b"define"
                    | b"declare"
                    | b"attributes"
                    | b"source_filename"
                    | b"module"
                    | b"deplibs"
                    | b"uselistorder"
                    | b"uselistorder_bb"
            ),
            _ => self.at_end(),
        }
    }

    /// Checks that nothing is left of the entity just read.
    #[inline]
    pub fn expect_entity_end(&self) -> Result<()> {
        if self.at_entity() {
            Ok(())
        } else {
            Err(self.expected("a definition or declaration"))
        }
    }

    fn node_outline(&mut self) -> Result<NodeOutline> {
        let start = self.position();
        let Name::Number(number) = self.assigned_name()? else {
            return Err(self.at(start).expected("the number of a node"));
        };
        let is_tuple = self.rest().starts_with(b"!{");
        // The caller would skip these too, but only after asking of each whether it starts another entity.
        self.eat_word("distinct");
        let is_named = self.rest().starts_with(b"!DI");
        if is_named || self.rest().starts_with(b"!{") {
            self.skip_word();
            if self.peek() == if is_named { b'(' } else { b'{' } {
                self.skip_tree()?;
            }
        }
        Ok(NodeOutline {
            number,
            is_tuple,
            start,
        })
    }

    fn definition(&mut self) -> Result<Definition<'a>> {
        let start = self.position();
        let name = if self.peek() == b'!' && !self.peek_second().is_ascii_digit() {
            Name::Text(super::scanner::unescape(self.metadata_name()?))
        } else {
            self.name()?
        };
        self.expect(b'=')?;
        Ok(Definition {
            name,
            start,
            value: self.position(),
        })
    }
}

impl<'a> Outline<'a> {
    pub fn scan(mut scanner: Scanner<'a>) -> Result<Self> {
        let mut outline = Self::default();
        scanner.expect_entity_end()?;
        while !scanner.at_end() {
            outline.note_entity(&mut scanner)?;
            while !scanner.at_entity() {
                scanner.skip_tree()?;
            }
            if let Some(symbol) = outline.symbols.last_mut().filter(|symbol| symbol.span.is_empty()) {
                symbol.span.end = scanner.position();
            }
        }
        Ok(outline)
    }

    fn note_entity(&mut self, scanner: &mut Scanner<'a>) -> Result<()> {
        let start = scanner.position();
        match scanner.peek() {
            b'%' => self.types.push(scanner.definition()?),
            b'$' => self.comdats.push(scanner.definition()?),
            b'!' if scanner.peek_second().is_ascii_digit() => self.nodes.push(scanner.node_outline()?),
            b'!' => self.named_metadata.push(scanner.definition()?),
            b'@' => self.symbols.push(SymbolOutline {
                name: scanner.definition()?.name,
                name_start: start,
                span: start..start,
            }),
            // A link-time summary describes the module as it was, so it is not kept.
            b'^' => {
                scanner.definition()?;
                // Its kind may be `module`, which would pass for the start of the next entity.
                scanner.word();
            }
            _ => match scanner.word() {
                b"define" | b"declare" => {
                    while scanner.peek() != b'@' {
                        if scanner.at_entity() {
                            return Err(scanner.at(start).error("this function has no name"));
                        }
                        scanner.skip_tree()?;
                    }
                    self.symbols.push(SymbolOutline {
                        name_start: scanner.position(),
                        name: scanner.name()?,
                        span: start..start,
                    });
                }
                b"attributes" if scanner.peek() == b'#' => self.attribute_groups.push(scanner.definition()?),
                b"attributes" => return Err(scanner.expected("a group such as `#0`")),
                b"target" | b"source_filename" | b"module" => self.directives.push(start),
                // The order of use lists has no meaning, and `deplibs` has had none since LLVM 3.
                _ => {}
            },
        }
        Ok(())
    }
}
