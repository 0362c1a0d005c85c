//! How types and names are spelt. The printer and the messages of the verifier and the builder share this.

use smallvec::{SmallVec, smallvec};

use super::chunk::{self, Chunk, Marks};
use super::{Context, Str, Type, TypeData};

/// Appends pieces of LLVM's text to a buffer without the cost of `fmt`. All that is appended is UTF-8.
pub(crate) trait Spell {
    fn text(&mut self, text: &str) -> &mut Self;
    fn number(&mut self, number: impl Number) -> &mut Self;
    /// `bytes`, with all but those that `plain` accepts as a backslash and two hexadecimal digits.
    fn escaped(&mut self, bytes: &[u8], plain: impl Fn(u8) -> bool) -> &mut Self;
    fn quoted(&mut self, bytes: &[u8]) -> &mut Self;
    /// A name without its sigil, quoted if it must be.
    fn name(&mut self, name: &[u8]) -> &mut Self;
    fn ty(&mut self, ctx: &Context, ty: Type) -> &mut Self;
}

/// Whether a byte may stand in a name without quotes.
#[inline]
pub(crate) const fn is_name_byte(byte: u8) -> bool {
    const TABLE: [bool; 256] = {
        let (mut table, mut byte) = ([false; 256], 0u8);
        while byte < 128 {
            table[byte as usize] = byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'.' | b'_' | b'$');
            byte += 1;
        }
        table
    };
    TABLE[byte as usize]
}

/// Where the run of [name bytes](is_name_byte) from `start` ends.
#[inline]
pub(crate) fn name_end(text: &[u8], start: usize) -> usize {
    let letters = |chunk: Chunk| chunk.within(b'a', b'z') | chunk.within(b'A', b'Z');
    let signs = |chunk: Chunk| chunk.any_of([b'-', b'.', b'_', b'$']);
    chunk::find(text, start, |chunk| {
        !(letters(chunk) | chunk.within(b'0', b'9') | signs(chunk))
    })
}

/// The bytes that a quoted string cannot hold as they are.
#[inline(always)]
fn needing_escape(chunk: Chunk) -> Marks {
    !chunk.within(b' ', b'~') | chunk.any_of([b'"', b'\\'])
}

/// An integer of any type.
pub(crate) trait Number: itoa::Integer + TryInto<u32> {}

impl<T: itoa::Integer + TryInto<u32>> Number for T {}

/// Up to eight bytes of text, which one store writes.
#[derive(Clone, Copy)]
pub(crate) struct ShortText {
    /// The first byte is the lowest.
    pub bytes: u64,
    pub len: usize,
}

impl ShortText {
    /// A number below 10^8, with no branch on its length, which the processor could not predict.
    #[inline(always)]
    pub fn decimal(number: u32) -> Self {
        // Each step halves the lanes of a word: it divides each by a multiplication, and puts the remainder after it.
        let fours = u64::from(number / 10_000) | u64::from(number % 10_000) << 32;
        let hundreds = (fours * 10_486) >> 20 & 0x0000_007f_0000_007f;
        let pairs = hundreds | (fours - 100 * hundreds) << 16;
        let tens = (pairs * 103) >> 10 & 0x000f_000f_000f_000f;
        let digits = tens | (pairs - 10 * tens) << 8;
        // The last digit is written even if it is zero.
        let leading_zeros = (digits | 1 << 56).trailing_zeros() as usize / 8;
        Self {
            bytes: (digits | 0x3030_3030_3030_3030) >> (8 * leading_zeros),
            len: 8 - leading_zeros,
        }
    }

    #[inline(always)]
    pub fn write(self, out: &mut Vec<u8>) {
        let end = out.len() + self.len;
        out.extend_from_slice(&self.bytes.to_le_bytes());
        out.truncate(end);
    }
}

#[inline(never)]
fn push_long_number(out: &mut Vec<u8>, number: impl itoa::Integer) {
    out.text(itoa::Buffer::new().format(number));
}

impl Spell for Vec<u8> {
    #[inline(always)]
    fn text(&mut self, text: &str) -> &mut Self {
        self.extend_from_slice(text.as_bytes());
        self
    }

    #[inline]
    fn number(&mut self, number: impl Number) -> &mut Self {
        match number.try_into() {
            Ok(digit @ ..10) => self.push(b'0' + digit as u8),
            Ok(short @ ..100_000_000) => ShortText::decimal(short).write(self),
            _ => push_long_number(self, number),
        }
        self
    }

    fn escaped(&mut self, bytes: &[u8], plain: impl Fn(u8) -> bool) -> &mut Self {
        let digit = |nibble: u8| b"0123456789ABCDEF"[usize::from(nibble)];
        for &byte in bytes {
            if plain(byte) {
                self.push(byte)
            } else {
                self.extend_from_slice(&[b'\\', digit(byte >> 4), digit(byte & 15)])
            }
        }
        self
    }

    fn quoted(&mut self, bytes: &[u8]) -> &mut Self {
        self.text("\"");
        let mut done = 0;
        while done < bytes.len() {
            let plain_end = chunk::find(bytes, done, needing_escape);
            self.extend_from_slice(&bytes[done..plain_end]);
            if plain_end == bytes.len() {
                break;
            }
            // Bytes that are no text come in runs too.
            done = chunk::find(bytes, plain_end, |chunk| !needing_escape(chunk));
            self.escaped(&bytes[plain_end..done], |_| false);
        }
        self.text("\"")
    }

    fn name(&mut self, name: &[u8]) -> &mut Self {
        if name.first().is_some_and(|first| !first.is_ascii_digit()) && name_end(name, 0) == name.len() {
            self.extend_from_slice(name);
            return self;
        }
        self.quoted(name)
    }

    #[inline]
    fn ty(&mut self, ctx: &Context, ty: Type) -> &mut Self {
        match ty {
            Type::PTR => self.text("ptr"),
            Type::I32 => self.text("i32"),
            Type::I64 => self.text("i64"),
            Type::I8 => self.text("i8"),
            Type::I1 => self.text("i1"),
            Type::VOID => self.text("void"),
            _ => {
                spell_type(self, ctx, ctx.type_data(ty));
                self
            }
        }
    }
}

/// What is left to write of a type.
enum Piece<'a> {
    Text(&'static str),
    Type(TypeData<'a>),
    List(&'a [Type]),
}

/// Appends the type that `data` describes.
pub(crate) fn spell_type<'a>(out: &mut Vec<u8>, ctx: &'a Context, data: TypeData<'a>) {
    let mut rest: SmallVec<[Piece<'a>; 8]> = smallvec![Piece::Type(data)];
    let inner = |ty| Piece::Type(ctx.type_data(ty));
    while let Some(piece) = rest.pop() {
        let data = match piece {
            Piece::Type(data) => data,
            Piece::List([]) => continue,
            Piece::List([first, others @ ..]) => {
                if !others.is_empty() {
                    rest.extend([Piece::List(others), Piece::Text(", ")]);
                }
                ctx.type_data(*first)
            }
            Piece::Text(text) => {
                out.text(text);
                continue;
            }
        };
        match data {
            TypeData::Void => _ = out.text("void"),
            TypeData::Label => _ = out.text("label"),
            TypeData::Token => _ = out.text("token"),
            TypeData::Metadata => _ = out.text("metadata"),
            TypeData::Int(width) => _ = out.text("i").number(width),
            TypeData::Float(kind) => _ = out.text(kind.keyword()),
            TypeData::Ptr(0) => _ = out.text("ptr"),
            TypeData::Ptr(space) => _ = out.text("ptr addrspace(").number(space).text(")"),
            TypeData::Target(text) => _ = out.text(&ctx.text(text)),
            TypeData::Struct { name: Some(name), .. } | TypeData::OpaqueStruct(name) => {
                let is_number = ctx.bytes(name).first().is_some_and(u8::is_ascii_digit)
                    && ctx
                        .text(name)
                        .parse::<u32>()
                        .is_ok_and(|n| n.to_string() == ctx.text(name));
                _ = if is_number {
                    out.text("%").text(&ctx.text(name))
                } else {
                    out.text("%").name(ctx.bytes(name))
                };
            }
            TypeData::Vector {
                element,
                lanes,
                scalable,
            } => {
                out.text(if scalable { "<vscale x " } else { "<" })
                    .number(lanes)
                    .text(" x ");
                rest.extend([Piece::Text(">"), inner(element)]);
            }
            TypeData::Array { element, len } => {
                out.text("[").number(len).text(" x ");
                rest.extend([Piece::Text("]"), inner(element)]);
            }
            TypeData::Struct { fields: [], packed, .. } => _ = out.text(if packed { "<{}>" } else { "{}" }),
            TypeData::Struct { fields, packed, .. } => {
                out.text(if packed { "<{ " } else { "{ " });
                rest.extend([Piece::Text(if packed { " }>" } else { " }" }), Piece::List(fields)]);
            }
            TypeData::Function { ret, params, variadic } => {
                let dots = if params.is_empty() { "...)" } else { ", ...)" };
                let close = Piece::Text(if variadic { dots } else { ")" });
                rest.extend([close, Piece::List(params), Piece::Text(" ("), inner(ret)]);
            }
        }
    }
}

/// Text that [`Spell`] has written.
pub(crate) fn into_text(bytes: Vec<u8>) -> String {
    String::from_utf8(bytes).expect("all but UTF-8 is escaped")
}

impl Context {
    /// A type as LLVM's text spells it, such as `[4 x i32]`.
    pub fn type_name(&self, ty: Type) -> String {
        let mut out = Vec::new();
        out.ty(self, ty);
        into_text(out)
    }

    /// Every named structure, used or not, sorted by name.
    pub(crate) fn named_structs(&self) -> Vec<(Str, TypeData<'_>)> {
        let named = |index| match self.types.get(index).data() {
            data @ (TypeData::Struct { name: Some(name), .. } | TypeData::OpaqueStruct(name)) => Some((name, data)),
            _ => None,
        };
        let mut all: Vec<_> = (0..self.types.len()).filter_map(named).collect();
        all.sort_by_key(|entry| self.bytes(entry.0));
        all
    }
}

#[cfg(test)]
mod tests {
    use super::{Spell, into_text, is_name_byte, name_end};

    #[test]
    fn numbers_are_spelt_in_decimal() {
        let near_powers = (0..12).flat_map(|power| [10i64.pow(power) - 1, 10i64.pow(power)]);
        for number in (-10..100_000)
            .chain((0..10_000).map(|high| high * 10_001))
            .chain(near_powers)
        {
            let mut out = Vec::new();
            out.number(number);
            assert_eq!(into_text(out), number.to_string());
        }
    }

    #[test]
    fn a_name_ends_at_the_first_other_byte() {
        for byte in 0..=u8::MAX {
            assert_eq!(name_end(&[byte], 0), usize::from(is_name_byte(byte)));
        }
    }
}
