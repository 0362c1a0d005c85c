//! Plans the result of a rule that has matched.

use smallvec::SmallVec;

use super::language::tables::{Kind, Opcode, Term};
use super::matcher::Matcher;
use super::numbers;
use super::opcodes::{self, Form, Operation};
use crate::ir::{CastOp, Flags, Op, Type, Value};

impl Matcher<'_> {
    /// The value of `term`, with as many lanes as `shape`. None if it cannot be built, so that the rule does not apply.
    pub fn build(&self, term: &Term, shape: Type) -> Option<Value> {
        let ctx = self.site.ctx;
        let ty = ctx.with_scalar_type(shape, self.type_of(term));
        match term.kind {
            _ if term.is_number => Some(numbers::constant(ctx, ty, self.number(term)?)),
            Kind::Null => Some(ctx.zero(ty)),
            Kind::Undef => Some(ctx.undef(ty)),
            Kind::Poison => Some(ctx.poison(ty)),
            Kind::Op(Opcode::Select) if self.term(term.args[0]).is_number => {
                let arm = if self.argument(term, 0)? == 1 { 1 } else { 2 };
                self.build(self.term(term.args[arm]), shape)
            }
            Kind::Op(opcode) => self.build_operation(term, opcode, ty),
            // A scalar that was matched beside vectors cannot stand for one.
            _ => Some(self.values[usize::from(term.slot)]).filter(|&value| self.site.type_of(value) == ty),
        }
    }

    fn build_operation(&self, term: &Term, opcode: Opcode, ty: Type) -> Option<Value> {
        let mut operands = SmallVec::<[Value; 3]>::new();
        for (index, &place) in term.operands().iter().enumerate() {
            let operand = self.term(place);
            let shape = match (opcode, index) {
                (Opcode::Select, 0) => self.shape_of(operand).unwrap_or(ty),
                (Opcode::Abs | Opcode::Ctlz | Opcode::Cttz, 1) => Type::I1,
                _ => ty,
            };
            operands.push(self.build(operand, shape)?);
        }
        let immediate = match opcode {
            Opcode::ICmp | Opcode::FCmp => self.argument(term, 0)? & 15,
            Opcode::PtrAdd => self.argument(term, 2)?,
            _ => 0,
        };
        let operation = Operation {
            opcode,
            immediate: immediate.try_into().ok()?,
            operands: &operands,
        };
        let flags = Flags::from_bits_retain(term.flags | term.kept & self.kept);
        if let Some(Form::Instruction(Op::Cast(cast))) = opcodes::form(opcode) {
            return self.build_cast(cast, operation, flags, ty);
        }
        if !self.is_valid(term, operation, ty) {
            return None;
        }
        self.site.build(operation, flags, ty)
    }

    fn build_cast(&self, cast: CastOp, operation: Operation<'_>, flags: Flags, ty: Type) -> Option<Value> {
        let site = self.site;
        let source = operation.operands[0];
        let from = site.type_of(source);
        if from == ty {
            return Some(source);
        }
        if !self.is_plain_cast(operation, ty) {
            return None;
        }
        let (cast, flags) = self.checked_cast(cast, flags, site.ctx.scalar_type(from), site.ctx.scalar_type(ty))?;
        site.plan(Op::Cast(cast), flags, ty, &[source])
    }

    fn is_valid(&self, term: &Term, operation: Operation<'_>, ty: Type) -> bool {
        let scalar = self.type_of(term);
        match operation.opcode {
            Opcode::Select => ty.is_vector() || !self.site.type_of(operation.operands[0]).is_vector(),
            Opcode::PtrAdd => self.type_of(self.term(term.args[1])) == self.site.ctx.index_type(scalar),
            opcode => self.exists_at(opcode, scalar),
        }
    }

    /// The type of the first matched value in `term`. A select of vectors may have a scalar condition.
    fn shape_of(&self, term: &Term) -> Option<Type> {
        match term.kind {
            _ if term.is_number => None,
            Kind::Value => Some(self.site.type_of(self.values[usize::from(term.slot)])),
            _ => term.args().iter().find_map(|&arg| self.shape_of(self.term(arg))),
        }
    }
}
