//! Placeholder.

/// Placeholder.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct AddressTypePromotion {}

impl crate::pass::FunctionPass for AddressTypePromotion {
    fn name(&self) -> &'static str {
        "address-type-promotion"
    }

    fn run(&self, _: &mut crate::ir::Function, _: &crate::pass::PassContext<'_>) {}
}
