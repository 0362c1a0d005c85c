//! A function's body: the shape of its blocks, its edges and phis, and that each value exists where it is used.

use std::cell::OnceCell;

use cranelift_entity::SecondaryMap;

use super::constants::ConstantChecker;
use super::operations::Operation;
use super::{Check, Finding, calls, expect_type, symbol_place};
use crate::ir::{
    Block, Constant, Context, DomTree, Function, Inst, Md, MdKind, MdName, MdOperand, MdSet, Op, Type, Use, Value,
    ValueKind,
};

pub(super) fn check(ctx: &Context, func: &Function, constants: &mut ConstantChecker<'_>, findings: &mut Vec<Finding>) {
    let mut body = Body { ctx, func, dom: OnceCell::new(), numbers: OnceCell::new(), types: Vec::new() };
    let mut report = |body: &Body<'_>, block, inst, check: Check| {
        if let Err(message) = check {
            findings.push(Finding {
                global: Some(func.global()),
                block,
                inst,
                place: body.place(block, inst),
                message,
            });
        }
    };
    report(&body, None, None, body.check_whole());
    // Dominance means nothing until every block has its edges.
    let complete = func.blocks().all(|block| func.try_terminator(block).is_some());
    for block in func.blocks() {
        report(&body, Some(block), None, body.check_block(block));
        let twins = body.twin_edges(block);
        for inst in func.insts(block) {
            let check = body.check_inst(block, inst, constants).and_then(|is_plain| {
                if !twins.is_empty() {
                    body.check_twins(inst, &twins)?;
                }
                if complete && !is_plain { body.check_dominance(block, inst) } else { Ok(()) }
            });
            if check.is_err() {
                report(&body, Some(block), Some(inst), check);
            }
        }
    }
}

/// The numbers by which the text calls blocks and instructions that have no name.
#[derive(Default)]
struct Numbers {
    blocks: SecondaryMap<Block, usize>,
    insts: SecondaryMap<Inst, usize>,
}

struct Body<'a> {
    ctx: &'a Context,
    func: &'a Function,
    dom: OnceCell<DomTree>,
    numbers: OnceCell<Numbers>,
    /// The types of the operands of the instruction at hand.
    types: Vec<Type>,
}

impl Body<'_> {
    fn check_whole(&self) -> Check {
        let (ctx, func) = (self.ctx, self.func);
        let decl = ctx.symbol(func.global()).as_function().ok_or("only a function can have a body")?;
        let (ret, params, _) = ctx.signature_types(decl.signature);
        require!((ret, params) == (func.return_type(), func.params()), "the body was made for another signature");
        require!(func.block_count() > 0, "a body needs at least one block");
        Ok(())
    }

    fn check_block(&self, block: Block) -> Check {
        let func = self.func;
        require!(func.try_terminator(block).is_some(), "the block does not end with a terminator");
        if block == func.entry() {
            require!(func.preds(block).is_empty(), "nothing may branch to the entry block");
            require!(func.first_phi(block).is_none(), "the entry block cannot have a phi");
            require!(!func.is_pad_block(block), "the entry block cannot be a landing pad");
        }
        Ok(())
    }

    /// Checks all but dominance, and says whether that is plain to see.
    #[inline]
    fn check_inst(&mut self, block: Block, inst: Inst, constants: &mut ConstantChecker<'_>) -> Result<bool, String> {
        let (ctx, func) = (self.ctx, self.func);
        let (op, operands) = (func.op(inst), func.operands(inst));
        let mut is_plain = true;
        self.types.clear();
        for (index, &operand) in operands.iter().enumerate() {
            match operand.kind() {
                ValueKind::Inst(def) => {
                    require!(func.contains(def), "operand {} is an instruction that has been erased", index + 1);
                    require!(
                        func.ty(def) != Type::VOID,
                        "operand {} is a `{}` that has no result",
                        index + 1,
                        func.op(def).mnemonic()
                    );
                    is_plain &= self.plainly_dominates(def, block, inst);
                }
                ValueKind::Arg(position) => require!(position < func.params().len(), "there is no argument {position}"),
                _ if operand == Value::PENDING && matches!(op, Op::Phi) => {
                    return Err(format!(
                        "there is no value for the edge from {}",
                        self.block_name(func.preds(block)[index])
                    ));
                }
                ValueKind::Constant if operand.as_small().is_some() => {}
                _ => {
                    constants.check(operand)?;
                    let is_callee = index == 0 && op.signature().is_some();
                    let is_asm = matches!(ctx.constant(operand), Some(Constant::InlineAsm(_)));
                    require!(is_callee || !is_asm, "inline assembly can only be called");
                }
            }
            self.types.push(func.type_of(ctx, operand));
        }
        Operation { ctx, op, flags: func.flags(inst), ty: func.ty(inst), operands, types: &self.types }.check()?;
        if op.signature().is_some() {
            calls::check_call(ctx, func, inst, &self.types)?;
        }
        if matches!(op, Op::Phi) {
            require!(operands.len() == func.preds(block).len(), "a phi needs one value for each edge");
        }
        if op.is_pad() {
            require!(func.first_non_phi(block) == Some(inst), "only phis may come before a landing pad");
        }
        if op.is_pad() || matches!(op, Op::Resume) {
            let personality = ctx.symbol(func.global()).as_function().and_then(|decl| decl.personality);
            require!(personality.is_some(), "a function that handles exceptions needs a personality");
        }
        if op.is_terminator() {
            self.check_terminator(block, inst)?;
        }
        let set = func.metadata(inst);
        let depends =
            |entry: &(MdName, Md)| matches!(entry.0, MdName::Known(MdKind::Range | MdKind::NonNull | MdKind::Prof));
        if set != MdSet::EMPTY && ctx.attachments(set).iter().any(depends) {
            self.check_attachments(block, inst)?;
        }
        Ok(is_plain)
    }

    fn check_terminator(&self, block: Block, inst: Inst) -> Check {
        let (func, op, succs) = (self.func, self.func.op(inst), self.func.succs(block));
        require!(func.next_inst(inst).is_none(), "a terminator must come last in its block");
        let wanted = match op {
            Op::Jump => 1,
            Op::Branch | Op::Invoke(_) => 2,
            Op::Switch => func.operands(inst).len(),
            Op::CallBr(_) => succs.len().max(1),
            Op::IndirectBr => succs.len(),
            Op::Opaque(_) => return Ok(()),
            _ => 0,
        };
        require!(succs.len() == wanted, "this `{}` needs {wanted} successors, not {}", op.mnemonic(), succs.len());
        for (index, &succ) in succs.iter().enumerate() {
            match (matches!(op, Op::Invoke(_)) && index == 1, func.is_pad_block(succ)) {
                (true, false) => {
                    return Err(format!("{} is unwound to, but has no landing pad", self.block_name(succ)));
                }
                (false, true) => {
                    return Err(format!("only unwinding may lead to the landing pad {}", self.block_name(succ)));
                }
                _ => {}
            }
        }
        if matches!(op, Op::Return) {
            let returned = self.types.first().copied().unwrap_or(Type::VOID);
            expect_type(self.ctx, "what is returned", returned, func.return_type())?;
        }
        Ok(())
    }

    fn check_attachments(&self, block: Block, inst: Inst) -> Check {
        let (ctx, func, op) = (self.ctx, self.func, self.func.op(inst));
        let accesses_or_calls = matches!(op, Op::Load(_)) || op.signature().is_some();
        if let Some(range) = func.attachment(ctx, inst, MdKind::Range) {
            let (bounds, ty) = (ctx.md(range).operands(), ctx.scalar_type(func.ty(inst)));
            let in_pairs = bounds.len() > 0 && bounds.len() % 2 == 0;
            let is_bound = |bound: MdOperand| bound.as_value().is_some_and(|value| ctx.constant_type(value) == ty);
            let valid = accesses_or_calls && ty.is_int() && in_pairs && { bounds }.all(is_bound);
            require!(valid, "`!range` belongs on a load or call of integers, and lists pairs of that type");
        }
        if func.attachment(ctx, inst, MdKind::NonNull).is_some() {
            require!(func.ty(inst).is_ptr(), "`!nonnull` belongs on a load of a pointer");
        }
        if matches!(op, Op::Branch | Op::Switch)
            && let Some(weights) = func.branch_weights(ctx, inst)
        {
            require!(weights.len() == func.succs(block).len(), "`!prof` needs one weight for each successor");
        }
        Ok(())
    }

    /// The pairs of edges into a block with phis that come from one predecessor.
    fn twin_edges(&self, block: Block) -> Vec<[usize; 2]> {
        let preds = self.func.preds(block);
        if self.func.first_phi(block).is_none() || matches!(preds, [first, second] if first != second) {
            return Vec::new();
        }
        let mut order: Vec<usize> = (0..preds.len()).collect();
        order.sort_unstable_by_key(|&index| preds[index]);
        order.windows(2).map(|pair| [pair[0], pair[1]]).filter(|&[a, b]| preds[a] == preds[b]).collect()
    }

    #[inline]
    fn check_twins(&self, inst: Inst, twins: &[[usize; 2]]) -> Check {
        let func = self.func;
        for &[a, b] in if matches!(func.op(inst), Op::Phi) { twins } else { &[] } {
            let pred = || self.block_name(func.preds(func.block_of(inst))[a]);
            require!(
                func.operand(inst, a) == func.operand(inst, b),
                "two edges from {} carry different values",
                pred()
            );
        }
        Ok(())
    }

    /// Most operands come from earlier in the block or from the entry, which needs no tree.
    #[inline]
    fn plainly_dominates(&self, def: Inst, block: Block, user: Inst) -> bool {
        let (func, home) = (self.func, self.func.block_of(def));
        // A phi's number is 0, so nothing in its own block comes before it.
        if home == block {
            func.sequence(def) < func.sequence(user)
        } else {
            home == func.entry() && func.next_inst(def).is_some()
        }
    }

    fn check_dominance(&self, block: Block, user: Inst) -> Check {
        let func = self.func;
        for (index, &value) in func.operands(user).iter().enumerate() {
            let Some(def) = value.as_inst() else { continue };
            if !self.plainly_dominates(def, block, user) {
                let (dom, site) = (self.dom.get_or_init(|| DomTree::new(func)), Use { user, index });
                let fine = dom.dominates_use(func, value, site) || !dom.is_reachable(func.block_of_use(site));
                let (name, home) = (|| self.inst_name(def), || self.block_name(func.block_of(def)));
                require!(
                    fine,
                    "{}, from block {}, does not dominate this use: some path gets here without it",
                    name(),
                    home()
                );
            }
        }
        Ok(())
    }

    fn numbers(&self) -> &Numbers {
        let func = self.func;
        self.numbers.get_or_init(|| {
            let unnamed = |value| func.value_name(value).is_empty();
            let (mut numbers, mut next) =
                (Numbers::default(), (0..func.params().len()).filter(|&i| unnamed(Value::arg(i))).count());
            for block in func.blocks() {
                numbers.blocks[block] = next;
                next += usize::from(func.block_name(block).is_empty() && func.address_label(block).is_none());
                for inst in func.insts(block) {
                    numbers.insts[inst] = next;
                    next += usize::from(func.ty(inst) != Type::VOID && unnamed(inst.into()));
                }
            }
            numbers
        })
    }

    fn block_name(&self, block: Block) -> String {
        match self.func.block_name(block) {
            "" => format!("%{}", self.numbers().blocks[block]),
            name => format!("%{name}"),
        }
    }

    fn inst_name(&self, inst: Inst) -> String {
        match self.func.value_name(inst.into()) {
            "" => format!("%{}", self.numbers().insts[inst]),
            name => format!("%{name}"),
        }
    }

    fn place(&self, block: Option<Block>, inst: Option<Inst>) -> String {
        let mut place = symbol_place(self.ctx, self.func.global());
        place.extend(block.map(|block| format!(", block {}", self.block_name(block))));
        place.extend(inst.map(|inst| match self.func.ty(inst) {
            Type::VOID => format!(", `{}`", self.func.op(inst).mnemonic()),
            _ => format!(", `{} = {}`", self.inst_name(inst), self.func.op(inst).mnemonic()),
        }));
        place
    }
}
