//! Placeholder.

/// Placeholder.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct LoopRotate {}

impl crate::pass::FunctionPass for LoopRotate {
    fn name(&self) -> &'static str {
        "loop-rotate"
    }

    fn run(&self, _: &mut crate::ir::Function, _: &crate::pass::PassContext<'_>) {}
}
