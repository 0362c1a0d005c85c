//! Placeholder.

/// Placeholder.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct GlobalDce {}

impl crate::pass::FunctionPass for GlobalDce {
    fn name(&self) -> &'static str {
        "global-dce"
    }

    fn run(&self, _: &mut crate::ir::Function, _: &crate::pass::PassContext<'_>) {}
}
