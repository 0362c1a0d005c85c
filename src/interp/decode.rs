//! Turns a function into [`Code`]. What cannot be run becomes a step that fails, so it matters only if it is reached.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use super::code::{Code, Edge, Line, Operand, OtherStep, Reg, Step, Watch};
use super::cost::{Meter, Price};
use super::error::{Stop, unsupported};
use super::memory::Memory;
use super::program::{Program, block_address, keeps_bits};
use super::promise::Promise;
use super::word::{Word, words_for};
use crate::ir::eval::{LaneKind, LaneOp};
use crate::ir::{
    self, Align, Block, CastOp, Context, Flags, Function, Inst, Intrinsic, MdSet, ModRef, Op, Type, Value,
};

pub(super) struct Decoder<'d, 'a> {
    pub program: &'d mut Program<'a>,
    pub memory: &'d mut Memory,
    pub ctx: &'a Context,
    pub func: &'a Function,
    pub inst: Inst,
    pub template: Vec<Word>,
    values: FxHashMap<Value, Operand>,
    lines: Vec<Line>,
    /// Until all blocks are placed, an edge's target is its block's index.
    edges: Vec<Edge>,
}

impl<'a> Program<'a> {
    pub fn decode(&mut self, memory: &mut Memory, func: &'a Function) -> Result<Code, Stop> {
        let (ctx, platform, inst) = (self.ctx, self.platform.clone(), func.terminator(func.entry()));
        let (values, lines, edges) = Default::default();
        let mut decoder = Decoder {
            program: self,
            memory,
            ctx,
            func,
            inst,
            template: vec![Word::default()],
            values,
            lines,
            edges,
        };
        for position in 0..func.params().len() {
            decoder.operand(Value::arg(position))?;
        }
        let param_words = decoder.template.len() - 1;
        let (mut starts, mut meters) = (SecondaryMap::<Block, u32>::new(), Vec::new());
        for block in func.blocks() {
            starts[block] = decoder.lines.len() as u32;
            for inst in func.body(block) {
                let first = decoder.lines.len();
                decoder.inst = inst;
                let refusal = platform.as_ref().and_then(|platform| platform.refusal(ctx, func, inst));
                if let Err(stop) = refusal.map_or_else(|| decoder.instruction(), |why| Err(Stop::Undefined(why))) {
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
        edges
            .iter_mut()
            .for_each(|edge| edge.target = starts[Block::from_u32(edge.target)]);
        let entry_cost = platform.map_or(0, |platform| platform.entry_cost(ctx, func));
        let (spare_frames, active_calls) = Default::default();
        Ok(Code {
            function: func.global(),
            lines,
            edges,
            meters,
            entry_cost,
            param_words,
            template,
            spare_frames,
            active_calls,
        })
    }
}

impl Decoder<'_, '_> {
    pub fn emit(&mut self, step: Step) {
        self.lines.push(Line {
            step,
            is_first: false,
            inst: self.inst,
        });
    }

    pub fn other(&mut self, step: OtherStep) {
        self.emit(Step::Other(Box::new(step)));
    }

    pub fn copy(&mut self, to: Reg, from: Reg, words: u32) {
        self.emit(Step::Copy { to, from, words });
    }

    pub fn temporary(&mut self, ty: Type) -> Result<Operand, Stop> {
        let shape = self.program.shape(ty)?;
        let reg = if shape.words == 0 { 0 } else { self.template.len() };
        if self.template.len() as u64 > self.memory.limit / 8 {
            return Err(Stop::OutOfMemory);
        }
        self.template.extend((0..shape.words).map(|_| Word::POISON));
        Ok(Operand { reg: reg as Reg, shape })
    }

    pub fn operand(&mut self, value: impl Into<Value>) -> Result<Operand, Stop> {
        let value = value.into();
        if let Some(operand) = self.values.get(&value) {
            return Ok(operand.clone());
        }
        let operand = self.temporary(self.func.type_of(self.ctx, value))?;
        if value.is_constant() {
            let words = self.program.constant(self.memory, value)?;
            self.template[operand.words()]
                .iter_mut()
                .zip(words)
                .for_each(|(to, word)| *to = word);
        }
        self.values.insert(value, operand.clone());
        Ok(operand)
    }

    pub fn reg(&mut self, value: impl Into<Value>) -> Result<Reg, Stop> {
        Ok(self.operand(value)?.reg)
    }

    pub fn flags(&self) -> Flags {
        if self.program.strict {
            self.func.flags(self.inst)
        } else {
            Flags::empty()
        }
    }

    fn meter(&mut self, price: Price) -> Meter {
        let (func, inst) = (self.func, self.inst);
        let address = func
            .accessed_address(inst)
            .or_else(|| func.call(self.ctx, inst)?.args.first().copied());
        let mut reg = |value: Value| self.reg(value).unwrap_or(0);
        let operands = func.operands(inst).iter().map(|&operand| reg(operand)).collect();
        Meter {
            price,
            op: func.op(inst),
            operands,
            result: reg(inst.into()),
            address: address.map_or(0, reg),
        }
    }

    /// Adds the edges out of the present block, in the order of its successors, and gives the number of the first.
    pub fn edges(&mut self) -> Result<u32, Stop> {
        let (func, first) = (self.func, self.edges.len() as u32);
        let from = func.block_of(self.inst);
        for index in 0..func.succs(from).len() {
            let (target, position) = func.edge_target(ir::Edge { from, index });
            let (mut edge, mut moves) = (
                Edge {
                    target: target.as_u32(),
                    ..Edge::default()
                },
                Vec::new(),
            );
            for phi in func.phis(target) {
                let (to, from) = (self.operand(phi)?, self.reg(func.operand(phi, position))?);
                moves.extend((0..to.shape.words).map(|word| (to.reg + word, from + word)));
                edge.phis += 1;
                edge.cost += self
                    .program
                    .platform
                    .as_ref()
                    .map_or(0, |platform| platform.price(self.ctx, func, phi).cost);
            }
            let is_phi_here = |value: Value| {
                value
                    .as_inst()
                    .is_some_and(|inst| func.op(inst) == Op::Phi && func.block_of(inst) == target)
            };
            if func.phis(target).any(|phi| is_phi_here(func.operand(phi, position))) {
                let spare = self.template.len() as Reg;
                self.template.resize(self.template.len() + moves.len(), Word::POISON);
                let saves = moves.iter().zip(spare..).map(|(&(_, from), spare)| (spare, from));
                moves = saves
                    .chain(moves.iter().zip(spare..).map(|(&(to, _), spare)| (to, spare)))
                    .collect();
            }
            self.edges.push(Edge {
                moves: moves.into(),
                ..edge
            });
        }
        Ok(first)
    }

    /// Applies an operation to each lane. An operand with a single lane serves them all.
    pub fn lane_wise(&mut self, kind: LaneKind, flags: Flags, to: &Operand, operands: &[Operand]) -> Result<(), Stop> {
        let op = operands
            .first()
            .and_then(|first| LaneOp::new(self.ctx, kind, flags, first.shape.ty, to.shape.ty));
        let Some(op) = op else {
            return unsupported("this operation on an aggregate");
        };
        for lane in 0..to.shape.lanes.len() {
            let operands: smallvec::SmallVec<_> = operands.iter().map(|operand| lane_of(operand, lane)).collect();
            self.scalar(op, lane_of(to, lane).0, operands);
        }
        Ok(())
    }

    pub fn scalar(&mut self, op: LaneOp, to: Reg, operands: smallvec::SmallVec<[(Reg, u32); 3]>) {
        let is_small = op.widest() <= 64 && !op.from.is_float() && !op.to.is_float();
        let (flags, width) = (op.flags, op.from_width as u8);
        self.emit(match (op.kind, &operands[..]) {
            (_, &[(from, words)]) if keeps_bits(&op) => Step::Copy { to, from, words },
            (LaneKind::Binary(op), &[(left, _), (right, _)]) if is_small => Step::Binary {
                op,
                flags,
                width,
                to,
                left,
                right,
            },
            (LaneKind::ICmp(predicate), &[(left, _), (right, _)]) if is_small => Step::Compare {
                predicate,
                flags,
                width,
                to,
                left,
                right,
            },
            (LaneKind::Cast(cast), &[(from, _)]) if is_small => Step::Resize {
                op: cast,
                flags,
                from_width: width,
                width: op.to_width as u8,
                to,
                from,
            },
            _ => Step::Other(Box::new(OtherStep::Compute { op, to, operands })),
        });
    }

    pub fn select(&mut self, to: &Operand, condition: &Operand, if_true: Reg, if_false: Reg) {
        for (index, lane) in to.shape.lanes.iter().enumerate() {
            let condition = lane_of(condition, index).0;
            for word in lane.words().map(|word| word as Reg) {
                self.emit(Step::Select {
                    to: to.reg + word,
                    condition,
                    if_true: if_true + word,
                    if_false: if_false + word,
                });
            }
        }
    }

    /// A load into `value`, or a store from it.
    pub fn transfer(&mut self, value: &Operand, address: Reg, align: Align, access: ModRef) -> Result<(), Stop> {
        let shape = &value.shape;
        let align = if self.program.strict {
            align
        } else {
            Align::of_offset(shape.size).min(Align::of_offset(8))
        };
        match shape.lanes[..] {
            _ if shape.packed => {
                let bits = self
                    .ctx
                    .bit_size(shape.ty)
                    .filter(|&bits| shape.ty.is_vector() && bits <= Type::MAX_INT_WIDTH.into());
                let Some(bits) = bits else {
                    return unsupported("an access to an aggregate with a vector of bits");
                };
                let whole = self.temporary(Type::int(bits as u32))?;
                if access.writes() {
                    self.other(OtherStep::Bitcast {
                        to: whole.clone(),
                        from: value.clone(),
                    });
                }
                self.transfer(&whole, address, align, access)?;
                if access.reads() {
                    self.other(OtherStep::Bitcast {
                        to: value.clone(),
                        from: whole,
                    });
                }
            }
            [lane] if shape.ty.is_scalar() && lane.width <= 64 => self.emit(match access.writes() {
                true => Step::Store {
                    from: value.reg,
                    address,
                    width: lane.width as u8,
                    align,
                },
                false => Step::Load {
                    to: value.reg,
                    address,
                    width: lane.width as u8,
                    align,
                },
            }),
            _ => self.other(OtherStep::Transfer {
                value: value.clone(),
                address,
                align,
                access,
            }),
        }
        Ok(())
    }

    pub fn watch(&mut self, address: Reg, ty: Type, writes: bool, volatile: bool) {
        let (metadata, loads_pointer) = (self.func.metadata(self.inst), ty.is_ptr() && !writes);
        if self.program.watching && (volatile || loads_pointer || metadata != MdSet::EMPTY) {
            let size = self.ctx.store_size(ty).unwrap_or(0);
            self.other(OtherStep::Watch(Watch {
                address,
                size,
                writes,
                volatile,
                loads_pointer,
                metadata,
            }));
        }
    }

    pub fn enforce_metadata(&mut self, value: &Operand) {
        if let Some(promise) =
            Promise::of_metadata(self.ctx, self.func.metadata(self.inst)).filter(|_| self.program.strict)
        {
            self.other(OtherStep::Enforce(value.clone(), promise));
        }
    }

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
        let (ctx, func, inst) = (self.ctx, self.func, self.inst);
        let (op, values, flags) = (func.op(inst), func.operands(inst), self.flags());
        let result = self.operand(inst)?;
        if let Some(call) = func.call(ctx, inst) {
            return self.call(call, result);
        }
        let operands = values
            .iter()
            .map(|&value| self.operand(value))
            .collect::<Result<Vec<_>, _>>()?;
        let (to, words) = (result.reg, result.shape.words);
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
                        base: lane_of(base, lane).0,
                        index: lane_of(index, lane).0,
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
                self.watch(address.reg, result.shape.ty, false, access.volatile);
                self.transfer(&result, address.reg, access.align, ModRef::READ)?;
                self.enforce_metadata(&result);
            }
            (Op::Store(access), [value, address]) => {
                self.watch(address.reg, value.shape.ty, true, access.volatile);
                self.transfer(value, address.reg, access.align, ModRef::WRITE)?;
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
            (Op::ShuffleVector, [first, second, _]) => {
                let (lanes, poison) = (
                    first.shape.lanes.len(),
                    self.reg(ctx.poison(ctx.scalar_type(result.shape.ty)))?,
                );
                for lane in 0..result.shape.lanes.len() {
                    let from = match ctx
                        .constant_member(values[2], lane as u64)
                        .and_then(|index| ctx.as_u64(index))
                    {
                        Some(index) => {
                            lane_of(
                                if (index as usize) < lanes { first } else { second },
                                index as usize % lanes,
                            )
                            .0
                        }
                        None => poison,
                    };
                    let (to, words) = lane_of(&result, lane);
                    self.copy(to, from, words);
                }
            }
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
            (Op::Return, []) => self.emit(Step::Return { from: 0, words: 0 }),
            (Op::Return, [value]) => self.emit(Step::Return {
                from: value.reg,
                words: value.shape.words,
            }),
            (Op::Resume, [exception]) => self.emit(Step::Resume {
                exception: exception.reg,
            }),
            (Op::Jump, _) => self.edges().map(|edge| self.emit(Step::Jump { edge }))?,
            (Op::Branch, [condition]) => self.edges().map(|edge| {
                self.emit(Step::Branch {
                    condition: condition.reg,
                    edge,
                })
            })?,
            (Op::Switch, [value, cases @ ..]) => {
                let default = self.edges()?;
                let mut cases: Vec<_> = cases.iter().zip(default + 1..).collect();
                cases.sort_by(|a, b| order(&self.template[a.0.words()], &self.template[b.0.words()]));
                let cases = cases.into_iter().map(|(case, edge)| (case.reg, edge)).collect();
                self.other(OtherStep::Switch {
                    value: value.clone(),
                    cases,
                    default,
                });
            }
            (Op::IndirectBr, [address]) => {
                let edges = func
                    .succs(func.block_of(inst))
                    .iter()
                    .map(|&block| block_address(block))
                    .zip(self.edges()?..);
                self.other(OtherStep::IndirectBr {
                    address: address.reg,
                    edges: edges.collect(),
                });
            }
            (Op::Unreachable, _) => return Err(Stop::Undefined("`unreachable` is reached".into())),
            _ => return unsupported("this instruction"),
        }
        Ok(())
    }
}

/// The register and the number of words of one lane. A scalar is the same in every lane.
pub(super) fn lane_of(operand: &Operand, lane: usize) -> (Reg, u32) {
    let lanes = &operand.shape.lanes;
    lanes
        .get(lane)
        .or(lanes.first())
        .map_or((0, 1), |lane| (operand.reg + lane.first_word, words_for(lane.width)))
}

/// Some fixed order on numbers of one width.
pub(super) fn order(a: &[Word], b: &[Word]) -> std::cmp::Ordering {
    a.iter().map(|word| word.bits).cmp(b.iter().map(|word| word.bits))
}
