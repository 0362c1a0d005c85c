//! Addresses that data chooses, and loops whose numbers may or may not keep their sign.

use super::Writer;
use super::frame::Int;

impl Writer<'_> {
    /// Some steps through a table of nodes, each by one of two fields.
    pub(super) fn tree_walk(&mut self) {
        let name = format!("@walk{}", self.items.len());
        let nodes: Vec<String> = (0..4)
            .map(|_| {
                let [left, right, key] = [4, 4, 256].map(|limit| self.choices.below(limit));
                format!("[3 x i8] [i8 {left}, i8 {right}, i8 {key}]")
            })
            .collect();
        let nodes = nodes.join(", ");
        let other_node = self.choices.pick(&["%node", "%node", "%node", "%root"]);
        let promise = self.choices.pick(&["", ", !noundef !{}"]);
        self.need(format!(
            "{name}.nodes = internal constant [4 x [3 x i8]] [{nodes}]
define internal i8 {name}(i8 %wanted) noinline {{
entry:
  %root = getelementptr i8, ptr {name}.nodes, i64 0
  br label %loop
loop:
  %index = phi i8 [ 0, %entry ], [ %next, %latch ]
  %depth = phi i8 [ 0, %entry ], [ %deeper, %latch ]
  %node = getelementptr inbounds [3 x i8], ptr {name}.nodes, i8 %index
  %key.at = getelementptr inbounds i8, ptr %node, i64 2
  %key = load i8, ptr %key.at
  %is_less = icmp ult i8 %wanted, %key
  br i1 %is_less, label %left, label %right
left:
  %left.child = load i8, ptr %node{promise}
  br label %latch
right:
  %right.at = getelementptr inbounds i8, ptr {other_node}, i64 1
  %right.child = load i8, ptr %right.at
  br label %latch
latch:
  %next = phi i8 [ %left.child, %left ], [ %right.child, %right ]
  %deeper = add i8 %depth, 1
  %more = icmp ult i8 %deeper, 19
  br i1 %more, label %loop, label %done
done:
  ret i8 %next
}}"
        ));
        let wanted = self.value_of(8);
        let reached = define!(self, "call i8 {name}({wanted})");
        self.observe(&Int::any(reached, 8));
    }

    /// A load from the address of the greater of two numbers, perhaps after a write to one of them.
    pub(super) fn chosen_load(&mut self) {
        let size = self.access_size();
        let places = [(); 2].map(|()| self.pointer(size));
        let [first, second] = places.each_ref().map(|place| self.load(place, size));
        if self.choices.one_in(3) {
            let place = self.pointer(size);
            let value = self.operand(first.bits);
            self.store(&value, &place);
        }
        let is_less = define!(self, "icmp slt {first}, {}", second.name);
        let address = define!(self, "select i1 {is_less}, {}, {}", places[1], places[0]);
        let chosen = define!(self, "load i{}, ptr {address}, align 1", first.bits);
        self.observe(&Int::any(chosen, first.bits));
    }

    /// A generator of numbers with a signed remainder. Only some of its forms never turn negative.
    pub(super) fn signed_generator(&mut self) {
        let name = format!("@generate{}", self.items.len());
        let start = self.choices.pick(&[7, 0, 42, -5]);
        let step = self.choices.pick(&[
            "mul nsw i16 %x, 29",
            "mul i16 %x, 2999",
            "shl nsw i16 %x, 3",
            "shl i16 %x, 11",
            "xor i16 %x, 85",
            "xor i16 %x, -85",
            "sdiv i16 %x, -3",
        ]);
        let term = self.choices.pick(&["11", "-11", "%byte", "%signed_byte"]);
        let flag = if step.contains("nsw") { "nsw" } else { "" };
        self.need(format!(
            "define internal i16 {name}(i8 %seed) noinline {{
entry:
  %byte = zext i8 %seed to i16
  %signed_byte = sext i8 %seed to i16
  br label %loop
loop:
  %x = phi i16 [ {start}, %entry ], [ %next, %loop ]
  %trip = phi i16 [ 0, %entry ], [ %trips, %loop ]
  %stepped = {step}
  %moved = add {flag} i16 %stepped, {term}
  %reduced = srem i16 %moved, 128
  %is_odd = trunc i16 %trip to i1
  %next = select i1 %is_odd, i16 %x, i16 %reduced
  %trips = add i16 %trip, 1
  %more = icmp ult i16 %trips, 21
  br i1 %more, label %loop, label %done
done:
  %half = sdiv i16 %x, 2
  ret i16 %half
}}"
        ));
        let seed = self.value_of(8);
        let result = define!(self, "call i16 {name}({seed})");
        self.observe(&Int::any(result, 16));
    }
}
