//! What a check finds.

use std::fmt;

use super::input::Input;

/// An input on which a function does not refine its old self.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counterexample {
    /// The name of the function.
    pub function: String,
    /// The input, which [`Checker::check_input`](super::Checker::check_input) can run again.
    pub input: Input,
    /// What differs.
    pub difference: String,
}

impl fmt::Display for Counterexample {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "@{}{}: {}", self.function, self.input, self.difference)
    }
}

impl std::error::Error for Counterexample {}

/// What a check found.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// No difference.
    Refines {
        /// How many inputs ran to their end on both sides; at least one.
        inputs: u32,
    },
    /// A difference.
    Differs(Box<Counterexample>),
    /// Nothing, for this reason.
    Unchecked(String),
}

/// The verdict on each function, in the order of the first module.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct CheckReport {
    /// Each function's name and verdict.
    pub verdicts: Vec<(String, Verdict)>,
}

impl CheckReport {
    /// The first difference.
    pub fn counterexample(&self) -> Option<&Counterexample> {
        self.verdicts.iter().find_map(|(_, verdict)| match verdict {
            Verdict::Differs(found) => Some(&**found),
            _ => None,
        })
    }

    /// The name of each function that could not be checked, with the reason.
    pub fn unchecked(&self) -> impl Iterator<Item = (&str, &str)> {
        self.verdicts.iter().filter_map(|(name, verdict)| match verdict {
            Verdict::Unchecked(reason) => Some((&**name, &**reason)),
            _ => None,
        })
    }
}
