//! Calls of the C library that an instruction can mostly stand for.

use cranelift_codegen::ir::condcodes::FloatCC;
use cranelift_codegen::ir::{self as clif, InstBuilder};

use super::state::Emitter;
use crate::analysis::Analyses;
use crate::analysis::library::LibraryFunction;
use crate::ir::{Call, Inst, Op, TailKind, Value};
use crate::native::error::Supported;
use crate::target;

impl Emitter<'_> {
    pub fn is_square_root(&self, inst: Inst, call: &Call<'_>) -> bool {
        let name = call.direct_callee().map_or("", |callee| self.ctx.symbol(callee).name());
        let is_plain = matches!(self.func.op(inst), Op::Call(_, tail) if tail != TailKind::MustTail);
        if !is_plain || !matches!(name, "sqrt" | "sqrtf") {
            return false;
        }
        let analyses = Analyses::new(self.ctx, target::for_triple(&self.ctx.triple));
        LibraryFunction::called_by(&analyses, self.func, inst).is_some()
    }

    /// The library's function is called only where the root is not a number, since it may then set `errno`.
    pub fn square_root(&mut self, name: &str, operand: Value) -> Supported<clif::Value> {
        let operand = self.scalar(operand)?;
        let register = self.register_of(operand);
        let (failing, done) = (self.inner_block(), self.inner_block());
        let result = self.out.append_block_param(done, register);
        let root = self.out.ins().sqrt(operand);
        let is_number = self.out.ins().fcmp(FloatCC::Ordered, root, root);
        self.out.ins().brif(is_number, done, &[root.into()], failing, &[]);

        self.out.set_cold_block(failing);
        self.out.switch_to_block(failing);
        let given = self.call_routine(name, &[operand], register)?;
        self.out.ins().jump(done, &[given.into()]);
        self.out.switch_to_block(done);
        self.main_line = Some(done);
        Ok(result)
    }
}
