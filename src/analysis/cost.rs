//! The cost model: what code costs in time and in size, by the [target](crate::target::Target)'s hooks.
//!
//! Time is in units of about one simple operation, and size in machine instructions. [`CostModel`] prices scalar code,
//! and [`VectorCosts`] what that would become in the vectors of one function, whose processor and features it has read.

use super::Analyses;
use super::frequency::is_cold_function;
use crate::ir::{Attr, Block, Context, Function, Inst, IntPredicate, Op, Type};
use crate::target::{RegisterClass, Target, VectorUnit};

/// Whether a function should not grow for speed: it is `optsize`, `minsize` or `cold`, or its profile never saw it run.
pub fn prefers_size(ctx: &Context, func: &Function) -> bool {
    let attrs = func.attrs(ctx);
    attrs.has(Attr::OptSize) || attrs.has(Attr::MinSize) || is_cold_function(ctx, func)
}

/// Prices code for one machine. It costs nothing to make, and no change to a function makes it stale.
#[derive(Clone, Copy)]
pub struct CostModel<'a> {
    ctx: &'a Context,
    target: &'a dyn Target,
}

impl<'a> CostModel<'a> {
    /// The model for the machine of `analyses`.
    pub fn new(analyses: &Analyses<'a>) -> Self {
        Self {
            ctx: analyses.ctx,
            target: analyses.target,
        }
    }

    /// The time that an instruction takes. That of a call excludes its callee.
    #[inline]
    pub fn time(&self, func: &Function, inst: Inst) -> u32 {
        self.target.cost(self.ctx, func, inst)
    }

    /// Roughly how many machine instructions an instruction becomes.
    #[inline]
    pub fn size(&self, func: &Function, inst: Inst) -> u32 {
        self.target.size(self.ctx, func, inst)
    }

    /// The [size](Self::size) of some blocks, if it is at most `limit`. It takes time only up to that limit.
    pub fn size_within(&self, func: &Function, blocks: &[Block], limit: u32) -> Option<u32> {
        let mut total = 0;
        for inst in blocks.iter().flat_map(|&block| func.body(block)) {
            total += self.size(func, inst);
            if total > limit {
                return None;
            }
        }
        Some(total)
    }

    /// The prices of the vectors that may be brought into `func` for the sake of speed. None if none may.
    pub fn vectors(&self, func: &Function) -> Option<VectorCosts<'a>> {
        if func.rules(self.ctx).contains(crate::ir::FunctionRules::NO_VECTORS) || prefers_size(self.ctx, func) {
            return None;
        }
        Some(VectorCosts {
            scalar: *self,
            bytes: self.target.vector_bytes(self.ctx, func)?,
            unit: self.target.vector_unit(self.ctx, func),
        })
    }
}

/// Prices the vector forms of one function's instructions. A vector that needs several registers pays for each.
#[derive(Clone, Copy)]
pub struct VectorCosts<'a> {
    scalar: CostModel<'a>,
    bytes: u32,
    unit: VectorUnit,
}

impl<'a> VectorCosts<'a> {
    /// The model for scalars.
    pub fn scalar(&self) -> CostModel<'a> {
        self.scalar
    }

    /// The bytes of a vector register.
    pub fn register_bytes(&self) -> u32 {
        self.bytes
    }

    /// How many vector registers there are.
    pub fn register_count(&self) -> u32 {
        self.scalar.target.registers(RegisterClass::Vector)
    }

    /// How many registers hold `lanes` values of a scalar type.
    pub fn registers(&self, element: Type, lanes: u32) -> u32 {
        let lane_bytes = self.scalar.ctx.store_size(element).unwrap_or(1) as u32;
        (lane_bytes * lanes).div_ceil(self.bytes)
    }

    /// The time of a scalar operation on `lanes` lanes. None if it has no good vector form.
    pub fn operation(&self, func: &Function, inst: Inst, lanes: u32) -> Option<u32> {
        let CostModel { ctx, target } = self.scalar;
        let first = usize::from(matches!(func.op(inst), Op::Call(..)));
        let types = func.operands(inst)[first..].iter().map(|&it| func.type_of(ctx, it));
        let widest = types.chain([func.ty(inst)]).map(|ty| self.registers(ty, lanes)).max()?;
        Some(target.vector_cost(ctx, func, inst)? * widest)
    }

    /// The time of a load or store that moves `lanes` neighbouring elements in place of one.
    pub fn access(&self, func: &Function, inst: Inst, lanes: u32) -> u32 {
        let element = func.accessed_type(self.scalar.ctx, inst).unwrap_or(Type::I8);
        self.scalar.time(func, inst) * self.registers(element, lanes)
    }

    /// The same under a mask. None if the machine has no such access.
    pub fn masked_access(&self, func: &Function, inst: Inst, lanes: u32) -> Option<u32> {
        let masked = self.unit.masked?;
        let element = func.accessed_type(self.scalar.ctx, inst)?;
        if element.is_ptr() || self.scalar.ctx.store_size(element)? < masked.min_lane_bytes.into() {
            return None;
        }
        let is_store = matches!(func.op(inst), Op::Store(_));
        let price = if is_store { masked.store } else { masked.load };
        Some(price * self.registers(element, lanes))
    }

    /// The time to compare two vectors of integers or pointers. None if the machine has no good way.
    pub fn compare(&self, predicate: IntPredicate, element: Type, lanes: u32) -> Option<u32> {
        let bits = 8 * self.scalar.ctx.store_size(element)?;
        Some(self.unit.compare_cost(predicate, bits)? * self.registers(element, lanes))
    }

    /// The time to advance the lanes of an induction variable. None if the machine has no good way.
    pub fn induction(&self, element: Type, lanes: u32) -> Option<u32> {
        if element.is_ptr() && !self.unit.computes_pointers {
            return None;
        }
        Some(self.registers(element, lanes))
    }

    /// The time to choose between two vectors by a mask.
    pub fn select(&self, element: Type, lanes: u32) -> u32 {
        self.unit.select * self.registers(element, lanes)
    }

    /// The time to fill a vector with lanes that are picked from one or two others.
    pub fn shuffle(&self, element: Type, lanes: u32) -> u32 {
        let price = self.scalar.target.shuffle_cost(element);
        let price = if self.unit.shuffles_bytes { price.min(2) } else { price };
        price * self.registers(element, lanes)
    }

    /// The time to move a scalar into a lane, or out of one.
    pub fn lane_move(&self, element: Type) -> u32 {
        // A unit that cannot pick bytes moves them in pairs, and has to mask and shift them too.
        let is_awkward = element == Type::I8 && !self.unit.shuffles_bytes;
        self.scalar.target.lane_cost(element) << u32::from(is_awkward)
    }
}
