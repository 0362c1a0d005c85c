//! The numbered metadata of a module.
//!
//! Equal tuples must be one node, as they are in LLVM: alias analysis takes two type nodes for two types. Specialised
//! nodes are far more numerous and no pass compares them, so each just keeps its number.

use super::error::Result;
use super::outline::NodeOutline;
use super::parser::{BlockReference, Parser, Tables};
use super::scanner::{Name, Scanner};
use crate::ir::{Context, Md, MdNode, MdOperand};

/// How far the search for equal tuples has come with a node.
#[derive(Clone, Copy, PartialEq)]
enum Visit {
    /// It is no tuple, or a distinct one.
    Unshared,
    /// It is this one of the tuples.
    Unseen(u32),
    Open,
    /// Reached again while open, so that it can only be itself.
    Cyclic,
    Done(Md),
}

/// Reads every definition, and enters it in the table of nodes.
pub(super) fn read<'a>(
    text: Scanner<'a>,
    ctx: &mut Context,
    tables: &mut Tables<'a>,
    outlines: &[NodeOutline],
) -> Result<Vec<BlockReference<'a>>> {
    let first = ctx.md_count();
    ctx.reserve_mds(outlines.len());
    let ctx = &*ctx;
    for (index, outline) in outlines.iter().enumerate() {
        let name = Name::Number(outline.number);
        if tables
            .nodes
            .insert(name, Md::from_u32((first + index) as u32))
            .is_some()
        {
            let message = format!("`!{}` is defined twice", outline.number);
            return Err(text.at(outline.start).error(message));
        }
    }

    let read_tuples = |parser: &mut Parser<'a, '_>, batch: &[NodeOutline]| {
        let tuples = batch.iter().filter(|outline| outline.is_tuple);
        tuples
            .map(|outline| parser.numbered_node(outline))
            .collect::<Result<Vec<_>>>()
    };
    let (tuples, mut references) = super::in_batches(text, ctx, tables, outlines, read_tuples)?;
    let mut unifier = Unifier::new(ctx, first, outlines, tuples.into_iter().flatten().collect());
    for (index, outline) in outlines.iter().enumerate() {
        if outline.is_tuple {
            tables.nodes.insert(Name::Number(outline.number), unifier.unify(index));
        }
    }
    drop(unifier);

    let read_others = |parser: &mut Parser<'a, '_>, batch: &[NodeOutline]| {
        for outline in batch.iter().filter(|outline| !outline.is_tuple) {
            let reserved = parser.tables.nodes.get(&Name::Number(outline.number));
            ctx.define_md(
                reserved.expect("each node has a handle"),
                parser.numbered_node(outline)?,
            );
        }
        Ok(())
    };
    let (_, more_references) = super::in_batches(text, ctx, tables, outlines, read_others)?;
    references.extend(more_references);
    Ok(references)
}

impl Parser<'_, '_> {
    #[inline]
    fn numbered_node(&mut self, outline: &NodeOutline) -> Result<MdNode> {
        self.text.jump_to(outline.start);
        self.text.assigned_name()?;
        let contents = self.node_contents()?;
        self.text.expect_entity_end().map(|()| contents)
    }
}

/// A tuple whose operands are being unified.
struct OpenTuple {
    index: usize,
    contents: MdNode,
    next_operand: usize,
}

/// Defines tuples, operands first, so that equal ones become one. Nodes go by their position among the definitions.
struct Unifier<'c> {
    ctx: &'c Context,
    /// The index of the handle that is reserved for the first definition.
    first: usize,
    tuples: Vec<MdNode>,
    visits: Vec<Visit>,
    stack: Vec<OpenTuple>,
}

impl<'c> Unifier<'c> {
    fn new(ctx: &'c Context, first: usize, outlines: &[NodeOutline], tuples: Vec<MdNode>) -> Self {
        let mut visits = vec![Visit::Unshared; outlines.len()];
        let of_tuples = visits.iter_mut().zip(outlines).filter(|(_, outline)| outline.is_tuple);
        for ((visit, _), tuple) in of_tuples.zip(0..) {
            *visit = Visit::Unseen(tuple);
        }
        Self {
            ctx,
            first,
            tuples,
            visits,
            stack: Vec::new(),
        }
    }

    /// What stands for a tuple.
    fn unify(&mut self, root: usize) -> Md {
        self.enter(root);
        while let Some(mut open) = self.stack.pop() {
            match self.next_unseen_operand(&mut open) {
                Some(operand) => {
                    self.stack.push(open);
                    self.enter(operand);
                }
                None => self.define(open),
            }
        }
        match self.visits[root] {
            Visit::Done(node) => node,
            _ => unreachable!("every tuple that is entered gets defined"),
        }
    }

    fn enter(&mut self, index: usize) {
        if let Visit::Unseen(tuple) = self.visits[index] {
            self.visits[index] = Visit::Open;
            self.stack.push(OpenTuple {
                index,
                contents: std::mem::take(&mut self.tuples[tuple as usize]),
                next_operand: 0,
            });
        }
    }

    /// Replaces operands by what stands for them, up to one that must be unified first.
    fn next_unseen_operand(&mut self, open: &mut OpenTuple) -> Option<usize> {
        while let Some((_, operand)) = open.contents.fields.get_mut(open.next_operand) {
            if let MdOperand::Node(node) = operand
                && let Some(index) = (node.as_u32() as usize).checked_sub(self.first)
                && let Some(visit) = self.visits.get_mut(index)
            {
                match *visit {
                    Visit::Unseen(_) => return Some(index),
                    Visit::Open => *visit = Visit::Cyclic,
                    Visit::Done(shared) => *node = shared,
                    Visit::Unshared | Visit::Cyclic => {}
                }
            }
            open.next_operand += 1;
        }
        None
    }

    fn define(&mut self, OpenTuple { index, contents, .. }: OpenTuple) {
        let reserved = Md::from_u32((self.first + index) as u32);
        // A node that is spelt in place inside a tuple may already hold the reserved handle, so that is always defined.
        let shared = if self.visits[index] == Visit::Cyclic {
            self.ctx.define_md(reserved, contents);
            reserved
        } else {
            self.ctx.define_shared_md(reserved, contents)
        };
        self.visits[index] = Visit::Done(shared);
    }
}
