//! Why a call stays.

use std::fmt;

/// A reason, and the attribute or feature at fault if there is one.
#[derive(Clone, Copy, Debug)]
pub(super) struct Refusal<'a> {
    reason: &'static str,
    culprit: Option<&'a str>,
}

impl<'a> Refusal<'a> {
    pub fn naming(reason: &'static str, culprit: &'a str) -> Self {
        Self {
            reason,
            culprit: Some(culprit),
        }
    }
}

impl From<&'static str> for Refusal<'_> {
    fn from(reason: &'static str) -> Self {
        Self { reason, culprit: None }
    }
}

impl fmt::Display for Refusal<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.culprit {
            Some(culprit) => write!(f, "{} `{culprit}`", self.reason),
            None => f.write_str(self.reason),
        }
    }
}
