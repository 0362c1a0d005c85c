//! The main loop: runs the steps of one frame until it calls or returns.

use std::rc::Rc;

use smallvec::SmallVec;

use super::code::{Code, Operand, OtherStep, Site, Step, Watch};
use super::compute::{bitcast, freeze, select};
use super::error::{Stop, undefined};
use super::frame::Frame;
use super::loans::ADDRESS_ONLY;
use super::memory::Memory;
use super::object::Origin;
use super::state::State;
use super::word::{ARBITRARY, Byte, POISON, Reg, VARYING, Word, order};
use crate::ir::eval::{LaneKind, LaneOp, int};
use crate::ir::{Context, Flags, Type};

/// Why a frame has paused. Its `pc` stays on the step that says so.
pub(super) enum Pause {
    Call(Rc<Site>),
    Return { from: Reg, words: u32 },
    Watch(Watch),
    Resume(Word),
}

impl State {
    /// Runs `frame` until it pauses. With `PRICED`, each step is charged, and `ready` says when each register is.
    ///
    /// Each common step has a quick path for operands that are plain numbers, and leaves the rest to `compute_word`.
    pub fn run_frame<const PRICED: bool>(&mut self, ctx: &Context, frame: &mut Frame) -> Result<Pause, Stop> {
        let Frame {
            code,
            regs,
            ready,
            pc,
            varargs,
            depth,
            ..
        } = frame;
        let code: &Code = code;
        let regs: &mut [Word] = regs;
        let ready: &mut [u64] = if PRICED { ready } else { &mut [] };
        macro_rules! reg {
            ($reg:expr) => {
                regs[$reg as usize]
            };
        }
        loop {
            let line = &code.lines[*pc];
            self.counts.instructions += u64::from(line.is_first);
            if PRICED && let Some(meter) = &code.meters[*pc] {
                meter.charge(&mut self.counts, &self.memory, regs, ready);
            }
            match line.step {
                Step::Nothing => {}
                Step::Copy { to, from, words: 1 } => reg!(to) = reg!(from),
                Step::Copy { to, from, words } => regs.copy_within(from as usize..(from + words) as usize, to as usize),
                Step::Binary {
                    op,
                    flags,
                    width,
                    to,
                    left,
                    right,
                } => {
                    let a = reg!(left);
                    let b = reg!(right);
                    reg!(to) = match int::binary(op, flags, width.into(), &a.bits, &b.bits) {
                        Ok(bits) if a.is_plain() && b.is_plain() => Word::new(bits),
                        _ => self.compute_word(LaneKind::Binary(op), flags, width, width, &[&[a], &[b]])?,
                    };
                }
                Step::Compare {
                    predicate,
                    flags,
                    width,
                    to,
                    left,
                    right,
                } => {
                    let a = reg!(left);
                    let b = reg!(right);
                    // Otherwise the outcome may depend on where objects lie.
                    let is_fixed = a.is_certain()
                        && b.is_certain()
                        && (a.object() == b.object() || b.bits == 0 && predicate.is_equality());
                    reg!(to) = match int::compare(predicate, flags, width.into(), &a.bits, &b.bits) {
                        Ok(holds) if is_fixed => Word::new(holds.into()),
                        _ => self.compute_word(LaneKind::ICmp(predicate), flags, width, 1, &[&[a], &[b]])?,
                    };
                }
                Step::Resize {
                    op,
                    flags,
                    from_width,
                    width,
                    to,
                    from,
                } => {
                    let a = reg!(from);
                    reg!(to) = match int::resize(op, flags, from_width.into(), width.into(), &a.bits) {
                        Ok(bits) if a.is_plain() => Word::new(bits),
                        _ => self.compute_word(LaneKind::Cast(op), flags, from_width, width, &[&[a]])?,
                    };
                }
                Step::Offset {
                    stride,
                    to,
                    base,
                    index,
                } => reg!(to) = self.memory.offset_pointer(stride, reg!(base), reg!(index)),
                Step::Select {
                    to,
                    condition,
                    if_true,
                    if_false,
                } => {
                    let condition = reg!(condition);
                    reg!(to) = if condition.is_plain() {
                        reg!(if condition.bits != 0 { if_true } else { if_false })
                    } else {
                        // The other choice might have been poison, or another pointer.
                        self.memory.depends_on_choice |=
                            condition.is_arbitrary() && !(reg!(if_true).is_plain() && reg!(if_false).is_plain());
                        select(condition, reg!(if_true), reg!(if_false))
                    };
                }
                Step::Load {
                    to,
                    address,
                    width,
                    align,
                } => {
                    self.counts.loads += 1;
                    let address = reg!(address);
                    let memory = &mut self.memory;
                    memory.check_alignment(address, align.bytes())?;
                    // A constant width lets the compiler unroll the loops over the bytes.
                    reg!(to) = match width {
                        8 => memory.load(address, 8),
                        32 => memory.load(address, 32),
                        64 => memory.load(address, 64),
                        _ => memory.load(address, width.into()),
                    }?;
                }
                Step::Store {
                    from,
                    address,
                    width,
                    align,
                } => {
                    self.counts.stores += 1;
                    let address = reg!(address);
                    let memory = &mut self.memory;
                    memory.check_alignment(address, align.bytes())?;
                    match width {
                        32 => memory.store(address, 32, reg!(from)),
                        64 => memory.store(address, 64, reg!(from)),
                        _ => memory.store(address, width.into(), reg!(from)),
                    }?;
                }
                Step::Lifetime { slot, ends } => self.memory.set_dormant(reg!(slot), ends),
                Step::Jump { edge } => {
                    *pc = self.follow(code, edge, regs, ready)?;
                    continue;
                }
                Step::Branch { condition, edge } => {
                    self.counts.branches += 1;
                    let is_false = self.memory.decide(reg!(condition), "the condition of a branch")? == 0;
                    *pc = self.follow(code, edge + u32::from(is_false), regs, ready)?;
                    continue;
                }
                Step::SkipUnless { condition, steps } => {
                    if self.memory.decide(reg!(condition), "a lane of a mask")? == 0 {
                        *pc += steps as usize;
                    }
                }
                Step::Watch(ref watch) => return Ok(Pause::Watch(**watch)),
                Step::Call(ref site) => return Ok(Pause::Call(site.clone())),
                Step::Return { from, words } => return Ok(Pause::Return { from, words }),
                Step::Resume { exception } => return Ok(Pause::Resume(reg!(exception))),
                Step::Other(ref step) => {
                    if let Some(edge) = self.other_step(ctx, step, regs, *varargs, *depth)? {
                        *pc = self.follow(code, edge, regs, ready)?;
                        continue;
                    }
                }
            }
            *pc += 1;
        }
    }

    #[cold]
    fn compute_word(&mut self, kind: LaneKind, flags: Flags, from: u8, to: u8, args: &[&[Word]]) -> Result<Word, Stop> {
        let from_width = from.into();
        let to_width = to.into();
        let op = LaneOp {
            kind,
            flags,
            from: Type::int(from_width),
            to: Type::int(to_width),
            from_width,
            to_width,
        };
        Ok(self.memory.compute(&op, args)?[0])
    }

    /// Runs one of the less common steps, and gives the edge that it takes, if any.
    #[inline(never)]
    fn other_step(
        &mut self,
        ctx: &Context,
        step: &OtherStep,
        regs: &mut [Word],
        varargs: Word,
        depth: usize,
    ) -> Result<Option<u32>, Stop> {
        let memory = &mut self.memory;
        match *step {
            OtherStep::Compute {
                ref op,
                to,
                ref operands,
            } => {
                let args: SmallVec<[_; 3]> = operands
                    .iter()
                    .map(|lane| &regs[lane.reg as usize..][..lane.words as usize])
                    .collect();
                let words = memory.compute(op, &args)?;
                drop(args);
                regs[to as usize..][..words.len()].copy_from_slice(&words);
            }
            OtherStep::Freeze(ref value) => {
                for lane in &value.shape.lanes {
                    let words = &mut regs[value.words()][lane.words()];
                    memory.has_frozen |= freeze(words, lane.width, memory.frozen_bits);
                }
            }
            OtherStep::Bitcast { ref to, ref from } => {
                let words = bitcast(&from.shape, &regs[from.words()], &to.shape, memory.big_endian);
                regs[to.words()].copy_from_slice(&words);
            }
            OtherStep::Lane {
                ref vector,
                lane,
                ref index,
                inserts,
            } => memory.move_lane(regs, vector, lane, index, inserts),
            OtherStep::Alloca {
                to,
                count,
                size,
                align,
                dormant,
            } => {
                let size = size.saturating_mul(memory.decide(regs[count as usize], "the size of a stack slot")?);
                let slot = memory.allocate(Origin::Stack, size, align.bytes(), Byte::UNDEF)?;
                if dormant {
                    memory.set_dormant(slot, true);
                }
                regs[to as usize] = slot;
            }
            OtherStep::Transfer {
                ref value,
                address,
                align,
                access,
            } => {
                if access.writes() {
                    self.counts.stores += 1;
                } else {
                    self.counts.loads += 1;
                }
                memory.check_alignment(regs[address as usize], align.bytes())?;
                memory.transfer(regs[address as usize], &value.shape, &mut regs[value.words()], access)?;
            }
            OtherStep::MaskPointer { to, pointer, mask } => {
                regs[to as usize] = memory.mask_pointer(regs[pointer as usize], regs[mask as usize]);
            }
            OtherStep::Enforce(ref value, ref promise) => {
                promise.enforce(memory, &value.shape, &mut regs[value.words()])?
            }
            OtherStep::Require(condition, what) => {
                if memory.decide(regs[condition as usize], what)? == 0 {
                    return undefined(format_args!("{what} is false"));
                }
            }
            OtherStep::Switch {
                ref value,
                ref cases,
                default,
            } => {
                self.counts.branches += 1;
                let words = &regs[value.words()];
                for &word in words {
                    memory.decide_number(word, "the value of a switch")?;
                }
                let found = cases.binary_search_by(|case| order(&regs[case.value as usize..][..words.len()], words));
                return Ok(Some(found.map_or(default, |index| cases[index].edge)));
            }
            OtherStep::IndirectBr { address, ref targets } => {
                let address = regs[address as usize];
                return match targets.iter().find(|target| target.address == address.bits) {
                    Some(target) if address.is_defined() => Ok(Some(target.edge)),
                    _ => undefined("`indirectbr` to an address that is not among its targets"),
                };
            }
            OtherStep::StartArguments { list } => self.list_layout.start(memory, regs[list as usize], varargs)?,
            OtherStep::NextArgument { to, list, ty } => {
                regs[to as usize] = self.list_layout.next(ctx, memory, regs[list as usize], ty)?
            }
            OtherStep::Retype { address, size, tag } => memory.retype(regs[address as usize], size, tag),
            OtherStep::CheckType {
                address,
                ref value,
                tag,
            } => {
                if !memory.has_type(regs[address as usize], value.shape.size, tag) {
                    // Passes may take the clash to be undefined, and so merge this load with others.
                    memory.depends_on_choice = true;
                    regs[value.words()].fill(Word::POISON);
                }
            }
            OtherStep::DeclareScope(scope) => memory.scopes.declare(depth, scope),
            OtherStep::ScopedAccess {
                ref claim,
                address,
                size,
                writes,
            } => {
                memory
                    .scopes
                    .access(depth, claim, regs[address as usize].bits, size, writes)?;
            }
            OtherStep::KeepOnlyAddress { to, pointer } => {
                let pointer = regs[pointer as usize];
                regs[to as usize] = if pointer.object() == 0 {
                    pointer
                } else {
                    pointer.with_loan(ADDRESS_ONLY)
                };
            }
            OtherStep::MarkVolatile { address } => {
                let number = memory.find(regs[address as usize]);
                memory.objects[number].is_volatile = true;
            }
            OtherStep::Denormals { ref value, handling } => handling.apply(&value.shape, &mut regs[value.words()]),
            OtherStep::Unmodelled => memory.depends_on_choice = true,
            OtherStep::Fail(ref stop) => return Err(stop.clone()),
        }
        Ok(None)
    }
}

impl Memory {
    /// Copies the lane of `vector` at `index` out to the register `scalar`, or in from it. A bad index gives poison.
    fn move_lane(&mut self, regs: &mut [Word], vector: &Operand, scalar: Reg, index: &Operand, inserts: bool) {
        let index = &regs[index.words()];
        self.depends_on_choice |= index.iter().any(|word| word.is_arbitrary());
        let is_valid = index.iter().all(|word| word.is_defined()) && index[1..].iter().all(|word| word.bits == 0);
        let lanes = &vector.shape.lanes;
        let words = lanes.first().map_or(0, |lane| lane.words().len());
        let scalar = scalar as usize..scalar as usize + words;
        let Some(lane) = lanes.get(index[0].bits as usize).filter(|_| is_valid) else {
            let result = if inserts { vector.words() } else { scalar };
            return regs[result].fill(Word::POISON);
        };
        let lane = (vector.reg + lane.first_word) as usize;
        if inserts {
            regs.copy_within(scalar, lane);
        } else {
            regs.copy_within(lane..lane + words, scalar.start);
        }
    }

    /// `llvm.ptrmask`. Which bits it clears is arbitrary if the object might have lain elsewhere.
    fn mask_pointer(&self, pointer: Word, mask: Word) -> Word {
        let bits = pointer.bits & mask.bits;
        let undef = pointer.undef | mask.undef;
        let mut marks = pointer.marks | (mask.marks & (POISON | VARYING));
        if bits != pointer.bits && self.may_move(pointer) {
            marks |= ARBITRARY;
        }
        Word {
            bits: bits & !undef,
            undef,
            marks,
        }
    }
}
