//! Placeholder.

/// Placeholder.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Dse {}

impl crate::pass::FunctionPass for Dse {
    fn name(&self) -> &'static str {
        "dse"
    }

    fn run(&self, _: &mut crate::ir::Function, _: &crate::pass::PassContext<'_>) {}
}
