//! What is worked out once about a callee: whether it can be inlined at all, and what it would cost.

use smallvec::SmallVec;

use super::locations::KeptRecords;
use super::refusal::Refusal;
use crate::analysis::Analyses;
use crate::analysis::cost::CostModel;
use crate::ir::{
    Attr, Block, Call, Constant, Context, DomTree, Function, FunctionRules, Inst, Intrinsic, Op, SlotKind, TailKind,
    TypeAttr, Value,
};

/// A callee with more instructions is only inlined if its call insists.
const MAX_CALLEE_INSTS: usize = 20_000;
/// How many uses of a parameter are followed to see whether a slot passed for it could be promoted.
const MAX_PARAM_USES: usize = 100;
/// Instructions that cost nothing at run time still count as this fraction of one, or they could multiply freely.
const FREE_INSTS_PER_UNIT: usize = 4;

/// The stems of the intrinsics that cannot leave their function.
const BOUND_TO_FUNCTION: [&str; 6] = [
    "localescape",
    "icall.",
    "experimental.deoptimize",
    "experimental.guard",
    "experimental.convergence",
    "call.preallocated",
];
/// The stems of those that speak of the frame in which they stand, and so mean something else once inlined.
const BOUND_TO_FRAME: [&str; 6] = [
    "returnaddress",
    "addressofreturnaddress",
    "frameaddress",
    "sponentry",
    "local",
    "eh.",
];
/// The stems of those that LLVM allows in an `invoke`.
const INVOKABLE: [&str; 8] = [
    "coro.resume",
    "coro.destroy",
    "coro.await.suspend",
    "experimental.patchpoint",
    "experimental.gc.statepoint",
    "wasm.throw",
    "wasm.rethrow",
    "seh.",
];

#[derive(Clone, Default)]
pub(super) struct Summary {
    /// The sum of its instructions' sizes.
    pub size: usize,
    /// How many instructions were copied to make it.
    pub copied: usize,
    /// Its reachable blocks in reverse postorder.
    pub order: Vec<Block>,
    /// For each parameter, the size of the accesses that would vanish with a slot passed for it.
    pub slot_savings: SmallVec<[u32; 6]>,
    pub frame_bytes: u64,
    /// Why it is inlined only at a call that insists.
    pub objection: Option<&'static str>,
    pub records: KeptRecords,
    /// How many of its calls are of functions that may return.
    pub returning_calls: usize,
    /// Whether it calls nothing but intrinsics.
    pub is_leaf: bool,
    pub has_loop: bool,
    /// If so, a block may be entered only from later in the order, and no branch may be folded on the way.
    pub is_irreducible: bool,
    pub has_dynamic_slots: bool,
    pub needs_personality: bool,
    /// Whether it has the pads of Windows' exceptions, or another instruction that may unwind in ways unknown.
    pub has_opaque: bool,
    /// Whether it calls an intrinsic that is not known to be `nounwind`, and that cannot be invoked.
    pub has_uninvokable_call: bool,
    pub has_bundles: bool,
    pub has_must_tail: bool,
    pub has_scopes: bool,
    pub passes_vectors: bool,
}

/// Why the symbol of `func` keeps it from being inlined at any call that does not insist.
pub(super) fn symbol_objection(ctx: &Context, func: &Function) -> Option<&'static str> {
    let symbol = ctx.symbol(func.global());
    let attrs = func.attrs(ctx);
    let is_special = |position| {
        let attrs = ctx.param_attrs(func.global(), position);
        attrs.has(Attr::SwiftError) || attrs.typed(TypeAttr::InAlloca).is_some()
    };
    if attrs.has(Attr::NoInline) || attrs.has(Attr::OptNone) {
        Some("it is `noinline`")
    } else if symbol.is_interposable() {
        Some("the linker may choose another definition")
    } else if attrs.has(Attr::ReturnsTwice) {
        Some("it is `returns_twice`")
    } else if symbol.as_function().is_some_and(|decl| decl.prologue.is_some()) {
        Some("it has a `prologue`")
    } else if (0..func.params().len()).any(is_special) {
        Some("it has an `inalloca` or `swifterror` parameter")
    } else if func.inst_count() > MAX_CALLEE_INSTS {
        Some("it is too large")
    } else {
        None
    }
}

/// Refuses a function that needs a frame of its own, whatever its instructions and however its call insists.
fn check_frame(ctx: &Context, func: &Function) -> Result<(), Refusal<'static>> {
    let rules = func.rules(ctx);
    let is_preallocated = |position| {
        ctx.param_attrs(func.global(), position)
            .typed(TypeAttr::Preallocated)
            .is_some()
    };
    if func.attrs(ctx).has(Attr::Naked) {
        Err("it is `naked`".into())
    } else if rules.contains(FunctionRules::COROUTINE) {
        Err("it is a `presplitcoroutine`".into())
    } else if rules.contains(FunctionRules::HOOKED) {
        Err("it has yet to get the hook that `instrument-function-entry` or `-exit` asks for".into())
    } else if (0..func.params().len()).any(is_preallocated) {
        Err("it has a `preallocated` parameter".into())
    } else if func.labelled_blocks().next().is_some() {
        Err("the address of one of its blocks is taken".into())
    } else {
        Ok(())
    }
}

impl Summary {
    /// Describes a function, or says why it cannot be inlined at all.
    pub fn new(cx: &Analyses<'_>, func: &Function, copied: usize) -> Result<Self, Refusal<'static>> {
        let ctx = cx.ctx;
        check_frame(ctx, func)?;
        let params = 0..func.params().len();
        let mut this = Self {
            copied,
            slot_savings: params.map(|position| slot_savings(ctx, func, position)).collect(),
            objection: symbol_objection(ctx, func),
            records: KeptRecords::choose(ctx, func),
            is_leaf: true,
            has_scopes: func.has_scopes(ctx),
            ..Self::default()
        };
        this.add_shape(cx, func);
        let costs = CostModel::new(cx);
        for inst in func.insts_unordered() {
            this.size += costs.size(func, inst) as usize;
            this.add_inst(ctx, func, inst)?;
        }
        this.size = this.size.max(func.inst_count() / FREE_INSTS_PER_UNIT);
        Ok(this)
    }

    fn add_shape(&mut self, cx: &Analyses<'_>, func: &Function) {
        if func.block_count() == 1 {
            self.order.push(func.entry());
            return;
        }
        let dom = cx.get::<DomTree>(func);
        self.order = dom.reverse_postorder().to_vec();
        for &block in &self.order {
            for &succ in func.succs(block) {
                if dom.rank(succ) <= dom.rank(block) {
                    self.has_loop = true;
                    self.is_irreducible |= !dom.dominates(succ, block);
                }
            }
        }
    }

    fn object(&mut self, reason: &'static str) {
        self.objection.get_or_insert(reason);
    }

    fn add_inst(&mut self, ctx: &Context, func: &Function, inst: Inst) -> Result<(), Refusal<'static>> {
        let op = func.op(inst);

        match op {
            Op::Alloca { kind, .. } => {
                if kind == SlotKind::SwiftError {
                    self.object("it has a `swifterror` slot");
                }
                if is_fixed_slot(ctx, func, inst) {
                    // A scalable slot counts as empty.
                    self.frame_bytes = self.frame_bytes.saturating_add(func.slot_size(ctx, inst).unwrap_or(0));
                } else {
                    self.has_dynamic_slots = true;
                    self.object("it has stack slots of varying size");
                }
            }
            Op::LandingPad { .. } | Op::Resume => self.needs_personality = true,
            Op::Opaque(_) => {
                self.has_opaque = true;
                self.needs_personality = true;
                self.object("it has an instruction that no pass understands");
            }
            Op::IndirectBr => return Err("it has an `indirectbr`".into()),
            Op::Call(_, TailKind::MustTail) => {
                let (_, _, is_variadic) = ctx.signature_types(ctx.function_signature(func.global()));
                if is_variadic {
                    return Err("it passes on its variable arguments".into());
                }
                self.has_must_tail = true;
                self.object("it makes a `musttail` call");
            }
            _ => {}
        }
        match func.call(ctx, inst) {
            Some(call) => self.add_call(ctx, func, inst, call),
            None => Ok(()),
        }
    }

    fn add_call(&mut self, ctx: &Context, func: &Function, inst: Inst, call: Call<'_>) -> Result<(), Refusal<'static>> {
        match call.intrinsic {
            Some(Intrinsic::VaStart) => return Err("it reads its variable arguments".into()),
            Some(_) => return Ok(()),
            None => {}
        }
        if call.callee == func.global().into() {
            return Err("it calls itself".into());
        }
        if call.has(Attr::ReturnsTwice) && !func.attrs(ctx).has(Attr::ReturnsTwice) {
            return Err("it calls a function that is `returns_twice`".into());
        }
        if call.has(Attr::NoDuplicate) {
            self.object("it has a `noduplicate` call");
        }
        self.has_bundles |= !call.site.bundles.is_empty();
        self.returning_calls += usize::from(!call.has(Attr::NoReturn) && !call.has(Attr::Cold));
        let Some(name) = intrinsic_name(ctx, call) else {
            self.is_leaf = false;
            let arguments = call.args.iter().map(|&arg| func.type_of(ctx, arg));
            let mut types = arguments.chain([func.ty(inst)]);
            self.passes_vectors |= types.any(|ty| ty.is_vector() || ty.is_aggregate() && ctx.type_depth(ty) > 1);
            return Ok(());
        };
        if has_stem(name, &BOUND_TO_FUNCTION) {
            return Err("it calls an intrinsic that cannot leave its function".into());
        }
        if has_stem(name, &BOUND_TO_FRAME) {
            self.object("it looks at its own frame");
        }
        self.has_uninvokable_call |= !call.has(Attr::NoUnwind) && !has_stem(name, &INVOKABLE);
        Ok(())
    }
}

fn has_stem(name: &str, stems: &[&str]) -> bool {
    stems.iter().any(|stem| name.starts_with(stem))
}

/// What follows `llvm.` in the name of the callee, whether or not passes know it.
pub(super) fn intrinsic_name<'a>(ctx: &'a Context, call: Call<'_>) -> Option<&'a str> {
    ctx.symbol(call.callee.as_global()?).name().strip_prefix("llvm.")
}

/// Whether a call may throw, and can become an `invoke`. Assembly throws only if it says so.
pub(super) fn needs_invoke(ctx: &Context, call: Call<'_>) -> bool {
    if call.has(Attr::NoUnwind) {
        return false;
    }
    match (intrinsic_name(ctx, call), ctx.constant(call.callee)) {
        (Some(name), _) => has_stem(name, &INVOKABLE),
        (_, Some(Constant::InlineAsm(asm))) => asm.unwinds,
        _ => true,
    }
}

/// Whether `inst` is a slot of the fixed frame. An `inalloca` slot never is: it must be the latest at its call.
pub(super) fn is_fixed_slot(ctx: &Context, func: &Function, inst: Inst) -> bool {
    matches!(func.op(inst), Op::Alloca { kind, .. } if kind != SlotKind::InAlloca)
        && func.block_of(inst) == func.entry()
        && ctx.as_u64(func.operand(inst, 0)).is_some()
}

/// Nothing is saved unless every use is one that `sroa` takes.
fn slot_savings(ctx: &Context, func: &Function, position: usize) -> u32 {
    if !func.params()[position].is_ptr() {
        return 0;
    }
    let mut pending = SmallVec::<[Value; 8]>::from_elem(Value::arg(position), 1);
    let mut savings = 0;
    let mut steps = 0;
    while let Some(address) = pending.pop() {
        for site in func.uses(address) {
            steps += 1;
            if steps > MAX_PARAM_USES {
                return 0;
            }
            match func.op(site.user) {
                Op::Load(access) if access.is_plain() => savings += 1,
                Op::Store(access) if access.is_plain() && site.index == 1 => savings += 1,
                Op::PtrAdd { .. } if func.operand(site.user, 1).is_constant() => pending.push(site.user.into()),
                Op::ICmp(_) | Op::Return => {}
                _ => match func.intrinsic(ctx, site.user) {
                    Some(copy) if copy.is_memory_transfer_or_set() && func.operand(site.user, 3).is_constant() => {
                        savings += 1
                    }
                    Some(marker) if marker.is_marker() => {}
                    _ => return 0,
                },
            }
        }
    }
    savings
}
