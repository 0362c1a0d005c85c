//! Internal variables: what reads and writes each, and what follows from that.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use super::is_frozen;
use crate::analysis::call_graph::{CallGraph, Mentions};
use crate::ir::{
    Attr, Context, Cursor, Function, Global, Inst, Intrinsic, Module, Op, Position, Symbol, UnnamedAddr, Use, Value,
    eval,
};
use crate::pass::ModuleContext;
use crate::transform::utils::dead::erase_with_operands;

/// How many uses of the addresses that derive from one mention are followed. Beyond that the variable escapes.
const MAX_USES: usize = 200;

#[derive(Clone, Default)]
struct Usage {
    is_candidate: bool,
    escapes: bool,
    is_compared: bool,
    is_read: bool,
    /// Whether it may get other contents than it starts with.
    is_changed: bool,
    /// Whether it has a write that cannot simply be erased.
    has_fixed_write: bool,
    /// Whether it is used other than by loads and stores of its own type in `main`.
    is_shared: bool,
    writes: Vec<(Global, Inst)>,
}

fn is_candidate(symbol: &Symbol) -> bool {
    let is_settled = symbol
        .as_variable()
        .is_some_and(|variable| variable.init.is_some() && !variable.externally_initialized);
    is_settled && symbol.linkage.is_local() && symbol.section.is_none() && !symbol.name().starts_with("llvm.")
}

pub(super) fn simplify(cx: &ModuleContext<'_>, module: &mut Module, graph: &CallGraph) {
    let is_entered_once = |&main: &Global| graph.call_count(main) == 0 && !graph.is_address_taken(main);
    let main = module
        .ctx
        .lookup("main")
        .filter(is_entered_once)
        .filter(|_| cx.target.is_whole_program());
    let globals = module.ctx.globals();
    let usages = survey(module, &globals, main);
    let mut localised = Vec::new();
    for global in globals {
        let usage = &usages[global];
        if !usage.is_candidate || usage.escapes {
            continue;
        }
        let symbol = module.ctx.symbol_mut(global);
        if !usage.is_compared {
            symbol.unnamed_addr = Some(UnnamedAddr::Global);
        }
        let Some(variable) = symbol.as_variable_mut().filter(|variable| !variable.constant) else {
            continue;
        };
        if !usage.has_fixed_write && (!usage.is_changed || !usage.is_read) {
            variable.constant = true;
            cx.count(
                if usage.is_read {
                    "variables made constant"
                } else {
                    "unread variables"
                },
                1,
            );
            for &(function, write) in &usage.writes {
                if let Some(func) = module.bodies.get_mut(function).filter(|func| func.contains(write)) {
                    erase_with_operands(&module.ctx, func, write);
                }
            }
        } else if !usage.is_shared
            && variable.ty.is_scalar()
            && symbol.address_space == module.ctx.layout().alloca_space()
        {
            localised.push(global);
        }
    }
    if let Some(func) = main
        .and_then(|main| module.bodies.get_mut(main))
        .filter(|_| !localised.is_empty())
    {
        cx.count("variables made local", localise(&module.ctx, func, &localised));
    }
}

fn survey(module: &Module, globals: &[Global], main: Option<Global>) -> SecondaryMap<Global, Usage> {
    let (ctx, mut usages, mut mentions) = (&module.ctx, SecondaryMap::<Global, Usage>::new(), Mentions::default());
    for &global in globals {
        let symbol = ctx.symbol(global);
        let is_known_constant =
            symbol.unnamed_addr == Some(UnnamedAddr::Global) && symbol.constant_initializer().is_some();
        usages[global].is_candidate = is_candidate(symbol) && !is_known_constant;
        symbol
            .operands()
            .for_each(|operand| mentions.search(ctx, operand, |held| usages[held].escapes = true));
    }
    for (function, references) in module.bodies.all_references(ctx) {
        let Some(func) = module.bodies.get(function) else {
            continue;
        };
        let is_frozen = is_frozen(ctx, function);
        for callee in references.calls.iter().filter_map(|call| call.callee.as_global()) {
            usages[callee].escapes = true;
        }
        for mention in &references.mentions {
            let operand = mention.value;
            match eval::split_address(ctx, operand).0.as_global().filter(|_| !is_frozen) {
                Some(global) if usages[global].is_candidate && !usages[global].escapes => {
                    let usage = &mut usages[global];
                    usage.is_shared |= Some(func.global()) != main;
                    usage.escapes = !usage.add_mention(ctx, func, global, mention.site());
                }
                Some(_) => {}
                None => mentions.search(ctx, operand, |held| usages[held].escapes = true),
            }
        }
    }
    usages
}

/// A use of an address that derives from a variable's.
#[derive(Clone, Copy)]
struct AddressUse {
    site: Use,
    /// Whether the address is sure to lie in that variable, as it has passed no phi or select.
    is_sure: bool,
}

/// What a use does with an address.
enum Outcome {
    Consumed,
    /// Its result is another address, which is as sure to lie in the variable.
    Derived,
    /// Its result is this address or some other.
    Merged,
    Escapes,
}

impl Usage {
    /// Takes in one mention of the variable, and the uses of what derives from it. False if the address escapes.
    fn add_mention(&mut self, ctx: &Context, func: &Function, global: Global, site: Use) -> bool {
        let mut pending = SmallVec::<[AddressUse; 8]>::from_elem(AddressUse { site, is_sure: true }, 1);
        let mut merges = SmallVec::<[Inst; 4]>::new();
        for _ in 0..MAX_USES {
            let Some(next) = pending.pop() else {
                return true;
            };
            let user = next.site.user;
            let is_sure = match self.add_use(ctx, func, global, next) {
                Outcome::Escapes => return false,
                Outcome::Consumed => continue,
                Outcome::Derived => next.is_sure,
                Outcome::Merged if merges.contains(&user) => continue,
                Outcome::Merged => {
                    merges.push(user);
                    false
                }
            };
            pending.extend(func.uses(user).take(MAX_USES).map(|site| AddressUse { site, is_sure }));
        }
        false
    }

    fn add_use(&mut self, ctx: &Context, func: &Function, global: Global, address: AddressUse) -> Outcome {
        let Use { user, index } = address.site;
        let Some(variable) = ctx.symbol(global).as_variable() else {
            return Outcome::Escapes;
        };
        let is_whole = func.operand(user, index) == global.into() && func.accessed_type(ctx, user) == Some(variable.ty);
        self.is_shared |= !is_whole;
        match func.op(user) {
            Op::Load(access) if access.is_plain() => self.is_read = true,
            Op::Store(access) if access.is_plain() && index == 1 => {
                let value = func.operand(user, 0);
                self.is_changed |= !is_whole || Some(value) != variable.init;
                // A leak checker looks for pointers to the heap in variables.
                self.is_read |= func.type_of(ctx, value).is_ptr() && !value.is_constant();
                self.has_fixed_write |= !address.is_sure;
                self.writes.push((func.global(), user));
            }
            Op::ICmp(_) => self.is_compared = true,
            Op::PtrAdd { .. } => return Outcome::Derived,
            Op::Phi | Op::Select => return Outcome::Merged,
            _ => return self.add_argument(ctx, func, address),
        }
        Outcome::Consumed
    }

    fn add_argument(&mut self, ctx: &Context, func: &Function, address: AddressUse) -> Outcome {
        let Use { user, index } = address.site;
        let (Some(call), Some(position)) = (func.call(ctx, user), index.checked_sub(1)) else {
            return Outcome::Escapes;
        };
        if call.intrinsic == Some(Intrinsic::ThreadLocalAddress) {
            return Outcome::Derived;
        }
        if position >= call.args.len() || call.is_volatile() || !call.no_capture(position) {
            return Outcome::Escapes;
        }
        let access = call.param_access(position);
        self.is_read |= access.reads();
        // `writable`, even on the call alone, lets the callee store what it has loaded.
        if access.writes() || call.param_has(position, Attr::Writable) {
            let is_fill = call.intrinsic.is_some_and(Intrinsic::is_memory_transfer_or_set);
            self.is_changed = true;
            self.has_fixed_write |= !is_fill || !address.is_sure || !matches!(func.op(user), Op::Call(..));
            self.writes.push((func.global(), user));
        }
        Outcome::Consumed
    }
}

/// Gives each of `variables` a slot in `main`, their only user. Gives how many moved.
fn localise(ctx: &Context, main: &mut Function, variables: &[Global]) -> usize {
    // After a second return a slot's contents would be indeterminate.
    if main.calls_returns_twice(ctx) {
        return 0;
    }
    let mut slots = SecondaryMap::<Global, Option<Value>>::new();
    for &global in variables {
        let symbol = ctx.symbol(global);
        let Some((ty, Some(init))) = symbol.as_variable().map(|variable| (variable.ty, variable.init)) else {
            continue;
        };
        let align = symbol.align.unwrap_or_default().max(ctx.align_of(ty));
        let mut cursor = Cursor {
            position: Position::Start(main.entry()),
            func: main,
            ctx,
            location: None,
        };
        let slot = cursor.alloca(ty, align);
        cursor.store(init, slot, align);
        slots[global] = Some(slot);
    }
    for inst in main.insts_unordered().collect::<Vec<_>>() {
        if let Some(slot) = main
            .accessed_address(inst)
            .and_then(|address| slots[address.as_global()?])
        {
            main.set_operand(inst, usize::from(matches!(main.op(inst), Op::Store(_))), slot);
        }
    }
    variables.len()
}
