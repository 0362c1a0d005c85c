//! Placeholder.

/// Placeholder.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct IndVars {}

impl crate::pass::FunctionPass for IndVars {
    fn name(&self) -> &'static str {
        "indvars"
    }

    fn run(&self, _: &mut crate::ir::Function, _: &crate::pass::PassContext<'_>) {}
}
