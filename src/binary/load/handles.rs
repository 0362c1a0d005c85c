//! The handle for each entry of the stored tables, made in the order in which the entries depend on each other.

use super::checks::{ABSENT, Result, check, entries, entry, optional};
use super::input::Input;
use crate::binary::stored;
use crate::ir::{
    Access, Align, AtomicOrdering, Attr, AttrSet, Attribute, BinaryOp, CastOp, Constant, Context, DllStorage, Flags,
    FloatKind, FloatPredicate, Global, InlineAsm, IntPredicate, Linkage, MAX_NESTING, Md, MdNode, MdOperand, MdSet,
    MemoryEffects, MemoryKind, ModRef, Op, Opaque, OpaqueRole, RmwOp, Signature, SignatureData, SlotKind, Str, Symbol,
    SymbolKind, SyncScope, TailKind, TlsModel, Type, TypeAttr, TypeData, UnnamedAddr, Value, Visibility,
};

#[derive(Clone, Copy)]
pub(super) struct Shape {
    pub is_terminator: bool,
    pub op: Op,
    pub flags: Flags,
    pub ty: Type,
    pub metadata: MdSet,
    pub operand_count: u32,
    pub succ_count: u32,
}

/// The handle for each entry of each stored table.
#[derive(Default)]
pub(super) struct Handles {
    pub version: u32,
    pub strings: Vec<Str>,
    pub symbols: Vec<Global>,
    pub constants: Vec<Value>,
    /// The context is new, so each node's handle is its stored number.
    pub node_count: u32,
    pub shapes: Vec<Shape>,
    types: Vec<Type>,
    attr_sets: Vec<AttrSet>,
    signatures: Vec<Signature>,
    attachments: Vec<MdSet>,
}

fn align(logarithm: stored::Align) -> Result<Align> {
    1u64.checked_shl(logarithm.into())
        .and_then(Align::new)
        .ok_or("an alignment is too great")
}

fn flags(bits: u16) -> Flags {
    stored::FLAGS
        .iter()
        .enumerate()
        .filter(|(bit, _)| bits >> bit & 1 != 0)
        .map(|(_, &flag)| flag)
        .collect()
}

const MISTYPED: &str = "a constant does not fit its type";
const TOO_DEEP: &str = "types or constants nest too deeply";

impl Handles {
    pub fn new(version: u32) -> Self {
        Self {
            version,
            ..Self::default()
        }
    }

    pub fn before_symbols(&mut self, ctx: &Context, tables: &stored::Head<'_>) -> Result<()> {
        self.strings = tables.strings.iter().map(|string| ctx.string(string)).collect();
        for ty in &tables.types {
            let ty = self.ty(ctx, ty)?;
            check(ctx.type_depth(ty) <= MAX_NESTING + 1, TOO_DEEP)?;
            self.types.push(ty);
        }
        for set in &tables.attr_sets {
            let attributes = set
                .iter()
                .map(|attribute| self.attribute(ctx, attribute))
                .collect::<Result<Vec<_>>>()?;
            self.attr_sets.push(ctx.attr_set(attributes));
        }
        for signature in &tables.signatures {
            let bundles = signature
                .bundles
                .iter()
                .map(|&(tag, count)| Ok((entry(&self.strings, tag)?, count)));
            let data = SignatureData {
                ty: entry(&self.types, signature.ty)?,
                convention: entry(&self.strings, signature.convention)?,
                attrs: entry(&self.attr_sets, signature.attrs)?,
                ret_attrs: entry(&self.attr_sets, signature.ret_attrs)?,
                param_attrs: entries(&self.attr_sets, &signature.param_attrs)?,
                bundles: bundles.collect::<Result<_>>()?,
            };
            check(data.ty.is_function(), "a signature has no function type")?;
            self.signatures.push(ctx.intern_signature(data));
        }
        Ok(())
    }

    pub fn constants(&mut self, ctx: &Context, constants: &[stored::Constant<'_>]) -> Result<()> {
        self.constants.reserve_exact(constants.len());
        let mut depths: Vec<u32> = Vec::with_capacity(constants.len());
        for constant in constants {
            self.constants.push(self.constant(ctx, constant)?);
            let operands = match constant {
                stored::Constant::Aggregate(_, operands) | stored::Constant::Expr { operands, .. } => &operands[..],
                stored::Constant::Metadata(stored::NodeOperand::Value(value)) => std::slice::from_ref(value),
                _ => &[],
            };
            let depth = operands.iter().fold(0, |depth, &id| depth.max(depths[id as usize] + 1));
            // One `getelementptr` of a text may have become several constants.
            check(depth <= 2 * MAX_NESTING, TOO_DEEP)?;
            depths.push(depth);
        }
        Ok(())
    }

    /// Reads each [`stored::Node`].
    pub fn nodes(&self, ctx: &Context, input: &mut Input<'_>) -> Result<()> {
        for _ in 0..self.node_count {
            let distinct = input.flag()?;
            let kind = entry(&self.strings, input.number()?)?;
            let count = input.length()?;
            let mut fields = Vec::with_capacity(count);
            for _ in 0..count {
                fields.push((
                    entry(&self.strings, input.number()?)?,
                    self.node_operand(input.node_operand()?)?,
                ));
            }
            ctx.add_unshared_md(MdNode {
                distinct,
                kind,
                fields: fields.into(),
            });
        }
        Ok(())
    }

    #[inline]
    pub fn node(&self, id: stored::NodeId) -> Result<Md> {
        check(id < self.node_count, ABSENT).map(|()| Md::from_u32(id))
    }

    pub fn shapes(&mut self, ctx: &Context, tables: &stored::Tail<'_>) -> Result<()> {
        for set in &tables.attachments {
            let attachment =
                |&(name, node)| Ok((ctx.md_name(ctx.bytes(entry(&self.strings, name)?)), self.node(node)?));
            self.attachments
                .push(ctx.md_set(set.iter().map(attachment).collect::<Result<Vec<_>>>()?));
        }
        for &stored::Shape {
            op,
            flags: bits,
            ty,
            metadata,
            operand_count,
            succ_count,
        } in &tables.shapes
        {
            let op = self.op(ctx, op)?;
            let ty = entry(&self.types, ty)?;
            let metadata = entry(&self.attachments, metadata)?;
            check(
                op.is_terminator() || succ_count == 0,
                "only a terminator has successors",
            )?;
            self.shapes.push(Shape {
                is_terminator: op.is_terminator(),
                op,
                flags: flags(bits),
                ty,
                metadata,
                operand_count,
                succ_count,
            });
        }
        Ok(())
    }

    pub fn word<'c, T>(
        &self,
        ctx: &'c Context,
        id: stored::StringId,
        from_keyword: fn(&'c [u8]) -> Option<T>,
    ) -> Result<T> {
        from_keyword(ctx.bytes(entry(&self.strings, id)?)).ok_or("it holds an unknown keyword")
    }

    fn ty(&self, ctx: &Context, ty: &stored::Type) -> Result<Type> {
        const INVALID: &str = "a type is not valid";
        Ok(match *ty {
            stored::Type::Void => Type::VOID,
            stored::Type::Label => Type::LABEL,
            stored::Type::Token => Type::TOKEN,
            stored::Type::Metadata => Type::METADATA,
            stored::Type::Int(width @ 1..=Type::MAX_INT_WIDTH) => Type::int(width),
            stored::Type::Ptr(space @ ..=Type::MAX_ADDRESS_SPACE) => Type::ptr(space),
            stored::Type::Int(_) | stored::Type::Ptr(_) => return Err(INVALID),
            stored::Type::Float(kind) => Type::float(self.word(ctx, kind, FloatKind::from_keyword)?),
            stored::Type::Vector {
                element,
                lanes,
                scalable,
            } => {
                let element = entry(&self.types, element)?;
                check(element.is_scalar() && lanes > 0, INVALID)?;
                ctx.intern_type(TypeData::Vector {
                    element,
                    lanes,
                    scalable,
                })
            }
            stored::Type::Array { element, len } => ctx.array_type(entry(&self.types, element)?, len),
            stored::Type::Struct {
                name,
                ref fields,
                packed,
            } => ctx.intern_type(TypeData::Struct {
                name: optional(&self.strings, name)?,
                fields: &entries(&self.types, fields)?,
                packed,
            }),
            stored::Type::OpaqueStruct(name) => ctx.intern_type(TypeData::OpaqueStruct(entry(&self.strings, name)?)),
            stored::Type::Function {
                ret,
                ref params,
                variadic,
            } => ctx.intern_type(TypeData::Function {
                ret: entry(&self.types, ret)?,
                params: &entries(&self.types, params)?,
                variadic,
            }),
            stored::Type::Target(spelling) => ctx.intern_type(TypeData::Target(entry(&self.strings, spelling)?)),
        })
    }

    fn type_where(&self, id: stored::TypeId, fits: impl FnOnce(Type) -> bool) -> Result<Type> {
        let ty = entry(&self.types, id)?;
        check(fits(ty), MISTYPED).map(|()| ty)
    }

    fn attribute(&self, ctx: &Context, attribute: &stored::Attribute<'_>) -> Result<Attribute> {
        use stored::Attribute as Stored;
        Ok(match *attribute {
            Stored::Flag(flag) => Attribute::Flag(self.word(ctx, flag, Attr::from_keyword)?),
            Stored::Typed(kind, ty) => {
                Attribute::Typed(self.word(ctx, kind, TypeAttr::from_keyword)?, entry(&self.types, ty)?)
            }
            Stored::Align(logarithm) => Attribute::Align(align(logarithm)?),
            Stored::Dereferenceable(bytes) => Attribute::Dereferenceable(bytes),
            Stored::DereferenceableOrNull(bytes) => Attribute::DereferenceableOrNull(bytes),
            Stored::Memory(ref kinds) => {
                let mut effects = MemoryEffects::ANY;
                for &(kind, reads, writes) in kinds {
                    let mut access = ModRef::empty();
                    access.set(ModRef::READ, reads);
                    access.set(ModRef::WRITE, writes);
                    effects = effects.with(self.word(ctx, kind, MemoryKind::from_keyword)?, access);
                }
                Attribute::Memory(effects)
            }
            Stored::NoCapture => Attribute::NoCapture,
            Stored::Range(ty, ref low, ref high) => {
                let ty = self.type_where(ty, Type::is_int)?;
                Attribute::Range(ctx.int_from_bytes(ty, low), ctx.int_from_bytes(ty, high))
            }
            Stored::Other(text) => Attribute::Other(text.into()),
            Stored::Pair(key, value) => Attribute::Pair(key.into(), value.into()),
        })
    }

    #[inline(always)]
    fn constant(&self, ctx: &Context, constant: &stored::Constant<'_>) -> Result<Value> {
        use stored::Constant as Stored;
        let string = |id| entry(&self.strings, id);
        Ok(match *constant {
            Stored::Global(symbol) => entry(&self.symbols, symbol)?.into(),
            Stored::Int(ty, signed) => ctx.int(
                self.type_where(ty, |ty| matches!(ty.int_width(), Some(..=128)))?,
                signed,
            ),
            Stored::WideInt(ty, bytes) => ctx.int_from_bytes(self.type_where(ty, Type::is_int)?, bytes),
            Stored::Float(ty, bits) => {
                let fits = |ty: Type| {
                    ty.float_kind()
                        .is_some_and(|kind| bits.leading_zeros() + kind.width() >= u128::BITS)
                };
                ctx.intern_constant(Constant::Float(self.type_where(ty, fits)?, bits))
            }
            Stored::Zero(ty) => ctx.zero(entry(&self.types, ty)?),
            Stored::Undef(ty) => ctx.undef(entry(&self.types, ty)?),
            Stored::Poison(ty) => ctx.poison(entry(&self.types, ty)?),
            Stored::Aggregate(ty, ref members) => {
                let ty = self.type_where(ty, |ty| ctx.member_count(ty) == Some(members.len() as u64))?;
                let members = entries(&self.constants, members)?;
                check(ctx.mistyped_member(ty, &members).is_none(), MISTYPED)?;
                ctx.aggregate(ty, &members)
            }
            Stored::Bytes(bytes) => ctx.byte_array(bytes),
            Stored::Expr {
                op,
                flags: bits,
                ty,
                ref operands,
            } => {
                let op = self.op(ctx, op)?;
                let ty = entry(&self.types, ty)?;
                let operands = &entries(&self.constants, operands)?;
                check(op.is_pure() || matches!(op, Op::Opaque(_)), "a constant has effects")?;
                ctx.intern_constant(Constant::Expr {
                    op,
                    flags: flags(bits),
                    ty,
                    operands,
                })
            }
            Stored::BlockAddress(function, label) => {
                ctx.intern_constant(Constant::BlockAddress(entry(&self.symbols, function)?, string(label)?))
            }
            Stored::InlineAsm {
                template,
                constraints,
                side_effects,
                align_stack,
                intel,
                unwinds,
            } => {
                let template = string(template)?;
                let constraints = string(constraints)?;
                ctx.intern_constant(Constant::InlineAsm(InlineAsm {
                    template,
                    constraints,
                    side_effects,
                    align_stack,
                    intel,
                    unwinds,
                }))
            }
            Stored::Metadata(operand) => ctx.intern_constant(Constant::Metadata(self.node_operand(operand)?)),
        })
    }

    #[inline(always)]
    fn node_operand(&self, operand: stored::NodeOperand) -> Result<MdOperand> {
        Ok(match operand {
            stored::NodeOperand::Null => MdOperand::Null,
            stored::NodeOperand::Node(node) => MdOperand::Node(self.node(node)?),
            stored::NodeOperand::String(string) => MdOperand::String(entry(&self.strings, string)?),
            stored::NodeOperand::Value(value) => MdOperand::Value(entry(&self.constants, value)?),
            stored::NodeOperand::Number(number) => MdOperand::Number(number),
            stored::NodeOperand::Text(text) => MdOperand::Text(entry(&self.strings, text)?),
        })
    }

    /// All of a symbol but its constants and attachments, which may mention other symbols.
    pub fn symbol_head(&self, ctx: &Context, stored: &stored::Symbol<'_>) -> Result<Symbol> {
        let name = stored.name;
        let ty = |id| entry(&self.types, id);
        let mut symbol = match stored.kind {
            stored::SymbolKind::Function { signature, .. } => {
                Symbol::function(name, entry(&self.signatures, signature)?)
            }
            stored::SymbolKind::Variable { ty: id, .. } => Symbol::variable(name, ty(id)?, None),
            stored::SymbolKind::Alias(id, _) => Symbol::new(name, SymbolKind::Alias(ty(id)?, Value::PENDING)),
            stored::SymbolKind::IFunc(id, _) => Symbol::new(name, SymbolKind::IFunc(ty(id)?, Value::PENDING)),
        };
        check(
            stored.address_space <= Type::MAX_ADDRESS_SPACE,
            "an address space is too high",
        )?;
        symbol.linkage = self.word(ctx, stored.linkage, Linkage::from_keyword)?;
        symbol.visibility = self.word(ctx, stored.visibility, Visibility::from_keyword)?;
        symbol.dso_local = stored.dso_local;
        symbol.dll_storage = stored
            .dll_storage
            .map(|id| self.word(ctx, id, DllStorage::from_keyword))
            .transpose()?;
        symbol.thread_local = stored
            .thread_local
            .map(|id| self.word(ctx, id, TlsModel::from_keyword))
            .transpose()?;
        symbol.unnamed_addr = stored
            .unnamed_addr
            .map(|id| self.word(ctx, id, UnnamedAddr::from_keyword))
            .transpose()?;
        symbol.address_space = stored.address_space;
        symbol.align = stored.align.map(align).transpose()?;
        symbol.section = optional(&self.strings, stored.section)?;
        symbol.partition = optional(&self.strings, stored.partition)?;
        symbol.comdat = optional(&self.strings, stored.comdat)?;
        symbol.properties = entries(&self.strings, &stored.properties)?;
        Ok(symbol)
    }

    pub fn symbol_tail(&self, symbol: &mut Symbol, stored: &stored::Symbol<'_>) -> Result<()> {
        use stored::SymbolKind as Stored;
        let constant = |id| optional(&self.constants, id);
        symbol.metadata = entry(&self.attachments, stored.metadata)?;
        match (&mut symbol.kind, &stored.kind) {
            (
                SymbolKind::Function(decl),
                &Stored::Function {
                    personality,
                    prefix,
                    prologue,
                    gc,
                    ..
                },
            ) => {
                (decl.personality, decl.prefix, decl.prologue) =
                    (constant(personality)?, constant(prefix)?, constant(prologue)?);
                decl.gc = optional(&self.strings, gc)?;
            }
            (
                SymbolKind::Variable(variable),
                &Stored::Variable {
                    init,
                    constant: is_constant,
                    externally_initialized,
                    attrs,
                    ..
                },
            ) => {
                (variable.init, variable.attrs) = (constant(init)?, entry(&self.attr_sets, attrs)?);
                (variable.constant, variable.externally_initialized) = (is_constant, externally_initialized);
            }
            (
                SymbolKind::Alias(_, target) | SymbolKind::IFunc(_, target),
                &(Stored::Alias(_, id) | Stored::IFunc(_, id)),
            ) => {
                *target = entry(&self.constants, id)?;
            }
            _ => unreachable!("a symbol's head gave it the stored kind"),
        }
        Ok(())
    }

    fn scope(&self, ctx: &Context, name: stored::StringId) -> Result<SyncScope> {
        ctx.sync_scope(entry(&self.strings, name)?)
            .ok_or("it has too many scopes of synchronisation")
    }

    fn op(&self, ctx: &Context, op: stored::Op) -> Result<Op> {
        use stored::Op as Stored;
        let ordering = |id| self.word(ctx, id, AtomicOrdering::from_keyword);
        let access = |stored: stored::Access| -> Result<Access> {
            let ordering = ordering(stored.ordering)?;
            let scope = self.scope(ctx, stored.scope)?;
            Ok(Access {
                align: align(stored.align)?,
                volatile: stored.volatile,
                ordering,
                scope,
            })
        };
        Ok(match op {
            Stored::Binary(op) => Op::Binary(self.word(ctx, op, BinaryOp::from_keyword)?),
            Stored::FNeg => Op::FNeg,
            Stored::Freeze => Op::Freeze,
            Stored::Cast(op) => Op::Cast(self.word(ctx, op, CastOp::from_keyword)?),
            Stored::ICmp(predicate) => Op::ICmp(self.word(ctx, predicate, IntPredicate::from_keyword)?),
            Stored::FCmp(predicate) => Op::FCmp(self.word(ctx, predicate, FloatPredicate::from_keyword)?),
            Stored::Select => Op::Select,
            Stored::PtrAdd { scale } => Op::PtrAdd { scale },
            Stored::Alloca {
                ty,
                align: logarithm,
                kind,
            } => Op::Alloca {
                ty: entry(&self.types, ty)?,
                align: align(logarithm)?,
                kind: self.word(ctx, kind, SlotKind::from_keyword)?,
            },
            Stored::Load(stored) => Op::Load(access(stored)?),
            Stored::Store(stored) => Op::Store(access(stored)?),
            Stored::AtomicRmw(op, stored) => Op::AtomicRmw(self.word(ctx, op, RmwOp::from_keyword)?, access(stored)?),
            Stored::CmpXchg {
                access: stored,
                failure,
                weak,
            } => Op::CmpXchg {
                access: access(stored)?,
                failure: ordering(failure)?,
                weak,
            },
            Stored::Fence { ordering: id, scope } => Op::Fence(ordering(id)?, self.scope(ctx, scope)?),
            Stored::ExtractElement => Op::ExtractElement,
            Stored::InsertElement => Op::InsertElement,
            Stored::ShuffleVector => Op::ShuffleVector,
            Stored::ExtractValue => Op::ExtractValue,
            Stored::InsertValue => Op::InsertValue,
            Stored::Call(signature, tail) => Op::Call(
                entry(&self.signatures, signature)?,
                self.word(ctx, tail, TailKind::from_keyword)?,
            ),
            Stored::VaArg => Op::VaArg,
            Stored::Phi => Op::Phi,
            Stored::LandingPad { cleanup } => Op::LandingPad { cleanup },
            Stored::Return => Op::Return,
            Stored::Jump => Op::Jump,
            Stored::Branch => Op::Branch,
            Stored::Switch => Op::Switch,
            Stored::IndirectBr => Op::IndirectBr,
            Stored::Invoke(signature) => Op::Invoke(entry(&self.signatures, signature)?),
            Stored::CallBr(signature) => Op::CallBr(entry(&self.signatures, signature)?),
            Stored::Resume => Op::Resume,
            Stored::Unreachable => Op::Unreachable,
            Stored::Opaque {
                template,
                is_pad,
                is_terminator,
            } => {
                let role = match (is_pad, is_terminator) {
                    (false, false) => OpaqueRole::Plain,
                    (true, false) => OpaqueRole::Pad,
                    (false, true) => OpaqueRole::Terminator,
                    (true, true) => OpaqueRole::PadAndTerminator,
                };
                Op::Opaque(Opaque {
                    template: entry(&self.strings, template)?,
                    role,
                })
            }
        })
    }
}
