//! What a front end leaves for the simplifier: the test of an enum's niche, and the length of a constant slice.

use super::Writer;
use super::frame::Int;
use crate::ir::BinaryOp;

impl Writer<'_> {
    /// A choice between a marker and a small value, which the marker may or may not lie beyond, and the test for it.
    pub(super) fn niche_test(&mut self) {
        let has_value = self.condition();
        let value = self.value_of(32);
        let remainder = self.with_constant(BinaryOp::URem, &value, 5);
        let marker = self.choices.pick(&[5, 4, 0, -1]);
        let option = self.select(&has_value, &remainder, &Int::constant(32, marker));
        let predicate = self.choices.pick(&["eq", "ne"]);
        let test = define!(self, "icmp {predicate} {option}, {marker}");
        let outcome = define!(self, "zext i1 {test} to i32");
        self.observe(&Int::any(outcome, 32));
    }

    /// The distance between two constant addresses in one variable, in all their bits or the low ones.
    pub(super) fn constant_distance(&mut self) {
        let name = format!("@ends{}", self.items.len());
        self.need(format!("{name} = internal global [40 x i8] zeroinitializer"));
        let bits = self.choices.pick(&[64, 64, 32, 8]);
        let [first, second] = [(); 2].map(|()| {
            let offset = self.choices.below(41);
            format!("ptrtoint (ptr getelementptr (i8, ptr {name}, i64 {offset}) to i{bits})")
        });
        let distance = define!(self, "sub i{bits} {first}, {second}");
        self.observe(&Int::any(distance, bits));
    }
}
