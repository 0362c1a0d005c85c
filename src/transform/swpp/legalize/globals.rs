//! What the back end needs of a module's symbols: plain names, a `main` that runs once, and globals that start at zero.

use indexmap::{IndexMap, IndexSet};

use crate::analysis::call_graph::Mentions;
use crate::ir::{
    Align, Bodies, Constant, Context, Cursor, Flags, Function, Global, Linkage, Module, Op, Position, Symbol,
    SymbolKind, Type, Value,
};
use crate::target::swpp::{Builtin, WORD_BYTES};
use crate::transform::swpp::symbols::{fresh_name, mentioned_globals};

/// Renames the functions whose names the assembly cannot hold, or that the back end would take for its own.
pub(super) fn make_names_plain(module: &mut Module) {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '.');
    for global in module.bodies.iter().map(Function::global).collect::<Vec<_>>() {
        let name = module.ctx.symbol(global).name();
        if name.is_empty() || !name.chars().all(is_plain) || Builtin::from_name(name).is_some() {
            let plain = fresh_name(&module.ctx, &format!("f.{}", name.replace(|c| !is_plain(c), "_")));
            module.ctx.rename(global, &plain).expect("the name is fresh");
        }
    }
}

/// Where `main` has parameters or is called, makes it an ordinary function that a new `main` calls with zeros.
pub(super) fn give_main_no_parameters(module: &mut Module) {
    let Some(main) = module.function("main") else { return };
    let old = main.global();
    let params = main.params().to_vec();
    let ret = main.return_type();
    if params.is_empty() && !mentioned_globals(&module.ctx, module.bodies.iter()).contains(&old) {
        return;
    }
    let ctx = &mut module.ctx;
    ctx.rename(old, &fresh_name(ctx, "main.body"))
        .expect("the name is fresh");
    let new = ctx
        .add_symbol(Symbol::function("main", ctx.plain_signature(ret, &[])))
        .expect("the name was just freed");
    let mut func = Function::new(ctx, new);
    let entry = func.add_block();
    let zeros: Vec<Value> = params.iter().map(|&ty| ctx.zero(ty)).collect();
    let call = Cursor::new(&mut func, ctx, Position::End(entry)).call(old, &zeros);
    let result = (ret != Type::VOID).then_some(call.into());
    func.set_terminator(entry, Op::Return, Type::VOID, result.as_slice(), &[]);
    module.set_body(func);
}

/// Stores, at the top of `main`, each word of a used global that does not start at zero.
pub fn store_initial_values(module: &mut Module) -> Result<(), String> {
    let Module { ctx, bodies, .. } = module;
    if let Some(list) = ["llvm.global_ctors", "llvm.global_dtors"]
        .into_iter()
        .find(|name| ctx.lookup(name).is_some())
    {
        return Err(format!("in @{list}: the machine runs nothing but `main`"));
    }
    let mut variables = used_globals(ctx, bodies);
    variables.retain(|&global| ctx.symbol(global).as_variable().is_some());
    let main = ctx.lookup("main").filter(|&main| bodies.get(main).is_some());
    for &global in &variables {
        let symbol = ctx.symbol(global);
        let size = symbol.as_variable().and_then(|variable| ctx.alloc_size(variable.ty));
        if size.is_none() || main.is_none() {
            return Err(format!(
                "@{} needs a size, and a `main` that makes room for it",
                symbol.name()
            ));
        }
    }
    let Some(main) = main.and_then(|main| bodies.get_mut(main)) else {
        return Ok(());
    };
    let mut cursor = Cursor::new(main, ctx, Position::Start(main.entry()));
    for &global in &variables {
        let Some(init) = ctx.symbol(global).as_variable().and_then(|variable| variable.init) else {
            continue;
        };
        for (offset, value) in pieces(ctx, init) {
            let address = cursor.ptr_offset(global.into(), offset as i64, Flags::empty());
            cursor.store(value, address, Align::of_offset(offset | WORD_BYTES));
        }
    }
    for global in variables {
        let init = ctx.symbol(global).as_variable().and_then(|variable| variable.init);
        let zero = init.map(|init| ctx.zero(ctx.constant_type(init)));
        if let Some(variable) = ctx.symbol_mut(global).as_variable_mut() {
            variable.init = zero;
            variable.constant = false;
        }
    }
    Ok(())
}

/// The globals that functions name, and those that the initial values of those name in their turn.
fn used_globals(ctx: &Context, bodies: &Bodies) -> IndexSet<Global> {
    let mut used = mentioned_globals(ctx, bodies.iter());
    let mut mentions = Mentions::default();
    let mut next = 0;
    while let Some(&global) = used.get_index(next) {
        for value in ctx.symbol(global).operands() {
            mentions.search(ctx, value, |global| _ = used.insert(global));
        }
        next += 1;
    }
    used
}

/// The stores that turn zeros into `init`, by offset: whole words of numbers, and then the addresses.
fn pieces(ctx: &Context, init: Value) -> Vec<(u64, Value)> {
    let mut words = IndexMap::<u64, u64>::new();
    let mut put = |offset: u64, bytes: &[u8]| {
        for (at, &byte) in (offset..).zip(bytes).filter(|&(_, &byte)| byte != 0) {
            *words.entry(at - at % WORD_BYTES).or_default() |= u64::from(byte) << (8 * (at % WORD_BYTES));
        }
    };
    let mut work = vec![(0, init)];
    let mut addresses = Vec::new();
    while let Some((offset, value)) = work.pop() {
        match ctx.constant(value) {
            Some(Constant::Int(int)) => put(offset, &int.unsigned().to_le_bytes()),
            Some(Constant::Float(_, bits)) => put(offset, &bits.to_le_bytes()),
            Some(Constant::Bytes(_, bytes) | Constant::WideInt(_, bytes)) => put(offset, bytes),
            Some(Constant::Aggregate(ty, members)) => {
                let lane = |index: u64| index * ctx.store_size(ctx.scalar_type(ty)).unwrap_or_default();
                let start = |index: u64| offset + ctx.member_offset(ty, index).unwrap_or_else(|| lane(index));
                work.extend(
                    members
                        .iter()
                        .enumerate()
                        .rev()
                        .map(|(index, &member)| (start(index as u64), member)),
                );
            }
            Some(Constant::Zero(_) | Constant::Undef(_) | Constant::Poison(_)) => {}
            _ => addresses.push((offset, value)),
        }
    }
    words
        .into_iter()
        .map(|(offset, word)| (offset, ctx.int(Type::I64, word.into())))
        .chain(addresses)
        .collect()
}

/// Makes each used global a declaration of whole words of bytes, and removes the symbols that nothing uses any more.
pub(super) fn make_byte_arrays(module: &mut Module) {
    let used = mentioned_globals(&module.ctx, module.bodies.iter());
    for global in module.ctx.globals() {
        let ctx = &mut module.ctx;
        if !used.contains(&global) && module.bodies.get(global).is_none() {
            module.remove(global);
        } else if let SymbolKind::Variable(variable) = &ctx.symbol(global).kind {
            let bytes = ctx
                .alloc_size(variable.ty)
                .unwrap_or_default()
                .max(1)
                .next_multiple_of(WORD_BYTES);
            let kind = Symbol::variable("", ctx.array_type(Type::I8, bytes), None).kind;
            let symbol = ctx.symbol_mut(global);
            symbol.kind = kind;
            symbol.linkage = Linkage::External;
            symbol.thread_local = None;
            symbol.comdat = None;
            symbol.align = Align::new(WORD_BYTES);
        }
    }
}
