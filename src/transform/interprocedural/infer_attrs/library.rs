//! What the C standard and POSIX say of the library's functions.

use super::{restrict, set_signature, with_fate};
use crate::ir::{Attr, Context, MemoryEffects, MemoryKind, ModRef, Module, Signature, Type};
use crate::target::Target;

#[derive(Clone, Copy, PartialEq)]
enum Class {
    /// It touches only what its arguments point to.
    Arguments,
    /// It reads its arguments and the locale.
    Reads,
    /// It may only set `errno`.
    Maths,
    /// It works on the heap, and on what its arguments point to.
    Allocates,
    /// As `Allocates`, and may free.
    Frees,
    /// It may touch anything, but frees nothing of the program's and throws nothing.
    Other,
    /// Only its parameters are known.
    Unknown,
}

/// The class and shape of a function. A shape is the result, a colon, and the fixed parameters: `v` is void, `i` an
/// integer, `f` a float, `p` any pointer and `n` a pointer to new memory. `r`, `w` and `m` are pointers that are read,
/// written, or both, and not kept; as capitals, they may be kept or returned.
fn entry(name: &str) -> Option<(Class, &'static str)> {
    use Class::*;
    Some(match name {
        "strlen" => (Arguments, "i:r"),
        "strnlen" => (Arguments, "i:ri"),
        "strcmp" | "strspn" | "strcspn" => (Arguments, "i:rr"),
        "strncmp" | "memcmp" | "bcmp" => (Arguments, "i:rri"),
        "strchr" | "strrchr" => (Arguments, "p:Ri"),
        "memchr" | "memrchr" => (Arguments, "p:Rii"),
        "strstr" | "strpbrk" => (Arguments, "p:Rr"),
        "strcpy" | "stpcpy" => (Arguments, "p:Wr"),
        "strncpy" | "stpncpy" | "memcpy" | "memmove" | "mempcpy" => (Arguments, "p:Wri"),
        "strcat" => (Arguments, "p:Mr"),
        "strncat" => (Arguments, "p:Mri"),
        "memset" => (Arguments, "p:Wii"),
        "abs" | "labs" | "llabs" => (Arguments, "i:i"),
        "frexp" | "frexpf" | "modf" | "modff" => (Arguments, "f:fw"),
        "strcoll" | "strcasecmp" => (Reads, "i:rr"),
        "strncasecmp" => (Reads, "i:rri"),
        "getenv" => (Reads, "p:r"),
        "malloc" => (Allocates, "n:i"),
        "calloc" | "aligned_alloc" => (Allocates, "n:ii"),
        "strdup" => (Allocates, "n:r"),
        "strndup" => (Allocates, "n:ri"),
        "realloc" => (Frees, "n:mi"),
        "free" => (Frees, "v:m"),
        "puts" | "printf" | "atoi" | "atol" | "atoll" | "remove" | "unlink" => (Other, "i:r"),
        "putchar" => (Other, "i:i"),
        "fprintf" => (Other, "i:mr"),
        "fputs" => (Other, "i:rm"),
        "fputc" | "putc" | "ungetc" => (Other, "i:im"),
        "fflush" | "feof" | "ferror" | "fgetc" | "getc" => (Other, "i:m"),
        "fwrite" => (Other, "i:riim"),
        "fread" => (Other, "i:miim"),
        "sprintf" => (Other, "i:wr"),
        "snprintf" => (Other, "i:wir"),
        "sscanf" => (Other, "i:rr"),
        "strtol" | "strtoul" | "strtoll" | "strtoull" => (Other, "i:Rwi"),
        "strtod" | "strtof" => (Other, "f:Rw"),
        "read" => (Unknown, "i:imi"),
        "write" => (Unknown, "i:iri"),
        "ldexp" | "ldexpf" => (Maths, "f:fi"),
        _ => match name.strip_suffix('f').unwrap_or(name) {
            "sin" | "cos" | "tan" | "asin" | "acos" | "atan" | "sinh" | "cosh" | "tanh" => (Maths, "f:f"),
            "exp" | "exp2" | "expm1" | "log" | "log2" | "log10" | "log1p" | "sqrt" | "cbrt" => (Maths, "f:f"),
            "pow" | "fmod" | "atan2" | "hypot" => (Maths, "f:ff"),
            _ => return None,
        },
    })
}

/// Adds attributes to the module's declarations of C library functions, and gives how many changed.
///
/// Nothing is assumed of a declaration of another type, or in a module that was compiled without built-ins.
pub fn describe_library(module: &mut Module, target: &dyn Target) -> usize {
    let ctx = &module.ctx;
    if !target.has_c_library()
        || module
            .bodies
            .iter()
            .any(|func| func.attrs(ctx).pair("no-builtins").is_some())
    {
        return 0;
    }
    let described = |global| {
        let symbol = ctx.symbol(global);
        let declared = symbol.as_function().filter(|_| !symbol.is_definition())?.signature;
        let (class, shape) = entry(symbol.name())?;
        let (attrs, opt_out) = (ctx.function_attrs(global), format!("no-builtin-{}", symbol.name()));
        let first_body = module.bodies.iter().next().map(|func| func.attrs(ctx));
        let is_foreign = attrs.has(Attr::NoBuiltin)
            || first_body
                .into_iter()
                .chain([attrs])
                .any(|a| a.pair(&opt_out).is_some());
        Some((global, describe(ctx, declared, class, shape).filter(|_| !is_foreign)?))
    };
    let changes: Vec<_> = ctx.globals().into_iter().filter_map(described).collect();
    changes
        .into_iter()
        .filter(|&(global, signature)| set_signature(&mut module.ctx, global, signature))
        .count()
}

fn describe(ctx: &Context, declared: Signature, class: Class, shape: &str) -> Option<Signature> {
    let (ret, params, _) = ctx.signature_types(declared);
    let (result, letters) = (shape.as_bytes()[0], &shape.as_bytes()[2..]);
    let fits = |letter: u8, ty: Type| match letter {
        b'v' => ty == Type::VOID,
        b'i' => ty.is_int(),
        b'f' => ty.is_float(),
        _ => ty.is_ptr(),
    };
    if !fits(result, ret) || letters.len() != params.len() || !letters.iter().zip(params).all(|(&l, &ty)| fits(l, ty)) {
        return None;
    }
    Some(ctx.edit_signature(declared, |data| {
        let mut through_arguments = ModRef::empty();
        for (position, letter) in letters.iter().enumerate() {
            let access = match letter.to_ascii_lowercase() {
                b'r' => ModRef::READ,
                b'w' => ModRef::WRITE,
                b'm' => ModRef::all(),
                _ => continue,
            };
            through_arguments |= access;
            data.set_param(
                position,
                with_fate(ctx, data.param(position), access, letter.is_ascii_lowercase()),
            );
        }
        if result == b'n' {
            data.ret_attrs = ctx.attrs_with(data.ret_attrs, [Attr::NoAlias.into()]);
        }
        let arguments = MemoryEffects::only(MemoryKind::Argument, through_arguments);
        let errno = MemoryEffects::only(MemoryKind::Errno, ModRef::WRITE);
        let heap = (arguments | errno).with(MemoryKind::Inaccessible, ModRef::all());
        let all = [
            Attr::NoSync,
            Attr::NoCallback,
            Attr::WillReturn,
            Attr::NoUnwind,
            Attr::NoFree,
        ];
        let (flags, memory) = match class {
            Class::Arguments => (&all[..], arguments),
            Class::Reads => (&all[1..], MemoryEffects::everywhere(ModRef::READ)),
            Class::Maths => (&all[..], errno),
            Class::Allocates => (&all[2..], heap),
            Class::Frees => (&all[2..4], heap),
            Class::Other => (&all[3..], MemoryEffects::ANY),
            Class::Unknown => (&all[4..], MemoryEffects::ANY),
        };
        restrict(ctx, data, flags.iter().copied(), memory);
    }))
}
