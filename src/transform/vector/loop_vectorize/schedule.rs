//! Ordering the graph so that every dependence is kept.
//!
//! The vector loop does each node for all its iterations before the next node. So where an access in one iteration
//! meets another in a later iteration of the same few, its node must come first, wherever it stands in the text. Where
//! only run time can tell, the order of the text is kept, and a check rules out the dependences that run against it.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::RangeInclusive;

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use super::build::Body;
use super::graph::{Graph, Home, Kind, NodeId};
use crate::analysis::alias::Query;
use crate::analysis::dependence::{Nest, NestDependences};
use crate::analysis::loop_access::{LoopAccess, LoopAccesses, Overlap, OverlapCheck, Span};
use crate::analysis::scev::Scev;
use crate::ir::Inst;
use crate::transform::vector::skeleton::Width;

/// The pairs of spans that any loop may have checked before it. A longer one may have one for every two nodes.
const FREE_CHECKS: usize = 8;
const MAX_CHECKS: usize = 32;
/// Spans that lie further apart than this may have the array that they are compared with between them.
const MAX_JOINED_BYTES: u64 = 256;
/// A wide load stalls if it straddles wide stores of so few iterations before.
const STALL_DISTANCE: i64 = 64;

pub(super) const MAY_OVERLAP: &str = "its accesses may overlap, and no check can tell";
pub(super) const TOO_CLOSE: &str = "an iteration depends on one shortly before it";

/// Two nodes whose accesses meet at known distances. `first` comes first in the text.
struct Meeting {
    first: NodeId,
    second: NodeId,
    /// How many iterations after the first the second runs.
    distances: RangeInclusive<i64>,
    /// Whether one iteration can run both.
    share_path: bool,
    first_writes: bool,
    second_writes: bool,
}

/// Two spans that only a check can keep apart. `first` comes first in the text.
struct Doubt {
    first: Span,
    second: Span,
    /// Whether they must never meet, as one of them has left the loop or is not made at all.
    is_total: bool,
}

/// How the accesses of a graph depend on each other, whatever its width.
#[derive(Default)]
pub(super) struct Dependences {
    meetings: Vec<Meeting>,
    /// Nodes that keep the order of the text: for the sake of their type tags, or so that a cheap check will do.
    ordered: Vec<(NodeId, NodeId)>,
    doubtful: Vec<(NodeId, NodeId)>,
    doubts: SmallVec<[Doubt; 4]>,
    /// Accesses of which one moves by a variable, and that a check must keep apart altogether.
    walking: Vec<[Inst; 2]>,
}

/// What has become of an access.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Fate {
    Node(NodeId),
    /// A load that is made before the loop, or a store that is made after it.
    Moved,
    /// A load that takes the value of the store that lies a stride above it.
    Forwarded,
}

fn fate_of(graph: &Graph, hoisted: &[Inst], inst: Inst) -> Option<Fate> {
    if hoisted.contains(&inst) || graph.sunk_stores.iter().any(|store| store.inst == inst) {
        return Some(Fate::Moved);
    }
    if graph
        .carried
        .iter()
        .any(|it| matches!(it.home, Home::Memory(load, _) if load == inst))
    {
        return Some(Fate::Forwarded);
    }
    let made = graph.accesses.iter().find(|&&(access, _)| access == inst);
    made.map(|&(_, node)| Fate::Node(node))
}

/// Whether two spans are known never to meet while the loop runs, as with two arrays in one structure.
fn are_apart(body: &Body<'_>, scev: &mut Scev<'_>, query: Query<'_>, (first, second): (Span, Span)) -> bool {
    if first.overlap(scev, second) == Some(Overlap::Never) {
        return true;
    }
    scev.distance(first.start, second.start).is_some()
        && OverlapCheck::whole_loop(query.context(), body.func, scev, body.this, first, second)
            .is_some_and(|check| check.at_least.is_empty())
}

/// Whether a store spreads an element over the array that holds it, and so never changes it: `a[i] = a[k]`.
fn rewrites_own_value(body: &Body<'_>, scev: &mut Scev<'_>, load: &LoopAccess, store: &LoopAccess) -> bool {
    let (Some(read), Some(written)) = (load.span, store.span) else {
        return false;
    };
    if scev.width(read.start) != scev.width(written.start) {
        return false;
    }
    if !store.writes || body.func.operand(store.inst, 0) != load.inst.into() || read.stride != 0 || written.stride == 0
    {
        return false;
    }
    let gap = scev.sub(written.start, read.start);
    let gap = scev.sum(gap);
    // The size of a lane is a power of two, so a multiple of it stays one when it wraps.
    let is_whole = |bytes: i64| bytes % read.size as i64 == 0;
    is_whole(written.stride) && is_whole(gap.constant) && gap.terms.iter().all(|&(_, factor)| is_whole(factor))
}

impl Dependences {
    pub fn find(
        body: &Body<'_>,
        scev: &mut Scev<'_>,
        query: Query<'_>,
        all: &LoopAccesses,
        graph: &Graph,
        hoisted: &[Inst],
    ) -> Result<Self, &'static str> {
        let mut found = Self::default();
        let fates = all.accesses().iter().enumerate();
        let made: Vec<(usize, &LoopAccess, Fate)> = fates
            .filter_map(|(at, it)| Some((at, it, fate_of(graph, hoisted, it.inst)?)))
            .collect();
        let is_walk = |fate| matches!(fate, Fate::Node(node) if matches!(graph.nodes[node].kind, Kind::Walk(_)));
        // Each forwarded load may meet one store, which is its source.
        let mut forwarded = SmallVec::<[Inst; 4]>::new();
        for (count, &(late, second, second_fate)) in made.iter().enumerate() {
            for &(early, first, first_fate) in made[..count]
                .iter()
                .filter(|(_, first, _)| first.writes || second.writes)
            {
                if graph.scalar_part.contains(first.inst) && graph.scalar_part.contains(second.inst) {
                    continue;
                }
                let spans = first.span.zip(second.span);
                if spans.is_some_and(|spans| are_apart(body, scev, query, spans)) {
                    continue;
                }
                if rewrites_own_value(body, scev, first, second) {
                    continue;
                }
                let overlap = all.overlap(scev, query, early, late);
                let is_blended = first.writes
                    && graph.blended_loads.contains(&second.inst)
                    && body.may_follow(first.inst, second.inst);
                // Type tags let a load rise above the stores of earlier iterations, and allow nothing else.
                let may_conflict = query.conflicts(first.inst, second.inst);
                match (first_fate, second_fate, overlap) {
                    (_, _, Overlap::Never) if !may_conflict => {}
                    (Fate::Node(a), Fate::Node(b), Overlap::Never) => found.ordered.push((a, b)),
                    _ if is_walk(first_fate) || is_walk(second_fate) => found.walking.push([first.inst, second.inst]),
                    (Fate::Node(store), Fate::Node(load), _) if is_blended && first.span == second.span => {
                        found.ordered.push((load, store));
                    }
                    // A blended load does not see what another store writes over its element.
                    (_, _, Overlap::At(distances)) if is_blended && distances.contains(&0) => return Err(TOO_CLOSE),
                    (_, _, Overlap::Unknown) if is_blended => found.add_doubt(scev, spans.ok_or(MAY_OVERLAP)?, true),
                    (Fate::Node(a), Fate::Node(b), Overlap::At(distances)) => found.meetings.push(Meeting {
                        first: a,
                        second: b,
                        distances,
                        share_path: body.may_follow(first.inst, second.inst),
                        first_writes: first.writes,
                        second_writes: second.writes,
                    }),
                    (Fate::Node(a), Fate::Node(b), Overlap::Unknown) => {
                        found.doubtful.push((a, b));
                        found.add_doubt(scev, spans.ok_or(MAY_OVERLAP)?, false);
                    }
                    (_, _, Overlap::Never | Overlap::Unknown) => found.add_doubt(scev, spans.ok_or(MAY_OVERLAP)?, true),
                    _ => {
                        let (load, fate, store) = if first.writes {
                            (second, second_fate, first)
                        } else {
                            (first, first_fate, second)
                        };
                        let is_source = load.span.zip(store.span).is_some_and(|(read, written)| {
                            read.gap_to(scev, written) == Some(read.stride) && read.size == written.size
                        });
                        if fate != Fate::Forwarded || !is_source || forwarded.contains(&load.inst) {
                            return Err(TOO_CLOSE);
                        }
                        forwarded.push(load.inst);
                    }
                }
                if found.doubts.len() + found.walking.len() > (graph.nodes.len() / 2).clamp(FREE_CHECKS, MAX_CHECKS) {
                    return Err("it needs too many overlap checks");
                }
            }
        }
        Ok(found)
    }

    /// Neighbours share one check.
    fn add_doubt(&mut self, scev: &Scev<'_>, (first, second): (Span, Span), is_total: bool) {
        for doubt in self.doubts.iter_mut().filter(|doubt| doubt.is_total == is_total) {
            let join = |a: Span, b| a.join(scev, b).filter(|both| both.size <= MAX_JOINED_BYTES);
            if let (Some(first), Some(second)) = (join(doubt.first, first), join(doubt.second, second)) {
                (doubt.first, doubt.second) = (first, second);
                return;
            }
        }
        self.doubts.push(Doubt {
            first,
            second,
            is_total,
        });
    }

    /// Frees the doubtful nodes from the order of the text, at the price of checks that their spans never meet at all.
    /// False if there are none.
    pub fn free_doubtful(&mut self) -> bool {
        for doubt in &mut self.doubts {
            doubt.is_total = true;
        }
        !std::mem::take(&mut self.doubtful).is_empty()
    }

    /// The first of some widths for which the graph can be ordered, and that order.
    pub fn schedule_first(
        &self,
        graph: &Graph,
        is_live: &[bool],
        widths: &[Width],
    ) -> Result<(Width, Vec<NodeId>), &'static str> {
        let mut reason = TOO_CLOSE;
        for &width in widths {
            match self.schedule(graph, is_live, width) {
                Ok(order) => return Ok((width, order)),
                Err(own) => reason = own,
            }
        }
        Err(reason)
    }

    /// The live nodes in an order that is right for `width`, and for any narrower one.
    fn schedule(&self, graph: &Graph, is_live: &[bool], width: Width) -> Result<Vec<NodeId>, &'static str> {
        let window = i64::from(width.iterations()) - 1;
        let mut edges = [&self.ordered[..], &self.doubtful].concat();
        for meeting in &self.meetings {
            let meets = |low: i64, high: i64| *meeting.distances.start() <= high && *meeting.distances.end() >= low;
            let is_forward = meets(i64::from(!meeting.share_path), window);
            let is_backward = meets(-window, -1);
            if meeting.stalls(width.lanes) || meeting.first == meeting.second && (is_backward || meets(1, window)) {
                return Err(TOO_CLOSE);
            }
            edges.extend(is_forward.then_some((meeting.first, meeting.second)));
            edges.extend(is_backward.then_some((meeting.second, meeting.first)));
        }
        edges.retain(|(from, to)| from != to);
        for (id, node) in &graph.nodes {
            edges.extend(node.operands.iter().map(|&operand| (operand, id)));
        }
        edges.retain(|(from, to)| is_live[from.index()] && is_live[to.index()]);
        let order = sort(is_live, &mut edges).ok_or(TOO_CLOSE)?;
        let Some(test) = graph.nodes.keys().find(|&id| graph.nodes[id].kind == Kind::ExitTest) else {
            return Ok(order);
        };
        edges.extend(
            order
                .iter()
                .filter(|&&id| graph.nodes[id].may_fault)
                .map(|&id| (test, id)),
        );
        sort(is_live, &mut edges)
            .ok_or("an early exit depends on a store, or on memory that may end before the loop does")
    }

    /// Adds to `check` what keeps the doubtful spans apart for `width`.
    pub fn add_checks(
        &self,
        body: &Body<'_>,
        scev: &mut Scev<'_>,
        query: Query<'_>,
        width: Width,
        check: &mut OverlapCheck,
    ) -> Result<(), &'static str> {
        let (ctx, func) = (query.context(), query.function());
        for &Doubt {
            first,
            second,
            is_total,
        } in &self.doubts
        {
            let own = if is_total || first.stride != second.stride {
                OverlapCheck::whole_loop(ctx, func, scev, body.this, first, second)
            } else {
                // Within one iteration they keep their order, so an array may well be updated in place.
                let mut before = second;
                before.start = scev.offset(second.start, -second.stride);
                OverlapCheck::within(
                    ctx,
                    func,
                    scev,
                    body.this,
                    before,
                    first,
                    (width.iterations() - 2) as u8,
                )
            };
            check.include(&own.ok_or(MAY_OVERLAP)?);
        }
        for &pair in &self.walking {
            let nest = Nest::new(func, scev, body.this).ok_or(MAY_OVERLAP)?;
            let mut extents = NestDependences::new(ctx, func, scev, nest, pair).ok_or(MAY_OVERLAP)?;
            if !extents.keep_apart(func, scev, 0, 1) {
                return Err(MAY_OVERLAP);
            }
            check.include(extents.check());
        }
        Ok(())
    }
}

impl Meeting {
    /// Whether a vector would be loaded from parts of two that have only just been stored.
    fn stalls(&self, lanes: u32) -> bool {
        let (low, high) = (*self.distances.start(), *self.distances.end());
        let (low, high) = match (self.first_writes, self.second_writes) {
            (true, false) => (low, high),
            (false, true) => (-high, -low),
            _ => return false,
        };
        (low.max(1)..=high.min(STALL_DISTANCE)).any(|distance| distance % i64::from(lanes) != 0)
    }
}

/// A topological order that is as near to that of the nodes' numbers as can be. None if there is a cycle.
fn sort(is_live: &[bool], edges: &mut [(NodeId, NodeId)]) -> Option<Vec<NodeId>> {
    edges.sort_unstable();
    let mut waiting = vec![0; is_live.len()];
    for &(_, to) in &*edges {
        waiting[to.index()] += 1;
    }
    let live = (0..is_live.len()).filter(|&index| is_live[index]).map(NodeId::new);
    let mut ready: BinaryHeap<_> = live
        .clone()
        .filter(|id| waiting[id.index()] == 0)
        .map(Reverse)
        .collect();
    let mut order = Vec::new();
    while let Some(Reverse(node)) = ready.pop() {
        order.push(node);
        let first = edges.partition_point(|&(from, _)| from < node);
        for &(_, to) in edges[first..].iter().take_while(|&&(from, _)| from == node) {
            waiting[to.index()] -= 1;
            if waiting[to.index()] == 0 {
                ready.push(Reverse(to));
            }
        }
    }
    (order.len() == live.count()).then_some(order)
}
