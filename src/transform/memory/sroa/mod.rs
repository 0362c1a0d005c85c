//! Scalar replacement of aggregates: splits stack slots by byte range, and promotes the pieces to SSA values.
//!
//! ```text
//! %pair = alloca { i32, i32 }
//! memcpy(%pair, %p, 8)                 %high = getelementptr i8, ptr %p, i64 4
//! %field = %pair + 4             =>    %v = load i32, ptr %high
//! %v = load i32, ptr %field
//! ```
//!
//! A slot qualifies when every use is a plain load, a plain store, a copy or fill of constant size, or a lifetime
//! marker, at a constant offset within it. Nothing else can then see its bytes. Loads through a phi or a select of
//! addresses first move to the arms, where that is safe. Bytes that are only ever copied stay in a smaller slot, unless
//! they fit a register. A load may so stand for a copy, and its parts are frozen where they are put together. A
//! `#dbg_declare` becomes a `#dbg_value` for each piece.
//!
//! A slot that is always accessed whole, as most are, skips the splitting. Promoting one takes time for its accesses
//! and the blocks where its definitions meet, not for the blocks in which it is live. Splitting is bounded by a
//! multiple of the function's size, and a chain of slots that hold each other's addresses is followed eight deep.

mod accesses;
mod bytes;
mod debug;
mod live;
mod pieces;
mod prepare;
mod promote;
mod rewrite;
mod selects;

use std::collections::VecDeque;

use rustc_hash::FxHashSet;

use self::accesses::Accesses;
use self::debug::Variables;
use self::pieces::Piece;
use self::promote::Promoter;
use crate::analysis::Scratch;
use crate::analysis::address::underlying_object;
use crate::ir::{Context, DomTree, Function, Inst, Op, SlotKind, Value};
use crate::pass::{FunctionPass, PassContext};

/// How often the slots that are left are tried again, after a slot that held an address was promoted.
const MAX_ROUNDS: usize = 8;
/// How many accesses splitting may examine or make for each instruction of the function. Further slots stay.
const WORK_PER_INST: usize = 32;

/// The pass `sroa`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Sroa {}

impl FunctionPass for Sroa {
    fn name(&self) -> &'static str {
        "sroa"
    }

    fn is_idempotent(&self) -> bool {
        true
    }

    fn run(&self, func: &mut Function, cx: &PassContext<'_>) {
        let is_fixed = |&inst: &Inst| {
            matches!(
                func.op(inst),
                Op::Alloca {
                    kind: SlotKind::Plain,
                    ..
                }
            ) && cx.ctx.as_u64(func.operand(inst, 0)).is_some()
        };
        let mut slots: Vec<Inst> = func.insts(func.entry()).filter(is_fixed).collect();
        if slots.is_empty() {
            return;
        }
        let mut memory = Scratch::<Memory>::take();
        let mut run = Run {
            cx,
            dom: None,
            variables: Variables::collect(cx.ctx, func),
            memory: &mut memory,
            budget: WORK_PER_INST * func.inst_count() + 1024,
            promoted: 0,
            split: 0,
            frees_address: false,
        };
        for _ in 0..MAX_ROUNDS {
            slots.retain(|&slot| !run.promote(func, slot));
            if std::mem::take(&mut run.frees_address) {
                slots.retain(|&slot| !run.promote(func, slot));
            }
            if slots.is_empty() {
                break;
            }
            slots = run.split_all(func, slots);
            if slots.is_empty() || !std::mem::take(&mut run.frees_address) {
                break;
            }
        }
        cx.count("slots promoted", run.promoted);
        cx.count("slots split", run.split);
    }
}

#[derive(Default)]
struct Memory {
    promoter: Promoter,
    accesses: Accesses,
    pieces: Vec<Piece>,
}

/// The work on one function, whose blocks and edges it never changes.
struct Run<'a> {
    cx: &'a PassContext<'a>,
    dom: Option<std::rc::Rc<DomTree>>,
    variables: Variables,
    memory: &'a mut Memory,
    budget: usize,
    promoted: usize,
    split: usize,
    /// Whether a slot has gone that held the address of another, which may now qualify.
    frees_address: bool,
}

enum Outcome {
    /// It is gone, and these slots hold the bytes that are only copied.
    Split(Vec<Inst>),
    /// It is only copied, and may yet learn its fields from the other end of a copy.
    Untyped,
    Kept,
}

impl Run<'_> {
    /// Promotes `slot` if it is always accessed whole.
    fn promote(&mut self, func: &mut Function, slot: Inst) -> bool {
        let (cx, promoter) = (self.cx, &mut self.memory.promoter);
        if !promoter.examine(cx.ctx, func, slot) {
            return false;
        }
        let dom = self.dom.get_or_insert_with(|| {
            promoter.start_function();
            cx.get::<DomTree>(func)
        });
        self.frees_address |= promoter
            .stored(func)
            .any(|value| slot_of(cx.ctx, func, value).is_some());
        promoter.promote(cx.ctx, func, dom, slot, &mut self.variables);
        self.promoted += 1;
        true
    }

    /// Splits what it can of `slots`, and gives those that are left.
    ///
    /// Slots with typed accesses go first, so that fields spread along copies, and a pointer is copied as a pointer.
    fn split_all(&mut self, func: &mut Function, slots: Vec<Inst>) -> Vec<Inst> {
        let mut ready = VecDeque::from(slots);
        let mut kept = Vec::new();
        // The slots that wait for their fields, as a stack and as a set. One that leaves the set stays on the stack.
        let mut untyped = Vec::new();
        let mut waiting = FxHashSet::default();
        let mut neighbours = Vec::new();
        loop {
            let last_chance = ready.is_empty();
            let Some(slot) = ready.pop_front().or_else(|| untyped.pop()) else {
                return kept;
            };
            if last_chance && !waiting.remove(&slot) {
                continue;
            }
            match self.split(func, slot, last_chance, &mut neighbours) {
                Outcome::Split(rest) => ready.extend(rest),
                Outcome::Untyped if !last_chance => {
                    waiting.insert(slot);
                    untyped.push(slot);
                }
                _ => kept.push(slot),
            }
            for neighbour in neighbours.drain(..) {
                if waiting.remove(&neighbour) {
                    ready.push_back(neighbour);
                }
            }
        }
    }

    fn split(&mut self, func: &mut Function, slot: Inst, last_chance: bool, neighbours: &mut Vec<Inst>) -> Outcome {
        let ctx = self.cx.ctx;
        let Memory { accesses, pieces, .. } = &mut *self.memory;
        let Some(size) = func.slot_size(ctx, slot).filter(|_| self.budget > 0) else {
            return Outcome::Kept;
        };
        let mut rest = Vec::new();
        let is_ready = prepare::gather(ctx, func, slot, size, accesses, &mut rest);
        self.budget = self.budget.saturating_sub(accesses.list.len());
        if !is_ready {
            if let Some(obstacle) = accesses.obstacle.or(accesses.merges.first().copied()) {
                self.cx.missed(func, obstacle, || {
                    format!("a slot of {size} bytes stays in memory: {}", why(func, obstacle))
                });
            }
            return Outcome::Kept;
        }
        let whole_as_int = last_chance && size <= 16 && self.cx.target.is_legal_int(8 * size as u32);
        let Some(work) = pieces::choose(ctx, &accesses.list, whole_as_int, pieces) else {
            return Outcome::Kept;
        };
        if matches!(pieces[..], [only] if only.ty.is_none() && only.len() == size) {
            return Outcome::Untyped;
        }
        if work > self.budget {
            return Outcome::Kept;
        }
        self.budget -= work;
        neighbours.extend(
            accesses
                .list
                .iter()
                .filter_map(|access| slot_of(ctx, func, access.far_end(func)?)),
        );
        let made = rewrite::split(ctx, func, slot, accesses, pieces, &mut self.variables);
        self.split += 1;
        for piece in made {
            if !self.promote(func, piece) {
                rest.push(piece);
            }
        }
        Outcome::Split(rest)
    }
}

/// The slot that `address` is plainly derived from.
fn slot_of(ctx: &Context, func: &Function, address: Value) -> Option<Inst> {
    underlying_object(ctx, func, address.as_inst()?.into())
        .as_inst()
        .filter(|&object| matches!(func.op(object), Op::Alloca { .. }))
}

/// What keeps a slot in memory, given the use that cannot be rewritten.
fn why(func: &Function, obstacle: Inst) -> &'static str {
    match func.op(obstacle) {
        Op::PtrAdd { .. } => "it is indexed by a variable",
        Op::Call(..) | Op::Invoke(_) => "its address is passed to a call",
        Op::Phi | Op::Select => "its address is merged with another",
        op if op.access().is_some_and(|access| !access.is_plain()) => "an access is volatile or atomic",
        Op::Load(_) => "an access lies outside it",
        Op::Store(_) => "its address is stored, or a store lies outside it",
        _ => "its address is used as a value",
    }
}
