use swpp_midend::ir::{BinaryOp, Flags, Function, Inst, Module, Op, Type, Value, verify, verify_function};
use swpp_midend::text;

/// Each body of `@f` is invalid, for the reason that follows it.
const BAD_BODIES: &[(&str, &str)] = &[
    ("%a = fadd i32 %x, %x\n ret i32 %a", "`fadd` needs floats, not i32"),
    ("%a = add ptr %p, %p\n ret i32 0", "`add` needs integers, not ptr"),
    ("%a = zext i32 %x to i8\n ret i32 0", "`zext` cannot convert i32 to i8"),
    (
        "%a = bitcast i32 %x to double\n ret i32 0",
        "`bitcast` cannot convert i32 to double",
    ),
    (
        "%a = select i32 %x, i32 1, i32 2\n ret i32 %a",
        "the condition has type i32",
    ),
    ("%a = load i32, i32 %x\n ret i32 %a", "the address must be a pointer"),
    (
        "%a = load atomic i32, ptr %p release, align 4\n ret i32 %a",
        "cannot be `release`",
    ),
    (
        "store atomic i7 0, ptr %p seq_cst, align 1\n ret i32 0",
        "i7 cannot be accessed atomically",
    ),
    ("%a = load i32, ptr %p, !range !{i8 0, i8 2}\n ret i32 %a", "`!range`"),
    (
        "%a = add i32 %b, 1\n %b = add i32 %x, 1\n ret i32 %a",
        "%b, from block %entry, does not dominate",
    ),
    ("%a = add i32 %a, 1\n ret i32 %a", "does not dominate"),
    (
        "br i1 %c, label %l, label %r\nl:\n %a = add i32 %x, 1\n br label %r\nr:\n ret i32 %a",
        "%a, from block %l, does not",
    ),
    ("br label %entry", "entry block"),
    (
        "br i1 %c, label %l, label %l, !prof !{!\"branch_weights\", i32 1}\nl:\n ret i32 0",
        "one weight for each",
    ),
    ("%a = load i32, ptr %p, !nonnull !{}\n ret i32 %a", "`!nonnull`"),
    (
        "%a = trunc i32 %x to i64\n ret i32 0",
        "`trunc` cannot convert i32 to i64",
    ),
    (
        "%a = icmp eq float 1.0, 1.0\n ret i32 0",
        "`icmp` needs integers or pointers",
    ),
    ("store i32 0, i32 %x\n ret i32 0", "the address must be a pointer"),
    (
        "br i1 %c, label %l, label %r\nl:\n %a = add i32 %x, 1\n br label %r\nr:\n %b = phi i32 [ %a, %l ], [ %a, %entry ]\n ret i32 %b",
        "%a, from block %l, does not",
    ),
    // A signature that has passed once says nothing about further arguments.
    (
        "call void (...) @g(ptr nonnull %p)\n call void (...) @g(i32 nonnull %x)\n ret i32 0",
        "`nonnull` does not suit",
    ),
    (
        "switch i32 %x, label %l [ i32 1, label %l i32 1, label %l ]\nl:\n ret i32 0",
        "two cases have the same value",
    ),
    (
        "%a = shufflevector <2 x i8> poison, <2 x i8> poison, <1 x i32> <i32 4>\n ret i32 0",
        "lanes are below 4",
    ),
    (
        "%a = call i32 @g(i32 nonnull %x)\n ret i32 %a",
        "`nonnull` does not suit",
    ),
    (
        "%a = call i32 @llvm.abs.i32(i32 %x, i1 %c)\n ret i32 %a",
        "argument 2 must be a constant",
    ),
    (
        "%a = invoke i32 @g(i32 0) to label %l unwind label %l\nl:\n ret i32 0",
        "has no landing pad",
    ),
    (
        "br label %l\nl:\n %e = landingpad i8 cleanup\n ret i32 0",
        "only unwinding may lead",
    ),
    (
        "%a = invoke i32 @g(i32 0) to label %l unwind label %u\nl:\n ret i32 0\nu:\n %e = landingpad i8 cleanup\n ret i32 %a",
        "does not dominate",
    ),
];

const BAD_SYMBOLS: &[(&str, &str)] = &[
    ("declare internal void @f()", "`internal` needs a definition"),
    ("@g = common global i32 1", "starts as zero"),
    ("@g = appending global i32 1", "only an array"),
    ("%t = type opaque\n@g = global %t zeroinitializer", "%t has no size"),
    ("target datalayout = \"e-i8:16\"", "`i8` must be aligned to one byte"),
    ("@a = alias i8, ptr @b\n@b = alias i8, ptr @a", "cycle"),
    (
        "@g = global i8 ptrtoint (i32 1 to i8)",
        "`ptrtoint` cannot convert i32 to i8",
    ),
    (
        "declare i32 @llvm.smax.i32(i32, i64)",
        "`llvm.smax` cannot have the type i32 (i32, i64)",
    ),
];

fn with_body(body: &str) -> String {
    let head = "define i32 @f(i32 %x, i1 %c, ptr %p) personality ptr @g";
    format!("declare i32 @g(i32)\ndeclare i32 @llvm.abs.i32(i32, i1)\n{head} {{\nentry:\n {body}\n}}")
}

#[test]
fn invalid_text_is_refused_with_the_reason() {
    let bodies = BAD_BODIES.iter().map(|&(body, reason)| (with_body(body), reason));
    for (source, reason) in bodies.chain(BAD_SYMBOLS.iter().map(|&(source, reason)| (source.to_owned(), reason))) {
        let error = text::parse(&source).expect_err(&source).to_string();
        assert!(error.contains(reason), "{source}\ngave: {error}");
    }
}

#[test]
fn unreachable_code_may_use_anything() {
    text::parse(with_body(
        "ret i32 0\ndead:\n %a = add i32 %a, %b\n %b = add i32 %a, 1\n br label %dead",
    ))
    .unwrap();
}

const DIAMOND: &str = "%sum = add i32 %x, 1
 switch i32 %x, label %other [ i32 1, label %join i32 2, label %join ]
other:
 %0 = mul i32 %sum, %sum
 br label %join
join:
 %merged = phi i32 [ %sum, %entry ], [ %sum, %entry ], [ %0, %other ]
 ret i32 %merged";

/// What the verifier says once `edit` has been made to the function, whose instructions it is given in order.
fn findings_after(edit: impl FnOnce(&mut Function, &[Inst])) -> Vec<String> {
    let mut module = text::parse(with_body(DIAMOND)).unwrap();
    let func = module.bodies.get_mut(module.ctx.lookup("f").unwrap()).unwrap();
    let insts: Vec<Inst> = func.all_insts().collect();
    edit(func, &insts);
    assert!(
        text::print_function(&module.ctx, func).starts_with("define i32 @f("),
        "broken functions still print"
    );
    let errors = verify_function(&module.ctx, func).unwrap_err();
    assert_eq!(verify(&module), Err(errors.clone()));
    errors.findings.iter().map(ToString::to_string).collect()
}

#[test]
fn every_finding_is_reported_with_its_place() {
    let findings = findings_after(|func, insts| {
        func.set_flags(insts[0], Flags::EXACT);
        func.set_operand(insts[2], 1, Value::TRUE);
        func.erase(insts[5]);
    });
    let expected = [
        "@f, block %entry, `%sum = add`: this `add` cannot be marked `exact`",
        "@f, block %other, `%0 = mul`: `mul` needs operands of one type, not i32 and i1",
        "@f, block %join: the block does not end with a terminator",
    ];
    assert_eq!(findings, expected);
}

#[test]
fn mistakes_of_passes_are_found() {
    let only = |edit: fn(&mut Function, &[Inst]), reason: &str| {
        let findings = findings_after(edit);
        assert!(
            matches!(&findings[..], [finding] if finding.contains(reason)),
            "{findings:?}"
        );
    };
    only(|func, insts| func.erase(insts[2]), "has been erased");
    only(
        |func, insts| func.set_operand(insts[5], 0, Value::TRUE),
        "what is returned has type i1",
    );
    only(
        |func, insts| func.set_operand(insts[4], 2, Value::PENDING),
        "no value for the edge from",
    );
    only(
        |func, insts| func.set_operands(insts[0], &[Value::arg(0)]),
        "`add` cannot have 1 operands",
    );
    only(
        |func, insts| func.set_op(insts[0], Op::Binary(BinaryOp::FAdd)),
        "needs floats",
    );
    only(
        |func, insts| func.set_operand(insts[2], 0, insts[1].into()),
        "has no result",
    );
    only(
        |func, insts| _ = func.set_terminator(func.block_of(insts[5]), Op::Jump, Type::VOID, &[], &[]),
        "needs 1 successors",
    );
    only(
        |func, insts| {
            let edge = func
                .preds(func.block_of(insts[4]))
                .iter()
                .position(|&pred| pred == func.entry())
                .unwrap();
            func.set_operand(insts[4], edge, Value::arg(0));
        },
        "two edges from %entry carry different values",
    );
}

#[test]
fn a_removed_global_may_not_be_used() {
    let mut module: Module =
        text::parse("@g = global i8 0\n@p = global ptr getelementptr (i8, ptr @g, i64 1)").unwrap();
    module.remove(module.ctx.lookup("g").unwrap());
    assert_eq!(
        verify(&module).unwrap_err().to_string(),
        "@p: @g has been removed from the module"
    );
}
