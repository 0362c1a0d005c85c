//! Writing the loads and stores of the vector loop.

use smallvec::SmallVec;

use super::body::{Parts, Widener};
use super::groups::{Group, Layout};
use crate::ir::{Align, BinaryOp, Cursor, Flags, Inst, MdSet, Type, Value};
use crate::transform::utils::fold::{shuffle, splat};
use crate::transform::utils::lanes::{common_tag, lane_type};

/// Writes the accesses of one group in one round.
struct GroupWriter<'a> {
    cursor: Cursor<'a>,
    /// The group's address in the first iteration of the round.
    first: Value,
    stride: i64,
    align: Align,
    tag: MdSet,
}

impl GroupWriter<'_> {
    fn address(&mut self, iteration: u32) -> Value {
        self.cursor
            .ptr_offset(self.first, self.stride * i64::from(iteration), Flags::empty())
    }

    /// The one of `lanes` iterations from `first` on that has the lowest address.
    fn lowest(&self, first: u32, lanes: u32) -> u32 {
        if self.stride < 0 { first + lanes - 1 } else { first }
    }

    fn load(&mut self, ty: Type, iteration: u32) -> Value {
        let address = self.address(iteration);
        let load = self.cursor.load(ty, address, self.align);
        self.cursor.func.set_metadata(load, self.tag);
        load.into()
    }

    fn store(&mut self, value: Value, iteration: u32) {
        let address = self.address(iteration);
        let store = self.cursor.store(value, address, self.align);
        self.cursor.func.set_metadata(store, self.tag);
    }
}

impl Widener<'_> {
    fn writer(&mut self, inst: Inst, group: &Group) -> GroupWriter<'_> {
        let (ctx, func, stride) = (self.ctx, &*self.func, group.span.stride);
        let promising = || group.members.iter().filter(|_| !group.is_speculative);
        let aligns = promising()
            .filter_map(|member| func.op(member.0).access())
            .map(|access| access.align);
        let align = aligns.min().unwrap_or(Align::ONE);
        // Alias scopes may speak of single iterations, so only the type's tag stays.
        let tag = common_tag(ctx, func, promising().map(|member| member.0));
        let (start, index) = (self.prepared.starts[&group.first()], self.index.into());
        let mut cursor = self.in_body(inst);
        let steps = if stride < 0 {
            cursor.binary(BinaryOp::Sub, ctx.zero(Type::I64), index)
        } else {
            index
        };
        let scale = stride.unsigned_abs() as u32;
        let first = if stride == 0 {
            start
        } else {
            cursor.ptr_add(start, steps, scale, Flags::empty())
        };
        GroupWriter {
            cursor,
            first,
            stride,
            align,
            tag,
        }
    }

    /// The lane of each iteration of a part.
    fn lane_order(&self) -> SmallVec<[u32; 16]> {
        (0..self.plan.lanes).map(|iteration| self.lane_of(iteration)).collect()
    }

    /// For each lane, the place of its iteration among the records of a part, as they lie in memory; and the reverse.
    fn record_order(&self, group: &Group) -> SmallVec<[u32; 16]> {
        let (lanes, is_opposed) = (self.plan.lanes, (group.span.stride < 0) != self.plan.is_reversed);
        (0..lanes)
            .map(|lane| if is_opposed { lanes - 1 - lane } else { lane })
            .collect()
    }

    pub fn widen_load(&mut self, inst: Inst) -> Parts {
        let (ctx, plan, element) = (self.ctx, self.plan, self.func.ty(inst));
        let (group, field) = plan.group_of(inst).expect("each access has a group");
        let (lanes, firsts) = (plan.lanes, (0..plan.parts).map(|part| part * plan.lanes));
        match group.layout {
            Layout::Uniform => {
                let mut writer = self.writer(inst, group);
                let scalar = writer.load(element, 0);
                Parts::from_elem(splat(&mut writer.cursor, scalar, lanes), plan.parts as usize)
            }
            Layout::Scattered => {
                let places = self.lane_order();
                let (empty, mut writer) = (ctx.poison(self.vector_type(element)), self.writer(inst, group));
                let gather = |first| {
                    places.iter().zip(first..).fold(empty, |vector, (&lane, iteration)| {
                        let scalar = writer.load(element, iteration);
                        writer.cursor.insert_element(vector, scalar, lane)
                    })
                };
                firsts.map(gather).collect()
            }
            Layout::Packed(fields) => {
                if !self.records.contains_key(&group.first()) {
                    let (ty, mut writer) = (ctx.vector_type(element, fields * lanes), self.writer(inst, group));
                    let records = firsts
                        .map(|first| writer.load(ty, writer.lowest(first, lanes)))
                        .collect();
                    self.records.insert(group.first(), records);
                }
                let (records, order) = (self.records[&group.first()].clone(), self.record_order(group));
                if fields == 1 && order.is_sorted() {
                    return records;
                }
                let (mut cursor, picks) = (
                    self.in_body(inst),
                    order.iter().map(|record| Some(record * fields + field)),
                );
                records
                    .into_iter()
                    .map(|all| shuffle(&mut cursor, all, None, picks.clone()))
                    .collect()
            }
        }
    }

    /// Writes the stores of a group at its last. A store has no vectors.
    pub fn widen_store(&mut self, inst: Inst) -> Parts {
        let (ctx, plan, lanes) = (self.ctx, self.plan, self.plan.lanes);
        let Some((group, _)) = plan.group_of(inst).filter(|found| found.0.last() == inst) else {
            return Parts::new();
        };
        let mut fields = SmallVec::<[Parts; 4]>::new();
        fields.resize(
            if let Layout::Packed(count) = group.layout {
                count as usize
            } else {
                1
            },
            Parts::new(),
        );
        for &(store, field) in &group.members {
            let (value, earlier) = (self.parts(self.func.operand(store, 0)), &mut fields[field as usize]);
            // Some store runs in each iteration, so the first needs no mask.
            let mask = if earlier.is_empty() {
                None
            } else {
                self.block_mask(self.func.block_of(store))
            };
            *earlier = self.blend(store, mask, value, earlier);
        }
        self.records.clear();
        let places = self.lane_order();
        let (order, hole) = (
            self.record_order(group),
            ctx.poison(self.vector_type(lane_type(ctx, self.func, inst))),
        );
        let mut writer = self.writer(inst, group);
        for (part, first) in (0..plan.parts).map(|part| (part as usize, part * lanes)) {
            if group.layout == Layout::Scattered {
                for (&lane, iteration) in places.iter().zip(first..) {
                    let scalar = writer.cursor.extract_element(fields[0][part], lane);
                    writer.store(scalar, iteration);
                }
            } else {
                let vectors: SmallVec<[Value; 4]> = fields.iter().map(|field| field[part]).collect();
                let records = interleave(&mut writer.cursor, &vectors, &order, hole);
                writer.store(records, writer.lowest(first, lanes));
            }
        }
        Parts::new()
    }
}

/// Records with a field from each of up to four vectors, from their lanes in `order`. `hole` is a vector of poison.
fn interleave(cursor: &mut Cursor<'_>, fields: &[Value], order: &[u32], hole: Value) -> Value {
    let (lanes, count) = (order.len() as u32, fields.len() as u32);
    let mut join = |low, high| shuffle(cursor, low, Some(high), (0..2 * lanes).map(Some));
    let (low, high) = match *fields {
        [only] if order.is_sorted() => return only,
        [first, second, third, ..] => (
            join(first, second),
            Some(join(third, fields.get(3).copied().unwrap_or(hole))),
        ),
        _ => (fields[0], fields.get(1).copied()),
    };
    shuffle(
        cursor,
        low,
        high,
        order
            .iter()
            .flat_map(|lane| (0..count).map(move |field| Some(field * lanes + lane))),
    )
}
