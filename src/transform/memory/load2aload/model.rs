//! The costs that every step reckons with, and the small questions that they share.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use super::Load2AloadOptions;
use crate::analysis::address::underlying_object;
use crate::analysis::alias::Location;
use crate::analysis::motion::is_safe_to_speculate;
use crate::ir::{Align, Block, Call, Context, Cursor, Function, Inst, Op, Type, Use, Value};
use crate::pass::PassContext;
use crate::target::{Region, RegisterClass};

/// What the body of a callee is taken to cost at least.
const CALLEE_COST: u32 = 8;
/// The most instructions that rise with one load.
const MAX_SLICE: usize = 16;

/// Instructions that move together, each after its operands.
pub(super) type Slice = SmallVec<[Inst; 8]>;

/// What one load costs either way.
#[derive(Clone, Copy)]
pub(super) struct Price {
    /// The cost as a plain load.
    pub plain: u32,
    pub issue: u32,
    pub latency: u32,
    /// The function that issues it, and the integer that this gives.
    pub function: &'static str,
    pub ty: Type,
}

impl Price {
    /// The cost in the cheaper form, where `gap` is the work between the load and its first use.
    pub fn with_gap(self, gap: u32) -> u32 {
        self.plain.min(self.issue + self.latency.saturating_sub(gap))
    }
}

/// Why a load has to be asynchronous.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Role {
    /// It need not be.
    #[default]
    Plain,
    /// It runs on paths that never want its value.
    Speculative,
    /// Its value is for a later iteration, by way of this phi.
    Ahead(Inst),
}

pub(super) struct Model<'a> {
    pub cx: &'a PassContext<'a>,
    pub options: Load2AloadOptions,
    /// The register pressure that no step may exceed.
    pub limit: u32,
    pub roles: SecondaryMap<Inst, Role>,
    /// For each power of two, whether the name of the load of that size is free or declares just that load.
    usable: [bool; 8],
}

impl<'a> Model<'a> {
    pub fn new(cx: &'a PassContext<'a>, func: &Function, options: Load2AloadOptions) -> Self {
        let ctx = cx.ctx;
        let usable = std::array::from_fn(|log| {
            let Some(load) = cx.target.async_load(1 << log, Region::Heap) else {
                return false;
            };
            ctx.lookup(load.function).is_none_or(|global| {
                let ty = ctx
                    .symbol(global)
                    .as_function()
                    .map(|decl| ctx.signature(decl.signature).ty);
                global != func.global()
                    && ty == Some(ctx.function_type(Type::int(8 << log), &[Type::PTR]))
                    && !ctx.symbol(global).is_definition()
            })
        });
        let limit = cx
            .target
            .registers(RegisterClass::General)
            .saturating_sub(options.spare_registers);
        Self {
            cx,
            options,
            limit,
            roles: SecondaryMap::new(),
            usable,
        }
    }

    /// The price of `inst`, if it is a load that could be asynchronous.
    pub fn price(&self, func: &Function, inst: Inst) -> Option<Price> {
        let Op::Load(access) = func.op(inst) else { return None };
        let ctx = self.cx.ctx;
        let target = self.cx.target;
        let ty = func.ty(inst);
        let address = func.operand(inst, 0);
        let bytes = ctx.store_size(ty).filter(|bytes| bytes.is_power_of_two())?;
        let whole = (ty.is_int() || ty == Type::PTR) && ctx.bit_size(ty) == Some(8 * bytes);
        let aligned = access.align >= ctx.align_of(ty).min(Align::of_offset(bytes));
        if !whole || !aligned || !access.is_plain() || func.type_of(ctx, address) != Type::PTR {
            return None;
        }
        if self.usable.get(bytes.ilog2() as usize) != Some(&true) {
            return None;
        }
        let object = underlying_object(ctx, func, unguarded(ctx, func, address));
        let region = if matches!(func.definition(object), Some((Op::Alloca { .. }, _))) {
            Region::Stack
        } else {
            Region::Heap
        };
        let load = target.async_load(bytes, region)?;
        let plain = target
            .access_cost(ctx, func, region)
            .unwrap_or_else(|| target.cost(ctx, func, inst));
        let ty = Type::int(8 * bytes as u32);
        Some(Price {
            plain,
            issue: load.issue_cost,
            latency: load.latency,
            function: load.function,
            ty,
        })
    }

    /// The time that an instruction is sure to take: for a load, that of issuing it.
    pub fn work(&self, func: &Function, inst: Inst) -> u32 {
        let ctx = self.cx.ctx;
        let has_body = |call: Call<'_>| call.direct_callee().is_some_and(|to| ctx.symbol(to).is_definition());
        let callee = if func.call(ctx, inst).is_some_and(has_body) {
            CALLEE_COST
        } else {
            0
        };
        self.price(func, inst)
            .map_or_else(|| self.cx.target.cost(ctx, func, inst) + callee, |price| price.issue)
    }

    pub fn work_of(&self, func: &Function, insts: impl IntoIterator<Item = Inst>) -> u32 {
        insts
            .into_iter()
            .fold(0, |sum, inst| sum.saturating_add(self.work(func, inst)))
    }

    /// What taking the cheapest edge from `from` to `to` adds to the cost of its terminator.
    pub fn edge_work(&self, func: &Function, from: Block, to: Block) -> u32 {
        let edge = func.edge_between(from, to);
        edge.map_or(0, |edge| {
            self.cx.target.edge_cost(func, func.terminator(from), edge.index)
        })
    }

    /// Whether an instruction only renames its operand's register, and so does not wait for it.
    pub fn is_free(&self, func: &Function, inst: Inst) -> bool {
        matches!(func.op(inst), Op::Cast(_) | Op::Freeze) && self.cx.target.cost(self.cx.ctx, func, inst) == 0
    }

    /// The uses that read the register of `inst`, directly or through free casts.
    pub fn readers(&self, func: &Function, inst: Inst) -> SmallVec<[Use; 4]> {
        let mut names = Slice::from_slice(&[inst]);
        let mut sites = SmallVec::new();
        while let Some(name) = names.pop() {
            for site in func.uses(name) {
                if self.is_free(func, site.user) {
                    names.push(site.user)
                } else {
                    sites.push(site)
                }
            }
        }
        sites
    }

    /// The arithmetic that computes `roots` from values that `is_there` accepts; none if more than that is needed.
    pub fn slice(&self, func: &Function, roots: &[Value], is_there: impl Fn(Inst) -> bool) -> Option<Slice> {
        let mut slice = Slice::new();
        // The instructions that wait for their operands to join the slice.
        let mut path = Slice::new();
        let is_missing = |inst: Inst, slice: &Slice| !slice.contains(&inst) && !is_there(inst);
        for root in roots.iter().filter_map(|root| root.as_inst()) {
            if is_missing(root, &slice) {
                path.push(root);
            }
            while let Some(&inst) = path.last() {
                if !is_arithmetic(self.cx.ctx, func, inst) || slice.len() + path.len() > MAX_SLICE {
                    return None;
                }
                let mut operands = func.operands(inst).iter().filter_map(|value| value.as_inst());
                match operands.find(|&operand| is_missing(operand, &slice)) {
                    Some(operand) => path.push(operand),
                    None => slice.extend(path.pop()),
                }
            }
        }
        Some(slice)
    }
}

/// Whether an instruction may run anywhere, and gives the same result for the same operands.
pub(super) fn is_arithmetic(ctx: &Context, func: &Function, inst: Inst) -> bool {
    !matches!(func.op(inst), Op::Load(_) | Op::Freeze) && is_safe_to_speculate(ctx, func, inst)
}

/// An address without the `select c, p, null` that guard it.
fn unguarded(ctx: &Context, func: &Function, mut address: Value) -> Value {
    for _ in 0..MAX_SLICE {
        address = match func.definition(address) {
            Some((Op::Select, &[_, pointer, null] | &[_, null, pointer])) if ctx.is_zero(null) => pointer,
            _ => break,
        };
    }
    address
}

/// The bytes that matter to a load. What one that this pass has guarded reads at null is never used.
pub(super) fn location(model: &Model<'_>, func: &Function, load: Inst) -> Option<Location> {
    let mut location = Location::of(model.cx.ctx, func, load)?;
    if model.roles[load] != Role::Plain {
        location.pointer = unguarded(model.cx.ctx, func, location.pointer);
    }
    Some(location)
}

/// `address` where a branch on `condition` takes its successor `index`, and otherwise null.
pub(super) fn guard(cursor: &mut Cursor<'_>, condition: Value, index: usize, address: Value) -> Value {
    let null = cursor.ctx.zero(Type::PTR);
    if index == 0 {
        cursor.select(condition, address, null)
    } else {
        cursor.select(condition, null, address)
    }
}
