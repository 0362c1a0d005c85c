//! Placeholder.

/// Placeholder.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct GvnHoist {}

impl crate::pass::FunctionPass for GvnHoist {
    fn name(&self) -> &'static str {
        "gvn-hoist"
    }

    fn run(&self, _: &mut crate::ir::Function, _: &crate::pass::PassContext<'_>) {}
}
