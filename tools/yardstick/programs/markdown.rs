mod workload;

use pulldown_cmark::{Options, Parser, html};

fn main() {
    let mut random = workload::Random::new();
    let mut page = String::new();
    for line in random.text(1 << 20).lines() {
        let (head, tail) = line.split_once(' ').unwrap_or((line, ""));
        page += &match random.below(9) {
            0 => format!("\n## {line}\n\n"),
            1 => format!("- *{head}* {tail}\n"),
            2 => format!("> **{head}** & {tail}\n"),
            3 => format!("[{head}](pages/{head}) `{tail}`\n"),
            4 => format!("\n| a | b |\n|---|---|\n| {head} | {tail} |\n\n"),
            5 => format!("\n```\n{line}\n```\n"),
            _ => format!("{line}\n"),
        };
    }
    let mut output = String::new();
    for _ in 0..16 {
        output.clear();
        html::push_html(
            &mut output,
            Parser::new_ext(&page, Options::ENABLE_TABLES | Options::ENABLE_SMART_PUNCTUATION),
        );
    }
    workload::report("html", output.as_bytes());
}
