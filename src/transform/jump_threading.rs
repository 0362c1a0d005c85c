//! Placeholder.

/// Placeholder.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct JumpThreading {}

impl crate::pass::FunctionPass for JumpThreading {
    fn name(&self) -> &'static str {
        "jump-threading"
    }

    fn run(&self, _: &mut crate::ir::Function, _: &crate::pass::PassContext<'_>) {}
}
