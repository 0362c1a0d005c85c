//! What a front end can tell the optimiser about an access: type tags, alias scopes and ranges.

use std::ops::RangeInclusive;

use super::FunctionBuilder;
use crate::ir::{
    Access, Align, AtomicOrdering, Constant, Context, Intrinsic, Md, MdKind, MdNode, MdOperand, MdSet, Type,
};

fn tuple(ctx: &Context, operands: impl IntoIterator<Item = MdOperand>) -> Md {
    ctx.add_md(MdNode::tuple(operands))
}

fn text(ctx: &Context, name: &str) -> MdOperand {
    MdOperand::String(ctx.string(name))
}

fn offset(ctx: &Context, bytes: u64) -> MdOperand {
    MdOperand::Value(ctx.int(Type::I64, bytes.into()))
}

/// A distinct tuple whose first element is itself, as scopes and loops are.
pub(super) fn self_named(ctx: &Context, operands: impl IntoIterator<Item = MdOperand>) -> Md {
    let node = ctx.reserve_md();
    let contents = MdNode::tuple([MdOperand::Node(node)].into_iter().chain(operands));
    ctx.define_md(
        node,
        MdNode {
            distinct: true,
            ..contents
        },
    );
    node
}

/// A type in a front end's tree of types for alias analysis. A load reads nothing that was stored under a type that is
/// neither above nor below its own. Types with the same names are the same, in every module.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TagType(Md);

impl TagType {
    /// The type above all others of one language, which may alias any of them, as `char` does in C.
    pub fn root(ctx: &Context, language: &str) -> Self {
        Self(tuple(ctx, [text(ctx, language)])).child(ctx, "any")
    }

    /// A scalar type below this one.
    pub fn child(self, ctx: &Context, name: &str) -> Self {
        let Self(parent) = self;
        Self(tuple(ctx, [text(ctx, name), MdOperand::Node(parent), offset(ctx, 0)]))
    }

    /// A structure, from the offset in bytes and the type of each field.
    pub fn structure(ctx: &Context, name: &str, fields: &[(u64, TagType)]) -> Self {
        let mut fields = fields.to_vec();
        fields.sort_by_key(|&(at, _)| at);
        let fields = fields
            .into_iter()
            .flat_map(|(at, Self(ty))| [MdOperand::Node(ty), offset(ctx, at)]);
        Self(tuple(ctx, [text(ctx, name)].into_iter().chain(fields)))
    }

    /// The tag for an access to a scalar of this type, wherever it lies.
    pub fn tag(self, ctx: &Context) -> TypeTag {
        self.field_tag(ctx, 0, self)
    }

    /// The tag for an access to the scalar that lies `at` bytes into this structure.
    pub fn field_tag(self, ctx: &Context, at: u64, TagType(scalar): TagType) -> TypeTag {
        let Self(base) = self;
        TypeTag(tuple(
            ctx,
            [MdOperand::Node(base), MdOperand::Node(scalar), offset(ctx, at)],
        ))
    }
}

/// What an access says of its type; see [`TagType`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TypeTag(Md);

/// A set of accesses that others can be promised to miss; see [`FunctionBuilder::alias_scopes`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct AliasScope(Md);

impl FunctionBuilder<'_> {
    /// Opens a scope for each name. Promises about them hold until control comes here again, or the function returns.
    ///
    /// An access that is [in](AccessOptions::in_scope) one scope and [outside](AccessOptions::outside_scope) the
    /// others is what C's `restrict` gives.
    #[track_caller]
    pub fn alias_scopes<const N: usize>(&mut self, names: [&str; N]) -> [AliasScope; N] {
        let ctx = self.ctx();
        let domain = MdOperand::Node(self_named(ctx, []));
        let scopes = names.map(|name| self_named(ctx, [domain, text(ctx, name)]));
        for scope in scopes {
            let list = tuple(self.ctx(), [MdOperand::Node(scope)]);
            let list = self.ctx().intern_constant(Constant::Metadata(MdOperand::Node(list)));
            self.intrinsic(Intrinsic::NoAliasScopeDecl, Type::VOID, &[list]);
        }
        scopes.map(AliasScope)
    }
}

/// How a load or a store is made, and what it promises. Breaking a promise is undefined behaviour or gives poison.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct AccessOptions {
    align: Option<Align>,
    volatile: bool,
    ordering: AtomicOrdering,
    tag: Option<TypeTag>,
    inside: Vec<AliasScope>,
    outside: Vec<AliasScope>,
    range: Option<RangeInclusive<i128>>,
    /// Attachments that are only there or not.
    markers: Vec<MdKind>,
}

impl AccessOptions {
    /// A plain access at the type's natural alignment.
    pub fn new() -> Self {
        Self::default()
    }

    /// The address has this alignment, and perhaps no more.
    pub fn align(self, align: Align) -> Self {
        Self {
            align: Some(align),
            ..self
        }
    }

    /// The access happens just as written.
    pub fn volatile(self) -> Self {
        Self { volatile: true, ..self }
    }

    /// The access is atomic. Unless an alignment is given, the address is aligned to the size.
    pub fn atomic(self, ordering: AtomicOrdering) -> Self {
        Self { ordering, ..self }
    }

    /// The access has this type.
    pub fn type_tag(self, tag: TypeTag) -> Self {
        Self { tag: Some(tag), ..self }
    }

    /// The access belongs to a scope.
    pub fn in_scope(mut self, scope: AliasScope) -> Self {
        self.inside.push(scope);
        self
    }

    /// The access misses all that belong to a scope.
    pub fn outside_scope(mut self, scope: AliasScope) -> Self {
        self.outside.push(scope);
        self
    }

    /// The integer that is loaded lies in this range, whose ends may be read as signed or as unsigned.
    pub fn range(self, range: RangeInclusive<i128>) -> Self {
        Self {
            range: Some(range),
            ..self
        }
    }

    /// The pointer that is loaded is not null.
    pub fn non_null(self) -> Self {
        self.marked(MdKind::NonNull)
    }

    /// Every bit that is loaded is defined.
    pub fn no_undef(self) -> Self {
        self.marked(MdKind::NoUndef)
    }

    /// What is loaded never changes while the memory can be read.
    pub fn invariant(self) -> Self {
        self.marked(MdKind::InvariantLoad)
    }

    fn marked(mut self, kind: MdKind) -> Self {
        if !self.markers.contains(&kind) {
            self.markers.push(kind);
        }
        self
    }

    pub(super) fn access(&self, ctx: &Context, ty: Type) -> Access {
        let is_atomic = self.ordering != AtomicOrdering::NotAtomic;
        let by_size = ctx.store_size(ty).and_then(Align::new).filter(|_| is_atomic);
        Access {
            volatile: self.volatile,
            ordering: self.ordering,
            ..Access::plain(self.align.or(by_size).unwrap_or(ctx.align_of(ty)))
        }
    }

    /// The attachments for an access whose result has type `ty`.
    pub(super) fn attachments(&self, ctx: &Context, ty: Type) -> Result<MdSet, String> {
        if ty == Type::VOID && (self.range.is_some() || !self.markers.is_empty()) {
            return Err("only a load can promise something of its value".to_owned());
        }
        let mut list: Vec<(MdKind, Md)> = self.markers.iter().map(|&kind| (kind, tuple(ctx, []))).collect();
        list.extend(self.tag.map(|TypeTag(tag)| (MdKind::Tbaa, tag)));
        for (kind, scopes) in [(MdKind::AliasScope, &self.inside), (MdKind::NoAlias, &self.outside)] {
            if !scopes.is_empty() {
                list.push((
                    kind,
                    tuple(ctx, scopes.iter().map(|&AliasScope(scope)| MdOperand::Node(scope))),
                ));
            }
        }
        if let Some(range) = &self.range {
            list.extend(range_node(ctx, ty, range)?.map(|node| (MdKind::Range, node)));
        }
        if list.is_empty() {
            return Ok(MdSet::EMPTY);
        }
        Ok(ctx.md_set(list.into_iter().map(|(kind, node)| (kind.into(), node))))
    }
}

/// The `!range` for these values of `ty`; none if they are all its values.
fn range_node(ctx: &Context, ty: Type, range: &RangeInclusive<i128>) -> Result<Option<Md>, String> {
    let scalar = ctx.scalar_type(ty);
    let Some(width @ ..=128) = scalar.int_width() else {
        return Err(format!(
            "a range needs an integer of at most 128 bits, not {}",
            ctx.type_name(ty)
        ));
    };
    let (&first, &last) = (range.start(), range.end());
    let greatest = u128::MAX >> (128 - width);
    let least = i128::MIN >> (128 - width);
    let fits = |end: i128| end >= least && (end < 0 || end as u128 <= greatest);
    if first > last || !fits(first) || !fits(last) {
        return Err(format!(
            "{first}..={last} is no range of values of {}",
            ctx.type_name(scalar)
        ));
    }
    if last.abs_diff(first) >= greatest {
        return Ok(None);
    }
    let bounds = [first, last.wrapping_add(1)].map(|bound| MdOperand::Value(ctx.int(scalar, bound)));
    Ok(Some(tuple(ctx, bounds)))
}
