//! Gives the addresses and sums that advance with a loop induction variables of their own, called counters here.
//!
//! A counter counts elements and not bytes, so that it usually steps by one. Values with the same stride that lie a few
//! elements apart share one.

use cranelift_entity::SecondaryMap;

use super::access::access_alignment;
use crate::analysis::Analyses;
use crate::analysis::liveness::Liveness;
use crate::analysis::loops::{Loop, LoopInfo};
use crate::analysis::scev::{Recurrence, Scev};
use crate::ir::BinaryOp::{Add, Mul, Sub, UDiv};
use crate::ir::{Block, CastOp, Context, Cursor, DomTree, Function, Inst, Op, Position, Type, Use, Value};
use crate::target::RegisterClass;
use crate::transform::dce::delete_dead_code;
use crate::transform::swpp::arithmetic::MAX_STEPS;
use crate::transform::swpp::frames::pressure_limit;
use crate::transform::utils::loops::{Expander, Form, canonicalize};

/// The most counters that one loop gets, each of which holds a register.
const MAX_COUNTERS: usize = 8;
/// How many of a loop's blocks its register pressure is taken from.
const MAX_BLOCKS: usize = 256;
/// How many of a counter's latest uses a new one may be counted from.
const MAX_NEIGHBOURS: usize = 8;

/// The loops that get counters.
#[derive(Clone, Copy)]
pub enum Scope<'a> {
    /// Every loop, as far as it has registers to spare.
    Function,
    /// The loops with these headers and those inside them. In the oracle they will have all the registers.
    Oracle(&'a [Block]),
}

/// The values that get counters.
#[derive(Clone, Copy, PartialEq)]
enum Subject {
    Addresses,
    /// Sums and differences of two variables.
    Sums,
}

/// Values that advance together in one loop, as multiples of `unit`.
struct Counter {
    recurrence: Recurrence,
    ty: Type,
    unit: i64,
    /// How many units it advances in an iteration, if that is constant.
    steps: Option<i64>,
    /// In the order of the loop's blocks.
    uses: Vec<CountedUse>,
}

/// An operand that a counter will give.
#[derive(Clone, Copy)]
struct CountedUse {
    site: Use,
    /// How many units it lies beyond the counter.
    distance: i64,
}

impl Counter {
    /// Whether a few increments lead to `distance` from one of `uses`.
    fn is_near<'a>(distance: i64, mut uses: impl Iterator<Item = &'a CountedUse>) -> bool {
        uses.any(|other| distance.abs_diff(other.distance) <= MAX_STEPS)
    }
}

/// Gives counters to the loops in `scope`, and returns how many.
pub fn add_counters(func: &mut Function, analyses: &Analyses<'_>, scope: Scope<'_>) -> usize {
    let ctx = analyses.ctx;
    if analyses.get::<LoopInfo>(func).is_empty() || ctx.layout().pointer_width(0) != 64 {
        return 0;
    }
    let loops = canonicalize(func, analyses, Form::PREHEADER | Form::SINGLE_LATCH, |_, _, _| true);
    // Addresses go first, since most sums are dead once they have.
    let for_addresses = add_counters_for(func, analyses, &loops, scope, Subject::Addresses);
    delete_dead_code(ctx, func);
    let for_sums = add_counters_for(func, analyses, &loops, scope, Subject::Sums);
    if for_sums > 0 {
        delete_dead_code(ctx, func);
    }
    for_addresses + for_sums
}

fn add_counters_for(
    func: &mut Function,
    analyses: &Analyses<'_>,
    loops: &LoopInfo,
    scope: Scope<'_>,
    subject: Subject,
) -> usize {
    let ctx = analyses.ctx;
    let dom = analyses.get::<DomTree>(func);
    let mut scev = Scev::new(func, analyses);
    let liveness = matches!(scope, Scope::Function).then(|| analyses.get::<Liveness>(func));
    let limit = pressure_limit(ctx, func);
    // The counters so far of each loop and of the loops inside it, which are all live in the innermost.
    let mut live_counters = SecondaryMap::<Loop, u32>::new();
    let mut added = 0;
    for this in loops.inner_first().filter(|&this| scope.includes(loops, this)) {
        let (Some(preheader), Some(latch)) = (loops.preheader(func, this), loops.latch(func, this)) else {
            continue;
        };
        let in_use = match &liveness {
            Some(liveness) => pressure_in(liveness, loops.blocks(this)).saturating_add(live_counters[this]),
            None => 0,
        };
        let mut counters = Search::new(ctx, func, &dom, this, subject).run(&mut scev);
        counters.truncate(limit.saturating_sub(in_use) as usize);
        for counter in &counters {
            let cursor = Cursor::new(func, ctx, Position::End(preheader));
            materialize(cursor, &dom, &scev, counter, latch);
        }
        added += counters.len();
        live_counters[this] += counters.len() as u32;
        if let Some(parent) = loops.parent(this) {
            live_counters[parent] = live_counters[parent].max(live_counters[this]);
        }
    }
    added
}

impl Scope<'_> {
    fn includes(self, loops: &LoopInfo, this: Loop) -> bool {
        let Self::Oracle(headers) = self else { return true };
        let mut outermost = headers.iter().filter_map(|&header| loops.loop_with_header(header));
        outermost.any(|outer| loops.contains_loop(outer, this))
    }
}

fn pressure_in(liveness: &Liveness, blocks: &[Block]) -> u32 {
    let pressure = |&block: &Block| liveness.pressure(block, RegisterClass::General);
    blocks.iter().take(MAX_BLOCKS).map(pressure).max().unwrap_or_default()
}

/// Finds the counters that would pay in one loop.
struct Search<'a> {
    ctx: &'a Context,
    func: &'a Function,
    dom: &'a DomTree,
    this: Loop,
    subject: Subject,
    counters: Vec<Counter>,
    /// The pointers that the loop compares, which are computed whether or not the accesses need them.
    compared: Vec<Recurrence>,
}

impl<'a> Search<'a> {
    fn new(ctx: &'a Context, func: &'a Function, dom: &'a DomTree, this: Loop, subject: Subject) -> Self {
        Self {
            ctx,
            func,
            dom,
            this,
            subject,
            counters: Vec::new(),
            compared: Vec::new(),
        }
    }

    fn run(mut self, scev: &mut Scev<'_>) -> Vec<Counter> {
        let func = self.func;
        let loops = scev.loops().clone();
        for &block in loops.blocks(self.this) {
            if loops.loop_of(block) != Some(self.this) {
                continue;
            }
            for user in func.body(block) {
                for (index, &value) in func.operands(user).iter().enumerate() {
                    if !loops.is_invariant(func, self.this, value) {
                        self.visit(scev, Use { user, index });
                    }
                }
            }
        }
        let mut counters = std::mem::take(&mut self.counters);
        counters.retain(|counter| self.pays(&loops, scev, counter));
        counters
    }

    /// Adds an operand to a counter that it can share, or else gives it a new one.
    fn visit(&mut self, scev: &mut Scev<'_>, site: Use) {
        let func = self.func;
        let value = func.operand(site.user, site.index);
        let ty = func.type_of(self.ctx, value);
        let is_address = self.subject == Subject::Addresses && ty == Type::PTR;
        let is_compared = is_address && matches!(func.op(site.user), Op::ICmp(_));
        let alignment = match self.subject {
            Subject::Addresses if is_address => access_alignment(self.ctx, func, site),
            Subject::Sums if is_sum_of_variables(func, value) => Some(1),
            _ => None,
        };
        if alignment.is_none() && !is_compared {
            return;
        }
        let Some(recurrence) = scev.recurrence_of(func, value, self.this) else {
            return;
        };
        for index in 0..self.counters.len() {
            let counter = &self.counters[index];
            if counter.ty == ty
                && let Some(distance) = self.distance_from(scev, counter, recurrence)
                && self.is_aligned_for(counter, site, alignment)
            {
                self.counters[index].uses.push(CountedUse { site, distance });
                return;
            }
        }
        let Some(alignment) = alignment else {
            return self.compared.push(recurrence);
        };
        if self.counters.len() < MAX_COUNTERS {
            let stride = scev.as_constant(recurrence.step);
            let unit = match stride {
                Some(stride) if stride % alignment == 0 => alignment,
                _ => 1,
            };
            self.counters.push(Counter {
                recurrence,
                ty,
                unit,
                steps: stride.map(|stride| stride / unit),
                uses: vec![CountedUse { site, distance: 0 }],
            });
        }
    }

    /// How many units `recurrence` lies beyond `counter`, if that is constant and near one of its latest uses.
    fn distance_from(&self, scev: &mut Scev<'_>, counter: &Counter, recurrence: Recurrence) -> Option<i64> {
        if counter.recurrence.step != recurrence.step {
            return None;
        }
        let bytes = scev.distance(recurrence.start, counter.recurrence.start)?;
        let distance = bytes / counter.unit;
        let latest = counter.uses.iter().rev().take(MAX_NEIGHBOURS);
        (bytes % counter.unit == 0 && Counter::is_near(distance, latest)).then_some(distance)
    }

    /// Whether the value at `site` is sure to be a multiple of the counter's unit.
    fn is_aligned_for(&self, counter: &Counter, site: Use, alignment: Option<i64>) -> bool {
        if let Some(alignment) = alignment {
            return alignment >= counter.unit;
        }
        // A pointer that is only compared is aligned once a neighbour has been accessed, without a guard.
        counter.uses.iter().any(|earlier| {
            let user = earlier.site.user;
            self.func.op(user) != Op::Select && self.dom.inst_dominates(self.func, user, site.user)
        })
    }

    fn pays(&self, loops: &LoopInfo, scev: &mut Scev<'_>, counter: &Counter) -> bool {
        let func = self.func;
        let start = counter.recurrence.start;
        if self
            .compared
            .iter()
            .any(|other| scev.distance(other.start, start).is_some())
        {
            return false;
        }
        // A few increments advance it.
        if let Some(steps) = counter.steps
            && steps != 0
            && Counter::is_near(steps, counter.uses.iter())
        {
            return true;
        }
        // It takes an addition, so it must replace more than the one that adds a phi to an invariant.
        let first = counter.uses[0].site;
        let Some((Op::PtrAdd { .. }, parts)) = func.definition(func.operand(first.user, first.index)) else {
            return false;
        };
        let is_phi = |part| matches!(func.definition(part), Some((Op::Phi, _)));
        parts
            .iter()
            .any(|&part| !loops.is_invariant(func, self.this, part) && !is_phi(part))
    }
}

fn is_sum_of_variables(func: &Function, value: Value) -> bool {
    matches!(func.definition(value), Some((Op::Binary(Add | Sub), [a, b])) if !a.is_constant() && !b.is_constant())
}

/// Makes the counter's phi, and gives each of its uses a value that is counted from that. `cursor` is in the preheader.
fn materialize(cursor: Cursor<'_>, dom: &DomTree, scev: &Scev<'_>, counter: &Counter, latch: Block) {
    let mut expander = Expander::new(cursor);
    let mut start = expander.integer(scev, counter.recurrence.start);
    let variable_stride = match counter.steps {
        Some(_) => None,
        None => Some(expander.integer(scev, counter.recurrence.step)),
    };
    let mut c = expander.cursor;
    if counter.unit != 1 {
        start = c.binary_const(UDiv, start, counter.unit.into());
    }
    let header = c.func.succs(c.func.position_block(c.position))[0];
    let phi = c.func.add_phi(header, c.type_of(start));

    let mut counts = Counts {
        dom,
        counter,
        made: vec![Count {
            distance: 0,
            count: phi.into(),
            value: None,
        }],
    };
    for &CountedUse { site, distance } in &counter.uses {
        let value = counts.value_before(&mut c, site.user, distance);
        c.func.set_operand(site.user, site.index, value);
    }
    let back_edge = c.func.terminator(latch);
    let mut next = counts.count_before(&mut c, back_edge, counter.steps.unwrap_or(0)).count;
    if let Some(stride) = variable_stride {
        next = c.binary(Add, next, stride);
    }
    let preds = c.func.preds(header).iter();
    let incoming: Vec<Value> = preds.map(|&pred| if pred == latch { next } else { start }).collect();
    c.func.set_operands(phi, &incoming);
}

/// The counter plus `distance`.
#[derive(Clone, Copy)]
struct Count {
    distance: i64,
    count: Value,
    /// The count times the unit, once that has been made.
    value: Option<Value>,
}

/// The counts that have been made for one counter, its phi first.
struct Counts<'a> {
    dom: &'a DomTree,
    counter: &'a Counter,
    made: Vec<Count>,
}

impl Counts<'_> {
    /// The count at `distance`, made before `user` from the nearest that is available there.
    fn count_before(&self, c: &mut Cursor<'_>, user: Inst, distance: i64) -> Count {
        c.position = Position::Before(user);
        c.location = c.func.location(user);
        let phi = &self.made[0];
        let candidates = self.made.iter().rev().take(MAX_NEIGHBOURS).chain([phi]);
        let nearest = candidates
            .filter(|made| self.dom.is_available(c.func, made.value.unwrap_or(made.count), user))
            .min_by_key(|made| distance.abs_diff(made.distance))
            .unwrap_or(phi);
        if nearest.distance == distance {
            return *nearest;
        }
        let count = c.binary_const(Add, nearest.count, (distance - nearest.distance).into());
        Count {
            distance,
            count,
            value: None,
        }
    }

    /// The address or sum at `distance`, made before `user`.
    fn value_before(&mut self, c: &mut Cursor<'_>, user: Inst, distance: i64) -> Value {
        let mut count = self.count_before(c, user, distance);
        let value = *count.value.get_or_insert_with(|| {
            let scaled = match self.counter.unit {
                1 => count.count,
                unit => c.binary_const(Mul, count.count, unit.into()),
            };
            c.cast(CastOp::IntToPtr, scaled, self.counter.ty)
        });
        self.made.push(count);
        value
    }
}
