//! Matches text against lines in the style of LLVM's FileCheck.
//!
//! `CHECK` finds its pattern after the last match; `CHECK-NEXT` on the next line; `CHECK-SAME` on the same line;
//! `CHECK-COUNT-n` n times. `CHECK-NOT` forbids it between the matches around it. `CHECK-LABEL` lines are found
//! first, and the others stay between them. In a pattern, any run of blanks matches any other, `{{regex}}` is a
//! regular expression, `[[NAME:regex]]` remembers what it matched, and `[[NAME]]` on a later line stands for that.

use std::collections::HashMap;
use std::ops::Range;

use regex::Regex;

struct Directive<'a> {
    line: usize,
    kind: &'a str,
    pattern: &'a str,
}

#[derive(Default)]
struct Matcher {
    variables: HashMap<String, String>,
}

impl Matcher {
    fn compile(&self, directive: &Directive<'_>) -> Result<Regex, String> {
        let literal = |text: &str| {
            Regex::new(r"[ \t]+")
                .unwrap()
                .replace_all(&regex::escape(text), "[ \t]+")
                .into_owned()
        };
        let holes = Regex::new(r"\{\{(.*?\}*)\}\}|\[\[([A-Za-z_]\w*)(?::(.*?\]*))?\]\]").unwrap();
        let (mut regex, mut at) = (String::from("(?m)"), 0);
        for hole in holes.captures_iter(directive.pattern) {
            regex += &literal(&directive.pattern[at..hole.get_match().start()]);
            regex += &match [1, 2, 3].map(|group| hole.get(group).map(|found| found.as_str())) {
                [Some(inner), ..] => format!("(?:{inner})"),
                [_, Some(name), Some(inner)] => format!("(?<{name}>{inner})"),
                [_, name, _] => regex::escape(
                    self.variables
                        .get(name.unwrap())
                        .ok_or_else(|| directive.fails("a name is not set"))?,
                ),
            };
            at = hole.get_match().end();
        }
        Regex::new(&(regex + &literal(&directive.pattern[at..]))).map_err(|error| directive.fails(&error.to_string()))
    }

    fn find(&mut self, directive: &Directive<'_>, text: &str, within: Range<usize>) -> Result<Range<usize>, String> {
        let regex = self.compile(directive)?;
        let found = regex
            .captures_at(&text[..within.end], within.start)
            .ok_or_else(|| directive.fails("not found"))?;
        self.variables.extend(
            regex
                .capture_names()
                .flatten()
                .map(|name| (name.to_owned(), found[name].to_owned())),
        );
        Ok(found.get_match().range())
    }

    fn forbid(&self, directives: &[&Directive<'_>], text: &str) -> Result<(), String> {
        directives.iter().try_for_each(|not| {
            if self.compile(not)?.is_match(text) {
                Err(not.fails("found"))
            } else {
                Ok(())
            }
        })
    }

    fn section(&mut self, directives: &[Directive<'_>], text: &str, mut within: Range<usize>) -> Result<(), String> {
        let mut forbidden = Vec::new();
        for directive in directives {
            let line_end = |from: usize| {
                text[from.min(within.end)..within.end]
                    .find('\n')
                    .map_or(within.end, |at| from + at)
            };
            let (times, range) = match directive.kind {
                "-NOT" => {
                    forbidden.push(directive);
                    continue;
                }
                "" => (1, within.clone()),
                "-SAME" => (1, within.start..line_end(within.start)),
                "-NEXT" => {
                    let start = (line_end(within.start) + 1).min(within.end);
                    (1, start..line_end(start))
                }
                other => {
                    let times = other.strip_prefix("-COUNT-").and_then(|times| times.parse().ok());
                    (
                        times.ok_or_else(|| directive.fails("no such directive"))?,
                        within.clone(),
                    )
                }
            };
            for _ in 0..times {
                let found = self.find(directive, text, range.start.max(within.start)..range.end)?;
                self.forbid(&std::mem::take(&mut forbidden), &text[within.start..found.start])?;
                within.start = found.end;
            }
        }
        self.forbid(&forbidden, &text[within])
    }
}

impl Directive<'_> {
    fn fails(&self, why: &str) -> String {
        format!("line {}: {why}: CHECK{}: {}", self.line, self.kind, self.pattern)
    }
}

/// Matches `text` against the `CHECK` lines of `source`, and gives their number.
pub fn run(source: &str, text: &str) -> Result<usize, String> {
    let directive = |(index, line)| {
        let (kind, pattern) = str::split_once(line, "; CHECK")?.1.split_once(':')?;
        Some(Directive {
            line: index + 1,
            kind,
            pattern: pattern.trim(),
        })
    };
    let directives: Vec<Directive<'_>> = source.lines().enumerate().filter_map(directive).collect();
    let (mut matcher, mut at) = (Matcher::default(), 0);
    for section in directives.split_inclusive(|directive| directive.kind == "-LABEL") {
        let (inner, next) = match section.split_last() {
            Some((label, inner)) if label.kind == "-LABEL" => (inner, matcher.find(label, text, at..text.len())?),
            _ => (section, text.len()..text.len()),
        };
        matcher.section(inner, text, at..next.start)?;
        at = next.end;
    }
    Ok(directives.len())
}
