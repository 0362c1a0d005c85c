//! Placeholder.

/// Placeholder.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Load2Aload {}

impl crate::pass::FunctionPass for Load2Aload {
    fn name(&self) -> &'static str {
        "load2aload"
    }

    fn run(&self, _: &mut crate::ir::Function, _: &crate::pass::PassContext<'_>) {}
}
