//! Tells alias analysis which globals of a whole program no pointer can reach.

use cranelift_entity::SecondaryMap;

use crate::analysis::alias::ADDRESS_NOT_TAKEN;
use crate::analysis::call_graph::Mentions;
use crate::ir::{AttrSet, Attribute, Context, Global, Module, Op};
use crate::pass::{ModuleContext, ModulePass, PassError, Pipeline};

/// Runs a pipeline while the globals that are only ever loaded and stored by name are marked as such. Its passes must
/// not make an integer or an argument of such a global's address. The marks go afterwards, so none can become stale.
#[derive(Clone, Debug)]
pub struct WithUntakenAddresses(pub Pipeline);

impl ModulePass for WithUntakenAddresses {
    fn name(&self) -> &'static str {
        "with-untaken-addresses"
    }

    fn run(&self, module: &mut Module, cx: &ModuleContext<'_>) -> Result<(), PassError> {
        while_marked(module, cx, |module| cx.run(&self.0, module))
    }
}

/// Runs `job` while the variables whose address is never taken are marked, if the module is a whole program.
pub(super) fn while_marked<R>(module: &mut Module, cx: &ModuleContext<'_>, job: impl FnOnce(&mut Module) -> R) -> R {
    if !cx.target.is_whole_program() || module.function("main").is_none() {
        return job(module);
    }
    let is_taken = taken_addresses(module);
    let mut originals = Vec::new();
    for global in module.ctx.globals().into_iter().filter(|&global| !is_taken[global]) {
        let ctx = &mut module.ctx;
        if let Some(attrs) = ctx.symbol(global).as_variable().map(|variable| variable.attrs) {
            originals.push((global, attrs));
            let marked = ctx.attrs_with(attrs, [Attribute::Pair(ADDRESS_NOT_TAKEN.into(), "".into())]);
            set_attrs(ctx, global, marked);
        }
    }
    let result = job(module);
    for (global, attrs) in originals {
        set_attrs(&mut module.ctx, global, attrs);
    }
    result
}

fn set_attrs(ctx: &mut Context, global: Global, attrs: AttrSet) {
    if let Some(variable) = ctx.symbol_mut(global).as_variable_mut() {
        variable.attrs = attrs;
    }
}

/// The globals that are mentioned other than as the whole address of a load or a store.
fn taken_addresses(module: &Module) -> SecondaryMap<Global, bool> {
    let ctx = &module.ctx;
    let mut mentions = Mentions::default();
    let mut is_taken = SecondaryMap::new();
    for func in module.bodies.iter() {
        for inst in func.insts_unordered() {
            for (index, &value) in func.operands(inst).iter().enumerate() {
                let is_address = matches!((func.op(inst), index), (Op::Load(_), 0) | (Op::Store(_), 1));
                if !is_address || value.as_global().is_none() {
                    mentions.search(ctx, value, |global| is_taken[global] = true);
                }
            }
        }
    }
    for value in ctx
        .globals()
        .into_iter()
        .flat_map(|global| ctx.symbol(global).operands())
    {
        mentions.search(ctx, value, |global| is_taken[global] = true);
    }
    is_taken
}
