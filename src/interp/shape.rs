//! A type as a flat list of scalar lanes, so that moving any value is copying a run of words.

use std::ops::Range;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::error::{Stop, unsupported};
use super::word::{Word, word_widths, words_for};
use crate::ir::{Context, Type, TypeData};

/// The most words, and the most members, that one value in a register may have.
const VALUE_BUDGET: usize = 1 << 16;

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
        let size = ctx.store_size(whole).unwrap_or(0);
        let mut shape = Self { ty: whole, lanes: Vec::new(), words: 0, size, packed: false };
        let (mut pending, mut members) = (vec![(whole, 0u64)], 0u64);
        while let Some((ty, offset)) = pending.pop() {
            match (ctx.type_data(ty), ctx.member_count(ty)) {
                (TypeData::Void | TypeData::Token | TypeData::Metadata | TypeData::Label, _) => {}
                (TypeData::Int(_) | TypeData::Float(_) | TypeData::Ptr(_), _) => {
                    let width = ctx.bit_size(ty).unwrap_or(0) as u32;
                    if ty.is_ptr() && !(1..=64).contains(&width) {
                        return unsupported(format_args!("a pointer of {width} bits"));
                    }
                    shape.lanes.push(Lane { ty, width, offset, first_word: shape.words });
                    shape.words += words_for(width);
                }
                (_, Some(count)) => {
                    members = members.saturating_add(count);
                    let lane_bits = ctx.bit_size(ctx.scalar_type(ty)).filter(|_| ty.is_vector());
                    shape.packed |= lane_bits.is_some_and(|bits| bits % 8 != 0);
                    pending.extend((0..count.min(VALUE_BUDGET as u64)).rev().filter_map(|index| {
                        let at = lane_bits.map(|bits| bits / 8 * index).or_else(|| ctx.member_offset(ty, index))?;
                        Some((ctx.member_type(ty, index)?, offset.wrapping_add(at)))
                    }));
                }
                _ => return unsupported("a value of a type whose size is not fixed"),
            }
            if members.max(shape.words.into()) > VALUE_BUDGET as u64 {
                return unsupported("a very large value in a register");
            }
        }
        Ok(shape)
    }

    /// The width of each word.
    pub fn word_widths(&self) -> impl Iterator<Item = u32> {
        self.lanes.iter().flat_map(|lane| word_widths(lane.width))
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
