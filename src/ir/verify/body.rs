//! A function's body: the shape of its blocks, its edges and phis, and each instruction in its place.

use rustc_hash::FxHashSet;

use super::constants::ConstantChecker;
use super::debug::BodyChecker;
use super::operations::Operation;
use super::places::Body;
use super::routine::Glance;
use super::{Check, Finding, calls, expect_type};
use crate::ir::{
    Block, Constant, Context, DomTree, Function, Inst, MdKind, MdOperand, Op, Signature, Type, Use, Value, ValueKind,
};

/// Checks bodies one after another. It keeps its memory, and what it has learnt about constants and signatures.
pub(crate) struct Verifier<'a> {
    ctx: &'a Context,
    pub(super) constants: ConstantChecker<'a>,
    /// Those whose attributes suit their fixed parameters.
    sound_signatures: FxHashSet<Signature>,
    /// The types of the operands of the instruction at hand.
    types: Vec<Type>,
    /// For each block, its last position among the predecessors of any other. Stale entries do no harm.
    last_edges: Vec<usize>,
    /// The pairs of edges into the block at hand that come from one predecessor.
    twins: Vec<[usize; 2]>,
}

impl<'a> Verifier<'a> {
    pub fn new(ctx: &'a Context) -> Self {
        let (sound_signatures, types, last_edges, twins) = Default::default();
        Self {
            ctx,
            constants: ConstantChecker::new(ctx),
            sound_signatures,
            types,
            last_edges,
            twins,
        }
    }

    /// All that is wrong with a body, at most one finding for each instruction.
    pub fn check(&mut self, func: &Function) -> Vec<Finding> {
        let body = Body::new(self.ctx, func);
        let mut findings = Vec::new();
        let mut report = |block, inst, message| findings.push(body.finding(block, inst, message));
        if let Err(message) = body.check_whole() {
            report(None, None, message);
        }
        if func.block_count() == 0 {
            return findings;
        }
        let glance = Glance::new(&body);
        for block in func.blocks() {
            if let Err(message) = body.check_block(block) {
                report(Some(block), None, message);
            }
            self.find_twins(func, block);
            let mut next = func.first_inst(block);
            while let Some(inst) = next {
                next = func.next_inst(inst);
                let is_routine = glance.passes(&self.constants, block, inst);
                debug_assert!(!is_routine || self.check_inst(&body, None, block, inst).is_ok());
                let needs_more = !self.twins.is_empty() || func.metadata(inst).holds_rare();
                if (!is_routine || needs_more)
                    && let Err(message) = self.check_fully(&body, &glance, block, inst)
                {
                    report(Some(block), Some(inst), message);
                }
            }
        }
        if findings.is_empty()
            && let Some(mut debug) = BodyChecker::new(self.ctx, func)
        {
            // One wrong scope shows at every instruction in it, so the first is enough.
            for inst in func.all_insts() {
                if let Err(message) = debug.check(inst) {
                    return vec![body.finding(Some(func.block_of(inst)), Some(inst), message)];
                }
            }
        }
        findings
    }

    #[inline]
    fn find_twins(&mut self, func: &Function, block: Block) {
        self.twins.clear();
        if func.first_phi(block).is_none() {
            return;
        }
        self.last_edges
            .resize(self.last_edges.len().max(func.block_capacity()), 0);
        let preds = func.preds(block);
        for (index, pred) in preds.iter().enumerate() {
            let last = std::mem::replace(&mut self.last_edges[pred.as_u32() as usize], index);
            if preds[..index].get(last) == Some(pred) {
                self.twins.push([last, index]);
            }
        }
    }

    #[inline(never)]
    fn check_fully(&mut self, body: &Body<'_>, glance: &Glance<'_>, block: Block, inst: Inst) -> Check {
        self.check_inst(body, Some(glance), block, inst)?;
        let func = body.func;
        for &[a, b] in self.twins.iter().take_while(|_| func.op(inst) == Op::Phi) {
            let pred = || body.block_name(func.preds(block)[a]);
            require!(
                func.operand(inst, a) == func.operand(inst, b),
                "two edges from {} carry different values",
                pred()
            );
        }
        if func.metadata(inst).holds_rare() {
            body.check_attachments(block, inst)
        } else {
            Ok(())
        }
    }

    /// All that a glance stands in for. Given one, it takes that one's word on operands.
    fn check_inst(&mut self, body: &Body<'_>, glance: Option<&Glance<'_>>, block: Block, inst: Inst) -> Check {
        let (ctx, func) = (body.ctx, body.func);
        let (op, operands, here) = (func.op(inst), func.operands(inst), (block, func.sequence(inst)));
        // A phi uses its operands on its edges, not here.
        let glance = glance.filter(|_| !matches!(op, Op::Phi));
        self.types.clear();
        for (index, &value) in operands.iter().enumerate() {
            self.types.push(
                match glance.map(|glance| glance.operand_type(&self.constants, value, here)) {
                    None | Some(Type::VOID) => body.check_operand(Use { user: inst, index }, &mut self.constants)?,
                    Some(ty) => ty,
                },
            );
        }
        let types = &self.types[..];
        Operation {
            ctx,
            op,
            flags: func.flags(inst),
            ty: func.ty(inst),
            operands,
            types,
        }
        .check()?;
        if let Some(signature) = op.signature() {
            calls::check_call(ctx, func, inst, signature, types, &mut self.sound_signatures)?;
        }
        if op.is_pad() || matches!(op, Op::Resume) {
            require!(
                !op.is_pad() || func.first_non_phi(block) == Some(inst),
                "only phis may come before a landing pad"
            );
            require!(
                body.has_personality(),
                "a function that handles exceptions needs a personality"
            );
        }
        if op.is_terminator() {
            body.check_terminator(block, inst, types)
        } else {
            Ok(())
        }
    }
}

impl Body<'_> {
    fn check_whole(&self) -> Check {
        let (ctx, func) = (self.ctx, self.func);
        let decl = ctx
            .symbol(func.global())
            .as_function()
            .ok_or("only a function can have a body")?;
        let (ret, params, _) = ctx.signature_types(decl.signature);
        require!(
            (ret, params) == (func.return_type(), func.params()),
            "the body was made for another signature"
        );
        require!(func.block_count() > 0, "a body needs at least one block");
        Ok(())
    }

    #[inline]
    fn check_block(&self, block: Block) -> Check {
        let func = self.func;
        require!(
            func.try_terminator(block).is_some(),
            "the block does not end with a terminator"
        );
        if block == func.entry() {
            require!(func.preds(block).is_empty(), "nothing may branch to the entry block");
            require!(func.first_phi(block).is_none(), "the entry block cannot have a phi");
            require!(!func.is_pad_block(block), "the entry block cannot be a landing pad");
        }
        Ok(())
    }

    pub fn has_personality(&self) -> bool {
        self.ctx
            .symbol(self.func.global())
            .as_function()
            .is_some_and(|decl| decl.personality.is_some())
    }

    /// The type of an operand, if it may stand where it does.
    #[inline(never)]
    fn check_operand(&self, site: Use, constants: &mut ConstantChecker<'_>) -> Result<Type, String> {
        let (func, index, value) = (self.func, site.index, self.func.operand(site.user, site.index));
        match value.kind() {
            ValueKind::Inst(def) => {
                require!(
                    func.contains(def),
                    "operand {} is an instruction that has been erased",
                    index + 1
                );
                let (ty, op) = (func.ty(def), func.op(def));
                require!(
                    ty != Type::VOID,
                    "operand {} is a `{}` that has no result",
                    index + 1,
                    op.mnemonic()
                );
                let is_there =
                    |dom: &DomTree| dom.dominates_use(func, value, site) || !dom.is_reachable(func.block_of_use(site));
                require!(
                    self.dominators().is_none_or(is_there),
                    "{}, from block {}, does not dominate this use: some path gets here without it",
                    self.inst_name(def),
                    self.block_name(func.block_of(def))
                );
                Ok(ty)
            }
            ValueKind::Arg(position) => func
                .params()
                .get(position)
                .copied()
                .ok_or_else(|| format!("there is no argument {position}")),
            ValueKind::Global(_) => constants.check(value),
            ValueKind::Constant => {
                let (op, pred) = (func.op(site.user), || self.block_name(func.block_of_use(site)));
                require!(
                    value != Value::PENDING || op != Op::Phi,
                    "there is no value for the edge from {}",
                    pred()
                );
                let is_asm = matches!(self.ctx.constant(value), Some(Constant::InlineAsm(_)));
                require!(
                    !is_asm || index == 0 && op.signature().is_some(),
                    "inline assembly can only be called"
                );
                constants.check(value)
            }
        }
    }

    #[inline]
    fn check_terminator(&self, block: Block, inst: Inst, types: &[Type]) -> Check {
        let (func, op, succs) = (self.func, self.func.op(inst), self.func.succs(block));
        require!(
            func.next_inst(inst).is_none(),
            "a terminator must come last in its block"
        );
        let wanted = match op {
            Op::Jump => 1,
            Op::Branch | Op::Invoke(_) => 2,
            Op::Switch => func.operands(inst).len(),
            Op::CallBr(_) => succs.len().max(1),
            Op::IndirectBr => succs.len(),
            Op::Opaque(_) => return Ok(()),
            _ => 0,
        };
        require!(
            succs.len() == wanted,
            "this `{}` needs {wanted} successors, not {}",
            op.mnemonic(),
            succs.len()
        );
        // Without a personality, a landing pad is a finding of its own.
        let may_meet_pads = matches!(op, Op::Invoke(_)) || !succs.is_empty() && self.has_personality();
        for (index, &succ) in succs.iter().enumerate().filter(|_| may_meet_pads) {
            match (matches!(op, Op::Invoke(_)) && index == 1, func.is_pad_block(succ)) {
                (true, false) => {
                    return Err(format!(
                        "{} is unwound to, but has no landing pad",
                        self.block_name(succ)
                    ));
                }
                (false, true) => {
                    return Err(format!(
                        "only unwinding may lead to the landing pad {}",
                        self.block_name(succ)
                    ));
                }
                _ => {}
            }
        }
        if matches!(op, Op::Return) {
            let returned = types.first().copied().unwrap_or(Type::VOID);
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
            require!(
                valid,
                "`!range` belongs on a load or call of integers, and lists pairs of that type"
            );
        }
        if func.attachment(ctx, inst, MdKind::NonNull).is_some() {
            require!(func.ty(inst).is_ptr(), "`!nonnull` belongs on a load of a pointer");
        }
        if matches!(op, Op::Branch | Op::Switch)
            && let Some(weights) = func.listed_weights(ctx, inst)
        {
            require!(
                weights.len() == func.succs(block).len(),
                "`!prof` needs one weight for each successor"
            );
        }
        Ok(())
    }
}
