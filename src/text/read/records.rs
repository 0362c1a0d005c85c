//! Debug records, in both spellings: `#dbg_value(..)`, and before LLVM 19, `call void @llvm.dbg.value(..)`.

use smallvec::SmallVec;

use super::attributes::Place;
use super::body::BodyReader;
use super::error::Result;
use super::operators::Operands;
use crate::ir::{DebugKind, DebugLocation, DebugRecord, Md, MdNode, MdOperand, Str};

/// Whether calls to this function become debug records, so that it needs no declaration.
pub(super) fn is_debug_intrinsic(name: &[u8]) -> bool {
    matches!(
        name.strip_prefix(b"llvm.dbg."),
        Some(b"value" | b"declare" | b"assign" | b"label" | b"addr")
    )
}

impl BodyReader<'_, '_, '_> {
    pub fn debug_record(&mut self) -> Result<()> {
        let before = self.parser.text;
        self.parser.text.advance(1);
        let kind = self.parser.text.word().strip_prefix(b"dbg_");
        let Some(kind @ (b"value" | b"declare" | b"declare_value" | b"assign" | b"label")) = kind else {
            return Err(before.expected("a debug record such as `#dbg_value`"));
        };
        let mut record = self.record_operands(kind)?;
        record.location = self.next_node()?;
        self.parser.text.expect(b')')?;
        self.function.append_debug_record(self.block, record);
        Ok(())
    }

    /// Reads the rest of a call, from its callee, if that is a debug intrinsic.
    pub fn debug_call(&mut self) -> Result<bool> {
        let before = self.parser.text;
        self.parser.text.advance(1);
        let name = self.parser.text.literal();
        if !is_debug_intrinsic(name) {
            self.parser.text = before;
            return Ok(false);
        }
        let mut record = self.record_operands(&name["llvm.dbg.".len()..])?;
        self.parser.text.expect(b')')?;
        self.parser.attributes(Place::Function)?;
        // Without a location it is invalid debug information, which LLVM drops too.
        if let Some(location) = self.parser.attached()?.location {
            record.location = location;
            self.function.append_debug_record(self.block, record);
        }
        Ok(true)
    }

    /// All of a record but its location, for which the variable stands in.
    fn record_operands(&mut self, kind: &[u8]) -> Result<DebugRecord> {
        self.parser.text.expect(b'(')?;
        if kind == b"label" {
            self.parser.text.eat_word("metadata");
            let label = self.parser.node()?;
            let values = DebugLocation::Empty;
            return Ok(DebugRecord {
                kind: DebugKind::Label,
                values,
                variable: label,
                expression: None,
                location: label,
            });
        }
        let values = self.record_values()?;
        // Before LLVM 6 an offset came next, and it was always zero.
        if self.parser.text.eat_comma_word("i64") {
            self.parser.text.expect_word("0")?;
        }
        let variable = self.next_node()?;
        let mut expression = self.next_node()?;
        let kind = match kind {
            b"declare" => DebugKind::Declare,
            b"declare_value" => DebugKind::DeclareValue,
            b"assign" => {
                let id = self.next_node()?;
                self.parser.text.expect(b',')?;
                let address = if let DebugLocation::Single(value) = self.record_values()? {
                    Some(value)
                } else {
                    None
                };
                DebugKind::Assign {
                    id,
                    address,
                    address_expression: self.next_node()?,
                }
            }
            b"addr" => {
                expression = self.dereferenced(expression);
                DebugKind::Value
            }
            _ => DebugKind::Value,
        };
        Ok(DebugRecord {
            kind,
            values,
            variable,
            expression: Some(expression),
            location: variable,
        })
    }

    #[inline]
    fn next_node(&mut self) -> Result<Md> {
        self.parser.text.expect(b',')?;
        self.parser.text.eat_word("metadata");
        self.parser.node()
    }

    fn record_values(&mut self) -> Result<DebugLocation> {
        self.parser.text.eat_word("metadata");
        if self.parser.text.eat_word("!DIArgList") {
            self.parser.text.expect(b'(')?;
            let mut values = SmallVec::new();
            while self.parser.text.next_item(values.is_empty(), b')')? {
                values.push(self.described_value()?);
            }
            Ok(DebugLocation::List(values))
        } else if self.parser.text.peek() == b'!' {
            self.parser.node().map(|_| DebugLocation::Empty)
        } else {
            self.described_value().map(DebugLocation::Single)
        }
    }

    /// `expression` with a `DW_OP_deref` after its operations, which is before any fragment.
    fn dereferenced(&self, expression: Md) -> Md {
        let ctx = self.parser.ctx;
        let operation = |name| (Str::EMPTY, MdOperand::Text(ctx.string(name)));
        let mut fields = ctx.md(expression).fields.to_vec();
        let end = fields
            .iter()
            .position(|&field| field == operation("DW_OP_LLVM_fragment"))
            .unwrap_or(fields.len());
        fields.insert(end, operation("DW_OP_deref"));
        ctx.add_md(MdNode {
            distinct: false,
            kind: ctx.md(expression).kind,
            fields: fields.into(),
        })
    }
}
