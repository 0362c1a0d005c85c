//! Between the operations of the rule language and the instructions of the IR.

use super::language::tables::Opcode;
use super::language::vocabulary::flag;
use super::language::vocabulary::predicate::{EQUAL, GREATER, LESS, SIGNED};
use crate::ir::{BinaryOp, CastOp, Context, Flags, IntPredicate, Intrinsic, Op, Signature, Value};

// Rules and instructions share the bits of their flags.
const _: () = {
    assert!(flag::NUW == Flags::NUW.bits() && flag::NSW == Flags::NSW.bits());
    assert!(flag::EXACT == Flags::EXACT.bits() && flag::DISJOINT == Flags::DISJOINT.bits());
    assert!(flag::NNEG == Flags::NNEG.bits() && flag::SAMESIGN == Flags::SAMESIGN.bits());
    assert!(flag::NUSW == Flags::NUSW.bits() && flag::INBOUNDS == Flags::INBOUNDS.bits());
    assert!(flag::REASSOC == Flags::REASSOC.bits() && flag::NNAN == Flags::NNAN.bits());
    assert!(flag::NINF == Flags::NINF.bits() && flag::NSZ == Flags::NSZ.bits());
    assert!(flag::ARCP == Flags::ARCP.bits() && flag::CONTRACT == Flags::CONTRACT.bits());
    assert!(flag::AFN == Flags::AFN.bits());
};

/// An instruction as a rule sees it.
#[derive(Clone, Copy)]
pub struct Operation<'a> {
    pub opcode: Opcode,
    /// A comparison's predicate, or an address's scale.
    pub immediate: u32,
    /// Without a callee, or the index of a member.
    pub operands: &'a [Value],
}

impl<'a> Operation<'a> {
    /// None if rules have no word for `op`.
    #[inline(always)]
    pub fn of(ctx: &Context, op: Op, operands: &'a [Value]) -> Option<Self> {
        let (opcode, immediate) = match op {
            Op::Binary(op) => (binary_opcode(op)?, 0),
            Op::Cast(op) => (cast_opcode(op)?, 0),
            Op::ICmp(predicate) => (Opcode::ICmp, predicate_code(predicate).into()),
            Op::FCmp(predicate) => (Opcode::FCmp, predicate as u32),
            Op::PtrAdd { scale } => (Opcode::PtrAdd, scale),
            Op::Select => (Opcode::Select, 0),
            Op::FNeg => (Opcode::FNeg, 0),
            Op::Freeze => (Opcode::Freeze, 0),
            Op::ExtractValue => return Self::of_member(ctx, operands),
            Op::Call(signature, _) => return Self::of_call(ctx, signature, operands),
            _ => return None,
        };
        Some(Self {
            opcode,
            immediate,
            operands,
        })
    }

    fn of_member(ctx: &Context, operands: &'a [Value]) -> Option<Self> {
        let &[_, index] = operands else { return None };
        let opcode = match ctx.as_i64(index)? {
            0 => Opcode::ValueOf,
            1 => Opcode::OverflowOf,
            _ => return None,
        };
        Some(Self {
            opcode,
            immediate: 0,
            operands: &operands[..1],
        })
    }

    fn of_call(ctx: &Context, signature: Signature, operands: &'a [Value]) -> Option<Self> {
        let (callee, args) = operands.split_first()?;
        let declaration = ctx.symbol(callee.as_global()?).as_function()?;
        let opcode = intrinsic_opcode(declaration.intrinsic()?)?;
        let site = ctx.signature(signature);
        if !site.bundles.is_empty() || site.ty != ctx.signature(declaration.signature).ty {
            return None;
        }
        Some(Self {
            opcode,
            immediate: 0,
            operands: args,
        })
    }
}

/// How the IR spells an operation.
pub enum Form {
    Instruction(Op),
    Call(Intrinsic),
}

/// Defines both directions for the operations that have the same name in the language and in the IR.
macro_rules! correspondence {
    (binary: $($binary:ident)*; casts: $($cast:ident)*; intrinsics: $($intrinsic:ident)*;) => {
        #[inline]
        fn binary_opcode(op: BinaryOp) -> Option<Opcode> {
            match op {
                $(BinaryOp::$binary => Some(Opcode::$binary),)*
                _ => None,
            }
        }

        #[inline]
        fn cast_opcode(op: CastOp) -> Option<Opcode> {
            match op {
                $(CastOp::$cast => Some(Opcode::$cast),)*
                _ => None,
            }
        }

        #[inline]
        fn intrinsic_opcode(intrinsic: Intrinsic) -> Option<Opcode> {
            match intrinsic {
                $(Intrinsic::$intrinsic => Some(Opcode::$intrinsic),)*
                _ => None,
            }
        }

        /// None for an operation that has an immediate or takes a pair apart.
        #[inline]
        pub fn form(opcode: Opcode) -> Option<Form> {
            Some(match opcode {
                $(Opcode::$binary => Form::Instruction(Op::Binary(BinaryOp::$binary)),)*
                $(Opcode::$cast => Form::Instruction(Op::Cast(CastOp::$cast)),)*
                $(Opcode::$intrinsic => Form::Call(Intrinsic::$intrinsic),)*
                Opcode::FNeg => Form::Instruction(Op::FNeg),
                Opcode::Freeze => Form::Instruction(Op::Freeze),
                Opcode::Select => Form::Instruction(Op::Select),
                Opcode::ICmp | Opcode::FCmp | Opcode::PtrAdd | Opcode::ValueOf | Opcode::OverflowOf => return None,
            })
        }
    };
}

correspondence! {
    binary: Add Sub Mul UDiv SDiv URem SRem Shl LShr AShr And Or Xor FAdd FSub FMul FDiv;
    casts: Trunc ZExt SExt FpTrunc FpExt FpToUi FpToSi UiToFp SiToFp PtrToInt IntToPtr Bitcast;
    intrinsics: Abs SMax SMin UMax UMin SCmp UCmp BSwap BitReverse CtPop Ctlz Cttz FShl FShr
        SAddSat UAddSat SSubSat USubSat
        SAddWithOverflow UAddWithOverflow SSubWithOverflow USubWithOverflow SMulWithOverflow UMulWithOverflow
        FAbs CopySign Sqrt;
}

#[inline]
fn predicate_code(predicate: IntPredicate) -> u8 {
    match predicate {
        IntPredicate::Eq => EQUAL,
        IntPredicate::Ne => GREATER | LESS,
        IntPredicate::Ugt => GREATER,
        IntPredicate::Uge => GREATER | EQUAL,
        IntPredicate::Ult => LESS,
        IntPredicate::Ule => LESS | EQUAL,
        IntPredicate::Sgt => SIGNED | GREATER,
        IntPredicate::Sge => SIGNED | GREATER | EQUAL,
        IntPredicate::Slt => SIGNED | LESS,
        IntPredicate::Sle => SIGNED | LESS | EQUAL,
    }
}

/// The predicate with the low four bits of `code`; none if it holds always or never.
#[inline]
pub fn int_predicate(code: u32) -> Option<IntPredicate> {
    use IntPredicate::*;
    let unsigned = [
        None,
        Some(Eq),
        Some(Ugt),
        Some(Uge),
        Some(Ult),
        Some(Ule),
        Some(Ne),
        None,
    ][code as usize & 7]?;
    let is_signed = code & u32::from(SIGNED) != 0;
    Some(if is_signed { unsigned.signed() } else { unsigned })
}
