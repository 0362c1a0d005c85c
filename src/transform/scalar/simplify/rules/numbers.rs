//! The constant expressions of a rule. One that is poison or undefined has no value, and then the rule does not apply.

use smallvec::SmallVec;

use super::language::tables::{Kind, Opcode, PREDICATE, Term};
use super::language::vocabulary::predicate::{EQUAL, GREATER, LESS, SIGNED};
use super::matcher::Matcher;
use super::opcodes::{self, Form};
use crate::ir::eval::{LaneKind, LaneOp, int};
use crate::ir::{CastOp, Constant, Context, Flags, FloatPredicate, Op, Type, Value};

#[inline(always)]
pub fn all_ones(width: u32) -> u128 {
    u128::MAX >> (128 - width)
}

/// The constant that is in every lane of the vector `value`.
pub fn splat_lane(ctx: &Context, value: Value) -> Option<Value> {
    match ctx.constant(value)? {
        Constant::Zero(ty) if ty.is_vector() => Some(ctx.zero(ctx.scalar_type(ty))),
        Constant::Aggregate(ty, &[first, ref rest @ ..]) if ty.is_vector() && rest.iter().all(|&it| it == first) => {
            Some(first)
        }
        _ => None,
    }
}

/// The bits of a constant integer or float, or of a splat of one.
#[inline]
pub fn bits_of(ctx: &Context, value: Value) -> Option<u128> {
    if !value.is_constant() {
        return None;
    }
    if let Some(int) = ctx.as_int(value) {
        return Some(int.unsigned());
    }
    match ctx.constant(splat_lane(ctx, value).unwrap_or(value))? {
        Constant::Int(int) => Some(int.unsigned()),
        Constant::Float(_, bits) => Some(bits),
        _ => None,
    }
}

/// The constant of type `ty` with these bits in every lane.
pub fn constant(ctx: &Context, ty: Type, bits: u128) -> Value {
    let scalar = ctx.scalar_type(ty);
    if !scalar.is_float() {
        return ctx.int(ty, bits as i128);
    }
    let lane = ctx.intern_constant(Constant::Float(scalar, bits));
    if ty.is_vector() { ctx.splat(ty, lane) } else { lane }
}

/// The bits of a literal in a scalar type. An integer has none where it fits neither as signed nor as unsigned.
#[inline]
pub fn literal(ctx: &Context, literal: Kind, ty: Type) -> Option<u128> {
    if let Kind::Float(bits) = literal {
        return convert_double(ctx, bits, ty);
    }
    let all_ones = all_ones(ty.int_width().filter(|&width| width <= 128)?);
    match literal {
        Kind::Int(number @ 0..) if number as u128 <= all_ones => Some(number as u128),
        Kind::Int(number @ ..0) if !number as u128 <= all_ones >> 1 => Some(number as u128 & all_ones),
        Kind::IntMin => Some(all_ones ^ all_ones >> 1),
        Kind::IntMax => Some(all_ones >> 1),
        _ => None,
    }
}

fn convert_double(ctx: &Context, bits: u64, ty: Type) -> Option<u128> {
    if !ty.is_float() {
        return None;
    }
    let conversion = LaneOp::new(ctx, LaneKind::Cast(CastOp::FpTrunc), Flags::empty(), Type::F64, ty)?;
    conversion.apply(&[u128::from(bits)]).ok()
}

/// Whether a comparison of integers with the predicate `code` holds.
#[inline(always)]
fn compare(code: u8, width: u32, left: u128, right: u128) -> bool {
    let bias = if code & SIGNED == 0 { 0 } else { 1 << (width - 1) };
    let outcome = match (left ^ bias).cmp(&(right ^ bias)) {
        std::cmp::Ordering::Less => LESS,
        std::cmp::Ordering::Equal => EQUAL,
        std::cmp::Ordering::Greater => GREATER,
    };
    code & outcome != 0
}

/// The cast that goes from one type to the other, and its flags, where a rule has written `cast`. Only the types say
/// whether bits are added or dropped; `sext` says how they are added.
pub fn directed(cast: CastOp, flags: Flags, from_width: u32, to_width: u32) -> (CastOp, Flags) {
    use CastOp::*;
    let directed = match cast {
        ZExt | SExt if from_width > to_width => Trunc,
        Trunc if from_width < to_width => ZExt,
        FpExt if from_width > to_width => FpTrunc,
        FpTrunc if from_width < to_width => FpExt,
        _ => cast,
    };
    let keeps_flags = directed == cast && from_width != to_width;
    (directed, if keeps_flags { flags } else { Flags::empty() })
}

impl Matcher<'_> {
    /// The bits of a term that [is a number](Term::is_number).
    #[inline(always)]
    pub fn number(&self, term: &Term) -> Option<u128> {
        match term.kind {
            Kind::Constant => Some(self.numbers[usize::from(term.slot)]),
            Kind::Int(small @ 0..) if small <= 1 || term.ty == PREDICATE && small < 256 => Some(small as u128),
            _ => self.computed_number(term),
        }
    }

    #[inline(always)]
    pub fn argument(&self, term: &Term, index: usize) -> Option<u128> {
        self.number(self.term(term.args[index]))
    }

    fn computed_number(&self, term: &Term) -> Option<u128> {
        use Opcode::*;
        match term.kind {
            Kind::Op(Select) => self.argument(term, if self.argument(term, 0)? == 1 { 1 } else { 2 }),
            Kind::Op(ICmp) => {
                let width = self.type_of(self.term(term.args[1])).int_width()?;
                let code = self.argument(term, 0)? as u8;
                Some(compare(code, width, self.argument(term, 1)?, self.argument(term, 2)?).into())
            }
            // Most conditions need only these, which cannot fail.
            Kind::Op(opcode @ (Add | Sub | And | Or | Xor)) if term.flags == 0 => {
                let left = self.argument(term, 0)?;
                let right = self.argument(term, 1)?;
                let bits = match opcode {
                    Add => left.wrapping_add(right),
                    Sub => left.wrapping_sub(right),
                    And => left & right,
                    Or => left | right,
                    _ => left ^ right,
                };
                Some(bits & all_ones(self.type_of(term).int_width()?))
            }
            Kind::Op(CtPop) => Some(self.argument(term, 0)?.count_ones().into()),
            Kind::Op(_) => self.compute(term, Flags::from_bits_retain(term.flags)),
            Kind::Ask(question) => self.answer(question, term),
            kind => literal(self.site.ctx, kind, self.type_of(term)),
        }
    }

    /// An operation on numbers, as the constant folder does it.
    pub fn compute(&self, term: &Term, mut flags: Flags) -> Option<u128> {
        let Kind::Op(opcode) = term.kind else { return None };
        let operands = term.operands();
        let from = self.type_of(self.term(operands[0]));
        let to = self.type_of(term);
        let kind = match opcodes::form(opcode) {
            Some(Form::Instruction(Op::Binary(op))) if let Some(width) = to.int_width() => {
                let left = self.number(self.term(operands[0]))?;
                let right = self.number(self.term(operands[1]))?;
                return int::binary(op, flags, width, &left, &right).ok();
            }
            Some(Form::Instruction(Op::Cast(cast))) => {
                let (cast, directed_flags) = self.checked_cast(cast, flags, from, to)?;
                flags = directed_flags;
                LaneKind::Cast(cast)
            }
            Some(Form::Instruction(op)) => LaneKind::of(op)?,
            Some(Form::Call(intrinsic)) if self.exists_at(opcode, to) => LaneKind::Intrinsic(intrinsic),
            None if opcode == Opcode::FCmp => {
                let code = self.argument(term, 0)?;
                LaneKind::FCmp(FloatPredicate::ALL[code as usize & 15])
            }
            _ => return None,
        };
        let mut args = SmallVec::<[u128; 3]>::new();
        for &operand in operands {
            args.push(self.number(self.term(operand))?);
        }
        LaneOp::new(self.site.ctx, kind, flags, from, to)?.apply(&args).ok()
    }

    /// The flags marked `?` on an operation on numbers whose promise it breaks.
    pub fn broken_flags(&self, term: &Term) -> u16 {
        let marked = Flags::from_bits_retain(term.kept).iter();
        let broken: Flags = marked.filter(|&flag| self.compute(term, flag).is_none()).collect();
        broken.bits()
    }

    /// The width of a scalar type.
    pub fn width(&self, ty: Type) -> Option<u32> {
        match ty.address_space() {
            Some(space) => Some(self.site.ctx.layout().index_width(space)),
            None => ty.int_width().or(ty.float_kind().map(|kind| kind.width())),
        }
    }

    /// As [`directed`], for scalar types; none if the IR has no such cast.
    pub fn checked_cast(&self, cast: CastOp, flags: Flags, from: Type, to: Type) -> Option<(CastOp, Flags)> {
        let (from_width, to_width) = (self.width(from)?, self.width(to)?);
        let exists = match cast {
            CastOp::Bitcast => from_width == to_width,
            CastOp::FpExt | CastOp::FpTrunc => from_width != to_width || from == to,
            CastOp::UiToFp => return Some((cast, flags)),
            _ => true,
        };
        exists.then(|| directed(cast, flags, from_width, to_width))
    }

    /// Whether the IR has an intrinsic for the scalar type of its result.
    pub fn exists_at(&self, opcode: Opcode, ty: Type) -> bool {
        match opcode {
            Opcode::BSwap => ty.int_width().is_some_and(|width| width.is_multiple_of(16)),
            Opcode::SCmp | Opcode::UCmp => ty != Type::I1,
            _ => true,
        }
    }
}
