//! Decodes accesses to memory with what their attachments promise: loads, stores, atomic updates and masked vectors.

use super::code::{Operand, OtherStep, Step, Watch};
use super::decoder::{Decoder, lane_of};
use super::error::{Stop, unsupported};
use super::word::Reg;
use crate::ir::eval::LaneKind;
use crate::ir::{
    Access, Align, BinaryOp, Call, Flags, IntPredicate, Intrinsic, MdKind, MdOperand, ModRef, Op, RmwOp, Type, Value,
};

impl Decoder<'_, '_> {
    /// A load into `value`, or a store from it, under the attachments of the present instruction.
    pub fn access(&mut self, value: &Operand, address: Reg, access: Access, direction: ModRef) -> Result<(), Stop> {
        if !self.program.strict {
            return self.transfer(value, address, access.align, direction);
        }
        let size = value.shape.size;
        let writes = direction.writes();
        self.watch(Watch {
            address,
            size,
            writes,
            volatile: access.volatile,
            loads_pointer: value.shape.ty.is_ptr() && !writes,
            is_invariant: self.attachment(MdKind::InvariantLoad).is_some(),
        });
        if writes && value.shape.ty.is_ptr() && self.captures_only_address() {
            let weakened = self.temporary(value.shape.ty)?;
            self.other(OtherStep::KeepOnlyAddress {
                to: weakened.reg,
                pointer: value.reg,
            });
            self.transfer(&weakened, address, access.align, direction)?;
        } else {
            self.transfer(value, address, access.align, direction)?;
        }
        if access.volatile && writes {
            self.other(OtherStep::MarkVolatile { address });
        }
        if let Some(claim) = self.scope_claim() {
            self.other(OtherStep::ScopedAccess {
                claim,
                address,
                size,
                writes,
            });
        }
        let tag = self.attachment(MdKind::Tbaa);
        if let Some(tag) = tag.and_then(|tag| self.memory.type_tags.intern(self.ctx, tag))
            && size != 0
        {
            self.other(if writes {
                OtherStep::Retype { address, size, tag }
            } else {
                let value = value.clone();
                OtherStep::CheckType { address, value, tag }
            });
        }
        Ok(())
    }

    fn watch(&mut self, watch: Watch) {
        if self.program.watching && (watch.volatile || watch.loads_pointer || watch.is_invariant) {
            self.emit(Step::Watch(Box::new(watch)));
        }
    }

    /// Whether the present store has a `!captures` that names no provenance.
    fn captures_only_address(&self) -> bool {
        let ctx = self.ctx;
        let is_address = |part| matches!(part, MdOperand::String(text) if ctx.bytes(text).starts_with(b"address"));
        ctx.attachments(self.func.metadata(self.inst))
            .iter()
            .any(|&(name, node)| ctx.md_name_bytes(name) == b"captures" && ctx.md(node).operands().all(is_address))
    }

    /// `llvm.masked.load`, `store`, `gather` or `scatter`, as one access for each lane that is on. False for any other.
    pub fn masked(&mut self, name: &str, call: Call<'_>, args: &[Operand], result: &Operand) -> Result<bool, Stop> {
        let operation = name
            .strip_prefix("llvm.masked.")
            .and_then(|rest| rest.split('.').next());
        let (direction, pointer_position) = match operation {
            Some("load" | "gather") => (ModRef::READ, 0),
            Some("store" | "scatter") => (ModRef::WRITE, 1),
            _ => return Ok(false),
        };
        let mut args = args.to_vec();
        let mut align = call.param_align(pointer_position);
        // Before LLVM 22, the alignment was an argument.
        if args.len() == 4 {
            args.remove(pointer_position + 1);
            align = self.ctx.as_u64(call.args[pointer_position + 1]).and_then(Align::new);
        }
        let (vector, pointer, mask) = match &args[..] {
            [pointer, mask, passed_through] if direction.reads() && passed_through.shape.ty == result.shape.ty => {
                self.copy(result.reg, passed_through.reg, result.shape.words);
                (result, pointer, mask)
            }
            [vector, pointer, mask] if direction.writes() => (vector, pointer, mask),
            _ => return Ok(false),
        };
        if vector.shape.packed {
            return unsupported("a masked access to a vector of bits");
        }
        for (index, lane) in vector.shape.lanes.iter().enumerate() {
            let skip = self.begin_conditional(lane_of(mask, index).reg);
            let mut address = lane_of(pointer, index).reg;
            let mut align = align.unwrap_or(Align::ONE);
            if !pointer.shape.ty.is_vector() {
                address = self.offset_address(pointer, lane.offset)?;
                align = align.at_offset(lane.offset);
            }
            let element = Operand {
                reg: vector.reg + lane.first_word,
                shape: self.program.shape(lane.ty)?,
            };
            self.access(&element, address, Access::plain(align), direction)?;
            self.end_conditional(skip);
        }
        Ok(true)
    }

    /// `llvm.matrix.column.major.load` or `store`, as one access for each element. False for any other.
    pub fn matrix(&mut self, name: &str, call: Call<'_>, args: &[Operand], result: &Operand) -> Result<bool, Stop> {
        let operation = name
            .strip_prefix("llvm.matrix.column.major.")
            .and_then(|rest| rest.split('.').next());
        let (direction, matrix, pointer, stride) = match (operation, args) {
            (Some("load"), [pointer, stride, _, _, _]) => (ModRef::READ, result, pointer, stride),
            (Some("store"), [matrix, pointer, stride, _, _, _]) => (ModRef::WRITE, matrix, pointer, stride),
            _ => return Ok(false),
        };
        let &[.., volatile, rows, _] = call.args else {
            return Ok(false);
        };
        let Some(rows) = self.ctx.as_u64(rows).filter(|&rows| rows != 0 && !matrix.shape.packed) else {
            return Ok(false);
        };
        let access = Access {
            volatile: volatile != Value::FALSE,
            ..Access::plain(Align::ONE)
        };
        let column = self.temporary(pointer.shape.ty)?;
        self.copy(column.reg, pointer.reg, 1);
        for (lane, index) in matrix.shape.lanes.iter().zip(0..) {
            let element = Operand {
                reg: matrix.reg + lane.first_word,
                shape: self.program.shape(lane.ty)?,
            };
            let size = element.shape.size;
            if index != 0 && index % rows == 0 {
                self.emit(Step::Offset {
                    stride: self
                        .program
                        .stride(Flags::empty(), size as u32, pointer.shape.ty, stride.shape.ty),
                    to: column.reg,
                    base: column.reg,
                    index: stride.reg,
                });
            }
            let address = self.offset_address(&column, index % rows * size)?;
            self.access(&element, address, access, direction)?;
        }
        Ok(true)
    }

    fn offset_address(&mut self, pointer: &Operand, offset: u64) -> Result<Reg, Stop> {
        let to = self.temporary(pointer.shape.ty)?.reg;
        let step = Step::Offset {
            stride: self.program.stride(Flags::empty(), 1, pointer.shape.ty, Type::I64),
            to,
            base: pointer.reg,
            index: self.reg(self.ctx.int(Type::I64, offset.into()))?,
        };
        self.emit(step);
        Ok(to)
    }

    /// There is one thread, so an atomic update is a load and a store.
    pub fn atomic(
        &mut self,
        op: Op,
        access: Access,
        address: Reg,
        operands: &[Operand],
        result: &Operand,
    ) -> Result<(), Stop> {
        let value = &operands[0];
        let none = Flags::empty();
        let old = Operand {
            reg: result.reg,
            shape: value.shape.clone(),
        };
        let new = self.temporary(value.shape.ty)?;
        let pair = [old.clone(), value.clone()];
        self.access(&old, address, Access::plain(access.align), ModRef::READ)?;
        match (op, operands) {
            (Op::AtomicRmw(RmwOp::Xchg, _), _) => self.copy(new.reg, value.reg, value.shape.words),
            (Op::AtomicRmw(RmwOp::Nand, _), _) => {
                let ones = self.operand(self.ctx.int(value.shape.ty, -1))?;
                self.lane_wise(LaneKind::Binary(BinaryOp::And), none, &new, &pair)?;
                self.lane_wise(LaneKind::Binary(BinaryOp::Xor), none, &new, &[new.clone(), ones])?;
            }
            (Op::AtomicRmw(update, _), _) => {
                let kind = LaneKind::Intrinsic;
                let kind = match update {
                    _ if let Some(op) = BinaryOp::from_keyword(update.keyword()) => LaneKind::Binary(op),
                    RmwOp::Max => kind(Intrinsic::SMax),
                    RmwOp::Min => kind(Intrinsic::SMin),
                    RmwOp::UMax => kind(Intrinsic::UMax),
                    RmwOp::UMin => kind(Intrinsic::UMin),
                    RmwOp::FMax => kind(Intrinsic::MaxNum),
                    RmwOp::FMin => kind(Intrinsic::MinNum),
                    RmwOp::FMaximum => kind(Intrinsic::Maximum),
                    RmwOp::FMinimum => kind(Intrinsic::Minimum),
                    RmwOp::USubSat => kind(Intrinsic::USubSat),
                    _ => return unsupported(format_args!("`atomicrmw {update}`")),
                };
                self.lane_wise(kind, none, &new, &pair)?;
            }
            (_, [_, replacement]) => {
                let [_, success] = self.halves(result)?;
                self.lane_wise(LaneKind::ICmp(IntPredicate::Eq), none, &success, &pair)?;
                self.select(&new, &success, replacement.reg, old.reg);
            }
            _ => return unsupported("this instruction"),
        }
        self.access(&new, address, access, ModRef::WRITE)
    }
}
