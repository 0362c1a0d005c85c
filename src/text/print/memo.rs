//! The spellings of things that are written again and again, by their handles.

use std::hash::{BuildHasher, Hash};
use std::ops::Range;

use rustc_hash::{FxBuildHasher, FxHashMap};

/// Spellings up to this long are copied by one fixed-size move, which is far quicker than a call of `memcpy`.
const SHORT: usize = 32;
const RECENT: usize = 256;

/// A short spelling that was used lately.
#[derive(Clone, Copy)]
struct Recent<K> {
    key: Option<K>,
    len: u8,
    text: [u8; SHORT],
}

pub(super) struct Memo<K> {
    /// Each key has one place here, which it shares with others. Empty until something is used twice.
    recent: Vec<Recent<K>>,
    spans: FxHashMap<K, Range<usize>>,
    text: Vec<u8>,
}

impl<K> Default for Memo<K> {
    fn default() -> Self {
        Self {
            recent: Vec::new(),
            spans: FxHashMap::default(),
            text: Vec::new(),
        }
    }
}

#[inline(always)]
fn place(key: impl Hash) -> usize {
    FxBuildHasher.hash_one(key) as usize % RECENT
}

impl<K: Copy + Hash + Eq> Memo<K> {
    /// Appends the spelling of `key`. False if that is not known.
    #[inline(always)]
    pub fn recall(&mut self, key: K, out: &mut Vec<u8>) -> bool {
        match self.recent.get(place(key)) {
            Some(recent) if recent.key == Some(key) => {
                let end = out.len() + usize::from(recent.len);
                out.extend_from_slice(&recent.text);
                out.truncate(end);
                true
            }
            _ => self.recall_older(key, out),
        }
    }

    #[inline(never)]
    fn recall_older(&mut self, key: K, out: &mut Vec<u8>) -> bool {
        let Some(span) = self.spans.get(&key) else {
            return false;
        };
        out.extend_from_slice(&self.text[span.clone()]);
        if span.len() <= SHORT
            && let Some(&text) = self.text[span.start..].first_chunk()
        {
            let len = span.len() as u8;
            if self.recent.is_empty() {
                self.recent = vec![Recent { key: None, len, text }; RECENT];
            }
            self.recent[place(key)] = Recent {
                key: Some(key),
                len,
                text,
            };
        }
        true
    }

    pub fn insert(&mut self, key: K, spelling: &[u8]) {
        // Padding lets the last spelling be copied as a short one too.
        let start = self.text.len().saturating_sub(SHORT);
        self.text.truncate(start);
        self.text.extend_from_slice(spelling);
        self.spans.insert(key, start..self.text.len());
        self.text.extend_from_slice(&[0; SHORT]);
    }
}
