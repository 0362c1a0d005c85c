//! The kinds of small loop that gain more, or less, from a repeated body than their size says.

use crate::analysis::address::underlying_object;
use crate::analysis::cost::CostModel;
use crate::analysis::frequency::BlockFrequency;
use crate::analysis::loops::{Loop, LoopInfo};
use crate::ir::{BinaryOp, Block, Context, Function, Inst, Op, Type};
use crate::pass::PassContext;
use crate::target::AddressMode;
use crate::transform::utils::dead::ends_in_unreachable;
use crate::transform::utils::loops::{data_behind, has_call};

/// The longest chain of phis that a loop is unrolled for.
const MAX_ROTATION: usize = 8;
/// How many recurrences of integers, side by side, keep a processor busy.
const MIN_DELAY: usize = 3;
/// The size and the blocks of the largest look-up with checks that is unrolled.
pub(super) const MAX_LOOK_UP_SIZE: u32 = 16;
const MAX_LOOK_UP_BLOCKS: usize = 4;

/// Whether most iterations call a function, beside which the counting takes no time. Unrolling still pays where it
/// may let a stack slot be split.
pub(super) fn is_mostly_calls(cx: &PassContext<'_>, func: &Function, loops: &LoopInfo, this: Loop) -> bool {
    let ctx = cx.ctx;
    let indexes_slot = |inst: Inst| match (func.op(inst), func.operands(inst)) {
        (Op::PtrAdd { .. }, &[base, index]) if !index.is_constant() || !loops.is_invariant(func, this, base) => {
            let object = func.definition(underlying_object(ctx, func, base));
            matches!(object, Some((Op::Alloca { .. }, _)))
        }
        _ => false,
    };
    if !has_call(ctx, func, loops, this) || loops.insts(func, this).any(indexes_slot) {
        return false;
    }
    let frequency = cx.get::<BlockFrequency>(func);
    let calls = loops.insts(func, this).filter(|&inst| func.calls_function(ctx, inst));
    let call_frequency: f64 = calls.map(|call| frequency.of(func.block_of(call))).sum();
    call_frequency > frequency.of(loops.header(this)) / 2.0
}

/// Whether a small loop looks up a table behind bounds checks, and carries nothing but its counter. No vector takes
/// that, and it waits for nothing but its own instructions to be fetched: at half the speed, where it straddles two
/// lines.
pub(super) fn is_checked_look_up(cx: &PassContext<'_>, func: &Function, loops: &LoopInfo, this: Loop) -> bool {
    let blocks = loops.blocks(this);
    let [checking @ .., _] = blocks else { return false };
    let is_check = |&block: &Block| func.succs(block).iter().any(|&succ| ends_in_unreachable(func, succ));
    if !(2..=MAX_LOOK_UP_BLOCKS).contains(&blocks.len())
        || !checking.iter().all(is_check)
        || func.phis(loops.header(this)).nth(1).is_some()
        || CostModel::new(cx).size_within(func, blocks, MAX_LOOK_UP_SIZE).is_none()
    {
        return false;
    }
    let is_indirect = |inst: Inst| {
        let address = func.accessed_address(inst).and_then(|address| func.definition(address));
        matches!(address, Some((Op::PtrAdd { .. }, &[_, index])) if data_behind(cx.ctx, func, loops, this, index).is_some())
    };
    let mut indirect = loops.insts(func, this).filter(|&inst| is_indirect(inst)).peekable();
    indirect.peek().is_some()
        && indirect.all(|inst| matches!(func.op(inst), Op::Load(_)))
        && !has_call(cx.ctx, func, loops, this)
}

/// A loop of one block that hands on a carry, as in a row of long arithmetic. The carry is quick, so counting and
/// branching take a large share of its time.
#[derive(Clone, Copy)]
pub(super) enum LongArithmetic {
    /// The carry is the upper half of a sum. Most of the size is extensions and halves, which become no code.
    DoubleWords,
    /// The carry is a flag, which has to be saved around each test of the counter.
    CarryFlag,
}

impl LongArithmetic {
    pub fn of(func: &Function, loops: &LoopInfo, this: Loop) -> Option<Self> {
        let &[block] = loops.blocks(this) else { return None };
        let adds_double_words = |inst| func.op(inst) == Op::Binary(BinaryOp::Add) && func.ty(inst) == Type::I128;
        let is_carry_flag = |phi: Inst| {
            let next = func.phi_value(phi, block).and_then(|next| func.definition(next));
            let Some((Op::ExtractValue, &[pair, ..])) = next else {
                return false;
            };
            func.ty(phi) == Type::I8 && func.users(phi).any(|user| pair == user.into())
        };
        if func.body(block).any(adds_double_words) {
            Some(Self::DoubleWords)
        } else {
            func.phis(block).any(is_carry_flag).then_some(Self::CarryFlag)
        }
    }

    /// How many iterations are worth having in one body.
    pub fn factor(self) -> usize {
        match self {
            Self::DoubleWords => 2,
            Self::CarryFlag => 4,
        }
    }
}

/// How many addresses of a loop are addressing modes, if it gains much by branching less. So does one block that
/// carries nothing but its counter, and so waits for nothing, and a filter, which jumps twice for each element that it
/// skips.
pub(super) fn folded_addresses(cx: &PassContext<'_>, func: &Function, loops: &LoopInfo, this: Loop) -> usize {
    let gains = match *loops.blocks(this) {
        [header] => func.phis(header).nth(1).is_none(),
        [header, _, latch] => func.succs(header).contains(&latch) && func.phis(header).nth(2).is_none(),
        _ => false,
    };
    // A store to a computed place may be what the next iteration waits for.
    let scatters = |inst: Inst| {
        let Some((Op::PtrAdd { .. }, &[_, index])) = func.accessed_address(inst).and_then(|it| func.definition(it))
        else {
            return false;
        };
        matches!(func.op(inst), Op::Store(_)) && func.definition(index).is_some_and(|(op, _)| op != Op::Phi)
    };
    if !gains || loops.insts(func, this).any(scatters) {
        return 0;
    }
    let is_folded = |&inst: &Inst| {
        let (Op::PtrAdd { scale }, Some(site)) = (func.op(inst), func.single_use(inst)) else {
            return false;
        };
        let mode = AddressMode {
            scale: scale.into(),
            ..AddressMode::default()
        };
        !func.operand(inst, 1).is_constant()
            && func.accessed_address(site.user) == Some(inst.into())
            && cx.target.is_legal_address(mode, scale.into())
    };
    loops.insts(func, this).filter(is_folded).count()
}

/// Whether a loop stores vectors already. Its trips are then few for the work that it does, as in a vectorised one.
pub(super) fn moves_vectors(ctx: &Context, func: &Function, loops: &LoopInfo, this: Loop) -> bool {
    let mut stores = loops
        .insts(func, this)
        .filter(|&inst| matches!(func.op(inst), Op::Store(_)));
    stores.any(|store| func.type_of(ctx, func.operand(store, 0)).is_vector())
}

/// A chain of phis that each take the value of the next.
pub(super) struct Rotation {
    pub length: usize,
    /// Whether it holds several integers, of which only the oldest is computed with. The loop then has as many
    /// recurrences side by side, so it waits for none of them, and gains by branching less.
    pub is_delay: bool,
}

/// The longest chain of phis, where there is one of at least two.
pub(super) fn rotation(func: &Function, loops: &LoopInfo, this: Loop) -> Option<Rotation> {
    let (header, latch) = (loops.header(this), loops.latch(func, this)?);
    let newer = |&phi: &Inst| {
        let is_other_phi = |&inst: &Inst| inst != phi && func.op(inst) == Op::Phi && func.block_of(inst) == header;
        func.phi_value(phi, latch)?.as_inst().filter(is_other_phi)
    };
    let chain_from = |phi| std::iter::successors(Some(phi), newer).take(MAX_ROTATION + 1);
    let oldest = func.phis(header).max_by_key(|&phi| chain_from(phi).count())?;
    let length = chain_from(oldest).count();
    let is_only_handed_on = |phi: Inst| func.users(phi).all(|user| func.op(user) == Op::Phi);
    let is_delay = length >= MIN_DELAY && func.ty(oldest).is_int() && chain_from(oldest).skip(1).all(is_only_handed_on);
    (2..=MAX_ROTATION)
        .contains(&length)
        .then_some(Rotation { length, is_delay })
}
