//! Tells alias analysis which globals of a whole program no pointer can reach.

use cranelift_entity::SecondaryMap;

use crate::analysis::alias::ADDRESS_NOT_TAKEN;
use crate::analysis::call_graph::Mentions;
use crate::ir::{Attribute, Global, Module, Op};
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

pub(super) fn while_marked<R>(module: &mut Module, cx: &ModuleContext<'_>, job: impl FnOnce(&mut Module) -> R) -> R {
    let ctx = &module.ctx;
    let (mut mentions, mut taken) = (Mentions::default(), SecondaryMap::<Global, bool>::new());
    for func in module.bodies.iter() {
        for inst in func.insts_unordered() {
            for (index, &value) in func.operands(inst).iter().enumerate() {
                if !matches!(
                    (func.op(inst), index, value.as_global()),
                    (Op::Load(_), 0, Some(_)) | (Op::Store(_), 1, Some(_))
                ) {
                    mentions.search(ctx, value, |global| taken[global] = true);
                }
            }
        }
    }
    let globals = ctx.globals();
    globals
        .iter()
        .flat_map(|&global| ctx.symbol(global).operands())
        .for_each(|value| mentions.search(ctx, value, |global| taken[global] = true));
    let is_whole = cx.target.is_whole_program() && module.function("main").is_some();
    let unmarked =
        |global: Global| Some((global, ctx.symbol(global).as_variable()?.attrs)).filter(|_| is_whole && !taken[global]);
    let untaken: Vec<_> = globals.into_iter().filter_map(unmarked).collect();
    let set = |module: &mut Module, global, attrs| {
        module
            .ctx
            .symbol_mut(global)
            .as_variable_mut()
            .into_iter()
            .for_each(|it| it.attrs = attrs)
    };
    for &(global, attrs) in &untaken {
        let marked = module
            .ctx
            .attrs_with(attrs, [Attribute::Pair(ADDRESS_NOT_TAKEN.into(), "".into())]);
        set(module, global, marked);
    }
    let result = job(module);
    untaken
        .into_iter()
        .for_each(|(global, attrs)| set(module, global, attrs));
    result
}
