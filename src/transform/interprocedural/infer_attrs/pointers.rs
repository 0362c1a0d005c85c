//! Where a pointer comes from, and what becomes of it.

use smallvec::SmallVec;

use crate::ir::{Attr, CastOp, Context, Function, Inst, MemoryKind, ModRef, Op, Type, Use, Value};
use crate::transform::utils::origins::for_each_origin;

/// How many uses of a pointer are followed. Beyond that anything may become of it.
const MAX_USES: usize = 200;

/// What a function does with a pointer and those derived from it.
#[derive(Clone, Copy)]
pub(super) struct Fate {
    pub access: ModRef,
    /// Whether anything is learnt or kept of it, other than by returning it or testing it for null.
    is_kept: bool,
    /// As `is_kept`, or tested for null.
    pub is_captured: bool,
    pub is_returned: bool,
}

impl Fate {
    const UNUSED: Self = Self {
        access: ModRef::empty(),
        is_kept: false,
        is_captured: false,
        is_returned: false,
    };
    const UNKNOWN: Self = Self {
        access: ModRef::all(),
        is_kept: true,
        is_captured: true,
        is_returned: true,
    };

    /// Takes in one use of `pointer`, or of a pointer derived from it.
    fn add_use(&mut self, ctx: &Context, func: &Function, pointer: Value, site: Use) -> Flow {
        match func.op(site.user) {
            Op::Load(access) if access.is_plain() => self.access |= ModRef::READ,
            Op::Store(access) if access.is_plain() && site.index == 1 => self.access |= ModRef::WRITE,
            Op::PtrAdd { .. } | Op::Cast(CastOp::AddrSpaceCast) => return Flow::Derives,
            Op::Phi | Op::Select => return Flow::Merges,
            Op::ICmp(predicate) => {
                self.is_captured = true;
                self.is_kept |= !predicate.is_equality() || !ctx.is_zero(func.operand(site.user, 1 - site.index));
            }
            Op::Return => self.is_returned = true,
            _ => return self.add_argument(ctx, func, pointer, site),
        }
        Flow::Ends
    }

    fn add_argument(&mut self, ctx: &Context, func: &Function, pointer: Value, site: Use) -> Flow {
        let (Some(call), Some(position)) = (func.call(ctx, site.user), site.index.checked_sub(1)) else {
            return Flow::Lost;
        };
        if position >= call.args.len() || call.is_volatile() {
            return Flow::Lost;
        }
        let result = func.ty(site.user);
        // The function does no more with a parameter that it passes to itself in the same place.
        let is_passed_on = call.direct_callee() == Some(func.global()) && pointer.as_arg() == Some(position);
        if is_passed_on && result == Type::VOID && call.by_value(position).is_none() {
            return Flow::Ends;
        }
        self.access |= call.memory().get(MemoryKind::Argument) & call.param_access(position);
        if call.no_capture(position) {
            return Flow::Ends;
        }
        // A callee that cannot write or throw can only pass the pointer on in its result.
        if call.memory().overall().writes() || !call.has(Attr::NoUnwind) || !result.is_ptr() {
            return Flow::Lost;
        }
        self.is_captured = true;
        self.is_kept = true;
        Flow::Derives
    }
}

/// Where a pointer goes from one of its uses.
enum Flow {
    Ends,
    /// Into the user's result.
    Derives,
    /// Into a phi or a select, which may be reached again.
    Merges,
    /// Anywhere.
    Lost,
}

pub(super) fn fate(ctx: &Context, func: &Function, pointer: Value) -> Fate {
    let mut fate = Fate::UNUSED;
    let mut pending = SmallVec::<[Value; 16]>::from_elem(pointer, 1);
    let mut merges = SmallVec::<[Inst; 8]>::new();
    let mut steps = 0;
    while let Some(value) = pending.pop() {
        for site in func.uses(value) {
            steps += 1;
            if steps > MAX_USES {
                return Fate::UNKNOWN;
            }
            match fate.add_use(ctx, func, pointer, site) {
                Flow::Lost => return Fate::UNKNOWN,
                Flow::Ends => {}
                Flow::Derives => pending.push(site.user.into()),
                Flow::Merges if merges.contains(&site.user) => {}
                Flow::Merges => {
                    merges.push(site.user);
                    pending.push(site.user.into());
                }
            }
        }
    }
    fate
}

/// Whether `func` may store `pointer` or one derived from it, be it only for a while.
pub(crate) fn may_be_kept(ctx: &Context, func: &Function, pointer: Value) -> bool {
    fate(ctx, func, pointer).is_kept
}

/// Whether each of `results` is null, or new memory of which the function keeps nothing.
pub(super) fn are_fresh(ctx: &Context, func: &Function, results: &[Value]) -> bool {
    let is_fresh = |origin: Value| match origin.as_inst().and_then(|inst| func.call(ctx, inst)) {
        Some(call) => call.ret_has(Attr::NoAlias) && !fate(ctx, func, origin).is_kept,
        None => ctx.is_zero(origin) || ctx.is_undef_or_poison(origin),
    };
    results.iter().all(|&result| {
        let mut all_fresh = true;
        for_each_origin(ctx, func, result, |origin| all_fresh = all_fresh && is_fresh(origin)) && all_fresh
    })
}
