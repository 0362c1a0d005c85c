//! Phis, jumps and landing pads.

use cranelift_codegen::ir::{self as clif, BlockArg, InstBuilder, types};
use smallvec::{SmallVec, smallvec};

use super::state::{Emitter, Held, TRAP, Vector};
use crate::ir::{Block, Edge, Inst, Op, Type, Value};
use crate::native::code::Clause;
use crate::native::error::{Supported, unsupported};
use crate::native::scalar::POINTER;

/// A block of Cranelift's, and what is passed to its parameters.
pub(super) struct Destination {
    pub block: clif::Block,
    pub args: SmallVec<[BlockArg; 8]>,
}

impl Emitter<'_> {
    pub fn add_parameters(&mut self, phi: Inst) -> Supported<()> {
        let (ty, block) = (self.func.ty(phi), self.block(self.func.block_of(phi)));
        let held = match self.vector_register(ty) {
            Some(register) => {
                let chunks = (0..self.chunk_count(ty, register)).map(|_| self.out.append_block_param(block, register));
                let chunks = chunks.collect();
                Held::Vector(Vector { register, chunks })
            }
            None => {
                let scalars = self.scalars(ty)?.into_iter();
                Held::Lanes(
                    scalars
                        .map(|scalar| self.out.append_block_param(block, scalar.register))
                        .collect(),
                )
            }
        };
        self.define(phi, held)
    }

    pub fn destination(&mut self, from: Block, index: usize) -> Supported<Destination> {
        let func = self.func;
        let (target, position) = func.edge_target(Edge { from, index });
        let mut args = SmallVec::new();
        for phi in func.phis(target) {
            let value = func.operand(phi, position);
            let values = match self.vector_register(func.ty(phi)) {
                Some(register) => self.vector(value, register)?.chunks,
                None => self.lanes(value)?,
            };
            args.extend(values.into_iter().map(BlockArg::Value));
        }
        let block = self.block(target);
        Ok(Destination { block, args })
    }

    pub fn jump(&mut self, from: Block, index: usize) -> Supported<()> {
        let to = self.destination(from, index)?;
        self.out.ins().jump(to.block, &to.args);
        Ok(())
    }

    /// Gives a pad's block two more parameters, for the exception and the selector, and notes what it takes.
    pub fn add_landing_pad(&mut self, pad: Inst) -> Supported<()> {
        let (ctx, func) = (self.ctx, self.func);
        let Op::LandingPad { cleanup } = func.op(pad) else {
            return unsupported("exceptions as Windows has them");
        };
        if !self.machine.has_unwind_tables() {
            return unsupported("exceptions on a system that does not use ELF");
        }
        let registers: Vec<_> = self
            .scalars(func.ty(pad))?
            .iter()
            .map(|scalar| scalar.register)
            .collect();
        if registers != [POINTER, types::I32] {
            return unsupported("a landing pad whose type is not `{ ptr, i32 }`");
        }
        let mut clauses = Vec::new();
        for &clause in func.operands(pad) {
            let Some(count) = ctx.member_count(self.type_of(clause)) else {
                clauses.push(Clause::Catch(self.exception_type_number(clause)));
                continue;
            };
            let allowed = (0..count).filter_map(|index| ctx.constant_member(clause, index));
            clauses.push(Clause::Filter(
                allowed.map(|ty| self.exception_type_number(ty)).collect(),
            ));
        }
        if cleanup {
            clauses.push(Clause::Cleanup);
        }
        self.pads
            .insert(func.block_of(pad), self.notes.handlers.pads.len() as u32);
        self.notes.handlers.pads.push(clauses);

        let block = self.block(func.block_of(pad));
        self.out.set_cold_block(block);
        self.out.append_block_param(block, POINTER);
        self.out.append_block_param(block, POINTER);
        Ok(())
    }

    pub fn landing_pad(&mut self, pad: Inst) -> Supported<()> {
        let block = self.block(self.func.block_of(pad));
        let &[.., exception, selector] = self.out.block_params(block) else {
            unreachable!("`add_landing_pad` has added two parameters");
        };
        let selector = self.out.ins().ireduce(types::I32, selector);
        self.define(pad, Held::Lanes(smallvec![exception, selector]))
    }

    /// The selector with which a landing pad is entered for this type.
    pub fn exception_type_number(&mut self, ty: Value) -> u32 {
        let (index, _) = self.notes.handlers.types.insert_full(ty);
        index as u32 + 1
    }

    pub fn resume(&mut self, exception: Value) -> Supported<()> {
        let lanes = self.lanes(exception)?;
        let Some(&exception) = lanes.first().filter(|&&lane| self.register_of(lane) == POINTER) else {
            return unsupported("an exception that does not start with a pointer");
        };
        self.call_typed("_Unwind_Resume", &[(Type::PTR, exception)], Type::VOID)?;
        self.out.ins().trap(TRAP);
        Ok(())
    }
}
