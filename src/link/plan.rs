//! Deciding what a link does, without changing anything.

use rustc_hash::{FxHashMap, FxHashSet};

use super::error::{LinkError, LinkErrorKind};
use super::flags::{self, FlagEdit};
use super::resolve::{self, Candidate, Side};
use super::source::{Extent, Source, aliased_object, associated, comdat_of, counterpart};
use crate::ir::{ComdatKind, Constant, Context, Global, Linkage, MdOperand, Module, Str, Value};

/// What is taken of one symbol of the source.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Take {
    /// Only its name: the destination's symbol stands for it.
    Nothing,
    /// A declaration, since its definition went with its comdat.
    Declaration,
    /// The symbol as it is, in place of any of its name.
    Whole,
    /// Its elements, after those of the destination's variable.
    Elements,
}

pub(super) struct Step {
    /// The symbol in the source.
    pub global: Global,
    /// The symbol of the destination that it joins.
    pub existing: Option<Global>,
    pub take: Take,
}

/// The outcome for a comdat of the source.
#[derive(Clone, Copy)]
pub(super) struct ComdatChoice {
    pub kind: ComdatKind,
    /// Whose members are kept, where both sides have the comdat and only one may.
    pub winner: Option<Side>,
}

#[derive(Default)]
pub(super) struct Plan {
    /// In the order of the source's text.
    pub steps: Vec<Step>,
    pub comdats: FxHashMap<Str, ComdatChoice>,
    pub flags: Vec<FlagEdit>,
    /// Definitions of the source that gave way, but that one of its aliases still names.
    pub private_copies: Vec<Global>,
}

impl Plan {
    pub fn new(destination: &Module, source: Source<'_>) -> Result<Self, LinkError> {
        let planner = Planner {
            destination,
            source,
            plan: Self::default(),
            pending: Vec::new(),
            seen: FxHashSet::default(),
        };
        planner.run().map_err(|error| error.between(destination, source.module))
    }

    /// Whether the destination's comdat was chosen over the one that this symbol of the source is in.
    pub fn has_lost_comdat(&self, ctx: &Context, global: Global) -> bool {
        let choice = comdat_of(ctx, global).and_then(|comdat| self.comdats.get(&comdat));
        choice.is_some_and(|choice| choice.winner == Some(Side::Destination))
    }

    /// The elements of an appending variable of the source. A constructor goes with the comdat that it is keyed on.
    pub fn appended_elements(&self, ctx: &Context, global: Global) -> Vec<Value> {
        let symbol = ctx.symbol(global);
        let Some(array) = symbol.operands().next() else {
            return Vec::new();
        };
        let is_keyed = matches!(symbol.name(), "llvm.global_ctors" | "llvm.global_dtors");
        let is_kept = |&element: &Value| {
            let key = ctx.constant_member(element, 2).and_then(Value::as_global);
            !(is_keyed && key.is_some_and(|key| self.has_lost_comdat(ctx, key)))
        };
        elements(ctx, array).filter(is_kept).collect()
    }
}

/// The elements of a constant array.
pub(super) fn elements(ctx: &Context, array: Value) -> impl Iterator<Item = Value> {
    let count = ctx.member_count(ctx.constant_type(array)).unwrap_or(0);
    (0..count).filter_map(move |index| ctx.constant_member(array, index))
}

struct Planner<'a> {
    destination: &'a Module,
    source: Source<'a>,
    plan: Plan,
    /// Globals and constants of the source that something wanted mentions.
    pending: Vec<Value>,
    seen: FxHashSet<Value>,
}

impl Planner<'_> {
    fn run(mut self) -> Result<Plan, LinkError> {
        check_targets(self.destination, self.source.module)?;
        self.plan.flags = flags::plan(self.destination, self.source.module)?;
        self.want_roots()?;
        let ctx = &self.source.module.ctx;
        while let Some(value) = self.pending.pop() {
            match (value.as_global(), ctx.constant(value)) {
                (Some(global), _) => self.visit(global)?,
                (_, Some(Constant::BlockAddress(function, _))) => self.want(function),
                (_, Some(Constant::Metadata(MdOperand::Value(inner)))) => self.want(inner),
                (_, Some(constant)) => {
                    for &operand in constant.operands() {
                        self.want(operand);
                    }
                }
                (None, None) => {}
            }
        }
        let places = &self.source.index.places;
        self.plan.steps.sort_by_key(|step| places.get(&step.global));
        self.plan.private_copies.sort_by_key(|global| places.get(global));
        Ok(self.plan)
    }

    fn want(&mut self, value: impl Into<Value>) {
        let value = value.into();
        let ctx = &self.source.module.ctx;
        let is_removed = value.as_global().is_some_and(|global| ctx.symbol(global).is_removed());
        if ctx.as_int(value).is_none() && !is_removed && self.seen.insert(value) {
            self.pending.push(value);
        }
    }

    fn want_roots(&mut self) -> Result<(), LinkError> {
        let old = &self.destination.ctx;
        let new = &self.source.module.ctx;
        if self.source.extent == Extent::Needed {
            for global in old.globals() {
                let symbol = old.symbol(global);
                if !symbol.is_definition()
                    && let Some(wanted) = counterpart(new, symbol)
                {
                    self.want(wanted);
                }
            }
            for &global in &self.source.index.appending {
                self.want(global);
            }
            return Ok(());
        }
        for global in new.globals() {
            self.choose_comdat(global)?;
            if !self.plan.has_lost_comdat(new, global) {
                self.want(global);
            }
        }
        Ok(())
    }

    /// Settles the comdat that a symbol is in, once. Its members stay or go together.
    fn choose_comdat(&mut self, global: Global) -> Result<(), LinkError> {
        let old = self.destination;
        let new = self.source.module;
        let Some(comdat) = comdat_of(&new.ctx, global) else {
            return Ok(());
        };
        if self.plan.comdats.contains_key(&comdat) {
            return Ok(());
        }
        let mut choice = ComdatChoice {
            kind: new.comdats.get(&comdat).copied().unwrap_or(ComdatKind::Any),
            winner: None,
        };
        if let Some(&old_kind) = old.comdats.get(&old.ctx.string(new.ctx.bytes(comdat))) {
            let name = new.ctx.text(comdat);
            choice.kind = resolve::merge_comdat_kinds(&name, old_kind, choice.kind)?;
            choice.winner = resolve::choose_comdat(old, new, &name, choice.kind)?;
            // A comdat can outlast its members, and must not then displace the definition of its key.
            let key = old.ctx.lookup(&name).map(|key| old.ctx.symbol(key));
            if choice.winner.is_some() && key.is_some_and(|key| !key.is_definition()) {
                choice.winner = Some(Side::Source);
            }
        }
        self.plan.comdats.insert(comdat, choice);
        if choice.winner != Some(Side::Destination) {
            let members = self.source.index.comdat_members.get(&comdat);
            for &member in members.into_iter().flatten() {
                self.want(member);
            }
        }
        Ok(())
    }

    fn visit(&mut self, global: Global) -> Result<(), LinkError> {
        let module = self.source.module;
        let symbol = module.ctx.symbol(global);
        self.choose_comdat(global)?;
        let existing = counterpart(&self.destination.ctx, symbol);
        let take = self.decide(global, existing)?;
        self.plan.steps.push(Step { global, existing, take });
        match take {
            Take::Nothing | Take::Declaration => {}
            Take::Elements => {
                for element in self.plan.appended_elements(&module.ctx, global) {
                    self.want(element);
                }
            }
            Take::Whole => {
                self.want_contents(global);
                self.keep_aliased_object(global)?;
            }
        }
        Ok(())
    }

    fn want_contents(&mut self, global: Global) {
        let module = self.source.module;
        let symbol = module.ctx.symbol(global);
        for operand in symbol.operands().chain(associated(&module.ctx, symbol)) {
            self.want(operand);
        }
        if let Some(func) = module.bodies.get(global) {
            for site in func.constant_uses() {
                self.want(func.operand(site.user, site.index));
            }
        }
    }

    /// An alias names a definition, not a name: it keeps its own even where another takes over that name.
    fn keep_aliased_object(&mut self, alias: Global) -> Result<(), LinkError> {
        let ctx = &self.source.module.ctx;
        let Some(object) = aliased_object(ctx, alias).filter(|&object| object != alias) else {
            return Ok(());
        };
        let existing = counterpart(&self.destination.ctx, ctx.symbol(object));
        let gives_way = self.decide(object, existing)? != Take::Whole;
        if gives_way && ctx.symbol(object).is_definition() && !self.plan.private_copies.contains(&object) {
            self.plan.private_copies.push(object);
            self.want_contents(object);
        }
        Ok(())
    }

    fn decide(&self, global: Global, existing: Option<Global>) -> Result<Take, LinkError> {
        let old_ctx = &self.destination.ctx;
        let ctx = &self.source.module.ctx;
        let symbol = ctx.symbol(global);
        let new = Candidate { ctx, symbol };
        let old = existing.map(|existing| Candidate {
            ctx: old_ctx,
            symbol: old_ctx.symbol(existing),
        });
        if let Some(old) = old {
            resolve::check_compatible(old, new)?;
        }
        if symbol.linkage == Linkage::Appending {
            return Ok(Take::Elements);
        }
        let has_lost = self.plan.has_lost_comdat(ctx, global);
        let Some(old) = old else {
            let is_declared_only = has_lost && !symbol.linkage.is_local();
            return Ok(if is_declared_only {
                Take::Declaration
            } else {
                Take::Whole
            });
        };
        let keeps_own = self.source.extent == Extent::Needed && old.symbol.is_definition();
        let winner = if self.displaces_comdat(global, existing) {
            Side::Source
        } else if has_lost || keeps_own {
            Side::Destination
        } else {
            resolve::choose_symbol(old, new)?
        };
        Ok(if winner == Side::Source {
            Take::Whole
        } else {
            Take::Nothing
        })
    }

    /// Whether both symbols are in one comdat, of which the source's was chosen.
    fn displaces_comdat(&self, global: Global, existing: Option<Global>) -> bool {
        let old = &self.destination.ctx;
        let new = &self.source.module.ctx;
        let Some(comdat) = comdat_of(new, global) else {
            return false;
        };
        let old_comdat = existing.and_then(|existing| comdat_of(old, existing));
        self.plan.comdats[&comdat].winner == Some(Side::Source)
            && old_comdat.is_some_and(|name| old.bytes(name) == new.bytes(comdat))
    }
}

fn check_targets(destination: &Module, source: &Module) -> Result<(), LinkError> {
    let old = &destination.ctx;
    let new = &source.ctx;
    if !layouts_agree(old, new) {
        let describe = |ctx: &Context| match ctx.layout().as_str() {
            "" => "the default".to_owned(),
            text => format!("\"{text}\""),
        };
        return Err(LinkError::new(
            LinkErrorKind::Target,
            "the data layout",
            describe(old),
            describe(new),
        ));
    }
    if !old.triple.is_empty() && !new.triple.is_empty() && machine(&old.triple) != machine(&new.triple) {
        return Err(LinkError::new(
            LinkErrorKind::Target,
            "the target triple",
            &old.triple,
            &new.triple,
        ));
    }
    Ok(())
}

/// A module with no layout takes on the other's, unless offsets that were worked out in it would then be wrong.
fn layouts_agree(old: &Context, new: &Context) -> bool {
    match (old.layout().as_str(), new.layout().as_str()) {
        (old, new) if old == new => true,
        ("", _) => old.is_laid_out_as(new.layout()),
        (_, "") => new.is_laid_out_as(old.layout()),
        _ => false,
    }
}

/// The family of processors that a triple names. Vendors and versions of the system may differ.
fn machine(triple: &str) -> &str {
    match triple.split('-').next().unwrap_or(triple) {
        "amd64" | "x86_64h" => "x86_64",
        "arm64" => "aarch64",
        "i386" | "i486" | "i586" | "i686" => "x86",
        name if name.starts_with("thumb") || name.starts_with("armv") => "arm",
        name => name,
    }
}
