//! Operands: results, arguments and constants, as lanes.

use cranelift_codegen::ir::{self as clif, InstBuilder, types};
use smallvec::smallvec;

use super::state::{Emitter, External, Held, Lanes};
use crate::ir::{Constant, Global, Inst, Type, Value, ValueKind, eval};
use crate::native::abi::Abi;
use crate::native::code::{Referent, THREAD_LOCAL_ROUTINE};
use crate::native::error::{Supported, unsupported};
use crate::native::machine::Format;
use crate::native::program::DEPTH_BUDGET;
use crate::native::scalar::{POINTER, is_wide_int};
use crate::native::symbols::aliasee;
use crate::transform::lower::REFERENCE;

impl Emitter<'_> {
    pub fn define(&mut self, inst: Inst, held: Held) -> Supported<()> {
        self.declare_references(self.func.ty(inst), &held)?;
        self.results[inst] = held;
        Ok(())
    }

    /// Has Cranelift keep each reference to a collected object where a stack map says, during any call that it outlives.
    pub fn declare_references(&mut self, ty: Type, held: &Held) -> Supported<()> {
        let (true, Held::Lanes(lanes)) = (self.has_collector, held) else {
            return Ok(());
        };
        let mut next_lane = 0;
        for (member, _) in eval::flatten(self.ctx, ty).map_or(Vec::new(), |flat| flat.scalars) {
            if member == REFERENCE {
                self.out.declare_value_needs_stack_map(lanes[next_lane]);
            }
            next_lane += self.scalars(member)?.len();
        }
        Ok(())
    }

    /// How a result or an argument is held; none for a constant.
    pub fn held(&self, value: Value) -> Option<&Held> {
        match value.kind() {
            ValueKind::Inst(inst) => Some(&self.results[inst]),
            ValueKind::Arg(position) => Some(&self.args[position]),
            _ => None,
        }
    }

    /// A value of one lane.
    pub fn scalar(&mut self, value: Value) -> Supported<clif::Value> {
        if let Some(Held::Lanes(lanes)) = self.held(value)
            && let [lane] = lanes[..]
        {
            return Ok(lane);
        }
        match self.lanes(value)?[..] {
            [lane] => Ok(lane),
            _ => unsupported(format_args!(
                "an operand of type `{}` here",
                self.ctx.type_name(self.type_of(value))
            )),
        }
    }

    pub fn lanes(&mut self, value: Value) -> Supported<Lanes> {
        match (self.held(value), value.as_inst()) {
            (Some(Held::Lanes(lanes)), _) => return Ok(Lanes::from_slice(lanes)),
            (Some(&Held::Sum(sum)), Some(inst)) => return Ok(smallvec![self.sum_value(inst, sum)]),
            (Some(held), _) => return Ok(self.lanes_of(held.clone(), self.type_of(value))),
            (None, _) => {}
        }
        if self.depth == DEPTH_BUDGET {
            return unsupported("a constant that nests this deeply");
        }
        self.depth += 1;
        let lanes = self.constant(value);
        self.depth -= 1;
        lanes
    }

    pub fn lanes_of(&mut self, held: Held, ty: Type) -> Lanes {
        match held {
            Held::Lanes(lanes) => lanes,
            Held::Sum(sum) => smallvec![self.add_up(sum)],
            Held::Vector(vector) => {
                let count = self.ctx.member_count(ty).unwrap_or(0) as usize;
                (0..count).map(|index| self.extract_lane(&vector, ty, index)).collect()
            }
        }
    }

    /// A value in vector registers if its type can be, and as lanes otherwise.
    pub fn in_best_form(&mut self, value: Value) -> Supported<Held> {
        match self.vector_register(self.type_of(value)) {
            Some(register) => self.vector(value, register).map(Held::Vector),
            None => self.lanes(value).map(Held::Lanes),
        }
    }

    pub fn zeros(&mut self, ty: Type) -> Supported<Lanes> {
        let scalars = self.scalars(ty)?;
        Ok(scalars.iter().map(|scalar| self.number(scalar.register, 0)).collect())
    }

    fn constant(&mut self, value: Value) -> Supported<Lanes> {
        let ty = self.type_of(value);
        if let Some(int) = self.ctx.as_int(value).filter(|_| ty.is_int()) {
            return Ok(smallvec![self.number(self.lane_type(ty)?.register, int.unsigned())]);
        }
        if ty.is_ptr()
            && let Some(linked) = self.program.link(value)
            && linked.minus.is_none()
        {
            self.lane_type(ty)?;
            let base = match linked.plus {
                Some(global) => self.global_address(global)?,
                None => return Ok(smallvec![self.out.ins().iconst(POINTER, linked.offset)]),
            };
            return Ok(smallvec![self.displace(base, linked.offset)]);
        }
        match self.ctx.constant(value) {
            Some(Constant::Float(_, bits)) => Ok(smallvec![self.number(self.lane_type(ty)?.register, bits)]),
            Some(Constant::WideInt(_, bytes)) if is_wide_int(ty) => self.wide_number(ty, bytes),
            Some(Constant::Zero(_) | Constant::Undef(_) | Constant::Poison(_)) => self.zeros(ty),
            Some(Constant::Bytes(_, bytes)) => {
                Ok(bytes.iter().map(|&byte| self.number(types::I8, byte.into())).collect())
            }
            Some(Constant::Aggregate(_, members)) => {
                let mut lanes = Lanes::new();
                for &member in members {
                    lanes.extend(self.lanes(member)?);
                }
                Ok(lanes)
            }
            Some(Constant::Expr { op, ty, operands, .. }) => self.operation(op, ty, operands),
            _ => unsupported("a constant of this kind"),
        }
    }

    fn wide_number(&mut self, ty: Type, bytes: &[u8]) -> Supported<Lanes> {
        let mut limbs = bytes.chunks(8);
        let mut lanes = Lanes::new();
        for scalar in self.scalars(ty)? {
            let limb = limbs.next().unwrap_or_default();
            let bits = limb.iter().rfold(0, |bits, &byte| bits << 8 | u128::from(byte));
            lanes.push(self.number(scalar.register, bits));
        }
        Ok(lanes)
    }

    fn global_address(&mut self, global: Global) -> Supported<clif::Value> {
        Abi::check_address_use(self.ctx, self.machine, global)?;
        let external = External::Linked(Referent::Global(global));
        let (object, _) = aliasee(self.program, global)?;
        if self.ctx.symbol(object).thread_local.is_none() {
            return Ok(self.address_of(external));
        }
        if self.machine.is_jit {
            let variable = self.address_of(external);
            return self.call_routine(THREAD_LOCAL_ROUTINE, &[variable], POINTER);
        }
        if self.machine.format != Format::Elf {
            return unsupported("a thread-local variable in an object that is not ELF");
        }
        let symbol = self.symbol(external, true);
        Ok(self.out.ins().tls_value(POINTER, symbol))
    }
}
