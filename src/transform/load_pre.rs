//! Placeholder.

/// Placeholder.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct LoadPre {}

impl crate::pass::FunctionPass for LoadPre {
    fn name(&self) -> &'static str {
        "load-pre"
    }

    fn run(&self, _: &mut crate::ir::Function, _: &crate::pass::PassContext<'_>) {}
}
