//! Debug locations of inlined code: each keeps its line and scope, and ends its chain of `inlinedAt` with the call.
//!
//! No decision of the inliner looks at debug information, so that is bounded on its own. Code that lies too deep in a
//! chain is ascribed to the deepest call that is kept, and a callee with far more records than code loses variables.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::ir::{Context, DebugKind, Function, Md, MdKind, MdNode, MdOperand, Rewrite, Str};
use crate::transform::utils::calls::line_zero;
use crate::transform::utils::clone::self_referring_node;

/// The most inlined calls that a location lies within.
const MAX_DEPTH: u32 = 48;
/// The longest chain of `inlinedAt` that is followed, so that a cycle in the input ends.
const MAX_CHAIN: usize = 1 << 12;
/// How many debug records a copy may bring for each instruction of the callee, and how many more.
const RECORDS_PER_INST: usize = 8;
const FREE_RECORDS: usize = 96;

/// The debug records of a callee that its copies get. A variable keeps all of its records or none, as a debugger would
/// show a stale value where one is missing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum KeptRecords {
    #[default]
    None,
    /// Those of its own variables, and none that inlining has brought it.
    Own,
    All,
}

impl KeptRecords {
    pub fn choose(ctx: &Context, func: &Function) -> Self {
        if !func.has_debug_records() {
            return Self::None;
        }
        let budget = RECORDS_PER_INST * func.inst_count() + FREE_RECORDS;
        let records = || func.insts_unordered().flat_map(|inst| func.debug_records(inst));
        if records().count() <= budget {
            return Self::All;
        }
        let field = ctx.string("inlinedAt");
        let own = records().filter(|(_, record)| inlined_at(ctx, field, record.location).is_none());
        if own.count() <= budget { Self::Own } else { Self::None }
    }
}

fn inlined_at(ctx: &Context, field: Str, location: Md) -> Option<Md> {
    let (_, operand) = ctx.md(location).fields.iter().find(|(name, _)| *name == field)?;
    operand.as_node()
}

/// A location of the callee, as it is in the caller.
#[derive(Clone, Copy)]
struct Moved {
    location: Md,
    /// How many inlined calls it lies within. Beyond [`MAX_DEPTH`], `location` is that of one of those calls.
    depth: u32,
}

/// Where the callee's own locations are moved to.
#[derive(Clone, Copy)]
struct Root {
    /// The name `inlinedAt`.
    field: Str,
    /// A distinct copy of the call's location, which tells this inlining from others on the same line.
    call: Moved,
}

pub(super) struct Locations {
    call: Option<Md>,
    /// None if the callee's code takes the location of the call.
    root: Option<Root>,
    moved: FxHashMap<Md, Moved>,
    loops: FxHashMap<Md, Md>,
}

impl Locations {
    pub fn new(ctx: &Context, caller: &Function, callee: &Function, call: Option<Md>) -> Self {
        let keeps_lines = |_: &Md| {
            ctx.attachment(ctx.symbol(callee.global()).metadata, MdKind::Dbg)
                .is_some()
                && caller.attrs(ctx).pair("no-inline-line-tables").is_none()
        };
        let root = call.filter(keeps_lines).map(|call| {
            let field = ctx.string("inlinedAt");
            let outer_calls = std::iter::successors(inlined_at(ctx, field, call), |&link| inlined_at(ctx, field, link));
            let depth = outer_calls.take(MAX_DEPTH as usize).count() as u32;
            let location = ctx.add_md(MdNode {
                distinct: true,
                ..ctx.md(call).clone()
            });
            Root {
                field,
                call: Moved { location, depth },
            }
        });
        let expected = if root.is_some() { callee.inst_count() } else { 0 };
        Self {
            call,
            root,
            moved: FxHashMap::with_capacity_and_hasher(expected, Default::default()),
            loops: FxHashMap::default(),
        }
    }

    /// The location for the copy of an instruction at `location`.
    #[inline]
    pub fn map(&mut self, ctx: &Context, location: Option<Md>) -> Option<Md> {
        match self.root {
            None => self.call,
            Some(root) => location.map(|location| self.extend(ctx, root, location).location),
        }
    }

    /// The location for the copy of a debug record, unless its variable is left out.
    pub fn map_record(&mut self, ctx: &Context, kept: KeptRecords, location: Md) -> Option<Md> {
        let root = self.root?;
        if kept == KeptRecords::Own && inlined_at(ctx, root.field, location).is_some() {
            return None;
        }
        let moved = self.extend(ctx, root, location);
        (moved.depth <= MAX_DEPTH).then_some(moved.location)
    }

    fn extend(&mut self, ctx: &Context, root: Root, location: Md) -> Moved {
        let mut chain = SmallVec::<[Md; 8]>::new();
        let mut next = Some(location);
        let mut outer = root.call;
        while let Some(link) = next.filter(|_| chain.len() < MAX_CHAIN) {
            if let Some(&known) = self.moved.get(&link) {
                outer = known;
                break;
            }
            chain.push(link);
            next = inlined_at(ctx, root.field, link);
        }
        for &link in chain.iter().rev() {
            outer.depth += 1;
            if outer.depth <= MAX_DEPTH {
                let node = ctx.md(link);
                let is_inlined = node.fields.iter().any(|(name, _)| *name == root.field);
                let mut fields = Vec::with_capacity(node.fields.len() + usize::from(!is_inlined));
                fields.extend(node.fields.iter().filter(|(name, _)| *name != root.field));
                fields.push((root.field, MdOperand::Node(outer.location)));
                // Its chain ends in the root, which is new, so there is no older node to share.
                outer.location = ctx.add_unshared_md(MdNode {
                    distinct: node.distinct,
                    kind: node.kind,
                    fields: fields.into(),
                });
            }
            self.moved.insert(link, outer);
        }
        outer
    }

    /// The properties of a loop, with the locations among them moved into the caller.
    pub fn map_loop(&mut self, ctx: &Context, properties: Md) -> Md {
        let as_location = |operand: MdOperand| {
            operand
                .as_node()
                .filter(|&node| ctx.bytes(ctx.md(node).kind) == b"DILocation")
        };
        if ctx
            .md(properties)
            .operands()
            .all(|operand| as_location(operand).is_none())
        {
            return properties;
        }
        if let Some(&known) = self.loops.get(&properties) {
            return known;
        }
        let mut operands = Vec::new();
        for operand in ctx.md(properties).operands().skip(1) {
            match as_location(operand) {
                Some(location) => operands.extend(self.map(ctx, Some(location)).map(MdOperand::Node)),
                None => operands.push(operand),
            }
        }
        let new = self_referring_node(ctx, operands);
        self.loops.insert(properties, new);
        new
    }
}

/// Gives `copy`, whose body is that of `original`, debug information that shows the original as inlined into it. Two
/// functions cannot share a subprogram.
pub(crate) fn describe_copy(ctx: &mut Context, original: &Function, copy: &mut Function) {
    if let Some(subprogram) = ctx.attachment(ctx.symbol(original.global()).metadata, MdKind::Dbg) {
        let node = ctx.md(subprogram);
        let is_shared = |(name, _): &(Str, MdOperand)| !matches!(ctx.bytes(*name), b"retainedNodes" | b"linkageName");
        let own = ctx.add_md(MdNode {
            fields: node.fields.iter().copied().filter(is_shared).collect(),
            ..node.clone()
        });
        let set = ctx.symbol(copy.global()).metadata;
        ctx.symbol_mut(copy.global()).metadata = ctx.md_set_with(set, MdKind::Dbg, Some(own));
    }
    let ctx = &*ctx;
    let mut locations = Locations::new(ctx, copy, original, line_zero(ctx, copy));
    for inst in copy.all_insts().collect::<Vec<_>>() {
        copy.set_location(inst, locations.map(ctx, copy.location(inst)));
        let properties = copy
            .attachment(ctx, inst, MdKind::Loop)
            .map(|node| locations.map_loop(ctx, node));
        copy.set_metadata(inst, ctx.md_set_after(copy.metadata(inst), Rewrite::Cloned));
        copy.set_attachment(ctx, inst, MdKind::Loop, properties);
        for id in copy.debug_records(inst).map(|(id, _)| id).collect::<Vec<_>>() {
            let Some(record) = copy.debug_record_mut(id) else {
                continue;
            };
            if matches!(record.kind, DebugKind::Assign { .. }) {
                record.kind = DebugKind::Value;
            }
            match locations.map_record(ctx, KeptRecords::All, record.location) {
                Some(location) => record.location = location,
                None => copy.remove_debug_record(id),
            }
        }
    }
}
