//! The functions of the C and C++ libraries that passes know by name, and the calls that allocate and free.
//!
//! A name alone proves nothing. A function is the library's only if the machine has that library, the module declares
//! it and does not define it, its type is the library's to the last bit, and no attribute turns built-ins off.

mod heap;
mod strings;
mod table;

pub use heap::{Allocation, HeapCall, HeapFamily};
pub use strings::{constant_bytes, constant_string};

use super::Analyses;
use crate::ir::{
    Attr, Attribute, Attributes, Context, Function, Global, Inst, Intrinsic, ModRef, Signature, Str, Type,
};
use crate::target::Target;

/// What a library function may do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Behaviour {
    /// It touches only what its arguments point to.
    Arguments,
    /// It reads its arguments, and state such as the locale.
    Reads,
    /// It touches only `errno`.
    SetsErrno,
    /// It works on the heap and on what its arguments point to, and frees nothing.
    Allocates,
    /// It works on the heap and on what its arguments point to.
    Frees,
    /// It may touch anything, but frees nothing of the program's and throws nothing.
    Returns,
    /// It frees nothing of the program's, and unwinds if its thread is cancelled.
    Cancellable,
    /// The program may replace it by its own, so nothing is known of a call that stays.
    Replaceable,
}

/// A library's set of functions whose memory only its own members may free.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Family {
    /// C's `malloc` and `free`.
    Malloc,
    /// C++'s `new` and `delete`.
    New,
}

/// What a library function computes, where some pass can do that itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Operation {
    /// `strlen`.
    StringLength,
    /// `strcmp` and `strncmp`.
    CompareStrings,
    /// `memcmp` and `bcmp`.
    CompareBytes,
    /// `strchr` and `memchr`.
    FindByte,
    /// `strcpy`.
    CopyString,
    /// `strcat`.
    AppendString,
    /// `printf`.
    FormatOutput,
    /// `fprintf`.
    FormatStream,
    /// `sprintf`.
    FormatString,
    /// `snprintf`.
    FormatBoundedString,
    /// What this intrinsic for copying or filling does. The result is the destination.
    Transfer(Intrinsic),
    /// `abs` and its kin.
    Abs,
    /// What this intrinsic on floats does.
    Float(Intrinsic),
    /// `pow`.
    Power,
    /// It allocates as many bytes as its first argument says.
    Allocate(Family),
    /// `calloc`.
    AllocateZeroed,
    /// It frees its first argument.
    Free(Family),
    /// Anything else.
    Other,
}

/// What a library function does with a pointer that it is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PointerUse {
    /// How it accesses the memory there.
    pub access: ModRef,
    /// Whether it may keep or return the pointer.
    pub is_captured: bool,
}

/// A function that is known by name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LibraryFunction {
    /// What it may do.
    pub behaviour: Behaviour,
    /// What it computes.
    pub operation: Operation,
    prototype: &'static str,
}

impl LibraryFunction {
    /// The library function that `global` declares, by its name and type. Attributes may still turn it off for a call.
    pub fn declared_as(ctx: &Context, target: &dyn Target, global: Global) -> Option<Self> {
        let symbol = ctx.symbol(global);
        let decl = symbol.as_function()?;
        if symbol.is_definition() || decl.intrinsic().is_some() || !target.has_c_library() {
            return None;
        }
        table::lookup(symbol.name()).filter(|known| known.fits(ctx, decl.signature))
    }

    /// The library function that `inst` calls, if a pass may rely on that.
    pub fn called_by(cx: &Analyses<'_>, func: &Function, inst: Inst) -> Option<Self> {
        let call = func.call(cx.ctx, inst)?;
        let callee = call.direct_callee()?;
        let known = Self::declared_as(cx.ctx, cx.target, callee)?;
        // Only a `new` or `delete` expression may be left out, and front ends mark those calls.
        let needs_mark = call.has(Attr::NoBuiltin) || known.behaviour == Behaviour::Replaceable;
        let is_plain =
            call.site.bundles.is_empty() && Some(call.site.convention) == call.declared.map(|it| it.convention);
        let is_allowed = !turns_off(func.attrs(cx.ctx), cx.ctx.symbol(callee).name());
        (is_plain && is_allowed && (!needs_mark || call.has(Attr::Builtin))).then_some(known)
    }

    /// The library function called `name`, declared if need be. None if `func` may not be given a new call of it.
    pub fn declare(cx: &Analyses<'_>, func: &Function, name: &str) -> Option<Global> {
        let ctx = cx.ctx;
        let known = table::lookup(name).filter(|known| !known.prototype.ends_with('.'))?;
        if !cx.target.has_c_library() || turns_off(func.attrs(ctx), name) {
            return None;
        }
        let params: Vec<Type> = known.parameters().iter().map(|&letter| c_type(ctx, letter)).collect();
        let result = c_type(ctx, known.prototype.as_bytes()[0]);
        let global = ctx.declare_function(name, ctx.plain_signature(result, &params));
        // The module may have given the name to something else.
        Self::declared_as(ctx, cx.target, global).and(Some(global))
    }

    /// What it does with its parameter at `position`, if that is a pointer of which something is known.
    pub fn pointer_use(self, position: usize) -> Option<PointerUse> {
        let letter = *self.parameters().get(position)?;
        let access = match letter.to_ascii_lowercase() {
            b'r' => ModRef::READ,
            b'w' => ModRef::WRITE,
            b'm' => ModRef::all(),
            _ => return None,
        };
        Some(PointerUse {
            access,
            is_captured: letter.is_ascii_uppercase(),
        })
    }

    /// Whether its result is null or points to new memory.
    pub fn returns_new_memory(self) -> bool {
        self.prototype.starts_with('n')
    }

    fn parameters(self) -> &'static [u8] {
        &self.prototype.trim_end_matches('.').as_bytes()[2..]
    }

    fn fits(self, ctx: &Context, declared: Signature) -> bool {
        let (result, params, is_variadic) = ctx.signature_types(declared);
        let data = ctx.signature(declared);
        let passes_copy = |&set| {
            ctx.attrs(set)
                .list()
                .iter()
                .any(|it| matches!(it, Attribute::Typed(..)))
        };
        let letters = self.parameters();
        result == c_type(ctx, self.prototype.as_bytes()[0])
            && is_variadic == self.prototype.ends_with('.')
            && params
                .iter()
                .copied()
                .eq(letters.iter().map(|&letter| c_type(ctx, letter)))
            && is_c_convention(ctx, data.convention)
            && !data.param_attrs.iter().any(passes_copy)
    }
}

/// Whether a function with these attributes was compiled without the built-in `name`.
pub fn turns_off(attrs: &Attributes, name: &str) -> bool {
    attrs.list().iter().any(|attribute| match attribute {
        Attribute::Pair(key, _) => &**key == "no-builtins" || key.strip_prefix("no-builtin-") == Some(name),
        _ => false,
    })
}

fn is_c_convention(ctx: &Context, convention: Str) -> bool {
    convention == Str::EMPTY || matches!(ctx.bytes(convention), b"arm_aapcscc" | b"arm_aapcs_vfpcc")
}

/// The type for a letter of a prototype, on the module's machine.
fn c_type(ctx: &Context, letter: u8) -> Type {
    let size = ctx.index_type(Type::PTR);
    match letter {
        b'v' => Type::VOID,
        b'i' if size == Type::I16 => Type::I16,
        b'i' => Type::I32,
        b'l' if size == Type::I64 && !has_narrow_long(&ctx.triple) => Type::I64,
        b'l' => Type::I32,
        b'q' => Type::I64,
        b'z' => size,
        b'f' => Type::F32,
        b'd' => Type::F64,
        _ => Type::PTR,
    }
}

fn has_narrow_long(triple: &str) -> bool {
    ["windows", "mingw", "uefi"]
        .iter()
        .any(|system| triple.contains(system))
        && !triple.contains("cygnus")
}
