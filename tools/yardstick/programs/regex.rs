mod workload;

use regex::Regex;

fn main() {
    let text = workload::Random::new().text(2 << 20);
    for pattern in [
        r"\b[a-z]+ing\b",
        r"(?i)the|and|tion",
        r"(\w+) (e\w+)\n",
        r"[aeiou]{3,}[^ ]*t",
        r"\b\w{9,}\s+\w{2}\b",
    ] {
        let regex = Regex::new(pattern).unwrap();
        let matched: usize = regex
            .captures_iter(&text)
            .map(|found| found.iter().flatten().map(|part| part.len()).sum::<usize>())
            .sum();
        println!("{pattern} {matched}");
    }
    for word in text.split_whitespace().take(150) {
        let regex = Regex::new(&format!(r"(?i){word}\w*[0-9]?")).unwrap();
        print!("{} ", regex.find_iter(&text[..20_000]).count());
    }
    workload::report(
        "replaced",
        Regex::new(r"(e+)(t+)").unwrap().replace_all(&text, "$2$1").as_bytes(),
    );
}
