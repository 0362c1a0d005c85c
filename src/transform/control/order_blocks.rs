//! `order-blocks`: puts the blocks in reverse postorder, in the text and in memory.
//!
//! ```text
//! entry: br label %first                entry: br label %first
//! second: ret void               =>     first: br label %second
//! first: br label %second               second: ret void
//! ```
//!
//! Most passes walk a function in that order. A generated state machine may list its blocks in quite another, and once
//! it is larger than the processor's caches, each step of each walk misses them. The cost is linear.

use cranelift_entity::EntityRef;
use serde::{Deserialize, Serialize};

use crate::ir::{Block, DomTree, Function};
use crate::pass::{FunctionPass, PassContext};

/// A function with fewer blocks stays in the caches, whatever their order.
const FEW_BLOCKS: usize = 20_000;
/// Blocks whose numbers differ by more than this lie far apart in memory.
const NEAR: usize = 64;

/// The settings of [`OrderBlocks`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct OrderBlocksOptions {
    /// Keep the front end's order, unless the function is very large and most steps of a walk lead far.
    pub only_scattered: bool,
}

/// The pass `order-blocks`.
#[derive(Clone, Debug, Default)]
pub struct OrderBlocks {
    options: OrderBlocksOptions,
}

impl OrderBlocks {
    /// The pass with these settings.
    pub fn new(options: OrderBlocksOptions) -> Self {
        Self { options }
    }

    /// The pass for [only where it saves compile time](OrderBlocksOptions::only_scattered).
    pub fn where_scattered() -> Self {
        Self::new(OrderBlocksOptions { only_scattered: true })
    }
}

impl FunctionPass for OrderBlocks {
    fn name(&self) -> &'static str {
        "order-blocks"
    }

    fn run(&self, func: &mut Function, cx: &PassContext<'_>) {
        if self.options.only_scattered && func.block_count() <= FEW_BLOCKS {
            return;
        }
        let dom = cx.get::<DomTree>(func);
        let order = dom.reverse_postorder();
        if self.options.only_scattered && !is_scattered(order) {
            return;
        }
        let before = func.revision();
        for &[first, second] in order.array_windows() {
            func.move_block(second, Some(first));
        }
        if func.revision() != before {
            func.compact(cx.ctx);
            cx.count("functions reordered", 1);
        }
    }
}

fn is_scattered(order: &[Block]) -> bool {
    let is_far = |[from, to]: &&[Block; 2]| from.index().abs_diff(to.index()) > NEAR;
    2 * order.array_windows().filter(is_far).count() > order.len()
}
