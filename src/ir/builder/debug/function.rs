//! A function's own debug information: its scopes, locations and variables.

use super::super::{FunctionBuilder, Var};
use super::{DebugType, FOREIGN_UNIT, File, Node, Unit, empty_expression};
use crate::ir::{DebugKind, DebugLocation, DebugRecord, Md, MdKind, Value};

/// What the source says of a function; see [`FunctionBuilder::describe_function`].
#[derive(Clone, Debug)]
#[must_use]
pub struct FunctionInfo {
    name: String,
    line: u32,
    file: Option<File>,
    result: Option<DebugType>,
    params: Vec<DebugType>,
}

impl FunctionInfo {
    /// A function with this name in the source, which starts at `line` of its unit's file.
    pub fn new(name: &str, line: u32) -> Self {
        Self {
            name: name.to_owned(),
            line,
            file: None,
            result: None,
            params: Vec::new(),
        }
    }

    /// It is in another file than its unit's.
    pub fn file(self, file: File) -> Self {
        Self {
            file: Some(file),
            ..self
        }
    }

    /// It returns and takes these types.
    pub fn types(self, result: Option<DebugType>, params: &[DebugType]) -> Self {
        Self {
            result,
            params: params.to_vec(),
            ..self
        }
    }
}

/// What the source says of a local variable. It is declared in the current scope, at the current line.
#[derive(Clone, Debug)]
#[must_use]
pub struct VariableInfo {
    name: String,
    ty: DebugType,
    position: Option<u16>,
}

impl VariableInfo {
    /// A variable with this name and type.
    pub fn new(name: &str, ty: DebugType) -> Self {
        Self {
            name: name.to_owned(),
            ty,
            position: None,
        }
    }

    /// It is the source's parameter at `position`, from 0.
    pub fn parameter(self, position: u16) -> Self {
        Self {
            position: Some(position),
            ..self
        }
    }
}

/// Where a described function has got to in the source.
pub(in super::super) struct Scopes {
    file: File,
    function: Md,
    /// The blocks that have been entered and not left.
    nested: Vec<Md>,
    line: u32,
    column: u32,
    /// The positions of the parameters that have been described.
    parameters: Vec<u16>,
}

impl Scopes {
    fn current(&self) -> Md {
        self.nested.last().copied().unwrap_or(self.function)
    }
}

/// A source variable, with all that a record of it needs.
#[derive(Clone, Copy)]
pub(in super::super) struct Described {
    variable: Md,
    expression: Md,
    location: Md,
}

impl Described {
    pub fn record(self, kind: DebugKind, value: Value) -> DebugRecord {
        DebugRecord {
            kind,
            values: DebugLocation::Single(value.unstamped()),
            variable: self.variable,
            expression: Some(self.expression),
            location: self.location,
        }
    }
}

const UNDESCRIBED: &str = "the function has no debug information: call `describe_function` first";

impl FunctionBuilder<'_> {
    /// Gives the function debug information. Call this first: from here on, instructions are at its first line.
    #[track_caller]
    pub fn describe_function(&mut self, unit: Unit, info: &FunctionInfo) {
        if self.scopes.is_some() {
            return self.report("the function has been described already");
        }
        if !unit.is_in(self.module) {
            return self.report(FOREIGN_UNIT);
        }
        let ctx = &mut self.module.ctx;
        let symbol = ctx.symbol(self.func.global());
        let file = info.file.unwrap_or(unit.file);
        let flags = if symbol.linkage.is_local() {
            "DISPFlagLocalToUnit | DISPFlagDefinition"
        } else {
            "DISPFlagDefinition"
        };
        let function = Node::new(ctx, "DISubprogram")
            .string("name", &info.name)
            .node("scope", file.node)
            .node("file", file.node)
            .number("line", info.line.into())
            .node("type", DebugType::function(ctx, info.result, &info.params).node)
            .number("scopeLine", info.line.into())
            .word("flags", "DIFlagPrototyped")
            .word("spFlags", flags)
            .node("unit", unit.node)
            .add_distinct();
        let metadata = ctx.md_set_with(symbol.metadata, MdKind::Dbg, Some(function));
        ctx.symbol_mut(self.func.global()).metadata = metadata;
        self.scopes = Some(Scopes {
            file,
            function,
            nested: Vec::new(),
            line: info.line,
            column: 0,
            parameters: Vec::new(),
        });
        self.update_location();
    }

    /// Puts the instructions that follow at this line and column, both from 1. Column 0 is unknown, and line 0 is code
    /// that belongs to no line.
    #[track_caller]
    pub fn at(&mut self, line: u32, column: u32) {
        let Some(scopes) = &mut self.scopes else {
            return self.report(UNDESCRIBED);
        };
        scopes.line = line;
        // A column has 16 bits.
        scopes.column = if column > u16::MAX.into() { 0 } else { column };
        self.update_location();
    }

    /// Starts a block of the source at the current place. Variables that are described in it are seen only there.
    #[track_caller]
    pub fn enter_scope(&mut self) {
        let Some(scopes) = &mut self.scopes else {
            return self.report(UNDESCRIBED);
        };
        let block = Node::new(&self.module.ctx, "DILexicalBlock")
            .node("scope", scopes.current())
            .node("file", scopes.file.node)
            .number("line", scopes.line.into())
            .number("column", scopes.column.into());
        scopes.nested.push(block.add_distinct());
        self.update_location();
    }

    /// Ends the innermost block of the source.
    #[track_caller]
    pub fn leave_scope(&mut self) {
        match self.scopes.as_mut().and_then(|scopes| scopes.nested.pop()) {
            Some(_) => self.update_location(),
            None => self.report("there is no scope to leave"),
        }
    }

    fn update_location(&mut self) {
        self.location = self.scopes.as_ref().map(|scopes| {
            let place = Node::new(self.ctx(), "DILocation").number("line", scopes.line.into());
            place
                .number("column", scopes.column.into())
                .node("scope", scopes.current())
                .add()
        });
    }

    /// Says that a source variable lives at an address, usually a [slot](Self::slot)'s.
    #[track_caller]
    pub fn describe_slot(&mut self, address: Value, info: &VariableInfo) {
        if self.owns(address) && !self.type_of(address).is_ptr() {
            return self.report(format!(
                "`{}` needs an address; for a value, use `describe_value`",
                info.name
            ));
        }
        self.describe(DebugKind::Declare, address, info);
    }

    /// Says that a source variable has a value from here on, and never another.
    #[track_caller]
    pub fn describe_value(&mut self, value: Value, info: &VariableInfo) {
        self.describe(DebugKind::Value, value, info);
    }

    /// Says that a [`Var`] is a source variable, with the value that it has here and each that it is set to later.
    #[track_caller]
    pub fn describe_variable(&mut self, var: Var, info: &VariableInfo) {
        let value = self.get(var);
        if let Some(described) = self.describe(DebugKind::Value, value, info) {
            self.follow_variable(var, described);
        }
    }

    #[track_caller]
    fn describe(&mut self, kind: DebugKind, value: Value, info: &VariableInfo) -> Option<Described> {
        self.ensure_open();
        if !self.check_operands(&[value]) {
            return None;
        }
        match self.source_variable(info) {
            Ok(described) => {
                self.func.append_debug_record(self.block, described.record(kind, value));
                Some(described)
            }
            Err(message) => {
                self.report(message);
                None
            }
        }
    }

    fn source_variable(&mut self, info: &VariableInfo) -> Result<Described, String> {
        let (Some(scopes), Some(location)) = (&mut self.scopes, self.location) else {
            return Err(UNDESCRIBED.to_owned());
        };
        let ctx = &self.module.ctx;
        let mut node = Node::new(ctx, "DILocalVariable").string("name", &info.name);
        let mut scope = scopes.current();
        if let Some(position) = info.position {
            if scopes.parameters.contains(&position) {
                return Err(format!("parameter {position} has been described already"));
            }
            scopes.parameters.push(position);
            node = node.number("arg", i128::from(position) + 1);
            scope = scopes.function;
        }
        let node = node
            .node("scope", scope)
            .node("file", scopes.file.node)
            .number("line", scopes.line.into());
        Ok(Described {
            variable: node.node("type", info.ty.node).add_distinct(),
            expression: empty_expression(ctx),
            location,
        })
    }
}
