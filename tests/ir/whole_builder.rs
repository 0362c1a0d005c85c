//! The builder beyond plain arithmetic: calls, exceptions, vectors, atomics, promises and debug information.

use swpp_midend::interp::{Datum, Interpreter};
use swpp_midend::ir::builder::debug::{
    DebugType, Encoding, Fields, ForwardType, FunctionInfo, Language, Unit, VariableInfo, Variant,
};
use swpp_midend::ir::builder::{
    AccessOptions, CallSite, Convention, FunctionBuilder, LoopHint, Prototype, Reduction, TagType,
};
use swpp_midend::ir::{AtomicOrdering, Attr, IntPredicate, Intrinsic, Module, RmwOp, Type, verify};
use swpp_midend::{pipeline, target, text};

type Builder<'a, 'm> = &'a mut FunctionBuilder<'m>;

/// A module with `i64 @f(i64, ptr, ptr)`, or its first mistake.
fn try_build(body: impl FnOnce(Builder<'_, '_>)) -> Result<Module, String> {
    let mut module = Module::for_triple("x86_64-unknown-linux-gnu");
    let function = module
        .declare_function("f", Type::I64, &[Type::I64, Type::PTR, Type::PTR])
        .unwrap();
    let mut b = FunctionBuilder::new(&mut module, function).unwrap();
    body(&mut b);
    let outcome = b.finish();
    // Not even a mistake leaves the module invalid.
    verify(&module).unwrap();
    if let Err(mut error) = outcome {
        let first = error.mistakes.remove(0);
        assert_eq!(first.caller.file(), file!(), "{}", first.message);
        return Err(first.message);
    }
    Ok(text::parse(module.to_string()).unwrap())
}

fn build(body: impl FnOnce(Builder<'_, '_>)) -> Module {
    try_build(body).unwrap()
}

fn call(module: &Module, argument: u128) -> Datum {
    let args = [argument, 0, 0].map(Datum::Bits);
    Interpreter::new(module).call("f", &args).unwrap()
}

#[track_caller]
fn assert_has(module: &Module, parts: &[&str]) {
    let text = module.to_string();
    for part in parts {
        assert!(text.contains(part), "no `{part}` in:\n{text}");
    }
}

#[test]
fn calls_carry_conventions_attributes_and_landing_pads() {
    let module = build(|b| {
        let prototype = Prototype::new(Type::I64, &[Type::PTR])
            .convention(Convention::Fast)
            .attr(Attr::Cold);
        let callee = b.module().declare("callee", &prototype).unwrap();
        let personality = b.module().declare_variadic("personality", Type::I32, &[]).unwrap();
        b.set_personality(personality);
        let (pointer, pad) = (b.param(1), b.block("pad"));
        let progress = b.declare("progress", Type::I64);
        let first = b.invoke(callee, &[pointer], pad);
        b.set(progress, first);
        let site = CallSite::direct(callee)
            .param_attr(0, Attr::NonNull)
            .bundle("deopt", &[first]);
        let second = b.call_with(site.unwind_to(pad), &[pointer]);
        b.ret(second);

        b.switch_to(pad);
        let so_far = b.get(progress);
        let landed = b.landing_pad(&[callee.into()], true);
        let is_ours = b.is_caught_by(landed, callee.into());
        b.if_then(is_ours, |b| b.ret(so_far));
        b.set_branch_weights(&[1, 9]);
        b.resume(landed);
    });
    let call = r#"invoke fastcc i64 @callee(ptr nonnull %1) [ "deopt"(i64 %3) ]"#;
    assert_has(
        &module,
        &[
            call,
            "%progress = phi i64",
            "catch ptr @callee",
            "resume",
            r#"weights", i32 1, i32 9}"#,
        ],
    );
}

#[test]
fn a_tail_call_ends_its_block() {
    let module = build(|b| {
        let args = [0, 1, 2].map(|position| b.param(position));
        b.tail_call(b.function(), &args);
    });
    assert_has(&module, &["musttail call i64 @f("]);
}

#[test]
fn vectors_and_atomics_compute() {
    let module = build(|b| {
        let (x, one, seven) = (b.param(0), b.int(Type::I64, 1), b.int(Type::I64, 7));
        let all = b.splat(x, 4);
        let changed = b.insert_lane(all, seven, one);
        let picked = b.shuffle(changed, all, &[4, 1]);
        let lane = b.extract_lane(picked, one);
        let slot = b.slot(Type::I64);
        b.store_with(lane, slot, &AccessOptions::new().atomic(AtomicOrdering::Release));
        let before = b.atomic_rmw(RmwOp::Add, slot, x, AtomicOrdering::Monotonic);
        let failed = b.compare_exchange(
            slot,
            before,
            one,
            AtomicOrdering::AcquireRelease,
            AtomicOrdering::Acquire,
        );
        b.fence(AtomicOrdering::SequentiallyConsistent);
        let result = b.select(failed.succeeded, one, failed.old);
        b.ret(result);
    });
    assert_eq!(call(&module, 5), Datum::Bits(12));

    let module = build(|b| {
        let x = b.param(0);
        let all = b.splat(x, 4);
        let greatest = b.reduce(Reduction::UMax, all);
        b.ret(greatest);
    });
    assert_has(&module, &["call i64 @llvm.vector.reduce.umax.v4i64(<4 x i64>"]);
}

#[test]
fn a_jump_goes_to_a_block_address() {
    let module = build(|b| {
        let blocks = [b.block("zero"), b.block("other")];
        let [zero, other] = blocks.map(|block| b.block_address(block));
        let (x, nothing) = (b.param(0), b.int(Type::I64, 0));
        let is_zero = b.icmp(IntPredicate::Eq, x, nothing);
        let address = b.select(is_zero, zero, other);
        b.indirect_jump(address, &blocks);
        for (block, result) in blocks.into_iter().zip([10, 20]) {
            b.switch_to(block);
            let result = b.int(Type::I64, result);
            b.ret(result);
        }
    });
    assert_eq!([call(&module, 0), call(&module, 3)], [Datum::Bits(10), Datum::Bits(20)]);
}

#[test]
fn the_optimiser_uses_what_accesses_promise() {
    type Options = fn(Builder<'_, '_>) -> [AccessOptions; 2];
    let forwards = |options: Options| {
        let mut module = build(|b| {
            let [first, second] = options(b);
            let [x, p, q] = [0, 1, 2].map(|position| b.param(position));
            let zero = b.int(Type::I64, 0);
            b.store_with(x, p, &first);
            b.store_with(zero, q, &second);
            let loaded = b.load_with(Type::I64, p, &first);
            b.ret(loaded);
        });
        pipeline::o2(&target::X86_64).run(&mut module).unwrap();
        !module.to_string().contains("load")
    };
    assert!(!forwards(|_| [AccessOptions::new(), AccessOptions::new()]));
    assert!(forwards(|b| {
        let root = TagType::root(b.ctx(), "toy");
        ["int", "handle"].map(|name| AccessOptions::new().type_tag(root.child(b.ctx(), name).tag(b.ctx())))
    }));
    assert!(!forwards(|b| {
        let root = TagType::root(b.ctx(), "toy");
        [root.child(b.ctx(), "int"), root].map(|ty| AccessOptions::new().type_tag(ty.tag(b.ctx())))
    }));
    assert!(forwards(|b| {
        let int = TagType::root(b.ctx(), "toy").child(b.ctx(), "int");
        let pair = TagType::structure(b.ctx(), "pair", &[(0, int), (8, int)]);
        [0, 8].map(|offset| AccessOptions::new().type_tag(pair.field_tag(b.ctx(), offset, int)))
    }));
    assert!(forwards(|b| {
        let [input] = b.alias_scopes(["input"]);
        [
            AccessOptions::new().in_scope(input),
            AccessOptions::new().outside_scope(input),
        ]
    }));
}

#[test]
fn ranges_and_loop_hints_are_attached() {
    let module = build(|b| {
        let pointer = b.param(1);
        let each = b.begin_loop();
        b.hint_loop(each.header, &[LoopHint::Unroll(4), LoopHint::MustProgress]);
        let digit = b.load_with(Type::I64, pointer, &AccessOptions::new().range(0..=9));
        let any = b.load_with(Type::I8, pointer, &AccessOptions::new().range(0..=255));
        let is_odd = b.resize(any, Type::I1, false);
        b.break_unless(each, is_odd);
        b.if_then(is_odd, |b| b.jump(each.header));
        b.end_loop(each);
        b.ret(digit);
    });
    assert_has(&module, &["!{i64 0, i64 10}", r#"!{!"llvm.loop.unroll.count", i32 4}"#]);
    let text = module.to_string();
    assert_eq!(
        [text.matches("!range").count(), text.matches("!llvm.loop !").count()],
        [1, 2]
    );
}

#[test]
fn each_misuse_is_explained() {
    let explains = |misuse: fn(Builder<'_, '_>), reason: &str| {
        let built = try_build(|b| {
            misuse(b);
            if !b.is_terminated() {
                b.unreachable();
            }
        });
        let message = built.unwrap_err();
        assert!(message.contains(reason), "{message}");
    };
    explains(
        |b| {
            let x = b.param(0);
            b.intrinsic(Intrinsic::SAddWithOverflow, Type::I64, &[x, x]);
        },
        "it needs a type such as { i64, i1 } (i64, i64)",
    );
    explains(
        |b| {
            let other = b.module().declare_function("other", Type::I64, &[]).unwrap();
            b.tail_call(other, &[]);
        },
        "must have the type of its function",
    );
    explains(
        |b| {
            let (other, pad) = (
                b.module().declare_function("other", Type::VOID, &[]).unwrap(),
                b.block("pad"),
            );
            b.invoke(other, &[], pad);
            b.unreachable();
            b.switch_to(pad);
        },
        "has no landing pad",
    );
    explains(|b| b.set_branch_weights(&[1]), "no branch or switch");
    explains(
        |b| {
            let pointer = b.param(1);
            b.load_with(Type::I8, pointer, &AccessOptions::new().range(0..=256));
        },
        "0..=256 is no range of values of i8",
    );
    explains(|b| b.at(1, 1), "call `describe_function` first");
    explains(|b| b.leave_scope(), "no scope to leave");

    let unsuited = Prototype::new(Type::VOID, &[Type::I8]).param_attr(0, Attr::NonNull);
    let error = Module::new().declare("g", &unsuited).unwrap_err().to_string();
    assert!(error.contains("`nonnull` does not suit a value of type i8"), "{error}");
}

#[test]
fn a_described_variable_is_followed_through_its_phis() {
    let module = build(|b| {
        let unit = Unit::new(b.module(), "a.toy", "/src", Language::Rust, "toy");
        let ctx = b.ctx();
        let int = DebugType::basic(ctx, "int", 8, Encoding::Unsigned);
        let list = ForwardType::new(ctx, 24);
        let link = Fields::new()
            .field("head", 8, int)
            .field("tail", 16, DebugType::pointer(ctx, list.ty()));
        let list = list.tagged_union(
            ctx,
            "List",
            0,
            int,
            &[Variant::new("Nil", 0, Fields::new()), Variant::new("Cons", 1, link)],
        );
        let lists = DebugType::array(ctx, list, 2);
        let zero = ctx.zero(Type::I64);
        let counter = b.module().add_global("counter", zero).unwrap();
        unit.describe_global(b.module(), counter, "counter", 1, int).unwrap();

        b.describe_function(unit, &FunctionInfo::new("f", 2));
        let (x, pointer) = (b.param(0), b.param(1));
        b.describe_slot(pointer, &VariableInfo::new("lists", lists).parameter(0));
        b.enter_scope();
        let count = b.variable("count", zero);
        b.describe_variable(count, &VariableInfo::new("count", int));
        b.at(3, 5);
        let is_odd = b.resize(x, Type::I1, false);
        b.if_then(is_odd, |b| b.set(count, x));
        let result = b.get(count);
        b.leave_scope();
        b.ret(result);
    });
    let records = [
        "#dbg_declare(ptr %1",
        "#dbg_value(i64 0",
        "#dbg_value(i64 %0",
        "#dbg_value(i64 %count",
    ];
    assert_has(&module, &records);
    assert_has(
        &module,
        &[
            "Debug Info Version",
            "DW_TAG_variant_part",
            "DIGlobalVariable(name: \"counter\"",
        ],
    );
}

#[test]
fn the_verifier_reads_debug_information() {
    const SOUND: &str = r#"
        define void @f(i32 %x) !dbg !3 {
            #dbg_value(i32 %x, !4, !DIExpression(), !5)
          call void @g(), !dbg !6
          ret void
        }
        define void @g() !dbg !7 {
          ret void
        }
        !llvm.dbg.cu = !{!1}
        !llvm.module.flags = !{!0}
        !0 = !{i32 2, !"Debug Info Version", i32 3}
        !1 = distinct !DICompileUnit(language: DW_LANG_C11, file: !2, emissionKind: FullDebug)
        !2 = !DIFile(filename: "a.c", directory: "")
        !3 = distinct !DISubprogram(name: "f", file: !2, spFlags: DISPFlagDefinition, unit: !1)
        !4 = !DILocalVariable(name: "x", scope: !3, type: !8)
        !5 = !DILocation(line: 1, scope: !3)
        !6 = !DILocation(line: 2, scope: !3)
        !7 = distinct !DISubprogram(name: "g", file: !2, spFlags: DISPFlagDefinition, unit: !1)
        !8 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)"#;
    text::parse(SOUND).unwrap();
    let faults = [
        ("line: 2", "lime: 2", "has no field `lime`; the nearest is `line`"),
        (
            "line: 2, scope: !3",
            "line: 2, scope: !2",
            "has a `DIFile` as its `scope`",
        ),
        ("line: 2, scope: !3", "line: 2", "needs the field `scope`"),
        (
            "line: 2, scope: !3",
            "line: 2, scope: !7",
            "its location belongs to another function",
        ),
        ("line: 2", "line: \"2\"", "which must be a number"),
        ("scope: !3, type", "scope: !7, type", "belong to different functions"),
        ("type: !8", "type: !2", "which must be a type"),
        ("!DIBasicType", "!DIBasicTipe", "which must be a type"),
        ("DW_ATE_signed", "signed", "starts with `DW_ATE_`"),
        ("@g(), !dbg !6", "@g()", "this call needs a location"),
        ("@g() !dbg !7", "@g() !dbg !3", "another function has the same"),
        (
            "!llvm.dbg.cu = !{!1}",
            "!llvm.dbg.cu = !{!2}",
            "must be a `DICompileUnit`",
        ),
        ("!7 = distinct", "!7 =", "must be `distinct`"),
    ];
    for (right, wrong, reason) in faults {
        let message = text::parse(SOUND.replace(right, wrong)).unwrap_err().to_string();
        assert!(message.contains(reason), "{wrong}: {message}");
    }
}

#[test]
#[ignore = "needs clang and gdb"]
fn gdb_shows_each_kind_of_type() {
    let mut module = Module::new();
    let unit = Unit::new(&mut module, "a.toy", "/src", Language::C, "toy");
    let ctx = &module.ctx;
    let int = DebugType::basic(ctx, "int", 8, Encoding::Unsigned);
    let colour = DebugType::enumeration(ctx, "Colour", int, &[("Red", 0), ("Green", 1)]);
    let variants = [
        Variant::new(
            "Count",
            0,
            Fields::new().field("count", 8, DebugType::alias(ctx, "size", int)),
        ),
        Variant::new("Paint", 5, Fields::new().field("colour", 8, colour)),
        Variant::new("Other", None, Fields::new()),
    ];
    let values = DebugType::array(ctx, DebugType::tagged_union(ctx, "Value", 16, 0, int, &variants), 3);
    let words = [0, 42, 5, 1, 9, 9].map(|word| ctx.int(Type::I64, word));
    let words = ctx.aggregate(ctx.array_type(Type::I64, 6), &words);
    let global = module.add_global("toy.values", words).unwrap();
    unit.describe_global(&mut module, global, "values", 1, values).unwrap();

    let main = module.declare_function("main", Type::I64, &[]).unwrap();
    let mut b = FunctionBuilder::new(&mut module, main).unwrap();
    b.describe_function(unit, &FunctionInfo::new("main", 2));
    let seven = b.int(Type::I64, 7);
    let local = b.variable("local", seven);
    b.describe_variable(local, &VariableInfo::new("local", int));
    b.at(3, 1);
    b.ret(seven);
    b.finish().unwrap();

    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a.ll"), module.to_string()).unwrap();
    let run = |program, args: &[&str]| {
        let output = std::process::Command::new(program)
            .args(args)
            .current_dir(&folder)
            .output()
            .unwrap();
        String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
    };
    let compiled = run("clang-22", &["-g", "a.ll", "-o", "a"]);
    let commands = [
        "break a.toy:3",
        "run",
        "info locals",
        "print values[0]",
        "print values[1]",
        "print values[2]",
    ];
    let mut args = vec!["-batch", "-nx", "a"];
    args.extend(commands.into_iter().flat_map(|command| ["-ex", command]));
    let session = run("gdb", &args);
    for wanted in [
        "local = 7",
        "Count = {count = 42}}",
        "Paint = {colour = Green}}",
        "Other = {",
    ] {
        assert!(session.contains(wanted), "no `{wanted}` in:\n{compiled}{session}");
    }
}
