//! Removing a copy by giving the slot at one end of it the address of the other end.
//!
//! Each function says whether it has removed the copy.

use smallvec::SmallVec;

use super::slot::Slot;
use super::transfer::Transfer;
use crate::analysis::address::{
    base_and_offset, dereferenceable_bytes, is_dereferenceable, known_alignment, underlying_object,
};
use crate::analysis::alias::{Origin, Query};
use crate::ir::{
    Attr, Context, Cursor, DomTree, Flags, Function, Inst, Intrinsic, Op, Position, TypeAttr, Value, eval,
};

/// The instructions between the first access to a temporary and its copy.
const DISTANCE_BUDGET: usize = 192;

/// Reads a constant in place of a slot that nothing but `copy` writes.
pub(super) fn use_constant(ctx: &Context, func: &mut Function, copy: Transfer) -> bool {
    let source = copy.from.value;
    if !source.is_constant() {
        return false;
    }
    let (base, _) = eval::split_address(ctx, source);
    if base
        .as_global()
        .is_none_or(|global| ctx.symbol(global).constant_initializer().is_none())
    {
        return false;
    }
    let Some(slot) = Slot::of(ctx, func, copy.to.value, copy.size) else {
        return false;
    };
    if func.type_of(ctx, source) != func.ty(slot.inst)
        || !is_dereferenceable(ctx, func, source, copy.size, slot.align)
        || !slot.is_only_written_by(copy.inst)
    {
        return false;
    }
    slot.prepare_to_share(ctx, func);
    func.erase(copy.inst);
    func.replace(slot.inst, source);
    true
}

/// Makes one slot of the two that `copy` joins, if neither is written while the other is still to be read.
pub(super) fn merge(ctx: &Context, func: &mut Function, copy: Transfer) -> bool {
    let Some(from) = Slot::of(ctx, func, copy.from.value, copy.size) else {
        return false;
    };
    let Some(to) = Slot::of(ctx, func, copy.to.value, copy.size) else {
        return false;
    };
    if from.inst == to.inst
        || func.ty(from.inst) != func.ty(to.inst)
        || from.interferes_with(func, &to, copy.inst)
        || to.interferes_with(func, &from, copy.inst)
    {
        return false;
    }
    from.prepare_to_share(ctx, func);
    to.prepare_to_share(ctx, func);
    if func.comes_before(to.inst, from.inst) {
        func.move_to(from.inst, Position::Before(to.inst));
    }
    if let Op::Alloca { ty, align, kind } = func.op(from.inst) {
        func.set_op(
            from.inst,
            Op::Alloca {
                ty,
                align: align.max(to.align),
                kind,
            },
        );
    }
    func.erase(copy.inst);
    func.replace(to.inst, from.inst);
    true
}

/// How a temporary, which is filled and then copied within one block, can be built where the copy would put it.
pub(super) struct InPlace {
    copy: Transfer,
    temporary: Slot,
    /// The first access to the temporary. From here on the destination holds it.
    first: Inst,
    /// What must move to just before that: the start of the destination's life, and addresses within the temporary.
    displaced: SmallVec<[Inst; 4]>,
}

impl InPlace {
    pub fn plan(query: Query<'_>, dom: &DomTree, copy: Transfer) -> Option<Self> {
        let (ctx, func) = (query.context(), query.function());
        let temporary = Slot::of(ctx, func, copy.from.value, copy.size)?;
        let first = first_access(func, &temporary, copy.inst)?;
        let mut plan = Self {
            copy,
            temporary,
            first,
            displaced: SmallVec::new(),
        };
        let is_legal =
            plan.destination_fits(ctx, func, dom) && plan.clear_the_way(query) && plan.delay_addresses(func, dom);
        is_legal.then_some(plan)
    }

    /// Whether the destination can take the temporary's place, and its address is known in time.
    fn destination_fits(&self, ctx: &Context, func: &Function, dom: &DomTree) -> bool {
        let destination = self.copy.to;
        let (base, _) = base_and_offset(ctx, func, destination.value);
        destination.align.max(known_alignment(ctx, func, destination.value)) >= self.temporary.align
            && func.type_of(ctx, destination.value) == func.ty(self.temporary.inst)
            && underlying_object(ctx, func, destination.value) != self.temporary.inst.into()
            && dom.is_available(func, base, self.first)
    }

    /// Whether nothing can see the destination from the first access to the copy. The start of its life may be moved.
    fn clear_the_way(&mut self, query: Query<'_>) -> bool {
        let (ctx, func) = (query.context(), query.function());
        let destination = self.copy.destination();
        let object = underlying_object(ctx, func, destination.pointer);
        let is_writable = is_always_writable(ctx, func, object)
            && dereferenceable_bytes(ctx, func, destination.pointer) >= self.copy.size;
        let mut inst = self.first;
        for _ in 0..DISTANCE_BUDGET {
            if inst == self.copy.inst {
                return true;
            }
            let starts_life =
                func.intrinsic(ctx, inst) == Some(Intrinsic::LifetimeStart) && func.operand(inst, 1) == object;
            if starts_life && self.displaced.is_empty() {
                self.displaced.push(inst);
            } else {
                // Where control leaves before the copy, the destination is written although the program did not ask.
                let may_leave = !func.effects(ctx, inst).always_continues();
                if may_leave && (!is_writable || query.is_exposed_by(inst, destination))
                    || !query.mod_ref(inst, destination).is_empty()
                {
                    return false;
                }
            }
            let Some(next) = func.next_inst(inst) else { break };
            inst = next;
        }
        false
    }

    /// Whether the addresses within the temporary that are computed early can wait for the destination's.
    fn delay_addresses(&mut self, func: &Function, dom: &DomTree) -> bool {
        let block = func.block_of(self.copy.inst);
        for &address in &self.temporary.addresses {
            if dom.inst_dominates(func, self.first, address) {
                continue;
            }
            if func.block_of(address) != block || func.users(address).any(|user| func.block_of(user) != block) {
                return false;
            }
            self.displaced.push(address);
        }
        true
    }

    pub fn apply(self, ctx: &Context, func: &mut Function) {
        let (base, offset) = base_and_offset(ctx, func, self.copy.to.value);
        let destination = Cursor::before(func, ctx, self.first).ptr_offset(base, offset, Flags::empty());
        for &inst in &self.displaced {
            func.move_to(inst, Position::Before(self.first));
        }
        self.temporary.prepare_to_share(ctx, func);
        func.erase(self.copy.inst);
        func.replace(self.temporary.inst, destination);
    }
}

/// The first access to a temporary whose contents are all made between that and `copy`, in one block.
fn first_access(func: &Function, temporary: &Slot, copy: Inst) -> Option<Inst> {
    let block = func.block_of(copy);
    let leads_to_copy = |inst| func.block_of(inst) == block && !func.comes_before(copy, inst);
    let accesses = || temporary.accesses().map(|site| site.inst);
    if !accesses().all(leads_to_copy) {
        return None;
    }
    let first = accesses()
        .min_by_key(|&inst| func.sequence(inst))
        .filter(|&first| first != copy)?;
    // Nothing is left from an earlier run of the block, and no marker ends what is being built.
    let markers = || temporary.markers().filter(|&marker| leads_to_copy(marker));
    let is_fresh = block == func.entry() || markers().next().is_some();
    (is_fresh && markers().all(|marker| func.comes_before(marker, first))).then_some(first)
}

/// Whether an object is this function's alone to write, at any time.
pub(super) fn is_always_writable(ctx: &Context, func: &Function, object: Value) -> bool {
    let origin = Origin::of(ctx, func, object);
    let Some(position) = object.as_arg() else {
        return origin == Origin::Slot;
    };
    let attrs = ctx.param_attrs(func.global(), position);
    origin == Origin::ExclusiveArgument && (attrs.has(Attr::Writable) || attrs.typed(TypeAttr::StructRet).is_some())
}
