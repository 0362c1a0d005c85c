//! What a vector unit can do, and at what price.
//!
//! Prices are for one register, in the units of [`Target::cost`](super::Target::cost), and follow throughput.

use crate::ir::{BinaryOp, CastOp, Context, Function, Inst, Intrinsic, Op, Value};

/// A price for lanes of 8, 16, 32 and 64 bits. None where the unit has no good way.
pub type LanePrices = [Option<u32>; 4];

/// Loads and stores that touch only the lanes that a mask names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MaskedAccesses {
    /// The bytes of the narrowest lanes that they take.
    pub min_lane_bytes: u32,
    /// The price of a load.
    pub load: u32,
    /// The price of a store.
    pub store: u32,
}

/// The prices in which vector units differ. Start from [`Self::BASELINE`] to describe another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct VectorUnit {
    /// An integer product.
    pub multiply: LanePrices,
    /// A shift by an amount that differs from lane to lane.
    pub variable_shift: LanePrices,
    /// An arithmetic shift to the right by one amount.
    pub signed_shift: LanePrices,
    /// A minimum, maximum or absolute value of integers.
    pub min_max: LanePrices,
    /// A count of set bits.
    pub count_ones: LanePrices,
    /// A test for equality or signed order.
    pub compare: LanePrices,
    /// What a test for unsigned order costs on top of that.
    pub unsigned_compare: u32,
    /// A choice between two vectors by a mask.
    pub select: u32,
    /// Whether one instruction picks any bytes of a register, so that narrow lanes move as cheaply as wide ones.
    pub shuffles_bytes: bool,
    /// Whether one instruction extends lanes, by their sign or with zeros, to any width.
    pub extends_directly: bool,
    /// Whether floats are rounded to whole numbers by an instruction.
    pub rounds: bool,
    /// Whether there is a fused multiply-add.
    pub fuses: bool,
    /// Whether unsigned and 64-bit integers convert to and from floats by an instruction.
    pub converts_all: bool,
    /// Its masked loads and stores, if it has any.
    pub masked: Option<MaskedAccesses>,
}

impl VectorUnit {
    /// The least that any vector unit is taken to have, which is what SSE2 has.
    pub const BASELINE: Self = Self {
        multiply: [Some(7), Some(2), Some(7), Some(7)],
        variable_shift: [None; 4],
        signed_shift: [Some(4), Some(1), Some(1), Some(4)],
        min_max: [Some(2), Some(2), Some(5), Some(11)],
        count_ones: [None; 4],
        compare: [Some(1), Some(1), Some(1), Some(7)],
        unsigned_compare: 2,
        select: 3,
        shuffles_bytes: false,
        extends_directly: false,
        rounds: false,
        fuses: false,
        converts_all: false,
        masked: None,
    };

    /// What a scalar operation costs on one register of this unit. None if it has no good vector form.
    pub fn cost(&self, ctx: &Context, func: &Function, inst: Inst) -> Option<u32> {
        let bits_of = |value: Value| ctx.bit_size(func.type_of(ctx, value)).unwrap_or(0);
        let bits = bits_of(inst.into());
        let operands = func.operands(inst);
        match func.op(inst) {
            Op::Binary(op) => self.binary_cost(func, inst, op, bits),
            Op::FNeg | Op::FCmp(_) => Some(1),
            Op::Cast(cast) => match func.definition(operands[0]) {
                // A mask has the lanes of what was compared, so it is extended from there.
                Some((Op::ICmp(_) | Op::FCmp(_), &[compared, _])) if bits_of(compared) < bits => {
                    Some(self.cast_cost(CastOp::SExt, bits_of(compared), bits)? + self.cast_cost(cast, 1, bits)?)
                }
                _ => self.cast_cost(cast, bits_of(operands[0]), bits),
            },
            Op::ICmp(predicate) => {
                let is_direct = predicate.is_equality() || predicate.is_signed();
                let extra = if is_direct { 0 } else { self.unsigned_compare };
                Some(price(self.compare, bits_of(operands[0]))? + extra)
            }
            Op::Select if bits == 1 => Some(1),
            Op::Select => Some(self.select),
            Op::Freeze => Some(0),
            Op::Call(..) => self.intrinsic_cost(func.intrinsic(ctx, inst)?, operands, bits),
            _ => None,
        }
    }

    fn binary_cost(&self, func: &Function, inst: Inst, op: BinaryOp, bits: u64) -> Option<u32> {
        use BinaryOp::*;
        let right = func.operand(inst, 1);
        // What another block defines is taken to be the same in all lanes.
        let is_uniform = right
            .as_inst()
            .is_none_or(|source| func.block_of(source) != func.block_of(inst));
        match op {
            Add | Sub | And | Or | Xor | FAdd | FSub | FMul => Some(1),
            Mul => price(self.multiply, bits),
            Shl | LShr | AShr if !is_uniform => price(self.variable_shift, bits),
            AShr => price(self.signed_shift, bits),
            Shl | LShr => Some(if bits == 8 { 3 } else { 1 }),
            UDiv | SDiv | URem | SRem if right.is_constant() && bits <= 32 => {
                Some(7 + price(self.multiply, bits.max(32))?)
            }
            FDiv => Some(12),
            _ => None,
        }
    }

    fn cast_cost(&self, cast: CastOp, from: u64, to: u64) -> Option<u32> {
        let narrow = from.min(to);
        let halvings = (from.max(to) / narrow.max(8)).max(1).ilog2();
        Some(match cast {
            CastOp::Bitcast => 0,
            CastOp::ZExt | CastOp::SExt | CastOp::Trunc if narrow == 1 => 1,
            CastOp::ZExt | CastOp::SExt if self.extends_directly => 1,
            CastOp::ZExt | CastOp::FpExt | CastOp::FpTrunc => halvings,
            CastOp::SExt | CastOp::Trunc => halvings + 1,
            CastOp::SiToFp | CastOp::UiToFp | CastOp::FpToSi | CastOp::FpToUi if self.converts_all => halvings + 1,
            CastOp::SiToFp if from <= 32 => halvings + 1,
            CastOp::UiToFp if from <= 16 => halvings + 1,
            CastOp::UiToFp if from == 32 => halvings + 5,
            CastOp::FpToSi if to <= 32 => halvings + 1,
            CastOp::FpToUi if to <= 16 => halvings + 1,
            _ => return None,
        })
    }

    fn intrinsic_cost(&self, intrinsic: Intrinsic, operands: &[Value], bits: u64) -> Option<u32> {
        use Intrinsic::*;
        match intrinsic {
            FAbs => Some(1),
            FMulAdd => Some(if self.fuses { 1 } else { 2 }),
            Fma if self.fuses => Some(1),
            CopySign => Some(3),
            Sqrt => Some(12),
            MinNum | MaxNum => Some(2 + self.select),
            Floor | Ceil | Trunc | Rint | NearbyInt | RoundEven if self.rounds => Some(1),
            SMin | SMax | UMin | UMax | Abs => price(self.min_max, bits),
            SAddSat | UAddSat | SSubSat | USubSat if bits <= 16 => Some(2),
            SAddSat | UAddSat | SSubSat | USubSat => Some(price(self.min_max, bits)?.max(3)),
            FShl | FShr if operands[3].is_constant() => Some(3),
            BSwap => Some(if self.shuffles_bytes { 1 } else { 6 }),
            CtPop => price(self.count_ones, bits),
            _ => None,
        }
    }
}

fn price(prices: LanePrices, bits: u64) -> Option<u32> {
    match bits {
        ..=8 => prices[0],
        16 => prices[1],
        32 => prices[2],
        64 => prices[3],
        _ => None,
    }
}

/// The features that a function names, such as `+avx2` and `-sse2`. Of two that disagree, the later holds.
pub(super) fn features<'c>(ctx: &'c Context, func: &Function) -> impl Iterator<Item = &'c str> {
    func.attrs(ctx).pair("target-features").unwrap_or_default().split(',')
}

/// The bytes of the widest vectors that a function asks to have brought in, if it says.
pub(super) fn preferred_bytes(ctx: &Context, func: &Function) -> Option<u32> {
    let bits: u32 = func.attrs(ctx).pair("prefer-vector-width")?.parse().ok()?;
    Some(bits / 8)
}
