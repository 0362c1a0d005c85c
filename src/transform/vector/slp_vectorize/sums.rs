//! Long sums, whose like terms are a seed.
//!
//! ```text
//! s = a[0] * b[0] + a[1] * b[1] + .. + a[7] * b[7];      =>      s = reduce(a[0:8] * b[0:8]);
//! ```
//!
//! An `or` or an `and` of many comparisons counts as a sum too.
//! Where the sum may not be reordered, its terms are still computed side by side, and then added one by one.

use smallvec::SmallVec;

use super::Lanes;
use crate::ir::{BinaryOp, CastOp, Context, Cursor, Flags, Function, Inst, IntPredicate, Op, Position, Type, Value};
use crate::transform::utils::dead::erase_if_dead;
use crate::transform::utils::fold::shuffle;
use crate::transform::utils::lanes::lane_bytes;

/// Fewer terms are added as quickly without a vector.
const MIN_TERMS: usize = 8;
/// The most additions of one sum.
const MAX_LINKS: usize = 64;

/// Additions in one block, each of which only the next uses, as its first operand.
pub(super) struct Sum {
    /// In the order in which they run.
    pub links: Vec<Inst>,
    pub may_reorder: bool,
}

/// The addition that gives the first operand of `link`, and is there for nothing else.
fn link_before(func: &Function, link: Inst) -> Option<Inst> {
    let before = func.operand(link, 0).as_inst()?;
    let is_link = func.op(before) == func.op(link) && func.block_of(before) == func.block_of(link);
    Some(before).filter(|_| is_link && func.single_use(before).is_some())
}

fn links_up_to(func: &Function, last: Inst) -> impl Iterator<Item = Inst> + '_ {
    std::iter::successors(Some(last), |&link| link_before(func, link)).take(MAX_LINKS)
}

/// Whether an instruction is the last addition of a sum that is long enough.
#[inline]
pub(super) fn ends_long_sum(func: &Function, inst: Inst) -> bool {
    let is_continued = || {
        let next = func.single_use(inst).map(|site| site.user);
        next.is_some_and(|next| func.op(next) == func.op(inst) && link_before(func, next) == Some(inst))
    };
    let is_sum = match func.op(inst) {
        Op::Binary(BinaryOp::Add | BinaryOp::FAdd) => lane_bytes(func.ty(inst)).is_some(),
        Op::Binary(BinaryOp::Or | BinaryOp::And) => func.ty(inst) == Type::I1,
        _ => false,
    };
    is_sum
        && link_before(func, inst).is_some()
        && !is_continued()
        && links_up_to(func, inst).nth(MIN_TERMS - 2).is_some()
}

impl Sum {
    /// The sum that `last` ends, and those of its terms that look like the middle one. None if they are few.
    pub fn with_terms(func: &Function, last: Inst) -> Option<(Self, Lanes<Inst>)> {
        let mut links: Vec<Inst> = links_up_to(func, last).collect();
        links.reverse();
        let model = func.operand(links[links.len() / 2], 1).as_inst()?;
        let is_like = |term: &Inst| {
            func.op(*term) == func.op(model)
                && func.block_of(*term) == func.block_of(last)
                && func.single_use(*term).is_some()
        };
        // If the terms are sums themselves, the first links are the first term.
        let mut terms = Lanes::new();
        if func.op(model) == func.op(last) {
            let length = links_up_to(func, model).count().min(links.len() - 1);
            links.drain(..length);
        }
        terms.extend(func.operand(links[0], 0).as_inst().filter(is_like));
        terms.extend(
            links
                .iter()
                .filter_map(|&link| func.operand(link, 1).as_inst())
                .filter(is_like),
        );
        let may_reorder =
            !func.ty(last).is_float() || links.iter().all(|&link| func.flags(link).contains(Flags::REASSOC));
        if terms.len() < MIN_TERMS || func.op(model) == Op::Phi {
            return None;
        }
        Some((Self { links, may_reorder }, terms))
    }

    pub fn last(&self) -> Inst {
        self.links[self.links.len() - 1]
    }

    /// Moves the additions down to the last, where all the terms exist.
    pub fn gather_links(&self, func: &mut Function) {
        for &link in &self.links[..self.links.len() - 1] {
            func.move_to(link, Position::Before(self.last()));
        }
    }

    /// Adds up the lanes of `vector`, and gives that to the links in place of the lanes that they take from it.
    pub fn take_whole(&self, ctx: &Context, func: &mut Function, vector: Value) {
        let is_lane = |func: &Function, value| matches!(func.definition(value), Some((Op::ExtractElement, &[from, _])) if from == vector);
        let mut places = SmallVec::<[(Inst, usize); 16]>::new();
        for &link in &self.links {
            func.set_flags(link, func.flags(link) - Flags::POISONING);
            places.extend(
                (0..2)
                    .filter(|&index| is_lane(func, func.operand(link, index)))
                    .map(|index| (link, index)),
            );
        }
        let (op, flags, ty) = (func.op(self.last()), func.flags(self.last()), func.ty(self.last()));
        let lanes = places.len() as u32;
        let mut cursor = Cursor::before(func, ctx, self.links[0]);
        let mut term = if ty == Type::I1 {
            test_lanes(&mut cursor, op, vector, lanes)
        } else {
            add_lanes(&mut cursor, op, flags, vector, lanes)
        };
        let nothing = match (op, ty) {
            (_, Type::F32) => ctx.f32(-0.0),
            (_, Type::F64) => ctx.f64(-0.0),
            (Op::Binary(BinaryOp::And), _) => Value::TRUE,
            _ => ctx.zero(ty),
        };
        for (link, index) in places {
            let lane = func.operand(link, index);
            func.set_operand(link, index, std::mem::replace(&mut term, nothing));
            erase_if_dead(ctx, func, lane);
        }
    }
}

fn add_lanes(cursor: &mut Cursor<'_>, op: Op, flags: Flags, vector: Value, lanes: u32) -> Value {
    let mut total = vector;
    for half in (0..lanes.ilog2()).rev().map(|log| 1 << log) {
        let swapped = shuffle(cursor, total, None, (0..lanes).map(|lane| Some(lane ^ half)));
        total = cursor
            .insert(op, flags, cursor.type_of(vector), &[total, swapped])
            .into();
    }
    cursor.extract_element(total, 0)
}

/// Whether all lanes of a mask are set, for an `and`, or else whether any is.
fn test_lanes(cursor: &mut Cursor<'_>, op: Op, mask: Value, lanes: u32) -> Value {
    let ty = Type::int(lanes);
    let bits = cursor.cast(CastOp::Bitcast, mask, ty);
    if op == Op::Binary(BinaryOp::And) {
        cursor.icmp(IntPredicate::Eq, bits, cursor.ctx.int(ty, -1))
    } else {
        cursor.icmp(IntPredicate::Ne, bits, cursor.ctx.zero(ty))
    }
}
