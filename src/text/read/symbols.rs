//! Variables, aliases and the headers of functions.
//!
//! Each is read in two parts: the head, which gives it a name and an address type, and once every head is known, the
//! tail, which may mention other globals and metadata.

use indexmap::IndexMap;
use smallvec::SmallVec;

use super::attributes::Place;
use super::error::Result;
use super::operators::Operands;
use super::outline::SymbolOutline;
use super::parser::Parser;
use super::scanner::Name;
use super::upgrade;
use crate::ir::{
    AttrSet, Attribute, ComdatKind, DllStorage, Linkage, Md, MdName, SignatureData, Str, Symbol, SymbolKind, TlsModel,
    Type, TypeData, UnnamedAddr, Value, Visibility,
};

/// What is left to read of a symbol after its head.
pub(super) struct Rest<'a> {
    pub tail: usize,
    pub is_definition: bool,
    /// Where a declaration's attachments start, which is before its head.
    early_attachments: usize,
    /// The name of each parameter of a definition, and where it stands.
    pub params: Vec<(Option<Name<'a>>, usize)>,
}

/// The words between the `=` or `define` and the type.
#[derive(Default)]
struct Qualifiers {
    linkage: Option<Linkage>,
    dso_local: bool,
    visibility: Visibility,
    dll_storage: Option<DllStorage>,
}

impl<'a> Parser<'a, '_> {
    pub fn symbol_head(&mut self, outline: &SymbolOutline<'a>) -> Result<(Symbol, Rest<'a>)> {
        self.seek(outline.name_start).text.name()?;
        let name = match &outline.name {
            Name::Text(text) => self.utf8(outline.name_start, text)?,
            Name::Number(_) => "",
        };
        let is_function = outline.name_start != outline.span.start;
        let mut rest = Rest {
            tail: 0,
            is_definition: false,
            early_attachments: 0,
            params: Vec::new(),
        };
        if is_function {
            rest.is_definition = self.seek(outline.span.start).text.word() == b"define";
        } else {
            self.text.expect(b'=')?;
        }
        rest.early_attachments = self.text.position();
        while is_function && self.text.peek() == b'!' {
            self.text.metadata_name()?;
            self.text.skip_tree()?;
            if matches!(self.text.peek(), b'{' | b'(')
                && !self
                    .text
                    .since(rest.early_attachments)
                    .last()
                    .is_some_and(u8::is_ascii_digit)
            {
                self.text.skip_tree()?;
            }
        }
        let Qualifiers {
            linkage,
            dso_local,
            visibility,
            dll_storage,
        } = self.qualifiers();
        let mut symbol = if is_function {
            self.function_head(name, &mut rest)?
        } else {
            rest.is_definition = !matches!(linkage, Some(Linkage::External | Linkage::ExternWeak));
            self.variable_head(name)?
        };
        symbol.linkage = linkage.unwrap_or_default();
        (symbol.dso_local, symbol.visibility, symbol.dll_storage) = (dso_local, visibility, dll_storage);
        rest.tail = self.text.position();
        Ok((symbol, rest))
    }

    fn qualifiers(&mut self) -> Qualifiers {
        Qualifiers {
            linkage: self.text.eat_keyword(Linkage::from_keyword),
            dso_local: !self.text.eat_word("dso_preemptable") && self.text.eat_word("dso_local"),
            visibility: self.text.eat_keyword(Visibility::from_keyword).unwrap_or_default(),
            dll_storage: self.text.eat_keyword(DllStorage::from_keyword),
        }
    }

    fn thread_local(&mut self) -> Result<Option<TlsModel>> {
        if !self.text.eat_word("thread_local") {
            return Ok(None);
        }
        if self.text.peek() != b'(' {
            return Ok(Some(TlsModel::GeneralDynamic));
        }
        self.parenthesised(|Parser { text, .. }| {
            text.eat_keyword(TlsModel::from_keyword)
                .map(Some)
                .ok_or_else(|| text.expected("a model such as `localexec`"))
        })
    }

    fn variable_head(&mut self, name: &str) -> Result<Symbol> {
        let thread_local = self.thread_local()?;
        let unnamed_addr = self.text.eat_keyword(UnnamedAddr::from_keyword);
        let mut address_space = self.address_space()?.unwrap_or(0);
        let externally_initialized = self.text.eat_word("externally_initialized");
        let before = self.text;
        let mut symbol = match self.text.word() {
            word @ (b"global" | b"constant") => {
                let mut symbol = Symbol::variable(name, self.ty()?, None);
                if let Some(variable) = symbol.as_variable_mut() {
                    (variable.constant, variable.externally_initialized) =
                        (word == b"constant", externally_initialized);
                }
                symbol
            }
            word @ (b"alias" | b"ifunc") => {
                let kind = if word == b"alias" {
                    SymbolKind::Alias
                } else {
                    SymbolKind::IFunc
                };
                let ty = self.any_type()?;
                self.text.expect(b',')?;
                address_space = self.peek_target_space()?;
                Symbol::new(name, kind(ty, Value::PENDING))
            }
            _ => return Err(before.expected("`global`, `constant`, `alias` or `ifunc`")),
        };
        (symbol.thread_local, symbol.unnamed_addr, symbol.address_space) = (thread_local, unnamed_addr, address_space);
        Ok(symbol)
    }

    /// The address space of an alias's target, which has no type before it if it is an expression.
    fn peek_target_space(&mut self) -> Result<u32> {
        let target = self.text;
        if self.text.eat_word("getelementptr") {
            self.text.address_flags();
            if self.text.eat_word("inrange") {
                self.text.skip_tree()?;
            }
            self.text.expect(b'(')?;
            self.any_type()?;
            self.text.expect(b',')?;
        } else if !self.text.at_type() {
            self.text.word();
            self.text.expect(b'(')?;
            while !self.text.eat_word("to") {
                self.text.skip_tree()?;
            }
        }
        let space = self
            .ty()?
            .address_space()
            .ok_or_else(|| target.error("the target of an alias is a pointer"))?;
        self.text = target;
        Ok(space)
    }

    fn function_head(&mut self, name: &str, rest: &mut Rest<'a>) -> Result<Symbol> {
        let convention = self.convention()?;
        let ret_attrs = self.attributes(Place::Value)?;
        let start = self.text.position();
        let ret = self.any_type()?;
        if ret.is_function() || ret == Type::LABEL || ret == Type::METADATA {
            return Err(self.text.error_since(start, "a function cannot return this type"));
        }
        if self.text.peek() != b'@' {
            return Err(self.text.expected("the name of the function"));
        }
        self.text.name()?;
        self.text.expect(b'(')?;
        let mut params = Vec::new();
        let mut variadic = false;
        while !variadic && self.text.next_item(params.is_empty(), b')')? {
            variadic = self.eat_ellipsis()?;
            if !variadic {
                params.push(upgrade::Argument {
                    ty: self.ty()?,
                    attrs: self.attributes(Place::Value)?,
                    value: Value::PENDING,
                });
                let start = self.text.position();
                let name = if self.text.peek() == b'%' {
                    Some(self.text.name()?)
                } else {
                    None
                };
                rest.params.extend(rest.is_definition.then_some((name, start)));
            }
        }
        let unnamed_addr = self.text.eat_keyword(UnnamedAddr::from_keyword);
        let address_space = self.address_space()?.unwrap_or(self.ctx.layout().program_space());
        let mut attrs = self.attributes(Place::Function)?;
        let align = self.ctx.attrs(attrs).align();
        attrs = self
            .ctx
            .attrs_retaining(attrs, |attribute| !matches!(attribute, Attribute::Align(_)));

        let current_name = if rest.is_definition {
            None
        } else {
            upgrade::intrinsic(self.ctx, name, ret, &mut params)
        };
        let (types, param_attrs): (SmallVec<[Type; 8]>, Vec<AttrSet>) =
            params.iter().map(|param| (param.ty, param.attrs)).unzip();
        let ty = self.ctx.intern_type(TypeData::Function {
            ret,
            params: &types,
            variadic,
        });
        let signature = SignatureData {
            convention,
            attrs,
            ret_attrs,
            param_attrs,
            ..SignatureData::new(ty)
        };
        let mut symbol = Symbol::function(
            current_name.as_deref().unwrap_or(name),
            self.ctx.intern_signature(signature),
        );
        (symbol.unnamed_addr, symbol.address_space, symbol.align) = (unnamed_addr, address_space, align);
        Ok(symbol)
    }

    /// Completes `symbol`, and stops at the body if it has one.
    pub fn symbol_tail(
        &mut self,
        symbol: &mut Symbol,
        rest: &Rest<'a>,
        comdats: &IndexMap<Str, ComdatKind>,
    ) -> Result<()> {
        let mut attachments = Vec::new();
        if symbol.as_function().is_some() {
            self.seek(rest.early_attachments)
                .function_attachments(&mut attachments)?;
            self.seek(rest.tail);
            while self.property(symbol, comdats)? || self.function_property(symbol)? {}
            if rest.is_definition {
                self.function_attachments(&mut attachments)?;
            }
        } else {
            self.seek(rest.tail);
            match &mut symbol.kind {
                SymbolKind::Variable(variable) if rest.is_definition => variable.init = Some(self.value(variable.ty)?),
                SymbolKind::Alias(_, target) | SymbolKind::IFunc(_, target) => {
                    *target = if self.text.at_type() {
                        self.typed_value()?.1
                    } else {
                        self.expression()?
                    };
                }
                _ => {}
            }
            while self.text.eat(b',') {
                if self.text.peek() == b'!' {
                    attachments.push(self.attachment()?);
                } else if !self.property(symbol, comdats)? {
                    return Err(self.text.expected("a property such as `align` or `section`"));
                }
            }
            if let Some(variable) = symbol.as_variable_mut() {
                variable.attrs = self.attributes(Place::Function)?;
            }
        }
        if let Some(start) = self.dropped_expression.take() {
            return Err(self
                .text
                .at(start)
                .error("LLVM 22 has no such constant expression, and it cannot be folded"));
        }
        symbol.metadata = self.attachment_set(&attachments);
        if symbol.as_function().is_some() && rest.is_definition {
            Ok(())
        } else {
            self.text.expect_entity_end()
        }
    }

    fn function_attachments(&mut self, attachments: &mut Vec<(MdName, Md)>) -> Result<()> {
        while self.text.peek() == b'!' {
            attachments.push(self.attachment()?);
        }
        Ok(())
    }

    /// Reads one property that any symbol may have, if one comes next.
    fn property(&mut self, symbol: &mut Symbol, comdats: &IndexMap<Str, ComdatKind>) -> Result<bool> {
        let start = self.text.position();
        match self.text.word() {
            b"align" => symbol.align = Some(self.alignment()?),
            b"section" => symbol.section = Some(self.string()?),
            b"partition" => symbol.partition = Some(self.string()?),
            b"comdat" => {
                let name = match self.text.peek() {
                    b'(' => self.parenthesised(Self::comdat_name)?,
                    _ => self.ctx.string(symbol.name()),
                };
                if !comdats.contains_key(&name) {
                    return Err(self
                        .text
                        .error_since(start, format!("the comdat `${}` is not defined", self.ctx.text(name))));
                }
                symbol.comdat = Some(name);
            }
            b"code_model" if symbol.as_variable().is_some() => {
                let model = self.text.raw_string()?;
                if !matches!(model, b"tiny" | b"small" | b"kernel" | b"medium" | b"large") {
                    return Err(self
                        .text
                        .error_since(start, "a code model is tiny, small, kernel, medium or large"));
                }
                let model = model.escape_ascii();
                symbol
                    .properties
                    .push(self.ctx.string(format!("code_model \"{model}\"")));
            }
            word @ (b"no_sanitize_address"
            | b"no_sanitize_hwaddress"
            | b"sanitize_memtag"
            | b"sanitize_address_dyninit")
                if symbol.as_variable().is_some() =>
            {
                symbol.properties.push(self.ctx.string(word));
            }
            _ => {
                self.seek(start);
                return Ok(false);
            }
        }
        Ok(true)
    }

    pub fn comdat_name(&mut self) -> Result<Str> {
        let before = self.text;
        match (before.peek(), self.text.name()) {
            (b'$', Ok(Name::Text(name))) => Ok(self.ctx.string(name)),
            _ => Err(before.expected("the name of a comdat")),
        }
    }

    fn function_property(&mut self, symbol: &mut Symbol) -> Result<bool> {
        let Some(decl) = symbol.as_function_mut() else {
            return Ok(false);
        };
        let start = self.text.position();
        match self.text.word() {
            b"gc" => decl.gc = Some(self.string()?),
            b"prefix" => decl.prefix = Some(self.typed_value()?.1),
            b"prologue" => decl.prologue = Some(self.typed_value()?.1),
            b"personality" => decl.personality = Some(self.typed_value()?.1),
            _ => {
                self.seek(start);
                return Ok(false);
            }
        }
        Ok(true)
    }
}
