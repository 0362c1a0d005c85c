//! What decoding keeps for one function, and the steps that many kinds of instruction share.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::code::{Edge, LaneRegs, Line, Move, Operand, OtherStep, Step};
use super::cost::{Meter, Price};
use super::error::{Stop, unsupported};
use super::floats::Denormal;
use super::memory::Memory;
use super::program::{Program, keeps_bits};
use super::promise::Promise;
use super::scopes::ScopeClaim;
use super::word::{Reg, Word, words_for};
use crate::ir::eval::{LaneKind, LaneOp};
use crate::ir::{self, Align, Context, Flags, Function, Inst, Md, MdKind, MdSet, ModRef, Op, Type, Value};

pub(super) struct Decoder<'d, 'a> {
    pub program: &'d mut Program<'a>,
    pub memory: &'d mut Memory,
    pub ctx: &'a Context,
    pub func: &'a Function,
    pub inst: Inst,
    pub template: Vec<Word>,
    values: FxHashMap<Value, Operand>,
    claims: FxHashMap<MdSet, Option<Rc<ScopeClaim>>>,
    pub lines: Vec<Line>,
    /// Until all blocks are placed, an edge's target is its block's index.
    pub edges: Vec<Edge>,
}

impl<'d, 'a> Decoder<'d, 'a> {
    pub fn new(program: &'d mut Program<'a>, memory: &'d mut Memory, func: &'a Function) -> Self {
        Self {
            ctx: program.ctx,
            program,
            memory,
            func,
            inst: func.terminator(func.entry()),
            template: vec![Word::default()],
            values: FxHashMap::default(),
            claims: FxHashMap::default(),
            lines: Vec::new(),
            edges: Vec::new(),
        }
    }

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
            for (register, word) in self.template[operand.words()].iter_mut().zip(words) {
                *register = word;
            }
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

    pub fn meter(&mut self, price: Price) -> Meter {
        let func = self.func;
        let inst = self.inst;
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
        let first = self.edges.len() as u32;
        let from = self.func.block_of(self.inst);
        for index in 0..self.func.succs(from).len() {
            let edge = self.edge(ir::Edge { from, index })?;
            self.edges.push(edge);
        }
        Ok(first)
    }

    fn edge(&mut self, edge: ir::Edge) -> Result<Edge, Stop> {
        let func = self.func;
        let (target, position) = func.edge_target(edge);
        let mut moves = Vec::new();
        let mut cost = 0;
        let mut reads_own_phi = false;
        for phi in func.phis(target) {
            let incoming = func.operand(phi, position);
            let to = self.operand(phi)?;
            let from = self.reg(incoming)?;
            moves.extend((0..to.shape.words).map(|word| Move {
                to: to.reg + word,
                from: from + word,
            }));
            reads_own_phi |= incoming
                .as_inst()
                .is_some_and(|inst| func.op(inst) == Op::Phi && func.block_of(inst) == target);
            if let Some(platform) = &self.program.platform {
                cost += platform.price(self.ctx, func, phi).cost;
            }
        }
        if reads_own_phi {
            moves = self.through_spares(&moves);
        }
        Ok(Edge {
            target: target.as_u32(),
            moves: moves.into(),
            phis: func.phis(target).count() as u32,
            cost,
        })
    }

    /// Moves that act as if `moves` all ran at once: first to spare registers, and then from them.
    fn through_spares(&mut self, moves: &[Move]) -> Vec<Move> {
        let spares = self.template.len() as Reg..;
        self.template.resize(self.template.len() + moves.len(), Word::POISON);
        let saves = moves
            .iter()
            .zip(spares.clone())
            .map(|(step, to)| Move { to, from: step.from });
        let restores = moves.iter().zip(spares).map(|(step, from)| Move { to: step.to, from });
        saves.chain(restores).collect()
    }

    /// Applies an operation to each lane. An operand with a single lane serves them all.
    pub fn lane_wise(&mut self, kind: LaneKind, flags: Flags, to: &Operand, operands: &[Operand]) -> Result<(), Stop> {
        let op = operands
            .first()
            .and_then(|first| LaneOp::new(self.ctx, kind, flags, first.shape.ty, to.shape.ty));
        let Some(op) = op else {
            return unsupported("this operation on an aggregate");
        };
        let mut operands = operands.to_vec();
        let denormals = Denormal::in_function(self.func.attrs(self.ctx), kind, op.from);
        if let Some(handling) = denormals {
            for operand in &mut operands {
                let value = self.temporary(operand.shape.ty)?;
                self.copy(value.reg, operand.reg, value.shape.words);
                *operand = value.clone();
                self.other(OtherStep::Denormals { value, handling });
            }
        }
        for lane in 0..to.shape.lanes.len() {
            let operands: SmallVec<_> = operands.iter().map(|operand| lane_of(operand, lane)).collect();
            self.scalar(op, lane_of(to, lane).reg, operands);
        }
        if denormals.is_some() {
            self.other(OtherStep::Denormals {
                value: to.clone(),
                handling: Denormal::MayBeFlushed,
            });
        }
        Ok(())
    }

    pub fn scalar(&mut self, op: LaneOp, to: Reg, operands: SmallVec<[LaneRegs; 3]>) {
        let is_small = op.widest() <= 64 && !op.from.is_float() && !op.to.is_float();
        let flags = op.flags;
        let width = op.from_width as u8;
        let regs: SmallVec<[Reg; 3]> = operands.iter().map(|lane| lane.reg).collect();
        self.emit(match (op.kind, &regs[..]) {
            (_, &[from]) if keeps_bits(&op) => Step::Copy {
                to,
                from,
                words: operands[0].words,
            },
            (LaneKind::Binary(op), &[left, right]) if is_small => Step::Binary {
                op,
                flags,
                width,
                to,
                left,
                right,
            },
            (LaneKind::ICmp(predicate), &[left, right]) if is_small => Step::Compare {
                predicate,
                flags,
                width,
                to,
                left,
                right,
            },
            (LaneKind::Cast(cast), &[from]) if is_small => Step::Resize {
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
            let condition = lane_of(condition, index).reg;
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
            [lane] if shape.ty.is_scalar() && lane.width <= 64 => self.emit(if access.writes() {
                Step::Store {
                    from: value.reg,
                    address,
                    width: lane.width as u8,
                    align,
                }
            } else {
                Step::Load {
                    to: value.reg,
                    address,
                    width: lane.width as u8,
                    align,
                }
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

    pub fn attachment(&self, kind: MdKind) -> Option<Md> {
        self.ctx.attachment(self.func.metadata(self.inst), kind)
    }

    /// What the present instruction's alias scopes promise.
    pub fn scope_claim(&mut self) -> Option<Rc<ScopeClaim>> {
        let set = self.func.metadata(self.inst);
        let claim = self
            .claims
            .entry(set)
            .or_insert_with(|| ScopeClaim::read(self.ctx, set).map(Rc::new));
        claim.clone().filter(|_| self.program.strict)
    }

    /// Starts steps that run only if `condition` holds. The result is for [`Self::end_conditional`].
    pub fn begin_conditional(&mut self, condition: Reg) -> usize {
        self.emit(Step::SkipUnless { condition, steps: 0 });
        self.lines.len()
    }

    pub fn end_conditional(&mut self, first: usize) {
        let count = self.lines.len() - first;
        if let Step::SkipUnless { steps, .. } = &mut self.lines[first - 1].step {
            *steps = count as u32;
        }
    }

    pub fn enforce_metadata(&mut self, value: &Operand) {
        if let Some(promise) =
            Promise::of_metadata(self.ctx, self.func.metadata(self.inst)).filter(|_| self.program.strict)
        {
            self.other(OtherStep::Enforce(value.clone(), promise));
        }
    }

    /// The first and second members of a pair of these types.
    pub fn halves(&mut self, pair: &Operand) -> Result<[Operand; 2], Stop> {
        let [first, second] = [0, 1].map(|index| {
            self.program
                .shape(self.ctx.member_type(pair.shape.ty, index).unwrap_or(Type::VOID))
        });
        let first = first?;
        let second = second?;
        Ok([
            Operand {
                reg: pair.reg,
                shape: first.clone(),
            },
            Operand {
                reg: pair.reg + first.words,
                shape: second,
            },
        ])
    }
}

/// One lane of an operand. A scalar is the same in every lane.
pub(super) fn lane_of(operand: &Operand, lane: usize) -> LaneRegs {
    let lanes = &operand.shape.lanes;
    match lanes.get(lane).or(lanes.first()) {
        Some(lane) => LaneRegs {
            reg: operand.reg + lane.first_word,
            words: words_for(lane.width),
        },
        None => LaneRegs { reg: 0, words: 1 },
    }
}
