//! `prefer-size`: asks every later pass, and the back end, to keep the code small.
//!
//! ```text
//! define void @f() { ... }     =>     define void @f() optsize { ... }
//! ```
//!
//! Passes read a function's attributes and not the pipeline's level, so that the wish goes with the function.

use serde::{Deserialize, Serialize};

use crate::ir::{Attr, Attribute, Context, Function, Module};
use crate::pass::{ModuleContext, ModulePass, PassError};

/// How far [`PreferSize`] goes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct PreferSizeOptions {
    /// Whether functions become `minsize` too, which gives up any speed for size.
    pub smallest: bool,
}

/// The pass.
#[derive(Clone, Debug, Default)]
pub struct PreferSize {
    options: PreferSizeOptions,
}

impl PreferSize {
    /// The pass with these options.
    pub fn new(options: PreferSizeOptions) -> Self {
        Self { options }
    }
}

impl ModulePass for PreferSize {
    fn name(&self) -> &'static str {
        "prefer-size"
    }

    fn run(&self, module: &mut Module, _: &ModuleContext<'_>) -> Result<(), PassError> {
        let Module { ctx, bodies, .. } = module;
        let wishes: &[Attr] = if self.options.smallest {
            &[Attr::OptSize, Attr::MinSize]
        } else {
            &[Attr::OptSize]
        };
        for func in bodies.iter() {
            add_wishes(ctx, func, wishes);
        }
        Ok(())
    }
}

/// Gives `func` attributes that ask for small code, and says whether it may have them.
pub(super) fn add_wishes(ctx: &mut Context, func: &Function, wishes: &[Attr]) -> bool {
    // LLVM allows neither `optsize` nor `minsize` beside these.
    let attrs = func.attrs(ctx);
    if attrs.has(Attr::OptNone) || attrs.other("optdebug").is_some() {
        return false;
    }
    let signature = ctx.edit_signature(ctx.function_signature(func.global()), |data| {
        data.attrs = ctx.attrs_with(data.attrs, wishes.iter().copied().map(Attribute::from));
    });
    if let Some(decl) = ctx.symbol_mut(func.global()).as_function_mut() {
        decl.signature = signature;
    }
    true
}
