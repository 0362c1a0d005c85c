//! The tests that recover subscripts from two flat addresses in one object.
//!
//! Each splits the distance between the addresses by a stride that it takes for the length of a row. If what is left
//! stays within a row, the accesses can meet only where both parts are zero, as with separate subscripts. That it stays
//! there is decided at once for constants, and else left to a check.

use super::nest::{Affine, MAX_FACTOR, Nest};
use super::{Dependence, Distance, NestAccess};
use crate::analysis::loop_access::OverlapCheck;
use crate::analysis::loops::Loop;
use crate::analysis::scev::{Expr, Extreme, Scev};
use crate::ir::Function;

/// A row is likely to be longer than a window of this many iterations.
const NARROW_WINDOW: i64 = 63;

/// Two accesses that are to be compared.
pub(super) struct Pair<'a> {
    pub func: &'a Function,
    pub nest: &'a Nest,
    pub first: &'a NestAccess,
    pub second: &'a NestAccess,
    /// The greatest distance in the outermost loop that matters.
    pub window: i64,
}

/// How an address moves in the one inner loop that moves it.
#[derive(Clone, Copy, PartialEq, Eq)]
struct InnerMove {
    this: Loop,
    stride: Expr,
}

/// What a test found, and the check under which that holds.
type Finding = (Dependence, OverlapCheck);

impl Pair<'_> {
    /// The finding of the first test that applies.
    pub fn test(&self, scev: &mut Scev<'_>) -> Option<Finding> {
        let moves = [self.inner_move(self.first)?, self.inner_move(self.second)?];
        let gap = scev.sub(self.second.address.start, self.first.address.start);
        let zero = scev.constant(64, 0);
        let strides = [self.first, self.second].map(|it| it.address.stride(self.nest.root()).unwrap_or(zero));
        if strides[0] != strides[1] {
            if moves != [None, None] {
                return None;
            }
            return match [gap, strides[0], strides[1]].map(|expr| small_constant(scev, expr)) {
                [Some(gap), Some(first), Some(second)] => {
                    Some((self.test_crossing(gap, first, second)?, OverlapCheck::default()))
                }
                [Some(0), Some(step), None] => self.test_corner(scev, step, strides[1]),
                [Some(0), None, Some(step)] => self.test_corner(scev, step, strides[0]),
                _ => None,
            };
        }
        self.test_columns(scev, gap, strides[0], moves)
            .or_else(|| self.test_rows(scev, gap, strides[0], moves))
    }

    fn size(&self) -> i64 {
        self.first.size.max(self.second.size) as i64
    }

    /// The greatest distance within the window that the outermost loop has. A narrow window is taken to be full.
    fn filled_window(&self, scev: &mut Scev<'_>) -> Expr {
        let window = scev.constant(64, self.window);
        if self.window <= NARROW_WINDOW {
            return window;
        }
        let least = Extreme {
            greater: false,
            signed: false,
        };
        scev.extreme(least, window, self.nest.back_edges(self.nest.root()))
    }

    /// None if several inner loops move the address.
    fn inner_move(&self, access: &NestAccess) -> Option<Option<InnerMove>> {
        let mut inner = access
            .address
            .strides
            .iter()
            .filter(|&&(this, _)| this != self.nest.root());
        let found = inner.next().map(|&(this, stride)| InnerMove { this, stride });
        inner.next().is_none().then_some(found)
    }

    /// The distances within the window at which `gap + stride * distance` is less than an element. None if none is.
    fn distance_of(&self, gap: i64, stride: i64) -> Option<Distance> {
        only_distance((-self.window..=self.window).filter(|distance| (gap + stride * distance).abs() < self.size()))
    }

    /// `a[i][j]` against `a[j][i]`: different constant strides, which meet at one place at most for each distance.
    fn test_crossing(&self, gap: i64, first: i64, second: i64) -> Option<Dependence> {
        let meets = |&distance: &i64| {
            let at_start = gap + second * distance;
            let earliest = (-distance).max(0);
            let crossing = at_start / (first - second);
            let apart = |iteration: i64| (at_start + (second - first) * iteration.max(earliest)).abs();
            (crossing - 1..=crossing + 1).any(|iteration| apart(iteration) < self.size())
        };
        match only_distance((-self.window..=self.window).filter(meets)) {
            None => Some(Dependence::None),
            Some(Distance::Any) => None,
            Some(outer) => Some(Dependence::At {
                outer,
                inner: Distance::Any,
            }),
        }
    }

    /// `a[i][j]` against `a[j][i]`, from the diagonal: if one stays within its row, they meet only where they start.
    fn test_corner(&self, scev: &mut Scev<'_>, step: i64, stride: Expr) -> Option<Finding> {
        let count = self.nest.back_edges(self.nest.root());
        let (row, _) = scev.magnitude(stride);
        let travelled = scev.scale(count, step.abs());
        let reach = scev.offset(travelled, self.size());
        let limit = scev.constant(64, MAX_FACTOR);
        let mut check = OverlapCheck::default();
        let may_pass = step.abs() >= self.size()
            && check.require(self.func, scev, limit, count)
            && check.require(self.func, scev, limit, row)
            && check.require(self.func, scev, row, reach);
        let at_start = Dependence::At {
            outer: Distance::Exactly(0),
            inner: Distance::Any,
        };
        may_pass.then_some((at_start, check))
    }

    /// The outer loop moves along a row by a constant, and the inner ones from row to row.
    fn test_columns(
        &self,
        scev: &mut Scev<'_>,
        gap: Expr,
        stride: Expr,
        moves: [Option<InnerMove>; 2],
    ) -> Option<Finding> {
        let stride = small_constant(scev, stride)?;
        let mut check = OverlapCheck::default();
        let mut row = None;
        for inner in moves.into_iter().flatten() {
            let (length, _) = scev.magnitude(inner.stride);
            if *row.get_or_insert(length) != length {
                return None;
            }
        }
        let (rows, columns) = match row {
            Some(row) => scev.divide(gap, row),
            None => (scev.constant(64, 0), gap),
        };
        let columns = small_constant(scev, columns)?;
        if let Some(row) = row {
            let window = self.filled_window(scev);
            let reach = scev.scale(window, stride.abs());
            let reach = scev.offset(reach, columns.abs() + self.size());
            let limit = scev.constant(64, 2 * MAX_FACTOR);
            let biased_rows = scev.offset(rows, MAX_FACTOR);
            if !check.require(self.func, scev, row, reach) || !check.require(self.func, scev, limit, biased_rows) {
                return None;
            }
            // These bound the other factors, so that no multiple of a row wraps.
            self.nest.interval(self.func, scev, &self.first.address, &mut check)?;
            self.nest.interval(self.func, scev, &self.second.address, &mut check)?;
        }
        let Some(outer) = self.distance_of(columns, stride) else {
            return Some((Dependence::None, check));
        };
        let inner = match moves {
            [Some(first), Some(second)] if first == second => {
                let (_, sign) = scev.magnitude(first.stride);
                scev.as_constant(rows)
                    .map_or(Distance::Any, |rows| Distance::Exactly(-rows * sign))
            }
            [Some(first), None] if self.never_reaches(scev, first, rows, 1) => return Some((Dependence::None, check)),
            [None, Some(second)] if self.never_reaches(scev, second, rows, -1) => {
                return Some((Dependence::None, check));
            }
            _ => Distance::Any,
        };
        Some((Dependence::At { outer, inner }, check))
    }

    /// Whether an inner loop has no iteration in which it has moved by `direction * rows` rows.
    fn never_reaches(&self, scev: &mut Scev<'_>, inner: InnerMove, rows: Expr, direction: i64) -> bool {
        let (_, sign) = scev.magnitude(inner.stride);
        let iteration = scev.scale(rows, direction * sign);
        let past_last = scev.distance(iteration, self.nest.back_edges(inner.this));
        scev.as_constant(iteration).is_some_and(|iteration| iteration < 0) || past_last.is_some_and(|past| past > 0)
    }

    /// The outer loop moves from row to row, and the inner ones along a row by constants.
    fn test_rows(
        &self,
        scev: &mut Scev<'_>,
        gap: Expr,
        stride: Expr,
        moves: [Option<InnerMove>; 2],
    ) -> Option<Finding> {
        let (row, sign) = scev.magnitude(stride);
        let mut difference = Affine {
            start: gap,
            strides: Default::default(),
        };
        let mut widest = self.size();
        for (inner, sign) in moves.into_iter().zip([-1, 1]) {
            if let Some(InnerMove { this, stride }) = inner {
                widest = widest.max(small_constant(scev, stride)?.abs());
                difference.strides.push((this, scev.scale(stride, sign)));
            }
        }
        let mut check = OverlapCheck::default();
        let least = scev.constant(64, widest + 1);
        let limit = scev.constant(64, MAX_FACTOR);
        if !check.require(self.func, scev, row, least) || !check.require(self.func, scev, limit, row) {
            return None;
        }
        let interval = self.nest.interval(self.func, scev, &difference, &mut check)?;
        let twice_middle = scev.add_scaled(interval.span, interval.low, 2);
        let two_rows = scev.scale(row, 2);
        let rows = scev.nearest_multiple(twice_middle, two_rows);
        if rows.unsigned_abs() > MAX_FACTOR.unsigned_abs() || names_pointer(self.func, scev, gap) {
            return None;
        }
        // Without those rows, both ends of the interval must lie less than a row from zero.
        let reach = scev.offset(row, -self.size());
        let both_ways = scev.scale(reach, 2);
        let low = scev.add_scaled(interval.low, row, -rows);
        let low = scev.add(low, reach);
        let high = scev.add(low, interval.span);
        if !check.require(self.func, scev, both_ways, low) || !check.require(self.func, scev, both_ways, high) {
            return None;
        }
        let is_all_above = scev.distance(low, reach).is_some_and(|least| least >= self.size());
        let is_all_below = scev.distance(high, reach).is_some_and(|most| most <= -self.size());
        if rows.abs() > self.window || is_all_above || is_all_below {
            return Some((Dependence::None, check));
        }
        let columns = scev.add_scaled(gap, row, -rows);
        let inner = match (moves, small_constant(scev, columns)) {
            ([Some(first), Some(second)], Some(columns)) if first == second => {
                let step = small_constant(scev, first.stride)?;
                let is_exact = columns % step == 0 && step.abs() >= self.size();
                if is_exact {
                    Distance::Exactly(-columns / step)
                } else {
                    Distance::Any
                }
            }
            _ => Distance::Any,
        };
        let outer = Distance::Exactly(-rows * sign);
        Some((Dependence::At { outer, inner }, check))
    }
}

fn names_pointer(func: &Function, scev: &mut Scev<'_>, expr: Expr) -> bool {
    scev.split_pointer(func, expr).is_some()
}

fn small_constant(scev: &Scev<'_>, expr: Expr) -> Option<i64> {
    scev.as_constant(expr)
        .filter(|number| number.unsigned_abs() < MAX_FACTOR.unsigned_abs())
}

fn only_distance(mut distances: impl Iterator<Item = i64>) -> Option<Distance> {
    let first = distances.next()?;
    Some(if distances.next().is_none() {
        Distance::Exactly(first)
    } else {
        Distance::Any
    })
}
