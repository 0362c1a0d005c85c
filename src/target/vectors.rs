//! What a vector unit can do, and at what price.
//!
//! Prices are for one register, in the units of [`Target::cost`](super::Target::cost), and follow throughput.

use crate::ir::{BinaryOp, CastOp, Context, Function, Inst, IntPredicate, Intrinsic, Op, Value};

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
    /// A count of leading or trailing zeros.
    pub count_zeros: LanePrices,
    /// A reversal of the bits.
    pub reverse_bits: LanePrices,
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
    /// Whether a conversion from floats to integers saturates.
    pub saturates_casts: bool,
    /// Whether lanes can be rotated by a variable as a whole vector.
    pub rotates: bool,
    /// Whether pointers in lanes can be computed with, and not only moved.
    pub computes_pointers: bool,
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
        count_ones: [Some(10), Some(13), Some(15), Some(12)],
        count_zeros: [None; 4],
        reverse_bits: [Some(15), Some(18), Some(20), Some(20)],
        compare: [Some(1), Some(1), Some(1), Some(7)],
        unsigned_compare: 2,
        select: 3,
        shuffles_bytes: false,
        extends_directly: false,
        rounds: false,
        fuses: false,
        converts_all: false,
        saturates_casts: false,
        rotates: true,
        computes_pointers: true,
        masked: None,
    };

    /// What a scalar operation costs on one register of this unit. None if it has no good vector form.
    pub fn cost(&self, ctx: &Context, func: &Function, inst: Inst) -> Option<u32> {
        let bits_of = |value: Value| match func.type_of(ctx, value) {
            ty if ty.is_ptr() => 8 * ctx.store_size(ty).unwrap_or(0),
            ty => ctx.bit_size(ty).unwrap_or(0),
        };
        let bits = bits_of(inst.into());
        let operands = func.operands(inst);
        match func.op(inst) {
            Op::PtrAdd { .. } | Op::Cast(CastOp::PtrToInt | CastOp::IntToPtr) if !self.computes_pointers => None,
            Op::Binary(op) => self.binary_cost(func, inst, op, bits),
            Op::FNeg | Op::FCmp(_) => Some(1),
            Op::Cast(cast) => match func.definition(operands[0]) {
                // A mask has the lanes of what was compared, so it is extended from there.
                Some((Op::ICmp(_) | Op::FCmp(_), &[compared, _])) if bits_of(compared) < bits => {
                    Some(self.cast_cost(CastOp::SExt, bits_of(compared), bits)? + self.cast_cost(cast, 1, bits)?)
                }
                _ => self.cast_cost(cast, bits_of(operands[0]), bits),
            },
            Op::ICmp(predicate) => self.compare_cost(predicate, bits_of(operands[0])),
            Op::PtrAdd { scale: 1 } => Some(1),
            Op::PtrAdd { scale } if scale.is_power_of_two() => Some(2),
            Op::PtrAdd { .. } => Some(1 + price(self.multiply, bits)?),
            Op::Select if bits == 1 => Some(1),
            Op::Select => Some(self.select),
            Op::Freeze => Some(0),
            Op::Call(..) => self.intrinsic_cost(func, inst, func.intrinsic(ctx, inst)?, bits),
            _ => None,
        }
    }

    /// What a comparison of integers of so many bits costs on one register.
    pub fn compare_cost(&self, predicate: IntPredicate, bits: u64) -> Option<u32> {
        let is_direct = predicate.is_equality() || predicate.is_signed();
        let extra = if is_direct { 0 } else { self.unsigned_compare };
        Some(price(self.compare, bits)? + extra)
    }

    fn binary_cost(&self, func: &Function, inst: Inst, op: BinaryOp, bits: u64) -> Option<u32> {
        use BinaryOp::*;
        let right = func.operand(inst, 1);
        match op {
            Add | Sub | And | Or | Xor | FAdd | FSub | FMul => Some(1),
            Mul => price(self.multiply, bits),
            Shl | LShr | AShr if !is_uniform(func, inst, right) => price(self.variable_shift, bits),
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
            CastOp::PtrToInt | CastOp::IntToPtr => halvings,
            CastOp::ZExt | CastOp::SExt | CastOp::Trunc if narrow == 1 => 1,
            CastOp::ZExt | CastOp::SExt if self.extends_directly => 1,
            CastOp::ZExt | CastOp::FpExt | CastOp::FpTrunc => halvings,
            CastOp::SExt | CastOp::Trunc => halvings + 1,
            CastOp::SiToFp | CastOp::UiToFp | CastOp::FpToSi | CastOp::FpToUi if self.converts_all => halvings + 1,
            CastOp::SiToFp if from <= 32 => halvings + 1,
            CastOp::UiToFp if from <= 16 => halvings + 1,
            CastOp::UiToFp if from == 32 && to == 64 => 3,
            CastOp::UiToFp if from == 32 => halvings + 5,
            CastOp::UiToFp if from == 64 && to == 64 => 6,
            CastOp::FpToSi if to <= 32 => halvings + 1,
            CastOp::FpToUi if to <= 16 => halvings + 1,
            _ => return None,
        })
    }

    fn intrinsic_cost(&self, func: &Function, inst: Inst, intrinsic: Intrinsic, bits: u64) -> Option<u32> {
        use Intrinsic::*;
        match intrinsic {
            FAbs => Some(1),
            FMulAdd => Some(if self.fuses { 1 } else { 2 }),
            Fma if self.fuses => Some(1),
            CopySign => Some(3),
            Sqrt => Some(12),
            MinNum | MaxNum => Some(2 + self.select),
            Floor | Ceil | Trunc | Rint | NearbyInt | RoundEven if self.rounds => Some(1),
            Round if self.rounds => Some(4),
            Minimum | Maximum => Some(3 + 2 * self.select),
            IsFpClass => Some(4),
            FpToSiSat | FpToUiSat if self.saturates_casts => Some(2),
            SMin | SMax | UMin | UMax | Abs => price(self.min_max, bits),
            SAddSat | UAddSat | SSubSat | USubSat if bits <= 16 => Some(2),
            SAddSat | UAddSat | SSubSat | USubSat => Some(price(self.min_max, bits)?.max(3)),
            FShl | FShr if func.operand(inst, 3).is_constant() => Some(3),
            FShl | FShr if !self.rotates => None,
            FShl | FShr if is_uniform(func, inst, func.operand(inst, 3)) => Some(4),
            FShl | FShr => Some(2 * price(self.variable_shift, bits)? + 3),
            BSwap => Some(if self.shuffles_bytes { 1 } else { 6 }),
            CtPop => price(self.count_ones, bits),
            Ctlz | Cttz => price(self.count_zeros, bits),
            BitReverse => price(self.reverse_bits, bits),
            _ => None,
        }
    }
}

/// Whether an operand is taken to be the same in all lanes, as all is that the block of `inst` does not define.
fn is_uniform(func: &Function, inst: Inst, operand: Value) -> bool {
    operand
        .as_inst()
        .is_none_or(|source| func.block_of(source) != func.block_of(inst))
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
