//! Loops whose iterations are not all alike: by an invariant test, a special first one, or a point in their range.

use super::Writer;
use super::frame::Int;
use crate::ir::BinaryOp::*;

impl Writer<'_> {
    pub(super) fn phases(&mut self) {
        let trips = self.small(64, 31);
        let trips = self.with_constant(Add, &trips, 1);
        let turn = self.small(64, 31);
        let flag = self.condition();
        let [array, other] = [(); 2].map(|()| self.pointer(256));
        let shared = self.element(&array, &turn, 4);
        let kind = self.choices.below(5);
        let previous = self.frame.fresh_name();
        self.plain_loop(&trips, |writer, index, blocks| {
            let place = writer.element(&array, index, 4);
            let source = match kind {
                0 => shared,
                1 => writer.element(&other, &Int::any(&previous, 64).within(0, 31), 4),
                _ => writer.element(&other, index, 4),
            };
            let value = writer.load(&source, 4);
            let value = writer.with_constant(Add, &value, 3);
            let test = match kind {
                2 => Some(flag),
                3 => Some(define!(
                    writer,
                    "icmp {} {index}, 0",
                    writer.choices.pick(&["eq", "ne", "sgt"])
                )),
                4 => {
                    let predicate = writer.choices.pick(&["slt", "ult", "sge", "ugt", "sle"]);
                    Some(define!(writer, "icmp {predicate} {index}, {}", turn.name))
                }
                _ => None,
            };
            match test {
                Some(test) => writer.if_then(&test, |writer| writer.store(&value, &place)),
                None => writer.store(&value, &place),
            }
            if kind == 1 {
                writer.carry(blocks, &previous, "i64", &turn.name, &index.name);
            }
        });
        let start = self.offset(&array, 0);
        self.observe_at(&start, 8);
    }
}
