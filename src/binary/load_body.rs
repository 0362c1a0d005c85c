//! From a stored body to a function. The function is new, so its handles are the stored numbers.

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use super::load::{Handles, Result, check, entry, optional};
use super::stored::{self, operand};
use crate::ir::{Block, Context, DebugKind, DebugLocation, DebugRecord, Function, Inst, Op, Position, Value};

const MALFORMED: &str = "a function's body is malformed";

impl Handles {
    pub fn body(&self, ctx: &Context, body: stored::Body<'_>) -> Result<Function> {
        let global = entry(&self.symbols, body.symbol)?;
        let signature = ctx.symbol(global).as_function().ok_or(MALFORMED)?.signature;
        check(ctx.signature_types(signature).1.len() == body.arg_names.len(), MALFORMED)?;
        let mut function = Function::new(ctx, global);
        for (position, name) in body.arg_names.iter().enumerate() {
            function.set_value_name(Value::arg(position), name);
        }
        for &(name, label) in &body.blocks {
            let block = function.add_block();
            function.set_block_name(block, name);
            if label.is_some() {
                function.set_address_label(block, optional(&self.strings, label)?);
            }
        }
        self.code(&mut function, &body.code)?;
        check(body.inst_names.len().max(body.locations.len()) <= function.inst_count(), MALFORMED)?;
        for (index, name) in body.inst_names.iter().enumerate() {
            function.set_value_name(Inst::new(index).into(), name);
        }
        // Backwards, so that the side table grows once.
        for (index, &location) in body.locations.iter().enumerate().rev() {
            function.set_location(Inst::new(index), optional(&self.nodes, location)?);
        }
        for record in &body.records {
            check((record.before as usize) < function.inst_count(), MALFORMED)?;
            function.add_debug_record(Inst::from_u32(record.before), self.record(&function, record)?);
        }
        Ok(function)
    }

    /// How many instructions `code` holds. A phi gets an operand for each edge, so this checks that each was stored.
    fn measure(&self, mut code: &[u32], block_count: usize) -> Result<usize> {
        let (mut count, mut block) = (0, 0);
        let (mut edges, mut phis) = (SmallVec::<[u32; 32]>::from_elem(0, block_count), Vec::new());
        while let [shape, rest @ ..] = code {
            let shape = self.shapes.get(*shape as usize).ok_or(MALFORMED)?;
            let rest = rest.get(shape.operand_count as usize..).ok_or(MALFORMED)?;
            let (succs, rest) = rest.split_at_checked(shape.succ_count as usize).ok_or(MALFORMED)?;
            for &succ in succs {
                *edges.get_mut(succ as usize).ok_or(MALFORMED)? += 1;
            }
            check(block < block_count, MALFORMED)?;
            if matches!(shape.op, Op::Phi) {
                phis.push((block, shape.operand_count));
            }
            (count, block, code) = (count + 1, block + usize::from(shape.is_terminator), rest);
        }
        check(block == block_count && phis.iter().all(|&(block, operands)| edges[block] == operands), MALFORMED)?;
        Ok(count)
    }

    fn code(&self, function: &mut Function, mut code: &[u32]) -> Result<()> {
        function.reserve(self.measure(code, function.block_count())?);
        let (mut block, mut operands, mut succs) = (Block::new(0), Vec::new(), Vec::new());
        // Operands that can be set only once every instruction and edge is there.
        let mut late: Vec<(Inst, usize, u32)> = Vec::new();
        while let [shape, rest @ ..] = code {
            let (shape, inst) = (&self.shapes[*shape as usize], Inst::new(function.inst_count()));
            let (stored_operands, rest) = rest.split_at(shape.operand_count as usize);
            let (stored_succs, rest) = rest.split_at(shape.succ_count as usize);
            let is_phi = matches!(shape.op, Op::Phi);
            code = rest;
            operands.clear();
            for (index, &stored) in stored_operands.iter().enumerate() {
                let value = if is_phi { None } else { self.operand(function, inst, stored) };
                operands.push(value.unwrap_or_else(|| {
                    late.push((inst, index, stored));
                    Value::PENDING
                }));
            }
            if is_phi {
                function.add_phi(block, shape.ty);
            } else if shape.is_terminator {
                succs.clear();
                succs.extend(stored_succs.iter().map(|&succ| Block::from_u32(succ)));
                function.set_terminator(block, shape.op, shape.ty, &operands, &succs);
                block = Block::new(block.index() + 1);
            } else {
                function.insert(Position::End(block), shape.op, shape.ty, &operands);
            }
            function.set_flags(inst, shape.flags);
            function.set_metadata(inst, shape.metadata);
        }
        for (inst, index, stored) in late {
            function.set_operand(inst, index, self.operand(function, inst, stored).ok_or(MALFORMED)?);
        }
        Ok(())
    }

    /// An operand of `user`, if what it names is there by now.
    #[inline]
    fn operand(&self, function: &Function, user: Inst, stored: u32) -> Option<Value> {
        let number = (stored >> operand::TAG_BITS) as usize;
        let index = match stored & ((1 << operand::TAG_BITS) - 1) {
            operand::EARLIER => user.index().checked_sub(number + 1)?,
            operand::LATER => user.index() + number,
            operand::ARGUMENT => return (number < function.params().len()).then(|| Value::arg(number)),
            _ => return self.constants.get(number).copied(),
        };
        (index < function.inst_count()).then(|| Inst::new(index).into())
    }

    fn record(&self, function: &Function, record: &stored::Record) -> Result<DebugRecord> {
        let value = |stored| self.operand(function, Inst::from_u32(record.before), stored).ok_or(MALFORMED);
        let node = |id| entry(&self.nodes, id);
        Ok(DebugRecord {
            kind: match record.kind {
                stored::RecordKind::Value => DebugKind::Value,
                stored::RecordKind::Declare => DebugKind::Declare,
                stored::RecordKind::DeclareValue => DebugKind::DeclareValue,
                stored::RecordKind::Assign { id, address, address_expression } => DebugKind::Assign {
                    id: node(id)?,
                    address: address.map(value).transpose()?,
                    address_expression: node(address_expression)?,
                },
                stored::RecordKind::Label => DebugKind::Label,
            },
            values: match &record.values {
                stored::RecordValues::Empty => DebugLocation::Empty,
                stored::RecordValues::Single(single) => DebugLocation::Single(value(*single)?),
                stored::RecordValues::List(list) => {
                    DebugLocation::List(list.iter().map(|&each| value(each)).collect::<Result<_>>()?)
                }
            },
            variable: node(record.variable)?,
            expression: optional(&self.nodes, record.expression)?,
            location: node(record.location)?,
        })
    }
}
