//! Moves the lanes of vectors that are held in chunks: shuffles, and changes of the lanes' width.

use cranelift_codegen::ir::{self as clif, InstBuilder, types};
use smallvec::SmallVec;

use super::simd::register_with;
use super::state::{Emitter, Held, Lanes, Vector};
use crate::ir::Value;
use crate::native::error::Supported;

/// A chunk that is picked from two others.
struct Picked {
    sources: [clif::Value; 2],
    /// The index of each lane among those of both sources; none where any will do.
    lanes: SmallVec<[Option<usize>; 16]>,
}

impl Picked {
    fn follows(&self, pattern: impl Fn(usize) -> usize) -> bool {
        let mut lanes = self.lanes.iter().enumerate();
        lanes.all(|(index, lane)| lane.is_none_or(|lane| lane == pattern(index)))
    }

    /// Every lane's index, if SSE2 has an instruction for them, or else if `has_byte_shuffle`.
    fn completed(&self, has_byte_shuffle: bool) -> Option<Vec<usize>> {
        let count = self.lanes.len();
        for first in [0, count / 2] {
            let interleaved = |index: usize| first + index / 2 + index % 2 * count;
            if self.follows(interleaved) {
                return Some((0..count).map(interleaved).collect());
            }
        }
        // With lanes of 32 bits or more, each half of the result can come from one source in any order.
        let mut lanes = Vec::new();
        let mut is_by_halves = count <= 4;
        for half in self.lanes.chunks(count / 2) {
            let known = half.iter().flatten().next().copied().unwrap_or(0);
            is_by_halves &= half.iter().flatten().all(|lane| lane / count == known / count);
            lanes.extend(half.iter().map(|lane| lane.unwrap_or(known)));
        }
        (is_by_halves || has_byte_shuffle).then_some(lanes)
    }
}

impl Emitter<'_> {
    /// The lane of the operands that each lane of a `shufflevector` takes; none where it is poison.
    pub fn shuffle_sources(&self, mask: Value) -> Vec<Option<usize>> {
        let source = |lane| {
            let index = self.ctx.constant_member(mask, lane as u64)?;
            Some(self.ctx.as_u64(index)? as usize)
        };
        (0..self.lane_count(self.type_of(mask))).map(source).collect()
    }

    pub fn vector_shuffle(
        &mut self,
        first: Value,
        second: Value,
        mask: Value,
        register: clif::Type,
    ) -> Supported<Option<Vector>> {
        let ty = self.type_of(first);
        let sources = self.shuffle_sources(mask);
        let per_chunk = register.lane_count() as usize;
        if sources.iter().all(|source| source.unwrap_or(0) == 0) {
            let lane = self.lanes(first)?[0];
            let chunk = self.out.ins().splat(register, lane);
            let chunks = Lanes::from_elem(chunk, sources.len().div_ceil(per_chunk));
            return Ok(Some(Vector { register, chunks }));
        }
        let is_apart = |value| matches!(self.held(value), Some(Held::Lanes(_)));
        if self.vector_register(ty).is_none() || is_apart(first) || is_apart(second) {
            return Ok(None);
        }
        let operands = [self.vector(first, register)?, self.vector(second, register)?];
        let operand_length = self.lane_count(ty);
        let locate = |source: usize| {
            let lane = source % operand_length;
            (
                operands[source / operand_length % 2].chunks[lane / per_chunk],
                lane % per_chunk,
            )
        };
        let mut chunks = Lanes::new();
        for wanted in sources.chunks(per_chunk) {
            let wanted = wanted.iter().map(|source| source.map(locate));
            let Some(picked) = pick(wanted, per_chunk, operands[0].chunks[0]) else {
                return Ok(None);
            };
            if picked.follows(|index| index) {
                chunks.push(picked.sources[0]);
            } else if let Some(lanes) = picked.completed(self.has_byte_shuffle) {
                chunks.push(self.shuffle_chunks(picked.sources, &lanes, register));
            } else {
                return Ok(None);
            }
        }
        Ok(Some(Vector { register, chunks }))
    }

    fn shuffle_chunks(&mut self, sources: [clif::Value; 2], lanes: &[usize], register: clif::Type) -> clif::Value {
        let size = register.lane_type().bytes() as usize;
        let bytes = lanes.iter().flat_map(|lane| lane * size..(lane + 1) * size);
        let mask = self
            .out
            .func
            .dfg
            .immediates
            .push(bytes.map(|byte| byte as u8).collect());
        let [first, second] = sources.map(|source| self.reinterpret(source, types::I8X16));
        let shuffled = self.out.ins().shuffle(first, second, mask);
        self.reinterpret(shuffled, register)
    }

    /// Extends each of the first `count` integers to a lane of `to`.
    pub fn widen_lanes(&mut self, mut vector: Vector, count: usize, to: clif::Type, signed: bool) -> Vector {
        while vector.register.lane_bits() < to.lane_bits() {
            let register = register_with(vector.register.lane_type().double_width().unwrap_or(types::I64));
            let mut chunks = Lanes::new();
            for index in 0..count.div_ceil(register.lane_count() as usize) {
                let (chunk, ins) = (vector.chunks[index / 2], self.out.ins());
                chunks.push(match (signed, index % 2 == 0) {
                    (true, true) => ins.swiden_low(chunk),
                    (true, false) => ins.swiden_high(chunk),
                    (false, true) => ins.uwiden_low(chunk),
                    (false, false) => ins.uwiden_high(chunk),
                });
            }
            vector = Vector { register, chunks };
        }
        vector
    }

    /// Cuts each integer to a lane of `to`. `fits` says that each is the sign extension of what is left.
    pub fn narrow_lanes(&mut self, mut vector: Vector, to: clif::Type, mut fits: bool) -> Vector {
        while vector.register.lane_bits() > to.lane_bits() {
            let width = vector.register.lane_bits();
            // Lanes under 64 bits are packed with saturation, which must find nothing to do.
            if width < 64 && !fits {
                let spare = width - to.lane_bits();
                vector = self.map_chunks(&[vector], |this, args| {
                    let top = this.shift_left(args[0], spare);
                    this.shift_right(top, spare, true)
                });
                fits = true;
            }
            let register = register_with(vector.register.lane_type().half_width().unwrap_or(types::I8));
            let mut chunks = Lanes::new();
            for pair in vector.chunks.chunks(2) {
                let (low, high) = (pair[0], pair[pair.len() - 1]);
                chunks.push(match (width, pair.len()) {
                    (64, 1) => self.shuffle_chunks([low, high], &[0, 2, 0, 2], register),
                    (64, _) => self.shuffle_chunks([low, high], &[0, 2, 4, 6], register),
                    _ => self.out.ins().snarrow(low, high),
                });
            }
            vector = Vector { register, chunks };
        }
        vector
    }
}

/// Describes a chunk whose lanes are each a lane of some other chunk. None if they come from over two.
fn pick(
    wanted: impl Iterator<Item = Option<(clif::Value, usize)>>,
    count: usize,
    any_chunk: clif::Value,
) -> Option<Picked> {
    let mut sources = SmallVec::<[clif::Value; 2]>::new();
    let mut lanes = SmallVec::from_elem(None, count);
    for (index, source) in wanted.enumerate() {
        let Some((chunk, lane)) = source else { continue };
        if !sources.contains(&chunk) {
            sources.push(chunk);
        }
        let position = sources.iter().position(|&known| known == chunk)?;
        lanes[index] = Some(position * count + lane);
    }
    let sources = match sources[..] {
        [] => [any_chunk; 2],
        [only] => [only; 2],
        [first, second] => [first, second],
        _ => return None,
    };
    Some(Picked { sources, lanes })
}
