//! Alias analysis: whether two ranges of bytes overlap, and what an instruction may do to one.
//!
//! Two locations in one object are compared as byte ranges, by the [decomposition](super::address) of their addresses.
//! Others are apart if their objects are distinct, if one is a local whose address never gets out, or if type-based
//! tags or scopes say so. A call is judged by its `memory(..)` and by the attributes of its arguments.
//!
//! Nothing is computed in advance, and only the escape of each local object and the relation of each pair of tags are
//! remembered. So an [`AliasAnalysis`] costs nothing to make and stays right while a pass rewrites the function, unless
//! the pass hands the address of a local to something new; then call [`AliasAnalysis::forget`].
//!
//! Type-based tags only say that a load does not read what an earlier store of another type wrote. A store may give
//! memory a new type, so it keeps its place after any access. [`Query::must_precede`] knows that; to move a write up by
//! [`Query::alias`] or [`Query::mod_ref`], ask them [`Query::without_types`].
//!
//! A plain query takes each SSA name to have one value. That holds where one instruction dominates the other, or no
//! back edge lies between them. Otherwise use [`AliasAnalysis::across_iterations`].

mod location;
mod origin;
mod query;
mod tags;

use std::cell::{OnceCell, RefCell};
use std::fmt::Write;

use rustc_hash::FxHashMap;

pub use location::{Extent, Location};
pub use origin::{Escape, Exposure, Origin, visit_exposures};
pub use query::Query;
pub use tags::write_back_keeps_type;

use super::{Analyses, Analysis};
use crate::ir::{Context, Function, Inst, Intrinsic, ModRef, Value};
use crate::text::Names;

/// The key of a string attribute by which a module pass says that a global variable's address is never stored, passed,
/// returned or converted. No argument and no loaded pointer then leads to it, though calls may access it by name.
pub const ADDRESS_NOT_TAKEN: &str = "address-not-taken";

/// How many earlier accesses each access is compared with in [`Analysis::describe`].
const DESCRIBED_NEIGHBOURS: usize = 32;

/// How two locations lie.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Alias {
    /// They share no byte.
    No,
    /// Nothing is known.
    May,
    /// They share some bytes, and not all.
    Partial,
    /// They are the same bytes.
    Must,
}

/// The calls that declare alias scopes.
#[derive(Debug)]
struct ScopeDeclarations {
    calls: Vec<Inst>,
    /// How many instructions the function had ever had when they were found.
    inst_capacity: usize,
}

/// Answers questions about the memory of one function. See the [module](self).
#[derive(Debug, Default)]
pub struct AliasAnalysis {
    escapes: RefCell<FxHashMap<Value, Escape>>,

    scope_declarations: OnceCell<ScopeDeclarations>,
    /// A bit for each address space that shares no memory with the others that have one.
    separate_spaces: u32,
    /// Whether the function calls something like `setjmp`. No pass adds such a call.
    returns_twice: OnceCell<bool>,
}

impl AliasAnalysis {
    /// Asks about one moment, or about two between which no SSA name that is involved changes its value.
    pub fn query<'a>(&'a self, ctx: &'a Context, func: &'a Function) -> Query<'a> {
        Query {
            analysis: self,
            ctx,
            func,
            varies: None,
            trusts_types: true,
        }
    }

    /// Asks about two moments between which the instructions that `varies` accepts may have run again, such as all of
    /// a loop's. Their results may then differ between the two sides, and scopes that they declare do not hold.
    pub fn across_iterations<'a>(
        &'a self,
        ctx: &'a Context,
        func: &'a Function,
        varies: &'a dyn Fn(Inst) -> bool,
    ) -> Query<'a> {
        Query {
            analysis: self,
            ctx,
            func,
            varies: Some(varies),
            trusts_types: true,
        }
    }

    /// How two locations lie; short for [`Query::alias`].
    pub fn alias(&self, ctx: &Context, func: &Function, a: Location, b: Location) -> Alias {
        self.query(ctx, func).alias(a, b)
    }

    /// What `inst` may do to `location`; short for [`Query::mod_ref`].
    pub fn mod_ref(&self, ctx: &Context, func: &Function, inst: Inst, location: Location) -> ModRef {
        self.query(ctx, func).mod_ref(inst, location)
    }

    /// How far the address of an underlying object gets, anywhere in the function. All but local objects have escaped.
    pub fn escape(&self, ctx: &Context, func: &Function, object: Value) -> Escape {
        if !Origin::of(ctx, func, object).is_local() {
            return Escape::Yes;
        }
        *self
            .escapes
            .borrow_mut()
            .entry(object)
            .or_insert_with(|| origin::find_escape(ctx, func, object))
    }

    /// Forgets what is known about escapes.
    pub fn forget(&self) {
        self.escapes.borrow_mut().clear();
    }

    /// Whether any instruction that `varies` accepts declares a scope, or there are too many to tell.
    fn redeclares_scopes(&self, ctx: &Context, func: &Function, varies: &dyn Fn(Inst) -> bool) -> bool {
        const MAX_CANDIDATES: usize = 128;
        let declares =
            |&inst: &Inst| func.contains(inst) && func.intrinsic(ctx, inst) == Some(Intrinsic::NoAliasScopeDecl);
        let known = self.scope_declarations.get_or_init(|| ScopeDeclarations {
            calls: func.calls().filter(declares).collect(),
            inst_capacity: func.inst_capacity(),
        });
        let added = (known.inst_capacity..func.inst_capacity()).map(|index| Inst::from_u32(index as u32));
        known.calls.len() + added.len() > MAX_CANDIDATES
            || known.calls.iter().copied().chain(added).filter(declares).any(varies)
    }
}

impl Analysis for AliasAnalysis {
    fn compute(_: &Function, analyses: &Analyses<'_>) -> Self {
        Self {
            separate_spaces: analyses.target.separate_address_spaces(),
            ..Self::default()
        }
    }

    /// Numbers the instructions that touch memory, and gives each one's relation to the accesses shortly before it.
    fn describe(&self, func: &Function, analyses: &Analyses<'_>) -> String {
        let (ctx, mut text) = (analyses.ctx, String::new());
        let (query, names) = (self.query(ctx, func), Names::new(ctx, func));
        let accesses: Vec<Inst> = func
            .all_insts()
            .filter(|&inst| !func.effects(ctx, inst).memory.is_empty())
            .collect();
        for (index, &inst) in accesses.iter().enumerate() {
            let _ = write!(text, "{index}: {}", describe_access(ctx, func, &names, inst));
            for (earlier, &other) in accesses[..index]
                .iter()
                .enumerate()
                .skip(index.saturating_sub(DESCRIBED_NEIGHBOURS))
            {
                let Some(location) = Location::of(ctx, func, other) else {
                    continue;
                };
                let relation = match Location::of(ctx, func, inst) {
                    Some(own) => ["no", "may", "partial", "must"][query.alias(own, location) as usize],
                    None => ["no", "ref", "mod", "modref"][usize::from(query.mod_ref(inst, location).bits())],
                };
                let _ = write!(text, ", {relation} {earlier}");
            }
            text.push('\n');
        }
        text
    }
}

/// An instruction's opcode, with its address or callee.
pub(super) fn describe_access(ctx: &Context, func: &Function, names: &Names<'_>, inst: Inst) -> String {
    let opcode = func.op(inst).mnemonic();
    match func
        .accessed_address(inst)
        .or_else(|| Some(func.call(ctx, inst)?.callee))
    {
        Some(value) => format!("{opcode} {}", names.value(value)),
        None => opcode.to_owned(),
    }
}
