//! Metadata nodes, attachments and debug records.

use super::Printer;
use super::numbering::Hole;
use crate::ir::spelling::{Spell, is_name_byte};
use crate::ir::{
    DebugKind, DebugLocation, DebugRecord, Function, Md, MdKind, MdName, MdNode, MdOperand, MdSet, Module, Str, Value,
};

impl Printer<'_> {
    /// A reference to a node that has a number.
    #[inline]
    pub(super) fn numbered(&mut self, node: Md) -> &mut Self {
        self.text("!").out.hole(Hole::Node(node));
        self
    }

    /// A reference to any node. Expressions and argument lists stand in line.
    fn node(&mut self, node: Md) -> &mut Self {
        let data = self.ctx.md(node);
        let is_leaf = |operand| match operand {
            MdOperand::Value(value) => self.ctx.as_int(value).is_some() || self.ctx.is_undef_or_poison(value),
            _ => operand.as_node().is_none(),
        };
        let inline = data.fields.first().is_none_or(|&(name, _)| name == Str::EMPTY)
            && matches!(self.ctx.bytes(data.kind), b"DIExpression" | b"DIArgList")
            && !data.distinct
            && data.operands().all(is_leaf);
        if inline {
            self.node_contents(data)
        } else {
            self.numbered(node)
        }
    }

    /// An operand; `sigil` goes before a string.
    pub(super) fn md_operand(&mut self, operand: MdOperand, sigil: &str) -> &mut Self {
        match operand {
            MdOperand::Null => self.text("null"),
            MdOperand::Node(node) => self.node(node),
            MdOperand::String(text) => self.text(sigil).quoted(text),
            MdOperand::Value(value) => self.typed(value),
            MdOperand::Number(number) => self.number(number),
            MdOperand::Text(text) => self.verbatim(text),
        }
    }

    fn node_contents(&mut self, node: &MdNode) -> &mut Self {
        let ctx = self.ctx;
        let surviving = |operand| ctx.surviving_operand(node, operand);
        self.text_if(node.distinct, "distinct ");
        if node.kind == Str::EMPTY {
            return self
                .text("!{")
                .list(node.operands(), |printer, operand| {
                    _ = printer.md_operand(surviving(operand), "!")
                })
                .text("}");
        }
        self.text("!")
            .verbatim(node.kind)
            .text("(")
            .list(&node.fields, |printer, &(name, operand)| {
                if name != Str::EMPTY {
                    printer.verbatim(name).text(": ");
                }
                printer.md_operand(surviving(operand), "");
            });
        self.text(")")
    }

    /// The definitions of nodes whose numbers start at `first`.
    pub(super) fn nodes(&mut self, nodes: &[Md], first: usize) {
        self.text_if(first == 0, "\n");
        for (&node, number) in nodes.iter().zip(first..) {
            let contents = self.ctx.md(node);
            self.text("!")
                .number(number)
                .text(" = ")
                .node_contents(contents)
                .text("\n");
        }
    }

    fn md_name(&mut self, name: &[u8]) -> &mut Self {
        let (first, others) = name.split_at(name.len().min(1));
        let may_start = |byte: u8| is_name_byte(byte) && !byte.is_ascii_digit();
        self.out
            .text
            .text("!")
            .escaped(first, may_start)
            .escaped(others, is_name_byte);
        self
    }

    pub(super) fn named_metadata(&mut self, module: &Module) {
        self.text_if(!module.named_metadata.is_empty(), "\n");
        for (&name, nodes) in &module.named_metadata {
            self.md_name(self.ctx.bytes(name)).text(" = !{");
            self.list(nodes, |printer, &node| _ = printer.node(node)).text("}\n");
        }
    }

    /// Each attachment after `separator`.
    #[inline]
    pub(super) fn attachments(&mut self, set: MdSet, separator: &str) -> &mut Self {
        if set != MdSet::EMPTY {
            for &(name, node) in self.ctx.attachments(set) {
                self.text(separator);
                match name {
                    MdName::Known(MdKind::Tbaa) => self.text("!tbaa"),
                    _ => self.md_name(self.ctx.md_name_bytes(name)),
                };
                self.text(" ").numbered(node);
            }
        }
        self
    }

    pub(super) fn debug_record(&mut self, func: &Function, record: &DebugRecord) {
        let as_call = self.names.spelling.records_as_calls;
        let (start, prefix) = if as_call {
            ("  call void @llvm.dbg.", "metadata ")
        } else {
            ("    #dbg_", "")
        };
        self.text(start).text(record_keyword(record.kind)).text("(");
        if record.kind != DebugKind::Label {
            self.text(prefix).record_values(func, &record.values).text(", ");
        }
        self.text(prefix).numbered(record.variable);
        if let Some(expression) = record.expression {
            self.text(", ").text(prefix).node(expression);
        }
        if let DebugKind::Assign {
            id,
            address,
            address_expression,
        } = record.kind
        {
            let address = address.map_or(DebugLocation::Empty, DebugLocation::Single);
            self.text(", ").text(prefix).numbered(id);
            self.text(", ").text(prefix).record_values(func, &address);
            self.text(", ").text(prefix).node(address_expression);
        }
        if as_call {
            self.text("), !dbg ").numbered(record.location).text("\n");
        } else {
            self.text(", ").numbered(record.location).text(")\n");
        }
    }

    fn record_values(&mut self, func: &Function, values: &DebugLocation) -> &mut Self {
        let value = |printer: &mut Self, &value: &Value| _ = printer.typed(func.debug_value(printer.ctx, value));
        match values {
            DebugLocation::Empty => self.text("!{}"),
            DebugLocation::Single(single) => self.list([single], value),
            DebugLocation::List(values) => self.text("!DIArgList(").list(values, value).text(")"),
        }
    }
}

/// What follows `#dbg_` in a record, and `llvm.dbg.` in the intrinsic that it once was.
pub(super) fn record_keyword(kind: DebugKind) -> &'static str {
    match kind {
        DebugKind::Value => "value",
        DebugKind::Declare => "declare",
        DebugKind::DeclareValue => "declare_value",
        DebugKind::Assign { .. } => "assign",
        DebugKind::Label => "label",
    }
}
