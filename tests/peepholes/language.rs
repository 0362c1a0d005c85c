//! The rule language, as a user meets it.

use swpp_midend::pass::Driver;
use swpp_midend::transform::simplify::RuleSet;
use swpp_midend::{pipeline, target, text};

/// `body` as a function of `%x` and `%y` that returns `%r`, after -O2 with `rules` added.
fn optimise(rules: &str, ty: &str, body: &str) -> String {
    let rules = RuleSet::parse("mine.rules", rules).unwrap();
    let source = format!("define {ty} @f({ty} %x, {ty} %y) {{\n{body}\nret {ty} %r\n}}");
    let mut module = text::parse(&source).unwrap();
    let target = target::for_triple(&module.ctx.triple);
    let driver = Driver::new(target).verifying().with_pass_data(&rules);
    driver.run(&pipeline::o2(target), &mut module).unwrap();
    text::print(&module)
}

#[test]
fn an_added_rule_applies_in_either_order_and_to_splats() {
    let rule = "add(mul(udiv(x, C), C), urem(x, C)) => x";
    for (ty, seven) in [("i32", "7"), ("i128", "7"), ("<4 x i16>", "splat (i16 7)")] {
        for sum in ["%a, %b", "%b, %a"] {
            let body = format!(
                "%q = udiv {ty} %y, {seven}\n%a = mul {ty} {seven}, %q\n%b = urem {ty} %y, {seven}\n%r = add {ty} {sum}"
            );
            let output = optimise(rule, ty, &body);
            assert!(output.contains(&format!("ret {ty} %y")), "{output}");
        }
    }
}

#[test]
fn an_added_rule_keeps_to_its_types_and_its_condition() {
    let rule = "udiv(x:i8, C) if C >u 127 => zext(uge(x, C))";
    assert!(!optimise(rule, "i8", "%r = udiv i8 %x, 200").contains("udiv"));
    assert!(optimise(rule, "i16", "%r = udiv i16 %x, 200").contains("udiv"));
    assert!(optimise(rule, "i8", "%r = udiv i8 %x, 100").contains("udiv"));
}

#[test]
fn rules_that_undo_each_other_still_end() {
    let output = optimise("shl(x, 1) => add(x, x)", "i8", "%r = shl i8 %x, 1");
    assert!(output.contains("ret i8"));
}

#[test]
fn mistakes_are_errors_with_their_line() {
    let mistakes = [
        ("add(x, y) => z", "the pattern has no `z`"),
        ("add(x) => x", "`add` takes 2 arguments"),
        ("plus(x, y) => x", "no `plus` takes 2 arguments"),
        ("add(x, y) => fadd(x, y)", "no type suits argument 1 of `fadd`"),
        ("add.exact(x, y) => x", "`add` cannot have `.exact` here"),
        ("add(x, y) if x == y => x", "a condition is about constants"),
        ("add(x, C) if C < 3 => x", "a comparison needs a signedness"),
        ("x => x", "a pattern starts with an operation"),
        ("r @ add(x, y) => r", "`r` can only be asked for its type"),
        ("add(x, y) => zext(trunc(x))", "nothing in the pattern says what type"),
        (
            "{add, sub}(x, {1, 2, 3}) => x",
            "a group of 2 does not go into one of 3",
        ),
        ("add(x, y)", "expected `=>`, found the end of the rule"),
    ];
    for (rule, message) in mistakes {
        let error = RuleSet::parse("mine.rules", &format!("# Mine.\n\n{rule}\n")).unwrap_err();
        assert!(
            error.to_string().starts_with(&format!("mine.rules:3: {message}")),
            "{error}"
        );
    }
}

#[test]
fn damaged_rules_never_panic() {
    for rule in RuleSet::built_in().texts().into_iter().step_by(7) {
        for cut in 0..rule.len() {
            let _ = RuleSet::parse("cut.rules", &format!("{}{}", &rule[..cut], &rule[cut + 1..]));
        }
    }
    assert!(RuleSet::parse("deep.rules", &"not(".repeat(100_000)).is_err());
}
