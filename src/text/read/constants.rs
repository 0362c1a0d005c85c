//! Constants and constant expressions.

use super::error::{Fault, Result};
use super::operators::{Operands, Operation};
use super::parser::{BlockReference, Parser};
use super::scanner::Name;
use super::upgrade;
use crate::ir::chunk::Chunk;
use crate::ir::{CastOp, Constant, Flags, Global, Op, Opaque, OpaqueRole, Type, TypeData, Value};

impl<'a, 'm> Operands<'a, 'm> for Parser<'a, 'm> {
    const REPEATS_TYPE: bool = true;

    #[inline]
    fn parser(&mut self) -> &mut Self {
        self
    }

    #[inline]
    fn value(&mut self, ty: Type) -> Result<Value> {
        if is_number_start(self.text.peek()) {
            self.number(ty)
        } else {
            self.constant(ty)
        }
    }
}

#[inline]
fn is_number_start(byte: u8) -> bool {
    matches!(byte, b'0'..=b'9' | b'-' | b'+')
}

impl<'a> Parser<'a, '_> {
    /// What was read since `start` is not of type `ty`.
    #[cold]
    pub fn mismatch(&self, start: usize, ty: Type) -> Fault {
        self.text.error_since(
            start,
            format!("this is not a value of type `{}`", self.ctx.type_name(ty)),
        )
    }

    fn constant(&mut self, ty: Type) -> Result<Value> {
        let ctx = self.ctx;
        let start = self.text.position();
        let value = match self.text.peek() {
            _ if ty == Type::METADATA => {
                return Err(self.text.error("metadata is a value only as an argument of a call"));
            }
            b'@' => self.global()?.into(),
            b'[' | b'{' | b'<' => return self.nested(|parser| parser.aggregate(ty)),
            b'c' if self.text.peek_second() == b'"' => {
                self.text.advance(1);
                ctx.byte_array(&self.text.string()?)
            }
            b'u' | b's' if self.text.peek_second() == b'0' => return self.number(ty),
            b'%' => return Err(self.text.error("a constant cannot use a value of a function")),
            _ => match self.text.word() {
                b"null" if ty.is_ptr() || matches!(ctx.type_data(ty), TypeData::Target(_)) => return Ok(ctx.zero(ty)),
                b"none" if ty == Type::TOKEN => return Ok(ctx.zero(ty)),
                b"null" | b"none" => return Err(self.mismatch(start, ty)),
                b"true" => Value::TRUE,
                b"false" => Value::FALSE,
                b"zeroinitializer" => return Ok(ctx.zero(ty)),
                b"undef" => return Ok(ctx.undef(ty)),
                b"poison" => return Ok(ctx.poison(ty)),
                b"splat" if ty.is_vector() => {
                    let lane =
                        self.nested(|parser| parser.parenthesised(|parser| parser.value_of_type(ctx.scalar_type(ty))))?;
                    return self.splat(start, ty, lane);
                }
                _ => self.seek(start).expression()?,
            },
        };
        if ctx.constant_type(value) == ty {
            Ok(value)
        } else {
            Err(self.mismatch(start, ty))
        }
    }

    pub fn splat(&self, start: usize, ty: Type, lane: Value) -> Result<Value> {
        if self.ctx.is_zero(lane) {
            return Ok(self.ctx.zero(ty));
        }
        self.expand(
            start,
            self.ctx.member_count(ty).unwrap_or(0) * size_of::<Value>() as u64,
        )?;
        Ok(self.ctx.splat(ty, lane))
    }

    pub fn global(&mut self) -> Result<Global> {
        let start = self.text.position();
        if self.text.peek() != b'@' {
            return Err(self.text.expected("the name of a global"));
        }
        let name = self.text.name()?;
        self.tables
            .globals
            .get(&name)
            .ok_or_else(|| self.undefined_global(start, &name))
    }

    #[cold]
    pub fn undefined_global(&self, start: usize, name: &Name<'_>) -> Fault {
        self.text.error_since(start, format!("`@{name}` is not defined"))
    }

    fn aggregate(&mut self, ty: Type) -> Result<Value> {
        let ctx = self.ctx;
        let opening = self.text;
        let (open, close, packed) = match ctx.type_data(ty) {
            TypeData::Array { .. } => (b'[', b']', false),
            TypeData::Struct { packed, .. } => (b'{', b'}', packed),
            TypeData::Vector { scalable: false, .. } => (b'<', b'>', false),
            _ => {
                return Err(self
                    .text
                    .expected(format_args!("a value of type `{}`", self.ctx.type_name(ty))));
            }
        };
        if packed {
            self.text.expect(b'<')?;
        }
        self.text.expect(open)?;
        let count = ctx.member_count(ty).unwrap_or(0);
        let miscounted = |parser: &Self| opening.error(format!("a `{}` has {count} members", parser.ctx.type_name(ty)));
        let mut members = Vec::new();
        while self.text.next_item(members.is_empty(), close)? {
            let member_type = ctx
                .member_type(ty, members.len() as u64)
                .ok_or_else(|| miscounted(self))?;
            let start = self.text.position();
            members.push(self.value_of_type(member_type)?);
            if open == b'[' && member_type.is_int() {
                self.more_integers(start, member_type, count, &mut members)?;
            }
        }
        if packed {
            self.text.expect(b'>')?;
        }
        if members.len() as u64 == count {
            Ok(ctx.aggregate(ty, &members))
        } else {
            Err(miscounted(self))
        }
    }

    /// Reads on in a table of up to `count` integers, for as long as they are spelt as `, i32 7`, with their type as the
    /// element at `first` has it.
    fn more_integers(&mut self, first: usize, ty: Type, count: u64, members: &mut Vec<Value>) -> Result<()> {
        let chunk = self.text.chunk(first);
        let space = chunk.any_of([b' ']).first();
        let spelling = chunk.through(space);
        let mut ahead = self.text.at(first);
        if space == Chunk::LEN || ahead.word().len() != space || !is_number_start(ahead.peek()) {
            return Ok(());
        }
        while (members.len() as u64) < count {
            let comma = self.text.position();
            let number = comma + ", ".len() + space + 1;
            let has_type = self.text.has_at(comma, b", ") && self.text.chunk(comma + 2).through(space) == spelling;
            if !has_type || !is_number_start(self.text.byte(number)) {
                break;
            }
            self.text.jump_to(number);
            members.push(self.number(ty)?);
        }
        Ok(())
    }

    /// A constant whose type follows from its own text.
    pub fn expression(&mut self) -> Result<Value> {
        self.expression_count += 1;
        self.nested(|parser| {
            let before = parser.text;
            match parser.text.word() {
                b"getelementptr" => parser.constant_address(),
                b"blockaddress" => parser.parenthesised(Self::block_address),
                b"dso_local_equivalent" => parser.wrapped_global("dso_local_equivalent #0"),
                b"no_cfi" => parser.wrapped_global("no_cfi #0"),
                b"ptrauth" => parser.signed_pointer(),
                word => {
                    let (op, flags) = parser.text.operator(word)?.ok_or_else(|| before.expected("a value"))?;
                    let operation = parser.parenthesised(|parser| parser.operation(op, flags))?;
                    Ok(parser.make_expression(before.position(), operation))
                }
            }
        })
    }

    fn make_expression(
        &mut self,
        start: usize,
        Operation {
            op,
            flags,
            ty,
            operands,
        }: Operation,
    ) -> Value {
        if op == Op::Cast(CastOp::Bitcast) && self.ctx.constant_type(operands[0]) == ty {
            return operands[0];
        }
        if let Some(folded) = upgrade::fold(self.ctx, op, flags, ty, &operands) {
            return folded;
        }
        if upgrade::is_dropped_expression(op) {
            self.dropped_expression = Some(start);
        }
        self.ctx.intern_constant(Constant::Expr {
            op,
            flags,
            ty,
            operands: &operands,
        })
    }

    fn constant_address(&mut self) -> Result<Value> {
        let start = self.text.position();
        let flags = self.text.address_flags();
        // `inrange` only lets a linker split virtual tables, and has no place in a plain addition.
        if self.text.eat_word("inrange") {
            self.text.skip_tree()?;
        }
        let (mut address, mut chain) = self.parenthesised(|parser| parser.address(flags))?;
        let steps = chain.finish(self, start)?;
        self.deepen(steps.len() - 1)?;
        for step in steps {
            if self.ctx.is_zero(step.index) && self.ctx.constant_type(address) == step.ty {
                continue;
            }
            let operands = &[address, step.index];
            address = match step.op {
                Op::Opaque(opaque) => {
                    let template = self.ctx.text(opaque.template).into_owned();
                    let element = template.find(['[', '<']).unwrap_or(0);
                    self.opaque_constant(
                        &format!("{}({})", &template[..element], &template[element..]),
                        step.ty,
                        operands,
                    )
                }
                op => self.ctx.intern_constant(Constant::Expr {
                    op,
                    flags,
                    ty: step.ty,
                    operands,
                }),
            };
        }
        Ok(address)
    }

    fn opaque_constant(&self, template: &str, ty: Type, operands: &[Value]) -> Value {
        let op = Op::Opaque(Opaque {
            template: self.ctx.string(template),
            role: OpaqueRole::Plain,
        });
        self.ctx.intern_constant(Constant::Expr {
            op,
            flags: Flags::empty(),
            ty,
            operands,
        })
    }

    fn wrapped_global(&mut self, template: &str) -> Result<Value> {
        let global = self.global()?.into();
        Ok(self.opaque_constant(template, self.ctx.constant_type(global), &[global]))
    }

    fn signed_pointer(&mut self) -> Result<Value> {
        self.text.expect(b'(')?;
        let (types, operands): (Vec<Type>, Vec<Value>) = self.list(b')', Self::typed_value)?;
        let ty = *types
            .first()
            .ok_or_else(|| self.text.error("`ptrauth` needs a pointer and a key"))?;
        Ok(self.opaque_constant(
            &format!("ptrauth ({})", placeholders('$', 0..operands.len())),
            ty,
            &operands,
        ))
    }

    fn block_address(&mut self) -> Result<Value> {
        let function = self.global()?;
        self.text.expect(b',')?;
        let start = self.text.position();
        if self.text.peek() != b'%' {
            return Err(self.text.expected("the name of a block"));
        }
        let block = self.text.name()?;
        let label = match &block {
            Name::Number(number) => self.ctx.string(number.to_string()),
            // Quoted digits are another block than the same digits bare.
            Name::Text(text) if text.iter().all(u8::is_ascii_digit) => self.ctx.string([b"\"", &**text].concat()),
            Name::Text(text) => self.ctx.string(text),
        };
        self.block_references.push(BlockReference {
            function,
            block,
            label,
            start,
        });
        Ok(self.ctx.intern_constant(Constant::BlockAddress(function, label)))
    }
}

/// A list for the template of an opaque operation, such as `$1, $2`.
pub(super) fn placeholders(sigil: char, numbers: std::ops::Range<usize>) -> String {
    numbers
        .map(|number| format!("{sigil}{number}"))
        .collect::<Vec<_>>()
        .join(", ")
}
