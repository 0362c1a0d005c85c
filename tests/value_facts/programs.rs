//! Random functions of two `i4`, made of what the solver reasons about: arithmetic, tests, choices and loops.

use std::fmt::Write;

const BINARY: &[&str] = &[
    "add",
    "add",
    "add nsw",
    "add nuw",
    "add nuw nsw",
    "sub",
    "sub",
    "sub nsw",
    "sub nuw",
    "mul",
    "mul nsw",
    "mul nuw",
    "shl",
    "shl nuw",
    "shl nsw",
    "lshr",
    "lshr exact",
    "ashr",
    "ashr exact",
    "udiv",
    "urem",
    "sdiv",
    "srem",
    "and",
    "or",
    "or disjoint",
    "xor",
];
const STEPS: &[&str] = &[
    "add",
    "add",
    "add nsw",
    "add nuw",
    "add nuw nsw",
    "sub",
    "sub nuw",
    "sub nsw",
];
const PREDICATES: &[&str] = &[
    "ult", "ult", "ule", "ugt", "uge", "slt", "slt", "sle", "sgt", "sge", "ne", "ne", "ne", "eq",
];
const CONSTANTS: &[&str] = &[
    "0", "0", "1", "1", "1", "2", "2", "3", "4", "7", "-1", "-1", "-2", "-4", "-8",
];
const TOTAL: &[&str] = &["umin", "umax", "smin", "smax", "usub.sat", "uadd.sat"];
const CHECKED: &[&str] = &["sadd", "uadd", "ssub", "usub", "smul", "umul"];

struct Writer {
    state: u64,
    text: String,
    names: usize,
    block: String,
    /// The values that dominate the end of the text.
    values: Vec<String>,
}

pub fn generate(seed: u64) -> String {
    let mut writer = Writer {
        state: seed,
        text: String::new(),
        names: 0,
        block: "entry".to_owned(),
        values: vec!["%a".to_owned(), "%b".to_owned()],
    };
    writer.statements(3, 0);
    if !seed.is_multiple_of(4) {
        writer.repetition(1);
    }
    writer.statements(2, 1);
    let attribute = writer.pick(&["", "noundef"]);
    let body = writer.text;
    let mut text =
        format!("define void @f(i4 {attribute} %a, i4 %b) {{\nentry:\n{body}  ret void\nexit:\n  ret void\n}}\n");
    for name in TOTAL {
        writeln!(text, "declare i4 @llvm.{name}.i4(i4, i4)").unwrap();
    }
    for name in CHECKED {
        writeln!(text, "declare {{i4, i1}} @llvm.{name}.with.overflow.i4(i4, i4)").unwrap();
    }
    text
}

impl Writer {
    fn below(&mut self, bound: usize) -> usize {
        self.state = self.state.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.state ^ self.state >> 31).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        (mixed >> 33) as usize % bound
    }

    fn pick(&mut self, options: &[&'static str]) -> &'static str {
        options[self.below(options.len())]
    }

    /// A value, more often a recent one.
    fn value(&mut self) -> String {
        let index = self.below(self.values.len()).max(self.below(self.values.len()));
        self.values[index].clone()
    }

    fn operand(&mut self) -> String {
        let index = self.below(self.values.len());
        match self.below(5) {
            0 | 1 => self.pick(CONSTANTS).to_owned(),
            _ => self.values[index].clone(),
        }
    }

    fn fresh(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    fn line(&mut self, line: String) {
        writeln!(self.text, "  {line}").unwrap();
    }

    fn define(&mut self, right_side: String) -> String {
        let name = self.fresh("%v");
        self.line(format!("{name} = {right_side}"));
        name
    }

    fn start(&mut self, block: String) {
        writeln!(self.text, "{block}:").unwrap();
        self.block = block;
    }

    fn comparison(&mut self, x: String) -> String {
        let (predicate, y) = (self.pick(PREDICATES), self.operand());
        self.define(format!("icmp {predicate} i4 {x}, {y}"))
    }

    fn condition(&mut self) -> String {
        let x = self.value();
        self.comparison(x)
    }

    /// Goes on only if `condition` is `truth`.
    fn require(&mut self, condition: &str, truth: bool) {
        let next = self.fresh("ok");
        let [if_true, if_false] = if truth {
            [next.as_str(), "exit"]
        } else {
            ["exit", next.as_str()]
        };
        self.line(format!("br i1 {condition}, label %{if_true}, label %{if_false}"));
        self.start(next);
    }

    fn statements(&mut self, most: usize, depth: u32) {
        for _ in 0..self.below(most + 1) {
            match self.below(12) {
                0..=2 => {
                    let condition = self.condition();
                    self.require(&condition, true);
                }
                3 if depth > 0 => self.diamond(depth - 1),
                4 if depth > 0 => self.repetition(depth - 1),
                _ => {
                    let (x, y) = (self.value(), self.operand());
                    let result = self.operation(&x, &y);
                    self.values.push(result);
                }
            }
        }
    }

    fn operation(&mut self, x: &str, y: &str) -> String {
        match self.below(10) {
            0 | 1 => {
                let name = self.pick(TOTAL);
                self.define(format!("call i4 @llvm.{name}.i4(i4 {x}, i4 {y})"))
            }
            2 => {
                let result = self.checked(x, y);
                self.define(result)
            }
            3 => {
                let condition = self.condition();
                self.define(format!("select i1 {condition}, i4 {x}, i4 {y}"))
            }
            4 => {
                let (extension, step) = (self.pick(&["zext", "zext nneg", "sext"]), self.pick(STEPS));
                let (amount, flag) = (self.pick(CONSTANTS), self.pick(&["", "nuw", "nsw"]));
                let wide = self.define(format!("{extension} i4 {x} to i6"));
                let moved = self.define(format!("{step} i6 {wide}, {amount}"));
                self.define(format!("trunc {flag} i6 {moved} to i4"))
            }
            _ => {
                let op = self.pick(BINARY);
                self.define(format!("{op} i4 {x}, {y}"))
            }
        }
    }

    /// Writes checked arithmetic, and gives the instruction that takes its result.
    fn checked(&mut self, x: &str, y: &str) -> String {
        let name = self.pick(CHECKED);
        let pair = self.define(format!("call {{i4, i1}} @llvm.{name}.with.overflow.i4(i4 {x}, i4 {y})"));
        let overflow = self.define(format!("extractvalue {{i4, i1}} {pair}, 1"));
        if self.below(4) != 0 {
            self.require(&overflow, false);
        }
        format!("extractvalue {{i4, i1}} {pair}, 0")
    }

    fn diamond(&mut self, depth: u32) {
        let (condition, known) = (self.condition(), self.values.len());
        let [left, right, join] = ["left", "right", "join"].map(|prefix| self.fresh(prefix));
        self.line(format!("br i1 {condition}, label %{left}, label %{right}"));
        let mut inputs = [Vec::new(), Vec::new()];
        for arm in [left, right] {
            self.start(arm);
            self.statements(2, depth);
            let values = [self.value(), self.operand()];
            for (inputs, value) in inputs.iter_mut().zip(values) {
                inputs.push(format!("[{value}, %{}]", self.block));
            }
            self.line(format!("br label %{join}"));
            self.values.truncate(known);
        }
        self.start(join);
        for inputs in inputs {
            let phi = self.define(format!("phi i4 {}", inputs.join(", ")));
            self.values.push(phi);
        }
    }

    /// A loop with two phis, and its test at the top or at the bottom.
    fn repetition(&mut self, depth: u32) {
        let [header, latch, after] = ["loop", "latch", "after"].map(|prefix| self.fresh(prefix));
        let tests_first = self.below(2) == 0;
        let starts = [self.operand(), self.operand()];
        let (predicate, bound) = (self.pick(PREDICATES), self.operand());
        if !tests_first && self.below(3) != 0 {
            let guard = self.define(format!("icmp {predicate} i4 {}, {bound}", starts[0]));
            self.require(&guard, true);
        }
        let entry = self.block.clone();
        self.line(format!("br label %{header}"));
        self.start(header.clone());
        let phis = [0, 1].map(|index| {
            self.define(format!(
                "phi i4 [{}, %{entry}], [%{latch}.{index}, %{latch}]",
                starts[index]
            ))
        });
        self.values.extend(phis.iter().rev().cloned());
        let known_after = self.values.len();
        if tests_first {
            let (test, body) = (
                self.define(format!("icmp {predicate} i4 {}, {bound}", phis[0])),
                self.fresh("body"),
            );
            self.line(format!("br i1 {test}, label %{body}, label %{after}"));
            self.start(body);
        }
        self.statements(3, depth);
        let steps = phis.each_ref().map(|phi| self.step(phi));
        self.line(format!("br label %{latch}"));
        self.start(latch.clone());
        for (index, step) in steps.iter().enumerate() {
            self.line(format!("%{latch}.{index} = {step}"));
        }
        if tests_first {
            self.line(format!("br label %{header}"));
            self.values.truncate(known_after);
        } else {
            let test = self.define(format!("icmp {predicate} i4 %{latch}.0, {bound}"));
            self.line(format!("br i1 {test}, label %{header}, label %{after}"));
            self.values.push(format!("%{latch}.0"));
        }
        self.start(after);
    }

    /// The instruction that gives the next value of `phi`.
    fn step(&mut self, phi: &str) -> String {
        let (op, amount) = (self.pick(STEPS), self.pick(&["1", "1", "1", "1", "2", "3", "-1", "-2"]));
        match self.below(8) {
            0 => {
                let (condition, moved) = (self.condition(), self.define(format!("{op} i4 {phi}, {amount}")));
                format!("select i1 {condition}, i4 {moved}, i4 {phi}")
            }
            1 => format!("{} i4 {}, {}", self.pick(BINARY), self.value(), self.operand()),
            2 => self.checked(phi, amount),
            _ => format!("{op} i4 {phi}, {amount}"),
        }
    }
}
