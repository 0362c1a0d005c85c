//! The numbered metadata of a module.
//!
//! Equal tuples must be one node, as they are in LLVM: alias analysis takes two type nodes for two types. Specialised
//! nodes are far more numerous and no pass compares them, so each just keeps its number.

use super::error::Result;
use super::outline::Definition;
use super::parser::{BlockReference, Parser, Tables};
use super::scanner::Scanner;
use crate::ir::{Context, Md, MdNode, MdOperand};

#[derive(Clone, Copy, PartialEq)]
enum Visit {
    Unseen,
    Open,
    /// Reached again while open, so that it can only be itself.
    Cyclic,
    Done(Md),
}

/// Reads every definition, and enters it in the table of nodes.
pub(super) fn read<'a>(
    text: Scanner<'a>,
    ctx: &Context,
    tables: &mut Tables<'a>,
    definitions: &[Definition<'a>],
) -> Result<Vec<BlockReference<'a>>> {
    let first = ctx.md_count();
    let mut tuples = Vec::new();
    let mut others = Vec::new();
    for definition in definitions {
        let node = ctx.reserve_md();
        if tables.nodes.insert(definition.name.clone(), node).is_some() {
            return Err(text
                .at(definition.start)
                .error(format!("`!{}` is defined twice", definition.name)));
        }
        let is_tuple = text.at(definition.value).rest().starts_with(b"!{");
        if is_tuple { &mut tuples } else { &mut others }.push((node, definition.value));
    }

    let mut parser = Parser::new(text, ctx, tables);
    let mut contents = vec![None; definitions.len()];
    for (node, start) in tuples {
        contents[node.as_u32() as usize - first] = Some(parser.numbered_node(start)?);
    }
    let mut references = parser.block_references;
    for (definition, node) in definitions.iter().zip(unify(ctx, first, contents)) {
        tables.nodes.insert(definition.name.clone(), node);
    }

    references.extend(
        super::in_batches(text, ctx, tables, &others, |parser, batch| {
            for &(node, start) in batch {
                ctx.define_md(node, parser.numbered_node(start)?);
            }
            Ok(())
        })?
        .1,
    );
    Ok(references)
}

impl Parser<'_, '_> {
    #[inline]
    fn numbered_node(&mut self, start: usize) -> Result<MdNode> {
        let contents = self.seek(start).node_contents()?;
        self.text.expect_entity_end().map(|()| contents)
    }
}

/// Defines the tuples that are reserved from index `first` on, operands first, and gives what stands for each node.
fn unify(ctx: &Context, first: usize, mut tuples: Vec<Option<MdNode>>) -> impl Iterator<Item = Md> {
    let reserved = move |index: usize| Md::from_u32((first + index) as u32);
    let mut visits = vec![Visit::Unseen; tuples.len()];
    let mut stack: Vec<(usize, MdNode, usize)> = Vec::new();
    for root in 0..tuples.len() {
        let mut entering = Some(root);
        loop {
            if let Some(index) = entering.take()
                && let Some(tuple) = tuples[index].take()
            {
                visits[index] = Visit::Open;
                stack.push((index, tuple, 0));
            }
            let Some((index, mut tuple, mut next)) = stack.pop() else {
                break;
            };
            while let Some((_, operand)) = tuple.fields.get_mut(next) {
                let numbered = operand
                    .as_node()
                    .and_then(|node| (node.as_u32() as usize).checked_sub(first));
                if let Some(target) = numbered.filter(|&target| target < visits.len()) {
                    match visits[target] {
                        Visit::Unseen if tuples[target].is_some() => {
                            entering = Some(target);
                            break;
                        }
                        Visit::Open => visits[target] = Visit::Cyclic,
                        Visit::Done(node) => *operand = MdOperand::Node(node),
                        _ => {}
                    }
                }
                next += 1;
            }
            if entering.is_some() {
                stack.push((index, tuple, next));
                continue;
            }
            let is_cyclic = visits[index] == Visit::Cyclic;
            visits[index] = Visit::Done(if is_cyclic {
                reserved(index)
            } else {
                ctx.add_md(tuple.clone())
            });
            // A node that is spelt in place inside a tuple may already hold the reserved handle.
            ctx.define_md(reserved(index), tuple);
        }
    }
    visits.into_iter().enumerate().map(move |(index, visit)| {
        if let Visit::Done(node) = visit {
            node
        } else {
            reserved(index)
        }
    })
}
