//! What the stand-in for each declared function may do: all that its declaration and every call site allow.

use rustc_hash::FxHashMap;

use super::library::is_library_function;
use crate::interp::program::Program;
use crate::ir::{Attr, Attributes, Context, MemoryEffects, MemoryKind, ModRef, Module, Op, SignatureData};

#[derive(Clone)]
pub(super) struct Summary {
    pub effects: MemoryEffects,
    pub may_unwind: bool,
    pub may_exit: bool,
    pub may_return: bool,
    pub may_free: bool,
    /// Whether it is an allocator, whose calls passes may drop.
    pub allocates: bool,
    /// Whether it belongs to the C library, so that passes may know more of it than its attributes say.
    pub is_library: bool,
    /// Whether its result is `noalias`, so that only the caller can reach what it points to.
    pub returns_fresh: bool,
    params: Vec<Parameter>,
    pub returned: Option<usize>,
    pub least_result: Option<u128>,
}

/// What a function may do with one pointer argument.
#[derive(Clone, Copy)]
pub(super) struct Parameter {
    pub access: ModRef,
    pub may_keep: bool,
    pub may_free: bool,
}

impl Parameter {
    const ANY: Self = Self {
        access: ModRef::all(),
        may_keep: true,
        may_free: true,
    };

    fn narrow(&mut self, attrs: &Attributes) {
        if attrs.has(Attr::ReadOnly) || attrs.has(Attr::ReadNone) {
            self.access.remove(ModRef::WRITE);
        }
        if attrs.has(Attr::WriteOnly) || attrs.has(Attr::ReadNone) || attrs.other("initializes").is_some() {
            self.access.remove(ModRef::READ);
        }
        self.may_keep &= !attrs.no_capture() && attrs.other("captures").is_none();
        self.may_free &= self.may_keep && !attrs.has(Attr::NoFree);
    }
}

impl Summary {
    const ANY: Self = Self {
        effects: MemoryEffects::ANY,
        may_unwind: true,
        may_exit: true,
        may_return: true,
        may_free: true,
        allocates: false,
        is_library: false,
        returns_fresh: false,
        params: Vec::new(),
        returned: None,
        least_result: None,
    };

    fn narrow(&mut self, ctx: &Context, signature: &SignatureData) {
        let attrs = ctx.attrs(signature.attrs);
        self.effects = self.effects & attrs.memory();
        self.may_unwind &= !attrs.has(Attr::NoUnwind);
        self.may_exit &= !attrs.has(Attr::WillReturn) && !attrs.has(Attr::Speculatable);
        self.may_return &= !attrs.has(Attr::NoReturn);
        self.may_free &= !attrs.has(Attr::NoFree);
        self.returns_fresh |= ctx.attrs(signature.ret_attrs).has(Attr::NoAlias);
        self.allocates |= attrs.other("allockind").is_some();
        let range = ctx.attrs(signature.ret_attrs).range();
        self.least_result = self
            .least_result
            .or(range.and_then(|range| ctx.as_int(range.0)).map(|low| low.unsigned()));
        self.params
            .resize(self.params.len().max(signature.param_attrs.len()), Parameter::ANY);
        for (position, &set) in signature.param_attrs.iter().enumerate() {
            let attrs = ctx.attrs(set);
            self.params[position].narrow(attrs);
            self.returned = self.returned.or(attrs.has(Attr::Returned).then_some(position));
        }
    }

    pub fn param(&self, position: usize) -> Parameter {
        let mut param = self.params.get(position).copied().unwrap_or(Parameter::ANY);
        param.access &= self.effects.get(MemoryKind::Argument);
        param.may_free &= self.may_free && param.access.writes();
        param
    }
}

/// The summary of each declaration by its name. The empty name stands for all calls through made-up pointers.
pub(super) fn summarise(module: &Module) -> FxHashMap<String, Summary> {
    let ctx = &module.ctx;
    let mut summaries = vec![None; ctx.global_capacity()];
    let mut indirect = Summary::ANY;
    for global in ctx
        .globals()
        .into_iter()
        .filter(|&global| !ctx.symbol(global).is_definition())
    {
        if let Some(decl) = ctx.symbol(global).as_function() {
            let summary = summaries[global.as_u32() as usize].insert(Summary::ANY);
            summary.narrow(ctx, ctx.signature(decl.signature));
            if is_library_function(ctx, global) {
                summary.is_library = true;
                summary.may_unwind = false;
                summary.may_exit = false;
                summary.may_free = false;
            }
        }
    }
    let must_progress = module.bodies.iter().any(|func| func.attrs(ctx).has(Attr::MustProgress));
    for call in module
        .bodies
        .iter()
        .flat_map(|func| func.insts_unordered().filter_map(|inst| func.call(ctx, inst)))
    {
        let summary = match call.callee.as_global() {
            Some(callee) => summaries[callee.as_u32() as usize].as_mut(),
            None => (!call.callee.is_constant()).then_some(&mut indirect),
        };
        if let Some(summary) = summary {
            summary.narrow(ctx, call.site);
            summary.may_exit &= !must_progress || summary.effects.overall().writes();
        }
    }
    let named = |global: crate::ir::Global| {
        Some((
            ctx.symbol(global).name().to_owned(),
            summaries[global.as_u32() as usize].take()?,
        ))
    };
    ctx.globals()
        .into_iter()
        .filter_map(named)
        .chain([(String::new(), indirect)])
        .collect()
}

/// The selectors of the types that the module's handlers catch.
pub(super) fn exception_types(program: &Program<'_>) -> Vec<u32> {
    let mut selectors = Vec::new();
    for func in program.module.bodies.iter() {
        for pad in func
            .all_insts()
            .filter(|&inst| matches!(func.op(inst), Op::LandingPad { .. }))
        {
            let descriptors = func.operands(pad).iter().filter_map(|clause| clause.as_global());
            selectors.extend(descriptors.map(|descriptor| program.selector(Some(descriptor))));
        }
    }
    selectors.sort_unstable();
    selectors.dedup();
    selectors
}
