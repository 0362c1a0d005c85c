//! Writing the loads and stores of a vector loop.

use smallvec::SmallVec;

use super::emit::{Parts, StageWriter};
use super::graph::{Group, Layout, Node};
use crate::ir::{Align, Cursor, Flags, Inst, MdSet, Position, Value};
use crate::transform::utils::fold::{shuffle, splat};
use crate::transform::utils::lanes::common_tag;
use crate::transform::vector::memory::AccessWriter;

impl StageWriter<'_, '_> {
    /// What all of some accesses promise. Alias scopes may speak of single iterations, so only the type's tag stays.
    pub fn promises(&self, accesses: &[Inst]) -> (Align, MdSet) {
        let func = &*self.skeleton.func;
        let aligns = accesses
            .iter()
            .filter_map(|&inst| func.op(inst).access())
            .map(|access| access.align);
        (
            aligns.min().unwrap_or(Align::ONE),
            common_tag(self.skeleton.ctx, func, accesses.iter().copied()),
        )
    }

    /// The alignment of a group's vectors. That of an access in a branch holds only in the iterations that make it.
    fn group_promises(&self, group: &Group) -> (Align, MdSet) {
        let (align, metadata) = self.promises(if group.is_speculative { &[] } else { &group.members });
        (if group.is_masked { Align::ONE } else { align }, metadata)
    }

    /// The addresses that one part of a group needs: that of each lane if it is strided, and else the lowest.
    fn addresses(&mut self, node: &Node, group: &Group, first: Value, part: usize) -> SmallVec<[Value; 16]> {
        let iterations = match group.layout {
            Layout::Strided => self.lane_order(),
            _ if group.span.stride < 0 => SmallVec::from_elem(self.lanes() - 1, 1),
            _ => SmallVec::from_elem(0, 1),
        };
        let before = part as u32 * self.lanes();
        let mut cursor = self.cursor(node);
        let offset_of = |iteration: u32| group.span.stride * i64::from(before + iteration);
        iterations
            .into_iter()
            .map(|it| cursor.ptr_offset(first, offset_of(it), Flags::empty()))
            .collect()
    }

    /// The address of a group in the earliest of the iterations that run together.
    fn first_address(&mut self, node: &Node, group: &Group) -> Value {
        let (prepared, index) = (self.prepared, self.stage.index.into());
        prepared.address(&mut self.cursor(node), group.span, index)
    }

    /// Whether a group's memory has the iterations in the other order than the lanes have.
    fn is_turned(&self, group: &Group) -> bool {
        group.layout != Layout::Strided && (group.span.stride < 0) != self.plan.is_reversed
    }

    /// Turns a vector with one lane for each iteration from the order of the lanes into that of memory, or back.
    fn turn(&mut self, node: &Node, group: &Group, vector: Value) -> Value {
        if !self.is_turned(group) || node.fields > 1 {
            return vector;
        }
        let lanes = self.lanes();
        shuffle(&mut self.cursor(node), vector, None, (0..lanes).rev().map(Some))
    }

    pub fn write_field(&mut self, node: &Node, field: u32) -> Parts {
        let (group, fields) = self.plan.graph.records_of(node).expect("a field is of records");
        let (lanes, is_turned) = (self.lanes(), self.is_turned(group));
        self.each_part(|this, part| {
            let records = this.operands(node, part)[0];
            let record_of = |lane| if is_turned { lanes - 1 - lane } else { lane };
            let picks = (0..lanes).map(|lane| Some(record_of(lane) * fields + field));
            shuffle(&mut this.cursor(node), records, None, picks)
        })
    }

    /// Loads each lane of each part from the address that `address_of` writes for it.
    pub fn write_gather(&mut self, node: &Node, address_of: impl Fn(&mut Self, usize, u32) -> Value) -> Parts {
        let (align, metadata) = self.promises(&[node.inst]);
        self.each_part(|this, part| {
            let addresses: SmallVec<[Value; 16]> = (0..this.lanes()).map(|lane| address_of(this, part, lane)).collect();
            let cursor = &mut this.cursor(node);
            AccessWriter {
                cursor,
                align,
                metadata,
            }
            .gather(node.ty, &addresses)
        })
    }

    pub fn write_loads(&mut self, node: &Node, group: &Group) -> Parts {
        let ctx = self.skeleton.ctx;
        let lanes = self.lanes();
        let (align, metadata) = self.group_promises(group);
        let first = self.first_address(node, group);
        if group.layout == Layout::Uniform {
            // No store of the vector loop changes it, so only an exit keeps it there.
            let block = if self.plan.exits.early.is_empty() {
                self.stage.setup
            } else {
                self.block
            };
            let cursor = &mut Cursor {
                position: Position::End(block),
                ..self.cursor(node)
            };
            let scalar = AccessWriter {
                cursor,
                align,
                metadata,
            }
            .load(node.ty, first);
            let vector = splat(cursor, scalar, lanes);
            return self.each_part(|_, _| vector);
        }
        self.each_part(|this, part| {
            let addresses = this.addresses(node, group, first, part);
            let mask = this
                .operands(node, part)
                .first()
                .map(|&mask| this.turn(node, group, mask));
            let cursor = &mut this.cursor(node);
            let mut writer = AccessWriter {
                cursor,
                align,
                metadata,
            };
            let loaded = match (group.layout, mask) {
                (Layout::Strided, _) => writer.gather(node.ty, &addresses),
                (Layout::Interleaved(fields), _) => {
                    writer.load_all_but(node.ty, fields * lanes, group.unused_tail, addresses[0])
                }
                (_, Some(mask)) => writer.masked_load(ctx.vector_type(node.ty, lanes), addresses[0], mask),
                (_, None) => writer.load(ctx.vector_type(node.ty, lanes), addresses[0]),
            };
            if group.layout == Layout::Contiguous {
                this.turn(node, group, loaded)
            } else {
                loaded
            }
        })
    }

    pub fn write_stores(&mut self, node: &Node, group: &Group) {
        let (align, metadata) = self.group_promises(group);
        let first = self.first_address(node, group);
        for part in 0..self.stage.width.parts as usize {
            let addresses = self.addresses(node, group, first, part);
            let operands: Parts = self
                .operands(node, part)
                .into_iter()
                .map(|it| self.turn(node, group, it))
                .collect();
            let cursor = &mut self.cursor(node);
            let value = match group.layout {
                Layout::Interleaved(_) if node.fields == 1 => interleave(cursor, &operands),
                _ => operands[0],
            };
            let mut writer = AccessWriter {
                cursor,
                align,
                metadata,
            };
            match group.layout {
                Layout::Strided => writer.scatter(value, &addresses),
                _ if group.is_masked => writer.masked_store(value, addresses[0], operands[1]),
                _ => writer.store(value, addresses[0]),
            }
        }
    }
}

/// Records with a field from each of some vectors.
fn interleave(cursor: &mut Cursor<'_>, fields: &[Value]) -> Value {
    let lanes = cursor.ctx.member_count(cursor.type_of(fields[0])).unwrap_or_default() as u32;
    let count = fields.len() as u32;
    // A shuffle takes two vectors of one length, so they are joined in pairs until two are left.
    let mut joined = fields.to_vec();
    let mut length = lanes;
    while joined.len() > 2 {
        length *= 2;
        let join = |pair: &[Value]| shuffle(cursor, pair[0], pair.get(1).copied(), (0..length).map(Some));
        joined = joined.chunks(2).map(join).collect();
    }
    let picks = (0..lanes).flat_map(|lane| (0..count).map(move |field| Some(field * lanes + lane)));
    shuffle(cursor, joined[0], Some(joined[1]), picks)
}
