//! The record of which passes have nothing to do in a function.

use std::sync::Arc;

use super::FunctionPass;
use crate::ir::{Function, Revision};

/// The passes that would leave one revision of a function as it is.
#[derive(Default)]
pub(super) struct Settled {
    revision: Option<Revision>,
    passes: smallvec::SmallVec<[Arc<dyn FunctionPass>; 4]>,
}

impl Settled {
    pub fn contains(&self, func: &Function, pass: &Arc<dyn FunctionPass>) -> bool {
        self.revision == Some(func.revision()) && self.passes.iter().any(|other| Arc::ptr_eq(other, pass))
    }

    /// Records that `pass` has nothing to do in `func` as it is now.
    pub fn insert(&mut self, func: &Function, pass: &Arc<dyn FunctionPass>) {
        if self.revision != Some(func.revision()) {
            self.revision = Some(func.revision());
            self.passes.clear();
        }

        self.passes.push(pass.clone());
    }

    pub fn clear(&mut self) {
        self.passes.clear();
    }
}
