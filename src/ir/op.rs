//! Operations: all that an instruction says, apart from its type, its flags and its operands.

use super::{Align, Signature, Str, Type};

keywords! {
    /// An operation on two values of one type.
    pub enum BinaryOp {
        Add = "add", Sub = "sub", Mul = "mul", UDiv = "udiv", SDiv = "sdiv", URem = "urem", SRem = "srem",
        Shl = "shl", LShr = "lshr", AShr = "ashr", And = "and", Or = "or", Xor = "xor",
        FAdd = "fadd", FSub = "fsub", FMul = "fmul", FDiv = "fdiv", FRem = "frem",
    }
}

impl BinaryOp {
    /// Whether the operands may change places.
    pub fn is_commutative(self) -> bool {
        matches!(
            self,
            Self::Add | Self::Mul | Self::And | Self::Or | Self::Xor | Self::FAdd | Self::FMul
        )
    }

    /// Whether this works on floats.
    pub fn is_float(self) -> bool {
        self >= Self::FAdd
    }

    /// Whether this divides integers, and so is undefined for some operands.
    pub fn is_division(self) -> bool {
        matches!(self, Self::UDiv | Self::SDiv | Self::URem | Self::SRem)
    }
}

keywords! {
    /// A conversion.
    #[non_exhaustive]
    pub enum CastOp {
        Trunc = "trunc", ZExt = "zext", SExt = "sext", FpTrunc = "fptrunc", FpExt = "fpext",
        FpToUi = "fptoui", FpToSi = "fptosi", UiToFp = "uitofp", SiToFp = "sitofp",
        PtrToInt = "ptrtoint", PtrToAddr = "ptrtoaddr", IntToPtr = "inttoptr",
        Bitcast = "bitcast", AddrSpaceCast = "addrspacecast",
    }
}

keywords! {
    /// A comparison of integers or pointers.
    pub enum IntPredicate {
        Eq = "eq", Ne = "ne", Ugt = "ugt", Uge = "uge", Ult = "ult", Ule = "ule",
        Sgt = "sgt", Sge = "sge", Slt = "slt", Sle = "sle",
    }
}

impl IntPredicate {
    /// The predicate that holds exactly where this one does not.
    pub fn inverse(self) -> Self {
        use IntPredicate::*;
        [Ne, Eq, Ule, Ult, Uge, Ugt, Sle, Slt, Sge, Sgt][self as usize]
    }

    /// The predicate that gives the same answer with the operands exchanged.
    pub fn swapped(self) -> Self {
        use IntPredicate::*;
        [Eq, Ne, Ult, Ule, Ugt, Uge, Slt, Sle, Sgt, Sge][self as usize]
    }

    /// The same order on unsigned numbers.
    pub fn unsigned(self) -> Self {
        if self.is_signed() {
            Self::ALL[self as usize - 4]
        } else {
            self
        }
    }

    /// The same order on signed numbers.
    pub fn signed(self) -> Self {
        if self.is_signed() || self.is_equality() {
            self
        } else {
            Self::ALL[self as usize + 4]
        }
    }

    /// Whether this is `eq` or `ne`.
    pub fn is_equality(self) -> bool {
        self <= Self::Ne
    }

    /// Whether this orders signed numbers.
    pub fn is_signed(self) -> bool {
        self >= Self::Sgt
    }

    /// Whether this holds between a value and itself.
    pub fn holds_when_equal(self) -> bool {
        matches!(self, Self::Eq | Self::Uge | Self::Ule | Self::Sge | Self::Sle)
    }
}

keywords! {
    /// A comparison of floats. As a number, its bits say whether it holds when equal, greater, less and unordered.
    pub enum FloatPredicate {
        False = "false", Oeq = "oeq", Ogt = "ogt", Oge = "oge", Olt = "olt", Ole = "ole", One = "one", Ord = "ord",
        Uno = "uno", Ueq = "ueq", Ugt = "ugt", Uge = "uge", Ult = "ult", Ule = "ule", Une = "une", True = "true",
    }
}

impl FloatPredicate {
    /// The predicate that holds exactly where this one does not.
    pub fn inverse(self) -> Self {
        Self::ALL[self as usize ^ 15]
    }

    /// The predicate that gives the same answer with the operands exchanged.
    pub fn swapped(self) -> Self {
        let bits = self as usize;
        Self::ALL[bits & 9 | (bits & 2) << 1 | (bits & 4) >> 1]
    }
}

keywords! {
    /// How an atomic access is ordered with others.
    #[derive(Default)]
    pub enum AtomicOrdering {
        #[default]
        NotAtomic = "not_atomic",
        Unordered = "unordered", Monotonic = "monotonic", Acquire = "acquire", Release = "release",
        AcquireRelease = "acq_rel", SequentiallyConsistent = "seq_cst",
    }
}

keywords! {
    /// What an `atomicrmw` does with the old value and its operand.
    #[non_exhaustive]
    pub enum RmwOp {
        Xchg = "xchg", Add = "add", Sub = "sub", And = "and", Nand = "nand", Or = "or", Xor = "xor",
        Max = "max", Min = "min", UMax = "umax", UMin = "umin",
        FAdd = "fadd", FSub = "fsub", FMax = "fmax", FMin = "fmin", FMaximum = "fmaximum", FMinimum = "fminimum",
        UIncWrap = "uinc_wrap", UDecWrap = "udec_wrap", USubCond = "usub_cond", USubSat = "usub_sat",
    }
}

keywords! {
    /// The marker before `call`. `tail` and `musttail` promise that the callee touches none of the caller's slots.
    #[derive(Default)]
    pub enum TailKind {
        #[default]
        None = "",
        Tail = "tail", MustTail = "musttail", NoTail = "notail",
    }
}

keywords! {
    /// A slot's part in a calling convention. Passes leave all but plain slots alone.
    #[derive(Default)]
    #[non_exhaustive]
    pub enum SlotKind {
        #[default]
        Plain = "",
        InAlloca = "inalloca", SwiftError = "swifterror",
    }
}

/// The threads that an atomic access synchronises with; see [`Context::sync_scope`](super::Context::sync_scope).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct SyncScope(pub(super) u8);

impl SyncScope {
    /// All threads.
    pub const SYSTEM: Self = Self(0);
}

/// How memory is accessed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Access {
    /// The alignment that the address is promised to have.
    pub align: Align,
    /// Whether the access must happen just as written.
    pub volatile: bool,
    /// The atomic ordering.
    pub ordering: AtomicOrdering,
    /// The scope of that ordering.
    pub scope: SyncScope,
}

impl Access {
    /// An access that is neither volatile nor atomic.
    pub fn plain(align: Align) -> Self {
        Self {
            align,
            ..Self::default()
        }
    }

    /// Whether this is neither volatile nor atomic.
    #[inline]
    pub fn is_plain(self) -> bool {
        !self.volatile && self.ordering == AtomicOrdering::NotAtomic
    }
}

/// Where an opaque instruction stands in its block.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum OpaqueRole {
    /// Anywhere.
    #[default]
    Plain,
    /// First, as `catchpad` and `cleanuppad` do.
    Pad,
    /// Last, as `catchret` and `cleanupret` do.
    Terminator,
    /// Alone, as `catchswitch` does.
    PadAndTerminator,
}

/// An operation that no pass understands. It may do anything.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(C, packed)]
pub struct Opaque {
    /// Its text, in which `$N` is operand N with its type, `#N` operand N alone, and `^N` is `label` and successor N.
    /// A doubled `$`, `#` or `^` stands for itself.
    pub template: Str,
    /// Where it stands.
    pub role: OpaqueRole,
}

/// An operation. Each variant lists its operands in order; [`InstView`](super::InstView) names them.
#[derive(Clone, Copy, Debug, Eq, Hash)]
#[allow(clippy::derived_hash_with_manual_eq)] // Equality is what would be derived.
#[non_exhaustive]
pub enum Op {
    /// `[left, right]`.
    Binary(BinaryOp),
    /// `[value]`.
    FNeg,
    /// `[value]`.
    Freeze,
    /// `[value]`, converted to the instruction's type.
    Cast(CastOp),
    /// `[left, right]`.
    ICmp(IntPredicate),
    /// `[left, right]`.
    FCmp(FloatPredicate),
    /// `[condition, if_true, if_false]`.
    Select,
    /// `[base, index]`: the address `base + index * scale`, in bytes. The index is sign-extended or cut to the
    /// pointer's index width. Either may be a vector. A constant offset is an index with scale 1.
    PtrAdd {
        /// The size of one step.
        scale: u32,
    },
    /// `[count]`: a stack slot.
    Alloca {
        /// What the slot holds `count` of.
        ty: Type,
        /// Its alignment.
        align: Align,
        /// Its part in a calling convention.
        kind: SlotKind,
    },
    /// `[address]`.
    Load(Access),
    /// `[value, address]`.
    Store(Access),
    /// `[address, value]`.
    AtomicRmw(RmwOp, Access),
    /// `[address, expected, new]`, giving `{ old, i1 success }`.
    CmpXchg {
        /// The access, with the ordering on success.
        access: Access,
        /// The ordering on failure.
        failure: AtomicOrdering,
        /// Whether it may fail though the values are equal.
        weak: bool,
    },
    /// No operands.
    Fence(AtomicOrdering, SyncScope),
    /// `[vector, index]`.
    ExtractElement,
    /// `[vector, lane, index]`.
    InsertElement,
    /// `[first, second, mask]`; the mask is a constant.
    ShuffleVector,
    /// `[aggregate, indices..]`; the indices are `i32` constants.
    ExtractValue,
    /// `[aggregate, member, indices..]`; the indices are `i32` constants.
    InsertValue,
    /// `[callee, arguments.., bundle operands..]`.
    Call(Signature, TailKind),
    /// `[list]`.
    VaArg,
    /// One operand for each edge into the block, in the order of its predecessors.
    Phi,
    /// `[clauses..]`: a clause of array type is a `filter`, any other a `catch`.
    LandingPad {
        /// Whether every exception lands here.
        cleanup: bool,
    },
    /// `[]` or `[value]`.
    Return,
    /// No operands, one successor.
    Jump,
    /// `[condition]`; the successors are for true and for false.
    Branch,
    /// `[value, cases..]`; successor 0 is the default, and successor `i` belongs to operand `i`.
    Switch,
    /// `[address]`.
    IndirectBr,
    /// As a call; the successors are for returning and for unwinding. The result exists only along the first edge.
    Invoke(Signature),
    /// As a call; successor 0 is the fall-through.
    CallBr(Signature),
    /// `[exception]`.
    Resume,
    /// No operands.
    Unreachable,
    /// Anything else.
    Opaque(Opaque),
}

impl Op {
    /// Whether this ends a block.
    #[inline]
    pub fn is_terminator(self) -> bool {
        use Op::*;
        if let Opaque(opaque) = self {
            std::hint::cold_path();
            return matches!(opaque.role, OpaqueRole::Terminator | OpaqueRole::PadAndTerminator);
        }
        matches!(
            self,
            Return | Jump | Branch | Switch | IndirectBr | Invoke(_) | CallBr(_) | Resume | Unreachable
        )
    }

    /// Whether this must come first after the phis, in a block that only exceptions reach.
    #[inline]
    pub fn is_pad(self) -> bool {
        match self {
            Self::Opaque(opaque) => matches!(opaque.role, OpaqueRole::Pad | OpaqueRole::PadAndTerminator),
            _ => matches!(self, Self::LandingPad { .. }),
        }
    }

    /// Whether the result follows from the operands alone. Division counts, though it can be undefined.
    #[inline]
    pub fn is_pure(self) -> bool {
        use Op::*;
        matches!(
            self,
            Binary(_) | FNeg | Freeze | Cast(_) | ICmp(_) | FCmp(_) | Select | PtrAdd { .. }
        ) || matches!(
            self,
            ExtractElement | InsertElement | ShuffleVector | ExtractValue | InsertValue
        )
    }

    /// Whether an instruction of this kind can read or write memory. Every call can.
    #[inline(always)]
    pub fn may_touch_memory(self) -> bool {
        use Op::*;
        // One list of kinds compiles to a test of one bit.
        matches!(
            self,
            Load(_)
                | Store(_)
                | AtomicRmw(..)
                | CmpXchg { .. }
                | Fence(..)
                | VaArg
                | Call(..)
                | Invoke(_)
                | CallBr(_)
                | Opaque(_)
        )
    }

    /// How a load, store, `atomicrmw` or `cmpxchg` accesses memory.
    #[inline]
    pub fn access(self) -> Option<Access> {
        match self {
            Self::Load(access) | Self::Store(access) | Self::AtomicRmw(_, access) | Self::CmpXchg { access, .. } => {
                Some(access)
            }
            _ => None,
        }
    }

    /// The signature of a `call`, `invoke` or `callbr`.
    #[inline]
    pub fn signature(self) -> Option<Signature> {
        match self {
            Self::Call(signature, _) | Self::Invoke(signature) | Self::CallBr(signature) => Some(signature),
            _ => None,
        }
    }

    /// The same kind of call with another signature; any other operation unchanged.
    pub fn with_signature(self, signature: Signature) -> Self {
        match self {
            Self::Call(_, tail) => Self::Call(signature, tail),
            Self::Invoke(_) => Self::Invoke(signature),
            Self::CallBr(_) => Self::CallBr(signature),
            _ => self,
        }
    }

    /// The flags that this operation can have. A select, a phi or a call has them only if its result holds floats.
    #[inline(always)]
    pub(crate) fn possible_flags(self) -> Flags {
        use {BinaryOp::*, CastOp::*};
        match self {
            Self::Binary(Add | Sub | Mul | Shl) | Self::Cast(Trunc) => Flags::NUW | Flags::NSW,
            Self::Binary(UDiv | SDiv | LShr | AShr) => Flags::EXACT,
            Self::Binary(Or) => Flags::DISJOINT,
            Self::Cast(ZExt | UiToFp) => Flags::NNEG,
            Self::ICmp(_) => Flags::SAMESIGN,
            Self::PtrAdd { .. } => Flags::INBOUNDS | Flags::NUW,
            Self::Binary(FAdd | FSub | FMul | FDiv | FRem) | Self::Cast(FpTrunc | FpExt) => Flags::FAST,
            Self::FNeg | Self::FCmp(_) | Self::Select | Self::Phi | Self::Call(..) => Flags::FAST,
            Self::Opaque(_) => Flags::all(),
            _ => Flags::empty(),
        }
    }

    /// The opcode in LLVM's text.
    pub fn mnemonic(self) -> &'static str {
        match self {
            Self::Binary(op) => op.keyword(),
            Self::Cast(op) => op.keyword(),
            Self::FNeg => "fneg",
            Self::Freeze => "freeze",
            Self::ICmp(_) => "icmp",
            Self::FCmp(_) => "fcmp",
            Self::Select => "select",
            Self::PtrAdd { .. } => "getelementptr",
            Self::Alloca { .. } => "alloca",
            Self::Load(_) => "load",
            Self::Store(_) => "store",
            Self::AtomicRmw(..) => "atomicrmw",
            Self::CmpXchg { .. } => "cmpxchg",
            Self::Fence(..) => "fence",
            Self::ExtractElement => "extractelement",
            Self::InsertElement => "insertelement",
            Self::ShuffleVector => "shufflevector",
            Self::ExtractValue => "extractvalue",
            Self::InsertValue => "insertvalue",
            Self::Call(..) => "call",
            Self::VaArg => "va_arg",
            Self::Phi => "phi",
            Self::LandingPad { .. } => "landingpad",
            Self::Return => "ret",
            Self::Jump | Self::Branch => "br",
            Self::Switch => "switch",
            Self::IndirectBr => "indirectbr",
            Self::Invoke(_) => "invoke",
            Self::CallBr(_) => "callbr",
            Self::Resume => "resume",
            Self::Unreachable => "unreachable",
            Self::Opaque(_) => "opaque",
        }
    }
}

bitflags::bitflags! {
    /// An instruction's promises. Dropping any is always right; two merged instructions keep what both have.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Flags: u16 {
        /// No unsigned wrap: `add`, `sub`, `mul`, `shl`, `trunc`, addresses.
        const NUW = 1;
        /// No signed wrap: `add`, `sub`, `mul`, `shl`, `trunc`.
        const NSW = 1 << 1;
        /// No bits are lost: divisions and right shifts.
        const EXACT = 1 << 2;
        /// The operands of an `or` share no set bit.
        const DISJOINT = 1 << 3;
        /// The operand of a `zext` or `uitofp` is not negative.
        const NNEG = 1 << 4;
        /// The operands of an `icmp` have the same sign.
        const SAMESIGN = 1 << 5;
        /// A signed offset does not wrap the unsigned address.
        const NUSW = 1 << 6;
        /// The address stays within its object. This includes [`Self::NUSW`].
        const INBOUNDS = 1 << 7 | 1 << 6;
        /// Floats may be reassociated.
        const REASSOC = 1 << 8;
        /// No NaNs.
        const NNAN = 1 << 9;
        /// No infinities.
        const NINF = 1 << 10;
        /// The sign of a zero does not matter.
        const NSZ = 1 << 11;
        /// A division may become a multiplication by the reciprocal.
        const ARCP = 1 << 12;
        /// Operations may be fused.
        const CONTRACT = 1 << 13;
        /// Functions may be approximated.
        const AFN = 1 << 14;
        /// All the floating-point flags.
        const FAST = 0x7f << 8;
    }
}

impl Flags {
    /// The flags that make the result poison when their promise is broken.
    pub const POISONING: Self = Self::from_bits_retain(0xff).union(Self::NNAN).union(Self::NINF);
}
