//! Numbering what a module mentions, and giving each thing its stored form.

use std::hash::Hash;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::binary::stored;
use crate::ir::{
    Access, Align, AttrSet, Attribute, Constant, Context, Flags, Global, Md, MdOperand, MdSet, MemoryKind, Op,
    Signature, Symbol, SymbolKind, Type, TypeData, Value,
};

/// Stands where an invalid module mentions something that is not there. No table has this entry.
pub(super) const MISSING: u32 = u32::MAX;

pub(super) type Numbering<T> = IndexSet<T, FxBuildHasher>;

pub(super) fn number<T: Hash + Eq>(numbering: &mut Numbering<T>, item: T) -> u32 {
    numbering.insert_full(item).0 as u32
}

/// An instruction apart from its operands and successors, of which it has only the counts.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct Shape {
    pub op: Op,
    pub flags: Flags,
    pub ty: Type,
    pub metadata: MdSet,
    pub operand_count: u32,
    pub succ_count: u32,
}

pub(super) struct Saver<'a> {
    pub ctx: &'a Context,
    pub symbols: Numbering<Global>,
    pub shapes: Numbering<Shape>,
    pub nodes: Numbering<Md>,
    pub tables: stored::Module<'a>,
    strings: IndexSet<&'a [u8], foldhash::fast::RandomState>,
    types: FxHashMap<Type, u32>,
    constants: FxHashMap<Value, u32>,
    attr_sets: Numbering<AttrSet>,
    signatures: Numbering<Signature>,
    attachments: Numbering<MdSet>,
}

fn align(align: Align) -> stored::Align {
    align.bytes().ilog2() as u8
}

fn flags(flags: Flags) -> u16 {
    stored::FLAGS
        .iter()
        .enumerate()
        .map(|(bit, &flag)| u16::from(flags.contains(flag)) << bit)
        .sum()
}

/// A type or a constant, whose entry refers to those of its parts.
trait Nested: Copy {
    fn parts(self, ctx: &Context) -> impl Iterator<Item = Self>;

    fn is_stored(self, saver: &Saver<'_>) -> bool;

    /// Adds its entry, once its parts have theirs.
    fn store(self, saver: &mut Saver<'_>);
}

impl Nested for Type {
    fn parts(self, ctx: &Context) -> impl Iterator<Item = Self> {
        let (first, rest): (_, &[Type]) = match ctx.type_data(self) {
            TypeData::Vector { element, .. } | TypeData::Array { element, .. } => (Some(element), &[]),
            TypeData::Struct { fields, .. } => (None, fields),
            TypeData::Function { ret, params, .. } => (Some(ret), params),
            _ => (None, &[]),
        };
        first.into_iter().chain(rest.iter().copied())
    }

    fn is_stored(self, saver: &Saver<'_>) -> bool {
        saver.types.contains_key(&self)
    }

    fn store(self, saver: &mut Saver<'_>) {
        let entry = saver.type_entry(self);
        saver.types.insert(self, saver.tables.head.types.len() as u32);
        saver.tables.head.types.push(entry);
    }
}

impl Nested for Value {
    fn parts(self, ctx: &Context) -> impl Iterator<Item = Self> {
        let (first, rest): (_, &[Value]) = match ctx.constant(self) {
            Some(Constant::Metadata(operand)) => (operand.as_value(), &[]),
            constant => (None, constant.map_or(&[], Constant::operands)),
        };
        first.into_iter().chain(rest.iter().copied())
    }

    fn is_stored(self, saver: &Saver<'_>) -> bool {
        saver.constants.contains_key(&self)
    }

    fn store(self, saver: &mut Saver<'_>) {
        let entry = saver.constant_entry(self);
        saver.constants.insert(self, saver.tables.head.constants.len() as u32);
        saver.tables.head.constants.push(entry);
    }
}

impl<'a> Saver<'a> {
    pub fn new(ctx: &'a Context, globals: &[Global]) -> Self {
        Self {
            ctx,
            symbols: globals.iter().copied().collect(),
            shapes: Default::default(),
            nodes: Default::default(),
            tables: Default::default(),
            strings: Default::default(),
            types: Default::default(),
            constants: Default::default(),
            attr_sets: Default::default(),
            signatures: Default::default(),
            attachments: Default::default(),
        }
    }

    /// The tables, once everything has been numbered.
    pub fn finish(mut self) -> stored::Module<'a> {
        self.fill_tables();
        self.tables.head.triple = &self.ctx.triple;
        self.tables.head.layout = self.ctx.layout().as_str();
        self.tables.head.strings = self.strings.into_iter().collect();
        self.tables
    }

    /// Stores what has only been numbered so far. Each table here adds entries only to itself and to later ones.
    fn fill_tables(&mut self) {
        let ctx = self.ctx;
        for shape in std::mem::take(&mut self.shapes) {
            let metadata = number(&mut self.attachments, shape.metadata);
            let shape = stored::Shape {
                op: self.op(shape.op),
                flags: flags(shape.flags),
                ty: self.ty(shape.ty),
                metadata,
                operand_count: shape.operand_count,
                succ_count: shape.succ_count,
            };
            self.tables.tail.shapes.push(shape);
        }
        for set in std::mem::take(&mut self.attachments) {
            let entry = |&(name, node)| (self.bytes(ctx.md_name_bytes(name)), number(&mut self.nodes, node));
            let entries = ctx.attachments(set).iter().map(entry).collect();
            self.tables.tail.attachments.push(entries);
        }
        while let Some(&node) = self.nodes.get_index(self.tables.nodes.len()) {
            let node = ctx.md(node);
            let fields = node
                .fields
                .iter()
                .map(|&(name, value)| (self.string(name), self.node_operand(ctx.surviving_operand(node, value))))
                .collect();
            let node = stored::Node {
                distinct: node.distinct,
                kind: self.string(node.kind),
                fields,
            };
            self.tables.nodes.push(node);
        }
        for signature in std::mem::take(&mut self.signatures) {
            let data = ctx.signature(signature);
            let signature = stored::Signature {
                ty: self.ty(data.ty),
                convention: self.string(data.convention),
                attrs: number(&mut self.attr_sets, data.attrs),
                ret_attrs: number(&mut self.attr_sets, data.ret_attrs),
                param_attrs: data
                    .param_attrs
                    .iter()
                    .map(|&set| number(&mut self.attr_sets, set))
                    .collect(),
                bundles: data
                    .bundles
                    .iter()
                    .map(|&(tag, count)| (self.string(tag), count))
                    .collect(),
            };
            self.tables.head.signatures.push(signature);
        }
        for set in std::mem::take(&mut self.attr_sets) {
            let attributes = ctx
                .attrs(set)
                .list()
                .iter()
                .map(|attribute| self.attribute(attribute))
                .collect();
            self.tables.head.attr_sets.push(attributes);
        }
    }

    fn bytes(&mut self, bytes: &'a [u8]) -> stored::StringId {
        self.strings.insert_full(bytes).0 as u32
    }

    pub fn word(&mut self, keyword: &'static str) -> stored::StringId {
        self.bytes(keyword.as_bytes())
    }

    pub fn string(&mut self, string: crate::ir::Str) -> stored::StringId {
        self.bytes(self.ctx.bytes(string))
    }

    pub fn symbol_id(&self, global: Global) -> Option<stored::SymbolId> {
        self.symbols.get_index_of(&global).map(|index| index as u32)
    }

    pub fn ty(&mut self, root: Type) -> stored::TypeId {
        if let Some(&id) = self.types.get(&root) {
            return id;
        }
        self.store_parts_first(root);
        self.types[&root]
    }

    /// Stores `root` and all that it is made of, each after its own parts. They may nest too deeply for recursion.
    fn store_parts_first<T: Nested>(&mut self, root: T) {
        let mut pending = vec![root];
        while let Some(&item) = pending.last() {
            if item.is_stored(self) {
                pending.pop();
                continue;
            }
            let waiting = pending.len();
            pending.extend(item.parts(self.ctx).filter(|part| !part.is_stored(self)));
            if pending.len() == waiting {
                item.store(self);
            }
        }
    }

    /// A type whose members are stored already.
    fn type_entry(&mut self, ty: Type) -> stored::Type {
        let ids = |types: &[Type]| types.iter().map(|ty| self.types[ty]).collect();
        match self.ctx.type_data(ty) {
            TypeData::Void => stored::Type::Void,
            TypeData::Label => stored::Type::Label,
            TypeData::Token => stored::Type::Token,
            TypeData::Metadata => stored::Type::Metadata,
            TypeData::Int(width) => stored::Type::Int(width),
            TypeData::Float(kind) => stored::Type::Float(self.word(kind.keyword())),
            TypeData::Ptr(space) => stored::Type::Ptr(space),
            TypeData::Vector {
                element,
                lanes,
                scalable,
            } => stored::Type::Vector {
                element: self.types[&element],
                lanes,
                scalable,
            },
            TypeData::Array { element, len } => stored::Type::Array {
                element: self.types[&element],
                len,
            },
            TypeData::Struct { name, fields, packed } => stored::Type::Struct {
                fields: ids(fields),
                name: name.map(|name| self.string(name)),
                packed,
            },
            TypeData::OpaqueStruct(name) => stored::Type::OpaqueStruct(self.string(name)),
            TypeData::Function { ret, params, variadic } => stored::Type::Function {
                ret: self.types[&ret],
                params: ids(params),
                variadic,
            },
            TypeData::Target(spelling) => stored::Type::Target(self.string(spelling)),
        }
    }

    pub fn constant(&mut self, root: Value) -> stored::ConstantId {
        if let Some(&id) = self.constants.get(&root) {
            return id;
        }
        self.store_parts_first(root);
        self.constants[&root]
    }

    /// A constant whose operands are stored already.
    fn constant_entry(&mut self, value: Value) -> stored::Constant<'a> {
        use stored::Constant as Stored;
        let ty = self.ty(self.ctx.constant_type(value));
        let Some(constant) = self.ctx.constant(value) else {
            // Metadata may still mention a global that was removed.
            return value.as_global().map_or(Stored::Global(MISSING), |global| {
                self.symbol_id(global).map_or(Stored::Poison(ty), Stored::Global)
            });
        };
        let operands = constant
            .operands()
            .iter()
            .map(|operand| self.constants[operand])
            .collect();
        match constant {
            Constant::Int(int) => Stored::Int(ty, int.signed()),
            Constant::WideInt(_, bytes) => Stored::WideInt(ty, bytes),
            Constant::Float(_, bits) => Stored::Float(ty, bits),
            Constant::Zero(_) => Stored::Zero(ty),
            Constant::Undef(_) => Stored::Undef(ty),
            Constant::Poison(_) => Stored::Poison(ty),
            Constant::Aggregate(..) => Stored::Aggregate(ty, operands),
            Constant::Bytes(_, bytes) => Stored::Bytes(bytes),
            Constant::Expr { op, flags: bits, .. } => Stored::Expr {
                op: self.op(op),
                flags: flags(bits),
                ty,
                operands,
            },
            Constant::BlockAddress(function, label) => {
                self.symbol_id(function).map_or(Stored::Poison(ty), |function| {
                    Stored::BlockAddress(function, self.string(label))
                })
            }
            Constant::InlineAsm(crate::ir::InlineAsm {
                template,
                constraints,
                side_effects,
                align_stack,
                intel,
                unwinds,
            }) => {
                let template = self.string(template);
                let constraints = self.string(constraints);
                Stored::InlineAsm {
                    template,
                    constraints,
                    side_effects,
                    align_stack,
                    intel,
                    unwinds,
                }
            }
            Constant::Metadata(operand) => Stored::Metadata(self.node_operand(operand)),
        }
    }

    fn node_operand(&mut self, operand: MdOperand) -> stored::NodeOperand {
        match operand {
            MdOperand::Null => stored::NodeOperand::Null,
            MdOperand::Node(node) => stored::NodeOperand::Node(number(&mut self.nodes, node)),
            MdOperand::String(string) => stored::NodeOperand::String(self.string(string)),
            MdOperand::Value(value) => stored::NodeOperand::Value(self.constant(value)),
            MdOperand::Number(number) => stored::NodeOperand::Number(number),
            MdOperand::Text(text) => stored::NodeOperand::Text(self.string(text)),
        }
    }

    fn attribute(&mut self, attribute: &'a Attribute) -> stored::Attribute<'a> {
        use stored::Attribute as Stored;
        match attribute {
            Attribute::Flag(flag) => Stored::Flag(self.word(flag.keyword())),
            Attribute::Typed(kind, ty) => Stored::Typed(self.word(kind.keyword()), self.ty(*ty)),
            Attribute::Align(alignment) => Stored::Align(align(*alignment)),
            Attribute::Dereferenceable(bytes) => Stored::Dereferenceable(*bytes),
            Attribute::DereferenceableOrNull(bytes) => Stored::DereferenceableOrNull(*bytes),
            Attribute::Memory(effects) => {
                let entry = |&kind: &MemoryKind| {
                    (
                        self.word(kind.keyword()),
                        effects.get(kind).reads(),
                        effects.get(kind).writes(),
                    )
                };
                Stored::Memory(MemoryKind::ALL.iter().map(entry).collect())
            }
            Attribute::NoCapture => Stored::NoCapture,
            Attribute::Range(low, high) => {
                let ctx = self.ctx;
                let bytes = |&bound| match ctx.constant(bound) {
                    Some(Constant::WideInt(_, bytes)) => bytes.to_vec(),
                    _ => ctx.as_int(bound).map_or(0, |int| int.unsigned()).to_le_bytes().to_vec(),
                };
                Stored::Range(self.ty(ctx.constant_type(*low)), bytes(low), bytes(high))
            }
            Attribute::Other(text) => Stored::Other(text),
            Attribute::Pair(key, value) => Stored::Pair(key, value),
        }
    }

    pub fn symbol(&mut self, symbol: &'a Symbol) -> stored::Symbol<'a> {
        let kind = match &symbol.kind {
            SymbolKind::Function(decl) => stored::SymbolKind::Function {
                signature: number(&mut self.signatures, decl.signature),
                personality: decl.personality.map(|value| self.constant(value)),
                prefix: decl.prefix.map(|value| self.constant(value)),
                prologue: decl.prologue.map(|value| self.constant(value)),
                gc: decl.gc.map(|name| self.string(name)),
            },
            SymbolKind::Variable(variable) => stored::SymbolKind::Variable {
                ty: self.ty(variable.ty),
                init: variable.init.map(|value| self.constant(value)),
                constant: variable.constant,
                externally_initialized: variable.externally_initialized,
                attrs: number(&mut self.attr_sets, variable.attrs),
            },
            SymbolKind::Alias(ty, target) => stored::SymbolKind::Alias(self.ty(*ty), self.constant(*target)),
            SymbolKind::IFunc(ty, resolver) => stored::SymbolKind::IFunc(self.ty(*ty), self.constant(*resolver)),
        };
        stored::Symbol {
            name: symbol.name(),
            kind,
            linkage: self.word(symbol.linkage.keyword()),
            visibility: self.word(symbol.visibility.keyword()),
            dso_local: symbol.dso_local,
            dll_storage: symbol.dll_storage.map(|storage| self.word(storage.keyword())),
            thread_local: symbol.thread_local.map(|model| self.word(model.keyword())),
            unnamed_addr: symbol.unnamed_addr.map(|scope| self.word(scope.keyword())),
            address_space: symbol.address_space,
            align: symbol.align.map(align),
            section: symbol.section.map(|name| self.string(name)),
            partition: symbol.partition.map(|name| self.string(name)),
            comdat: symbol.comdat.map(|name| self.string(name)),
            properties: symbol
                .properties
                .iter()
                .map(|&property| self.string(property))
                .collect(),
            metadata: number(&mut self.attachments, symbol.metadata),
        }
    }

    fn access(&mut self, access: Access) -> stored::Access {
        let ordering = self.word(access.ordering.keyword());
        let scope = self.string(self.ctx.sync_scope_name(access.scope));
        stored::Access {
            align: align(access.align),
            volatile: access.volatile,
            ordering,
            scope,
        }
    }

    fn op(&mut self, op: Op) -> stored::Op {
        use stored::Op as Stored;
        match op {
            Op::Binary(op) => Stored::Binary(self.word(op.keyword())),
            Op::FNeg => Stored::FNeg,
            Op::Freeze => Stored::Freeze,
            Op::Cast(op) => Stored::Cast(self.word(op.keyword())),
            Op::ICmp(predicate) => Stored::ICmp(self.word(predicate.keyword())),
            Op::FCmp(predicate) => Stored::FCmp(self.word(predicate.keyword())),
            Op::Select => Stored::Select,
            Op::PtrAdd { scale } => Stored::PtrAdd { scale },
            Op::Alloca {
                ty,
                align: alignment,
                kind,
            } => Stored::Alloca {
                ty: self.ty(ty),
                align: align(alignment),
                kind: self.word(kind.keyword()),
            },
            Op::Load(access) => Stored::Load(self.access(access)),
            Op::Store(access) => Stored::Store(self.access(access)),
            Op::AtomicRmw(op, access) => Stored::AtomicRmw(self.word(op.keyword()), self.access(access)),
            Op::CmpXchg { access, failure, weak } => Stored::CmpXchg {
                access: self.access(access),
                failure: self.word(failure.keyword()),
                weak,
            },
            Op::Fence(ordering, scope) => Stored::Fence {
                ordering: self.word(ordering.keyword()),
                scope: self.string(self.ctx.sync_scope_name(scope)),
            },
            Op::ExtractElement => Stored::ExtractElement,
            Op::InsertElement => Stored::InsertElement,
            Op::ShuffleVector => Stored::ShuffleVector,
            Op::ExtractValue => Stored::ExtractValue,
            Op::InsertValue => Stored::InsertValue,
            Op::Call(signature, tail) => {
                Stored::Call(number(&mut self.signatures, signature), self.word(tail.keyword()))
            }
            Op::VaArg => Stored::VaArg,
            Op::Phi => Stored::Phi,
            Op::LandingPad { cleanup } => Stored::LandingPad { cleanup },
            Op::Return => Stored::Return,
            Op::Jump => Stored::Jump,
            Op::Branch => Stored::Branch,
            Op::Switch => Stored::Switch,
            Op::IndirectBr => Stored::IndirectBr,
            Op::Invoke(signature) => Stored::Invoke(number(&mut self.signatures, signature)),
            Op::CallBr(signature) => Stored::CallBr(number(&mut self.signatures, signature)),
            Op::Resume => Stored::Resume,
            Op::Unreachable => Stored::Unreachable,
            Op::Opaque(opaque) => Stored::Opaque {
                template: self.string(opaque.template),
                is_pad: op.is_pad(),
                is_terminator: op.is_terminator(),
            },
        }
    }
}
