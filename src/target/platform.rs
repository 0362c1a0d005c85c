//! Every target prices a run of the interpreter.

use super::{Region, Target};
use crate::interp::{FlatMemory, Platform, Price};
use crate::ir::{Context, Function, Inst, Module, Op};

impl<T: Target + ?Sized> Platform for &T {
    fn price(&self, ctx: &Context, func: &Function, inst: Inst) -> Price {
        if let Some(own) = self.platform() {
            return own.price(ctx, func, inst);
        }
        let cost = self.cost(ctx, func, inst);
        let mut price = Price::from(cost);
        match func.op(inst) {
            Op::Load(_) | Op::Store(_) => {
                price.cost = self.access_cost(ctx, func, Region::Stack).unwrap_or(cost);
                price.off_stack = self.access_cost(ctx, func, Region::Heap);
            }
            Op::Branch => {
                price.cost += self.edge_cost(func, inst, 1);
                price.if_true = Some(cost + self.edge_cost(func, inst, 0));
            }
            _ => {}
        }
        price
    }

    fn entry_cost(&self, ctx: &Context, func: &Function) -> u64 {
        self.platform().map_or(0, |own| own.entry_cost(ctx, func))
    }

    fn start_cost(&self, module: &Module) -> u64 {
        self.platform().map_or(0, |own| own.start_cost(module))
    }

    fn heap_byte_cost(&self) -> u64 {
        self.platform().map_or(0, Platform::heap_byte_cost)
    }

    fn refusal(&self, ctx: &Context, func: &Function, inst: Inst) -> Option<String> {
        self.platform()?.refusal(ctx, func, inst)
    }

    fn flat_memory(&self) -> Option<FlatMemory> {
        self.platform()?.flat_memory()
    }
}
