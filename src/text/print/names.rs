//! What things are called in the text: for messages, and for one function that mentions another's.

use std::cell::{OnceCell, RefCell};
use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use super::{Locals, Numbering, Printer, Spelling, Spellings};
use crate::ir::spelling::into_text;
use crate::ir::{Block, Context, Function, Global, Inst, Module, Str, SymbolKind, Value};

/// The spellings within one function, for messages, dumps and pictures. They are those of
/// [`print_function`](super::print_function).
pub struct Names<'a> {
    ctx: &'a Context,
    func: &'a Function,
    module: ModuleNames,
    locals: Locals,
    numbering: OnceCell<RefCell<Numbering>>,
}

impl<'a> Names<'a> {
    /// Names all that is in `func`, in time proportional to its size.
    pub fn new(ctx: &'a Context, func: &'a Function) -> Self {
        Self {
            ctx,
            func,
            module: ModuleNames::of_function(ctx, func),
            locals: Locals::new(func),
            numbering: OnceCell::new(),
        }
    }

    /// A value without its type: `%x`, `@g` or `7`.
    pub fn value(&self, value: impl Into<Value>) -> String {
        self.spell(|printer| _ = printer.value(value.into()))
    }

    /// A block as an operand: `%entry`.
    pub fn block(&self, block: Block) -> String {
        self.spell(|printer| _ = printer.block(block))
    }

    /// A whole instruction, with no indentation or line end: `%x = add i32 %a, 1`.
    pub fn inst(&self, inst: Inst) -> String {
        if !self.func.contains(inst) {
            return self.value(inst);
        }
        self.spell(|printer| printer.instruction(inst, &self.locals.edge_order(self.func, self.func.block_of(inst))))
    }

    fn spell(&self, write: impl FnOnce(&mut Printer<'_>)) -> String {
        let mut spellings = Spellings::default();
        let draft = Printer::draft(self.ctx, &self.module, &mut spellings, |printer| {
            write(&mut printer.within(self.func, &self.locals))
        });
        if !draft.has_holes() {
            return into_text(draft.text);
        }
        let numbering = self.numbering.get_or_init(|| {
            let mut numbering = Numbering::default();
            let whole = Printer::draft(self.ctx, &self.module, &mut spellings, |printer| {
                printer.definition(self.func)
            });
            numbering.fill(self.ctx, &whole, &mut Vec::new());
            numbering.into()
        });
        let mut text = Vec::new();
        numbering.borrow_mut().fill(self.ctx, &draft, &mut text);
        into_text(text)
    }
}

/// Every global in the order of the text: variables, aliases, indirect functions, functions.
pub(super) fn in_text_order(ctx: &Context) -> Vec<Global> {
    let mut globals = ctx.globals();
    globals.sort_by_key(|&global| match ctx.symbol(global).kind {
        SymbolKind::Variable(_) => 0,
        SymbolKind::Alias(..) => 1,
        SymbolKind::IFunc(..) => 2,
        SymbolKind::Function(_) => 3,
    });
    globals
}

/// The names that one function needs to know of others.
pub(super) struct ModuleNames {
    /// `DIExpression` and `DIArgList`.
    inline_kinds: [Str; 2],
    pub location_kind: Str,
    anonymous: OnceLock<FxHashMap<Global, usize>>,
    labels: FxHashMap<(Global, Str), Vec<u8>>,
    /// Whether every body was seen, so that a label that is not listed belongs to a deleted block.
    pub complete: bool,
    pub spelling: Spelling,
}

impl ModuleNames {
    fn new(ctx: &Context, complete: bool) -> Self {
        Self {
            inline_kinds: ["DIExpression", "DIArgList"].map(|kind| ctx.string(kind)),
            location_kind: ctx.string("DILocation"),
            anonymous: OnceLock::new(),
            labels: FxHashMap::default(),
            complete,
            spelling: Spelling::default(),
        }
    }

    #[inline(always)]
    pub fn may_stand_in_line(&self, kind: Str) -> bool {
        self.inline_kinds.contains(&kind)
    }

    pub fn of_module(module: &Module) -> Self {
        let mut names = Self::new(&module.ctx, true);
        module.bodies.iter().for_each(|func| names.add_labels(func));
        names
    }

    pub fn of_function(ctx: &Context, func: &Function) -> Self {
        let mut names = Self::new(ctx, false);
        names.add_labels(func);
        names
    }

    fn add_labels(&mut self, func: &Function) {
        let mut locals = None;
        for (block, label) in func.labelled_blocks() {
            let locals = locals.get_or_insert_with(|| Locals::new(func));
            let mut spelling = Vec::new();
            locals.write_block(block, &mut spelling);
            self.labels.insert((func.global(), label), spelling);
        }
    }

    pub fn label(&self, function: Global, label: Str) -> Option<&[u8]> {
        self.labels.get(&(function, label)).map(Vec::as_slice)
    }

    pub fn anonymous_number(&self, ctx: &Context, global: Global) -> usize {
        let number = || {
            in_text_order(ctx)
                .into_iter()
                .filter(|&g| ctx.symbol(g).name().is_empty())
                .zip(0..)
                .collect()
        };
        self.anonymous
            .get_or_init(number)
            .get(&global)
            .copied()
            .unwrap_or_default()
    }
}
