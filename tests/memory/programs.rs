//! Random control flow, full of accesses to a few addresses, so that they often are neighbours, equal, or in the way.

use std::fmt::Write;

use proptest::collection::vec;
use proptest::prelude::*;

const BASES: [&str; 4] = ["%p", "@g", "%slot", "%q"];
const TYPES: [(&str, u8); 8] = [
    ("i32", 4),
    ("i32", 4),
    ("i32", 4),
    ("i8", 1),
    ("i16", 2),
    ("i64", 8),
    ("float", 4),
    ("<2 x i16>", 4),
];

#[derive(Clone, Copy, Debug)]
pub struct Step {
    kind: u8,
    base: usize,
    slot: u8,
    ty: usize,
}

#[derive(Clone, Debug)]
pub struct Program {
    /// Steps that blocks can have in common.
    shared: Vec<Step>,
    /// For each block: its own steps, where the shared ones go among them, and its successors.
    blocks: Vec<(Vec<Step>, Option<usize>, Vec<usize>)>,
    is_big_endian: bool,
}

pub fn programs() -> impl Strategy<Value = Program> {
    let base = prop_oneof![4 => Just(0), 3 => 0..BASES.len()];
    let step = (0..16u8, base, 0..4u8, 0..TYPES.len()).prop_map(|(kind, base, slot, ty)| Step { kind, base, slot, ty });
    // Bursts of accesses of one kind to one array make runs likely.
    let burst = (step.clone(), vec(0..4u8, 1..4))
        .prop_map(|(step, slots)| slots.into_iter().map(|slot| Step { slot, ..step }).collect::<Vec<_>>());
    let steps = vec(burst, 0..4).prop_map(|bursts| bursts.concat()).prop_shuffle();
    let block = (steps, proptest::option::weighted(0.7, 0..3usize), vec(0..24usize, 1..4));
    (vec(step, 1..4), vec(block, 1..7), any::<bool>()).prop_map(|(shared, blocks, is_big_endian)| Program {
        shared,
        blocks,
        is_big_endian,
    })
}

impl Step {
    fn write(self, text: &mut String, n: &str) -> std::fmt::Result {
        let (ty, size) = TYPES[self.ty];
        writeln!(
            text,
            "  %a{n} = getelementptr inbounds i8, ptr {}, i64 {}",
            BASES[self.base],
            self.slot * size
        )?;
        let access = format!("ptr %a{n}, align {}", size.min(4));
        let constant = match ty {
            "float" => "1.5".to_owned(),
            "<2 x i16>" => "<i16 1, i16 2>".to_owned(),
            _ => (self.kind + self.slot).to_string(),
        };
        match self.kind {
            0..=5 => writeln!(
                text,
                "  %v{n} = load {ty}, {access}\n  call void (...) @see({ty} %v{n}) #0"
            ),
            6..=8 => writeln!(text, "  store {ty} {constant}, {access}"),
            9 | 10 => writeln!(text, "  store i32 %x, {access}"),
            11 => writeln!(
                text,
                "  %v{n} = load {ty}, ptr @g, align 1\n  store {ty} %v{n}, {access}"
            ),
            12 => writeln!(
                text,
                "  %v{n} = load i32, {access}\n  %w{n} = udiv i32 %v{n}, %x\n  store i32 %w{n}, {access}"
            ),
            13 => writeln!(
                text,
                "  call void @llvm.memset.p0.i64(ptr %a{n}, i8 9, i64 {size}, i1 false)"
            ),
            14 => writeln!(text, "  call void @leave_if_zero(i32 %x)"),
            _ => writeln!(text, "  call void @bump()"),
        }
    }
}

impl Program {
    /// A module with the function `@f`. Every cycle counts down, so that it ends.
    pub fn text(&self) -> String {
        let mut text = format!(
            "target datalayout = \"{}-i64:64\"\n",
            if self.is_big_endian { "E" } else { "e" }
        );
        text += include_str!("prelude.ll");
        text += "define void @f(i1 %c, i1 %d, i32 %x, i1 %same) {\nentry:\n  %slot = alloca [4 x i64]\n  %fuel = alloca i8\n";
        text += "  store [4 x i64] zeroinitializer, ptr %slot\n  store i8 3, ptr %fuel\n";
        text += "  %p = load ptr, ptr @to_h\n  %q = select i1 %same, ptr %p, ptr @g\n  br label %b0\n";
        let exit = self.blocks.len();
        for (index, (own, shared_at, succs)) in self.blocks.iter().enumerate() {
            let (before, after) = own.split_at(shared_at.unwrap_or(0).min(own.len()));
            writeln!(text, "b{index}:").unwrap();
            let steps = before
                .iter()
                .chain(shared_at.iter().flat_map(|_| &self.shared))
                .chain(after);
            steps
                .enumerate()
                .for_each(|(n, step)| step.write(&mut text, &format!("{index}.{n}")).unwrap());
            let onward = |choice: usize| format!("label %b{}", (index + 1 + choice % 3).min(exit));
            let condition = ["%c", "%d"][index % 2];
            text += &match succs[..] {
                [a] => format!("  br {}\n", onward(a)),
                [a, back @ 18..24] => format!(
                    "  %n{index} = load i8, ptr %fuel\n  %m{index} = lshr i8 %n{index}, 1\n  store i8 %m{index}, ptr %fuel\n  \
                     %z{index} = icmp eq i8 %n{index}, 0\n  br i1 %z{index}, {}, label %b{}\n",
                    onward(a),
                    back % (index + 1)
                ),
                [a, b] => format!("  br i1 {condition}, {}, {}\n", onward(a), onward(b)),
                _ => format!(
                    "  switch i32 %x, {} [i32 0, {} i32 1, {}]\n",
                    onward(succs[0]),
                    onward(succs[1]),
                    onward(succs[2])
                ),
            };
        }
        text + &format!(
            "b{exit}:\n  %end = load [4 x i64], ptr %slot\n  store [4 x i64] %end, ptr @out\n  ret void\n}}\n"
        )
    }
}
