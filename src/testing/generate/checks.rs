//! What safe languages are full of: bounds checks and checked arithmetic in loops, and short-lived allocations.

use super::frame::{CHECKSUM, Int, Pointer};
use super::{Profile, Writer};
use crate::ir::BinaryOp::*;

/// An allocator that is known only by its attributes.
const DESCRIBED_ALLOCATOR: &str = "declare noalias ptr @obtain(i64, i64 allocalign) nounwind allockind(\"alloc,uninitialized,aligned\") allocsize(0) \"alloc-family\"=\"obtain\"
declare void @release(ptr allocptr captures(none), i64) nounwind allockind(\"free\") \"alloc-family\"=\"obtain\"";

impl Writer<'_> {
    /// Goes on only if `holds`. Otherwise the function returns, or the program ends after saying how far it got.
    pub(super) fn require(&mut self, holds: &str) {
        let [fine, failed] = [(); 2].map(|()| self.frame.label());
        self.frame.branch(holds, fine, failed);
        self.frame.enter(failed);
        self.scoped(|writer| {
            if writer.choices.one_in(4) && writer.allows(Profile::Native) {
                writer.print(&writer.frame.variables[CHECKSUM].clone());
                writer.need_exit();
                emit!(writer, "call void @exit(i32 3)");
                emit!(writer, "unreachable");
            } else {
                writer.finish_body();
            }
        });
        self.frame.enter(fine);
    }

    /// A loop up to `%n` whose tests hold on every trip, or on all but the last, or for reasons that nothing shows.
    pub(super) fn checks(&mut self) {
        let hint = self.inline_hint();
        let bits = self.choices.pick(&[64, 64, 32, 8]);
        let own = Pointer::new("%p", 256);
        let params = format!("ptr %p, i{bits} %n, i{bits} %length");
        let name = self.subroutine(&params, hint, std::slice::from_ref(&own), |writer| {
            let count = writer.checked_count(bits);
            let length = writer.related_length(&count);
            writer.checked_loop(&own, &count, &length);
        });
        let pointer = self.pointer(256);
        let count = self.small(bits, 31);
        let length = if self.choices.one_in(3) {
            self.value_of(bits)
        } else {
            self.small(bits, 31)
        };
        self.call_subroutine(&name, &format!("{pointer}, {count}, {length}"), "");
    }

    /// The number of trips, from 0 to 31. Mostly the function itself does not show that.
    fn checked_count(&mut self, bits: u32) -> Int {
        let count = Int::any("%n", bits).within(0, 31);
        let length = Int::any("%length", bits);
        match self.choices.below(5) {
            0 if self.allows(Profile::Native) => {
                let least = self.intrinsic("umin", &format!("i{bits}"), &[&count, &length], None);
                Int::any(least, bits).within(0, 31)
            }
            1 => {
                let predicate = self.choices.pick(&["ule", "ult", "sle", "ne"]);
                let fits = define!(self, "icmp {predicate} {count}, %length");
                self.require(&fits);
                count
            }
            _ => count,
        }
    }

    fn related_length(&mut self, count: &Int) -> Int {
        match self.choices.below(8) {
            0..=2 => Int::any("%length", count.bits),
            3 => self.with_constant(Add, count, 1),
            4 => self.with_constant(Sub, count, 1),
            5 => self.with_constant(Mul, count, 2),
            _ => count.clone(),
        }
    }

    fn checked_loop(&mut self, array: &Pointer, count: &Int, length: &Int) {
        let [header, body, exit] = [(); 3].map(|()| self.frame.label());
        let position = self.frame.variables.len();
        self.frame
            .variables
            .push(Int::constant(count.bits, self.choices.pick(&[0, 0, 1])));
        self.frame.jump(header);
        self.frame.enter_header(header);
        let counter = self.frame.variables[position].clone();
        let more = define!(
            self,
            "icmp {} {counter}, {}",
            self.choices.pick(&["ult", "slt"]),
            count.name
        );
        self.frame.branch(&more, body, exit);
        self.frame.enter(body);
        self.scoped(|writer| {
            let counter = counter.within(0, 30);
            for _ in 0..=writer.choices.below(2) {
                writer.checked_access(array, &counter, count, length);
            }
            let step = writer.choices.pick(&[1, 1, 1, 2]);
            writer.frame.variables[position] = match writer.choices.below(3) {
                2 => writer.checked(&counter, &Int::constant(counter.bits, step), "add"),
                _ => writer.with_constant(Add, &counter, step).widened(),
            };
        });
        self.frame.jump(header);
        self.frame.enter(exit);
        self.frame.variables.pop();
    }

    fn checked_access(&mut self, array: &Pointer, counter: &Int, count: &Int, length: &Int) {
        let index = match self.choices.below(8) {
            0 => self.with_constant(Add, counter, 1),
            1 => self.with_constant(Sub, counter, 1),
            2 => self.with_constant(LShr, counter, 1),
            3 => {
                let left = self.binary(Sub, count, counter);
                self.with_constant(Sub, &left, 1)
            }
            4 => self.with_constant(Mul, counter, 2),
            _ => counter.clone(),
        };
        let signed = self.choices.one_in(2);
        let [tested, bound] = [&index, length].map(|side| self.convert(side, 64, signed));
        let predicate = self.choices.pick(&["ult", "ult", "ult", "ule", "slt"]);
        let is_within = define!(self, "icmp {predicate} {tested}, {}", bound.name);
        self.require(&is_within);
        let place = self.element(array, &index, 4);
        if !self.choices.one_in(3) {
            return self.load_or_store(&place, 4);
        }
        let element = self.load(&place, 4);
        let element = self.with_constant(LShr, &element, 3);
        let total = self.frame.variables[1].clone();
        let op = self.choices.pick(&["add", "add", "sub", "mul"]);
        self.frame.variables[1] = self.checked(&total, &element, op);
    }

    /// `left op right`, or a failure if it overflows.
    fn checked(&mut self, left: &Int, right: &Int, op: &str) -> Int {
        let bits = left.bits;
        if !self.allows(Profile::Native) {
            return Int::any(define!(self, "{op} {left}, {}", right.name), bits);
        }
        let name = format!("{}{op}.with.overflow", self.choices.pick(&["u", "s"]));
        let ty = format!("{{ i{bits}, i1 }}");
        let pair = self.intrinsic(&name, &ty, &[left, right], None);
        let overflows = define!(self, "extractvalue {ty} {pair}, 1");
        let fits = define!(self, "xor i1 {overflows}, true");
        self.require(&fits);
        Int::any(define!(self, "extractvalue {ty} {pair}, 0"), bits)
    }

    pub(super) fn heap(&mut self) {
        if self.choices.one_in(3) {
            self.counted_loop(|writer, _| writer.short_lived_block());
        } else {
            self.short_lived_block();
        }
    }

    fn short_lived_block(&mut self) {
        self.need_allocator();
        let words = self.positive(64, 3);
        let size = self.with_constant(Mul, &words, 8);
        let (name, release) = match self.choices.below(if self.allows(Profile::Full) { 5 } else { 3 }) {
            2 => {
                self.need("declare noalias ptr @calloc(i64, i64) nounwind");
                let name = define!(self, "call ptr @calloc({words}, i64 8)");
                self.observe_at(&Pointer::new(&name, 8), 8);
                (name.clone(), format!("@free(ptr {name})"))
            }
            3 => {
                self.need("declare nonnull ptr @_Znwm(i64) nobuiltin allocsize(0)\ndeclare void @_ZdlPvm(ptr, i64) nobuiltin nounwind");
                let name = define!(self, "call noalias ptr @_Znwm({size}) builtin");
                (name.clone(), format!("@_ZdlPvm(ptr {name}, {size}) builtin"))
            }
            4 => {
                self.need(DESCRIBED_ALLOCATOR);
                let name = define!(self, "call ptr @obtain({size}, i64 8)");
                (name.clone(), format!("@release(ptr {name}, {size})"))
            }
            _ => {
                let name = define!(self, "call ptr @malloc({size})");
                (name.clone(), format!("@free(ptr {name})"))
            }
        };
        let block = Pointer::new(name, size.low);
        if self.choices.one_in(3) {
            let is_there = define!(self, "icmp ne {block}, null");
            self.observe_truth(&is_there);
        }
        self.memset(&block, &size.name);
        self.scoped(|writer| {
            writer.frame.scope.pointers.push(block.clone());
            writer.access();
            match writer.choices.below(5) {
                0 => writer.escape(&block),
                1 => writer.obstacle(),
                _ => writer.access(),
            }
        });
        let last = self.with_constant(Sub, &words, 1);
        let end = Pointer::new(define!(self, "getelementptr inbounds i64, {block}, {last}"), 8);
        self.observe_at(&end, 8);
        emit!(self, "call void {release}");
    }
}
