//! Making in one context what handles mean in another. Each thing is copied once, and only when it is asked for.

use std::cell::OnceCell;

use rustc_hash::{FxHashMap, FxHashSet};

use super::source::{Extent, counterpart};
use crate::ir::{
    Access, AttrSet, Attribute, Constant, Context, Global, InlineAsm, Md, MdName, MdSet, Op, Opaque, Signature,
    SignatureData, Str, SyncScope, Translate, Type, TypeData, Value,
};

/// What has been copied so far. Hash tables keep the cost in step with that, and not with the size of the source.
#[derive(Default)]
pub(super) struct Copies {
    pub globals: FxHashMap<Global, Global>,
    pub nodes: Nodes,
    strings: FxHashMap<Str, Str>,
    types: FxHashMap<Type, Type>,
    constants: FxHashMap<Value, Value>,
    attributes: FxHashMap<AttrSet, AttrSet>,
    signatures: FxHashMap<Signature, Signature>,
    attachments: FxHashMap<MdSet, MdSet>,
    old_structs: OnceCell<Structs>,
    new_struct_names: FxHashSet<Str>,
}

/// The metadata nodes that have been reached.
#[derive(Default)]
pub(super) struct Nodes {
    pub visits: FxHashMap<Md, Visit>,
    /// The destination's types by their `identifier`, which C++ and Rust make the same in every unit.
    pub identified: OnceCell<FxHashMap<Str, Md>>,
}

impl Nodes {
    pub fn has_seen(&self, node: Md) -> bool {
        self.visits.contains_key(&node)
    }
}

/// How far the copy of a node has got.
#[derive(Clone, Copy)]
pub(super) enum Visit {
    /// Its operands are being copied.
    Open,
    /// Its copy has this handle, and perhaps no contents yet.
    Placed(Md),
}

/// The named structures that the destination had before the link.
#[derive(Default)]
struct Structs {
    by_name: FxHashMap<Str, Type>,
    /// Keyed by the literal structure of the same fields.
    by_body: FxHashMap<Type, Type>,
}

impl Structs {
    fn of(ctx: &Context) -> Self {
        let mut structs = Self::default();
        for (name, data) in ctx.named_structs() {
            let ty = ctx.intern_type(data);
            structs.by_name.insert(name, ty);
            if let TypeData::Struct { fields, packed, .. } = data {
                structs.by_body.entry(literal(ctx, fields, packed)).or_insert(ty);
            }
        }
        structs
    }
}

fn literal(ctx: &Context, fields: &[Type], packed: bool) -> Type {
    ctx.intern_type(TypeData::Struct {
        name: None,
        fields,
        packed,
    })
}

pub(super) struct Copier<'a> {
    pub from: &'a Context,
    pub to: &'a Context,
    pub extent: Extent,
    pub copies: &'a mut Copies,
}

impl Copier<'_> {
    pub fn attributes(&mut self, set: AttrSet) -> AttrSet {
        if let Some(&copy) = self.copies.attributes.get(&set) {
            return copy;
        }
        let from = self.from;
        let to = self.to;
        let copy = to.attr_set(from.attrs(set).list().iter().map(|attribute| match *attribute {
            Attribute::Typed(kind, ty) => Attribute::Typed(kind, self.ty(ty)),
            Attribute::Range(low, high) => Attribute::Range(self.constant(low), self.constant(high)),
            ref other => other.clone(),
        }));
        self.copies.attributes.insert(set, copy);
        copy
    }

    pub fn signature(&mut self, signature: Signature) -> Signature {
        if let Some(&copy) = self.copies.signatures.get(&signature) {
            return copy;
        }
        let data = self.from.signature(signature);
        let copy = self.to.intern_signature(SignatureData {
            ty: self.ty(data.ty),
            convention: self.string(data.convention),
            attrs: self.attributes(data.attrs),
            ret_attrs: self.attributes(data.ret_attrs),
            param_attrs: data.param_attrs.iter().map(|&set| self.attributes(set)).collect(),
            bundles: data
                .bundles
                .iter()
                .map(|&(tag, count)| (self.string(tag), count))
                .collect(),
        });
        self.copies.signatures.insert(signature, copy);
        copy
    }

    /// The global that stands for one of the source. Only metadata can name one that was not linked.
    fn global(&self, global: Global) -> Option<Global> {
        let linked = self.copies.globals.get(&global).copied();
        linked.or_else(|| counterpart(self.to, self.from.symbol(global)))
    }

    fn scope(&mut self, scope: SyncScope) -> SyncScope {
        if scope == SyncScope::SYSTEM {
            return scope;
        }
        // Should the destination have no room for another scope, the widest is right in its place.
        let name = self.string(self.from.sync_scope_name(scope));
        self.to.sync_scope(name).unwrap_or(SyncScope::SYSTEM)
    }

    fn access(&mut self, access: Access) -> Access {
        let scope = self.scope(access.scope);
        Access { scope, ..access }
    }

    /// Recursion follows the nesting of the type, which is limited.
    fn copy_type(&mut self, ty: Type) -> Type {
        let to = self.to;
        match self.from.type_data(ty) {
            TypeData::Vector {
                element,
                lanes,
                scalable,
            } => {
                let element = self.ty(element);
                to.intern_type(TypeData::Vector {
                    element,
                    lanes,
                    scalable,
                })
            }
            TypeData::Array { element, len } => to.array_type(self.ty(element), len),
            TypeData::Struct { name, fields, packed } => {
                let fields = self.types(fields);
                match name {
                    Some(name) => self.named_struct(name, &fields, packed),
                    None => literal(to, &fields, packed),
                }
            }
            TypeData::OpaqueStruct(name) => {
                let name = self.string(name);
                let existing = self.old_structs().by_name.get(&name).copied();
                existing.unwrap_or_else(|| to.intern_type(TypeData::OpaqueStruct(self.free_struct_name(name))))
            }
            TypeData::Function { ret, params, variadic } => {
                let ret = self.ty(ret);
                let params = &self.types(params);
                to.intern_type(TypeData::Function { ret, params, variadic })
            }
            TypeData::Target(text) => to.intern_type(TypeData::Target(self.string(text))),
            _ => ty,
        }
    }

    fn types(&mut self, types: &[Type]) -> Vec<Type> {
        types.iter().map(|&ty| self.ty(ty)).collect()
    }

    fn old_structs(&self) -> &Structs {
        self.copies.old_structs.get_or_init(|| Structs::of(self.to))
    }

    /// The destination's structure of these fields, for choice under the same name, or else a new one.
    fn named_struct(&mut self, name: Str, fields: &[Type], packed: bool) -> Type {
        let named = |name| TypeData::Struct {
            name: Some(name),
            fields,
            packed,
        };
        let name = self.string(name);
        let structs = self.old_structs();
        if let Some(&same) = structs.by_name.get(&name)
            && self.to.type_data(same) == named(name)
        {
            return same;
        }
        if let Some(&alike) = structs.by_body.get(&literal(self.to, fields, packed)) {
            return alike;
        }
        self.to.intern_type(named(self.free_struct_name(name)))
    }

    fn free_struct_name(&mut self, wanted: Str) -> Str {
        let mut name = wanted;
        let mut suffix = self.old_structs().by_name.len();
        while self.old_structs().by_name.contains_key(&name) || self.copies.new_struct_names.contains(&name) {
            name = self.to.string(format!("{}.{suffix}", self.to.text(wanted)));
            suffix += 1;
        }
        self.copies.new_struct_names.insert(name);
        name
    }

    /// The copy of a value, unless making it would take a search.
    fn known_constant(&self, value: Value) -> Option<Value> {
        if let Some(global) = value.as_global() {
            let missing = || self.to.poison(self.from.constant_type(value));
            return Some(self.global(global).map_or_else(missing, Value::from));
        }
        match self.from.as_int(value) {
            Some(int) => Some(self.to.intern_constant(Constant::Int(int))),
            None if !value.is_constant() => Some(value),
            None => self.copies.constants.get(&value).copied(),
        }
    }

    /// A constant whose operands have been copied already.
    fn copy_constant(&mut self, constant: Constant<'_>) -> Value {
        let operands: Vec<Value> = constant.operands().iter().map(|&part| self.constant(part)).collect();
        let operands = &operands;
        let copy = match constant {
            Constant::Int(int) => Constant::Int(int),
            Constant::WideInt(ty, bytes) => Constant::WideInt(ty, bytes),
            Constant::Float(ty, bits) => Constant::Float(ty, bits),
            Constant::Zero(ty) => Constant::Zero(self.ty(ty)),
            Constant::Undef(ty) => Constant::Undef(self.ty(ty)),
            Constant::Poison(ty) => Constant::Poison(self.ty(ty)),
            Constant::Aggregate(ty, _) => Constant::Aggregate(self.ty(ty), operands),
            Constant::Bytes(ty, bytes) => Constant::Bytes(self.ty(ty), bytes),
            Constant::Expr { op, flags, ty, .. } => Constant::Expr {
                op: self.op(op),
                flags,
                ty: self.ty(ty),
                operands,
            },
            Constant::BlockAddress(function, label) => match self.global(function) {
                Some(function) => Constant::BlockAddress(function, self.string(label)),
                None => Constant::Poison(Type::PTR),
            },
            Constant::InlineAsm(asm) => Constant::InlineAsm(InlineAsm {
                template: self.string(asm.template),
                constraints: self.string(asm.constraints),
                ..asm
            }),
            Constant::Metadata(operand) => Constant::Metadata(self.md_operand(operand)),
        };
        self.to.intern_constant(copy)
    }
}

impl Translate for Copier<'_> {
    fn string(&mut self, string: Str) -> Str {
        let copy = || self.to.string(self.from.bytes(string));
        *self.copies.strings.entry(string).or_insert_with(copy)
    }

    fn ty(&mut self, ty: Type) -> Type {
        if ty.is_scalar() || ty == Type::VOID {
            return ty;
        }
        if let Some(&copy) = self.copies.types.get(&ty) {
            return copy;
        }
        let copy = self.copy_type(ty);
        self.copies.types.insert(ty, copy);
        copy
    }

    fn op(&mut self, op: Op) -> Op {
        if let Some(signature) = op.signature() {
            return op.with_signature(self.signature(signature));
        }
        match op {
            Op::Alloca { ty, align, kind } => Op::Alloca {
                ty: self.ty(ty),
                align,
                kind,
            },
            Op::Load(access) => Op::Load(self.access(access)),
            Op::Store(access) => Op::Store(self.access(access)),
            Op::AtomicRmw(op, access) => Op::AtomicRmw(op, self.access(access)),
            Op::CmpXchg { access, failure, weak } => Op::CmpXchg {
                access: self.access(access),
                failure,
                weak,
            },
            Op::Fence(ordering, scope) => Op::Fence(ordering, self.scope(scope)),
            Op::Opaque(opaque) => Op::Opaque(Opaque {
                template: self.string(opaque.template),
                role: opaque.role,
            }),
            _ => op,
        }
    }

    fn constant(&mut self, root: Value) -> Value {
        if let Some(copy) = self.known_constant(root) {
            return copy;
        }
        let from = self.from;
        let mut pending = vec![root];
        while let Some(&value) = pending.last() {
            let waiting = pending.len();
            let constant = from
                .constant(value)
                .filter(|_| !self.copies.constants.contains_key(&value));
            if let Some(constant) = constant {
                let parts = constant.operands().iter();
                pending.extend(parts.filter(|&&part| self.known_constant(part).is_none()));
                if pending.len() > waiting {
                    continue;
                }
                let copy = self.copy_constant(constant);
                self.copies.constants.insert(value, copy);
            }
            pending.pop();
        }
        self.known_constant(root).unwrap_or(root)
    }

    fn node(&mut self, node: Md) -> Md {
        self.copy_graph(node)
    }

    fn attachments(&mut self, set: MdSet) -> MdSet {
        if set == MdSet::EMPTY {
            return set;
        }
        if let Some(&copy) = self.copies.attachments.get(&set) {
            return copy;
        }
        let from = self.from;
        let to = self.to;
        let copy = to.md_set(from.attachments(set).iter().map(|&(name, node)| match name {
            MdName::Known(_) => (name, self.node(node)),
            MdName::Other(text) => (MdName::Other(self.string(text)), self.node(node)),
        }));
        self.copies.attachments.insert(set, copy);
        copy
    }
}
