//! From the stored tables to a module.
//!
//! Nothing in the tables is trusted. What the IR's constructors take for granted is checked here; the rest is left to
//! the verifier.

mod body;
mod checks;
mod handles;
mod input;

use self::checks::{Result, entries, entry, optional};
use self::handles::Handles;
use self::input::Input;
use super::stored;
use crate::ir::{ComdatKind, DataLayout, Module};
use crate::parallel;

/// The module, and whether its bodies are known to be valid. They are verified as they come, while still in the cache.
pub(super) fn module(bytes: &[u8], version: u32) -> Result<(Module, bool)> {
    let mut handles = Handles::new(version);
    let mut input = Input { rest: bytes };
    let head: stored::Head<'_> = input.take()?;
    let layout = DataLayout::parse(head.layout).map_err(|_| "its data layout is not valid")?;
    let mut module = Module::with_layout(head.triple, layout);

    let ctx = &mut module.ctx;
    ctx.reserve(head.strings.len(), head.constants.len(), head.symbols.len());
    handles.before_symbols(ctx, &head)?;
    for symbol in &head.symbols {
        let symbol = handles.symbol_head(ctx, symbol)?;
        let global = ctx.add_symbol(symbol).map_err(|_| "two symbols have one name")?;
        handles.symbols.push(global);
    }
    handles.node_count = input.length()? as u32;
    handles.constants(ctx, &head.constants)?;
    handles.nodes(ctx, &mut input)?;
    let tail: stored::Tail<'_> = input.take()?;
    handles.shapes(ctx, &tail)?;
    for (&global, symbol) in handles.symbols.iter().zip(&head.symbols) {
        handles.symbol_tail(ctx.symbol_mut(global), symbol)?;
    }
    drop(head);

    top_level(&mut module, &handles, &tail)?;
    let are_valid = bodies(&mut module, &handles, &tail.bodies)?;
    Ok((module, are_valid))
}

/// What a module holds beside its symbols and bodies.
fn top_level(module: &mut Module, handles: &Handles, tail: &stored::Tail<'_>) -> Result<()> {
    module.source_filename = optional(&handles.strings, tail.source_filename)?;
    module.assembly = entries(&handles.strings, &tail.assembly)?;
    for &(name, kind) in &tail.comdats {
        let kind = handles.word(&module.ctx, kind, ComdatKind::from_keyword)?;
        module.comdats.insert(entry(&handles.strings, name)?, kind);
    }
    for (name, nodes) in &tail.named_metadata {
        let nodes = nodes.iter().map(|&id| handles.node(id)).collect::<Result<_>>()?;
        module.named_metadata.insert(entry(&handles.strings, *name)?, nodes);
    }
    Ok(())
}

/// Adds the bodies, and says whether the verifier passes them all.
fn bodies(module: &mut Module, handles: &Handles, stored: &[&[u8]]) -> Result<bool> {
    let batches = parallel::map(parallel::batches(stored), |batch| handles.bodies(&module.ctx, batch));
    let mut are_valid = true;
    for batch in batches {
        let (bodies, batch_is_valid) = batch?;
        are_valid &= batch_is_valid;
        for body in bodies {
            module.set_boxed_body(body);
        }
    }
    Ok(are_valid)
}
