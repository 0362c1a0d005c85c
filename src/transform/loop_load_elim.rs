//! Placeholder.

/// Placeholder.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct LoopLoadElim {}

impl crate::pass::FunctionPass for LoopLoadElim {
    fn name(&self) -> &'static str {
        "loop-load-elim"
    }

    fn run(&self, _: &mut crate::ir::Function, _: &crate::pass::PassContext<'_>) {}
}
