//! Passes in a row.

use std::sync::Arc;

use super::{Driver, FunctionPass, IntoPass, Pass, PassContext, PassError, PipelineError, Report, Summarize};
use crate::ir::{Attr, Function, Module};
use crate::target::{self, Target};

/// Passes in the order in which they run.
#[derive(Clone, Default)]
pub struct Pipeline {
    /// The passes. Insert into this to place a pass of your own.
    pub passes: Vec<Pass>,
    target: Option<&'static dyn Target>,
}

impl Pipeline {
    /// A pipeline that does nothing.
    pub fn new() -> Self {
        Self::default()
    }

    /// This pipeline, to run for `target` and no other.
    #[must_use]
    pub fn for_target(mut self, target: &'static dyn Target) -> Self {
        self.target = Some(target);
        self
    }

    /// The target that it was made for, if any.
    pub fn target(&self) -> Option<&'static dyn Target> {
        self.target
    }

    /// This pipeline, and then a pass.
    #[must_use]
    pub fn then<Kind: ?Sized>(mut self, pass: impl IntoPass<Kind>) -> Self {
        self.passes.push(pass.into_pass());
        self
    }

    /// This pipeline, and then a pass if it is `wanted`.
    #[must_use]
    pub fn then_if<Kind: ?Sized>(self, wanted: bool, pass: impl IntoPass<Kind>) -> Self {
        if wanted { self.then(pass) } else { self }
    }

    /// This pipeline, and then another. The result is for the target of the first that has one.
    #[must_use]
    pub fn then_all(mut self, other: Pipeline) -> Self {
        self.passes.extend(other.passes);
        self.target = self.target.or(other.target);
        self
    }

    /// This pipeline, with its function passes leaving alone each function that is both `cold` and `minsize`, such as
    /// one that runs only once the program is failing. Time that is spent on its speed would be wasted.
    #[must_use]
    pub fn unless_cold(mut self) -> Self {
        for pass in &mut self.passes {
            if let Pass::Function(inner) = pass {
                *inner = Arc::new(UnlessCold(inner.clone()));
            }
        }
        self
    }

    /// Puts a pass before the first one called `name`.
    pub fn insert_before<Kind: ?Sized>(&mut self, name: &str, pass: impl IntoPass<Kind>) -> Result<(), PipelineError> {
        let at = self
            .names()
            .position(|other| other == name)
            .ok_or_else(|| self.lacks(name))?;
        self.passes.insert(at, pass.into_pass());
        Ok(())
    }

    /// Puts a pass after the last one called `name`.
    pub fn insert_after<Kind: ?Sized>(&mut self, name: &str, pass: impl IntoPass<Kind>) -> Result<(), PipelineError> {
        let at = self
            .passes
            .iter()
            .rposition(|other| other.name() == name)
            .ok_or_else(|| self.lacks(name))?;
        self.passes.insert(at + 1, pass.into_pass());
        Ok(())
    }

    /// The name of each pass, without those that a pass runs itself, such as the inliner's clean-up.
    pub fn names(&self) -> impl Iterator<Item = &'static str> + '_ {
        self.passes.iter().map(Pass::name)
    }

    fn lacks(&self, name: &str) -> PipelineError {
        PipelineError::unknown("pass in this pipeline", name, self.names())
    }

    /// Runs the passes for the target that they were made for, or else for that of the module's triple. For more
    /// control, use a [`Driver`].
    pub fn run(&self, module: &mut Module) -> Result<Report, PassError> {
        let target = self.target.unwrap_or_else(|| target::for_triple(&module.ctx.triple));
        Driver::new(target).run(self, module)
    }
}

impl FromIterator<Pass> for Pipeline {
    fn from_iter<I: IntoIterator<Item = Pass>>(passes: I) -> Self {
        Self {
            passes: passes.into_iter().collect(),
            target: None,
        }
    }
}

impl std::fmt::Debug for Pipeline {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_list().entries(self.names()).finish()
    }
}

/// See [`Pipeline::unless_cold`].
struct UnlessCold(Arc<dyn FunctionPass>);

impl FunctionPass for UnlessCold {
    fn name(&self) -> &'static str {
        self.0.name()
    }

    fn run(&self, func: &mut Function, cx: &PassContext<'_>) {
        let attrs = func.attrs(cx.ctx);
        if !attrs.has(Attr::Cold) || !attrs.has(Attr::MinSize) {
            self.0.run(func, cx);
        }
    }

    fn is_idempotent(&self) -> bool {
        self.0.is_idempotent()
    }

    fn follow_up(&self) -> &[Pass] {
        self.0.follow_up()
    }

    fn callee_summaries(&self) -> Option<Summarize> {
        self.0.callee_summaries()
    }
}
