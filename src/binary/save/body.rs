//! From a function's body to its stored form.

use cranelift_entity::SecondaryMap;

use super::saver::{MISSING, Saver, Shape, number};
use crate::binary::stored::{self, operand};
use crate::ir::{DebugKind, DebugLocation, DebugRecord, Function, Inst, Op, Value, ValueKind};

/// The place of each instruction in the order of the text.
type Places = SecondaryMap<Inst, u32>;

impl Saver<'_> {
    pub fn body<'f>(&mut self, function: &'f Function) -> stored::Body<'f> {
        let mut body = stored::Body {
            symbol: self.symbol_id(function.global()).unwrap_or(MISSING),
            arg_names: (0..function.params().len())
                .map(|position| function.value_name(Value::arg(position)))
                .collect(),
            ..Default::default()
        };
        let mut block_places = SecondaryMap::new();
        for (block, place) in function.blocks().zip(0u32..) {
            block_places[block] = place;
        }
        let mut places = Places::with_default(MISSING);
        for (inst, place) in function.all_insts().zip(0..) {
            places[inst] = place;
        }

        let mut edge_order = Vec::new();
        for block in function.blocks() {
            body.blocks.push((
                function.block_name(block),
                function.address_label(block).map(|label| self.string(label)),
            ));
            if function.first_phi(block).is_some() {
                edge_order = (0..function.preds(block).len()).collect();
                edge_order.sort_by_key(|&index| {
                    let edge = function.pred_edge(block, index);
                    (block_places[edge.from], edge.index)
                });
            }
            for inst in function.insts(block) {
                let op = function.op(inst);
                let operands = function.operands(inst);
                let succs = if op.is_terminator() { function.succs(block) } else { &[] };
                let shape = Shape {
                    op,
                    flags: function.flags(inst),
                    ty: function.ty(inst),
                    metadata: function.metadata(inst),
                    operand_count: operands.len() as u32,
                    succ_count: succs.len() as u32,
                };
                body.code.push(number(&mut self.shapes, shape));
                let in_order =
                    (0..operands.len()).map(|index| operands[if op == Op::Phi { edge_order[index] } else { index }]);
                body.code
                    .extend(in_order.map(|value| self.operand(&places, inst, value)));
                body.code.extend(succs.iter().map(|&succ| block_places[succ]));
                let (insts, edges) = &mut body.counts;
                *insts += 1;
                *edges += succs.len() as u32;
                body.inst_names.push(function.value_name(inst.into()));
                body.locations.push(
                    function
                        .location(inst)
                        .map(|location| number(&mut self.nodes, location)),
                );
                body.records.extend(
                    function
                        .debug_records(inst)
                        .map(|(_, record)| self.record(function, &places, inst, record)),
                );
            }
        }
        if body.inst_names.iter().all(|name| name.is_empty()) {
            body.inst_names.clear();
        }
        if body.locations.iter().all(Option::is_none) {
            body.locations.clear();
        }
        body
    }

    fn operand(&mut self, places: &Places, user: Inst, value: Value) -> u32 {
        let (tag, number) = match value.kind() {
            ValueKind::Inst(inst) if places[inst] < places[user] => (operand::EARLIER, places[user] - places[inst] - 1),
            ValueKind::Inst(inst) => (operand::LATER, places[inst] - places[user]),
            ValueKind::Arg(position) => (operand::ARGUMENT, position as u32),
            _ => (operand::CONSTANT, self.constant(value)),
        };
        number << operand::TAG_BITS | tag
    }

    fn record(&mut self, function: &Function, places: &Places, before: Inst, record: &DebugRecord) -> stored::Record {
        let value = |saver: &mut Self, value| saver.operand(places, before, function.debug_value(saver.ctx, value));
        stored::Record {
            before: places[before],
            kind: match record.kind {
                DebugKind::Value => stored::RecordKind::Value,
                DebugKind::Declare => stored::RecordKind::Declare,
                DebugKind::DeclareValue => stored::RecordKind::DeclareValue,
                DebugKind::Assign {
                    id,
                    address,
                    address_expression,
                } => stored::RecordKind::Assign {
                    id: number(&mut self.nodes, id),
                    address: address.map(|address| value(self, address)),
                    address_expression: number(&mut self.nodes, address_expression),
                },
                DebugKind::Label => stored::RecordKind::Label,
            },
            values: match &record.values {
                DebugLocation::Empty => stored::RecordValues::Empty,
                DebugLocation::Single(single) => stored::RecordValues::Single(value(self, *single)),
                DebugLocation::List(list) => {
                    stored::RecordValues::List(list.iter().map(|&each| value(self, each)).collect())
                }
            },
            variable: number(&mut self.nodes, record.variable),
            expression: record.expression.map(|expression| number(&mut self.nodes, expression)),
            location: number(&mut self.nodes, record.location),
        }
    }
}
