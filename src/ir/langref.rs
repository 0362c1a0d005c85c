//! How each entry of LLVM's LangRef is treated by whatever moves, copies, merges or deletes code.
//!
//! Passes never read these tables. They ask [`Function::effects`](super::Function::effects) and its kin,
//! [`Function::rules`](super::Function::rules) and [`Call`](super::Call), which do. What is not listed gets the worst
//! case:
//!
//! | Entry | Listed in | If it is not listed |
//! |---|---|---|
//! | Attribute of a function, call or parameter | [`attribute_role`] | Two calls merge only if both have it |
//! | Attachment | [`attachment_survives`] | It stays on an exact copy, and goes in any other rewrite |
//! | Intrinsic | [`Intrinsic::class`](super::Intrinsic::class), [`intrinsic_family`] | It is not moved, merged or copied |
//! | Operand bundle | Only those of `llvm.assume` | The call may access any memory, and is not moved or merged |

use super::{FunctionRules, MdKind, Rewrite};

/// What an attribute is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum AttributeRole {
    /// A promise or a hint. To drop it is always right.
    Promise,
    /// It says how a value is passed, so every call keeps it.
    Abi,
    /// It tells a later stage what to do. It is never dropped or added.
    Order,
    /// An order that also changes what passes may do inside the function.
    Rule(FunctionRules),
}

/// The role of the attribute with this keyword or key.
#[rustfmt::skip]
pub(super) fn attribute_role(keyword: &str) -> AttributeRole {
    use AttributeRole::{Abi, Order, Promise, Rule};
    match keyword {
        // Of a value, at the place where it is passed or returned. Motion drops these when it speculates a call.
        "align" | "nofpclass" | "nonnull" | "noundef" | "range" | "returned" => Promise,
        // Of memory on entry, until something may free it: see `analysis::address::dereferenceable_bytes_at`.
        "dereferenceable" | "dereferenceable_or_null" | "writable" => Promise,
        // Of memory, for one call. Alias analysis reads them.
        "captures" | "dead_on_return" | "dead_on_unwind" | "initializes" | "memory" | "noalias" | "readnone"
        | "readonly" | "writeonly" => Promise,
        // Of what a call does besides accessing memory.
        "mustprogress" | "nocallback" | "nocreateundeforpoison" | "nodivergencesource" | "nofree" | "norecurse"
        | "noreturn" | "nosync" | "nounwind" | "speculatable" | "willreturn" => Promise,
        // Of allocation.
        "alloc-family" | "alloc-variant-zeroed" | "allocalign" | "allockind" | "allocptr" | "allocsize"
        | "builtin" => Promise,
        // Of what is worth optimising.
        "cold" | "hot" | "inlinehint" | "minsize" | "optsize" | "vscale_range" => Promise,

        "alignstack" | "byref" | "byval" | "elementtype" | "immarg" | "inalloca" | "inreg" | "nest" | "noext"
        | "preallocated" | "signext" | "sret" | "swiftasync" | "swifterror" | "swiftself" | "zeroext" => Abi,

        "presplitcoroutine" => Rule(FunctionRules::COROUTINE),
        "null_pointer_is_valid" => Rule(FunctionRules::NULL_IS_VALID),
        "strictfp" => Rule(FunctionRules::STRICT_FLOATS),
        "denormal-fp-math" | "denormal-fp-math-f32" => Rule(FunctionRules::FLUSHES_DENORMALS),
        "noimplicitfloat" => Rule(FunctionRules::NO_VECTORS),
        "no-jump-tables" => Rule(FunctionRules::NO_TABLES),
        "sanitize_address" | "sanitize_hwaddress" | "sanitize_memory" | "sanitize_memtag" | "sanitize_thread"
        | "sanitize_type" => Rule(FunctionRules::SANITIZED),
        "instrument-function-entry" | "instrument-function-exit" => Rule(FunctionRules::HOOKED),
        "naked" | "optnone" => Rule(FunctionRules::UNOPTIMIZED),

        // On a call these limit motion: see `Function::is_pinned` and `Function::is_duplicable`.
        "convergent" | "noduplicate" | "nomerge" | "returns_twice" => Order,
        // The inliner and the knowledge of library functions read these.
        "alwaysinline" | "nobuiltin" | "no-builtins" | "noinline" | "ssp" | "sspreq" | "sspstrong" => Order,
        // The rest are for the back end, or unknown.
        _ => Order,
    }
}

/// Whether an attachment still holds after its instruction is rewritten. In a merge, any known kind survives where both
/// sides agree on it.
pub(super) fn attachment_survives(kind: MdKind, rewrite: Rewrite) -> bool {
    use MdKind::*;
    match rewrite {
        // These give poison, not undefined behaviour, when they are wrong.
        Rewrite::Speculated => matches!(kind, Range | NonNull | Align | FpMath | Prof | Unpredictable | SrcLoc),
        Rewrite::Retyped => matches!(kind, AliasScope | NoAlias | InvariantLoad | NonTemporal | AccessGroup),
        Rewrite::Cloned => kind != AssignId,
        Rewrite::Shared => !matches!(kind, Range | NonNull | Align),
    }
}

/// How a function named `llvm.*` is treated, where passes do not know it as an [`Intrinsic`](super::Intrinsic).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum IntrinsicFamily {
    /// Its attributes say all that it does. It may be copied, and moved if it is `speculatable`.
    Described,
    /// It hands control to the caller of a coroutine. Afterwards any memory, the frame included, may have changed.
    Suspension,
    /// Its place, or how many there are, may matter.
    Unique,
}

/// Whether the function called `name` is an intrinsic of one kind of machine.
pub(super) fn is_machine_intrinsic(name: &str) -> bool {
    const MACHINES: [&str; 12] = [
        "aarch64",
        "amdgcn",
        "arm",
        "hexagon",
        "loongarch",
        "mips",
        "nvvm",
        "ppc",
        "riscv",
        "s390",
        "spv",
        "x86",
    ];
    let first_word = name.strip_prefix("llvm.").and_then(|rest| rest.split('.').next());
    first_word.is_some_and(|word| MACHINES.contains(&word))
}

/// The family of the function called `name`; none if that is no intrinsic.
#[rustfmt::skip]
pub(super) fn intrinsic_family(name: &str) -> Option<IntrinsicFamily> {
    use IntrinsicFamily::{Described, Suspension, Unique};
    let mut words = name.strip_prefix("llvm.")?.split('.');
    let (first, second) = (words.next().unwrap_or_default(), words.next().unwrap_or_default());
    Some(match (first, second) {
        ("coro", "suspend" | "await" | "end") => Suspension,
        // These work on the handle of another coroutine.
        ("coro", "destroy" | "done" | "noop" | "promise" | "resume") => Described,
        ("experimental", "constrained" | "cttz" | "vector" | "vp") => Described,
        ("amdgcn", "cs" | "init") => Unique,

        // Arithmetic.
        ("acos" | "arithmetic" | "asin" | "atan" | "atan2" | "canonicalize" | "clmul" | "convert" | "cos" | "cosh"
        | "exp" | "exp10" | "exp2" | "fptrunc" | "frexp" | "ldexp" | "llrint" | "llround" | "log" | "log10" | "log2"
        | "lrint" | "lround" | "maximumnum" | "minimumnum" | "modf" | "pow" | "powi" | "sdiv" | "sin" | "sincos"
        | "sincospi" | "sinh" | "smul" | "sshl" | "tan" | "tanh" | "udiv" | "umul" | "ushl", _) => Described,
        // Vectors and memory.
        ("get" | "launder" | "load" | "loop" | "masked" | "matrix" | "memcpy" | "memmove" | "memset" | "stepvector"
        | "strip" | "vector" | "vp" | "vscale", _) => Described,
        // Queries and notes.
        ("allow" | "annotation" | "fake" | "frameaddress" | "ptr" | "ptrauth" | "public" | "readcyclecounter"
        | "readsteadycounter" | "returnaddress" | "type" | "var", _) => Described,
        // A machine's own, whose declarations say where they are convergent or cannot be copied.
        _ if is_machine_intrinsic(name) && second != "seh" => Described,
        ("wasm", _) if !matches!(second, "catch" | "get" | "landingpad" | "lsda" | "rethrow" | "throw") => Described,
        _ => Unique,
    })
}
