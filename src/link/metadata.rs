//! Copying a graph of metadata.
//!
//! A node is copied after its operands, so that equal nodes of both modules become one: alias analysis needs that of
//! type tags. A node that is reached again while its operands are being copied gets its handle early, and is its own.

use rustc_hash::FxHashMap;

use super::copy::{Copier, Visit};
use super::source::Extent;
use crate::ir::{Context, Md, MdNode, MdOperand, Str, Translate};

/// The fields by which a compile unit lists all that is in it. An import leaves them, or it would take everything.
const UNIT_LISTS: [&[u8]; 5] = [b"globals", b"enums", b"retainedTypes", b"imports", b"macros"];

/// A node whose fields are being copied.
struct Frame {
    node: Md,
    next_field: usize,
    fields: Vec<(Str, MdOperand)>,
}

impl Copier<'_> {
    pub(super) fn md_operand(&mut self, operand: MdOperand) -> MdOperand {
        match operand {
            MdOperand::Node(node) => MdOperand::Node(self.copy_graph(node)),
            MdOperand::String(text) => MdOperand::String(self.string(text)),
            MdOperand::Text(text) => MdOperand::Text(self.string(text)),
            MdOperand::Value(value) => MdOperand::Value(self.constant(value)),
            MdOperand::Null | MdOperand::Number(_) => operand,
        }
    }

    pub(super) fn copy_graph(&mut self, root: Md) -> Md {
        let mut stack = Vec::new();
        if let Some(copy) = self.enter(root, &mut stack) {
            return copy;
        }
        let mut copy = root;
        while let Some(mut frame) = stack.pop() {
            match self.copy_fields(&mut frame) {
                Some(unseen) => {
                    stack.push(frame);
                    self.enter(unseen, &mut stack);
                }
                None => copy = self.leave(frame),
            }
        }
        copy
    }

    /// The copy of a node if it has one, or can have one at once. Otherwise the node is opened.
    fn enter(&mut self, node: Md, stack: &mut Vec<Frame>) -> Option<Md> {
        let copy = match self.copies.nodes.visits.get(&node) {
            Some(&Visit::Placed(copy)) => return Some(copy),
            Some(Visit::Open) => Some(self.to.reserve_md()),
            None => self.same_type(node),
        };
        self.copies
            .nodes
            .visits
            .insert(node, copy.map_or(Visit::Open, Visit::Placed));
        if copy.is_none() {
            let fields = Vec::with_capacity(self.from.md(node).fields.len());
            stack.push(Frame {
                node,
                next_field: 0,
                fields,
            });
        }
        copy
    }

    /// Copies fields up to the first that names a node that has not been seen, and gives that node.
    fn copy_fields(&mut self, frame: &mut Frame) -> Option<Md> {
        let from = self.from;
        let contents = from.md(frame.node);
        let leaves_lists = self.extent == Extent::Needed && from.bytes(contents.kind) == b"DICompileUnit";
        while let Some(&(name, operand)) = contents.fields.get(frame.next_field) {
            if !(leaves_lists && UNIT_LISTS.contains(&from.bytes(name))) {
                if let MdOperand::Node(node) = operand
                    && !self.copies.nodes.has_seen(node)
                {
                    return Some(node);
                }
                frame.fields.push((self.string(name), self.md_operand(operand)));
            }
            frame.next_field += 1;
        }
        None
    }

    fn leave(&mut self, frame: Frame) -> Md {
        let original = self.from.md(frame.node);
        let contents = MdNode {
            distinct: original.distinct,
            kind: self.string(original.kind),
            fields: frame.fields.into(),
        };
        if let Visit::Placed(reserved) = self.copies.nodes.visits[&frame.node] {
            self.to.define_md(reserved, contents);
            return reserved;
        }
        let copy = self.to.add_md(contents);
        self.copies.nodes.visits.insert(frame.node, Visit::Placed(copy));
        copy
    }

    /// The destination's definition of the type that a node describes.
    fn same_type(&mut self, node: Md) -> Option<Md> {
        let identifier = self.string(type_identifier(self.from, node)?);
        let identified = self.copies.nodes.identified.get_or_init(|| identified_types(self.to));
        identified.get(&identifier).copied()
    }
}

fn type_identifier(ctx: &Context, node: Md) -> Option<Str> {
    let contents = ctx.md(node);
    if ctx.bytes(contents.kind) != b"DICompositeType" {
        return None;
    }
    match contents.field(ctx, "identifier") {
        MdOperand::String(identifier) => Some(identifier),
        _ => None,
    }
}

fn identified_types(ctx: &Context) -> FxHashMap<Str, Md> {
    let mut types = FxHashMap::default();
    for node in (0..ctx.md_count() as u32).map(Md::from_u32) {
        if let Some(identifier) = type_identifier(ctx, node)
            && ctx.md(node).field(ctx, "elements") != MdOperand::Null
        {
            // Handles are given out by several threads, so the first of two twins is not always the same.
            types
                .entry(identifier)
                .and_modify(|twin| *twin = None)
                .or_insert(Some(node));
        }
    }
    types
        .into_iter()
        .filter_map(|(identifier, node)| Some((identifier, node?)))
        .collect()
}
