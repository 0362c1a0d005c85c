//! What all the functions of a module share.

use std::borrow::Cow;
use std::sync::{Mutex, OnceLock};

use super::call::SignatureEntry;
use super::constant::ConstantEntry;
use super::intern::{Interner, lock};
use super::intrinsic::IntrinsicCalls;
use super::symbol::SymbolTable;
use super::tag_relations::TagRelations;
use super::types::TypeEntry;
use super::{Attributes, DataLayout, Md, MdName, MdNode, Str, SyncScope};

/// A module's types, constants, attributes, metadata, symbols and data layout.
///
/// Through `&Context` things can be added but never changed, so a handle keeps its meaning on every thread.
#[derive(Clone)]
pub struct Context {
    layout: DataLayout,
    /// The target triple; empty where none is given.
    pub triple: String,
    strings: Interner<Box<[u8]>>,
    scopes: SyncScopes,
    pub(super) types: Interner<TypeEntry>,
    pub(super) constants: Interner<ConstantEntry>,
    pub(super) attributes: Interner<Attributes>,
    /// Set once any set of attributes has `returns_twice`.
    pub(super) returns_twice: OnceLock<()>,
    pub(super) signatures: Interner<SignatureEntry>,
    pub(super) intrinsic_calls: IntrinsicCalls,
    pub(super) nodes: Interner<OnceLock<MdNode>>,
    pub(super) empty_node: MdNode,
    pub(super) attachment_sets: Interner<Box<[(MdName, Md)]>>,
    /// Each `!tbaa` that one of those sets holds.
    pub(super) type_tags: Interner<Md>,
    pub(crate) tag_relations: TagRelations,
    pub(super) symbols: SymbolTable,
}

struct SyncScopes(Mutex<Vec<Str>>);

impl Clone for SyncScopes {
    fn clone(&self) -> Self {
        Self(Mutex::new(lock(&self.0).clone()))
    }
}

impl Default for Context {
    fn default() -> Self {
        let ctx = Self {
            layout: DataLayout::default(),
            triple: String::new(),
            strings: Interner::default(),
            scopes: SyncScopes(Mutex::new(vec![Str::EMPTY])),
            types: Interner::default(),
            constants: Interner::default(),
            attributes: Interner::default(),
            returns_twice: OnceLock::new(),
            signatures: Interner::default(),
            intrinsic_calls: IntrinsicCalls::default(),
            nodes: Interner::default(),
            empty_node: MdNode::default(),
            attachment_sets: Interner::default(),
            type_tags: Interner::default(),
            tag_relations: TagRelations::default(),
            symbols: SymbolTable::default(),
        };
        // Each `EMPTY` handle is index 0.
        ctx.strings.push(Box::default());
        ctx.attr_set([]);
        ctx.md_set([]);
        ctx
    }
}

impl Context {
    /// The data layout.
    #[inline]
    pub fn layout(&self) -> &DataLayout {
        &self.layout
    }

    /// Replaces the data layout. Do it before making addresses, whose offsets follow from it.
    pub fn set_layout(&mut self, layout: DataLayout) {
        self.layout = layout;
        // A type is interned after its members, so their shapes are already right.
        for index in 0..self.types.len() {
            self.types.get_mut(index).shape = self.compute_shape(self.types.get(index).data());
        }
    }

    /// Whether the sizes and offsets that have been worked out here would be the same under another layout.
    pub(crate) fn is_laid_out_as(&self, layout: &DataLayout) -> bool {
        if self.global_capacity() == 0 {
            return true;
        }
        let mut other = Self {
            types: self.types.clone(),
            ..Self::default()
        };
        other.set_layout(layout.clone());
        let interned = (0..self.types.len()).map(|index| self.intern_type(self.types.get(index).data()));
        let agrees =
            |ty| self.alloc_size(ty) == other.alloc_size(ty) && self.field_offsets(ty) == other.field_offsets(ty);
        self.layout.is_big_endian() == layout.is_big_endian() && interned.chain([super::Type::PTR]).all(agrees)
    }

    /// Makes room for about this many more strings, constants and symbols.
    pub(crate) fn reserve(&self, strings: usize, constants: usize, symbols: usize) {
        self.strings.reserve(strings);
        self.constants.reserve(constants);
        self.symbols.reserve(symbols);
    }

    /// Makes what has been added so far quicker to look up. The driver does this before each stage of a pipeline.
    pub(crate) fn settle(&mut self) {
        self.strings.settle();
        self.types.settle();
        self.constants.settle();
        self.attributes.settle();
        self.signatures.settle();
        self.attachment_sets.settle();
        self.symbols.settle();
    }

    /// Interns text or other bytes.
    pub fn string(&self, text: impl AsRef<[u8]>) -> Str {
        let bytes = text.as_ref();
        if bytes.is_empty() {
            return Str::EMPTY;
        }
        Str(self.strings.intern(bytes, |entry| **entry == *bytes, || bytes.into()))
    }

    /// The bytes of an interned string.
    #[inline]
    pub fn bytes(&self, string: Str) -> &[u8] {
        self.strings.get(string.0)
    }

    /// An interned string as text, with replacement characters for bytes that are not UTF-8.
    pub fn text(&self, string: Str) -> Cow<'_, str> {
        String::from_utf8_lossy(self.bytes(string))
    }

    /// The scope that is spelt `syncscope("name")`. None if the module has 256 others, which is LLVM's limit too.
    pub fn sync_scope(&self, name: Str) -> Option<SyncScope> {
        let mut scopes = lock(&self.scopes.0);
        let index = u8::try_from(scopes.iter().position(|&known| known == name).unwrap_or(scopes.len())).ok()?;
        if usize::from(index) == scopes.len() {
            scopes.push(name);
        }
        Some(SyncScope(index))
    }

    /// The name of a scope; empty for [`SyncScope::SYSTEM`].
    pub fn sync_scope_name(&self, scope: SyncScope) -> Str {
        lock(&self.scopes.0)[usize::from(scope.0)]
    }
}
