//! Types. A typed pointer such as `i8*` is read as `ptr`, and what it pointed to is forgotten.

use smallvec::SmallVec;

use super::MAX_NESTING;
use super::error::Result;
use super::parser::Parser;
use super::scanner::{Name, Scanner};
use crate::ir::{FloatKind, Str, Type, TypeData};

/// The type that is spelt as this one word.
#[inline]
fn primitive(word: &[u8]) -> Option<Type> {
    Some(match word {
        b"ptr" => Type::PTR,
        b"i32" => Type::I32,
        b"i64" => Type::I64,
        b"i8" => Type::I8,
        b"void" => Type::VOID,
        b"label" => Type::LABEL,
        b"token" => Type::TOKEN,
        b"metadata" => Type::METADATA,
        [b'i', digits @ ..] => {
            let next = |width: u32, digit: &u8| width.checked_mul(10)?.checked_add(char::from(*digit).to_digit(10)?);
            Type::int(
                digits
                    .iter()
                    .try_fold(0, next)
                    .filter(|width| (1..=Type::MAX_INT_WIDTH).contains(width))?,
            )
        }
        _ => Type::float(FloatKind::from_keyword(word)?),
    })
}

/// Whether a value can have this type.
fn holds_values(ty: Type) -> bool {
    ty != Type::VOID && ty != Type::LABEL && !ty.is_function()
}

impl Scanner<'_> {
    pub fn at_type(&self) -> bool {
        matches!(self.peek(), b'%' | b'<' | b'[' | b'{')
            || primitive(self.peek_word()).is_some()
            || self.at_word("target")
    }

    /// Moves to the `*` of a typed pointer without reading what it points to, if one starts here.
    fn skip_pointee(&mut self) -> Result<bool> {
        let mut ahead = *self;
        let mut open_angles = 0usize;
        loop {
            if ahead.eat(b'<') {
                open_angles += 1;
            } else if open_angles > 0 && ahead.eat(b'>') {
                open_angles -= 1;
            } else if ahead.peek() == b'%' {
                ahead.name()?;
            } else if !ahead.eat(b'*') && !ahead.eat(b')') {
                ahead.skip_tree()?;
            }
            if open_angles == 0 && ahead.peek() != b'(' {
                break;
            }
        }
        let is_pointer = !self.at_word("ptr") && (ahead.peek() == b'*' || ahead.at_word("addrspace"));
        if is_pointer {
            *self = ahead;
        }
        Ok(is_pointer)
    }
}

impl<'a> Parser<'a, '_> {
    /// Any type, `void` and function types included.
    #[inline]
    pub fn any_type(&mut self) -> Result<Type> {
        // Types may refer to each other in cycles through typed pointers, so those are not followed.
        let ty = if self.in_type_definition && self.text.skip_pointee()? {
            Type::I8
        } else if let Some(ty) = self.text.eat_keyword(primitive) {
            ty
        } else {
            self.nested(Self::compound_type)?
        };
        if matches!(self.text.peek(), b'*' | b'(' | b'a') {
            self.type_suffixes(ty)
        } else {
            Ok(ty)
        }
    }

    /// The type of a value.
    #[inline(always)]
    pub fn ty(&mut self) -> Result<Type> {
        // Most types are one of three words, before something that cannot be a suffix.
        let (ty, next) = match *self.text.rest() {
            [b'p', b't', b'r', a, b, ..] => (Type::PTR, [a, b]),
            [b'i', b'3', b'2', a, b, ..] => (Type::I32, [a, b]),
            [b'i', b'6', b'4', a, b, ..] => (Type::I64, [a, b]),
            _ => return self.uncommon_type(),
        };
        if !matches!(next, [b',', _] | [b' ', b'%' | b'@' | b'0'..=b'9' | b'n']) {
            return self.uncommon_type();
        }
        self.text.advance("ptr".len());
        Ok(ty)
    }

    fn uncommon_type(&mut self) -> Result<Type> {
        let start = self.text.position();
        let ty = self.any_type()?;
        if holds_values(ty) {
            Ok(ty)
        } else {
            Err(self.text.error_since(start, "no value can have this type"))
        }
    }

    fn type_suffixes(&mut self, mut ty: Type) -> Result<Type> {
        loop {
            ty = if let Some(space) = self.address_space()? {
                if !self.text.eat(b'*') && ty != Type::PTR {
                    return Err(self.text.expected("`*`"));
                }
                Type::ptr(space)
            } else if self.text.eat(b'*') {
                Type::PTR
            } else if self.text.peek() == b'(' {
                self.nested(|parser| parser.function_type(ty))?
            } else {
                return Ok(ty);
            };
        }
    }

    #[inline]
    pub fn address_space(&mut self) -> Result<Option<u32>> {
        if self.text.eat_word("addrspace") {
            self.parenthesised(Self::address_space_number).map(Some)
        } else {
            Ok(None)
        }
    }

    fn address_space_number(&mut self) -> Result<u32> {
        let start = self.text.position();
        let space = match self.text.peek() {
            b'"' => match self.text.raw_string()? {
                b"A" => Some(self.ctx.layout().alloca_space()),
                b"G" => Some(self.ctx.layout().global_space()),
                b"P" => Some(self.ctx.layout().program_space()),
                _ => None,
            },
            _ => Some(self.text.unsigned()?).filter(|&space| space <= Type::MAX_ADDRESS_SPACE),
        };
        space.ok_or_else(|| {
            self.text
                .error_since(start, r#"an address space is a number below 2^24, "A", "G" or "P""#)
        })
    }

    fn function_type(&mut self, ret: Type) -> Result<Type> {
        if ret != Type::VOID && !holds_values(ret) {
            return Err(self.text.error("a function cannot return this type"));
        }
        self.text.expect(b'(')?;
        let (mut params, mut variadic) = (SmallVec::<[Type; 8]>::new(), false);
        while !variadic && self.text.next_item(params.is_empty(), b')')? {
            variadic = self.eat_ellipsis()?;
            if !variadic {
                params.push(self.ty()?);
            }
        }
        self.limited(TypeData::Function {
            ret,
            params: &params,
            variadic,
        })
    }

    /// Consumes `...)`.
    pub fn eat_ellipsis(&mut self) -> Result<bool> {
        if self.text.peek() != b'.' {
            return Ok(false);
        }
        self.text.expect_word("...")?;
        self.text.expect(b')').map(|()| true)
    }

    /// Named types nest without the text doing so.
    fn limited(&self, data: TypeData<'_>) -> Result<Type> {
        let ty = self.ctx.intern_type(data);
        if self.ctx.type_depth(ty) > MAX_NESTING {
            Err(self.too_deep())
        } else {
            Ok(ty)
        }
    }

    fn compound_type(&mut self) -> Result<Type> {
        let start = self.text.position();
        if self.text.peek() == b'%' {
            let name = self.text.name()?;
            self.named_type(&name, start)
        } else if self.at_struct() {
            self.struct_type(None)
        } else if self.text.eat(b'[') {
            let len = self.text.unsigned()?;
            self.times()?;
            let element = self.member_type()?;
            self.text.expect(b']')?;
            if let Some(&known) = self.caches.arrays.get(&(element, len)) {
                return Ok(known);
            }
            let array = self.limited(TypeData::Array { element, len })?;
            self.caches.arrays.insert((element, len), array);
            Ok(array)
        } else if self.text.eat(b'<') {
            self.vector_type(start)
        } else {
            self.target_type()
        }
    }

    fn times(&mut self) -> Result<()> {
        self.text.expect(b'x')
    }

    fn member_type(&mut self) -> Result<Type> {
        let start = self.text.position();
        match self.ty()? {
            Type::METADATA | Type::TOKEN => Err(self.text.error_since(start, "an aggregate cannot hold this type")),
            ty => Ok(ty),
        }
    }

    fn vector_type(&mut self, start: usize) -> Result<Type> {
        let scalable = self.text.eat_word("vscale");
        if scalable {
            self.times()?;
        }
        let lanes = self.text.unsigned()?;
        self.times()?;
        let element = self.ty()?;
        self.text.expect(b'>')?;
        if lanes == 0 || !element.is_scalar() {
            return Err(self
                .text
                .error_since(start, "a vector holds one or more integers, floats or pointers"));
        }
        Ok(self.ctx.intern_type(TypeData::Vector {
            element,
            lanes,
            scalable,
        }))
    }

    fn target_type(&mut self) -> Result<Type> {
        let start = self.text.position();
        if self.text.eat_word("x86_mmx") {
            return Ok(self.ctx.vector_type(Type::I64, 1));
        }
        if self.text.eat_word("target") {
            self.text.expect(b'(')?;
            self.list::<(), _>(b')', |parser| match parser.text.peek() {
                b'"' => parser.text.raw_string().map(drop),
                b'0'..=b'9' => parser.text.unsigned::<u32>().map(drop),
                _ => parser.any_type().map(drop),
            })?;
        } else if !self.text.eat_word("x86_amx") {
            return Err(self.text.expected("a type"));
        }
        let spelling = self.utf8(start, self.text.since(start))?;
        Ok(self.ctx.intern_type(TypeData::Target(self.ctx.string(spelling))))
    }

    fn at_struct(&self) -> bool {
        let mut ahead = self.text;
        ahead.eat(b'<');
        ahead.peek() == b'{'
    }

    fn struct_type(&mut self, name: Option<Str>) -> Result<Type> {
        let packed = self.text.eat(b'<');
        self.text.expect(b'{')?;
        let fields: SmallVec<[Type; 8]> = self.list(b'}', Self::member_type)?;
        if packed {
            self.text.expect(b'>')?;
        }
        self.limited(TypeData::Struct {
            name,
            fields: &fields,
            packed,
        })
    }

    /// The type called `name`, which is mentioned at `start`.
    pub fn named_type(&mut self, name: &Name<'a>, start: usize) -> Result<Type> {
        let Some(named) = self.tables.types.get(name) else {
            return Err(self
                .text
                .error_since(start, format!("the type `%{name}` is not defined")));
        };
        if let Some(&ty) = named.ty.get() {
            return Ok(ty);
        }
        let resume = self.text;
        let ty = self.seek(named.start).type_definition(name)?;
        self.text = resume;
        Ok(*named.ty.get_or_init(|| ty))
    }

    fn type_definition(&mut self, name: &Name<'a>) -> Result<Type> {
        let name = self.struct_name(name);
        self.text.expect_word("type")?;
        let ty = if self.text.eat_word("opaque") {
            self.ctx.intern_type(TypeData::OpaqueStruct(name))
        } else if self.at_struct() && !{ self.text }.skip_pointee()? {
            self.struct_type(Some(name))?
        } else {
            self.any_type()?
        };
        self.text.expect_entity_end().map(|()| ty)
    }

    /// A numbered structure gets a name that no other has.
    fn struct_name(&self, name: &Name<'a>) -> Str {
        match name {
            Name::Text(text) if !text.is_empty() => self.ctx.string(text),
            _ => {
                let mut text = format!("anon.{name}").into_bytes();
                while self.tables.types.contains_key(&Name::Text(text.clone().into())) {
                    text.push(b'_');
                }
                self.ctx.string(text)
            }
        }
    }
}
