//! Puts every value in an integer type that the machine has.
//!
//! A pointer becomes an `i64`, and is a pointer again only where an access, a call or a `ret` needs one. An integer of
//! another width lives in the next larger type, with the bits above its own kept clear.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use crate::ir::{
    BinaryOp, CastOp, Context, Cursor, DomTree, Flags, Function, Global, Inst, Op, Position, SignatureData, TailKind,
    Type, Value,
};

/// The type whose register holds a value of `ty`.
fn carrier(ty: Type) -> Type {
    match ty.int_width() {
        Some(width @ 2..) => Type::int(width.next_power_of_two().max(8)),
        _ if ty.is_ptr() => Type::I64,
        _ => ty,
    }
}

/// Whether this is an integer of a width that the machine lacks.
pub(super) fn is_odd(ty: Type) -> bool {
    ty.is_int() && carrier(ty) != ty
}

/// The type in which a value of `ty` is passed and returned.
fn passed_as(ty: Type) -> Type {
    if ty.is_ptr() { ty } else { carrier(ty) }
}

/// Widens the odd integers in a function's signature, and drops its attributes.
pub(super) fn widen_signature(ctx: &mut Context, function: Global) {
    let (ret, params, _) = ctx.signature_types(ctx.function_signature(function));
    let signature = ctx.plain_signature(
        passed_as(ret),
        &params.iter().map(|&ty| passed_as(ty)).collect::<Vec<_>>(),
    );
    if let Some(decl) = ctx.symbol_mut(function).as_function_mut() {
        decl.signature = signature;
    }
}

/// Rewrites a function whose instructions were written for arguments of the types `params`.
pub(super) fn lower(ctx: &Context, func: &mut Function, params: &[Type]) {
    let dom = DomTree::new(func);
    let insts: Vec<Inst> = dom
        .reverse_postorder()
        .iter()
        .flat_map(|&block| func.insts(block))
        .collect();
    let phis: Vec<Inst> = insts.iter().copied().filter(|&inst| func.op(inst) == Op::Phi).collect();
    let mut cursor = Cursor::new(func, ctx, Position::Start(func.entry()));
    let number = |(position, ty): (usize, &Type)| match ty.is_ptr() {
        true => cursor.cast(CastOp::PtrToInt, Value::arg(position), Type::I64),
        false => Value::arg(position),
    };
    let args = params.iter().enumerate().map(number).collect();
    let mut this = Lowering {
        c: cursor,
        params,
        args,
        new: SecondaryMap::new(),
        addresses: FxHashMap::default(),
    };
    for &phi in &phis {
        this.add_phi(phi);
    }
    for &inst in &insts {
        if this.c.func.op(inst) != Op::Phi {
            this.c.position = Position::Before(inst);
            this.c.location = this.c.func.location(inst);
            this.new[inst] = this.instruction(inst);
        }
    }
    for &phi in &phis {
        this.fill_phi(phi);
    }
    for &inst in insts.iter().rev() {
        let is_replaced = this.new[inst].is_some_and(|new| new != inst.into());
        if is_replaced && !matches!(this.c.func.op(inst), Op::Alloca { .. }) {
            this.c.func.erase(inst);
        }
    }
}

struct Lowering<'a> {
    c: Cursor<'a>,
    params: &'a [Type],
    args: Vec<Value>,
    /// The integer that stands for each old instruction; none for one that has no result and stays.
    new: SecondaryMap<Inst, Option<Value>>,
    /// The casts made so far in this block, by address and accessed type.
    addresses: FxHashMap<(Value, Type), Value>,
}

impl Lowering<'_> {
    /// Gives `phi` a twin of a type that the machine has, unless its own is one.
    fn add_phi(&mut self, phi: Inst) {
        let func = &mut *self.c.func;
        let ty = func.ty(phi);
        let new = if carrier(ty) == ty {
            phi
        } else {
            func.add_phi(func.block_of(phi), carrier(ty))
        };
        self.new[phi] = Some(new.into());
    }

    fn fill_phi(&mut self, phi: Inst) {
        let new = self.new[phi].and_then(Value::as_inst).unwrap_or(phi);
        // The edges from one block must bring the same value.
        let mut by_pred = FxHashMap::default();
        for index in 0..self.c.func.operands(phi).len() {
            let pred = self.c.func.preds(self.c.func.block_of(phi))[index];
            self.c.position = Position::End(pred);
            let old = self.c.func.operand(phi, index);
            let value = *by_pred.entry(pred).or_insert_with(|| self.number(old));
            self.c.func.set_operand(new, index, value);
        }
    }

    fn old_type(&self, value: Value) -> Type {
        value
            .as_arg()
            .map_or_else(|| self.c.type_of(value), |position| self.params[position])
    }

    /// The integer that stands for an old value.
    fn number(&mut self, value: Value) -> Value {
        if let Some(inst) = value.as_inst() {
            return self.new[inst].unwrap_or(value);
        }
        match value.as_arg() {
            Some(position) => self.args[position],
            None if value.as_global().is_some() => self.c.cast(CastOp::PtrToInt, value, Type::I64),
            None => self.c.ctx.int(
                carrier(self.c.type_of(value)),
                self.c.ctx.as_u64(value).unwrap_or_default().into(),
            ),
        }
    }

    /// The same, with the sign of an odd integer copied into the bits above it.
    fn signed(&mut self, value: Value) -> Value {
        let ty = self.old_type(value);
        let number = self.number(value);
        if !is_odd(ty) {
            return number;
        }
        let spare = carrier(ty)
            .int_width()
            .zip(ty.int_width())
            .map_or(0, |(all, own)| all - own);
        let raised = self.c.binary_const(BinaryOp::Mul, number, 1 << spare);
        self.c.binary_const(BinaryOp::SDiv, raised, 1 << spare)
    }

    /// Clears the bits above an odd integer of type `ty`.
    fn wrap(&mut self, number: Value, ty: Type) -> Value {
        ty.int_width()
            .filter(|_| is_odd(ty))
            .map_or(number, |width| self.c.binary_const(BinaryOp::URem, number, 1 << width))
    }

    fn extend_sign(&mut self, value: Value, to: Type) -> Value {
        let number = self.signed(value);
        if self.old_type(value) == Type::I1 {
            // The back end's own `sext` turns true into 1.
            return self.c.select(number, self.c.ctx.int(to, -1), self.c.ctx.zero(to));
        }
        self.c.resize(number, to, true)
    }

    /// An old value as an operand that keeps its type if it is a pointer, to a value of type `pointee`.
    fn operand(&mut self, value: Value, pointee: Type) -> Value {
        let number = self.number(value);
        if !self.old_type(value).is_ptr() {
            return number;
        }
        *self
            .addresses
            .entry((number, pointee))
            .or_insert_with(|| self.c.cast(CastOp::IntToPtr, number, Type::PTR))
    }

    fn extended(&mut self, value: Value, is_signed: bool) -> Value {
        if is_signed {
            self.signed(value)
        } else {
            self.number(value)
        }
    }

    fn binary(&mut self, op: BinaryOp, ty: Type, left: Value, right: Value) -> Value {
        use BinaryOp::{AShr, And, LShr, Or, SDiv, SRem, UDiv, URem, Xor};
        let left = self.extended(left, matches!(op, SDiv | SRem | AShr));
        let right = self.extended(right, matches!(op, SDiv | SRem));
        let result = self.c.binary(op, left, right);
        let keeps_high_bits_clear = matches!(op, And | Or | Xor | UDiv | URem | LShr);
        if keeps_high_bits_clear {
            result
        } else {
            self.wrap(result, ty)
        }
    }

    /// A call without attributes or bundles. `old` holds the callee and then the arguments.
    fn call(&mut self, inst: Inst, old: &[Value]) -> Option<Value> {
        let ctx = self.c.ctx;
        let ty = self.c.func.ty(inst);
        let count = self.c.func.call(ctx, inst)?.args.len();
        let callee = old[0].as_global()?;
        // The machine's own functions take a pointer to what they give.
        let pointee = if ctx.symbol(callee).is_definition() {
            Type::VOID
        } else {
            ty
        };
        let mut operands = vec![old[0]];
        for &arg in &old[1..=count] {
            operands.push(self.operand(arg, pointee));
        }
        let bare = ctx.intern_signature(SignatureData::new(ctx.signature(ctx.function_signature(callee)).ty));
        let op = Op::Call(bare, TailKind::None);
        let result = self.c.insert(op, Flags::empty(), passed_as(ty), &operands).into();
        if ty.is_ptr() {
            return Some(self.c.cast(CastOp::PtrToInt, result, Type::I64));
        }
        Some(result)
    }

    /// Writes what stands for `inst`, or changes it in place and gives none.
    fn instruction(&mut self, inst: Inst) -> Option<Value> {
        use BinaryOp::{Add, Mul};
        let op = self.c.func.op(inst);
        let ty = self.c.func.ty(inst);
        let old = smallvec::SmallVec::<[Value; 4]>::from_slice(self.c.func.operands(inst));
        Some(match op {
            Op::Binary(op) => self.binary(op, ty, old[0], old[1]),
            Op::ICmp(predicate) => {
                let left = self.extended(old[0], predicate.is_signed());
                let right = self.extended(old[1], predicate.is_signed());
                self.c.icmp(predicate, left, right)
            }
            Op::Select => {
                let [condition, a, b] = [old[0], old[1], old[2]].map(|value| self.number(value));
                self.c.select(condition, a, b)
            }
            Op::Cast(CastOp::SExt) => {
                let extended = self.extend_sign(old[0], carrier(ty));
                self.wrap(extended, ty)
            }
            Op::Cast(cast) => {
                let number = self.number(old[0]);
                let resized = self.c.resize(number, carrier(ty), false);
                if cast == CastOp::ZExt {
                    resized
                } else {
                    self.wrap(resized, ty)
                }
            }
            Op::PtrAdd { scale } => {
                let base = self.number(old[0]);
                let index = self.extend_sign(old[1], Type::I64);
                let offset = self.c.binary_const(Mul, index, scale.into());
                self.c.binary(Add, base, offset)
            }
            Op::Alloca { .. } => {
                self.c.position = Position::After(inst);
                self.c.cast(CastOp::PtrToInt, inst.into(), Type::I64)
            }
            Op::Load(_) => {
                let address = self.operand(old[0], carrier(ty));
                self.c.insert(op, Flags::empty(), carrier(ty), &[address]).into()
            }
            Op::Store(_) => {
                let value = self.number(old[0]);
                let address = self.operand(old[1], self.c.type_of(value));
                self.c.func.set_operands(inst, &[value, address]);
                return None;
            }
            Op::Call(..) => self.call(inst, &old)?,
            _ => {
                let operands: Vec<Value> = old.iter().map(|&value| self.operand(value, Type::VOID)).collect();
                self.c.func.set_operands(inst, &operands);
                self.addresses.clear();
                return None;
            }
        })
    }
}
