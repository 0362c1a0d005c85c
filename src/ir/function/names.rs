//! The names of a function's arguments, blocks and instructions. They are for people, and mean nothing to passes.

use cranelift_entity::SecondaryMap;

use super::{Block, Function, Inst, Value, ValueKind};

/// A span of [`Names::text`].
#[derive(Clone, Copy, Default, PartialEq)]
struct Name {
    start: u32,
    len: u32,
}

#[derive(Clone, Default)]
pub(super) struct Names {
    text: String,
    insts: SecondaryMap<Inst, Name>,
    blocks: SecondaryMap<Block, Name>,
    args: Vec<Name>,
}

impl Names {
    pub fn is_empty(&self) -> bool {
        self.text.is_empty()
    }

    pub fn clear(&mut self) {
        self.text.clear();
        self.insts.clear();
        self.blocks.clear();
        self.args.clear();
    }

    #[inline]
    fn spelling(&self, name: Name) -> &str {
        if name.len == 0 {
            return "";
        }
        &self.text[name.start as usize..][..name.len as usize]
    }

    fn add(&mut self, name: &str) -> Name {
        let start = self.text.len() as u32;
        self.text.push_str(name);
        Name {
            start,
            len: name.len() as u32,
        }
    }
}

impl Function {
    /// The name of an instruction or argument; empty if it has none. Names need not differ.
    #[inline]
    pub fn value_name(&self, value: Value) -> &str {
        let Some(names) = &self.names else { return "" };
        names.spelling(match value.kind() {
            ValueKind::Inst(inst) => names.insts[inst],
            ValueKind::Arg(position) => names.args.get(position).copied().unwrap_or_default(),
            _ => Name::default(),
        })
    }

    /// Names an instruction or argument. Other values have no names.
    pub fn set_value_name(&mut self, value: Value, name: &str) {
        if name.is_empty() && self.value_name(value).is_empty() {
            return;
        }
        let names = self.names.get_or_insert_default();
        match value.kind() {
            ValueKind::Inst(inst) => names.insts[inst] = names.add(name),
            ValueKind::Arg(position) => {
                names.args.resize(self.params.len(), Name::default());
                names.args[position] = names.add(name);
            }
            _ => {}
        }
    }

    /// The name of a block; empty if it has none.
    #[inline]
    pub fn block_name(&self, block: Block) -> &str {
        let Some(names) = &self.names else { return "" };
        names.spelling(names.blocks[block])
    }

    /// Names a block.
    pub fn set_block_name(&mut self, block: Block, name: &str) {
        if name.is_empty() && self.block_name(block).is_empty() {
            return;
        }
        let names = self.names.get_or_insert_default();
        names.blocks[block] = names.add(name);
    }

    /// Gives `to` the name of `from`, if that has one.
    pub(super) fn copy_name(&mut self, from: Inst, to: Inst) {
        if let Some(names) = &mut self.names
            && names.insts[from].len != 0
        {
            names.insts[to] = names.insts[from];
        }
    }
}
