use swpp_midend::interp::{Datum, Interpreter};
use swpp_midend::text::{self, Dialect};

fn written(source: &str, version: u32) -> Result<String, String> {
    let mut out = Vec::new();
    match text::write_as(&text::parse(source).unwrap(), Dialect::llvm(version).unwrap(), &mut out) {
        Ok(()) => Ok(String::from_utf8(out).unwrap()),
        Err(error) if out.is_empty() => Err(error.to_string()),
        Err(error) => panic!("{error}, after some text"),
    }
}

const PROMISES: &str = "
define range(i8 0, 9) i8 @f(ptr captures(none) %p, i8 %x) memory(argmem: read) {
  %slot = alloca <2 x i8>
  call void @llvm.lifetime.start.p0(ptr %slot)
  store <2 x i8> splat (i8 1), ptr %slot
  %q = getelementptr inbounds nuw i8, ptr %p, i64 1
  %y = or disjoint i8 %x, 1
  %c = icmp samesign ult i8 %x, %y
  ret i8 %y
}
declare void @llvm.lifetime.start.p0(ptr)";

#[test]
fn each_spelling_appears_with_its_version() {
    let firsts = [
        ("memory(", 16),
        ("disjoint", 18),
        ("range(", 19),
        ("nuw", 19),
        ("splat", 19),
        ("samesign", 20),
        ("captures(", 21),
        ("start.p0(ptr", 22),
    ];
    for version in 15..=22 {
        let text = written(PROMISES, version).unwrap();
        for (word, first) in firsts {
            assert_eq!(text.contains(word), version >= first, "{word} for {version}: {text}");
        }
        text::parse(&text).unwrap();
    }
    let oldest = written(PROMISES, 15).unwrap();
    for word in [
        "argmemonly readonly",
        "ptr nocapture %p",
        "<i8 1, i8 1>",
        "(i64 -1, ptr %slot)",
        "inbounds",
    ] {
        assert!(oldest.contains(word), "{word}: {oldest}");
    }
}

#[test]
fn expansions_compute_the_same() {
    let run = |source: &str, args: [u8; 2]| {
        let module = text::parse(source).unwrap();
        Interpreter::new(&module)
            .call("f", &args.map(|arg| Datum::Bits(arg.into())))
            .unwrap()
    };
    let atomic = |op| {
        format!(
            "define i16 @f(i8 %a, i8 %b) {{
              %p = alloca i16
              store i8 %a, ptr %p
              %old = atomicrmw {op} ptr %p, i8 %b seq_cst
              %high = getelementptr i8, ptr %p, i64 1
              store i8 %old, ptr %high
              %both = load i16, ptr %p
              ret i16 %both
            }}"
        )
    };
    let compare = |op| {
        format!(
            "declare i2 @llvm.{op}.i2.i8(i8, i8)
            define i2 @f(i8 %a, i8 %b) {{\n %c = call i2 @llvm.{op}.i2.i8(i8 %a, i8 %b)\n ret i2 %c\n}}"
        )
    };
    type Update = fn(u8, u8) -> u8;
    let updates: [(&str, Update); 4] = [
        ("uinc_wrap", |old, x| if old >= x { 0 } else { old + 1 }),
        ("udec_wrap", |old, x| if old == 0 || old > x { x } else { old - 1 }),
        ("usub_cond", |old, x| old.checked_sub(x).unwrap_or(old)),
        ("usub_sat", u8::saturating_sub),
    ];
    let pairs = || [0, 1, 2, 255].into_iter().flat_map(|a| [0, 1, 2, 255].map(|b| [a, b]));
    for (op, update) in updates {
        let older = written(&atomic(op), 15).unwrap();
        assert!(!older.contains("atomicrmw"), "{older}");
        for [old, x] in pairs() {
            let wanted = u16::from_le_bytes([update(old, x), old]);
            assert_eq!(run(&older, [old, x]), Datum::Bits(wanted.into()), "{op} {old} {x}");
        }
    }
    for source in ["scmp", "ucmp"].map(compare) {
        let older = written(&source, 18).unwrap();
        assert!(!older.contains("cmp.i2"), "{older}");
        for args in pairs() {
            assert_eq!(run(&older, args), run(&source, args), "{args:?}: {older}");
        }
    }
}

#[test]
fn wide_integers_stay_where_they_were() {
    let source = r#"target triple = "x86_64-unknown-linux-gnu"
        @g = global [2 x {i8, i128}] [{i8, i128} {i8 1, i128 2}, {i8, i128} {i8 3, i128 4}]
        define i128 @f() {
          %slot = alloca {i8, i128}
          %second = getelementptr {i8, i128}, ptr @g, i64 1
          %pair = load {i8, i128}, ptr %second
          store {i8, i128} %pair, ptr %slot
          %field = getelementptr {i8, i128}, ptr %slot, i64 0, i32 1
          %x = load i128, ptr %field
          ret i128 %x
        }"#;
    let older = text::parse(written(source, 17).unwrap()).unwrap();
    assert!(!older.ctx.layout().as_str().contains("i128"));
    assert_eq!(Interpreter::new(&older).call("f", &[]).unwrap(), Datum::Bits(4));
    assert!(written(source, 18).unwrap().contains("alloca { i8, i128 }"));
}

#[test]
fn what_cannot_be_said_is_named() {
    let counter = "declare i64 @llvm.readsteadycounter()\ndefine i64 @f() {\n %t = call i64 @llvm.readsteadycounter()\n ret i64 %t\n}";
    assert_eq!(
        written(counter, 18).unwrap_err(),
        "@f: LLVM 18 cannot express a call of `llvm.readsteadycounter`, which needs LLVM 19"
    );
    assert!(written(counter, 19).is_ok());
    assert!(
        written("declare preserve_nonecc void @g()", 16)
            .unwrap_err()
            .contains("`preserve_nonecc`")
    );
    assert!(
        written("declare void @g(target(\"a\"))", 15)
            .unwrap_err()
            .contains("target(\"a\")")
    );
}

#[test]
fn debug_records_become_calls() {
    let source = r#"
        define void @f(i32 %x) !dbg !3 {
            #dbg_value(i32 %x, !4, !DIExpression(), !5)
            #dbg_value(ptr getelementptr nuw (i8, ptr @f, i64 1), !4, !DIExpression(), !5)
          ret void, !dbg !5
        }
        !llvm.dbg.cu = !{!1}
        !llvm.module.flags = !{!0}
        !0 = !{i32 2, !"Debug Info Version", i32 3}
        !1 = distinct !DICompileUnit(language: DW_LANG_C11, file: !2, emissionKind: FullDebug)
        !2 = !DIFile(filename: "a.c", directory: "")
        !3 = distinct !DISubprogram(name: "f", file: !2, spFlags: DISPFlagDefinition, unit: !1, keyInstructions: true)
        !4 = !DILocalVariable(name: "x", scope: !3)
        !5 = !DILocation(line: 1, scope: !3, atomGroup: 1, atomRank: 1)"#;
    let older = written(source, 16).unwrap();
    assert!(
        older.contains("call void @llvm.dbg.value(metadata i32 %x, metadata !1, metadata !DIExpression()), !dbg !2")
    );
    assert!(
        !older.contains("nuw") && !older.contains("atom") && !older.contains("keyInstructions"),
        "{older}"
    );
    assert!(text::parse(&older).unwrap().function("f").unwrap().has_debug_records());
    assert!(
        written(source, 19)
            .unwrap()
            .contains("#dbg_value(i32 %x, !1, !DIExpression(), !2)")
    );
}
