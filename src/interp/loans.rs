//! The promises that hold for the length of a call: `noalias`, `readonly`, `captures(none)`, `memory(..)` and `nofree`.
//!
//! A pointer argument with such attributes is *lent*: it gets a fresh loan number, which every pointer based on it
//! inherits. A function that limits its memory effects puts up a *fence* between its own objects and all older ones.

use std::ops::Range;

use bitvec::vec::BitVec;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::error::{Stop, undefined};
use super::object::{Object, Origin};
use super::word::{LOAN_COUNT, Word};
use crate::ir::{MemoryEffects, MemoryKind, ModRef};

/// The most loans of one object that are followed at once.
const LOAN_BUDGET: usize = 6;

/// The loan number of a pointer that has kept its address and lost the right to access it, as by `!captures`.
pub(super) const ADDRESS_ONLY: u32 = LOAN_COUNT - 1;
const LAST_LOAN: u32 = ADDRESS_ONLY - 1;

/// What the attributes of a pointer argument promise.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Terms {
    pub exclusive: bool,
    pub allowed: ModRef,
    pub no_capture: bool,
}

impl Terms {
    pub const NONE: Self = Self {
        exclusive: false,
        allowed: ModRef::all(),
        no_capture: false,
    };
}

/// For 64 bytes: which were accessed through the loan, which through other pointers, and which were written.
#[derive(Default)]
struct Usage {
    through: u64,
    otherwise: u64,
    written: u64,
}

struct Loan {
    number: u32,
    /// The loan that the argument was itself based on.
    parent: u32,
    object: usize,
    base: u64,
    terms: Terms,
    usage: FxHashMap<usize, Usage>,
    /// The position of the previous loan of the same object.
    previous: Option<usize>,
}

impl Loan {
    /// Notes an access to an object that is lent exclusively.
    fn note(&mut self, range: &Range<usize>, is_through: bool, access: ModRef) -> Result<(), Stop> {
        for chunk in range.start / 64..range.end.div_ceil(64) {
            let low = range.start.saturating_sub(64 * chunk);
            let high = (range.end - 64 * chunk).min(64);
            let bytes = ((1u128 << high) - (1u128 << low)) as u64;
            let usage = self.usage.entry(chunk).or_default();
            if is_through {
                usage.through |= bytes;
            } else {
                usage.otherwise |= bytes;
            }
            if access.writes() {
                usage.written |= bytes;
            }
            if usage.through & usage.otherwise & usage.written != 0 {
                return undefined(format_args!(
                    "a {} of bytes that a `noalias` argument shares with another pointer",
                    verb(access)
                ));
            }
        }
        Ok(())
    }
}

pub(super) fn verb(access: ModRef) -> &'static str {
    if access.writes() { "write" } else { "read" }
}

/// How sure it is that an access keeps the terms of all loans.
#[derive(PartialEq)]
pub(super) enum Judgement {
    Allowed,
    /// It may break a `noalias`: what its pointer is based on is not known.
    Doubtful,
}

#[derive(Default)]
pub(super) struct Loans {
    active: Vec<Loan>,
    /// The position of the newest loan of each object, by the object's address.
    newest: FxHashMap<u64, usize>,
    last_number: u32,
    /// Once the numbers have come round, an old pointer may have any of them, so nothing can be revoked.
    has_wrapped: bool,
    /// The loans that have ended and of which nothing may remain.
    revoked: BitVec,
}

impl Loans {
    pub fn len(&self) -> usize {
        self.active.len()
    }

    /// The pointer that a callee gets for an argument with these terms.
    pub fn lend(&mut self, objects: &mut [Object], pointer: Word, mut terms: Terms) -> Word {
        let object = &mut objects[pointer.object()];
        let is_usable = pointer.is_defined() && !object.is_stale(pointer.bits) && pointer.loan() != ADDRESS_ONLY;
        if !is_usable || object.loans == LOAN_BUDGET {
            return pointer;
        }
        object.loans += 1;
        object.unchecked = ModRef::empty();
        let number = self.next_number();
        terms.no_capture &= !self.has_wrapped;
        self.active.push(Loan {
            number,
            parent: pointer.loan(),
            object: pointer.object(),
            base: object.base,
            terms,
            usage: FxHashMap::default(),
            previous: self.newest.insert(object.base, self.active.len()),
        });
        pointer.with_loan(number)
    }

    fn next_number(&mut self) -> u32 {
        if self.last_number == LAST_LOAN {
            self.last_number = 0;
            self.has_wrapped = true;
            self.revoked.fill(false);
        }
        self.last_number += 1;
        if self.revoked.len() <= self.last_number as usize {
            self.revoked.resize(self.last_number as usize + 1, false);
        }
        self.last_number
    }

    /// Ends the loans beyond the first `count`.
    #[inline]
    pub fn truncate(&mut self, objects: &mut [Object], count: usize) {
        while self.active.len() > count
            && let Some(loan) = self.active.pop()
        {
            self.revoked
                .set(loan.number as usize, loan.terms.no_capture && !self.has_wrapped);
            match loan.previous {
                Some(previous) => self.newest.insert(loan.base, previous),
                None => self.newest.remove(&loan.base),
            };
            let object = &mut objects[loan.object];
            if object.base == loan.base {
                object.loans -= 1;
            }
        }
    }

    /// Checks an access to `range` of `object` against the loans of that object, and notes it.
    pub fn check(
        &mut self,
        object: &Object,
        pointer: Word,
        range: Range<usize>,
        access: ModRef,
    ) -> Result<Judgement, Stop> {
        let verb = verb(access);
        if pointer.loan() == ADDRESS_ONLY {
            return undefined(format_args!(
                "a {verb} through a pointer that `!captures` says is only an address"
            ));
        }
        if self.revoked.get(pointer.loan() as usize).is_some_and(|bit| *bit) {
            return undefined(format_args!(
                "a {verb} through a pointer that was kept from a `captures(none)` argument"
            ));
        }
        if object.loans == 0 {
            return Ok(Judgement::Allowed);
        }

        // Each exclusive loan, from the newest, and whether the pointer is based on it.
        let mut exclusive = SmallVec::<[(usize, bool); LOAN_BUDGET]>::new();
        let mut ancestor = pointer.loan();
        let newest = self.newest.get(&object.base).copied();
        for position in std::iter::successors(newest, |&position| self.active[position].previous) {
            let loan = &self.active[position];
            let is_through = loan.number == ancestor;
            if is_through && !loan.terms.allowed.contains(access) {
                return undefined(format_args!(
                    "a {verb} through an argument, where attributes or `tail` rule that out"
                ));
            }
            if is_through {
                ancestor = loan.parent;
            }
            if loan.terms.exclusive {
                exclusive.push((position, is_through));
            }
        }

        // What a pointer from an integer, or from a loan that has ended, is based on is not known.
        let is_traced = ancestor == 0 && pointer.object() != 0;
        let mut judgement = Judgement::Allowed;
        for (position, is_through) in exclusive {
            if is_through || is_traced {
                self.active[position].note(&range, is_through, access)?;
            } else {
                judgement = Judgement::Doubtful;
            }
        }
        Ok(judgement)
    }
}

pub(super) struct Fence {
    /// Objects from this address up were made within the call.
    pub first_local: u64,
    pub effects: MemoryEffects,
    pub may_free: bool,
    /// The objects that the arguments point to.
    pub arguments: SmallVec<[usize; 4]>,
}

impl Fence {
    /// Whether `object` was there before the call.
    pub fn guards(&self, object: &Object) -> bool {
        matches!(object.origin, Origin::Input(_)) || object.base < self.first_local
    }

    pub fn allows(&self, number: usize, object: &Object, access: ModRef) -> bool {
        let mut allowed = self.effects.get(MemoryKind::Other);
        if self.arguments.contains(&number) {
            allowed |= self.effects.get(MemoryKind::Argument);
        }
        allowed.contains(access) || object.constant || !self.guards(object)
    }
}
