//! Alias scopes (`!alias.scope` and `!noalias`).
//!
//! Two accesses are apart if, in some domain, one is `!noalias` with every scope that the other is in. It is undefined
//! for them to share a byte that either writes. The promise holds within one call of their function, and only until
//! one of those scopes is declared again. The scopes of a call cover all that its callee does.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::error::{Stop, undefined};
use crate::ir::{Context, Md, MdKind, MdSet};

/// How many kinds of access are remembered for one word of memory.
const HISTORY_BUDGET: usize = 16;
/// How many of the innermost calls with scopes an access is checked against.
const CALL_BUDGET: usize = 4;

#[derive(Clone, Copy, PartialEq)]
struct Scope {
    node: Md,
    domain: Md,
}

/// What the attachments of one instruction promise.
pub(super) struct ScopeClaim {
    within: Vec<Scope>,
    excluded: Vec<Scope>,
}

impl ScopeClaim {
    pub fn read(ctx: &Context, set: MdSet) -> Option<Self> {
        let scopes = |kind| {
            let list = ctx.attachment(set, kind).into_iter();
            let scopes = list.flat_map(|list| ctx.md(list).operands()).filter_map(|operand| {
                let node = operand.as_node()?;
                let domain = ctx.md(node).operand(1).as_node()?;
                Some(Scope { node, domain })
            });
            scopes.collect::<Vec<_>>()
        };
        let within = scopes(MdKind::AliasScope);
        let excluded = scopes(MdKind::NoAlias);
        (!within.is_empty() || !excluded.is_empty()).then_some(Self { within, excluded })
    }

    /// Whether this excludes all of `other`'s scopes in some domain, and each of them still `holds`.
    fn excludes(&self, other: &Self, holds: impl Fn(Md) -> bool) -> bool {
        other.within.iter().any(|first| {
            let mut in_domain = other.within.iter().filter(|scope| scope.domain == first.domain);
            in_domain.all(|scope| self.excluded.contains(scope) && holds(scope.node))
        })
    }
}

/// The latest access of one kind to an aligned word of memory.
struct Record {
    claim: Rc<ScopeClaim>,
    /// One bit for each byte.
    bytes: u8,
    writes: bool,
    time: u64,
}

/// What one call of a function has done.
#[derive(Default)]
struct Log {
    /// It advances at each declaration.
    time: u64,
    declared_at: FxHashMap<Md, u64>,
    by_word: FxHashMap<u64, SmallVec<[Record; 2]>>,
}

impl Log {
    fn access(&mut self, claim: &Rc<ScopeClaim>, address: u64, size: u64, writes: bool) -> Result<(), Stop> {
        let end = address.saturating_add(size);
        for word in address / 8..end.div_ceil(8) {
            let low = address.saturating_sub(8 * word);
            let high = (end - 8 * word).min(8);
            let bytes = ((1u16 << high) - (1 << low)) as u8;
            let history = self.by_word.entry(word).or_default();
            for earlier in history.iter() {
                if earlier.bytes & bytes == 0 || !(writes || earlier.writes) {
                    continue;
                }
                let holds = |scope| self.declared_at.get(&scope).is_none_or(|&time| time <= earlier.time);
                if claim.excludes(&earlier.claim, holds) || earlier.claim.excludes(claim, holds) {
                    return undefined("two accesses that alias scopes keep apart share a byte");
                }
            }
            history.retain(|old| !(Rc::ptr_eq(&old.claim, claim) && old.writes == writes && old.bytes & !bytes == 0));
            if history.len() == HISTORY_BUDGET {
                history.remove(0);
            }
            history.push(Record {
                claim: claim.clone(),
                bytes,
                writes,
                time: self.time,
            });
        }
        Ok(())
    }
}

struct ScopedCall {
    /// The depth of the caller's frame.
    depth: usize,
    claim: Rc<ScopeClaim>,
}

/// The logs of the active frames. A frame is known by its depth, and has a log only once it needs one.
#[derive(Default)]
pub(super) struct Scopes {
    logs: Vec<Log>,
    calls: Vec<ScopedCall>,
}

impl Scopes {
    fn log(&mut self, depth: usize) -> &mut Log {
        if self.logs.len() <= depth {
            self.logs.resize_with(depth + 1, Log::default);
        }
        &mut self.logs[depth]
    }

    pub fn declare(&mut self, depth: usize, scope: Md) {
        let log = self.log(depth);
        log.time += 1;
        log.declared_at.insert(scope, log.time);
    }

    /// Checks and notes a load or a store of the frame at `depth`.
    pub fn access(
        &mut self,
        depth: usize,
        claim: &Rc<ScopeClaim>,
        address: u64,
        size: u64,
        writes: bool,
    ) -> Result<(), Stop> {
        self.log(depth).access(claim, address, size, writes)
    }

    pub fn begin_call(&mut self, depth: usize, claim: Rc<ScopeClaim>) {
        self.log(depth);
        self.calls.push(ScopedCall { depth, claim });
    }

    /// Ends the call that the frame at `depth` is making, and forgets the frames below it.
    #[inline]
    pub fn end_call(&mut self, depth: usize) {
        if self.logs.len() > depth {
            self.logs.truncate(depth + 1);
            self.calls.pop_if(|call| call.depth >= depth);
        }
    }

    #[inline]
    pub fn is_within_call(&self) -> bool {
        !self.calls.is_empty()
    }

    /// Checks and notes any access, as a part of the calls with scopes that are in progress.
    pub fn access_within_calls(&mut self, address: u64, size: u64, writes: bool) -> Result<(), Stop> {
        for call in self.calls.iter().rev().take(CALL_BUDGET) {
            self.logs[call.depth].access(&call.claim, address, size, writes)?;
        }
        Ok(())
    }
}
