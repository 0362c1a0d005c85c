//! The folder, against arithmetic that is written apart from it.

use swpp_midend::ir::{BinaryOp, CastOp, Context, Flags, IntPredicate, Op, Type, Value, eval};

use crate::module;

/// The result on 4-bit integers, worked out in `i32`: none if undefined, and an inner none for poison.
fn reference(op: BinaryOp, flags: Flags, a: i32, b: i32) -> Option<Option<i32>> {
    use BinaryOp::*;
    let (sa, sb) = (a << 28 >> 28, b << 28 >> 28);
    if op.is_division() && b == 0 || matches!(op, SDiv | SRem) && (sa, sb) == (-8, -1) {
        return None;
    }
    let (unsigned, signed, is_exact) = match op {
        Shl | LShr | AShr if b >= 4 => return Some(None),
        Add => (a + b, sa + sb, true),
        Sub => (a - b, sa - sb, true),
        Mul => (a * b, sa * sb, true),
        Shl => (a << b, sa << b, true),
        UDiv => (a / b, 0, a % b == 0),
        SDiv => (sa / sb, 0, sa % sb == 0),
        URem => (a % b, 0, true),
        SRem => (sa % sb, 0, true),
        LShr => (a >> b, 0, a % (1 << b) == 0),
        AShr => (sa >> b, 0, a % (1 << b) == 0),
        And => (a & b, 0, true),
        Or => (a | b, 0, a & b == 0),
        _ => (a ^ b, 0, true),
    };
    let is_poison = flags.contains(Flags::NUW) && !(0..16).contains(&unsigned)
        || flags.contains(Flags::NSW) && !(-8..8).contains(&signed)
        || flags.intersects(Flags::EXACT | Flags::DISJOINT) && !is_exact;
    Some((!is_poison).then_some(unsigned))
}

#[test]
fn every_integer_operation_at_four_bits() {
    use BinaryOp::*;
    let (ctx, ty) = (Context::default(), Type::int(4));
    for &op in BinaryOp::ALL.iter().filter(|op| !op.is_float()) {
        let promises = match op {
            Add | Sub | Mul | Shl => Flags::NUW | Flags::NSW,
            UDiv | SDiv | LShr | AShr => Flags::EXACT,
            Or => Flags::DISJOINT,
            _ => Flags::empty(),
        };
        for flags in promises.iter().chain([Flags::empty(), promises]) {
            for (a, b) in (0..256).map(|pair| (pair / 16, pair % 16)) {
                let value = |result: Option<i32>| result.map_or(ctx.poison(ty), |bits| ctx.int(ty, bits.into()));
                let folded = eval::fold(&ctx, Op::Binary(op), flags, ty, &[value(Some(a)), value(Some(b))]);
                assert_eq!(folded, reference(op, flags, a, b).map(value), "{op} {flags:?} {a}, {b}");
            }
        }
    }
}

#[test]
fn wide_integers_agree_with_the_host() {
    let (ctx, wide) = (Context::default(), Type::int(200));
    let numbers = [1, -1, 7, -13, i64::MAX.into(), i64::MIN.into()];
    for (a, b) in numbers.iter().flat_map(|&a| numbers.map(|b: i128| (a, b))) {
        let operands = [ctx.int(wide, a), ctx.int(wide, b)];
        let fold = |op, flags| eval::fold(&ctx, Op::Binary(op), flags, wide, &operands);
        assert_eq!(fold(BinaryOp::Sub, Flags::NSW), Some(ctx.int(wide, a - b)));
        assert_eq!(fold(BinaryOp::Mul, Flags::NSW), Some(ctx.int(wide, a * b)));
        assert_eq!(fold(BinaryOp::SDiv, Flags::empty()), Some(ctx.int(wide, a / b)));
        assert_eq!(fold(BinaryOp::SRem, Flags::empty()), Some(ctx.int(wide, a % b)));
        assert_eq!(
            eval::fold(&ctx, Op::ICmp(IntPredicate::Slt), Flags::empty(), Type::I1, &operands),
            Some((a < b).into())
        );
        let narrow = eval::fold(&ctx, Op::Cast(CastOp::Trunc), Flags::NSW, Type::I64, &operands[..1]);
        assert_eq!(narrow, Some(ctx.int(Type::I64, a)));
    }
}

const GLOBALS: &str = "@a = global [4 x i32] zeroinitializer | @b = global i32 0 | @weak = extern_weak global i32";

#[test]
fn instructions_fold() {
    let cases = [
        ("fadd double 0.1, 0.2", Some("double 0x3FD3333333333334")),
        ("fdiv ninf float 1.0, 0.0", Some("float poison")),
        ("frem double -7.5, 2.0", Some("double -1.5")),
        (
            "fmul x86_fp80 0xK4000C000000000000000, 0xK4000C000000000000000",
            Some("x86_fp80 0xK40029000000000000000"),
        ),
        ("fcmp ult double 0x7FF8000000000000, 1.0", Some("i1 true")),
        ("fptrunc double 65520.0 to half", Some("half 0xH7C00")),
        ("fptosi double -128.9 to i8", Some("i8 -128")),
        ("fptosi double 128.0 to i8", Some("i8 poison")),
        ("fptoui float -0.5 to i8", Some("i8 0")),
        ("sitofp i1 true to float", Some("float -1.0")),
        ("call i8 @llvm.fptosi.sat.i8.f32(float -300.0)", Some("i8 -128")),
        ("call double @llvm.round.f64(double -2.5)", Some("double -3.0")),
        ("call i1 @llvm.is.fpclass.f32(float -0.0, i32 32)", Some("i1 true")),
        ("call i8 @llvm.fshl.i8(i8 15, i8 -16, i8 11)", Some("i8 127")),
        ("call i8 @llvm.cttz.i8(i8 0, i1 false)", Some("i8 8")),
        ("call i8 @llvm.abs.i8(i8 -128, i1 true)", Some("i8 poison")),
        ("call i48 @llvm.bswap.i48(i48 1)", Some("i48 1099511627776")),
        ("call i8 @llvm.ssub.sat.i8(i8 0, i8 -128)", Some("i8 127")),
        (
            "call { i8, i1 } @llvm.smul.with.overflow.i8(i8 -64, i8 2)",
            Some("{ i8, i1 } { i8 -128, i1 false }"),
        ),
        (
            "add nuw <2 x i8> <i8 1, i8 -1>, <i8 1, i8 1>",
            Some("<2 x i8> <i8 2, i8 poison>"),
        ),
        ("udiv <2 x i8> <i8 1, i8 1>, <i8 1, i8 0>", None),
        ("udiv i8 1, undef", None),
        ("and i8 undef, 3", Some("i8 0")),
        (
            "bitcast <4 x i1> <i1 true, i1 false, i1 false, i1 false> to i4",
            Some("i4 1"),
        ),
        (
            "shufflevector <2 x i8> <i8 1, i8 2>, <2 x i8> <i8 3, i8 4>, <2 x i32> <i32 3, i32 0>",
            Some("<2 x i8> <i8 4, i8 1>"),
        ),
        (
            "insertvalue { i8, [2 x i8] } zeroinitializer, i8 5, 1, 1",
            Some("{ i8, [2 x i8] } { i8 0, [2 x i8] [i8 0, i8 5] }"),
        ),
        ("icmp ne ptr @a, null", Some("i1 true")),
        ("icmp ne ptr @weak, null", None),
        ("icmp eq ptr @a, @b", Some("i1 false")),
        ("icmp eq ptr getelementptr (i8, ptr @a, i64 16), @b", None),
        ("icmp ult ptr @a, getelementptr (i8, ptr @a, i64 16)", Some("i1 true")),
        ("ptrtoint ptr @a to i64", None),
    ];
    for (inst, expected) in cases {
        let expected_global = expected.map_or(String::new(), |constant| format!("@expected = global {constant}"));
        let module = module(&format!(
            "{GLOBALS} | {expected_global} | define void @f() {{ | %x = {inst} | ret void | }}"
        ));
        let (ctx, func) = (&module.ctx, module.function("f").unwrap());
        let x = func.all_insts().next().unwrap();
        let expected = ctx
            .lookup("expected")
            .and_then(|global| ctx.symbol(global).as_variable()?.init);
        assert_eq!(
            eval::fold(ctx, func.op(x), func.flags(x), func.ty(x), func.operands(x)),
            expected,
            "{inst}"
        );
    }
}

#[test]
fn equal_addresses_are_equal_values() {
    let module = module(GLOBALS);
    let (ctx, a) = (&module.ctx, Value::from(module.ctx.lookup("a").unwrap()));
    let step = |base, scale, index| {
        eval::fold(
            ctx,
            Op::PtrAdd { scale },
            Flags::empty(),
            Type::PTR,
            &[base, ctx.int(Type::I32, index)],
        )
        .unwrap()
    };
    assert_eq!(step(step(a, 4, 3), 2, -2), step(a, 1, 8));
    assert_eq!(step(step(a, 4, 3), 12, -1), a);
    assert_eq!(eval::split_address(ctx, step(a, 4, -1)), (a, -4));
}

#[test]
fn loads_read_initialisers_in_either_byte_order() {
    for (order, straddling) in [("e", 0x0403_0001), ("E", 0x0100_0403)] {
        let module = module(&format!(
            "target datalayout = \"{order}\" | @t = constant {{ i8, i16, [2 x float], ptr }} {{ i8 1, i16 1027, [2 x float] [float 1.0, float undef], ptr @t }}"
        ));
        let (ctx, table) = (&module.ctx, module.ctx.lookup("t").unwrap());
        let load = |offset, ty| eval::load_constant(ctx, ctx.symbol(table).constant_initializer().unwrap(), offset, ty);
        assert_eq!(load(0, Type::I32), Some(ctx.int(Type::I32, straddling)));
        assert_eq!(load(4, Type::I32), Some(ctx.int(Type::I32, 0x3f80_0000)));
        assert_eq!(load(8, Type::I16), Some(ctx.undef(Type::I16)));
        assert_eq!(load(16, Type::PTR), Some(table.into()));
        assert_eq!(
            [load(16, Type::I64), load(17, Type::I8), load(20, Type::I64)],
            [None; 3]
        );
    }
}
