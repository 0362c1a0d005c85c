//! Placeholder.

/// Placeholder.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct LoadStoreMerge {}

impl crate::pass::FunctionPass for LoadStoreMerge {
    fn name(&self) -> &'static str {
        "load-store-merge"
    }

    fn run(&self, _: &mut crate::ir::Function, _: &crate::pass::PassContext<'_>) {}
}
