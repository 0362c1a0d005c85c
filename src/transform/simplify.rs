//! Placeholder.

/// Placeholder.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Simplify {}

impl crate::pass::FunctionPass for Simplify {
    fn name(&self) -> &'static str {
        "simplify"
    }

    fn run(&self, _: &mut crate::ir::Function, _: &crate::pass::PassContext<'_>) {}
}
