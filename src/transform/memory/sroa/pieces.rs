//! Where a slot is cut, and the type that each piece is kept in.
//!
//! No cut goes through a pointer, a float or a vector. One goes through an integer only where a store starts, which
//! marks a field: a narrow load takes its bits from the whole, and a narrow store at the same offset is another
//! variant of a union, which should not slow the wide one.

use std::ops::Range;

use smallvec::SmallVec;

use super::accesses::{Access, Kind};
use crate::ir::{Context, FloatKind, Type};

/// The largest piece that is handled as one integer, in bytes.
const MAX_MIXED_BYTES: u64 = 128;
/// How many pieces the accesses of a slot may span on average, beyond [`FREE_SPANS`] in all.
const MAX_SPANS_PER_ACCESS: usize = 16;
const FREE_SPANS: usize = 256;

#[derive(Clone, Copy)]
pub(super) struct Piece {
    pub start: u64,
    pub end: u64,
    /// None for bytes that are only copied and filled.
    pub ty: Option<Type>,
    is_read: bool,
    is_written: bool,
    is_typed: bool,
}

impl Piece {
    pub fn len(&self) -> u64 {
        self.end - self.start
    }
}

/// The positions of the pieces that an access overlaps.
pub(super) fn overlapping(pieces: &[Piece], access: &Access) -> Range<usize> {
    let first = pieces.partition_point(|piece| piece.end <= access.start);
    let count = pieces[first..].partition_point(|piece| piece.start < access.end);
    first..first + if access.start < access.end { count } else { 0 }
}

/// Chooses the pieces in order of offset, and gives how many accesses they will have. Bytes that are only copied in,
/// or only out, have no piece. `as_integer` gives a type to those that are copied both ways.
pub(super) fn choose(ctx: &Context, accesses: &[Access], as_integer: bool, pieces: &mut Vec<Piece>) -> Option<usize> {
    let blank = |start, end| Piece {
        start,
        end,
        ty: None,
        is_read: false,
        is_written: false,
        is_typed: false,
    };
    pieces.clear();
    pieces.extend(cuts(accesses).windows(2).map(|pair| blank(pair[0], pair[1])));
    let mut spans = 0;
    for access in accesses {
        let range = overlapping(pieces, access);
        spans += range.len();
        if spans > MAX_SPANS_PER_ACCESS * accesses.len() + FREE_SPANS {
            return None;
        }
        for piece in &mut pieces[range] {
            piece.is_read |= access.reads();
            piece.is_written |= !access.reads();
            piece.is_typed |= access.ty().is_some();
            let exact = access
                .ty()
                .filter(|_| (access.start, access.end) == (piece.start, piece.end));
            // An `i1` cannot hold all that its byte can.
            let exact = exact.filter(|&ty| ctx.bit_size(ty) == Some(8 * piece.len()));
            if exact.map(preference) > piece.ty.map(preference) {
                piece.ty = exact;
            }
        }
    }
    pieces.retain(|piece| piece.is_typed || piece.is_read && piece.is_written);
    let is_small = |piece: &Piece| piece.len() <= MAX_MIXED_BYTES;
    for piece in pieces.iter_mut().filter(|piece| piece.ty.is_none()) {
        if piece.is_typed || as_integer && piece.len().is_power_of_two() {
            if !is_small(piece) {
                return None;
            }
            piece.ty = Some(Type::int(8 * piece.len() as u32));
        }
    }
    // The halves of a `ppc_fp128` do not follow the byte order, so its bits are not an integer's.
    let has_bits = |ty| {
        let scalar = ctx.scalar_type(ty);
        scalar
            .address_space()
            .is_none_or(|space| ctx.layout().is_integral(space))
            && scalar.float_kind() != Some(FloatKind::DoubleDouble)
    };
    let can_rewrite = |access: &Access| {
        pieces[overlapping(pieces, access)].iter().all(|piece| {
            let is_whole = access.start <= piece.start && piece.end <= access.end;
            let is_direct =
                is_whole && (access.ty() == piece.ty || matches!(access.kind, Kind::CopyIn | Kind::CopyOut));
            is_direct
                || piece
                    .ty
                    .is_none_or(|ty| is_small(piece) && has_bits(ty) && access.ty().is_none_or(has_bits))
        })
    };
    accesses.iter().all(can_rewrite).then_some(spans)
}

/// Vectors keep their lanes apart, and pointers their provenance.
fn preference(ty: Type) -> (bool, bool, bool) {
    (ty.is_vector(), ty.is_ptr(), ty.is_int())
}

/// The start or the end of an access.
#[derive(Clone, Copy)]
struct Boundary {
    offset: u64,
    is_start: bool,
    kind: Kind,
}

/// The offsets at which the slot is cut, in order.
fn cuts(accesses: &[Access]) -> SmallVec<[u64; 16]> {
    let mut boundaries = SmallVec::<[Boundary; 32]>::new();
    for &Access { start, end, kind, .. } in accesses.iter().filter(|access| access.start < access.end) {
        boundaries.push(Boundary {
            offset: start,
            is_start: true,
            kind,
        });
        boundaries.push(Boundary {
            offset: end,
            is_start: false,
            kind,
        });
    }
    boundaries.sort_unstable_by_key(|boundary| boundary.offset);
    let mut cuts = SmallVec::new();
    // How many loads and stores span the offset: of integers, and of types that cannot be cut.
    let mut open_integers = 0;
    let mut open_others = 0;
    for group in boundaries.chunk_by(|a, b| a.offset == b.offset) {
        let count = |is_start: bool, is_integer: bool| {
            let fits = |kind| matches!(kind, Kind::Load(ty) | Kind::Store(ty) if is_splittable(ty) == is_integer);
            group
                .iter()
                .filter(|boundary| boundary.is_start == is_start && fits(boundary.kind))
                .count()
        };
        open_integers -= count(false, true);
        open_others -= count(false, false);
        let starts_field = group
            .iter()
            .any(|boundary| boundary.is_start && matches!(boundary.kind, Kind::Store(_)));
        if open_others == 0 && (open_integers == 0 || starts_field) {
            cuts.push(group[0].offset);
        }
        open_integers += count(true, true);
        open_others += count(true, false);
    }
    cuts
}

fn is_splittable(ty: Type) -> bool {
    ty.int_width().is_some_and(|width| width % 8 == 0)
}
