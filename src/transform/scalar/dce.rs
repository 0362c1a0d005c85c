//! `dce`: deletes every instruction that nothing observable depends on.
//!
//! ```text
//! loop:                                    loop:
//!   %n = phi i32 [ 0, .. ], [ %m, .. ]  =>   br i1 %c, label %loop, label %done
//!   %m = add i32 %n, 1
//!   br i1 %c, label %loop, label %done
//! ```
//!
//! It starts from the instructions with effects and marks what they use, so it also finds cycles that only use each
//! other. Every branch counts as an effect: `simplify-cfg` removes those that have come to decide nothing. Each
//! instruction is visited once. A declaration of an alias scope goes too, unless the scope tells some two accesses
//! apart.

use cranelift_entity::EntityRef;
use rustc_hash::FxHashSet;

use crate::analysis::Scratch;
use crate::ir::{Constant, Context, Function, Inst, Intrinsic, Md, MdKind, MdOperand, MdSet, Op};
use crate::pass::{FunctionPass, PassContext};

/// The pass. It counts `deleted` instructions.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Dce {}

#[derive(Default)]
struct Marks {
    needed: Vec<bool>,
    pending: Vec<Inst>,
}

impl FunctionPass for Dce {
    fn name(&self) -> &'static str {
        "dce"
    }

    fn run(&self, func: &mut Function, cx: &PassContext<'_>) {
        cx.count("deleted", delete_dead_code(cx.ctx, func));
    }
}

/// What the pass does, for other passes to call. Gives how many instructions went.
pub fn delete_dead_code(ctx: &Context, func: &mut Function) -> usize {
    let Marks { needed, pending } = &mut *Scratch::<Marks>::take();
    needed.clear();
    needed.resize(func.inst_capacity(), false);
    pending.clear();
    pending.extend(func.insts_unordered().filter(|&inst| !func.is_removable(ctx, inst)));
    drop_idle_scope_declarations(ctx, func, pending);
    for root in pending.iter() {
        needed[root.index()] = true;
    }
    while let Some(inst) = pending.pop() {
        for operand in func.operands(inst).iter().filter_map(|operand| operand.as_inst()) {
            if !needed[operand.index()] {
                needed[operand.index()] = true;
                pending.push(operand);
            }
        }
    }
    pending.extend(func.insts_unordered().filter(|inst| !needed[inst.index()]));
    for &dead in pending.iter() {
        func.erase(dead);
    }
    pending.len()
}

/// The list of alias scopes that `inst` declares, if it is such a declaration.
fn declared_scopes(ctx: &Context, func: &Function, inst: Inst) -> Option<Md> {
    if func.intrinsic(ctx, inst) != Some(Intrinsic::NoAliasScopeDecl) {
        return None;
    }
    let &[_callee, list] = func.operands(inst) else {
        return None;
    };
    match ctx.constant(list)? {
        Constant::Metadata(list) => list.as_node(),
        _ => None,
    }
}

/// Takes out of `roots` the declarations of scopes that are not named both by `!alias.scope` and by `!noalias`.
fn drop_idle_scope_declarations(ctx: &Context, func: &Function, roots: &mut Vec<Inst>) {
    let declared = |inst| declared_scopes(ctx, func, inst);
    if !roots.iter().any(|&inst| declared(inst).is_some()) {
        return;
    }
    let scopes = |list| ctx.md(list).operands().filter_map(MdOperand::as_node);
    let accesses = func.insts_where(Op::may_touch_memory);
    let sets: FxHashSet<MdSet> = accesses.map(|inst| func.metadata(inst)).collect();
    let [inside, outside] = [MdKind::AliasScope, MdKind::NoAlias].map(|kind| {
        let lists: FxHashSet<Md> = sets.iter().filter_map(|&set| ctx.attachment(set, kind)).collect();
        lists.into_iter().flat_map(scopes).collect::<FxHashSet<Md>>()
    });
    let matters = |scope| inside.contains(&scope) && outside.contains(&scope);
    roots.retain(|&inst| declared(inst).is_none_or(|list| scopes(list).any(matters)));
}
