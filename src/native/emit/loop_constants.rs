//! Floats and vectors that are constant take a load or two moves to make, so in an innermost loop that calls nothing
//! the first few are made just once, before it.

use cranelift_codegen::ir as clif;

use super::state::{Emitter, LoopConstants};
use crate::analysis::loops::Loop;

/// The most constants that one loop keeps in registers.
const CONSTANT_BUDGET: usize = 5;

impl Emitter<'_> {
    /// Takes a constant that has just been made and has no use yet, and gives the value to use for it.
    pub fn hoisted(&mut self, constant: clif::Value) -> clif::Value {
        let Some(this) = self.loops.loop_of(self.current) else {
            return constant;
        };
        if self.loop_constants[this].is_none() {
            let room = if self.keeps_vector_registers(this) {
                CONSTANT_BUDGET
            } else {
                0
            };
            self.loop_constants[this] = Some(LoopConstants { made: Vec::new(), room });
        }
        let above = self
            .dominators
            .idom(self.loops.header(this))
            .expect("the entry is in no loop");
        let above = self.block(above);
        let clif::function::FunctionStencil { dfg, layout, .. } = &mut self.out.func.stencil;
        let constants = self.loop_constants[this].as_mut().expect("it has just been set");
        let inst = dfg.value_def(constant).unwrap_inst();
        let is_same = |&&made: &&clif::Inst| {
            dfg.insts[made] == dfg.insts[inst] && dfg.ctrl_typevar(made) == dfg.ctrl_typevar(inst)
        };
        if let Some(&made) = constants.made.iter().find(is_same) {
            layout.remove_inst(inst);
            return dfg.first_result(made);
        }
        if constants.room > 0 && !self.frequency.is_cold(self.current) {
            constants.room -= 1;
            constants.made.push(inst);
            layout.remove_inst(inst);
            layout.insert_inst(inst, layout.last_inst(above).expect("a dominator has its terminator"));
        }
        constant
    }

    fn keeps_vector_registers(&self, this: Loop) -> bool {
        let func = self.func;
        let is_usual_call = |inst| {
            let is_call = func
                .call(self.ctx, inst)
                .is_some_and(|call| call.intrinsic.is_none() && !self.is_square_root(inst, &call));
            is_call && !self.frequency.is_cold(func.block_of(inst))
        };
        // A `longjmp` would not bring back a constant that has been spilled.
        !self.calls_setjmp && self.loops.is_innermost(this) && !self.loops.insts(func, this).any(is_usual_call)
    }
}
