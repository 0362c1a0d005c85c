//! Decisions that are read from bytes, and can be made again.

/// A position in a stream of bytes, which goes on with zeros.
#[derive(Clone, Copy)]
pub(super) struct Choices<'a> {
    bytes: &'a [u8],
    position: usize,
    /// A position whose byte reads as the next higher one.
    altered: Option<usize>,
}

impl<'a> Choices<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self {
            bytes,
            position: 0,
            altered: None,
        }
    }

    /// A number below `limit`, which is from 1 to 256.
    pub fn below(&mut self, limit: usize) -> usize {
        let byte = self.bytes.get(self.position).copied().unwrap_or(0);
        let is_altered = self.altered == Some(self.position);
        self.position += 1;
        (usize::from(byte) + usize::from(is_altered)) % limit
    }

    /// A number from `low` to `high`, both included.
    pub fn between(&mut self, low: i128, high: i128) -> i128 {
        low + self.below((high - low + 1) as usize) as i128
    }

    pub fn one_in(&mut self, count: usize) -> bool {
        self.below(count) == count - 1
    }

    pub fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.below(items.len().min(256))].clone()
    }

    /// One of any number of `items`, if there are any.
    pub fn any<T: Clone>(&mut self, items: &[T]) -> Option<T> {
        let index = self.index(items.len())?;
        Some(items[index].clone())
    }

    /// A number below any `count`; none if that is 0.
    pub fn index(&mut self, count: usize) -> Option<usize> {
        (256 * self.below(256) + self.below(256)).checked_rem(count)
    }

    /// One of `items`, most likely one of the last.
    pub fn recent<T: Clone>(&mut self, items: &[T]) -> T {
        let reach = self.pick(&[1, 2, 4, 64]).min(items.len());
        items[items.len() - 1 - self.below(reach)].clone()
    }

    /// The same decisions again, but for the one that lies `distance` ahead.
    pub fn altered_at(self, distance: Option<usize>) -> Self {
        Self {
            altered: distance.map(|distance| self.position + distance).or(self.altered),
            ..self
        }
    }
}

/// Bytes from the SplitMix64 sequence, which unlike a library's generator is the same in every version.
pub(super) fn random_bytes(seed: u64, count: usize) -> Vec<u8> {
    let mix = |word: u64| {
        let word = (word ^ word >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let word = (word ^ word >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        word ^ word >> 31
    };
    let word = |index: u64| mix(mix(seed).wrapping_add(index.wrapping_mul(0x9e37_79b9_7f4a_7c15)));
    (1..).flat_map(|index| word(index).to_le_bytes()).take(count).collect()
}
