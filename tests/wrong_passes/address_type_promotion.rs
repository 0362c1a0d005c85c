//! Moving an extension above an operation with a constant.

use swpp_midend::ir::{BinaryOp, CastOp, Cursor, Flags, Function, InstView};
use swpp_midend::pass::PassContext;
use swpp_midend::testing::Shape;

use crate::assert_caught;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Mistake {
    SextPassesNuw,
    ZextPassesNsw,
    SextPassesLshr,
    ConstantIsAlwaysZeroExtended,
}
use Mistake::*;

fn run(func: &mut Function, cx: &PassContext<'_>, mistake: Option<Mistake>) {
    use BinaryOp::*;
    for extension in func.all_insts().collect::<Vec<_>>() {
        let InstView::Cast(cast @ (CastOp::SExt | CastOp::ZExt), narrow) = func.view(extension) else {
            continue;
        };
        let Some(narrow) = narrow.as_inst() else { continue };
        let InstView::Binary(op, left, constant) = func.view(narrow) else {
            continue;
        };
        let signed = cast == CastOp::SExt;
        let enough = match (signed, mistake) {
            (true, Some(SextPassesNuw)) | (false, Some(ZextPassesNsw)) => Flags::NSW | Flags::NUW,
            (true, _) => Flags::NSW,
            (false, _) => Flags::NUW,
        };
        let passes = match op {
            Add | Sub | Mul | Shl => func.flags(narrow).intersects(enough),
            LShr => !signed || mistake == Some(SextPassesLshr),
            _ => matches!(op, And | Or | Xor),
        };
        if passes && cx.ctx.as_int(constant).is_some() {
            let ty = func.ty(extension);
            let mut cursor = Cursor::before(func, cx.ctx, extension);
            let left = cursor.resize(left, ty, signed);
            let right = cursor.resize(constant, ty, signed && mistake != Some(ConstantIsAlwaysZeroExtended));
            let wide = cursor.binary(op, left, right);
            func.replace(extension, wide);
        }
    }
}

#[test]
fn mistakes_are_caught() {
    assert_caught(
        run,
        &[Shape::Index],
        &[
            SextPassesNuw,
            ZextPassesNsw,
            SextPassesLshr,
            ConstantIsAlwaysZeroExtended,
        ],
    );
}
