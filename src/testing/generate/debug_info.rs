//! Debug information for a finished program: a location on each instruction, and a record after most values.

/// The nodes that all functions share. Their numbers lie above those that the program itself uses.
const SHARED: &str = r#"!llvm.dbg.cu = !{!100}
!llvm.module.flags = !{!102}
!100 = distinct !DICompileUnit(language: DW_LANG_C11, file: !101, emissionKind: FullDebug)
!101 = !DIFile(filename: "generated.ll", directory: "")
!102 = !{i32 2, !"Debug Info Version", i32 3}
!103 = !DISubroutineType(types: !{})
!104 = !DIBasicType(name: "word", size: 64, encoding: DW_ATE_signed)
"#;
const FIRST_FREE_NODE: usize = 105;

pub(super) fn annotate(program: &str) -> String {
    let mut text = String::new();
    let mut nodes = Vec::new();
    let mut add = |node: String| {
        nodes.push(node);
        FIRST_FREE_NODE + nodes.len() - 1
    };
    let mut scope = 0;
    for (line, number) in program.lines().zip(1..) {
        if let Some(head) = line.strip_suffix('{').filter(|_| line.starts_with("define")) {
            let fields = "file: !101, type: !103, spFlags: DISPFlagDefinition, unit: !100";
            scope = add(format!(
                "distinct !DISubprogram(name: \"f{number}\", line: {number}, {fields})"
            ));
            text += &format!("{head}!dbg !{scope} {{\n");
        } else if line.starts_with("  ") && !line.trim().is_empty() {
            let location = add(format!("!DILocation(line: {number}, scope: !{scope})"));
            text += &format!("{line}, !dbg !{location}\n");
            if let Some((kind, value)) = recorded_value(line) {
                let variable = add(format!(
                    "!DILocalVariable(name: \"v{number}\", scope: !{scope}, type: !104)"
                ));
                text += &format!("    #dbg_{kind}({value}, !{variable}, !DIExpression(), !{location})\n");
            }
        } else {
            text.extend([line, "\n"]);
        }
    }
    text += SHARED;
    text.extend(
        nodes
            .iter()
            .zip(FIRST_FREE_NODE..)
            .map(|(node, number)| format!("!{number} = {node}\n")),
    );
    text
}

/// The kind of record for the result of an instruction, and that result with its type, where the line shows it.
fn recorded_value(line: &str) -> Option<(&'static str, String)> {
    let words: Vec<&str> = line.split([' ', ',']).filter(|word| !word.is_empty()).collect();
    let (kind, ty) = match words[..] {
        [_, "=", "alloca", ..] => ("declare", "ptr"),
        [_, "=", "zext" | "sext" | "trunc", .., ty] => ("value", ty),
        [
            _,
            "=",
            "add" | "sub" | "mul" | "and" | "xor" | "shl" | "load",
            ref rest @ ..,
        ] if !line.contains('<') => (
            "value",
            *rest
                .iter()
                .find(|&&word| word.starts_with('i') || matches!(word, "ptr" | "float" | "double"))?,
        ),
        _ => return None,
    };
    Some((kind, format!("{ty} {}", words[0])))
}
