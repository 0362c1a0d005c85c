//! How types and names are spelt. The printer and the messages of the verifier and the builder share this.

use smallvec::{SmallVec, smallvec};

use super::{Context, Str, Type, TypeData};

/// Appends pieces of LLVM's text to a buffer without the cost of `fmt`. All that is appended is UTF-8.
pub(crate) trait Spell {
    fn text(&mut self, text: &str) -> &mut Self;
    fn number(&mut self, number: impl itoa::Integer) -> &mut Self;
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

impl Spell for Vec<u8> {
    #[inline(always)]
    fn text(&mut self, text: &str) -> &mut Self {
        self.extend_from_slice(text.as_bytes());
        self
    }

    #[inline]
    fn number(&mut self, number: impl itoa::Integer) -> &mut Self {
        match *itoa::Buffer::new().format(number).as_bytes() {
            [digit] => self.push(digit),
            [first, second] => self.extend_from_slice(&[first, second]),
            ref digits => self.extend_from_slice(digits),
        }
        self
    }

    fn escaped(&mut self, bytes: &[u8], plain: impl Fn(u8) -> bool) -> &mut Self {
        let digit = |nibble: u8| b"0123456789ABCDEF"[usize::from(nibble)];
        for &byte in bytes {
            if plain(byte) {
                self.push(byte)
            } else {
                self.extend([b'\\', digit(byte >> 4), digit(byte & 15)])
            }
        }
        self
    }

    fn quoted(&mut self, bytes: &[u8]) -> &mut Self {
        self.text("\"")
            .escaped(bytes, |byte| {
                matches!(byte, b' '..=b'~') && byte != b'"' && byte != b'\\'
            })
            .text("\"")
    }

    fn name(&mut self, name: &[u8]) -> &mut Self {
        if name.first().is_some_and(|first| !first.is_ascii_digit()) && name.iter().all(|&byte| is_name_byte(byte)) {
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
                let is_number = ctx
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
