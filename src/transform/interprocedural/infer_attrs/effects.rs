//! What a whole function may do, from one look at each instruction.

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use crate::analysis::loops::LoopInfo;
use crate::ir::{
    AtomicOrdering, Attr, Block, Call, Context, DomTree, Function, Inst, Intrinsic, MdKind, MemoryEffects, MemoryKind,
    ModRef, Op, Value,
};
use crate::transform::utils::origins::for_each_origin;

pub(super) struct Behaviour {
    pub memory: MemoryEffects,
    unwinds: bool,
    may_not_end: bool,
    /// Whether it calls a function that is free to run for ever without a side effect.
    may_idle: bool,
    frees: bool,
    synchronises: bool,
    recurses: bool,
    returns: bool,
}

impl Behaviour {
    pub fn of(ctx: &Context, func: &Function) -> Self {
        let mut this = Self {
            memory: MemoryEffects::NONE,
            unwinds: false,
            may_not_end: false,
            may_idle: false,
            frees: false,
            synchronises: false,
            recurses: false,
            returns: false,
        };
        let mut own_calls = SmallVec::<[Call<'_>; 2]>::new();
        for inst in func.insts_unordered() {
            match func.call(ctx, inst) {
                Some(call) if call.direct_callee() == Some(func.global()) && call.site.bundles.is_empty() => {
                    own_calls.push(call)
                }
                Some(call) => this.add_call(ctx, func, inst, call),
                None => this.add_inst(ctx, func, inst),
            }
        }
        for call in own_calls {
            this.add_own_call(ctx, func, call);
        }
        let must_end = func.attrs(ctx).has(Attr::MustProgress) && !this.memory.overall().writes() && !this.may_idle;
        this.may_not_end = !must_end && (this.may_not_end || has_cycle(func) && !this.loops_must_end(ctx, func));
        this
    }

    /// Whether each cycle is a loop that has to make progress, and could do so only by ending: the function neither
    /// synchronises nor reaches the outside world.
    fn loops_must_end(&self, ctx: &Context, func: &Function) -> bool {
        if self.synchronises || !self.memory.get(MemoryKind::Inaccessible).is_empty() {
            return false;
        }
        let has_properties = |block| func.attachment(ctx, func.terminator(block), MdKind::Loop).is_some();
        if !func.attrs(ctx).has(Attr::MustProgress) && !func.blocks().any(has_properties) {
            return false;
        }
        let loops = LoopInfo::new(func, &DomTree::new(func));
        !loops.is_irreducible() && loops.inner_first().all(|this| loops.must_progress(ctx, func, this))
    }

    /// The attributes that it has earned.
    pub fn flags(&self) -> impl Iterator<Item = Attr> {
        let flags = [
            (Attr::NoUnwind, self.unwinds),
            (Attr::WillReturn, self.may_not_end),
            (Attr::NoFree, self.frees),
            (Attr::NoSync, self.synchronises),
            (Attr::NoRecurse, self.recurses),
            (Attr::NoReturn, self.returns),
        ];
        flags
            .into_iter()
            .filter_map(|(flag, is_broken)| (!is_broken).then_some(flag))
    }

    #[inline]
    fn add_inst(&mut self, ctx: &Context, func: &Function, inst: Inst) {
        match func.op(inst) {
            Op::Return => self.returns = true,
            Op::Resume => self.unwinds = true,
            Op::Load(access) if access.is_plain() => self.touch(ctx, func, func.operand(inst, 0), ModRef::READ),
            Op::Store(access) if access.is_plain() => self.touch(ctx, func, func.operand(inst, 1), ModRef::WRITE),
            op if op.may_touch_memory() => {
                let effects = func.effects(ctx, inst);
                let is_unknown = matches!(op, Op::Opaque(_));
                self.memory = MemoryEffects::ANY;
                self.unwinds |= effects.may_unwind;
                self.may_not_end |= effects.may_not_return;
                self.synchronises |= op
                    .access()
                    .is_none_or(|access| access.volatile || access.ordering > AtomicOrdering::Unordered);
                self.frees |= is_unknown;
                self.recurses |= is_unknown;
                self.returns |= is_unknown;
            }
            _ => {}
        }
    }

    /// What the function does to its arguments, it does to whatever it passes itself.
    fn add_own_call(&mut self, ctx: &Context, func: &Function, call: Call<'_>) {
        self.recurses = true;
        self.may_not_end = true;
        let copies = (0..call.args.len()).any(|position| call.by_value(position).is_some());
        let access = if copies {
            ModRef::all()
        } else {
            self.memory.get(MemoryKind::Argument)
        };
        for &arg in call.args {
            self.touch(ctx, func, arg, access);
        }
    }

    fn add_call(&mut self, ctx: &Context, func: &Function, inst: Inst, call: Call<'_>) {
        // A marker's effects only keep it in its place.
        if matches!(call.intrinsic, Some(Intrinsic::Assume | Intrinsic::NoAliasScopeDecl)) {
            return;
        }
        let (memory, attrs) = (call.memory(), call.attrs());
        let has = |flag| attrs.iter().any(|attrs| attrs.has(flag));
        self.unwinds |= !has(Attr::NoUnwind) && !catches_everything(ctx, func, inst);
        self.may_not_end |= !has(Attr::WillReturn) || call.is_volatile();
        self.may_idle |= !has(Attr::WillReturn) && !has(Attr::MustProgress);
        self.frees |= !has(Attr::NoFree) && memory.overall().writes();
        let is_plain_copy = call.intrinsic.is_some_and(Intrinsic::is_memory_transfer_or_set) && !call.is_volatile();
        self.synchronises |= !has(Attr::NoSync) && !is_plain_copy;
        // `nocallback` says nothing of a function in this module.
        let is_outside = call
            .direct_callee()
            .is_none_or(|callee| !ctx.symbol(callee).is_definition());
        let [_, declared] = attrs;
        self.recurses |= !(is_outside && has(Attr::NoCallback) || declared.has(Attr::NoRecurse));
        self.memory = self.memory | memory.with(MemoryKind::Argument, ModRef::empty());
        // Memory that the callee finds for itself may be what an argument of this function points to.
        self.memory = self.memory | MemoryEffects::only(MemoryKind::Argument, memory.get(MemoryKind::Other));
        for (position, &arg) in call.args.iter().enumerate() {
            if self.memory != MemoryEffects::ANY && ctx.scalar_type(func.type_of(ctx, arg)).is_ptr() {
                self.touch(
                    ctx,
                    func,
                    arg,
                    memory.get(MemoryKind::Argument) & call.param_access(position),
                );
            }
        }
    }

    fn touch(&mut self, ctx: &Context, func: &Function, address: Value, access: ModRef) {
        let argument = MemoryEffects::only(MemoryKind::Argument, access);
        let elsewhere = MemoryEffects::only(MemoryKind::Other, access).with(MemoryKind::Errno, access);
        if self.memory | argument | elsewhere == self.memory || !ctx.scalar_type(func.type_of(ctx, address)).is_ptr() {
            return;
        }
        let mut memory = self.memory;
        let is_complete = for_each_origin(ctx, func, address, |origin| {
            let variable = origin.as_global().and_then(|global| ctx.symbol(global).as_variable());
            memory = match (func.definition(origin), variable) {
                (Some((Op::Alloca { .. }, _)), _) => memory,
                (_, Some(variable)) if variable.constant && !access.writes() => memory,
                (_, Some(_)) => memory | elsewhere,
                _ if origin.as_arg().is_some() => memory | argument,
                _ => memory | argument | elsewhere,
            };
        });
        self.memory = if is_complete {
            memory
        } else {
            memory | argument | elsewhere
        };
    }
}

/// Whether `call` is an invoke whose landing pad stops every exception. The search for a handler passes a clean-up.
fn catches_everything(ctx: &Context, func: &Function, call: Inst) -> bool {
    let pad = matches!(func.op(call), Op::Invoke(_)).then(|| func.succs(func.block_of(call))[1]);
    let pad = pad
        .and_then(|pad| func.first_non_phi(pad))
        .filter(|&pad| matches!(func.op(pad), Op::LandingPad { .. }));
    let is_universal = |&clause: &Value| {
        ctx.member_count(ctx.constant_type(clause))
            .map_or(ctx.is_zero(clause), |n| n == 0)
    };
    pad.is_some_and(|pad| func.operands(pad).iter().any(is_universal))
}

/// Whether blocks remain once those that nothing leads to are peeled off, again and again.
fn has_cycle(func: &Function) -> bool {
    let mut arrived = SmallVec::<[u32; 64]>::from_elem(0, func.block_capacity());
    let mut ready: SmallVec<[Block; 16]> = func.blocks().filter(|&block| func.preds(block).is_empty()).collect();
    let mut peeled = 0;
    while let Some(block) = ready.pop() {
        peeled += 1;
        for &succ in func.succs(block) {
            arrived[succ.index()] += 1;
            if arrived[succ.index()] as usize == func.preds(succ).len() {
                ready.push(succ);
            }
        }
    }
    peeled < func.block_count()
}
