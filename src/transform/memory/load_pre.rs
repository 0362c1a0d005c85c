//! `load-pre`: replaces a load after a join by a phi of the values that are known on the ways in.
//!
//! ```text
//! then:  store i32 %x, ptr %p             then:  store i32 %x, ptr %p
//! else:  call void @f()             =>    else:  call void @f()
//! join:  %v = load i32, ptr %p                   %w = load i32, ptr %p
//!                                         join:  %v = phi i32 [ %x, %then ], [ %w, %else ]
//! ```
//!
//! From the join it searches back along each edge for an earlier load or store of the same address, translating the
//! address through phis, until something may write it. One edge may lack the value: it gets the load, provided that
//! the load was sure to follow, so no path runs more loads than before. At a loop's header that edge is the one from
//! outside, and the value is then carried from one iteration to the next.
//!
//! Only loads whose address is accessed elsewhere, or depends on a phi, start a search, and each search has a budget.

use std::ops::Range;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::analysis::address::base_and_offset;
use crate::analysis::alias::{AliasAnalysis, Location};
use crate::analysis::memory_insts::MemoryInsts;
use crate::analysis::motion::{always_continues, is_safe_to_speculate};
use crate::ir::{Block, Context, Cursor, DomTree, Flags, Function, Inst, MdKind, Op, Position, Type, Value};
use crate::pass::{FunctionPass, PassContext};
use crate::transform::utils::dead::erase_if_dead;
use crate::transform::utils::ssa::SsaRepair;

/// The accesses and edges that the search for one load may look at.
const STEP_BUDGET: usize = 300;
/// The blocks that it may enter.
const BLOCK_BUDGET: usize = 48;

/// The pass. It counts loads that were `redundant` on every path, and `partial` ones that moved to one edge.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct LoadPre {}

impl FunctionPass for LoadPre {
    fn name(&self) -> &'static str {
        "load-pre"
    }

    fn run(&self, func: &mut Function, cx: &PassContext<'_>) {
        if func.block_count() < 3 {
            return;
        }
        let (accesses, alias, dom) = (
            cx.get::<MemoryInsts>(func),
            cx.get::<AliasAnalysis>(func),
            cx.get::<DomTree>(func),
        );
        let mut pass = Elimination::new(cx, func, &accesses, &alias, &dom);
        for &block in &dom.reverse_postorder()[1..] {
            for position in accesses.range(block) {
                pass.visit(func, position);
            }
        }
        for address in std::mem::take(&mut pass.unused) {
            erase_if_dead(cx.ctx, func, address);
        }
    }
}

/// A value of type `ty` at `base + index * scale + offset`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Place {
    base: Value,
    index: Option<(Value, u32)>,
    offset: i64,
    ty: Type,
}

impl Place {
    fn new(ctx: &Context, func: &Function, pointer: Value, ty: Type) -> Self {
        let (base, offset) = base_and_offset(ctx, func, pointer);
        match func.definition(base) {
            Some((Op::PtrAdd { scale }, &[base, index])) => Self {
                base,
                index: Some((index, scale)),
                offset,
                ty,
            },
            _ => Self {
                base,
                index: None,
                offset,
                ty,
            },
        }
    }

    fn variables(self) -> impl Iterator<Item = Inst> {
        self.base
            .as_inst()
            .into_iter()
            .chain(self.index.and_then(|index| index.0.as_inst()))
    }

    /// Whether the address is computed in `block`, so that it means nothing before it.
    fn is_made_in(self, func: &Function, block: Block) -> bool {
        self.variables()
            .any(|inst| func.block_of(inst) == block && func.op(inst) != Op::Phi)
    }

    /// The same place as the predecessor of `block` at `slot` names it.
    fn translate(self, ctx: &Context, func: &Function, block: Block, slot: usize) -> Self {
        let incoming = |value: Value| {
            value
                .as_inst()
                .filter(|&phi| func.block_of(phi) == block)
                .map_or(value, |phi| func.operand(phi, slot))
        };
        let (base, index) = (
            incoming(self.base),
            self.index.map(|(index, scale)| (incoming(index), scale)),
        );
        if index.is_some() || base == self.base {
            return Self { base, index, ..self };
        }
        let inner = Self::new(ctx, func, base, self.ty);
        Self {
            offset: inner.offset.wrapping_add(self.offset),
            ..inner
        }
    }
}

/// What going back through some accesses finds.
enum Found {
    Value(Value),
    Clobber,
    Nothing,
}

struct Elimination<'a> {
    cx: &'a PassContext<'a>,
    accesses: &'a MemoryInsts,
    alias: &'a AliasAnalysis,
    dom: &'a DomTree,
    /// The place of each plain load and store, by its position among the accesses.
    places: Vec<Option<Place>>,
    /// For each place, a pointer to it and how many accesses it has.
    known: FxHashMap<Place, (Value, u32)>,
    /// The values that earlier searches have made at the starts of blocks, so that loads share their phis.
    made: FxHashMap<(Block, Place), Value>,
    /// What stands for each load that has gone.
    replaced: FxHashMap<Value, Value>,
    /// Addresses that may have lost their last use. They stay until the end, as `known` may name them.
    unused: Vec<Value>,
    /// The blocks that the current search has entered from their ends, with the place and any value found there.
    visited: Vec<(Block, Place, Option<Value>)>,
    budget: usize,
}

impl<'a> Elimination<'a> {
    fn new(
        cx: &'a PassContext<'a>,
        func: &Function,
        accesses: &'a MemoryInsts,
        alias: &'a AliasAnalysis,
        dom: &'a DomTree,
    ) -> Self {
        let mut known: FxHashMap<Place, (Value, u32)> =
            FxHashMap::with_capacity_and_hasher(accesses.all().len(), Default::default());
        let place = |&inst: &Inst| {
            let (pointer, ty) = match func.op(inst) {
                Op::Load(access) if access.is_plain() => (func.operand(inst, 0), func.ty(inst)),
                Op::Store(access) if access.is_plain() => {
                    (func.operand(inst, 1), func.type_of(cx.ctx, func.operand(inst, 0)))
                }
                _ => return None,
            };
            let place = Place::new(cx.ctx, func, pointer, ty);
            known.entry(place).or_insert((pointer, 0)).1 += 1;
            Some(place)
        };
        let places = accesses.all().iter().map(place).collect();
        Self {
            cx,
            accesses,
            alias,
            dom,
            places,
            known,
            made: FxHashMap::default(),
            replaced: FxHashMap::default(),
            unused: Vec::new(),
            visited: Vec::new(),
            budget: 0,
        }
    }

    fn current(&self, value: Value) -> Value {
        std::iter::successors(Some(value), |value| self.replaced.get(value).copied())
            .last()
            .unwrap_or(value)
    }

    fn visit(&mut self, func: &mut Function, position: usize) -> Option<()> {
        let (ctx, load) = (self.cx.ctx, self.accesses.all()[position]);
        let first_known = self.places[position].filter(|_| matches!(func.op(load), Op::Load(_)))?;
        // The address may depend on a load that has just been replaced.
        let place = Place::new(ctx, func, func.operand(load, 0), first_known.ty);
        if place != first_known {
            self.places[position] = Some(place);
            self.known.entry(place).or_insert((func.operand(load, 0), 0)).1 += 1;
        }
        if self.known[&place].1 == 1 && place.variables().all(|inst| func.op(inst) != Op::Phi) {
            return None;
        }
        let location = Location::of(ctx, func, load)?;
        self.visited.clear();
        self.budget = STEP_BUDGET;

        let mut join = func.block_of(load);
        let (mut range, mut always_follows) = (self.accesses.range(join).start..position, true);
        loop {
            let passed = &self.accesses.all()[range.clone()];
            match self.scan(func, join, range, place, location) {
                Found::Value(value) => {
                    self.visited.push((join, place, Some(value)));
                    self.cx.count("redundant", 1);
                    self.replace(func, load, value);
                    return Some(());
                }
                Found::Nothing if !place.is_made_in(func, join) => {}
                _ => return None,
            }
            always_follows &= passed
                .iter()
                .all(|&inst| !func.contains(inst) || always_continues(ctx, func, inst));
            let Some(pred) = func.single_pred(join) else { break };
            self.budget = self
                .budget
                .checked_sub(1)
                .filter(|_| place.variables().all(|inst| func.block_of(inst) != join))?;
            always_follows &= func.succs(pred).len() == 1;
            (join, range) = (pred, self.accesses.range(pred));
        }

        let may_insert = always_follows || join == func.block_of(load) && self.is_speculatable_above(func, load, join);
        let mut lacking = None;
        for slot in 0..func.preds(join).len() {
            let visited = self.visited.len();
            if self.search(func, (join, place), slot, location).is_none() {
                self.visited.truncate(visited);
                if !may_insert || lacking.replace(slot).is_some() {
                    return None;
                }
            }
        }
        self.visited.iter().find(|entry| entry.2.is_some())?;
        let mut repair = SsaRepair::new(place.ty);
        if let Some(slot) = lacking {
            let (block, copy) = self.load_on_edge(func, load, place, join, slot)?;
            if !always_follows {
                func.drop_guarded_promises(ctx, copy);
            }
            share_load(ctx, func, copy);
            repair.define(block, copy);
        }
        self.visited
            .iter()
            .filter_map(|entry| Some((entry.0, entry.2?)))
            .for_each(|(block, value)| repair.define(block, value));
        let value = repair.value_at_start(ctx, func, join);
        for phi in repair.phis(func).collect::<SmallVec<[Inst; 4]>>() {
            func.set_location(phi, func.location(load));
            let passed = self
                .visited
                .iter()
                .find(|entry| entry.0 == func.block_of(phi) && entry.2.is_none());
            self.made.extend(passed.map(|entry| ((entry.0, entry.1), phi.into())));
        }
        self.made.insert((join, place), value);
        self.cx
            .count(if lacking.is_some() { "partial" } else { "redundant" }, 1);
        self.replace(func, load, value);
        Some(())
    }

    fn is_speculatable_above(&self, func: &Function, load: Inst, join: Block) -> bool {
        let base = base_and_offset(self.cx.ctx, func, func.operand(load, 0)).0;
        base.as_inst().is_none_or(|base| func.block_of(base) != join) && is_safe_to_speculate(self.cx.ctx, func, load)
    }

    /// Goes back through the accesses at `positions`, which are the first of `block`.
    fn scan(
        &mut self,
        func: &Function,
        block: Block,
        positions: Range<usize>,
        place: Place,
        location: Location,
    ) -> Found {
        let query = self.alias.query(self.cx.ctx, func);
        for position in positions.rev() {
            let (inst, known) = (self.accesses.all()[position], self.places[position]);
            let is_load = known.is_some() && matches!(func.op(inst), Op::Load(_));
            if known == Some(place) {
                return Found::Value(if is_load {
                    self.current(inst.into())
                } else {
                    func.operand(inst, 0)
                });
            }
            if self.budget == 0 || !is_load && query.mod_ref(inst, location).writes() {
                return Found::Clobber;
            }
            self.budget -= 1;
        }
        let made = (func.preds(block).len() > 1)
            .then(|| self.made.get(&(block, place)))
            .flatten();
        made.map_or(Found::Nothing, |&value| Found::Value(self.current(value)))
    }

    /// Looks for the value on every path that ends with one edge into the join; none if some path lacks it.
    fn search(&mut self, func: &Function, join: (Block, Place), slot: usize, location: Location) -> Option<()> {
        let ctx = self.cx.ctx;
        let mut edges: SmallVec<[(Block, Place, usize); 16]> = smallvec::smallvec![(join.0, join.1, slot)];
        // A path may come round a loop, where alias scopes no longer hold.
        let tags = ctx.md_set_with(
            ctx.md_set_with(location.tags, MdKind::AliasScope, None),
            MdKind::NoAlias,
            None,
        );
        while let Some((from, place, slot)) = edges.pop() {
            self.budget = self.budget.checked_sub(1)?;
            let (block, place) = (func.preds(from)[slot], place.translate(ctx, func, from, slot));
            if let Some(earlier) = self.visited.iter().find(|entry| entry.0 == block) {
                (earlier.1 == place).then_some(())?;
                continue;
            }
            let pointer = if place == join.1 {
                location.pointer
            } else {
                self.known.get(&place)?.0
            };
            let location = Location {
                pointer: self.current(pointer),
                tags,
                ..location
            };
            let value = match self.scan(func, block, self.accesses.range(block), place, location) {
                Found::Value(value) => Some(value),
                Found::Nothing if self.visited.len() < BLOCK_BUDGET && !place.is_made_in(func, block) => None,
                _ => return None,
            };
            self.visited.push((block, place, value));
            match func.preds(block).len() {
                _ if value.is_some() => {}
                // The value at the join itself is the one being made.
                _ if block == join.0 => (place == join.1).then_some(())?,
                count @ 1..=BLOCK_BUDGET => edges.extend((0..count).map(|slot| (block, place, slot))),
                _ => return None,
            }
        }
        Some(())
    }

    /// Puts a copy of `load` on one edge into `join`, and gives it with its block.
    fn load_on_edge(
        &mut self,
        func: &mut Function,
        load: Inst,
        place: Place,
        join: Block,
        slot: usize,
    ) -> Option<(Block, Inst)> {
        let (ctx, edge) = (self.cx.ctx, func.pred_edge(join, slot));
        let place = place.translate(ctx, func, join, slot);
        let block = if func.op(func.terminator(edge.from)) == Op::Jump {
            edge.from
        } else if func.can_split_edge(edge) && self.dom.rank(edge.from) < self.dom.rank(join) {
            func.split_edge(edge)
        } else {
            return None;
        };
        let (op, mut cursor) = (func.op(load), Cursor::new(func, ctx, Position::End(block)));
        let indexed = place.index.map_or(place.base, |(index, scale)| {
            cursor.ptr_add(place.base, index, scale, Flags::empty())
        });
        let address = cursor.ptr_offset(indexed, place.offset, Flags::empty());
        let copy = cursor.insert(op, Flags::empty(), place.ty, &[address]);
        func.copy_details(load, copy);
        for kind in [MdKind::AliasScope, MdKind::NoAlias] {
            func.set_attachment(ctx, copy, kind, None);
        }
        Some((block, copy))
    }

    fn replace(&mut self, func: &mut Function, load: Inst, value: Value) {
        self.visited
            .iter()
            .filter_map(|entry| entry.2?.as_inst())
            .for_each(|source| share_load(self.cx.ctx, func, source));
        self.unused.push(func.operand(load, 0));
        self.replaced.insert(load.into(), value);
        func.replace(load, value);
    }
}

/// Lets a load stand for others, which may promise less of the value. Under `!noundef` a broken promise would already
/// be undefined behaviour, so it may stay.
fn share_load(ctx: &Context, func: &mut Function, source: Inst) {
    if matches!(func.op(source), Op::Load(_)) && func.attachment(ctx, source, MdKind::NoUndef).is_none() {
        func.drop_poisoning_promises(ctx, source);
    }
}
