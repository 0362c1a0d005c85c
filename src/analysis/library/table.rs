//! The one table of the functions that are known by name, from the C standard, POSIX and the Itanium C++ ABI.

use super::{Behaviour, Family, LibraryFunction, Operation};
use crate::ir::Intrinsic;

/// The function with this name. A prototype is the result, a colon, and the parameters:
///
/// | Letter | Type |
/// |---|---|
/// | `v` | `void` |
/// | `i`, `l`, `q`, `z` | `int`, `long`, `long long`, `size_t` |
/// | `f`, `d` | `float`, `double` |
/// | `p`, `n` | Any pointer, and one to new memory |
/// | `r`, `w`, `m` | A pointer that is read, written or both, and not kept |
/// | `R`, `W`, `M` | The same, but it may be kept or returned |
/// | `.` | Any further arguments |
pub(super) fn lookup(name: &str) -> Option<LibraryFunction> {
    use Behaviour::*;
    use Operation::*;
    let new = Allocate(Family::New);
    let delete = Free(Family::New);
    let (behaviour, prototype, operation) = match name {
        "strlen" => (Arguments, "z:r", StringLength),
        "strnlen" => (Arguments, "z:rz", Other),
        "strcmp" => (Arguments, "i:rr", CompareStrings),
        "strncmp" => (Arguments, "i:rrz", CompareStrings),
        "memcmp" | "bcmp" => (Arguments, "i:rrz", CompareBytes),
        "strspn" | "strcspn" => (Arguments, "z:rr", Other),
        "strchr" => (Arguments, "p:Ri", FindByte),
        "strrchr" => (Arguments, "p:Ri", Other),
        "memchr" => (Arguments, "p:Riz", FindByte),
        "memrchr" => (Arguments, "p:Riz", Other),
        "strstr" | "strpbrk" => (Arguments, "p:Rr", Other),
        "strcpy" => (Arguments, "p:Wr", CopyString),
        "stpcpy" => (Arguments, "p:Wr", Other),
        "memcpy" => (Arguments, "p:Wrz", Transfer(Intrinsic::MemCpy)),
        "memmove" => (Arguments, "p:Wrz", Transfer(Intrinsic::MemMove)),
        "memset" => (Arguments, "p:Wiz", Transfer(Intrinsic::MemSet)),
        "strncpy" | "stpncpy" | "mempcpy" => (Arguments, "p:Wrz", Other),
        "strcat" => (Arguments, "p:Mr", AppendString),
        "strncat" => (Arguments, "p:Mrz", Other),
        "strcoll" | "strcasecmp" => (Reads, "i:rr", Other),
        "strncasecmp" => (Reads, "i:rrz", Other),
        "getenv" => (Reads, "p:r", Other),

        "malloc" => (Allocates, "n:z", Allocate(Family::Malloc)),
        "calloc" => (Allocates, "n:zz", AllocateZeroed),
        "aligned_alloc" => (Allocates, "n:zz", Other),
        "strdup" => (Allocates, "n:r", Other),
        "strndup" => (Allocates, "n:rz", Other),
        "realloc" => (Frees, "n:mz", Other),
        "free" => (Frees, "v:m", Free(Family::Malloc)),
        "_Znwm" | "_Znam" | "_Znwj" | "_Znaj" => (Replaceable, "p:z", new),
        "_ZdlPv" | "_ZdaPv" => (Replaceable, "v:p", delete),
        "_ZdlPvm" | "_ZdaPvm" | "_ZdlPvj" | "_ZdaPvj" => (Replaceable, "v:pz", delete),

        "puts" | "atoi" | "remove" | "unlink" => (Returns, "i:r", Other),
        "atol" => (Returns, "l:r", Other),
        "atoll" => (Returns, "q:r", Other),
        "putchar" => (Returns, "i:i", Other),
        "printf" => (Returns, "i:r.", FormatOutput),
        "fprintf" => (Returns, "i:mr.", FormatStream),
        "sprintf" => (Returns, "i:wr.", FormatString),
        "snprintf" => (Returns, "i:wzr.", FormatBoundedString),
        "sscanf" => (Returns, "i:rr.", Other),
        "fputs" => (Returns, "i:rm", Other),
        "fputc" | "putc" | "ungetc" => (Returns, "i:im", Other),
        "fflush" | "feof" | "ferror" | "fgetc" | "getc" => (Returns, "i:m", Other),
        "fwrite" => (Returns, "z:rzzm", Other),
        "fread" => (Returns, "z:mzzm", Other),
        "strtol" | "strtoul" => (Returns, "l:Rwi", Other),
        "strtoll" | "strtoull" => (Returns, "q:Rwi", Other),
        "strtod" => (Returns, "d:Rw", Other),
        "strtof" => (Returns, "f:Rw", Other),
        "read" => (Cancellable, "z:imz", Other),
        "write" => (Cancellable, "z:irz", Other),

        "abs" => (Arguments, "i:i", Abs),
        "labs" => (Arguments, "l:l", Abs),
        "llabs" => (Arguments, "q:q", Abs),
        _ => return lookup_maths(name),
    };
    Some(LibraryFunction {
        behaviour,
        prototype,
        operation,
    })
}

/// A function on `double`, or its twin on `float`, whose name has an `f` more.
fn lookup_maths(name: &str) -> Option<LibraryFunction> {
    use Behaviour::*;
    use Operation::*;
    const UNARY: [&str; 2] = ["d:d", "f:f"];
    const BINARY: [&str; 2] = ["d:dd", "f:ff"];
    let single = name.strip_suffix('f').filter(|_| name != "modf");
    let (behaviour, prototypes, operation) = match single.unwrap_or(name) {
        "fabs" => (Arguments, UNARY, Float(Intrinsic::FAbs)),
        "floor" => (Arguments, UNARY, Float(Intrinsic::Floor)),
        "ceil" => (Arguments, UNARY, Float(Intrinsic::Ceil)),
        "trunc" => (Arguments, UNARY, Float(Intrinsic::Trunc)),
        "copysign" => (Arguments, BINARY, Float(Intrinsic::CopySign)),
        "frexp" | "modf" => (Arguments, ["d:dw", "f:fw"], Other),
        "ldexp" => (SetsErrno, ["d:di", "f:fi"], Other),
        "sin" | "cos" | "tan" | "asin" | "acos" | "atan" | "sinh" | "cosh" | "tanh" => (SetsErrno, UNARY, Other),
        "exp" | "exp2" | "expm1" | "log" | "log2" | "log10" | "log1p" | "sqrt" | "cbrt" => (SetsErrno, UNARY, Other),
        "pow" => (SetsErrno, BINARY, Power),
        "fmod" | "atan2" | "hypot" => (SetsErrno, BINARY, Other),
        _ => return None,
    };
    Some(LibraryFunction {
        behaviour,
        prototype: prototypes[usize::from(single.is_some())],
        operation,
    })
}
