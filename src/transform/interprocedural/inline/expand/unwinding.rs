//! Where an exception goes that leaves the copy: to the handler of the `invoke` that is inlined, if there is one.

use smallvec::SmallVec;

use super::{Expander, Operands};
use crate::ir::{Attr, Block, Context, Edge, Function, Inst, IntrinsicFamily, Op, Signature, Str, TailKind, Value};
use crate::transform::inline::summary::needs_invoke;
use crate::transform::utils::edges::invoke_to_call;

/// A phi of the handler, and what it takes from the `invoke`.
#[derive(Clone, Copy)]
struct Incoming {
    phi: Inst,
    value: Value,
}

struct Handler {
    block: Block,
    phis: SmallVec<[Incoming; 4]>,
}

/// The operand bundle that says in which of the caller's pads a call runs.
#[derive(Clone, Copy)]
struct Funclet {
    tag: Str,
    pad: Value,
}

/// A `resume` of the copy.
pub(super) struct Resume {
    pub block: Block,
    pub exception: Value,
}

/// What the call that is inlined says about exceptions.
pub(super) struct Unwinding {
    handler: Option<Handler>,
    /// Whether the call itself promises that nothing unwinds.
    is_ruled_out: bool,
    funclet: Option<Funclet>,
}

impl Unwinding {
    /// Reads a call or an `invoke`, and gives the plain call that then marks its place.
    pub fn take_over(ctx: &Context, func: &mut Function, inst: Inst) -> (Self, Inst) {
        let call = func.call(ctx, inst).expect("only calls are inlined");
        let funclet = match (&call.site.bundles[..], call.bundle_operands) {
            (&[(tag, _)], &[pad]) if ctx.bytes(tag) == b"funclet" => Some(Funclet { tag, pad }),
            _ => None,
        };
        let mut this = Self {
            handler: None,
            is_ruled_out: ctx.attrs(call.site.attrs).has(Attr::NoUnwind),
            funclet,
        };
        if !matches!(func.op(inst), Op::Invoke(_)) {
            return (this, inst);
        }
        if !call.has(Attr::NoUnwind) {
            let from = func.block_of(inst);
            let (block, position) = func.edge_target(Edge { from, index: 1 });
            let incoming = |phi| Incoming {
                phi,
                value: func.operand(phi, position),
            };
            this.handler = Some(Handler {
                block,
                phis: func.phis(block).map(incoming).collect(),
            });
        }
        (this, invoke_to_call(ctx, func, inst))
    }
}

impl Expander<'_> {
    /// Inserts the copy of a call of the callee, as an `invoke` if it may unwind to the handler.
    pub(super) fn insert_call(
        &mut self,
        inst: Inst,
        mut signature: Signature,
        tail: TailKind,
        operands: &mut Operands,
    ) -> Inst {
        let ctx = self.ctx;
        let ty = self.callee.ty(inst);
        let Unwinding {
            handler,
            is_ruled_out,
            funclet,
        } = &self.unwinding;
        if handler.is_none() && !is_ruled_out && funclet.is_none() {
            return self.insert(Op::Call(signature, tail), ty, operands);
        }
        let call = self.callee.call(ctx, inst).expect("its operation is a call");
        let may_unwind = needs_invoke(ctx, call);
        // An intrinsic that passes do not know may become a call, as those of Objective-C do.
        if let Some(Funclet { tag, pad }) = *funclet
            && (may_unwind || call.intrinsic.is_none() && call.family != Some(IntrinsicFamily::Described))
        {
            signature = ctx.edit_signature(signature, |data| data.bundles.push((tag, 1)));
            operands.push(pad);
        }
        if may_unwind && *is_ruled_out {
            signature = ctx.edit_signature(signature, |data| {
                data.attrs = ctx.attrs_with(data.attrs, [Attr::NoUnwind.into()])
            });
        }
        let Some(pad) = handler.as_ref().map(|handler| handler.block).filter(|_| may_unwind) else {
            return self.insert(Op::Call(signature, tail), ty, operands);
        };
        let from = self.open_block();
        let next = self.func.add_block_after(self.last);
        self.last = next;
        self.current = Some(next);
        let invoke = self
            .func
            .set_terminator(from, Op::Invoke(signature), ty, operands, &[next, pad]);
        let (_, position) = self.func.edge_target(Edge { from, index: 1 });
        for &Incoming { phi, value } in self.unwinding.handler.iter().flat_map(|handler| &handler.phis) {
            self.func.set_operand(phi, position, value);
        }
        invoke
    }

    /// The operation for the copy of a landing pad. The search for a handler must still see the caller's clauses.
    pub(super) fn join_clauses(&self, cleanup: bool, clauses: &mut Operands) -> Op {
        let Some(handler) = &self.unwinding.handler else {
            return Op::LandingPad { cleanup };
        };
        let outer = self.func.first_non_phi(handler.block).expect("a pad block has its pad");
        clauses.extend_from_slice(self.func.operands(outer));
        Op::LandingPad {
            cleanup: cleanup || self.func.op(outer) == Op::LandingPad { cleanup: true },
        }
    }

    /// Makes each `resume` of the copy go on just after the caller's landing pad.
    pub(super) fn forward_resumes(&mut self) {
        let resumes = &self.work.resumes;
        let Some(handler) = self.unwinding.handler.as_ref().filter(|_| !resumes.is_empty()) else {
            return;
        };
        let func = &mut *self.func;
        let pad = func.first_non_phi(handler.block).expect("a pad block has its pad");
        let body = func.split_block(func.next_inst(pad).expect("a pad is no terminator"));
        for resume in resumes {
            func.set_jump(resume.block, body);
        }
        // In a loop one phi of the pad may take another, so all values go in before any use is replaced.
        let arriving = handler.phis.iter().map(|incoming| (incoming.phi, Some(incoming.value)));
        let mut merged = SmallVec::<[(Inst, Inst); 4]>::new();
        for (inst, value) in arriving.chain([(pad, None)]) {
            let phi = func.add_phi(body, func.ty(inst));
            for (index, resume) in resumes.iter().enumerate() {
                func.set_operand(phi, index + 1, value.unwrap_or(resume.exception));
            }
            merged.push((inst, phi));
        }
        for (inst, phi) in merged {
            func.replace_uses(inst, phi);
            func.set_operand(phi, 0, inst.into());
        }
    }
}
