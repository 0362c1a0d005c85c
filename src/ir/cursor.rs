//! A cursor: a position in a function at which a pass writes instructions.

use smallvec::SmallVec;

use super::{
    Access, Align, BinaryOp, CastOp, Context, Flags, FloatPredicate, Function, Global, Inst, IntPredicate, Intrinsic,
    Md, Op, Position, SlotKind, TailKind, Type, Value,
};

/// Inserts instructions one after another, working out their types. It checks nothing; the verifier does.
pub struct Cursor<'a> {
    /// The function that is written to.
    pub func: &'a mut Function,
    /// Its context.
    pub ctx: &'a Context,
    /// Where the next instruction goes.
    pub position: Position,
    /// The location that new instructions get.
    pub location: Option<Md>,
}

impl<'a> Cursor<'a> {
    /// A cursor at `position`, with the location of the instruction that it names or precedes.
    pub fn new(func: &'a mut Function, ctx: &'a Context, position: Position) -> Self {
        let near = if let Position::After(inst) = position {
            Some(inst)
        } else {
            func.inst_at(position)
        };
        Self {
            location: near.and_then(|inst| func.location(inst)),
            func,
            ctx,
            position,
        }
    }

    /// A cursor just before `inst`, with its location.
    pub fn before(func: &'a mut Function, ctx: &'a Context, inst: Inst) -> Self {
        Self::new(func, ctx, Position::Before(inst))
    }

    /// The type of a value.
    pub fn type_of(&self, value: Value) -> Type {
        self.func.type_of(self.ctx, value)
    }

    /// Inserts any instruction that is neither a phi nor a terminator.
    pub fn insert(&mut self, op: Op, flags: Flags, ty: Type, operands: &[Value]) -> Inst {
        let inst = self.func.insert(self.position, op, ty, operands);
        self.func.set_flags(inst, flags);
        self.func.set_location(inst, self.location);
        self.position = Position::After(inst);
        inst
    }

    fn value(&mut self, op: Op, ty: Type, operands: &[Value]) -> Value {
        self.insert(op, Flags::empty(), ty, operands).into()
    }

    /// `left op right`.
    pub fn binary(&mut self, op: BinaryOp, left: Value, right: Value) -> Value {
        self.binary_with(op, Flags::empty(), left, right)
    }

    /// `left op right`, with flags.
    pub fn binary_with(&mut self, op: BinaryOp, flags: Flags, left: Value, right: Value) -> Value {
        self.insert(Op::Binary(op), flags, self.type_of(left), &[left, right])
            .into()
    }

    /// `left op constant`.
    pub fn binary_const(&mut self, op: BinaryOp, left: Value, constant: i128) -> Value {
        self.binary(op, left, self.ctx.int(self.type_of(left), constant))
    }

    /// `value` converted to `ty`; itself if it has that type.
    pub fn cast(&mut self, op: CastOp, value: Value, ty: Type) -> Value {
        if self.type_of(value) == ty {
            value
        } else {
            self.value(Op::Cast(op), ty, &[value])
        }
    }

    /// An integer cut to `ty`, or extended to it by its sign or with zeros. A constant gives a constant.
    pub fn resize(&mut self, value: Value, ty: Type, signed: bool) -> Value {
        let width = |ty| self.ctx.scalar_type(ty).int_width();
        if let Some(int) = self.ctx.as_int(value).filter(|_| width(ty) <= Some(128)) {
            return self
                .ctx
                .int(ty, if signed { int.signed() } else { int.unsigned() as i128 });
        }
        let extension = if signed { CastOp::SExt } else { CastOp::ZExt };
        self.cast(
            if width(ty) < width(self.type_of(value)) {
                CastOp::Trunc
            } else {
                extension
            },
            value,
            ty,
        )
    }

    /// A comparison of integers or pointers.
    pub fn icmp(&mut self, predicate: IntPredicate, left: Value, right: Value) -> Value {
        self.value(
            Op::ICmp(predicate),
            self.ctx.with_scalar_type(self.type_of(left), Type::I1),
            &[left, right],
        )
    }

    /// A comparison of floats.
    pub fn fcmp(&mut self, predicate: FloatPredicate, left: Value, right: Value) -> Value {
        self.value(
            Op::FCmp(predicate),
            self.ctx.with_scalar_type(self.type_of(left), Type::I1),
            &[left, right],
        )
    }

    /// A choice between two values.
    pub fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        self.value(Op::Select, self.type_of(if_true), &[condition, if_true, if_false])
    }

    /// `value`, or some fixed value if it is `undef` or poison.
    pub fn freeze(&mut self, value: Value) -> Value {
        self.value(Op::Freeze, self.type_of(value), &[value])
    }

    /// The address `base + index * scale`.
    pub fn ptr_add(&mut self, base: Value, index: Value, scale: u32, flags: Flags) -> Value {
        let ty = self.type_of(base);
        let ty = if ty.is_vector() {
            ty
        } else {
            self.ctx.with_scalar_type(self.type_of(index), ty)
        };
        self.insert(Op::PtrAdd { scale }, flags, ty, &[base, index]).into()
    }

    /// The address `offset` bytes from `base`; `base` itself for 0.
    pub fn ptr_offset(&mut self, base: Value, offset: i64, flags: Flags) -> Value {
        if offset == 0 {
            return base;
        }
        self.ptr_add(
            base,
            self.ctx.int(self.ctx.index_type(self.type_of(base)), offset.into()),
            1,
            flags,
        )
    }

    /// A stack slot for one `ty`. Only in the entry block is it part of the fixed frame.
    pub fn alloca(&mut self, ty: Type, align: Align) -> Value {
        let pointer = Type::ptr(self.ctx.layout().alloca_space());
        self.value(
            Op::Alloca {
                ty,
                align,
                kind: SlotKind::Plain,
            },
            pointer,
            &[self.ctx.int(Type::I32, 1)],
        )
    }

    /// A plain load.
    pub fn load(&mut self, ty: Type, address: Value, align: Align) -> Inst {
        self.insert(Op::Load(Access::plain(align)), Flags::empty(), ty, &[address])
    }

    /// A plain store.
    pub fn store(&mut self, value: Value, address: Value, align: Align) -> Inst {
        self.insert(
            Op::Store(Access::plain(align)),
            Flags::empty(),
            Type::VOID,
            &[value, address],
        )
    }

    /// One lane of a vector.
    pub fn extract_element(&mut self, vector: Value, lane: u32) -> Value {
        let ty = self.ctx.scalar_type(self.type_of(vector));
        self.value(Op::ExtractElement, ty, &[vector, self.ctx.int(Type::I64, lane.into())])
    }

    /// A vector with one lane replaced.
    pub fn insert_element(&mut self, vector: Value, value: Value, lane: u32) -> Value {
        self.value(
            Op::InsertElement,
            self.type_of(vector),
            &[vector, value, self.ctx.int(Type::I64, lane.into())],
        )
    }

    /// One member of an aggregate. Panics if there is none at `index`.
    pub fn extract_value(&mut self, aggregate: Value, index: u32) -> Value {
        let ty = self
            .ctx
            .member_type(self.type_of(aggregate), index.into())
            .expect("the aggregate has no such member");
        self.value(
            Op::ExtractValue,
            ty,
            &[aggregate, self.ctx.int(Type::I32, index.into())],
        )
    }

    /// An aggregate with one member replaced.
    pub fn insert_value(&mut self, aggregate: Value, member: Value, index: u32) -> Value {
        self.value(
            Op::InsertValue,
            self.type_of(aggregate),
            &[aggregate, member, self.ctx.int(Type::I32, index.into())],
        )
    }

    /// A direct call. Panics if `callee` is not a function.
    pub fn call(&mut self, callee: Global, args: &[Value]) -> Inst {
        let signature = self.ctx.call_signature(self.ctx.function_signature(callee));
        self.call_as(signature, callee, args)
    }

    fn call_as(&mut self, signature: super::Signature, callee: Global, args: &[Value]) -> Inst {
        let operands: SmallVec<[Value; 6]> = std::iter::once(callee.into()).chain(args.iter().copied()).collect();
        self.insert(
            Op::Call(signature, TailKind::None),
            Flags::empty(),
            self.ctx.signature_types(signature).0,
            &operands,
        )
    }

    /// A call of an intrinsic whose result has type `ret`. It is declared if need be.
    pub fn intrinsic(&mut self, intrinsic: Intrinsic, ret: Type, args: &[Value]) -> Inst {
        let params: SmallVec<[Type; 4]> = args.iter().map(|&arg| self.type_of(arg)).collect();
        let call = self.ctx.intrinsic_call(intrinsic, ret, &params);
        self.call_as(call.site, call.callee, args)
    }

    /// A `memcpy` or `memmove` of `size` bytes between two aligned addresses, or a `memset` with a byte as `source`.
    pub fn memory_intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        to: (Value, Align),
        source: (Value, Align),
        size: Value,
    ) -> Inst {
        let inst = self.intrinsic(intrinsic, Type::VOID, &[to.0, source.0, size, Value::FALSE]);
        let (ctx, op) = (self.ctx, self.func.op(inst));
        let aligned = op.signature().map(|signature| {
            ctx.edit_signature(signature, |data| {
                for (position, (value, align)) in [to, source].into_iter().enumerate() {
                    if self.type_of(value).is_ptr() {
                        data.set_param(position, ctx.attr_set([super::Attribute::Align(align)]));
                    }
                }
            })
        });
        self.func
            .set_op(inst, aligned.map_or(op, |signature| op.with_signature(signature)));
        inst
    }
}
