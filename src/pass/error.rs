//! Why a pipeline stops.

use std::any::Any;

use crate::ir::VerifyErrors;

/// Why a pipeline stopped. The module is then whole, but partly optimised. It may be invalid after [`Self::Invalid`]
/// and [`Self::Panicked`].
#[derive(thiserror::Error)]
#[non_exhaustive]
pub enum PassError {
    /// A pass left invalid IR, which is a bug in that pass.
    #[error("the IR is invalid after `{pass}`:\n{errors}")]
    Invalid {
        /// The pass.
        pass: &'static str,
        /// What the verifier found.
        errors: VerifyErrors,
    },
    /// A pass panicked, which is a bug in that pass, or in an earlier one that left invalid IR.
    #[error("`{pass}` panicked {}: {message}", place(function.as_deref()))]
    Panicked {
        /// The pass.
        pass: &'static str,
        /// The function that it was working on, without the `@`. None if it was working on the whole module.
        function: Option<String>,
        /// What the panic said.
        message: String,
    },
    /// A pass met something that it cannot handle, or an observer stopped the run.
    #[error("{pass}: {message}")]
    Failed {
        /// The pass.
        pass: &'static str,
        /// What it met, and where.
        message: String,
    },
    /// A module pass stood where only function passes can run.
    #[error("`{0}` is a module pass, so it cannot run on one function")]
    NotAFunctionPass(&'static str),
    /// The pipeline was made for one target, and the driver is for another.
    #[error("the pipeline was made for the target `{pipeline}`, but the driver is for `{driver}`")]
    WrongTarget {
        /// The name of the pipeline's target.
        pipeline: String,
        /// The name of the driver's.
        driver: String,
    },
}

crate::ir::debug_as_display!(PassError);

impl PassError {
    pub(super) fn from_panic(pass: &'static str, function: Option<&str>, payload: &(dyn Any + Send)) -> Self {
        let formatted = payload.downcast_ref::<String>().map(String::as_str);
        let literal = payload.downcast_ref::<&str>().copied();
        Self::Panicked {
            pass,
            function: function.map(str::to_owned),
            message: formatted.or(literal).unwrap_or("no message").to_owned(),
        }
    }
}

/// Where a pass was at work, in words.
pub(super) fn place(function: Option<&str>) -> String {
    match function {
        Some(name) => format!("in @{}", name.escape_debug()),
        None => "on the module".to_owned(),
    }
}
