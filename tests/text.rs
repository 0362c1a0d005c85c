//! Reading LLVM's text, the stored form, and pictures.

use swpp_midend::binary::{self, LoadError};
use swpp_midend::dot;
use swpp_midend::ir::{Module, Op};
use swpp_midend::text::{MAX_NESTING, parse, print};

const EVERYTHING: &str = include_str!("data/everything.ll");

const STORED: [&[u8]; binary::VERSION as usize] = [
    include_bytes!("data/everything.v1.bin"),
    include_bytes!("data/everything.v2.bin"),
];

fn read(text: &str) -> Module {
    parse(text).unwrap_or_else(|error| panic!("{error}\n{}", error.source_line))
}

/// The text as it is printed, which must be a fixed point and must survive being stored.
fn reprint(text: &str) -> String {
    let module = read(text);
    let printed = print(&module);
    assert_eq!(print(&read(&printed)), printed);
    assert_eq!(print(&binary::load(&binary::save(&module)).unwrap()), printed);
    printed
}

#[track_caller]
fn assert_reads_as(text: &str, pieces: &[&str]) -> String {
    let printed = reprint(text);
    let mut rest = &*printed;
    for piece in pieces {
        rest = rest
            .split_once(piece)
            .unwrap_or_else(|| panic!("no `{piece}` in its place in\n{printed}"))
            .1;
    }
    printed
}

fn function(body: &str) -> String {
    format!("@g = global [8 x i32] zeroinitializer\ndefine void @f(ptr %p, i64 %i) {{\n{body}\n  ret void\n}}\n")
}

#[test]
fn every_construct_comes_through() {
    assert_reads_as(
        EVERYTHING,
        &[
            r#"c"a\22\FF\00", section ".rodata.x", partition "p", comdat($other)"#,
            "i200 -170141183460469231731687303715884105729",
            "float 0x7FF4000000000000",
            "x86_fp80 0xK3FFF8000000000000000, fp128 0xL00000000000000013FFF000000000000",
            "getelementptr inbounds (i8, ptr @shared, i64 12)",
            "blockaddress(@jumps, %far), ptr dso_local_equivalent @jumps",
            "#dbg_value(!DIArgList(i32 1, ptr %1)",
            r#"load atomic volatile i32, ptr %p syncscope("singlethread") acquire, align 4, !tbaa"#,
            r#"[ "deopt"(i32 %v) ]"#,
            "%twice = shl i32 %defined.later, 1",
            "phi i32 [ 0, %entry ], [ 0, %entry ], [ %twice, %late ], [ 3, %far ], [ %again, %join ]",
            "catchswitch within none [label %handler] unwind label %clean",
            "spFlags: DISPFlagDefinition | DISPFlagOptimized",
        ],
    );
}

#[test]
fn line_endings_marks_and_comments_change_nothing() {
    let expected = reprint(EVERYTHING);
    for variant in [
        EVERYTHING.replace('\n', "\r\n"),
        format!("\u{feff}{EVERYTHING}"),
        EVERYTHING.replace('\n', " ; } \" é\n"),
        EVERYTHING.replace("\n}", " /* } */\t}"),
        EVERYTHING.split_once('\n').unwrap().1.replace('\n', " "),
    ] {
        assert_eq!(reprint(&variant), expected);
    }
}

/// Instructions that are spelt alike but for their names, and must not be taken for each other.
const LOOKALIKES: &str = include_str!("data/lookalikes.ll");

#[test]
fn an_instruction_means_the_same_however_often_its_like_has_come() {
    // With a comment of its own in each line, no two instructions are spelt alike.
    let lines = LOOKALIKES.lines().enumerate();
    let unique: String = lines
        .map(|(number, line)| format!("{} ; {number}\n", line.replace(", !", ",!")))
        .collect();
    let printed = assert_reads_as(
        LOOKALIKES,
        &[
            "sub i64 %i, %j",
            "load i64, ptr %s",
            "align 2",
            "!a !0, !b !1",
            "mov %0",
        ],
    );
    assert_eq!(printed, reprint(&unique));
    assert!(!printed.contains("hidden"));
}

#[test]
fn an_instruction_is_refused_however_often_its_like_has_come() {
    for (right, wrong, message) in [
        (
            "sub i64 %j, %i",
            "sub i64 %j, %p",
            "`%p` has type `ptr`, but is used as `i64`",
        ),
        ("sub i64 %j, %i", "sub i64 %j, %none", "`%none` is not defined"),
        (
            "sub i64 %j, %i",
            "sub i64 %j, %entry",
            "`%entry` has type `label`, but is used as `i64`",
        ),
        (
            "ptr @h, ptr @g",
            "ptr @far, ptr @g",
            "this is not a value of type `ptr`",
        ),
        ("ptr @h, ptr @g", "ptr @none, ptr @g", "`@none` is not defined"),
        (
            "label %use, label %done",
            "label %use, label %i",
            "`%i` has type `i64`, but is used as `label`",
        ),
        (
            "!0 =",
            "define i8 @narrow(i64 %j) {\n  ret i64 %j\n}\n!0 =",
            "this function returns `i8`",
        ),
    ] {
        let error = parse(LOOKALIKES.replace(right, wrong)).unwrap_err();
        assert_eq!(error.message, message);
    }
}

#[test]
fn names_that_differ_in_any_byte_are_different() {
    let mut names = Vec::new();
    for len in 1..20 {
        names.push("a".repeat(len));
        names.extend((0..len).map(|at| format!("{}b{}", "a".repeat(at), "a".repeat(len - at - 1))));
    }
    let definitions = names
        .iter()
        .enumerate()
        .map(|(number, name)| format!("  %{name} = add i64 %i, {number}\n"));
    let uses = names
        .iter()
        .map(|name| format!("  store i64 %{name}, ptr %p, align 8\n"));
    let body: String = definitions.chain(uses).collect();
    assert!(reprint(&function(&body)).contains(&body));
}

#[test]
fn tables_of_integers_are_checked_throughout() {
    let table = |members: &str| format!("@t = global [4 x i16] [{members}]\n");
    assert_reads_as(
        &table("i16 1, i16 -2, i16 ptrtoint (ptr @t to i16), i16  65535"),
        &["[i16 1, i16 -2, i16 ptrtoint (ptr @t to i16), i16 -1]"],
    );
    for (members, message) in [
        ("i16 1, i16 2, i32 3, i16 4", "expected the type `i16`"),
        ("i16 1, i16 2, i160 3, i16 4", "expected the type `i16`"),
        ("i16 1, i16 2, i16 3.5, i16 4", "this is not a value of type `i16`"),
        ("i16 1, i16 2, i16 3", "a `[4 x i16]` has 4 members"),
        ("i16 1, i16 2, i16 3, i16 4, i16 5", "a `[4 x i16]` has 4 members"),
    ] {
        assert_eq!(parse(table(members)).unwrap_err().message, message);
    }
}

#[test]
fn addresses_become_steps_in_order() {
    let body = "%a = getelementptr inbounds { i8, [4 x i16] }, ptr %p, i64 %i, i32 1, i64 3
                %b = getelementptr { i8, [4 x i16] }, ptr %a, i32 -1, i32 1, i64 %i
                %c = getelementptr [2 x i8], ptr %b, i64 0, i64 0
                %d = getelementptr [8589934592 x i8], ptr %c, i64 %i
                %e = getelementptr [3 x <vscale x 1 x i16>], ptr %d, i64 1";
    assert_reads_as(
        &function(body),
        &[
            "%1 = getelementptr inbounds [10 x i8], ptr %p, i64 %i",
            "%a = getelementptr inbounds i8, ptr %1, i64 8",
            "%2 = getelementptr i8, ptr %a, i64 -8",
            "%b = getelementptr [2 x i8], ptr %2, i64 %i",
            "%c = getelementptr i8, ptr %b, i64 0",
            "%d = getelementptr [8589934592 x i8], ptr %c, i64 %i",
            "%e = getelementptr [6 x <vscale x 1 x i8>], ptr %d, i64 1",
        ],
    );
}

#[test]
fn offsets_follow_the_layout_that_llvm_will_use() {
    let body = function("%a = getelementptr { i8, i128 }, ptr %p, i64 0, i32 1");
    let triple = "target triple = \"x86_64-pc-linux-gnu\"";
    assert_reads_as(&body, &["ptr %p, i64 4"]);
    assert_reads_as(&format!("{body}{triple}"), &["ptr %p, i64 16"]);
    let old = "target datalayout = \"e-m:e-i64:64-f80:128-n8:16:32:64-S128\"";
    assert_reads_as(
        &format!("{body}{triple}\n{old}"),
        &["e-m:e-i64:64-f80:128", "ptr %p, i64 8"],
    );
}

#[test]
fn typed_pointers_are_read_as_opaque_ones() {
    let text = "%list = type { %list*, void (%tree, [2 x %list]*)*, i32 addrspace(3)* }
                %tree = type { %list, ptr addrspace(1) }
                %callback = type i32 (%tree*)
                @t = external global %tree
                @p = global i8* bitcast (%tree* @t to i8*)
                declare %callback* @get(%callback**)";
    let printed = assert_reads_as(text, &["@p = global ptr @t", "declare ptr @get(ptr)"]);
    assert!(
        printed.contains("%list = type { ptr, ptr, ptr addrspace(3) }"),
        "{printed}"
    );
}

#[test]
fn old_attributes_become_memory_effects() {
    let text = "declare void @f(i8* nocapture readonly) readonly #0\nattributes #0 = { argmemonly nounwind }";
    assert_reads_as(text, &["readonly captures(none)", "nounwind memory(argmem: read)"]);
}

const OLD_INTRINSICS: &str = "
    declare void @llvm.lifetime.start.p0i8(i64, i8*)
    declare void @llvm.lifetime.start.i64(i64)
    declare void @llvm.lifetime.end.p0i8(i64, i8*)
    declare void @llvm.memset.p0i8.i64(i8*, i8, i64, i32, i1)
    declare void @llvm.memset.p0i32.i64(i32*, i8, i64, i1)";

#[test]
fn old_intrinsics_get_their_new_names_and_arguments() {
    let body = "%slot = alloca i32
                %bytes = bitcast i32* %slot to i8*
                call void @llvm.lifetime.start.p0i8(i64 4, i8* %bytes)
                call void @llvm.memset.p0i8.i64(i8* %bytes, i8 0, i64 4, i32 4, i1 false)
                call void @llvm.memset.p0i32.i64(i32* %slot, i8 1, i64 4, i1 false)
                %n = call i64 @llvm.ctlz.i64(i64 %i)";
    assert_reads_as(
        &(function(body) + OLD_INTRINSICS),
        &[
            "@llvm.lifetime.start.p0(ptr %slot)",
            "@llvm.memset.p0.i64(ptr align 4 %bytes, i8 0, i64 4, i1 false)",
            "@llvm.memset.p0.i64(ptr %slot, i8 1, i64 4, i1 false)",
            "@llvm.ctlz.i64(i64 %i, i1 false)",
        ],
    );
}

#[test]
fn old_lifetime_markers_go_together_when_one_has_no_slot() {
    let body = "%slot = alloca i32
                %either = select i1 true, i32* %slot, i32* %slot
                call void @llvm.lifetime.start.p0i8(i64 4, i8* %either)
                call void @llvm.lifetime.end.p0i8(i64 4, i8* %slot)";
    assert!(!reprint(&(function(body) + OLD_INTRINSICS)).contains("call void"));
}

#[test]
fn old_coroutine_ends_lose_their_result() {
    for (param, argument) in [("", ""), (", token", ", token none")] {
        let body = format!(
            "%unused = call i1 @llvm.coro.end(ptr null, i1 false{argument})
             %resumed = call i1 @llvm.coro.end(ptr %p, i1 true{argument}) [ \"tag\"(i64 %i) ]
             store i1 %resumed, ptr %p"
        );
        assert_reads_as(
            &format!("{}declare i1 @llvm.coro.end(ptr, i1{param})", function(&body)),
            &[
                "call void @llvm.coro.end(ptr null, i1 false, token none)\n  call void @llvm.coro.end(",
                "ptr %p, i1 true, token none) [ \"tag\"(i64 %i) ]",
                "%1 = call i1 @llvm.coro.is_in_ramp()",
                "%2 = xor i1 %1, true",
                "store i1 %2",
                "declare void @llvm.coro.end(ptr, i1, token)",
            ],
        );
    }
}

#[test]
fn debug_calls_become_records() {
    let old = EVERYTHING
        .replace(
            "#dbg_declare(ptr %1, !5, !DIExpression(), !6)",
            "call void @llvm.dbg.declare(metadata i32* %1, metadata !5, metadata !DIExpression()) #9, !dbg !6",
        )
        .replace(
            "#dbg_label(!7, !6)",
            "tail call void @llvm.dbg.label(metadata !7), !dbg !6",
        );
    assert_ne!(old, EVERYTHING);
    assert_eq!(
        reprint(&(old + "declare void @llvm.dbg.declare(metadata, metadata, metadata)")),
        reprint(EVERYTHING)
    );
}

#[test]
fn a_unit_keeps_only_its_own_imports() {
    let text = r#"!llvm.dbg.cu = !{!0}
        !0 = distinct !DICompileUnit(file: !DIFile(filename: "a", directory: ""), imports: !{!1, !2, !3})
        !1 = !DIImportedEntity(tag: DW_TAG_imported_module, name: "in_function", scope: !4)
        !2 = !DIImportedEntity(tag: DW_TAG_imported_module, name: "in_unit", scope: !0)
        !3 = !DIImportedEntity(tag: DW_TAG_imported_module, name: "in_block", scope: !DILexicalBlock(scope: !4))
        !4 = distinct !DISubprogram(unit: !0)"#;
    let printed = assert_reads_as(text, &[r#"name: "in_unit", scope: !0)"#]);
    assert_eq!(printed.matches("DIImportedEntity").count(), 1);
}

#[test]
fn renamed_debug_constants_get_their_new_names() {
    let text = "!n = !{!0}\n!0 = !DISubroutineType(cc: DW_CC_LLVM_OpenCLKernel, types: null)";
    assert_reads_as(text, &["cc: DW_CC_LLVM_DeviceKernel"]);
}

#[test]
fn dropped_expressions_are_folded_or_become_instructions() {
    let body = "store i64 zext (i8 mul (i8 3, i8 -1) to i64), ptr %p
                switch i64 %i, label %next [ i64 0, label %next ]
              next:
                %x = phi i64 [ add (i64 and (i64 ptrtoint (ptr @g to i64), i64 7), i64 1), %0 ],
                             [ add (i64 and (i64 ptrtoint (ptr @g to i64), i64 7), i64 1), %0 ]
                store { i1 } { i1 icmp ult (ptr @g, ptr @f) }, ptr %p";
    assert_reads_as(
        &function(body),
        &[
            "store i64 253",
            "%1 = and i64 ptrtoint (ptr @g to i64), 7",
            "%2 = add i64 %1, 1",
            "phi i64 [ %2, %0 ], [ %2, %0 ]",
            "%3 = icmp ult ptr @g, @f",
            "insertvalue { i1 } poison, i1 %3, 0",
        ],
    );
}

#[test]
fn equal_tuples_are_one_node() {
    let text = function("store i8 0, ptr %p, !tbaa !0\nstore i8 1, ptr %p, !tbaa !3")
        + r#"!0 = !{!1, !1, i64 0} !1 = !{!"char", !2, i64 0} !2 = !{!"root"}
             !3 = !{!4, !4, i64 0} !4 = !{!"char", !5, i64 0} !5 = !{!"root"}"#;
    let module = read(&text);
    let body = module.function("f").unwrap();
    let tags: Vec<_> = body
        .all_insts()
        .filter(|&inst| matches!(body.op(inst), Op::Store(_)))
        .map(|inst| body.metadata(inst))
        .collect();
    assert_eq!(tags[0], tags[1]);
}

/// In each text, `«` stands where the error must be.
#[test]
fn errors_name_their_place() {
    let in_body = [
        ("%x = add i32 «%i, 1", "`%i` has type `i64`, but is used as `i32`"),
        ("%x = add i32 «%nothing, 1", "`%nothing` is not defined"),
        ("%x = «ad i32 1, 1", "expected an instruction, found `ad`"),
        ("«%p = add i32 1, 1", "`%p` is defined twice"),
        ("«%x = store i8 0, ptr %p", "no result"),
        ("%5 = add i32 1, 1\n«%4 = add i32 1, 1", "must be `%6` or higher"),
        ("%\"é\" = load i32, ptr %p, align «3", "power of two"),
        ("%x = fadd float 1.0, «0.1", "not a value of type `float`"),
        ("call void «@absent()", "`@absent` is not defined"),
        ("store i8 0, ptr %p, !tbaa «!4", "`!4` is not defined"),
        ("br label «%nowhere\nb:", "`%nowhere` is not defined"),
        ("store i8 0, ptr %p\n«b:", "expected a terminator"),
        ("br label %b\nb:\n«%x = phi i8 [ 0, %b ]", "one entry for each edge"),
        (
            "%x = getelementptr { i8 }, ptr %p, i64 0, «i32 1",
            "not the number of a field",
        ),
        (
            "%x = getelementptr { i8, i8 }, ptr %p, i64 0, «<2 x i32> <i32 0, i32 1>",
            "not the number of a field",
        ),
        ("ret «i8 0\nb:", "returns `void`"),
        ("store ptr blockaddress(@f, «%b), ptr %p", "no block `%b`"),
        // These are the verifier's.
        ("«%x = add i64 %y, 1\n%y = add i64 %i, 1", "dominate"),
        ("store i8 0, ptr %p\n«%x = zext i64 %i to i8", "zext"),
    ];
    let at_top = [
        ("«int main() {}", "expected a definition or declaration, found `int`"),
        ("@a = global i8 0\n«@a = global i8 0", "`@a` is defined twice"),
        ("@a = global «%absent zeroinitializer", "`%absent` is not defined"),
        ("@a = global [2 x i8] «[i8 1]", "has 2 members"),
        ("@a = global i8 0, «code_model \"huge\"", "a code model is"),
        ("@a = global i8 0, «comdat", "`$a` is not defined"),
        (
            "@a = global i64 «mul (i64 ptrtoint (ptr @a to i64), i64 3)",
            "cannot be folded",
        ),
        ("define void @f() «{\n  ret void", "never closed"),
        ("@a = global i8 0 «// C's comment", "a comment starts with `;`"),
        ("source_filename = «\"a", "no closing quote"),
        ("target datalayout = «\"e-q\"", "data layout"),
        ("attributes #0 = { «quick }", "expected an attribute"),
        ("%t = type { «%t }", "contains itself"),
    ];
    let cases = in_body.map(|(body, message)| (function(body), message));
    for (marked, message) in cases
        .into_iter()
        .chain(at_top.map(|(text, message)| (text.to_owned(), message)))
    {
        let (line, source) = marked.lines().enumerate().find(|line| line.1.contains('«')).unwrap();
        let column = source.chars().position(|character| character == '«').unwrap();
        let error = parse(marked.replace('«', "").replace('\n', "\r\n")).expect_err(&marked);
        assert!(error.message.contains(message), "{error}\n{marked}");
        assert_eq!((error.line, error.column), (line + 1, column + 1), "{error}\n{marked}");
        assert_eq!(error.source_line, source.replace('«', ""));
    }
}

#[test]
fn other_kinds_of_file_are_named() {
    assert!(parse(b"BC\xc0\xde\x35\x14").unwrap_err().message.contains("llvm-dis"));
    assert!(parse(b"\xff\xfe;\0").unwrap_err().message.contains("UTF-8"));
}

#[test]
fn nesting_is_limited() {
    let nested = |depth: usize| {
        let wrap = |open: &str, inner: &str, close: &str| open.repeat(depth) + inner + &close.repeat(depth);
        let chain = (0..depth).map(|n| format!("%t{} = type {{ %t{n} }}\n", n + 1));
        [
            format!("@g = external global {}", wrap("[1 x ", "i8", "]")),
            format!(
                "@g = global i64 {}",
                wrap("add (i64 ", "ptrtoint (ptr @g to i64)", ", i64 1)")
            ),
            format!("!n = !{{!0}}\n!0 = {}", wrap("!{", "", "}")),
            format!("%t0 = type i8\n{}", chain.clone().collect::<String>()),
            format!("%t0 = type i8\n{}", chain.rev().collect::<String>()),
        ]
    };
    for text in nested(MAX_NESTING as usize - 2) {
        reprint(&text);
    }
    for text in nested(20_000) {
        assert!(parse(text).unwrap_err().message.contains("limit of 256"));
    }
}

#[test]
fn long_chains_of_numbered_metadata_are_not_nesting() {
    let chain: String = (0..50_000).map(|n| format!("!{n} = !{{!{}}}\n", n + 1)).collect();
    assert_reads_as(&format!("!n = !{{!0}}\n{chain}!50000 = !{{}}"), &["!50000 = !{}"]);
}

#[test]
fn short_texts_cannot_take_much_memory() {
    assert!(
        parse("@g = global <4000000000 x i8> splat (i8 1)")
            .unwrap_err()
            .message
            .contains("too much memory")
    );
    assert_reads_as(
        "@4000000000 = global [4000000000000 x i8] zeroinitializer\n!4000000000 = !{}",
        &["@0 = global"],
    );
    let phis = format!(
        "indirectbr ptr %p, [label %b{}]\nb:\n{}",
        ", label %b".repeat(20_000),
        "phi i8\n".repeat(20_000)
    );
    assert!(parse(function(&phis)).unwrap_err().message.contains("fewer entries"));
}

#[test]
fn damaged_text_is_an_error_or_a_module() {
    let bytes = EVERYTHING.as_bytes();
    let mut refused = 0;
    for at in (0..bytes.len()).step_by(3) {
        match parse([&bytes[..at], &bytes[at + 1..]].concat()) {
            Ok(module) => drop(read(&print(&module))),
            Err(error) => refused += usize::from(error.span.end < bytes.len()),
        }
    }
    assert!(refused > bytes.len() / 6);
}

#[test]
fn every_version_always_loads() {
    for (bytes, version) in STORED.into_iter().zip(1..) {
        assert_eq!(bytes[8], version);
        assert_eq!(print(&binary::load(bytes).unwrap()), reprint(EVERYTHING));
    }
}

/// The checksum is compared last, so the decoder and the verifier meet all of this damage.
#[test]
fn no_damage_to_any_version_makes_loading_panic() {
    for bytes in STORED {
        for at in 0..bytes.len() {
            let choices = [
                &[bytes[at].wrapping_add(1)][..],
                &[bytes[at].wrapping_sub(4)],
                &[0xff, 0xff, 0xff, 0xff, 0x0f],
            ];
            let damaged = [&bytes[..at], choices[at % 3], &bytes[at + 1..]].concat();
            assert!(binary::load(&damaged).is_err(), "byte {at} changed unnoticed");
        }
    }
}

#[test]
fn stored_bytes_depend_on_the_module_alone() {
    let module = read(EVERYTHING);
    let bytes = binary::save(&module);
    assert!(binary::is_binary(&bytes) && !binary::is_binary(EVERYTHING.as_bytes()));
    assert_eq!(binary::save(&read(&print(&module))), bytes);
    assert_eq!(binary::save(&binary::load(&bytes).unwrap()), bytes);
}

#[test]
fn cut_corrupt_and_newer_files_are_refused() {
    let bytes = binary::save(&read(EVERYTHING));
    for at in 0..bytes.len() {
        assert_eq!(binary::load(&bytes[..at]).unwrap_err(), LoadError::Truncated);
        for flip in [1, 0x82] {
            let mut damaged = bytes.clone();
            damaged[at] ^= flip;
            assert!(binary::load(&damaged).is_err(), "byte {at} changed unnoticed");
        }
    }
    let mut newer = bytes;
    newer[8] += 1;
    assert_eq!(binary::load(&newer).unwrap_err(), LoadError::Newer(binary::VERSION + 1));
    assert_eq!(binary::load(EVERYTHING.as_bytes()).unwrap_err(), LoadError::NotAModule);
}

#[test]
fn loading_verifies() {
    let mut module = read(&function("%x = add i64 %i, 1"));
    let body = module.bodies.iter_mut().next().unwrap();
    let add = body.all_insts().next().unwrap();
    body.set_operand(add, 1, true.into());
    assert!(matches!(
        binary::load(&binary::save(&module)),
        Err(LoadError::Invalid(_))
    ));
}

#[test]
fn modules_pass_through_serde() {
    let json = serde_json::to_string(&read(EVERYTHING)).unwrap();
    assert_eq!(print(&serde_json::from_str(&json).unwrap()), reprint(EVERYTHING));
}

#[test]
fn pictures_show_loops_memory_and_dominators() {
    let module = read(&function(
        r#"br label %"<b>&\5CN"
        "<b>&\5CN":
          %again = load i1, ptr %p
          store i1 false, ptr %p
          br i1 %again, label %"<b>&\5CN", label %exit
        dead:
          br label %exit
        exit:"#,
    ));
    let body = module.function("f").unwrap();
    let (cfg, tree) = (dot::cfg(&module.ctx, body), dot::dominator_tree(&module.ctx, body));
    let inside_loop = cfg
        .split_once("subgraph cluster_1 {")
        .unwrap()
        .1
        .split_once("\n  }")
        .unwrap()
        .0;
    for piece in ["m1 = phi(entry, m2)", "use(m1)", "m2 = def(m1)", "&#60;b&#62;&#38;\\\\"] {
        assert!(inside_loop.contains(piece), "no `{piece}` in\n{cfg}");
    }
    assert!(!inside_loop.contains("ret void"));
    assert!(
        cfg.contains("b1 -> b1 [label=< true> style=bold") && cfg.contains("b2 [shape=box margin=0.04 style=dashed")
    );
    assert_eq!(
        tree.lines().filter(|line| line.contains("->")).collect::<Vec<_>>(),
        ["  b0 -> b1", "  b1 -> b3"]
    );
}

#[test]
fn numbers_of_every_length_are_read_exactly() {
    for digits in ["999999999999999999", "1234567890123456789", "1000000000000000000"] {
        for number in (1..=digits.len()).map(|length| &digits[..length]) {
            // The input may end at once, or go on with a byte on either side of the digits, or with none of ASCII.
            for after in ["", "/* more */", ";\u{ff}\u{ff}\u{ff}\u{ff}", " \n       "] {
                let module = swpp_midend::text::parse(format!("@g = global i64 {number}{after}")).unwrap();
                assert_eq!(module.to_string().trim(), format!("@g = global i64 {number}"));
            }
        }
    }
}

#[test]
fn a_stored_module_opens_whatever_its_debug_information() {
    let mut module = read(&function("%x = add i64 %i, 1"));
    let location = module.ctx.add_md(swpp_midend::ir::MdNode::default());
    let body = module.bodies.iter_mut().next().unwrap();
    let add = body.all_insts().next().unwrap();
    body.set_location(add, Some(location));
    assert!(swpp_midend::ir::verify(&module).unwrap_err().is_debug_info());
    assert_eq!(print(&binary::load(&binary::save(&module)).unwrap()), print(&module));
}
