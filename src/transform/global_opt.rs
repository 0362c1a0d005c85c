//! Placeholder.

/// Placeholder.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct GlobalOpt {}

impl crate::pass::FunctionPass for GlobalOpt {
    fn name(&self) -> &'static str {
        "global-opt"
    }

    fn run(&self, _: &mut crate::ir::Function, _: &crate::pass::PassContext<'_>) {}
}
