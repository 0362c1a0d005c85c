//! Rewriting: inserts the vectors of a tree, and then erases the scalars that are not kept.

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::Lanes;
use super::price::place_of_operand;
use super::sums::Sum;
use super::tree::{Bundle, NodeId, Source, Tree, common_vector};
use crate::ir::{Align, Context, Cursor, Flags, Function, Inst, Op, Position, Type, Value};
use crate::transform::utils::dead::erase_if_dead;
use crate::transform::utils::fold::{shuffle, splat};
use crate::transform::utils::lanes::{common_tag, lane_bytes, lane_type, lane_wise};

pub(super) fn apply(ctx: &Context, func: &mut Function, tree: &Tree, sum: Option<&Sum>, kept: &FxHashSet<Inst>) {
    if let Some(sum) = sum {
        sum.gather_links(func);
    }
    let mut writer = Writer {
        ctx,
        func,
        tree,
        vectors: vec![None; tree.nodes.len()],
    };
    writer.write_phis();
    let root = writer.vector(0);
    writer.retire_scalars(kept);
    if let Some(sum) = sum.filter(|sum| sum.may_reorder) {
        sum.take_whole(ctx, func, root);
    }
}

struct Writer<'a> {
    ctx: &'a Context,
    func: &'a mut Function,
    tree: &'a Tree,
    /// The vector of each node that has members, once it is made.
    vectors: Vec<Option<Value>>,
}

impl Writer<'_> {
    /// Writes the vector phis. All exist before any gets its inputs, as those may lead back to them.
    fn write_phis(&mut self) {
        let tree = self.tree;
        let mut written = Vec::new();
        for bundle in tree.bundles() {
            if self.func.op(bundle.anchor) != Op::Phi {
                continue;
            }
            let ty = self
                .ctx
                .vector_type(self.func.ty(bundle.anchor), bundle.members.len() as u32);
            let phi = self.func.add_phi(self.func.block_of(bundle.anchor), ty);
            self.vectors[bundle.id] = Some(phi.into());
            written.push((bundle, phi));
        }
        for (bundle, phi) in written {
            for (edge, &operand) in bundle.operands.iter().enumerate() {
                let mut position = Position::Before(place_of_operand(self.func, bundle.anchor, edge));
                let vector = self.operand(operand, &mut position);
                self.func.set_operand(phi, edge, vector);
            }
        }
    }

    /// The vector of a node for a user at `position`, which moves past whatever is inserted there.
    fn operand(&mut self, id: NodeId, position: &mut Position) -> Value {
        let ctx = self.ctx;
        let node = &self.tree.nodes[id];
        let picked = match &node.source {
            Source::Members { .. } => return self.vector(id),
            Source::Permutation(source, lanes) => Some((self.vector(*source), lanes.clone())),
            Source::Gather => common_vector(ctx, self.func, &node.scalars)
                .map(|(source, lanes)| (source, lanes.into_iter().map(Some).collect())),
        };
        let cursor = &mut Cursor::new(self.func, ctx, *position);
        let count = node.scalars.len() as u32;
        let ty = ctx.vector_type(cursor.type_of(node.scalars[0]), count);
        let inserted: Lanes<(u32, Value)> = match node.source {
            Source::Permutation(..) => node.inserted().collect(),
            _ => Lanes::new(),
        };
        let vector = match picked {
            Some((source, lanes)) if cursor.type_of(source) == ty && lanes.iter().copied().eq((0..count).map(Some)) => {
                source
            }
            // One scalar comes in through the shuffle itself. A back end would make a second, overlapping load of an
            // insertion.
            Some((source, lanes))
                if let [(_, scalar)] = inserted[..]
                    && cursor.type_of(source) == ty =>
            {
                let other = cursor.insert_element(ctx.poison(ty), scalar, 0);
                shuffle(
                    cursor,
                    other,
                    Some(source),
                    lanes.iter().map(|lane| Some(lane.map_or(0, |lane| count + lane))),
                )
            }
            Some((source, lanes)) => {
                let mut vector = shuffle(cursor, source, None, lanes.iter().copied());
                for (lane, scalar) in node.inserted().filter(|&(lane, _)| lanes[lane as usize].is_none()) {
                    vector = cursor.insert_element(vector, scalar, lane);
                }
                vector
            }
            None if node.scalars.iter().all(|&it| it == node.scalars[0]) => splat(cursor, node.scalars[0], count),
            None => gather(cursor, &node.scalars, ty),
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
        if let Some(vector) = self.vectors[id] {
            return vector;
        }
        let Source::Members {
            insts,
            anchor,
            operands,
        } = &tree.nodes[id].source
        else {
            unreachable!("only a node with members is asked for");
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
        let is_erased = |inst: &Inst| tree.homes.contains_key(inst) && !kept.contains(inst);
        let mut orphans = Vec::new();
        for Bundle {
            id, members, anchor, ..
        } in tree.bundles()
        {
            let Some(vector) = vectors[id].and_then(Value::as_inst) else {
                continue;
            };
            for (&inst, lane) in members.iter().zip(0..) {
                if !is_erased(&inst) || func.users(inst).all(|user| is_erased(&user)) {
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
        for &inst in tree
            .bundles()
            .flat_map(|bundle| bundle.members)
            .filter(|inst| is_erased(inst))
        {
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

/// A vector of type `ty` that holds `scalars`. It starts as a constant of the plain numbers, and the rest are inserted.
fn gather(cursor: &mut Cursor<'_>, scalars: &[Value], ty: Type) -> Value {
    let ctx = cursor.ctx;
    let is_number = |scalar: Value| ctx.constant(scalar).is_some_and(|it| it.operands().is_empty());
    let hole = ctx.poison(ctx.scalar_type(ty));
    let numbers: Lanes<Value> = scalars
        .iter()
        .map(|&scalar| if is_number(scalar) { scalar } else { hole })
        .collect();
    let mut vector = ctx.aggregate(ty, &numbers);
    for (&scalar, lane) in scalars.iter().zip(0..) {
        if !is_number(scalar) {
            vector = cursor.insert_element(vector, scalar, lane);
        }
    }
    vector
}

/// One access for `members`, which are in the order of their addresses: a store of `value`, or else a load.
fn wide_access(cursor: &mut Cursor<'_>, members: &[Inst], anchor: Inst, value: Option<Value>) -> Inst {
    let (ctx, func) = (cursor.ctx, &*cursor.func);
    let element = lane_type(ctx, func, anchor);
    let align = func.op(members[0]).access().map_or(Align::ONE, |it| it.align);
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
        // The vector has only the flags that all lanes of its kind have.
        let mut flags = Flags::all();
        for (&member, &kind) in members.iter().zip(&kinds) {
            if kind == kinds[lane] {
                flags &= cursor.func.flags(member);
            }
        }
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
