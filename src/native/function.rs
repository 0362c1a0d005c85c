//! Lowers one function: its blocks in reverse postorder, its phis as block parameters, and its constants at each use.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self as clif, BlockArg, InstBuilder, TrapCode};
use cranelift_entity::SecondaryMap;
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext, Switch};
use cranelift_module::{FuncId, FuncOrDataId};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::abi::{POINTER, Scalar, Scalars, layout};
use super::memory::Slot;
use super::symbols::Symbols;
use super::{Lowered, NativeError, Unsupported, unsupported};
use crate::ir::eval::{Bits, LaneKind};
use crate::ir::{
    Block, CastOp, Constant, Context, DomTree, Edge, Function, Global, Inst, Intrinsic, Op, TailKind, Type, Value,
    ValueKind,
};

/// How deeply a constant may nest.
const DEPTH_BUDGET: u32 = 64;
pub(super) const TRAP: TrapCode = TrapCode::unwrap_user(1);

pub(super) type Lanes = SmallVec<[clif::Value; 2]>;

pub(super) struct Lowering<'l, 'a> {
    pub ctx: &'a Context,
    pub func: &'a Function,
    pub symbols: &'l mut Symbols<'a>,
    pub out: FunctionBuilder<'l>,
    pub args: Vec<Lanes>,
    pub slots: SecondaryMap<Inst, Option<Slot>>,
    /// The results that lie whole in a vector register. All others are in `results`.
    pub wholes: SecondaryMap<Inst, Option<clif::Value>>,
    results: SecondaryMap<Inst, Lanes>,
    blocks: SecondaryMap<Block, Option<clif::Block>>,
    functions: FxHashMap<FuncId, clif::FuncRef>,
    variables: FxHashMap<Global, clif::GlobalValue>,
    depth: u32,
}

pub(super) fn lower<'a>(
    symbols: &mut Symbols<'a>,
    func: &'a Function,
    output: &mut clif::Function,
    scratch: &mut FunctionBuilderContext,
) -> Result<(), NativeError> {
    let (ctx, config, out) = (
        symbols.ctx,
        symbols.output.target_config(),
        FunctionBuilder::new(output, scratch),
    );
    let (args, slots, wholes, results, blocks, functions, variables) = Default::default();
    let mut this = Lowering {
        ctx,
        func,
        symbols,
        out,
        args,
        slots,
        wholes,
        results,
        blocks,
        functions,
        variables,
        depth: 0,
    };
    let at = |inst| {
        move |Unsupported(what)| NativeError::Instruction {
            function: func.name(ctx).to_owned(),
            instruction: describe(func, inst),
            what,
        }
    };
    let dom = DomTree::new(func);
    for &block in dom.reverse_postorder() {
        let lowered = this.out.create_block();
        this.blocks[block] = Some(lowered);
        for phi in func.phis(block) {
            if let Some(register) = this.simd_register(func.ty(phi)) {
                this.wholes[phi] = Some(this.out.append_block_param(lowered, register));
                continue;
            }
            let scalars = this.scalars(func.ty(phi)).map_err(at(phi))?;
            this.results[phi] = scalars
                .iter()
                .map(|scalar| this.out.append_block_param(lowered, scalar.register))
                .collect();
        }
    }
    for &block in dom.reverse_postorder() {
        let lowered = this.block(block);
        this.out.switch_to_block(lowered);
        if block == func.entry() {
            this.receive_arguments(lowered)
                .map_err(|Unsupported(what)| NativeError::Symbol {
                    name: func.name(ctx).to_owned(),
                    what,
                })?;
        }
        for inst in func.body(block) {
            if !this.simd_instruction(inst).map_err(at(inst))? {
                this.results[inst] = this.instruction(inst).map_err(at(inst))?;
            }
        }
    }
    this.out.seal_all_blocks();
    this.out.finalize(config);
    Ok(())
}

fn describe(func: &Function, inst: Inst) -> String {
    let block = func.block_of(inst);
    let named = |name: &str| {
        if name.is_empty() {
            String::new()
        } else {
            format!("%{name} = ")
        }
    };
    let block_name = match func.block_name(block) {
        "" => format!(
            "block {}",
            func.blocks().take_while(|&other| other != block).count() + 1
        ),
        name => format!("%{name}"),
    };
    let position = func.insts(block).take_while(|&other| other != inst).count() + 1;
    format!(
        "`{}{}` (instruction {position} of {block_name})",
        named(func.value_name(inst.into())),
        func.op(inst).mnemonic()
    )
}

impl Lowering<'_, '_> {
    fn block(&self, block: Block) -> clif::Block {
        self.blocks[block].expect("every successor of a reachable block has been made")
    }

    pub fn scalars(&self, ty: Type) -> Lowered<Scalars> {
        Ok(layout(self.ctx, ty)?.0)
    }

    /// What each lane of a scalar or a vector is.
    pub fn lane_type(&self, ty: Type) -> Lowered<Scalar> {
        Scalar::of(self.ctx, self.ctx.scalar_type(ty))
    }

    pub fn type_of(&self, value: Value) -> Type {
        self.func.type_of(self.ctx, value)
    }

    pub fn function_ref(&mut self, id: FuncId) -> clif::FuncRef {
        *self
            .functions
            .entry(id)
            .or_insert_with(|| self.symbols.output.declare_func_in_func(id, self.out.func))
    }

    /// A value of one lane.
    pub fn scalar(&mut self, value: Value) -> Lowered<clif::Value> {
        self.lanes(value)?
            .first()
            .map_or_else(|| unsupported("an operand without a value"), |&lane| Ok(lane))
    }

    pub fn lanes(&mut self, value: Value) -> Lowered<Lanes> {
        match value.kind() {
            ValueKind::Inst(inst) if let Some(slot) = self.slots[inst] => Ok(smallvec![self.slot_address(slot)]),
            ValueKind::Inst(inst) if let Some(whole) = self.wholes[inst] => Ok(self.take_apart(whole)),
            ValueKind::Inst(inst) => Ok(self.results[inst].clone()),
            ValueKind::Arg(position) => Ok(self.args[position].clone()),
            _ if self.depth == DEPTH_BUDGET => unsupported("a constant that nests this deeply"),
            _ => {
                self.depth += 1;
                let lanes = self.constant(value);
                self.depth -= 1;
                lanes
            }
        }
    }

    fn constant(&mut self, value: Value) -> Lowered<Lanes> {
        if let Some((global, offset)) = self.symbols.address(value) {
            let base = self.global_address(global)?;
            return Ok(smallvec![self.displace(base, offset)]);
        }
        let scalars = self.scalars(self.type_of(value))?;
        Ok(match self.ctx.constant(value) {
            Some(Constant::Int(int)) => smallvec![self.number(scalars[0].register, int.unsigned())],
            Some(Constant::Float(_, bits)) => smallvec![self.number(scalars[0].register, bits)],
            Some(Constant::Zero(_) | Constant::Undef(_) | Constant::Poison(_)) => {
                scalars.iter().map(|scalar| self.number(scalar.register, 0)).collect()
            }
            Some(Constant::Bytes(_, bytes)) => bytes
                .iter()
                .map(|&byte| self.number(clif::types::I8, byte.into()))
                .collect(),
            Some(Constant::Aggregate(_, members)) => members
                .iter()
                .map(|&member| self.lanes(member))
                .collect::<Lowered<Vec<_>>>()?
                .into_iter()
                .flatten()
                .collect(),
            Some(Constant::Expr { op, ty, operands, .. }) => self.operation(op, ty, operands)?,
            Some(Constant::InlineAsm(_)) => return unsupported("inline assembly"),
            _ => return unsupported("the address of a block, or a constant of its kind"),
        })
    }

    fn global_address(&mut self, global: Global) -> Lowered<clif::Value> {
        Ok(match self.symbols.declare(global)? {
            FuncOrDataId::Func(id) => {
                let function = self.function_ref(id);
                self.out.ins().func_addr(POINTER, function)
            }
            FuncOrDataId::Data(id) => {
                let variable = *self
                    .variables
                    .entry(global)
                    .or_insert_with(|| self.symbols.output.declare_data_in_func(id, self.out.func));
                match self.ctx.symbol(global).thread_local {
                    Some(_) => self.out.ins().tls_value(POINTER, variable),
                    None => self.out.ins().symbol_value(POINTER, variable),
                }
            }
        })
    }

    /// The block that an edge leads to, and what it passes to the phis there.
    fn edge(&mut self, from: Block, index: usize) -> Lowered<(clif::Block, Vec<BlockArg>)> {
        let (func, mut args) = (self.func, Vec::new());
        let (target, position) = func.edge_target(Edge { from, index });
        for phi in func.phis(target) {
            let value = func.operand(phi, position);
            match self.simd_register(func.ty(phi)) {
                Some(register) => args.push(self.whole(value, register)?.into()),
                None => args.extend(self.lanes(value)?.into_iter().map(BlockArg::Value)),
            }
        }
        Ok((self.block(target), args))
    }

    fn jump(&mut self, from: Block, index: usize) -> Lowered<()> {
        let (target, args) = self.edge(from, index)?;
        self.out.ins().jump(target, &args);
        Ok(())
    }

    fn switch(&mut self, from: Block, value: Value, cases: &[Value]) -> Lowered<()> {
        let (value, mut switch, mut detours) = (self.scalar(value)?, Switch::new(), Vec::new());
        // A jump table cannot pass arguments, so an edge to phis goes through a block of its own.
        let targets =
            self.func
                .succs(from)
                .iter()
                .enumerate()
                .map(|(index, &target)| match self.func.first_phi(target) {
                    Some(_) => detours.push_mut((index, self.out.create_block())).1,
                    None => self.block(target),
                });
        let targets: Vec<clif::Block> = targets.collect();
        for (case, &target) in cases
            .iter()
            .filter_map(|&case| self.ctx.as_int(case))
            .zip(&targets[1..])
        {
            switch.set_entry(case.unsigned(), target);
        }
        switch.emit(&mut self.out, value, targets[0]);
        for (index, detour) in detours {
            self.out.switch_to_block(detour);
            self.jump(from, index)?;
        }
        Ok(())
    }

    fn instruction(&mut self, inst: Inst) -> Lowered<Lanes> {
        let (func, ty, block) = (self.func, self.func.ty(inst), self.func.block_of(inst));
        match (func.op(inst), func.operands(inst)) {
            (Op::Call(_, TailKind::MustTail), _) => return unsupported("a call that must reuse the frame"),
            (Op::Call(signature, _), _) if let Some(call) = func.call(self.ctx, inst) => {
                return self.call(call, signature, ty);
            }
            (Op::Load(access), &[address]) => {
                return self.scalar(address).and_then(|address| self.load(ty, address, access));
            }
            (Op::Store(access), &[value, address]) => {
                let (lanes, address) = (self.lanes(value)?, self.scalar(address)?);
                self.store(self.type_of(value), &lanes, address, access)?;
            }
            (op @ (Op::AtomicRmw(..) | Op::CmpXchg { .. }), operands) => return self.atomic(op, operands),
            (Op::Fence(..), _) => _ = self.out.ins().fence(),
            (Op::Alloca { align, .. }, _) => self.slots[inst] = Some(self.alloca(inst, align)?),
            (Op::Jump, _) => self.jump(block, 0)?,
            (Op::Branch, &[condition]) => {
                let (condition, taken, other) = (self.scalar(condition)?, self.edge(block, 0)?, self.edge(block, 1)?);
                self.out.ins().brif(condition, taken.0, &taken.1, other.0, &other.1);
            }
            (Op::Switch, [value, cases @ ..]) => self.switch(block, *value, cases)?,
            (Op::Return, values) => {
                let mut registers = Vec::new();
                values.iter().try_for_each(|&value| self.pass(value, &mut registers))?;
                self.out.ins().return_(&registers);
            }
            (Op::Unreachable, _) => _ = self.out.ins().trap(TRAP),
            (Op::Invoke(_) | Op::LandingPad { .. } | Op::Resume, _) => return unsupported("exceptions"),
            (op, operands) => return self.operation(op, ty, operands),
        }
        Ok(Lanes::new())
    }

    /// An operation on each lane. A scalar operand serves them all.
    pub fn lane_wise(&mut self, kind: LaneKind, ty: Type, operands: &[Value]) -> Lowered<Lanes> {
        let Some(&first) = operands.first() else {
            return unsupported("an operation without operands");
        };
        let (from, to) = (self.lane_type(self.type_of(first))?, self.lane_type(ty)?);
        let lanes = operands
            .iter()
            .map(|&operand| self.lanes(operand))
            .collect::<Lowered<SmallVec<[Lanes; 3]>>>()?;
        let classes = operands.last().and_then(|&last| self.ctx.as_u64(last));
        let lane = |index| {
            let args: SmallVec<[clif::Value; 3]> = lanes.iter().map(|lanes| lane_at(lanes, index)).collect();
            match (kind, classes) {
                (LaneKind::Intrinsic(Intrinsic::IsFpClass), Some(classes)) => {
                    Ok(self.is_in_class(from, args[0], classes))
                }
                _ => self.compute(kind, from, to, &args),
            }
        };
        (0..lanes[0].len()).map(lane).collect()
    }

    pub fn compute(&mut self, kind: LaneKind, from: Scalar, to: Scalar, args: &[clif::Value]) -> Lowered<clif::Value> {
        match from.register.is_float() || to.register.is_float() {
            true => self.float_operation(kind, from, to, args),
            false => self.integer_operation(kind, from, to, args),
        }
    }

    /// The lanes of the member of an aggregate that these indices lead to.
    fn member_lanes(&self, mut ty: Type, path: &[Value]) -> Lowered<std::ops::Range<usize>> {
        let mut first = 0;
        for index in path.iter().map(|&index| self.ctx.as_u64(index).unwrap_or(0)) {
            for earlier in (0..index).filter_map(|earlier| self.ctx.member_type(ty, earlier)) {
                first += self.scalars(earlier)?.len();
            }
            ty = self.ctx.member_type(ty, index).unwrap_or(Type::VOID);
        }
        Ok(first..first + self.scalars(ty)?.len())
    }

    /// Whether an index, of any integer type, names this lane.
    fn is_lane(&mut self, index: Value, lane: usize) -> Lowered<clif::Value> {
        let (scalar, index) = (self.lane_type(self.type_of(index))?, self.scalar(index)?);
        Ok(match lane as u128 <= u128::ones(scalar.width) {
            true => self.compare_with(IntCC::Equal, index, lane as u128),
            false => self.number(clif::types::I8, 0),
        })
    }

    /// An instruction or a constant expression whose result follows from its operands.
    fn operation(&mut self, op: Op, ty: Type, operands: &[Value]) -> Lowered<Lanes> {
        Ok(match (op, operands) {
            (Op::Cast(CastOp::Bitcast), &[value]) => self
                .lanes(value)
                .and_then(|lanes| self.bitcast(self.type_of(value), &lanes, ty))?,
            _ if let Some(kind) = LaneKind::of(op) => self.lane_wise(kind, ty, operands)?,
            (Op::Freeze, &[value]) => self.lanes(value)?,
            (Op::Select, &[condition, if_true, if_false]) => {
                let (condition, if_true, if_false) =
                    (self.lanes(condition)?, self.lanes(if_true)?, self.lanes(if_false)?);
                (0..if_true.len())
                    .map(|i| self.select(lane_at(&condition, i), if_true[i], if_false[i]))
                    .collect()
            }
            (Op::PtrAdd { scale }, &[base, index]) => {
                let (narrow, count) = (self.lane_type(self.type_of(index))?, self.scalars(ty)?.len());
                if let (Some(steps), true) = (self.ctx.as_i64(index), ty.is_ptr()) {
                    let base = self.scalar(base)?;
                    return Ok(smallvec![self.displace(base, steps.wrapping_mul(scale.into()))]);
                }
                let (base, index) = (self.lanes(base)?, self.lanes(index)?);
                let address = |lane| {
                    let steps = self.extend(lane_at(&index, lane), narrow, POINTER, true);
                    let offset = match scale.is_power_of_two() {
                        true => self.shift_left(steps, scale.ilog2()),
                        false => self.out.ins().imul_imm_u(steps, i64::from(scale)),
                    };
                    self.out.ins().iadd(lane_at(&base, lane), offset)
                };
                (0..count).map(address).collect()
            }
            (Op::ExtractElement, &[vector, index]) => {
                let lanes = self.lanes(vector)?;
                if let Some(index) = self.ctx.as_u64(index) {
                    return Ok(smallvec![lane_at(&lanes, index as usize)]);
                }
                let pick = |chosen, lane: usize| {
                    self.is_lane(index, lane)
                        .map(|here| self.select(here, lanes[lane], chosen))
                };
                smallvec![(1..lanes.len()).try_fold(lanes[0], pick)?]
            }
            (Op::InsertElement, &[vector, member, index]) => {
                let (lanes, member) = (self.lanes(vector)?, self.scalar(member)?);
                let replace = |(lane, &old): (usize, &clif::Value)| match self.ctx.as_u64(index) {
                    Some(index) => Ok(if index == lane as u64 { member } else { old }),
                    None => self.is_lane(index, lane).map(|here| self.select(here, member, old)),
                };
                lanes.iter().enumerate().map(replace).collect::<Lowered<_>>()?
            }
            (Op::ShuffleVector, &[first, second, mask]) => {
                let both = [&self.lanes(first)?[..], &self.lanes(second)?].concat();
                let source = |lane| {
                    self.ctx
                        .constant_member(mask, lane)
                        .and_then(|index| self.ctx.as_u64(index))
                        .unwrap_or(0)
                };
                (0..self.scalars(ty)?.len() as u64)
                    .map(|lane| lane_at(&both, source(lane) as usize))
                    .collect()
            }
            (Op::ExtractValue, [whole, path @ ..]) => {
                self.lanes(*whole)?[self.member_lanes(self.type_of(*whole), path)?].into()
            }
            (Op::InsertValue, [whole, member, path @ ..]) => {
                let mut lanes = self.lanes(*whole)?;
                lanes[self.member_lanes(ty, path)?].copy_from_slice(&self.lanes(*member)?);
                lanes
            }
            _ => return unsupported(format_args!("`{}`", op.mnemonic())),
        })
    }
}

/// One lane, or the first where there is no such lane: a scalar is the same in all, and beyond the end lies poison.
pub(super) fn lane_at(lanes: &[clif::Value], index: usize) -> clif::Value {
    *lanes.get(index).unwrap_or(&lanes[0])
}
