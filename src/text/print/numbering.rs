//! Numbers for metadata nodes and attribute groups, given in the order in which the text first mentions them.

use cranelift_entity::SecondaryMap;
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use crate::ir::spelling::Spell;
use crate::ir::{AttrSet, Md};

/// Something whose number depends on all the text before it.
#[derive(Clone, Copy)]
pub(super) enum Hole {
    Node(Md),
    Group(AttrSet),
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

#[derive(Default)]
pub(super) struct Numbering {
    /// One more than each node's number; 0 for a node that has none yet.
    numbers: SecondaryMap<Md, u32>,
    nodes: Vec<Md>,
    groups: IndexSet<AttrSet, FxBuildHasher>,
}

impl Numbering {
    pub fn nodes(&self) -> &[Md] {
        &self.nodes
    }

    pub fn groups(&self) -> impl Iterator<Item = AttrSet> {
        self.groups.iter().copied()
    }

    /// The finished text of a draft, made in `buffer` if need be.
    pub fn fill<'a>(&mut self, draft: &'a Draft, buffer: &'a mut Vec<u8>) -> &'a [u8] {
        if draft.holes.is_empty() {
            return &draft.text;
        }
        buffer.clear();
        let mut done = 0;
        for &(at, hole) in &draft.holes {
            buffer.extend_from_slice(&draft.text[done..at]);
            done = at;
            buffer.number(match hole {
                Hole::Node(node) => self.node_number(node),
                Hole::Group(set) => self.group_number(set),
            });
        }
        buffer.extend_from_slice(&draft.text[done..]);
        buffer
    }

    fn group_number(&mut self, set: AttrSet) -> u32 {
        let (number, _is_new) = self.groups.insert_full(set);
        number as u32
    }

    fn node_number(&mut self, node: Md) -> u32 {
        let number = &mut self.numbers[node];
        if *number == 0 {
            self.nodes.push(node);
            *number = self.nodes.len() as u32;
        }
        *number - 1
    }
}
