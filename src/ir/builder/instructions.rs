//! Constants, arithmetic, memory and calls.

use std::panic::Location;

use super::FunctionBuilder;
use crate::ir::{
    BinaryOp, CastOp, Cursor, Flags, FloatPredicate, Global, IntPredicate, Intrinsic, Op, Position, Signature,
    TailKind, Type, Value,
};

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
        match self.ctx().scalar_type(ty).is_int() {
            true => self.ctx().int(ty, number),
            false => self.mistake(
                format!("the integer {number} cannot have type {}", self.ctx().type_name(ty)),
                ty,
            ),
        }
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

    /// The address of a new stack slot for one `ty`. It lasts for the whole call, even if it is made in a loop.
    #[track_caller]
    pub fn slot(&mut self, ty: Type) -> Value {
        let (ctx, entry) = (&self.module.ctx, self.func.entry());
        let position = self.last_slot.map_or(Position::Start(entry), Position::After);
        let slot = Cursor {
            func: &mut self.func,
            ctx,
            position,
            location: None,
        }
        .alloca(ty, ctx.align_of(ty));
        self.last_slot = slot.as_inst();
        if let Some(inst) = self.last_slot {
            self.inst_callers[inst] = Some(Location::caller());
        }
        self.hand_out(slot)
    }

    /// Reads a `ty` from an address that has its natural alignment.
    #[track_caller]
    pub fn load(&mut self, ty: Type, address: Value) -> Value {
        self.emit(&[address], |cursor| cursor.load(ty, address, cursor.ctx.align_of(ty)))
    }

    /// Writes a value to an address that has its natural alignment.
    #[track_caller]
    pub fn store(&mut self, value: Value, address: Value) {
        self.emit(&[value, address], |cursor| {
            cursor.store(value, address, cursor.ctx.align_of(cursor.type_of(value)))
        });
    }

    /// The address of element `index`, read as signed, of the array of `element`s at `base`. It must lie within the same
    /// object, or just past its end.
    #[track_caller]
    pub fn element_address(&mut self, element: Type, base: Value, index: Value) -> Value {
        match self.ctx().alloc_size(element).and_then(|size| u32::try_from(size).ok()) {
            Some(scale) => self.emit(&[base, index], |cursor| {
                cursor.ptr_add(base, index, scale, Flags::INBOUNDS)
            }),
            None => self.mistake(
                format!("{} has no size below 4 GiB", self.ctx().type_name(element)),
                Type::PTR,
            ),
        }
    }

    /// The address of field `index` of the `structure` at `base`.
    #[track_caller]
    pub fn field_address(&mut self, structure: Type, base: Value, index: u32) -> Value {
        if !self.check_operands(&[base]) {
            return self.ctx().poison(Type::PTR);
        }
        let ctx = self.ctx();
        match ctx
            .member_type(structure, index.into())
            .and(ctx.member_offset(structure, index.into()))
        {
            Some(_) if !self.type_of(base).is_ptr() => self.mistake(
                format!("the base must be a pointer, not {}", ctx.type_name(self.type_of(base))),
                Type::PTR,
            ),
            Some(offset) => self.emit(&[base], |cursor| {
                cursor.ptr_offset(base, offset as i64, Flags::INBOUNDS | Flags::NUW)
            }),
            None => self.mistake(format!("{} has no field {index}", ctx.type_name(structure)), Type::PTR),
        }
    }

    /// Copies one `ty` between two places that are the same or do not overlap.
    #[track_caller]
    pub fn copy(&mut self, ty: Type, to: Value, from: Value) {
        self.memory_intrinsic(Intrinsic::MemCpy, ty, to, from);
    }

    /// Fills one `ty` with zero bytes.
    #[track_caller]
    pub fn clear(&mut self, ty: Type, address: Value) {
        self.memory_intrinsic(Intrinsic::MemSet, ty, address, self.ctx().int(Type::I8, 0));
    }

    #[track_caller]
    fn memory_intrinsic(&mut self, intrinsic: Intrinsic, ty: Type, to: Value, source: Value) {
        let ctx = self.ctx();
        let Some(size) = ctx.alloc_size(ty).map(|size| ctx.int(Type::I64, size.into())) else {
            self.mistake(format!("{} has no size", ctx.type_name(ty)), ty);
            return;
        };
        let align = ctx.align_of(ty);
        self.emit(&[to, source], |cursor| {
            cursor.memory_intrinsic(intrinsic, (to, align), (source, align), size)
        });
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

    /// Calls a function. If that returns `void`, the result must not be used.
    #[track_caller]
    pub fn call(&mut self, callee: Global, args: &[Value]) -> Value {
        if !self.module.owns(callee) || self.ctx().symbol(callee).as_function().is_none() {
            return self.mistake(
                "the callee is not a function of this module; for a pointer, use `call_indirect`",
                Type::I64,
            );
        }
        self.emit(args, |cursor| cursor.call(callee, args))
    }

    /// Calls through a pointer to a function that has this [signature](crate::ir::Context::plain_signature).
    #[track_caller]
    pub fn call_indirect(&mut self, signature: Signature, callee: Value, args: &[Value]) -> Value {
        let (operands, ret) = ([&[callee], args].concat(), self.ctx().signature_types(signature).0);
        self.emit(&operands, |cursor| {
            cursor.insert(Op::Call(signature, TailKind::None), Flags::empty(), ret, &operands)
        })
    }

    /// Calls an intrinsic whose result has type `ret`.
    #[track_caller]
    pub fn intrinsic(&mut self, intrinsic: Intrinsic, ret: Type, args: &[Value]) -> Value {
        self.emit(args, |cursor| cursor.intrinsic(intrinsic, ret, args))
    }
}
