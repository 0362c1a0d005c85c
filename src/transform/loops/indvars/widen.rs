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

pub(super) fn widen(
    func: &mut Function,
    cx: &PassContext<'_>,
    loops: &LoopInfo,
    this: Loop,
    induction: Induction,
) -> bool {
    let (ctx, wide) = (cx.ctx, cx.ctx.index_type(Type::PTR));
    let is_narrow = func
        .ty(induction.phi)
        .int_width()
        .zip(wide.int_width())
        .is_some_and(|(from, to)| (8..to).contains(&from) && cx.target.is_legal_int(to) && !cx.target.is_simt());
    let Some(preheader) = loops.preheader(func, this).filter(|_| is_narrow) else {
        return false;
    };
    let is_natural = induction.is_natural(ctx, func);
    let widener = [true, false]
        .into_iter()
        .map(|signed| Widener {
            ctx,
            loops,
            this,
            wide,
            signed,
            at: Position::End(preheader),
        })
        .find(|widener| {
            widener.passes(func, induction.increment, 0)
                && widener.is_extended(func, induction.phi, is_natural, MAX_DEPTH, &mut { MAX_USES })
        });
    widener
        .inspect(|widener| widener.rewrite(func, induction, is_natural))
        .is_some()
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
    fn flag(&self) -> Flags {
        if self.signed { Flags::NSW } else { Flags::NUW }
    }

    /// Whether the extension of operand `index` passes through an instruction whose other operand is invariant.
    fn passes(&self, func: &Function, inst: Inst, index: usize) -> bool {
        let keeps_order = match func.op(inst) {
            Op::Binary(BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul) => func.flags(inst).contains(self.flag()),
            Op::Binary(BinaryOp::Shl) => index == 0 && func.flags(inst).contains(self.flag()),
            Op::Binary(BinaryOp::Or) => func.flags(inst).contains(Flags::DISJOINT),
            _ => false,
        };
        keeps_order && self.is_fixed_beside(func, inst, index)
    }

    fn is_fixed_beside(&self, func: &Function, inst: Inst, index: usize) -> bool {
        self.loops.contains(self.this, func.block_of(inst))
            && self.loops.is_invariant(func, self.this, func.operand(inst, 1 - index))
    }

    /// Whether a use extends its value in the way that the twin does. Both ways agree on a natural number.
    fn extends(&self, func: &Function, Use { user, index }: Use, is_natural: bool) -> bool {
        match func.op(user) {
            Op::Cast(CastOp::SExt) => func.ty(user) == self.wide && (self.signed || is_natural),
            Op::Cast(CastOp::ZExt) => {
                func.ty(user) == self.wide && (!self.signed || is_natural || func.flags(user).contains(Flags::NNEG))
            }
            Op::PtrAdd { .. } => index == 1 && func.ty(user) == Type::PTR && (self.signed || is_natural),
            _ => false,
        }
    }

    /// Whether an instruction's result, or arithmetic on it, is extended.
    fn is_extended(&self, func: &Function, inst: Inst, is_natural: bool, depth: u32, budget: &mut u32) -> bool {
        for site in func.uses(inst) {
            let Some(left) = budget.checked_sub(1) else { break };
            *budget = left;
            let leads_on = depth > 0 && self.passes(func, site.user, site.index);
            if self.extends(func, site, is_natural)
                || leads_on
                    && self.is_extended(
                        func,
                        site.user,
                        self.stays_natural(func, site, is_natural),
                        depth - 1,
                        budget,
                    )
            {
                return true;
            }
        }
        false
    }

    fn stays_natural(&self, func: &Function, Use { user, index }: Use, is_natural: bool) -> bool {
        let is_other_natural = self
            .ctx
            .as_i64(func.operand(user, 1 - index))
            .is_some_and(|number| number >= 0);
        is_natural && self.signed && is_other_natural && func.op(user) != Op::Binary(BinaryOp::Sub)
    }

    fn extend(&self, func: &mut Function, invariant: Value, signed: bool) -> Value {
        Cursor::new(func, self.ctx, self.at).resize(invariant, self.wide, signed)
    }

    fn rewrite(&self, func: &mut Function, induction: Induction, is_natural: bool) {
        let phi = func.add_phi(func.block_of(induction.phi), self.wide);
        func.copy_details(induction.phi, phi);
        let start = self.extend(func, induction.start(func), self.signed);
        func.set_operand(phi, induction.entry, start);
        let mut twins = SmallVec::<[(Inst, Inst, bool); 8]>::from_elem((induction.phi, phi, is_natural), 1);
        let mut next = 0;
        while let Some(&(narrow, twin, is_natural)) = twins.get(next) {
            next += 1;
            for site in func.uses(narrow).collect::<SmallVec<[Use; 8]>>() {
                twins.extend(self.rewrite_use(func, site, twin.into(), is_natural, induction.increment));
            }
            if narrow == induction.increment {
                func.set_operand(phi, 1 - induction.entry, twin.into());
            }
        }
        // Each narrow value becomes a truncation of its twin. Debug records alone never keep one alive.
        let narrow_type = func.ty(induction.phi);
        let truncations: SmallVec<[Inst; 8]> = twins
            .iter()
            .map(|&(narrow, twin, _)| {
                let mut cursor = Cursor::new(func, self.ctx, Position::After(twin));
                let low = cursor.insert(Op::Cast(CastOp::Trunc), self.flag(), narrow_type, &[twin.into()]);
                func.replace(narrow, low);
                low
            })
            .collect();
        for (low, (_, twin, _)) in truncations.into_iter().zip(twins) {
            if !func.is_used(low) {
                // A debugger reads the variable from the low bits.
                func.replace(low, twin);
            }
        }
    }

    /// Makes a user read the twin if it can, and gives the user's own twin if it needs one.
    fn rewrite_use(
        &self,
        func: &mut Function,
        site: Use,
        twin: Value,
        is_natural: bool,
        increment: Inst,
    ) -> Option<(Inst, Inst, bool)> {
        let Use { user, index } = site;
        let mut operands = [twin; 2];
        match func.view(user) {
            InstView::Cast(..) if self.extends(func, site, is_natural) => func.replace(user, twin),
            InstView::PtrAdd { .. } if self.extends(func, site, is_natural) => func.set_operand(user, index, twin),
            InstView::ICmp(predicate, ..) if self.is_fixed_beside(func, user, index) => {
                let signed = if predicate.is_equality() {
                    self.signed
                } else {
                    predicate.is_signed()
                };
                // Extension by the sign keeps the unsigned order too.
                let signed = if is_natural || signed == self.signed {
                    signed
                } else {
                    self.signed.then_some(true)?
                };
                operands[1 - index] = self.extend(func, func.operand(user, 1 - index), signed);
                func.set_operands(user, &operands);
            }
            InstView::Binary(..) if self.passes(func, user, index) => {
                let is_natural = self.stays_natural(func, site, is_natural);
                if user != increment && !self.is_extended(func, user, is_natural, MAX_DEPTH, &mut { MAX_USES }) {
                    return None;
                }
                operands[1 - index] = self.extend(func, func.operand(user, 1 - index), self.signed);
                let both = if is_natural && func.op(user) != Op::Binary(BinaryOp::Or) {
                    Flags::NUW
                } else {
                    Flags::empty()
                };
                let (op, flags) = (func.op(user), func.flags(user) & (self.flag() | Flags::DISJOINT) | both);
                let wide = Cursor::before(func, self.ctx, user).insert(op, flags, self.wide, &operands);
                return Some((user, wide, is_natural));
            }
            _ => {}
        }
        None
    }
}
