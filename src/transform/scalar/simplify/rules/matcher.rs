//! Tries one rule on one instruction: the pattern, then the types, then the clauses.

use super::language::tables::{
    BOOL, COUNT, Candidate, Kind, NO_SLOT, Opcode, PREDICATE, Rule, SLOTS, TYPES, Tables, Term, TypeCheck, class,
};
use super::language::vocabulary::predicate;
use super::opcodes::Operation;
use super::{Site, lookup, numbers};
use crate::ir::{Flags, FloatKind, Type, Value};

/// What a rule has matched so far.
pub struct Matcher<'a> {
    pub site: &'a Site<'a>,
    tables: &'a Tables,
    terms: &'a [Term],
    rules: &'a [Rule],
    /// By slot.
    pub values: [Value; SLOTS],
    /// By slot, the bits of the constants.
    pub numbers: [u128; SLOTS],
    /// The scalar type for each type of the rule.
    types: [Type; TYPES],
    /// A bit for each slot that is filled.
    filled: u32,
    swaps: u8,
    /// The flags marked `?` that nothing so marked has lacked.
    pub kept: u16,
}

impl<'a> Matcher<'a> {
    #[inline]
    pub fn new(site: &'a Site<'a>, tables: &'a Tables) -> Self {
        let mut types = [Type::VOID; TYPES];
        types[usize::from(BOOL)] = Type::I1;
        types[usize::from(PREDICATE)] = Type::I8;
        types[usize::from(COUNT)] = Type::I32;
        Self {
            site,
            tables,
            terms: &tables.terms,
            rules: &tables.rules,
            values: [Value::PENDING; SLOTS],
            numbers: [0; SLOTS],
            types,
            filled: 0,
            swaps: 0,
            kept: 0,
        }
    }

    #[inline(always)]
    pub fn term(&self, place: u16) -> &'a Term {
        &self.terms[usize::from(place)]
    }

    /// The scalar type of a term.
    #[inline(always)]
    pub fn type_of(&self, term: &Term) -> Type {
        self.types[usize::from(term.ty) % TYPES]
    }

    /// The result of the rule, if it applies to the site, whose instruction is `operation`.
    #[inline]
    pub fn attempt(&mut self, candidate: Candidate, operation: Operation<'_>) -> Option<Value> {
        let site = self.site;
        let rule = &self.rules[usize::from(candidate.rule)];
        if rule.builds && !site.may_plan() {
            return None;
        }
        self.filled = 0;
        self.swaps = candidate.swaps;
        self.kept = rule.kept;
        let applies = self.match_operation(self.term(rule.pattern), operation, site.flags, site.ty)
            && self.match_types(rule)
            && (rule.clauses.start == rule.clauses.end || self.satisfy_clauses(rule));
        if !applies {
            return None;
        }
        let result = self.build(self.term(rule.result), site.ty);
        if result.is_none() {
            site.plan.insts.borrow_mut().clear();
        }
        result
    }

    fn match_operation(&mut self, term: &Term, operation: Operation<'_>, flags: Flags, ty: Type) -> bool {
        if flags.bits() & term.flags != term.flags {
            return false;
        }
        self.kept &= flags.bits() | !term.kept;
        let is_swapped = term.swap & self.swaps != 0;
        let immediate_fits = match operation.opcode {
            Opcode::ICmp | Opcode::FCmp => {
                let code = operation.immediate as u8;
                let code = if is_swapped { predicate::swapped(code) } else { code };
                self.match_immediate(term.args[0], code.into())
            }
            Opcode::PtrAdd => self.match_scale(term, operation, ty),
            Opcode::PtrToInt | Opcode::IntToPtr | Opcode::Bitcast => self.is_plain_cast(operation, ty),
            _ => true,
        };
        let patterns = term.operands();
        if !immediate_fits || patterns.len() != operation.operands.len() {
            return false;
        }
        match (patterns, operation.operands) {
            (&[first, second], &[left, right]) => {
                let [left, right] = if is_swapped { [right, left] } else { [left, right] };
                self.match_value(self.term(second), right) && self.match_value(self.term(first), left)
            }
            (_, operands) => {
                let mut pairs = patterns.iter().zip(operands);
                pairs.all(|(&pattern, &operand)| self.match_value(self.term(pattern), operand))
            }
        }
    }

    #[inline(always)]
    fn match_value(&mut self, term: &Term, value: Value) -> bool {
        let slot = usize::from(term.slot);
        if term.slot != NO_SLOT {
            if self.filled & 1 << slot != 0 && matches!(term.kind, Kind::Value) {
                return self.values[slot] == value;
            }
            if matches!(term.kind, Kind::Constant) {
                return self.match_constant(slot, value);
            }
            if self.filled & 1 << slot != 0 && self.values[slot] != value {
                return false;
            }
            self.filled |= 1 << slot;
            self.values[slot] = value;
        }
        match term.kind {
            Kind::Value => true,
            Kind::Op(opcode) => self.match_definition(term, opcode, value),
            _ => value.is_constant() && self.match_literal(term.kind, value),
        }
    }

    fn match_definition(&mut self, term: &Term, opcode: Opcode, value: Value) -> bool {
        let site = self.site;
        let (Some(inst), Some(operation)) = (value.as_inst(), lookup::definition(site, value)) else {
            return false;
        };
        operation.opcode == opcode
            && (!term.one_use || site.has_one_use(value))
            && self.match_operation(term, operation, site.func.flags(inst), site.func.ty(inst))
    }

    fn match_constant(&mut self, slot: usize, value: Value) -> bool {
        let Some(bits) = numbers::bits_of(self.site.ctx, value) else {
            return false;
        };
        self.values[slot] = value;
        self.fill_number(slot, bits)
    }

    #[inline(always)]
    fn fill_number(&mut self, slot: usize, bits: u128) -> bool {
        if self.filled & 1 << slot != 0 {
            return self.numbers[slot] == bits;
        }
        self.filled |= 1 << slot;
        self.numbers[slot] = bits;
        true
    }

    fn match_literal(&self, literal: Kind, value: Value) -> bool {
        let ctx = self.site.ctx;
        match literal {
            Kind::Undef => ctx.is_undef_or_poison(value),
            Kind::Poison => ctx.is_poison(value),
            Kind::Null | Kind::Int(0) => ctx.is_zero(value),
            _ => {
                let bits = numbers::bits_of(ctx, value);
                bits.is_some() && bits == numbers::literal(ctx, literal, ctx.scalar_type(ctx.constant_type(value)))
            }
        }
    }

    #[inline(always)]
    fn match_immediate(&mut self, place: u16, immediate: u32) -> bool {
        let term = self.term(place);
        match term.kind {
            Kind::Int(number) => number == i64::from(immediate),
            Kind::Constant => self.fill_number(term.slot.into(), immediate.into()),
            _ => false,
        }
    }

    /// Rules speak of an index and a scale that both have the pointer's index type.
    fn match_scale(&mut self, term: &Term, operation: Operation<'_>, ty: Type) -> bool {
        if !self.match_immediate(term.args[2], operation.immediate) {
            return false;
        }
        let ctx = self.site.ctx;
        let index_type = ctx.index_type(ctx.scalar_type(ty));
        let scale_width = u32::BITS - operation.immediate.leading_zeros();
        ctx.scalar_type(self.site.type_of(operation.operands[1])) == index_type
            && Some(scale_width) <= index_type.int_width()
    }

    /// Whether a cast works lane by lane, and on pointers that are nothing but an address.
    pub fn is_plain_cast(&self, cast: Operation<'_>, to: Type) -> bool {
        let ctx = self.site.ctx;
        let from = self.site.type_of(cast.operands[0]);
        let is_plain = |ty: Type| match ctx.scalar_type(ty).address_space() {
            Some(space) => {
                let layout = ctx.layout();
                layout.is_integral(space) && layout.pointer_width(space) == layout.index_width(space)
            }
            None => true,
        };
        is_plain(from) && is_plain(to) && ctx.with_scalar_type(from, ctx.scalar_type(to)) == to
    }

    fn match_types(&mut self, rule: &Rule) -> bool {
        let site = self.site;
        for check in &self.tables.type_checks[rule.type_checks.range()] {
            let ty = match self.values.get(usize::from(check.slot)) {
                Some(&value) => site.func.type_of(site.ctx, value),
                None => site.ty,
            };
            let ty = site.ctx.scalar_type(ty);
            if check.defines {
                self.types[usize::from(check.ty)] = ty;
            }
            if self.types[usize::from(check.ty)] != ty || !self.is_within(ty, check) {
                return false;
            }
        }
        true
    }

    #[inline]
    fn is_within(&self, ty: Type, check: &TypeCheck) -> bool {
        let (class, width) = match (ty.int_width(), ty.float_kind()) {
            (Some(width @ ..=128), _) => (class::INT, width),
            _ if check.class == class::ANY => return true,
            (_, Some(kind)) if kind != FloatKind::DoubleDouble && self.site.has_default_float_environment() => {
                (class::FLOAT, kind.width())
            }
            _ if ty.is_ptr() => (class::POINTER, 0),
            _ => (class::OTHER, 0),
        };
        check.class & class != 0 && (check.width == 0 || u32::from(check.width) == width)
    }

    fn satisfy_clauses(&mut self, rule: &Rule) -> bool {
        for clause in &self.tables.clauses[rule.clauses.range()] {
            let term = self.term(clause.term);
            let Some(bits) = self.number(term) else { return false };
            if clause.slot == NO_SLOT && bits == 0 {
                return false;
            }
            if term.kept != 0 {
                self.kept &= !self.broken_flags(term);
            }
            if let Some(number) = self.numbers.get_mut(usize::from(clause.slot)) {
                *number = bits;
            }
        }
        true
    }
}
