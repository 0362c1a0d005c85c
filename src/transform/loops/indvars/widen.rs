//! Widening an induction variable to the type that its users extend it to.
//!
//! Each narrow value gets a wide twin that equals its extension whenever it is not poison. That holds for the phi if
//! its increment cannot wrap, and passes through any arithmetic that cannot wrap either. Extensions then give way to
//! the twins, comparisons widen, and the other users read a truncation.

use smallvec::SmallVec;

use super::Induction;
use crate::analysis::loops::{Loop, LoopInfo};
use crate::ir::{BinaryOp, CastOp, Context, Cursor, Flags, Function, Inst, InstView, Op, Position, Type, Use, Value};
use crate::pass::PassContext;

/// The most operations between an induction variable and an extension.
const MAX_DEPTH: u32 = 4;
/// The uses that one search for an extension looks at.
const MAX_USES: u32 = 100;

/// Widens an induction variable to the index type, if it is extended to that. Says whether it did.
pub(super) fn widen(
    cx: &PassContext<'_>,
    func: &mut Function,
    loops: &LoopInfo,
    this: Loop,
    induction: Induction,
) -> bool {
    let ctx = cx.ctx;
    let wide = ctx.index_type(Type::PTR);
    let is_narrow = func
        .ty(induction.phi)
        .int_width()
        .zip(wide.int_width())
        .is_some_and(|(from, to)| (8..to).contains(&from) && cx.target.is_legal_int(to) && !cx.target.is_simt());
    let Some(preheader) = loops.preheader(func, this).filter(|_| is_narrow) else {
        return false;
    };
    let is_non_negative = induction.is_non_negative(ctx, func);
    for signed in [true, false] {
        let widener = Widener {
            ctx,
            loops,
            this,
            wide,
            signed,
            at: Position::End(preheader),
        };
        if widener.passes(func, induction.increment, 0) && widener.is_extended(func, induction.phi, is_non_negative) {
            widener.rewrite(func, induction, is_non_negative);
            return true;
        }
    }
    false
}

/// A narrow value, and the wide one that equals its extension.
#[derive(Clone, Copy)]
struct Twin {
    narrow: Inst,
    wide: Inst,
    is_non_negative: bool,
}

struct Widener<'a> {
    ctx: &'a Context,
    loops: &'a LoopInfo,
    this: Loop,
    wide: Type,
    signed: bool,
    /// Where invariants are extended.
    at: Position,
}

impl Widener<'_> {
    fn no_wrap_flag(&self) -> Flags {
        if self.signed { Flags::NSW } else { Flags::NUW }
    }

    /// Whether the extension of operand `index` passes through an instruction whose other operand is invariant.
    fn passes(&self, func: &Function, inst: Inst, index: usize) -> bool {
        let keeps_order = match func.op(inst) {
            Op::Binary(BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul) => func.flags(inst).contains(self.no_wrap_flag()),
            Op::Binary(BinaryOp::Shl) => index == 0 && func.flags(inst).contains(self.no_wrap_flag()),
            Op::Binary(BinaryOp::Or) => func.flags(inst).contains(Flags::DISJOINT),
            _ => false,
        };
        keeps_order && self.has_invariant_partner(func, inst, index)
    }

    /// Whether `inst` is in the loop, and the operand other than `index` is invariant.
    fn has_invariant_partner(&self, func: &Function, inst: Inst, index: usize) -> bool {
        self.loops.contains(self.this, func.block_of(inst))
            && self.loops.is_invariant(func, self.this, func.operand(inst, 1 - index))
    }

    /// Whether a use extends its value in the way that the twin does. Both ways agree on a non-negative number.
    fn extends(&self, func: &Function, Use { user, index }: Use, is_non_negative: bool) -> bool {
        match func.op(user) {
            Op::Cast(CastOp::SExt) => func.ty(user) == self.wide && (self.signed || is_non_negative),
            Op::Cast(CastOp::ZExt) => {
                func.ty(user) == self.wide
                    && (!self.signed || is_non_negative || func.flags(user).contains(Flags::NNEG))
            }
            Op::PtrAdd { .. } => index == 1 && func.ty(user) == Type::PTR && (self.signed || is_non_negative),
            _ => false,
        }
    }

    /// Whether an instruction's result, or arithmetic on it, is extended.
    fn is_extended(&self, func: &Function, inst: Inst, is_non_negative: bool) -> bool {
        let mut budget = MAX_USES;
        self.reaches_extension(func, inst, is_non_negative, MAX_DEPTH, &mut budget)
    }

    fn reaches_extension(
        &self,
        func: &Function,
        inst: Inst,
        is_non_negative: bool,
        depth: u32,
        budget: &mut u32,
    ) -> bool {
        for site in func.uses(inst) {
            if *budget == 0 {
                break;
            }
            *budget -= 1;
            if self.extends(func, site, is_non_negative) {
                return true;
            }
            if depth > 0 && self.passes(func, site.user, site.index) {
                let is_non_negative = self.stays_non_negative(func, site, is_non_negative);
                if self.reaches_extension(func, site.user, is_non_negative, depth - 1, budget) {
                    return true;
                }
            }
        }
        false
    }

    /// Whether arithmetic that an extension [passes](Self::passes) through gives a non-negative result.
    fn stays_non_negative(&self, func: &Function, Use { user, index }: Use, is_non_negative: bool) -> bool {
        let is_other_non_negative = self
            .ctx
            .as_i64(func.operand(user, 1 - index))
            .is_some_and(|number| number >= 0);
        is_non_negative && self.signed && is_other_non_negative && func.op(user) != Op::Binary(BinaryOp::Sub)
    }

    fn extend(&self, func: &mut Function, invariant: Value, signed: bool) -> Value {
        Cursor::new(func, self.ctx, self.at).resize(invariant, self.wide, signed)
    }

    /// Makes the wide phi, and then twins for whatever leads from it to an extension.
    fn rewrite(&self, func: &mut Function, induction: Induction, is_non_negative: bool) {
        let phi = func.add_phi(func.block_of(induction.phi), self.wide);
        func.copy_details(induction.phi, phi);
        let start = self.extend(func, induction.start(func), self.signed);
        func.set_operand(phi, induction.entry, start);
        let first = Twin {
            narrow: induction.phi,
            wide: phi,
            is_non_negative,
        };
        let mut twins = SmallVec::<[Twin; 8]>::from_elem(first, 1);
        let mut next = 0;
        while let Some(&Twin {
            narrow,
            wide,
            is_non_negative,
        }) = twins.get(next)
        {
            next += 1;
            for site in func.uses(narrow).collect::<SmallVec<[Use; 8]>>() {
                twins.extend(self.rewrite_use(func, site, wide.into(), is_non_negative, induction.increment));
            }
            if narrow == induction.increment {
                func.set_operand(phi, 1 - induction.entry, wide.into());
            }
        }
        self.replace_by_truncations(func, &twins, func.ty(induction.phi));
    }

    /// Makes each narrow value a truncation of its twin. Debug records alone never keep one alive.
    fn replace_by_truncations(&self, func: &mut Function, twins: &[Twin], narrow_type: Type) {
        let mut truncations = SmallVec::<[Inst; 8]>::new();
        for twin in twins {
            let mut cursor = Cursor::new(func, self.ctx, Position::After(twin.wide));
            let low = cursor.insert(
                Op::Cast(CastOp::Trunc),
                self.no_wrap_flag(),
                narrow_type,
                &[twin.wide.into()],
            );
            func.replace(twin.narrow, low);
            truncations.push(low);
        }
        for (low, twin) in truncations.into_iter().zip(twins) {
            if !func.is_used(low) {
                // A debugger reads the variable from the low bits.
                func.replace(low, twin.wide);
            }
        }
    }

    /// Makes a user read the twin if it can, and gives the user's own twin if it needs one.
    fn rewrite_use(
        &self,
        func: &mut Function,
        site: Use,
        twin: Value,
        is_non_negative: bool,
        increment: Inst,
    ) -> Option<Twin> {
        let Use { user, index } = site;
        let mut operands = [twin; 2];
        match func.view(user) {
            InstView::Cast(..) if self.extends(func, site, is_non_negative) => func.replace(user, twin),
            InstView::PtrAdd { .. } if self.extends(func, site, is_non_negative) => func.set_operand(user, index, twin),
            InstView::ICmp(predicate, ..) if self.has_invariant_partner(func, user, index) => {
                let signed = if predicate.is_equality() {
                    self.signed
                } else {
                    predicate.is_signed()
                };
                // Extension by the sign keeps the unsigned order too.
                let signed = if is_non_negative || signed == self.signed {
                    signed
                } else if self.signed {
                    true
                } else {
                    return None;
                };
                operands[1 - index] = self.extend(func, func.operand(user, 1 - index), signed);
                func.set_operands(user, &operands);
            }
            InstView::Binary(..) if self.passes(func, user, index) => {
                let is_non_negative = self.stays_non_negative(func, site, is_non_negative);
                if user != increment && !self.is_extended(func, user, is_non_negative) {
                    return None;
                }
                operands[1 - index] = self.extend(func, func.operand(user, 1 - index), self.signed);
                let no_unsigned_wrap = if is_non_negative && func.op(user) != Op::Binary(BinaryOp::Or) {
                    Flags::NUW
                } else {
                    Flags::empty()
                };
                let op = func.op(user);
                let flags = func.flags(user) & (self.no_wrap_flag() | Flags::DISJOINT) | no_unsigned_wrap;
                let wide = Cursor::before(func, self.ctx, user).insert(op, flags, self.wide, &operands);
                return Some(Twin {
                    narrow: user,
                    wide,
                    is_non_negative,
                });
            }
            _ => {}
        }
        None
    }
}
