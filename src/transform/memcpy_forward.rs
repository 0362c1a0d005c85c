//! Placeholder.

/// Placeholder.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct MemcpyForward {}

impl crate::pass::FunctionPass for MemcpyForward {
    fn name(&self) -> &'static str {
        "memcpy-forward"
    }

    fn run(&self, _: &mut crate::ir::Function, _: &crate::pass::PassContext<'_>) {}
}
