//! How values are held: every value is a run of [`Word`]s, and memory is a run of [`Byte`]s.
//!
//! Beside its bits, each carries which of them are `undef`, whether it is poison, and where a pointer came from.

use crate::ir::eval::Bits;

/// What is known of a word or a byte beyond its bits. The low 16 bits are unused, so that a byte fits below.
pub(super) type Marks = u64;

pub(super) const POISON: Marks = 1 << 16;
/// Another correct run may have other bits here: the value depends on a `freeze`, an address or a rounding.
pub(super) const ARBITRARY: Marks = 1 << 17;
/// The byte may not be accessed at all.
pub(super) const UNMAPPED: Marks = 1 << 18;
/// The bits belong to a computed NaN. Another correct run has a NaN here too, but its sign and payload may differ.
pub(super) const SOME_NAN: Marks = 1 << 19;
/// The selector of a landing pad none of whose clauses matched. Inlining adds the caller's clauses to a pad, so another
/// correct run may have other bits here, but never those of the pad's own clauses.
pub(super) const UNMATCHED: Marks = 1 << 20;
/// The marks of bits that another correct run need not share.
pub(super) const VARYING: Marks = ARBITRARY | SOME_NAN | UNMATCHED;
/// The call whose argument a pointer is based on; 0 for none.
pub(super) const LOAN_SHIFT: u32 = 21;
pub(super) const LOAN_COUNT: u32 = 1 << (OBJECT_SHIFT - LOAN_SHIFT);
/// The object that a pointer may access; 0 for whichever lies at its address.
pub(super) const OBJECT_SHIFT: u32 = 41;
pub(super) const OBJECT_COUNT: usize = 1 << (64 - OBJECT_SHIFT);
pub(super) const PROVENANCE: Marks = !0 << LOAN_SHIFT;

/// The first word of a value in a frame. Register 0 holds nothing, and the parameters follow it.
pub(super) type Reg = u32;

/// Up to 64 bits of one lane. Bits that are `undef` or beyond the width are zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Word {
    pub bits: u64,
    pub undef: u64,
    pub marks: Marks,
}

impl Word {
    pub const ZERO: Self = Self::new(0);
    pub const POISON: Self = Self {
        bits: 0,
        undef: 0,
        marks: POISON,
    };

    #[inline]
    pub const fn new(bits: u64) -> Self {
        Self {
            bits,
            undef: 0,
            marks: 0,
        }
    }

    pub fn arbitrary(bits: u64) -> Self {
        Self {
            marks: ARBITRARY,
            ..Self::new(bits)
        }
    }

    pub fn truncated(self, width: u32) -> Self {
        Self {
            bits: self.bits.low_bits(width),
            ..self
        }
    }

    pub fn undef(width: u32) -> Self {
        Self {
            bits: 0,
            undef: u64::ones(width),
            marks: 0,
        }
    }

    #[inline]
    pub fn pointer(address: u64, object: usize) -> Self {
        Self {
            bits: address,
            undef: 0,
            marks: (object as u64) << OBJECT_SHIFT,
        }
    }

    /// Whether the bits say it all.
    #[inline]
    pub fn is_plain(self) -> bool {
        self.undef | self.marks == 0
    }

    /// Whether the bits are fixed; the word may still be a pointer.
    #[inline]
    pub fn is_certain(self) -> bool {
        self.undef | self.marks & (POISON | VARYING) == 0
    }

    #[inline]
    pub fn is_poison(self) -> bool {
        self.marks & POISON != 0
    }

    #[inline]
    pub fn is_defined(self) -> bool {
        self.undef | self.marks & POISON == 0
    }

    #[inline]
    pub fn is_arbitrary(self) -> bool {
        self.marks & VARYING != 0
    }

    #[inline]
    pub fn object(self) -> usize {
        (self.marks >> OBJECT_SHIFT) as usize
    }

    #[inline]
    pub fn loan(self) -> u32 {
        (self.marks >> LOAN_SHIFT) as u32 % LOAN_COUNT
    }

    pub fn with_loan(self, loan: u32) -> Self {
        Self {
            marks: self.marks ^ u64::from(self.loan() ^ loan) << LOAN_SHIFT,
            ..self
        }
    }

    #[inline]
    pub fn offset(self, bytes: u64) -> Self {
        Self {
            bits: self.bits.wrapping_add(bytes),
            ..self
        }
    }

    /// The word of `width` bits in these bytes. It has a provenance only if they all share it.
    #[inline(always)]
    pub fn from_bytes(bytes: &[Byte], width: u32, big_endian: bool) -> Self {
        let mut bits = 0;
        let mut any = 0;
        let mut all = !0;
        for byte in bytes.iter().rev() {
            bits = bits << 8 | byte.0 & 0xff;
            any |= byte.0;
            all &= byte.0;
        }
        let mut undef = 0;
        if all & 0xff00 != 0xff00 {
            undef = bytes
                .iter()
                .rfold(0, |undef, byte| undef << 8 | u64::from(byte.undef()));
        }
        if big_endian {
            [bits, undef] = [bits, undef].map(|x| x.swap_bytes() >> (64 - 8 * bytes.len()));
        }
        let marks = if (any ^ all) & PROVENANCE == 0 {
            any
        } else {
            any & !PROVENANCE | ARBITRARY
        };
        Self {
            bits: bits.low_bits(width),
            undef: undef.low_bits(width),
            marks: marks & !0xffff,
        }
    }

    #[inline(always)]
    pub fn write(self, bytes: &mut [Byte], big_endian: bool) {
        let mut bits = self.bits;
        let mut defined = !self.undef;
        for byte in bytes.iter_mut() {
            *byte = Byte(bits & 0xff | (defined & 0xff) << 8 | self.marks);
            (bits, defined) = (bits >> 8, defined >> 8);
        }
        if big_endian {
            bytes.reverse();
        }
    }
}

/// Eight bits, above them which are defined, and above those the [`Marks`]. All zeros is `undef`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Byte(pub u64);

impl Byte {
    pub const UNDEF: Self = Self(0);
    pub const ZERO: Self = Self::new(0);
    pub const POISON: Self = Self(Self::ZERO.0 | POISON);
    pub const ARBITRARY: Self = Self(Self::ZERO.0 | ARBITRARY);
    pub const UNMAPPED: Self = Self(Self::ZERO.0 | UNMAPPED);

    pub const fn new(bits: u8) -> Self {
        Self(0xff00 | bits as u64)
    }

    /// Makes the first bytes of `target` plain ones with these bits.
    pub fn copy_plain(target: &mut [Self], bits: &[u8]) {
        for (byte, &bits) in target.iter_mut().zip(bits) {
            *byte = Self::new(bits);
        }
    }

    #[inline]
    fn undef(self) -> u8 {
        !(self.0 >> 8) as u8
    }

    pub fn with_marks(self, marks: Marks) -> Self {
        Self(self.0 | marks)
    }

    pub fn without_marks(self, marks: Marks) -> Self {
        Self(self.0 & !marks)
    }

    pub fn word(self) -> Word {
        Word::from_bytes(&[self], 8, false)
    }
}

/// How many words a lane of `width` bits takes.
pub(super) fn words_for(width: u32) -> u32 {
    width.div_ceil(64)
}

/// The width of each word of a lane, from the lowest.
pub(super) fn word_widths(width: u32) -> impl Iterator<Item = u32> {
    (0..words_for(width)).map(move |index| (width - 64 * index).min(64))
}

/// One field of each word of a lane, as one number.
pub(super) fn join<T: Bits>(words: &[Word], field: impl Fn(&Word) -> u64) -> T {
    let mut parts = words.iter().rev().map(|word| T::from(field(word)));
    let highest = parts.next().unwrap_or_else(T::zero);
    parts.fold(highest, |whole, part| whole << 64 | part)
}

/// The word at `index` of a number.
pub(super) fn part<T: Bits>(whole: &T, index: usize) -> u64 {
    (whole.clone() >> (64 * index as u32)).low_u128() as u64
}

/// Some fixed order on numbers of one width.
pub(super) fn order(a: &[Word], b: &[Word]) -> std::cmp::Ordering {
    a.iter().map(|word| word.bits).cmp(b.iter().map(|word| word.bits))
}
