//! Intrinsics that are newer than LLVM 15, or that have changed their names or their arguments since.
//!
//! Only those of no particular machine are known here.

use rustc_hash::FxHashMap;

use super::{Outcome, TooNew, instructions, require, since};
use crate::ir::{
    AttrSet, BinaryOp, CastOp, Context, Cursor, Flags, FloatPredicate, Function, Global, Inst, IntPredicate, Intrinsic,
    Module, Op, SignatureData, TailKind, Type, Value,
};

/// Intrinsics that cannot be expanded, or not on every type.
#[rustfmt::skip]
const NEWER: &[(u32, &[&str])] = &[
    (17, &[
        "ldexp", "frexp", "get.fpenv", "set.fpenv", "reset.fpenv", "experimental.constrained.ldexp",
        "experimental.convergence.anchor", "experimental.convergence.entry", "experimental.convergence.loop",
        "experimental.get.vector.length", "vector.reduce.fmaximum", "vector.reduce.fminimum", "callbr.landingpad",
        "type.checked.load.relative", "instrprof.timestamp",
    ]),
    (18, &[
        "exp10", "get.fpmode", "set.fpmode", "reset.fpmode", "experimental.cttz.elts", "experimental.vp.reverse",
        "preserve.static.offset", "coro.end.results", "instrprof.mcdc.parameters", "instrprof.mcdc.tvbitmap.update",
    ]),
    (19, &[
        "tan", "acos", "asin", "atan", "cosh", "sinh", "tanh", "readsteadycounter", "instrprof.callsite",
        "coro.await.suspend.void", "coro.await.suspend.bool", "coro.await.suspend.handle",
        "experimental.constrained.tan", "experimental.constrained.acos", "experimental.constrained.asin",
        "experimental.constrained.atan", "experimental.constrained.cosh", "experimental.constrained.sinh",
        "experimental.constrained.tanh", "experimental.vector.compress", "experimental.vector.histogram.add",
        "vector.interleave2", "vector.deinterleave2",
    ]),
    (20, &[
        "atan2", "sincos", "experimental.constrained.atan2", "coro.begin.custom.abi", "experimental.memset.pattern",
        "experimental.vector.match", "experimental.vector.extract.last.active",
    ]),
    (21, &[
        "modf", "sincospi", "experimental.vector.histogram.uadd.sat", "experimental.vector.histogram.umax",
        "experimental.vector.histogram.umin", "vector.interleave3", "vector.interleave4", "vector.interleave5",
        "vector.interleave6", "vector.interleave7", "vector.interleave8", "vector.deinterleave3",
        "vector.deinterleave4", "vector.deinterleave5", "vector.deinterleave6", "vector.deinterleave7",
        "vector.deinterleave8",
    ]),
    (22, &[
        "coro.is_in_ramp", "alloc.token.id", "clmul", "reloc.none", "stackaddress", "protected.field.ptr",
        "vector.partial.reduce.add", "vector.partial.reduce.fadd", "vector.splice.left", "vector.splice.right",
        "loop.dependence.raw.mask", "loop.dependence.war.mask", "allow.sanitize.address", "allow.sanitize.hwaddress",
        "allow.sanitize.memory", "allow.sanitize.thread",
    ]),
];

/// What becomes of each call of an intrinsic.
#[derive(Clone)]
enum Remedy {
    /// It calls the function of this name.
    Rename(String),
    /// It goes.
    Delete,
    FirstArgument,
    True,
    ThreeWayCompare {
        signed: bool,
    },
    /// `minimumnum` or `maximumnum`.
    Extremum {
        is_minimum: bool,
    },
    /// It gains a size, which says "all of the slot".
    LifetimeSize,
    /// It gains an alignment after its address, which is the argument at this position.
    MaskedAlignment {
        address: usize,
    },
    /// It gains a result, and before LLVM 18 loses its token.
    CoroutineEnd,
    /// A `memcpy.inline` whose size is not constant becomes a `memcpy`.
    InlineCopy,
    /// It calls the C function of this name, which gives the second result through a pointer.
    SecondResultInMemory(String),
}

/// The name of an intrinsic without `llvm.` and the suffixes for its types.
fn stem(name: &str) -> Option<&str> {
    let name = name.strip_prefix("llvm.")?;
    let is_type = |part: &str| {
        let mut digits = ["i", "f", "bf", "p", "v", "nxv", "ppcf"]
            .iter()
            .filter_map(|kind| part.strip_prefix(kind));
        digits.any(|rest| rest.starts_with(|digit: char| digit.is_ascii_digit()))
    };
    let end = name
        .match_indices('.')
        .map(|(at, _)| at)
        .find(|&at| is_type(&name[at + 1..]));
    Some(&name[..end.unwrap_or(name.len())])
}

/// The name of the C function for a type, such as `tanf`.
fn library_name(stem: &str, ty: Type) -> Option<String> {
    match ty {
        Type::F32 => Some(format!("{stem}f")),
        Type::F64 => Some(stem.to_owned()),
        _ => None,
    }
}

fn remedy(ctx: &Context, version: u32, global: Global) -> Outcome<Option<Remedy>> {
    let symbol = ctx.symbol(global);
    let (Some(stem), Some(decl)) = (stem(symbol.name()), symbol.as_function()) else {
        return Ok(None);
    };
    let (ret, params, _) = ctx.signature_types(decl.signature);
    let experimental = || Remedy::Rename(symbol.name().replacen("llvm.", "llvm.experimental.", 1));
    let unsuffixed = || Remedy::Rename(format!("llvm.{stem}"));
    let in_library = params.first().and_then(|&ty| library_name(stem, ty)).filter(|name| {
        let clashes = ctx
            .lookup(name)
            .is_some_and(|other| ctx.symbol(other).linkage.is_local());
        !clashes && version < since(NEWER, stem)
    });
    Ok(Some(match (stem, in_library) {
        ("lifetime.start" | "lifetime.end", _) => Remedy::LifetimeSize,
        ("masked.load" | "masked.gather", _) if params.len() == 3 => Remedy::MaskedAlignment { address: 0 },
        ("masked.store" | "masked.scatter", _) if params.len() == 3 => Remedy::MaskedAlignment { address: 1 },
        ("coro.end", _) if ret == Type::VOID => Remedy::CoroutineEnd,
        ("minimumnum" | "maximumnum", _) if version < 20 => Remedy::Extremum {
            is_minimum: stem == "minimumnum",
        },
        ("fake.use", _) if version < 20 => Remedy::Delete,
        ("stepvector", _) if version < 20 => experimental(),
        ("vector.reverse" | "vector.splice", _) if version < 19 => experimental(),
        ("vector.interleave2" | "vector.deinterleave2", _) if (17..19).contains(&version) => experimental(),
        ("va_start" | "va_end" | "va_copy" | "eh.typeid.for", _) if version < 19 => unsuffixed(),
        ("scmp" | "ucmp", _) if version < 19 => Remedy::ThreeWayCompare { signed: stem == "scmp" },
        ("allow.runtime.check" | "allow.ubsan.check", _) if version < 19 => Remedy::True,
        ("memcpy.inline", _) if version < 19 => Remedy::InlineCopy,
        ("stacksave" | "stackrestore", _) if version < 18 => unsuffixed(),
        ("thread.pointer", _) if version < 21 => unsuffixed(),
        ("threadlocal.address", _) if version < 16 => Remedy::FirstArgument,
        ("get.rounding", _) if version < 16 => Remedy::Rename("llvm.flt.rounds".to_owned()),
        ("tan" | "acos" | "asin" | "atan" | "atan2" | "cosh" | "sinh" | "tanh" | "exp10", Some(name)) => {
            Remedy::Rename(name)
        }
        ("ldexp", Some(name)) if params.get(1) == Some(&Type::I32) => Remedy::Rename(name),
        ("frexp", Some(name)) if ctx.member_type(ret, 1) == Some(Type::I32) => Remedy::SecondResultInMemory(name),
        ("modf", Some(name)) => Remedy::SecondResultInMemory(name),
        _ => {
            require(version, since(NEWER, stem), || format!("a call of `{}`", symbol.name()))?;
            return Ok(None);
        }
    }))
}

/// Rewrites every call that `version` would not take, or gives the function that has one with no remedy.
pub(super) fn rewrite(module: &mut Module, version: u32) -> Result<(), (Global, TooNew)> {
    let mut remedies = FxHashMap::default();
    for global in module.ctx.globals() {
        if let Some(outcome) = remedy(&module.ctx, version, global).transpose() {
            remedies.insert(global, outcome);
        }
    }
    // The old form of an intrinsic may have the same name as the new.
    let mut names = FxHashMap::default();
    for (&global, outcome) in &remedies {
        if !matches!(outcome, Ok(Remedy::InlineCopy)) {
            names.insert(global, module.ctx.symbol(global).name().to_owned());
            module.remove(global);
        }
    }
    let Module { ctx, bodies, .. } = module;
    for func in bodies.iter_mut() {
        instructions::expand_atomics(ctx, func, version);
        for inst in func.all_insts().collect::<Vec<_>>() {
            let callee = func
                .op(inst)
                .signature()
                .and_then(|_| func.operand(inst, 0).as_global());
            let Some((callee, outcome)) = callee.and_then(|callee| remedies.get_key_value(&callee)) else {
                continue;
            };
            match outcome {
                Ok(remedy) => apply(
                    ctx,
                    func,
                    version,
                    inst,
                    names.get(callee).map_or("", String::as_str),
                    remedy,
                ),
                Err(TooNew { what, since }) => {
                    return Err((
                        func.global(),
                        TooNew {
                            what: what.clone(),
                            since: *since,
                        },
                    ));
                }
            }
        }
    }
    Ok(())
}

fn apply(ctx: &Context, func: &mut Function, version: u32, inst: Inst, name: &str, remedy: &Remedy) {
    let Some(call) = func.call(ctx, inst) else { return };
    let ret = func.ty(inst);
    let mut args = call.args.to_vec();
    let aligns = [0, 1].map(|position| call.param_align(position).map_or(1, |align| align.bytes()));
    let mut cursor = Cursor::before(func, ctx, inst);
    let result = match *remedy {
        Remedy::Rename(ref name) => return retarget(&mut cursor, inst, name),
        Remedy::InlineCopy => {
            if ctx.as_int(args[2]).is_none() {
                let name = ctx
                    .symbol(cursor.func.operand(inst, 0).as_global().expect("the call is direct"))
                    .name();
                retarget(&mut cursor, inst, &name.replace(".inline", ""));
            }
            return;
        }
        Remedy::Delete => return cursor.func.erase(inst),
        Remedy::FirstArgument => args[0],
        Remedy::True => Value::TRUE,
        Remedy::ThreeWayCompare { signed } => three_way_compare(&mut cursor, ret, signed, args[0], args[1]),
        Remedy::Extremum { is_minimum } => extremum(&mut cursor, is_minimum, args[0], args[1]),
        Remedy::LifetimeSize => call_named(&mut cursor, name, ret, &[ctx.int(Type::I64, -1), args[0]]),
        Remedy::MaskedAlignment { address } => {
            args.insert(address + 1, ctx.int(Type::I32, aligns[address].into()));
            call_named(&mut cursor, name, ret, &args)
        }
        Remedy::CoroutineEnd => {
            args.truncate(if version < 18 { 2 } else { 3 });
            call_named(&mut cursor, name, Type::I1, &args)
        }
        Remedy::SecondResultInMemory(ref name) => with_second_result(&mut cursor, name, ret, args[0]),
    };
    func.replace(inst, result);
}

/// Makes a call call another function of the same type.
fn retarget(cursor: &mut Cursor<'_>, inst: Inst, name: &str) {
    let ctx = cursor.ctx;
    let Some(site) = cursor.func.op(inst).signature() else {
        return;
    };
    let callee = ctx.declare_function(name, ctx.intern_signature(SignatureData::new(ctx.signature(site).ty)));
    cursor.func.set_operand(inst, 0, callee.into());
    if !name.starts_with("llvm.") {
        // What was promised of the intrinsic does not hold of a function that may set `errno`.
        let plain = ctx.edit_signature(site, |data| data.attrs = AttrSet::EMPTY);
        cursor.func.set_op(inst, cursor.func.op(inst).with_signature(plain));
    }
}

fn call_named(cursor: &mut Cursor<'_>, name: &str, ret: Type, args: &[Value]) -> Value {
    let params: Vec<Type> = args.iter().map(|&arg| cursor.type_of(arg)).collect();
    let signature = cursor.ctx.plain_signature(ret, &params);
    let callee = cursor.ctx.declare_function(name, signature).into();
    let operands = [&[callee], args].concat();
    cursor
        .insert(Op::Call(signature, TailKind::None), Flags::empty(), ret, &operands)
        .into()
}

fn three_way_compare(cursor: &mut Cursor<'_>, ret: Type, signed: bool, left: Value, right: Value) -> Value {
    let greater = if signed { IntPredicate::Sgt } else { IntPredicate::Ugt };
    let [above, below] = [greater, greater.swapped()].map(|predicate| {
        let holds = cursor.icmp(predicate, left, right);
        cursor.cast(CastOp::ZExt, holds, ret)
    });
    cursor.binary(BinaryOp::Sub, above, below)
}

/// The lesser or greater of two floats. A NaN gives way to a number, and -0 is less than +0.
fn extremum(cursor: &mut Cursor<'_>, is_minimum: bool, left: Value, right: Value) -> Value {
    let ctx = cursor.ctx;
    let ty = cursor.type_of(left);
    let left_is_nan = cursor.fcmp(FloatPredicate::Uno, left, left);
    let left = cursor.select(left_is_nan, right, left);
    let right_is_nan = cursor.fcmp(FloatPredicate::Uno, right, right);
    let right = cursor.select(right_is_nan, left, right);

    let width = ctx.bit_size(ctx.scalar_type(ty)).unwrap_or(64) as u32;
    let bits = cursor.cast(CastOp::Bitcast, left, ctx.with_scalar_type(ty, Type::int(width)));
    let sign = if is_minimum {
        IntPredicate::Slt
    } else {
        IntPredicate::Sge
    };
    let has_winning_sign = cursor.icmp(sign, bits, ctx.zero(cursor.type_of(bits)));
    let is_tied = cursor.fcmp(FloatPredicate::Oeq, left, right);
    let wins_tie = cursor.binary(BinaryOp::And, is_tied, has_winning_sign);
    let order = if is_minimum {
        FloatPredicate::Olt
    } else {
        FloatPredicate::Ogt
    };
    let is_beyond = cursor.fcmp(order, left, right);
    let wins = cursor.binary(BinaryOp::Or, is_beyond, wins_tie);
    let chosen = cursor.select(wins, left, right);
    // Where both are NaNs, the result must be a quiet one.
    let is_nan = cursor.fcmp(FloatPredicate::Uno, chosen, chosen);
    let quiet = cursor.intrinsic(Intrinsic::MinNum, ty, &[chosen, chosen]).into();
    cursor.select(is_nan, quiet, chosen)
}

fn with_second_result(cursor: &mut Cursor<'_>, name: &str, pair: Type, argument: Value) -> Value {
    let ctx = cursor.ctx;
    let second = ctx.member_type(pair, 1).unwrap_or(Type::I32);
    let align = ctx.align_of(second);
    let entry = crate::ir::Position::Start(cursor.func.entry());
    let slot = Cursor::new(cursor.func, ctx, entry).alloca(second, align);
    let first = call_named(cursor, name, cursor.type_of(argument), &[argument, slot]);
    let second = cursor.load(second, slot, align).into();
    let half = cursor.insert_value(ctx.poison(pair), first, 0);
    cursor.insert_value(half, second, 1)
}
