//! Writes each form of a rule into the tables, with the tests that its types need.

use std::collections::HashMap;

use super::super::syntax::ParsedRule;
use super::super::tables::{COUNT, Clause, Kind, NO_SLOT, Opcode, Rule, Span, TYPES, Tables, Term, TypeCheck, class};
use super::super::types::Types;
use super::{Choice, Lowered, Lowering};

/// How many forms one rule may have.
const FORM_BUDGET: usize = 64;

#[derive(Default)]
pub struct Output {
    pub tables: Tables,
    /// Where each term lies, since rules share equal ones.
    places: HashMap<Term, u16>,
}

impl Output {
    pub fn add(&mut self, place: &str, text: &str, rule: &ParsedRule) -> Result<(), String> {
        let place = self.add_text(place);
        let text = self.add_text(text);
        let mut choices = Vec::new();
        for _ in 0..FORM_BUDGET {
            let mut lowering = Lowering::new(&mut choices);
            let lowered = lowering.rule(rule)?;
            self.add_form(place, text, lowering, &lowered)?;
            if !advance(&mut choices) {
                return Ok(());
            }
        }
        Err(format!("a rule may have at most {FORM_BUDGET} forms"))
    }

    fn add_text(&mut self, text: &str) -> Span {
        let start = self.tables.text.len();
        self.tables.text.to_mut().push_str(text);
        Span::new(start, self.tables.text.len())
    }

    fn add_form(&mut self, place: Span, text: Span, mut form: Lowering<'_>, lowered: &Lowered) -> Result<(), String> {
        let mut numbered: Vec<usize> = (0..Types::FIXED).collect();
        let first_check = self.tables.type_checks.len();
        let checks = type_checks(&mut form, lowered, &mut numbered)?;
        self.tables.type_checks.to_mut().extend(checks);

        let mut places: Vec<u16> = Vec::new();
        for draft in &form.drafts {
            let mut term = draft.term;
            let root = form.types.root(draft.ty);
            let bound = form.types.bound(root);
            term.ty = match numbered.iter().position(|&known| known == root) {
                Some(number) => number as u8,
                None if term.is_number && bound.class & class::INT != 0 && bound.width == 0 => COUNT,
                None => return Err("nothing in the pattern says what type a part has; use `like`".to_owned()),
            };
            for arg in &mut term.args[..usize::from(term.arity)] {
                *arg = places[usize::from(*arg)];
            }
            places.push(self.intern(term)?);
        }

        let first_clause = self.tables.clauses.len();
        self.tables
            .clauses
            .to_mut()
            .extend(form.clauses.iter().map(|clause| Clause {
                term: places[clause.draft],
                slot: clause.slot,
            }));
        let names: String = form
            .variables
            .iter()
            .map(|variable| variable.name.clone() + ",")
            .collect();
        let rule = Rule {
            names: self.add_text(&names),
            pattern: places[lowered.pattern],
            result: places[lowered.result],
            type_checks: Span::new(first_check, self.tables.type_checks.len()),
            clauses: Span::new(first_clause, self.tables.clauses.len()),
            kept: form.kept,
            builds: always_builds(&form, &form.drafts[lowered.result].term),
            is_special_case: !form.neutral.is_empty(),
            text,
            place,
        };
        self.tables.rules.to_mut().push(rule);
        Ok(())
    }

    fn intern(&mut self, term: Term) -> Result<u16, String> {
        if let Some(&place) = self.places.get(&term) {
            return Ok(place);
        }
        let place = u16::try_from(self.tables.terms.len()).map_err(|_| "there are too many rules for one set")?;
        self.tables.terms.to_mut().push(term);
        self.places.insert(term, place);
        Ok(place)
    }
}

/// Steps to the choices of the next form, and says whether there is one.
fn advance(choices: &mut Vec<Choice>) -> bool {
    while let Some(mut last) = choices.pop() {
        last.taken += 1;
        if last.taken < last.count {
            choices.push(last);
            return true;
        }
    }
    false
}

/// A test for one value of each type that the pattern's operations leave open. Adds the types to `numbered`.
fn type_checks(
    form: &mut Lowering<'_>,
    lowered: &Lowered,
    numbered: &mut Vec<usize>,
) -> Result<Vec<TypeCheck>, String> {
    let mut covered: Vec<usize> = (0..Types::FIXED).collect();
    let mut checks = Vec::new();
    // The instruction itself comes first, as its type is at hand. Then come operands, so an index before its scale,
    // and a checked operation's before the pair.
    for place in [lowered.pattern].into_iter().chain(0..lowered.pattern) {
        let in_pattern = lowered.pattern_types.root(Types::FIXED + place);
        if covered.contains(&in_pattern) {
            continue;
        }
        covered.push(in_pattern);
        let ty = form.types.root(form.drafts[place].ty);
        if place != lowered.pattern && form.drafts[place].term.slot == NO_SLOT {
            form.drafts[place].term.slot = form.declare("", ty)?;
        }
        let known = numbered.iter().position(|&known| known == ty);
        let bound = form.types.bound(ty);
        checks.push(TypeCheck {
            slot: form.drafts[place].term.slot,
            ty: known.unwrap_or(numbered.len()) as u8,
            defines: known.is_none(),
            class: bound.class,
            width: bound.width,
        });
        if known.is_none() {
            numbered.push(ty);
        }
    }
    if numbered.len() > TYPES {
        return Err("the rule has too many types".to_owned());
    }
    Ok(checks)
}

fn always_builds(form: &Lowering<'_>, result: &Term) -> bool {
    use Opcode::*;
    match result.kind {
        _ if result.is_number => false,
        Kind::Op(Trunc | ZExt | SExt | FpTrunc | FpExt | Bitcast) => false,
        // A constant condition chooses an arm, and a computed predicate may always hold.
        Kind::Op(Select) => !form.term(result.args[0]).is_number,
        Kind::Op(ICmp | FCmp) => !matches!(form.term(result.args[0]).kind, Kind::Op(_)),
        kind => matches!(kind, Kind::Op(_)),
    }
}
