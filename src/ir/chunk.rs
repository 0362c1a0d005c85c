//! Looking at sixteen bytes of text at once, for runs that are too short to be worth a call of `memchr`.

use wide::u8x16;

/// Sixteen bytes of a text.
#[derive(Clone, Copy)]
pub(crate) struct Chunk(u8x16);

/// Some of the positions in a [`Chunk`].
#[derive(Clone, Copy)]
pub(crate) struct Marks(u8x16);

impl Chunk {
    pub const LEN: usize = 16;

    /// The bytes from `position` on. Those beyond the end of the text are 0.
    #[inline(always)]
    pub fn at(text: &[u8], position: usize) -> Self {
        match text.get(position..).and_then(<[u8]>::first_chunk) {
            Some(&bytes) => Self(u8x16::from_array(bytes)),
            None => Self::padded(text.get(position..).unwrap_or_default()),
        }
    }

    #[cold]
    fn padded(rest: &[u8]) -> Self {
        let mut bytes = [0; Self::LEN];
        bytes[..rest.len()].copy_from_slice(rest);
        Self(u8x16::from_array(bytes))
    }

    /// Where any of these bytes stands.
    #[inline(always)]
    pub fn any_of<const N: usize>(self, bytes: [u8; N]) -> Marks {
        let mut marks = u8x16::splat(0);
        for byte in bytes {
            marks |= self.0.simd_eq(u8x16::splat(byte));
        }
        Marks(marks)
    }

    /// Where a byte from `low` to `high` stands.
    #[inline(always)]
    pub fn within(self, low: u8, high: u8) -> Marks {
        let offsets = self.0 - u8x16::splat(low);
        Marks(offsets.min(u8x16::splat(high - low)).simd_eq(offsets))
    }

    /// The bytes up to and including position `last`, as one number. Beyond the last position that is all of them.
    #[inline(always)]
    pub fn through(self, last: usize) -> u128 {
        static MASKS: [u128; Chunk::LEN + 1] = {
            let mut masks = [u128::MAX; Chunk::LEN + 1];
            let mut last = 0;
            while last < Chunk::LEN {
                masks[last] >>= 8 * (Chunk::LEN - 1 - last);
                last += 1;
            }
            masks
        };
        u128::from_le_bytes(self.0.to_array()) & MASKS[last.min(Self::LEN)]
    }
}

impl Marks {
    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.0.to_bitmask() == 0
    }

    /// The first position; [`Chunk::LEN`] if there is none.
    #[inline(always)]
    pub fn first(self) -> usize {
        (self.0.to_bitmask() | 1 << Chunk::LEN).trailing_zeros() as usize
    }
}

impl std::ops::BitOr for Marks {
    type Output = Self;

    #[inline(always)]
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl std::ops::Not for Marks {
    type Output = Self;

    #[inline(always)]
    fn not(self) -> Self {
        Self(!self.0)
    }
}

/// The first position from `start` on that is marked, or else the length of the text.
#[inline(always)]
pub(crate) fn find(text: &[u8], start: usize, mark: impl Fn(Chunk) -> Marks) -> usize {
    let rest = text.get(start..).unwrap_or_default();
    let (chunks, _) = rest.as_chunks();
    for (index, &bytes) in chunks.iter().enumerate() {
        let marks = mark(Chunk(u8x16::from_array(bytes)));
        if !marks.is_empty() {
            return start + index * Chunk::LEN + marks.first();
        }
    }
    // The last chunk overlaps the one before, in which nothing was marked.
    let last = if chunks.is_empty() {
        start
    } else {
        text.len() - Chunk::LEN
    };
    text.len().min(last + mark(Chunk::at(text, last)).first())
}

#[cfg(test)]
mod tests {
    use super::find;

    #[test]
    fn finds_what_a_plain_search_finds() {
        for len in 0..50 {
            for marked in 0..=len {
                let text: Vec<u8> = (0..len).map(|at| if at == marked { b'7' } else { b'x' }).collect();
                for start in 0..=len {
                    let wanted = if marked >= start { marked } else { len };
                    assert_eq!(find(&text, start, |chunk| chunk.within(b'0', b'9')), wanted);
                    assert_eq!(find(&text, start, |chunk| !chunk.any_of([b'x'])), wanted);
                }
            }
        }
    }
}
