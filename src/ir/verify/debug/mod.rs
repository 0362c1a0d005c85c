//! Debug information.
//!
//! A body's check asks only that its locations and variables belong to the function, so it takes time for that body.
//! The module's check reads every node that can be reached, once.

mod nodes;
mod schema;

use rustc_hash::{FxHashMap, FxHashSet};

use super::places::{Body, symbol_place};
use super::{Check, Finding};
use crate::ir::{
    Context, DebugKind, DebugRecord, Function, Global, Inst, Md, MdKind, MdName, MdNode, MdOperand, Module, Str,
    SymbolKind,
};
use nodes::NodeChecker;

fn kind_name(ctx: &Context, node: Md) -> String {
    match ctx.md(node).kind {
        Str::EMPTY => "a tuple".to_owned(),
        kind => format!("a `{}`", ctx.text(kind)),
    }
}

fn is_kind(ctx: &Context, node: Md, kind: &str) -> bool {
    ctx.bytes(ctx.md(node).kind) == kind.as_bytes()
}

fn expect_kind(ctx: &Context, what: &str, node: Md, kind: &str) -> Check {
    require!(
        is_kind(ctx, node, kind),
        "{what} must be a `{kind}`, not {}",
        kind_name(ctx, node)
    );
    Ok(())
}

/// Whether a `DISubprogram` describes a body. In the older spelling it does unless it says otherwise.
fn is_definition(ctx: &Context, subprogram: &MdNode) -> bool {
    const DEFINITION_FLAG: u32 = 8;
    match (subprogram.field(ctx, "spFlags"), subprogram.field(ctx, "isDefinition")) {
        (MdOperand::Text(flags), _) => ctx.text(flags).contains("DISPFlagDefinition"),
        (MdOperand::Number(flags), _) => flags & DEFINITION_FLAG != 0,
        (_, MdOperand::Text(truth)) => ctx.bytes(truth) == b"true",
        _ => true,
    }
}

fn subprogram_of(ctx: &Context, function: Global) -> Option<Md> {
    ctx.attachment(ctx.symbol(function).metadata, MdKind::Dbg)
}

/// Checks that one body's locations and records belong to it.
pub(super) struct BodyChecker<'a> {
    ctx: &'a Context,
    func: &'a Function,
    subprogram: Option<Md>,
    scope_field: Str,
    inlined_at_field: Str,
    /// The subprogram that each scope lies in.
    homes: FxHashMap<Md, Md>,
    /// Locations of inlined calls that are known to lead to this function.
    sound_calls: FxHashSet<Md>,
    last_location: Option<Md>,
}

impl<'a> BodyChecker<'a> {
    /// None where there is nothing to check.
    pub fn new(ctx: &'a Context, func: &'a Function) -> Option<Self> {
        let subprogram = subprogram_of(ctx, func.global());
        if subprogram.is_none() && !func.has_locations() && !func.has_debug_records() {
            return None;
        }
        Some(Self {
            ctx,
            func,
            subprogram,
            scope_field: ctx.string("scope"),
            inlined_at_field: ctx.string("inlinedAt"),
            homes: FxHashMap::default(),
            sound_calls: FxHashSet::default(),
            last_location: None,
        })
    }

    pub fn check(&mut self, inst: Inst) -> Check {
        let func = self.func;
        for (_, record) in func.debug_records(inst) {
            self.check_record(record)?;
        }
        match func.location(inst) {
            Some(location) => self.check_location(location),
            None => self.check_unlocated(inst),
        }
    }

    /// Inlining a call with no location would leave the callee's locations with no way back to this function.
    fn check_unlocated(&self, inst: Inst) -> Check {
        let ctx = self.ctx;
        let Some(callee) = self.func.call(ctx, inst).and_then(|call| call.direct_callee()) else {
            return Ok(());
        };
        let symbol = ctx.symbol(callee);
        let is_inlinable = symbol.is_definition() && !symbol.linkage.is_interposable();
        require!(
            self.subprogram.is_none() || subprogram_of(ctx, callee).is_none() || !is_inlinable,
            "this call needs a location, since both functions have debug information"
        );
        Ok(())
    }

    fn check_record(&mut self, record: &DebugRecord) -> Check {
        let ctx = self.ctx;
        let kind = if record.kind == DebugKind::Label {
            "DILabel"
        } else {
            "DILocalVariable"
        };
        expect_kind(ctx, "what a debug record describes", record.variable, kind)?;
        self.check_location(record.location)?;
        require!(
            self.home_of(record.variable)? == self.home_of(record.location)?,
            "a debug record's `{kind}` and its location belong to different functions"
        );
        Ok(())
    }

    fn check_location(&mut self, location: Md) -> Check {
        if self.last_location == Some(location) {
            return Ok(());
        }
        let mut outermost = location;
        loop {
            expect_kind(self.ctx, "a location", outermost, "DILocation")?;
            let home = self.home_of(outermost)?;
            let Some(call) = self.node_in(outermost, self.inlined_at_field) else {
                let is_own = self.subprogram.is_none_or(|own| own == home);
                require!(is_own, "its location belongs to another function");
                break;
            };
            if !self.sound_calls.insert(call) {
                break;
            }
            outermost = call;
        }
        self.last_location = Some(location);
        Ok(())
    }

    fn node_in(&self, node: Md, field: Str) -> Option<Md> {
        let (_, operand) = self.ctx.md(node).fields.iter().find(|(name, _)| *name == field)?;
        operand.as_node()
    }

    /// The subprogram round the scope of a location, a variable or a label.
    fn home_of(&mut self, node: Md) -> Result<Md, String> {
        let ctx = self.ctx;
        let mut path = Vec::new();
        let mut inner = node;
        let home = loop {
            let Some(scope) = self.node_in(inner, self.scope_field) else {
                return Err(format!("{} needs the field `scope`", kind_name(ctx, inner)));
            };
            if let Some(&home) = self.homes.get(&scope) {
                break home;
            }
            path.push(scope);
            if is_kind(ctx, scope, "DISubprogram") {
                break scope;
            }
            require!(
                is_kind(ctx, scope, "DILexicalBlock") || is_kind(ctx, scope, "DILexicalBlockFile"),
                "the scope of {} must be a `DISubprogram` or a `DILexicalBlock`, not {}",
                kind_name(ctx, inner),
                kind_name(ctx, scope)
            );
            require!(path.len() <= ctx.md_count(), "lexical blocks form a cycle");
            inner = scope;
        };
        self.homes.extend(path.into_iter().map(|scope| (scope, home)));
        Ok(home)
    }
}

/// What is wrong with the module's debug nodes: at most one finding for each symbol, at the first that leads to it.
pub(super) fn check_module(module: &Module, globals: &[Global]) -> Vec<Finding> {
    let ctx = &module.ctx;
    let units = module.named_nodes("llvm.dbg.cu");
    let is_version = |&flag: &Md| {
        let flag = ctx.md(flag);
        matches!(flag.operand(1), MdOperand::String(name) if ctx.bytes(name) == b"Debug Info Version")
            && flag.operand(2).as_value().and_then(|version| ctx.as_u64(version)) == Some(3)
    };
    let is_strict = module.named_nodes("llvm.module.flags").iter().any(is_version);
    let mut checker = ModuleChecker {
        module,
        nodes: NodeChecker::new(ctx, is_strict),
        subprograms: FxHashSet::default(),
    };
    let mut findings: Vec<Finding> = globals
        .iter()
        .filter_map(|&global| checker.symbol(global).err())
        .collect();
    let is_unit = |&unit: &Md| expect_kind(ctx, "each node of `!llvm.dbg.cu`", unit, "DICompileUnit");
    let listed = if is_strict {
        units.iter().try_for_each(is_unit)
    } else {
        Ok(())
    };
    let mut named = module.named_metadata.values().flatten();
    if let Err(message) = listed.and_then(|()| named.try_for_each(|&node| checker.nodes.walk(node))) {
        findings.push(Finding::at_symbol(None, "named metadata".to_owned(), message));
    }
    findings
}

struct ModuleChecker<'a> {
    module: &'a Module,
    nodes: NodeChecker<'a>,
    subprograms: FxHashSet<Md>,
}

impl ModuleChecker<'_> {
    fn symbol(&mut self, global: Global) -> Result<(), Finding> {
        let ctx = &self.module.ctx;
        let at_symbol = |message| Finding::at_symbol(Some(global), symbol_place(ctx, global), message);
        self.attachments(global).map_err(at_symbol)?;
        let Some(func) = self.module.bodies.get(global) else {
            return Ok(());
        };
        if !func.has_locations() && !func.has_debug_records() {
            return Ok(());
        }
        for inst in func.all_insts() {
            let at_inst = |message| Body::new(ctx, func).finding(Some(func.block_of(inst)), Some(inst), message);
            self.instruction(func, inst).map_err(at_inst)?;
        }
        Ok(())
    }

    fn instruction(&mut self, func: &Function, inst: Inst) -> Check {
        for (_, record) in func.debug_records(inst) {
            self.nodes.walk(record.variable)?;
            self.nodes.walk(record.location)?;
            if self.nodes.is_strict
                && let Some(expression) = record.expression
            {
                expect_kind(
                    &self.module.ctx,
                    "a debug record's expression",
                    expression,
                    "DIExpression",
                )?;
            }
        }
        func.location(inst).map_or(Ok(()), |location| self.nodes.walk(location))
    }

    fn attachments(&mut self, global: Global) -> Check {
        let ctx = &self.module.ctx;
        let symbol = ctx.symbol(global);
        for &(name, node) in ctx.attachments(symbol.metadata) {
            self.nodes.walk(node)?;
            if name != MdName::Known(MdKind::Dbg) || !self.nodes.is_strict {
                continue;
            }
            if let SymbolKind::Variable(_) = symbol.kind {
                expect_kind(ctx, "a variable's `!dbg`", node, "DIGlobalVariableExpression")?;
            } else if self.module.bodies.get(global).is_some() {
                expect_kind(ctx, "a function's `!dbg`", node, "DISubprogram")?;
                require!(ctx.md(node).distinct, "the `DISubprogram` of a body must be `distinct`");
                require!(
                    self.subprograms.insert(node),
                    "another function has the same `DISubprogram`"
                );
            }
        }
        Ok(())
    }
}
