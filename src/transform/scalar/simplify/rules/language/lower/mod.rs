//! From expressions to typed terms: resolves names, checks each part of a rule, and infers types.
//!
//! Types that only the clauses or the result show to be equal become tests that are made when the rule is matched.
//! So `eq(zext(a), zext(b)) => eq(a, b)` applies only where `a` and `b` have one type.

mod operations;
mod output;

pub use output::Output;

use super::syntax::{Expr, ParsedRule};
use super::tables::{BOOL, Kind, NO_SLOT, Opcode, PREDICATE, SLOTS, Term, class};
use super::types::{Bound, Types};

#[derive(Clone, Copy, PartialEq)]
enum Part {
    Pattern,
    /// A clause, or the result.
    Computed,
    /// The first argument of a question that needs only its type.
    TypeOnly,
}

/// A term whose arguments are places in [`Lowering::drafts`], and whose type is still a variable.
struct Draft {
    term: Term,
    ty: usize,
}

struct Variable {
    name: String,
    ty: usize,
    is_number: bool,
    /// The instruction itself, its predicates, and pairs are no values that a result could use.
    is_usable: bool,
}

/// The choice that one form of a rule makes at an `any_of` or an optional operation.
#[derive(Clone, Copy)]
struct Choice {
    taken: usize,
    count: usize,
}

struct DraftClause {
    draft: usize,
    slot: u8,
}

/// One form of one rule.
struct Lowering<'a> {
    drafts: Vec<Draft>,
    types: Types,
    /// Indexed by slot.
    variables: Vec<Variable>,
    clauses: Vec<DraftClause>,
    /// The choices to make, which is extended by first choices where it ends.
    choices: &'a mut Vec<Choice>,
    choices_made: usize,
    commutations: u32,
    /// The flags that the pattern marks with `?`.
    kept: u16,
    /// The constants of the optional operations that this form leaves out, each with its value.
    neutral: Vec<Neutral>,
}

struct Neutral {
    name: String,
    number: i64,
    ty: usize,
}

/// What [`Lowering::rule`] gives.
struct Lowered {
    pattern: usize,
    result: usize,
    /// The types as far as the pattern alone settles them, which valid IR is sure to respect.
    pattern_types: Types,
}

impl<'a> Lowering<'a> {
    fn new(choices: &'a mut Vec<Choice>) -> Self {
        Self {
            drafts: Vec::new(),
            types: Types::new(),
            variables: Vec::new(),
            clauses: Vec::new(),
            choices,
            choices_made: 0,
            commutations: 0,
            kept: 0,
            neutral: Vec::new(),
        }
    }

    fn rule(&mut self, rule: &ParsedRule) -> Result<Lowered, String> {
        let pattern = self.lower(&rule.pattern, Part::Pattern)?;
        let root = &mut self.drafts[pattern].term;
        if !matches!(root.kind, Kind::Op(opcode) if !opcode.gives_pair()) || root.one_use {
            return Err("a pattern starts with an operation, which may have any number of uses".to_owned());
        }
        if let Some(variable) = self.variables.get_mut(usize::from(root.slot)) {
            variable.is_usable = false;
        }
        root.slot = NO_SLOT;
        let pattern_types = self.pattern_types(pattern);

        for index in 0..self.neutral.len() {
            let Neutral { name, number, ty } = &self.neutral[index];
            let name = name.clone();
            let draft = self.push(Kind::Int(*number), *ty);
            self.define(&name, draft)?;
        }
        for clause in &rule.clauses {
            let draft = self.lower(&clause.expr, Part::Computed)?;
            if !self.drafts[draft].term.is_number {
                return Err(
                    "a condition is about constants; ask about other values with `known` and its kin".to_owned(),
                );
            }
            match &clause.defines {
                Some(name) => self.define(name, draft)?,
                None => {
                    self.unify(self.drafts[draft].ty, BOOL.into(), "a condition")?;
                    self.clauses.push(DraftClause { draft, slot: NO_SLOT });
                }
            }
        }
        let result = self.lower(&rule.result, Part::Computed)?;
        self.unify(self.drafts[pattern].ty, self.drafts[result].ty, "the result")?;
        self.check_kept_numbers()?;
        Ok(Lowered {
            pattern,
            result,
            pattern_types,
        })
    }

    /// The types that the operations of the pattern imply, without what annotations and constants add.
    fn pattern_types(&self, pattern: usize) -> Types {
        let mut types = Types::new();
        let variables: Vec<usize> = (0..=pattern).map(|_| types.fresh(Bound::of(class::ANY))).collect();
        for (index, Draft { term, .. }) in self.drafts[..=pattern].iter().enumerate() {
            if let Kind::Op(opcode) = term.kind {
                let places = term.args().iter().map(|&arg| usize::from(arg)).chain([index]);
                for (place, ty) in places.zip(instantiate(&mut types, opcode.signature())) {
                    types.unify(variables[place], ty);
                }
            }
            let same_slot = |earlier: &Draft| term.slot != NO_SLOT && earlier.term.slot == term.slot;
            if let Some(earlier) = self.drafts[..index].iter().position(same_slot) {
                types.unify(variables[index], variables[earlier]);
            }
        }
        types
    }

    /// A `?` on an operation on constants takes effect only as a whole clause.
    fn check_kept_numbers(&self) -> Result<(), String> {
        for (index, Draft { term, .. }) in self.drafts.iter().enumerate() {
            let is_clause = self.clauses.iter().any(|clause| clause.draft == index);
            let can_wrap = matches!(
                term.kind,
                Kind::Op(Opcode::Add | Opcode::Sub | Opcode::Mul | Opcode::Shl)
            );
            if term.is_number && term.kept != 0 && !(is_clause && can_wrap) {
                return Err("on constants, `?` goes in a clause such as `K = add.nsw?(C, D)`".to_owned());
            }
        }
        Ok(())
    }

    fn define(&mut self, name: &str, draft: usize) -> Result<(), String> {
        if !is_constant_name(name) || self.slot_of(name).is_some() {
            return Err(format!("`{name}` must be a new name that starts with a capital"));
        }
        let slot = self.declare(name, self.drafts[draft].ty)?;
        self.clauses.push(DraftClause { draft, slot });
        Ok(())
    }

    fn slot_of(&self, name: &str) -> Option<usize> {
        self.variables.iter().position(|variable| variable.name == name)
    }

    fn declare(&mut self, name: &str, ty: usize) -> Result<u8, String> {
        if self.variables.len() == SLOTS {
            return Err(format!("a rule may have at most {SLOTS} variables"));
        }
        self.variables.push(Variable {
            name: name.to_owned(),
            ty,
            is_number: is_constant_name(name),
            is_usable: true,
        });
        Ok(self.variables.len() as u8 - 1)
    }

    fn unify(&mut self, first: usize, second: usize, subject: &str) -> Result<(), String> {
        if self.types.unify(first, second) {
            return Ok(());
        }
        Err(format!("no type suits {subject}"))
    }

    fn push(&mut self, kind: Kind, ty: usize) -> usize {
        let term = Term {
            kind,
            args: [0; 3],
            arity: 0,
            first_operand: 0,
            operand_count: 0,
            ty: 0,
            slot: NO_SLOT,
            flags: 0,
            kept: 0,
            swap: 0,
            is_ordered: false,
            one_use: false,
            is_number: !matches!(
                kind,
                Kind::Value | Kind::Null | Kind::Undef | Kind::Poison | Kind::Op(_)
            ),
        };
        self.drafts.push(Draft { term, ty });
        self.drafts.len() - 1
    }

    fn term(&self, draft: u16) -> &Term {
        &self.drafts[usize::from(draft)].term
    }

    fn choose(&mut self, count: usize) -> usize {
        if self.choices_made == self.choices.len() {
            self.choices.push(Choice { taken: 0, count });
        }
        self.choices_made += 1;
        self.choices[self.choices_made - 1].taken
    }

    fn lower(&mut self, expr: &Expr, part: Part) -> Result<usize, String> {
        let head = expr.head.as_str();
        let is_pattern = part == Part::Pattern;
        if !is_pattern && (expr.is_optional || expr.name.is_some() || head == "any_of") {
            return Err("`@`, `any_of` and optional operations belong in the pattern".to_owned());
        }
        let draft = match (head, &expr.args[..]) {
            (_, []) => self.leaf(expr, part)?,
            ("any_of", forms) => {
                let form = &forms[self.choose(forms.len())];
                let draft = self.lower(form, part)?;
                self.apply_modifiers(expr, draft, part)?;
                draft
            }
            ("like", [model, subject]) if !is_pattern => {
                let model = self.lower(model, Part::TypeOnly)?;
                let subject = self.lower(subject, part)?;
                self.unify(self.drafts[model].ty, self.drafts[subject].ty, "`like`")?;
                subject
            }
            _ if expr.is_optional && self.choose(2) == 1 => self.without_operation(expr)?,
            _ => self.application(expr, part)?,
        };
        if let Some(word) = &expr.annotation {
            let wanted = self.types.fresh(Bound::of_annotation(word)?);
            self.unify(self.drafts[draft].ty, wanted, &format!("`{head}:{word}`"))?;
        }
        if let Some(name) = &expr.name {
            self.name(draft, name)?;
        }
        Ok(draft)
    }

    /// Binds `name @ operation`.
    fn name(&mut self, draft: usize, name: &str) -> Result<(), String> {
        let Draft { term, ty } = self.drafts[draft];
        let Kind::Op(opcode) = term.kind else {
            return Err(format!("`{name} @` needs an operation"));
        };
        if term.slot != NO_SLOT || is_constant_name(name) || self.slot_of(name).is_some() {
            return Err(format!(
                "`{name}` must be a new name in small letters, and its operation's only one"
            ));
        }
        let slot = self.declare(name, ty)?;
        self.variables[usize::from(slot)].is_usable = !opcode.gives_pair();
        self.drafts[draft].term.slot = slot;
        Ok(())
    }

    /// The form of `operation?(x, C)` that is `x` alone.
    fn without_operation(&mut self, expr: &Expr) -> Result<usize, String> {
        let operand = self.lower(&expr.args[0], Part::Pattern)?;
        let number = match (expr.head.as_str(), expr.args.len()) {
            ("zext" | "sext" | "trunc", 1) => return Ok(operand),
            ("add" | "or" | "xor" | "shl" | "lshr" | "ashr", 2) => 0,
            ("mul", 2) => 1,
            ("and", 2) => -1,
            (head, _) => return Err(format!("`{head}` cannot be optional")),
        };
        self.neutral.push(Neutral {
            name: expr.args[1].head.clone(),
            number,
            ty: self.drafts[operand].ty,
        });
        Ok(operand)
    }

    fn leaf(&mut self, expr: &Expr, part: Part) -> Result<usize, String> {
        let word = expr.head.as_str();
        if !expr.modifiers.is_empty() || expr.is_optional {
            return Err(format!("`{word}` is no operation, so it takes no flags"));
        }
        let Some((kind, class)) = literal(word)? else {
            return self.variable(word, part);
        };
        let ty = self.types.fresh(Bound::of(class));
        Ok(self.push(kind, ty))
    }

    fn variable(&mut self, name: &str, part: Part) -> Result<usize, String> {
        let slot = match self.slot_of(name) {
            Some(slot) => slot,
            None if part == Part::Pattern => {
                let numbers = class::INT | class::FLOAT;
                let class = if is_constant_name(name) { numbers } else { class::ANY };
                let ty = self.types.fresh(Bound::of(class));
                self.declare(name, ty)?.into()
            }
            None => return Err(format!("the pattern has no `{name}`")),
        };
        let variable = &self.variables[slot];
        if !variable.is_usable && part != Part::TypeOnly {
            return Err(format!("`{name}` can only be asked for its type"));
        }
        let kind = if variable.is_number {
            Kind::Constant
        } else {
            Kind::Value
        };
        let draft = self.push(kind, variable.ty);
        self.drafts[draft].term.slot = slot as u8;
        Ok(draft)
    }
}

fn is_constant_name(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_uppercase())
}

/// The type of each argument of a signature, and then that of its result.
fn instantiate(types: &mut Types, signature: &str) -> Vec<usize> {
    let letters: Vec<char> = signature.chars().filter(|&letter| letter != '>').collect();
    let mut variables = Vec::new();
    for (index, &letter) in letters.iter().enumerate() {
        let earlier = letters[..index].iter().position(|&other| other == letter);
        variables.push(match (letter, earlier) {
            (_, Some(earlier)) => variables[earlier],
            ('b', _) => BOOL.into(),
            ('P', _) => PREDICATE.into(),
            _ => types.fresh(Bound::of_letter(letter)),
        });
    }
    variables
}

/// What `word` is and the class of its type, unless it is a name.
fn literal(word: &str) -> Result<Option<(Kind, u8)>, String> {
    let float = |number: f64| (Kind::Float(number.to_bits()), class::FLOAT);
    let invalid = || format!("`{word}` is no number of at most 64 bits");
    Ok(Some(match word {
        "int_min" => (Kind::IntMin, class::INT),
        "int_max" => (Kind::IntMax, class::INT),
        "null" => (Kind::Null, class::POINTER),
        "undef" => (Kind::Undef, class::ANY),
        "poison" => (Kind::Poison, class::ANY),
        "inf" => float(f64::INFINITY),
        "-inf" => float(f64::NEG_INFINITY),
        _ if !word.starts_with(|c: char| c.is_ascii_digit() || c == '-') => return Ok(None),
        _ if word.contains('.') => float(word.parse().map_err(|_| invalid())?),
        _ => {
            let number = match word.strip_prefix("0x") {
                Some(digits) => i64::from_str_radix(digits, 16),
                None => word.parse(),
            };
            (Kind::Int(number.map_err(|_| invalid())?), class::INT)
        }
    }))
}
