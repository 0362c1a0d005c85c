//! What older versions of LLVM spelt otherwise, brought up to LLVM 22.
//!
//! Intrinsics that passes do not know keep their old names and types, which LLVM upgrades itself. The exception is
//! `llvm.coro.end`, whose old form it refuses.

use foldhash::{HashMap, HashSet};

use super::records::is_debug_intrinsic;
use crate::ir::{
    Align, Attr, AttrSet, Attribute, BinaryOp, Block, CastOp, Constant, Context, Cursor, Flags, Function, Inst,
    Intrinsic, Md, MdKind, MdName, MdNode, MdOperand, Module, Op, Position, Symbol, TailKind, Type, Value,
};

/// An argument of a call, or a parameter of a declaration, whose value is then pending.
#[derive(Clone, Copy)]
pub(super) struct Argument {
    pub ty: Type,
    pub attrs: AttrSet,
    pub value: Value,
}

/// If `name` is a known intrinsic, upgrades its arguments and gives its name of today.
pub(super) fn intrinsic(ctx: &Context, name: &str, ret: Type, args: &mut Vec<Argument>) -> Option<String> {
    let intrinsic = Intrinsic::from_name(name)?;
    arguments(ctx, intrinsic, args);
    let params: Vec<Type> = args.iter().map(|argument| argument.ty).collect();
    Some(ctx.intrinsic_name(intrinsic, ret, &params)).filter(|name| Intrinsic::from_name(name) == Some(intrinsic))
}

/// Whether the declaration of an intrinsic is of no further use: a debug intrinsic, or the lifetime marker with no
/// pointer that LLVM leaves behind when it upgrades a very old one.
pub(super) fn is_obsolete(ctx: &Context, symbol: &Symbol) -> bool {
    let marker = symbol
        .as_function()
        .filter(|decl| decl.intrinsic().is_some_and(Intrinsic::is_lifetime_marker));
    marker.is_some_and(|decl| matches!(ctx.signature_types(decl.signature), (_, [Type::I64], _)))
        || is_debug_intrinsic(symbol.name().as_bytes())
}

/// Drops the arguments that `intrinsic` no longer takes, and adds those that it has gained.
#[inline]
pub(super) fn arguments(ctx: &Context, intrinsic: Intrinsic, args: &mut Vec<Argument>) {
    let off = Argument {
        ty: Type::I1,
        attrs: AttrSet::EMPTY,
        value: Value::FALSE,
    };
    match (intrinsic, args.len()) {
        (Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd, 2) => drop(args.remove(0)),
        (Intrinsic::Ctlz | Intrinsic::Cttz, 1) => args.push(off),
        (Intrinsic::ObjectSize, 2 | 3) => args.resize(4, off),
        (_, 5) if intrinsic.is_memory_transfer_or_set() => {
            let align = ctx.as_u64(args.remove(3).value).and_then(Align::new);
            for pointer in args.iter_mut().filter(|argument| argument.ty.is_ptr()) {
                pointer.attrs = ctx.attrs_with(pointer.attrs, align.map(Attribute::Align));
            }
        }
        _ => {}
    }
}

/// Lifetime markers once took any pointer, and now take the slot itself.
///
/// If the slot of one cannot be found, all go: without it, the others might end a life too early.
pub(super) fn lifetime_markers(ctx: &Context, function: &mut Function, markers: &[Inst]) {
    /// How many casts are looked through.
    const MAX_CASTS: usize = 8;
    let slot_of = |&marker: &Inst| {
        let pointer = function.operand(marker, 1);
        let uncast = |&value: &Value| match function.definition(value)? {
            (Op::Cast(CastOp::Bitcast), &[source]) => Some(source),
            (Op::PtrAdd { .. }, &[base, index]) if ctx.is_zero(index) => Some(base),
            _ => None,
        };
        let source = std::iter::successors(Some(pointer), uncast).take(MAX_CASTS).last()?;
        matches!(function.definition(source), Some((Op::Alloca { .. }, _))).then_some(source)
    };
    match markers.iter().map(slot_of).collect::<Option<Vec<Value>>>() {
        Some(slots) => {
            for (&marker, slot) in markers.iter().zip(slots) {
                function.set_operand(marker, 1, slot);
            }
        }
        None => {
            for &marker in markers {
                if function.ty(marker) == Type::VOID {
                    function.erase(marker);
                }
            }
        }
    }
}

/// `llvm.coro.end` once said whether the coroutine had been resumed, which is now a question for `llvm.coro.is_in_ramp`.
pub(super) fn coroutine_ends(Module { ctx, bodies, .. }: &mut Module) {
    const PARAMS: [Type; 3] = [Type::PTR, Type::I1, Type::TOKEN];
    let Some(end) = ctx.lookup("llvm.coro.end") else { return };
    let Some(declared) = ctx.symbol(end).as_function().map(|decl| decl.signature) else {
        return;
    };
    // Before LLVM 18 it took no token.
    if !matches!(ctx.signature_types(declared), (Type::I1, params, false) if params == PARAMS || params == &PARAMS[..2])
    {
        return;
    }
    let ty = ctx.function_type(Type::VOID, &PARAMS);
    let retyped = |old| ctx.edit_signature(old, |data| (data.ty, data.ret_attrs) = (ty, AttrSet::EMPTY));
    let attrs = ctx.attr_set([Attr::NoUnwind.into()]);
    let question = ctx.edit_signature(ctx.plain_signature(Type::I1, &[]), |data| data.attrs = attrs);
    for function in bodies.iter_mut() {
        for old in function.all_insts().collect::<Vec<_>>() {
            let (Op::Call(signature, tail), Some(call)) = (function.op(old), function.call(ctx, old)) else {
                continue;
            };
            if call.direct_callee() != Some(end) {
                continue;
            }
            let token = call.args.get(2).copied().unwrap_or_else(|| ctx.zero(Type::TOKEN));
            let operands = [&[call.callee], &call.args[..2], &[token], call.bundle_operands].concat();
            let mut cursor = Cursor::before(function, ctx, old);
            cursor.insert(
                Op::Call(retyped(signature), tail),
                Flags::empty(),
                Type::VOID,
                &operands,
            );
            if cursor.func.is_used(old) {
                let callee = ctx.declare_function("llvm.coro.is_in_ramp", question).into();
                let in_ramp = cursor.insert(Op::Call(question, TailKind::None), Flags::empty(), Type::I1, &[callee]);
                let is_resumed = cursor.binary(BinaryOp::Xor, in_ramp.into(), Value::TRUE);
                function.replace_uses(old, is_resumed);
            }
            function.erase(old);
        }
    }
    let signature = retyped(declared);
    if let Some(decl) = ctx.symbol_mut(end).as_function_mut() {
        decl.signature = signature;
    }
}

/// A unit once listed the `using` declarations of its functions too. Today's back end crashes on those, so they go.
pub(super) fn local_imports(
    Module {
        ctx, named_metadata, ..
    }: &mut Module,
) {
    let units = named_metadata
        .iter()
        .find(|&(&name, _)| ctx.bytes(name) == b"llvm.dbg.cu");
    let mut seen = HashSet::default();
    for &unit in units
        .into_iter()
        .flat_map(|(_, nodes)| nodes)
        .filter(|&unit| seen.insert(unit))
    {
        let is_local = |import: MdOperand| {
            let scope = import
                .as_node()
                .and_then(|import| ctx.md(import).field(ctx, "scope").as_node());
            let kind = scope.map(|scope| ctx.bytes(ctx.md(scope).kind));
            matches!(kind, Some(b"DISubprogram" | b"DILexicalBlock" | b"DILexicalBlockFile"))
        };
        let mut node = ctx.md(unit).clone();
        if let Some((_, MdOperand::Node(imports))) =
            node.fields.iter_mut().find(|(name, _)| ctx.bytes(*name) == b"imports")
            && ctx.md(*imports).operands().any(is_local)
        {
            *imports = ctx.add_md(MdNode::tuple(
                ctx.md(*imports).operands().filter(|&import| !is_local(import)),
            ));
            ctx.replace_md(unit, node);
        }
    }
}

/// The bare text of a field of debug information, as it is spelt today.
pub(super) fn field_text(spelling: &[u8]) -> &[u8] {
    if spelling == b"DW_CC_LLVM_OpenCLKernel" {
        b"DW_CC_LLVM_DeviceKernel"
    } else {
        spelling
    }
}

/// An access tag was once the accessed type itself.
pub(super) fn attachment(ctx: &Context, (name, node): (MdName, Md)) -> (MdName, Md) {
    let tag = ctx.md(node);
    if name != MdKind::Tbaa.into() || !matches!(tag.operand(0), MdOperand::String(_)) {
        return (name, node);
    }
    let is_constant = tag.operands().nth(2);
    let ty = MdOperand::Node(is_constant.map_or(node, |_| ctx.add_md(MdNode::tuple(tag.operands().take(2)))));
    (
        name,
        ctx.add_md(MdNode::tuple(
            [ty, ty, MdOperand::Value(ctx.int(Type::I64, 0))]
                .into_iter()
                .chain(is_constant),
        )),
    )
}

/// Whether LLVM 22 has this operation only as an instruction.
pub(super) fn is_dropped_expression(op: Op) -> bool {
    use CastOp::*;
    match op {
        Op::Binary(op) => !matches!(op, BinaryOp::Add | BinaryOp::Sub | BinaryOp::Xor),
        Op::Cast(op) => !matches!(op, Trunc | PtrToInt | PtrToAddr | IntToPtr | Bitcast | AddrSpaceCast),
        Op::PtrAdd { .. } | Op::ExtractElement | Op::InsertElement | Op::ShuffleVector | Op::Opaque(_) => false,
        _ => true,
    }
}

/// The value of an expression on numbers. One that is ill-typed is left for the verifier to report.
pub(super) fn fold(ctx: &Context, op: Op, flags: Flags, ty: Type, operands: &[Value]) -> Option<Value> {
    use CastOp::*;
    let is_int = |ty: Type| matches!(ty.int_width(), Some(..=128));
    let from = ctx.constant_type(*operands.first()?);
    let last = ctx.constant_type(*operands.last()?);
    let ints = is_int(from) && is_int(ty);
    let floats = from.is_float() && ty.is_float();
    let before = ctx.bit_size(from);
    let after = ctx.bit_size(ty);
    let is_well_typed = match op {
        Op::Binary(op) if op.is_float() => floats,
        Op::Binary(_) => ints,
        Op::FNeg => floats,
        Op::ICmp(_) => is_int(from) || from.is_ptr(),
        Op::FCmp(_) => from.is_float(),
        Op::Select => from == Type::I1 && last == ty,
        Op::Cast(Trunc) => ints && before > after,
        Op::Cast(ZExt | SExt) => ints && before < after,
        Op::Cast(FpTrunc) => floats && before > after,
        Op::Cast(FpExt) => floats && before < after,
        Op::Cast(FpToUi | FpToSi) => from.is_float() && is_int(ty),
        Op::Cast(UiToFp | SiToFp) => is_int(from) && ty.is_float(),
        Op::Cast(Bitcast) => [from, ty].iter().all(|&ty| is_int(ty) || ty.is_float()) && before == after,
        Op::ExtractValue => true,
        _ => false,
    };
    is_well_typed.then(|| crate::ir::eval::fold(ctx, op, flags, ty, operands))?
}

/// Turns each dropped expression that an instruction uses into instructions before it.
pub(super) fn expand_expressions(ctx: &Context, function: &mut Function) {
    // Two edges from one block must bring a phi the same value.
    let mut on_edges: HashMap<(Block, Value), Value> = HashMap::default();
    for user in function.all_insts().collect::<Vec<_>>() {
        for index in 0..function.operands(user).len() {
            let value = function.operand(user, index);
            let location = function.location(user);
            let expanded = if function.op(user) == Op::Phi {
                let pred = function.preds(function.block_of(user))[index];
                *on_edges
                    .entry((pred, value))
                    .or_insert_with(|| expand(ctx, function, Position::End(pred), None, value))
            } else {
                expand(ctx, function, Position::Before(user), location, value)
            };
            function.set_operand(user, index, expanded);
        }
    }
}

/// Recursion follows the nesting of the text, which is limited.
fn expand(ctx: &Context, function: &mut Function, at: Position, location: Option<Md>, value: Value) -> Value {
    let Some(constant) = ctx.constant(value) else {
        return value;
    };
    let old = constant.operands();
    let new: Vec<Value> = old
        .iter()
        .map(|&operand| expand(ctx, function, at, location, operand))
        .collect();
    let mut insert = |op, flags, ty, operands: &[Value]| {
        let inst = function.insert(at, op, ty, operands);
        function.set_flags(inst, flags);
        function.set_location(inst, location);
        Value::from(inst)
    };
    match constant {
        Constant::Expr { op, flags, ty, .. } if is_dropped_expression(op) || new != old => insert(op, flags, ty, &new),
        Constant::Aggregate(ty, _) if new != old => {
            let op = if ty.is_vector() {
                Op::InsertElement
            } else {
                Op::InsertValue
            };
            (0..).zip(new).fold(ctx.poison(ty), |whole, (index, member)| {
                insert(op, Flags::empty(), ty, &[whole, member, ctx.int(Type::I32, index)])
            })
        }
        _ => value,
    }
}
