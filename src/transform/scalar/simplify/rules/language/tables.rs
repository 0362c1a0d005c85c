//! Compiled rules: flat tables of plain data, which the build script can write out as Rust.

use std::borrow::Cow;

pub use super::vocabulary::{Opcode, Question};

/// How many variables a rule may have.
pub const SLOTS: usize = 20;
/// The slot of a term that has none.
pub const NO_SLOT: u8 = u8::MAX;
/// How many different types a rule may have.
pub const TYPES: usize = 8;
/// The first three types of every rule: `i1`, the `i8` of predicates, and the `i32` of numbers that nothing else types.
pub const BOOL: u8 = 0;
pub const PREDICATE: u8 = 1;
pub const COUNT: u8 = 2;

/// Sets of scalar types.
pub mod class {
    /// Integers of at most 128 bits.
    pub const INT: u8 = 1;
    /// Floats but for `ppc_fp128`, in a function with the default environment.
    pub const FLOAT: u8 = 2;
    pub const POINTER: u8 = 4;
    pub const OTHER: u8 = 8;
    pub const ANY: u8 = INT | FLOAT | POINTER | OTHER;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    /// Any value, which is kept in the term's slot.
    Value,
    /// A number or a splat of one, which is kept in the term's slot.
    Constant,
    Int(i64),
    /// The bits of a `double`.
    Float(u64),
    IntMin,
    IntMax,
    Null,
    Undef,
    Poison,
    Op(Opcode),
    Ask(Question),
}

/// A node of a pattern, a clause or a result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Term {
    pub kind: Kind,
    /// Places in [`Tables::terms`].
    pub args: [u16; 3],
    pub arity: u8,
    /// Which arguments are an instruction's operands: all but a predicate and a scale.
    pub first_operand: u8,
    pub operand_count: u8,
    /// Which of the rule's types it has.
    pub ty: u8,
    /// Where a match keeps its value.
    pub slot: u8,
    /// The flags that a pattern requires, or that a result gets.
    pub flags: u16,
    /// The flags marked `?`. A result gets one if all that is so marked in the pattern and the clauses has it.
    pub kept: u16,
    /// Its bit in [`Candidate::swaps`], if it is matched in both orders.
    pub swap: u8,
    /// Whether it is matched only with its operands in the order that is written.
    pub is_ordered: bool,
    pub one_use: bool,
    /// Whether it is a number once the pattern has matched.
    pub is_number: bool,
}

impl Term {
    #[inline]
    pub fn args(&self) -> &[u16] {
        &self.args[..usize::from(self.arity)]
    }

    #[inline]
    pub fn operands(&self) -> &[u16] {
        &self.args[usize::from(self.first_operand)..][..usize::from(self.operand_count)]
    }
}

/// What a rule asks of the type of one matched value.
#[derive(Clone, Copy, Debug)]
pub struct TypeCheck {
    /// [`NO_SLOT`] stands for the instruction itself.
    pub slot: u8,
    pub ty: u8,
    /// Whether this value says what `ty` is. Otherwise it must agree with what has been said.
    pub defines: bool,
    pub class: u8,
    /// The only width that will do; 0 if any will.
    pub width: u8,
}

/// A test, or the definition of the constant in `slot`.
#[derive(Clone, Copy, Debug)]
pub struct Clause {
    pub term: u16,
    pub slot: u8,
}

/// A part of one of the tables.
#[derive(Clone, Copy, Debug, Default)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn new(start: usize, end: usize) -> Self {
        Self {
            start: start as u32,
            end: end as u32,
        }
    }

    #[inline]
    pub fn range(self) -> std::ops::Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// One form of a rule. A rule with `any_of` or an optional operation has several, which share its text.
#[derive(Clone, Copy, Debug)]
pub struct Rule {
    pub pattern: u16,
    pub result: u16,
    pub type_checks: Span,
    pub clauses: Span,
    /// All the flags that the pattern marks with `?`.
    pub kept: u16,
    /// Whether the result is sure to need a new instruction.
    pub builds: bool,
    /// Whether this is another form with 0, 1 or -1 for the constant of an optional operation.
    pub is_special_case: bool,
    pub text: Span,
    /// Its file and line.
    pub place: Span,
    /// The name for each slot, with a comma after each.
    pub names: Span,
}

/// A rule with one order of the operands of each commutative operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Candidate {
    pub rule: u16,
    pub swaps: u8,
    /// The [`traits`] that an instruction must have.
    pub needs: u8,
    /// Two places at which the pattern has one variable. Most rules that have such a pair fail there.
    pub twins: Option<[Feature; 2]>,
}

/// What is tested at a leaf, as a level of the tree for each would multiply its size. The bits above hold a predicate or
/// a scale.
pub mod traits {

    /// The last operand is a condition.
    pub const CONDITION: u8 = 1;
    /// The last operand is a pointer.
    pub const POINTER: u8 = 2;
    /// Where the immediate starts, which is held plus 1. A candidate that takes any has 0 there.
    pub const IMMEDIATE_SHIFT: u8 = 2;
}

/// What a node of the decision tree looks at. Each gives a key.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Feature {
    /// What an operand is.
    Operand(u8),
    /// What an operand's operand is.
    Inner(u8, u8),
    /// Nothing: this is a leaf.
    Leaf,
}

/// The keys for what a value is.
pub mod key {
    /// None of those below.
    pub const OTHER: u8 = 0;
    pub const ZERO: u8 = 1;
    /// `i1 true`, which is both 1 and -1.
    pub const TRUE: u8 = 2;
    pub const ONE: u8 = 3;
    pub const ALL_ONES: u8 = 4;
    pub const INT_MIN: u8 = 5;
    pub const INT_MAX: u8 = 6;
    pub const POWER_OF_TWO: u8 = 7;
    pub const NUMBER: u8 = 8;
    pub const UNDEFINED: u8 = 9;

    /// How many keys there are.
    pub const COUNT: u8 = UNDEFINED + 1 + super::Opcode::ALL.len() as u8;

    #[inline]
    pub const fn of(opcode: super::Opcode) -> u8 {
        UNDEFINED + 1 + opcode as u8
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Node {
    pub feature: Feature,
    /// Its edges, one for each key; for a leaf, its candidates in the order of the rules.
    pub members: Span,
}

#[derive(Clone, Debug, Default)]
pub struct Tables {
    pub text: Cow<'static, str>,
    pub terms: Cow<'static, [Term]>,
    pub type_checks: Cow<'static, [TypeCheck]>,
    pub clauses: Cow<'static, [Clause]>,
    pub rules: Cow<'static, [Rule]>,
    /// The first node for each opcode.
    pub roots: Cow<'static, [u16]>,
    pub nodes: Cow<'static, [Node]>,
    /// The node that each edge leads to.
    pub edges: Cow<'static, [u16]>,
    pub candidates: Cow<'static, [Candidate]>,
}

impl Tables {
    /// A constant expression for these tables. It needs this module's items and their variants in scope.
    #[allow(dead_code)] // Only the build script calls it.
    pub fn to_rust(&self) -> String {
        let lists: [(&str, &dyn std::fmt::Debug); 8] = [
            ("terms", &self.terms),
            ("type_checks", &self.type_checks),
            ("clauses", &self.clauses),
            ("rules", &self.rules),
            ("roots", &self.roots),
            ("nodes", &self.nodes),
            ("edges", &self.edges),
            ("candidates", &self.candidates),
        ];
        let mut code = format!("Tables {{\ntext: Cow::Borrowed({:?}),\n", self.text);
        for (name, list) in lists {
            code += &format!("{name}: Cow::Borrowed(&{list:?}),\n");
        }
        code + "}"
    }
}
