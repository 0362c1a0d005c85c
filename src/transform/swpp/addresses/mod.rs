//! Computes addresses by counting elements and multiplying, which costs 2 where adding costs 5 or 6.
//!
//! ```text
//! loop: p = a + 4 * i            q0 = a / 4
//!       load p              =>   loop: q = phi q0, q + 1;  load 4 * q
//!       load p + 4                     load 4 * (q + 1)
//! ```
//!
//! Dividing loses nothing, because an access is aligned to its size; the quotient stands only for addresses that are
//! accessed. An address that advances with a loop gets a counter, one near an earlier address is counted from that,
//! and the rest become integer arithmetic. This hides them from alias analysis, so it runs after the memory passes.

mod access;
mod counters;
mod lowering;

pub(super) use counters::{Scope, add_counters};
pub(super) use lowering::lower;

use crate::ir::Function;
use crate::pass::{FunctionPass, PassContext};

/// The pass `swpp-addresses`.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Addresses;

impl FunctionPass for Addresses {
    fn name(&self) -> &'static str {
        "swpp-addresses"
    }

    fn run(&self, func: &mut Function, cx: &PassContext<'_>) {
        cx.count("counters", add_counters(func, cx, Scope::Function));
        cx.count("addresses counted from a neighbour", lower(func, cx));
    }
}
