//! Placeholder.

/// Placeholder.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Sroa {}

impl crate::pass::FunctionPass for Sroa {
    fn name(&self) -> &'static str {
        "sroa"
    }

    fn run(&self, _: &mut crate::ir::Function, _: &crate::pass::PassContext<'_>) {}
}
