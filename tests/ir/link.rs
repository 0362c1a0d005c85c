use swpp_midend::interp::{Datum, Interpreter};
use swpp_midend::ir::{self, Module};
use swpp_midend::link::{self, LinkErrorKind, Runtime};
use swpp_midend::text;

fn parse(source: &str) -> Module {
    text::parse(source).unwrap()
}

/// The linked module, as it is after a round trip through its text.
fn linked(destination: &str, source: &str) -> Module {
    let mut module = parse(destination);
    link::link(&mut module, &parse(source)).unwrap();
    ir::verify(&module).unwrap();
    parse(&module.to_string())
}

fn result(module: &Module, name: &str) -> u128 {
    match Interpreter::new(module).call(name, &[]).unwrap() {
        Datum::Bits(bits) => bits,
        other => panic!("{other:?}"),
    }
}

fn returning(linkage: &str, name: &str, number: u32) -> String {
    format!("define {linkage} i32 @{name}() {{\n ret i32 {number}\n}}\n")
}

fn calling(name: &str, callee: &str) -> String {
    format!("define i32 @{name}() {{\n %x = call i32 @{callee}()\n ret i32 %x\n}}\n")
}

#[test]
fn the_stronger_definition_wins_and_the_first_of_equals() {
    let order = ["available_externally", "linkonce_odr", "weak", ""];
    for (old_rank, old) in order.iter().enumerate() {
        for (new_rank, new) in order.iter().enumerate() {
            if old.is_empty() && new.is_empty() {
                continue;
            }
            let module = linked(
                &(returning(old, "f", 1) + &calling("a", "f")),
                &(returning(new, "f", 2) + &calling("b", "f")),
            );
            let wanted = if new_rank > old_rank { 2 } else { 1 };
            assert_eq!(
                [result(&module, "a"), result(&module, "b")],
                [wanted; 2],
                "{old}, {new}"
            );
        }
    }
    let text = linked("@c = common global i8 0, align 16", "@c = common global i64 0, align 8").to_string();
    assert!(text.contains("@c = common global i64 0, align 16"), "{text}");
}

#[test]
fn local_names_give_way() {
    for (old, new, exported) in [("internal", "", 2), ("", "internal", 1), ("private", "internal", 1)] {
        let module = linked(
            &(returning(old, "f", 1) + &calling("a", "f")),
            &(returning(new, "f", 2) + &calling("b", "f")),
        );
        assert_eq!(["a", "b", "f"].map(|name| result(&module, name)), [1, 2, exported]);
    }
}

#[test]
fn an_error_names_both_sides_and_changes_nothing() {
    let flag = |value| format!("!llvm.module.flags = !{{!0}}\n!0 = !{{i32 1, !\"wchar_size\", i32 {value}}}\n");
    let layout = |text| format!("target datalayout = \"{text}\"\n");
    let cases = [
        (
            returning("", "f", 1),
            returning("", "f", 2),
            LinkErrorKind::Redefinition,
            "@f is defined twice",
        ),
        (
            layout("e"),
            layout("E"),
            LinkErrorKind::Target,
            "\"e\" in the destination (a.c), but \"E\"",
        ),
        (
            "@p = global {i8, i64} zeroinitializer\n".into(),
            layout("i64:64"),
            LinkErrorKind::Target,
            "the default",
        ),
        (flag(4), flag(2), LinkErrorKind::Flag, "\"wchar_size\" is 4"),
        (
            "@g = external addrspace(1) global i8\n".into(),
            "@g = global i8 0\n".into(),
            LinkErrorKind::Symbol,
            "space 1",
        ),
        (
            "$c = comdat samesize\n@c = global i8 0, comdat\n".into(),
            "$c = comdat samesize\n@c = global i16 0, comdat\n".into(),
            LinkErrorKind::Comdat,
            "2 bytes",
        ),
    ];
    for (old, new, kind, words) in cases {
        let mut module = parse(&format!("source_filename = \"a.c\"\n{old}"));
        let source = parse(&format!(
            "source_filename = \"b.c\"\n%T = type {{i8}}\n@t = global %T {{i8 1}}\n{new}"
        ));
        let before = module.to_string();
        let error = link::link(&mut module, &source).unwrap_err();
        let message = error.to_string();
        assert_eq!(error.kind, kind);
        assert!(
            [words, "a.c", "b.c"].iter().all(|part| message.contains(part)),
            "{message}"
        );
        assert_eq!(module.to_string(), before);
    }
}

#[test]
fn a_constructor_goes_with_its_comdat() {
    let unit = |number: u32| {
        format!(
            "$v = comdat any
            @v = linkonce_odr global i32 {number}, comdat
            @llvm.global_ctors = appending global [2 x {{i32, ptr, ptr}}] [
                {{i32, ptr, ptr}} {{i32 1, ptr @keyed{number}, ptr @v}}, {{i32, ptr, ptr}} {{i32 1, ptr @own{number}, ptr null}}]
            define internal void @keyed{number}() comdat($v) {{\n ret void\n}}
            define internal void @own{number}() {{\n ret void\n}}"
        )
    };
    let text = linked(&unit(1), &unit(2)).to_string();
    assert!(
        text.contains("global i32 1") && text.contains("[3 x") && text.contains("ptr @own2"),
        "{text}"
    );
    assert!(!text.contains("keyed2"), "{text}");
}

#[test]
fn the_largest_comdat_displaces_all_of_the_other() {
    let text = linked(
        "$c = comdat largest\n@c = global i8 1, comdat\n@extra = global i8 3, comdat($c)",
        "$c = comdat largest\n@c = global i64 2, comdat",
    )
    .to_string();
    assert!(
        text.contains("@c = global i64 2") && text.contains("@extra = external global i8"),
        "{text}"
    );
}

#[test]
fn an_alias_keeps_the_definition_that_it_named() {
    let source = returning("weak", "f", 2) + "@alias = alias i32 (), ptr @f\n" + &calling("b", "alias");
    let module = linked(&returning("", "f", 1), &source);
    assert_eq!([result(&module, "f"), result(&module, "b")], [1, 2]);
}

#[test]
fn structures_are_matched_by_their_fields() {
    let text = linked(
        "%T = type {i32}\n%Same = type {i8}\n@a = global %T zeroinitializer",
        "%T = type {i64}\n%Other = type {i8}\n@b = global %T {i64 1}\n@c = global %Other {i8 1}",
    )
    .to_string();
    assert!(
        text.contains("@b = global %T.2 { i64 1 }") && text.contains("@c = global %Same"),
        "{text}"
    );
}

#[test]
fn flags_merge_by_their_behaviours() {
    let flags = |most, least, item: &str, own: &str| {
        format!(
            "!llvm.module.flags = !{{!0, !1, !2, !3}}
            !0 = !{{i32 7, !\"most\", i32 {most}}}
            !1 = !{{i32 8, !\"least\", i32 {least}}}
            !2 = !{{i32 6, !\"list\", !{{!\"both\", !\"{item}\"}}}}
            !3 = !{{i32 8, !\"{own}\", i32 1}}"
        )
    };
    let text = linked(&flags(1, 1, "x", "only-old"), &flags(2, 2, "y", "only-new")).to_string();
    for wanted in [
        r#"most", i32 2"#,
        r#"least", i32 1"#,
        r#"!"both", !"x", !"y"}"#,
        r#"old", i32 0"#,
        r#"new", i32 0"#,
    ] {
        assert!(text.contains(wanted), "{wanted}: {text}");
    }
}

#[test]
fn type_tags_become_one_and_alias_scopes_stay_apart() {
    let unit = |name: &str| {
        format!(
            "define void @{name}(ptr %p) {{\n store i32 0, ptr %p, !tbaa !0, !noalias !3\n ret void\n}}
            !0 = !{{!1, !1, i64 0}}\n!1 = !{{!\"int\", !2, i64 0}}\n!2 = !{{!\"root\"}}
            !3 = !{{!4}}\n!4 = !{{!4, !5}}\n!5 = !{{!5}}"
        )
    };
    let mut module = parse(&unit("a"));
    link::link(&mut module, &parse(&unit("b"))).unwrap();
    let attached = |name, kind| {
        let func = module.function(name).unwrap();
        func.attachment(&module.ctx, func.first_inst(func.entry()).unwrap(), kind)
            .unwrap()
    };
    assert_eq!(attached("a", ir::MdKind::Tbaa), attached("b", ir::MdKind::Tbaa));
    assert_ne!(attached("a", ir::MdKind::NoAlias), attached("b", ir::MdKind::NoAlias));
}

#[test]
fn an_import_takes_only_what_is_needed() {
    let imported = |helpers: u32| {
        let mut source = calling("wanted", "inner") + &returning("internal", "inner", 7) + &returning("", "own", 1);
        source.extend((0..helpers).map(|number| returning("", &format!("helper{number}"), number)));
        let mut query =
            parse(&("declare i32 @wanted()\n".to_owned() + &calling("query", "wanted") + &returning("", "own", 2)));
        Runtime::new(parse(&source)).import_into(&mut query).unwrap();
        query
    };
    let mut query = imported(100);
    assert_eq!([result(&query, "query"), result(&query, "own")], [7, 2]);
    assert_eq!(query.ctx.global_capacity(), 4);
    assert_eq!(query.to_string(), imported(0).to_string());

    link::internalize(&mut query, |name| name == "query");
    assert_eq!(query.to_string().matches("define internal").count(), 3);
}

#[test]
fn internalising_spares_what_others_rely_on() {
    let mut module = parse(
        "$c = comdat any\n$d = comdat any
        @kept = linkonce_odr global i8 0, comdat($c)\n@partner = linkonce_odr global i8 0, comdat($c)
        @d = linkonce_odr hidden global i8 0, comdat\n@used = global i8 0\n@outside = external global i8
        @llvm.used = appending global [1 x ptr] [ptr @used]",
    );
    link::internalize(&mut module, |name| name == "kept");
    ir::verify(&module).unwrap();
    let text = module.to_string();
    assert!(
        text.contains("@d = internal global i8 0\n") && text.matches("internal").count() == 1,
        "{text}"
    );
}
