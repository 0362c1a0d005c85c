//! The spellings of things that are written again and again, by their handles.

use std::hash::Hash;
use std::ops::Range;

use rustc_hash::FxHashMap;

pub(super) struct Memo<K> {
    spans: FxHashMap<K, Range<usize>>,
    text: Vec<u8>,
}

impl<K> Default for Memo<K> {
    fn default() -> Self {
        Self {
            spans: FxHashMap::default(),
            text: Vec::new(),
        }
    }
}

/// Spellings up to this long are copied by one fixed-size move, which is far quicker than a call of `memcpy`.
const SHORT: usize = 32;

impl<K: Hash + Eq> Memo<K> {
    /// Appends the spelling of `key`. False if that is not known.
    #[inline(always)]
    pub fn recall(&self, key: K, out: &mut Vec<u8>) -> bool {
        let Some(span) = self.spans.get(&key) else {
            return false;
        };
        match self.text[span.start..].first_chunk::<SHORT>() {
            Some(padded) if span.len() <= SHORT => {
                let end = out.len() + span.len();
                out.extend_from_slice(padded);
                out.truncate(end);
            }
            _ => out.extend_from_slice(&self.text[span.clone()]),
        }
        true
    }

    pub fn insert(&mut self, key: K, spelling: &[u8]) {
        let start = self.text.len();
        self.text.extend_from_slice(spelling);
        self.spans.insert(key, start..self.text.len());
    }
}
