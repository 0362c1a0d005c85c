//! What is likely to be true of a loop that cannot be vectorised as it stands, and can be tested before it.

use smallvec::SmallVec;

use crate::analysis::loop_access::may_load_before;
use crate::analysis::loops::{Loop, LoopInfo};
use crate::analysis::scev::{AtomData, Expr, Scev};
use crate::ir::{BinaryOp, DomTree, Function, Inst, Op, Value};
use crate::pass::PassContext;

/// The most assumptions of each kind.
const MAX_ASSUMPTIONS: usize = 8;

#[derive(Clone, Default)]
pub(super) struct Assumptions {
    /// Strides that are taken to be one element.
    pub unit_strides: SmallVec<[Value; 2]>,
    /// Whether there are other variable strides, which are taken to be long.
    pub has_variable_strides: bool,
    /// Loads of bounds and pointers that no store is taken to change. The overlap checks see to that.
    pub hoisted_loads: SmallVec<[Inst; 2]>,
}

impl Assumptions {
    /// What would make more of a loop's addresses and tests affine, if anything would.
    pub fn suggest(cx: &PassContext<'_>, func: &Function, scev: &mut Scev<'_>, this: Loop) -> Option<Self> {
        let loops = scev.loops().clone();
        loops.preheader(func, this)?;
        let mut found = Self::default();
        let may_have_strides = has_variable_step(func, &loops, this);
        for inst in loops.insts(func, this) {
            let Some(address) = func.accessed_address(inst) else {
                continue;
            };
            if !loops.is_invariant(func, this, address) {
                if !may_have_strides {
                    continue;
                }
                let stride = unknown_stride(cx, func, scev, this, inst, address);
                let step = scev.recurrence_of(func, address, this).map(|it| it.step);
                found.has_variable_strides |= stride.is_none() && step.is_some_and(|it| scev.as_constant(it).is_none());
                found
                    .unit_strides
                    .extend(stride.filter(|it| !found.unit_strides.contains(it)));
            } else if matches!(func.op(inst), Op::Load(_))
                && scev.width_of(func.ty(inst)).is_some()
                && may_load_before(cx.ctx, func, &cx.get::<DomTree>(func), &loops, this, inst)
            {
                found.hoisted_loads.push(inst);
            }
        }
        let most = found.unit_strides.len().max(found.hoisted_loads.len());
        let has_any = most > 0 || found.has_variable_strides;
        Some(found).filter(|_| has_any && most <= MAX_ASSUMPTIONS)
    }

    /// States them to an analysis that has answered nothing yet.
    pub fn tell(&self, func: &Function, scev: &mut Scev<'_>, this: Loop) {
        for &stride in &self.unit_strides {
            scev.assume_one(func, stride);
        }
        if let Some(preheader) = scev.loops().preheader(func, this) {
            for &load in &self.hoisted_loads {
                scev.assume_hoisted(load, preheader);
            }
        }
    }
}

/// Whether a loop multiplies by an invariant variable, or advances a phi by one.
fn has_variable_step(func: &Function, loops: &LoopInfo, this: Loop) -> bool {
    let is_variable = |&value: &Value| !value.is_constant() && loops.is_invariant(func, this, value);
    loops.insts(func, this).any(|inst| match func.op(inst) {
        Op::Binary(BinaryOp::Mul) => func.operands(inst).iter().any(is_variable),
        Op::Binary(BinaryOp::Add | BinaryOp::Sub) | Op::PtrAdd { .. } => {
            func.operands(inst).iter().any(is_variable) && func.users(inst).any(|user| func.op(user) == Op::Phi)
        }
        _ => false,
    })
}

/// The variable that says how many elements an access moves by, unless it is clearly the length of a row.
fn unknown_stride(
    cx: &PassContext<'_>,
    func: &Function,
    scev: &mut Scev<'_>,
    this: Loop,
    access: Inst,
    address: Value,
) -> Option<Value> {
    let size = cx.ctx.store_size(func.accessed_type(cx.ctx, access)?)?;
    let recurrence = scev.recurrence_of(func, address, this)?;
    let (variable, factor) = only_variable(scev, recurrence.step)?;
    let around = scev
        .loops()
        .parent(this)
        .and_then(|outer| scev.recurrence(recurrence.start, outer));
    let outer_stride = around.and_then(|outer| scev.as_constant(outer.step));
    let walks_columns = outer_stride.map(i64::unsigned_abs) == Some(size);
    let is_number = func.type_of(cx.ctx, variable).int_width() > Some(1);
    (factor.unsigned_abs() == size && is_number && !walks_columns).then_some(variable)
}

/// The value and the factor of an expression that is a multiple of one value, extended or not.
fn only_variable(scev: &Scev<'_>, expr: Expr) -> Option<(Value, i64)> {
    let only_term = |expr| match scev.sum(expr).terms[..] {
        [(atom, factor)] if scev.sum(expr).constant == 0 => Some((scev.atom(atom), factor)),
        _ => None,
    };
    match only_term(expr)? {
        (AtomData::Value(value), factor) => Some((value, factor)),
        (AtomData::Extend { narrow, .. }, factor) => match only_term(narrow)? {
            (AtomData::Value(value), 1) => Some((value, factor)),
            _ => None,
        },
        _ => None,
    }
}
