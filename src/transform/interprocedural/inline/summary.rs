//! What is worked out once about a callee: whether it can be inlined at all, and what it would cost.

use smallvec::SmallVec;

use super::cost::weight;
use crate::analysis::Analyses;
use crate::ir::{
    Attr, Block, Context, DomTree, Function, Inst, Intrinsic, MdKind, Op, SlotKind, TailKind, TypeAttr, Value,
};

/// A callee with more instructions is only inlined if it insists.
const MAX_CALLEE_INSTS: usize = 20_000;
/// How many uses of a parameter are followed to see whether a slot passed for it could be promoted.
const MAX_PARAM_USES: usize = 100;
/// Instructions that cost nothing at run time still count as this fraction of one, or they could multiply freely.
const FREE_INSTS_PER_UNIT: usize = 4;

#[derive(Clone)]
pub(super) struct Summary {
    /// The sum of its instructions' weights.
    pub size: usize,
    /// How many instructions were copied to make it.
    pub copied: usize,
    /// Its reachable blocks in reverse postorder.
    pub order: Vec<Block>,
    /// For each parameter, the weight of the accesses that would vanish with a slot passed for it.
    pub slot_savings: SmallVec<[u32; 6]>,
    pub frame_bytes: u64,
    /// Whether it calls a function that may return.
    pub makes_calls: bool,
    pub has_loop: bool,
    /// If so, a block may be entered only from later in the order, and no branch may be folded on the way.
    pub is_irreducible: bool,
    pub has_dynamic_slots: bool,
    pub has_landing_pads: bool,
    pub has_scopes: bool,
    pub passes_vectors: bool,
}

/// Why no call of `func` can be inlined, if its symbol says so.
pub(super) fn refusal(ctx: &Context, func: &Function) -> Option<&'static str> {
    let (symbol, attrs) = (ctx.symbol(func.global()), func.attrs(ctx));
    let is_special = |position| {
        let attrs = ctx.param_attrs(func.global(), position);
        attrs.has(Attr::SwiftError)
            || attrs
                .typed(TypeAttr::InAlloca)
                .or(attrs.typed(TypeAttr::Preallocated))
                .is_some()
    };
    if attrs.has(Attr::NoInline) || attrs.has(Attr::OptNone) {
        Some("it is `noinline`")
    } else if symbol.linkage.is_interposable() {
        Some("the linker may choose another definition")
    } else if [Attr::Naked, Attr::PresplitCoroutine, Attr::ReturnsTwice]
        .into_iter()
        .any(|flag| attrs.has(flag))
        || symbol.as_function().is_some_and(|decl| decl.prologue.is_some())
        || (0..func.params().len()).any(is_special)
    {
        Some("it needs a frame of its own")
    } else if func.inst_count() > MAX_CALLEE_INSTS && !attrs.has(Attr::AlwaysInline) {
        Some("it is too large")
    } else {
        None
    }
}

impl Summary {
    /// Describes a function, or says why it cannot be inlined.
    pub fn new(func: &Function, cx: &Analyses<'_>, copied: usize) -> Result<Self, &'static str> {
        let ctx = cx.ctx;
        refusal(ctx, func).map_or(Ok(()), Err)?;
        let mut this = Self {
            size: 0,
            copied,
            order: vec![func.entry()],
            slot_savings: (0..func.params().len())
                .map(|position| slot_savings(ctx, func, position))
                .collect(),
            frame_bytes: 0,
            makes_calls: false,
            has_loop: false,
            is_irreducible: false,
            has_dynamic_slots: false,
            has_landing_pads: false,
            has_scopes: false,
            passes_vectors: false,
        };
        if func.block_count() > 1 {
            let dom = cx.get::<DomTree>(func);
            this.order = dom.reverse_postorder().to_vec();
            for &block in &this.order {
                for &header in func
                    .succs(block)
                    .iter()
                    .filter(|&&succ| dom.rank(succ) <= dom.rank(block))
                {
                    this.has_loop = true;
                    this.is_irreducible |= !dom.dominates(header, block);
                }
            }
        }
        if func.labelled_blocks().next().is_some() {
            return Err("the address of one of its blocks is taken");
        }
        for inst in func.insts_unordered() {
            this.add(ctx, func, inst)?;
        }
        this.size = this.size.max(func.inst_count() / FREE_INSTS_PER_UNIT);
        Ok(this)
    }

    fn add(&mut self, ctx: &Context, func: &Function, inst: Inst) -> Result<(), &'static str> {
        self.size += weight(ctx, func, inst);
        self.has_scopes |= func.attachment(ctx, inst, MdKind::AliasScope).is_some();
        match func.op(inst) {
            Op::Alloca {
                kind: SlotKind::Plain, ..
            } => match fixed_slot_size(ctx, func, inst) {
                Some(bytes) => self.frame_bytes = self.frame_bytes.saturating_add(bytes),
                None => self.has_dynamic_slots = true,
            },
            Op::LandingPad { .. } => self.has_landing_pads = true,
            Op::Call(_, TailKind::MustTail) => return Err("it makes a `musttail` call"),
            Op::Alloca { .. } | Op::IndirectBr | Op::CallBr(_) | Op::Opaque(_) => {
                return Err("it has an instruction that cannot be copied");
            }
            _ => {}
        }
        let Some(call) = func.call(ctx, inst) else {
            return Ok(());
        };
        self.makes_calls |= call.intrinsic.is_none() && !call.has(Attr::NoReturn) && !call.has(Attr::Cold);
        match call.intrinsic {
            Some(Intrinsic::VaStart) => return Err("it reads its variable arguments"),
            Some(Intrinsic::NoAliasScopeDecl) => self.has_scopes = true,
            Some(_) => {}
            None if call.callee == func.global().into() => return Err("it calls itself"),
            None if call.has(Attr::ReturnsTwice) => return Err("it calls a function that returns twice"),
            None if call.has(Attr::NoDuplicate) => return Err("it has a call that cannot be copied"),
            None => match call
                .callee
                .as_global()
                .and_then(|callee| ctx.symbol(callee).name().strip_prefix("llvm."))
            {
                Some(name) if BOUND_TO_FRAME.iter().any(|stem| name.starts_with(stem)) => {
                    return Err("it needs a frame of its own");
                }
                Some(_) => {}
                None => {
                    let mut types = call
                        .args
                        .iter()
                        .map(|&arg| func.type_of(ctx, arg))
                        .chain([func.ty(inst)]);
                    self.passes_vectors |=
                        types.any(|ty| ty.is_vector() || ty.is_aggregate() && ctx.type_depth(ty) > 1);
                }
            },
        }
        Ok(())
    }
}

/// The intrinsics whose meaning depends on the function that they stand in.
const BOUND_TO_FRAME: [&str; 10] = [
    "returnaddress",
    "addressofreturnaddress",
    "frameaddress",
    "sponentry",
    "local",
    "eh.",
    "icall.",
    "experimental.deoptimize",
    "experimental.guard",
    "experimental.convergence",
];

/// The size of a slot that is part of the fixed frame; a scalable one counts as empty.
pub(super) fn fixed_slot_size(ctx: &Context, func: &Function, slot: Inst) -> Option<u64> {
    let is_fixed = func.block_of(slot) == func.entry() && ctx.as_u64(func.operand(slot, 0)).is_some();
    is_fixed.then(|| func.slot_size(ctx, slot).unwrap_or(0))
}

/// Nothing is saved unless every use is one that `sroa` takes.
fn slot_savings(ctx: &Context, func: &Function, position: usize) -> u32 {
    if !func.params()[position].is_ptr() {
        return 0;
    }
    let (mut pending, mut savings, mut steps) = (SmallVec::<[Value; 8]>::from_elem(Value::arg(position), 1), 0, 0);
    while let Some(address) = pending.pop() {
        for site in func.uses(address) {
            steps += 1;
            match func.op(site.user) {
                _ if steps > MAX_PARAM_USES => return 0,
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
