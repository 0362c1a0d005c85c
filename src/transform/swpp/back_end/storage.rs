//! Where the back end keeps a value: in a register of its own, in another's, or in the frame.

use crate::analysis::liveness::Liveness;
use crate::ir::{Align, CastOp, Context, Cursor, Function, Inst, Op, Position, Type, Value};
use crate::target::swpp::WORD_BYTES;

/// The instruction whose register holds `value`. Constants, arguments and the frame's address take none of the 32.
pub(super) fn register_holding(func: &Function, liveness: &Liveness, value: Value) -> Option<Inst> {
    liveness
        .register_of(value)
        .as_inst()
        .filter(|&def| !matches!(func.op(def), Op::Alloca { .. }))
}

/// Whether the back end emits nothing for an operation, whose result then shares its operand's register.
pub fn is_move(op: Op) -> bool {
    matches!(op, Op::Cast(cast) if cast != CastOp::SExt)
}

/// A slot of `bytes` at the top of the function, for the whole frame.
pub(super) fn new_frame(ctx: &Context, func: &mut Function, bytes: u64) -> Inst {
    let mut c = Cursor::new(func, ctx, Position::Start(func.entry()));
    c.alloca(ctx.array_type(Type::I8, bytes), Align::of_offset(WORD_BYTES))
        .as_inst()
        .expect("a slot is an instruction")
}
