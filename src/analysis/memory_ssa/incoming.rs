//! The values that a load would give on each way into the join above it.
//!
//! From the join the search goes back along each edge to an earlier load or store of the same [`Place`], which it
//! translates through phis, until something may write it. Only a load whose place is accessed elsewhere, or depends on
//! a phi, starts a search.

use std::ops::Range;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Place;
use crate::analysis::Analyses;
use crate::analysis::alias::{AliasAnalysis, Location};
use crate::analysis::loops::LoopInfo;
use crate::analysis::memory_insts::MemoryInsts;
use crate::ir::{Block, Context, DomTree, Function, Inst, Op, Value};

/// The accesses and edges that the search for one load may look at.
const MAX_STEPS: usize = 120;
/// The blocks that it may enter.
const MAX_BLOCKS: usize = 32;

/// What is known of a load's value.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Incoming {
    /// The one path to the load gives it this value.
    Dominating(Value),
    /// Paths that meet above the load give it values.
    Joined(Join),
}

/// The values of a place on the ways into a block.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Join {
    /// The nearest block above the load that has several predecessors. Nothing writes the place from there to the load.
    pub block: Block,
    /// The place, as that block names it.
    pub place: Place,
    /// Whether the load is sure to run once the block has started.
    pub is_anticipated: bool,
    /// The blocks that the search entered from their ends.
    pub visits: Vec<Visit>,
    /// The position of the one predecessor on whose paths the value is not known.
    pub missing: Option<usize>,
}

/// A block on the way back from a join.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Visit {
    /// The block.
    pub block: Block,
    /// The place, as that block names it.
    pub place: Place,
    /// What the place holds at the end of the block; none if that is whatever it held at the start.
    pub value: Option<Value>,
}

/// What going back through some accesses finds.
enum Found {
    Value(Value),
    Clobber,
    Nothing,
}

struct PlaceUses {
    pointer: Value,
    accesses: u32,
    /// The least [rank](DomTree::rank) of a block with one of them.
    first_rank: u32,
}

/// Answers for the loads of one function. It stays right while edges are split and loads are [replaced](Self::replacing).
pub struct IncomingValues<'a> {
    ctx: &'a Context,
    accesses: Rc<MemoryInsts>,
    alias: Rc<AliasAnalysis>,
    dom: Rc<DomTree>,
    loops: Rc<LoopInfo>,

    /// The place of each plain load and store, by its position among the accesses.
    places: Vec<Option<Place>>,
    uses: FxHashMap<Place, PlaceUses>,
    /// The values that the client has made at the starts of blocks, so that loads share their phis.
    at_starts: FxHashMap<(Block, Place), Value>,
    /// What stands for each load that has gone.
    replacements: FxHashMap<Value, Value>,
    steps_left: usize,
}

impl<'a> IncomingValues<'a> {
    /// Lists the places that `func` accesses. The addresses of its accesses must stay for as long as this is used.
    pub fn new(func: &Function, analyses: &Analyses<'a>) -> Self {
        let accesses = analyses.get::<MemoryInsts>(func);
        let count = accesses.all().len();
        let mut this = Self {
            ctx: analyses.ctx,
            accesses,
            alias: analyses.get(func),
            dom: analyses.get(func),
            loops: analyses.get(func),
            places: vec![None; count],
            uses: FxHashMap::with_capacity_and_hasher(count, Default::default()),
            at_starts: FxHashMap::default(),
            replacements: FxHashMap::default(),
            steps_left: 0,
        };
        for position in 0..count {
            this.update_place(func, position);
        }
        this
    }

    /// The accesses, whose positions [`Self::find`] takes.
    pub fn accesses(&self) -> Rc<MemoryInsts> {
        self.accesses.clone()
    }

    /// Reports that `load` is about to be replaced by `value`.
    pub fn replacing(&mut self, load: Inst, value: Value) {
        self.replacements.insert(load.into(), value);
    }

    /// Reports that `value` is what `place` holds at the start of `block`.
    pub fn define(&mut self, block: Block, place: Place, value: Value) {
        self.at_starts.insert((block, place), value);
    }

    /// What is known of the access at `position`, if that is a plain load whose value is missing on at most one edge.
    pub fn find(&mut self, func: &Function, position: usize) -> Option<Incoming> {
        let load = self.accesses.all()[position];
        if !matches!(func.op(load), Op::Load(_)) {
            return None;
        }
        // The address may depend on a load that has just been replaced.
        let place = match self.places[position]? {
            place if place.variables().all(|inst| func.contains(inst)) => place,
            _ => self.update_place(func, position)?,
        };
        if !self.may_follow_another(func, load, place) && place.variables().all(|inst| func.op(inst) != Op::Phi) {
            return None;
        }
        let location = Location::of(self.ctx, func, load)?;
        self.steps_left = MAX_STEPS;

        let mut block = func.block_of(load);
        let mut positions = self.accesses.range(block).start..position;
        let mut is_anticipated = true;
        loop {
            match self.scan(func, block, positions.clone(), place, location) {
                Found::Value(value) => return Some(Incoming::Dominating(value)),
                Found::Nothing if !place.is_made_in(func, block) => {}
                Found::Nothing | Found::Clobber => return None,
            }
            let continues = |&inst: &Inst| !func.contains(inst) || func.effects(self.ctx, inst).always_continues();
            is_anticipated &= self.accesses.all()[positions].iter().all(continues);
            let Some(pred) = func.single_pred(block) else { break };
            if !self.spend() || place.variables().any(|inst| func.block_of(inst) == block) {
                return None;
            }
            is_anticipated &= func.succs(pred).len() == 1;
            block = pred;
            positions = self.accesses.range(pred);
        }
        let join = Join {
            block,
            place,
            is_anticipated,
            visits: Vec::new(),
            missing: None,
        };
        self.search_edges(func, join, location).map(Incoming::Joined)
    }

    /// Whether another access to `place` can run before `load`.
    fn may_follow_another(&self, func: &Function, load: Inst, place: Place) -> bool {
        let uses = &self.uses[&place];
        let block = func.block_of(load);
        uses.accesses > 1 && (uses.first_rank < self.dom.rank(block) || self.loops.loop_of(block).is_some())
    }

    fn update_place(&mut self, func: &Function, position: usize) -> Option<Place> {
        let access = self.accesses.all()[position];
        let place = Place::of(self.ctx, func, access)?;
        if self.places[position].replace(place) != Some(place) {
            let pointer = func.accessed_address(access)?;
            let uses = self.uses.entry(place).or_insert(PlaceUses {
                pointer,
                accesses: 0,
                first_rank: u32::MAX,
            });
            uses.accesses += 1;
            uses.first_rank = uses.first_rank.min(self.dom.rank(func.block_of(access)));
        }
        Some(place)
    }

    /// False once the budget is gone.
    fn spend(&mut self) -> bool {
        let is_left = self.steps_left > 0;
        self.steps_left -= usize::from(is_left);
        is_left
    }

    /// What stands for `value` now.
    fn current(&self, mut value: Value) -> Value {
        while let Some(&replacement) = self.replacements.get(&value) {
            value = replacement;
        }
        value
    }

    fn search_edges(&mut self, func: &Function, mut join: Join, location: Location) -> Option<Join> {
        // A path may come round a loop, where alias scopes no longer hold.
        let location = Location {
            tags: self.ctx.without_scopes(location.tags),
            ..location
        };
        for pred in 0..func.preds(join.block).len() {
            let earlier_visits = join.visits.len();
            if !self.is_known_on_edge(func, &mut join, pred, location) {
                if join.missing.is_some() {
                    return None;
                }
                join.visits.truncate(earlier_visits);
                join.missing = Some(pred);
            }
        }
        join.visits.iter().any(|visit| visit.value.is_some()).then_some(join)
    }

    /// Whether the value is known on every path that ends with one edge into the join. It adds the blocks that it visits.
    fn is_known_on_edge(&mut self, func: &Function, join: &mut Join, pred: usize, location: Location) -> bool {
        let mut edges: SmallVec<[(Block, Place, usize); 16]> = smallvec::smallvec![(join.block, join.place, pred)];
        while let Some((to, place, pred)) = edges.pop() {
            if !self.spend() {
                return false;
            }
            let block = func.preds(to)[pred];
            let place = place.translate(self.ctx, func, to, pred);
            match join.visits.iter().find(|visit| visit.block == block) {
                Some(visit) if visit.place == place => continue,
                Some(_) => return false,
                None => {}
            }
            let pointer = match self.uses.get(&place) {
                _ if place == join.place => location.pointer,
                Some(uses) => self.current(uses.pointer),
                None => return false,
            };
            let value = match self.scan(
                func,
                block,
                self.accesses.range(block),
                place,
                Location { pointer, ..location },
            ) {
                Found::Value(value) => Some(value),
                Found::Nothing if join.visits.len() < MAX_BLOCKS && !place.is_made_in(func, block) => None,
                Found::Nothing | Found::Clobber => return false,
            };
            join.visits.push(Visit { block, place, value });
            // The value at the start of the join itself is the one that is being worked out.
            if value.is_some() || block == join.block && place == join.place {
                continue;
            }
            let preds = func.preds(block).len();
            if block == join.block || !(1..=MAX_BLOCKS).contains(&preds) {
                return false;
            }
            edges.extend((0..preds).map(|pred| (block, place, pred)));
        }
        true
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
        for position in positions.rev() {
            let inst = self.accesses.all()[position];
            let is_plain_load = self.places[position].is_some() && matches!(func.op(inst), Op::Load(_));
            if self.places[position] == Some(place) {
                return Found::Value(if is_plain_load {
                    self.current(inst.into())
                } else {
                    func.operand(inst, 0)
                });
            }
            if !self.spend() || !is_plain_load && self.alias.mod_ref(self.ctx, func, inst, location).writes() {
                return Found::Clobber;
            }
        }
        if func.preds(block).len() > 1
            && let Some(&value) = self.at_starts.get(&(block, place))
        {
            return Found::Value(self.current(value));
        }
        Found::Nothing
    }
}
