//! Internal variables: what reads and writes each, and what follows from that.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use super::is_frozen;
use crate::analysis::call_graph::{CallGraph, Mentions, mention_sites};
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

pub(super) fn simplify(module: &mut Module, graph: &CallGraph, cx: &ModuleContext<'_>) {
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
    for (func, sites) in module.bodies.scan(mention_sites) {
        let is_frozen = is_frozen(ctx, func);
        for site in sites {
            let operand = func.operand(site.user, site.index);
            match eval::split_address(ctx, operand).0.as_global().filter(|_| !is_frozen) {
                Some(global) if usages[global].is_candidate && !usages[global].escapes => {
                    let usage = &mut usages[global];
                    usage.is_shared |= Some(func.global()) != main;
                    usage.escapes = usage.add(ctx, func, global, site).is_none();
                }
                Some(_) => {}
                None => mentions.search(ctx, operand, |held| usages[held].escapes = true),
            }
        }
    }
    usages
}

impl Usage {
    /// Takes in one mention of the variable, and the uses of what derives from it. None if the address escapes.
    fn add(&mut self, ctx: &Context, func: &Function, global: Global, mention: Use) -> Option<()> {
        let variable = ctx.symbol(global).as_variable()?;
        // Each use, and whether its address is sure to lie in this variable.
        let mut pending = SmallVec::<[(Use, bool); 8]>::from_elem((mention, true), 1);
        let mut merges = SmallVec::<[Inst; 4]>::new();
        for _ in 0..MAX_USES {
            let Some((Use { user, index }, is_sure)) = pending.pop() else {
                return Some(());
            };
            let is_whole = |ty| func.operand(user, index) == global.into() && ty == variable.ty;
            let mut derive = |is_sure| pending.extend(func.uses(user).take(MAX_USES).map(|site| (site, is_sure)));
            let mut is_plain = false;
            match func.op(user) {
                Op::Load(access) if access.is_plain() => (self.is_read, is_plain) = (true, is_whole(func.ty(user))),
                Op::Store(access) if access.is_plain() && index == 1 => {
                    let value = func.operand(user, 0);
                    is_plain = is_whole(func.type_of(ctx, value));
                    self.is_changed |= !is_plain || Some(value) != variable.init;
                    // A leak checker looks for pointers to the heap in variables.
                    self.is_read |= func.type_of(ctx, value).is_ptr() && !value.is_constant();
                    self.has_fixed_write |= !is_sure;
                    self.writes.push((func.global(), user));
                }
                Op::PtrAdd { .. } => derive(is_sure),
                Op::Phi | Op::Select if merges.contains(&user) => {}
                Op::Phi | Op::Select => {
                    merges.push(user);
                    derive(false);
                }
                Op::ICmp(_) => self.is_compared = true,
                _ => {
                    let (call, position) = (func.call(ctx, user)?, index.checked_sub(1)?);
                    if call.intrinsic == Some(Intrinsic::ThreadLocalAddress) {
                        derive(is_sure);
                    } else if position >= call.args.len() || call.is_volatile() || !call.no_capture(position) {
                        return None;
                    } else {
                        let is_erasable =
                            call.intrinsic.is_some_and(|known| known.is_memory_transfer_or_set()) && is_sure;
                        let access = call.param_access(position);
                        self.is_read |= access.reads();
                        self.is_changed |= access.writes();
                        self.has_fixed_write |=
                            access.writes() && !(is_erasable && matches!(func.op(user), Op::Call(..)));
                        self.writes.extend(access.writes().then_some((func.global(), user)));
                    }
                }
            }
            self.is_shared |= !is_plain;
        }
        None
    }
}

/// Gives each of `variables` a slot in `main`, their only user. Gives how many moved.
fn localise(ctx: &Context, main: &mut Function, variables: &[Global]) -> usize {
    // After a second return a slot's contents would be indeterminate.
    if main
        .insts_unordered()
        .any(|inst| main.call(ctx, inst).is_some_and(|call| call.has(Attr::ReturnsTwice)))
    {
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
