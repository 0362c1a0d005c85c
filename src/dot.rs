//! Pictures of a function, in Graphviz's language. Render one with `dot -Tsvg`.
//!
//! ```
//! use swpp_midend::{dot, text};
//!
//! let module = text::parse("define void @f(ptr %p) {\n  store i32 1, ptr %p\n  ret void\n}")?;
//! let picture = dot::cfg(&module.ctx, module.function("f").unwrap());
//! assert!(picture.starts_with("digraph") && picture.contains("m1 = def(entry)"));
//! # Ok::<(), text::ParseError>(())
//! ```

use std::fmt::{self, Display, Write};

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use crate::analysis::Analyses;
use crate::analysis::loops::{Loop, LoopInfo};
use crate::analysis::memory_ssa::{MemoryAccess, MemorySsa, is_def};
use crate::ir::{Block, Context, DomTree, Function, Inst, Op};
use crate::target::Generic;
use crate::text::Names;

/// A longer instruction is cut, so that one `switch` does not set the width of the whole picture.
const LONGEST_LINE: usize = 100;
const MEMORY_COLOUR: &str = "#1f5fbf";
const LOOP_COLOUR: &str = "#b3541e";

/// The control-flow graph, with each block's instructions.
///
/// A loop is a box around its blocks, and its back edges are bold. Beside each access stands its memory SSA: `def`
/// makes a new version of memory from the one before, and `use` reads one. Unreachable blocks are dashed.
pub fn cfg(ctx: &Context, function: &Function) -> String {
    draw(ctx, function, |picture, out| picture.cfg(out))
}

/// The dominator tree of the reachable blocks.
pub fn dominator_tree(ctx: &Context, function: &Function) -> String {
    draw(ctx, function, |picture, out| picture.dominator_tree(out))
}

fn draw(ctx: &Context, function: &Function, contents: impl FnOnce(&Picture<'_>, &mut String) -> fmt::Result) -> String {
    let mut numbers = SecondaryMap::new();
    function
        .blocks()
        .enumerate()
        .for_each(|(number, block)| numbers[block] = number);
    let picture = Picture {
        ctx,
        function,
        names: Names::new(ctx, function),
        analyses: Analyses::new(ctx, &Generic),
        numbers,
    };
    let title = picture.names.value(function.global());
    let mut out = format!(
        "digraph {{\n  label=<{}> labelloc=t newrank=true fontname=monospace\n",
        Text(&title)
    );
    out += "  node [fontname=monospace fontsize=10]\n  edge [fontname=monospace fontsize=10]\n";
    contents(&picture, &mut out).expect("writing to a string cannot fail");
    out + "}\n"
}

/// Text within one of Graphviz's HTML labels.
struct Text<'a>(&'a str);

impl Display for Text<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, character) in self.0.chars().enumerate() {
            match character {
                _ if index == LONGEST_LINE => return f.write_str("..."),
                // Graphviz expands `\N` and its like even here.
                '\\' => f.write_str("\\\\")?,
                '&' | '<' | '>' | '"' | '\'' | '[' | ']' => write!(f, "&#{};", u32::from(character))?,
                _ if character.is_control() => f.write_char(' ')?,
                _ => f.write_char(character)?,
            }
        }
        Ok(())
    }
}

struct Picture<'a> {
    ctx: &'a Context,
    function: &'a Function,
    names: Names<'a>,
    analyses: Analyses<'a>,
    /// Each block's place in the text, which names its node.
    numbers: SecondaryMap<Block, usize>,
}

/// Memory SSA, with its versions numbered in the order of the text.
struct Versions {
    memory: std::rc::Rc<MemorySsa>,
    numbers: FxHashMap<MemoryAccess, usize>,
}

impl Versions {
    fn name(&self, version: MemoryAccess) -> String {
        self.numbers
            .get(&version)
            .map_or_else(|| "entry".to_owned(), |number| format!("m{number}"))
    }
}

impl Picture<'_> {
    fn dominator_tree(&self, out: &mut String) -> fmt::Result {
        let dominators = self.analyses.get::<DomTree>(self.function);
        for block in self.function.blocks().filter(|&block| dominators.is_reachable(block)) {
            writeln!(
                out,
                "  b{} [shape=box label=<{}>]",
                self.numbers[block],
                Text(&self.names.block(block))
            )?;
            if let Some(parent) = dominators.idom(block) {
                writeln!(out, "  b{} -> b{}", self.numbers[parent], self.numbers[block])?;
            }
        }
        Ok(())
    }

    fn versions(&self) -> Versions {
        let (memory, dominators) = (
            self.analyses.get::<MemorySsa>(self.function),
            self.analyses.get::<DomTree>(self.function),
        );
        let versions = self
            .function
            .blocks()
            .filter(|&block| dominators.is_reachable(block))
            .flat_map(|block| {
                let phi = memory.has_phi(block).then_some(MemoryAccess::Phi(block));
                phi.into_iter()
                    .chain(memory.defs(block).iter().map(|&def| MemoryAccess::Def(def)))
            });
        Versions {
            numbers: versions.zip(1..).collect(),
            memory,
        }
    }

    fn cfg(&self, out: &mut String) -> fmt::Result {
        let (loops, versions) = (self.analyses.get::<LoopInfo>(self.function), self.versions());
        // What lies directly in each loop, or in none: its blocks, and its inner loops at their headers.
        let mut members: FxHashMap<Option<Loop>, Vec<Step>> = FxHashMap::default();
        for block in self.function.blocks() {
            members
                .entry(loops.loop_of(block))
                .or_default()
                .push(Step::Block(block));
            if let Some(inner) = loops.loop_with_header(block) {
                members.entry(loops.parent(inner)).or_default().push(Step::Open(inner));
            }
        }
        let mut take = |around| members.remove(&around).unwrap_or_default().into_iter().rev();
        let mut steps: Vec<Step> = take(None).collect();
        while let Some(step) = steps.pop() {
            match step {
                Step::Block(block) => self.block(out, block, &versions)?,
                Step::Open(inner) => {
                    let (header, depth) = (self.numbers[loops.header(inner)], loops.depth(inner));
                    writeln!(out, "  subgraph cluster_{header} {{")?;
                    writeln!(
                        out,
                        "  label=\"loop, depth {depth}\" labeljust=l fontsize=10 style=rounded"
                    )?;
                    writeln!(out, "  color=\"{LOOP_COLOUR}\" fontcolor=\"{LOOP_COLOUR}\"")?;
                    steps.extend([Step::Close].into_iter().chain(take(Some(inner))));
                }
                Step::Close => writeln!(out, "  }}")?,
            }
        }
        self.function
            .blocks()
            .try_for_each(|block| self.edges(out, block, &loops))
    }

    fn block(&self, out: &mut String, block: Block, versions: &Versions) -> fmt::Result {
        let dominators = self.analyses.get::<DomTree>(self.function);
        let is_reachable = dominators.is_reachable(block);
        let style = if is_reachable { "solid" } else { "dashed" };
        writeln!(
            out,
            "  b{} [shape=box margin=0.04 style={style} label=<",
            self.numbers[block]
        )?;
        writeln!(out, "    <table border=\"0\" cellspacing=\"0\" cellpadding=\"1\">")?;
        let phi = (is_reachable && versions.memory.has_phi(block)).then(|| {
            let mut preds = self.function.preds(block).to_vec();
            preds.retain(|&pred| dominators.is_reachable(pred));
            preds.sort_by_key(|&pred| self.numbers[pred]);
            let operands: Vec<String> = preds
                .iter()
                .map(|&pred| versions.name(versions.memory.at_end(pred)))
                .collect();
            format!(
                "{} = phi({})",
                versions.name(MemoryAccess::Phi(block)),
                operands.join(", ")
            )
        });
        row(out, format_args!("<b>{}</b>", Text(&self.names.block(block))), phi)?;
        for inst in self.function.insts(block) {
            let spelling = self
                .names
                .inst(inst)
                .lines()
                .map(str::trim)
                .collect::<Vec<_>>()
                .join(" ");
            row(
                out,
                Text(&spelling),
                is_reachable.then(|| self.memory_note(inst, versions)).flatten(),
            )?;
        }
        writeln!(out, "    </table>>]")
    }

    fn memory_note(&self, inst: Inst, versions: &Versions) -> Option<String> {
        let before = || versions.name(versions.memory.defining_access(self.function, inst));
        if is_def(self.ctx, self.function, inst) {
            return Some(format!(
                "{} = def({})",
                versions.name(MemoryAccess::Def(inst)),
                before()
            ));
        }
        self.function
            .effects(self.ctx, inst)
            .memory
            .reads()
            .then(|| format!("use({})", before()))
    }

    fn edges(&self, out: &mut String, from: Block, loops: &LoopInfo) -> fmt::Result {
        let terminator = self.function.terminator(from);
        for (index, &to) in self.function.succs(from).iter().enumerate() {
            let label = match (self.function.op(terminator), index) {
                (Op::Branch, _) => (index == 0).to_string(),
                (Op::Switch, 0) => "default".to_owned(),
                (Op::Switch, _) => self.names.value(self.function.operand(terminator, index)),
                (Op::Invoke(_), 1) => "unwind".to_owned(),
                _ => String::new(),
            };
            write!(
                out,
                "  b{} -> b{} [label=< {}>",
                self.numbers[from],
                self.numbers[to],
                Text(&label)
            )?;
            if loops
                .loop_with_header(to)
                .is_some_and(|target| loops.contains(target, from))
            {
                write!(out, " style=bold constraint=false color=\"{LOOP_COLOUR}\"")?;
            }
            writeln!(out, "]")?;
        }
        Ok(())
    }
}

/// What is still to be written. Loops nest as deeply as the input likes, so they are walked with a stack.
enum Step {
    Block(Block),
    Open(Loop),
    Close,
}

fn row(out: &mut String, text: impl Display, note: Option<String>) -> fmt::Result {
    write!(out, "    <tr><td align=\"left\">{text}</td>")?;
    if let Some(note) = note {
        write!(
            out,
            "<td align=\"left\"><font color=\"{MEMORY_COLOUR}\">  {}</font></td>",
            Text(&note)
        )?;
    }
    writeln!(out, "</tr>")
}
