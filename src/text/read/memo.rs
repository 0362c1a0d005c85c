//! A table from runs of text to what they were found to mean.

use std::hash::{BuildHasher, Hasher};

use foldhash::fast::{FoldHasher, RandomState};
use hashbrown::HashTable;

use super::scanner::Scanner;
use crate::ir::chunk::Chunk;

/// The most words in a key. Longer runs are seldom repeated.
const MAX_KEY_WORDS: usize = 64;
/// A table whose keys have more words than this in all starts afresh, so that it stays small.
const MAX_WORDS: usize = 1 << 16;

/// The high half of a word that is a number. It has two line ends, and a word of text stops at the first.
const NUMBER: u128 = 0x0a0a << 112;

/// A run of text, as words of up to sixteen bytes, among which may be numbers that stand for parts of it.
struct Key {
    words: [u128; MAX_KEY_WORDS],
    len: usize,
    hash: u64,
}

/// Spells a key. It is apart from that, so that it can live in registers.
pub(super) struct KeyWriter<'m> {
    key: &'m mut Key,
    len: usize,
    hasher: FoldHasher<'static>,
}

impl KeyWriter<'_> {
    /// False if the key is full.
    #[inline(always)]
    #[must_use]
    pub fn push_number(&mut self, number: u64) -> bool {
        self.push(NUMBER | u128::from(number))
    }

    #[inline(always)]
    fn push(&mut self, word: u128) -> bool {
        let Some(slot) = self.key.words.get_mut(self.len) else {
            return false;
        };
        *slot = word;
        self.len += 1;
        self.hasher.write_u128(word);
        true
    }

    /// Adds the text from `start` up to and including the first of `stops`, which hold `\n`, and says where that is.
    /// None if the key is full first.
    #[inline(always)]
    pub fn push_text<const N: usize>(&mut self, text: &Scanner<'_>, start: usize, stops: [u8; N]) -> Option<usize> {
        let mut position = start;
        loop {
            let chunk = text.chunk(position);
            let stop = chunk.any_of(stops).first();
            if !self.push(chunk.through(stop)) {
                return None;
            }
            position += stop;
            if stop < Chunk::LEN {
                return Some(position);
            }
        }
    }

    /// Makes this the current key of its table.
    #[inline(always)]
    pub fn finish(self) {
        self.key.len = self.len;
        self.key.hash = self.hasher.finish();
    }
}

struct Entry<T> {
    hash: u64,
    /// Where the words of its key are.
    start: u32,
    len: u32,
    meaning: T,
}

/// A table, and the key that is being looked up in it.
pub(super) struct Memo<T> {
    current: Key,
    entries: HashTable<Entry<T>>,
    words: Vec<u128>,
    /// A hasher that has seen nothing.
    hasher: FoldHasher<'static>,
}

impl<T> Default for Memo<T> {
    fn default() -> Self {
        Self {
            current: Key {
                words: [0; MAX_KEY_WORDS],
                len: 0,
                hash: 0,
            },
            entries: HashTable::new(),
            words: Vec::new(),
            hasher: RandomState::default().build_hasher(),
        }
    }
}

impl<T> Memo<T> {
    #[inline(always)]
    pub fn new_key(&mut self) -> KeyWriter<'_> {
        KeyWriter {
            key: &mut self.current,
            len: 0,
            hasher: self.hasher.clone(),
        }
    }

    #[inline(always)]
    fn key_words(&self) -> &[u128] {
        &self.current.words[..self.current.len]
    }

    /// Whether any of these bytes is in the text of the current key.
    pub fn key_holds_any<const N: usize>(&self, bytes: [u8; N]) -> bool {
        let is_text = |word: u128| word >> 64 != NUMBER >> 64;
        let holds = |word: u128| !Chunk::at(&word.to_le_bytes(), 0).any_of(bytes).is_empty();
        self.key_words().iter().any(|&word| is_text(word) && holds(word))
    }

    /// What the current key means.
    #[inline(always)]
    pub fn get(&self) -> Option<&T> {
        let hash = self.current.hash;
        let entry = self.entries.find(hash, |entry| entry.hash == hash)?;
        let words = &self.words[entry.start as usize..][..entry.len as usize];
        // Keys are too short for `memcmp`, whose wide loads would also wait for the words that were just stored.
        let is_equal = words.len() == self.current.len && words.iter().zip(&self.current.words).all(|(a, b)| a == b);
        is_equal.then_some(&entry.meaning)
    }

    /// Gives the current key a meaning. One whose hash another has is never found, which only costs time.
    pub fn insert(&mut self, meaning: T) {
        if self.words.len() > MAX_WORDS {
            self.words.clear();
            self.entries.clear();
        }
        let Key { len, hash, .. } = self.current;
        let entry = Entry {
            hash,
            start: self.words.len() as u32,
            len: len as u32,
            meaning,
        };
        self.words.extend_from_slice(&self.current.words[..len]);
        self.entries.insert_unique(hash, entry, |entry| entry.hash);
    }
}
