//! `compact`: frees the memory of the instructions that have been erased. The text of the function stays as it is.
//!
//! Every side table has an entry for each instruction that a function has ever had, so later passes pay for the erased
//! ones too. The driver compacts a function that has become mostly holes. This pass does so sooner, and belongs where
//! the function will keep its size for a while.

use crate::ir::Function;
use crate::pass::{FunctionPass, PassContext};

/// A copy pays once there is an erased instruction for this many live ones.
const LIVE_PER_ERASED: usize = 6;
/// This many erased instructions never pay for the new tables.
const FEW_ERASED: usize = 8;

/// The pass `compact`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Compact {}

impl FunctionPass for Compact {
    fn name(&self) -> &'static str {
        "compact"
    }

    fn run(&self, func: &mut Function, cx: &PassContext<'_>) {
        let erased = func.inst_capacity() - func.inst_count();
        if erased > func.inst_count() / LIVE_PER_ERASED + FEW_ERASED {
            func.compact(cx.ctx);
            cx.count("instructions freed", erased);
        }
    }
}
