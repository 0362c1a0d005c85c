//! The `llvm.*` functions that passes know by name. Any other is an ordinary declaration with attributes.

use std::sync::Mutex;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::intern::lock;
use super::{
    Attr, Attribute, Context, FunctionDecl, Global, MemoryEffects, MemoryKind, ModRef, Signature, Type, TypeData,
};

keywords! {
    /// A known intrinsic. Its keyword is its name between `llvm.` and the suffixes for types.
    #[non_exhaustive]
    pub enum Intrinsic {
        Abs = "abs", SMax = "smax", SMin = "smin", UMax = "umax", UMin = "umin", SCmp = "scmp", UCmp = "ucmp",
        BSwap = "bswap", BitReverse = "bitreverse", CtPop = "ctpop", Ctlz = "ctlz", Cttz = "cttz",
        FShl = "fshl", FShr = "fshr",
        SAddWithOverflow = "sadd.with.overflow", UAddWithOverflow = "uadd.with.overflow",
        SSubWithOverflow = "ssub.with.overflow", USubWithOverflow = "usub.with.overflow",
        SMulWithOverflow = "smul.with.overflow", UMulWithOverflow = "umul.with.overflow",
        SAddSat = "sadd.sat", UAddSat = "uadd.sat", SSubSat = "ssub.sat", USubSat = "usub.sat",
        FAbs = "fabs", CopySign = "copysign", Sqrt = "sqrt", Fma = "fma", FMulAdd = "fmuladd",
        Floor = "floor", Ceil = "ceil", Trunc = "trunc", Rint = "rint", NearbyInt = "nearbyint",
        Round = "round", RoundEven = "roundeven",
        MinNum = "minnum", MaxNum = "maxnum", Minimum = "minimum", Maximum = "maximum",
        FpToSiSat = "fptosi.sat", FpToUiSat = "fptoui.sat", IsFpClass = "is.fpclass",
        PtrMask = "ptrmask", ThreadLocalAddress = "threadlocal.address", ObjectSize = "objectsize",
        Expect = "expect", ExpectWithProbability = "expect.with.probability", IsConstant = "is.constant",
        MemCpy = "memcpy", MemCpyInline = "memcpy.inline", MemMove = "memmove",
        MemSet = "memset", MemSetInline = "memset.inline",
        LifetimeStart = "lifetime.start", LifetimeEnd = "lifetime.end",
        InvariantStart = "invariant.start", InvariantEnd = "invariant.end",
        Assume = "assume", NoAliasScopeDecl = "experimental.noalias.scope.decl",
        SideEffect = "sideeffect", DoNothing = "donothing", Prefetch = "prefetch",
        Trap = "trap", DebugTrap = "debugtrap", UbsanTrap = "ubsantrap",
        VaStart = "va_start", VaEnd = "va_end", VaCopy = "va_copy",
        StackSave = "stacksave", StackRestore = "stackrestore", EhTypeIdFor = "eh.typeid.for",
    }
}

/// What kind of thing an intrinsic does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum IntrinsicClass {
    /// It computes a value from its arguments, and cannot fault.
    Arithmetic,
    /// It asks the optimiser something, or hints at a value. It touches no memory.
    Query,
    /// It copies or fills memory: `(destination, source or byte, size, volatile)`.
    Transfer,
    /// It tells the optimiser something about its place, and makes no code.
    Marker,
    /// It acts on the machine or the frame, at its place.
    Action,
}

impl Intrinsic {
    /// What kind of thing it does.
    #[inline]
    #[rustfmt::skip]
    pub fn class(self) -> IntrinsicClass {
        use Intrinsic::*;
        match self {
            Abs | SMax | SMin | UMax | UMin | SCmp | UCmp | BSwap | BitReverse | CtPop | Ctlz | Cttz | FShl | FShr
            | SAddWithOverflow | UAddWithOverflow | SSubWithOverflow | USubWithOverflow | SMulWithOverflow
            | UMulWithOverflow | SAddSat | UAddSat | SSubSat | USubSat | FAbs | CopySign | Sqrt | Fma | FMulAdd | Floor
            | Ceil | Trunc | Rint | NearbyInt | Round | RoundEven | MinNum | MaxNum | Minimum | Maximum | FpToSiSat
            | FpToUiSat | IsFpClass | PtrMask | ThreadLocalAddress | ObjectSize => IntrinsicClass::Arithmetic,
            Expect | ExpectWithProbability | IsConstant => IntrinsicClass::Query,
            MemCpy | MemCpyInline | MemMove | MemSet | MemSetInline => IntrinsicClass::Transfer,
            LifetimeStart | LifetimeEnd | InvariantStart | InvariantEnd | Assume | NoAliasScopeDecl | SideEffect
            | DoNothing => IntrinsicClass::Marker,
            Prefetch | Trap | DebugTrap | UbsanTrap | VaStart | VaEnd | VaCopy | StackSave | StackRestore
            | EhTypeIdFor => IntrinsicClass::Action,
        }
    }

    /// The intrinsic with this full name, such as `llvm.smax.i32`.
    pub fn from_name(name: &str) -> Option<Self> {
        let is_type = |part: &str| {
            let digits = part.trim_start_matches(|c: char| c.is_ascii_alphabetic());
            digits.starts_with(|c: char| c.is_ascii_digit())
        };
        let stem = name.strip_prefix("llvm.")?;
        let suffix = stem
            .match_indices('.')
            .map(|(at, _)| at)
            .find(|&at| is_type(&stem[at + 1..]));
        Self::from_keyword(&stem[..suffix.unwrap_or(stem.len())])
    }

    /// Whether this is `memcpy`, `memmove` or `memset` in any form: `(destination, source or byte, size, volatile)`.
    #[inline]
    pub fn is_memory_transfer_or_set(self) -> bool {
        self.class() == IntrinsicClass::Transfer
    }

    /// Whether this marks the start or end of the life of the slot that is its one argument.
    #[inline]
    pub fn is_lifetime_marker(self) -> bool {
        matches!(self, Self::LifetimeStart | Self::LifetimeEnd)
    }

    /// Whether this only tells the optimiser something, and makes no code.
    #[inline]
    pub fn is_marker(self) -> bool {
        self.class() == IntrinsicClass::Marker
    }

    /// Whether the first two arguments may change places.
    pub fn is_commutative(self) -> bool {
        use Intrinsic::*;
        matches!(self, SMax | SMin | UMax | UMin | SAddSat | UAddSat | Fma | FMulAdd)
            || matches!(
                self,
                SAddWithOverflow | UAddWithOverflow | SMulWithOverflow | UMulWithOverflow
            )
    }

    /// The types that are spelt in the name.
    fn overloads(self, ret: Type, params: &[Type]) -> Vec<Type> {
        use Intrinsic::*;
        let picked = |positions: &[usize]| {
            positions
                .iter()
                .filter_map(|&i| params.get(i).copied())
                .collect::<Vec<_>>()
        };
        match self {
            SCmp | UCmp | FpToSiSat | FpToUiSat | ObjectSize => [vec![ret], picked(&[0])].concat(),
            MemCpy | MemCpyInline | MemMove => picked(&[0, 1, 2]),
            MemSet | MemSetInline => picked(&[0, 2]),
            PtrMask => picked(&[0, 1]),
            InvariantStart => picked(&[1]),
            InvariantEnd => picked(&[2]),
            StackSave => vec![ret],
            Assume | NoAliasScopeDecl | SideEffect | DoNothing | Trap | DebugTrap | UbsanTrap => Vec::new(),
            _ => picked(&[0]),
        }
    }

    /// The positions of the arguments that must be constants.
    pub fn immediate_args(self) -> &'static [usize] {
        use Intrinsic::*;
        match self {
            Abs | Ctlz | Cttz | IsFpClass => &[1],
            ObjectSize | Prefetch => &[1, 2, 3],
            ExpectWithProbability => &[2],
            InvariantStart | UbsanTrap => &[0],
            InvariantEnd => &[1],
            _ if self.is_memory_transfer_or_set() => &[3],
            _ => &[],
        }
    }

    /// `signature` with the attributes that this intrinsic always has.
    pub(super) fn with_attributes(self, ctx: &Context, signature: Signature) -> Signature {
        use Intrinsic::*;
        let hidden = |access| MemoryEffects::only(MemoryKind::Inaccessible, access);
        let arguments = |access| MemoryEffects::only(MemoryKind::Argument, access);
        let returning = [Attr::NoCallback, Attr::NoFree, Attr::NoUnwind, Attr::WillReturn];
        let unsynchronized = [&returning[..], &[Attr::NoSync]].concat();
        let speculatable = [&unsynchronized[..], &[Attr::Speculatable]].concat();
        let (flags, memory): (&[Attr], _) = match self {
            _ if self.class() == IntrinsicClass::Arithmetic => (&speculatable, MemoryEffects::NONE),
            Expect | ExpectWithProbability | IsConstant | DoNothing | EhTypeIdFor => {
                (&unsynchronized, MemoryEffects::NONE)
            }
            MemSet | MemSetInline => (&returning, arguments(ModRef::WRITE)),
            MemCpy | MemCpyInline | MemMove => (&returning, arguments(ModRef::all())),
            LifetimeStart | LifetimeEnd | InvariantStart | InvariantEnd => (&unsynchronized, arguments(ModRef::all())),
            Assume => (&unsynchronized, hidden(ModRef::WRITE)),
            NoAliasScopeDecl | SideEffect => (&unsynchronized, hidden(ModRef::all())),
            Prefetch => (&unsynchronized, hidden(ModRef::all()) | arguments(ModRef::all())),
            Trap | UbsanTrap => (&[Attr::Cold, Attr::NoReturn, Attr::NoUnwind], hidden(ModRef::WRITE)),
            DebugTrap => (&[Attr::NoUnwind], MemoryEffects::ANY),
            _ => (&unsynchronized, MemoryEffects::ANY),
        };
        let pointers: &[&[Attr]] = match self {
            MemCpy | MemCpyInline | MemMove => &[&[Attr::WriteOnly], &[Attr::ReadOnly]],
            MemSet | MemSetInline => &[&[Attr::WriteOnly]],
            Prefetch => &[&[Attr::ReadOnly]],
            LifetimeStart | LifetimeEnd => &[&[]],
            _ => &[],
        };
        ctx.edit_signature(signature, |data| {
            let memory = (memory != MemoryEffects::ANY).then_some(Attribute::Memory(memory));
            data.attrs = ctx.attr_set(flags.iter().map(|&flag| flag.into()).chain(memory));
            let is_pointer = |i: usize| ctx.signature_types(signature).1.get(i).is_some_and(|ty| ty.is_ptr());
            for (i, flags) in pointers.iter().enumerate().filter(|&(i, _)| is_pointer(i)) {
                data.set_param(
                    i,
                    ctx.attr_set(flags.iter().map(|&flag| flag.into()).chain([Attribute::NoCapture])),
                );
            }
            for &i in self.immediate_args() {
                data.set_param(i, ctx.attr_set([Attr::ImmArg.into()]));
            }
        })
    }
}

impl Context {
    /// The full name of `intrinsic` at these types.
    pub fn intrinsic_name(&self, intrinsic: Intrinsic, ret: Type, params: &[Type]) -> String {
        let mut name = format!("llvm.{intrinsic}");
        for ty in intrinsic.overloads(ret, params) {
            name.push('.');
            if let TypeData::Vector { lanes, scalable, .. } = self.type_data(ty) {
                name += &format!("{}v{lanes}", if scalable { "nx" } else { "" });
            }
            name += &match self.type_data(self.scalar_type(ty)) {
                TypeData::Int(width) => format!("i{width}"),
                TypeData::Ptr(space) => format!("p{space}"),
                TypeData::Float(super::FloatKind::BFloat) => "bf16".to_owned(),
                TypeData::Float(super::FloatKind::DoubleDouble) => "ppcf128".to_owned(),
                TypeData::Float(kind) => format!("f{}", kind.width()),
                _ => "unknown".to_owned(),
            };
        }
        name
    }

    /// The declaration of `intrinsic` at these types, added to the module if it is not there.
    pub fn declare_intrinsic(&self, intrinsic: Intrinsic, ret: Type, params: &[Type]) -> Global {
        self.intrinsic_call(intrinsic, ret, params).callee
    }

    /// How to call an intrinsic, which is declared if need be.
    pub(super) fn intrinsic_call(&self, intrinsic: Intrinsic, ret: Type, params: &[Type]) -> IntrinsicCall {
        let key = (intrinsic, ret, SmallVec::from_slice(params));
        let is_current = |known: &IntrinsicCall| {
            let symbol = self.symbol(known.callee);
            let is_same = |decl: &FunctionDecl| decl.signature == known.declared && decl.intrinsic == Some(intrinsic);
            !symbol.is_removed() && symbol.as_function().is_some_and(is_same)
        };
        let known = lock(&self.intrinsic_calls.0).get(&key).copied();
        if let Some(known) = known.filter(is_current) {
            return known;
        }
        let plain = self.plain_signature(ret, params);
        let callee = self.declare_function(&self.intrinsic_name(intrinsic, ret, params), plain);
        let declared = self.symbol(callee).as_function().map_or(plain, |decl| decl.signature);
        let call = IntrinsicCall {
            callee,
            declared,
            site: self.call_signature(declared),
        };
        lock(&self.intrinsic_calls.0).insert(key, call);
        call
    }
}

/// The declaration of an intrinsic for some types, and the signature for a call of it.
#[derive(Clone, Copy)]
pub(super) struct IntrinsicCall {
    pub callee: Global,
    declared: Signature,
    pub site: Signature,
}

/// An intrinsic, and the types of its result and its parameters.
type Overload = (Intrinsic, Type, SmallVec<[Type; 4]>);

/// The intrinsics that have been asked for, since spelling a name and making signatures would dominate each new call.
#[derive(Default)]
pub(super) struct IntrinsicCalls(Mutex<FxHashMap<Overload, IntrinsicCall>>);

impl Clone for IntrinsicCalls {
    fn clone(&self) -> Self {
        Self::default()
    }
}
