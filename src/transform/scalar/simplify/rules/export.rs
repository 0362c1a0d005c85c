//! Writes compiled rules as JSON for `tools/prove`, so that it proves the very terms that are matched and built.

use super::RuleSet;
use super::language::tables::{Kind, NO_SLOT, Rule, Tables, TypeCheck, class};
use super::language::vocabulary::flag;

impl RuleSet {
    /// The compiled rules as `tools/prove` reads them: a line of JSON for each form of each rule.
    pub fn to_json_lines(&self) -> String {
        let lines = self.tables.rules.iter().map(|form| rule(&self.tables, form) + "\n");
        lines.collect()
    }
}

fn list(members: impl Iterator<Item = String>) -> String {
    format!("[{}]", members.collect::<Vec<_>>().join(","))
}

fn string(text: &str) -> String {
    let escaped = text.chars().map(|character| match character {
        '"' | '\\' | ..' ' => format!("\\u{:04x}", u32::from(character)),
        _ => character.to_string(),
    });
    format!("\"{}\"", escaped.collect::<String>())
}

fn slot(slot: u8) -> String {
    if slot == NO_SLOT {
        "null".to_owned()
    } else {
        slot.to_string()
    }
}

fn flags(bits: u16) -> String {
    let present = flag::NAMES.iter().filter(|(_, flag)| bits & flag == *flag);
    list(present.map(|(name, _)| string(name)))
}

fn rule(tables: &Tables, rule: &Rule) -> String {
    let checks = &tables.type_checks[rule.type_checks.range()];
    let clauses = tables.clauses[rule.clauses.range()].iter().map(|clause| {
        format!(
            r#"{{"slot":{},"term":{}}}"#,
            slot(clause.slot),
            term(tables, clause.term)
        )
    });
    format!(
        r#"{{"place":{},"text":{},"special_case":{},"names":{},"types":{},"pattern":{},"clauses":{},"result":{}}}"#,
        string(&tables.text[rule.place.range()]),
        string(&tables.text[rule.text.range()]),
        rule.is_special_case,
        list(tables.text[rule.names.range()].split_terminator(',').map(string)),
        list(checks.iter().filter(|check| check.defines).map(type_bound)),
        term(tables, rule.pattern),
        list(clauses),
        term(tables, rule.result),
    )
}

fn type_bound(check: &TypeCheck) -> String {
    let names = [(class::INT, "int"), (class::FLOAT, "float"), (class::POINTER, "ptr")];
    let allowed = names.iter().filter(|(class, _)| check.class & class != 0);
    let classes = list(allowed.map(|(_, name)| string(name)));
    format!(r#"{{"classes":{classes},"width":{}}}"#, check.width)
}

fn term(tables: &Tables, place: u16) -> String {
    let found = &tables.terms[usize::from(place)];
    let (head, literal) = match found.kind {
        Kind::Value => ("value", String::new()),
        Kind::Constant => ("constant", String::new()),
        Kind::Int(number) => ("int", number.to_string()),
        Kind::Float(bits) => ("float", format!("{:?}", f64::from_bits(bits))),
        Kind::IntMin => ("int_min", String::new()),
        Kind::IntMax => ("int_max", String::new()),
        Kind::Null => ("null", String::new()),
        Kind::Undef => ("undef", String::new()),
        Kind::Poison => ("poison", String::new()),
        Kind::Op(opcode) => (opcode.word(), String::new()),
        Kind::Ask(question) => (question.word(), String::new()),
    };
    let possible = match found.kind {
        Kind::Op(opcode) => opcode.flags(),
        _ => 0,
    };
    format!(
        r#"{{"head":"{head}","literal":"{literal}","type":{},"slot":{},"is_number":{},{},"args":{}}}"#,
        found.ty,
        slot(found.slot),
        found.is_number,
        format_args!(
            r#""flags":{},"kept":{},"possible":{}"#,
            flags(found.flags),
            flags(found.kept),
            flags(possible)
        ),
        list(found.args().iter().map(|&arg| term(tables, arg))),
    )
}
