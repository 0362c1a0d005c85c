//! Metadata: a graph of nodes, and the sets of them that are attached to instructions.

use std::sync::OnceLock;

use cranelift_entity::entity_impl;
use smallvec::SmallVec;

use super::{Context, Str, Value};

/// A metadata node; see [`Context::md`].
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Md(u32);
entity_impl!(Md, "md");

/// An element of a tuple, or the value of a field.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum MdOperand {
    /// `null`.
    Null,
    /// Another node.
    Node(Md),
    /// A string: `!"text"` in a tuple, and `"text"` in a field.
    String(Str),
    /// A constant or global with its type, as in `i32 7`.
    Value(Value),
    /// A bare number, as in `line: 12`.
    Number(u32),
    /// Any other bare text, as in `tag: DW_TAG_member` or `value: -1`.
    Text(Str),
}

impl MdOperand {
    /// The node that this is.
    pub fn as_node(self) -> Option<Md> {
        if let Self::Node(node) = self { Some(node) } else { None }
    }

    /// The constant that this is.
    pub fn as_value(self) -> Option<Value> {
        if let Self::Value(value) = self {
            Some(value)
        } else {
            None
        }
    }
}

/// A tuple such as `!{!1, i32 2}`, or a specialised node such as `!DILocation(line: 3, scope: !4)`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct MdNode {
    /// Whether the node has an identity beyond its contents.
    pub distinct: bool,
    /// `DILocation` or the like; empty for a tuple.
    pub kind: Str,
    /// The fields with their names, which are empty in a tuple and in a `DIExpression`.
    pub fields: Box<[(Str, MdOperand)]>,
}

impl MdNode {
    /// A tuple that is not distinct.
    pub fn tuple(operands: impl IntoIterator<Item = MdOperand>) -> Self {
        // Their number is often not known beforehand, and a box would be grown and then cut to size.
        let operands: smallvec::SmallVec<[MdOperand; 16]> = operands.into_iter().collect();
        Self {
            fields: operands.iter().map(|&operand| (Str::EMPTY, operand)).collect(),
            ..Self::default()
        }
    }

    /// The values of the fields, in order.
    pub fn operands(&self) -> impl DoubleEndedIterator<Item = MdOperand> + ExactSizeIterator + '_ {
        self.fields.iter().map(|field| field.1)
    }

    /// The operand at `index`; null beyond the end.
    #[inline]
    pub fn operand(&self, index: usize) -> MdOperand {
        self.fields.get(index).map_or(MdOperand::Null, |field| field.1)
    }

    /// The value of the field called `name`; null where there is none.
    pub fn field(&self, ctx: &Context, name: &str) -> MdOperand {
        self.fields
            .iter()
            .find(|field| ctx.bytes(field.0) == name.as_bytes())
            .map_or(MdOperand::Null, |field| field.1)
    }
}

keywords! {
    /// A kind of attachment that passes know.
    #[non_exhaustive]
    pub enum MdKind {
        /// On an instruction it is kept apart, as the [location](super::Function::location).
        Dbg = "dbg",
        Tbaa = "tbaa", TbaaStruct = "tbaa.struct", AliasScope = "alias.scope", NoAlias = "noalias",
        Range = "range", NonNull = "nonnull", NoUndef = "noundef", Align = "align",
        Dereferenceable = "dereferenceable", DereferenceableOrNull = "dereferenceable_or_null",
        InvariantLoad = "invariant.load", NonTemporal = "nontemporal", FpMath = "fpmath",
        Prof = "prof", Unpredictable = "unpredictable", Loop = "llvm.loop", AccessGroup = "llvm.access.group",
        SrcLoc = "srcloc", AssignId = "DIAssignID",
    }
}

/// What becomes of an attachment when its instruction is rewritten.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Rewrite {
    /// It now runs where it might not have.
    Speculated,
    /// It now accesses some of the same bytes with another type.
    Retyped,
    /// It now has a copy.
    Cloned,
    /// Its result now stands for that of another, which promised nothing of the value.
    Shared,
}

impl MdKind {
    /// Whether an attachment of this kind still holds after its instruction is rewritten.
    pub fn survives(self, rewrite: Rewrite) -> bool {
        super::langref::attachment_survives(self, rewrite)
    }
}

/// The name of an attachment, such as `!tbaa`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum MdName {
    /// One that passes know.
    Known(MdKind),
    /// Any other. It is dropped when its instruction is rewritten.
    Other(Str),
}

impl From<MdKind> for MdName {
    fn from(kind: MdKind) -> Self {
        Self::Known(kind)
    }
}

/// An interned set of attachments; see [`Context::attachments`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct MdSet(u32);

impl MdSet {
    /// No attachments.
    pub const EMPTY: Self = Self(0);

    /// The handle's top bit says that the set holds one of the kinds that are often asked for and seldom there.
    const HAS_RARE: u32 = 1 << 31;

    #[inline]
    fn is_rare(kind: MdKind) -> bool {
        matches!(kind, MdKind::Range | MdKind::NonNull | MdKind::Prof)
    }

    /// Whether the set holds a `!range`, a `!nonnull` or a `!prof`.
    #[inline]
    pub(super) fn holds_rare(self) -> bool {
        self.0 & Self::HAS_RARE != 0
    }

    /// False if the set surely has no attachment of this kind.
    #[inline]
    fn may_hold(self, kind: MdKind) -> bool {
        if Self::is_rare(kind) {
            self.holds_rare()
        } else {
            self != Self::EMPTY
        }
    }
}

/// A place in the source program.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub struct SourceLocation {
    /// The file's name.
    pub file: String,
    /// The line, from 1.
    pub line: u32,
    /// The column, from 1; 0 where unknown.
    pub column: u32,
}

impl std::fmt::Display for SourceLocation {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}:{}:{}", self.file, self.line, self.column)
    }
}

impl Context {
    /// The contents of a node; an empty tuple for one that is reserved and not yet defined.
    #[inline]
    pub fn md(&self, node: Md) -> &MdNode {
        self.nodes.get(node.0).get().unwrap_or(&self.empty_node)
    }

    /// Adds a node. Unless it is distinct, it is shared with any equal node that was added in this way.
    pub fn add_md(&self, node: MdNode) -> Md {
        if node.distinct {
            return self.add_unshared_md(node);
        }
        Md(self
            .nodes
            .intern(&node, |entry| entry.get() == Some(&node), || node.clone().into()))
    }

    /// Adds a node under a new handle, without looking for an equal one. Use it for many nodes that are known to be new.
    pub fn add_unshared_md(&self, node: MdNode) -> Md {
        Md(self.nodes.push(node.into()))
    }

    /// A handle for a node that is defined later, so that nodes can form cycles.
    pub fn reserve_md(&self) -> Md {
        Md(self.nodes.push(OnceLock::new()))
    }

    /// Reserves the next `count` handles.
    pub(crate) fn reserve_mds(&mut self, count: usize) {
        self.nodes.extend((0..count).map(|_| OnceLock::new()));
    }

    /// Gives a reserved node its contents. False, with nothing changed, if it has some already.
    pub fn define_md(&self, reserved: Md, node: MdNode) -> bool {
        self.nodes.get(reserved.0).set(node).is_ok()
    }

    /// As [`Self::define_md`], and gives the node that [`Self::add_md`] would: this one, unless it has an equal.
    pub(crate) fn define_shared_md(&self, reserved: Md, node: MdNode) -> Md {
        self.define_md(reserved, node);
        let node = self.md(reserved);
        Md(self
            .nodes
            .intern_at(node, |entry| entry.get() == Some(node), || reserved.0))
    }

    /// Gives a node other contents. It is not shared with nodes that are equal to those.
    pub(crate) fn replace_md(&mut self, node: Md, contents: MdNode) {
        *self.nodes.get_mut(node.0) = contents.into();
        self.tag_relations = Default::default();
    }

    /// How many nodes there are: the size for a dense side table.
    pub fn md_count(&self) -> usize {
        self.nodes.len() as usize
    }

    /// The name for an attachment that is spelt `!name`.
    pub fn md_name(&self, name: impl AsRef<[u8]>) -> MdName {
        MdKind::from_keyword(&name).map_or_else(|| MdName::Other(self.string(name)), MdName::Known)
    }

    /// How an attachment's name is spelt, without the `!`.
    pub fn md_name_bytes(&self, name: MdName) -> &[u8] {
        match name {
            MdName::Known(kind) => kind.keyword().as_bytes(),
            MdName::Other(text) => self.bytes(text),
        }
    }

    /// The contents of a set: the known kinds by name, then the others in the order given.
    #[inline]
    pub fn attachments(&self, set: MdSet) -> &[(MdName, Md)] {
        self.attachment_sets.get(set.0 & !MdSet::HAS_RARE)
    }

    /// The attachment of one kind.
    #[inline]
    pub fn attachment(&self, set: MdSet, kind: MdKind) -> Option<Md> {
        if !set.may_hold(kind) {
            return None;
        }
        self.attachments(set)
            .iter()
            .find(|entry| entry.0 == MdName::Known(kind))
            .map(|entry| entry.1)
    }

    /// The set of these attachments. A name may come twice, as `!dbg` and `!type` do on globals.
    pub fn md_set(&self, attachments: impl IntoIterator<Item = (MdName, Md)>) -> MdSet {
        let mut list: SmallVec<[_; 6]> = attachments.into_iter().collect();
        list.sort_by_key(|entry| {
            if let MdName::Known(kind) = entry.0 {
                kind.keyword()
            } else {
                "~"
            }
        });
        let make = || {
            if let Some(&(_, tag)) = list.iter().find(|entry| entry.0 == MdKind::Tbaa.into()) {
                self.type_tags.intern(tag, |&known| known == tag, || tag);
            }
            list[..].into()
        };
        let index = self.attachment_sets.intern(&*list, |entry| **entry == *list, make);
        let has_rare = list
            .iter()
            .any(|entry| matches!(entry.0, MdName::Known(kind) if MdSet::is_rare(kind)));
        MdSet(if has_rare { index | MdSet::HAS_RARE } else { index })
    }

    /// Each `!tbaa` that anything in the module has been given.
    pub(crate) fn type_tags(&self) -> impl ExactSizeIterator<Item = Md> {
        (0..self.type_tags.len()).map(|index| *self.type_tags.get(index))
    }

    /// `set` with its attachment of one kind replaced or removed.
    pub fn md_set_with(&self, set: MdSet, kind: MdKind, node: Option<Md>) -> MdSet {
        if self.attachment(set, kind) == node {
            return set;
        }
        let others = self
            .attachments(set)
            .iter()
            .copied()
            .filter(|entry| entry.0 != kind.into());
        self.md_set(others.chain(node.map(|node| (kind.into(), node))))
    }

    fn md_set_retaining(&self, set: MdSet, keep: impl Fn(MdKind, Md) -> bool) -> MdSet {
        let keep = |entry: &(MdName, Md)| matches!(entry.0, MdName::Known(kind) if keep(kind, entry.1));
        let list = self.attachments(set);
        if list.iter().all(keep) {
            set
        } else {
            self.md_set(list.iter().copied().filter(keep))
        }
    }

    /// What is left of `set` after its instruction is rewritten.
    pub fn md_set_after(&self, set: MdSet, rewrite: Rewrite) -> MdSet {
        let unchanged = rewrite == Rewrite::Cloned && self.attachment(set, MdKind::AssignId).is_none();
        if unchanged {
            set
        } else {
            self.md_set_retaining(set, |kind, _| kind.survives(rewrite))
        }
    }

    /// `set` without `!alias.scope` and `!noalias`.
    pub fn without_scopes(&self, set: MdSet) -> MdSet {
        let set = self.md_set_with(set, MdKind::AliasScope, None);
        self.md_set_with(set, MdKind::NoAlias, None)
    }

    /// What holds for an instruction that stands for two.
    pub fn merge_md_sets(&self, first: MdSet, second: MdSet) -> MdSet {
        if first == second {
            return first;
        }
        self.md_set_retaining(first, |kind, node| self.attachment(second, kind) == Some(node))
    }

    /// The file, line and column of a `DILocation`.
    pub fn source_location(&self, location: Md) -> Option<SourceLocation> {
        let node = self.md(location);
        let number = |name| {
            if let MdOperand::Number(n) = node.field(self, name) {
                n
            } else {
                0
            }
        };
        let scope = self.md(node.field(self, "scope").as_node()?);
        let MdOperand::String(file) = self.md(scope.field(self, "file").as_node()?).field(self, "filename") else {
            return None;
        };
        Some(SourceLocation {
            file: self.text(file).into_owned(),
            line: number("line"),
            column: number("column"),
        })
    }

    /// The location for an instruction that stands for two: the first's scope, with no line unless they share it.
    pub fn merge_locations(&self, first: Option<Md>, second: Option<Md>) -> Option<Md> {
        let (Some(a), Some(b)) = (first, second) else {
            return first.or(second);
        };
        if self.md(a).field(self, "line") == self.md(b).field(self, "line") {
            first
        } else {
            Some(self.without_line(a))
        }
    }

    /// A location in the same scope at line 0, for an instruction that has left its place in the source.
    pub fn without_line(&self, location: Md) -> Md {
        let node = self.md(location);
        let scope = node
            .fields
            .iter()
            .copied()
            .filter(|field| matches!(self.bytes(field.0), b"scope" | b"inlinedAt"));
        let fields = [(self.string("line"), MdOperand::Number(0))]
            .into_iter()
            .chain(scope)
            .collect();
        self.add_md(MdNode {
            distinct: false,
            kind: node.kind,
            fields,
        })
    }
}
