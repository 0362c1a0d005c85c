//! Instructions that compute an expression.

use smallvec::SmallVec;

use crate::analysis::loop_access::OverlapCheck;
use crate::analysis::loops::Loop;
use crate::analysis::scev::{Atom, AtomData, Expr, Extreme, Scev};
use crate::analysis::value_facts::is_never_poison;
use crate::ir::{Align, BinaryOp, CastOp, Cursor, Flags, Inst, IntPredicate, Intrinsic, Position, Type, Value};

/// Writes expressions at a cursor, which the values that they name must dominate.
///
/// What it writes has no flags and cannot trap, and it reuses only what it wrote itself. So the result is poison only
/// where one of those values is: freeze it before a branch that the program did not take on them.
pub struct Expander<'a> {
    /// Where the instructions go. Move it only to places that those written so far dominate.
    pub cursor: Cursor<'a>,
    written: SmallVec<[Written; 8]>,
    substitutes: Vec<(Value, Value)>,
}

/// An atom that has been computed at some width.
struct Written {
    atom: Atom,
    width: u32,
    value: Value,
}

impl<'a> Expander<'a> {
    /// An expander that writes at `cursor`.
    pub fn new(cursor: Cursor<'a>) -> Self {
        Self {
            cursor,
            written: SmallVec::new(),
            substitutes: Vec::new(),
        }
    }

    /// Writes a frozen copy of a load that is [assumed](Scev::assume_hoisted) to be invariant. From now on, the copy
    /// stands wherever an expression names the load.
    pub fn hoist_load(&mut self, load: Inst) -> Value {
        let func = &*self.cursor.func;
        let (ty, address) = (func.ty(load), func.operand(load, 0));
        let align = func.op(load).access().map_or(Align::ONE, |access| access.align);
        let copy = self.cursor.load(ty, address, align);
        let copy = self.cursor.freeze(copy.into());
        self.substitutes.push((load.into(), copy));
        copy
    }

    /// From now on a frozen copy stands wherever an expression names `value`. Call this before writing any that does.
    pub fn freeze(&mut self, value: Value) {
        if self.substituted(value) == value {
            let copy = self.cursor.freeze(value);
            self.substitutes.push((value, copy));
        }
    }

    /// Computes the step of a recurrence, frozen if need be. A poison step leaves the first iteration's value alone, but
    /// would spoil `start + step * 0`.
    pub fn step(&mut self, scev: &Scev<'_>, expr: Expr) -> Value {
        let step = self.integer(scev, expr);
        if is_never_poison(self.cursor.ctx, self.cursor.func, step) {
            return step;
        }
        self.cursor.freeze(step)
    }

    fn substituted(&self, value: Value) -> Value {
        let found = self.substitutes.iter().find(|&&(old, _)| old == value);
        found.map_or(value, |&(_, new)| new)
    }

    /// Computes an expression as an integer of its width.
    pub fn integer(&mut self, scev: &Scev<'_>, expr: Expr) -> Value {
        let sum = scev.sum(expr);
        let constant = self.cursor.ctx.int(Type::int(sum.width), sum.constant.into());
        let is_negative = |coefficient: i64| coefficient < 0 && coefficient != i64::MIN;
        let mut terms = sum.terms.clone();
        // Positive terms come first, so that the others can be subtracted. With none, the constant comes first.
        terms.sort_by_key(|&(_, coefficient)| is_negative(coefficient));
        let starts_negative = terms.first().is_none_or(|&(_, coefficient)| is_negative(coefficient));
        let mut so_far = starts_negative.then_some(constant);
        for (atom, coefficient) in terms {
            let atom = self.atom(scev, atom, sum.width);
            let factor = coefficient.unsigned_abs();
            let term = match factor {
                1 => atom,
                _ if factor.is_power_of_two() => self.cursor.binary_const(BinaryOp::Shl, atom, factor.ilog2().into()),
                _ => self.cursor.binary_const(BinaryOp::Mul, atom, factor.into()),
            };
            let op = if is_negative(coefficient) {
                BinaryOp::Sub
            } else {
                BinaryOp::Add
            };
            so_far = Some(so_far.map_or(term, |so_far| self.cursor.binary(op, so_far, term)));
        }
        let so_far = so_far.unwrap_or(constant);
        if starts_negative || sum.constant == 0 {
            so_far
        } else {
            self.cursor.binary(BinaryOp::Add, so_far, constant)
        }
    }

    /// Computes the expression of a pointer as a pointer into the same object. Panics if it names no pointer.
    pub fn pointer(&mut self, scev: &mut Scev<'_>, address: Expr) -> Value {
        let (base, offset) = scev
            .split_pointer(self.cursor.func, address)
            .expect("the expression is of an integer");
        let base = self.substituted(base);
        if scev.as_constant(offset) == Some(0) {
            return base;
        }
        let offset = self.integer(scev, offset);
        self.cursor.ptr_add(base, offset, 1, Flags::empty())
    }

    /// Computes an expression as the integer or pointer type `ty`.
    pub fn value(&mut self, scev: &mut Scev<'_>, expr: Expr, ty: Type) -> Value {
        if ty.is_ptr() {
            self.pointer(scev, expr)
        } else {
            self.integer(scev, expr)
        }
    }

    /// Computes whether all of `checks` pass, if there are any. The result is frozen, as an address that the loop never
    /// reaches may be poison.
    pub fn checks(&mut self, scev: &Scev<'_>, checks: &[OverlapCheck]) -> Option<Value> {
        let mut all = None;
        for &(left, right) in checks.iter().flat_map(|check| &check.at_least) {
            let (left, right) = (self.integer(scev, left), self.integer(scev, right));
            let holds = self.cursor.icmp(IntPredicate::Uge, left, right);
            // Poison in one comparison, about an access that never runs, must not outvote another.
            let holds = self.cursor.freeze(holds);
            all = Some(all.map_or(holds, |all| self.cursor.binary(BinaryOp::And, all, holds)));
        }
        all
    }

    /// Computes an atom as an integer of `width` bits, unless it has been already.
    fn atom(&mut self, scev: &Scev<'_>, atom: Atom, width: u32) -> Value {
        if let Some(known) = self.written.iter().find(|it| it.atom == atom && it.width == width) {
            return known.value;
        }
        let ty = Type::int(width);
        let data = scev.atom(atom);
        let signed = matches!(data, AtomData::Extend { signed: true, .. });
        let value = match data {
            AtomData::Value(value) | AtomData::Address(value) if self.cursor.type_of(value).is_ptr() => {
                self.cursor.cast(CastOp::PtrToInt, self.substituted(value), ty)
            }
            AtomData::Value(value) | AtomData::Address(value) => self.substituted(value),
            AtomData::Iteration(this) => self.iteration_phi(scev, this, ty),
            AtomData::Extend { narrow, .. } => self.integer(scev, narrow),
            AtomData::Product(a, b) => {
                let (a, b) = (self.atom(scev, a, width), self.atom(scev, b, width));
                self.cursor.binary(BinaryOp::Mul, a, b)
            }
            AtomData::Quotient(dividend, divisor) => {
                let dividend = self.integer(scev, dividend);
                if divisor.is_power_of_two() {
                    self.cursor
                        .binary_const(BinaryOp::LShr, dividend, divisor.ilog2().into())
                } else {
                    self.cursor.binary_const(BinaryOp::UDiv, dividend, divisor.into())
                }
            }
            AtomData::Extreme(Extreme { greater, signed }, a, b) => {
                let intrinsic = match (greater, signed) {
                    (true, true) => Intrinsic::SMax,
                    (true, false) => Intrinsic::UMax,
                    (false, true) => Intrinsic::SMin,
                    (false, false) => Intrinsic::UMin,
                };
                let operands = [self.integer(scev, a), self.integer(scev, b)];
                self.cursor
                    .intrinsic(intrinsic, Type::int(scev.width(a)), &operands)
                    .into()
            }
        };
        let value = self.cursor.resize(value, ty, signed);
        self.written.push(Written { atom, width, value });
        value
    }

    /// A new phi that counts a loop's back edges.
    fn iteration_phi(&mut self, scev: &Scev<'_>, this: Loop, ty: Type) -> Value {
        let ctx = self.cursor.ctx;
        let func = &mut *self.cursor.func;
        let loops = scev.loops();
        let header = loops.header(this);
        let phi = func.add_phi(header, ty);
        let next = Cursor::new(func, ctx, Position::Start(header)).binary_const(BinaryOp::Add, phi.into(), 1);
        for index in 0..func.preds(header).len() {
            let is_back_edge = loops.contains(this, func.preds(header)[index]);
            func.set_operand(phi, index, if is_back_edge { next } else { ctx.int(ty, 0) });
        }
        phi.into()
    }
}
