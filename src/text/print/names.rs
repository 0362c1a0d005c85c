//! What each value, block and anonymous global is called in the text.

use std::cell::{OnceCell, RefCell};
use std::sync::OnceLock;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Numbering, Printer, Spelling};
use crate::ir::spelling::{Spell, into_text};
use crate::ir::{Block, Context, Function, Global, Inst, Module, Str, SymbolKind, Type, Value};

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
            module: ModuleNames::of_function(func),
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
        let draft = Printer::draft(self.ctx, &self.module, |printer| {
            write(&mut printer.within(self.func, &self.locals))
        });
        if !draft.has_holes() {
            return into_text(draft.text);
        }
        let numbering = self.numbering.get_or_init(|| {
            let mut numbering = Numbering::default();
            let whole = Printer::draft(self.ctx, &self.module, |printer| printer.definition(self.func));
            numbering.fill(&whole, &mut Vec::new());
            numbering.into()
        });
        into_text(numbering.borrow_mut().fill(&draft, &mut Vec::new()).to_vec())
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
#[derive(Default)]
pub(super) struct ModuleNames {
    anonymous: OnceLock<FxHashMap<Global, usize>>,
    labels: FxHashMap<(Global, Str), Vec<u8>>,
    /// Whether every body was seen, so that a label that is not listed belongs to a deleted block.
    pub complete: bool,
    pub spelling: Spelling,
}

impl ModuleNames {
    pub fn of_module(module: &Module) -> Self {
        let mut names = Self {
            complete: true,
            ..Self::default()
        };
        module.bodies.iter().for_each(|func| names.add_labels(func));
        names
    }

    pub fn of_function(func: &Function) -> Self {
        let mut names = Self::default();
        names.add_labels(func);
        names
    }

    fn add_labels(&mut self, func: &Function) {
        let mut locals = None;
        for (block, label) in func.labelled_blocks() {
            let locals = locals.get_or_insert_with(|| Locals::new(func));
            self.labels.insert((func.global(), label), locals.block(block).to_vec());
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

/// A span of [`Locals::text`].
#[derive(Clone, Copy, Default)]
struct Span {
    start: u32,
    len: u32,
}

/// Names up to this long are copied by one fixed-size move, which is far quicker than a call of `memcpy`.
const SHORT: usize = 16;
const UNKNOWN: &str = "%<erased>";
const UNKNOWN_SPAN: Span = Span {
    start: 0,
    len: UNKNOWN.len() as u32,
};

/// The spelling of each argument, block and instruction of a function, sigil included.
pub(super) struct Locals {
    text: Vec<u8>,
    /// Arguments, then blocks, then instructions.
    spans: Vec<Span>,
    first_block: usize,
    first_inst: usize,
    /// Each block's place in the text.
    places: Vec<u32>,
}

/// The next unnamed value's spelling, such as `%41`. Counting in decimal spares a conversion for each.
struct NextNumber {
    /// Zeros follow the spelling.
    text: [u8; SHORT],
    len: usize,
}

impl Default for NextNumber {
    fn default() -> Self {
        let mut text = [b'0'; SHORT];
        text[0] = b'%';
        Self { text, len: 2 }
    }
}

impl NextNumber {
    #[inline]
    fn write_and_advance(&mut self, out: &mut Vec<u8>) {
        let end = out.len() + self.len;
        out.extend_from_slice(&self.text);
        out.truncate(end);
        for digit in self.text[1..self.len].iter_mut().rev() {
            if *digit != b'9' {
                *digit += 1;
                return;
            }
            *digit = b'0';
        }
        self.text[1] = b'1';
        self.len += 1;
    }
}

/// Gives out the spellings of one function.
struct Speller<'a> {
    text: Vec<u8>,
    spans: Vec<Span>,
    next_number: NextNumber,
    /// The entries of `spans` that have names. They are spelt last, once every name is known.
    named: Vec<(usize, &'a str)>,
}

impl<'a> Speller<'a> {
    #[inline]
    fn add(&mut self, entry: usize, name: &'a str) {
        if !name.is_empty() {
            self.named.push((entry, name));
            return;
        }
        let start = self.text.len();
        self.next_number.write_and_advance(&mut self.text);
        self.close_span(entry, start);
    }

    fn spell_name(&mut self, entry: usize, name: &str) {
        let start = self.text.len();
        self.text.text("%").name(name.as_bytes());
        self.close_span(entry, start);
    }

    #[inline]
    fn close_span(&mut self, entry: usize, start: usize) {
        self.spans[entry] = Span {
            start: start as u32,
            len: (self.text.len() - start) as u32,
        };
    }

    /// The first bearer keeps a name. Each later one gets the next suffix that no name in the function has.
    fn spell_names(&mut self) {
        let named = std::mem::take(&mut self.named);
        let mut last_suffixes = foldhash::HashMap::with_capacity_and_hasher(named.len(), Default::default());
        let mut repeated = Vec::new();
        for (entry, name) in named {
            if last_suffixes.insert(name, 0u32).is_some() {
                repeated.push((entry, name));
            } else {
                self.spell_name(entry, name);
            }
        }
        let mut candidate = String::new();
        for (entry, name) in repeated {
            let mut suffix = last_suffixes[name];
            loop {
                suffix += 1;
                candidate.clear();
                candidate.extend([name, ".", itoa::Buffer::new().format(suffix)]);
                if !last_suffixes.contains_key(&*candidate) {
                    break;
                }
            }
            last_suffixes.insert(name, suffix);
            self.spell_name(entry, &candidate);
        }
    }
}

impl Locals {
    pub fn new(func: &Function) -> Self {
        let first_block = func.params().len();
        let first_inst = first_block + func.block_capacity();
        let mut speller = Speller {
            text: Vec::with_capacity(6 * func.inst_count() + 64),
            spans: vec![UNKNOWN_SPAN; first_inst + func.inst_capacity()],
            next_number: NextNumber::default(),
            named: Vec::new(),
        };
        speller.text.text(UNKNOWN);
        for position in 0..first_block {
            speller.add(position, func.value_name(Value::arg(position)));
        }
        let mut places = vec![0; func.block_capacity()];
        for (block, place) in func.blocks().zip(0..) {
            places[block.as_u32() as usize] = place;
            let name = match func.block_name(block) {
                // LLVM cannot take the address of a numbered block once its function has ended.
                "" if func.address_label(block).is_some() => "target",
                name => name,
            };
            speller.add(first_block + block.as_u32() as usize, name);
            for inst in func.insts(block).filter(|&inst| func.ty(inst) != Type::VOID) {
                speller.add(first_inst + inst.as_u32() as usize, func.value_name(inst.into()));
            }
        }
        speller.spell_names();
        let Speller { mut text, spans, .. } = speller;
        text.extend([0; SHORT]);
        Self {
            text,
            spans,
            first_block,
            first_inst,
            places,
        }
    }

    pub fn block(&self, block: Block) -> &[u8] {
        let span = self.spans[self.first_block + block.as_u32() as usize];
        &self.text[span.start as usize..][..span.len as usize]
    }

    #[inline]
    fn write(&self, entry: usize, out: &mut Vec<u8>) {
        let span = self.spans.get(entry).copied().unwrap_or(UNKNOWN_SPAN);
        let (start, len) = (span.start as usize, span.len as usize);
        if len <= SHORT {
            let end = out.len() + len;
            out.extend_from_slice(&self.text[start..start + SHORT]);
            out.truncate(end);
        } else {
            out.extend_from_slice(&self.text[start..start + len]);
        }
    }

    #[inline]
    pub fn write_arg(&self, position: usize, out: &mut Vec<u8>) {
        self.write(position, out);
    }

    #[inline]
    pub fn write_block(&self, block: Block, out: &mut Vec<u8>) {
        self.write(self.first_block + block.as_u32() as usize, out);
    }

    #[inline]
    pub fn write_inst(&self, inst: Inst, out: &mut Vec<u8>) {
        self.write(self.first_inst + inst.as_u32() as usize, out);
    }

    /// The positions of the predecessors of a block that has phis, in the order of the text.
    pub fn edge_order(&self, func: &Function, block: Block) -> SmallVec<[usize; 4]> {
        let preds = if func.first_phi(block).is_some() {
            func.preds(block)
        } else {
            &[]
        };
        let mut order: SmallVec<[usize; 4]> = (0..preds.len()).collect();
        order.sort_unstable_by_key(|&index| self.places[preds[index].as_u32() as usize]);
        order
    }
}
