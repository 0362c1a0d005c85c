//! Putting a plan together: what a nest does, and what of that differs from one outer iteration to the next.

use rustc_hash::FxHashSet;
use smallvec::{SmallVec, smallvec};

use super::path::Path;
use crate::analysis::cost::VectorCosts;
use crate::analysis::dependence::{Nest, NestAccess, NestDependences};
use crate::analysis::loops::Loop;
use crate::analysis::scev::{Expr, Recurrence, Scev};
use crate::ir::{DomTree, Function, Inst, Op, Value};
use crate::pass::PassContext;
use crate::transform::utils::loops::is_live_out;
use crate::transform::vector::guards::Guards;
use crate::transform::vector::skeleton::{LoopEnds, Width};

/// The most comparisons before a nest.
const MAX_GUARDS: usize = 64;

/// How the iterations of the outer loop come to run side by side.
pub(super) enum Form {
    /// Each stage writes them out, in the lanes of vectors or as scalars.
    Jammed,
    /// They are written out as scalars. The inner loop runs as far as the shortest row, and then each finishes its own.
    Triangle,
    /// A strip of them is a new innermost loop. These are its instructions in each segment.
    Strips(Vec<Vec<Inst>>),
}

pub(super) struct Plan {
    pub root: Loop,
    pub ends: LoopEnds,
    pub path: Path,
    pub guards: Guards,
    pub dependences: NestDependences,
    /// The phis of the outer loop.
    pub inductions: Vec<(Inst, Recurrence)>,
    /// How many outer iterations the new nests may run. A count that wraps to 0 here leaves all to the original.
    pub limit: Expr,
    /// Whether the original must run the last iteration, as it must if it leaves a value behind.
    pub leaves_last: bool,
    /// The instructions that the stores need, and those among them that differ between outer iterations.
    pub needed: FxHashSet<Value>,
    pub varying: FxHashSet<Value>,
    /// For each access, a bit for each other that never meets it while they run side by side.
    pub independent: Vec<u64>,
    pub form: Form,
    /// The widths of the new nests, the widest first.
    pub stages: SmallVec<[Width; 2]>,
}

impl Plan {
    pub fn new(
        cx: &PassContext<'_>,
        func: &Function,
        scev: &mut Scev<'_>,
        root: Loop,
        costs: &VectorCosts<'_>,
    ) -> Result<Self, &'static str> {
        let ctx = cx.ctx;
        let loops = scev.loops().clone();
        let (Some(preheader), Some(latch)) = (loops.preheader(func, root), loops.latch(func, root)) else {
            return Err("it has several entries or back edges");
        };
        let header = loops.header(root);
        let ends = LoopEnds {
            preheader,
            header,
            latch,
        };
        let mut inductions = Vec::new();
        for phi in func.phis(header) {
            let recurrence = scev.recurrence_of(func, phi.into(), root);
            inductions.push((
                phi,
                recurrence.ok_or("a value is carried from one outer iteration to the next")?,
            ));
        }
        scev.latch_count(func, root)
            .ok_or("its trip count is not known on entry")?;
        let mut nest = Nest::new(func, scev, root).ok_or("an inner trip count is not known before the nest")?;
        let mut all_insts = loops.blocks(root).iter().flat_map(|&block| func.insts(block));
        let has_results = all_insts.any(|inst| is_live_out(func, &loops, root, latch, inst));
        // The last row of a shrinking triangle is often empty, and so takes another way.
        let shrinks = nest.triangle().is_some_and(|inner| nest.count(inner).growth < 0);
        if shrinks {
            nest.drop_last_iteration(scev);
        }
        let limit = scev.offset(nest.back_edges(root), i64::from(shrinks || !has_results));
        let mut guards = Guards::default();
        let path = Path::find(ctx, func, &cx.get::<DomTree>(func), scev, &nest, ends, &mut guards)?;
        let accesses = path.insts().filter(|&inst| func.op(inst).access().is_some());
        let dependences = NestDependences::new(ctx, func, scev, nest, accesses).ok_or("an address is not affine")?;
        let mut plan = Self {
            root,
            ends,
            limit,
            leaves_last: has_results || shrinks,
            independent: vec![0; dependences.accesses().len()],
            path,
            guards,
            dependences,
            inductions,
            needed: FxHashSet::default(),
            varying: FxHashSet::default(),
            form: Form::Jammed,
            stages: SmallVec::new(),
        };
        plan.find_needed(func);
        plan.choose_form(cx, func, scev, costs)?;
        plan.guards.check.include(plan.dependences.check());
        if plan.guards.count() > MAX_GUARDS {
            return Err("it needs too many checks");
        }
        Ok(plan)
    }

    pub fn accesses(&self) -> &[NestAccess] {
        self.dependences.accesses()
    }

    /// The values that an instruction of the copy is made from. An address is made from its formula.
    pub fn inputs(&self, func: &Function, inst: Inst) -> SmallVec<[Value; 3]> {
        let inputs: SmallVec<[Value; 3]> = match func.op(inst) {
            Op::Load(_) => SmallVec::new(),
            Op::Store(_) => smallvec![func.operand(inst, 0)],
            Op::Phi => {
                let inner = self.path.phis().filter(|inner| inner.phi == inst);
                inner.flat_map(|inner| [inner.start, inner.next]).collect()
            }
            _ => func.operands(inst).into(),
        };
        inputs.into_iter().map(|input| self.path.resolve(input)).collect()
    }

    pub fn all_insts(&self) -> impl Iterator<Item = Inst> + '_ {
        let outer_phis = self.inductions.iter().map(|&(phi, _)| phi);
        outer_phis
            .chain(self.path.phis().map(|inner| inner.phi))
            .chain(self.path.insts())
    }

    fn find_needed(&mut self, func: &Function) {
        let inside: FxHashSet<Inst> = self.all_insts().collect();
        let mut pending: Vec<Inst> = self
            .accesses()
            .iter()
            .filter(|it| it.writes)
            .map(|it| it.inst)
            .collect();
        while let Some(inst) = pending.pop() {
            if inside.contains(&inst) && self.needed.insert(inst.into()) {
                pending.extend(self.inputs(func, inst).into_iter().filter_map(Value::as_inst));
            }
        }
    }

    /// Whether an access, by its position, is a load that no store meets while they run side by side.
    pub fn is_never_written(&self, index: usize) -> bool {
        let may_write = |(other, access): (usize, &NestAccess)| {
            access.writes && (other == index || self.independent[index] >> other & 1 == 0)
        };
        !self.accesses().iter().enumerate().any(may_write)
    }

    /// A load is the same for all iterations if it stays in its place, and no store meets it.
    pub fn find_varying(&mut self, func: &Function) {
        let mut varying: FxHashSet<Value> = self.inductions.iter().map(|&(phi, _)| phi.into()).collect();
        for (index, access) in self.accesses().iter().enumerate() {
            if access.address.stride(self.root).is_some() || !self.is_never_written(index) {
                varying.insert(access.inst.into());
            }
        }
        let mut known = 0;
        while known < varying.len() {
            known = varying.len();
            for inst in self.all_insts() {
                if self.inputs(func, inst).iter().any(|input| varying.contains(input)) {
                    varying.insert(inst.into());
                }
            }
        }
        self.varying = varying;
    }

    /// The position of the segment that holds an instruction, and the inner loop that this is.
    pub fn segment_of(&self, inst: Inst) -> (usize, Option<Loop>) {
        let position = self
            .path
            .segments
            .iter()
            .position(|segment| segment.insts.contains(&inst));
        let position = position.expect("each access is on the path");
        (position, self.path.segments[position].inner.map(|(inner, _)| inner))
    }

    /// Whether the outer loop moves an access to the next element.
    pub fn is_contiguous(&self, scev: &Scev<'_>, access: &NestAccess) -> bool {
        let stride = access.address.stride(self.root);
        stride.and_then(|stride| scev.as_constant(stride)) == Some(access.size as i64)
    }
}
