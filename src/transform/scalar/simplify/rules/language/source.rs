//! The steps on plain text: joining a rule's lines, and writing out its alternatives.

/// A rule or a definition, on one line and without comments.
pub struct Statement {
    pub line: usize,
    pub text: String,
}

/// The statements of a file. An indented line continues the one before it.
pub fn statements(text: &str) -> Vec<Statement> {
    let mut statements: Vec<Statement> = Vec::new();
    for (index, line) in text.lines().enumerate() {
        let code = line.split('#').next().unwrap_or_default().trim();
        if code.is_empty() {
            continue;
        }
        match statements.last_mut() {
            Some(last) if line.starts_with(char::is_whitespace) => {
                last.text.push(' ');
                last.text.push_str(code);
            }
            _ => statements.push(Statement {
                line: index + 1,
                text: code.to_owned(),
            }),
        }
    }
    statements
}

/// The rules that `text` stands for. All its groups `{a, b}` advance together, and a shorter one starts over.
/// `$name{a, b}` names a group, and `$name` repeats it.
pub fn alternatives(text: &str) -> Result<Vec<String>, String> {
    let pieces = pieces(text)?;
    let count = pieces.iter().map(Vec::len).max().unwrap_or(1);
    if let Some(odd) = pieces.iter().find(|piece| count % piece.len() != 0) {
        return Err(format!("a group of {} does not go into one of {count}", odd.len()));
    }
    let alternative = |index: usize| pieces.iter().map(|piece| piece[index % piece.len()]).collect();
    Ok((0..count).map(alternative).collect())
}

/// Cuts `text` into groups. The text between two groups is a group of one.
fn pieces(mut text: &str) -> Result<Vec<Vec<&str>>, String> {
    let mut pieces: Vec<Vec<&str>> = Vec::new();
    let mut named: Vec<(&str, Vec<&str>)> = Vec::new();
    while let Some(start) = text.find(['$', '{']) {
        pieces.push(vec![&text[..start]]);
        text = &text[start..];
        let mut name = "";
        if let Some(rest) = text.strip_prefix('$') {
            let end = rest.find(|c: char| !c.is_ascii_alphanumeric() && c != '_');
            (name, text) = rest.split_at(end.unwrap_or(rest.len()));
        }
        if let Some(rest) = text.strip_prefix('{') {
            let (inside, after) = rest.split_once('}').ok_or("a `{` has no `}`")?;
            named.push((name, members(inside)));
            text = after;
        }
        let Some((_, group)) = named.iter().rfind(|(known, _)| *known == name) else {
            return Err(format!("no earlier group is named `${name}`"));
        };
        pieces.push(group.clone());
    }
    pieces.push(vec![text]);
    Ok(pieces)
}

/// Cuts at the commas that lie outside parentheses.
fn members(group: &str) -> Vec<&str> {
    let mut members = Vec::new();
    let mut depth = 0;
    let mut start = 0;
    for (at, character) in group.char_indices() {
        match character {
            '(' => depth += 1,
            ')' => depth -= 1,
            ',' if depth == 0 => {
                members.push(group[start..at].trim());
                start = at + 1;
            }
            _ => {}
        }
    }
    members.push(group[start..].trim());
    members
}
