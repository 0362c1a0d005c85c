//! The nodes of loads and stores.
//!
//! No byte is written that the scalar loop would not write, and none is read that could fault. So stores form a
//! group only if they leave no gap, loads read only the gaps that lie between their elements, and an access in a branch
//! is masked unless it is known to be harmless.

use smallvec::{SmallVec, smallvec};

use super::build::{Builder, Built};
use super::graph::{Group, Home, Kind, Layout, NodeId, SunkStore};
use crate::analysis::address::{base_and_offset, is_dereferenceable_at};
use crate::analysis::loop_access::{LoopAccess, Span};
use crate::analysis::scev::AtomData;
use crate::ir::{Align, Inst, Op, Position, Type};
use crate::transform::utils::lanes::lane_type;

/// The most fields of the records that are accessed as a whole.
const MAX_FIELDS: u64 = 8;

pub(super) const SCATTERS: &str = "a store's address does not move by a constant";
const IRREGULAR: &str = "an address does not move by a constant";

/// An access to a field of a record.
#[derive(Clone, Copy)]
struct Field {
    inst: Inst,
    span: Span,
    /// How many fields lie below it, counted from any one.
    position: i64,
}

fn layout_of(span: Span) -> Built<Layout> {
    match span.stride.unsigned_abs() {
        0 => Ok(Layout::Uniform),
        stride if stride == span.size => Ok(Layout::Contiguous),
        stride if stride > span.size => Ok(Layout::Strided),
        _ => Err("its iterations access the same bytes"),
    }
}

/// The group of the accesses to some of a record's `count` fields.
fn record_group(count: u32, fields: &[Field]) -> Group {
    let used = fields[fields.len() - 1].position - fields[0].position + 1;
    Group {
        span: fields[0].span,
        layout: Layout::Interleaved(count),
        members: fields.iter().map(|field| field.inst).collect(),
        unused_tail: count - used as u32,
        is_masked: false,
        is_speculative: false,
    }
}

impl Builder<'_, '_> {
    fn element(&self, inst: Inst) -> Type {
        lane_type(self.ctx, self.func, inst)
    }

    fn is_conditional(&self, inst: Inst) -> bool {
        self.body.is_conditional(self.func.block_of(inst))
    }

    fn is_scalar(&self, inst: Inst) -> bool {
        self.graph.scalar_part.contains(inst)
    }

    fn has_node(&self, inst: Inst) -> bool {
        self.is_scalar(inst) || self.graph.accesses.iter().any(|&(access, _)| access == inst)
    }

    /// The loads and stores of just these bytes.
    fn accesses_to(&self, span: Span) -> SmallVec<[LoopAccess; 4]> {
        self.accesses
            .accesses()
            .iter()
            .filter(|it| it.span == Some(span))
            .copied()
            .collect()
    }

    fn add_group(&mut self, group: Group, operands: &[NodeId]) -> NodeId {
        let first = group.members[0];
        let position = self.graph.groups.len();
        let kind = if self.func.ty(first) == Type::VOID {
            Kind::Store(position)
        } else {
            Kind::Load(position)
        };
        let node = self.graph.add(kind, self.element(first), operands, first);
        self.graph.nodes[node].may_fault = !group.is_speculative;
        self.graph
            .accesses
            .extend(group.members.iter().map(|&member| (member, node)));
        self.graph.groups.push(group);
        node
    }

    pub fn add_load(&mut self, load: Inst) -> Built {
        let Some(span) = self
            .accesses
            .accesses()
            .iter()
            .find(|it| it.inst == load)
            .and_then(|it| it.span)
        else {
            return self.add_gather(load);
        };
        if let Some(store) = self.store_before(load, span) {
            return Ok(self.add_carried(load, Home::Memory(load, span), self.func.operand(store, 0)));
        }
        let mut value = self.add_memory_load(load, span)?;
        // A vector load would wait long for a masked store of the same bytes, so it goes first.
        let stores = self.stores_blended_into(load, span);
        if !stores.is_empty() {
            self.graph.blended_loads.push(load);
        }
        for store in stores {
            value = self.blend(value, store)?;
        }
        Ok(value)
    }

    /// What `store` writes in the lanes that make it, and `old` in the others.
    fn blend(&mut self, old: NodeId, store: Inst) -> Built {
        let stored = self.node_of(self.func.operand(store, 0))?;
        Ok(match self.block_mask(self.func.block_of(store))? {
            Some(mask) => self.select(mask, stored, old, store),
            None => stored,
        })
    }

    /// The stores to the element of `load` that an iteration may have made before it, if any is in a branch.
    fn stores_blended_into(&self, load: Inst, span: Span) -> SmallVec<[Inst; 4]> {
        let mut stores = SmallVec::new();
        for access in self.accesses_to(span) {
            if access.writes && self.body.may_follow(access.inst, load) {
                stores.push(access.inst);
            }
        }
        let can_blend = layout_of(span) == Ok(Layout::Contiguous)
            && stores.iter().any(|&store| self.is_conditional(store))
            && stores
                .iter()
                .all(|&store| self.element(store) == self.element(load) && !self.is_scalar(store));
        if can_blend { stores } else { SmallVec::new() }
    }

    /// The node that reads the elements of `load` from memory.
    fn add_memory_load(&mut self, load: Inst, span: Span) -> Built {
        let mut group = Group {
            span,
            layout: layout_of(span)?,
            members: smallvec![load],
            unused_tail: 0,
            is_masked: false,
            is_speculative: false,
        };
        let may_add_loads = self.func.rules(self.ctx).allow_extra_loads();
        if self.is_conditional(load) || !self.early_exits.is_empty() {
            group.is_speculative = may_add_loads && self.stays_in_bounds(span);
        }
        if group.is_speculative {
            return Ok(self.add_group(group, &[]));
        }
        if !self.is_conditional(load) {
            return Ok(self
                .add_records(load, span)
                .unwrap_or_else(|| self.add_group(group, &[])));
        }
        if may_add_loads
            && self
                .body
                .always_runs_one_of(self.accesses_to(span).iter().map(|it| it.inst))
        {
            // The bytes are there, though only in iterations that really run.
            group.is_speculative = true;
            let node = self.add_group(group, &[]);
            self.graph.nodes[node].may_fault = true;
            return Ok(node);
        }
        if group.layout != Layout::Contiguous || self.costs.masked_access(self.func, load, 1).is_none() {
            return Err("a load in a branch may fault on the other paths, and the target cannot mask it");
        }
        let mask = self.block_mask(self.func.block_of(load))?;
        group.is_masked = mask.is_some();
        Ok(self.add_group(group, mask.as_slice()))
    }

    /// A load for each lane: down a column, or from a table.
    fn add_gather(&mut self, load: Inst) -> Built {
        let func = self.func;
        let (kind, index) = match self.scev.recurrence_of(func, func.operand(load, 0), self.body.this) {
            Some(recurrence) if self.has_variable_strides => (Kind::Walk(recurrence), None),
            Some(_) => return Err(IRREGULAR),
            None => {
                let (address, offset) = base_and_offset(self.ctx, func, func.operand(load, 0));
                match func.definition(address) {
                    Some((Op::PtrAdd { scale }, &[base, index]))
                        if self.body.loops.is_invariant(func, self.body.this, base) =>
                    {
                        (Kind::Gather { base, scale, offset }, Some(index))
                    }
                    _ => return Err(IRREGULAR),
                }
            }
        };
        if self.is_conditional(load) {
            return Err("it looks up a table in a branch");
        }
        let index = index.map(|index| self.node_of(index)).transpose()?;
        let node = self.graph.add(kind, func.ty(load), index.as_slice(), load);
        self.graph.nodes[node].may_fault = true;
        self.graph.accesses.push((load, node));
        Ok(node)
    }

    /// The store whose value from the iteration before is what `load` reads, unless another store comes between.
    fn store_before(&self, load: Inst, span: Span) -> Option<Inst> {
        if !self.early_exits.is_empty() || self.is_conditional(load) || layout_of(span).is_err() {
            return None;
        }
        let is_source = |store: &&LoopAccess| {
            store.writes
                && store.span.and_then(|stored| span.gap_to(self.scev, stored)) == Some(span.stride)
                && self.element(store.inst) == self.element(load)
                && !self.is_conditional(store.inst)
                && !self.is_scalar(store.inst)
                && (span.stride != 0 || self.body.may_follow(load, store.inst))
        };
        self.accesses.accesses().iter().find(is_source).map(|store| store.inst)
    }

    /// Loads the whole records that `load` has a field of, if the loop reads enough of them for that to pay.
    fn add_records(&mut self, load: Inst, span: Span) -> Option<NodeId> {
        let (count, fields) = self.fields_around(load, span)?;
        let lanes = u64::from(self.costs.register_bytes()) / span.size;
        let may_read_gaps =
            self.func.rules(self.ctx).allow_extra_loads() && u64::from(count) < fields.len() as u64 * lanes;
        if fields.len() < count as usize && !may_read_gaps {
            return None;
        }
        let records = self.add_group(record_group(count, &fields), &[]);
        for field in &fields {
            let kind = Kind::Field((field.position - fields[0].position) as u32);
            let node = self.graph.add(kind, self.func.ty(load), &[records], field.inst);
            self.values.insert(field.inst.into(), node);
        }
        self.values.get(&load.into()).copied()
    }

    /// How many fields the record of `inst` has, and the like accesses to them, in their order. The record is taken to
    /// start where it has the most.
    fn fields_around(&self, inst: Inst, span: Span) -> Option<(u32, SmallVec<[Field; 4]>)> {
        let stride = span.stride.unsigned_abs();
        let count = stride / span.size;
        if !stride.is_multiple_of(span.size) || !(2..=MAX_FIELDS).contains(&count) || self.is_conditional(inst) {
            return None;
        }
        let is_store = self.func.ty(inst) == Type::VOID;
        let is_free = |other: &&LoopAccess| {
            other.writes == is_store
                && other.span.is_some()
                && self.element(other.inst) == self.element(inst)
                && !self.is_conditional(other.inst)
                && !self.has_node(other.inst)
                && !self.values.contains_key(&other.inst.into())
        };
        let field_at = |position: i64| {
            if position == 0 {
                return Some(Field { inst, span, position });
            }
            let free = self.accesses.accesses().iter().filter(is_free);
            let mut fields = free.filter_map(|it| {
                Some(Field {
                    inst: it.inst,
                    span: it.span?,
                    position,
                })
            });
            fields.find(|field| span.gap_to(self.scev, field.span) == Some(position * span.size as i64))
        };
        let length = count as i64;
        let records = (1 - length..=0).map(|low| (low..low + length).filter_map(field_at).collect());
        Some((count as u32, records.max_by_key(SmallVec::len)?))
    }

    /// Whether a span can be read in every iteration that the loop may have.
    fn stays_in_bounds(&mut self, span: Span) -> bool {
        let func = self.func;
        let Some((base, offset)) = self.scev.split_pointer(func, span.start) else {
            return false;
        };
        // Any other variable might be poison where the load does not run.
        let mut terms = self.scev.sum(offset).terms.iter();
        let is_defined = terms.all(|&(atom, _)| matches!(self.scev.atom(atom), AtomData::Iteration(_)));
        let most = self.scev.trip_count(func, self.body.this).greatest;
        let Some(most) = most.filter(|_| is_defined && self.body.loops.is_invariant(func, self.body.this, base)) else {
            return false;
        };
        let (low, high) = self.scev.bounds(func, offset, true);
        let travelled = i128::from(span.stride) * i128::from(most);
        let Ok(end) = u64::try_from(high + travelled.max(0) + i128::from(span.size)) else {
            return false;
        };
        let before_loop = Position::End(self.body.ends.preheader);
        low + travelled.min(0) >= 0 && is_dereferenceable_at(self.ctx, func, base, end, Align::ONE, before_loop)
    }

    pub fn add_stores(&mut self) -> Built<()> {
        for access in self.accesses.accesses() {
            let store = access.inst;
            if !matches!(self.func.op(store), Op::Store(_)) || self.has_node(store) {
                continue;
            }
            let span = access.span.ok_or(SCATTERS)?;
            let layout = layout_of(span)?;
            if layout == Layout::Uniform {
                self.sink_store(store, span)?;
            } else if let Some((count, fields)) = self.fields_around(store, span)
                && fields.len() == count as usize
            {
                let group = record_group(count, &fields);
                let fields = group
                    .members
                    .iter()
                    .map(|&member| self.node_of(self.func.operand(member, 0)));
                let fields = fields.collect::<Built<SmallVec<[_; 4]>>>()?;
                self.add_group(group, &fields);
            } else {
                self.add_blended_stores(store, span, layout)?;
            }
        }
        Ok(())
    }

    fn sink_store(&mut self, store: Inst, span: Span) -> Built<()> {
        if self.is_conditional(store) || !self.early_exits.is_empty() {
            return Err("only some iterations store to a place that all share");
        }
        let value = self.node_of(self.func.operand(store, 0))?;
        self.graph.sunk_stores.push(SunkStore {
            inst: store,
            span,
            value,
        });
        Ok(())
    }

    /// One store for `store` and for those on other paths that write the same bytes, if nothing reads between them.
    fn add_blended_stores(&mut self, store: Inst, span: Span, layout: Layout) -> Built<()> {
        let same_place = self.accesses_to(span);
        let mut members: SmallVec<[Inst; 4]> = same_place.iter().filter(|it| it.writes).map(|it| it.inst).collect();
        let reads_back = |load: &LoopAccess| {
            !load.writes
                && members.iter().any(|&it| self.body.may_follow(it, load.inst))
                && (self.is_scalar(load.inst) || self.stores_blended_into(load.inst, span).is_empty())
        };
        let can_blend = members.iter().any(|&member| self.is_conditional(member))
            && members
                .iter()
                .all(|&member| self.element(member) == self.element(store) && !self.has_node(member))
            && !same_place.iter().any(reads_back);
        if !can_blend {
            members = smallvec![store];
        }
        let mut value = self.node_of(self.func.operand(members[0], 0))?;
        for &later in &members[1..] {
            value = self.blend(value, later)?;
        }
        let mut operands = SmallVec::<[NodeId; 2]>::from_elem(value, 1);
        if !self.body.always_runs_one_of(members.iter().copied()) {
            if layout != Layout::Contiguous || self.costs.masked_access(self.func, store, 1).is_none() {
                return Err("it stores only on some paths, and the target cannot mask that");
            }
            let masks = members
                .iter()
                .map(|&member| self.block_mask(self.func.block_of(member)));
            let masks = masks.collect::<Built<SmallVec<[_; 4]>>>()?;
            operands.extend(self.union(&masks));
        }
        let group = Group {
            span,
            layout,
            members,
            unused_tail: 0,
            is_masked: operands.len() > 1,
            is_speculative: false,
        };
        self.add_group(group, &operands);
        Ok(())
    }
}
