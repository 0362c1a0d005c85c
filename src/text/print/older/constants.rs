//! Constants and types, and the operations and flags that constant expressions share with instructions.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Outcome, SPLAT_SINCE, require};
use crate::ir::{BinaryOp, CastOp, Constant, Context, Flags, Op, Opaque, Type, TypeData, Value};

/// The flags that `version` allows on an operation whose result has type `ty`.
pub(super) fn allowed_flags(version: u32, op: Op, ty: Type, flags: Flags) -> Flags {
    let since = match op {
        Op::Binary(BinaryOp::Or) | Op::Cast(CastOp::ZExt) => 18,
        Op::Cast(CastOp::Trunc | CastOp::UiToFp) => 19,
        Op::PtrAdd { .. } if version < 19 && flags.contains(Flags::INBOUNDS) => return Flags::INBOUNDS,
        Op::PtrAdd { .. } => 19,
        Op::ICmp(_) | Op::Cast(CastOp::FpTrunc | CastOp::FpExt) => 20,
        Op::Call(..) | Op::Phi | Op::Select if ty.is_aggregate() => 20,
        _ => 0,
    };
    if version < since { Flags::empty() } else { flags }
}

/// The older operation that does the same.
pub(super) fn older_op(ctx: &Context, version: u32, op: Op) -> Op {
    match op {
        Op::Cast(CastOp::PtrToAddr) => Op::Cast(CastOp::PtrToInt),
        Op::Opaque(opaque) if version < 19 && ctx.bytes(opaque.template).starts_with(b"getelementptr") => {
            let template = ctx.string(ctx.text(opaque.template).replace("nusw ", "").replace("nuw ", ""));
            Op::Opaque(Opaque { template, ..opaque })
        }
        _ => op,
    }
}

/// Rewrites each constant, and checks each type, once.
pub(super) struct Constants {
    version: u32,
    done: FxHashMap<Value, Value>,
    checked_types: FxHashSet<Type>,
}

impl Constants {
    pub fn new(version: u32) -> Self {
        Self {
            version,
            done: FxHashMap::default(),
            checked_types: FxHashSet::default(),
        }
    }

    pub fn check_type(&mut self, ctx: &Context, ty: Type) -> Outcome {
        const TARGET_TYPES_SINCE: u32 = 16;
        if self.version >= TARGET_TYPES_SINCE || ty.is_scalar() {
            return Ok(());
        }
        let mut pending = vec![ty];
        while let Some(ty) = pending.pop() {
            if !self.checked_types.insert(ty) {
                continue;
            }
            match ctx.type_data(ty) {
                TypeData::Target(text) if ctx.bytes(text).starts_with(b"target") => {
                    require(self.version, TARGET_TYPES_SINCE, || {
                        format!("the type {}", ctx.text(text))
                    })?;
                }
                TypeData::Array { element, .. } => pending.push(element),
                TypeData::Struct { fields, .. } => pending.extend(fields),
                TypeData::Function { ret, params, .. } => pending.extend(params.iter().chain([&ret])),
                _ => {}
            }
        }
        Ok(())
    }

    pub fn rewrite(&mut self, ctx: &Context, root: Value) -> Outcome<Value> {
        let parts = |value| ctx.constant(value).map_or(&[][..], Constant::operands);
        if parts(root).is_empty() {
            return Ok(root);
        }
        let mut pending = vec![root];
        while let Some(&value) = pending.last() {
            let waiting = pending.len();
            if !self.done.contains_key(&value) {
                let is_waiting = |part: &&Value| !parts(**part).is_empty() && !self.done.contains_key(part);
                pending.extend(parts(value).iter().filter(is_waiting));
                if pending.len() > waiting {
                    continue;
                }
                let rewritten = self.rebuild(ctx, value)?;
                self.done.insert(value, rewritten);
            }
            pending.pop();
        }
        Ok(self.done[&root])
    }

    /// A constant whose parts have been rewritten already.
    fn rebuild(&self, ctx: &Context, value: Value) -> Outcome<Value> {
        let Some(constant) = ctx.constant(value) else {
            return Ok(value);
        };
        let rewritten = |part: &Value| *self.done.get(part).unwrap_or(part);
        let operands: &[Value] = &constant.operands().iter().map(rewritten).collect::<Vec<_>>();
        let Constant::Expr { op, flags, ty, .. } = constant else {
            let is_same = operands == constant.operands();
            return Ok(if is_same {
                value
            } else {
                ctx.aggregate(ctx.constant_type(value), operands)
            });
        };
        if let Op::Opaque(Opaque { template, .. }) = op {
            if ctx.bytes(template).starts_with(b"ptrauth") {
                require(self.version, 19, || "a `ptrauth` constant".to_owned())?;
            }
            if ctx.bytes(template).starts_with(b"splat") && self.version < SPLAT_SINCE {
                return Ok(splat_by_shuffle(ctx, ty, operands[0]));
            }
        }
        let op = older_op(ctx, self.version, op);
        let flags = allowed_flags(self.version, op, ty, flags);
        Ok(ctx.intern_constant(Constant::Expr {
            op,
            flags,
            ty,
            operands,
        }))
    }
}

/// A scalable vector with `lane` in every lane.
fn splat_by_shuffle(ctx: &Context, ty: Type, lane: Value) -> Value {
    let expression = |op, operands: &[Value]| {
        let flags = Flags::empty();
        ctx.intern_constant(Constant::Expr {
            op,
            flags,
            ty,
            operands,
        })
    };
    let first = expression(Op::InsertElement, &[ctx.poison(ty), lane, ctx.zero(Type::I64)]);
    let mask = ctx.zero(ctx.with_scalar_type(ty, Type::I32));
    expression(Op::ShuffleVector, &[first, ctx.poison(ty), mask])
}
