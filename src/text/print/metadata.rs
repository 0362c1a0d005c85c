//! Metadata nodes, attachments and debug records.

use super::numbering::{Hole, spell_md_name};
use super::{Printer, Spelt};
use crate::ir::{DebugKind, DebugLocation, DebugRecord, Function, Md, MdNode, MdOperand, MdSet, Module, Str, Value};

/// Nodes lie anywhere in memory. So this many are touched in a tight loop first, where their cache misses overlap.
const READ_AHEAD: usize = 64;

impl Printer<'_> {
    /// A reference to a node that has a number.
    #[inline]
    pub(super) fn numbered(&mut self, node: Md) -> &mut Self {
        self.text("!").hole(Hole::Node(node))
    }

    /// A reference to any node. Expressions and argument lists stand in line.
    #[inline(always)]
    fn node(&mut self, node: Md) -> &mut Self {
        if self.names.may_stand_in_line(self.ctx.md(node).kind) {
            self.possible_expression(node)
        } else {
            self.numbered(node)
        }
    }

    fn possible_expression(&mut self, node: Md) -> &mut Self {
        let data = self.ctx.md(node);
        if self.spellings.recall(Spelt::Expression(node), &mut self.out.text) {
            return self;
        }
        let is_leaf = |operand| match operand {
            MdOperand::Value(value) => self.ctx.as_int(value).is_some() || self.ctx.is_undef_or_poison(value),
            _ => operand.as_node().is_none(),
        };
        let inline = data.fields.first().is_none_or(|&(name, _)| name == Str::EMPTY)
            && !data.distinct
            && data.operands().all(is_leaf);
        if inline {
            self.memoized(Spelt::Expression(node), |printer| _ = printer.node_contents(data))
        } else {
            self.numbered(node)
        }
    }

    /// An operand; `sigil` goes before a string.
    #[inline(always)]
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
        self.text_if(node.distinct, "distinct ");
        if node.kind == Str::EMPTY {
            let element = |printer: &mut Self, operand| printer.field_value(node, operand, "!");
            return self.text("!{").list(node.operands(), element).text("}");
        }
        self.memoized(Spelt::Kind(node.kind), |printer| {
            _ = printer.text("!").verbatim(node.kind).text("(")
        });
        let is_location = node.kind == self.names.location_kind;
        for (index, &(name, operand)) in node.fields.iter().enumerate() {
            self.field_name(name, index == 0);
            match operand {
                MdOperand::Number(number) => _ = self.number(number),
                // Most nodes are locations, and a look at each node that they name would miss the cache.
                MdOperand::Node(named) if is_location => _ = self.numbered(named),
                _ => self.field_value(node, operand, ""),
            }
        }
        self.text(")")
    }

    /// All that comes before the value of a field.
    #[inline(always)]
    fn field_name(&mut self, name: Str, is_first: bool) {
        let what = if is_first {
            Spelt::FirstField(name)
        } else {
            Spelt::LaterField(name)
        };
        self.memoized(what, |printer| {
            printer
                .text_if(!is_first, ", ")
                .verbatim(name)
                .text_if(name != Str::EMPTY, ": ");
        });
    }

    fn field_value(&mut self, node: &MdNode, operand: MdOperand, sigil: &str) {
        match operand {
            MdOperand::Value(_) => self.md_operand(self.ctx.surviving_operand(node, operand), sigil),
            _ => self.md_operand(operand, sigil),
        };
    }

    /// The definitions of nodes whose numbers start at `first`.
    pub(super) fn nodes(&mut self, nodes: &[Md], first: usize) {
        self.text_if(first == 0, "\n");
        let ctx = self.ctx;
        let mut number = first;
        for run in nodes.chunks(READ_AHEAD) {
            for &node in run {
                std::hint::black_box(ctx.md(node).fields.last().copied());
            }
            for &node in run {
                self.text("!")
                    .number(number)
                    .text(" = ")
                    .node_contents(ctx.md(node))
                    .text("\n");
                number += 1;
            }
        }
    }

    fn md_name(&mut self, name: &[u8]) -> &mut Self {
        spell_md_name(&mut self.out.text, name);
        self
    }

    pub(super) fn named_metadata(&mut self, module: &Module) {
        self.text_if(!module.named_metadata.is_empty(), "\n");
        for (&name, nodes) in &module.named_metadata {
            self.md_name(self.ctx.bytes(name)).text(" = !{");
            self.list(nodes, |printer, &node| _ = printer.node(node)).text("}\n");
        }
    }

    /// Each attachment after a comma.
    #[inline(always)]
    pub(super) fn attachments(&mut self, set: MdSet) -> &mut Self {
        if set == MdSet::EMPTY {
            return self;
        }
        self.hole(Hole::Attachments(set))
    }

    /// Each attachment after a space, as a function has them.
    pub(super) fn function_attachments(&mut self, set: MdSet) -> &mut Self {
        for &(name, node) in self.ctx.attachments(set) {
            let name = self.ctx.md_name_bytes(name);
            self.text(" ").md_name(name).text(" ").numbered(node);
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
