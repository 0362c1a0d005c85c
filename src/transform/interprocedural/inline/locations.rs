//! Debug locations of inlined code: each keeps its line and scope, and ends its chain of `inlinedAt` with the call.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::ir::{Context, Function, Md, MdKind, MdNode, MdOperand, Str};
use crate::transform::utils::clone::self_referring_node;

/// The longest chain of `inlinedAt` that is followed, so that a cycle in the input ends.
const MAX_CHAIN: usize = 1 << 12;

pub(super) struct Locations {
    call: Option<Md>,
    /// A distinct copy of the call's location, which tells this inlining from others on the same line.
    site: Option<(Str, Md)>,
    inlined: FxHashMap<Md, Md>,
}

impl Locations {
    pub fn new(ctx: &Context, call: Option<Md>, callee: &Function) -> Self {
        let has_own = |_: &Md| {
            ctx.attachment(ctx.symbol(callee.global()).metadata, MdKind::Dbg)
                .is_some()
        };
        let distinct = |call| {
            (
                ctx.string("inlinedAt"),
                ctx.add_md(MdNode {
                    distinct: true,
                    ..ctx.md(call).clone()
                }),
            )
        };
        Self {
            call,
            site: call.filter(has_own).map(distinct),
            inlined: FxHashMap::default(),
        }
    }

    /// Whether the callee's own locations and variables are kept.
    pub fn are_kept(&self) -> bool {
        self.site.is_some()
    }

    /// The location for the copy of something at `location`. A callee with none of its own takes the call's.
    #[inline]
    pub fn map(&mut self, ctx: &Context, location: Option<Md>) -> Option<Md> {
        match self.site {
            None => self.call,
            Some((field, site)) => location.map(|location| self.extend(ctx, field, site, location)),
        }
    }

    fn extend(&mut self, ctx: &Context, field: Str, site: Md, location: Md) -> Md {
        let (mut chain, mut next, mut outer) = (SmallVec::<[Md; 8]>::new(), Some(location), site);
        while let Some(link) = next.filter(|_| chain.len() < MAX_CHAIN) {
            if let Some(&known) = self.inlined.get(&link) {
                outer = known;
                break;
            }
            chain.push(link);
            next = ctx
                .md(link)
                .fields
                .iter()
                .find(|entry| entry.0 == field)
                .and_then(|entry| entry.1.as_node());
        }
        for &link in chain.iter().rev() {
            let node = ctx.md(link);
            let others = node.fields.iter().copied().filter(|entry| entry.0 != field);
            let fields = others.chain([(field, MdOperand::Node(outer))]).collect();
            outer = ctx.add_md(MdNode {
                distinct: node.distinct,
                kind: node.kind,
                fields,
            });
            self.inlined.insert(link, outer);
        }
        outer
    }

    /// The properties of a loop, with the locations among them moved into the caller.
    pub fn map_loop(&mut self, ctx: &Context, properties: Md) -> Md {
        let location = |operand: MdOperand| {
            operand
                .as_node()
                .filter(|&node| ctx.bytes(ctx.md(node).kind) == b"DILocation")
        };
        if ctx.md(properties).operands().all(|operand| location(operand).is_none()) {
            return properties;
        }
        if let Some(&known) = self.inlined.get(&properties) {
            return known;
        }
        let operands = ctx
            .md(properties)
            .operands()
            .skip(1)
            .filter_map(|operand| match location(operand) {
                Some(inner) => self.map(ctx, Some(inner)).map(MdOperand::Node),
                None => Some(operand),
            });
        let new = self_referring_node(ctx, operands);
        self.inlined.insert(properties, new);
        new
    }
}
