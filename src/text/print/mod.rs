//! Writes LLVM 22's text.
//!
//! Nothing in the output depends on the numbers of handles. Unnamed values are numbered in the order of the text, a
//! phi lists its edges in the order of their blocks, and metadata and attribute groups are numbered by first use.
//! Functions are written side by side into buffers that leave holes for the last two, and one pass fills the holes.

mod attributes;
mod constants;
mod dialect;
mod instructions;
mod metadata;
mod names;
mod numbering;
mod older;
mod symbols;
mod typed_pointers;

use std::{fmt, io};

pub use dialect::{Dialect, write_as};
pub use names::Names;

use crate::ir::spelling::{Spell, into_text};
use crate::ir::{Context, Function, Global, Module, Str, Type};
use crate::parallel;
use names::{Locals, ModuleNames};
use numbering::{Draft, Numbering};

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
        numbering: Numbering::default(),
        buffer: Vec::new(),
        out,
    };
    writer.emit(Printer::draft(&module.ctx, &names, |printer| printer.header(module)))?;
    writer.symbols()?;
    writer.emit(Printer::draft(&module.ctx, &names, |printer| {
        printer.attribute_groups(writer.numbering.groups());
        printer.named_metadata(module);
    }))?;
    writer.nodes()?;
    writer.out.flush()
}

/// Has a module drafted in chunks, side by side, and writes those in order.
struct Writer<'a> {
    module: &'a Module,
    names: &'a ModuleNames,
    numbering: Numbering,
    buffer: Vec<u8>,
    out: &'a mut dyn io::Write,
}

impl Writer<'_> {
    fn emit(&mut self, draft: Draft) -> io::Result<()> {
        self.out.write_all(self.numbering.fill(&draft, &mut self.buffer))
    }

    fn symbols(&mut self) -> io::Result<()> {
        let Self { module, names, .. } = *self;
        let symbols = names::in_text_order(&module.ctx);
        let weight = |&global: &Global| 2 + module.bodies.get(global).map_or(0, Function::inst_count);
        let draft = |chunk| Printer::draft(&module.ctx, names, |printer| printer.symbols(module, chunk));
        // Each batch is drafted while the one before is filled in and written.
        let mut drafts = Vec::new();
        for batch in split_by_weight(&symbols, weight).chunks(batch_size()) {
            let (written, next) =
                parallel::alongside(|| self.emit_all(drafts), || parallel::map(batch.to_vec(), draft));
            written?;
            drafts = next;
        }
        self.emit_all(drafts)
    }

    fn emit_all(&mut self, drafts: Vec<Draft>) -> io::Result<()> {
        drafts.into_iter().try_for_each(|draft| self.emit(draft))
    }

    fn nodes(&mut self) -> io::Result<()> {
        let Self { module, names, .. } = *self;
        // Writing a node numbers those that it mentions, so the list grows as it is walked.
        let mut done = 0;
        while done < self.numbering.nodes().len() {
            let nodes = self.numbering.nodes();
            let end = nodes.len().min(done + CHUNK * batch_size());
            let draft = |first: usize| {
                let chunk = &nodes[first..end.min(first + CHUNK)];
                Printer::draft(&module.ctx, names, |printer| printer.nodes(chunk, first))
            };
            for draft in parallel::map((done..end).step_by(CHUNK).collect(), draft) {
                self.emit(draft)?;
            }
            done = end;
        }
        Ok(())
    }
}

/// One function's definition. Its metadata and attribute groups are numbered from 0, and are not written out.
///
/// The function need not be valid, so this serves to look at one that a pass has broken.
pub fn print_function(ctx: &Context, func: &Function) -> String {
    let names = ModuleNames::of_function(func);
    let draft = Printer::draft(ctx, &names, |printer| printer.definition(func));
    into_text(Numbering::default().fill(&draft, &mut Vec::new()).to_vec())
}

fn batch_size() -> usize {
    match parallel::threads() {
        1 => 1,
        threads => threads * CHUNKS_PER_THREAD,
    }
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
    out: &'a mut Draft,
}

impl<'a> Printer<'a> {
    fn draft(ctx: &Context, names: &ModuleNames, write: impl FnOnce(&mut Printer<'_>)) -> Draft {
        let mut draft = Draft::default();
        write(&mut Printer {
            ctx,
            names,
            body: None,
            out: &mut draft,
        });
        draft
    }

    fn within<'b>(&'b mut self, func: &'b Function, locals: &'b Locals) -> Printer<'b> {
        Printer {
            ctx: self.ctx,
            names: self.names,
            body: Some((func, locals)),
            out: self.out,
        }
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
    fn number(&mut self, number: impl itoa::Integer) -> &mut Self {
        self.out.text.number(number);
        self
    }

    #[inline]
    fn ty(&mut self, ty: Type) -> &mut Self {
        self.out.text.ty(self.ctx, ty);
        self
    }

    /// Text that was kept as it was spelt.
    fn verbatim(&mut self, text: Str) -> &mut Self {
        let bytes = self.ctx.bytes(text);
        if bytes.is_ascii() {
            self.out.text.extend_from_slice(bytes);
        } else {
            self.out.text.escaped(bytes, |byte| byte.is_ascii());
        }
        self
    }

    fn quoted(&mut self, text: Str) -> &mut Self {
        self.out.text.quoted(self.ctx.bytes(text));
        self
    }

    /// Each item, with commas between.
    #[inline]
    fn list<T>(&mut self, items: impl IntoIterator<Item = T>, mut each: impl FnMut(&mut Self, T)) -> &mut Self {
        for (index, item) in items.into_iter().enumerate() {
            each(self.text_if(index > 0, ", "), item);
        }
        self
    }
}
