//! The built-in functions of `<math.h>`, on `float` and `double`. The host computes them.

use super::error::Stop;
use super::host::{Builtin, ExternalCall};
use super::word::{ARBITRARY, Word};
use crate::ir::Type;

#[derive(Clone, Copy)]
struct MathFunction {
    arity: usize,
    /// Whether every library gives the same number.
    is_exact: bool,
    compute: fn(f64, f64) -> f64,
}

fn named(name: &str) -> Option<MathFunction> {
    let function = |arity, is_exact, compute| MathFunction {
        arity,
        is_exact,
        compute,
    };
    let intrinsic = name.strip_prefix("llvm.").and_then(|rest| rest.split('.').next());
    Some(match intrinsic.or(name.strip_suffix('f')).unwrap_or(name) {
        "sqrt" => function(1, true, |x, _| x.sqrt()),
        "fabs" => function(1, true, |x, _| x.abs()),
        "floor" => function(1, true, |x, _| x.floor()),
        "ceil" => function(1, true, |x, _| x.ceil()),
        "trunc" => function(1, true, |x, _| x.trunc()),
        "round" => function(1, true, |x, _| x.round()),
        "rint" | "nearbyint" | "roundeven" => function(1, true, |x, _| x.round_ties_even()),
        "fmod" => function(2, true, |x, y| x % y),
        "sin" => function(1, false, |x, _| x.sin()),
        "cos" => function(1, false, |x, _| x.cos()),
        "tan" => function(1, false, |x, _| x.tan()),
        "asin" => function(1, false, |x, _| x.asin()),
        "acos" => function(1, false, |x, _| x.acos()),
        "atan" => function(1, false, |x, _| x.atan()),
        "sinh" => function(1, false, |x, _| x.sinh()),
        "cosh" => function(1, false, |x, _| x.cosh()),
        "tanh" => function(1, false, |x, _| x.tanh()),
        "exp" => function(1, false, |x, _| x.exp()),
        "exp2" => function(1, false, |x, _| x.exp2()),
        "log" => function(1, false, |x, _| x.ln()),
        "log2" => function(1, false, |x, _| x.log2()),
        "log10" => function(1, false, |x, _| x.log10()),
        "atan2" => function(2, false, f64::atan2),
        "pow" => function(2, false, f64::powf),
        _ => return None,
    })
}

pub(super) fn lookup(name: &str, ret: Type, params: &[Type]) -> Option<Builtin> {
    let is_uniform = matches!(ret, Type::F32 | Type::F64) && params.iter().all(|&param| param == ret);
    (is_uniform && named(name)?.arity == params.len()).then_some(call)
}

fn call(c: &mut ExternalCall<'_>) -> Result<Word, Stop> {
    let x = c.word(0)?;
    let y = c.word(1).unwrap_or(Word::ZERO);
    let Some(function) = named(c.name()).filter(|_| !x.is_poison() && !y.is_poison()) else {
        return Ok(Word::POISON);
    };
    let is_single = c.site.result.shape.ty == Type::F32;
    let number = |word: Word| {
        if is_single {
            f32::from_bits(word.bits as u32).into()
        } else {
            f64::from_bits(word.bits)
        }
    };
    let result = (function.compute)(number(x), number(y));
    // The call may have fast-math flags, which can change a zero's sign or drop an infinity.
    let is_fixed = function.is_exact && x.is_plain() && y.is_plain() && result.is_normal() && !c.site.has_flags;
    Ok(Word {
        bits: if is_single {
            (result as f32).to_bits().into()
        } else {
            result.to_bits()
        },
        undef: 0,
        marks: if is_fixed { 0 } else { ARBITRARY },
    })
}
