//! What object files hold, and what is refused.

use object::read::elf::ElfFile64;
use object::{Endianness, Object, ObjectSection, ObjectSymbol};
use swpp_midend::native::{NativeError, NativeOptions, emit_object};

use crate::{module, options};

#[test]
fn objects_are_for_the_machine_that_is_asked_for() {
    let module = module(
        "target triple = \"x86_64-unknown-linux-gnu\" | @n = thread_local global i32 1 | define i32 @get() { | %x = load i32, ptr @n | ret i32 %x | }",
    );
    for (triple, machine) in [(None, 62), (Some("aarch64-unknown-linux-gnu"), 183)] {
        let object = emit_object(&module, &options(true, triple)).unwrap();
        assert_eq!((&object[..4], object[18]), (&b"\x7fELF"[..], machine));
    }
    assert!(matches!(
        emit_object(&module, &options(true, Some("nvptx64"))),
        Err(NativeError::Module(_))
    ));
}

#[test]
fn errors_name_the_instruction() {
    let cases = [
        (
            "%r = fpext float 1.0 to ppc_fp128",
            "`%r = fpext` (instruction 1 of %entry): native code cannot have the type `ppc_fp128`",
        ),
        ("call ghccc void null()", "the calling convention `ghccc`"),
        ("call void null(ptr nest null)", "or one of Swift's"),
        (
            "call void null(<8 x i1> zeroinitializer)",
            "a `<8 x i1>` as an argument or a result",
        ),
        ("%r = call i32 @llvm.x86.xbegin()", "a call to @llvm.x86.xbegin"),
        (
            "%r = call i32 @llvm.x86.sse2.packsswb.128(i32 %n, i32 %n)",
            "a call to @llvm.x86.sse2.packsswb.128",
        ),
        (
            "%r = call <1 x i64> @llvm.x86.ssse3.pshuf.b(<1 x i64> poison, <1 x i64> poison)",
            "a call to @llvm.x86.ssse3.pshuf.b",
        ),
        (
            "call void asm \"nop\", \"\"()",
            "`call` (instruction 1 of %entry): native code cannot have inline assembly",
        ),
    ];
    for (inst, expected) in cases {
        let module = module(&format!("define void @f(i32 %n) {{ | entry: | {inst} | ret void | }}"));
        let message = emit_object(&module, &NativeOptions::default()).unwrap_err().to_string();
        assert!(
            message.starts_with("in @f, at ") && message.ends_with(expected),
            "{message}"
        );
    }
}

#[test]
fn triples_may_have_versions() {
    let module =
        module("@n = global i32 1 | declare void @g(ptr) | define void @f() { | call void @g(ptr @n) | ret void | }");
    let emit = |triple| emit_object(&module, &options(true, Some(triple)));
    for (triple, magic) in [
        ("aarch64-unknown-linux-android21", &b"\x7fELF"[..]),
        ("x86_64-unknown-freebsd14.1", b"\x7fELF"),
        ("x86_64-pc-windows-msvc19.33.0", b"\x64\x86"),
        ("arm64-apple-macosx14.0.0", b"\xcf\xfa\xed\xfe"),
        ("x86_64-apple-macosx10.15", b"\xcf\xfa\xed\xfe"),
    ] {
        assert!(emit(triple).unwrap().starts_with(magic), "{triple}");
    }
    for triple in [
        "aarch64_be-unknown-linux-gnu",
        "x86_64-unknown-linux-gnux32",
        "arm64_32-apple-watchos",
    ] {
        assert!(matches!(emit(triple), Err(NativeError::Module(_))), "{triple}");
    }
}

#[test]
fn wide_vectors_are_refused_only_where_llvm_would_use_avx() {
    let emit = |linkage: &str, features: &str| {
        let text =
            format!("define {linkage} void @f(<4 x double> %v) \"target-features\"=\"{features}\" {{ | ret void | }}");
        emit_object(&module(&text), &options(true, Some("x86_64-unknown-linux-gnu")))
    };
    assert!(emit("", "+avx").is_err());
    assert!(emit("", "+sse2").is_ok());
    assert!(emit("internal", "+avx").is_ok());
}

const WITH_LINES: &str = r#"
    define void @f() !dbg !2 { | call void asm "", ""(), !dbg !3 | store i8 0, ptr @v, !dbg !3 | ret void, !dbg !3 | }
    @v = global i8 1
    !llvm.dbg.cu = !{!0}
    !llvm.module.flags = !{!4}
    !0 = distinct !DICompileUnit(language: DW_LANG_C99, file: !1, emissionKind: FullDebug)
    !1 = !DIFile(filename: "main.c", directory: "/src")
    !2 = distinct !DISubprogram(name: "f", scope: !1, file: !1, line: 3, type: !DISubroutineType(types: !{null}), spFlags: DISPFlagDefinition, unit: !0)
    !3 = !DILocation(line: 12, column: 5, scope: !2)
    !4 = !{i32 2, !"Debug Info Version", i32 3}"#;

#[test]
fn a_refusal_gives_the_source_line() {
    let module = module(&WITH_LINES.replace(r#"asm """#, r#"asm "nop""#));
    let message = emit_object(&module, &NativeOptions::default()).unwrap_err().to_string();
    assert!(message.starts_with("in @f, at main.c:12:5, `call`"), "{message}");
}

fn elf(text: &str) -> Vec<u8> {
    emit_object(&module(text), &options(true, Some("x86_64-unknown-linux-gnu"))).unwrap()
}

#[test]
fn objects_have_unwind_and_line_tables() {
    let bytes = elf(WITH_LINES);
    let file = ElfFile64::<Endianness>::parse(&*bytes).unwrap();
    assert!(file.section_by_name(".eh_frame").is_some());
    let lines = file.section_by_name(".debug_line").unwrap().data().unwrap();
    assert!(lines.windows(6).any(|window| window == b"main.c"));
}

#[test]
fn symbols_keep_their_sections_and_linkage() {
    let bytes = elf(r#"
        $shared = comdat any
        @empty = global [0 x i64] zeroinitializer, section "table", align 8
        @five = global i64 5, section "table", align 8
        @zero = global i64 0, section "table", align 8
        @merged = common global [100 x i32] zeroinitializer, align 16
        @other = alias i8, getelementptr (i8, ptr @five, i64 4)
        define weak hidden void @helper() section "hot" { | ret void | }
        define protected void @guarded() section "hot" align 256 { | ret void | }
        define linkonce_odr void @shared() comdat { | ret void | }
        define tailcc void @looping() { | ret void | }"#);
    let file = ElfFile64::<Endianness>::parse(&*bytes).unwrap();
    let symbol = |name| file.symbol_by_name(name).unwrap();
    let table = file.section_by_name("table").unwrap();
    assert_eq!(table.data().unwrap(), 5u128.to_le_bytes());
    assert!(symbol("merged").is_common() && symbol("merged").size() == 400);
    assert_eq!(
        (symbol("other").section_index(), symbol("other").address()),
        (Some(table.index()), 4)
    );
    assert!(symbol("helper").is_weak());
    assert_eq!(symbol("helper").elf_symbol().st_visibility(), object::elf::STV_HIDDEN);
    assert_eq!(
        symbol("guarded").elf_symbol().st_visibility(),
        object::elf::STV_PROTECTED
    );
    assert_eq!(
        (
            symbol("guarded").address(),
            file.section_by_name("hot").unwrap().align()
        ),
        (256, 256)
    );
    assert_eq!(file.comdats().count(), 1);
    assert!(file.symbol_by_name("looping").is_none() && symbol("looping.tailcc").is_global());
}
