//! Lowers operations and questions: their arguments, their flags, and whether they commute.

use super::super::syntax::Expr;
use super::super::tables::{Kind, Opcode, Question, Term};
use super::super::vocabulary::flag;
use super::{Lowering, Part, instantiate};

/// How many operations of a pattern may be matched in both orders.
const COMMUTATION_BUDGET: u32 = 7;

impl Lowering<'_> {
    /// An operation or a question.
    pub(super) fn application(&mut self, expr: &Expr, part: Part) -> Result<usize, String> {
        let head = expr.head.as_str();
        let (kind, signature) = match (Opcode::from_word(head), Question::from_word(head)) {
            (Some(opcode), _) => (Kind::Op(opcode), opcode.signature()),
            (_, Some(question)) if part != Part::Pattern => (Kind::Ask(question), question.signature()),
            (_, Some(_)) => return Err(format!("`{head}` belongs in the condition")),
            _ => return Err(format!("no `{head}` takes {} arguments", expr.args.len())),
        };
        let types = instantiate(&mut self.types, signature);
        let arity = types.len() - 1;
        if expr.args.len() != arity {
            return Err(format!("`{head}` takes {arity} arguments"));
        }
        let needs_only_type = matches!(
            kind,
            Kind::Ask(Question::Width | Question::IsLegal | Question::IsVector | Question::OneUse)
        );
        let mut args = [0; 3];
        for (index, arg) in expr.args.iter().enumerate() {
            let draft = self.lower(arg, if needs_only_type { Part::TypeOnly } else { part })?;
            let subject = format!("argument {} of `{head}`", index + 1);
            self.unify(self.drafts[draft].ty, types[index], &subject)?;
            args[index] = u16::try_from(draft).map_err(|_| "the rule is too large")?;
        }
        let draft = self.push(kind, types[arity]);
        let all_numbers = args[..arity].iter().all(|&arg| self.term(arg).is_number);
        let term = &mut self.drafts[draft].term;
        term.args = args;
        term.arity = arity as u8;
        term.first_operand = signature.starts_with('P').into();
        term.operand_count = term.arity - term.first_operand - u8::from(kind == Kind::Op(Opcode::PtrAdd));
        let gives_number = !matches!(kind, Kind::Op(Opcode::Freeze | Opcode::IntToPtr));
        term.is_number |= all_numbers && gives_number && part != Part::Pattern;
        self.apply_modifiers(expr, draft, part)?;
        self.check_arguments(self.drafts[draft].term, part)?;
        if part == Part::Pattern {
            self.allow_commutation(draft)?;
        }
        Ok(draft)
    }

    fn check_arguments(&self, term: Term, part: Part) -> Result<(), String> {
        let first = self.term(term.args[0]);
        let is_pair = |arg: &u16| matches!(self.term(*arg).kind, Kind::Op(opcode) if opcode.gives_pair());
        let takes_pair = matches!(term.kind, Kind::Op(opcode) if opcode.takes_pair());
        let gives_pair = matches!(term.kind, Kind::Op(opcode) if opcode.gives_pair());
        if term.args().iter().any(is_pair) != takes_pair || gives_pair && part != Part::Pattern {
            return Err("checked arithmetic stands in a pattern, inside `value_of` or `overflow_of`".to_owned());
        }
        let problem = match term.kind {
            Kind::Op(Opcode::ICmp | Opcode::FCmp) if !first.is_number => "a predicate is a constant",
            Kind::Op(Opcode::PtrAdd) if !self.term(term.args[2]).is_number => "a scale is a constant",
            Kind::Op(Opcode::Abs | Opcode::Ctlz | Opcode::Cttz) if !self.term(term.args[1]).is_number => {
                "the second argument of `abs`, `ctlz` and `cttz` is a constant"
            }
            Kind::Ask(Question::Known | Question::Decide | Question::Folds) if first.kind != Kind::Op(Opcode::ICmp) => {
                "`known`, `decide` and `folds` take a comparison of integers or pointers"
            }
            Kind::Ask(Question::Fits) if first.flags == 0 || first.flags & !flag::WRAP != 0 => {
                "`fits` takes an operation with `nuw` or `nsw`"
            }
            Kind::Ask(Question::Known | Question::Decide | Question::Folds | Question::Fits) => {
                return self.check_are_at_hand(first.args());
            }
            Kind::Ask(Question::Via) => return self.check_are_at_hand(&term.args[..1]),
            Kind::Ask(_) => return self.check_are_at_hand(term.args()),
            _ => return Ok(()),
        };
        Err(problem.to_owned())
    }

    fn check_are_at_hand(&self, args: &[u16]) -> Result<(), String> {
        let is_at_hand = |term: &Term| term.is_number || matches!(term.kind, Kind::Value | Kind::Null);
        if args.iter().all(|&arg| is_at_hand(self.term(arg))) {
            return Ok(());
        }
        Err("a question is about constants and matched values; name an operation with `@`".to_owned())
    }

    pub(super) fn apply_modifiers(&mut self, expr: &Expr, draft: usize, part: Part) -> Result<(), String> {
        let term = &mut self.drafts[draft].term;
        let possible = match term.kind {
            Kind::Op(opcode) => opcode.flags(),
            Kind::Ask(question) => question.flags(),
            _ => 0,
        };
        for modifier in &expr.modifiers {
            let word = modifier.trim_end_matches('?');
            let named = flag::NAMES.iter().find(|(name, _)| *name == word);
            let bits = match (word, named) {
                ("one_use" | "ordered", _) if part == Part::Pattern => {
                    term.one_use |= word == "one_use";
                    term.is_ordered |= word == "ordered";
                    continue;
                }
                ("flags", _) if modifier.ends_with('?') => possible,
                (_, Some(&(_, bits))) if bits & !possible == 0 => bits,
                _ => return Err(format!("`{}` cannot have `.{modifier}` here", expr.head)),
            };
            if !modifier.ends_with('?') {
                term.flags |= bits;
                continue;
            }
            term.kept |= bits;
            if part == Part::Pattern {
                self.kept |= bits;
            }
        }
        Ok(())
    }

    /// Has a commutative operation matched in both orders, unless one is enough.
    fn allow_commutation(&mut self, draft: usize) -> Result<(), String> {
        let term = self.drafts[draft].term;
        if term.is_ordered || !matches!(term.kind, Kind::Op(opcode) if opcode.is_commutative()) {
            return Ok(());
        }
        let left = self.term(term.operands()[0]);
        let right = self.term(term.operands()[1]);
        // The simplifier keeps constants on the right.
        let is_constant = !matches!(right.kind, Kind::Value | Kind::Op(_));
        if is_constant || left == right {
            return Ok(());
        }
        if self.commutations == COMMUTATION_BUDGET {
            return Err("too many operations commute; mark some `.ordered`".to_owned());
        }
        self.drafts[draft].term.swap = 1 << self.commutations;
        self.commutations += 1;
        Ok(())
    }
}
