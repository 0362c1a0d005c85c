//! Arithmetic on words that may be poison, `undef`, arbitrary or pointers. The bits themselves come from
//! [`eval`](crate::ir::eval); this file only decides what becomes of the rest.
//!
//! `undef` is followed bit by bit through the operations that mask, shift and compare. Elsewhere it spreads to every
//! bit that it could reach.

use num_bigint::BigUint;
use smallvec::SmallVec;

use super::error::{Stop, undefined, unsupported};
use super::floats;
use super::memory::Memory;
use super::shape::Shape;
use super::word::{ARBITRARY, POISON, PROVENANCE, SOME_NAN, UNMATCHED, VARYING, Word, join, part, word_widths};
use crate::ir::eval::{Bits, Fault, LaneKind, LaneOp, int};
use crate::ir::{BinaryOp, CastOp, Flags, Intrinsic};

pub(super) type Words = SmallVec<[Word; 2]>;

/// The parts of a [`PtrAdd`](crate::ir::Op::PtrAdd) that are not operands.
#[derive(Clone, Copy, Debug)]
pub(super) struct Stride {
    pub scale: u32,
    pub flags: Flags,
    pub width: u8,
    pub index_width: u8,
}

impl Memory {
    /// One lane of the result, from one lane of each operand.
    pub fn compute(&mut self, op: &LaneOp, args: &[&[Word]]) -> Result<Words, Stop> {
        if op.widest() <= 128 {
            self.compute_as::<u128>(op, args)
        } else {
            self.compute_as::<BigUint>(op, args)
        }
    }

    fn compute_as<T: Bits>(&mut self, op: &LaneOp, args: &[&[Word]]) -> Result<Words, Stop> {
        let poison = || Ok(word_widths(op.to_width).map(|_| Word::POISON).collect());
        let words = || args.iter().copied().flatten();
        let mut bits: SmallVec<[T; 3]> = args.iter().map(|arg| join(arg, |word| word.bits)).collect();
        let (divides, shifts) = match op.kind {
            LaneKind::Binary(op) => (
                op.is_division(),
                matches!(op, BinaryOp::Shl | BinaryOp::LShr | BinaryOp::AShr),
            ),
            _ => (false, false),
        };
        if divides
            && args[1]
                .iter()
                .any(|word| word.is_poison() || word.undef != 0 && bits[1].is_zero())
        {
            return undefined("a divisor is poison or undef");
        }
        if divides && bits[1].is_zero() {
            return undefined("a division by zero");
        }
        // Another divisor might have been zero, whatever is divided.
        self.depends_on_choice |= divides && args[1].iter().any(|word| word.is_arbitrary());
        let is_signed_division = matches!(op.kind, LaneKind::Binary(BinaryOp::SDiv | BinaryOp::SRem));
        if is_signed_division && args[0].iter().any(|word| word.is_poison()) && bits[1] == T::ones(op.from_width) {
            return undefined("a division of poison, which may be the least integer, by -1");
        }
        if words().any(|word| word.is_poison())
            || shifts && args[1].iter().any(|word| word.undef != 0) && !self.count_fits(op, args[1])
        {
            return poison();
        }
        if shifts && self.flat.is_some() {
            bits[1] = bits[1].clone() % T::from(op.from_width.into());
        }
        let has_undef = words().any(|word| word.undef != 0);
        let arbitrary = has_varying_operand(op, args) || self.depends_on_placement(op, args);
        // For another choice of the operands, the operation might have failed.
        let may_fail = op.flags.intersects(Flags::POISONING)
            || (divides || shifts) && !args[1].iter().all(|word| word.is_plain())
            || matches!(
                op.kind,
                LaneKind::Cast(CastOp::FpToSi | CastOp::FpToUi) | LaneKind::Intrinsic(_)
            );
        self.depends_on_choice |= may_fail && (has_undef || arbitrary);
        let lenient = LaneOp {
            flags: op.flags - Flags::POISONING,
            ..*op
        };
        let op = if has_undef && !matches!(op.kind, LaneKind::Overflows(_)) {
            &lenient
        } else {
            op
        };
        let (mut result, undef) = match op.apply(&bits) {
            Ok(result) if has_undef => (result, self.undef_result(op, &bits, args)),
            Ok(result) => (result, T::zero()),
            Err(Fault::Poison) if has_undef && !shifts => (T::zero(), T::ones(op.to_width)),
            Err(Fault::Poison) => return poison(),
            Err(Fault::DivisionByZero) => return undefined("a division by zero"),
            Err(Fault::DivisionOverflow) => return undefined("a division of the least integer by -1"),
            Err(Fault::Unknown) => return unsupported(format_args!("this operation on {:?}", op.from)),
        };
        result = (result | undef.clone()) ^ undef.clone();
        let mut marks = 0;
        if arbitrary {
            marks = ARBITRARY;
        } else if let Some(preferred) = floats::computed(op, args, result.low_u128()) {
            marks = SOME_NAN;
            if self.is_compared() {
                result = T::from_u128(preferred);
            }
        } else if op.result_may_vary(result.low_u128()) || floats::is_passed_on(op, args, result.low_u128()) {
            marks = ARBITRARY;
        }
        let word = |index| Word {
            bits: part(&result, index),
            undef: part(&undef, index),
            marks,
        };
        Ok((0..op.to_width.div_ceil(64) as usize).map(word).collect())
    }

    /// The bits of the result that the operands' `undef` bits may change.
    fn undef_result<T: Bits>(&mut self, op: &LaneOp, bits: &[T], args: &[&[Word]]) -> T {
        let undef: SmallVec<[T; 3]> = args.iter().map(|arg| join(arg, |word| word.undef)).collect();
        let spread = spread_undef(op, bits, &undef);
        // Not every mix of the bits that a carry may reach can come about.
        let carries = matches!(op.kind, LaneKind::Binary(BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul));
        let is_wholly_undef = undef.contains(&T::ones(op.from_width));
        self.has_imprecise_undef |= (spread.is_none() || carries) && !is_wholly_undef;
        spread.unwrap_or_else(|| T::ones(op.to_width))
    }

    /// Whether a shift count is in range whatever its `undef` bits are.
    fn count_fits(&self, op: &LaneOp, count: &[Word]) -> bool {
        join::<BigUint>(count, |word| word.bits | word.undef) < op.from_width.into()
    }

    /// Whether the result would change if objects lay at other addresses.
    fn depends_on_placement(&self, op: &LaneOp, args: &[&[Word]]) -> bool {
        match (op.kind, args) {
            (LaneKind::ICmp(_) | LaneKind::Binary(BinaryOp::Sub), [[a], [b]]) if a.object() == b.object() => false,
            (LaneKind::ICmp(predicate), [[a], [b]]) if predicate.is_equality() || a.bits == 0 || b.bits == 0 => {
                // Equal constants may be merged, and a stray pointer may land on any object.
                let first = &self.objects[a.object()];
                let second = &self.objects[b.object()];
                let is_constant_data = first.constant && second.constant && first.size() > 0;
                let strays = |word: &Word| self.may_move(*word) && !self.objects[word.object()].spans(word.bits);
                is_constant_data || strays(a) || strays(b)
            }
            _ => args.iter().copied().flatten().any(|&word| self.may_move(word)),
        }
    }

    #[inline(always)]
    pub fn offset_pointer(&mut self, stride: Stride, base: Word, index: Word) -> Word {
        let Stride {
            scale,
            mut flags,
            width,
            index_width,
        } = stride;
        let mut marks = base.marks;
        if !(base.is_certain() && index.is_plain()) {
            if base.is_poison() || index.is_poison() {
                return Word::POISON;
            }
            self.depends_on_choice |= !flags.is_empty();
            if base.undef | index.undef != 0 {
                return Word::undef(width.into());
            }
            marks |= if index.is_arbitrary() || self.may_move(index) {
                ARBITRARY
            } else {
                0
            };
        }
        if index.bits == 0 {
            flags = Flags::empty();
        }
        let Ok(bits) = int::offset_address(
            flags,
            width.into(),
            base.bits,
            index.bits,
            index_width.into(),
            scale.into(),
        ) else {
            return Word::POISON;
        };
        if flags.contains(Flags::INBOUNDS) && bits != base.bits {
            let object = &self.objects[base.object()];
            let strays = match base.object() {
                0 => base.bits == 0 && !self.has_low_memory(),
                _ if object.spans(base.bits) && object.spans(bits) => false,
                // The bounds of a freed object are forgotten.
                _ => base.bits >= object.stale_below,
            };
            if strays {
                return Word::POISON;
            }
        }
        Word { bits, undef: 0, marks }
    }
}

/// Whether an operand may be different in another run, in a way that `op` can tell.
fn has_varying_operand(op: &LaneOp, args: &[&[Word]]) -> bool {
    args.iter().enumerate().any(|(position, arg)| {
        match arg.iter().fold(0, |marks, word| marks | word.marks) & VARYING {
            0 => false,
            SOME_NAN => floats::can_tell_apart(op, args, position),
            // Code tests a selector against the numbers of types, which are positive, and for a filter by its sign.
            UNMATCHED => {
                let LaneKind::ICmp(predicate) = op.kind else {
                    return true;
                };
                let other = args[1 - position][0];
                let is_usual = if predicate.is_equality() {
                    other.bits != 0
                } else {
                    other.bits == 0
                };
                !is_usual
            }
            _ => true,
        }
    })
}

/// The bits of the result that the operands' `undef` bits can change; none where they are not followed.
fn spread_undef<T: Bits>(op: &LaneOp, bits: &[T], undef: &[T]) -> Option<T> {
    let width = op.from_width;
    let either = undef.iter().cloned().fold(T::zero(), T::bitor);
    let highest = |index: usize| bits[index].clone() | undef[index].clone();
    let moved = |masks: &[T]| op.apply(masks).unwrap_or_else(|_| T::ones(op.to_width));
    Some(match op.kind {
        _ if op.from.is_float() || op.to.is_float() => return None,
        LaneKind::Binary(BinaryOp::And) => highest(0) & highest(1) & either,
        LaneKind::Binary(BinaryOp::Or) => (highest(0) | highest(1)) ^ (bits[0].clone() | bits[1].clone()),
        LaneKind::Binary(BinaryOp::Xor) => either,
        LaneKind::Binary(BinaryOp::Mul) if highest(0).is_zero() || highest(1).is_zero() => T::zero(),
        LaneKind::Binary(BinaryOp::Mul) if undef[1].is_zero() && bits[1].population() == 1 => {
            moved(&[either, bits[1].clone()])
        }
        LaneKind::Binary(BinaryOp::Mul) if undef[0].is_zero() && bits[0].population() == 1 => {
            moved(&[either, bits[0].clone()])
        }
        LaneKind::Binary(BinaryOp::Add) => either | (bits[0].add(&bits[1], width) ^ highest(0).add(&highest(1), width)),
        LaneKind::Binary(BinaryOp::Sub) => either | (bits[0].sub(&highest(1), width) ^ highest(0).sub(&bits[1], width)),
        LaneKind::Binary(BinaryOp::Mul) => either.negate_if(true, width) | either,
        LaneKind::Binary(BinaryOp::Shl | BinaryOp::LShr | BinaryOp::AShr) if undef[1].is_zero() => {
            moved(&[either, bits[1].clone()])
        }
        LaneKind::Intrinsic(Intrinsic::FShl | Intrinsic::FShr) if undef[2].is_zero() => {
            moved(&[undef[0].clone(), undef[1].clone(), bits[2].clone()])
        }
        LaneKind::Cast(_) | LaneKind::Intrinsic(Intrinsic::BSwap | Intrinsic::BitReverse) => moved(undef),
        LaneKind::ICmp(predicate) if predicate.is_equality() => {
            let differs_anyway = (bits[0].clone() ^ bits[1].clone()) | either.clone() != either;
            T::from((!differs_anyway).into())
        }
        LaneKind::ICmp(predicate) => {
            let sign = |index: usize| {
                if predicate.is_signed() {
                    undef[index].clone() & T::sign_bit(width)
                } else {
                    T::zero()
                }
            };
            let least = |i: usize| bits[i].clone() ^ sign(i);
            let most = |i: usize| highest(i) ^ sign(i);
            T::from((op.apply(&[least(0), most(1)]) != op.apply(&[most(0), least(1)])).into())
        }
        _ => return None,
    })
}

/// One word of a `select` whose condition is not plain.
pub(super) fn select(condition: Word, if_true: Word, if_false: Word) -> Word {
    if condition.is_poison() {
        return Word::POISON;
    }
    if condition.undef != 0 && if_true != if_false {
        let undef = if_true.undef | if_false.undef | if_true.bits ^ if_false.bits;
        let marks = (if_true.marks | if_false.marks) & !PROVENANCE;
        return Word {
            bits: if_true.bits & !undef,
            undef,
            marks,
        };
    }
    let chosen = if condition.bits != 0 { if_true } else { if_false };
    Word {
        marks: chosen.marks | if condition.is_arbitrary() { ARBITRARY } else { 0 },
        ..chosen
    }
}

/// Gives the undefined bits of a lane of `width` bits those of `filling`, and says whether there were any.
pub(super) fn freeze(lane: &mut [Word], width: u32, filling: u64) -> bool {
    let is_poison = lane.iter().any(|word| word.is_poison());
    let mut has_chosen = false;
    for (word, width) in lane.iter_mut().zip(word_widths(width)) {
        let all = u64::ones(width);
        let undefined = if is_poison { all } else { word.undef };
        if undefined != 0 {
            *word = Word {
                bits: word.bits & !undefined | filling & undefined & all,
                undef: 0,
                marks: ARBITRARY,
            };
            has_chosen = true;
        }
    }
    has_chosen
}

/// Where one word of a value lies among all its bits.
#[derive(Clone, Copy)]
struct Piece {
    word: usize,
    start: u32,
    width: u32,
}

/// The pieces of a value, from its lowest bit.
fn pieces(shape: &Shape, big_endian: bool) -> Vec<Piece> {
    let mut lanes = shape.lanes.clone();
    if big_endian {
        lanes.reverse();
    }
    let mut pieces = Vec::new();
    let mut start = 0;
    for lane in lanes {
        for (word, width) in lane.words().zip(word_widths(lane.width)) {
            pieces.push(Piece { word, start, width });
            start += width;
        }
    }
    pieces
}

/// The same bits cut into other lanes.
pub(super) fn bitcast(from: &Shape, words: &[Word], to: &Shape, big_endian: bool) -> Vec<Word> {
    let words = from.spread_poison(words);
    let sources = pieces(from, big_endian);
    let mut result = vec![Word::ZERO; to.words as usize];
    for target in pieces(to, big_endian) {
        let first = sources.partition_point(|source| source.start + source.width <= target.start);
        for source in sources[first..]
            .iter()
            .take_while(|source| source.start < target.start + target.width)
        {
            let placed = |bits: u64| match source.start.checked_sub(target.start) {
                Some(distance) => (bits << distance).low_bits(target.width),
                None => (bits >> (target.start - source.start)).low_bits(target.width),
            };
            let old = words[source.word];
            let new = &mut result[target.word];
            new.bits |= placed(old.bits);
            new.undef |= placed(old.undef);
            if source.start == target.start && source.width == target.width {
                new.marks |= old.marks;
            } else {
                // A part of a pointer is a number that depends on where its object lies.
                new.marks |= old.marks & (POISON | VARYING) | if old.object() != 0 { ARBITRARY } else { 0 };
            }
        }
    }
    to.spread_poison(&result)
}
