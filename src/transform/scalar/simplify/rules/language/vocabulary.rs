//! The words of the language: operations, questions and flags, with their types.
//!
//! A signature has a letter for each argument, and after `>` one for the result. Equal letters are equal types:
//! `i` and `j` are integers, `f` and `g` floats, `p` is a pointer, `c` an integer or a pointer, `n` and `o` integers or
//! floats, `a` and `z` anything, `b` is `i1` and `P` a predicate.

/// The bits of `ir::Flags`.
pub mod flag {
    pub const NUW: u16 = 1;
    pub const NSW: u16 = 1 << 1;
    pub const EXACT: u16 = 1 << 2;
    pub const DISJOINT: u16 = 1 << 3;
    pub const NNEG: u16 = 1 << 4;
    pub const SAMESIGN: u16 = 1 << 5;
    pub const NUSW: u16 = 1 << 6;
    pub const INBOUNDS: u16 = 1 << 7 | NUSW;
    pub const REASSOC: u16 = 1 << 8;
    pub const NNAN: u16 = 1 << 9;
    pub const NINF: u16 = 1 << 10;
    pub const NSZ: u16 = 1 << 11;
    pub const ARCP: u16 = 1 << 12;
    pub const CONTRACT: u16 = 1 << 13;
    pub const AFN: u16 = 1 << 14;
    pub const FAST: u16 = 0x7f << 8;
    pub const WRAP: u16 = NUW | NSW;
    pub const ADDRESS: u16 = INBOUNDS | NUW;

    pub const NAMES: &[(&str, u16)] = &[
        ("nuw", NUW),
        ("nsw", NSW),
        ("exact", EXACT),
        ("disjoint", DISJOINT),
        ("nneg", NNEG),
        ("samesign", SAMESIGN),
        ("nusw", NUSW),
        ("inbounds", INBOUNDS),
        ("reassoc", REASSOC),
        ("nnan", NNAN),
        ("ninf", NINF),
        ("nsz", NSZ),
        ("arcp", ARCP),
        ("contract", CONTRACT),
        ("afn", AFN),
    ];
}

/// A predicate is a number, whose bits say for which outcomes the comparison holds.
pub mod predicate {
    pub const EQUAL: u8 = 1;
    pub const GREATER: u8 = 2;
    pub const LESS: u8 = 4;
    /// For integers, that the order is the signed one. For floats, that the comparison holds when they are unordered.
    pub const SIGNED: u8 = 8;

    /// The predicate that gives the same answer with the operands exchanged.
    pub const fn swapped(code: u8) -> u8 {
        code & (EQUAL | SIGNED) | (code & GREATER) << 1 | (code & LESS) >> 1
    }
}

use flag::*;

macro_rules! words {
    ($(#[$doc:meta])* $name:ident { $($variant:ident = $word:literal, $signature:literal, $flags:expr;)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $name { $($variant,)* }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            pub fn word(self) -> &'static str {
                [$($word),*][self as usize]
            }

            pub fn from_word(word: &str) -> Option<Self> {
                Self::ALL.iter().copied().find(|known| known.word() == word)
            }

            pub fn signature(self) -> &'static str {
                [$($signature),*][self as usize]
            }

            /// The flags that it can have.
            pub fn flags(self) -> u16 {
                [$($flags),*][self as usize]
            }
        }
    };
}

words! {
    /// An instruction or an intrinsic.
    Opcode {
        Add = "add", "ii>i", WRAP;
        Sub = "sub", "ii>i", WRAP;
        Mul = "mul", "ii>i", WRAP;
        UDiv = "udiv", "ii>i", EXACT;
        SDiv = "sdiv", "ii>i", EXACT;
        URem = "urem", "ii>i", 0;
        SRem = "srem", "ii>i", 0;
        Shl = "shl", "ii>i", WRAP;
        LShr = "lshr", "ii>i", EXACT;
        AShr = "ashr", "ii>i", EXACT;
        And = "and", "ii>i", 0;
        Or = "or", "ii>i", DISJOINT;
        Xor = "xor", "ii>i", 0;
        FAdd = "fadd", "ff>f", FAST;
        FSub = "fsub", "ff>f", FAST;
        FMul = "fmul", "ff>f", FAST;
        FDiv = "fdiv", "ff>f", FAST;
        FNeg = "fneg", "f>f", FAST;
        Freeze = "freeze", "a>a", 0;
        Trunc = "trunc", "i>j", WRAP;
        ZExt = "zext", "i>j", NNEG;
        SExt = "sext", "i>j", 0;
        FpTrunc = "fptrunc", "f>g", FAST;
        FpExt = "fpext", "f>g", FAST;
        FpToUi = "fptoui", "f>i", 0;
        FpToSi = "fptosi", "f>i", 0;
        UiToFp = "uitofp", "i>f", NNEG;
        SiToFp = "sitofp", "i>f", 0;
        PtrToInt = "ptrtoint", "p>i", 0;
        IntToPtr = "inttoptr", "i>p", 0;
        Bitcast = "bitcast", "n>o", 0;
        ICmp = "icmp", "Pcc>b", SAMESIGN;
        FCmp = "fcmp", "Pff>b", FAST;
        Select = "select", "baa>a", FAST;
        PtrAdd = "ptradd", "pii>p", ADDRESS;
        Abs = "abs", "ib>i", 0;
        SMax = "smax", "ii>i", 0;
        SMin = "smin", "ii>i", 0;
        UMax = "umax", "ii>i", 0;
        UMin = "umin", "ii>i", 0;
        SCmp = "scmp", "ii>j", 0;
        UCmp = "ucmp", "ii>j", 0;
        BSwap = "bswap", "i>i", 0;
        BitReverse = "bitreverse", "i>i", 0;
        CtPop = "ctpop", "i>i", 0;
        Ctlz = "ctlz", "ib>i", 0;
        Cttz = "cttz", "ib>i", 0;
        FShl = "fshl", "iii>i", 0;
        FShr = "fshr", "iii>i", 0;
        SAddSat = "sadd_sat", "ii>i", 0;
        UAddSat = "uadd_sat", "ii>i", 0;
        SSubSat = "ssub_sat", "ii>i", 0;
        USubSat = "usub_sat", "ii>i", 0;
        // These six give a pair, and stand only inside the next two. Their type is that of the pair's number.
        SAddWithOverflow = "sadd_checked", "ii>i", 0;
        UAddWithOverflow = "uadd_checked", "ii>i", 0;
        SSubWithOverflow = "ssub_checked", "ii>i", 0;
        USubWithOverflow = "usub_checked", "ii>i", 0;
        SMulWithOverflow = "smul_checked", "ii>i", 0;
        UMulWithOverflow = "umul_checked", "ii>i", 0;
        ValueOf = "value_of", "i>i", 0;
        OverflowOf = "overflow_of", "i>b", 0;
        FAbs = "fabs", "f>f", FAST;
        CopySign = "copysign", "ff>f", FAST;
        Sqrt = "sqrt", "f>f", FAST;
    }
}

impl Opcode {
    /// Whether the two operands may change places, given that a comparison's predicate changes with them.
    #[inline]
    pub fn is_commutative(self) -> bool {
        use Opcode::*;
        matches!(self, Add | Mul | And | Or | Xor | FAdd | FMul | ICmp | FCmp)
            || matches!(self, SMax | SMin | UMax | UMin | SAddSat | UAddSat)
            || matches!(
                self,
                SAddWithOverflow | UAddWithOverflow | SMulWithOverflow | UMulWithOverflow
            )
    }

    /// Whether this gives a number and whether that overflowed.
    pub fn gives_pair(self) -> bool {
        self.word().ends_with("_checked")
    }

    /// Whether this takes such a pair apart.
    pub fn takes_pair(self) -> bool {
        matches!(self, Self::ValueOf | Self::OverflowOf)
    }
}

words! {
    /// A question about matched values, whose answer is a constant.
    Question {
        Width = "width", "a>i", 0;
        IsNormalPowerOfTwo = "is_normal_power_of_two", "f>b", 0;
        // What the analyses know. A proof assumes that they are right.
        MaybeOnes = "maybe_ones", "i>i", 0;
        KnownOnes = "known_ones", "i>i", 0;
        Known = "known", "b>b", 0;
        Decide = "decide", "b>b", 0;
        Implied = "implied", "bbb>b", 0;
        Fits = "fits", "i>b", 0;
        NeverPoison = "never_poison", "a>b", 0;
        PoisonOnlyWith = "poison_only_with", "az>b", 0;
        NullIsInvalid = "null_is_invalid", "p>b", 0;
        // Whether a rewrite pays. A proof holds for either answer.
        OneUse = "one_use", "a>b", 0;
        IsConstant = "is_constant", "a>b", 0;
        IsVector = "is_vector", "a>b", 0;
        IsCondition = "is_condition", "a>b", 0;
        IsLegal = "is_legal", "i>b", 0;
        Folds = "folds", "b>b", 0;
        Narrows = "narrows", "i>b", 0;
        Widens = "widens", "ib>b", 0;
        // A step for the proof, which is always true.
        Via = "via", "aa>b", 0;
    }
}
