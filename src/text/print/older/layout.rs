//! The data layouts of older versions.
//!
//! Before LLVM 18, x86 aligned `i128` to 8 bytes or less, and a back end keeps its own layout whatever the module says.
//! Our addresses are byte offsets and stay right. What LLVM lays out itself must have its padding spelt out: variables,
//! stack slots, arguments in memory, and aggregates that are loaded or stored whole.

use rustc_hash::FxHashMap;

use super::{Outcome, TooNew};
use crate::ir::{
    Access, Attribute, Context, Cursor, DataLayout, Flags, Function, Global, Inst, Module, Op, Signature, SymbolKind,
    Type, TypeAttr, TypeData, Value,
};

const ALIGNED_I128_SINCE: u32 = 18;

/// How many members an aggregate may have to be loaded or stored one by one.
const MAX_SPLIT_MEMBERS: u64 = 1024;

pub(super) fn rewrite(module: &mut Module, version: u32) -> Result<(), (Global, TooNew)> {
    let machine = module.ctx.triple.split('-').next().unwrap_or_default();
    let is_x86 = matches!(machine, "x86_64" | "amd64" | "i386" | "i486" | "i586" | "i686");
    let is_aarch64 = machine.starts_with("aarch64") || machine.starts_with("arm64");
    let is_too_new = |part: &str| match part {
        "i128:128" => is_x86 && version < ALIGNED_I128_SINCE,
        "Fn32" => is_aarch64 && version < 19,
        "p270:32:32" | "p271:32:32" | "p272:64:64" => is_aarch64 && version < 20,
        _ => false,
    };
    let (dropped, kept): (Vec<&str>, Vec<&str>) = module
        .ctx
        .layout()
        .as_str()
        .split('-')
        .partition(|part| is_too_new(part));
    let Some(layout) = DataLayout::parse(&kept.join("-")).ok().filter(|_| !dropped.is_empty()) else {
        return Ok(());
    };
    if is_x86 {
        let mut padder = Padder::default();
        for global in module.ctx.globals() {
            padder.symbol(module, global).map_err(|why| (global, why))?;
        }
    }
    module.ctx.set_layout(layout);
    Ok(())
}

#[derive(Default)]
struct Padder {
    moves: FxHashMap<Type, bool>,
}

fn bytes(ctx: &Context, count: u64) -> Type {
    ctx.array_type(Type::I8, count)
}

fn size_of(ctx: &Context, ty: Type) -> u64 {
    ctx.alloc_size(ty).unwrap_or(0)
}

impl Padder {
    /// Whether the old layout may give a type another size or other offsets. Recursion follows its limited nesting.
    fn moves(&mut self, ctx: &Context, ty: Type) -> bool {
        if !ty.is_aggregate() {
            return ty.int_width() > Some(128);
        }
        if let Some(&known) = self.moves.get(&ty) {
            return known;
        }
        let moves = match ctx.type_data(ty) {
            TypeData::Array { element, .. } => self.moves(ctx, element),
            TypeData::Struct { fields, .. } => {
                let is_wide = |ty| {
                    std::iter::successors(Some(ty), |&ty| ctx.member_type(ty, 0)).any(|ty| ty.int_width() > Some(64))
                };
                fields.iter().any(|&field| is_wide(field) || self.moves(ctx, field))
            }
            _ => false,
        };
        self.moves.insert(ty, moves);
        moves
    }

    fn symbol(&mut self, module: &mut Module, global: Global) -> Outcome {
        let ctx = &module.ctx;
        let mut symbol = ctx.symbol(global).clone();
        match &mut symbol.kind {
            SymbolKind::Function(decl) => decl.signature = self.signature(ctx, decl.signature),
            SymbolKind::Variable(variable)
                if self.moves(ctx, variable.ty) || ctx.scalar_type(variable.ty) == Type::I128 =>
            {
                symbol.align = symbol.align.or(Some(ctx.align_of(variable.ty)));
                variable.init = variable.init.map(|init| self.constant(ctx, init));
                let size = size_of(ctx, variable.ty);
                variable.ty = variable.init.map_or(bytes(ctx, size), |init| ctx.constant_type(init));
            }
            _ => {}
        }
        if let Some(func) = module.bodies.get_mut(global) {
            self.body(ctx, func)?;
        }
        *module.ctx.symbol_mut(global) = symbol;
        Ok(())
    }

    /// The same bytes, as a packed structure that holds its padding.
    fn constant(&mut self, ctx: &Context, value: Value) -> Value {
        let ty = ctx.constant_type(value);
        if !self.moves(ctx, ty) {
            return value;
        }
        let padding = |count| ctx.zero(bytes(ctx, count));
        if ctx.is_zero(value) || ctx.is_undef_or_poison(value) {
            return padding(size_of(ctx, ty));
        }
        let mut members = Vec::new();
        let mut end = 0;
        if let Some(width) = ty.int_width() {
            // The old layout rounds an integer up to whole words.
            members.push(value);
            end = u64::from(width).div_ceil(64) * 8;
        }
        for index in 0..ctx.member_count(ty).unwrap_or(0) {
            let (Some(member), Some(offset)) = (ctx.constant_member(value, index), ctx.member_offset(ty, index)) else {
                continue;
            };
            if offset > end {
                members.push(padding(offset - end));
            }
            end = offset + size_of(ctx, ctx.constant_type(member));
            members.push(self.constant(ctx, member));
        }
        members.push(padding(size_of(ctx, ty) - end));
        let fields: &[Type] = &members
            .iter()
            .map(|&member| ctx.constant_type(member))
            .collect::<Vec<_>>();
        ctx.aggregate(
            ctx.intern_type(TypeData::Struct {
                name: None,
                fields,
                packed: true,
            }),
            &members,
        )
    }

    fn signature(&mut self, ctx: &Context, signature: Signature) -> Signature {
        let mut edited = signature;
        for (position, &set) in ctx.signature(signature).param_attrs.iter().enumerate() {
            let attrs = ctx.attrs(set);
            if let Some(ty) = attrs.typed(TypeAttr::ByVal).filter(|&ty| self.moves(ctx, ty)) {
                let align = Attribute::Align(attrs.align().unwrap_or(ctx.align_of(ty)));
                let copied = Attribute::Typed(TypeAttr::ByVal, bytes(ctx, size_of(ctx, ty)));
                let set = ctx.attrs_with(set, [align, copied]);
                edited = ctx.edit_signature(edited, |data| data.set_param(position, set));
            }
        }
        edited
    }

    fn body(&mut self, ctx: &Context, func: &mut Function) -> Outcome {
        let mut pending: Vec<Inst> = func.all_insts().collect();
        while let Some(inst) = pending.pop() {
            match func.op(inst) {
                Op::Alloca { ty, align, kind } if self.moves(ctx, ty) => {
                    let ty = bytes(ctx, size_of(ctx, ty));
                    func.set_op(inst, Op::Alloca { ty, align, kind });
                }
                Op::Load(access) | Op::Store(access) => {
                    let ty = func.accessed_type(ctx, inst).unwrap_or(Type::VOID);
                    if ty.is_aggregate() && self.moves(ctx, ty) {
                        pending.extend(split_access(ctx, func, inst, ty, access)?);
                    }
                }
                op => {
                    if let Some(signature) = op.signature() {
                        func.set_op(inst, op.with_signature(self.signature(ctx, signature)));
                    }
                }
            }
        }
        Ok(())
    }
}

/// Replaces a load or store of an aggregate by one for each member, and gives those.
fn split_access(ctx: &Context, func: &mut Function, inst: Inst, ty: Type, access: Access) -> Outcome<Vec<Inst>> {
    let count = ctx.member_count(ty).unwrap_or(0);
    if count > MAX_SPLIT_MEMBERS {
        let what = format!("an access to all of a {}", ctx.type_name(ty));
        return Err(TooNew {
            what,
            since: ALIGNED_I128_SINCE,
        });
    }
    let is_load = matches!(func.op(inst), Op::Load(_));
    let base = func.operand(inst, usize::from(!is_load));
    let mut whole = if is_load { ctx.poison(ty) } else { func.operand(inst, 0) };
    let mut cursor = Cursor::before(func, ctx, inst);
    let mut pieces = Vec::new();
    for index in 0..count {
        let (Some(member), Some(offset)) = (ctx.member_type(ty, index), ctx.member_offset(ty, index)) else {
            continue;
        };
        let address = cursor.ptr_offset(base, offset as i64, Flags::empty());
        let access = Access {
            align: access.align.at_offset(offset),
            ..access
        };
        if is_load {
            let load = cursor.insert(Op::Load(access), Flags::empty(), member, &[address]);
            whole = cursor.insert_value(whole, load.into(), index as u32);
            pieces.push(load);
        } else {
            let value = cursor.extract_value(whole, index as u32);
            pieces.push(cursor.insert(Op::Store(access), Flags::empty(), Type::VOID, &[value, address]));
        }
    }
    func.replace(inst, whole);
    Ok(pieces)
}
