//! An estimate of the back end's spills, for pricing. It spills a whole register's values, and which values share one
//! depends on its colouring; this spills one value at a time, each to a slot of its own.

use cranelift_entity::SecondaryMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::copies::set_incoming;
use super::storage::{is_move, new_frame, register_holding};
use crate::analysis::Analyses;
use crate::analysis::liveness::Liveness;
use crate::analysis::loops::LoopInfo;
use crate::ir::{Align, Block, Context, Cursor, Flags, Function, Inst, Op, Position};
use crate::target::RegisterClass;
use crate::target::swpp::{REGISTERS, WORD_BYTES};

/// The most values that are spilled in one function.
const MAX_SPILLS: usize = 256;
/// How many times dearer the back end takes an access in a loop to be.
const LOOP_WEIGHT: usize = 100;

/// Moves values to the frame until those that are left fit into the registers.
pub fn spill(func: &mut Function, analyses: &Analyses<'_>) {
    let ctx = analyses.ctx;
    let mut frame = func
        .insts(func.entry())
        .find(|&inst| matches!(func.op(inst), Op::Alloca { .. }));
    let mut spilled = SecondaryMap::<Inst, bool>::new();
    for _ in 0..MAX_SPILLS {
        let Some(victim) = choose(func, analyses, &spilled) else {
            return;
        };
        let offset = frame.and_then(|frame| func.slot_size(ctx, frame)).unwrap_or_default();
        let grown = new_frame(ctx, func, offset + WORD_BYTES);
        if let Some(old) = frame.replace(grown) {
            func.replace(old, grown);
        }
        spilled[victim] = true;
        for reload in keep_in_frame(ctx, func, victim, grown, offset) {
            spilled[reload] = true;
        }
    }
}

/// The value that is cheapest to spill where the most are live, if they are too many.
fn choose(func: &Function, analyses: &Analyses<'_>, spilled: &SecondaryMap<Inst, bool>) -> Option<Inst> {
    let liveness = analyses.get::<Liveness>(func);
    let loops = analyses.get::<LoopInfo>(func);
    let block = func
        .blocks()
        .max_by_key(|&block| liveness.pressure(block, RegisterClass::General))?;
    let in_registers = peak(func, &liveness, block);
    if in_registers.len() <= REGISTERS as usize {
        return None;
    }
    let weight = |inst: Inst| {
        if loops.loop_of(func.block_of(inst)).is_some() {
            LOOP_WEIGHT
        } else {
            1
        }
    };
    // A short life shares its register with many others, so spilling that register is dear.
    let places: FxHashMap<Inst, usize> = func.insts(block).zip(0..).collect();
    let price = |&inst: &Inst| {
        let last_use = func.users(inst).filter_map(|user| places.get(&user).copied()).max();
        let end = last_use
            .filter(|_| !liveness.is_live_out(block, inst.into()))
            .unwrap_or(places.len());
        let life = end
            .saturating_sub(places.get(&inst).copied().unwrap_or_default())
            .max(1);
        let accesses = weight(inst) + func.users(inst).map(weight).sum::<usize>();
        (accesses * places.len() / life, inst)
    };
    in_registers
        .into_iter()
        .filter(|&inst| !spilled[inst])
        .min_by_key(price)
}

/// The instructions whose results fill registers where a block has the most of them.
fn peak(func: &Function, liveness: &Liveness, block: Block) -> Vec<Inst> {
    let holder = |&value: &_| register_holding(func, liveness, value);
    let mut live: FxHashSet<Inst> = liveness.live_out(block).iter().filter_map(holder).collect();
    let mut most = Vec::from_iter(live.iter().copied());
    for inst in func
        .insts_rev(block)
        .filter(|&inst| func.op(inst) != Op::Phi && !is_move(func.op(inst)))
    {
        live.remove(&inst);
        live.extend(func.operands(inst).iter().filter_map(holder));
        if live.len() > most.len() {
            most = live.iter().copied().collect();
        }
    }
    most
}

/// Stores `victim` at `offset` in the frame and loads it before each use. Gives the loads.
fn keep_in_frame(ctx: &Context, func: &mut Function, victim: Inst, frame: Inst, offset: u64) -> Vec<Inst> {
    let ty = func.ty(victim);
    let sites: Vec<_> = func.uses(victim).collect();
    let align = Align::of_offset(WORD_BYTES);
    let slot = |c: &mut Cursor<'_>| c.ptr_offset(frame.into(), offset as i64, Flags::empty());
    let mut c = Cursor::new(func, ctx, Position::After(victim));
    let address = slot(&mut c);
    c.store(victim.into(), address, align);
    let mut reloads = Vec::new();
    for site in sites {
        let block = c.func.block_of_use(site);
        let is_phi = c.func.op(site.user) == Op::Phi;
        c.position = if is_phi {
            Position::End(block)
        } else {
            Position::Before(site.user)
        };
        let address = slot(&mut c);
        let reload = c.load(ty, address, align);
        if is_phi {
            set_incoming(c.func, site.user, block, reload.into());
        } else {
            c.func.set_operand(site.user, site.index, reload.into());
        }
        reloads.push(reload);
    }
    reloads
}
