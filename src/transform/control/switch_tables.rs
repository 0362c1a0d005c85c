//! Turns a switch that only picks constants into arithmetic, a test of bits, or a load from a table.
//!
//! ```text
//!   switch i32 %x, label %other [ i32 1, label %a          %i = add i32 %x, -1
//!     i32 2, label %b  i32 3, label %c ]                   %inside = icmp ult i32 %i, 3
//! ...                                                  =>  br i1 %inside, label %lookup, label %other
//! join:                                                  lookup:
//!   %r = phi i32 [ 7, %a ], [ 9, %b ], [ 11, %c ], ...     %twice = mul i32 %i, 2
//!                                                          %r = add i32 %twice, 7
//! ```
//!
//! Every case must reach one block, at once or through an empty one, and give all its phis constants. Gaps between
//! the cases take the default's constants, so the default must give some too unless there is no gap or it is
//! undefined. Where the cases are too sparse the switch stays, so a table is at most a few times the size of its switch
//! and the cost is linear. Run it late: other passes see through a switch better than through a table.

use smallvec::SmallVec;

use crate::analysis::value_facts::tracked_width;
use crate::ir::{
    BinaryOp, Block, Constant, Context, Cursor, Edge, Flags, Function, Inst, IntPredicate, Op, Position, Type, Value,
};
use crate::pass::{FunctionPass, PassContext};
use crate::transform::utils::dead::remove_unreachable_blocks;

/// How many cases make a table worth its load.
const LEAST_CASES: usize = 3;
/// How many entries a table in memory may have for each two cases.
const ENTRIES_PER_TWO_CASES: u64 = 5;
/// How many tables one switch may become.
const TABLE_BUDGET: usize = 4;

/// The pass `switch-tables`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct SwitchTables {}

impl FunctionPass for SwitchTables {
    fn name(&self) -> &'static str {
        "switch-tables"
    }

    fn run(&self, func: &mut Function, cx: &PassContext<'_>) {
        if func.rules(cx.ctx).contains(crate::ir::FunctionRules::NO_TABLES) {
            return;
        }
        let is_large =
            |&block: &Block| func.succs(block).len() > LEAST_CASES && func.op(func.terminator(block)) == Op::Switch;
        let blocks: SmallVec<[Block; 8]> = func.blocks().filter(is_large).collect();
        let mut replaced = 0;
        for block in blocks {
            if let Some(lookup) = Lookup::of(cx, func, block) {
                lookup.replace(cx.ctx, func, block);
                replaced += 1;
            }
        }
        if replaced > 0 {
            remove_unreachable_blocks(func);
            cx.count("switches replaced", replaced);
        }
    }
}

/// How one phi's value follows from the position of the case.
enum Table {
    Same(Value),
    Line {
        first: i128,
        step: i128,
    },
    /// The entries side by side in one integer of this type.
    Bits(Type, u64),
    Memory(Vec<Value>),
}

struct Lookup {
    join: Block,
    least: i64,
    size: u64,
    /// Whether the selector may lie outside the table.
    is_guarded: bool,
    tables: Vec<(Inst, Table)>,
}

/// Where an edge ends, once past a block that holds only a jump.
fn arrival(func: &Function, edge: Edge) -> (Block, usize) {
    let from = func.edge_target(edge).0;
    let is_empty = func.first_inst(from).is_some_and(|first| func.op(first) == Op::Jump);
    func.edge_target(if is_empty { Edge { from, index: 0 } } else { edge })
}

/// Whether a constant is the same for the whole run of the program, and can stand in an initialiser.
fn can_be_entry(ctx: &Context, value: Value) -> bool {
    match value.as_global().map(|global| ctx.symbol(global)) {
        Some(symbol) => symbol.thread_local.is_none() && symbol.dll_storage.is_none(),
        None => ctx.constant(value).is_some_and(|constant| {
            matches!(
                constant,
                Constant::Int(_) | Constant::Float(..) | Constant::Zero(_) | Constant::Undef(_) | Constant::Poison(_)
            )
        }),
    }
}

impl Lookup {
    fn of(cx: &PassContext<'_>, func: &Function, block: Block) -> Option<Self> {
        let (ctx, switch) = (cx.ctx, func.terminator(block));
        let (&selector, cases) = func.operands(switch).split_first()?;
        let width = tracked_width(func.type_of(ctx, selector))?;
        let arrive = |index| arrival(func, Edge { from: block, index });
        let (join, default) = (arrive(1).0, arrive(0));
        let numbers = || cases.iter().filter_map(|&case| ctx.as_i64(case));
        let least = numbers().min()?;
        let size = numbers().max()?.abs_diff(least).checked_add(1)?;
        let is_dense = size <= cases.len() as u64 * ENTRIES_PER_TWO_CASES / 2;
        if !(2..=cases.len()).all(|index| arrive(index).0 == join)
            || !is_dense && size > 64
            || func.phis(join).nth(8 * TABLE_BUDGET).is_some()
        {
            return None;
        }
        let has_default = func
            .first_non_phi(func.succs(block)[0])
            .is_some_and(|first| func.op(first) != Op::Unreachable);
        let has_gaps = has_default && size > cases.len() as u64;
        let mut tables = Vec::new();
        for phi in func.phis(join) {
            let gap = match has_gaps {
                true => (default.0 == join).then(|| func.operand(phi, default.1))?,
                false => ctx.poison(func.ty(phi)),
            };
            let mut entries = vec![gap; size as usize];
            for (index, number) in numbers().enumerate() {
                entries[number.abs_diff(least) as usize] = func.operand(phi, arrive(index + 1).1);
            }
            tables.push((phi, Table::of(cx, func.ty(phi), entries, is_dense)?));
        }
        let needed = tables.iter().filter(|table| !matches!(table.1, Table::Same(_))).count();
        let is_guarded = has_default && u128::from(size) < 1 << width;
        (1..=TABLE_BUDGET).contains(&needed).then_some(Self {
            join,
            least,
            size,
            is_guarded,
            tables,
        })
    }

    fn replace(self, ctx: &Context, func: &mut Function, block: Block) {
        let (switch, default) = (func.terminator(block), func.succs(block)[0]);
        let (selector, location) = (func.operand(switch, 0), func.location(switch));
        let lookup = func.add_block_after(block);
        let jump = func.set_jump(lookup, self.join);
        func.set_location(jump, location);
        let mut cursor = Cursor::before(func, ctx, switch);
        let index = if self.least == 0 {
            selector
        } else {
            cursor.binary_const(BinaryOp::Add, selector, -i128::from(self.least))
        };
        let limit = ctx.int(cursor.type_of(index), self.size.into());
        let inside = self.is_guarded.then(|| cursor.icmp(IntPredicate::Ult, index, limit));
        cursor.position = Position::End(lookup);
        let slot = cursor.func.edge_target(Edge { from: lookup, index: 0 }).1;
        for (phi, table) in self.tables {
            let ty = cursor.func.ty(phi);
            let value = table.read(&mut cursor, index, ty);
            cursor.func.set_operand(phi, slot, value);
        }
        match inside {
            Some(inside) => func.set_branch(block, inside, lookup, default),
            None => func.set_jump(block, lookup),
        };
    }
}

impl Table {
    fn of(cx: &PassContext<'_>, ty: Type, entries: Vec<Value>, is_dense: bool) -> Option<Self> {
        let ctx = cx.ctx;
        let given = || {
            entries
                .iter()
                .copied()
                .enumerate()
                .filter(|entry| !ctx.is_poison(entry.1))
        };
        // Only a constant is sure to exist where a gap or a poison entry stands.
        let is_everywhere = |value: Value| value.is_constant() || entries.iter().all(|&entry| entry == value);
        let first = given().next().map_or(entries[0], |entry| entry.1);
        if given().all(|entry| entry.1 == first) && is_everywhere(first) {
            return Some(Self::Same(first));
        }
        if !ty.is_scalar() || !entries.iter().all(|&entry| can_be_entry(ctx, entry)) {
            return None;
        }
        if let Some(width) = tracked_width(ty) {
            let number = |index: usize| ctx.as_int(entries[index]).map_or(0, |int| int.signed());
            let (first, step) = (number(0), number(1) - number(0));
            if width > 1 && given().all(|(index, entry)| ctx.int(ty, first + step * index as i128) == entry) {
                return Some(Self::Line { first, step });
            }
            let bits = u64::from(width) * entries.len() as u64;
            if let Some(whole) = [32, 64]
                .into_iter()
                .find(|&whole| bits <= whole.into() && cx.target.is_legal_int(whole))
            {
                let packed = given().map(|(index, entry)| ctx.as_u64(entry).unwrap_or(0) << (index as u32 * width));
                return Some(Self::Bits(Type::int(whole), packed.sum()));
            }
        }
        let fits_index = ctx.alloc_size(ty).is_some_and(|size| size <= 8);
        (is_dense && fits_index && cx.target.tuning().switch_tables).then_some(Self::Memory(entries))
    }

    fn read(self, cursor: &mut Cursor<'_>, index: Value, ty: Type) -> Value {
        let ctx = cursor.ctx;
        let scaled = |cursor: &mut Cursor<'_>, ty, factor| {
            let index = cursor.resize(index, ty, false);
            if factor == 1 {
                index
            } else {
                cursor.binary_const(BinaryOp::Mul, index, factor)
            }
        };
        match self {
            Self::Same(value) => value,
            Self::Line { first, step } => {
                let distance = scaled(cursor, ty, step);
                if first == 0 {
                    distance
                } else {
                    cursor.binary_const(BinaryOp::Add, distance, first)
                }
            }
            Self::Bits(whole, bits) => {
                let amount = scaled(cursor, whole, ty.int_width().unwrap_or(1).into());
                let shifted = cursor.binary(BinaryOp::LShr, ctx.int(whole, bits.into()), amount);
                cursor.resize(shifted, ty, false)
            }
            Self::Memory(entries) => {
                let contents = ctx.aggregate(ctx.array_type(ty, entries.len() as u64), &entries);
                let table = Value::from(ctx.add_private_constant(cursor.func.global(), contents, ctx.align_of(ty)));
                let index = scaled(cursor, ctx.index_type(cursor.type_of(table)), 1);
                let entry = cursor.ptr_add(table, index, ctx.alloc_size(ty).unwrap_or(1) as u32, Flags::INBOUNDS);
                cursor.load(ty, entry, ctx.align_of(ty)).into()
            }
        }
    }
}
