//! Numbering the changes of a run, and stopping after so many, to find the one that breaks a program.

use std::fmt;
use std::sync::{Mutex, MutexGuard, PoisonError};

use serde::{Deserialize, Serialize};

use super::error::place;

/// One step of a pipeline: a function pass that changed a function, or the start of a module pass.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Change {
    /// Its place among the changes of the run, from 1.
    pub number: u64,
    /// The pass.
    pub pass: String,
    /// The function, without the `@`. None for a module pass.
    pub function: Option<String>,
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let place = place(self.function.as_deref());
        write!(f, "change {}: `{}` {place}", self.number, self.pass)
    }
}

/// Counts the changes of a run that has a limit on them. Such a run uses one thread, so that their order is fixed.
pub(super) struct ChangeCounter {
    limit: Option<u64>,
    last: Mutex<Option<Change>>,
}

impl ChangeCounter {
    pub fn new(limit: Option<u64>) -> Self {
        Self {
            limit,
            last: Mutex::new(None),
        }
    }

    pub fn is_limited(&self) -> bool {
        self.limit.is_some()
    }

    pub fn is_exhausted(&self) -> bool {
        self.limit.is_some_and(|limit| self.count() >= limit)
    }

    pub fn record(&self, pass: &str, function: Option<&str>) {
        if !self.is_limited() {
            return;
        }
        let change = Change {
            number: self.count() + 1,
            pass: pass.to_owned(),
            function: function.map(str::to_owned),
        };
        *self.last() = Some(change);
    }

    pub fn last(&self) -> MutexGuard<'_, Option<Change>> {
        self.last.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn count(&self) -> u64 {
        self.last().as_ref().map_or(0, |change| change.number)
    }
}
