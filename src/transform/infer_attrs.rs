//! Placeholder.

/// Placeholder.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct InferAttrs {}

impl crate::pass::FunctionPass for InferAttrs {
    fn name(&self) -> &'static str {
        "infer-attrs"
    }

    fn run(&self, _: &mut crate::ir::Function, _: &crate::pass::PassContext<'_>) {}
}
