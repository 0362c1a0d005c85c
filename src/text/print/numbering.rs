//! Numbers for metadata nodes and attribute groups, given in the order in which the text first mentions them.

use cranelift_entity::SecondaryMap;
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::memo::Memo;
use crate::ir::spelling::{Spell, is_name_byte};
use crate::ir::{AttrSet, Context, Md, MdSet};

/// Something whose spelling depends on all the text before it.
#[derive(Clone, Copy)]
pub(super) enum Hole {
    /// The number of a node.
    Node(Md),
    /// The number of a group.
    Group(AttrSet),
    /// Each attachment, after a comma.
    Attachments(MdSet),
}

/// Text that lacks its numbers.
#[derive(Default)]
pub(super) struct Draft {
    pub text: Vec<u8>,
    holes: Vec<(usize, Hole)>,
}

impl Draft {
    pub fn has_holes(&self) -> bool {
        !self.holes.is_empty()
    }

    #[inline]
    pub fn hole(&mut self, hole: Hole) {
        self.holes.push((self.text.len(), hole));
    }
}

/// `!name`, for an attachment or for named metadata.
pub(super) fn spell_md_name(out: &mut Vec<u8>, name: &[u8]) {
    let (first, others) = name.split_at(name.len().min(1));
    let may_start = |byte: u8| is_name_byte(byte) && !byte.is_ascii_digit();
    out.text("!").escaped(first, may_start).escaped(others, is_name_byte);
}

#[derive(Default)]
pub(super) struct Numbering {
    /// One more than each node's number; 0 for a node that has none yet.
    numbers: SecondaryMap<Md, u32>,
    nodes: Vec<Md>,
    groups: IndexSet<AttrSet, FxBuildHasher>,
    attachments: Memo<MdSet>,
}

impl Numbering {
    /// With room for all the nodes of a context.
    pub fn for_module(ctx: &Context) -> Self {
        let mut numbering = Self::default();
        numbering.numbers.resize(ctx.md_count());
        numbering
    }

    pub fn nodes(&self) -> &[Md] {
        &self.nodes
    }

    pub fn groups(&self) -> impl Iterator<Item = AttrSet> {
        self.groups.iter().copied()
    }

    /// Appends the finished text of a draft.
    pub fn fill(&mut self, ctx: &Context, draft: &Draft, out: &mut Vec<u8>) {
        let mut done = 0;
        for &(at, hole) in &draft.holes {
            out.extend_from_slice(&draft.text[done..at]);
            done = at;
            self.spell(ctx, hole, out);
        }
        out.extend_from_slice(&draft.text[done..]);
    }

    /// Appends what fills the next hole of the text.
    #[inline(always)]
    pub fn spell(&mut self, ctx: &Context, hole: Hole, out: &mut Vec<u8>) {
        match hole {
            Hole::Node(node) => self.spell_node(node, out),
            Hole::Group(set) => self.spell_group(set, out),
            Hole::Attachments(set) => {
                if !self.attachments.recall(set, out) {
                    self.spell_attachments(ctx, set, out);
                }
            }
        }
    }

    fn spell_group(&mut self, set: AttrSet, out: &mut Vec<u8>) {
        let (number, _is_new) = self.groups.insert_full(set);
        out.number(number);
    }

    fn spell_node(&mut self, node: Md, out: &mut Vec<u8>) {
        let number = &mut self.numbers[node];
        if *number == 0 {
            self.nodes.push(node);
            *number = self.nodes.len() as u32;
        }
        out.number(*number - 1);
    }

    fn spell_attachments(&mut self, ctx: &Context, set: MdSet, out: &mut Vec<u8>) {
        let start = out.len();
        for &(name, node) in ctx.attachments(set) {
            spell_md_name(out.text(", "), ctx.md_name_bytes(name));
            self.spell_node(node, out.text(" !"));
        }
        self.attachments.insert(set, &out[start..]);
    }
}
