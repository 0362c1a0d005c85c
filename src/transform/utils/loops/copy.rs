//! Copies of a loop: two versions behind a test, or several iterations in a row.
//!
//! Each function wants a loop that is [duplicable](duplicable_size) and [closed](super::close_loop), with a preheader
//! and one latch, and panics if either block is missing. The copies are in no loop that the `LoopInfo` knows.

use smallvec::SmallVec;

use super::form::{UNROLL_DISABLE, VECTORIZED, add_property};
use crate::analysis::Analyses;
use crate::analysis::cost::CostModel;
use crate::analysis::loops::{Loop, LoopInfo};
use crate::ir::{
    BinaryOp, Block, Context, Cursor, Edge, Function, Inst, IntPredicate, MdKind, Op, Position, Type, Value,
};
use crate::transform::utils::clone::{CloneMap, clone_blocks};
use crate::transform::utils::dead::erase_if_dead;
use crate::transform::utils::edges::fold_to_jump;
use crate::transform::utils::profile;

/// The weights of entering and of skipping a new loop, where a profile expects it to repeat.
const ENTRY_WEIGHTS: [u32; 2] = [127, 1];
/// The weights of a loop's fast version and of its fallback.
const FAST_PATH_WEIGHTS: [u32; 2] = [2000, 1];

/// How many instructions that become no code measure as much as one that does. They still take time to copy.
const FREE_INSTS_PER_UNIT: u32 = 4;

/// The [size](CostModel::size) of a loop, if that is at most `limit` and all of it may be copied.
pub fn duplicable_size(
    analyses: &Analyses<'_>,
    func: &Function,
    loops: &LoopInfo,
    this: Loop,
    limit: u32,
) -> Option<u32> {
    let blocks = loops.blocks(this);
    let size = CostModel::new(analyses).size_within(func, blocks, limit)?;
    if blocks.iter().any(|&block| func.address_label(block).is_some()) {
        return None;
    }
    let mut count = 0;
    for inst in loops.insts(func, this) {
        if !func.is_duplicable(analyses.ctx, inst) {
            return None;
        }
        count += 1;
    }
    Some(size.max(count / FREE_INSTS_PER_UNIT)).filter(|&size| size <= limit)
}

/// A loop and its copy.
#[derive(Debug)]
#[non_exhaustive]
pub struct Versions {
    /// The new preheader of the original loop.
    pub preheader: Block,
    /// The blocks and values of the copy, that preheader's among them.
    pub fallback: CloneMap,
}

/// Runs the loop itself where `condition` is true, and a copy of it otherwise. The test goes in the old preheader.
pub fn version_loop(ctx: &Context, func: &mut Function, loops: &LoopInfo, this: Loop, condition: Value) -> Versions {
    let test = Shape::of(func, loops, this).entry.from;
    let preheader = func.split_edge(Edge { from: test, index: 0 });
    let blocks: Vec<Block> = std::iter::once(preheader)
        .chain(loops.blocks(this).iter().copied())
        .collect();
    let mut fallback = CloneMap::default();
    clone_blocks(ctx, func, &blocks, test, &mut fallback);
    func.set_branch(test, condition, preheader, fallback.block(preheader));
    Versions { preheader, fallback }
}

/// As [`version_loop`], where `condition` nearly always holds. The copy is marked so that it stays small.
pub fn version_as_fallback(ctx: &Context, func: &mut Function, loops: &LoopInfo, this: Loop, condition: Value) {
    let shape = Shape::of(func, loops, this);
    let versions = version_loop(ctx, func, loops, this, condition);
    func.set_branch_weights(ctx, func.terminator(shape.entry.from), &FAST_PATH_WEIGHTS);
    let latch = versions.fallback.block(shape.back.from);
    add_property(ctx, func, latch, UNROLL_DISABLE, None);
    add_property(ctx, func, latch, VECTORIZED, Some(1));
}

/// The edges into a loop's header.
#[derive(Clone, Copy)]
struct Shape {
    header: Block,
    entry: Edge,
    back: Edge,
}

impl Shape {
    fn of(func: &Function, loops: &LoopInfo, this: Loop) -> Self {
        let header = loops.header(this);
        let preheader = loops.preheader(func, this).expect("give the loop a preheader first");
        let back = loops
            .latch(func, this)
            .and_then(|latch| func.edge_between(latch, header));
        Self {
            header,
            entry: Edge {
                from: preheader,
                index: 0,
            },
            back: back.expect("give the loop one latch first"),
        }
    }
}

/// Which successor of an exiting block stays in the loop. The other one leaves it.
fn staying_successor(func: &Function, loops: &LoopInfo, this: Loop, exiting: Block) -> usize {
    assert_eq!(
        func.op(func.terminator(exiting)),
        Op::Branch,
        "the counted exit must be a conditional branch"
    );
    usize::from(!loops.contains(this, func.succs(exiting)[0]))
}

/// The edge of a block that ends in a jump.
fn jump_edge(from: Block) -> Edge {
    Edge { from, index: 0 }
}

/// Makes the branch of `block` a jump to one of its successors.
fn decide(ctx: &Context, func: &mut Function, block: Block, successor: usize) {
    let condition = func.operand(func.terminator(block), 0);
    fold_to_jump(ctx, func, block, func.succs(block)[successor]);
    erase_if_dead(ctx, func, condition);
}

/// A copy of a loop's body that is still a loop of its own, with no way in.
struct Iteration {
    header: Block,
    back: Edge,
    /// The copy of the exiting block that was asked for.
    exiting: Option<Block>,
}

/// Makes `count` copies of a loop's `blocks`, and lays them out after the block `after`.
fn copy_body(
    ctx: &Context,
    func: &mut Function,
    blocks: &[Block],
    shape: Shape,
    exiting: Option<Block>,
    count: usize,
    mut after: Block,
) -> Vec<Iteration> {
    let mut map = CloneMap::default();
    let mut copies = Vec::with_capacity(count);
    for _ in 0..count {
        map.clear();
        clone_blocks(ctx, func, blocks, after, &mut map);
        after = map.block(blocks[blocks.len() - 1]);
        let back = Edge {
            from: map.block(shape.back.from),
            ..shape.back
        };
        func.set_attachment(ctx, func.terminator(back.from), MdKind::Loop, None);
        copies.push(Iteration {
            header: map.block(shape.header),
            back,
            exiting: exiting.map(|block| map.block(block)),
        });
    }
    copies
}

/// What the phis at the end of `edge` receive along it.
fn phi_values(func: &Function, edge: Edge) -> SmallVec<[Value; 8]> {
    let (block, slot) = func.edge_target(edge);
    func.phis(block).map(|phi| func.operand(phi, slot)).collect()
}

fn set_phi_values(func: &mut Function, edge: Edge, values: &[Value]) {
    let (block, slot) = func.edge_target(edge);
    let phis: SmallVec<[Inst; 8]> = func.phis(block).collect();
    for (phi, &value) in phis.into_iter().zip(values) {
        func.set_operand(phi, slot, value);
    }
}

/// The test on one way into the header of a new loop, which has an induction variable of its own.
struct Guard {
    /// The preheader or the latch.
    from: Block,
    /// Whether the loop runs an iteration.
    condition: Value,
    /// The inputs of the phis that were copied from the original loop.
    values: SmallVec<[Value; 8]>,
    /// The input of the new induction variable.
    count: Value,
}

impl Guard {
    /// Ends the block with a branch to the header of `induction`, or else to `exit`, whose phis get the same values.
    fn write(self, func: &mut Function, induction: Inst, exit: Block) {
        let Self {
            from,
            condition,
            values,
            count,
        } = self;
        let [enter, skip] = [0, 1].map(|index| Edge { from, index });
        func.set_branch(from, condition, func.block_of(induction), exit);
        set_phi_values(func, skip, &values);
        set_phi_values(func, enter, &values);
        let (_, slot) = func.edge_target(enter);
        func.set_operand(induction, slot, count);
    }
}

/// Leads an edge from one copy of the header to another, whose phis get the same values.
fn retarget(func: &mut Function, edge: Edge, header: Block) {
    let values = phi_values(func, edge);
    func.redirect_edge(edge, header);
    set_phi_values(func, edge, &values);
}

/// Puts `copies` in a row on an edge that leads to a header, and gives the edge that leads there now.
fn thread(func: &mut Function, mut edge: Edge, copies: &[Iteration]) -> Edge {
    let (header, _) = func.edge_target(edge);
    for copy in copies {
        retarget(func, edge, copy.header);
        retarget(func, copy.back, header);
        while let Some(phi) = func.first_phi(copy.header) {
            func.replace(phi, func.operand(phi, 0));
        }
        edge = copy.back;
    }
    edge
}

/// Writes out a loop's first iteration in front of it. The loop then has no preheader.
pub fn peel(ctx: &Context, func: &mut Function, loops: &LoopInfo, this: Loop) {
    let shape = Shape::of(func, loops, this);
    let copies = copy_body(ctx, func, loops.blocks(this), shape, None, 1, shape.entry.from);
    thread(func, shape.entry, &copies);
}

/// Puts before a loop a copy that runs its first `count` iterations, and gives that copy. With `peels`, the next
/// iteration is written out between them. The count has 64 bits, is available in the preheader and is not poison.
pub fn split_range(
    ctx: &Context,
    func: &mut Function,
    loops: &LoopInfo,
    this: Loop,
    count: Value,
    peels: bool,
) -> CloneMap {
    let shape = Shape::of(func, loops, this);
    let blocks = loops.blocks(this);
    let preheader = shape.entry.from;
    let mut map = CloneMap::default();
    clone_blocks(ctx, func, blocks, preheader, &mut map);
    let header = map.block(shape.header);
    let old_latch = map.block(shape.back.from);
    let latch = func.split_edge(Edge {
        from: old_latch,
        ..shape.back
    });
    super::form::move_properties(ctx, func, [old_latch].into_iter(), latch);
    let properties = func.attachment(ctx, func.terminator(latch), MdKind::Loop);
    let between = func.split_edge(shape.entry);
    func.move_block(
        between,
        func.prev_block(shape.header)
            .filter(|&block| block != between)
            .or(Some(latch)),
    );

    let starts = phi_values(func, jump_edge(between));
    let nexts = phi_values(func, jump_edge(latch));
    let zero = ctx.int(Type::I64, 0);
    let has_any = Cursor::new(func, ctx, Position::End(preheader)).icmp(IntPredicate::Ne, count, zero);
    let done = func.add_phi(header, Type::I64);
    let mut cursor = Cursor::new(func, ctx, Position::End(latch));
    let next = cursor.binary_const(BinaryOp::Add, done.into(), 1);
    let has_more = cursor.icmp(IntPredicate::Ne, next, count);
    let resumed: SmallVec<[Value; 8]> = starts
        .iter()
        .map(|&start| func.add_phi(between, func.type_of(ctx, start)).into())
        .collect();
    let entry = Guard {
        from: preheader,
        condition: has_any,
        values: starts,
        count: zero,
    };
    let repeat = Guard {
        from: latch,
        condition: has_more,
        values: nexts,
        count: next,
    };
    entry.write(func, done, between);
    repeat.write(func, done, between);
    func.set_attachment(ctx, func.terminator(latch), MdKind::Loop, properties);
    set_phi_values(func, jump_edge(between), &resumed);
    if peels {
        let copies = copy_body(ctx, func, blocks, shape, None, 1, between);
        thread(func, jump_edge(between), &copies);
    }
    map
}

/// Removes a loop that takes at most `back_edges` back edges, by writing out each iteration.
///
/// `counted` is the block, if there is one, whose branch leaves after just that many: its tests are dropped. The
/// original blocks become the last iteration. Some may be left unreachable.
pub fn unroll_fully(
    ctx: &Context,
    func: &mut Function,
    loops: &LoopInfo,
    this: Loop,
    back_edges: usize,
    counted: Option<Block>,
) {
    let shape = Shape::of(func, loops, this);
    let stay = counted.map(|block| staying_successor(func, loops, this, block));
    let copies = copy_body(
        ctx,
        func,
        loops.blocks(this),
        shape,
        counted,
        back_edges,
        shape.entry.from,
    );
    thread(func, shape.entry, &copies);
    if let (Some(last), Some(stay)) = (counted, stay) {
        for block in copies.iter().filter_map(|copy| copy.exiting) {
            decide(ctx, func, block, stay);
        }
        decide(ctx, func, last, 1 - stay);
    }
    let latch = shape.back.from;
    func.set_attachment(ctx, func.terminator(latch), MdKind::Loop, None);
    if counted != Some(latch) {
        let never = func.split_edge(shape.back);
        func.set_unreachable(never);
    }
    while let Some(phi) = func.first_phi(shape.header) {
        func.replace(phi, func.operand(phi, 0));
    }
}

/// Repeats a loop's body `factor` times within it.
///
/// Every copy keeps its exits, but for `counted`: a block whose branch the caller knows to leave only when the number
/// of its runs is a multiple of `factor`. That is tested once in each new iteration.
pub fn unroll(ctx: &Context, func: &mut Function, loops: &LoopInfo, this: Loop, factor: usize, counted: Option<Block>) {
    let shape = Shape::of(func, loops, this);
    let blocks = loops.blocks(this);
    let stay = counted.map(|block| staying_successor(func, loops, this, block));
    let copies = copy_body(
        ctx,
        func,
        blocks,
        shape,
        counted,
        factor.saturating_sub(1),
        blocks[blocks.len() - 1],
    );
    let back = thread(func, shape.back, &copies);
    super::form::move_properties(ctx, func, [shape.back.from].into_iter(), back.from);
    let Some(stay) = stay else { return };
    let tests = counted.into_iter().chain(copies.iter().filter_map(|copy| copy.exiting));
    for (position, block) in tests.enumerate() {
        // Only the last copy keeps its test.
        let edge = Edge {
            from: block,
            index: stay,
        };
        if position < copies.len() {
            decide(ctx, func, block, stay);
        } else if let Some(trips) = profile::trips(ctx, func, edge) {
            profile::set_trips(ctx, func, edge, trips / factor as f64);
        }
    }
}

/// Puts before a loop a new one that runs `factor` of its iterations in each of its own, without the test in `counted`.
/// The original then runs the last 1 to `factor` of them. Gives the new loop's header.
///
/// `back_edges` is the number of times that the test stays in the loop, as an integer that is available in the
/// preheader and is not poison: see [`TripCount`](crate::analysis::scev::TripCount). A smaller number leaves more to the
/// original. Panics if `factor` is zero.
pub fn unroll_with_remainder(
    ctx: &Context,
    func: &mut Function,
    loops: &LoopInfo,
    this: Loop,
    factor: usize,
    counted: Block,
    back_edges: Value,
) -> Block {
    assert_ne!(factor, 0, "the factor must be at least 1");
    let shape = Shape::of(func, loops, this);
    let stay = staying_successor(func, loops, this, counted);
    let preheader = shape.entry.from;
    let copies = copy_body(ctx, func, loops.blocks(this), shape, Some(counted), factor, preheader);
    let back = thread(func, copies[0].back, &copies[1..]);
    let header = copies[0].header;
    let latch = func.split_edge(back);
    for block in copies.iter().filter_map(|copy| copy.exiting) {
        decide(ctx, func, block, stay);
    }

    let mut cursor = Cursor::new(func, ctx, Position::End(preheader));
    let trips = match factor.is_power_of_two() {
        true => cursor.binary_const(BinaryOp::LShr, back_edges, factor.ilog2().into()),
        false => cursor.binary_const(BinaryOp::UDiv, back_edges, factor as i128),
    };
    let ty = cursor.type_of(trips);
    let zero = ctx.int(ty, 0);
    let any = cursor.icmp(IntPredicate::Ne, trips, zero);
    let left = func.add_phi(header, ty);
    let mut cursor = Cursor::new(func, ctx, Position::End(latch));
    let fewer = cursor.binary_const(BinaryOp::Add, left.into(), -1);
    let more = cursor.icmp(IntPredicate::Ne, fewer, zero);

    let entry = Guard {
        from: preheader,
        condition: any,
        values: phi_values(func, shape.entry),
        count: trips,
    };
    let repeat = Guard {
        from: latch,
        condition: more,
        values: phi_values(func, jump_edge(latch)),
        count: fewer,
    };
    entry.write(func, left, shape.header);
    repeat.write(func, left, shape.header);
    let properties = func.attachment(ctx, func.terminator(shape.back.from), MdKind::Loop);
    func.set_attachment(ctx, func.terminator(latch), MdKind::Loop, properties);
    let new_loop = Edge { from: latch, index: 0 };
    profile::share_trips(
        ctx,
        func,
        new_loop,
        Edge {
            from: counted,
            index: stay,
        },
        factor as f64,
    );
    if let Some(trips) = profile::trips(ctx, func, new_loop) {
        let weights = if trips > 1.0 { ENTRY_WEIGHTS } else { [1, 1] };
        func.set_branch_weights(ctx, func.terminator(preheader), &weights);
    }
    header
}
