//! Programs that all but fill the machine's stack still fit after they are optimised.

use swpp_midend::interp::Interpreter;
use swpp_midend::pass::Driver;
use swpp_midend::target::Swpp;
use swpp_midend::target::swpp::STACK_BYTES;
use swpp_midend::text;
use swpp_midend::transform::swpp::{self, StackDepth};

use super::{compare, compile, main_of, passes};

const DEEP: &str = include_str!("../data/swpp/deep.ll");
const BUFFERS: &str = include_str!("../data/swpp/buffers.ll");

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|n| line(n) + "\n").collect()
}

/// Writes 60 quotients of the argument `%n`. A division may trap, so no pass computes one again to free a register.
fn quotients(stem: &str) -> String {
    lines(60, |n| {
        format!(
            "%{stem}{n} = udiv i64 {}, %n\ncall void @write(i64 %{stem}{n})",
            1000 + 77 * n
        )
    })
}

/// A slot of `bytes` bytes that stays in memory, with `%n` in its lowest word, and the code that writes that word.
fn buffer(bytes: u64) -> (String, &'static str) {
    let words = bytes / 8;
    let fill = format!(
        "%buffer = alloca [{words} x i64]\n%index = urem i64 %n, {words}\n\
         %place = getelementptr i64, ptr %buffer, i64 %index\nstore i64 7, ptr %place\nstore i64 %n, ptr %buffer"
    );
    (
        fill,
        "%low = load i64, ptr %buffer\ncall void @write(i64 %low)\n%kept = load volatile i64, ptr %place",
    )
}

/// A function that calls `callee` with `%n - 1` until that is 0, between two pieces of code.
fn descending(name: &str, callee: &str, before: &str, after: &str) -> String {
    format!(
        "define void @{name}(i64 %n) {{\nentry:\n{before}\n%m = add i64 %n, -1\n%stop = icmp eq i64 %m, 0\n\
         br i1 %stop, label %end, label %down\ndown:\ncall void @{callee}(i64 %m)\nbr label %end\n\
         end:\n{after}\nret void\n}}\n"
    )
}

/// A recursion with 1024 bytes at each level, so that 100 levels fill the stack. It runs `innermost` at each.
fn filling(name: &str, innermost: &str) -> String {
    let (fill, check) = buffer(1024);
    descending(name, name, &format!("{fill}\n{innermost}"), check)
}

/// A function that needs no frame until its equal quotients are shared.
fn crowded(name: &str) -> String {
    format!(
        "define void @{name}(i64 %n) {{\n{}{}ret void\n}}\n",
        quotients("a"),
        quotients("b")
    )
}

fn calling(functions: &str, name: &str) -> String {
    main_of(functions, &format!("%n = call i64 @read()\ncall void @{name}(i64 %n)"))
}

/// The program fits before and after each pipeline, and -O2 owes that to its rehearsal.
fn assert_needs_and_gets_room(source: &str, input: &str) {
    for names in ["-O1", "-O2", "load2aload"] {
        compare(source, names, input);
    }
    let (mut module, mut unrehearsed) = (text::parse(source).unwrap(), passes("-O2"));
    unrehearsed.passes.retain(|pass| pass.name() != "swpp-rehearsal");
    Driver::new(&Swpp)
        .run(&unrehearsed.then_all(swpp::as_compiled()), &mut module)
        .unwrap();
    let status = Interpreter::new(&module)
        .with_platform(Swpp)
        .with_stdin(input)
        .run_main()
        .status;
    assert!(
        status
            .as_ref()
            .is_err_and(|error| error.to_string().contains("stack overflows")),
        "{status:?}"
    );
}

#[test]
fn values_shared_across_a_recursive_call() {
    assert_needs_and_gets_room(
        &calling(&descending("f", "f", &quotients("a"), &quotients("b")), "f"),
        "600",
    );
}

#[test]
fn values_shared_in_mutual_recursion() {
    let functions = descending("f", "g", &quotients("a"), &quotients("b")) + &descending("g", "f", "", &quotients("b"));
    assert_needs_and_gets_room(&calling(&functions, "f"), "1000");
}

#[test]
fn values_hoisted_from_a_loop_in_a_recursive_function() {
    let step = |n| {
        format!(
            "%q{n} = udiv i64 {}, %n\n%s{} = {} i64 %s{n}, %q{n}",
            9000 + n,
            n + 1,
            ["xor", "mul"][n % 2]
        )
    };
    let repeated = format!(
        "br label %loop\nloop:\n%s0 = phi i64 [ 0, %end ], [ %next, %loop ]\n{}call void @write(i64 %s60)\n\
         %next = add i64 %s0, 1\n%last = urem i64 %n, 3\n%more = icmp ult i64 %s0, %last\n\
         br i1 %more, label %loop, label %out\nout:",
        lines(60, step)
    );
    assert_needs_and_gets_room(&calling(&descending("f", "f", "", &repeated), "f"), "600");
}

#[test]
fn a_callee_below_a_recursion_that_fills_the_stack() {
    assert_needs_and_gets_room(
        &calling(&(filling("f", "call void @g(i64 %n)") + &crowded("g")), "f"),
        "100",
    );
}

#[test]
fn a_caller_above_a_recursion_that_fills_the_stack() {
    let functions = filling("f", "") + &crowded("g");
    let source = main_of(
        &functions,
        "%n = call i64 @read()\ncall void @g(i64 %n)\ncall void @f(i64 %n)",
    );
    assert_needs_and_gets_room(&source, "100");
}

#[test]
fn a_callee_of_a_main_whose_array_fills_the_stack() {
    let (fill, check) = buffer(STACK_BYTES);
    let source = main_of(
        &crowded("g"),
        &format!("%n = call i64 @read()\n{fill}\ncall void @g(i64 %n)\n{check}"),
    );
    assert_needs_and_gets_room(&source, "5");
}

#[test]
fn inlining_adds_the_pressure_of_a_callee_to_a_caller_of_a_large_frame() {
    let busy = |between: &str| {
        let reads = lines(24, |n| format!("%v{n} = call i64 @read()"));
        format!(
            "{reads}{between}\n{}",
            lines(24, |n| format!("call void @write(i64 %v{n})"))
        )
    };
    let (fill, check) = buffer(STACK_BYTES);
    let functions = format!(
        "define void @inner() {{\n{}ret void\n}}\ndefine void @large(i64 %n) {{\n{fill}\n{check}\nret void\n}}",
        busy("")
    );
    let source = main_of(&functions, &busy("call void @inner()\ncall void @large(i64 %v0)"));
    assert_needs_and_gets_room(&source, &"3 ".repeat(48));
    // Keeping the call is enough, so `main` is still optimised.
    let mut module = text::parse(&source).unwrap();
    Driver::new(&Swpp).run(&passes("-O2"), &mut module).unwrap();
    assert!(!text::print(&module).contains("optnone"));
}

#[test]
fn frames_that_took_turns_are_not_put_side_by_side() {
    compare(BUFFERS, "-O2", "5");
}

#[test]
fn a_spill_that_cannot_overflow_is_allowed() {
    let (before, after) = compare(&calling(&crowded("g"), "g"), "-O2", "5");
    assert!(before.loads == 0 && after.loads > 0);
}

#[test]
fn data_stays_on_the_heap_beside_a_recursion_with_frames() {
    let (before, after) = compare(DEEP, "-O2", "1599");
    assert_eq!(before.peak_heap_bytes, after.peak_heap_bytes);
}

#[test]
fn data_on_the_stack_ends_below_the_deepest_frame() {
    let (fill, check) = buffer(90_000);
    let functions = format!(
        "declare ptr @malloc(i64)\n@list = global ptr null\n@table = global [500 x i64] zeroinitializer\n\
         define void @large(i64 %n) {{\n{fill}\n{check}\nret void\n}}"
    );
    // A list that outgrows what the frame leaves, and is walked after the frame's lowest word has been written.
    let body = "entry:\n%n = call i64 @read()\nbr label %grow\ngrow:\n%i = phi i64 [ 0, %entry ], [ %next, %grow ]\n\
        %node = call ptr @malloc(i64 8)\n%head = load ptr, ptr @list\nstore ptr %head, ptr %node\n\
        store ptr %node, ptr @list\n%at = urem i64 %i, 500\n%cell = getelementptr i64, ptr @table, i64 %at\n\
        store i64 %i, ptr %cell\n%next = add i64 %i, 1\n%more = icmp ult i64 %next, %n\n\
        br i1 %more, label %grow, label %grown\ngrown:\ncall void @large(i64 %n)\nbr label %walk\nwalk:\n\
        %p = phi ptr [ %node, %grown ], [ %q, %walk ]\n%k = phi i64 [ 0, %grown ], [ %l, %walk ]\n\
        %row = urem i64 %k, 500\n%entry.at = getelementptr i64, ptr @table, i64 %row\n%v = load i64, ptr %entry.at\n\
        call void @write(i64 %v)\n%l = add i64 %k, 1\n%q = load ptr, ptr %p\n%end = icmp eq ptr %q, null\n\
        br i1 %end, label %done, label %walk\ndone:";
    let (before, after) = compare(&main_of(&functions, body), "-O2", "2000");
    assert!(0 < after.peak_heap_bytes && after.peak_heap_bytes < before.peak_heap_bytes / 2);
}

#[test]
fn load2aload_leaves_a_crowded_function_alone_only_where_a_spill_could_overflow() {
    let (reads, writes) = (
        lines(31, |n| format!("%v{n} = call i64 @read()")),
        lines(31, |n| format!("call void @write(i64 %v{n})")),
    );
    let after = format!(
        "{writes}%x = load i64, ptr @cell\n%y = add i64 %n, 9\n%z = add i64 %y, %n\n\
         %sum = add i64 %x, %z\nstore i64 %sum, ptr @cell"
    );
    for (callee, converts) in [("f", false), ("write", true)] {
        let source = calling(
            &format!("@cell = global i64 0\n{}", descending("f", callee, &reads, &after)),
            "f",
        );
        assert_eq!(
            text::print(&compile(&source, "load2aload")).contains("aload_i64"),
            converts,
            "calling @{callee}"
        );
    }
}

#[test]
fn the_depth_is_that_of_the_deepest_chain() {
    let with_slot = |name: &str, bytes, call: &str| {
        let (fill, check) = buffer(bytes);
        format!("define void @{name}(i64 %n) {{\n{fill}\n{call}\n{check}\nret void\n}}\n")
    };
    let depth = |functions: &str| {
        let module = text::parse(calling(functions, "f")).unwrap();
        let depth = StackDepth::of(&module).unwrap();
        let mut at_risk: Vec<&str> = depth.at_risk().map(|it| module.ctx.symbol(it).name()).collect();
        at_risk.sort_unstable();
        (depth.deepest(), at_risk.join(" "))
    };
    let top = with_slot("f", 16, "call void @g(i64 %n)\ncall void @h(i64 %n)") + &with_slot("g", 800, "");
    assert_eq!(
        depth(&(top.clone() + &with_slot("h", 80, "") + &filling("unused", ""))),
        (816, String::new())
    );
    assert_eq!(
        depth(&(top.clone() + &descending("h", "h", "", "call void @g(i64 %n)"))),
        (816, String::new())
    );
    assert_eq!(
        depth(&(top.clone() + &with_slot("h", STACK_BYTES, ""))),
        (STACK_BYTES + 16, "f h main".into())
    );
    let cycle = descending("h", "i", "", "") + &with_slot("i", 8, "call void @h(i64 %n)");
    assert_eq!(depth(&(top + &cycle)), (u64::MAX, "f h i main".into()));
}
