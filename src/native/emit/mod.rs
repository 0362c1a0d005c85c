//! Puts one function in Cranelift's IR: its blocks in their final order, its phis as block parameters, and its
//! constants at each use.

mod address;
mod assembly;
mod atomic;
mod bits;
mod branch;
mod calls;
mod constants;
mod control;
mod entry;
mod float;
mod frame;
mod homes;
mod immediates;
mod integer;
mod intrinsics;
mod library;
mod loop_constants;
mod machine_intrinsics;
mod masks;
mod math;
mod memory;
mod operations;
mod order;
mod passing;
mod shuffle;
mod simd;
mod soft_float;
mod sse;
mod state;
mod switch;
mod values;
mod variadic;

use cranelift_codegen::ir::{self as clif, InstBuilder};
use cranelift_codegen::isa::TargetIsa;
use cranelift_entity::SecondaryMap;
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};

use self::state::{Emitter, Held, Lanes, TRAP};
pub(super) use self::state::{External, Notes};
use super::abi::Abi;
use super::error::{NativeError, Supported, Unsupported};
use super::program::Program;
use crate::analysis::frequency::BlockFrequency;
use crate::analysis::loops::LoopInfo;
use crate::ir::{Block, DomTree, Function, Inst, Op};
use crate::transform::lower;

pub(super) fn function(
    program: &Program<'_>,
    isa: &dyn TargetIsa,
    func: &Function,
    output: &mut clif::Function,
    scratch: &mut FunctionBuilderContext,
) -> Result<Notes, NativeError> {
    let (ctx, machine) = (program.ctx, program.machine);
    let at_symbol = |what: Unsupported| what.at_symbol(ctx, func.global());
    let at = |inst| move |what: Unsupported| what.at_instruction(ctx, func, inst);
    let abi = Abi::of_definition(ctx, machine, func.global()).map_err(at_symbol)?;
    let dominators = DomTree::new(func);
    let loops = LoopInfo::new(func, &dominators);
    let frequency = BlockFrequency::new(ctx, func, &dominators, &loops);
    let mut emitter = Emitter {
        program,
        ctx,
        machine,
        func,
        abi: &abi,
        dominators: &dominators,
        loops: &loops,
        frequency: &frequency,
        out: FunctionBuilder::new(output, scratch),
        notes: Notes::default(),
        has_byte_shuffle: !machine.is_x86() || isa.has_x86_pshufb_lowering(),
        has_collector: lower::has_collector(ctx, func),
        calls_setjmp: lower::calls_returns_twice(ctx, func),
        current: func.entry(),
        main_line: None,
        junctions: Default::default(),
        args: Vec::new(),
        results: (0..func.inst_capacity()).map(|_| Held::default()).collect(),
        immediates: Default::default(),
        loop_constants: Default::default(),
        steps: Default::default(),
        placed: Default::default(),
        edge_blocks: Default::default(),
        blocks: SecondaryMap::with_capacity(func.block_capacity()),
        origins: Default::default(),
        pads: Default::default(),
        signatures: Default::default(),
        symbols: Default::default(),
        depth: 0,
        moving_frame: None,
        result_address: None,
        variadic: None,
        scratch: None,
    };

    let order = order::block_order(func, &dominators, &loops, &frequency);
    for &block in &order {
        emitter.blocks[block] = Some(emitter.new_block_of(block));
        for phi in func.phis(block) {
            emitter.add_parameters(phi).map_err(at(phi))?;
        }
        if let Some(pad) = func.first_non_phi(block).filter(|&inst| func.op(inst).is_pad()) {
            emitter.add_landing_pad(pad).map_err(at(pad))?;
        }
    }
    for &block in &order {
        emitter.fill_edge_blocks(block).map_err(at_symbol)?;
        emitter.begin_block(block).map_err(at_symbol)?;
        for inst in func.body(block) {
            emitter.set_location(inst);
            emitter.instruction(inst).map_err(at(inst))?;
        }
        emitter.fill_edge_blocks(block).map_err(at(func.terminator(block)))?;
    }
    emitter.out.seal_all_blocks();
    // A collector would not find a reference in its home, and a frame that moves may have no slots of Cranelift's.
    if !emitter.has_collector && emitter.moving_frame.is_none() {
        let regions = homes::Regions {
            dominators: &dominators,
            loops: &loops,
            frequency: &frequency,
            blocks: &emitter.blocks,
            origins: &emitter.origins,
        };
        homes::give_homes(emitter.out.func, machine, &regions);
    }
    emitter.out.finalize(isa.frontend_config());
    Ok(emitter.notes)
}

impl Emitter<'_> {
    fn begin_block(&mut self, block: Block) -> Supported<()> {
        self.current = block;
        self.main_line = self.blocks[block];
        self.junctions = self.split_junctions();
        self.out.switch_to_block(self.block(block));
        if block == self.func.entry() {
            self.enter()?;
        }
        Ok(())
    }

    fn set_location(&mut self, inst: Inst) {
        let locations = &mut self.notes.locations;
        if let Some(location) = self
            .func
            .location(inst)
            .filter(|location| locations.last() != Some(location))
        {
            self.out.set_srcloc(clif::SourceLoc::new(locations.len() as u32));
            locations.push(location);
        }
    }

    fn instruction(&mut self, inst: Inst) -> Supported<()> {
        let (func, ty, block) = (self.func, self.func.ty(inst), self.func.block_of(inst));
        if self.junctions.contains(&inst) {
            return Ok(());
        }
        if let Some(sum) = self.sum_instruction(inst)? {
            return self.define(inst, sum);
        }
        if let Some(vector) = self.vector_instruction(inst)? {
            return self.define(inst, Held::Vector(vector));
        }
        let mut lanes = Lanes::new();
        match (func.op(inst), func.operands(inst)) {
            _ if let Some(call) = func.call(self.ctx, inst) => return self.call_instruction(inst, &call),
            (Op::Alloca { .. }, _) => return self.alloca(inst),
            (Op::LandingPad { .. }, _) => return self.landing_pad(inst),
            (Op::Load(access), &[address]) => lanes = self.load_value(inst, address, access)?,
            (Op::Store(access), &[value, address]) => self.store_value(value, address, access)?,
            (Op::AtomicRmw(update, access), &[address, value]) => {
                lanes = self.update(update, access, address, value)?
            }
            (Op::CmpXchg { access, .. }, &[address, expected, new]) => {
                lanes = self.compare_exchange(access, address, expected, new)?;
            }
            (Op::Fence(ordering, _), _) => self.fence(ordering),
            (Op::VaArg, &[list]) => lanes = self.next_variadic_argument(list, ty)?,
            (Op::Jump, _) => self.jump(block, 0)?,
            (Op::Branch, &[condition]) => self.branch(condition)?,
            (Op::Switch, [value, cases @ ..]) => self.switch(*value, cases)?,
            (Op::IndirectBr, &[address]) => self.indirect_branch(address)?,
            (Op::Return, values) => self.leave(values.first().copied())?,
            (Op::Resume, &[exception]) => self.resume(exception)?,
            (Op::Unreachable, _) => {
                self.out.ins().trap(TRAP);
            }
            (op @ Op::Binary(_), _) => lanes = self.operation(op, ty, &self.binary_operands(inst))?,
            (op, operands) => lanes = self.operation(op, ty, operands)?,
        }
        self.define(inst, Held::Lanes(lanes))?;
        // A vector that another block wants is put together here, and not each time around some loop there.
        if let Some(register) = self.vector_register(ty)
            && func.users(inst).any(|user| func.block_of(user) != block)
        {
            self.results[inst] = Held::Vector(self.vector(inst.into(), register)?);
        }
        Ok(())
    }
}
