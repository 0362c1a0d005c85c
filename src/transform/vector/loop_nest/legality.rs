//! Whether the iterations of an outer loop may run side by side.

use super::plan::Plan;
use crate::analysis::alias::AliasAnalysis;
use crate::analysis::dependence::{Dependence, Distance};
use crate::analysis::scev::Scev;
use crate::ir::Function;
use crate::pass::PassContext;
use crate::transform::utils::lanes::lane_type;

/// Which forms keep every dependence, and what the dependences say of the inner loops.
pub(super) struct Legality {
    pub may_vectorize: bool,
    pub may_jam: bool,
    /// Whether an inner loop reads a float that it stored in an earlier iteration.
    pub has_memory_recurrence: bool,
}

impl Plan {
    /// Compares each pair of accesses over so many `iterations` as would run side by side.
    ///
    /// The copy runs each segment for all those iterations before the next segment, and an inner loop an iteration at a
    /// time. Within a segment, scalars keep their order, and vectors run each instruction for all lanes at once.
    pub fn test_dependences(
        &mut self,
        cx: &PassContext<'_>,
        func: &Function,
        scev: &mut Scev<'_>,
        iterations: u32,
    ) -> Legality {
        use Distance::{Any, Exactly};
        let loops = scev.loops().clone();
        let root = self.root;
        let aliases = cx.get::<AliasAnalysis>(func);
        let varies = |inst| loops.contains(root, func.block_of(inst));
        let query = aliases.across_iterations(cx.ctx, func, &varies);
        let window = (iterations - 1) as u16;
        let mut legality = Legality {
            may_vectorize: true,
            may_jam: true,
            has_memory_recurrence: false,
        };
        self.independent.fill(0);
        for second in 0..self.accesses().len() {
            for first in 0..=second {
                let (earlier, later) = (&self.accesses()[first], &self.accesses()[second]);
                if !earlier.writes && !later.writes {
                    continue;
                }
                let is_flow = earlier.writes != later.writes && lane_type(cx.ctx, func, later.inst).is_float();
                let (segment, inner_loop) = self.segment_of(earlier.inst);
                let shares_segment = self.segment_of(later.inst) == (segment, inner_loop);
                // The rest of a triangle's row runs in its own turn, so what meets only there is no obstacle.
                let meets_in_turn = self.dependences.lies_beyond_row(func, scev, first, second)
                    || self.dependences.lies_beyond_row(func, scev, second, first);
                let dependence = if meets_in_turn {
                    Dependence::None
                } else {
                    self.dependences.between(scev, query, first, second, window)
                };
                let Dependence::At { outer, inner } = dependence else {
                    self.independent[first] |= 1 << second;
                    self.independent[second] |= 1 << first;
                    continue;
                };
                let shares_loop = shares_segment && inner_loop.is_some();
                let is_forward = first != second && matches!(outer, Exactly(1..));
                let (keeps_scalars, keeps_lanes) = match (outer, inner) {
                    (Exactly(0), _) => (true, true),
                    _ if !shares_segment => (is_forward, is_forward),
                    _ if !shares_loop => (true, is_forward),
                    (_, Exactly(0)) => (true, is_forward),
                    (Exactly(outer), Exactly(inner)) => ((outer > 0) == (inner > 0), (outer > 0) == (inner > 0)),
                    (Any, _) | (_, Any) => (false, false),
                };
                legality.may_jam &= keeps_scalars;
                legality.may_vectorize &= keeps_lanes;
                let is_carried = outer == Exactly(0) && self.reads_earlier_store(second, inner);
                legality.has_memory_recurrence |= shares_loop && is_flow && is_carried;
            }
        }
        self.find_varying(func);
        legality
    }

    /// Whether, of a load and a store at this distance, the store is the one that runs in the earlier inner iteration.
    fn reads_earlier_store(&self, second: usize, inner: Distance) -> bool {
        match inner {
            Distance::Any => true,
            Distance::Exactly(distance) if self.accesses()[second].writes => distance < 0,
            Distance::Exactly(distance) => distance > 0,
        }
    }
}
