//! A quick look that passes the commonest instructions: plain operations and direct calls, whose operands are clearly there.
//!
//! It gives no reasons, and leaves to the full checks whatever it is not sure of. So it may pass only what they would,
//! which builds with debug assertions confirm for each instruction.

use super::calls::SoundCalls;
use super::constants::ConstantChecker;
use super::places::Body;
use crate::ir::{AtomicOrdering, Block, CastOp, Function, Inst, Op, TailKind, Type, Value};

pub(super) struct QuickCheck<'a> {
    body: &'a Body<'a>,
    func: &'a Function,
    entry: Block,
    /// Without a personality a landing pad is a finding of its own, so the edges that lead to one do not matter.
    has_personality: bool,
}

/// Where an operand is used: in a block, after the instructions whose sequence numbers are below this one.
#[derive(Clone, Copy)]
pub(super) struct Point {
    block: Block,
    sequence: u64,
}

impl Point {
    #[inline(always)]
    pub fn before(func: &Function, block: Block, inst: Inst) -> Self {
        Self {
            block,
            sequence: func.sequence(inst),
        }
    }

    fn end_of(block: Block) -> Self {
        Self {
            block,
            sequence: u64::MAX,
        }
    }
}

impl<'a> QuickCheck<'a> {
    /// The body has at least one block.
    pub fn new(body: &'a Body<'a>) -> Self {
        Self {
            body,
            func: body.func,
            entry: body.func.entry(),
            has_personality: body.has_personality(),
        }
    }

    /// Whether an instruction surely breaks no rule, those on attachments and on parallel edges aside.
    #[inline(always)]
    pub fn passes(&self, constants: &ConstantChecker<'_>, calls: &SoundCalls<'_>, block: Block, inst: Inst) -> bool {
        let func = self.func;
        let op = func.op(inst);
        let flags = func.flags(inst);
        let ty = func.ty(inst);
        let here = Point::before(func, block, inst);
        // A closure would not be inlined at each of its calls.
        macro_rules! type_of {
            ($value:expr) => {
                self.operand_type(constants, $value, here)
            };
        }
        let has_no_flags = flags.is_empty();
        match (op, func.operands(inst)) {
            (Op::Load(access), &[address]) => {
                has_no_flags
                    && access.ordering == AtomicOrdering::NotAtomic
                    && ty.is_scalar()
                    && type_of!(address).is_ptr()
            }
            (Op::Store(access), &[value, address]) => {
                let is_plain = has_no_flags && access.ordering == AtomicOrdering::NotAtomic && ty == Type::VOID;
                is_plain && type_of!(value).is_scalar() && type_of!(address).is_ptr()
            }
            (Op::PtrAdd { .. }, &[base, index]) => {
                op.possible_flags().contains(flags) && ty.is_ptr() && type_of!(base) == ty && type_of!(index).is_int()
            }
            (Op::Binary(binary), &[left, right]) => {
                let is_fit = if binary.is_float() { ty.is_float() } else { ty.is_int() };
                is_fit && op.possible_flags().contains(flags) && type_of!(left) == ty && type_of!(right) == ty
            }
            (Op::ICmp(_), &[left, right]) => {
                let compared = type_of!(left);
                op.possible_flags().contains(flags)
                    && ty == Type::I1
                    && (compared.is_int() || compared.is_ptr())
                    && type_of!(right) == compared
            }
            (Op::Cast(cast @ (CastOp::ZExt | CastOp::SExt | CastOp::Trunc)), &[value]) => {
                let widths = type_of!(value).int_width().zip(ty.int_width());
                op.possible_flags().contains(flags)
                    && widths.is_some_and(|(from, to)| if cast == CastOp::Trunc { from > to } else { from < to })
            }
            (Op::Alloca { ty: held, .. }, &[count]) => {
                let is_sized = held.is_scalar() || self.body.ctx.bit_size(held).is_some();
                has_no_flags && is_sized && ty.is_ptr() && type_of!(count).is_int()
            }
            (Op::Phi, values) => {
                let fits = |(&value, &pred)| self.operand_type(constants, value, Point::end_of(pred)) == ty;
                has_no_flags && ty.is_scalar() && values.iter().zip(func.preds(block)).all(fits)
            }
            (Op::Jump, []) => has_no_flags && ty == Type::VOID && self.ends_plainly(block, inst, 1),
            (Op::Branch, &[condition]) => {
                has_no_flags && ty == Type::VOID && type_of!(condition) == Type::I1 && self.ends_plainly(block, inst, 2)
            }
            (Op::Call(signature, tail), [callee, args @ ..]) => {
                let Some(sound) = calls.get(self.body.ctx, signature, *callee) else {
                    return false;
                };
                let mut types = args.iter().zip(sound.params);
                has_no_flags
                    && tail != TailKind::MustTail
                    && ty == sound.ret
                    && args.len() == sound.params.len()
                    && types.all(|(&arg, &param)| type_of!(arg) == param)
                    && sound
                        .immediates
                        .iter()
                        .all(|&position| args.get(position).is_some_and(|arg| arg.as_small().is_some()))
            }
            _ => false,
        }
    }

    #[inline(always)]
    fn ends_plainly(&self, block: Block, inst: Inst, succ_count: usize) -> bool {
        let (func, succs) = (self.func, self.func.succs(block));
        let meets_pad = self.has_personality && succs.iter().any(|&succ| func.is_pad_block(succ));
        succs.len() == succ_count && func.next_inst(inst).is_none() && !meets_pad
    }

    /// The type of a value that may surely be used at a point; `void` if that is not clear.
    #[inline(always)]
    pub fn operand_type(&self, constants: &ConstantChecker<'_>, value: Value, point: Point) -> Type {
        if let Some(def) = value.as_inst() {
            // An `invoke`, whose result is not there on all edges, is last in its block.
            let is_there = match self.func.place_within_block(def) {
                Some((home, sequence)) if home == point.block => sequence < point.sequence,
                Some((home, _)) => home == self.entry || self.dominates(home, point.block),
                None => false,
            };
            if is_there { self.func.ty(def) } else { Type::VOID }
        } else if value.as_small().is_some() {
            value.small_type()
        } else if let Some(position) = value.as_arg() {
            self.func.params().get(position).copied().unwrap_or(Type::VOID)
        } else {
            constants.passed_type(value)
        }
    }

    #[inline(never)]
    fn dominates(&self, a: Block, b: Block) -> bool {
        self.body.dominators().is_some_and(|dom| dom.dominates(a, b))
    }
}
