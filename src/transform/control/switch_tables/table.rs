//! The cheapest way to compute a list of values from a position in it.

use crate::analysis::value_facts::tracked_width;
use crate::ir::{BinaryOp, Constant, Context, Cursor, Flags, IntPredicate, Type, Value};
use crate::pass::PassContext;

#[derive(PartialEq, Eq)]
pub enum Table {
    Same(Value),
    /// `first + step * index`.
    Line {
        first: i128,
        step: i128,
    },
    /// A simpler table, but for one entry.
    Exception {
        index: usize,
        value: Value,
        rest: Box<Table>,
    },
    /// The entries side by side in one integer of the type `whole`, each cut to `width` bits.
    Bits {
        whole: Type,
        bits: u64,
        width: u32,
    },
    Memory(Vec<Value>),
}

/// An entry that matters: one that is neither `undef` nor poison.
#[derive(Clone, Copy)]
struct Entry {
    index: usize,
    value: Value,
}

/// Whether a constant is the same for the whole run of the program, and can stand in an initialiser.
fn is_plain_constant(ctx: &Context, value: Value) -> bool {
    match value.as_global().map(|global| ctx.symbol(global)) {
        Some(symbol) => symbol.thread_local.is_none() && symbol.dll_storage.is_none(),
        None => matches!(
            ctx.constant(value),
            Some(Constant::Int(_) | Constant::Float(..) | Constant::Zero(_) | Constant::Undef(_) | Constant::Poison(_))
        ),
    }
}

impl Table {
    pub fn of(cx: &PassContext<'_>, ty: Type, values: Vec<Value>, may_use_memory: bool) -> Option<Self> {
        let ctx = cx.ctx;
        if values.iter().all(|&value| value == values[0]) {
            return Some(Self::Same(values[0]));
        }
        // Only a constant is sure to exist on the way to every entry.
        if !ty.is_scalar() || !values.iter().all(|&value| is_plain_constant(ctx, value)) {
            return None;
        }
        let all = values.iter().enumerate().map(|(index, &value)| Entry { index, value });
        let entries: Vec<Entry> = all.filter(|entry| !ctx.is_undef_or_poison(entry.value)).collect();
        let computed = Self::regular(ctx, ty, &entries)
            .or_else(|| Self::with_exception(cx, ty, &entries))
            .or_else(|| Self::packed(cx, ty, &entries, values.len()));
        let fits_memory = ctx.alloc_size(ty).is_some_and(|size| size <= 8) && cx.target.tuning().switch_tables;
        computed.or_else(|| (may_use_memory && fits_memory).then_some(Self::Memory(values)))
    }

    /// One value, or a line through the first two entries.
    fn regular(ctx: &Context, ty: Type, entries: &[Entry]) -> Option<Self> {
        let Some(start) = entries.first() else {
            return Some(Self::Same(ctx.zero(ty)));
        };
        if entries.iter().all(|entry| entry.value == start.value) {
            return Some(Self::Same(start.value));
        }
        if tracked_width(ty)? == 1 {
            return None;
        }
        let number = |entry: &Entry| ctx.as_i64(entry.value).map(i128::from);
        let step = (number(&entries[1])? - number(start)?) / (entries[1].index - start.index) as i128;
        let first = number(start)? - step * start.index as i128;
        let is_on_line = |entry: &Entry| ctx.int(ty, first + step * entry.index as i128) == entry.value;
        entries.iter().all(is_on_line).then_some(Self::Line { first, step })
    }

    fn with_exception(cx: &PassContext<'_>, ty: Type, entries: &[Entry]) -> Option<Self> {
        if cx.target.tuning().speculation_cost == 0 {
            return None;
        }
        // If the first three are regular, the exception is the first entry that breaks with them.
        let regular_count = entries.len().min(3);
        let later = first_irregular(cx.ctx, ty, entries, regular_count);
        (0..regular_count).chain(later).find_map(|position| {
            let mut others = entries.to_vec();
            let Entry { index, value } = others.remove(position);
            let rest = Self::regular(cx.ctx, ty, &others)?;
            Some(Self::Exception {
                index,
                value,
                rest: Box::new(rest),
            })
        })
    }

    fn packed(cx: &PassContext<'_>, ty: Type, entries: &[Entry], count: usize) -> Option<Self> {
        let own_width = tracked_width(ty)?;
        let number = |entry: &Entry| cx.ctx.as_u64(entry.value).unwrap_or(0);
        let count = count as u64;
        // At the type's own width a truncation does the masking.
        let needed_width = entries.iter().map(number).max()?.max(1).ilog2() + 1;
        let fits = |width: u32, whole: u32| u64::from(width) * count <= whole.into() && cx.target.is_legal_int(whole);
        let layouts = [(own_width, 32), (own_width, 64), (needed_width, 32), (needed_width, 64)];
        let (width, whole) = layouts.into_iter().find(|&(width, whole)| fits(width, whole))?;
        let bits = entries
            .iter()
            .map(|entry| number(entry) << (entry.index as u32 * width))
            .sum();
        Some(Self::Bits {
            whole: Type::int(whole),
            bits,
            width,
        })
    }

    /// Whether reading past the end gives no worse than poison.
    pub fn takes_any_index(&self) -> bool {
        !matches!(self, Self::Memory(_))
    }

    pub fn read(self, cursor: &mut Cursor<'_>, index: Value, ty: Type) -> Value {
        let ctx = cursor.ctx;
        match self {
            Self::Same(value) => value,
            Self::Line { first: 0, step } => scaled(cursor, index, ty, step),
            Self::Line { first, step } => {
                let distance = scaled(cursor, index, ty, step);
                cursor.binary_const(BinaryOp::Add, distance, first)
            }
            Self::Exception {
                index: position,
                value,
                rest,
            } => {
                let position = ctx.int(cursor.type_of(index), position as i128);
                let usual = rest.read(cursor, index, ty);
                let is_flag = ty.is_int()
                    && [[0, 1], [1, 0]]
                        .into_iter()
                        .any(|pair| pair.map(|bit| ctx.int(ty, bit)) == [value, usual]);
                if is_flag {
                    let predicate = if ctx.is_zero(usual) {
                        IntPredicate::Eq
                    } else {
                        IntPredicate::Ne
                    };
                    let flag = cursor.icmp(predicate, index, position);
                    return cursor.resize(flag, ty, false);
                }
                let is_exception = cursor.icmp(IntPredicate::Eq, index, position);
                cursor.select(is_exception, value, usual)
            }
            Self::Bits { whole, bits, width } => {
                let amount = scaled(cursor, index, whole, width.into());
                let mut entry = cursor.binary(BinaryOp::LShr, ctx.int(whole, bits.into()), amount);
                if ty.int_width() != Some(width) {
                    entry = cursor.binary_const(BinaryOp::And, entry, (1 << width) - 1);
                }
                cursor.resize(entry, ty, false)
            }
            Self::Memory(entries) => {
                let contents = ctx.aggregate(ctx.array_type(ty, entries.len() as u64), &entries);
                let table = Value::from(ctx.add_private_constant(cursor.func.global(), contents, ctx.align_of(ty)));
                let index = scaled(cursor, index, ctx.index_type(cursor.type_of(table)), 1);
                let entry = cursor.ptr_add(table, index, ctx.alloc_size(ty).unwrap_or(1) as u32, Flags::INBOUNDS);
                cursor.load(ty, entry, ctx.align_of(ty)).into()
            }
        }
    }
}

/// The position of the first entry from `from` on that is off the line, or the one value, of the first two.
fn first_irregular(ctx: &Context, ty: Type, entries: &[Entry], from: usize) -> Option<usize> {
    (from..entries.len())
        .find(|&position| Table::regular(ctx, ty, &[entries[0], entries[1], entries[position]]).is_none())
}

/// `index * factor`, in the type `ty`.
fn scaled(cursor: &mut Cursor<'_>, index: Value, ty: Type, factor: i128) -> Value {
    let index = cursor.resize(index, ty, false);
    if factor == 1 {
        index
    } else {
        cursor.binary_const(BinaryOp::Mul, index, factor)
    }
}
