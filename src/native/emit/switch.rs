//! Switches and indirect branches, as comparisons, tests of bits and jump tables.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self as clif, InstBuilder, JumpTableData, types};
use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::state::{Emitter, TRAP};
use crate::ir::{Block, Edge, Flags, Op, Type, Value};
use crate::native::error::Supported;
use crate::native::scalar::Scalar;
use crate::transform::utils::dead::is_undefined_to_enter;

/// The fewest ranges that get a jump table, and the most entries that a table has for each range.
const TABLE_RANGES: usize = 4;
const TABLE_SPARSENESS: u128 = 10;
/// The most targets that get a test of bits each, and how many ranges each test must stand for.
const BIT_TESTS: usize = 3;
const RANGES_PER_BIT_TEST: usize = 2;

/// The numbers from `low` to `high`, which all take one successor.
#[derive(Clone, Copy)]
struct Range {
    low: i128,
    high: i128,
    successor: usize,
}

/// A switch that is being made.
struct Dispatch {
    value: clif::Value,
    /// Whether the value is sure to lie in one of the ranges.
    is_exhaustive: bool,
    /// The block through which each target is reached, so that its phis are passed their values only once.
    exits: FxHashMap<Block, clif::Block>,
}

impl Emitter<'_> {
    pub fn switch(&mut self, value: Value, numbers: &[Value]) -> Supported<()> {
        let (ctx, func) = (self.ctx, self.func);
        let scalar = self.lane_type(self.type_of(value))?;
        let ranges_as = |signed: bool| {
            let case = |(&number, successor): (&Value, usize)| match ctx.as_int(number) {
                Some(int) if signed => Range::of(int.signed(), successor),
                Some(int) => Range::of(int.unsigned() as i128, successor),
                None => Range::of(0, successor),
            };
            join(func.succs(self.current), numbers.iter().zip(1..).map(case).collect())
        };
        // Signed order keeps small negative numbers beside small positive ones, but parts the codes that fill a byte.
        let mut ranges = ranges_as(true);
        let mut signed = true;
        if scalar.width < 32 && !ranges.is_empty() {
            let unsigned_ranges = ranges_as(false);
            if span(&unsigned_ranges) <= span(&ranges) {
                ranges = unsigned_ranges;
                signed = false;
            }
        }
        let value = self.scalar(value)?;
        let value = self.extend(value, scalar, Scalar::int(scalar.width.max(32)).register, signed);
        let default = func.succs(self.current)[0];
        let is_exhaustive = is_undefined_to_enter(func, default);
        self.dispatch(value, &ranges, is_exhaustive);
        Ok(())
    }

    /// The address of a block is a small number, so this is a switch. Any successor will do as its default.
    pub fn indirect_branch(&mut self, address: Value) -> Supported<()> {
        let func = self.func;
        let succs = func.succs(self.current);
        if succs.is_empty() {
            self.out.ins().trap(TRAP);
            return Ok(());
        }
        let address = self.scalar(address)?;
        let value = self.out.ins().ireduce(types::I32, address);
        let mut cases = Vec::new();
        for (successor, &block) in succs.iter().enumerate() {
            if let Some(label) = func.address_label(block) {
                let number = self.program.block_number(func.global(), label);
                cases.push(Range::of(number.into(), successor));
            }
        }
        self.dispatch(value, &join(succs, cases), false);
        Ok(())
    }

    /// The entry at `address`, without a load, if that is in a table of block addresses which count up. So an
    /// interpreter's dispatch reads one table, the jump's own, and not two.
    pub fn label_from_table(&mut self, address: Value) -> Supported<Option<clif::Value>> {
        let Some(inst) = address.as_inst() else {
            return Ok(None);
        };
        // Without `inbounds`, an index that wraps could still lead into the table.
        if let (Op::PtrAdd { scale: 8 }, &[table, index]) = (self.func.op(inst), self.func.operands(inst))
            && let Some(first) = table
                .as_global()
                .and_then(|table| self.program.start_of_counting_table(table))
            && self.func.flags(inst).contains(Flags::INBOUNDS)
            && self.type_of(index) == Type::I64
        {
            let index = self.scalar(index)?;
            return Ok(Some(self.displace(index, first.into())));
        }
        Ok(None)
    }

    /// Halves the ranges by comparisons, until each run suits tests of bits or a table, or is short enough to try in
    /// turn.
    fn dispatch(&mut self, value: clif::Value, ranges: &[Range], is_exhaustive: bool) {
        let mut switch = Dispatch {
            value,
            is_exhaustive,
            exits: FxHashMap::default(),
        };
        let mut pending = vec![(None, ranges)];
        while let Some((block, run)) = pending.pop() {
            if let Some(block) = block {
                self.out.switch_to_block(block);
            }
            if self.suits_bit_tests(run) {
                self.test_bits(&mut switch, run);
            } else if run.len() < TABLE_RANGES {
                self.try_in_turn(&mut switch, run);
            } else if span(run) < TABLE_SPARSENESS * run.len() as u128 {
                self.jump_through_table(&mut switch, run);
            } else {
                let (lower, upper) = run.split_at(widest_gap_near_middle(run));
                let (below, above) = (self.inner_block(), self.inner_block());
                let is_below = self.compare_with(IntCC::SignedLessThan, value, upper[0].low as u128);
                self.out.ins().brif(is_below, below, &[], above, &[]);
                pending.extend([(Some(above), upper), (Some(below), lower)]);
            }
        }
    }

    fn exit(&mut self, switch: &mut Dispatch, index: usize) -> clif::Block {
        let from = self.current;
        let target = self.func.succs(from)[index];
        if self.func.first_phi(target).is_none() {
            return self.block(target);
        }
        *switch
            .exits
            .entry(target)
            .or_insert_with(|| self.edge_block(Edge { from, index }))
    }

    /// Leaves for `target` if `condition` holds, and goes on in a new block if not.
    fn leave_if(&mut self, condition: clif::Value, target: clif::Block) {
        let next = self.inner_block();
        self.out.ins().brif(condition, target, &[], next, &[]);
        self.out.switch_to_block(next);
    }

    fn try_in_turn(&mut self, switch: &mut Dispatch, ranges: &[Range]) {
        let from = self.current;
        let probability = |range: &Range| {
            let index = range.successor;
            self.frequency.probability(Edge { from, index })
        };
        let mut ranges = ranges.to_vec();
        ranges.sort_by(|a, b| probability(b).total_cmp(&probability(a)));
        let untested = if switch.is_exhaustive { ranges.pop() } else { None };
        for range in ranges {
            let is_inside = if range.low == range.high {
                self.compare_with(IntCC::Equal, switch.value, range.low as u128)
            } else {
                let distance = self.distance_from(switch.value, range.low);
                self.compare_with(IntCC::UnsignedLessThanOrEqual, distance, span(&[range]))
            };
            let target = self.exit(switch, range.successor);
            self.leave_if(is_inside, target);
        }
        let last = self.exit(switch, untested.map_or(0, |range| range.successor));
        self.out.ins().jump(last, &[]);
    }

    fn suits_bit_tests(&self, ranges: &[Range]) -> bool {
        if ranges.len() <= RANGES_PER_BIT_TEST || span(ranges) >= 64 {
            return false;
        }
        let tests = self.bit_masks(ranges, ranges[0].low).len();
        tests <= BIT_TESTS && tests * RANGES_PER_BIT_TEST <= ranges.len()
    }

    /// For each target, a bit for each of its numbers, counted from `first`.
    fn bit_masks(&self, ranges: &[Range], first: i128) -> Vec<BitMask> {
        let mut masks = IndexMap::new();
        for &Range { low, high, successor } in ranges {
            let target = self.func.succs(self.current)[successor];
            let mask = masks.entry(target).or_insert(BitMask { bits: 0, successor });
            mask.bits |= (2 << (high - first)) - (1 << (low - first));
        }
        masks.into_values().collect()
    }

    fn test_bits(&mut self, switch: &mut Dispatch, ranges: &[Range]) {
        let (low, high) = (ranges[0].low, ranges[ranges.len() - 1].high);
        let first = if low >= 0 && high < 64 { 0 } else { low };
        let index = self.index_within(switch, first, high);
        for BitMask { bits, successor } in self.bit_masks(ranges, first) {
            let [mask, one] = [bits, 1].map(|bits| self.number(types::I64, bits));
            let bit = self.out.ins().ishl(one, index);
            let is_set = self.out.ins().band(mask, bit);
            let target = self.exit(switch, successor);
            self.leave_if(is_set, target);
        }
        let default = self.exit(switch, 0);
        self.out.ins().jump(default, &[]);
    }

    fn jump_through_table(&mut self, switch: &mut Dispatch, ranges: &[Range]) {
        let (low, high) = (ranges[0].low, ranges[ranges.len() - 1].high);
        // A few more entries cost less than a subtraction.
        let first = if (0..8).contains(&low) { 0 } else { low };
        // The table checks an index of 32 bits itself.
        let index = match self.register_of(switch.value) {
            types::I32 => self.distance_from(switch.value, first),
            _ => self.index_within(switch, first, high),
        };
        let default = self.exit(switch, 0);
        let mut targets = vec![default; high.abs_diff(first) as usize + 1];
        for range in ranges {
            let entries = range.low.abs_diff(first) as usize..=range.high.abs_diff(first) as usize;
            targets[entries].fill(self.exit(switch, range.successor));
        }
        let dfg = &mut self.out.func.dfg;
        let entries: Vec<_> = targets.into_iter().map(|target| dfg.block_call(target, &[])).collect();
        let table = JumpTableData::new(dfg.block_call(default, &[]), &entries);
        let table = self.out.create_jump_table(table);
        self.out.ins().br_table(index, table);
    }

    /// Leaves by the default unless the value lies from `first` to `last`, and gives its distance from `first`, in 32
    /// bits.
    fn index_within(&mut self, switch: &mut Dispatch, first: i128, last: i128) -> clif::Value {
        let index = self.distance_from(switch.value, first);
        if !switch.is_exhaustive {
            let is_outside = self.compare_with(IntCC::UnsignedGreaterThan, index, last.abs_diff(first));
            let default = self.exit(switch, 0);
            self.leave_if(is_outside, default);
        }
        self.extend(index, Scalar::filling(self.register_of(index)), types::I32, false)
    }

    fn distance_from(&mut self, value: clif::Value, first: i128) -> clif::Value {
        if first == 0 {
            return value;
        }
        let negated = self.number_like(value, first.wrapping_neg() as u128);
        self.out.ins().iadd(value, negated)
    }
}

struct BitMask {
    bits: u128,
    successor: usize,
}

impl Range {
    fn of(number: i128, successor: usize) -> Self {
        Self {
            low: number,
            high: number,
            successor,
        }
    }
}

/// Sorts single cases, drops those that go where the default does, and joins neighbours that have one target.
fn join(succs: &[Block], mut cases: Vec<Range>) -> Vec<Range> {
    cases.retain(|case| succs[case.successor] != succs[0]);
    cases.sort_by_key(|case| case.low);
    cases.dedup_by(|case, range| {
        let continues = case.low.abs_diff(range.high) <= 1 && succs[case.successor] == succs[range.successor];
        if continues {
            range.high = case.high;
        }
        continues
    });
    cases
}

fn span(ranges: &[Range]) -> u128 {
    ranges[ranges.len() - 1].high.abs_diff(ranges[0].low)
}

/// Where to split the ranges so that dense runs stay whole, and neither part has less than an eighth.
fn widest_gap_near_middle(ranges: &[Range]) -> usize {
    let margin = (ranges.len() / 8).max(1);
    let gap = |&at: &usize| {
        let magnitude = ranges[at].low.abs_diff(ranges[at - 1].low).ilog2() / 3;
        (magnitude, std::cmp::Reverse(at.abs_diff(ranges.len() / 2)))
    };
    (margin..=ranges.len() - margin).max_by_key(gap).unwrap_or(margin)
}
