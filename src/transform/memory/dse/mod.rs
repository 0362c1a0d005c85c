//! `dse`: deletes stores, `memset`s and copies whose bytes nothing reads.
//!
//! ```text
//! store i32 0, ptr %p
//! store i32 %x, ptr %q     =>    store i32 %x, ptr %q
//! store i32 %y, ptr %p           store i32 %y, ptr %p
//! ```
//!
//! A write is dead if on every path from it the bytes are written again, or their object dies, before anything may
//! read them. Memory that outlives the function is also read by a return, an exception and an endless loop. A store
//! of what was just loaded from the same place is dead too, as is one of zeros to fresh, zeroed memory.
//! A slot or an allocation that nothing reads goes altogether, with its stores and the call that frees it.
//!
//! A write starts at most one search for its [next reader](MemorySsa::next_reader), which has a budget. There is none
//! unless its object is local, or a later write has the same base and is long or starts at the same offset. So a store
//! that lies inside a later word-sized one, and not at its start, may stay.

mod unread;
mod zeros;

use rustc_hash::FxHashSet;

use crate::analysis::address::{base_and_offset, underlying_object};
use crate::analysis::alias::{AliasAnalysis, Location, Origin};
use crate::analysis::memory_ssa::{MemorySsa, plain_write};
use crate::ir::{Context, DomTree, Function, Inst, Value};
use crate::pass::{FunctionPass, PassContext};
use crate::transform::utils::dead::erase_with_operands;

/// A write of more bytes than this is *long*, and is expected to cover others that start elsewhere.
const WORD_BYTES: u64 = 8;

/// The pass. It counts `dead` writes, `redundant` stores and `unread objects`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Dse {}

impl FunctionPass for Dse {
    fn name(&self) -> &'static str {
        "dse"
    }

    fn run(&self, func: &mut Function, cx: &PassContext<'_>) {
        cx.count("unread objects", unread::remove_all(cx, func));
        let ctx = cx.ctx;
        let dom = cx.get::<DomTree>(func);
        let mut memory = cx.take::<MemorySsa>(func);
        let defs = dom.reverse_postorder().iter().flat_map(|&block| memory.defs(block));
        let writes: Vec<Write> = defs.filter_map(|&inst| Write::of(ctx, func, inst)).collect();
        let mut later = LaterWrites(FxHashSet::with_capacity_and_hasher(writes.len(), Default::default()));
        let alias = cx.get::<AliasAnalysis>(func);
        // Later writes go first, since a copy that dies no longer reads its source.
        for write in writes.iter().rev() {
            let may_die = later.add(write.start) || is_local(ctx, func, write.start.base);
            if memory.is_redundant_store(ctx, func, &alias, write.inst)
                || zeros::repeats_allocator(cx, func, &memory, write.inst)
            {
                cx.count("redundant", 1);
            } else if may_die && memory.next_reader(ctx, func, &alias, write.inst).is_none() {
                cx.count("dead", 1);
            } else {
                continue;
            }
            memory.removing(func, write.inst);
            erase_with_operands(ctx, func, write.inst);
        }
    }
}

/// A store, fill or copy that could be deleted.
struct Write {
    inst: Inst,
    start: Start,
}

/// Where a write starts. Long writes are told apart by their bases alone.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Start {
    base: Value,
    /// None for a long write.
    offset: Option<i64>,
}

impl Write {
    fn of(ctx: &Context, func: &Function, inst: Inst) -> Option<Self> {
        let Location { pointer, extent, .. } = plain_write(ctx, func, inst)?;
        let (base, offset) = base_and_offset(ctx, func, pointer);
        let is_short = extent.bytes().is_some_and(|bytes| bytes <= WORD_BYTES);
        Some(Self {
            inst,
            start: Start {
                base,
                offset: is_short.then_some(offset),
            },
        })
    }
}

/// Where the writes start that may follow the one at hand. A search is only worth making if one of them might cover it,
/// or if its object may end.
struct LaterWrites(FxHashSet<Start>);

impl LaterWrites {
    /// Adds a write, and says whether one that was added before might cover it.
    fn add(&mut self, start: Start) -> bool {
        let Self(starts) = self;
        // A long write finds itself here, as short ones may cover it piece by piece.
        !starts.insert(start) || starts.contains(&Start { offset: None, ..start })
    }
}

fn is_local(ctx: &Context, func: &Function, pointer: Value) -> bool {
    Origin::of(ctx, func, underlying_object(ctx, func, pointer)).is_local()
}
