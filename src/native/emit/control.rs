//! Phis, branches, switches and landing pads.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self as clif, BlockArg, InstBuilder, JumpTableData, types};
use indexmap::IndexMap;
use smallvec::{SmallVec, smallvec};

use super::state::{Emitter, Held, TRAP, Vector};
use crate::ir::{Block, Edge, Inst, Op, Type, Value};
use crate::native::code::Clause;
use crate::native::error::{Supported, unsupported};
use crate::native::scalar::{POINTER, Scalar};

/// The fewest cases that get a jump table, and the most entries that a table has for each case.
const TABLE_CASES: usize = 4;
const TABLE_SPARSENESS: u128 = 10;

/// A block of Cranelift's, and what is passed to its parameters.
pub(super) struct Destination {
    pub block: clif::Block,
    pub args: SmallVec<[BlockArg; 8]>,
}

#[derive(Clone, Copy)]
struct Case {
    number: i128,
    /// Which successor it goes to.
    successor: usize,
}

/// The blocks through which a switch reaches its successors, so that each passes its phis their values only once.
struct Exits {
    from: Block,
    detours: IndexMap<Block, Detour>,
}

struct Detour {
    block: clif::Block,
    successor: usize,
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

    pub fn switch(&mut self, from: Block, value: Value, numbers: &[Value]) -> Supported<()> {
        let scalar = self.lane_type(self.type_of(value))?;
        let value = self.scalar(value)?;
        // Signed order keeps small negative numbers beside small positive ones.
        let value = self.extend(value, scalar, Scalar::int(scalar.width.max(32)).register, true);
        let mut cases = Vec::new();
        for (&number, successor) in numbers.iter().zip(1..) {
            let number = self.ctx.as_int(number).map_or(0, |int| int.signed());
            cases.push(Case { number, successor });
        }
        self.dispatch(from, value, cases)
    }

    /// The address of a block is a small number, so this is a switch. Any successor will do as its default.
    pub fn indirect_branch(&mut self, from: Block, address: Value) -> Supported<()> {
        let func = self.func;
        if func.succs(from).is_empty() {
            self.out.ins().trap(TRAP);
            return Ok(());
        }
        let address = self.scalar(address)?;
        let value = self.out.ins().ireduce(types::I32, address);
        let mut cases = Vec::new();
        for (successor, &block) in func.succs(from).iter().enumerate() {
            if let Some(label) = func.address_label(block) {
                let number = self.program.block_number(func.global(), label).into();
                cases.push(Case { number, successor });
            }
        }
        self.dispatch(from, value, cases)
    }

    /// Halves the cases by comparisons, until each run is dense enough for a table or short enough to try in turn.
    fn dispatch(&mut self, from: Block, value: clif::Value, mut cases: Vec<Case>) -> Supported<()> {
        cases.sort_by_key(|case| case.number);
        cases.dedup_by_key(|case| case.number);
        let mut exits = Exits {
            from,
            detours: IndexMap::new(),
        };
        let mut pending = vec![(None, &cases[..])];
        while let Some((block, run)) = pending.pop() {
            if let Some(block) = block {
                self.out.switch_to_block(block);
            }
            if run.len() < TABLE_CASES {
                self.try_in_turn(&mut exits, value, run);
            } else if span(run) < TABLE_SPARSENESS * run.len() as u128 {
                self.jump_through_table(&mut exits, value, run);
            } else {
                let (lower, upper) = run.split_at(widest_gap_near_middle(run));
                let (below, above) = (self.out.create_block(), self.out.create_block());
                let is_below = self.compare_with(IntCC::SignedLessThan, value, upper[0].number as u128);
                self.out.ins().brif(is_below, below, &[], above, &[]);
                pending.extend([(Some(above), upper), (Some(below), lower)]);
            }
        }
        for detour in exits.detours.values() {
            self.out.switch_to_block(detour.block);
            self.jump(from, detour.successor)?;
        }
        Ok(())
    }

    fn exit(&mut self, exits: &mut Exits, successor: usize) -> clif::Block {
        let target = self.func.succs(exits.from)[successor];
        if self.func.first_phi(target).is_none() {
            return self.block(target);
        }
        let detour = exits.detours.entry(target).or_insert_with(|| Detour {
            block: self.out.create_block(),
            successor,
        });
        detour.block
    }

    fn try_in_turn(&mut self, exits: &mut Exits, value: clif::Value, cases: &[Case]) {
        for case in cases {
            let (target, next) = (self.exit(exits, case.successor), self.out.create_block());
            let is_case = self.compare_with(IntCC::Equal, value, case.number as u128);
            self.out.ins().brif(is_case, target, &[], next, &[]);
            self.out.switch_to_block(next);
        }
        let default = self.exit(exits, 0);
        self.out.ins().jump(default, &[]);
    }

    fn jump_through_table(&mut self, exits: &mut Exits, value: clif::Value, cases: &[Case]) {
        let default = self.exit(exits, 0);
        // A few more entries cost less than a subtraction.
        let first = if (0..8).contains(&cases[0].number) {
            0
        } else {
            cases[0].number
        };
        let mut targets = vec![default; cases[cases.len() - 1].number.abs_diff(first) as usize + 1];
        for case in cases {
            targets[case.number.abs_diff(first) as usize] = self.exit(exits, case.successor);
        }
        let mut index = value;
        if first != 0 {
            let first = self.number_like(value, first as u128);
            index = self.out.ins().isub(value, first);
        }
        if self.register_of(index) != types::I32 {
            let inside = self.out.create_block();
            let is_inside = self.compare_with(IntCC::UnsignedLessThan, index, targets.len() as u128);
            self.out.ins().brif(is_inside, inside, &[], default, &[]);
            self.out.switch_to_block(inside);
            index = self.out.ins().ireduce(types::I32, index);
        }
        let dfg = &mut self.out.func.dfg;
        let entries: Vec<_> = targets.into_iter().map(|target| dfg.block_call(target, &[])).collect();
        let table = JumpTableData::new(dfg.block_call(default, &[]), &entries);
        let table = self.out.create_jump_table(table);
        self.out.ins().br_table(index, table);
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

fn span(cases: &[Case]) -> u128 {
    cases[cases.len() - 1].number.abs_diff(cases[0].number)
}

/// Where to split the cases so that dense runs stay whole, and neither part has less than an eighth.
fn widest_gap_near_middle(cases: &[Case]) -> usize {
    let margin = (cases.len() / 8).max(1);
    let gap = |&at: &usize| {
        let magnitude = cases[at].number.abs_diff(cases[at - 1].number).ilog2() / 3;
        (magnitude, std::cmp::Reverse(at.abs_diff(cases.len() / 2)))
    };
    (margin..=cases.len() - margin).max_by_key(gap).unwrap_or(margin)
}
