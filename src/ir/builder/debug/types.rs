//! The source's types, as a debugger shows them. Sizes and offsets are in bytes.

use super::Node;
use crate::ir::{Context, Md, MdOperand, Type};

keywords! {
    /// How the bits of a basic type are read.
    #[non_exhaustive]
    pub enum Encoding {
        Signed = "DW_ATE_signed", Unsigned = "DW_ATE_unsigned", Float = "DW_ATE_float", Boolean = "DW_ATE_boolean",
        SignedChar = "DW_ATE_signed_char", UnsignedChar = "DW_ATE_unsigned_char", Unicode = "DW_ATE_UTF",
    }
}

/// A type of the source language.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct DebugType {
    pub(super) node: Md,
    size: u64,
}

#[derive(Clone, Debug)]
struct Field {
    name: String,
    offset: u64,
    ty: DebugType,
}

/// The fields of a structure, a union or a variant.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Fields {
    list: Vec<Field>,
}

impl Fields {
    /// No fields.
    pub fn new() -> Self {
        Self::default()
    }

    /// A name and a type for each field of an IR structure, at that field's offset.
    pub fn of(ctx: &Context, structure: Type, fields: &[(&str, DebugType)]) -> Self {
        let placed = fields.iter().zip(ctx.field_offsets(structure));
        placed.fold(Self::new(), |all, (&(name, ty), &offset)| all.field(name, offset, ty))
    }

    /// Adds a field at an offset from the start of the whole type.
    pub fn field(mut self, name: &str, offset: u64, ty: DebugType) -> Self {
        self.list.push(Field {
            name: name.to_owned(),
            offset,
            ty,
        });
        self
    }

    /// A composite type with these as its members.
    fn composite<'c>(&self, ctx: &'c Context, whole: Md, tag: &str, name: &str, size: u64) -> Node<'c> {
        let members = self
            .list
            .iter()
            .map(|field| Some(member(ctx, whole, &field.name, field.offset, field.ty).add()));
        composite(ctx, tag, name, size).list("elements", members)
    }
}

/// One form of a tagged union.
#[derive(Clone, Debug)]
pub struct Variant {
    name: String,
    tag: Option<u64>,
    fields: Fields,
}

impl Variant {
    /// The form that a value has when its tag is `tag`; with `None`, when it is no other form's.
    pub fn new(name: &str, tag: impl Into<Option<u64>>, fields: Fields) -> Self {
        Self {
            name: name.to_owned(),
            tag: tag.into(),
            fields,
        }
    }
}

fn composite<'c>(ctx: &'c Context, tag: &str, name: &str, size: u64) -> Node<'c> {
    let node = Node::new(ctx, "DICompositeType").word("tag", tag);
    let named = if name.is_empty() {
        node
    } else {
        node.string("name", name)
    };
    named.bytes("size", size)
}

fn member<'c>(ctx: &'c Context, whole: Md, name: &str, offset: u64, ty: DebugType) -> Node<'c> {
    Node::new(ctx, "DIDerivedType")
        .word("tag", "DW_TAG_member")
        .string("name", name)
        .node("scope", whole)
        .node("baseType", ty.node)
        .bytes("size", ty.size)
        .bytes("offset", offset)
}

impl DebugType {
    /// A number, a character or a truth value.
    pub fn basic(ctx: &Context, name: &str, size: u64, encoding: Encoding) -> Self {
        let node = Node::new(ctx, "DIBasicType").string("name", name).bytes("size", size);
        Self {
            node: node.word("encoding", encoding.keyword()).add(),
            size,
        }
    }

    /// A pointer to a type, or with `None` to anything.
    pub fn pointer(ctx: &Context, pointee: impl Into<Option<DebugType>>) -> Self {
        let size = u64::from(ctx.layout().pointer_width(0) / 8);
        let node = Node::new(ctx, "DIDerivedType")
            .word("tag", "DW_TAG_pointer_type")
            .node("baseType", pointee.into().map(|pointee| pointee.node))
            .bytes("size", size);
        Self { node: node.add(), size }
    }

    /// An array of `len` elements.
    pub fn array(ctx: &Context, element: DebugType, len: u64) -> Self {
        let size = element.size.saturating_mul(len);
        let bounds = Node::new(ctx, "DISubrange").number("count", len.into()).add();
        let node = composite(ctx, "DW_TAG_array_type", "", size).node("baseType", element.node);
        Self {
            node: node.list("elements", [Some(bounds)]).add(),
            size,
        }
    }

    /// The type of a function, for a pointer to point to.
    pub fn function(ctx: &Context, result: Option<DebugType>, params: &[DebugType]) -> Self {
        let types = [result].into_iter().chain(params.iter().copied().map(Some));
        let node = Node::new(ctx, "DISubroutineType").list("types", types.map(|ty| ty.map(|ty| ty.node)));
        Self {
            node: node.add(),
            size: 0,
        }
    }

    /// Another name for a type.
    pub fn alias(ctx: &Context, name: &str, ty: DebugType) -> Self {
        let node = Node::new(ctx, "DIDerivedType")
            .word("tag", "DW_TAG_typedef")
            .string("name", name);
        Self {
            node: node.node("baseType", ty.node).add(),
            ..ty
        }
    }

    /// An integer type whose values have names.
    pub fn enumeration(ctx: &Context, name: &str, integer: DebugType, values: &[(&str, i64)]) -> Self {
        let enumerator = |&(name, value): &(&str, i64)| {
            Some(
                Node::new(ctx, "DIEnumerator")
                    .string("name", name)
                    .number("value", value.into())
                    .add(),
            )
        };
        let node = composite(ctx, "DW_TAG_enumeration_type", name, integer.size).node("baseType", integer.node);
        Self {
            node: node.list("elements", values.iter().map(enumerator)).add(),
            ..integer
        }
    }

    /// A structure. For one that points to itself, use a [`ForwardType`].
    pub fn structure(ctx: &Context, name: &str, size: u64, fields: &Fields) -> Self {
        ForwardType::new(ctx, size).structure(ctx, name, fields)
    }

    /// A union with no tag.
    pub fn union(ctx: &Context, name: &str, size: u64, fields: &Fields) -> Self {
        ForwardType::new(ctx, size).union(ctx, name, fields)
    }

    /// A union whose form is told by an unsigned integer of type `tag`, at `tag_offset`. A debugger shows only that form.
    pub fn tagged_union(
        ctx: &Context,
        name: &str,
        size: u64,
        tag_offset: u64,
        tag: DebugType,
        variants: &[Variant],
    ) -> Self {
        ForwardType::new(ctx, size).tagged_union(ctx, name, tag_offset, tag, variants)
    }

    /// The size in bytes.
    pub fn size(self) -> u64 {
        self.size
    }
}

/// A type that is named before it is defined, so that its fields can point to it.
#[derive(Debug)]
#[must_use = "the module is not valid until the type is defined"]
pub struct ForwardType {
    ty: DebugType,
}

impl ForwardType {
    /// A type of this size, whose fields come later.
    pub fn new(ctx: &Context, size: u64) -> Self {
        Self {
            ty: DebugType {
                node: ctx.reserve_md(),
                size,
            },
        }
    }

    /// The type, to use before it is defined.
    pub fn ty(&self) -> DebugType {
        self.ty
    }

    /// Defines it as [`DebugType::structure`] does.
    pub fn structure(self, ctx: &Context, name: &str, fields: &Fields) -> DebugType {
        let node = fields.composite(ctx, self.ty.node, "DW_TAG_structure_type", name, self.ty.size);
        self.define(node)
    }

    /// Defines it as [`DebugType::union`] does.
    pub fn union(self, ctx: &Context, name: &str, fields: &Fields) -> DebugType {
        let node = fields.composite(ctx, self.ty.node, "DW_TAG_union_type", name, self.ty.size);
        self.define(node)
    }

    /// Defines it as [`DebugType::tagged_union`] does.
    pub fn tagged_union(
        self,
        ctx: &Context,
        name: &str,
        tag_offset: u64,
        tag: DebugType,
        variants: &[Variant],
    ) -> DebugType {
        // DWARF has a structure that holds one variant part, whose members each cover the whole value.
        let DebugType { node: whole, size } = self.ty;
        let part = ForwardType::new(ctx, size);
        let members = variants.iter().map(|variant| {
            let form = DebugType::structure(ctx, &variant.name, size, &variant.fields);
            let node = member(ctx, part.ty.node, &variant.name, 0, form);
            Some(match variant.tag {
                Some(value) => node
                    .field("extraData", MdOperand::Value(ctx.int(Type::I64, value.into())))
                    .add(),
                None => node.add(),
            })
        });
        let discriminator = member(ctx, whole, "tag", tag_offset, tag)
            .word("flags", "DIFlagArtificial")
            .add();
        let contents = composite(ctx, "DW_TAG_variant_part", "", size)
            .node("scope", whole)
            .list("elements", members)
            .node("discriminator", discriminator);
        let part = part.define(contents);
        self.define(composite(ctx, "DW_TAG_structure_type", name, size).list("elements", [Some(part.node)]))
    }

    fn define(self, node: Node<'_>) -> DebugType {
        node.ctx.define_md(self.ty.node, node.contents(true));
        self.ty
    }
}
