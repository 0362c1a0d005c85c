//! Attributes and calling conventions.
//!
//! A module spells few different runs of attributes, so a run is only skimmed, and looked up by its text.

use super::error::Result;
use super::parser::Parser;
use super::scanner::Scanner;
use crate::ir::{Attr, AttrSet, Attribute, MemoryEffects, MemoryKind, ModRef, Str, TypeAttr};

/// What attributes stand on. `readonly` and its kin were once spelt alike on both.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Place {
    Value,
    Function,
}

#[derive(PartialEq)]
enum Argument {
    Never,
    Maybe,
}

/// Whether `word` is an attribute, and whether an argument may follow it.
#[inline]
#[rustfmt::skip]
fn attribute_form(word: &[u8]) -> Option<Argument> {
    match word {
        b"noundef" => Some(Argument::Never),
        // What follows attributes most often.
        b"ptr" | b"void" | b"null" | b"store" | b"br" | b"call" | [b'i', b'0'..=b'9', ..] => None,
        b"align" | b"alignstack" | b"allockind" | b"allocsize" | b"captures" | b"dereferenceable"
        | b"dereferenceable_or_null" | b"initializes" | b"memory" | b"nofpclass" | b"range" | b"uwtable"
        | b"vscale_range" | b"dead_on_return" => Some(Argument::Maybe),
        b"allocalign" | b"allocptr" | b"argmemonly" | b"coro_elide_safe" | b"coro_only_destroy_when_complete"
        | b"disable_sanitizer_instrumentation" | b"fn_ret_thunk_extern" | b"hybrid_patchable"
        | b"inaccessiblemem_or_argmemonly" | b"inaccessiblememonly" | b"jumptable" | b"nocapture" | b"nocf_check"
        | b"nocreateundeforpoison" | b"nodivergencesource" | b"noext" | b"nonlazybind" | b"nooutline" | b"noprofile"
        | b"noredzone" | b"nosanitize_bounds" | b"nosanitize_coverage" | b"optdebug" | b"optforfuzzing" | b"safestack"
        | b"sanitize_address" | b"sanitize_alloc_token" | b"sanitize_hwaddress" | b"sanitize_memory"
        | b"sanitize_memtag" | b"sanitize_numerical_stability" | b"sanitize_realtime" | b"sanitize_realtime_blocking"
        | b"sanitize_thread" | b"sanitize_type" | b"shadowcallstack" | b"skipprofile" | b"speculative_load_hardening"
        | b"ssp" | b"sspreq" | b"sspstrong" | b"swiftasync" | b"swiftself" => Some(Argument::Never),
        _ if Attr::from_keyword(word).is_some() => Some(Argument::Never),
        _ => TypeAttr::from_keyword(word).map(|_| Argument::Maybe),
    }
}

/// What a function attribute of LLVM 15 says in terms of `memory(..)`.
fn old_memory_effects(word: &[u8]) -> Option<MemoryEffects> {
    let only = |kind| MemoryEffects::only(kind, ModRef::all());
    Some(match word {
        b"readnone" => MemoryEffects::NONE,
        b"readonly" => MemoryEffects::everywhere(ModRef::READ),
        b"writeonly" => MemoryEffects::everywhere(ModRef::WRITE),
        b"argmemonly" => only(MemoryKind::Argument),
        b"inaccessiblememonly" => only(MemoryKind::Inaccessible),
        b"inaccessiblemem_or_argmemonly" => only(MemoryKind::Argument) | only(MemoryKind::Inaccessible),
        _ => return None,
    })
}

impl Scanner<'_> {
    /// Skips one attribute, if one comes next.
    #[inline]
    fn skip_attribute(&mut self) -> Result<bool> {
        match self.peek() {
            b'a'..=b'z' => match self.eat_keyword(|word| Some((word, attribute_form(word)?))) {
                None => return Ok(false),
                Some((_, Argument::Never)) => {}
                Some(_) if self.peek() == b'(' => self.skip_tree()?,
                Some((word, _)) if self.eat(b'=') || word == b"align" => drop(self.unsigned::<u64>()?),
                Some(_) => {}
            },
            b'#' if self.peek_second().is_ascii_digit() => drop(self.name()?),
            b'"' => {
                self.raw_string()?;
                if self.eat(b'=') {
                    self.raw_string()?;
                }
            }
            _ => return Ok(false),
        }
        Ok(true)
    }
}

impl Parser<'_, '_> {
    /// A run of attributes, which may be empty.
    #[inline]
    pub fn attributes(&mut self, place: Place) -> Result<AttrSet> {
        let start = self.text.position();
        while self.text.skip_attribute()? {}
        if self.text.position() == start {
            return Ok(AttrSet::EMPTY);
        }
        let spelling = self.text.since(start);
        if let Some(&set) = self.caches.attributes[place as usize].get(spelling) {
            return Ok(set);
        }
        let set = self.seek(start).read_attributes(place)?;
        self.caches.attributes[place as usize].insert(spelling, set);
        Ok(set)
    }

    fn read_attributes(&mut self, place: Place) -> Result<AttrSet> {
        let mut list = Vec::new();
        let mut memory = MemoryEffects::ANY;
        while { self.text }.skip_attribute()? {
            if self.text.peek() == b'#' {
                // As in LLVM, a group that is not defined is empty.
                let group = self.tables.attribute_groups.get(&self.text.name()?).unwrap_or_default();
                list.extend_from_slice(self.ctx.attrs(group).list());
                memory = memory & self.ctx.attrs(group).memory();
            } else if self.text.peek() == b'"' {
                list.push(self.string_attribute()?);
            } else if place == Place::Function
                && let Some(effects) = self.text.eat_keyword(old_memory_effects)
            {
                memory = memory & effects;
            } else {
                list.push(self.keyword_attribute(place)?);
                if let Some(&Attribute::Memory(effects)) = list.last() {
                    memory = memory & effects;
                }
            }
        }
        list.extend((memory != MemoryEffects::ANY).then_some(Attribute::Memory(memory)));
        Ok(self.ctx.attr_set(list))
    }

    fn string_attribute(&mut self) -> Result<Attribute> {
        let start = self.text.position();
        let key = self.text.raw_string()?;
        let value = if self.text.eat(b'=') {
            self.text.raw_string()?
        } else {
            b""
        };
        Ok(match (self.utf8(start, key)?, self.utf8(start, value)?) {
            ("null-pointer-is-valid", "true") => Attr::NullPointerIsValid.into(),
            (key, value) => Attribute::Pair(key.into(), value.into()),
        })
    }

    fn keyword_attribute(&mut self, place: Place) -> Result<Attribute> {
        let start = self.text.position();
        let mut end = self.text;
        end.skip_attribute()?;
        let word = self.text.word();
        if let Some(kind) = TypeAttr::from_keyword(word) {
            return Ok(Attribute::Typed(kind, self.parenthesised(Self::any_type)?));
        }
        Ok(match word {
            b"nocapture" => Attribute::NoCapture,
            b"align" => Attribute::Align(self.attribute_alignment()?),
            b"alignstack" => Attribute::Other(match (place, self.attribute_alignment()?.bytes()) {
                (Place::Function, bytes) => format!("alignstack={bytes}").into(),
                (Place::Value, bytes) => format!("alignstack({bytes})").into(),
            }),
            b"dereferenceable" => Attribute::Dereferenceable(self.parenthesised(|parser| parser.text.unsigned())?),
            b"dereferenceable_or_null" => {
                Attribute::DereferenceableOrNull(self.parenthesised(|parser| parser.text.unsigned())?)
            }
            b"memory" => Attribute::Memory(self.memory_effects()?),
            b"range" => self.parenthesised(Self::range)?,
            _ => {
                self.text = end;
                match self.utf8(start, end.since(start))? {
                    "captures(none)" => Attribute::NoCapture,
                    text => Attr::from_keyword(text).map_or_else(|| Attribute::Other(text.into()), Attribute::Flag),
                }
            }
        })
    }

    fn attribute_alignment(&mut self) -> Result<crate::ir::Align> {
        if self.text.peek() == b'(' {
            return self.parenthesised(Self::alignment);
        }
        self.text.eat(b'=');
        self.alignment()
    }

    fn range(&mut self) -> Result<Attribute> {
        let start = self.text.position();
        let ty = self.ty()?;
        if !ty.is_int() {
            return Err(self.text.error_since(start, "a range needs an integer type"));
        }
        let low = self.number(ty)?;
        self.text.expect(b',')?;
        Ok(Attribute::Range(low, self.number(ty)?))
    }

    fn memory_effects(&mut self) -> Result<MemoryEffects> {
        let mut effects = MemoryEffects::NONE;
        self.text.expect(b'(')?;
        self.list::<(), _>(b')', |parser| {
            let kind = parser.text.eat_keyword(MemoryKind::from_keyword);
            if kind.is_some() {
                parser.text.expect(b':')?;
            }
            let access = parser.text.eat_keyword(|word| match word {
                b"none" => Some(ModRef::empty()),
                b"read" => Some(ModRef::READ),
                b"write" => Some(ModRef::WRITE),
                b"readwrite" => Some(ModRef::all()),
                _ => None,
            });
            let access = access.ok_or_else(|| parser.text.expected("`none`, `read`, `write` or `readwrite`"))?;
            effects = kind.map_or(MemoryEffects::everywhere(access), |kind| effects.with(kind, access));
            Ok(())
        })?;
        Ok(effects)
    }

    /// A calling convention; empty for C's, which need not be spelt.
    #[inline]
    pub fn convention(&mut self) -> Result<Str> {
        let start = self.text.position();
        let word = self.text.peek_word();
        let is_convention = match word {
            [b'c', b'c', ..] | [.., b'c', b'c'] => true,
            [b'p', b't', b'r'] | [b'i', b'0'..=b'9', ..] | b"void" => false,
            _ => ["amdgpu_", "ptx_", "spir_", "aarch64_", "riscv_"]
                .iter()
                .any(|stem| word.starts_with(stem.as_bytes())),
        };
        if !is_convention {
            return Ok(Str::EMPTY);
        }
        if let [b'c', b'c'] | [b'c', b'c', b'0'..=b'9', ..] = word {
            self.text.advance(2);
            let number: u32 = self.text.unsigned()?;
            return Ok(if number == 0 {
                Str::EMPTY
            } else {
                self.ctx.string(format!("cc {number}"))
            });
        }
        self.text.word();
        if word == b"riscv_vls_cc" {
            self.parenthesised(|parser| parser.text.unsigned::<u32>())?;
        }
        Ok(if word == b"ccc" {
            Str::EMPTY
        } else {
            self.intern(self.text.since(start))
        })
    }
}
