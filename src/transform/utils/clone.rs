//! Copying instructions and blocks within a function.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::ir::{
    Block, Constant, Context, Edge, Function, Inst, Intrinsic, Md, MdKind, MdNode, MdOperand, Op, Position, Rewrite,
    Value,
};

/// What stands for each value, block and alias scope in a copy. Anything that is absent stands for itself.
#[derive(Clone, Debug, Default)]
pub struct CloneMap {
    /// The copy of each value.
    pub values: FxHashMap<Value, Value>,
    /// The copy of each block.
    pub blocks: FxHashMap<Block, Block>,
    scopes: FxHashMap<Md, Md>,
}

impl CloneMap {
    /// What stands for `value`.
    pub fn value(&self, value: impl Into<Value>) -> Value {
        let value = value.into();
        if value.is_constant() {
            value
        } else {
            self.values.get(&value).copied().unwrap_or(value)
        }
    }

    /// What stands for `block`.
    pub fn block(&self, block: Block) -> Block {
        self.blocks.get(&block).copied().unwrap_or(block)
    }

    /// Forgets everything, and keeps the memory.
    pub fn clear(&mut self) {
        self.values.clear();
        self.blocks.clear();
        self.scopes.clear();
    }

    fn operands(&self, func: &Function, inst: Inst) -> SmallVec<[Value; 8]> {
        func.operands(inst).iter().map(|&operand| self.value(operand)).collect()
    }

    /// A list of alias scopes, with each that the copy declares anew replaced.
    fn scope_list(&self, ctx: &Context, list: Md) -> Md {
        let renamed = |scope: MdOperand| {
            scope
                .as_node()
                .and_then(|scope| self.scopes.get(&scope))
                .map(|&new| MdOperand::Node(new))
        };
        let scopes = || ctx.md(list).operands();
        if scopes().all(|scope| renamed(scope).is_none()) {
            return list;
        }
        ctx.add_md(MdNode::tuple(scopes().map(|scope| renamed(scope).unwrap_or(scope))))
    }

    /// A scope holds from one run of its declaration to the next, so a copy of the declaration gets a new scope.
    /// The old one is [retired](Function::retire_scope), as accesses that were not copied may now follow either.
    fn redeclare_scopes(&mut self, ctx: &Context, func: &mut Function, declaration: Inst) {
        let Some(Constant::Metadata(MdOperand::Node(list))) = ctx.constant(func.operand(declaration, 1)) else {
            return;
        };
        for scope in ctx.md(list).operands().filter_map(MdOperand::as_node) {
            func.retire_scope(scope);
            self.scopes
                .insert(scope, self_referring_node(ctx, ctx.md(scope).operands().skip(1)));
        }
        let list = Constant::Metadata(MdOperand::Node(self.scope_list(ctx, list)));
        func.set_operand(declaration, 1, ctx.intern_constant(list));
    }

    /// Gives `copy` the details of `inst` and the debug records before it, and records it as the copy.
    fn finish(&mut self, ctx: &Context, func: &mut Function, inst: Inst, copy: Inst) {
        func.copy_details(inst, copy);
        func.set_metadata(copy, ctx.md_set_after(func.metadata(inst), Rewrite::Cloned));
        if func.intrinsic(ctx, copy) == Some(Intrinsic::NoAliasScopeDecl) {
            self.redeclare_scopes(ctx, func, copy);
        }
        for kind in [MdKind::AliasScope, MdKind::NoAlias] {
            if let Some(list) = func.attachment(ctx, copy, kind).filter(|_| !self.scopes.is_empty()) {
                func.set_attachment(ctx, copy, kind, Some(self.scope_list(ctx, list)));
            }
        }
        if func.has_debug_records() {
            let records: Vec<_> = func.debug_records(inst).map(|(_, record)| record.clone()).collect();
            for mut record in records {
                record.map_values(|value| self.value(func.debug_value(ctx, value)));
                func.add_debug_record(copy, record);
            }
        }
        self.values.insert(inst.into(), copy.into());
    }
}

/// Copies an instruction that is neither a phi nor a terminator, with its operands mapped, and adds it to the map.
pub fn clone_inst(ctx: &Context, func: &mut Function, inst: Inst, position: Position, map: &mut CloneMap) -> Inst {
    let copy = func.insert(position, func.op(inst), func.ty(inst), &map.operands(func, inst));
    map.finish(ctx, func, inst, copy);
    copy
}

/// Ends `to` with a copy of the terminator of `from`, with its operands and successors mapped.
/// Phis in the successors take, on the new edges, what stands for their values on the old ones, unless the
/// successor is itself a copy: there they stay [`Value::PENDING`].
pub fn clone_terminator(ctx: &Context, func: &mut Function, from: Block, to: Block, map: &mut CloneMap) -> Inst {
    let inst = func.terminator(from);
    let succs: SmallVec<[Block; 4]> = func.succs(from).iter().map(|&succ| map.block(succ)).collect();
    let copy = func.set_terminator(to, func.op(inst), func.ty(inst), &map.operands(func, inst), &succs);
    map.finish(ctx, func, inst, copy);
    for (index, &succ) in succs.iter().enumerate() {
        if func.succs(from)[index] == succ {
            map_phi_values(func, Edge { from, index }, Edge { from: to, index }, map);
        }
    }
    copy
}

/// Sets the phis at the end of `new` to what stands for the values of those at the end of `old`.
fn map_phi_values(func: &mut Function, old: Edge, new: Edge, map: &CloneMap) {
    let (old_block, old_slot) = func.edge_target(old);
    let (new_block, new_slot) = func.edge_target(new);
    let mut next = func.first_phi(old_block).zip(func.first_phi(new_block));
    while let Some((old_phi, new_phi)) = next {
        func.set_operand(new_phi, new_slot, map.value(func.operand(old_phi, old_slot)));
        next = func.next_phi(old_phi).zip(func.next_phi(new_phi));
    }
}

/// Copies `blocks`, in which each comes after those that dominate it, and puts the copies after the block `after`.
///
/// Edges among the blocks lead among the copies, and edges out lead to the same places, with the phis there
/// extended. No edge leads into the copies yet, and uses outside still see only the originals: see
/// [`ssa`](super::ssa). Every instruction must be [duplicable](Function::is_duplicable).
pub fn clone_blocks(ctx: &Context, func: &mut Function, blocks: &[Block], mut after: Block, map: &mut CloneMap) {
    for &block in blocks {
        after = func.add_block_after(after);
        func.set_block_name(after, &String::from(func.block_name(block)));
        map.blocks.insert(block, after);
    }
    for &block in blocks {
        let copy = map.block(block);
        let mut next = func.first_inst(block);
        while let Some(inst) = next {
            next = func.next_inst(inst);
            if func.op(inst) == Op::Phi {
                let phi = func.add_phi(copy, func.ty(inst));
                map.finish(ctx, func, inst, phi);
            } else if next.is_some() {
                clone_inst(ctx, func, inst, Position::End(copy), map);
            } else {
                clone_terminator(ctx, func, block, copy, map);
            }
        }
    }
    // The inputs of phis come last, as those on back edges have no copies until now.
    for &from in blocks {
        let copy = map.block(from);
        for index in 0..func.succs(from).len() {
            map_phi_values(func, Edge { from, index }, Edge { from: copy, index }, map);
        }
    }
}

/// A new distinct node whose first operand is itself, as alias scopes and the properties of loops are.
pub fn self_referring_node(ctx: &Context, rest: impl IntoIterator<Item = MdOperand>) -> Md {
    let new = ctx.reserve_md();
    ctx.define_md(
        new,
        MdNode {
            distinct: true,
            ..MdNode::tuple([MdOperand::Node(new)].into_iter().chain(rest))
        },
    );
    new
}
