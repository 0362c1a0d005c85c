//! Debug information: what a debugger needs to show source lines and variables.
//!
//! ```
//! use swpp_midend::ir::builder::FunctionBuilder;
//! use swpp_midend::ir::builder::debug::{DebugType, Encoding, FunctionInfo, Language, Unit, VariableInfo};
//! use swpp_midend::ir::{Module, Type};
//!
//! let mut module = Module::new();
//! let unit = Unit::new(&mut module, "twice.toy", "/src", Language::C, "toy 1.0");
//! let int = DebugType::basic(&module.ctx, "int", 8, Encoding::Signed);
//!
//! let twice = module.declare_function("twice", Type::I64, &[Type::I64])?;
//! let mut b = FunctionBuilder::new(&mut module, twice)?;
//! b.describe_function(unit, &FunctionInfo::new("twice", 1).types(Some(int), &[int]));
//! let x = b.param(0);
//! b.describe_value(x, &VariableInfo::new("x", int).parameter(0));
//! b.at(2, 5);
//! let sum = b.add(x, x);
//! b.ret(sum);
//! b.finish()?;
//! assert!(module.to_string().contains("!DILocation(line: 2, column: 5"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Functions and globals are given only their source names. Told a symbol's name too, gdb would go by that alone.

mod function;
mod types;

pub(super) use function::{Described, Scopes};
pub use function::{FunctionInfo, VariableInfo};
pub use types::{DebugType, Encoding, Fields, ForwardType, Variant};

use super::BuildError;
use crate::ir::{Context, Global, Md, MdKind, MdNode, MdOperand, Module, Str, Type};

keywords! {
    /// The language that a debugger takes the source for. A new language picks the one whose values it prints best as.
    #[non_exhaustive]
    pub enum Language {
        C = "DW_LANG_C99", CPlusPlus = "DW_LANG_C_plus_plus_14", Rust = "DW_LANG_Rust", D = "DW_LANG_D",
        Go = "DW_LANG_Go", Swift = "DW_LANG_Swift", Fortran = "DW_LANG_Fortran95", Ada = "DW_LANG_Ada95",
        Pascal = "DW_LANG_Pascal83",
    }
}

/// A source file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct File {
    node: Md,
}

impl File {
    /// The file at `path`, which if it is relative starts from `directory`.
    pub fn new(ctx: &Context, path: &str, directory: &str) -> Self {
        let node = Node::new(ctx, "DIFile")
            .string("filename", path)
            .string("directory", directory)
            .add();
        Self { node }
    }
}

/// A unit of compilation, which every described function and global belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Unit {
    node: Md,
    file: File,
    /// The tuple of its global variables, which grows in place.
    globals: Md,
}

impl Unit {
    /// Adds a unit for a source file to a module, with the module flags that back ends ask for. `producer` names the
    /// compiler.
    pub fn new(module: &mut Module, path: &str, directory: &str, language: Language, producer: &str) -> Self {
        let ctx = &module.ctx;
        let file = File::new(ctx, path, directory);
        let globals = ctx.add_unshared_md(MdNode::default());
        let node = Node::new(ctx, "DICompileUnit")
            .word("language", language.keyword())
            .node("file", file.node)
            .string("producer", producer)
            .word("emissionKind", "FullDebug")
            .node("globals", globals)
            .add_distinct();
        module
            .named_metadata
            .entry(ctx.string("llvm.dbg.cu"))
            .or_default()
            .push(node);

        const WARNING: i128 = 2;
        const MAX: i128 = 7;
        add_flag(module, WARNING, "Debug Info Version", 3);
        if module.ctx.triple.ends_with("msvc") {
            add_flag(module, WARNING, "CodeView", 1);
        } else {
            add_flag(module, MAX, "Dwarf Version", 4);
        }
        Self { node, file, globals }
    }

    /// The unit's main file.
    pub fn file(self) -> File {
        self.file
    }

    /// Says that a global variable is the source's variable `name`, declared at `line` of the unit's file.
    #[track_caller]
    pub fn describe_global(
        self,
        module: &mut Module,
        global: Global,
        name: &str,
        line: u32,
        ty: DebugType,
    ) -> Result<(), BuildError> {
        if !module.owns(global) || module.ctx.symbol(global).as_variable().is_none() {
            return Err(BuildError::new(
                "only a global variable of this module can be described as one",
            ));
        }
        if !self.is_in(module) {
            return Err(BuildError::new(FOREIGN_UNIT));
        }
        let ctx = &mut module.ctx;
        let symbol = ctx.symbol(global);
        let variable = Node::new(ctx, "DIGlobalVariable")
            .string("name", name)
            .node("scope", self.node)
            .node("file", self.file.node)
            .number("line", line.into())
            .node("type", ty.node)
            .word("isLocal", &symbol.linkage.is_local().to_string())
            .word("isDefinition", "true")
            .add_distinct();
        let located = Node::new(ctx, "DIGlobalVariableExpression")
            .node("var", variable)
            .node("expr", empty_expression(ctx))
            .add();
        let metadata = ctx.md_set_with(symbol.metadata, MdKind::Dbg, Some(located));
        ctx.symbol_mut(global).metadata = metadata;
        let all = MdNode::tuple(ctx.md(self.globals).operands().chain([MdOperand::Node(located)]));
        ctx.replace_md(self.globals, all);
        Ok(())
    }

    fn is_in(self, module: &Module) -> bool {
        module.named_nodes("llvm.dbg.cu").contains(&self.node)
    }
}

const FOREIGN_UNIT: &str = "this unit belongs to another module";

/// Adds a module flag, unless the module has one of that name.
fn add_flag(module: &mut Module, behaviour: i128, name: &str, value: i128) {
    let ctx = &module.ctx;
    let name = MdOperand::String(ctx.string(name));
    let flags = module
        .named_metadata
        .entry(ctx.string("llvm.module.flags"))
        .or_default();
    if !flags.iter().any(|&flag| ctx.md(flag).operand(1) == name) {
        let number = |number| MdOperand::Value(ctx.int(Type::I32, number));
        flags.push(ctx.add_md(MdNode::tuple([number(behaviour), name, number(value)])));
    }
}

fn empty_expression(ctx: &Context) -> Md {
    Node::new(ctx, "DIExpression").add()
}

/// A specialised node, field by field.
struct Node<'c> {
    ctx: &'c Context,
    kind: Str,
    fields: Vec<(Str, MdOperand)>,
}

impl<'c> Node<'c> {
    fn new(ctx: &'c Context, kind: &str) -> Self {
        Self {
            ctx,
            kind: ctx.string(kind),
            fields: Vec::new(),
        }
    }

    fn field(mut self, name: &str, operand: MdOperand) -> Self {
        self.fields.push((self.ctx.string(name), operand));
        self
    }

    fn string(self, name: &str, text: &str) -> Self {
        let text = self.ctx.string(text);
        self.field(name, MdOperand::String(text))
    }

    fn word(self, name: &str, word: &str) -> Self {
        let word = self.ctx.string(word);
        self.field(name, MdOperand::Text(word))
    }

    fn number(self, name: &str, number: i128) -> Self {
        match u32::try_from(number) {
            Ok(small) => self.field(name, MdOperand::Number(small)),
            Err(_) => self.word(name, &number.to_string()),
        }
    }

    /// A size or an offset, which the node gives in bits.
    fn bytes(self, name: &str, bytes: u64) -> Self {
        self.number(name, i128::from(bytes) * 8)
    }

    fn node(self, name: &str, node: impl Into<Option<Md>>) -> Self {
        self.field(name, node.into().map_or(MdOperand::Null, MdOperand::Node))
    }

    fn list(self, name: &str, nodes: impl IntoIterator<Item = Option<Md>>) -> Self {
        let operands = nodes
            .into_iter()
            .map(|node| node.map_or(MdOperand::Null, MdOperand::Node));
        let list = self.ctx.add_md(MdNode::tuple(operands));
        self.node(name, list)
    }

    fn contents(self, distinct: bool) -> MdNode {
        MdNode {
            distinct,
            kind: self.kind,
            fields: self.fields.into(),
        }
    }

    fn add(self) -> Md {
        self.ctx.add_md(self.contents(false))
    }

    fn add_distinct(self) -> Md {
        self.ctx.add_md(self.contents(true))
    }
}
