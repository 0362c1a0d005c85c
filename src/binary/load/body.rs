//! From a [stored body](stored::Body) to a function. The function is new, so its handles are the stored numbers.

use cranelift_entity::EntityRef;

use super::checks::{Result, check, entry, optional};
use super::handles::Handles;
use super::input::Input;
use crate::binary::stored::{self, operand};
use crate::ir::{
    Assembler, Block, Context, DebugKind, DebugLocation, DebugRecord, Function, Inst, Op, Sizes, Value, Verifier,
};

const MALFORMED: &str = "a function's body is malformed";

/// The block of a phi, and how many operands it has.
type Phi = (Block, u32);

/// What the operands of a body can name.
#[derive(Clone, Copy)]
struct Scope<'a> {
    insts: usize,
    args: usize,
    constants: &'a [Value],
}

impl Scope<'_> {
    #[inline(always)]
    fn operand(self, user: Inst, stored: u32) -> Result<Value> {
        let user = user.index();
        let number = (stored >> operand::TAG_BITS) as usize;
        match stored & ((1 << operand::TAG_BITS) - 1) {
            operand::EARLIER if number < user => Ok(Inst::new(user - 1 - number).into()),
            operand::CONSTANT => entry(self.constants, number as u32),
            operand::ARGUMENT if number < self.args => Ok(Value::arg(number)),
            operand::LATER if user + number < self.insts => Ok(Inst::new(user + number).into()),
            _ => Err(MALFORMED),
        }
    }
}

impl Handles {
    /// The functions, and whether the verifier passes them all.
    #[expect(
        clippy::vec_box,
        reason = "a module keeps its bodies boxed, and they are large to move"
    )]
    pub fn bodies(&self, ctx: &Context, stored: &[&[u8]]) -> Result<(Vec<Box<Function>>, bool)> {
        let mut phis = Vec::new();
        let mut verifier = Verifier::new(ctx);
        let mut bodies = Vec::with_capacity(stored.len());
        let mut are_valid = true;
        for &bytes in stored {
            let body = self.body(ctx, &mut Input { rest: bytes }, &mut phis)?;
            are_valid = are_valid && verifier.check(&body).is_empty();
            bodies.push(body);
        }
        Ok((bodies, are_valid))
    }

    fn body(&self, ctx: &Context, input: &mut Input<'_>, phis: &mut Vec<Phi>) -> Result<Box<Function>> {
        let global = entry(&self.symbols, input.number()?)?;
        ctx.symbol(global).as_function().ok_or(MALFORMED)?;
        let mut function = Box::new(Function::new(ctx, global));
        let args = input.length()?;
        check(args == function.params().len(), MALFORMED)?;
        for position in 0..args {
            function.set_value_name(Value::arg(position), input.text()?);
        }
        let blocks = input.length()?;
        for block in (0..blocks).map(Block::new) {
            let name = input.text()?;
            let label = input.optional_number()?;
            if !name.is_empty() || label.is_some() {
                function.set_block_name(block, name);
                function.set_address_label(block, optional(&self.strings, label)?);
            }
        }
        let (insts, edges) = if self.version == 1 {
            self.count(*input)?
        } else {
            (input.length()?, input.length()?)
        };
        let operands = input.length()?.checked_sub(insts + edges).ok_or(MALFORMED)?;
        check(insts < Value::MAX_INSTS, MALFORMED)?;
        let scope = Scope {
            insts,
            args,
            constants: &self.constants,
        };
        *input = self.code(
            &mut function,
            Sizes {
                blocks,
                insts,
                operands,
                edges,
                spare: 0,
            },
            scope,
            *input,
            phis,
        )?;
        self.details(&mut function, scope, input)?;
        Ok(function)
    }

    /// The [counts](stored::Body::counts) of the code that comes next.
    fn count(&self, mut input: Input<'_>) -> Result<(usize, usize)> {
        let mut left = input.length()?;
        let mut insts = 0;
        let mut edges = 0;
        while left > 0 {
            let shape = entry(&self.shapes, input.number()?)?;
            (0..shape.operand_count)
                .chain(0..shape.succ_count)
                .try_for_each(|_| input.number().map(drop))?;
            left = left
                .checked_sub(1 + shape.operand_count as usize + shape.succ_count as usize)
                .ok_or(MALFORMED)?;
            (insts, edges) = (insts + 1, edges + shape.succ_count as usize);
        }
        Ok((insts, edges))
    }

    /// Assembles the code, checking all that the assembler takes for granted. Gives the input that is left.
    #[inline(never)]
    fn code<'a>(
        &self,
        function: &mut Function,
        sizes: Sizes,
        scope: Scope<'_>,
        mut input: Input<'a>,
        phis: &mut Vec<Phi>,
    ) -> Result<Input<'a>> {
        let mut assembler = Assembler::new(function, sizes);
        let shapes = &self.shapes[..];
        phis.clear();
        for block in (0..sizes.blocks).map(Block::new) {
            let mut next_phi = assembler.inst_count();
            let succ_count = loop {
                check(assembler.inst_count() < sizes.insts, MALFORMED)?;
                let shape = shapes.get(input.number()? as usize).ok_or(MALFORMED)?;
                let inst = assembler.inst(shape.op, shape.flags, shape.ty, shape.metadata, shape.operand_count);
                if matches!(shape.op, Op::Phi) {
                    check(inst.index() == next_phi, MALFORMED)?;
                    phis.push((block, shape.operand_count));
                    next_phi += 1;
                }
                for _ in 0..shape.operand_count {
                    assembler.operand(inst, scope.operand(inst, input.number()?)?);
                }
                if shape.is_terminator {
                    break shape.succ_count;
                }
            };
            for _ in 0..succ_count {
                let succ = input.number()? as usize;
                check(succ < sizes.blocks, MALFORMED)?;
                assembler.edge(Block::new(succ), assembler.pred_count(Block::new(succ)));
            }
            assembler.end_block();
        }
        let phis_fit = phis
            .iter()
            .all(|&(block, operands)| assembler.pred_count(block) == operands);
        check(phis_fit && assembler.inst_count() == sizes.insts, MALFORMED)?;
        assembler.finish();
        Ok(input)
    }

    /// The names and locations of instructions, and the debug records.
    fn details(&self, function: &mut Function, scope: Scope<'_>, input: &mut Input<'_>) -> Result<()> {
        let insts = |count: usize| check(count <= scope.insts, MALFORMED).map(|()| (0..count).map(Inst::new));
        for inst in insts(input.length()?)? {
            function.set_value_name(inst.into(), input.text()?);
        }
        for inst in insts(input.length()?)? {
            function.set_location(inst, input.optional_number()?.map(|id| self.node(id)).transpose()?);
        }
        let records = input.length()?;
        function.reserve_debug_records(records);
        for _ in 0..records {
            let record: stored::Record = input.take()?;
            check((record.before as usize) < scope.insts, MALFORMED)?;
            function.add_debug_record(Inst::from_u32(record.before), self.record(scope, &record)?);
        }
        Ok(())
    }

    fn record(&self, scope: Scope<'_>, record: &stored::Record) -> Result<DebugRecord> {
        let value = |stored| scope.operand(Inst::from_u32(record.before), stored);
        let node = |id| self.node(id);
        Ok(DebugRecord {
            kind: match record.kind {
                stored::RecordKind::Value => DebugKind::Value,
                stored::RecordKind::Declare => DebugKind::Declare,
                stored::RecordKind::DeclareValue => DebugKind::DeclareValue,
                stored::RecordKind::Assign {
                    id,
                    address,
                    address_expression,
                } => DebugKind::Assign {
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
            expression: record.expression.map(node).transpose()?,
            location: node(record.location)?,
        })
    }
}
