//! A function's body: the shape of its blocks, its edges and phis, and each instruction in its place.

use super::calls::SoundCalls;
use super::constants::ConstantChecker;
use super::debug::BodyChecker;
use super::operations::Operation;
use super::places::Body;
use super::quick::{Point, QuickCheck};
use super::{Check, Finding, calls, expect_type};
use crate::ir::{
    Block, Constant, Context, DomTree, Function, Inst, MdKind, MdOperand, Op, Type, Use, Value, ValueKind,
};

/// Checks bodies one after another. It keeps its memory, and what it has learnt about constants and signatures.
pub(crate) struct Verifier<'a> {
    ctx: &'a Context,
    pub(super) constants: ConstantChecker<'a>,
    sound_calls: SoundCalls<'a>,
    /// None if debug information is not to be checked.
    debug: Option<BodyChecker<'a>>,
    /// The types of the operands of the instruction at hand.
    types: Vec<Type>,
    /// For each block, its last position among the predecessors of any other. Stale entries do no harm.
    last_edges: Vec<usize>,
    /// The pairs of edges into the block at hand that come from one predecessor.
    parallel_edges: Vec<[usize; 2]>,
}

impl<'a> Verifier<'a> {
    pub fn new(ctx: &'a Context) -> Self {
        Self {
            ctx,
            constants: ConstantChecker::new(ctx),
            sound_calls: SoundCalls::default(),
            debug: Some(BodyChecker::new(ctx)),
            types: Vec::new(),
            last_edges: Vec::new(),
            parallel_edges: Vec::new(),
        }
    }

    pub(super) fn without_debug_info(self) -> Self {
        Self { debug: None, ..self }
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
        let quick = QuickCheck::new(&body);
        for block in func.blocks() {
            if let Err(message) = body.check_block(block) {
                report(Some(block), None, message);
            }
            self.find_parallel_edges(func, block);
            let mut next = func.first_inst(block);
            while let Some(inst) = next {
                next = func.next_inst(inst);
                let has_passed = quick.passes(&self.constants, &self.sound_calls, block, inst);
                debug_assert!(!has_passed || self.check_inst(&body, None, block, inst).is_ok());
                let needs_more = !self.parallel_edges.is_empty() || func.metadata(inst).holds_rare();
                if (!has_passed || needs_more)
                    && let Err(message) = self.check_fully(&body, &quick, block, inst)
                {
                    report(Some(block), Some(inst), message);
                }
            }
        }
        if findings.is_empty()
            && let Some(debug) = &mut self.debug
            && let Err((inst, message)) = debug.check(func)
        {
            let finding = body.finding(Some(func.block_of(inst)), Some(inst), message);
            findings.push(finding.in_debug_info());
        }
        findings
    }

    #[inline]
    fn find_parallel_edges(&mut self, func: &Function, block: Block) {
        self.parallel_edges.clear();
        if func.first_phi(block).is_none() {
            return;
        }
        self.last_edges
            .resize(self.last_edges.len().max(func.block_capacity()), 0);
        let preds = func.preds(block);
        for (index, pred) in preds.iter().enumerate() {
            let last = std::mem::replace(&mut self.last_edges[pred.as_u32() as usize], index);
            if preds[..index].get(last) == Some(pred) {
                self.parallel_edges.push([last, index]);
            }
        }
    }

    #[inline(never)]
    fn check_fully(&mut self, body: &Body<'_>, quick: &QuickCheck<'_>, block: Block, inst: Inst) -> Check {
        self.check_inst(body, Some(quick), block, inst)?;
        let func = body.func;
        if func.op(inst) == Op::Phi {
            for &[first, second] in &self.parallel_edges {
                require!(
                    func.operand(inst, first) == func.operand(inst, second),
                    "two edges from {} carry different values",
                    body.block_name(func.preds(block)[first])
                );
            }
        }
        if func.metadata(inst).holds_rare() {
            body.check_attachments(block, inst)
        } else {
            Ok(())
        }
    }

    /// The full check, which the quick check stands in for. Given that, it trusts the operands that it has passed.
    fn check_inst(&mut self, body: &Body<'_>, quick: Option<&QuickCheck<'_>>, block: Block, inst: Inst) -> Check {
        let (ctx, func) = (self.ctx, body.func);
        let op = func.op(inst);
        let operands = func.operands(inst);
        let here = Point::before(func, block, inst);
        // A phi uses its operands on its edges, not here.
        let quick = quick.filter(|_| !matches!(op, Op::Phi));
        self.types.clear();
        for (index, &value) in operands.iter().enumerate() {
            let mut ty = quick.map_or(Type::VOID, |quick| quick.operand_type(&self.constants, value, here));
            if ty == Type::VOID {
                ty = body.check_operand(Use { user: inst, index }, &mut self.constants)?;
            }
            self.types.push(ty);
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
            calls::check_call(ctx, func, inst, signature, types, &mut self.sound_calls)?;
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
        let value = self.func.operand(site.user, site.index);
        match value.kind() {
            ValueKind::Inst(def) => self.check_result(def, site),
            ValueKind::Arg(position) => {
                let ty = self.func.params().get(position).copied();
                ty.ok_or_else(|| format!("there is no argument {position}"))
            }
            ValueKind::Global(_) => constants.check(value),
            ValueKind::Constant => {
                let op = self.func.op(site.user);
                require!(
                    value != Value::PENDING || op != Op::Phi,
                    "there is no value for the edge from {}",
                    self.block_name(self.func.block_of_use(site))
                );
                let is_asm = matches!(self.ctx.constant(value), Some(Constant::InlineAsm(_)));
                let is_callee = site.index == 0 && op.signature().is_some();
                require!(!is_asm || is_callee, "inline assembly can only be called");
                constants.check(value)
            }
        }
    }

    /// The type of an instruction's result, if that is there at a use.
    fn check_result(&self, def: Inst, site: Use) -> Result<Type, String> {
        let func = self.func;
        let position = site.index + 1;
        require!(
            func.contains(def),
            "operand {position} is an instruction that has been erased"
        );
        require!(
            func.ty(def) != Type::VOID,
            "operand {position} is a `{}` that has no result",
            func.op(def).mnemonic()
        );
        let is_there =
            |dom: &DomTree| dom.dominates_use(func, def.into(), site) || !dom.is_reachable(func.block_of_use(site));
        require!(
            self.dominators().is_none_or(is_there),
            "{}, from block {}, does not dominate this use: some path gets here without it",
            self.inst_name(def),
            self.block_name(func.block_of(def))
        );
        Ok(func.ty(def))
    }

    #[inline]
    fn check_terminator(&self, block: Block, inst: Inst, types: &[Type]) -> Check {
        let func = self.func;
        let op = func.op(inst);
        let succs = func.succs(block);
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
        if matches!(op, Op::Invoke(_)) || !succs.is_empty() && self.has_personality() {
            self.check_unwind_edges(op, succs)?;
        }
        if matches!(op, Op::Return) {
            let returned = types.first().copied().unwrap_or(Type::VOID);
            expect_type(self.ctx, "what is returned", returned, func.return_type())?;
        }
        Ok(())
    }

    /// The edges that unwind are exactly those that lead to landing pads.
    fn check_unwind_edges(&self, op: Op, succs: &[Block]) -> Check {
        for (index, &succ) in succs.iter().enumerate() {
            let unwinds = matches!(op, Op::Invoke(_)) && index == 1;
            let is_pad = self.func.is_pad_block(succ);
            require!(
                is_pad || !unwinds,
                "{} is unwound to, but has no landing pad",
                self.block_name(succ)
            );
            require!(
                unwinds || !is_pad,
                "only unwinding may lead to the landing pad {}",
                self.block_name(succ)
            );
        }
        Ok(())
    }

    fn check_attachments(&self, block: Block, inst: Inst) -> Check {
        let Self { ctx, func, .. } = *self;
        let op = func.op(inst);
        let accesses_or_calls = matches!(op, Op::Load(_)) || op.signature().is_some();
        if let Some(range) = func.attachment(ctx, inst, MdKind::Range) {
            let mut bounds = ctx.md(range).operands();
            let ty = ctx.scalar_type(func.ty(inst));
            let in_pairs = bounds.len() > 0 && bounds.len() % 2 == 0;
            let is_bound = |bound: MdOperand| bound.as_value().is_some_and(|value| ctx.constant_type(value) == ty);
            let valid = accesses_or_calls && ty.is_int() && in_pairs && bounds.all(is_bound);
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
