//! Placeholder.

/// Placeholder.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Sccp {}

impl crate::pass::FunctionPass for Sccp {
    fn name(&self) -> &'static str {
        "sccp"
    }

    fn run(&self, _: &mut crate::ir::Function, _: &crate::pass::PassContext<'_>) {}
}
