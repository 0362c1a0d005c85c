//! Deciding which loads of one loop can go, and behind which checks.

use std::cmp::Reverse;

use smallvec::SmallVec;

use super::LoopLoadElimOptions;
use crate::analysis::address::{dereferenceable_bytes_at, known_alignment};
use crate::analysis::alias::{AliasAnalysis, Query};
use crate::analysis::loop_access::{LoopAccess, LoopAccesses, Overlap, OverlapCheck, Span, SureToRun, accessed_type};
use crate::analysis::loops::{Loop, LoopInfo};
use crate::analysis::scev::{Expr, Scev};
use crate::ir::{Align, Block, DomTree, Function, Inst, Op, Position, Type};
use crate::pass::PassContext;
use crate::target::RegisterClass;
use crate::transform::utils::loops::{duplicable_size, prefers_size};

/// The registers of each class that are left for the loop's own addresses and temporaries.
const RESERVED_REGISTERS: u32 = 5;

/// What to do to one loop.
pub(super) struct Plan {
    pub this: Loop,
    pub chains: Vec<Chain>,
    pub checks: Vec<OverlapCheck>,
}

/// The phis that carry one access's value: the first holds it for one iteration, the second for two, and so on.
pub(super) struct Chain {
    pub source: Inst,
    pub ty: Type,
    /// Where each phi's first value is loaded from.
    pub starts: Starts,
    /// The loads that go, with their distances from the source.
    pub loads: SmallVec<[(Inst, u8); 2]>,
}

type Starts = SmallVec<[(Expr, Align); 4]>;

/// A load that can go, if some writes prove to miss it. Accesses are named by their positions.
struct Candidate {
    load: usize,
    span: Span,
    source: usize,
    distance: u8,
    starts: Starts,
    /// The writes that may overwrite it on the way, for all that is known before run time.
    doubts: SmallVec<[Span; 2]>,
}

/// Writes and loads that one overlap check must show to be apart.
#[derive(Clone, Copy)]
struct CheckedPair {
    writes: Span,
    loads: Span,
    /// The most iterations that one of the loads is carried for.
    window: u8,
}

pub(super) struct Planner<'a, 'c> {
    func: &'a Function,
    cx: &'a PassContext<'c>,
    scev: &'a mut Scev<'c>,
    options: &'a LoopLoadElimOptions,
    dom: &'a DomTree,
    loops: &'a LoopInfo,
    query: Query<'a>,
    this: Loop,
    latch: Block,
    all: &'a LoopAccesses,
    sure: Option<SureToRun>,
}

impl<'c> Planner<'_, 'c> {
    pub fn plan(
        cx: &PassContext<'c>,
        func: &Function,
        scev: &mut Scev<'c>,
        options: &LoopLoadElimOptions,
        this: Loop,
    ) -> Option<Plan> {
        let dom = cx.get::<DomTree>(func);
        let loops = scev.loops().clone();
        let aliases = cx.get::<AliasAnalysis>(func);
        let header = loops.header(this);
        let latch = loops.latch(func, this).filter(|_| func.preds(header).len() == 2)?;
        let Some(all) = LoopAccesses::new(cx.ctx, func, &dom, scev, this) else {
            cx.missed(func, func.terminator(latch), || {
                "the loop has too many accesses, or an irreducible cycle".into()
            });
            return None;
        };
        let varies = |inst| loops.contains(this, func.block_of(inst));
        let query = aliases.across_iterations(cx.ctx, func, &varies);
        Planner {
            func,
            cx,
            scev,
            options,
            dom: &dom,
            loops: &loops,
            query,
            this,
            latch,
            all: &all,
            sure: None,
        }
        .run()
    }

    /// The loads that have a source whose value can be carried to them.
    fn find_candidates(&mut self) -> Vec<Candidate> {
        let mut candidates = Vec::new();
        for (load, access) in self.all.accesses().iter().enumerate() {
            if access.writes {
                continue;
            }
            let Some(span) = access.span.filter(|span| span.stride != 0) else {
                continue;
            };
            let Some((source, distance)) = self.find_source(load, span) else {
                continue;
            };
            match self.examine(load, span, source, distance) {
                Ok(candidate) => candidates.push(candidate),
                Err(reason) => self.report_kept(load, reason),
            }
        }
        candidates
    }

    fn run(mut self) -> Option<Plan> {
        let mut candidates = self.find_candidates();
        if candidates.is_empty() {
            return None;
        }
        // Forwarding a store shortens a recurrence, so it has first claim on registers and checks.
        candidates.sort_by_key(|candidate| (!self.access(candidate.source).writes, candidate.distance));
        self.fit_registers(&mut candidates);
        // The candidate with the most doubts is given up, until the rest can be checked or none is left.
        let checks = loop {
            match self.checks(&candidates) {
                Ok(checks) => break checks,
                Err(reason) => {
                    let costliest = (0..candidates.len()).max_by_key(|&index| candidates[index].doubts.len())?;
                    self.report_kept(candidates.remove(costliest).load, reason);
                }
            }
        };
        if candidates.is_empty() {
            return None;
        }
        Some(Plan {
            this: self.this,
            chains: self.chains(candidates),
            checks,
        })
    }

    /// Gives the candidates that share a source one chain.
    fn chains(&self, candidates: Vec<Candidate>) -> Vec<Chain> {
        let mut chains: Vec<Chain> = Vec::new();
        for Candidate {
            load,
            source,
            distance,
            starts,
            ..
        } in candidates
        {
            let source = self.access(source).inst;
            let load = (self.access(load).inst, distance);
            match chains.iter_mut().find(|chain| chain.source == source) {
                // The candidates come by distance, so this one's starts include the chain's.
                Some(chain) => {
                    chain.starts = starts;
                    chain.loads.push(load);
                }
                None => chains.push(Chain {
                    source,
                    ty: self.ty(source),
                    starts,
                    loads: [load].into_iter().collect(),
                }),
            }
        }
        chains
    }

    fn access(&self, index: usize) -> LoopAccess {
        self.all.accesses()[index]
    }

    fn ty(&self, inst: Inst) -> Type {
        accessed_type(self.cx.ctx, self.func, inst)
    }

    fn report_kept(&self, load: usize, reason: &str) {
        self.cx.missed(self.func, self.access(load).inst, || {
            format!("load of an earlier iteration's value kept: {reason}")
        });
    }

    /// The last access to the same bytes in an earlier iteration, and how many iterations ago that was. One that runs
    /// in every iteration comes before any that does not.
    fn find_source(&self, load: usize, span: Span) -> Option<(usize, u64)> {
        let earlier = self.all.accesses().iter().enumerate().filter_map(|(source, access)| {
            let other = access
                .span
                .filter(|other| other.size == span.size && (access.writes || self.options.reuse_loads))?;
            let gap = span
                .gap_to(self.scev, other)
                .filter(|gap| gap.checked_rem(span.stride) == Some(0))?;
            let distance = u64::try_from(gap / span.stride).ok()?;
            (distance > 0 && source != load).then_some((source, distance))
        });
        earlier.min_by_key(|&(source, distance)| (!self.runs_every_iteration(source), distance, Reverse(source)))
    }

    fn runs_every_iteration(&self, access: usize) -> bool {
        self.dom
            .dominates(self.func.block_of(self.access(access).inst), self.latch)
    }

    /// The candidate for a load and its source, or why the load must stay.
    fn examine(&mut self, load: usize, span: Span, source: usize, distance: u64) -> Result<Candidate, &'static str> {
        let distance = u8::try_from(distance)
            .ok()
            .filter(|&distance| distance <= self.options.max_distance);
        let distance = distance.ok_or("it is too many iterations away")?;
        if !self.runs_every_iteration(source) {
            return Err("the earlier access does not run in every iteration");
        }
        let types = [load, source].map(|access| self.ty(self.access(access).inst));
        let bits = types.map(|ty| ty.int_width().or(ty.float_kind().map(|kind| kind.width())));
        if types[0].is_aggregate() || types[0] != types[1] && (bits[0].is_none() || bits[0] != bits[1]) {
            return Err("the earlier access has a type that cannot stand for it");
        }
        let doubts = self.doubtful_writes(load, source, distance)?;
        let starts = (0..distance).rev().map(|iteration| {
            let address = self.scev.offset(span.start, span.stride * i64::from(iteration));
            Some((address, self.readable_alignment(load, address, span.size)?))
        });
        let starts = starts
            .collect::<Option<_>>()
            .ok_or("its first values may not be readable before the loop")?;
        Ok(Candidate {
            load,
            span,
            source,
            distance,
            starts,
            doubts,
        })
    }

    /// The writes between a source and its load that need an overlap check. An error if no check would help.
    fn doubtful_writes(
        &mut self,
        load: usize,
        source: usize,
        distance: u8,
    ) -> Result<SmallVec<[Span; 2]>, &'static str> {
        let mut doubts = SmallVec::new();
        for (write, access) in self.all.accesses().iter().enumerate() {
            if !access.writes {
                continue;
            }
            // The distances from this write to the load at which it falls between the source and the load.
            let nearest = i64::from(write > load);
            let farthest = i64::from(distance) - i64::from(write <= source);
            match self.all.overlap(self.scev, self.query, write, load) {
                _ if nearest > farthest => {}
                Overlap::Never => {}
                Overlap::At(distances) if *distances.end() < nearest || *distances.start() > farthest => {}
                Overlap::Unknown => {
                    let span = access
                        .span
                        .ok_or("a call or a store with no constant stride may overwrite it")?;
                    doubts.push(span);
                }
                _ => return Err("another store overwrites it on the way"),
            }
        }
        Ok(doubts)
    }

    /// The alignment of an address at which `size` bytes can be read before the loop, if they can.
    fn readable_alignment(&mut self, load: usize, address: Expr, size: u64) -> Option<Align> {
        let (ctx, func) = (self.cx.ctx, self.func);
        let sure = *self
            .sure
            .get_or_insert_with(|| SureToRun::new(ctx, func, self.dom, self.loops, self.this));
        let (base, offset) = self.scev.split_pointer(func, address)?;
        // An object has no holes, so whatever lies between two accesses to it can be read.
        let (mut below, mut above) = (false, false);
        let mut align = Align::ONE;
        for access in self
            .all
            .accesses()
            .iter()
            .filter(|access| sure.contains(func, self.dom, access.inst))
        {
            let gap = access
                .span
                .and_then(|span| Some((self.scev.distance(span.start, address)?, span.size)));
            let (Some((gap, other_size)), Op::Load(how) | Op::Store(how)) = (gap, func.op(access.inst)) else {
                continue;
            };
            below |= gap <= 0;
            above |= gap.saturating_add(other_size as i64) >= size as i64;
            align = align.max(how.align.at_offset(gap.unsigned_abs()));
        }
        let claimed = func.op(self.access(load).inst).access()?.align;
        if below && above {
            return Some(align.min(claimed));
        }
        let offset = u64::try_from(self.scev.as_constant(offset)?).ok()?;
        let top = Position::Start(self.loops.header(self.this));
        if offset + size > dereferenceable_bytes_at(ctx, func, base, top) {
            return None;
        }
        Some(known_alignment(ctx, func, base).at_offset(offset).min(claimed))
    }

    /// Drops the candidates whose phis would be spilled. A store that feeds the very next iteration always stays,
    /// since spilling that costs no more than the load did.
    fn fit_registers(&self, candidates: &mut Vec<Candidate>) {
        let class_of = |ty| usize::from(RegisterClass::of(ty) == RegisterClass::Vector);
        let mut free = [RegisterClass::General, RegisterClass::Vector]
            .map(|class| i64::from(self.cx.target.registers(class)) - i64::from(RESERVED_REGISTERS));
        for phi in self.func.phis(self.loops.header(self.this)) {
            free[class_of(self.func.ty(phi))] -= 1;
        }
        // How many phis each source has so far.
        let mut lengths = SmallVec::<[u8; 32]>::from_elem(0, self.all.accesses().len());
        candidates.retain(|candidate| {
            let source = self.access(candidate.source);
            let free = &mut free[class_of(self.ty(source.inst))];
            let length = &mut lengths[candidate.source];
            let needed = i64::from(candidate.distance - *length);
            if needed > (*free).max(0) && !(source.writes && candidate.distance == 1) {
                self.report_kept(candidate.load, "there are not enough registers to carry it");
                return false;
            }
            *free -= needed;
            *length = candidate.distance;
            true
        });
    }

    /// The checks that settle all doubts. Neighbouring loads and neighbouring writes share one.
    fn checks(&mut self, candidates: &[Candidate]) -> Result<Vec<OverlapCheck>, &'static str> {
        let mut pairs = SmallVec::<[CheckedPair; 4]>::new();
        let doubtful = candidates.iter().filter(|candidate| !candidate.doubts.is_empty());
        let allowed = doubtful
            .clone()
            .count()
            .saturating_mul(self.options.checks_per_load as usize);
        for candidate in doubtful {
            for &write in &candidate.doubts {
                let joined = pairs.iter().enumerate().find_map(|(index, pair)| {
                    let widened = CheckedPair {
                        writes: pair.writes.join(self.scev, write)?,
                        loads: pair.loads.join(self.scev, candidate.span)?,
                        window: pair.window.max(candidate.distance),
                    };
                    Some((index, widened))
                });
                match joined {
                    Some((index, pair)) => pairs[index] = pair,
                    None if pairs.len() == allowed => return Err("it needs too many overlap checks"),
                    None => pairs.push(CheckedPair {
                        writes: write,
                        loads: candidate.span,
                        window: candidate.distance,
                    }),
                }
            }
        }
        if pairs.is_empty() {
            return Ok(Vec::new());
        }
        let (ctx, func) = (self.cx.ctx, self.func);
        if prefers_size(ctx, func) {
            return Err("it needs a second version of the loop, in a function that is optimised for size");
        }
        if duplicable_size(self.cx, func, self.loops, self.this, self.options.max_versioned_size).is_none() {
            return Err("it needs a second version of a loop that is too large or cannot be copied");
        }
        let check = |CheckedPair { writes, loads, window }| {
            OverlapCheck::within(ctx, func, self.scev, self.this, writes, loads, window)
        };
        pairs
            .into_iter()
            .map(check)
            .collect::<Option<_>>()
            .ok_or("a store may overwrite it, and no check can tell")
    }
}
