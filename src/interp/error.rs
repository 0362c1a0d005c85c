//! Why a run stopped, and where.

use std::fmt;

use crate::ir::SourceLocation;

/// Why a call did not return.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Stop {
    /// The program called `exit`.
    #[error("the program exited with status {0}")]
    Exit(i32),
    /// The program called `abort` or `llvm.trap`.
    #[error("the program aborted")]
    Abort,
    /// An exception is on its way. An external function returns this to throw one.
    #[error("an exception was not caught")]
    Unwind,
    /// The program did something undefined.
    #[error("undefined behaviour: {0}")]
    Undefined(String),
    /// The program did something that the interpreter cannot run.
    #[error("cannot run {0}")]
    Unsupported(String),
    /// The program used up [`Limits::fuel`](super::Limits::fuel).
    #[error("out of fuel")]
    OutOfFuel,
    /// The program used up [`Limits::memory`](super::Limits::memory), or its address space.
    #[error("out of memory")]
    OutOfMemory,
}

impl Stop {
    /// What this amounts to within a `willreturn` call.
    pub(super) fn within_call_that_returns(self) -> Self {
        match self {
            Self::Exit(_) | Self::Abort => Self::Undefined("the program ends within a `willreturn` call".into()),
            other => other,
        }
    }
}

#[cold]
pub(super) fn undefined<T>(what: impl fmt::Display) -> Result<T, Stop> {
    Err(Stop::Undefined(what.to_string()))
}

#[cold]
pub(super) fn unsupported<T>(what: impl fmt::Display) -> Result<T, Stop> {
    Err(Stop::Unsupported(what.to_string()))
}

/// One active call.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct StackFrame {
    /// The name of the function.
    pub function: String,
    /// The instruction that it had reached, as text.
    pub instruction: String,
    /// Where that lies in the source program.
    pub location: Option<SourceLocation>,
}

/// A [`Stop`] with its call stack.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RunError {
    /// What happened.
    pub stop: Stop,
    /// The innermost calls, the innermost first.
    pub stack: Vec<StackFrame>,
}

impl From<Stop> for RunError {
    fn from(stop: Stop) -> Self {
        Self {
            stop,
            stack: Vec::new(),
        }
    }
}

impl fmt::Display for RunError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.stop.fmt(f)?;
        for frame in &self.stack {
            write!(f, "\n  in @{}: {}", frame.function, frame.instruction)?;
            if let Some(location) = &frame.location {
                write!(f, " ({location})")?;
            }
        }
        Ok(())
    }
}

impl std::error::Error for RunError {}
