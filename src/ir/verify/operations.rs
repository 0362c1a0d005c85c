//! The types, flags and orderings that each operation allows. Instructions and constant expressions share these rules.

use super::{Check, expect_type};
use crate::ir::{Access, AtomicOrdering, CastOp, Constant, Context, Flags, Op, RmwOp, Type, TypeData, Value};

/// An operation with its operands and their types.
pub(super) struct Operation<'a> {
    pub ctx: &'a Context,
    pub op: Op,
    pub flags: Flags,
    pub ty: Type,
    pub operands: &'a [Value],
    pub types: &'a [Type],
}

/// Whether a phi, a select or memory may hold a value of this type.
#[inline]
pub(super) fn is_data(ty: Type) -> bool {
    !matches!(ty, Type::VOID | Type::LABEL | Type::TOKEN | Type::METADATA) && !ty.is_function()
}

/// Checks that a type has a size, though that may be known only at run time or only to the machine.
#[inline(always)]
pub(super) fn check_sized(ctx: &Context, ty: Type) -> Check {
    if ty.is_scalar() {
        Ok(())
    } else {
        check_compound_sized(ctx, ty)
    }
}

fn check_compound_sized(ctx: &Context, ty: Type) -> Check {
    if ctx.bit_size(ty).is_some() {
        return Ok(());
    }
    let unknown = |ty| {
        matches!(
            ctx.type_data(ty),
            TypeData::Vector { scalable: true, .. } | TypeData::Target(_)
        )
    };
    let sized = match ctx.type_data(ty) {
        TypeData::Array { element, .. } => unknown(element),
        TypeData::Struct { fields, .. } => {
            fields.iter().any(|&field| unknown(field))
                && fields
                    .iter()
                    .all(|&field| unknown(field) || ctx.bit_size(field).is_some())
        }
        _ => unknown(ty),
    };
    require!(sized, "{} has no size, or is too large for memory", ctx.type_name(ty));
    Ok(())
}

/// The number of lanes of a vector, and whether it is scalable.
#[inline]
pub(super) fn lanes(ctx: &Context, ty: Type) -> Option<(u32, bool)> {
    if !ty.is_vector() {
        return None;
    }
    match ctx.type_data(ty) {
        TypeData::Vector { lanes, scalable, .. } => Some((lanes, scalable)),
        _ => None,
    }
}

impl Operation<'_> {
    #[inline(always)]
    pub fn check(&self) -> Check {
        self.check_types()?;
        if let Some((count, _)) = lanes(self.ctx, self.ty) {
            let valid = count > 0 && self.ctx.scalar_type(self.ty).is_scalar();
            require!(
                valid,
                "a vector has one or more integers, floats or pointers, unlike {}",
                self.name(self.ty)
            );
        }
        if self.flags.is_empty() {
            return Ok(());
        }
        let stray = self.flags - self.allowed_flags();
        let names = || {
            stray
                .iter_names()
                .map(|(name, _)| name.to_lowercase())
                .collect::<Vec<_>>()
                .join(" ")
        };
        require!(
            stray.is_empty(),
            "this `{}` cannot be marked `{}`",
            self.op.mnemonic(),
            names()
        );
        Ok(())
    }

    fn name(&self, ty: Type) -> String {
        self.ctx.type_name(ty)
    }

    #[inline]
    fn result(&self, wanted: Type) -> Check {
        expect_type(self.ctx, "the result", self.ty, wanted)
    }

    /// Checks that `ty`, or each lane of it, is of a kind.
    #[inline]
    fn lanes_are(&self, ty: Type, test: fn(Type) -> bool, kind: &str) -> Check {
        require!(
            test(self.ctx.scalar_type(ty)),
            "`{}` needs {kind}, not {}",
            self.op.mnemonic(),
            self.name(ty)
        );
        Ok(())
    }

    #[inline]
    fn is(&self, what: &str, ty: Type, test: fn(Type) -> bool, kind: &str) -> Check {
        require!(test(ty), "{what} must be {kind}, not {}", self.name(ty));
        Ok(())
    }

    #[inline]
    fn same(&self, left: Type, right: Type) -> Check {
        let op = self.op;
        require!(
            left == right,
            "`{}` needs operands of one type, not {} and {}",
            op.mnemonic(),
            self.name(left),
            self.name(right)
        );
        Ok(())
    }

    #[inline]
    fn comparison(&self, left: Type, right: Type) -> Check {
        self.same(left, right)?;
        self.result(self.ctx.with_scalar_type(left, Type::I1))
    }

    #[inline(always)]
    fn check_types(&self) -> Check {
        use AtomicOrdering::*;
        let (ctx, ty) = (self.ctx, self.ty);
        match (self.op, self.types) {
            (Op::Load(access), &[address]) => self.access(access, address, ty, [Release, AcquireRelease]),
            (Op::Store(access), &[value, address]) => {
                self.access(access, address, value, [Acquire, AcquireRelease])?;
                self.result(Type::VOID)
            }
            (Op::Binary(op), &[left, right]) => {
                self.same(left, right)?;
                match op.is_float() {
                    true => self.lanes_are(left, Type::is_float, "floats")?,
                    false => self.lanes_are(left, Type::is_int, "integers")?,
                }
                self.result(left)
            }
            (Op::FNeg, &[value]) => {
                self.lanes_are(value, Type::is_float, "floats")?;
                self.result(value)
            }
            (Op::Freeze, &[value]) => {
                self.is("the operand", value, is_data, "data")?;
                self.result(value)
            }
            (Op::Cast(op), &[from]) => {
                require!(
                    can_cast(ctx, op, from, ty),
                    "`{op}` cannot convert {} to {}",
                    self.name(from),
                    self.name(ty)
                );
                Ok(())
            }
            (Op::ICmp(_), &[left, right]) => {
                self.lanes_are(left, |ty| ty.is_int() || ty.is_ptr(), "integers or pointers")?;
                self.comparison(left, right)
            }
            (Op::FCmp(_), &[left, right]) => {
                self.lanes_are(left, Type::is_float, "floats")?;
                self.comparison(left, right)
            }
            (Op::Select, &[condition, if_true, if_false]) => self.select(condition, if_true, if_false),
            (Op::PtrAdd { .. }, &[base, index]) => self.address(base, index),
            (Op::Alloca { ty: held, .. }, &[count]) => {
                check_sized(ctx, held)?;
                self.is("the count", count, Type::is_int, "an integer")?;
                self.is("the result", ty, Type::is_ptr, "a pointer")
            }
            (Op::AtomicRmw(op, access), &[address, value]) => {
                self.access(access, address, value, [NotAtomic, Unordered])?;
                self.read_modify_write(op, value)
            }
            (Op::CmpXchg { access, failure, .. }, &[address, expected, new]) => {
                self.same(expected, new)?;
                self.access(access, address, new, [NotAtomic, Unordered])?;
                self.exchange(new, failure)
            }
            (Op::Fence(ordering, _), []) => {
                require!(ordering >= Acquire, "a fence cannot be `{ordering}`");
                self.result(Type::VOID)
            }
            (Op::ExtractElement, &[vector, index]) => {
                self.lane(vector, index)?;
                self.result(ctx.scalar_type(vector))
            }
            (Op::InsertElement, &[vector, lane, index]) => {
                self.lane(vector, index)?;
                expect_type(ctx, "the lane", lane, ctx.scalar_type(vector))?;
                self.result(vector)
            }
            (Op::ShuffleVector, &[first, second, mask]) => {
                self.same(first, second)?;
                self.shuffle(first, mask)
            }
            (Op::ExtractValue, &[aggregate, _, ..]) => self.result(self.member(aggregate, &self.operands[1..])?),
            (Op::InsertValue, &[aggregate, member, _, ..]) => {
                expect_type(ctx, "the member", member, self.member(aggregate, &self.operands[2..])?)?;
                self.result(aggregate)
            }
            (Op::VaArg, &[list]) => {
                self.is("the list", list, Type::is_ptr, "a pointer")?;
                check_sized(ctx, ty)
            }
            (Op::Phi, types) => {
                self.is("the type of a phi", ty, is_data, "data")?;
                types
                    .iter()
                    .try_for_each(|&incoming| expect_type(ctx, "an incoming value", incoming, ty))
            }
            (Op::LandingPad { cleanup }, _) => self.landing_pad(cleanup),
            (Op::Branch, &[condition]) => {
                expect_type(ctx, "the condition", condition, Type::I1)?;
                self.result(Type::VOID)
            }
            (Op::Switch, &[value, ref cases @ ..]) => {
                self.is("what is switched on", value, Type::is_int, "an integer")?;
                cases
                    .iter()
                    .try_for_each(|&case| expect_type(ctx, "a case", case, value))?;
                self.cases()?;
                self.result(Type::VOID)
            }
            (Op::IndirectBr, &[address]) => {
                self.is("the address", address, Type::is_ptr, "a pointer")?;
                self.result(Type::VOID)
            }
            (Op::Return, [] | [_]) | (Op::Resume, [_]) | (Op::Jump | Op::Unreachable, []) => self.result(Type::VOID),
            (Op::Call(..) | Op::Invoke(_) | Op::CallBr(_), &[callee, ..]) => {
                self.is("the callee", callee, Type::is_ptr, "a pointer")
            }
            (Op::Opaque(_), _) => Ok(()),
            (op, types) => Err(format!("`{}` cannot have {} operands", op.mnemonic(), types.len())),
        }
    }

    fn select(&self, condition: Type, if_true: Type, if_false: Type) -> Check {
        self.same(if_true, if_false)?;
        self.is("what is selected", if_true, is_data, "data")?;
        let wanted = if condition.is_vector() {
            self.ctx.with_scalar_type(if_true, Type::I1)
        } else {
            Type::I1
        };
        expect_type(self.ctx, "the condition", condition, wanted)?;
        self.result(if_true)
    }

    fn address(&self, base: Type, index: Type) -> Check {
        let ctx = self.ctx;
        self.lanes_are(base, Type::is_ptr, "a pointer as its base")?;
        self.lanes_are(index, Type::is_int, "an integer as its index")?;
        let agree = !base.is_vector() || !index.is_vector() || lanes(ctx, base) == lanes(ctx, index);
        require!(agree, "the base and the index have different numbers of lanes");
        self.result(if base.is_vector() {
            base
        } else {
            ctx.with_scalar_type(index, base)
        })
    }

    fn read_modify_write(&self, op: RmwOp, value: Type) -> Check {
        use RmwOp::*;
        match op {
            Xchg => self.is("the operand", value, Type::is_scalar, "a scalar")?,
            FAdd | FSub | FMax | FMin | FMaximum | FMinimum => self.lanes_are(value, Type::is_float, "floats")?,
            _ => self.is("the operand", value, Type::is_int, "an integer")?,
        }
        self.result(value)
    }

    fn exchange(&self, value: Type, failure: AtomicOrdering) -> Check {
        use AtomicOrdering::*;
        self.is(
            "the operand",
            value,
            |ty| ty.is_int() || ty.is_ptr(),
            "an integer or a pointer",
        )?;
        require!(
            matches!(failure, Monotonic | Acquire | SequentiallyConsistent),
            "a failure cannot be `{failure}`"
        );
        self.result(self.ctx.struct_type(&[value, Type::I1]))
    }

    fn landing_pad(&self, cleanup: bool) -> Check {
        let clauses = self.operands;
        require!(
            cleanup || !clauses.is_empty(),
            "a landing pad needs `cleanup` or a clause"
        );
        require!(
            clauses.iter().all(|clause| clause.is_constant()),
            "each clause must be a constant"
        );
        let is_clause = |&ty: &Type| ty.is_ptr() || matches!(self.ctx.type_data(ty), TypeData::Array { .. });
        require!(
            self.types.iter().all(is_clause),
            "each clause must be a pointer or an array"
        );
        self.is("the result", self.ty, |ty| is_data(ty) || ty == Type::TOKEN, "data")
    }

    #[inline]
    fn access(&self, access: Access, address: Type, value: Type, forbidden: [AtomicOrdering; 2]) -> Check {
        self.is("the address", address, Type::is_ptr, "a pointer")?;
        check_sized(self.ctx, value)?;
        require!(
            !forbidden.contains(&access.ordering),
            "`{}` cannot be `{}`",
            self.op.mnemonic(),
            access.ordering
        );
        if access.ordering != AtomicOrdering::NotAtomic {
            let whole = self
                .ctx
                .bit_size(value)
                .is_some_and(|bits| bits >= 8 && bits.is_power_of_two());
            require!(
                whole && !value.is_aggregate(),
                "{} cannot be accessed atomically",
                self.name(value)
            );
        }
        Ok(())
    }

    fn lane(&self, vector: Type, index: Type) -> Check {
        self.is("the first operand", vector, Type::is_vector, "a vector")?;
        self.is("the index", index, Type::is_int, "an integer")
    }

    fn shuffle(&self, vector: Type, mask: Type) -> Check {
        let ctx = self.ctx;
        let (Some((count, scalable)), Some((_, mask_scalable))) = (lanes(ctx, vector), lanes(ctx, mask)) else {
            return Err("`shufflevector` needs three vectors".to_owned());
        };
        let in_range =
            |&lane: &Value| ctx.is_undef_or_poison(lane) || ctx.as_u64(lane).is_some_and(|n| n < 2 * u64::from(count));
        let valid = match ctx.constant(self.operands[2]) {
            Some(Constant::Aggregate(_, lanes)) => lanes.iter().all(in_range),
            other => matches!(
                other,
                Some(Constant::Zero(_) | Constant::Undef(_) | Constant::Poison(_))
            ),
        };
        let valid = valid && scalable == mask_scalable && ctx.scalar_type(mask) == Type::I32;
        require!(
            valid,
            "the mask must be a constant vector of i32 whose lanes are below {}",
            2 * u64::from(count)
        );
        self.result(ctx.with_scalar_type(mask, ctx.scalar_type(vector)))
    }

    fn member(&self, aggregate: Type, indices: &[Value]) -> Result<Type, String> {
        indices.iter().try_fold(aggregate, |ty, &index| {
            let index = self.ctx.as_u64(index).ok_or("each index must be a constant")?;
            let member = self.ctx.member_type(ty, index).filter(|_| ty.is_aggregate());
            member.ok_or_else(|| format!("{} has no member {index}", self.name(ty)))
        })
    }

    fn cases(&self) -> Check {
        let mut cases = self.operands[1..].to_vec();
        let is_number =
            |&case: &Value| matches!(self.ctx.constant(case), Some(Constant::Int(_) | Constant::WideInt(..)));
        require!(cases.iter().all(is_number), "each case must be a constant integer");
        cases.sort_unstable_by_key(|case| case.bits());
        require!(
            cases.windows(2).all(|pair| pair[0] != pair[1]),
            "two cases have the same value"
        );
        Ok(())
    }

    #[inline(always)]
    fn allowed_flags(&self) -> Flags {
        match self.op {
            Op::Select | Op::Phi | Op::Call(..) if !holds_floats(self.ctx, self.ty) => Flags::empty(),
            op => op.possible_flags(),
        }
    }
}

fn holds_floats(ctx: &Context, ty: Type) -> bool {
    std::iter::successors(Some(ty), |&ty| ctx.member_type(ty, 0)).any(Type::is_float)
}

fn can_cast(ctx: &Context, op: CastOp, from: Type, to: Type) -> bool {
    let (from_lane, to_lane) = (ctx.scalar_type(from), ctx.scalar_type(to));
    if op == CastOp::Bitcast && !from_lane.is_ptr() && !to_lane.is_ptr() {
        let size = |ty, scalar| {
            let (count, scalable) = lanes(ctx, ty).unwrap_or((1, false));
            ctx.bit_size(scalar)
                .map(|bits| (bits.saturating_mul(count.into()), scalable))
        };
        let machine = |ty| matches!(ctx.type_data(ty), TypeData::Target(_));
        return (from_lane.is_scalar() && to_lane.is_scalar() && size(from, from_lane) == size(to, to_lane))
            || machine(from_lane)
            || machine(to_lane);
    }
    let (ints, floats) = (
        from_lane.is_int() && to_lane.is_int(),
        from_lane.is_float() && to_lane.is_float(),
    );
    let kinds_fit = match op {
        CastOp::Trunc => ints && from_lane.int_width() > to_lane.int_width(),
        CastOp::ZExt | CastOp::SExt => ints && from_lane.int_width() < to_lane.int_width(),
        CastOp::FpTrunc => floats && ctx.bit_size(from_lane) > ctx.bit_size(to_lane),
        CastOp::FpExt => floats && ctx.bit_size(from_lane) < ctx.bit_size(to_lane),
        CastOp::FpToUi | CastOp::FpToSi => from_lane.is_float() && to_lane.is_int(),
        CastOp::UiToFp | CastOp::SiToFp => from_lane.is_int() && to_lane.is_float(),
        CastOp::PtrToInt => from_lane.is_ptr() && to_lane.is_int(),
        CastOp::PtrToAddr => from_lane.is_ptr() && to_lane == ctx.index_type(from_lane),
        CastOp::IntToPtr => from_lane.is_int() && to_lane.is_ptr(),
        CastOp::AddrSpaceCast => from_lane.is_ptr() && to_lane.is_ptr() && from_lane != to_lane,
        CastOp::Bitcast => {
            return from_lane == to_lane
                && lanes(ctx, from).unwrap_or((1, false)) == lanes(ctx, to).unwrap_or((1, false));
        }
    };
    kinds_fit && lanes(ctx, from) == lanes(ctx, to)
}
