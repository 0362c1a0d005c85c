//! What this process has for compiled code to call.

use std::ffi::CString;

/// The address of a function or a variable of this process. For a thread-local one, that of this thread's.
pub(super) fn lookup(name: &str) -> Option<usize> {
    // The C library's own function comes first, since only that sets `errno`.
    let mut address = CString::new(name).map_or(std::ptr::null(), |name| exported(&name));
    if address.is_null() {
        (_, address) = routines().find(|&(known, _)| known == name)?;
    }
    Some(address.expose_provenance())
}

#[cfg(unix)]
fn exported(name: &CString) -> *const u8 {
    // SAFETY: the name ends in a zero byte.
    unsafe { libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr()).cast() }
}

#[cfg(windows)]
fn exported(name: &CString) -> *const u8 {
    use std::ffi::{c_char, c_void};
    unsafe extern "system" {
        fn GetModuleHandleA(name: *const c_char) -> *mut c_void;
        fn GetProcAddress(module: *mut c_void, name: *const c_char) -> *const u8;
    }
    // SAFETY: the names end in zero bytes, and a null module is the program itself.
    let in_module = |module| unsafe { GetProcAddress(GetModuleHandleA(module), name.as_ptr()) };
    let addresses = [std::ptr::null(), c"ucrtbase.dll".as_ptr()].map(in_module);
    addresses
        .into_iter()
        .find(|address| !address.is_null())
        .unwrap_or_default()
}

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
fn routines() -> impl Iterator<Item = (&'static str, *const u8)> {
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
