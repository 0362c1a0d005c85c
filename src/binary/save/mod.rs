//! From a module to the stored tables.
//!
//! Everything is numbered as a walk in the order of the text first meets it. So unused constants and metadata stay
//! behind, and the numbers of handles, which depend on threads, never reach the bytes.

mod body;
mod saver;

use self::saver::{Saver, number};
use super::stored;
use crate::ir::Module;

pub(super) fn tables(module: &Module) -> Vec<u8> {
    let ctx = &module.ctx;
    let globals = ctx.globals();
    let mut saver = Saver::new(ctx, &globals);
    for (_, named) in ctx.named_structs() {
        saver.ty(ctx.intern_type(named));
    }
    let functions = globals.iter().filter_map(|&global| module.bodies.get(global));
    let bodies: Vec<Vec<u8>> = functions.map(|function| encode(&saver.body(function))).collect();
    saver.tables.head.symbols = globals.iter().map(|&global| saver.symbol(ctx.symbol(global))).collect();
    top_level(&mut saver, module);

    let mut tables: stored::Module<'_> = saver.finish();
    tables.tail.bodies = bodies.iter().map(Vec::as_slice).collect();
    encode(&tables)
}

/// What a module holds beside its symbols and bodies.
fn top_level(saver: &mut Saver<'_>, module: &Module) {
    saver.tables.tail.source_filename = module.source_filename.map(|name| saver.string(name));
    saver.tables.tail.assembly = module.assembly.iter().map(|&line| saver.string(line)).collect();
    for (&name, kind) in &module.comdats {
        let entry = (saver.string(name), saver.word(kind.keyword()));
        saver.tables.tail.comdats.push(entry);
    }
    for (&name, nodes) in &module.named_metadata {
        let name = saver.string(name);
        let nodes = nodes.iter().map(|&node| number(&mut saver.nodes, node)).collect();
        saver.tables.tail.named_metadata.push((name, nodes));
    }
}

fn encode(item: &impl serde::Serialize) -> Vec<u8> {
    postcard::to_stdvec(item).expect("the stored types hold nothing that postcard lacks")
}
