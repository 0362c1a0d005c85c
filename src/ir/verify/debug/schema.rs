//! The fields of each kind of debug node, and what may stand in them.

/// What may stand in a field. Where a node may, so may `null`, unless the field is [`Need::NotNull`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Holds {
    Number,
    String,
    Bool,
    /// A number, or words that start so, joined by `|`.
    Words(&'static str),
    /// A number, or one of these words.
    OneOf(&'static [&'static str]),
    Anything,
    Tuple,
    /// A tuple of these.
    ListOf(&'static Holds),
    /// A number, or a variable or an expression that gives one.
    Bound,
    /// A node of this kind.
    Kind(&'static str),
    Type,
    Scope,
    /// A subprogram or a lexical block.
    LocalScope,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Need {
    Optional,
    Required,
    NotNull,
}

/// What a kind of node can stand for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    /// A type is a scope too.
    Type,
    LocalScope,
    Scope,
    Other,
}

pub(super) struct Field {
    pub name: &'static str,
    pub holds: Holds,
    pub need: Need,
}

pub(super) struct Schema {
    pub kind: &'static str,
    pub role: Role,
    /// Fields with no names, as an expression has, are not listed.
    pub fields: &'static [Field],
}

macro_rules! schemas {
    ($($kind:ident $role:ident { $($name:literal $holds:expr $(=> $need:ident)?,)* })*) => {
        &[$(Schema {
            kind: stringify!($kind),
            role: Role::$role,
            fields: &[$(Field { name: $name, holds: $holds, need: schemas!(@need $($need)?) },)*],
        },)*]
    };
    (@need) => { Need::Optional };
    (@need $need:ident) => { Need::$need };
}

use Holds::{Anything, Bool, Bound, Kind, ListOf, LocalScope, Number, OneOf, Scope, String, Tuple, Type, Words};

const FILE: Holds = Kind("DIFile");
const FLAGS: Holds = Words("DIFlag");
const TAG: Holds = Words("DW_TAG_");
const ENCODING: Holds = Words("DW_ATE_");

#[rustfmt::skip]
const DERIVED_TAGS: Holds = OneOf(&[
    "DW_TAG_typedef", "DW_TAG_pointer_type", "DW_TAG_ptr_to_member_type", "DW_TAG_reference_type",
    "DW_TAG_rvalue_reference_type", "DW_TAG_const_type", "DW_TAG_immutable_type", "DW_TAG_volatile_type",
    "DW_TAG_restrict_type", "DW_TAG_atomic_type", "DW_TAG_LLVM_ptrauth_type", "DW_TAG_member", "DW_TAG_variable",
    "DW_TAG_inheritance", "DW_TAG_friend", "DW_TAG_set_type", "DW_TAG_template_alias",
]);

#[rustfmt::skip]
const COMPOSITE_TAGS: Holds = OneOf(&[
    "DW_TAG_array_type", "DW_TAG_structure_type", "DW_TAG_union_type", "DW_TAG_enumeration_type", "DW_TAG_class_type",
    "DW_TAG_variant_part", "DW_TAG_variant", "DW_TAG_namelist",
]);

#[rustfmt::skip]
pub(super) const SCHEMAS: &[Schema] = schemas! {
    DILocation Other {
        "line" Number, "column" Number, "scope" LocalScope => NotNull, "inlinedAt" Kind("DILocation"),
        "isImplicitCode" Bool, "atomGroup" Number, "atomRank" Number,
    }
    DILocalVariable Other {
        "name" String, "arg" Number, "scope" LocalScope => NotNull, "file" FILE, "line" Number, "type" Type,
        "flags" FLAGS, "align" Number, "annotations" Anything,
    }
    DILexicalBlock LocalScope { "scope" LocalScope => NotNull, "file" Anything, "line" Number, "column" Number, }
    DILexicalBlockFile LocalScope { "scope" LocalScope => NotNull, "file" Anything, "discriminator" Number => Required, }
    DISubprogram LocalScope {
        "name" String, "linkageName" String, "scope" Scope, "file" FILE, "line" Number, "type" Kind("DISubroutineType"),
        "scopeLine" Number, "flags" FLAGS, "spFlags" Words("DISPFlag"), "unit" Kind("DICompileUnit"),
        "retainedNodes" Tuple, "declaration" Kind("DISubprogram"), "templateParams" Tuple, "containingType" Type,
        "isLocal" Bool, "isDefinition" Bool, "isOptimized" Bool, "virtuality" Words("DW_VIRTUALITY_"),
        "virtualIndex" Number, "thisAdjustment" Number, "thrownTypes" ListOf(&Type), "annotations" Anything,
        "targetFuncName" String, "keyInstructions" Bool,
    }
    DIDerivedType Type {
        "tag" DERIVED_TAGS => Required, "name" String, "scope" Scope, "file" FILE, "line" Number,
        "baseType" Type => Required, "size" Anything, "align" Number, "offset" Anything, "flags" FLAGS,
        "extraData" Anything, "dwarfAddressSpace" Number, "annotations" Anything, "ptrAuthKey" Number,
        "ptrAuthIsAddressDiscriminated" Bool, "ptrAuthExtraDiscriminator" Number, "ptrAuthIsaPointer" Bool,
        "ptrAuthAuthenticatesNullValues" Bool,
    }
    DICompositeType Type {
        "tag" COMPOSITE_TAGS => Required, "name" String, "scope" Scope, "file" FILE, "line" Number, "baseType" Type,
        "size" Anything, "align" Number, "offset" Anything, "flags" FLAGS, "elements" Tuple,
        "runtimeLang" Words("DW_LANG_"), "enumKind" Words("DW_APPLE_ENUM_KIND_"), "vtableHolder" Type,
        "templateParams" Tuple, "identifier" String, "discriminator" Kind("DIDerivedType"), "dataLocation" Anything,
        "associated" Anything, "allocated" Anything, "rank" Anything, "annotations" Anything,
        "num_extra_inhabitants" Number, "specification" Anything, "bitStride" Anything,
    }
    DIBasicType Type {
        "tag" OneOf(&["DW_TAG_base_type", "DW_TAG_unspecified_type", "DW_TAG_string_type"]), "name" String,
        "size" Anything, "align" Number, "dataSize" Number, "encoding" ENCODING, "num_extra_inhabitants" Number,
        "flags" FLAGS,
    }
    DISubroutineType Type { "flags" FLAGS, "cc" Words("DW_CC_"), "types" ListOf(&Type) => Required, }
    DIStringType Type {
        "tag" TAG, "name" String, "stringLength" Anything, "stringLengthExpression" Anything,
        "stringLocationExpression" Anything, "size" Anything, "align" Number, "encoding" ENCODING,
    }
    DIFixedPointType Type {
        "tag" TAG, "name" String, "size" Anything, "align" Number, "encoding" ENCODING, "flags" FLAGS, "kind" Anything,
        "factor" Number, "numerator" Number, "denominator" Number,
    }
    DISubrangeType Type {
        "name" String, "file" Anything, "line" Number, "scope" Anything, "baseType" Type, "size" Anything,
        "align" Number, "flags" FLAGS, "lowerBound" Anything, "upperBound" Anything, "stride" Anything, "bias" Anything,
    }
    DISubrange Other { "count" Bound, "lowerBound" Bound, "upperBound" Bound, "stride" Bound, }
    DIGenericSubrange Other { "count" Bound, "lowerBound" Bound, "upperBound" Bound, "stride" Bound, }
    DIEnumerator Other { "name" String => Required, "value" Number => Required, "isUnsigned" Bool, }
    DIFile Scope {
        "filename" String => Required, "directory" String => Required,
        "checksumkind" OneOf(&["CSK_MD5", "CSK_SHA1", "CSK_SHA256"]), "checksum" String, "source" String,
    }
    DICompileUnit Scope {
        "language" Words("DW_LANG_"), "sourceLanguageName" Words("DW_LNAME_"), "sourceLanguageVersion" Number,
        "file" FILE => NotNull, "producer" String, "isOptimized" Bool, "flags" String, "runtimeVersion" Number,
        "splitDebugFilename" String,
        "emissionKind" OneOf(&["NoDebug", "FullDebug", "LineTablesOnly", "DebugDirectivesOnly"]),
        "enums" ListOf(&Kind("DICompositeType")), "retainedTypes" ListOf(&Scope),
        "globals" ListOf(&Kind("DIGlobalVariableExpression")), "imports" ListOf(&Kind("DIImportedEntity")),
        "macros" Tuple, "dwoId" Number,
        "splitDebugInlining" Bool, "debugInfoForProfiling" Bool,
        "nameTableKind" OneOf(&["Default", "GNU", "Apple", "None"]), "rangesBaseAddress" Bool, "sysroot" String,
        "sdk" String,
    }
    DICommonBlock Scope {
        "scope" Scope => Required, "declaration" Anything, "name" String, "file" Anything, "line" Number,
    }
    DINamespace Scope { "scope" Scope => Required, "name" String, "exportSymbols" Bool, }
    DIModule Scope {
        "scope" Anything => Required, "name" String => Required, "configMacros" String, "includePath" String,
        "apinotes" String, "file" Anything, "line" Number, "isDecl" Bool,
    }
    DIMacro Other { "type" Words("DW_MACINFO_") => Required, "line" Number, "name" String => Required, "value" String, }
    DIMacroFile Other { "type" Words("DW_MACINFO_"), "line" Number, "file" FILE => Required, "nodes" Tuple, }
    DITemplateTypeParameter Other { "name" String, "type" Type => Required, "defaulted" Bool, }
    DITemplateValueParameter Other {
        "tag" TAG, "name" String, "type" Type, "defaulted" Bool, "value" Anything => Required,
    }
    DIGlobalVariable Other {
        "name" String, "linkageName" String, "scope" Scope, "file" FILE, "line" Number, "type" Type, "isLocal" Bool,
        "isDefinition" Bool, "templateParams" Anything, "declaration" Kind("DIDerivedType"), "align" Number,
        "annotations" Anything,
    }
    DIGlobalVariableExpression Other {
        "var" Kind("DIGlobalVariable") => NotNull, "expr" Kind("DIExpression") => Required,
    }
    DILabel Other {
        "scope" LocalScope => NotNull, "name" String => Required, "file" FILE => Required, "line" Number => Required,
        "column" Number, "isArtificial" Bool, "coroSuspendIdx" Number,
    }
    DIObjCProperty Other {
        "name" String, "file" FILE, "line" Number, "setter" String, "getter" String, "attributes" Number, "type" Type,
    }
    DIImportedEntity Other {
        "tag" OneOf(&["DW_TAG_imported_module", "DW_TAG_imported_declaration"]) => Required, "scope" Scope => Required,
        "entity" Anything, "file" Anything, "line" Number, "name" String, "elements" Anything,
    }
    DIAssignID Other {}
    DIExpression Other {}
    DIArgList Other {}
};
