//! Debug information.
//!
//! A body's check asks only that its locations and variables belong to the function, so it takes time for that body.
//! The module's check reads every node once, and reports those that are wrong and can be reached.

mod kinds;
mod nodes;
mod schema;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::places::{Body, symbol_place};
use super::{Check, Finding};
use crate::ir::{
    Context, DebugKind, DebugRecord, Function, Global, Inst, Md, MdKind, MdName, MdNode, MdOperand, Module, Str,
    SymbolKind,
};
use kinds::Kinds;
use nodes::NodeWalker;

fn kind_name(ctx: &Context, node: Md) -> String {
    contents_name(ctx, ctx.md(node))
}

fn contents_name(ctx: &Context, node: &MdNode) -> String {
    match node.kind {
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

#[inline]
fn node_in(node: &MdNode, field: Str) -> Option<Md> {
    let (_, operand) = node.fields.iter().find(|(name, _)| *name == field)?;
    operand.as_node()
}

fn subprogram_of(ctx: &Context, function: Global) -> Option<Md> {
    ctx.attachment(ctx.symbol(function).metadata, MdKind::Dbg)
}

/// The names that a body's check asks for most, as the context has interned them.
#[derive(Clone, Copy, Default)]
struct Words {
    scope: Str,
    inlined_at: Str,
    location: Str,
    variable: Str,
}

/// Checks that a body's locations and records belong to it.
pub(super) struct BodyChecker<'a> {
    ctx: &'a Context,
    /// Empty until a body has debug information.
    words: Words,
    subprogram: Option<Md>,
    /// The subprogram that each scope lies in.
    homes: FxHashMap<Md, Md>,
    /// Locations of inlined calls that are known to lead to this function.
    sound_calls: FxHashSet<Md>,
    last_location: Option<Md>,
}

impl<'a> BodyChecker<'a> {
    pub fn new(ctx: &'a Context) -> Self {
        Self {
            ctx,
            words: Words::default(),
            subprogram: None,
            homes: FxHashMap::default(),
            sound_calls: FxHashSet::default(),
            last_location: None,
        }
    }

    /// The first fault and its instruction. One wrong scope shows at every instruction in it, so that is enough.
    pub fn check(&mut self, func: &Function) -> Result<(), (Inst, String)> {
        self.subprogram = subprogram_of(self.ctx, func.global());
        if self.subprogram.is_none() && !func.has_locations() && !func.has_debug_records() {
            return Ok(());
        }
        self.start_body(func);
        for block in func.blocks() {
            for inst in func.insts(block) {
                self.check_inst(func, inst).map_err(|message| (inst, message))?;
            }
        }
        Ok(())
    }

    fn start_body(&mut self, func: &Function) {
        if self.words.scope == Str::EMPTY {
            self.words = Words {
                scope: self.ctx.string("scope"),
                inlined_at: self.ctx.string("inlinedAt"),
                location: self.ctx.string("DILocation"),
                variable: self.ctx.string("DILocalVariable"),
            };
        }
        // Clearing takes time for the capacity, which one large body must not leave to all the rest.
        self.homes.clear();
        self.homes.shrink_to(4 * func.inst_count() + 64);
        self.sound_calls.clear();
        self.sound_calls.shrink_to(4 * func.inst_count() + 64);
        self.last_location = None;
    }

    #[inline]
    fn check_inst(&mut self, func: &Function, inst: Inst) -> Check {
        for (_, record) in func.debug_records(inst) {
            self.check_record(record)?;
        }
        match func.location(inst) {
            Some(location) if self.last_location == Some(location) => Ok(()),
            Some(location) => self.check_location(location).map(drop),
            None => self.check_unlocated(func, inst),
        }
    }

    /// Inlining a call with no location would leave the callee's locations with no way back to this function.
    fn check_unlocated(&self, func: &Function, inst: Inst) -> Check {
        let ctx = self.ctx;
        let Some(callee) = func.call(ctx, inst).and_then(|call| call.direct_callee()) else {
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
        if record.kind == DebugKind::Label || ctx.md(record.variable).kind != self.words.variable {
            expect_kind(ctx, "what a debug record describes", record.variable, kind)?;
        }
        let home = self.check_location(record.location)?;
        require!(
            self.home_of(ctx.md(record.variable))? == home,
            "a debug record's `{kind}` and its location belong to different functions"
        );
        Ok(())
    }

    /// The subprogram of a location that leads to this function.
    #[inline]
    fn check_location(&mut self, location: Md) -> Result<Md, String> {
        let (own_home, mut call) = self.read_location(location)?;
        let mut home = own_home;
        while let Some(outer) = call {
            if !self.sound_calls.insert(outer) {
                break;
            }
            (home, call) = self.read_location(outer)?;
        }
        require!(
            call.is_some() || self.subprogram.is_none_or(|own| own == home),
            "its location belongs to another function"
        );
        self.last_location = Some(location);
        Ok(own_home)
    }

    /// The subprogram of a location, and the call that it was inlined at.
    #[inline(always)]
    fn read_location(&mut self, location: Md) -> Result<(Md, Option<Md>), String> {
        let contents = self.ctx.md(location);
        if contents.kind != self.words.location {
            expect_kind(self.ctx, "a location", location, "DILocation")?;
        }
        Ok((self.home_of(contents)?, node_in(contents, self.words.inlined_at)))
    }

    /// The subprogram round the scope of a location, a variable or a label.
    #[inline(always)]
    fn home_of(&mut self, node: &MdNode) -> Result<Md, String> {
        match node_in(node, self.words.scope).and_then(|scope| self.homes.get(&scope)) {
            Some(&home) => Ok(home),
            None => self.find_home(node),
        }
    }

    fn find_home(&mut self, node: &MdNode) -> Result<Md, String> {
        let ctx = self.ctx;
        let mut path = SmallVec::<[Md; 8]>::new();
        let mut inner = node;
        let home = loop {
            let Some(scope) = node_in(inner, self.words.scope) else {
                return Err(format!("{} needs the field `scope`", contents_name(ctx, inner)));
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
                contents_name(ctx, inner),
                kind_name(ctx, scope)
            );
            require!(path.len() <= ctx.md_count(), "lexical blocks form a cycle");
            inner = ctx.md(scope);
        };
        self.homes.extend(path.into_iter().map(|scope| (scope, home)));
        Ok(home)
    }
}

/// What is wrong with the module's debug nodes: at most one finding for each symbol, at the first that leads to it.
pub(super) fn check_module(module: &Module) -> Vec<Finding> {
    let ctx = &module.ctx;
    let units = module.named_nodes("llvm.dbg.cu");
    let is_version = |&flag: &Md| {
        let flag = ctx.md(flag);
        matches!(flag.operand(1), MdOperand::String(name) if ctx.bytes(name) == b"Debug Info Version")
            && flag.operand(2).as_value().and_then(|version| ctx.as_u64(version)) == Some(3)
    };
    let is_strict = module.named_nodes("llvm.module.flags").iter().any(is_version);
    let kinds = Kinds::of(ctx);
    let mut checker = ModuleChecker {
        module,
        kinds: &kinds,
        is_strict,
        // Following references is slow, and only serves to say who uses a node that is wrong.
        nodes: (!nodes::are_all_sound(ctx, &kinds, is_strict)).then(|| NodeWalker::new(ctx, &kinds, is_strict)),
        subprograms: FxHashSet::default(),
    };
    let mut findings: Vec<Finding> = ctx
        .globals()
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
    if let Err(message) = listed.and_then(|()| named.try_for_each(|&node| checker.walk(node))) {
        findings.push(Finding::at_symbol(None, "named metadata".to_owned(), message));
    }
    findings
}

struct ModuleChecker<'a> {
    module: &'a Module,
    kinds: &'a Kinds,
    /// Whether the module has the flag "Debug Info Version". Without it LLVM only parses the nodes, and then drops them.
    is_strict: bool,
    /// None if every node is sound.
    nodes: Option<NodeWalker<'a>>,
    subprograms: FxHashSet<Md>,
}

impl ModuleChecker<'_> {
    fn walk(&mut self, root: Md) -> Check {
        self.nodes.as_mut().map_or(Ok(()), |nodes| nodes.walk(root))
    }

    fn is_expression(&self, node: Md) -> bool {
        self.kinds
            .schema_of(node)
            .is_some_and(|schema| schema.kind == "DIExpression")
    }

    fn symbol(&mut self, global: Global) -> Result<(), Finding> {
        let ctx = &self.module.ctx;
        let at_symbol = |message| Finding::at_symbol(Some(global), symbol_place(ctx, global), message);
        self.attachments(global).map_err(at_symbol)?;
        let Some(func) = self.module.bodies.get(global) else {
            return Ok(());
        };
        let mut expressions = func.all_debug_records().filter_map(|record| record.expression);
        if self.nodes.is_none() && expressions.all(|node| self.is_expression(node)) {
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
            self.walk(record.variable)?;
            self.walk(record.location)?;
            if self.is_strict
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
        func.location(inst).map_or(Ok(()), |location| self.walk(location))
    }

    fn attachments(&mut self, global: Global) -> Check {
        let ctx = &self.module.ctx;
        let symbol = ctx.symbol(global);
        for &(name, node) in ctx.attachments(symbol.metadata) {
            self.walk(node)?;
            if name != MdName::Known(MdKind::Dbg) || !self.is_strict {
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
