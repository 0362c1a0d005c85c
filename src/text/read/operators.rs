//! The operations that are spelt alike as instructions and as constant expressions, but for parentheses.

use smallvec::{SmallVec, smallvec};

use super::address::AddressChain;
use super::error::Result;
use super::parser::Parser;
use super::scanner::Scanner;
use crate::ir::{BinaryOp, CastOp, Flags, FloatPredicate, IntPredicate, Op, Type, Value};

/// An operation that is ready to become an instruction or a constant.
pub(super) struct Operation {
    pub op: Op,
    pub flags: Flags,
    pub ty: Type,
    pub operands: SmallVec<[Value; 4]>,
}

impl Operation {
    #[inline]
    pub fn new(op: Op, ty: Type, operands: &[Value]) -> Self {
        Self {
            op,
            flags: Flags::empty(),
            ty,
            operands: SmallVec::from_slice(operands),
        }
    }
}

impl Scanner<'_> {
    /// Any of the `allowed` flags.
    #[inline]
    pub fn flags(&mut self, allowed: Flags) -> Flags {
        let flag = |word: &[u8]| match word {
            b"nuw" => Some(Flags::NUW),
            b"nsw" => Some(Flags::NSW),
            b"inbounds" => Some(Flags::INBOUNDS),
            b"nusw" => Some(Flags::NUSW),
            b"exact" => Some(Flags::EXACT),
            b"disjoint" => Some(Flags::DISJOINT),
            b"nneg" => Some(Flags::NNEG),
            b"samesign" => Some(Flags::SAMESIGN),
            b"fast" => Some(Flags::FAST),
            b"reassoc" => Some(Flags::REASSOC),
            b"nnan" => Some(Flags::NNAN),
            b"ninf" => Some(Flags::NINF),
            b"nsz" => Some(Flags::NSZ),
            b"arcp" => Some(Flags::ARCP),
            b"contract" => Some(Flags::CONTRACT),
            b"afn" => Some(Flags::AFN),
            _ => None,
        };
        let mut flags = Flags::empty();
        while let Some(more) = self.eat_keyword(|word| flag(word).filter(|&flag| allowed.contains(flag))) {
            flags |= more;
        }
        flags
    }

    pub fn address_flags(&mut self) -> Flags {
        self.flags(Flags::INBOUNDS | Flags::NUW)
    }

    /// The operation that starts with `word`, which is consumed, with its flags and its predicate.
    #[inline]
    pub fn operator(&mut self, word: &[u8]) -> Result<Option<(Op, Flags)>> {
        let op = match word {
            b"icmp" => {
                let flags = self.flags(Flags::SAMESIGN);
                return Ok(Some((Op::ICmp(self.predicate(IntPredicate::from_keyword)?), flags)));
            }
            b"fcmp" => {
                let flags = self.flags(Flags::FAST);
                return Ok(Some((Op::FCmp(self.predicate(FloatPredicate::from_keyword)?), flags)));
            }
            b"select" => Op::Select,
            b"fneg" => Op::FNeg,
            b"freeze" => Op::Freeze,
            b"extractelement" => Op::ExtractElement,
            b"insertelement" => Op::InsertElement,
            b"shufflevector" => Op::ShuffleVector,
            b"extractvalue" => Op::ExtractValue,
            b"insertvalue" => Op::InsertValue,
            _ if let Some(op) = BinaryOp::from_keyword(word) => Op::Binary(op),
            _ if let Some(op) = CastOp::from_keyword(word) => Op::Cast(op),
            _ => return Ok(None),
        };
        let allowed = op.possible_flags();
        Ok(Some((
            op,
            if allowed.is_empty() {
                allowed
            } else {
                self.flags(allowed)
            },
        )))
    }

    fn predicate<'w, T>(&mut self, from_keyword: fn(&'w [u8]) -> Option<T>) -> Result<T>
    where
        Self: 'w,
    {
        self.eat_keyword(from_keyword)
            .ok_or_else(|| self.expected("a predicate"))
    }
}

/// A source of operands: constants alone, or a function's values too.
pub(super) trait Operands<'a: 'm, 'm> {
    /// Whether the second operand of a binary operation has its type spelt again.
    const REPEATS_TYPE: bool;

    fn parser(&mut self) -> &mut Parser<'a, 'm>;

    fn value(&mut self, ty: Type) -> Result<Value>;

    #[inline]
    fn typed_value(&mut self) -> Result<(Type, Value)> {
        let ty = self.parser().ty()?;
        Ok((ty, self.value(ty)?))
    }

    /// A typed value in metadata or a debug record. Those must not add instructions, so one that needs any is poison.
    fn described_value(&mut self) -> Result<Value> {
        let outer = self.parser().dropped_expression.take();
        let (ty, value) = self.typed_value()?;
        let is_dropped = std::mem::replace(&mut self.parser().dropped_expression, outer).is_some();
        Ok(if is_dropped {
            self.parser().ctx.poison(ty)
        } else {
            value
        })
    }

    /// A value, with its type spelt, that must be of type `ty`.
    fn value_of_type(&mut self, ty: Type) -> Result<Value> {
        let parser = self.parser();
        let start = parser.text.position();
        if parser.ty()? != ty {
            return Err(parser
                .text
                .error_since(start, format!("expected the type `{}`", parser.ctx.type_name(ty))));
        }
        self.value(ty)
    }

    /// `, type value`
    #[inline]
    fn next_value(&mut self) -> Result<(Type, Value)> {
        self.parser().text.expect(b',')?;
        self.typed_value()
    }

    /// The operands of an [operator](Scanner::operator). Only what the result's type depends on is checked here.
    #[inline]
    fn operation(&mut self, op: Op, flags: Flags) -> Result<Operation> {
        let ctx = self.parser().ctx;
        let start = self.parser().text.position();
        let (first_type, first) = self.typed_value()?;
        let mut operands: SmallVec<_> = smallvec![first];
        let ty = match op {
            Op::Binary(_) | Op::ICmp(_) | Op::FCmp(_) => {
                self.parser().text.expect(b',')?;
                operands.push(if Self::REPEATS_TYPE {
                    self.value_of_type(first_type)
                } else {
                    self.value(first_type)
                }?);
                let compares = !matches!(op, Op::Binary(_));
                Some(if compares {
                    ctx.with_scalar_type(first_type, Type::I1)
                } else {
                    first_type
                })
            }
            Op::Cast(_) => {
                self.parser().text.expect_word("to")?;
                Some(self.parser().ty()?)
            }
            Op::Select | Op::InsertElement | Op::ShuffleVector => {
                let (second_type, second) = self.next_value()?;
                let (third_type, third) = self.next_value()?;
                operands.extend([second, third]);
                match op {
                    Op::Select => Some(second_type),
                    Op::InsertElement => Some(first_type),
                    _ if !first_type.is_vector() || !third_type.is_vector() => None,
                    _ => Some(ctx.with_scalar_type(third_type, ctx.scalar_type(first_type))),
                }
            }
            Op::ExtractElement => {
                operands.push(self.next_value()?.1);
                Some(ctx.scalar_type(first_type))
            }
            Op::ExtractValue | Op::InsertValue => {
                if op == Op::InsertValue {
                    operands.push(self.next_value()?.1);
                }
                let text = &mut self.parser().text;
                let mut member = Some(first_type);
                while text.eat_operand_comma() {
                    let index: u32 = text.unsigned()?;
                    let aggregate = member.filter(|ty| ty.is_aggregate());
                    member = aggregate.and_then(|ty| ctx.member_type(ty, index.into()));
                    operands.push(ctx.int(Type::I32, index.into()));
                }
                if op == Op::ExtractValue {
                    member
                } else {
                    member.and(Some(first_type))
                }
            }
            _ => Some(first_type),
        };
        let misfit = || {
            self.parser()
                .text
                .error_since(start, format!("these operands do not fit `{}`", op.mnemonic()))
        };
        Ok(Operation {
            op,
            flags,
            ty: ty.ok_or_else(misfit)?,
            operands,
        })
    }

    /// The operands of a `getelementptr`: its base, and what is added to that.
    #[inline]
    fn address(&mut self, flags: Flags) -> Result<(Value, AddressChain)> {
        let start = self.parser().text.position();
        let source = self.parser().any_type()?;
        let (base_type, base) = self.next_value()?;
        let mut chain = AddressChain::new(self.parser(), start, flags, source, base_type)?;
        while self.parser().text.eat_operand_comma() {
            let start = self.parser().text.position();
            if Self::REPEATS_TYPE {
                self.parser().text.eat_word("inrange");
            }
            let (ty, index) = self.typed_value()?;
            chain.index(self.parser(), start, ty, index)?;
        }
        Ok((base, chain))
    }
}
