//! Writes LLVM 22's text.
//!
//! Nothing in the output depends on the numbers of handles. Unnamed values are numbered in the order of the text, a
//! phi lists its edges in the order of their blocks, and metadata and attribute groups are numbered by first use.
//! Several threads write functions side by side into drafts that leave holes for the last two, and one fills the holes.

mod attributes;
mod constants;
mod dialect;
mod instructions;
mod locals;
mod memo;
mod metadata;
mod names;
mod numbering;
mod older;
mod symbols;
mod typed_pointers;

use std::{fmt, io};

pub use dialect::{Dialect, write_as};
pub use names::Names;

use crate::ir::spelling::{Number, Spell, into_text};
use crate::ir::{AttrSet, Context, Flags, Function, Global, Md, Module, Str, Type};
use crate::parallel;
use locals::Locals;
use memo::Memo;
use names::ModuleNames;
use numbering::{Draft, Hole, Numbering};

/// About how many instructions or metadata nodes one thread writes at a time. This bounds the memory for text.
const CHUNK: usize = 4096;
/// How many chunks each of several threads is given between two writes.
const CHUNKS_PER_THREAD: usize = 8;

/// A module as LLVM's text. Reading it and printing again gives the same text.
pub fn print(module: &Module) -> String {
    let mut out = Vec::new();
    write(module, &mut out).expect("writing to memory cannot fail");
    into_text(out)
}

/// As [`print()`].
impl fmt::Display for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&print(self))
    }
}

/// Writes what [`print()`] gives, in large pieces, so `out` needs no buffer.
pub fn write(module: &Module, mut out: impl io::Write) -> io::Result<()> {
    write_spelt(module, Spelling::default(), &mut out)
}

/// Where the grammar of older versions differs. [`older`] sees to all that can be changed in the module itself.
#[derive(Clone, Copy, Default)]
struct Spelling {
    /// Whether a vector of equal lanes lists them all, for want of `splat`.
    lists_lanes: bool,
    /// Whether debug records are calls of intrinsics.
    records_as_calls: bool,
}

fn write_spelt(module: &Module, spelling: Spelling, out: &mut dyn io::Write) -> io::Result<()> {
    let mut names = ModuleNames::of_module(module);
    names.spelling = spelling;
    let mut writer = Writer {
        module,
        names: &names,
        numbering: Numbering::for_module(&module.ctx),
        spellings: Spellings::default(),
        buffer: Draft::default(),
        out,
    };
    writer.write(|printer| printer.header(module))?;
    writer.symbols()?;
    let groups: Vec<AttrSet> = writer.numbering.groups().collect();
    writer.write(|printer| {
        printer.attribute_groups(groups.into_iter());
        printer.named_metadata(module);
    })?;
    writer.nodes()?;
    writer.out.flush()
}

/// Writes a module in chunks, in order.
struct Writer<'a> {
    module: &'a Module,
    names: &'a ModuleNames,
    numbering: Numbering,
    spellings: Spellings,
    buffer: Draft,
    out: &'a mut dyn io::Write,
}

impl Writer<'_> {
    /// Writes the next piece of the text, on this thread.
    fn write(&mut self, print: impl FnOnce(&mut Printer<'_>)) -> io::Result<()> {
        self.buffer.text.clear();
        print(&mut Printer {
            ctx: &self.module.ctx,
            names: self.names,
            body: None,
            spellings: &mut self.spellings,
            numbering: Some(&mut self.numbering),
            out: &mut self.buffer,
        });
        self.out.write_all(&self.buffer.text)
    }

    /// Writes a piece for each chunk. With several threads, a batch is drafted while the one before is written.
    fn write_all<T: Sync>(&mut self, chunks: &[T], print: impl Fn(&mut Printer<'_>, &T) + Sync) -> io::Result<()> {
        if parallel::threads() == 1 || chunks.len() == 1 {
            return chunks
                .iter()
                .try_for_each(|chunk| self.write(|printer| print(printer, chunk)));
        }
        let Self { module, names, .. } = *self;
        let draft = |spellings: &mut Spellings, chunk: &T| {
            Printer::draft(&module.ctx, names, spellings, |printer| print(printer, chunk))
        };
        let mut drafts = Vec::new();
        for batch in chunks.chunks(parallel::threads() * CHUNKS_PER_THREAD) {
            let draft_batch = || parallel::map_with(batch.iter().collect(), Spellings::default, draft);
            let (written, next) = parallel::alongside(|| self.write_drafts(drafts), draft_batch);
            written?;
            drafts = next;
        }
        self.write_drafts(drafts)
    }

    fn write_drafts(&mut self, drafts: Vec<Draft>) -> io::Result<()> {
        for draft in drafts {
            self.buffer.text.clear();
            self.numbering.fill(&self.module.ctx, &draft, &mut self.buffer.text);
            self.out.write_all(&self.buffer.text)?;
        }
        Ok(())
    }

    fn symbols(&mut self) -> io::Result<()> {
        let module = self.module;
        let symbols = names::in_text_order(&module.ctx);
        let weight = |&global: &Global| 2 + module.bodies.get(global).map_or(0, Function::inst_count);
        self.write_all(&split_by_weight(&symbols, weight), |printer, chunk| {
            printer.symbols(module, chunk)
        })
    }

    fn nodes(&mut self) -> io::Result<()> {
        // Writing a node numbers those that it mentions, so the list grows as it is walked.
        let mut done = 0;
        while done < self.numbering.nodes().len() {
            let nodes = self.numbering.nodes()[done..].to_vec();
            let chunks: Vec<(&[Md], usize)> = nodes.chunks(CHUNK).zip((done..).step_by(CHUNK)).collect();
            self.write_all(&chunks, |printer, &(chunk, first)| printer.nodes(chunk, first))?;
            done += nodes.len();
        }
        Ok(())
    }
}

/// One function's definition. Its metadata and attribute groups are numbered from 0, and are not written out.
///
/// The function need not be valid, so this serves to look at one that a pass has broken.
pub fn print_function(ctx: &Context, func: &Function) -> String {
    let names = ModuleNames::of_function(ctx, func);
    let draft = Printer::draft(ctx, &names, &mut Spellings::default(), |printer| {
        printer.definition(func)
    });
    let mut text = Vec::new();
    Numbering::default().fill(ctx, &draft, &mut text);
    into_text(text)
}

/// Cuts `items` into runs that each weigh about [`CHUNK`].
fn split_by_weight<T>(items: &[T], weight: impl Fn(&T) -> usize) -> Vec<&[T]> {
    let mut chunks = Vec::new();
    let mut start = 0;
    let mut total = 0;
    for (index, item) in items.iter().enumerate() {
        total += weight(item);
        if total >= CHUNK || index + 1 == items.len() {
            chunks.push(&items[start..=index]);
            start = index + 1;
            total = 0;
        }
    }
    chunks
}

/// Writes one piece of a module. The other files of this folder each add the methods for one part of the grammar.
struct Printer<'a> {
    ctx: &'a Context,
    names: &'a ModuleNames,
    /// The function that is being written, and the names within it.
    body: Option<(&'a Function, &'a Locals)>,
    spellings: &'a mut Spellings,
    /// None while the text before this piece is still being written, so that numbers must be left as holes.
    numbering: Option<&'a mut Numbering>,
    out: &'a mut Draft,
}

/// Something that is spelt alike wherever it stands.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Spelt {
    Type(Type),
    Attributes(AttrSet),
    Flags(Flags),
    /// A node's kind, from `!` to `(`.
    Kind(Str),
    /// The name of a node's first field, with its colon.
    FirstField(Str),
    /// The name of any other field, with the comma before it too.
    LaterField(Str),
    /// Text that was kept as it was spelt.
    Verbatim(Str),
    /// A node that stands in line.
    Expression(Md),
}

type Spellings = Memo<Spelt>;

impl<'a> Printer<'a> {
    fn draft(
        ctx: &Context,
        names: &ModuleNames,
        spellings: &mut Spellings,
        write: impl FnOnce(&mut Printer<'_>),
    ) -> Draft {
        let mut draft = Draft::default();
        write(&mut Printer {
            ctx,
            names,
            body: None,
            spellings,
            numbering: None,
            out: &mut draft,
        });
        draft
    }

    fn within<'b>(&'b mut self, func: &'b Function, locals: &'b Locals) -> Printer<'b> {
        Printer {
            ctx: self.ctx,
            names: self.names,
            body: Some((func, locals)),
            spellings: self.spellings,
            numbering: self.numbering.as_deref_mut(),
            out: self.out,
        }
    }

    #[inline(always)]
    fn hole(&mut self, hole: Hole) -> &mut Self {
        match &mut self.numbering {
            Some(numbering) => numbering.spell(self.ctx, hole, &mut self.out.text),
            None => self.out.hole(hole),
        }
        self
    }

    /// Writes `what`, by calling `spell` only the first time. That must leave no holes.
    #[inline(always)]
    fn memoized(&mut self, what: Spelt, spell: impl FnOnce(&mut Self)) -> &mut Self {
        if !self.spellings.recall(what, &mut self.out.text) {
            std::hint::cold_path();
            let start = self.out.text.len();
            spell(self);
            self.spellings.insert(what, &self.out.text[start..]);
        }
        self
    }

    #[inline(always)]
    fn text(&mut self, text: &str) -> &mut Self {
        self.out.text.text(text);
        self
    }

    #[inline(always)]
    fn text_if(&mut self, condition: bool, text: &str) -> &mut Self {
        if condition { self.text(text) } else { self }
    }

    /// A keyword and a space, unless the keyword is empty.
    #[inline]
    fn word(&mut self, word: &str) -> &mut Self {
        if word.is_empty() {
            self
        } else {
            self.text(word).text(" ")
        }
    }

    #[inline]
    fn number(&mut self, number: impl Number) -> &mut Self {
        self.out.text.number(number);
        self
    }

    #[inline(always)]
    fn ty(&mut self, ty: Type) -> &mut Self {
        // The commonest types are equally long, so that choosing among them needs no branch.
        let word = std::hint::select_unpredictable(ty == Type::I32, b"i32", b"i64");
        let word = std::hint::select_unpredictable(ty == Type::PTR, b"ptr", word);
        if (ty == Type::PTR) | (ty == Type::I32) | (ty == Type::I64) {
            self.out.text.extend_from_slice(word);
            return self;
        }
        self.other_type(ty)
    }

    fn other_type(&mut self, ty: Type) -> &mut Self {
        self.memoized(Spelt::Type(ty), |printer| _ = printer.out.text.ty(printer.ctx, ty))
    }

    /// Text that was kept as it was spelt.
    fn verbatim(&mut self, text: Str) -> &mut Self {
        self.memoized(Spelt::Verbatim(text), |printer| printer.spell_verbatim(text))
    }

    fn spell_verbatim(&mut self, text: Str) {
        let bytes = self.ctx.bytes(text);
        if bytes.is_ascii() {
            self.out.text.extend_from_slice(bytes);
        } else {
            self.out.text.escaped(bytes, |byte| byte.is_ascii());
        }
    }

    fn quoted(&mut self, text: Str) -> &mut Self {
        self.out.text.quoted(self.ctx.bytes(text));
        self
    }

    /// Each item, with commas between.
    #[inline(always)]
    fn list<T>(&mut self, items: impl IntoIterator<Item = T>, mut each: impl FnMut(&mut Self, T)) -> &mut Self {
        for (index, item) in items.into_iter().enumerate() {
            each(self.text_if(index > 0, ", "), item);
        }
        self
    }
}
