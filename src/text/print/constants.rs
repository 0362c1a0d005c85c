//! Operands: local values, globals and constants.

use std::io::Write;

use num_bigint::BigInt;

use super::Printer;
use crate::ir::spelling::Spell;
use crate::ir::{Block, Constant, Flags, FloatKind, Global, InlineAsm, Op, Str, Type, TypeData, Value, ValueKind};

/// What is left to write of a constant that has parts. An explicit stack lets constants nest to any depth.
#[derive(Clone, Copy)]
pub(super) enum Piece<'a> {
    Text(&'static str),
    /// Part of a template.
    Verbatim(&'a [u8]),
    Type(Type),
    Value(Value),
    Typed(Value),
    /// Typed values with commas between.
    List(&'a [Value]),
    Successor(usize),
}

impl<'a> Printer<'a> {
    #[inline(always)]
    pub(super) fn type_of(&self, value: Value) -> Type {
        match self.body {
            Some((func, _)) => func.type_of(self.ctx, value),
            None => self.ctx.constant_type(value),
        }
    }

    /// A value after its type.
    pub(super) fn typed(&mut self, value: Value) -> &mut Self {
        if let (Some(inst), Some((func, locals))) = (value.as_inst(), self.body) {
            locals.write_inst(inst, &mut self.ty(func.ty(inst)).text(" ").out.text);
            return self;
        }
        self.ty(self.type_of(value)).text(" ").other_value(value)
    }

    pub(super) fn typed_list(&mut self, values: &[Value]) -> &mut Self {
        self.list(values, |printer, &value| _ = printer.typed(value))
    }

    #[inline(always)]
    pub(super) fn value(&mut self, value: Value) -> &mut Self {
        if let (Some(inst), Some((_, locals))) = (value.as_inst(), self.body) {
            locals.write_inst(inst, &mut self.out.text);
            return self;
        }
        self.other_value(value)
    }

    fn other_value(&mut self, value: Value) -> &mut Self {
        match (value.kind(), self.body) {
            (ValueKind::Arg(position), Some((_, locals))) => locals.write_arg(position, &mut self.out.text),
            (ValueKind::Global(global), _) if !self.ctx.symbol(global).is_removed() => _ = self.global(global),
            _ if let Some(number) = self
                .ctx
                .as_i64(value)
                .filter(|_| value != Value::TRUE && value != Value::FALSE) =>
            {
                self.number(number);
            }
            _ => {
                let mut rest = Vec::new();
                self.constant(value, &mut rest);
                if !rest.is_empty() {
                    self.pieces(rest, &[]);
                }
            }
        }
        self
    }

    #[inline]
    pub(super) fn block(&mut self, block: Block) -> &mut Self {
        if let Some((_, locals)) = self.body {
            locals.write_block(block, &mut self.out.text);
        }
        self
    }

    pub(super) fn global(&mut self, global: Global) -> &mut Self {
        match self.ctx.symbol(global).name() {
            "" => self
                .out
                .text
                .text("@")
                .number(self.names.anonymous_number(self.ctx, global)),
            name => self.out.text.text("@").name(name.as_bytes()),
        };
        self
    }

    /// Writes a stack of pieces, the last first.
    pub(super) fn pieces(&mut self, mut rest: Vec<Piece<'a>>, succs: &[Block]) {
        while let Some(piece) = rest.pop() {
            match piece {
                Piece::Text(text) => _ = self.text(text),
                Piece::Verbatim(bytes) => _ = self.out.text.escaped(bytes, |byte| byte.is_ascii()),
                Piece::Type(ty) => _ = self.ty(ty),
                Piece::Value(value) if value.is_constant() => self.constant(value, &mut rest),
                Piece::Value(value) => _ = self.value(value),
                Piece::Typed(value) => {
                    self.ty(self.type_of(value)).text(" ");
                    rest.push(Piece::Value(value));
                }
                Piece::List([]) => {}
                // Tables of integers are long, and their members have no parts.
                Piece::List(values @ [first, ..]) if self.ctx.as_int(*first).is_some() => {
                    let count = values
                        .iter()
                        .take_while(|&&value| self.ctx.as_int(value).is_some())
                        .count();
                    let (integers, others) = values.split_at(count);
                    self.typed_list(integers).text_if(!others.is_empty(), ", ");
                    rest.push(Piece::List(others));
                }
                Piece::List([only]) => rest.push(Piece::Typed(*only)),
                Piece::List([first, others @ ..]) => {
                    rest.extend([Piece::List(others), Piece::Text(", "), Piece::Typed(*first)])
                }
                Piece::Successor(index) => _ = self.labels(succs.get(index..=index).unwrap_or_default()),
            }
        }
    }

    /// Pushes the pieces of an [`Opaque`](crate::ir::Opaque) template.
    pub(super) fn push_template(&self, template: Str, operands: &[Value], rest: &mut Vec<Piece<'a>>) {
        let first = rest.len();
        let mut text = self.ctx.bytes(template);
        while let Some(at) = memchr::memchr3(b'$', b'#', b'^', text) {
            let mark = text[at];
            let after = &text[at + 1..];
            let digits = after.iter().take_while(|byte| byte.is_ascii_digit()).count();
            if digits == 0 {
                rest.push(Piece::Verbatim(&text[..=at]));
                text = after.strip_prefix(&[mark]).unwrap_or(after);
                continue;
            }
            let index = String::from_utf8_lossy(&after[..digits]).parse().unwrap_or(usize::MAX);
            let operand = operands.get(index).copied().unwrap_or(Value::PENDING);
            rest.push(Piece::Verbatim(&text[..at]));
            rest.push(match mark {
                b'$' => Piece::Typed(operand),
                b'#' => Piece::Value(operand),
                _ => Piece::Successor(index),
            });
            text = &after[digits..];
        }
        rest.push(Piece::Verbatim(text));
        rest[first..].reverse();
    }

    /// Writes the start of a constant, and pushes what remains of it.
    fn constant(&mut self, value: Value, rest: &mut Vec<Piece<'a>>) {
        let ctx = self.ctx;
        if let Some(global) = value.as_global() {
            if ctx.symbol(global).is_removed() {
                self.text("poison");
            } else {
                self.global(global);
            }
            return;
        }
        let Some(constant) = ctx.constant(value) else {
            self.text("<pending>");
            return;
        };
        match constant {
            Constant::Int(int) if int.width() == 1 => self.text(if int.unsigned() == 0 { "false" } else { "true" }),
            Constant::Int(int) if int.width() <= 64 => self.number(int.signed() as i64),
            Constant::Int(int) => self.number(int.signed()),
            Constant::WideInt(ty, bytes) => self.wide_int(ty, bytes),
            Constant::Float(ty, bits) => self.float(ty.float_kind().unwrap_or(FloatKind::Double), bits),
            Constant::Zero(ty) if ty.is_ptr() => self.text("null"),
            Constant::Zero(Type::TOKEN) => self.text("none"),
            Constant::Zero(_) => self.text("zeroinitializer"),
            Constant::Undef(_) => self.text("undef"),
            Constant::Poison(_) => self.text("poison"),
            Constant::Bytes(_, bytes) => {
                self.out.text.text("c").quoted(bytes);
                self
            }
            Constant::Aggregate(ty, members) => self.aggregate(ty, members, rest),
            Constant::Expr {
                op,
                flags,
                ty,
                operands,
            } => self.expression(op, flags, ty, operands, rest),
            Constant::BlockAddress(function, label) => self.block_address(function, label, ctx.constant_type(value)),
            Constant::InlineAsm(asm) => self.inline_asm(asm),
            Constant::Metadata(operand) => self.md_operand(operand, "!"),
        };
    }

    fn wide_int(&mut self, ty: Type, bytes: &[u8]) -> &mut Self {
        /// Beyond this a number is written in hexadecimal, since decimal takes quadratic time to write and to read.
        const MAX_DECIMAL_BITS: u64 = 4096;

        let width = u64::from(ty.int_width().unwrap_or(1));
        let unsigned = BigInt::from_bytes_le(num_bigint::Sign::Plus, bytes);
        let signed = if unsigned.bit(width - 1) {
            &unsigned - (BigInt::from(1) << width)
        } else {
            unsigned.clone()
        };
        if signed.bits() > MAX_DECIMAL_BITS {
            self.text(&format!("u0x{unsigned:X}"))
        } else {
            self.text(&signed.to_string())
        }
    }

    fn aggregate(&mut self, ty: Type, mut members: &'a [Value], rest: &mut Vec<Piece<'a>>) -> &mut Self {
        let is_number =
            |&value: &Value| matches!(self.ctx.constant(value), Some(Constant::Int(_) | Constant::Float(..)));
        let uniform = members.first().is_some_and(is_number) && members.iter().all(|&member| member == members[0]);
        let (open, close) = match self.ctx.type_data(ty) {
            TypeData::Vector { .. } if uniform && !self.names.spelling.lists_lanes => {
                members = &members[..1];
                ("splat (", ")")
            }
            TypeData::Vector { .. } => ("<", ">"),
            TypeData::Struct { packed: true, .. } => ("<{ ", " }>"),
            TypeData::Struct { .. } => ("{ ", " }"),
            _ => ("[", "]"),
        };
        rest.extend([Piece::Text(close), Piece::List(members)]);
        self.text(open)
    }

    fn expression(
        &mut self,
        op: Op,
        flags: Flags,
        ty: Type,
        operands: &'a [Value],
        rest: &mut Vec<Piece<'a>>,
    ) -> &mut Self {
        if let Op::Opaque(opaque) = op {
            self.push_template(opaque.template, operands, rest);
            return self;
        }
        rest.push(Piece::Text(")"));
        if matches!(op, Op::Cast(_)) {
            rest.extend([Piece::Type(ty), Piece::Text(" to ")]);
        }
        rest.push(Piece::List(operands));
        self.word(op.mnemonic()).flags(flags);
        match op {
            Op::PtrAdd { scale } => self.text("(").step(scale),
            Op::ICmp(predicate) => self.word(predicate.keyword()).text("("),
            Op::FCmp(predicate) => self.word(predicate.keyword()).text("("),
            _ => self.text("("),
        }
    }

    fn block_address(&mut self, function: Global, label: Str, ty: Type) -> &mut Self {
        let known = self.names.label(function, label);
        if known.is_none() && self.names.complete {
            // The block is gone, so its address can only be compared with null.
            return self.text("inttoptr (i32 1 to ").ty(ty).text(")");
        }
        self.text("blockaddress(").global(function).text(", ");
        match known {
            Some(name) => self.out.text.extend_from_slice(name),
            None => _ = self.out.text.text("%").name(self.ctx.bytes(label)),
        }
        self.text(")")
    }

    fn inline_asm(&mut self, asm: InlineAsm) -> &mut Self {
        self.text("asm ")
            .text_if(asm.side_effects, "sideeffect ")
            .text_if(asm.align_stack, "alignstack ");
        self.text_if(asm.intel, "inteldialect ").text_if(asm.unwinds, "unwind ");
        self.quoted(asm.template).text(", ").quoted(asm.constraints)
    }

    fn float(&mut self, kind: FloatKind, bits: u128) -> &mut Self {
        let (low, high) = (bits as u64, (bits >> 64) as u64);
        let out = &mut self.out.text;
        // Writing to a vector cannot fail.
        _ = match kind {
            FloatKind::Half => write!(out, "0xH{low:04X}"),
            FloatKind::BFloat => write!(out, "0xR{low:04X}"),
            FloatKind::X87 => write!(out, "0xK{high:04X}{low:016X}"),
            FloatKind::Quad => write!(out, "0xL{low:016X}{high:016X}"),
            FloatKind::DoubleDouble => write!(out, "0xM{low:016X}{high:016X}"),
            FloatKind::Single | FloatKind::Double => {
                let bits = if kind == FloatKind::Single {
                    widened(low as u32)
                } else {
                    low
                };
                match short_decimal(f64::from_bits(bits)) {
                    Some((digits, exponent)) => write!(out, "{digits}e{exponent:+03}"),
                    None => write!(out, "0x{bits:016X}"),
                }
            }
        };
        self
    }
}

/// The bits of the `double` by which a `float` is spelt. The processor's own conversion would quiet a NaN.
fn widened(bits: u32) -> u64 {
    let number = f32::from_bits(bits);
    if number.is_nan() {
        u64::from(bits >> 31) << 63 | 0x7ff << 52 | u64::from(bits & 0x7f_ffff) << 29
    } else {
        f64::from(number).to_bits()
    }
}

/// Seven significant digits and an exponent, where they give the number exactly.
fn short_decimal(number: f64) -> Option<(String, i32)> {
    let text = format!("{number:.6e}");
    let (digits, exponent) = text.split_once('e').filter(|_| text.parse() == Ok(number))?;
    Some((digits.to_owned(), exponent.parse().ok()?))
}
