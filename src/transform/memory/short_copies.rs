//! `short-copies`: copies a short string in line, with few branches on its length.
//!
//! ```text
//! memcpy(q, p, n)      =>      if (4 <= n && n <= 16)
//!                                for (at in {0, n / 8 * 4, n - 4 - n / 8 * 4, n - 4}) memcpy(q + at, p + at, 4);
//!                              else if (1 <= n && n <= 3)
//!                                for (at in {0, n / 2, n - 1}) q[at] = p[at];
//!                              else memcpy(q, p, n);
//! ```
//!
//! Most strings are words, keys and names. The C library finds the class of a length by a chain of branches, which
//! such lengths make a processor mispredict. Pieces that overlap cover many lengths alike, and touch no other byte.
//! A `memmove` is taken too, where its ends lie too far apart for so short a copy to overlap itself.
//!
//! The test and the pieces take room, so copies in cold code and copies of whole words are left to the library. Other
//! passes would rather see the whole, so this one runs late. It looks once at each call.

use std::cmp::Reverse;
use std::ops::RangeInclusive;

use smallvec::{SmallVec, smallvec};

use crate::analysis::cost::prefers_size;
use crate::analysis::frequency::BlockFrequency;
use crate::analysis::value_facts::ValueFacts;
use crate::ir::{
    Align, BinaryOp, CastOp, Context, Cursor, Flags, Function, FunctionRules, Inst, IntPredicate, Intrinsic, Rewrite,
    Type, Value,
};
use crate::pass::{FunctionPass, PassContext};

/// The greatest length that is copied in line.
const MAX_BYTES: u64 = 16;

/// What a copy of a few bytes is made of. The size of a piece is the least length that it serves.
#[derive(Clone, Copy)]
enum Pieces {
    FourWords,
    ThreeBytes,
}

impl Pieces {
    fn lengths(self) -> RangeInclusive<u64> {
        match self {
            Self::FourWords => 4..=MAX_BYTES,
            Self::ThreeBytes => 1..=3,
        }
    }

    /// Where those pieces start that lie between the first and the last, which starts at `last`.
    fn write_inner_offsets(self, cursor: &mut Cursor<'_>, length: Value, last: Value) -> SmallVec<[Value; 2]> {
        match self {
            Self::FourWords => {
                let pairs = cursor.binary_const(BinaryOp::LShr, length, 3);
                let second = cursor.binary_const(BinaryOp::Shl, pairs, 2);
                smallvec![second, cursor.binary(BinaryOp::Sub, last, second)]
            }
            Self::ThreeBytes => smallvec![cursor.binary_const(BinaryOp::LShr, length, 1)],
        }
    }
}

/// The pass `short-copies`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ShortCopies {}

impl FunctionPass for ShortCopies {
    fn name(&self) -> &'static str {
        "short-copies"
    }

    fn run(&self, func: &mut Function, cx: &PassContext<'_>) {
        // A sanitiser should report a bad copy as the one call that it was.
        if prefers_size(cx.ctx, func) || func.rules(cx.ctx).contains(FunctionRules::SANITIZED) {
            return;
        }
        let mut copies: Vec<Inst> = func.calls().filter(|&call| may_be_short(cx, func, call)).collect();
        // Splitting a block takes time for what follows the split.
        copies.sort_by_key(|&copy| Reverse(func.sequence(copy)));
        cx.count("copies given a short way", copies.len());
        for copy in copies {
            add_short_way(cx.ctx, func, copy, Pieces::FourWords);
            add_short_way(cx.ctx, func, copy, Pieces::ThreeBytes);
        }
    }
}

/// Whether `inst` copies a number of bytes that varies, and may be small.
fn may_be_short(cx: &PassContext<'_>, func: &Function, inst: Inst) -> bool {
    let ctx = cx.ctx;
    if !matches!(func.intrinsic(ctx, inst), Some(Intrinsic::MemCpy | Intrinsic::MemMove)) {
        return false;
    }
    let Some(call) = func.call(ctx, inst).filter(|call| !call.is_volatile()) else {
        return false;
    };
    let (to, from, length) = (call.args[0], call.args[1], call.args[2]);
    let types = [to, from, length].map(|value| func.type_of(ctx, value));
    if length.is_constant() || types != [Type::PTR, Type::PTR, ctx.index_type(Type::PTR)] {
        return false;
    }
    let Some(facts) = cx.get::<ValueFacts>(func).int(ctx, func, length) else {
        return false;
    };
    facts.unsigned_min() < MAX_BYTES
        && facts.trailing_zeros() == 0
        && !cx.get::<BlockFrequency>(func).is_cold(func.block_of(inst))
}

/// Lets the lengths that `pieces` serve go round `copy`.
fn add_short_way(ctx: &Context, func: &mut Function, copy: Inst, pieces: Pieces) {
    let [to, from, length] = [1, 2, 3].map(|position| func.operand(copy, position));
    let (least, most) = pieces.lengths().into_inner();
    let may_overlap = func.intrinsic(ctx, copy) == Some(Intrinsic::MemMove);
    let mut cursor = Cursor::before(func, ctx, copy);
    let ty = cursor.type_of(length);
    let last = cursor.binary_const(BinaryOp::Add, length, -i128::from(least));
    let mut is_short = cursor.icmp(IntPredicate::Ule, last, ctx.int(ty, (most - least).into()));
    if may_overlap {
        // The addresses of an empty copy may be poison, which a `select` keeps from the branch.
        let are_apart = write_apart_test(&mut cursor, to, from);
        is_short = cursor.select(is_short, are_apart, Value::FALSE);
    }

    let head = func.block_of(copy);
    let join = func.split_block(func.next_inst(copy).expect("a block ends in a terminator"));
    let long_way = func.split_block(copy);
    let short_way = func.add_block_after(head);
    let location = func.location(copy);
    let branch = func.set_branch(head, is_short, short_way, long_way);
    func.set_location(branch, location);
    let jump = func.set_jump(short_way, join);
    func.set_location(jump, location);

    // The pieces are copies too, so padding and pointers come through as before.
    let metadata = ctx.md_set_after(func.metadata(copy), Rewrite::Retyped);
    let mut cursor = Cursor::before(func, ctx, jump);
    let mut ends = vec![[to, from]];
    for offset in pieces
        .write_inner_offsets(&mut cursor, length, last)
        .into_iter()
        .chain([last])
    {
        ends.push([to, from].map(|start| cursor.ptr_add(start, offset, 1, Flags::empty())));
    }
    let size = ctx.int(ty, least.into());
    for [to, from] in ends {
        let piece = cursor.memory_intrinsic(Intrinsic::MemCpy, (to, Align::ONE), (from, Align::ONE), size);
        cursor.func.set_metadata(piece, metadata);
    }
}

/// Whether no copy of at most [`MAX_BYTES`] between two addresses overlaps itself.
fn write_apart_test(cursor: &mut Cursor<'_>, to: Value, from: Value) -> Value {
    let ty = cursor.ctx.index_type(Type::PTR);
    let [to, from] = [to, from].map(|address| cursor.cast(CastOp::PtrToInt, address, ty));
    let gap = cursor.binary(BinaryOp::Sub, to, from);
    let reach = i128::from(MAX_BYTES - 1);
    let shifted = cursor.binary_const(BinaryOp::Add, gap, reach);
    cursor.icmp(IntPredicate::Ugt, shifted, cursor.ctx.int(ty, 2 * reach))
}
