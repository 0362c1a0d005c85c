//! Where a pointer comes from, and whether the address of a local object gets out.

use smallvec::SmallVec;

use crate::analysis::address::underlying_object;
use crate::analysis::value_facts::null_is_invalid;
use crate::ir::{
    Attr, CastOp, Constant, Context, Function, FunctionRules, Inst, Op, SymbolKind, TypeAttr, Use, Value, ValueKind,
};

/// The uses followed from one object. With more, it counts as escaped.
const MAX_USES: usize = 512;
/// The phis, selects and objects gathered behind one pointer. With more, it may point anywhere.
const MAX_SOURCES: usize = 8;
/// The bytes of the smallest page of any system.
const PAGE_SIZE: u64 = 4096;

/// What kind of thing an [underlying object](underlying_object) is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Origin {
    /// A stack slot.
    Slot,
    /// The `noalias` result of a call, such as `malloc`'s.
    Allocation,
    /// An argument that is `noalias` or `byval`.
    ExclusiveArgument,
    /// A global variable or a function.
    Global,
    /// Any other argument.
    Argument,
    /// A pointer from memory, a call, an aggregate or an integer: it can be any object that has escaped.
    Escaped,
    /// A phi or a select.
    Merge,
    /// Anything else.
    Unknown,
}

impl Origin {
    /// The kind of an underlying object.
    #[inline]
    pub fn of(ctx: &Context, func: &Function, object: Value) -> Self {
        match object.kind() {
            ValueKind::Inst(inst) => match func.op(inst) {
                Op::Alloca { .. } => Self::Slot,
                Op::Load(_) | Op::Cast(CastOp::IntToPtr) | Op::ExtractValue | Op::ExtractElement => Self::Escaped,
                Op::Phi | Op::Select => Self::Merge,
                _ => match func.call(ctx, inst) {
                    Some(call) if call.ret_has(Attr::NoAlias) => Self::Allocation,
                    Some(_) => Self::Escaped,
                    None => Self::Unknown,
                },
            },
            ValueKind::Arg(position) => {
                let attrs = ctx.param_attrs(func.global(), position);
                // `noalias` ends when the function returns, which a coroutine does each time that it suspends.
                let is_coroutine = func.rules(ctx).contains(FunctionRules::COROUTINE);
                let is_exclusive = attrs.has(Attr::NoAlias) && !is_coroutine || attrs.typed(TypeAttr::ByVal).is_some();
                if is_exclusive {
                    Self::ExclusiveArgument
                } else {
                    Self::Argument
                }
            }
            ValueKind::Global(global) => match ctx.symbol(global).kind {
                SymbolKind::Function(_) | SymbolKind::Variable(_) => Self::Global,
                _ => Self::Escaped,
            },
            ValueKind::Constant => Self::Escaped,
        }
    }

    /// Whether the object differs from every other of which this is true.
    pub fn is_identified(self) -> bool {
        self.is_local() || self == Self::Global
    }

    /// Whether only pointers derived from it reach the object until it escapes.
    pub fn is_local(self) -> bool {
        matches!(self, Self::Slot | Self::Allocation | Self::ExclusiveArgument)
    }
}

/// How far the address of a local object gets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Escape {
    /// Nowhere.
    No,
    /// To the caller, and only when the function returns.
    Returned,
    /// Perhaps anywhere.
    Yes,
}

/// How an instruction hands an address on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exposure {
    /// To a callee that does not capture it.
    Lent,
    /// To the caller.
    Returned,
    /// Perhaps to anyone.
    Captured,
}

/// How far the address of `object` gets.
pub(super) fn find_escape(ctx: &Context, func: &Function, object: Value) -> Escape {
    let mut escape = Escape::No;
    let is_complete = visit_exposures(ctx, func, object, |_, exposure| {
        if exposure == Exposure::Returned {
            escape = Escape::Returned;
        }
        exposure != Exposure::Captured
    });
    if is_complete { escape } else { Escape::Yes }
}

/// Shows `visit` each instruction that hands on `object` or a pointer derived from it, for as long as that gives true.
/// Says whether it has seen them all, which it has not if there are too many uses.
pub fn visit_exposures(
    ctx: &Context,
    func: &Function,
    object: Value,
    mut visit: impl FnMut(Inst, Exposure) -> bool,
) -> bool {
    let mut pending: SmallVec<[Value; 16]> = smallvec::smallvec![object];
    let mut merges = SmallVec::<[Value; 8]>::new();
    let mut uses = 0;
    while let Some(pointer) = pending.pop() {
        for site in func.uses(pointer) {
            uses += 1;
            if uses > MAX_USES {
                return false;
            }
            let derived = Value::from(site.user);
            let exposure = match (func.op(site.user), site.index) {
                // The address of a volatile access can be observed.
                (op, _) if op.access().is_some_and(|access| access.volatile) => Exposure::Captured,
                // A comparison tells of the address, and gives no right to access it.
                (Op::Load(_) | Op::ICmp(_), _) | (Op::Store(_), 1) | (Op::AtomicRmw(..) | Op::CmpXchg { .. }, 0) => {
                    continue;
                }
                (Op::PtrAdd { .. } | Op::Cast(CastOp::Bitcast | CastOp::AddrSpaceCast), 0) => {
                    pending.push(derived);
                    continue;
                }
                (Op::Phi | Op::Select, _) => {
                    if !merges.contains(&derived) {
                        merges.push(derived);
                        pending.push(derived);
                    }
                    continue;
                }
                (Op::Return, _) => Exposure::Returned,
                _ if is_uncaptured_argument(ctx, func, site) => Exposure::Lent,
                _ => Exposure::Captured,
            };
            if !visit(site.user, exposure) {
                return false;
            }
        }
    }
    true
}

fn is_uncaptured_argument(ctx: &Context, func: &Function, Use { user, index }: Use) -> bool {
    func.call(ctx, user).is_some_and(|call| {
        (1..=call.args.len()).contains(&index)
            && call.no_capture(index - 1)
            && !call.param_has(index - 1, Attr::Returned)
    })
}

/// The objects that an underlying object stands for, through phis and selects. None if there are too many.
pub(super) fn sources(ctx: &Context, func: &Function, object: Value) -> Option<SmallVec<[Value; MAX_SOURCES]>> {
    let merged = |value| match func.definition(value) {
        Some((Op::Phi, operands) | (Op::Select, [_, operands @ ..])) => Some(operands),
        _ => None,
    };
    let mut found: SmallVec<[Value; MAX_SOURCES]> = smallvec::smallvec![object];
    let mut next = 0;
    while let Some(&value) = found.get(next) {
        next += 1;
        let operands = merged(value).unwrap_or_default();
        if operands.len() > 2 * MAX_SOURCES || operands.contains(&Value::PENDING) {
            return None;
        }
        for &operand in operands {
            let source = underlying_object(ctx, func, operand);
            if !found.contains(&source) {
                if found.len() == MAX_SOURCES {
                    return None;
                }
                found.push(source);
            }
        }
    }
    found.retain(|value| merged(*value).is_none() && !is_placeholder(ctx, func, *value));
    Some(found)
}

/// Whether a pointer stands where there is no object: it is null, or a number in a first page that the system keeps
/// empty. An empty Rust `Vec` holds its alignment.
fn is_placeholder(ctx: &Context, func: &Function, pointer: Value) -> bool {
    match ctx.constant(pointer) {
        Some(Constant::Zero(ty)) => null_is_invalid(ctx, func, ty),
        Some(Constant::Expr {
            op: Op::Cast(CastOp::IntToPtr),
            ty,
            operands: &[number],
            ..
        }) => {
            ctx.as_u64(number).is_some_and(|address| address < PAGE_SIZE)
                && null_is_invalid(ctx, func, ty)
                && ctx.has_empty_first_page()
        }
        _ => false,
    }
}
