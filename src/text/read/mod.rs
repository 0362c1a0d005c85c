//! The reader of LLVM's text.
//!
//! It first [outlines](outline) the text, and then reads each kind of entity after those that it depends on: the
//! layout, types, attribute groups, the heads of symbols, metadata, the tails of symbols, and last the bodies, which
//! are independent of each other. No positions are kept: to place a finding of the verifier, one body is read again.

mod address;
mod attachments;
mod attributes;
mod body;
mod calls;
mod constants;
mod error;
mod instructions;
mod memo;
mod metadata;
mod module;
mod name_map;
mod nodes;
mod numbers;
mod operators;
mod outline;
mod parser;
mod records;
mod replay;
mod scanner;
mod symbols;
mod types;
mod upgrade;

pub use error::ParseError;
use error::{Fault, Result};
use parser::{BlockReference, Parser, Tables};
use scanner::Scanner;

pub use crate::ir::MAX_NESTING;
use crate::ir::{Context, Module};
use crate::parallel;

/// Reads and verifies a module in LLVM's text, as LLVM 15 to 22 write it.
///
/// ```
/// use swpp_midend::text::parse;
///
/// let module = parse("define i32 @twice(i32 %x) {\n  %y = add i32 %x, %x\n  ret i32 %y\n}")?;
/// assert_eq!(module.function("twice").unwrap().inst_count(), 2);
///
/// let error = parse("define i32 @f() {\n  ret i32 %y\n}").unwrap_err();
/// assert_eq!(error.to_string(), "2:11: `%y` is not defined");
/// # Ok::<(), swpp_midend::text::ParseError>(())
/// ```
pub fn parse(text: impl AsRef<[u8]>) -> std::result::Result<Module, ParseError> {
    let text = text.as_ref();
    start(text).and_then(module::read).map_err(|fault| fault.locate(text))
}

/// A cursor at the start of `text`, unless that is some other kind of file.
fn start(text: &[u8]) -> Result<Scanner<'_>> {
    let refuse = |message| Err(Fault::new(0..0, message));
    match text {
        [b'B', b'C', 0xc0, 0xde, ..] | [0xde, 0xc0, 0x17, 0x0b, ..] => {
            refuse("this is LLVM bitcode; turn it into text with `llvm-dis` first")
        }
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => refuse("this file is in UTF-16; save it as UTF-8"),
        [0xef, 0xbb, 0xbf, ..] => Ok(Scanner::new(text, 3)),
        _ => Ok(Scanner::new(text, 0)),
    }
}

/// Reads `items` in batches, on several threads where there are some. The error is that of the earliest item.
fn in_batches<'a, T: Sync, R: Send>(
    text: Scanner<'a>,
    ctx: &Context,
    tables: &Tables<'a>,
    items: &[T],
    read: impl Fn(&mut Parser<'a, '_>, &[T]) -> Result<R> + Sync,
) -> Result<(Vec<R>, Vec<BlockReference<'a>>)> {
    in_batches_with(text, ctx, tables, items, || (), |parser, (), batch| read(parser, batch))
}

/// As [`in_batches`], with working memory for each thread.
fn in_batches_with<'a, T: Sync, S, R: Send>(
    text: Scanner<'a>,
    ctx: &Context,
    tables: &Tables<'a>,
    items: &[T],
    memory: impl Fn() -> S + Sync,
    read: impl Fn(&mut Parser<'a, '_>, &mut S, &[T]) -> Result<R> + Sync,
) -> Result<(Vec<R>, Vec<BlockReference<'a>>)> {
    let results = parallel::map_with(
        parallel::batches(items),
        || (Parser::new(text, ctx, tables), memory()),
        |(parser, memory), batch| {
            let result = read(parser, memory, batch)?;
            Ok((result, std::mem::take(&mut parser.block_references)))
        },
    );
    let (results, references): (_, Vec<_>) = results.into_iter().collect::<Result<_>>()?;
    Ok((results, references.into_iter().flatten().collect()))
}
