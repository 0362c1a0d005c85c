//! Placeholder.

/// Placeholder.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct SwitchTables {}

impl crate::pass::FunctionPass for SwitchTables {
    fn name(&self) -> &'static str {
        "switch-tables"
    }

    fn run(&self, _: &mut crate::ir::Function, _: &crate::pass::PassContext<'_>) {}
}
