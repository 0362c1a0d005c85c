//! Building one body after another in the same memory, for a reader that cannot know their sizes beforehand.
//!
//! Each finished body is cloned, which takes just the memory that it needs.

use super::{Block, Context, Flags, Function, Global, Inst, Md, MdSet, Op, Type, Value, entry};

impl Function {
    /// As [`Self::new`], in the tables of a body that is no longer wanted.
    pub(crate) fn reusing(ctx: &Context, global: Global, old: Self) -> Self {
        fn emptied<T>(mut table: Vec<T>) -> Vec<T> {
            table.clear();
            table
        }

        let mut new = Self::new(ctx, global);
        new.insts = old.insts.emptied();
        new.nodes = old.nodes.emptied();
        new.blocks = old.blocks.emptied();
        new.operands.reuse(old.operands);
        new.edges.blocks = emptied(old.edges.blocks);
        new.edges.positions = emptied(old.edges.positions);
        new.metadata = emptied(old.metadata);
        new.locations = emptied(old.locations);
        new.names = old.names;
        if let Some(names) = &mut new.names {
            names.clear();
        }
        new.debug = old.debug;
        if let Some(debug) = &mut new.debug {
            debug.clear();
        }

        new
    }

    /// A copy of a finished body that takes just the memory that it needs.
    pub(crate) fn exact_copy(&mut self) -> Self {
        self.metadata.truncate(self.insts.len());
        self.locations.truncate(self.insts.len());
        self.names.take_if(|names| names.is_empty());
        self.debug.take_if(|debug| debug.is_empty());
        self.clone()
    }

    /// Gives `inst` its attachments, and a location to each instruction from index `first` on. They have none so far.
    #[inline(always)]
    pub(crate) fn attach_to_newest(&mut self, first: usize, inst: Inst, set: MdSet, location: Option<Md>) {
        let count = self.insts.len();
        if set != MdSet::EMPTY {
            *entry(&mut self.metadata, inst, count) = set;
        }
        if location.is_some() {
            for index in first..count {
                *entry(&mut self.locations, Inst::from_u32(index as u32), count) = location.into();
            }
        }
    }

    /// As [`Self::insert`] at the end of a block that has no terminator yet, and quicker.
    #[inline(always)]
    pub(crate) fn append(
        &mut self,
        block: Block,
        op: Op,
        flags: Flags,
        ty: Type,
        operands: impl ExactSizeIterator<Item = Value>,
    ) -> Inst {
        debug_assert!(op != Op::Phi && self.try_terminator(block).is_none());
        let inst = self.create(op, ty, operands);
        self.insts[inst].flags = flags;
        self.link_last(inst, block);
        inst
    }
}
