//! The stored form. Version 1 lacks [`Body::counts`], and is otherwise the same.
//!
//! postcard writes fields and variants by position, so these types are the format: a new variant goes last, and any
//! other change needs a new version. Keywords are stored as strings, so that the IR's enums are free to change.
//! Within the tables of types and of constants, an entry comes after those that it mentions.
//! The loader reads the types that lack `Deserialize` field by field.

use serde::{Deserialize, Serialize};

use crate::ir::Flags;

pub(super) type StringId = u32;
pub(super) type TypeId = u32;
pub(super) type AttrSetId = u32;
pub(super) type SignatureId = u32;
pub(super) type ConstantId = u32;
pub(super) type NodeId = u32;
pub(super) type AttachmentsId = u32;
pub(super) type SymbolId = u32;
/// The logarithm of an alignment.
pub(super) type Align = u8;

/// The flag that each stored bit stands for.
pub(super) const FLAGS: [Flags; 15] = [
    Flags::NUW,
    Flags::NSW,
    Flags::EXACT,
    Flags::DISJOINT,
    Flags::NNEG,
    Flags::SAMESIGN,
    Flags::NUSW,
    Flags::INBOUNDS,
    Flags::REASSOC,
    Flags::NNAN,
    Flags::NINF,
    Flags::NSZ,
    Flags::ARCP,
    Flags::CONTRACT,
    Flags::AFN,
];

/// An operand in a body is a number whose low bits are one of these tags.
pub(super) mod operand {
    pub const TAG_BITS: u32 = 2;
    /// An instruction, by how many others lie between it and the user.
    pub const EARLIER: u32 = 0;
    /// The user or an instruction after it, by its distance.
    pub const LATER: u32 = 1;
    pub const ARGUMENT: u32 = 2;
    pub const CONSTANT: u32 = 3;
}

#[derive(Default, Serialize)]
pub(super) struct Module<'a> {
    pub head: Head<'a>,
    pub nodes: Vec<Node>,
    pub tail: Tail<'a>,
}

/// The tables before the metadata.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Head<'a> {
    pub triple: &'a str,
    pub layout: &'a str,
    #[serde(borrow)]
    pub strings: Vec<&'a [u8]>,
    pub types: Vec<Type>,
    pub attr_sets: Vec<Vec<Attribute<'a>>>,
    pub signatures: Vec<Signature>,
    pub symbols: Vec<Symbol<'a>>,
    pub constants: Vec<Constant<'a>>,
}

/// The tables after the metadata.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Tail<'a> {
    pub attachments: Vec<Vec<(StringId, NodeId)>>,
    pub shapes: Vec<Shape>,
    pub source_filename: Option<StringId>,
    pub assembly: Vec<StringId>,
    pub comdats: Vec<(StringId, StringId)>,
    pub named_metadata: Vec<(StringId, Vec<NodeId>)>,
    /// Each is a [`Body`], encoded apart so that they can be decoded on several threads.
    #[serde(borrow)]
    pub bodies: Vec<&'a [u8]>,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Type {
    Void,
    Label,
    Token,
    Metadata,
    Int(u32),
    Float(StringId),
    Ptr(u32),
    Vector {
        element: TypeId,
        lanes: u32,
        scalable: bool,
    },
    Array {
        element: TypeId,
        len: u64,
    },
    Struct {
        name: Option<StringId>,
        fields: Vec<TypeId>,
        packed: bool,
    },
    OpaqueStruct(StringId),
    Function {
        ret: TypeId,
        params: Vec<TypeId>,
        variadic: bool,
    },
    Target(StringId),
}

#[derive(Serialize, Deserialize)]
pub(super) enum Attribute<'a> {
    Flag(StringId),
    Typed(StringId, TypeId),
    Align(Align),
    Dereferenceable(u64),
    DereferenceableOrNull(u64),
    /// For each kind of memory, whether it is read and whether it is written.
    Memory(Vec<(StringId, bool, bool)>),
    NoCapture,
    /// Its bounds as little-endian bytes.
    Range(TypeId, Vec<u8>, Vec<u8>),
    Other(&'a str),
    Pair(&'a str, &'a str),
}

#[derive(Serialize, Deserialize)]
pub(super) struct Signature {
    pub ty: TypeId,
    pub convention: StringId,
    pub attrs: AttrSetId,
    pub ret_attrs: AttrSetId,
    pub param_attrs: Vec<AttrSetId>,
    pub bundles: Vec<(StringId, u32)>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Symbol<'a> {
    pub name: &'a str,
    pub kind: SymbolKind,
    pub linkage: StringId,
    pub visibility: StringId,
    pub dso_local: bool,
    pub dll_storage: Option<StringId>,
    pub thread_local: Option<StringId>,
    pub unnamed_addr: Option<StringId>,
    pub address_space: u32,
    pub align: Option<Align>,
    pub section: Option<StringId>,
    pub partition: Option<StringId>,
    pub comdat: Option<StringId>,
    pub properties: Vec<StringId>,
    pub metadata: AttachmentsId,
}

#[derive(Serialize, Deserialize)]
pub(super) enum SymbolKind {
    Function {
        signature: SignatureId,
        personality: Option<ConstantId>,
        prefix: Option<ConstantId>,
        prologue: Option<ConstantId>,
        gc: Option<StringId>,
    },
    Variable {
        ty: TypeId,
        init: Option<ConstantId>,
        constant: bool,
        externally_initialized: bool,
        attrs: AttrSetId,
    },
    Alias(TypeId, ConstantId),
    IFunc(TypeId, ConstantId),
}

#[derive(Serialize, Deserialize)]
pub(super) enum Constant<'a> {
    Global(SymbolId),
    Int(TypeId, i128),
    WideInt(TypeId, &'a [u8]),
    Float(TypeId, u128),
    Zero(TypeId),
    Undef(TypeId),
    Poison(TypeId),
    Aggregate(TypeId, Vec<ConstantId>),
    Bytes(&'a [u8]),
    Expr {
        op: Op,
        flags: u16,
        ty: TypeId,
        operands: Vec<ConstantId>,
    },
    BlockAddress(SymbolId, StringId),
    InlineAsm {
        template: StringId,
        constraints: StringId,
        side_effects: bool,
        align_stack: bool,
        intel: bool,
        unwinds: bool,
    },
    Metadata(NodeOperand),
}

#[derive(Serialize)]
pub(super) struct Node {
    pub distinct: bool,
    pub kind: StringId,
    pub fields: Vec<(StringId, NodeOperand)>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) enum NodeOperand {
    Null,
    Node(NodeId),
    String(StringId),
    Value(ConstantId),
    Number(u32),
    Text(StringId),
}

/// All that many instructions have in common. A body names it by its index.
#[derive(Serialize, Deserialize)]
pub(super) struct Shape {
    pub op: Op,
    pub flags: u16,
    pub ty: TypeId,
    pub metadata: AttachmentsId,
    pub operand_count: u32,
    pub succ_count: u32,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Access {
    pub align: Align,
    pub volatile: bool,
    pub ordering: StringId,
    pub scope: StringId,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) enum Op {
    Binary(StringId),
    FNeg,
    Freeze,
    Cast(StringId),
    ICmp(StringId),
    FCmp(StringId),
    Select,
    PtrAdd {
        scale: u32,
    },
    Alloca {
        ty: TypeId,
        align: Align,
        kind: StringId,
    },
    Load(Access),
    Store(Access),
    AtomicRmw(StringId, Access),
    CmpXchg {
        access: Access,
        failure: StringId,
        weak: bool,
    },
    Fence {
        ordering: StringId,
        scope: StringId,
    },
    ExtractElement,
    InsertElement,
    ShuffleVector,
    ExtractValue,
    InsertValue,
    Call(SignatureId, StringId),
    VaArg,
    Phi,
    LandingPad {
        cleanup: bool,
    },
    Return,
    Jump,
    Branch,
    Switch,
    IndirectBr,
    Invoke(SignatureId),
    CallBr(SignatureId),
    Resume,
    Unreachable,
    Opaque {
        template: StringId,
        is_pad: bool,
        is_terminator: bool,
    },
}

/// Blocks and instructions are numbered in the order of the text.
#[derive(Default, Serialize)]
pub(super) struct Body<'a> {
    pub symbol: SymbolId,
    pub arg_names: Vec<&'a str>,
    /// The name of each block, and the label under which its address is taken.
    pub blocks: Vec<(&'a str, Option<StringId>)>,
    /// How many instructions and how many edges the code holds, so that it can be loaded in one sweep.
    pub counts: (u32, u32),
    /// For each instruction its shape, its [operands](operand) and its successors. A terminator ends its block.
    /// A phi lists its operands in the order in which the edges come in this list.
    pub code: Vec<u32>,
    /// These two have an entry for each instruction, or none at all.
    pub inst_names: Vec<&'a str>,
    pub locations: Vec<Option<NodeId>>,
    pub records: Vec<Record>,
}

/// A debug record. Its values are [operands](operand), as the instruction after it would store them.
#[derive(Serialize, Deserialize)]
pub(super) struct Record {
    pub before: u32,
    pub kind: RecordKind,
    pub values: RecordValues,
    pub variable: NodeId,
    pub expression: Option<NodeId>,
    pub location: NodeId,
}

#[derive(Serialize, Deserialize)]
pub(super) enum RecordKind {
    Value,
    Declare,
    DeclareValue,
    Assign {
        id: NodeId,
        address: Option<u32>,
        address_expression: NodeId,
    },
    Label,
}

#[derive(Serialize, Deserialize)]
pub(super) enum RecordValues {
    Empty,
    Single(u32),
    List(Vec<u32>),
}
