//! Writes that fill or copy an array, as one `memset`, `memcpy` or `memmove` before the loop.
//!
//! A *piece* is a store, or a `memset` or `memcpy` of a constant size. Pieces that together cover a record in each of a
//! known number of iterations leave no gaps, and go if nothing else in the loop touches the array. A copy within one array
//! must be all that its loop does, and never read what it has written. The loop stays, and goes later if it is left empty.

use smallvec::SmallVec;

use crate::analysis::alias::{AliasAnalysis, Extent, Location, Query};
use crate::analysis::loops::Loop;
use crate::analysis::scev::{Expr, Scev};
use crate::ir::{
    Align, Attr, Block, Constant, Context, Cursor, DomTree, Function, Inst, Intrinsic, Op, Position, Type, Value,
};
use crate::pass::PassContext;
use crate::transform::utils::calls::promised_align;
use crate::transform::utils::loops::Expander;

/// A loop that runs at most so often is better unrolled, or left, than turned into a call.
const MIN_TRIPS: u64 = 8;
/// The most instructions that touch memory in a loop that is examined.
const MAX_ACCESSES: usize = 64;
/// The bytes of the largest record.
const MAX_STRIDE: u64 = 1 << 24;

/// An address that moves by a constant.
#[derive(Clone, Copy)]
struct Stream {
    start: Expr,
    stride: i64,
    align: Align,
    /// The whole array that it walks.
    array: Location,
}

#[derive(Clone, Copy)]
enum Source {
    Byte(Value),
    Array(Stream),
}

#[derive(Clone, Copy)]
struct Piece {
    write: Inst,
    to: Stream,
    size: u64,
    source: Source,
}

/// The pieces of one record, from its lowest address up.
type Record = SmallVec<[Piece; 2]>;

/// A record, and the call that does its work in all iterations.
struct Idiom {
    record: Record,
    intrinsic: Intrinsic,
}

/// Replaces what it can in each innermost loop. Gives how many calls it made.
pub(super) fn replace_all(cx: &PassContext<'_>, func: &mut Function, scev: &mut Scev<'_>) -> usize {
    if !cx.target.has_c_library() || forbids_calls(cx.ctx, func) {
        return 0;
    }
    let loops = scev.loops().clone();
    let mut replaced = 0;
    for this in loops.inner_first().filter(|&this| loops.is_innermost(this)) {
        let Some(preheader) = loops.preheader(func, this) else {
            continue;
        };
        let Some((back_edges, idioms)) = find_idioms(cx, func, scev, this) else {
            continue;
        };
        replaced += idioms.len();
        for idiom in idioms {
            replace(cx.ctx, func, scev, preheader, back_edges, &idiom);
        }
    }
    replaced
}

/// Whether `func` may not gain calls of `memset` and `memcpy`: its attributes say so, or it implements one of them.
fn forbids_calls(ctx: &Context, func: &Function) -> bool {
    let attrs = func.attrs(ctx);
    [
        "no-builtins",
        "no-builtin-memset",
        "no-builtin-memcpy",
        "no-builtin-memmove",
    ]
    .iter()
    .any(|key| attrs.pair(key).is_some())
        || attrs.has(Attr::NoBuiltin)
        || matches!(func.name(ctx), "memset" | "memcpy" | "memmove" | "bzero")
}

/// Writes the call of an idiom, and erases its pieces.
fn replace(ctx: &Context, func: &mut Function, scev: &mut Scev<'_>, preheader: Block, back_edges: Expr, idiom: &Idiom) {
    let Idiom { record, intrinsic } = idiom;
    let Piece { write, to, source, .. } = record[0];
    let location = func.location(write);
    let mut expander = Expander::new(Cursor {
        location,
        ..Cursor::new(func, ctx, Position::End(preheader))
    });
    let back_edges = scev.truncate(back_edges, scev.width(to.start));
    let mut lowest = |stream: Stream| {
        let fall = stream.stride.min(0);
        let address = scev.add_scaled(stream.start, back_edges, fall);
        (
            expander.pointer(scev, address),
            stream.align.at_offset(fall.unsigned_abs()),
        )
    };
    let destination = lowest(to);
    let from = match source {
        Source::Byte(byte) => (byte, Align::ONE),
        Source::Array(stream) => lowest(stream),
    };
    let trips = scev.offset(back_edges, 1);
    let bytes = scev.scale(trips, to.stride.abs());
    let bytes = expander.integer(scev, bytes);
    expander.cursor.memory_intrinsic(*intrinsic, destination, from, bytes);
    for piece in record {
        func.erase(piece.write);
    }
}

/// A loop's back edges, and its idioms.
fn find_idioms(cx: &PassContext<'_>, func: &Function, scev: &mut Scev<'_>, this: Loop) -> Option<(Expr, Vec<Idiom>)> {
    let ctx = cx.ctx;
    let loops = scev.loops().clone();
    let is_promising = |inst: Inst| match (func.op(inst), func.operands(inst)) {
        (Op::Store(_), &[_, address]) if loops.is_invariant(func, this, address) => false,
        (Op::Store(_), &[value, _]) if loops.is_invariant(func, this, value) => {
            value.is_constant() || func.type_of(ctx, value) == Type::I8
        }
        (Op::Store(_), &[value, _]) => matches!(func.definition(value), Some((Op::Load(_), _))),
        (Op::Call(..), _) => matches!(func.intrinsic(ctx, inst), Some(Intrinsic::MemCpy | Intrinsic::MemSet)),
        _ => false,
    };
    let mut accesses = SmallVec::<[Inst; 8]>::new();
    for inst in loops.insts(func, this).filter(|&inst| func.op(inst).may_touch_memory()) {
        if accesses.len() == MAX_ACCESSES || !func.effects(ctx, inst).always_continues() {
            return None;
        }
        accesses.push(inst);
    }
    if !accesses.iter().any(|&inst| is_promising(inst)) || loops.exit_edges(func, this).nth(1).is_some() {
        return None;
    }
    let latch = loops.latch(func, this)?;
    let trips = scev.trip_count(func, this);
    let back_edges = trips
        .exact
        .filter(|_| trips.exit == Some(latch) && trips.greatest >= Some(MIN_TRIPS))?;
    let dom = cx.get::<DomTree>(func);
    let turns_back =
        |&block: &Block| block != latch && func.succs(block).iter().any(|&succ| dom.rank(succ) <= dom.rank(block));
    if loops.blocks(this).iter().any(turns_back) {
        return None;
    }

    let always_runs = |inst| dom.dominates(func.block_of(inst), latch);
    let candidates = accesses
        .iter()
        .copied()
        .filter(|&inst| is_promising(inst) && always_runs(inst));
    let pieces: SmallVec<[Piece; 4]> = candidates
        .filter_map(|inst| piece_of(ctx, func, scev, this, inst))
        .collect();
    let aliases = cx.get::<AliasAnalysis>(func);
    let varies = |inst| loops.contains(this, func.block_of(inst));
    let query = aliases.across_iterations(ctx, func, &varies);
    let mut idioms = Vec::new();
    for record in pieces.iter().filter_map(|&first| record_from(scev, first, &pieces)) {
        let intrinsic = match record[0].source {
            _ if !is_undisturbed(query, &record, &accesses) => {
                copy_within_array(func, scev, &record, &accesses, trips.greatest)
            }
            Source::Byte(_) => Some(Intrinsic::MemSet),
            Source::Array(_) => Some(Intrinsic::MemCpy),
        };
        idioms.extend(intrinsic.map(|intrinsic| Idiom { record, intrinsic }));
    }
    Some((back_edges, idioms))
}

/// The call for a loop that does nothing but copy elements over a constant distance, unless it reads what it has written.
fn copy_within_array(
    func: &Function,
    scev: &Scev<'_>,
    record: &[Piece],
    accesses: &[Inst],
    most_back_edges: Option<u64>,
) -> Option<Intrinsic> {
    let &[
        Piece {
            write,
            to,
            source: Source::Array(from),
            ..
        },
    ] = record
    else {
        return None;
    };
    let is_all = match *accesses {
        [_] => true,
        [load, _] => func.operand(write, 0) == load.into() && func.single_use(load).is_some(),
        _ => false,
    };
    let ahead = scev.distance(from.start, to.start).filter(|_| is_all)?;
    let most_bytes = (u128::from(most_back_edges?) + 1) * u128::from(to.stride.unsigned_abs());
    if u128::from(ahead.unsigned_abs()) >= most_bytes {
        Some(Intrinsic::MemCpy)
    } else if ahead.signum() == to.stride.signum() {
        Some(Intrinsic::MemMove)
    } else {
        None
    }
}

/// `write` as a piece, if it fills or copies at most one stride's bytes at an address with a constant stride.
fn piece_of(ctx: &Context, func: &Function, scev: &mut Scev<'_>, this: Loop, write: Inst) -> Option<Piece> {
    let loops = scev.loops().clone();
    let is_invariant = |value| loops.is_invariant(func, this, value);
    let mut stream = |location: Option<Location>, align| {
        let mut array = location.filter(|it| func.type_of(ctx, it.pointer) == Type::PTR)?;
        array.extent = Extent::Anywhere;
        let recurrence = scev.recurrence_of(func, array.pointer, this)?;
        Some(Stream {
            start: recurrence.start,
            stride: scev
                .as_constant(recurrence.step)
                .filter(|stride| stride.unsigned_abs() < MAX_STRIDE)?,
            align,
            array,
        })
    };
    let plain_align = |inst| {
        func.op(inst)
            .access()
            .filter(|access| access.is_plain())
            .map(|access| access.align)
    };
    let (to, size, source) = if let Some(call) = func.call(ctx, write) {
        let size = ctx.as_u64(call.args[2]).filter(|_| !call.is_volatile())?;
        let mut argument = |position| {
            stream(
                Location::of_argument(ctx, func, write, position),
                promised_align(ctx, func, write, position),
            )
        };
        let source = match call.intrinsic {
            Some(Intrinsic::MemSet) => Source::Byte(Some(call.args[1]).filter(|&byte| is_invariant(byte))?),
            _ => Source::Array(argument(1)?),
        };
        (argument(0)?, size, source)
    } else {
        let value = func.operand(write, 0);
        let ty = func.type_of(ctx, value);
        let size = ctx
            .store_size(ty)
            .filter(|&size| ctx.bit_size(ty) == Some(8 * size) && !ty.is_aggregate())?;
        let source = match value.as_inst().filter(|_| !is_invariant(value)) {
            None => Source::Byte(repeated_byte(ctx, value, ty, size)?),
            Some(load) => Source::Array(stream(Location::of(ctx, func, load), plain_align(load)?)?),
        };
        (
            stream(Location::of(ctx, func, write), plain_align(write)?)?,
            size,
            source,
        )
    };
    let moves_in_step = !matches!(source, Source::Array(from) if from.stride != to.stride);
    if !moves_in_step || !(1..=to.stride.unsigned_abs()).contains(&size) {
        return None;
    }
    Some(Piece {
        write,
        to,
        size,
        source,
    })
}

/// The record that starts with `first`, if other pieces from the same source go on from it for a whole stride.
fn record_from(scev: &Scev<'_>, first: Piece, pieces: &[Piece]) -> Option<Record> {
    let mut record = Record::from_elem(first, 1);
    let mut covered = first.size;
    while covered < first.to.stride.unsigned_abs() {
        let follows = |next: Stream, start: Stream| {
            next.stride == start.stride && scev.distance(next.start, start.start) == Some(covered as i64)
        };
        let next = pieces.iter().find(|next| {
            follows(next.to, first.to)
                && match (next.source, first.source) {
                    (Source::Byte(next), Source::Byte(first)) => next == first,
                    (Source::Array(next), Source::Array(first)) => follows(next, first),
                    _ => false,
                }
        })?;
        covered += next.size;
        record.push(*next);
    }
    (covered == first.to.stride.unsigned_abs()).then_some(record)
}

/// Whether nothing else in the loop touches the array that a record goes to, and nothing writes the one it comes from.
fn is_undisturbed(query: Query<'_>, record: &[Piece], accesses: &[Inst]) -> bool {
    let is_piece = |inst: Inst| record.iter().any(|piece| piece.write == inst);
    record.iter().all(|piece| {
        // The writes are to rise above all else, which their types do not allow.
        let untyped = query.without_types();
        let mut others = accesses.iter().filter(|&&other| !is_piece(other));
        others.all(|&other| untyped.mod_ref(other, piece.to.array).is_empty())
            && match piece.source {
                Source::Byte(_) => true,
                Source::Array(from) => accesses
                    .iter()
                    .all(|&other| !untyped.mod_ref(other, from.array).writes()),
            }
    })
}

/// The byte that a value consists of.
fn repeated_byte(ctx: &Context, value: Value, ty: Type, size: u64) -> Option<Value> {
    let bits = match ctx.constant(value) {
        _ if ty == Type::I8 => return Some(value),
        Some(Constant::Zero(_)) if ty.address_space().is_none_or(|space| space == 0) => {
            return Some(ctx.int(Type::I8, 0));
        }
        Some(Constant::Float(_, bits)) => bits,
        _ => ctx.as_int(value).filter(|_| ty.is_int())?.unsigned(),
    };
    let bytes = bits.to_le_bytes();
    if bytes.get(..size as usize)?.iter().any(|&byte| byte != bytes[0]) {
        return None;
    }
    Some(ctx.int(Type::I8, bytes[0].into()))
}
