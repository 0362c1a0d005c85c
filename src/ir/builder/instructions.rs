//! Constants, arithmetic, conversions and aggregates.

use super::FunctionBuilder;
use crate::ir::{BinaryOp, CastOp, Flags, FloatPredicate, IntPredicate, Op, Type, Value};

macro_rules! binary_methods {
    ($($(#[$doc:meta])* $name:ident = $op:ident,)*) => {$(
        $(#[$doc])*
        #[track_caller]
        pub fn $name(&mut self, left: Value, right: Value) -> Value {
            self.binary(BinaryOp::$op, left, right)
        }
    )*};
}

impl FunctionBuilder<'_> {
    /// An integer constant, cut to the width of `ty`. The [context](Self::ctx) makes constants of every kind.
    #[track_caller]
    pub fn int(&mut self, ty: Type, number: i128) -> Value {
        let ctx = self.ctx();
        if !ctx.scalar_type(ty).is_int() {
            return self.mistake(
                format!("the integer {number} cannot have type {}", ctx.type_name(ty)),
                ty,
            );
        }
        ctx.int(ty, number)
    }

    /// A `float` or `double` constant, rounded to `ty`; in every lane if `ty` is a vector.
    #[track_caller]
    pub fn float(&mut self, ty: Type, number: f64) -> Value {
        let ctx = self.ctx();
        let lane = match ctx.scalar_type(ty) {
            Type::F32 => ctx.f32(number as f32),
            Type::F64 => ctx.f64(number),
            _ => {
                return self.mistake(
                    format!("`float` makes a float or a double, not {}", ctx.type_name(ty)),
                    ty,
                );
            }
        };
        if ty.is_vector() { ctx.splat(ty, lane) } else { lane }
    }

    binary_methods! {
        /// The wrapping sum of two integers.
        add = Add,
        /// The wrapping difference of two integers.
        sub = Sub,
        /// The wrapping product of two integers.
        mul = Mul,
        /// The signed quotient, rounded towards zero. Dividing by zero, or the least integer by -1, is undefined.
        sdiv = SDiv,
        /// The unsigned quotient. Dividing by zero is undefined.
        udiv = UDiv,
        /// The remainder of [`Self::sdiv`], which has the sign of `left`. It is undefined where that is.
        srem = SRem,
        /// The unsigned remainder. Dividing by zero is undefined.
        urem = URem,
        /// The bits that both integers have.
        and = And,
        /// The bits that either integer has.
        or = Or,
        /// The bits in which two integers differ.
        xor = Xor,
        /// `left` shifted left. A shift by its width or more is poison.
        shl = Shl,
        /// `left` shifted right, with zeros coming in. A shift by its width or more is poison.
        lshr = LShr,
        /// `left` shifted right, with its sign coming in. A shift by its width or more is poison.
        ashr = AShr,
        /// The sum of two floats.
        fadd = FAdd,
        /// The difference of two floats.
        fsub = FSub,
        /// The product of two floats.
        fmul = FMul,
        /// The quotient of two floats.
        fdiv = FDiv,
        /// The remainder of two floats, as C's `fmod` gives it.
        frem = FRem,
    }

    /// Any operation on two integers or two floats.
    #[track_caller]
    pub fn binary(&mut self, op: BinaryOp, left: Value, right: Value) -> Value {
        self.binary_with(op, Flags::empty(), left, right)
    }

    /// As [`Self::binary`], with promises such as [`Flags::NSW`], which help loops most.
    #[track_caller]
    pub fn binary_with(&mut self, op: BinaryOp, flags: Flags, left: Value, right: Value) -> Value {
        self.emit(&[left, right], |cursor| cursor.binary_with(op, flags, left, right))
    }

    /// A float with its sign inverted.
    #[track_caller]
    pub fn fneg(&mut self, value: Value) -> Value {
        self.emit(&[value], |cursor| {
            cursor.insert(Op::FNeg, Flags::empty(), cursor.type_of(value), &[value])
        })
    }

    /// A comparison of integers or pointers, giving an `i1`.
    #[track_caller]
    pub fn icmp(&mut self, predicate: IntPredicate, left: Value, right: Value) -> Value {
        self.emit(&[left, right], |cursor| cursor.icmp(predicate, left, right))
    }

    /// A comparison of floats, giving an `i1`.
    #[track_caller]
    pub fn fcmp(&mut self, predicate: FloatPredicate, left: Value, right: Value) -> Value {
        self.emit(&[left, right], |cursor| cursor.fcmp(predicate, left, right))
    }

    /// One of two values, both of which have been computed.
    #[track_caller]
    pub fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        self.emit(&[condition, if_true, if_false], |cursor| {
            cursor.select(condition, if_true, if_false)
        })
    }

    /// `value` converted to `ty`; itself if it has that type.
    #[track_caller]
    pub fn cast(&mut self, op: CastOp, value: Value, ty: Type) -> Value {
        self.emit(&[value], |cursor| cursor.cast(op, value, ty))
    }

    /// An integer cut to `ty`, or extended to it by its sign or with zeros.
    #[track_caller]
    pub fn resize(&mut self, value: Value, ty: Type, signed: bool) -> Value {
        if !self.ctx().scalar_type(ty).is_int() {
            return self.mistake(
                format!("`resize` makes integers, not {}: use `cast`", self.ctx().type_name(ty)),
                ty,
            );
        }
        self.emit(&[value], |cursor| cursor.resize(value, ty, signed))
    }

    /// `value`, or some fixed value if it is `undef` or poison.
    #[track_caller]
    pub fn freeze(&mut self, value: Value) -> Value {
        self.emit(&[value], |cursor| cursor.freeze(value))
    }

    /// One member of a structure or array that is held as a value.
    #[track_caller]
    pub fn extract(&mut self, aggregate: Value, index: u32) -> Value {
        if !self.check_operands(&[aggregate]) {
            return self.ctx().poison(Type::I64);
        }
        let ty = self.type_of(aggregate);
        match self.ctx().member_type(ty, index.into()) {
            Some(_) => self.emit(&[aggregate], |cursor| cursor.extract_value(aggregate, index)),
            None => self.mistake(format!("{} has no member {index}", self.ctx().type_name(ty)), Type::I64),
        }
    }

    /// A structure or array with one member replaced.
    #[track_caller]
    pub fn insert(&mut self, aggregate: Value, member: Value, index: u32) -> Value {
        self.emit(&[aggregate, member], |cursor| {
            cursor.insert_value(aggregate, member, index)
        })
    }
}
