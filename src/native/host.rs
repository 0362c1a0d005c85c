//! Where the JIT meets Rust: the types through which its code is called, and the routines that its code may call.

use crate::ir::Type;

/// A Rust type that is passed as one scalar of the IR is.
pub trait Passed {
    /// That scalar, or `void`.
    const TYPE: Type;
}

macro_rules! scalars {
    ($($ty:ident: $($rust:ty),*;)*) => {$($(
        impl Passed for $rust {
            const TYPE: Type = Type::$ty;
        }
    )*)*};
}

scalars! {
    VOID: ();
    I1: bool;
    I8: i8, u8;
    I16: i16, u16;
    I32: i32, u32, char;
    I64: i64, u64, isize, usize;
    I128: i128, u128;
    F32: f32;
    F64: f64;
}

impl<T> Passed for *const T {
    const TYPE: Type = Type::PTR;
}

impl<T> Passed for *mut T {
    const TYPE: Type = Type::PTR;
}

impl<T> Passed for std::ptr::NonNull<T> {
    const TYPE: Type = Type::PTR;
}

/// An `extern "C" fn` of up to twelve numbers and raw pointers, which [`Jit::function`](super::Jit::function) can check.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an `extern \"C\" fn` of numbers and raw pointers",
    note = "for references, structures and vectors, transmute the result of `Jit::address`"
)]
pub trait FunctionPointer: Copy + sealed::Sealed {}

pub(super) mod sealed {
    pub trait Sealed {
        const RESULT: super::Type;
        const PARAMS: &[super::Type];
    }
}

macro_rules! function_pointers {
    ($($first:ident $($rest:ident)*)?) => {
        function_pointers!(@one [extern "C" fn($($first $(, $rest)*)?) -> R] $($first $($rest)*)?);
        function_pointers!(@one [unsafe extern "C" fn($($first $(, $rest)*)?) -> R] $($first $($rest)*)?);
        $(function_pointers!($($rest)*);)?
    };
    (@one [$pointer:ty] $($param:ident)*) => {
        impl<R: Passed, $($param: Passed),*> FunctionPointer for $pointer {}

        impl<R: Passed, $($param: Passed),*> sealed::Sealed for $pointer {
            const RESULT: Type = R::TYPE;
            const PARAMS: &[Type] = &[$($param::TYPE),*];
        }
    };
}

function_pointers!(A B C D E F G H I J K L);

macro_rules! routine {
    ($name:expr, ($($arg:ident: $ty:ty),*) -> $ret:ty = $body:expr) => {{
        extern "C" fn routine($($arg: $ty),*) -> $ret {
            $body
        }
        ($name, routine as *const u8)
    }};
}

/// The C library's function for `double` and its twin for `float`, each by Rust's method for the same.
macro_rules! math {
    ($($name:literal = $method:ident($($arg:ident),*),)*) => {
        [$(
            routine!($name, (x: f64 $(, $arg: f64)*) -> f64 = x.$method($($arg),*)),
            routine!(concat!($name, "f"), (x: f32 $(, $arg: f32)*) -> f32 = x.$method($($arg),*)),
        )*]
    };
}

/// What lowered code may call, and a Rust process need not export: it has the compiler's support library linked in
/// privately, and has no `libm` unless it uses it.
pub(super) fn routines() -> impl Iterator<Item = (&'static str, *const u8)> {
    use std::ops::Rem;
    let support = [
        routine!("__udivti3", (a: u128, b: u128) -> u128 = a.checked_div(b).unwrap_or(0)),
        routine!("__umodti3", (a: u128, b: u128) -> u128 = a.checked_rem(b).unwrap_or(0)),
        routine!("__divti3", (a: i128, b: i128) -> i128 = a.checked_div(b).unwrap_or(0)),
        routine!("__modti3", (a: i128, b: i128) -> i128 = a.checked_rem(b).unwrap_or(0)),
        routine!("__floattisf", (a: i128) -> f32 = a as f32),
        routine!("__floattidf", (a: i128) -> f64 = a as f64),
        routine!("__floatuntisf", (a: u128) -> f32 = a as f32),
        routine!("__floatuntidf", (a: u128) -> f64 = a as f64),
        routine!("__fixsfti", (a: f32) -> i128 = a as i128),
        routine!("__fixdfti", (a: f64) -> i128 = a as i128),
        routine!("__fixunssfti", (a: f32) -> u128 = a as u128),
        routine!("__fixunsdfti", (a: f64) -> u128 = a as u128),
    ];
    let math = math! {
        "fmod" = rem(y), "fma" = mul_add(y, z), "sqrt" = sqrt(), "fabs" = abs(),
        "round" = round(), "floor" = floor(), "ceil" = ceil(), "trunc" = trunc(), "nearbyint" = round_ties_even(),
        "sin" = sin(), "cos" = cos(), "tan" = tan(), "asin" = asin(), "acos" = acos(), "atan" = atan(),
        "atan2" = atan2(y), "sinh" = sinh(), "cosh" = cosh(), "tanh" = tanh(),
        "exp" = exp(), "exp2" = exp2(), "log" = ln(), "log2" = log2(), "log10" = log10(), "pow" = powf(y),
    };
    support.into_iter().chain(math)
}
