//! The one way through a nest that its fast copy takes: every check passes, and every inner loop is entered.

use rustc_hash::FxHashMap;

use crate::analysis::dependence::Nest;
use crate::analysis::loops::{Loop, LoopInfo};
use crate::analysis::scev::Scev;
use crate::ir::{Block, Context, DomTree, Function, Inst, Op, Value};
use crate::transform::utils::calls::is_hint;
use crate::transform::utils::dead::ends_in_unreachable;
use crate::transform::vector::guards::{Guards, Literal};
use crate::transform::vector::hints::{Hints, is_plain};
use crate::transform::vector::skeleton::LoopEnds;

/// The blocks and the instructions of the largest nest that is examined.
const MAX_BLOCKS: usize = 24;
const MAX_INSTS: usize = 160;

/// Whether a loop is small, lies just around innermost ones, calls nothing, and has no properties that forbid this.
pub(super) fn is_candidate(ctx: &Context, func: &Function, loops: &LoopInfo, this: Loop) -> bool {
    let blocks = loops.blocks(this);
    if loops.is_innermost(this) || blocks.len() > MAX_BLOCKS {
        return false;
    }
    let is_simple = |(count, inst): (usize, Inst)| count < MAX_INSTS && is_plain(ctx, func, inst);
    let is_allowed = |nested: Loop| {
        !Hints::of(ctx, func, loops, nested).forbid_vectors
            && loops
                .property(ctx, func, nested, "llvm.loop.unroll_and_jam.disable")
                .is_none()
    };
    blocks
        .iter()
        .all(|&block| loops.block_depth(block) <= loops.depth(this) + 1)
        && loops.insts(func, this).enumerate().all(is_simple)
        && blocks
            .iter()
            .filter_map(|&block| loops.loop_with_header(block))
            .all(is_allowed)
}

/// Whether an inner loop has an exit that ends the program, or unwinds.
pub(super) fn has_inner_check(func: &Function, loops: &LoopInfo, this: Loop) -> bool {
    loops.exit_edges(func, this).any(|edge| {
        loops.loop_of(edge.from) != Some(this) && ends_in_unreachable(func, func.succs(edge.from)[edge.index])
    })
}

/// A phi of an inner loop.
#[derive(Clone, Copy)]
pub(super) struct InnerPhi {
    pub phi: Inst,
    pub start: Value,
    pub next: Value,
}

/// Instructions that run one after another: once, or in each iteration of an inner loop.
#[derive(Default)]
pub(super) struct Segment {
    /// The inner loop, and its latch.
    pub inner: Option<(Loop, Block)>,
    pub phis: Vec<InnerPhi>,
    pub insts: Vec<Inst>,
}

/// One iteration of the outer loop, with no branches but the back edges of inner loops.
#[derive(Default)]
pub(super) struct Path {
    pub segments: Vec<Segment>,
    /// What each phi at a join is on this way.
    joins: FxHashMap<Value, Value>,
}

impl Path {
    /// Follows the nest from its header to its latch, and adds to `guards` what keeps it on that way.
    pub fn find(
        ctx: &Context,
        func: &Function,
        dom: &DomTree,
        scev: &mut Scev<'_>,
        nest: &Nest,
        ends: LoopEnds,
        guards: &mut Guards,
    ) -> Result<Self, &'static str> {
        const BRANCHES: &str = "its iterations take different ways";
        let loops = scev.loops().clone();
        let mut path = Self::default();
        let mut segment = Segment::default();
        let mut block = ends.header;
        for _ in 0..MAX_BLOCKS {
            let works = |&inst: &Inst| !func.op(inst).is_terminator() && !is_hint(ctx, func, inst);
            segment.insts.extend(func.body(block).filter(works));
            if block == ends.latch && segment.inner.is_none() {
                path.segments.push(segment);
                return Ok(path);
            }
            let next = match (segment.inner, func.op(func.terminator(block))) {
                (Some((inner, latch)), Op::Branch) if latch == block => {
                    scev.latch_count(func, inner)
                        .ok_or("an inner loop's trip count is not known")?;
                    path.segments.push(std::mem::take(&mut segment));
                    let succs = func.succs(block);
                    succs[usize::from(succs[0] == loops.header(inner))]
                }
                (_, Op::Jump) => func.succs(block)[0],
                (_, Op::Branch) => {
                    let index = expected_side(func, dom, &loops, nest.root(), block).ok_or(BRANCHES)?;
                    for literal in Literal::of_branch(func, block, index).conjuncts(func, &loops, nest.root()) {
                        if !guards.settle(func, scev, nest, literal, block) {
                            return Err("it has a test that cannot be made beforehand");
                        }
                    }
                    func.succs(block)[index]
                }
                _ => return Err(BRANCHES),
            };
            let current = segment.inner.map_or(nest.root(), |(inner, _)| inner);
            match loops.loop_with_header(next) {
                Some(inner) if segment.inner.is_none() && loops.parent(inner) == Some(current) => {
                    let entered = path.enter(func, &loops, inner, block).ok_or(BRANCHES)?;
                    path.segments.push(std::mem::replace(&mut segment, entered));
                }
                None if loops.loop_of(next) == Some(current) => {
                    for phi in func.phis(next) {
                        let value = path.resolve(func.phi_value(phi, block).ok_or(BRANCHES)?);
                        path.joins.insert(phi.into(), value);
                    }
                }
                _ => return Err(BRANCHES),
            }
            block = next;
        }
        Err(BRANCHES)
    }

    fn enter(&self, func: &Function, loops: &LoopInfo, inner: Loop, from: Block) -> Option<Segment> {
        let latch = loops.latch(func, inner)?;
        let inner_phi = |phi| {
            Some(InnerPhi {
                phi,
                start: func.phi_value(phi, from)?,
                next: func.phi_value(phi, latch)?,
            })
        };
        Some(Segment {
            inner: Some((inner, latch)),
            phis: func.phis(loops.header(inner)).map(inner_phi).collect::<Option<_>>()?,
            insts: Vec::new(),
        })
    }

    /// What a value is on this way.
    pub fn resolve(&self, value: Value) -> Value {
        self.joins.get(&value).copied().unwrap_or(value)
    }

    /// Every instruction but the phis, in order.
    pub fn insts(&self) -> impl Iterator<Item = Inst> + '_ {
        self.segments.iter().flat_map(|segment| segment.insts.iter().copied())
    }

    /// The phis of the inner loops.
    pub fn phis(&self) -> impl Iterator<Item = InnerPhi> + '_ {
        self.segments.iter().flat_map(|segment| segment.phis.iter().copied())
    }
}

/// The successor of a conditional branch that stays in the nest, or else the one that alone leads to an inner loop.
fn expected_side(func: &Function, dom: &DomTree, loops: &LoopInfo, root: Loop, block: Block) -> Option<usize> {
    let succs = func.succs(block);
    let only = |holds: [bool; 2]| (holds[0] != holds[1]).then_some(usize::from(holds[1]));
    let guards_loop = |succ: Block| {
        let is_guarded = |&other: &Block| loops.loop_with_header(other).is_some() && dom.dominates(succ, other);
        let is_entry = func.single_pred(succ).is_some() || loops.loop_with_header(succ).is_some();
        is_entry && loops.blocks(root)[1..].iter().any(is_guarded)
    };
    only([0, 1].map(|index| loops.contains(root, succs[index])))
        .or_else(|| only([0, 1].map(|index| guards_loop(succs[index]))))
}
