//! `memcpy-forward`: removes the copies through temporaries that front ends make when they move values.
//!
//! ```text
//! call void @make(ptr sret(%T) %tmp)    =>    call void @make(ptr sret(%T) %out)
//! memcpy(%out, %tmp, 64)
//! ```
//!
//! - A copy of a copy reads the original, and a copy of a `memset` is a `memset`.
//! - A call that only reads a copy reads the original.
//! - A slot that only ever holds a copy of a constant gives way to that constant.
//! - A temporary that is filled and then copied is built in its destination.
//! - Two slots that a copy joins become one where neither is written while the other is still to be read.
//!
//! What is left unread is for `dse` and `sroa` to delete. Each copy starts a few searches, all with budgets.

mod slots;

use std::rc::Rc;

use crate::analysis::address::{distance, known_alignment};
use crate::analysis::alias::{Alias, AliasAnalysis, Location};
use crate::analysis::memory_ssa::{MemoryAccess, MemorySsa};
use crate::ir::{Align, Attr, Context, Cursor, DomTree, Flags, Function, Inst, Intrinsic, ModRef, Op, Value};
use crate::pass::{FunctionPass, PassContext};
use crate::transform::utils::calls::promised_align;
use crate::transform::utils::dead::erase_if_dead;

/// The pass. It counts copies that were `forwarded`, `removed` or `built in place`, `arguments` that now name the
/// original, `copies of constants` and `merged slots`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct MemcpyForward {}

/// A `memcpy`, `memmove` or `memset` that is not volatile and has a constant size.
#[derive(Clone, Copy)]
struct Transfer {
    inst: Inst,
    kind: Intrinsic,
    to: (Value, Align),
    /// For a `memset`, the byte.
    from: (Value, Align),
    size: u64,
}

impl Transfer {
    fn of(ctx: &Context, func: &Function, inst: Inst) -> Option<Self> {
        let kind = func
            .intrinsic(ctx, inst)
            .filter(|kind| matches!(kind, Intrinsic::MemCpy | Intrinsic::MemMove | Intrinsic::MemSet))?;
        let call = func.call(ctx, inst).filter(|call| !call.is_volatile())?;
        let [to, from] = [0, 1].map(|i| (call.args[i], promised_align(ctx, func, inst, i)));
        Some(Self {
            inst,
            kind,
            to,
            from,
            size: ctx.as_u64(call.args[2])?,
        })
    }

    fn is_copy(self) -> bool {
        self.kind != Intrinsic::MemSet
    }
}

impl FunctionPass for MemcpyForward {
    fn name(&self) -> &'static str {
        "memcpy-forward"
    }

    fn run(&self, func: &mut Function, cx: &PassContext<'_>) {
        let ctx = cx.ctx;
        let copy_of = |func: &Function, inst| Transfer::of(ctx, func, inst).filter(|copy| copy.is_copy());
        if !func.insts_unordered().any(|inst| copy_of(func, inst).is_some()) {
            return;
        }
        let (dom, alias) = (cx.get::<DomTree>(func), cx.get::<AliasAnalysis>(func));
        let calls = |func: &Function| -> Vec<Inst> {
            let insts = dom.reverse_postorder().iter().flat_map(|&block| func.body(block));
            insts.filter(|&inst| func.op(inst).signature().is_some()).collect()
        };
        // What is live in a slot cannot be read off the graph if `longjmp` may come back.
        let copies = if alias.query(ctx, func).returns_twice() {
            Vec::new()
        } else {
            calls(func)
        };
        for inst in copies {
            let Some(copy) = func.contains(inst).then(|| copy_of(func, inst)).flatten() else {
                continue;
            };
            if slots::use_constant(ctx, func, copy).is_some() {
                cx.count("copies of constants", 1);
            } else if slots::build_in_place(ctx, func, &alias, &dom, copy).is_some() {
                cx.count("built in place", 1);
            } else if slots::merge(ctx, func, copy).is_some() {
                cx.count("merged slots", 1);
            } else {
                continue;
            }
            alias.forget();
        }
        let mut forwarder = Forwarder {
            cx,
            memory: MemorySsa::new(ctx, func, dom.clone()),
            alias,
            dom: dom.clone(),
            unused: Vec::new(),
        };
        for inst in calls(func) {
            match copy_of(func, inst) {
                Some(copy) => _ = forwarder.forward_copy(func, copy),
                None => (1..func.operands(inst).len())
                    .for_each(|index| _ = forwarder.forward_argument(func, inst, index - 1)),
            }
        }
        forwarder
            .unused
            .into_iter()
            .for_each(|address| _ = erase_if_dead(ctx, func, address));
    }
}

struct Forwarder<'a> {
    cx: &'a PassContext<'a>,
    memory: MemorySsa,
    alias: Rc<AliasAnalysis>,
    dom: Rc<DomTree>,
    /// Addresses that may have lost their last use.
    unused: Vec<Value>,
}

impl Forwarder<'_> {
    fn last_write(&self, func: &Function, at: Inst, pointer: Value, size: u64) -> MemoryAccess {
        self.memory
            .clobber_of(self.cx.ctx, func, &self.alias, Location::new(pointer, size), at)
    }

    /// The transfer that wrote all of `size` bytes at `pointer` as `at` sees them, with their offset in what it
    /// wrote. If it is a copy, its source is unchanged since.
    fn producer(&self, func: &Function, at: Inst, pointer: Value, size: u64) -> Option<(Transfer, u64)> {
        let MemoryAccess::Def(write) = self.last_write(func, at, pointer, size) else {
            return None;
        };
        let earlier = Transfer::of(self.cx.ctx, func, write).filter(|earlier| earlier.kind != Intrinsic::MemMove)?;
        let offset = u64::try_from(distance(self.cx.ctx, func, earlier.to.0, pointer)?).ok()?;
        let is_unchanged = || match self.last_write(func, at, earlier.from.0, earlier.size) {
            MemoryAccess::LiveOnEntry => true,
            MemoryAccess::Def(other) => other == write || self.dom.inst_dominates(func, other, write),
            MemoryAccess::Phi(block) => self.dom.dominates(block, func.block_of(write)),
        };
        (offset.checked_add(size)? <= earlier.size && (!earlier.is_copy() || is_unchanged()))
            .then_some((earlier, offset))
    }

    fn forward_copy(&mut self, func: &mut Function, copy: Transfer) -> Option<()> {
        let ctx = self.cx.ctx;
        if copy.to.0 == copy.from.0 || copy.size == 0 {
            self.cx.count("removed", 1);
            self.erase(func, copy);
            return Some(());
        }
        let (earlier, offset) = self.producer(func, copy.inst, copy.from.0, copy.size)?;
        let (mut kind, mut from) = (earlier.kind, earlier.from);
        if earlier.is_copy() {
            let (to, original) = (Location::new(copy.to.0, copy.size), Location::new(from.0, earlier.size));
            if distance(ctx, func, from.0, copy.to.0) == i64::try_from(offset).ok() {
                self.cx.count("removed", 1);
                self.erase(func, copy);
                return Some(());
            }
            if self.alias.alias(ctx, func, to, original) != Alias::No
                && !self.alias.query(ctx, func).is_constant_memory(original)
            {
                kind = Intrinsic::MemMove;
            }
            from = (
                Cursor::before(func, ctx, copy.inst).ptr_offset(from.0, offset as i64, Flags::INBOUNDS),
                from.1.at_offset(offset),
            );
        }
        let size = func.operand(copy.inst, 3);
        let new = Cursor::before(func, ctx, copy.inst).memory_intrinsic(kind, copy.to, from, size);
        // The new call takes the old one's place, so that memory SSA need not hear of it.
        let (op, operands) = (func.op(new), func.operands(new).to_vec());
        func.erase(new);
        func.rewrite(copy.inst, op, Flags::empty(), &operands);
        self.unused.push(copy.from.0);
        self.cx.count("forwarded", 1);
        Some(())
    }

    fn erase(&mut self, func: &mut Function, copy: Transfer) {
        self.memory.removing(func, copy.inst);
        func.erase(copy.inst);
        self.unused.extend([copy.to.0, copy.from.0]);
    }

    /// Passes the original where a callee would copy, or only read, a slot that is a copy of it.
    fn forward_argument(&mut self, func: &mut Function, inst: Inst, position: usize) -> Option<()> {
        let ctx = self.cx.ctx;
        let slot = func.operand(inst, position + 1).as_inst()?;
        let Op::Alloca { align, .. } = func.op(slot) else {
            return None;
        };
        let call = func
            .call(ctx, inst)
            .filter(|call| call.intrinsic.is_none() && position < call.args.len())?;
        let is_copied = call.by_value(position).is_some();
        let is_only_read = call.no_capture(position)
            && call.param_has(position, Attr::NoAlias)
            && call.param_access(position) == ModRef::READ;
        let size = func.slot_size(ctx, slot).filter(|_| is_copied || is_only_read)?;
        let (earlier, offset) = self.producer(func, inst, slot.into(), size)?;
        let original = earlier.from.0;
        let fits = earlier.is_copy() && offset == 0 && func.type_of(ctx, original) == func.ty(slot);
        if !fits || earlier.from.1.max(known_alignment(ctx, func, original)) < align {
            return None;
        }
        if !is_copied
            && self
                .alias
                .mod_ref(ctx, func, inst, Location::new(original, size))
                .writes()
        {
            return None;
        }
        func.set_operand(inst, position + 1, original);
        slots::drop_alias_tags(ctx, func, inst);
        self.cx.count("arguments", 1);
        Some(())
    }
}
