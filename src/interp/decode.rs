//! Turns a function into [`Code`]. What cannot be run becomes a step that fails, so it matters only if it is reached.

use cranelift_entity::SecondaryMap;

use super::code::{Case, Code, Destination, LaneRegs, Operand, OtherStep, Step};
use super::decoder::{Decoder, lane_of};
use super::error::{Stop, unsupported};
use super::memory::Memory;
use super::program::{Program, block_address};
use super::word::{Reg, order};
use crate::ir::eval::LaneKind;
use crate::ir::{Align, Block, CastOp, Function, Intrinsic, ModRef, Op, Type, Value};

pub(super) fn decode<'a>(program: &mut Program<'a>, memory: &mut Memory, func: &'a Function) -> Result<Code, Stop> {
    let ctx = program.ctx;
    let platform = program.platform.clone();
    let mut decoder = Decoder::new(program, memory, func);
    for position in 0..func.params().len() {
        decoder.operand(Value::arg(position))?;
    }
    let param_words = decoder.template.len() - 1;
    let mut starts = SecondaryMap::<Block, u32>::new();
    let mut meters = Vec::new();
    for block in func.blocks() {
        starts[block] = decoder.lines.len() as u32;
        for inst in func.body(block) {
            let first = decoder.lines.len();
            decoder.inst = inst;
            let refusal = platform.as_ref().and_then(|platform| platform.refusal(ctx, func, inst));
            let decoded = match refusal {
                Some(why) => Err(Stop::Undefined(why)),
                None => decoder.instruction(),
            };
            if let Err(stop) = decoded {
                decoder.lines.truncate(first);
                decoder.other(OtherStep::Fail(stop));
            }
            if decoder.lines.len() == first {
                decoder.emit(Step::Nothing);
            }
            decoder.lines[first].is_first = true;
            if let Some(platform) = &platform {
                meters.push(Some(decoder.meter(platform.price(ctx, func, inst))));
                meters.resize_with(decoder.lines.len(), || None);
            }
        }
    }
    let Decoder {
        lines,
        mut edges,
        template,
        ..
    } = decoder;
    // Until now an edge's target was a block's number.
    for edge in &mut edges {
        edge.target = starts[Block::from_u32(edge.target)];
    }
    let entry_cost = platform.map_or(0, |platform| platform.entry_cost(ctx, func));
    Ok(Code {
        function: func.global(),
        lines,
        edges,
        meters,
        entry_cost,
        param_words,
        template,
        spare_frames: Default::default(),
        active_calls: Default::default(),
    })
}

impl Decoder<'_, '_> {
    /// The first word of the member of an aggregate that these indices lead to.
    fn member_word(&mut self, mut ty: Type, path: &[Value]) -> Result<Reg, Stop> {
        let mut word = 0;
        for index in path.iter().map(|&index| self.ctx.as_u64(index).unwrap_or(0)) {
            for earlier in (0..index).filter_map(|earlier| self.ctx.member_type(ty, earlier)) {
                word += self.program.shape(earlier)?.words;
            }
            ty = self.ctx.member_type(ty, index).unwrap_or(Type::VOID);
        }
        Ok(word)
    }

    fn instruction(&mut self) -> Result<(), Stop> {
        let ctx = self.ctx;
        let func = self.func;
        let inst = self.inst;
        let op = func.op(inst);
        let values = func.operands(inst);
        let flags = self.flags();
        let result = self.operand(inst)?;
        if let Some(call) = func.call(ctx, inst) {
            return self.call(call, result);
        }
        let operands = values
            .iter()
            .map(|&value| self.operand(value))
            .collect::<Result<Vec<_>, _>>()?;
        let to = result.reg;
        let words = result.shape.words;
        match (op, &operands[..]) {
            (Op::Cast(CastOp::Bitcast), [from])
                if from.shape.lanes.len() != result.shape.lanes.len()
                    || from.shape.ty.is_vector() != result.shape.ty.is_vector() =>
            {
                self.other(OtherStep::Bitcast {
                    to: result,
                    from: from.clone(),
                });
            }
            _ if let Some(kind) = LaneKind::of(op) => self.lane_wise(kind, flags, &result, &operands)?,
            (Op::Freeze, [from]) => {
                self.copy(to, from.reg, words);
                self.other(OtherStep::Freeze(result));
            }
            (Op::Select, [condition, if_true, if_false]) => {
                self.select(&result, condition, if_true.reg, if_false.reg);
                if !flags.is_empty() && !result.shape.ty.is_aggregate() {
                    self.lane_wise(LaneKind::Identity, flags, &result, std::slice::from_ref(&result))?;
                }
            }
            (Op::PtrAdd { scale }, [base, index]) => {
                let stride = self.program.stride(
                    flags,
                    scale,
                    ctx.scalar_type(base.shape.ty),
                    ctx.scalar_type(index.shape.ty),
                );
                for lane in 0..words as usize {
                    self.emit(Step::Offset {
                        stride,
                        to: to + lane as Reg,
                        base: lane_of(base, lane).reg,
                        index: lane_of(index, lane).reg,
                    });
                }
            }
            (Op::Alloca { ty, align, .. }, [count]) => {
                let Some(size) = ctx.alloc_size(ty) else {
                    return unsupported("a stack slot whose size is not fixed");
                };
                let dormant = func
                    .users(inst)
                    .any(|user| func.intrinsic(ctx, user) == Some(Intrinsic::LifetimeStart));
                self.other(OtherStep::Alloca {
                    to,
                    count: count.reg,
                    size,
                    align,
                    dormant,
                });
            }
            (Op::Load(access), [address]) => {
                self.access(&result, address.reg, access, ModRef::READ)?;
                self.enforce_metadata(&result);
            }
            (Op::Store(access), [value, address]) => {
                self.access(value, address.reg, access, ModRef::WRITE)?;
            }
            (Op::AtomicRmw(_, access) | Op::CmpXchg { access, .. }, [address, operands @ ..]) => {
                self.atomic(op, access, address.reg, operands, &result)?;
            }
            (Op::Fence(..) | Op::LandingPad { .. }, _) => {}
            (Op::ExtractElement, [vector, index]) => {
                self.other(OtherStep::Lane {
                    vector: vector.clone(),
                    lane: to,
                    index: index.clone(),
                    inserts: false,
                });
            }
            (Op::InsertElement, [vector, lane, index]) => {
                self.copy(to, vector.reg, words);
                self.other(OtherStep::Lane {
                    vector: result,
                    lane: lane.reg,
                    index: index.clone(),
                    inserts: true,
                });
            }
            (Op::ShuffleVector, [first, second, _]) => self.shuffle(&result, first, second, values[2])?,
            (Op::ExtractValue, [whole, ..]) => {
                let member = self.member_word(whole.shape.ty, &values[1..])?;
                self.copy(to, whole.reg + member, words);
            }
            (Op::InsertValue, [whole, member, ..]) => {
                let at = self.member_word(whole.shape.ty, &values[2..])?;
                self.copy(to, whole.reg, words);
                self.copy(to + at, member.reg, member.shape.words);
            }
            (Op::VaArg, [list]) => {
                let address = self.temporary(Type::PTR)?.reg;
                self.other(OtherStep::NextArgument {
                    to: address,
                    list: list.reg,
                    ty: result.shape.ty,
                });
                self.transfer(&result, address, Align::ONE, ModRef::READ)?;
            }
            _ => self.terminator(op, &operands)?,
        }
        Ok(())
    }

    fn shuffle(&mut self, result: &Operand, first: &Operand, second: &Operand, mask: Value) -> Result<(), Stop> {
        let ctx = self.ctx;
        let lanes = first.shape.lanes.len();
        let poison = self.reg(ctx.poison(ctx.scalar_type(result.shape.ty)))?;
        for lane in 0..result.shape.lanes.len() {
            let picked = ctx
                .constant_member(mask, lane as u64)
                .and_then(|index| ctx.as_u64(index));
            let from = match picked.map(|index| index as usize) {
                Some(index) if index < lanes => lane_of(first, index).reg,
                Some(index) => lane_of(second, index % lanes).reg,
                None => poison,
            };
            let LaneRegs { reg: to, words } = lane_of(result, lane);
            self.copy(to, from, words);
        }
        Ok(())
    }

    /// Decodes a terminator that is no call. Anything else is unsupported.
    fn terminator(&mut self, op: Op, operands: &[Operand]) -> Result<(), Stop> {
        match (op, operands) {
            (Op::Return, []) => self.emit(Step::Return { from: 0, words: 0 }),
            (Op::Return, [value]) => self.emit(Step::Return {
                from: value.reg,
                words: value.shape.words,
            }),
            (Op::Resume, [exception]) => self.emit(Step::Resume {
                exception: exception.reg,
            }),
            (Op::Jump, _) => {
                let edge = self.edges()?;
                self.emit(Step::Jump { edge });
            }
            (Op::Branch, [condition]) => {
                let edge = self.edges()?;
                self.emit(Step::Branch {
                    condition: condition.reg,
                    edge,
                });
            }
            (Op::Switch, [value, constants @ ..]) => {
                let default = self.edges()?;
                let mut cases = Vec::new();
                for (constant, edge) in constants.iter().zip(default + 1..) {
                    cases.push(Case {
                        value: constant.reg,
                        edge,
                    });
                }
                let constant_of = |case: &Case| &self.template[case.value as usize..][..value.shape.words as usize];
                cases.sort_by(|a, b| order(constant_of(a), constant_of(b)));
                self.other(OtherStep::Switch {
                    value: value.clone(),
                    cases,
                    default,
                });
            }
            (Op::IndirectBr, [address]) => {
                let func = self.func;
                let mut targets = Vec::new();
                for (&block, edge) in func.succs(func.block_of(self.inst)).iter().zip(self.edges()?..) {
                    targets.push(Destination {
                        address: block_address(block),
                        edge,
                    });
                }
                self.other(OtherStep::IndirectBr {
                    address: address.reg,
                    targets,
                });
            }
            (Op::Unreachable, _) => return Err(Stop::Undefined("`unreachable` is reached".into())),
            _ => return unsupported("this instruction"),
        }
        Ok(())
    }
}
