//! A type as a flat list of scalar lanes, so that moving any value is copying a run of words.

use std::ops::Range;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::error::{Stop, unsupported};
use super::word::{Word, word_widths, words_for};
use crate::ir::{Context, Type, eval};

/// The most words that one value in a register may have.
const WORD_BUDGET: u32 = 1 << 16;

#[derive(Clone, Copy, Debug)]
pub(super) struct Lane {
    pub ty: Type,
    pub width: u32,
    /// Where it lies in memory.
    pub offset: u64,
    pub first_word: u32,
}

impl Lane {
    pub fn words(&self) -> Range<usize> {
        self.first_word as usize..(self.first_word + words_for(self.width)) as usize
    }
}

#[derive(Debug)]
pub(super) struct Shape {
    pub ty: Type,
    pub lanes: Vec<Lane>,
    pub words: u32,
    /// The bytes that a load or a store touches.
    pub size: u64,
    /// Whether some vector's lanes share bytes, so that their offsets mean nothing.
    pub packed: bool,
}

impl Shape {
    fn new(ctx: &Context, whole: Type) -> Result<Self, Stop> {
        // A token has no bits.
        let Some(flat) = eval::flatten(ctx, if whole == Type::TOKEN { Type::VOID } else { whole }) else {
            return unsupported("a value that is very large, or whose size is not fixed");
        };
        let size = ctx.store_size(whole).unwrap_or(0);
        let mut shape = Self {
            ty: whole,
            lanes: Vec::new(),
            words: 0,
            size,
            packed: flat.packed,
        };
        for (ty, offset) in flat.scalars {
            let width = ctx.bit_size(ty).unwrap_or(0) as u32;
            if ty.is_ptr() && !(1..=64).contains(&width) {
                return unsupported(format_args!("a pointer of {width} bits"));
            }
            shape.lanes.push(Lane {
                ty,
                width,
                offset,
                first_word: shape.words,
            });
            shape.words += words_for(width);
            if shape.words > WORD_BUDGET {
                return unsupported("a very large value");
            }
        }
        Ok(shape)
    }

    /// The width of each word.
    pub fn word_widths(&self) -> impl Iterator<Item = u32> {
        self.lanes.iter().flat_map(|lane| word_widths(lane.width))
    }

    /// The words of a value that is `word` throughout, cut to each width.
    pub fn filled_with(&self, word: Word) -> impl Iterator<Item = Word> {
        self.word_widths().map(move |width| word.truncated(width))
    }

    /// The words of a value, with every word of a poison lane poison.
    pub fn spread_poison(&self, words: &[Word]) -> Vec<Word> {
        let mut words = words[..self.words as usize].to_vec();
        for lane in &self.lanes {
            if words[lane.words()].iter().any(|word| word.is_poison()) {
                words[lane.words()].fill(Word::POISON);
            }
        }
        words
    }

    pub fn undef(&self) -> impl Iterator<Item = Word> {
        self.word_widths().map(Word::undef)
    }
}

#[derive(Default)]
pub(super) struct Shapes(FxHashMap<Type, Rc<Shape>>);

impl Shapes {
    pub fn get(&mut self, ctx: &Context, ty: Type) -> Result<Rc<Shape>, Stop> {
        if let Some(shape) = self.0.get(&ty) {
            return Ok(shape.clone());
        }
        let shape = Rc::new(Shape::new(ctx, ty)?);
        self.0.insert(ty, shape.clone());
        Ok(shape)
    }
}
