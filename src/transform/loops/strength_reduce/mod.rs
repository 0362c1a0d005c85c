//! `strength-reduce`: steps a pointer through a loop, in place of working an address out in each iteration.
//!
//! ```text
//! for (i = 0; i < n; i++)                 for (i = 0, p = &a[j]; i < n; i++, p += width)
//!   sum += a[i * width + j];       =>       sum += *p;
//! ```
//!
//! LLVM's back end does this for itself, and other passes see less in the result, so it is for Cranelift and runs last.
//!
//! Accesses at constant distances from each other share one pointer. It starts at a copy of the first one's address
//! computation, made in the preheader from the values of the first iteration. The copy has no flags, and the access runs
//! in every iteration that goes round, so the pointer is the address wherever that was not poison.
//!
//! It also makes a latch test the next value of an induction variable, in place of the old one.

mod exit_test;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use self::exit_test::ExitTest;
use crate::analysis::loops::{Loop, LoopInfo};
use crate::analysis::scev::{Recurrence, Scev};
use crate::ir::{BinaryOp, CastOp, Cursor, DomTree, Flags, Function, Inst, Op, Position, Type, Use, Value};
use crate::pass::{FunctionPass, PassContext};
use crate::target::AddressMode;
use crate::transform::utils::dead::erase_if_dead;
use crate::transform::utils::loops::{Expander, Form, canonicalize, loops_of};

/// The most pointers that one loop gains. Each takes a register.
const POINTER_BUDGET: usize = 4;
/// The most groups of accesses that are told apart in one loop.
const GROUP_BUDGET: usize = 16;
/// The most instructions in the computation of one address, and of one step.
const SIZE_BUDGET: usize = 12;
/// What stepping a pointer costs, in simple operations, and what a multiplication does.
const STEP_COST: u32 = 1;
const MULTIPLY_COST: u32 = 3;

/// The `strength-reduce` pass.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct StrengthReduce {}

impl FunctionPass for StrengthReduce {
    fn name(&self) -> &'static str {
        "strength-reduce"
    }

    fn run(&self, func: &mut Function, cx: &PassContext<'_>) {
        let Some(loops) = loops_of(func, cx) else { return };
        let mut costly_headers = FxHashSet::default();
        for this in loops.inner_first().filter(|&this| loops.is_innermost(this)) {
            if ExitTest::of(cx.ctx, func, &loops, this).is_some()
                || candidates(cx, func, &loops, this)
                    .iter()
                    .any(|access| access.cost() > 0)
            {
                costly_headers.insert(loops.header(this));
            }
        }
        if costly_headers.is_empty() {
            return;
        }
        let is_costly = |loops: &LoopInfo, this| costly_headers.contains(&loops.header(this));
        let loops = canonicalize(func, cx, Form::PREHEADER, |_, loops, this| is_costly(loops, this));
        let mut scev = Scev::new(func, cx);
        let mut replaced = Vec::new();
        for this in loops.inner_first().filter(|&this| is_costly(&loops, this)) {
            if loops.preheader(func, this).is_none() {
                continue;
            }
            let accesses = candidates(cx, func, &loops, this);
            for group in paying_groups(func, &mut scev, this, accesses) {
                replaced.extend(group.members.iter().map(|member| member.access.address));
                step_pointer(cx, func, &scev, this, &group);
                cx.count("pointers stepped", 1);
            }
            if let Some(test) = ExitTest::of(cx.ctx, func, &loops, this)
                && test.keeps_outcome(cx.ctx, func, &mut scev)
            {
                test.test_next_value(cx.ctx, func, &loops, this);
                cx.count("exit tests moved", 1);
            }
        }
        // Expressions name values, so nothing is erased while they are in use.
        for address in replaced {
            erase_if_dead(cx.ctx, func, address);
        }
    }
}

/// A load or a store whose address is arithmetic on its loop's phis and invariants.
struct Access {
    site: Use,
    address: Inst,
    /// That arithmetic, each instruction after its operands.
    terms: SmallVec<[Term; 4]>,
}

#[derive(Clone, Copy)]
struct Term {
    inst: Inst,
    /// What is saved once no address needs it.
    cost: u32,
}

impl Access {
    fn cost(&self) -> u32 {
        self.terms.iter().map(|term| term.cost).sum()
    }
}

/// Accesses that one pointer can serve.
struct Group {
    /// That of the first member.
    recurrence: Recurrence,
    members: Vec<Member>,
}

struct Member {
    access: Access,
    /// In bytes, from the first member.
    distance: i64,
}

/// The accesses that run in each iteration of an innermost loop with one latch, where that loop calls nothing.
fn candidates(cx: &PassContext<'_>, func: &Function, loops: &LoopInfo, this: Loop) -> Vec<Access> {
    let Some(latch) = loops.latch(func, this) else {
        return Vec::new();
    };
    let dominators = cx.get::<DomTree>(func);
    let mut accesses = Vec::new();
    for user in loops.insts(func, this) {
        let (index, accessed) = match func.op(user) {
            Op::Load(_) => (0, func.ty(user)),
            Op::Store(_) => (1, func.type_of(cx.ctx, func.operand(user, 0))),
            // Few registers outlast a call, and beside it an address costs little.
            _ if func.calls_function(cx.ctx, user) => return Vec::new(),
            _ => continue,
        };
        if let Some(address) = func.operand(user, index).as_inst()
            && func.ty(address) == Type::PTR
            && dominators.dominates(func.block_of(user), latch)
            && let Some(arithmetic) = arithmetic_of(func, loops, this, address)
        {
            let bytes = cx.ctx.alloc_size(accessed).unwrap_or(1);
            accesses.push(Access {
                site: Use { user, index },
                address,
                terms: price(cx, func, address, bytes, &arithmetic),
            });
        }
    }
    accesses
}

fn is_arithmetic(op: Op) -> bool {
    use BinaryOp::{Add, Mul, Or, Shl, Sub};
    matches!(
        op,
        Op::PtrAdd { .. }
            | Op::Binary(Add | Sub | Mul | Shl | Or)
            | Op::Cast(CastOp::SExt | CastOp::ZExt | CastOp::Trunc)
    )
}

/// The loop's instructions that lead from its header's phis to `address`, each after its operands. None if one of them
/// is not arithmetic, or if there are too many.
fn arithmetic_of(func: &Function, loops: &LoopInfo, this: Loop, address: Inst) -> Option<SmallVec<[Inst; 4]>> {
    let is_given = |inst: Inst| {
        let is_header_phi = func.op(inst) == Op::Phi && func.block_of(inst) == loops.header(this);
        is_header_phi || loops.is_invariant(func, this, inst.into())
    };
    let mut done = SmallVec::<[Inst; 4]>::new();
    let mut path = SmallVec::<[Inst; 4]>::new();
    if !is_given(address) {
        path.push(address);
    }
    while let Some(&inst) = path.last() {
        if !is_arithmetic(func.op(inst)) || done.len() + path.len() > SIZE_BUDGET {
            return None;
        }
        let mut operands = func.operands(inst).iter().filter_map(|operand| operand.as_inst());
        match operands.find(|&operand| !is_given(operand) && !done.contains(&operand)) {
            Some(operand) => path.push(operand),
            None => done.extend(path.pop()),
        }
    }
    Some(done)
}

/// What each instruction of an address costs beyond the machine's addressing mode for an access of so many bytes.
fn price(cx: &PassContext<'_>, func: &Function, address: Inst, bytes: u64, arithmetic: &[Inst]) -> SmallVec<[Term; 4]> {
    let mut absorbed = SmallVec::<[Inst; 4]>::new();
    let mut mode = AddressMode::default();
    let mut pointer = Value::from(address);
    while let Some(inst) = pointer.as_inst().filter(|inst| arithmetic.contains(inst))
        && let (Op::PtrAdd { scale }, &[base, index]) = (func.op(inst), func.operands(inst))
    {
        match cx.ctx.as_i64(index) {
            Some(steps) => mode.offset = mode.offset.wrapping_add(steps.wrapping_mul(scale.into())),
            None if mode.scale == 0 => mode.scale = scale.into(),
            None => break,
        }
        if !cx.target.is_legal_address(mode, bytes) {
            break;
        }
        absorbed.push(inst);
        pointer = base;
    }
    let term = |&inst: &Inst| {
        let cost = match func.op(inst) {
            _ if absorbed.contains(&inst) || !serves_only_addresses(func, inst) => 0,
            Op::Binary(BinaryOp::Mul) => MULTIPLY_COST,
            Op::PtrAdd { scale } if func.operand(inst, 1).is_constant() || scale == 1 => 1,
            Op::PtrAdd { scale } if scale.is_power_of_two() => 2,
            Op::PtrAdd { .. } => MULTIPLY_COST,
            Op::Cast(CastOp::Trunc) => 0,
            _ => 1,
        };
        Term { inst, cost }
    };
    arithmetic.iter().map(term).collect()
}

/// Whether each user is an access through `inst`, or arithmetic that does not step a phi. It looks no further than that.
fn serves_only_addresses(func: &Function, inst: Inst) -> bool {
    func.uses(inst).take(GROUP_BUDGET).all(|site| match func.op(site.user) {
        Op::Load(_) => true,
        Op::Store(_) => site.index == 1,
        op => is_arithmetic(op),
    })
}

/// The groups that save more than their pointers cost, the best first.
fn paying_groups(func: &Function, scev: &mut Scev<'_>, this: Loop, accesses: Vec<Access>) -> Vec<Group> {
    let mut groups: Vec<Group> = Vec::new();
    for access in accesses {
        let Some(recurrence) = scev.recurrence_of(func, access.address.into(), this) else {
            continue;
        };
        if scev.as_constant(recurrence.step) == Some(0) || scev.size(recurrence.step) as usize > SIZE_BUDGET {
            continue;
        }
        let neighbour = groups.iter().enumerate().find_map(|(position, group)| {
            let distance = scev.distance(recurrence.start, group.recurrence.start)?;
            (group.recurrence.step == recurrence.step).then_some((position, distance))
        });
        match neighbour {
            Some((position, distance)) => groups[position].members.push(Member { access, distance }),
            None if groups.len() < GROUP_BUDGET => groups.push(Group {
                recurrence,
                members: vec![Member { access, distance: 0 }],
            }),
            None => {}
        }
    }
    groups.retain(|group| group.saving() > STEP_COST);
    groups.sort_by_cached_key(|group| std::cmp::Reverse(group.saving()));
    groups.truncate(POINTER_BUDGET);
    groups
}

impl Group {
    fn saving(&self) -> u32 {
        let mut costs = FxHashMap::default();
        for term in self.members.iter().flat_map(|member| &member.access.terms) {
            let cost = costs.entry(term.inst).or_insert(0);
            *cost = term.cost.max(*cost);
        }
        costs.values().sum()
    }
}

fn step_pointer(cx: &PassContext<'_>, func: &mut Function, scev: &Scev<'_>, this: Loop, group: &Group) {
    let (ctx, loops) = (cx.ctx, scev.loops());
    let header = loops.header(this);
    let preheader = loops.preheader(func, this).expect("the caller has looked");
    let latch = loops.latch(func, this).expect("only such loops have candidates");
    let entry = usize::from(func.preds(header)[0] != preheader);

    let mut cursor = Cursor::new(func, ctx, Position::End(preheader));
    let mut first_values = FxHashMap::default();
    let leader = &group.members[0].access;
    let first_value = |func: &Function, copies: &FxHashMap<Inst, Value>, value: Value| match value.as_inst() {
        Some(inst) if let Some(&copy) = copies.get(&inst) => copy,
        Some(phi) if func.block_of(phi) == header => func.operand(phi, entry),
        _ => value,
    };
    for &Term { inst, .. } in &leader.terms {
        let func = &*cursor.func;
        let operands = func.operands(inst).iter();
        let operands: SmallVec<[Value; 2]> = operands.map(|&value| first_value(func, &first_values, value)).collect();
        let copy = cursor.insert(func.op(inst), Flags::empty(), func.ty(inst), &operands);
        first_values.insert(inst, Value::from(copy));
    }
    let start = first_value(cursor.func, &first_values, leader.address.into());
    let step = Expander::new(cursor).integer(scev, group.recurrence.step);

    let pointer = func.add_phi(header, Type::PTR);
    let next = Cursor::new(func, ctx, Position::End(latch)).ptr_add(pointer.into(), step, 1, Flags::empty());
    func.set_operand(pointer, entry, start);
    func.set_operand(pointer, 1 - entry, next);
    for Member { access, distance } in &group.members {
        let Use { user, index } = access.site;
        let address = Cursor::before(func, ctx, user).ptr_offset(pointer.into(), *distance, Flags::empty());
        func.set_operand(user, index, address);
    }
}
