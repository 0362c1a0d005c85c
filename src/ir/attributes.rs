//! Attributes of functions, parameters and results: interned sets, decoded where passes use them and text otherwise.

use smallvec::SmallVec;

use super::langref::{AttributeRole, attribute_role};
use super::{Align, Context, FunctionRules, Type, Value};

keywords! {
    /// An attribute without arguments that passes know. Any other is an [`Attribute::Other`].
    #[non_exhaustive]
    pub enum Attr {
        AlwaysInline = "alwaysinline", Builtin = "builtin", Cold = "cold", Convergent = "convergent", Hot = "hot",
        InlineHint = "inlinehint", MinSize = "minsize", MustProgress = "mustprogress", Naked = "naked",
        NoBuiltin = "nobuiltin", NoCallback = "nocallback", NoDuplicate = "noduplicate", NoFree = "nofree",
        NoImplicitFloat = "noimplicitfloat", NoInline = "noinline", NoMerge = "nomerge", NoRecurse = "norecurse",
        NoReturn = "noreturn", NoSync = "nosync", NoUnwind = "nounwind", NullPointerIsValid = "null_pointer_is_valid",
        OptNone = "optnone", OptSize = "optsize", PresplitCoroutine = "presplitcoroutine",
        ReturnsTwice = "returns_twice", Speculatable = "speculatable", StrictFp = "strictfp", WillReturn = "willreturn",
        DeadOnReturn = "dead_on_return", DeadOnUnwind = "dead_on_unwind", ImmArg = "immarg", InReg = "inreg",
        Nest = "nest", NoAlias = "noalias", NonNull = "nonnull", NoUndef = "noundef", ReadNone = "readnone",
        ReadOnly = "readonly", Returned = "returned", SignExt = "signext", SwiftError = "swifterror",
        Writable = "writable", WriteOnly = "writeonly", ZeroExt = "zeroext",
    }
}

keywords! {
    /// An attribute whose argument is a type.
    #[non_exhaustive]
    pub enum TypeAttr {
        ByVal = "byval", ByRef = "byref", StructRet = "sret", InAlloca = "inalloca", Preallocated = "preallocated",
        ElementType = "elementtype",
    }
}

bitflags::bitflags! {
    /// Whether something may read memory, and whether it may write it.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct ModRef: u8 {
        /// It may read.
        const READ = 1;
        /// It may write.
        const WRITE = 2;
    }
}

impl ModRef {
    /// Whether it may read.
    #[inline]
    pub fn reads(self) -> bool {
        self.contains(Self::READ)
    }

    /// Whether it may write.
    #[inline]
    pub fn writes(self) -> bool {
        self.contains(Self::WRITE)
    }
}

keywords! {
    /// A kind of memory that `memory(..)` speaks of.
    #[non_exhaustive]
    pub enum MemoryKind {
        Argument = "argmem", Inaccessible = "inaccessiblemem", Errno = "errnomem",
        Target0 = "target_mem0", Target1 = "target_mem1",
        /// It has no keyword in the text, where it is the default.
        Other = "other",
    }
}

/// What a function may do to each kind of memory. `&` combines two promises, and `|` two behaviours.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MemoryEffects(u16);

impl MemoryEffects {
    /// Touches nothing.
    pub const NONE: Self = Self(0);
    /// May do anything.
    pub const ANY: Self = Self::everywhere(ModRef::all());

    /// The same access to every kind.
    pub const fn everywhere(access: ModRef) -> Self {
        Self(0x555 * access.bits() as u16)
    }

    /// Access to one kind alone.
    pub const fn only(kind: MemoryKind, access: ModRef) -> Self {
        Self::NONE.with(kind, access)
    }

    /// These effects, with the access to `kind` replaced.
    pub const fn with(self, kind: MemoryKind, access: ModRef) -> Self {
        let shift = 2 * kind as u16;
        Self(self.0 & !(3 << shift) | (access.bits() as u16) << shift)
    }

    /// The access to one kind.
    #[inline]
    pub fn get(self, kind: MemoryKind) -> ModRef {
        ModRef::from_bits_truncate((self.0 >> (2 * kind as u16)) as u8)
    }

    /// The access to memory of any kind.
    #[inline]
    pub fn overall(self) -> ModRef {
        ModRef::from_bits_truncate(u8::from(self.0 & 0x555 != 0) | u8::from(self.0 & 0xaaa != 0) << 1)
    }
}

impl std::ops::BitAnd for MemoryEffects {
    type Output = Self;
    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl std::ops::BitOr for MemoryEffects {
    type Output = Self;
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// One attribute.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Attribute {
    /// One without arguments.
    Flag(Attr),
    /// One whose argument is a type.
    Typed(TypeAttr, Type),
    /// `align N`.
    Align(Align),
    /// `dereferenceable(N)`.
    Dereferenceable(u64),
    /// `dereferenceable_or_null(N)`.
    DereferenceableOrNull(u64),
    /// `memory(..)`.
    Memory(MemoryEffects),
    /// `captures(none)`. Weaker forms of `captures` are [`Self::Other`].
    NoCapture,
    /// `range(ty low, high)`: two integer constants, the first included and the second not. It may wrap.
    Range(Value, Value),
    /// Any other, as LLVM 22 spells it in an attribute group or on a parameter: `uwtable(sync)`, `allocsize(0)`.
    Other(Box<str>),
    /// `"key"="value"`, or `"key"` where the value is empty. Both are as they stand between the quotes.
    Pair(Box<str>, Box<str>),
}

impl Attribute {
    /// A set has one attribute for each key, and is sorted by it.
    fn key(&self) -> (u8, u8, &str) {
        match self {
            Self::Flag(flag) => (0, *flag as u8, ""),
            Self::Typed(kind, _) => (1, *kind as u8, ""),
            Self::Align(_) => (2, 0, ""),
            Self::Dereferenceable(_) => (3, 0, ""),
            Self::DereferenceableOrNull(_) => (4, 0, ""),
            Self::Memory(_) => (5, 0, ""),
            Self::Range(..) => (6, 0, ""),
            Self::NoCapture | Self::Other(_) => (7, 0, self.keyword()),
            Self::Pair(key, _) => (8, 0, key),
        }
    }

    /// Its keyword, or the key of a pair.
    pub fn keyword(&self) -> &str {
        match self {
            Self::Flag(flag) => flag.keyword(),
            Self::Typed(kind, _) => kind.keyword(),
            Self::Align(_) => "align",
            Self::Dereferenceable(_) => "dereferenceable",
            Self::DereferenceableOrNull(_) => "dereferenceable_or_null",
            Self::Memory(_) => "memory",
            Self::Range(..) => "range",
            Self::NoCapture => "captures",
            Self::Other(text) => text.split(['(', '=']).next().unwrap_or(text),
            Self::Pair(key, _) => key,
        }
    }

    /// Whether this says how a value is passed, so that dropping it would change the program.
    pub fn is_abi(&self) -> bool {
        attribute_role(self.keyword()) == AttributeRole::Abi
    }

    /// Whether this only promises or hints, so that it can be dropped.
    pub(super) fn is_promise(&self) -> bool {
        attribute_role(self.keyword()) == AttributeRole::Promise
    }

    /// The rules that it puts a function under.
    fn rules(&self) -> FunctionRules {
        let is_default = matches!(self, Self::Pair(_, value) if matches!(&**value, "false" | "ieee" | "ieee,ieee"));
        match attribute_role(self.keyword()) {
            AttributeRole::Rule(rule) if !is_default => rule,
            _ => FunctionRules::empty(),
        }
    }
}

impl From<Attr> for Attribute {
    fn from(flag: Attr) -> Self {
        Self::Flag(flag)
    }
}

/// An interned set of attributes; see [`Context::attrs`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct AttrSet(u32);

impl AttrSet {
    /// No attributes.
    pub const EMPTY: Self = Self(0);
}

/// The contents of an [`AttrSet`].
#[derive(Clone, Debug)]
pub struct Attributes {
    list: Box<[Attribute]>,
    flags: u64,
    memory: MemoryEffects,
    no_capture: bool,
    rules: FunctionRules,
    has_typed: bool,
}

impl Attributes {
    fn new(list: Box<[Attribute]>) -> Self {
        let mut decoded = Self {
            flags: 0,
            memory: MemoryEffects::ANY,
            no_capture: false,
            rules: list.iter().map(Attribute::rules).collect(),
            has_typed: list.iter().any(|attribute| matches!(attribute, Attribute::Typed(..))),
            list,
        };
        for attribute in &decoded.list {
            match *attribute {
                Attribute::Flag(flag) => decoded.flags |= 1 << flag as u32,
                Attribute::Memory(memory) => decoded.memory = memory,
                Attribute::NoCapture => decoded.no_capture = true,
                _ => {}
            }
        }
        decoded
    }

    /// All of them, in a fixed order.
    pub fn list(&self) -> &[Attribute] {
        &self.list
    }

    /// Whether `flag` is there.
    #[inline]
    pub fn has(&self, flag: Attr) -> bool {
        self.flags >> flag as u32 & 1 != 0
    }

    /// What `memory(..)` allows; anything where it is absent.
    #[inline]
    pub fn memory(&self) -> MemoryEffects {
        self.memory
    }

    /// The rules that a function with these attributes lives under.
    #[inline]
    pub fn rules(&self) -> FunctionRules {
        self.rules
    }

    /// Whether `captures(none)` is there.
    #[inline]
    pub fn no_capture(&self) -> bool {
        self.no_capture
    }

    /// The type of `byval`, `sret` or one of their kin.
    #[inline]
    pub fn typed(&self, kind: TypeAttr) -> Option<Type> {
        if !self.has_typed {
            return None;
        }
        self.list.iter().find_map(|a| {
            if let Attribute::Typed(k, ty) = *a {
                (k == kind).then_some(ty)
            } else {
                None
            }
        })
    }

    /// The promised alignment.
    pub fn align(&self) -> Option<Align> {
        self.list.iter().find_map(|a| {
            if let Attribute::Align(align) = *a {
                Some(align)
            } else {
                None
            }
        })
    }

    /// How many bytes are promised to be readable.
    pub fn dereferenceable(&self) -> u64 {
        self.list
            .iter()
            .find_map(|a| {
                if let Attribute::Dereferenceable(n) = *a {
                    Some(n)
                } else {
                    None
                }
            })
            .unwrap_or(0)
    }

    /// How many bytes are promised to be readable unless the pointer is null.
    pub fn dereferenceable_or_null(&self) -> u64 {
        let bytes = |a: &Attribute| {
            if let Attribute::DereferenceableOrNull(n) = *a {
                Some(n)
            } else {
                None
            }
        };
        self.list.iter().find_map(bytes).unwrap_or(0)
    }

    /// The promised range, as in [`Attribute::Range`].
    pub fn range(&self) -> Option<(Value, Value)> {
        self.list.iter().find_map(|a| {
            if let Attribute::Range(low, high) = *a {
                Some((low, high))
            } else {
                None
            }
        })
    }

    /// The value of `"key"="value"`.
    pub fn pair(&self, key: &str) -> Option<&str> {
        self.list.iter().find_map(|a| {
            if let Attribute::Pair(k, v) = a {
                (**k == *key).then_some(&**v)
            } else {
                None
            }
        })
    }

    /// The whole text of the [`Attribute::Other`] that has this keyword.
    pub fn other(&self, keyword: &str) -> Option<&str> {
        self.list.iter().find_map(|a| match a {
            Attribute::Other(text) if a.keyword() == keyword => Some(&**text),
            _ => None,
        })
    }
}

/// What the function attributes of one or more signatures come to together.
#[derive(Clone, Copy, Debug)]
pub(super) struct CallPromises {
    flags: u64,
    pub memory: MemoryEffects,
    pub rules: FunctionRules,
}

impl CallPromises {
    pub fn of(attrs: &Attributes) -> Self {
        Self {
            flags: attrs.flags,
            memory: attrs.memory,
            rules: attrs.rules,
        }
    }

    /// These promises of a call site, with those that its callee is `declared` with. Rules are the callee's alone.
    #[inline]
    pub fn with(self, declared: Self) -> Self {
        Self {
            flags: self.flags | declared.flags,
            memory: self.memory & declared.memory,
            rules: declared.rules,
        }
    }

    #[inline]
    pub fn has(self, flag: Attr) -> bool {
        self.flags >> flag as u32 & 1 != 0
    }

    /// What a call whose callee is not known has from it.
    pub const NONE: Self = Self {
        flags: 0,
        memory: MemoryEffects::ANY,
        rules: FunctionRules::empty(),
    };
}

impl Context {
    /// The contents of a set.
    #[inline]
    pub fn attrs(&self, set: AttrSet) -> &Attributes {
        self.attributes.get(set.0)
    }

    /// The set of these attributes. Of two of one kind, the later counts.
    pub fn attr_set(&self, attributes: impl IntoIterator<Item = Attribute>) -> AttrSet {
        let list: SmallVec<[Attribute; 8]> = attributes.into_iter().collect();
        self.intern_attributes(list.iter().collect())
    }

    /// The set mostly exists already, so its texts are copied only where it does not.
    fn intern_attributes(&self, mut list: SmallVec<[&Attribute; 24]>) -> AttrSet {
        list.reverse();
        list.sort_by(|a, b| a.key().cmp(&b.key()));
        list.dedup_by(|a, b| a.key() == b.key());
        let decode = || {
            let decoded = Attributes::new(list.iter().copied().cloned().collect());
            if decoded.has(Attr::ReturnsTwice) {
                self.returns_twice.get_or_init(|| ());
            }
            decoded
        };
        let matches = |entry: &Attributes| entry.list.iter().eq(list.iter().copied());
        AttrSet(self.attributes.intern(&*list, matches, decode))
    }

    /// False if no function or call of the module can return twice.
    pub(super) fn mentions_returns_twice(&self) -> bool {
        self.returns_twice.get().is_some()
    }

    /// `set` with these attributes added, each replacing any of its kind.
    pub fn attrs_with(&self, set: AttrSet, added: impl IntoIterator<Item = Attribute>) -> AttrSet {
        let added: SmallVec<[Attribute; 8]> = added.into_iter().collect();
        self.intern_attributes(self.attrs(set).list.iter().chain(&added).collect())
    }

    /// `set` with only the attributes that `keep` accepts.
    pub fn attrs_retaining(&self, set: AttrSet, keep: impl Fn(&Attribute) -> bool) -> AttrSet {
        let list = &self.attrs(set).list;
        if list.iter().all(&keep) {
            set
        } else {
            self.intern_attributes(list.iter().filter(|a| keep(a)).collect())
        }
    }

    /// What holds for a call that stands for two; none if they differ in something that cannot be dropped.
    pub(super) fn merge_attrs(&self, first: AttrSet, second: AttrSet) -> Option<AttrSet> {
        if first == second {
            return Some(first);
        }
        let (a, b) = (self.attrs(first), self.attrs(second));
        let shared = |attribute: &Attribute| a.list.contains(attribute) && b.list.contains(attribute);
        let binding = |attribute: &Attribute| match attribute {
            Attribute::Align(_) => a.typed(TypeAttr::ByVal).is_some(),
            _ => !attribute.is_promise(),
        };
        let mergeable = a
            .list
            .iter()
            .chain(&b.list)
            .all(|attribute| shared(attribute) || !binding(attribute));
        mergeable.then(|| self.attrs_retaining(first, shared))
    }
}
