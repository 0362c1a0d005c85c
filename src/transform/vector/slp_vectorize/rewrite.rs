//! Rewriting: the vectors of a tree go in beside its scalars, and then those go that need not stay.

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::Lanes;
use super::price::place_of_operand;
use super::tree::{NodeId, Source, Tree, common_vector};
use crate::ir::{Align, Context, Cursor, Flags, Function, Inst, Op, Position, Value};
use crate::transform::utils::dead::erase_if_dead;
use crate::transform::utils::fold::{shuffle, splat};
use crate::transform::utils::lanes::{common_tag, lane_bytes, lane_type, lane_wise};

pub(super) fn apply(ctx: &Context, func: &mut Function, tree: &Tree, kept: &FxHashSet<Inst>) {
    let mut writer = Writer {
        ctx,
        func,
        tree,
        vectors: vec![None; tree.nodes.len()],
    };
    let phis: Vec<_> = tree
        .bundles()
        .filter(|bundle| writer.func.op(bundle.2) == Op::Phi)
        .collect();
    let mut wide_phis = Vec::new();
    for &(id, insts, anchor, _) in &phis {
        let ty = ctx.vector_type(writer.func.ty(anchor), insts.len() as u32);
        let phi = writer.func.add_phi(writer.func.block_of(anchor), ty);
        writer.vectors[id] = Some(phi.into());
        wide_phis.push(phi);
    }
    for (&(_, _, anchor, operands), phi) in phis.iter().zip(wide_phis) {
        for (edge, &operand) in operands.iter().enumerate() {
            let mut position = Position::Before(place_of_operand(writer.func, anchor, edge));
            let vector = writer.operand(operand, &mut position);
            writer.func.set_operand(phi, edge, vector);
        }
    }
    writer.vector(0);
    writer.retire_scalars(kept);
}

struct Writer<'a> {
    ctx: &'a Context,
    func: &'a mut Function,
    tree: &'a Tree,
    /// The vector of each node that has members, once it is made.
    vectors: Vec<Option<Value>>,
}

impl Writer<'_> {
    /// The vector of a node for a user at `position`, which moves past whatever is inserted there.
    fn operand(&mut self, id: NodeId, position: &mut Position) -> Value {
        let (ctx, node) = (self.ctx, &self.tree.nodes[id]);
        let picked = match &node.source {
            Source::Members { .. } => return self.vector(id),
            Source::Permutation(source, lanes) => Some((self.vector(*source), lanes.clone())),
            Source::Gather => common_vector(ctx, self.func, &node.scalars),
        };
        let (cursor, count) = (&mut Cursor::new(self.func, ctx, *position), node.scalars.len() as u32);
        let ty = ctx.vector_type(cursor.type_of(node.scalars[0]), count);
        let vector = match picked {
            Some((source, lanes)) if cursor.type_of(source) == ty && lanes.iter().copied().eq(0..count) => source,
            Some((source, lanes)) => shuffle(cursor, source, None, lanes.into_iter().map(Some)),
            None if node.scalars.iter().all(|&it| it == node.scalars[0]) => splat(cursor, node.scalars[0], count),
            None => {
                let is_number = |scalar: Value| ctx.constant(scalar).is_some_and(|it| it.operands().is_empty());
                let hole = ctx.poison(ctx.scalar_type(ty));
                let numbers: Lanes<Value> = node
                    .scalars
                    .iter()
                    .map(|&scalar| if is_number(scalar) { scalar } else { hole })
                    .collect();
                let others = node.scalars.iter().zip(0..).filter(|entry| !is_number(*entry.0));
                others.fold(ctx.aggregate(ty, &numbers), |vector, (&it, lane)| {
                    cursor.insert_element(vector, it, lane)
                })
            }
        };
        // Before a terminator the position stays, as the vectors of later operands may go in just above it.
        if matches!(position, Position::After(_)) {
            *position = cursor.position;
        }
        vector
    }

    /// The instruction that does the work of a node's members.
    fn vector(&mut self, id: NodeId) -> Value {
        let (ctx, tree) = (self.ctx, self.tree);
        let (
            None,
            Source::Members {
                insts,
                anchor,
                operands,
            },
        ) = (self.vectors[id], &tree.nodes[id].source)
        else {
            return self.vectors[id].expect("only a node with members is asked for");
        };
        let is_load = matches!(self.func.op(*anchor), Op::Load(_));
        let mut position = if is_load {
            Position::Before(*anchor)
        } else {
            Position::After(*anchor)
        };
        let operands: SmallVec<[Value; 3]> = operands.iter().map(|&it| self.operand(it, &mut position)).collect();
        let location = self.func.location(*anchor);
        let cursor = &mut Cursor {
            location,
            ..Cursor::new(self.func, ctx, position)
        };
        let vector = match cursor.func.op(*anchor).access() {
            Some(_) => wide_access(cursor, insts, *anchor, operands.first().copied()).into(),
            None => wide_operation(cursor, insts, &operands),
        };
        *self.vectors[id].insert(vector)
    }

    /// Erases the members that do not stay. What else uses one takes its lane.
    fn retire_scalars(self, kept: &FxHashSet<Inst>) {
        let Self {
            ctx,
            func,
            tree,
            vectors,
        } = self;
        let is_going = |inst: &Inst| tree.homes.contains_key(inst) && !kept.contains(inst);
        let mut orphans = Vec::new();
        for (id, insts, anchor, _) in tree.bundles() {
            let Some(vector) = vectors[id].and_then(Value::as_inst) else {
                continue;
            };
            for (&inst, lane) in insts.iter().zip(0..).filter(|entry| is_going(entry.0)) {
                if func.users(inst).all(|user| is_going(&user)) {
                    continue;
                }
                let first = func
                    .first_non_phi(func.block_of(anchor))
                    .filter(|_| func.op(vector) == Op::Phi);
                let position = first.map_or(Position::After(vector), Position::Before);
                let scalar = Cursor::new(func, ctx, position).extract_element(vector.into(), lane);
                func.replace_uses(inst, scalar);
            }
        }
        for &inst in tree.bundles().flat_map(|bundle| bundle.1).filter(|inst| is_going(inst)) {
            if func.is_used(inst) {
                func.replace_uses(inst, ctx.poison(func.ty(inst)));
            }
            orphans.extend_from_slice(func.operands(inst));
            func.erase(inst);
        }
        for orphan in orphans {
            erase_if_dead(ctx, func, orphan);
        }
    }
}

/// One access for `members`, which are in the order of their addresses: a store of `value`, or else a load.
fn wide_access(cursor: &mut Cursor<'_>, members: &[Inst], anchor: Inst, value: Option<Value>) -> Inst {
    let (ctx, func) = (cursor.ctx, &*cursor.func);
    let (element, align) = (
        lane_type(ctx, func, anchor),
        func.op(members[0]).access().map_or(Align::ONE, |it| it.align),
    );
    let tag = common_tag(ctx, func, members.iter().copied());
    let access = if let Some(value) = value {
        cursor.store(value, func.operand(members[0], 1), align)
    } else {
        // The lowest address may be computed later, so it is derived from the anchor's.
        let below = members.iter().take_while(|&&member| member != anchor).count() as i64;
        let offset = -below * lane_bytes(element).map_or(0, i64::from);
        let address = cursor.ptr_offset(func.operand(anchor, 0), offset, Flags::empty());
        cursor.load(ctx.vector_type(element, members.len() as u32), address, align)
    };
    cursor.func.set_metadata(access, tag);
    access
}

/// The operation of `members` on vectors. Where they have two, both are done and each lane takes its own.
fn wide_operation(cursor: &mut Cursor<'_>, members: &[Inst], operands: &[Value]) -> Value {
    let kind = |func: &Function, inst| Some(func.op(inst)).filter(|op| matches!(op, Op::Binary(_)));
    let kinds: Lanes<_> = members.iter().map(|&member| kind(cursor.func, member)).collect();
    let mut widen = |lane: usize| {
        let same = members.iter().zip(&kinds).filter(|entry| *entry.1 == kinds[lane]);
        let flags = same.fold(Flags::all(), |flags, entry| flags & cursor.func.flags(*entry.0));
        lane_wise(cursor, members[lane], flags, operands)
    };
    let first = widen(0);
    let Some(second) = kinds.iter().position(|&kind| kind != kinds[0]).map(widen) else {
        return first;
    };
    let count = members.len() as u32;
    let blend = kinds
        .iter()
        .zip(0..)
        .map(|(&kind, lane)| Some(if kind == kinds[0] { lane } else { count + lane }));
    shuffle(cursor, first, Some(second), blend)
}
