//! The one place where a function's parameters, result or effects change.
//!
//! A call has attributes of its own, which hold together with the callee's. So a [`Change`] rewrites the signature of
//! the function and that of each call by the same rule.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::sites::Site;
use crate::ir::{
    Align, AttrSet, Attribute, Context, Cursor, Flags, Function, Global, Inst, MdKind, MemoryEffects, MemoryKind,
    Module, Position, Signature, SignatureData, Str, Type, UnnamedAddr, Value,
};
use crate::transform::infer_attrs::set_signature;
use crate::transform::utils::dead::{erase_if_dead, erase_with_operands};
use crate::transform::utils::edges::returns;

/// A scalar that a function reads through a pointer parameter.
#[derive(Clone)]
pub(super) struct Field {
    pub offset: i64,
    pub ty: Type,
    /// What its address is known to be aligned to at every call.
    pub align: Align,
    pub loads: SmallVec<[Inst; 2]>,
}

/// What becomes of a parameter.
#[derive(Clone)]
pub(super) enum Param {
    Kept,
    /// The body no longer uses it, but its debug records may: they get this value.
    Dropped(Value),
    /// Each call loads these fields, and passes them in its place.
    Loaded(Vec<Field>),
}

/// How a function and each call of it change. In any case C's calling convention gives way to `fastcc`.
pub(super) struct Change {
    pub params: SmallVec<[Param; 6]>,
    pub drops_result: bool,
    /// Whether the body now names an address that it used to be given.
    pub takes_in_address: bool,
}

/// The signatures after a change that alters no type, which is the same for all such functions.
pub(super) type FastSignatures = FxHashMap<Signature, Signature>;

impl Change {
    pub fn alters_type(&self) -> bool {
        self.drops_result || self.params.iter().any(|param| !matches!(param, Param::Kept))
    }

    /// Changes the symbol of `function` and all of its calls. If the type changes, [`Self::retype_body`] must follow.
    pub fn apply(&self, module: &mut Module, function: Global, sites: &[Site], known: &mut FastSignatures) {
        let ctx = &module.ctx;
        let mut own = FastSignatures::default();
        let known = if self.alters_type() { &mut own } else { known };
        let mut changed = |signature| *known.entry(signature).or_insert_with(|| self.signature(ctx, signature));
        let declared = ctx.function_signature(function);
        let signature = changed(declared);
        // Each site has the callee's convention, so it changes only if the callee does.
        let sites = if signature == declared { &[] } else { sites };
        for &Site { caller, call } in sites {
            if let Some(func) = module.bodies.get_mut(caller)
                && func.contains(call)
                && let Some(signature) = func.op(call).signature()
            {
                self.rewrite_call(ctx, func, call, changed(signature));
            }
        }

        set_signature(&mut module.ctx, function, signature);
        module.ctx.symbol_mut(function).unnamed_addr = Some(UnnamedAddr::Global);
    }

    fn signature(&self, ctx: &Context, signature: Signature) -> Signature {
        let (result, params, _) = ctx.signature_types(signature);
        ctx.edit_signature(signature, |data| {
            if data.convention == Str::EMPTY {
                data.convention = ctx.string("fastcc");
            }
            if self.alters_type() {
                self.change_type(ctx, data, result, params);
                self.widen_memory(ctx, data);
            }
        })
    }

    fn change_type(&self, ctx: &Context, data: &mut SignatureData, mut result: Type, params: &[Type]) {
        let mut types = Vec::new();
        let mut sets = Vec::new();
        for (position, param) in self.params.iter().enumerate() {
            match param {
                Param::Kept => {
                    // `sret` may only be on one of the first two, and `returned` needs a result.
                    let is_valid = |attribute: &Attribute| match attribute.keyword() {
                        "sret" => types.len() < 2,
                        "returned" => !self.drops_result,
                        _ => true,
                    };
                    sets.push(ctx.attrs_retaining(data.param(position), is_valid));
                    types.push(params[position]);
                }
                Param::Dropped(_) => {}
                Param::Loaded(fields) => {
                    sets.extend(fields.iter().map(|_| AttrSet::EMPTY));
                    types.extend(fields.iter().map(|field| field.ty));
                }
            }
        }
        if self.drops_result {
            result = Type::VOID;
            data.ret_attrs = AttrSet::EMPTY;
        }
        data.ty = ctx.function_type(result, &types);
        data.param_attrs = sets;
    }

    /// `memory(..)` tells memory by how the function reaches it, and that may have changed.
    fn widen_memory(&self, ctx: &Context, data: &mut SignatureData) {
        let old = ctx.attrs(data.attrs).memory();
        let mut new = old;
        if self.takes_in_address {
            let access = old.get(MemoryKind::Argument);
            new = new | MemoryEffects::only(MemoryKind::Other, access).with(MemoryKind::Errno, access);
        }
        if self.params.iter().any(|param| matches!(param, Param::Loaded(_))) {
            new = new
                | MemoryEffects::only(
                    MemoryKind::Argument,
                    old.get(MemoryKind::Other) | old.get(MemoryKind::Errno),
                );
        }
        if new != old {
            data.attrs = ctx.attrs_with(data.attrs, [Attribute::Memory(new)]);
        }
    }

    fn rewrite_call(&self, ctx: &Context, func: &mut Function, call: Inst, signature: Signature) {
        let op = func.op(call).with_signature(signature);
        if !self.alters_type() {
            return func.set_op(call, op);
        }
        let operands = self.new_operands(ctx, func, call);
        if !self.drops_result {
            func.set_op(call, op);
            return func.set_operands(call, &operands);
        }
        let block = func.block_of(call);
        let location = func.location(call);
        let mut metadata = func.metadata(call);
        let new = if op.is_terminator() {
            let succs = SmallVec::<[_; 2]>::from(func.succs(block));
            func.set_terminator(block, op, Type::VOID, &operands, &succs)
        } else {
            let new = func.insert(Position::After(call), op, Type::VOID, &operands);
            func.erase(call);
            new
        };
        for about_result in [MdKind::Range, MdKind::FpMath] {
            metadata = ctx.md_set_with(metadata, about_result, None);
        }
        func.set_location(new, location);
        func.set_metadata(new, metadata);
    }

    fn new_operands(&self, ctx: &Context, func: &mut Function, call: Inst) -> SmallVec<[Value; 8]> {
        let mut operands = SmallVec::from_elem(func.operand(call, 0), 1);
        for (position, param) in self.params.iter().enumerate() {
            let arg = func.operand(call, position + 1);
            match param {
                Param::Kept => operands.push(arg),
                Param::Dropped(_) => {}
                Param::Loaded(fields) => {
                    for field in fields {
                        let mut cursor = Cursor::before(func, ctx, call);
                        let address = cursor.ptr_offset(arg, field.offset, Flags::empty());
                        operands.push(cursor.load(field.ty, address, field.align).into());
                    }
                }
            }
        }
        operands
    }

    /// Gives the body of `function` its new type. That renumbers its instructions, so no [`Site`] in it outlasts this.
    pub fn retype_body(&self, module: &mut Module, function: Global) {
        let ctx = &module.ctx;
        let Some(mut old) = module.bodies.take(function) else {
            return;
        };
        if self.drops_result {
            for exit in returns(&old).collect::<Vec<_>>() {
                let result = old.operand(exit, 0);
                old.set_operands(exit, &[]);
                erase_if_dead(ctx, &mut old, result);
            }
        }
        let mut args = Vec::new();
        let mut loaded = FxHashMap::<Inst, Value>::default();
        let mut next = 0;
        for (param, &ty) in self.params.iter().zip(old.params()) {
            match param {
                Param::Kept => {
                    args.push(Value::arg(next));
                    next += 1;
                }
                Param::Dropped(value) => args.push(*value),
                Param::Loaded(fields) => {
                    args.push(ctx.poison(ty));
                    for field in fields {
                        loaded.extend(field.loads.iter().map(|&load| (load, Value::arg(next))));
                        next += 1;
                    }
                }
            }
        }
        let mut new = old.copy_for(ctx, function, |position| args[position]);
        if !loaded.is_empty() {
            let pairs = old.all_insts().zip(new.all_insts());
            let copies: Vec<(Inst, Value)> = pairs
                .filter_map(|(inst, copy)| Some((copy, *loaded.get(&inst)?)))
                .collect();
            for (load, arg) in copies {
                new.replace_uses(load, arg);
                erase_with_operands(ctx, &mut new, load);
            }
        }
        module.bodies.put(Box::new(new));
    }
}
