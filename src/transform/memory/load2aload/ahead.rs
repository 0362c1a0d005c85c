//! Issues a loop's loads one iteration ahead.
//!
//! ```text
//! loop: v = load a[i]            first = load (0 < n ? &a[0] : null)
//!       use v               =>   loop: v = phi first, next;  use v
//!                                      next = load (i + 1 < n ? &a[i + 1] : null)
//! ```
//!
//! The load must run in every iteration, and its address and the exit tests on the way to it must be plain arithmetic
//! on the header's phis. The tests guard the address, so only what the loop would have read is read. The value stays
//! pending across the back edge only if the next load is issued after the phi's last use, so a phi that is needed
//! for longer is copied first.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use super::model::{Model, Price, Role, Slice, guard, is_arithmetic};
use crate::analysis::alias::{AliasAnalysis, Location};
use crate::analysis::liveness::Liveness;
use crate::analysis::loops::{Loop, LoopInfo};
use crate::analysis::motion::{always_continues, is_safe_to_speculate};
use crate::ir::{BinaryOp, Block, CastOp, Context, Cursor, DomTree, Flags, Function, Inst, Op, Position, Value};
use crate::target::RegisterClass;
use crate::transform::utils::clone::{CloneMap, clone_inst};
use crate::transform::utils::dead::erase_if_dead;
use crate::transform::utils::edges::split_preds;

/// The most instructions in a loop that is considered. A longer one has work enough to hide its loads.
const MAX_LOOP_INSTS: usize = 200;
/// The most exits, each of which adds a guard.
const MAX_EXITS: usize = 3;
/// In how many iterations the gain must repay the load that the last one issues in vain.
const BREAK_EVEN_TRIPS: u32 = 3;

/// An exit test, and the successor of its branch that stays in the loop.
#[derive(Clone, Copy)]
struct Test {
    block: Block,
    condition: Value,
    stays: usize,
}

/// The way through a loop that every iteration takes.
struct Course<'a> {
    dom: &'a DomTree,
    loops: &'a LoopInfo,
    this: Loop,
    header: Block,
    latch: Block,
    /// In the order in which an iteration meets them.
    tests: SmallVec<[Test; MAX_EXITS]>,
}

struct Plan {
    load: Inst,
    price: Price,
    /// Whether it is issued where the load stood, and not at the end of the iteration.
    in_place: bool,
    /// The tests between the issue and the back edge, and those between the header and the load.
    tests: [SmallVec<[Test; MAX_EXITS]>; 2],
    /// What computes the address and the second kind of test from the header's phis.
    slice: Slice,
    /// The values of this iteration that the issue needs.
    inputs: SmallVec<[Value; 4]>,
    /// The work between the issue and the next iteration's use.
    gap: u32,
}

pub(super) fn run(func: &mut Function, model: &mut Model<'_>) {
    let cx = model.cx;
    let (dom, loops) = (cx.get::<DomTree>(func), cx.get::<LoopInfo>(func));
    if loops.is_empty() || loops.is_irreducible() {
        return;
    }
    let (liveness, alias) = (cx.get::<Liveness>(func), cx.get::<AliasAnalysis>(func));
    for this in loops.inner_first().filter(|&this| loops.is_innermost(this)) {
        let Some(course) = Course::of(func, model, &dom, &loops, this) else {
            continue;
        };
        let insts: Vec<Inst> = loops.blocks(this).iter().flat_map(|&block| func.body(block)).collect();
        let pressure = loops
            .blocks(this)
            .iter()
            .map(|&block| liveness.pressure(block, RegisterClass::General))
            .max();
        let mut plans: Vec<Plan> = insts
            .iter()
            .filter_map(|&load| course.plan(func, model, &alias, &insts, load))
            .collect();
        // Each load holds a register all round the loop, and its address needs another for a moment.
        plans.truncate(
            model
                .limit
                .saturating_sub(pressure.unwrap_or_default().saturating_add(2)) as usize,
        );
        if plans.is_empty() {
            continue;
        }
        if !course.pays(func, model, &plans) {
            cx.missed(func, plans[0].load, || {
                "issuing it an iteration ahead would cost more than it saves".to_owned()
            });
        } else if let Some(preheader) = course.preheader(func) {
            cx.count("loads issued an iteration ahead", plans.len());
            course.apply(func, model, preheader, &plans);
        }
    }
}

impl<'a> Course<'a> {
    fn of(func: &Function, model: &Model<'_>, dom: &'a DomTree, loops: &'a LoopInfo, this: Loop) -> Option<Self> {
        let latch = loops.latch(func, this)?;
        let mut insts = loops
            .blocks(this)
            .iter()
            .flat_map(|&block| func.insts(block))
            .enumerate();
        insts
            .all(|(count, inst)| count < MAX_LOOP_INSTS && always_continues(model.cx.ctx, func, inst))
            .then_some(())?;
        let mut tests = SmallVec::new();
        for edge in loops.exit_edges(func, this) {
            let branch = func.terminator(edge.from);
            (func.op(branch) == Op::Branch && dom.dominates(edge.from, latch) && tests.len() < MAX_EXITS)
                .then_some(())?;
            tests.push(Test {
                block: edge.from,
                condition: func.operand(branch, 0),
                stays: 1 - edge.index,
            });
        }
        tests.sort_by_key(|test: &Test| dom.depth(test.block));
        let ends_plainly = matches!(func.op(func.terminator(latch)), Op::Jump | Op::Branch);
        ends_plainly.then_some(Self {
            dom,
            loops,
            this,
            header: loops.header(this),
            latch,
            tests,
        })
    }

    fn contains(&self, func: &Function, inst: Inst) -> bool {
        self.loops.contains(self.this, func.block_of(inst))
    }

    fn is_header_phi(&self, func: &Function, inst: Inst) -> bool {
        func.op(inst) == Op::Phi && func.block_of(inst) == self.header
    }

    /// The work of `insts` that every iteration does, and half of the rest.
    fn usual_work(&self, func: &Function, model: &Model<'_>, insts: impl Iterator<Item = Inst>) -> u32 {
        let doubled = |inst: Inst| {
            let block = func.block_of(inst);
            let stay = func
                .succs(block)
                .iter()
                .find(|&&succ| self.loops.contains(self.this, succ));
            let edge = stay
                .filter(|_| func.op(inst).is_terminator())
                .map_or(0, |&succ| model.edge_work(func, block, succ));
            (model.work(func, inst) + edge) * if self.dom.dominates(block, self.latch) { 2 } else { 1 }
        };
        insts.map(doubled).sum::<u32>() / 2
    }

    fn plan(
        &self,
        func: &Function,
        model: &Model<'_>,
        alias: &AliasAnalysis,
        insts: &[Inst],
        load: Inst,
    ) -> Option<Plan> {
        let (ctx, home) = (model.cx.ctx, func.block_of(load));
        let price = model
            .price(func, load)
            .filter(|_| self.dom.dominates(home, self.latch) && func.is_used(load))?;
        let is_safe = is_safe_to_speculate(ctx, func, load);
        (is_safe || model.cx.target.null_is_readable()).then_some(())?;
        let (before, after): (SmallVec<[Test; MAX_EXITS]>, SmallVec<[Test; MAX_EXITS]>) = self
            .tests
            .iter()
            .copied()
            .filter(|_| !is_safe)
            .partition(|test| test.block != home && self.dom.dominates(test.block, home));
        let roots: SmallVec<[Value; 4]> = before
            .iter()
            .map(|test: &Test| test.condition)
            .chain([func.operand(load, 0)])
            .collect();
        let slice = model.slice(func, &roots, |inst| {
            !self.contains(func, inst) || self.is_header_phi(func, inst)
        })?;
        let phis = slice
            .iter()
            .flat_map(|&inst| func.operands(inst))
            .chain(&roots)
            .filter_map(|value| value.as_inst());
        let next: SmallVec<[Value; 4]> = phis
            .filter(|&inst| self.is_header_phi(func, inst))
            .filter_map(|phi| func.phi_value(phi, self.latch))
            .collect();

        let (location, varies) = (Location::of(ctx, func, load)?, |inst| self.contains(func, inst));
        let query = alias.across_iterations(ctx, func, &varies);
        let writes = |&inst: &Inst| func.op(inst).may_touch_memory() && query.mod_ref(inst, location).writes();
        let (earlier, later) = insts.split_at(insts.iter().position(|&inst| inst == load)?);
        if earlier.iter().any(writes) {
            return None;
        }
        let inputs: SmallVec<[Value; 4]> = next
            .iter()
            .copied()
            .chain(after.iter().map(|test| test.condition))
            .collect();
        // An input that is computed from a load of this iteration comes no sooner than that does.
        let is_early = |inst: Inst| {
            !self.contains(func, inst) || func.op(inst) == Op::Phi && self.dom.dominates(func.block_of(inst), home)
        };
        let whole = self.usual_work(func, model, insts.iter().copied());
        let fits = whole <= model.options.max_distance && !later.iter().any(writes);
        if fits && model.slice(func, &inputs, is_early).is_some() {
            return Some(Plan {
                load,
                price,
                in_place: true,
                tests: [after, before],
                slice,
                inputs,
                gap: whole,
            });
        }
        let last_test: SmallVec<[Test; MAX_EXITS]> =
            after.iter().copied().filter(|test| test.block == self.latch).collect();
        let inputs: SmallVec<[Value; 4]> = next
            .iter()
            .copied()
            .chain(last_test.iter().map(|test| test.condition))
            .collect();
        let feeding = model.slice(func, &inputs, |inst| {
            func.block_of(inst) != self.latch || func.op(inst) == Op::Phi
        })?;
        let passed = func
            .insts_rev(self.latch)
            .take_while(|inst| !writes(inst) && !func.operands(*inst).contains(&load.into()));
        let gap = self.usual_work(
            func,
            model,
            passed
                .chain(earlier.iter().copied())
                .filter(|inst| !feeding.contains(inst) && !slice.contains(inst)),
        );
        Some(Plan {
            load,
            price,
            in_place: false,
            tests: [last_test, before],
            slice,
            inputs,
            gap,
        })
    }

    fn pays(&self, func: &Function, model: &Model<'_>, plans: &[Plan]) -> bool {
        let (mut copied, mut dependent) = (Vec::<Inst>::new(), SecondaryMap::<Inst, bool>::new());
        for plan in plans {
            copied.extend(
                plan.slice
                    .iter()
                    .copied()
                    .filter(|inst| !copied.contains(inst))
                    .collect::<Slice>(),
            );
            dependent[plan.load] = true;
        }
        // What only the loads use is moved rather than copied.
        let mut moved = dependent.clone();
        for &inst in copied.iter().rev() {
            moved[inst] = func.users(inst).all(|user| moved[user]);
        }
        let guards: u32 = plans
            .iter()
            .map(|plan| (plan.tests[0].len() + plan.tests[1].len()) as u32 + plan.price.issue)
            .sum();
        let overhead = guards + model.work_of(func, copied.iter().copied().filter(|&inst| !moved[inst]));
        let (home, price) = (func.block_of(plans[0].load), plans[0].price);
        let is_filler = |&inst: &Inst| {
            dependent[inst] |= func
                .operands(inst)
                .iter()
                .any(|value| value.as_inst().is_some_and(|def| dependent[def]));
            !dependent[inst] && !copied.contains(&inst) && !func.op(inst).is_terminator()
        };
        let filler = model.work_of(func, func.body(home).filter(is_filler));
        let overlapped = price.with_gap(filler) - price.issue;
        let wait_now = if plans.len() > 1 {
            price.latency.saturating_sub(filler)
        } else {
            overlapped
        };
        let gap = plans
            .iter()
            .map(|plan| if plan.in_place { plan.gap + overhead } else { plan.gap })
            .min()
            .unwrap_or_default();
        let gain = wait_now.saturating_sub(price.latency.saturating_sub(gap) + overhead);
        gain * BREAK_EVEN_TRIPS > guards + model.work_of(func, copied) + price.latency.saturating_sub(price.plain)
    }

    fn preheader(&self, func: &mut Function) -> Option<Block> {
        let entries = (0..func.preds(self.header).len()).map(|index| func.pred_edge(self.header, index));
        let entries: Vec<_> = entries.filter(|edge| edge.from != self.latch).collect();
        match entries[..] {
            [edge] if func.op(func.terminator(edge.from)) == Op::Jump => Some(edge.from),
            _ => split_preds(func, self.header, &entries),
        }
    }

    /// What the next iteration's load is issued before, and whether the phi is still needed after that.
    fn issue_point(&self, func: &Function, model: &Model<'_>, plan: &Plan, is_alone: bool) -> (Inst, bool) {
        let (home, readers) = (func.block_of(plan.load), model.readers(func, plan.load));
        let is_plain = |inst| func.op(inst) != Op::Phi && !func.op(inst).is_terminator();
        match readers[..] {
            [only] if plan.in_place && is_alone && func.block_of(only.user) == home && is_plain(only.user) => {
                // The issue may need the arithmetic that follows, which then cannot be its anchor.
                let mut later = std::iter::successors(func.next_inst(only.user), |&inst| func.next_inst(inst));
                (
                    later
                        .find(|&inst| !is_arithmetic(model.cx.ctx, func, inst))
                        .unwrap_or(func.terminator(home)),
                    false,
                )
            }
            _ if plan.in_place => (plan.load, true),
            _ => {
                let is_done = readers
                    .iter()
                    .all(|site| self.contains(func, site.user) && is_plain(site.user));
                (func.terminator(self.latch), !is_done)
            }
        }
    }

    fn apply(&self, func: &mut Function, model: &mut Model<'_>, preheader: Block, plans: &[Plan]) {
        let ctx = model.cx.ctx;
        let entering = |func: &Function, from: Block| {
            let mut map = CloneMap::default();
            map.values.extend(
                func.phis(self.header)
                    .filter_map(|phi| Some((Value::from(phi), func.phi_value(phi, from)?))),
            );
            map
        };
        let (mut first, mut next) = (entering(func, preheader), entering(func, self.latch));
        let mut addresses = Vec::new();
        // Those in place come first and in order, so each copy of a computation precedes all who share it.
        for plan in plans
            .iter()
            .filter(|plan| plan.in_place)
            .chain(plans.iter().filter(|plan| !plan.in_place))
        {
            let (load, ty) = (plan.load, func.ty(plan.load));
            let (anchor, needs_copy) = self.issue_point(func, model, plan, plans.len() == 1);
            let phi = func.add_phi(self.header, plan.price.ty);
            let mut c = Cursor::before(func, ctx, load);
            let copy = if needs_copy {
                c.binary_const(BinaryOp::UDiv, phi.into(), 1)
            } else {
                phi.into()
            };
            let value = c.cast(CastOp::IntToPtr, copy, ty);
            let is_there = |inst: Inst| !self.contains(func, inst) || self.dom.inst_dominates(func, inst, anchor);
            for inst in model
                .slice(func, &plan.inputs, is_there)
                .expect("the plan found these inputs to be arithmetic")
            {
                func.move_to(inst, Position::Before(anchor));
                func.drop_guarded_promises(ctx, inst);
            }
            let early = issue(func, model, plan, func.terminator(preheader), &mut first, &[]);
            let late = issue(func, model, plan, anchor, &mut next, &plan.tests[0]);
            let incoming: Vec<Value> = func
                .preds(self.header)
                .iter()
                .map(|&pred| if pred == preheader { early } else { late }.into())
                .collect();
            func.set_operands(phi, &incoming);
            (model.roles[early], model.roles[late]) = (Role::Ahead(phi), Role::Ahead(phi));
            model
                .cx
                .applied(func, load, || "is issued an iteration ahead".to_owned());
            addresses.push(func.operand(load, 0));
            func.replace(load, value);
        }
        for address in addresses {
            erase_if_dead(ctx, func, address);
        }
    }
}

/// Puts before `anchor` the load of the iteration whose phis `map` gives, guarded by the tests on the way there.
fn issue(
    func: &mut Function,
    model: &Model<'_>,
    plan: &Plan,
    anchor: Inst,
    map: &mut CloneMap,
    pending: &[Test],
) -> Inst {
    let ctx = model.cx.ctx;
    for &inst in &plan.slice {
        if !map.values.contains_key(&inst.into()) {
            let copy = clone_inst(ctx, func, inst, Position::Before(anchor), map);
            func.drop_guarded_promises(ctx, copy);
            if let Some(simpler) = folded(ctx, func, copy) {
                map.values.insert(inst.into(), simpler);
                func.replace(copy, simpler);
            }
        }
    }
    let (op, address, location) = (
        func.op(plan.load),
        map.value(func.operand(plan.load, 0)),
        func.location(plan.load),
    );
    let mut c = Cursor {
        func,
        ctx,
        position: Position::Before(anchor),
        location,
    };
    // The first test is outermost, since the later ones may be poison where it fails.
    let tests = pending.iter().map(|test| (test.condition, test.stays));
    let tests = tests.chain(plan.tests[1].iter().map(|test| (map.value(test.condition), test.stays)));
    let open = tests
        .rev()
        .filter(|&(condition, stays)| condition != Value::from(stays == 0));
    let guarded = open.fold(address, |address, (condition, stays)| {
        guard(&mut c, condition, stays, address)
    });
    c.insert(op, Flags::empty(), plan.price.ty, &[guarded])
}

/// What a copy comes to now that some of its operands are constants, as a counter's first value often is.
fn folded(ctx: &Context, func: &Function, inst: Inst) -> Option<Value> {
    match (func.op(inst), func.operands(inst)) {
        (Op::PtrAdd { .. } | Op::Binary(BinaryOp::Add), &[other, zero])
        | (Op::Binary(BinaryOp::Add), &[zero, other])
            if ctx.is_zero(zero) =>
        {
            Some(other)
        }
        (op, operands) => func.fold(ctx, op, func.flags(inst), func.ty(inst), operands),
    }
}
