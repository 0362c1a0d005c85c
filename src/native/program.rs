//! The module that is being compiled, and what its constants come to when it is linked.

use rustc_hash::FxHashMap;

use super::machine::Machine;
use crate::ir::{BinaryOp, CastOp, Constant, Context, Global, Module, Op, Str, TypeData, Value, eval};

/// How deeply a constant may nest.
pub(super) const DEPTH_BUDGET: u32 = 64;

pub(super) struct Program<'a> {
    pub module: &'a Module,
    pub ctx: &'a Context,
    pub machine: Machine,
    /// What stands for the address of a block: a number from 1, in the order of its table if it is in one.
    block_numbers: FxHashMap<(Global, Str), u32>,
    /// The constant tables of block addresses whose numbers count up, each with its first.
    counting_tables: FxHashMap<Global, u32>,
}

/// A constant that a linker can work out: `plus - minus + offset`.
#[derive(Clone, Copy, Default)]
pub(super) struct Linked {
    pub plus: Option<Global>,
    pub minus: Option<Global>,
    pub offset: i64,
}

impl Linked {
    fn number(offset: i64) -> Self {
        Self {
            offset,
            ..Self::default()
        }
    }

    fn negated(self) -> Self {
        Self {
            plus: self.minus,
            minus: self.plus,
            offset: self.offset.wrapping_neg(),
        }
    }

    fn add(self, other: Self) -> Option<Self> {
        if self.plus.and(other.plus).is_some() || self.minus.and(other.minus).is_some() {
            return None;
        }
        let offset = self.offset.wrapping_add(other.offset);
        let (plus, minus) = (self.plus.or(other.plus), self.minus.or(other.minus));
        if plus == minus {
            return Some(Self::number(offset));
        }
        Some(Self { plus, minus, offset })
    }
}

impl<'a> Program<'a> {
    pub fn new(module: &'a Module, machine: Machine) -> Self {
        let mut program = Self {
            module,
            ctx: &module.ctx,
            machine,
            block_numbers: FxHashMap::default(),
            counting_tables: FxHashMap::default(),
        };
        if module.bodies.iter().any(|func| func.labelled_blocks().next().is_some()) {
            program.number_blocks();
        }
        program
    }

    fn number_blocks(&mut self) {
        let globals = self.ctx.globals();
        let mut counts = FxHashMap::<Global, u32>::default();
        let mut number_of = |function, label| {
            *self.block_numbers.entry((function, label)).or_insert_with(|| {
                let count = counts.entry(function).or_default();
                *count += 1;
                *count
            })
        };
        for &table in &globals {
            let labels = label_table(self.ctx, table).unwrap_or_default();
            let numbers: Vec<u32> = labels
                .into_iter()
                .map(|(function, label)| number_of(function, label))
                .collect();
            if let Some(&first) = numbers.first()
                && numbers.iter().zip(first..).all(|(&number, wanted)| number == wanted)
            {
                self.counting_tables.insert(table, first);
            }
        }
        for func in globals.iter().filter_map(|&global| self.module.bodies.get(global)) {
            for (_, label) in func.labelled_blocks() {
                number_of(func.global(), label);
            }
        }
    }

    /// The first entry of a table of block addresses in which each is one more than the one before.
    pub fn start_of_counting_table(&self, table: Global) -> Option<u32> {
        self.counting_tables.get(&table).copied()
    }

    /// A block that is gone is never jumped to, so any number but null will do for it.
    pub fn block_number(&self, function: Global, label: Str) -> u32 {
        self.block_numbers.get(&(function, label)).copied().unwrap_or(u32::MAX)
    }

    /// The value of an integer or a pointer of at most 64 bits. Only as many low bits as its type has count.
    pub fn link(&self, value: Value) -> Option<Linked> {
        self.link_within(value, DEPTH_BUDGET)
    }

    fn link_within(&self, value: Value, depth: u32) -> Option<Linked> {
        let ctx = self.ctx;
        let depth = depth.checked_sub(1)?;
        let (base, offset) = eval::split_address(ctx, value);
        if let Some(global) = base.as_global().or_else(|| self.stand_in_for(base)) {
            return Some(Linked {
                plus: Some(global),
                minus: None,
                offset,
            });
        }
        let base = match ctx.constant(base)? {
            Constant::Int(int) => Linked::number(int.signed() as i64),
            Constant::Zero(_) => Linked::number(0),
            Constant::BlockAddress(function, label) => Linked::number(self.block_number(function, label).into()),
            Constant::Expr { op, operands, .. } => self.link_operation(op, operands, depth)?,
            _ => return None,
        };
        base.add(Linked::number(offset))
    }

    fn link_operation(&self, op: Op, operands: &[Value], depth: u32) -> Option<Linked> {
        use CastOp::*;
        let link = |operand| self.link_within(operand, depth);
        let width = |operand| self.ctx.bit_size(self.ctx.constant_type(operand));
        match (op, operands) {
            (Op::Cast(Trunc), &[operand]) if width(operand) <= Some(64) => link(operand),
            (Op::Cast(PtrToInt | PtrToAddr | IntToPtr | AddrSpaceCast), &[operand]) if width(operand) == Some(64) => {
                link(operand)
            }
            (Op::Binary(BinaryOp::Add), &[left, right]) => link(left)?.add(link(right)?),
            (Op::Binary(BinaryOp::Sub), &[left, right]) => link(left)?.add(link(right)?.negated()),
            (Op::PtrAdd { scale: 1 }, &[base, index]) if width(index) == Some(64) => link(base)?.add(link(index)?),
            _ => None,
        }
    }

    /// The function `f` of `no_cfi @f`, which is its plain address.
    fn stand_in_for(&self, value: Value) -> Option<Global> {
        match self.ctx.constant(value)? {
            Constant::Expr {
                op: Op::Opaque(opaque),
                operands: &[operand],
                ..
            } if self.ctx.bytes(opaque.template).starts_with(b"no_cfi") => operand.as_global(),
            _ => None,
        }
    }
}

/// The function and the label of each entry of a constant array of block addresses.
fn label_table(ctx: &Context, table: Global) -> Option<Vec<(Global, Str)>> {
    let Constant::Aggregate(ty, entries) = ctx.constant(ctx.symbol(table).constant_initializer()?)? else {
        return None;
    };
    if !matches!(ctx.type_data(ty), TypeData::Array { .. }) {
        return None;
    }
    let label_of = |&entry: &Value| match ctx.constant(entry)? {
        Constant::BlockAddress(function, label) => Some((function, label)),
        _ => None,
    };
    entries.iter().map(label_of).collect()
}
