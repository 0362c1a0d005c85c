//! Constants: each part has the type that its place asks for, and is itself a constant.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::{SmallVec, smallvec};

use super::operations::{Operation, is_data};
use super::{Check, expect_type, symbol_place};
use crate::ir::{Constant, Context, Op, Type, TypeData, Value};

/// Checks constants, and each that has parts only once.
pub(super) struct ConstantChecker<'a> {
    ctx: &'a Context,
    seen: FxHashSet<Value>,
    /// The type of each that has passed, and may be any operand.
    passed: FxHashMap<Value, Type>,
}

impl<'a> ConstantChecker<'a> {
    pub fn new(ctx: &'a Context) -> Self {
        Self {
            ctx,
            seen: FxHashSet::default(),
            passed: FxHashMap::default(),
        }
    }

    /// The type of a constant that is sound.
    pub fn check(&mut self, value: Value) -> Result<Type, String> {
        self.walk(value)?;
        let ty = self.ctx.constant_type(value);
        if !matches!(self.ctx.constant(value), Some(Constant::InlineAsm(_))) {
            self.passed.insert(value, ty);
        }
        Ok(ty)
    }

    /// The type of a constant that has passed already, and may be any operand; `void` for any other.
    #[inline(never)]
    pub fn passed_type(&self, value: Value) -> Type {
        self.passed.get(&value).copied().unwrap_or(Type::VOID)
    }

    /// As [`Self::check`], for a constant that is unlikely to come again.
    pub fn walk(&mut self, root: Value) -> Check {
        let ctx = self.ctx;
        let mut pending: SmallVec<[Value; 4]> = smallvec![root];
        while let Some(value) = pending.pop() {
            if let Some(global) = value.as_global() {
                require!(
                    !ctx.symbol(global).is_removed(),
                    "{} has been removed from the module",
                    symbol_place(ctx, global)
                );
                continue;
            }
            require!(value != Value::PENDING, "an operand was never filled in");
            let constant = ctx
                .constant(value)
                .ok_or("an instruction or argument stands where a constant must")?;
            if constant.operands().is_empty() || self.seen.insert(value) {
                self.check_one(constant)?;
                pending.extend(
                    constant
                        .operands()
                        .iter()
                        .copied()
                        .filter(|&part| ctx.as_int(part).is_none()),
                );
            }
        }
        Ok(())
    }

    fn check_one(&self, constant: Constant<'_>) -> Check {
        let ctx = self.ctx;
        match constant {
            Constant::Float(ty, _) => require!(ty.is_float(), "a float cannot have type {}", ctx.type_name(ty)),
            Constant::Zero(ty) | Constant::Undef(ty) | Constant::Poison(ty) => {
                require!(
                    is_data(ty) || ty == Type::TOKEN,
                    "no constant has type {}",
                    ctx.type_name(ty)
                );
            }
            Constant::Bytes(ty, bytes) => {
                let fits = ctx.type_data(ty)
                    == TypeData::Array {
                        element: Type::I8,
                        len: bytes.len() as u64,
                    };
                require!(fits, "{} bytes cannot have type {}", bytes.len(), ctx.type_name(ty));
            }
            Constant::Aggregate(ty, members) => {
                let fits = ctx.member_count(ty) == Some(members.len() as u64);
                require!(fits, "{} does not have {} members", ctx.type_name(ty), members.len());
                if let Some((index, wanted)) = ctx.mistyped_member(ty, members) {
                    expect_type(
                        ctx,
                        format_args!("member {index} of a constant"),
                        ctx.constant_type(members[index]),
                        wanted,
                    )?;
                }
            }
            Constant::Expr {
                op,
                flags,
                ty,
                operands,
            } => {
                require!(
                    op.is_pure() || matches!(op, Op::Opaque(_)),
                    "`{}` cannot be a constant",
                    op.mnemonic()
                );
                let types: SmallVec<[Type; 4]> = operands.iter().map(|&operand| ctx.constant_type(operand)).collect();
                let operation = Operation {
                    ctx,
                    op,
                    flags,
                    ty,
                    operands,
                    types: &types,
                };
                operation
                    .check()
                    .map_err(|message| format!("in a constant expression, {message}"))?;
            }
            Constant::BlockAddress(function, _) => {
                require!(
                    ctx.symbol(function).as_function().is_some(),
                    "`blockaddress` needs a function"
                );
            }
            _ => {}
        }
        Ok(())
    }
}
