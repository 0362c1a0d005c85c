//! Computes addresses by counting elements and multiplying, which costs 2 where adding costs 5 or 6.
//!
//! ```text
//! loop: p = a + 4 * i            q0 = a / 4
//!       load p              =>   loop: q = phi q0, q + 1;  load 4 * q
//!       load p + 4                     load 4 * (q + 1)
//! ```
//!
//! Dividing loses nothing, because an access is aligned to its size; the quotient stands only for addresses that are
//! accessed. An address that advances with a loop gets a counter, one near an earlier address is counted from that,
//! and the rest become integer arithmetic. This hides them from alias analysis, so it runs after the memory passes.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::arithmetic::MAX_STEPS;
use super::frames::pressure_limit;
use super::sweep;
use crate::analysis::Analyses;
use crate::analysis::address::Address;
use crate::analysis::liveness::Liveness;
use crate::analysis::loops::{Loop, LoopInfo};
use crate::analysis::scev::{Recurrence, Scev};
use crate::ir::BinaryOp::{Add, Mul, Sub, UDiv};
use crate::ir::{Block, CastOp, Context, Cursor, DomTree, Flags, Function, Inst, Op, Position, Type, Use, Value};
use crate::pass::{FunctionPass, PassContext};
use crate::target::RegisterClass;
use crate::target::swpp::{Builtin, COSTS};
use crate::transform::utils::loops::{Expander, Form, canonicalize};

/// The most counters that one loop gets, each of which holds a register.
const MAX_COUNTERS: usize = 8;
/// How many of a loop's blocks its register pressure is taken from.
const MAX_BLOCKS: usize = 256;
/// How many of the latest addresses with one variable part a new one may be counted from.
const MAX_ANCHORS: usize = 8;

/// The pass `swpp-addresses`.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Addresses;

impl FunctionPass for Addresses {
    fn name(&self) -> &'static str {
        "swpp-addresses"
    }

    fn run(&self, func: &mut Function, cx: &PassContext<'_>) {
        cx.count("counters", add_counters(func, cx, None));
        cx.count("addresses counted from a neighbour", lower(func, cx));
    }
}

/// The size, and so the alignment, of the access whose address is `site`, perhaps behind a guard.
fn accessed_bytes(ctx: &Context, func: &Function, mut site: Use) -> Option<u64> {
    while func.op(site.user) == Op::Select && site.index > 0 && ctx.is_zero(func.operand(site.user, 3 - site.index)) {
        site = func.single_use(site.user)?;
    }
    let (ty, access) = match (func.op(site.user), site.index, Builtin::called_by(ctx, func, site.user)) {
        (Op::Load(access), 0, _) => (func.ty(site.user), access),
        (Op::Store(access), 1, _) => (func.type_of(ctx, func.operand(site.user, 0)), access),
        (_, 1, Some(Builtin::AsyncLoad(ty))) => return ctx.store_size(ty),
        _ => return None,
    };
    ctx.store_size(ty)
        .filter(|bytes| bytes.is_power_of_two())
        .map(|bytes| bytes.min(access.align.bytes()))
}

/// Values that advance together in one loop, as multiples of `unit`.
struct Counter {
    recurrence: Recurrence,
    ty: Type,
    unit: i64,
    /// Each use to replace, with its distance from the first, in units. They are in the order of the loop's blocks.
    sites: Vec<(Use, i64)>,
}

/// Gives counters to all loops, or to those within the loops that have these headers and are bound for the oracle.
/// Returns how many.
pub(super) fn add_counters(func: &mut Function, analyses: &Analyses<'_>, for_oracle: Option<&[Block]>) -> usize {
    let ctx = analyses.ctx;
    if analyses.get::<LoopInfo>(func).is_empty() || ctx.layout().pointer_width(0) != 64 {
        return 0;
    }
    let loops = canonicalize(func, analyses, Form::PREHEADER | Form::SINGLE_LATCH, |_, _, _| true);
    let outermost: Option<Vec<Loop>> = for_oracle.map(|headers| {
        headers
            .iter()
            .filter_map(|&header| loops.loop_with_header(header))
            .collect()
    });
    let is_chosen = |&this: &Loop| {
        outermost
            .as_ref()
            .is_none_or(|all| all.iter().any(|&outer| loops.contains_loop(outer, this)))
    };
    let (limit, mut added) = (pressure_limit(ctx, func), 0);
    // Addresses go first, since most sums are dead once they have.
    for of_addresses in [true, false] {
        let (dom, mut scev, added_before) = (analyses.get::<DomTree>(func), Scev::new(func, analyses), added);
        // In the oracle a loop will have all the registers to itself.
        let liveness = for_oracle.is_none().then(|| analyses.get::<Liveness>(func));
        // The counters so far of each loop and of the loops inside it, which are all live in the innermost.
        let mut within = SecondaryMap::<Loop, u32>::new();
        for this in loops.inner_first().filter(is_chosen) {
            let Some((preheader, latch)) = loops.preheader(func, this).zip(loops.latch(func, this)) else {
                continue;
            };
            let in_use = liveness.as_ref().map_or(0, |liveness| {
                let blocks = loops.blocks(this).iter().take(MAX_BLOCKS);
                let pressure = blocks
                    .map(|&block| liveness.pressure(block, RegisterClass::General))
                    .max();
                pressure.unwrap_or_default().saturating_add(within[this])
            });
            let room = limit.saturating_sub(in_use);
            for counter in find_counters(ctx, func, &dom, &mut scev, this, of_addresses)
                .into_iter()
                .take(room as usize)
            {
                within[this] += 1;
                materialize(
                    Cursor::new(func, ctx, Position::End(preheader)),
                    &dom,
                    &mut scev,
                    &counter,
                    latch,
                );
                added += 1;
            }
            loops
                .parent(this)
                .inspect(|&parent| within[parent] = within[parent].max(within[this]));
        }
        if of_addresses || added > added_before {
            sweep(ctx, func);
        }
    }
    added
}

fn find_counters(
    ctx: &Context,
    func: &Function,
    dom: &DomTree,
    scev: &mut Scev<'_>,
    this: Loop,
    of_addresses: bool,
) -> Vec<Counter> {
    let loops = scev.loops().clone();
    let own = loops
        .blocks(this)
        .iter()
        .filter(|&&block| loops.loop_of(block) == Some(this));
    let mut counters = Vec::<Counter>::new();
    // The pointers that the loop compares, which are computed whether or not the accesses need them.
    let mut compared = Vec::new();
    for user in own.flat_map(|&block| func.body(block)) {
        for (index, &value) in func.operands(user).iter().enumerate() {
            let (site, ty) = (Use { user, index }, func.type_of(ctx, value));
            let is_sum = matches!(func.definition(value), Some((Op::Binary(Add | Sub), [a, b])) if !a.is_constant() && !b.is_constant());
            let is_compared = of_addresses && ty == Type::PTR && matches!(func.op(user), Op::ICmp(_));
            let bytes = if of_addresses {
                accessed_bytes(ctx, func, site).filter(|_| ty == Type::PTR)
            } else {
                is_sum.then_some(1)
            };
            if loops.is_invariant(func, this, value) || bytes.is_none() && !is_compared {
                continue;
            }
            let Some(recurrence) = scev.recurrence_of(func, value, this) else {
                continue;
            };
            let joined = counters.iter_mut().find_map(|counter| {
                let distance = (counter.ty == ty && counter.recurrence.step == recurrence.step)
                    .then(|| scev.distance(recurrence.start, counter.recurrence.start))??;
                let is_near = |site: &(Use, i64)| (distance / counter.unit).abs_diff(site.1) <= MAX_STEPS;
                // A pointer that is only compared is aligned once a neighbour has been accessed.
                let vouches = |site: &(Use, i64)| {
                    func.op(site.0.user) != Op::Select && dom.inst_dominates(func, site.0.user, user)
                };
                let is_aligned = bytes.map_or_else(
                    || counter.sites.iter().any(vouches),
                    |bytes| bytes as i64 >= counter.unit,
                );
                (distance % counter.unit == 0
                    && is_aligned
                    && counter.sites.iter().rev().take(MAX_ANCHORS).any(is_near))
                .then_some((counter, distance))
            });
            match (joined, bytes) {
                (Some((counter, distance)), _) => counter.sites.push((site, distance / counter.unit)),
                (None, None) => compared.push(recurrence),
                (None, Some(bytes)) => {
                    let unit = scev
                        .as_constant(recurrence.step)
                        .filter(|step| step % bytes as i64 == 0)
                        .map_or(1, |_| bytes as i64);
                    counters.extend((counters.len() < MAX_COUNTERS).then(|| Counter {
                        recurrence,
                        ty,
                        unit,
                        sites: vec![(site, 0)],
                    }));
                }
            }
        }
    }
    counters.retain(|counter| {
        let is_needed_anyway = compared
            .iter()
            .any(|other| scev.distance(other.start, counter.recurrence.start).is_some());
        let steps = scev
            .as_constant(counter.recurrence.step)
            .map(|step| step / counter.unit);
        let is_dense = steps
            .is_some_and(|steps| steps != 0 && counter.sites.iter().any(|site| steps.abs_diff(site.1) <= MAX_STEPS));
        let first = counter.sites[0].0;
        let is_dear = |value: Value| match func.definition(value) {
            Some((Op::PtrAdd { .. }, operands)) => operands.iter().any(|&part| {
                !loops.is_invariant(func, this, part) && !matches!(func.definition(part), Some((Op::Phi, _)))
            }),
            _ => false,
        };
        !is_needed_anyway && (is_dense || is_dear(func.operand(first.user, first.index)))
    });
    counters
}

fn materialize(cursor: Cursor<'_>, dom: &DomTree, scev: &mut Scev<'_>, counter: &Counter, latch: Block) {
    let mut expander = Expander::new(cursor);
    let start = expander.integer(scev, counter.recurrence.start);
    let steps = scev
        .as_constant(counter.recurrence.step)
        .map(|step| step / counter.unit);
    let stride = steps.is_none().then(|| expander.integer(scev, counter.recurrence.step));
    let mut c = expander.cursor;
    let start = if counter.unit == 1 {
        start
    } else {
        c.binary_const(UDiv, start, counter.unit.into())
    };
    let header = c.func.succs(c.func.position_block(c.position))[0];
    let phi = c.func.add_phi(header, c.type_of(start));
    // Each count that exists so far, with its distance and the value that it stands for.
    let mut known = vec![(0, Value::from(phi), None)];
    let mut count_at = |c: &mut Cursor<'_>, user: Inst, distance: i64, wants_value: bool| {
        (c.position, c.location) = (Position::Before(user), c.func.location(user));
        let usable = known.iter().rev().take(MAX_ANCHORS).chain(&known[..1]);
        let usable = usable.filter(|entry| dom.is_available(c.func, entry.2.unwrap_or(entry.1), user));
        let (near, count, value) = usable
            .min_by_key(|entry| distance.abs_diff(entry.0))
            .copied()
            .unwrap_or(known[0]);
        let count = if near == distance {
            count
        } else {
            c.binary_const(Add, count, (distance - near).into())
        };
        if !wants_value {
            return count;
        }
        let value = value.filter(|_| near == distance).unwrap_or_else(|| {
            let scaled = if counter.unit == 1 {
                count
            } else {
                c.binary_const(Mul, count, counter.unit.into())
            };
            c.cast(CastOp::IntToPtr, scaled, counter.ty)
        });
        known.push((distance, count, Some(value)));
        value
    };
    for &(site, distance) in &counter.sites {
        let value = count_at(&mut c, site.user, distance, true);
        c.func.set_operand(site.user, site.index, value);
    }
    let back = c.func.terminator(latch);
    let count = count_at(&mut c, back, steps.unwrap_or_default(), false);
    let next = stride.map_or(count, |stride| c.binary(Add, count, stride));
    let incoming: Vec<Value> = c
        .func
        .preds(header)
        .iter()
        .map(|&pred| if pred == latch { next } else { start })
        .collect();
    c.func.set_operands(phi, &incoming);
}

/// An address that others with the same variable part can be counted from.
#[derive(Clone, Copy)]
struct Anchor {
    pointer: Value,
    offset: i64,
    /// Its number of elements, with their size.
    count: Option<(Value, i64)>,
}

fn as_number(c: &mut Cursor<'_>, pointer: Value) -> Value {
    match c.func.definition(pointer) {
        Some((Op::Cast(CastOp::IntToPtr), &[number])) if c.type_of(number) == Type::I64 => number,
        _ => c.cast(CastOp::PtrToInt, pointer, Type::I64),
    }
}

/// Turns every address computation into integer arithmetic. Returns how many were counted from a neighbour.
pub(super) fn lower(func: &mut Function, analyses: &Analyses<'_>) -> usize {
    let (ctx, dom) = (analyses.ctx, analyses.get::<DomTree>(func));
    let is_sum = |&inst: &Inst| {
        matches!(func.op(inst), Op::PtrAdd { .. }) && func.ty(inst) == Type::PTR && ctx.layout().pointer_width(0) == 64
    };
    let sums: Vec<Inst> = dom
        .preorder()
        .iter()
        .flat_map(|&block| func.insts(block))
        .filter(is_sum)
        .collect();
    let mut families = FxHashMap::<_, Vec<Anchor>>::default();
    let (liveness, limit, mut counted) = (analyses.get::<Liveness>(func), pressure_limit(ctx, func), 0);
    for &inst in &sums {
        let address = Address::of(ctx, func, inst.into());
        if address.terms.is_empty() && address.base.is_constant() {
            continue;
        }
        let terms: SmallVec<[_; 2]> = address
            .terms
            .iter()
            .map(|term| (term.value, term.extension as u8, term.scale))
            .collect();
        let base = terms.is_empty().then_some(Anchor {
            pointer: address.base,
            offset: 0,
            count: None,
        });
        let anchors = families
            .entry((address.base, terms))
            .or_insert_with(|| Vec::from_iter(base));
        let mut own = Anchor {
            pointer: inst.into(),
            offset: address.offset,
            count: None,
        };
        let unit = func
            .uses(inst)
            .map(|site| accessed_bytes(ctx, func, site))
            .min()
            .flatten()
            .map(|bytes| bytes as i64);
        // Counting from an anchor keeps that in a register, which a crowded block can spare only for a moment.
        let is_crowded = liveness.pressure(func.block_of(inst), RegisterClass::General) >= limit;
        let is_recent = |anchor: &Anchor| {
            let mut recent = std::iter::successors(Some(inst), |&later| func.prev_inst(later)).take(MAX_ANCHORS);
            recent.any(|earlier| anchor.pointer == earlier.into())
        };
        let price = |(place, anchor): (usize, &Anchor)| {
            let (unit, distance) = (unit?, address.offset.checked_sub(anchor.offset)?);
            let count = anchor
                .count
                .filter(|count| count.1 == unit && dom.is_available(func, count.0, inst))
                .map(|count| count.0);
            let cost = (distance / unit).unsigned_abs() + 1 + u64::from(count.is_none());
            let usable = distance % unit == 0
                && dom.is_available(func, anchor.pointer, inst)
                && (!is_crowded || is_recent(anchor));
            (usable && cost < u64::from(COSTS.add) + address.terms.len() as u64).then_some((
                cost,
                place,
                count,
                distance / unit,
                unit,
            ))
        };
        if let Some((_, place, count, steps, unit)) = anchors
            .iter()
            .enumerate()
            .rev()
            .take(MAX_ANCHORS)
            .filter_map(price)
            .min_by_key(|it| it.0)
        {
            let mut c = Cursor::before(func, ctx, inst);
            let from = count.unwrap_or_else(|| {
                let number = as_number(&mut c, anchors[place].pointer);
                c.binary_const(UDiv, number, unit.into())
            });
            // The anchor's own count is good only where this access is made, since that is what aligns it.
            anchors[place].count = Some((from, unit));
            let count = c.binary_const(Add, from, steps.into());
            let number = c.binary_const(Mul, count, unit.into());
            own.count = Some((count, unit));
            func.rewrite(inst, Op::Cast(CastOp::IntToPtr), Flags::empty(), &[number]);
            counted += 1;
        }
        anchors.push(own);
    }
    for &inst in &sums {
        if let (Op::PtrAdd { scale }, &[base, index]) = (func.op(inst), func.operands(inst))
            && !(base.is_constant() && index.is_constant())
        {
            let mut c = Cursor::before(func, ctx, inst);
            let (base, index) = (as_number(&mut c, base), c.resize(index, Type::I64, true));
            let offset = if scale == 1 {
                index
            } else {
                c.binary_const(Mul, index, scale.into())
            };
            let number = c.binary(Add, base, offset);
            func.rewrite(inst, Op::Cast(CastOp::IntToPtr), Flags::empty(), &[number]);
        }
    }
    sweep(ctx, func);
    // An address may now come from a neighbour or a start value that overflows where the address itself does not.
    for inst in func.all_insts().collect::<Vec<_>>() {
        func.set_flags(inst, func.flags(inst) - (Flags::NUW | Flags::NSW | Flags::INBOUNDS));
    }
    counted
}
