//! A body that is being checked, and how findings name the places in it: as the text does.

use std::cell::OnceCell;

use cranelift_entity::SecondaryMap;

use super::Finding;
use crate::ir::{Block, Context, DomTree, Function, Global, Inst, Type, Value};

pub(super) fn symbol_place(ctx: &Context, global: Global) -> String {
    match ctx.symbol(global).name() {
        "" => "an unnamed global".to_owned(),
        name => format!("@{name}"),
    }
}

/// The numbers by which the text calls blocks and instructions that have no name.
#[derive(Default)]
struct Numbers {
    blocks: SecondaryMap<Block, usize>,
    insts: SecondaryMap<Inst, usize>,
}

/// A function, with what is worked out about it only if some check asks.
pub(super) struct Body<'a> {
    pub ctx: &'a Context,
    pub func: &'a Function,
    dom: OnceCell<Option<DomTree>>,
    numbers: OnceCell<Numbers>,
}

impl<'a> Body<'a> {
    pub fn new(ctx: &'a Context, func: &'a Function) -> Self {
        Self {
            ctx,
            func,
            dom: OnceCell::new(),
            numbers: OnceCell::new(),
        }
    }

    /// None if some block has no terminator, since dominance means nothing until every block has its edges.
    #[inline]
    pub fn dominators(&self) -> Option<&DomTree> {
        let is_complete = || {
            self.func
                .blocks()
                .all(|block| self.func.try_terminator(block).is_some())
        };
        self.dom
            .get_or_init(|| is_complete().then(|| DomTree::new(self.func)))
            .as_ref()
    }

    fn numbers(&self) -> &Numbers {
        let func = self.func;
        self.numbers.get_or_init(|| {
            let unnamed = |value| func.value_name(value).is_empty();
            let mut numbers = Numbers::default();
            let mut next = (0..func.params().len())
                .map(Value::arg)
                .filter(|&arg| unnamed(arg))
                .count();
            for block in func.blocks() {
                numbers.blocks[block] = next;
                next += usize::from(func.block_name(block).is_empty() && func.address_label(block).is_none());
                for inst in func.insts(block) {
                    numbers.insts[inst] = next;
                    next += usize::from(func.ty(inst) != Type::VOID && unnamed(inst.into()));
                }
            }
            numbers
        })
    }

    pub fn block_name(&self, block: Block) -> String {
        match self.func.block_name(block) {
            "" => format!("%{}", self.numbers().blocks[block]),
            name => format!("%{name}"),
        }
    }

    pub fn inst_name(&self, inst: Inst) -> String {
        match self.func.value_name(inst.into()) {
            "" => format!("%{}", self.numbers().insts[inst]),
            name => format!("%{name}"),
        }
    }

    pub fn finding(&self, block: Option<Block>, inst: Option<Inst>, message: String) -> Finding {
        let global = Some(self.func.global());
        Finding {
            is_debug_info: false,
            global,
            block,
            inst,
            place: self.place(block, inst),
            message,
        }
    }

    fn place(&self, block: Option<Block>, inst: Option<Inst>) -> String {
        let mut place = symbol_place(self.ctx, self.func.global());
        place.extend(block.map(|block| format!(", block {}", self.block_name(block))));
        place.extend(inst.map(|inst| match self.func.ty(inst) {
            Type::VOID => format!(", `{}`", self.func.op(inst).mnemonic()),
            _ => format!(", `{} = {}`", self.inst_name(inst), self.func.op(inst).mnemonic()),
        }));
        place
    }
}
