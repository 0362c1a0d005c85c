//! The function that is being written: its blocks, what is in scope, and the phis for its variables.

use std::fmt;

/// The position of the variable that sums up what a function has computed.
pub(super) const CHECKSUM: usize = 0;

/// The numbers from `low` to `high`, both included.
#[derive(Clone, Copy)]
pub(super) struct Interval {
    pub low: i128,
    pub high: i128,
}

impl Interval {
    pub fn new(low: i128, high: i128) -> Self {
        Self { low, high }
    }
}

/// An integer that is never poison, and the signed range in which it lies.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Int {
    pub name: String,
    pub bits: u32,
    pub low: i128,
    pub high: i128,
}

impl Int {
    pub fn any(name: impl Into<String>, bits: u32) -> Self {
        Self {
            name: name.into(),
            bits,
            low: i128::MIN >> (128 - bits),
            high: i128::MAX >> (128 - bits),
        }
    }

    pub fn constant(bits: u32, number: i128) -> Self {
        let number = wrap(bits, number);
        Self {
            name: number.to_string(),
            bits,
            low: number,
            high: number,
        }
    }

    /// This value, known to be the low bits of a number from `low` to `high`.
    pub fn within(self, low: i128, high: i128) -> Self {
        let first = wrap(self.bits, low);
        let last = wrap(self.bits, high);
        let is_unbroken = high
            .checked_sub(low)
            .is_some_and(|span| last.checked_sub(first) == Some(span));
        if is_unbroken {
            Self {
                low: first,
                high: last,
                ..self
            }
        } else {
            self.widened()
        }
    }

    /// This value, with nothing known of it.
    pub fn widened(self) -> Self {
        Self::any(self.name, self.bits)
    }

    /// The range when read as signed.
    pub fn signed(&self) -> Interval {
        Interval::new(self.low, self.high)
    }

    /// The range when read as unsigned; none where that does not fit in an `i128`.
    pub fn unsigned(&self) -> Option<Interval> {
        if self.low >= 0 {
            return Some(self.signed());
        }
        if self.bits >= 127 {
            return None;
        }
        let modulus = 1 << self.bits;
        if self.high < 0 {
            Some(Interval::new(self.low + modulus, self.high + modulus))
        } else {
            Some(Interval::new(0, modulus - 1))
        }
    }

    pub fn lies_in(&self, low: i128, high: i128) -> bool {
        low <= self.low && self.high <= high
    }
}

/// The low `bits` of a number, read as signed.
fn wrap(bits: u32, number: i128) -> i128 {
    number << (128 - bits) >> (128 - bits)
}

/// As a typed operand.
impl fmt::Display for Int {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "i{} {}", self.bits, self.name)
    }
}

/// A pointer to `room` bytes that may be read and written, and that all have values.
#[derive(Clone, Debug)]
pub(super) struct Pointer {
    pub name: String,
    /// `ptr`, for every pointer that is put in scope.
    pub ty: &'static str,
    pub room: i128,
    pub align: i128,
    /// The attachment that accesses through it may have.
    pub tag: &'static str,
}

impl Pointer {
    pub fn new(name: impl Into<String>, room: i128) -> Self {
        Self {
            name: name.into(),
            ty: "ptr",
            room,
            align: 8,
            tag: "",
        }
    }
}

/// As a typed operand.
impl fmt::Display for Pointer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.ty, self.name)
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Label {
    index: usize,
}

impl fmt::Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "%b{}", self.index)
    }
}

/// An edge into a block, with the values of the variables on it.
#[derive(Clone)]
struct Incoming {
    from: Label,
    variables: Vec<Int>,
}

/// The phi of a variable.
struct Phi {
    variable: usize,
    value: Int,
}

#[derive(Default)]
struct Block {
    edges: Vec<Incoming>,
    phis: Vec<Phi>,
    lines: Vec<String>,
}

/// What dominates the point at which the next instruction goes.
#[derive(Clone, Default)]
pub(super) struct Scope {
    pub ints: Vec<Int>,
    pub pointers: Vec<Pointer>,
    pub conditions: Vec<String>,
    pub loops: Vec<OpenLoop>,
}

#[derive(Clone)]
pub(super) struct OpenLoop {
    pub counter: Int,
    pub exit: Label,
}

#[derive(Default)]
pub(super) struct Frame {
    blocks: Vec<Block>,
    order: Vec<Label>,
    names: usize,
    /// The `alloca`s, which go first in the entry.
    slots: Vec<String>,
    pub current: Label,
    pub scope: Scope,
    /// The value of each variable here. The first is the [`CHECKSUM`], and loops add their counters at the end.
    pub variables: Vec<Int>,
    /// How many more statements may be written.
    pub budget: usize,
    pub depth: u32,
    /// Whether the function must touch no memory, and must return.
    pub pure: bool,
    pub has_landing_pad: bool,
}

impl Frame {
    pub fn new(budget: usize) -> Self {
        Self {
            blocks: vec![Block::default()],
            order: vec![Label::default()],
            budget,
            ..Self::default()
        }
    }

    pub fn fresh_name(&mut self) -> String {
        self.names += 1;
        format!("%v{}", self.names)
    }

    pub fn push(&mut self, line: String) {
        self.blocks[self.current.index].lines.push(line);
    }

    /// Puts a phi that stands for no variable in a block that has been written.
    pub fn prepend(&mut self, block: Label, phi: String) {
        self.blocks[block.index].lines.insert(0, phi);
    }

    pub fn define(&mut self, text: String) -> String {
        let name = self.fresh_name();
        self.push(format!("{name} = {text}"));
        name
    }

    pub fn alloca(&mut self, ty: &str, size: i128) -> Pointer {
        let name = self.fresh_name();
        self.slots.push(format!("{name} = alloca {ty}, align 8"));
        Pointer::new(name, size)
    }

    pub fn label(&mut self) -> Label {
        self.blocks.push(Block::default());
        Label {
            index: self.blocks.len() - 1,
        }
    }

    /// Notes the edges of the terminator that was just written.
    pub fn edges(&mut self, targets: &[Label]) {
        for target in targets {
            self.blocks[target.index].edges.push(Incoming {
                from: self.current,
                variables: self.variables.clone(),
            });
        }
    }

    pub fn predecessors(&self, block: Label) -> Vec<Label> {
        self.blocks[block.index].edges.iter().map(|edge| edge.from).collect()
    }

    pub fn jump(&mut self, target: Label) {
        self.push(format!("br label {target}"));
        self.edges(&[target]);
    }

    pub fn branch(&mut self, condition: &str, if_true: Label, if_false: Label) {
        self.push(format!("br i1 {condition}, label {if_true}, label {if_false}"));
        self.edges(&[if_true, if_false]);
    }

    /// Goes on in a block that has all its edges.
    pub fn enter(&mut self, block: Label) {
        self.open(block, false);
    }

    /// Goes on in a block that will get further edges.
    pub fn enter_header(&mut self, block: Label) {
        self.open(block, true);
    }

    fn open(&mut self, block: Label, is_header: bool) {
        self.order.push(block);
        self.current = block;
        let edges = self.blocks[block.index].edges.clone();
        // A block that nothing leads to keeps the variables as they are.
        let Some(count) = edges.iter().map(|edge| edge.variables.len()).min() else {
            return;
        };
        self.variables.clear();
        for variable in 0..count {
            let mut merged = edges[0].variables[variable].clone();
            let mut needs_phi = is_header;
            for edge in &edges {
                let value = &edge.variables[variable];
                merged.low = merged.low.min(value.low);
                merged.high = merged.high.max(value.high);
                needs_phi |= value.name != merged.name;
            }
            if needs_phi {
                merged.name = self.fresh_name();
                self.blocks[block.index].phis.push(Phi {
                    variable,
                    value: merged.clone(),
                });
            }
            self.variables.push(if is_header { merged.widened() } else { merged });
        }
    }

    /// The definition, from the line `head`.
    pub fn finish(mut self, head: &str) -> String {
        self.blocks[0].lines.splice(0..0, self.slots);
        let personality = if self.has_landing_pad {
            " personality ptr @__gxx_personality_v0"
        } else {
            ""
        };
        let mut text = format!("define {head}{personality} {{\n");
        for label in self.order {
            let block = &self.blocks[label.index];
            text += &format!("b{}:\n", label.index);
            for Phi { variable, value } in &block.phis {
                let edges: Vec<_> = block
                    .edges
                    .iter()
                    .map(|edge| format!("[ {}, {} ]", edge.variables[*variable].name, edge.from))
                    .collect();
                text += &format!("  {} = phi i{} {}\n", value.name, value.bits, edges.join(", "));
            }
            text.extend(block.lines.iter().flat_map(|line| ["  ", line, "\n"]));
        }
        text + "}"
    }
}
