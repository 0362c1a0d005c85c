//! Making a module smaller while it still shows a fault.
//!
//! Each kind of edit is tried on many places at once, then on halves of them, down to single ones. An edit need not
//! keep the meaning, only validity: a refinement check ignores inputs on which the edited program is undefined.

use crate::ir::{Block, DomTree, Global, Inst, Module, Op, Type, Value, verify};
use crate::text;

/// The most modules that are tried.
const TRIAL_BUDGET: usize = 4000;

#[derive(Clone, Copy)]
enum Edit {
    /// Removes a symbol. The verifier refuses this while it is used.
    Remove(Global),
    ZeroContents(Global),
    /// Makes a terminator jump to one of its successors.
    Follow(Global, Inst, usize),
    /// Erases an instruction; its users get this operand, or else zero.
    Erase(Global, Inst, Option<usize>),
    Merge(Global, Block),
}

/// An [`Edit`] without its place.
#[derive(Clone, Copy)]
enum Kind {
    Remove,
    ZeroContents,
    Follow(usize),
    Erase(Option<usize>),
    Merge,
}

/// The kinds that remove most come first.
const KINDS: [Kind; 9] = {
    use Kind::*;
    [
        Remove,
        Follow(0),
        Follow(1),
        Erase(None),
        Erase(Some(0)),
        Erase(Some(1)),
        Erase(Some(2)),
        Merge,
        ZeroContents,
    ]
};

/// The smallest valid module found, by deleting parts of `module`, for which `still_fails` holds.
pub fn shrink(module: &Module, mut still_fails: impl FnMut(&Module) -> bool) -> Module {
    let (mut best, mut trials) = (module.clone(), 0);
    let mut size = text::print(&best).len();
    loop {
        let size_before = size;
        for kind in KINDS {
            let edits = edits(&best, kind);
            let mut pending = vec![&edits[..]];
            while let Some(group) = pending.pop().filter(|_| trials < TRIAL_BUDGET) {
                let mut candidate = best.clone();
                if group
                    .iter()
                    .filter(|&&edit| apply(&mut candidate, edit).is_some())
                    .count()
                    == 0
                {
                    continue;
                }
                trials += 1;
                if verify(&candidate).is_ok() && still_fails(&candidate) {
                    best = candidate;
                } else if group.len() > 1 {
                    let (front, back) = group.split_at(group.len() / 2);
                    pending.extend([front, back]);
                }
            }
        }
        size = text::print(&best).len();
        if size >= size_before {
            return best;
        }
    }
}

/// All edits of one kind.
fn edits(module: &Module, kind: Kind) -> Vec<Edit> {
    let globals = module.ctx.globals().into_iter();
    let insts = module
        .bodies
        .iter()
        .flat_map(|func| func.all_insts().map(move |inst| (func, inst)));
    match kind {
        Kind::Remove => globals.map(Edit::Remove).collect(),
        Kind::ZeroContents => globals.map(Edit::ZeroContents).collect(),
        Kind::Follow(index) => {
            let ends = insts.filter(|&(func, inst)| func.op(inst).is_terminator());
            ends.map(|(func, inst)| Edit::Follow(func.global(), inst, index))
                .collect()
        }
        Kind::Erase(operand) => insts
            .map(|(func, inst)| Edit::Erase(func.global(), inst, operand))
            .collect(),
        Kind::Merge => module
            .bodies
            .iter()
            .flat_map(|func| func.blocks().map(|block| Edit::Merge(func.global(), block)))
            .collect(),
    }
}

/// Makes an edit, unless it no longer applies.
fn apply(module: &mut Module, edit: Edit) -> Option<()> {
    match edit {
        Edit::Remove(global) => (!module.ctx.symbol(global).is_removed()).then(|| module.remove(global)),
        Edit::ZeroContents(global) => {
            let init = module
                .ctx
                .symbol(global)
                .as_variable()?
                .init
                .filter(|&init| !module.ctx.is_zero(init))?;
            let zero = module.ctx.zero(module.ctx.constant_type(init));
            module.ctx.symbol_mut(global).as_variable_mut()?.init = Some(zero);
            Some(())
        }
        Edit::Follow(global, inst, index) => {
            let func = module.bodies.get_mut(global).filter(|func| func.contains(inst))?;
            let block = func.block_of(inst);
            let target = *func.succs(block).get(index).filter(|_| func.op(inst) != Op::Jump)?;
            if func.ty(inst) != Type::VOID {
                func.replace_uses(inst, module.ctx.zero(func.ty(inst)));
            }
            func.set_jump(block, target);
            let dom = DomTree::new(func);
            func.remove_blocks(
                &func
                    .blocks()
                    .filter(|&block| !dom.is_reachable(block))
                    .collect::<Vec<_>>(),
            );
            Some(())
        }
        Edit::Erase(global, inst, operand) => {
            let func = module
                .bodies
                .get_mut(global)
                .filter(|func| func.contains(inst) && !func.op(inst).is_terminator())?;
            let (ctx, ty) = (&module.ctx, func.ty(inst));
            let fits = |&value: &Value| func.type_of(ctx, value) == ty && value != inst.into();
            match operand {
                None if ty == Type::VOID => func.erase(inst),
                None => func.replace(inst, ctx.zero(ty)),
                Some(index) => func.replace(inst, func.operands(inst).get(index).copied().filter(fits)?),
            }
            Some(())
        }
        Edit::Merge(global, block) => {
            let func = module
                .bodies
                .get_mut(global)
                .filter(|func| func.contains_block(block) && func.first_phi(block).is_none())?;
            func.single_pred(block)
                .filter(|&pred| pred != block && func.op(func.terminator(pred)) == Op::Jump)?;
            func.merge_into_pred(block);
            Some(())
        }
    }
}
