//! The promises that hold for the length of a call: `noalias`, `readonly`, `captures(none)` and `memory(..)`.
//!
//! A pointer argument with such attributes is *lent*: it gets a fresh loan number, which every pointer based on it
//! inherits. A function that limits its memory effects puts up a *fence* between its own objects and all older ones.

use std::ops::Range;

use bitvec::vec::BitVec;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::error::{Stop, undefined};
use super::memory::{Memory, Origin};
use super::word::{LOAN_COUNT, Word};
use crate::ir::{MemoryEffects, MemoryKind, ModRef};

/// The most loans of one object that are followed at once, and the most fences that one access is checked against.
const LOAN_BUDGET: u32 = 6;
const FENCE_BUDGET: usize = 4;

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

/// For 64 bytes: which were accessed through the loan, which otherwise, and which were written.
#[derive(Default)]
struct Usage {
    through: u64,
    beside: u64,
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

#[derive(Default)]
pub(super) struct Loans {
    active: Vec<Loan>,
    /// The position of the newest loan of each object, by the object's address.
    newest: FxHashMap<u64, usize>,
    last_number: u32,
    /// The loans that have ended and of which nothing may remain.
    revoked: BitVec,
}

impl Loans {
    pub fn len(&self) -> usize {
        self.active.len()
    }
}

pub(super) struct Fence {
    /// Objects from this address up were made within the call.
    pub first_local: u64,
    pub effects: MemoryEffects,
    /// The objects that the arguments point to.
    pub arguments: SmallVec<[usize; 4]>,
}

impl Memory {
    /// The pointer that a callee gets for an argument with these terms.
    pub fn lend(&mut self, pointer: Word, terms: Terms) -> Word {
        let (loans, object) = (&mut self.loans, &mut self.objects[pointer.object()]);
        let is_stale = object.origin == Origin::Freed || pointer.bits < object.stale_below;
        if is_stale || object.loans == LOAN_BUDGET || !pointer.is_defined() {
            return pointer;
        }
        (object.loans, object.unchecked) = (object.loans + 1, ModRef::empty());
        let number = loans.last_number % (LOAN_COUNT - 1) + 1;
        loans.last_number = number;
        loans
            .revoked
            .resize(loans.revoked.len().max(number as usize + 1), false);
        // Once the numbers have come round, an old pointer may have any of them, so nothing can be revoked.
        let has_wrapped = loans.revoked.len() == LOAN_COUNT as usize;
        if number == LOAN_COUNT - 1 {
            loans.revoked.fill(false);
        }
        loans.active.push(Loan {
            number,
            parent: pointer.loan(),
            object: pointer.object(),
            base: object.base,
            terms: Terms {
                no_capture: terms.no_capture && !has_wrapped,
                ..terms
            },
            usage: FxHashMap::default(),
            previous: loans.newest.insert(object.base, loans.active.len()),
        });
        pointer.with_loan(number)
    }

    /// Ends the loans beyond the first `count`.
    #[inline]
    pub fn end_loans(&mut self, count: usize) {
        while self.loans.len() > count
            && let Some(loan) = self.loans.active.pop()
        {
            self.loans.revoked.set(loan.number as usize, loan.terms.no_capture);
            match loan.previous {
                Some(previous) => self.loans.newest.insert(loan.base, previous),
                None => self.loans.newest.remove(&loan.base),
            };
            let object = &mut self.objects[loan.object];
            object.loans -= u32::from(object.base == loan.base);
        }
    }

    pub fn check_promises(
        &mut self,
        pointer: Word,
        number: usize,
        range: Range<usize>,
        access: ModRef,
    ) -> Result<(), Stop> {
        let verb = if access.writes() { "write" } else { "read" };
        let object = &self.objects[number];
        let is_input = matches!(object.origin, Origin::Input(_));
        // Where null is readable, any function may read it: that is what a guarded load does when its guard fails.
        if object.origin == Origin::Low && range.start == 0 && !access.writes() {
            return Ok(());
        }
        for fence in self.fences.iter().rev().take(FENCE_BUDGET) {
            let mut allowed = fence.effects.get(MemoryKind::Other);
            if fence.arguments.contains(&number) {
                allowed |= fence.effects.get(MemoryKind::Argument);
            }
            if !allowed.contains(access) && !object.constant && (is_input || object.base < fence.first_local) {
                return undefined(format_args!("a {verb} that a `memory` attribute rules out"));
            }
        }
        let loans = &mut self.loans;
        if loans
            .revoked
            .get(pointer.loan() as usize)
            .is_some_and(|revoked| *revoked)
        {
            return undefined(format_args!(
                "a {verb} through a pointer that was kept from a `captures(none)` argument"
            ));
        }
        if object.loans == 0 {
            return Ok(());
        }
        let newest = loans.newest.get(&object.base).copied();
        let chain: SmallVec<[usize; LOAN_BUDGET as usize]> =
            std::iter::successors(newest, |&at| loans.active[at].previous).collect();
        let mut ancestor = pointer.loan();
        let mut through = SmallVec::<[bool; LOAN_BUDGET as usize]>::new();
        for loan in chain.iter().map(|&at| &loans.active[at]) {
            through.push(loan.number == ancestor);
            if loan.number == ancestor {
                if !loan.terms.allowed.contains(access) {
                    return undefined(format_args!(
                        "a {verb} through an argument, where attributes or `tail` rule that out"
                    ));
                }
                ancestor = loan.parent;
            }
        }
        // What a pointer from an integer, or from a loan that has ended, is based on is not known.
        let is_traced = ancestor == 0 && pointer.object() != 0;
        for (&at, through) in chain.iter().zip(through) {
            let loan = &mut loans.active[at];
            if !loan.terms.exclusive {
                continue;
            }
            if !through && !is_traced {
                self.chose = true;
                continue;
            }
            for chunk in range.start / 64..range.end.div_ceil(64) {
                let (low, high) = (
                    range.start.max(64 * chunk) - 64 * chunk,
                    range.end.min(64 * chunk + 64) - 64 * chunk,
                );
                let bytes = ((1u128 << high) - (1u128 << low)) as u64;
                let usage = loan.usage.entry(chunk).or_default();
                *if through { &mut usage.through } else { &mut usage.beside } |= bytes;
                usage.written |= if access.writes() { bytes } else { 0 };
                if usage.through & usage.beside & usage.written != 0 {
                    return undefined(format_args!(
                        "a {verb} of bytes that a `noalias` argument shares with another pointer"
                    ));
                }
            }
        }
        Ok(())
    }
}
