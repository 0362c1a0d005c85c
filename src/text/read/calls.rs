//! `call`, `invoke` and `callbr`.

use smallvec::SmallVec;

use super::attributes::Place;
use super::body::BodyReader;
use super::error::Result;
use super::operators::{Operands, Operation};
use super::parser::Parser;
use super::scanner::Name;
use super::upgrade::{self, Argument};
use crate::ir::{
    AttrSet, Constant, Flags, InlineAsm, Inst, Intrinsic, Op, OpaqueRole, Signature, SignatureData, Str, TailKind,
    Type, TypeData, Value,
};

/// All that the three kinds of call have in common.
struct CallSite {
    signature: Signature,
    /// The call as an instruction, whose `op` is yet to be set.
    operation: Operation,
    /// The arguments that are a function's values passed as metadata.
    wrapped: Vec<usize>,
    is_old_lifetime_marker: bool,
}

enum Callee<'a> {
    Known(Value),
    /// An intrinsic needs no declaration.
    Undeclared(&'a str),
}

/// What a call says before its callee.
struct Head {
    convention: Str,
    ret_attrs: AttrSet,
    /// The type of the result, or of the whole function.
    ty: Type,
}

impl<'a> BodyReader<'a, '_, '_> {
    pub fn call(&mut self, tail: TailKind) -> Result<Option<Inst>> {
        let flags = self.parser.text.flags(Flags::FAST);
        let (head, callee_type) = self.call_head()?;
        if self.parser.text.rest().starts_with(b"@llvm.dbg.") && self.debug_call()? {
            return Ok(None);
        }
        let mut site = self.call_site(&head, callee_type)?;
        site.operation.op = Op::Call(site.signature, tail);
        site.operation.flags = flags;
        if !site.wrapped.is_empty() {
            self.make_opaque(&mut site);
        }
        let inst = self.append(&site.operation);
        if site.is_old_lifetime_marker {
            self.scratch.old_lifetime_markers.push(inst);
        }
        Ok(Some(inst))
    }

    /// A constant cannot hold a function's value, so a call that passes one as metadata keeps its spelling.
    fn make_opaque(&self, site: &mut CallSite) {
        let argument = |position: usize| {
            let is_wrapped = site.wrapped.binary_search(&(position - 1)).is_ok();
            format!("{}${position}", if is_wrapped { "metadata " } else { "" })
        };
        let arguments: Vec<String> = (1..site.operation.operands.len()).map(argument).collect();
        let template = format!("call void #0({})", arguments.join(", "));
        (site.operation.op, site.operation.flags) = (self.opaque(&template, OpaqueRole::Plain), Flags::empty());
    }

    fn terminating_call(&mut self) -> Result<CallSite> {
        let (head, callee_type) = self.call_head()?;
        let site = self.call_site(&head, callee_type)?;
        if !site.wrapped.is_empty() {
            return Err(self
                .parser
                .text
                .error("only a plain `call` can pass a function's value as metadata"));
        }
        self.parser.text.expect_word("to").map(|()| site)
    }

    pub fn invoke(&mut self) -> Result<Inst> {
        let CallSite {
            signature, operation, ..
        } = self.terminating_call()?;
        let normal = self.label()?;
        self.parser.text.expect_word("unwind")?;
        let succs = [normal, self.label()?];
        self.terminate_with(Op::Invoke(signature), operation.ty, &operation.operands, &succs)
    }

    pub fn call_branch(&mut self) -> Result<Inst> {
        let CallSite {
            signature, operation, ..
        } = self.terminating_call()?;
        let succs = [vec![self.label()?], self.labels()?].concat();
        self.terminate_with(Op::CallBr(signature), operation.ty, &operation.operands, &succs)
    }

    #[inline]
    fn call_head(&mut self) -> Result<(Head, Type)> {
        let parser = &mut *self.parser;
        let convention = parser.convention()?;
        let ret_attrs = parser.attributes(Place::Value)?;
        let space = parser.address_space()?.unwrap_or(parser.ctx.layout().program_space());
        Ok((
            Head {
                convention,
                ret_attrs,
                ty: parser.any_type()?,
            },
            Type::ptr(space),
        ))
    }

    fn callee(&mut self, ty: Type) -> Result<Callee<'a>> {
        let start = self.parser.text.position();
        if self.parser.text.eat_word("asm") {
            return self.parser.inline_assembly().map(Callee::Known);
        }
        if self.parser.text.peek() != b'@' {
            return self.value(ty).map(Callee::Known);
        }
        let name = self.parser.text.name()?;
        match (self.parser.tables.globals.get(&name), &name) {
            (Some(global), _) => Ok(Callee::Known(global.into())),
            (None, Name::Text(std::borrow::Cow::Borrowed(text))) if text.starts_with(b"llvm.") => {
                self.parser.utf8(start, text).map(Callee::Undeclared)
            }
            _ => Err(self.parser.undefined_global(start, &name)),
        }
    }

    fn call_site(&mut self, head: &Head, callee_type: Type) -> Result<CallSite> {
        let ctx = self.parser.ctx;
        let start = self.parser.text.position();
        let callee = self.callee(callee_type)?;
        let mut arguments = std::mem::take(&mut self.scratch.arguments);
        let mut wrapped = Vec::new();
        self.arguments(&mut arguments, &mut wrapped)?;
        let (ret, mut spelt_type) = match ctx.type_data(head.ty) {
            TypeData::Function { ret, .. } => (ret, head.ty),
            _ => (head.ty, head.ty),
        };
        if ret == Type::LABEL || ret == Type::METADATA || (ret != Type::VOID && !wrapped.is_empty()) {
            return Err(self
                .parser
                .text
                .error_since(start, "this call cannot have a result of this type"));
        }
        let spelt_count = arguments.len();
        let (callee, intrinsic) = match callee {
            Callee::Known(callee) => {
                let intrinsic = callee
                    .as_global()
                    .and_then(|global| ctx.symbol(global).as_function()?.intrinsic());
                if let Some(intrinsic) = intrinsic {
                    upgrade::arguments(ctx, intrinsic, &mut arguments);
                }
                (callee, intrinsic)
            }
            Callee::Undeclared(name) => {
                let current = upgrade::intrinsic(ctx, name, ret, &mut arguments);
                let params: Vec<Type> = arguments.iter().map(|argument| argument.ty).collect();
                let global =
                    ctx.declare_function(current.as_deref().unwrap_or(name), ctx.plain_signature(ret, &params));
                (global.into(), Intrinsic::from_name(name))
            }
        };
        let is_upgraded = arguments.len() != spelt_count;
        if is_upgraded {
            spelt_type = ret;
        }
        let attrs = self.parser.attributes(Place::Function)?;
        let mut signature = self.parser.call_signature(
            &Head {
                ty: spelt_type,
                ..*head
            },
            attrs,
            &arguments,
        );
        let mut operation = Operation::new(Op::Unreachable, ret, &[callee]);
        operation
            .operands
            .extend(arguments.drain(..).map(|argument| argument.value));
        self.scratch.arguments = arguments;
        if self.parser.text.eat(b'[') {
            let bundles = self.bundles(&mut operation)?;
            signature = ctx.edit_signature(signature, |data| data.bundles = bundles);
        }
        let is_old_lifetime_marker = is_upgraded && intrinsic.is_some_and(Intrinsic::is_lifetime_marker);
        Ok(CallSite {
            signature,
            operation,
            wrapped,
            is_old_lifetime_marker,
        })
    }

    #[inline]
    fn arguments(&mut self, arguments: &mut Vec<Argument>, wrapped: &mut Vec<usize>) -> Result<()> {
        self.parser.text.expect(b'(')?;
        // A `musttail` call passes on its caller's further arguments with `...`, which its type implies.
        while self.parser.text.next_item(arguments.is_empty(), b')')? && !self.parser.eat_ellipsis()? {
            let ty = self.parser.ty()?;
            let attrs = self.parser.attributes(Place::Value)?;
            let value = if ty != Type::METADATA {
                self.value(ty)?
            } else if self.at_local_value() {
                wrapped.push(arguments.len());
                self.typed_value()?.1
            } else {
                self.parser
                    .ctx
                    .intern_constant(Constant::Metadata(self.parser.metadata_operand()?))
            };
            arguments.push(Argument { ty, attrs, value });
        }
        Ok(())
    }

    fn at_local_value(&mut self) -> bool {
        let before = self.parser.text;
        let is_local = before.at_type() && self.parser.ty().is_ok() && self.parser.text.peek() == b'%';
        self.parser.text = before;
        is_local
    }

    fn bundles(&mut self, operation: &mut Operation) -> Result<Vec<(Str, u32)>> {
        let mut bundles = Vec::new();
        while self.parser.text.next_item(bundles.is_empty(), b']')? {
            let tag = self.parser.string()?;
            let mut count = 0;
            self.parser.text.expect(b'(')?;
            while self.parser.text.next_item(count == 0, b')')? {
                operation.operands.push(if self.parser.text.eat_word("metadata") {
                    self.parser
                        .ctx
                        .intern_constant(Constant::Metadata(self.parser.metadata_operand()?))
                } else {
                    self.typed_value()?.1
                });
                count += 1;
            }
            bundles.push((tag, count));
        }
        Ok(bundles)
    }
}

impl Parser<'_, '_> {
    fn call_signature(&mut self, head: &Head, attrs: AttrSet, arguments: &[Argument]) -> Signature {
        let mut key = SmallVec::<[_; 12]>::from_slice(&[(head.ty, head.ret_attrs), (Type::VOID, attrs)]);
        key.extend(arguments.iter().map(|argument| (argument.ty, argument.attrs)));
        let known = self.caches.signatures.entry(head.convention).or_default();
        known.get(&*key).copied().unwrap_or_else(|| {
            let (params, param_attrs): (Vec<Type>, _) = key[2..].iter().copied().unzip();
            let ty = if head.ty.is_function() {
                head.ty
            } else {
                self.ctx.function_type(head.ty, &params)
            };
            let Head {
                convention, ret_attrs, ..
            } = *head;
            let data = SignatureData {
                convention,
                attrs,
                ret_attrs,
                param_attrs,
                ..SignatureData::new(ty)
            };
            *known.entry(key[..].into()).or_insert(self.ctx.intern_signature(data))
        })
    }

    fn inline_assembly(&mut self) -> Result<Value> {
        let [side_effects, align_stack, intel, unwinds] =
            ["sideeffect", "alignstack", "inteldialect", "unwind"].map(|word| self.text.eat_word(word));
        let template = self.string()?;
        self.text.expect(b',')?;
        let assembly = InlineAsm {
            template,
            constraints: self.string()?,
            side_effects,
            align_stack,
            intel,
            unwinds,
        };
        Ok(self.ctx.intern_constant(Constant::InlineAsm(assembly)))
    }
}
