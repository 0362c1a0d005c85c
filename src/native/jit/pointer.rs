//! The Rust types through which compiled code is called.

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

/// An `extern "C"` or `extern "C-unwind"` function of up to twelve numbers and raw pointers, which
/// [`Jit::function`](super::Jit::function) can check.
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
        function_pointers!(@one [extern "C-unwind" fn($($first $(, $rest)*)?) -> R] $($first $($rest)*)?);
        function_pointers!(@one [unsafe extern "C-unwind" fn($($first $(, $rest)*)?) -> R] $($first $($rest)*)?);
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
