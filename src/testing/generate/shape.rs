//! The kinds of statement, and which of them each built-in pass acts on.

macro_rules! shapes {
    ($($(#[$doc:meta])* $shape:ident,)*) => {
        /// A kind of statement, of which a program can be made to have many.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
        #[non_exhaustive]
        pub enum Shape {
            $($(#[$doc])* $shape,)*
        }

        impl Shape {
            /// Every shape.
            pub const ALL: &[Self] = &[$(Self::$shape),*];
        }
    };
}

shapes! {
    /// Integer arithmetic, comparisons, casts and intrinsics, some of it unused.
    Arithmetic,
    /// Triangles and diamonds.
    Branch,
    /// Branches whose arms do nearly the same work.
    Siblings,
    /// A branch that an earlier branch, or a constant, decides.
    Correlated,
    /// A switch with statements in its arms.
    Switch,
    /// A switch that picks constants.
    Lookup,
    /// A division, shift, load or call that only a test before it makes safe.
    Guarded,
    /// Loads and stores of mixed widths, through pointers that may overlap.
    Access,
    /// A place that is stored to twice, or loaded after a store or a load on some paths.
    Redundant,
    /// Accesses to neighbouring addresses, in any order.
    Run,
    /// Addresses from narrow indices, some at the point where they wrap.
    Index,
    /// Stack slots and heap blocks, some of which escape.
    Slot,
    /// `memcpy`, `memmove` and `memset`, some through temporaries.
    Copy,
    /// Counted loops, up and down, tested at either end, with early exits and with no trips.
    Loop,
    /// Loops that load what an earlier iteration stored or loaded.
    Carried,
    /// Pointers that go through phis and memory, and loops that step them.
    Pointers,
    /// Values that are poison or `undef` on some inputs, and are stored, passed and frozen but then never decide.
    Poison,
    /// More values live across a loop than any machine has registers.
    Pressure,
    /// A cycle with two entries.
    Irreducible,
    /// Calls that compute, write, recurse, print, unwind or never return.
    Call,
    /// Internal variables that are only read, only written, or both.
    Global,
    /// Vectors, aggregates, and volatile and atomic accesses.
    Exotic,
    /// Float arithmetic and comparisons, with NaNs, infinities and both zeros.
    Floats,
    /// Loops that only fill an array, or copy one that may overlap it.
    Fill,
    /// Longer loops without branches over arrays that may overlap, some with a sum or a minimum.
    Stream,
    /// Calls with `byval` arguments, whose originals change before and during the call, and results in memory.
    ByValue,
    /// Accesses to one object through pointers in two address spaces, and to a variable in a third.
    AddressSpaces,
    /// Loops over records and reversed arrays, with branches, carried values and subscripts that may wrap.
    Records,
    /// The same computation on each element of a short run, in any order, and some summed over a loop.
    Lanes,
    /// Sums, products and bitwise unions of several terms, in any grouping.
    Sum,
    /// Calls of functions that read their operands through a pointer, and that are the same or nearly so.
    Twins,
    /// Memory that is given another type by a store with another tag.
    Reuse,
    /// `noalias` arguments and alias scopes that hold for one trip of a loop, and not from one to the next.
    Restrict,
    /// `dereferenceable`, `!range` and `!captures` that hold only where they stand, or until a call frees.
    GuardedPromise,
    /// Calls of internal functions with constant, unused and pointer arguments, and attributes at their sites.
    Arguments,
    /// Two functions of random statements that are the same, or all but one, and whose addresses may be compared.
    Clones,
    /// `setjmp`, and a `longjmp` out of a loop.
    Jumps,
    /// Exceptions of two types, through landing pads that catch one or only clean up.
    Handlers,
    /// A coroutine that has not been split, and the code that resumes it.
    Coroutine,
    /// Loops with bounds checks and checked arithmetic, of which some can fail.
    Checks,
    /// A small loop with a check on a moving index, whose failure ends the program.
    Bounded,
    /// Loops that count the bits of a number, or search them.
    Bits,
    /// A narrow induction variable that both arms of a branch step, and that may wrap on one.
    Arms,
    /// A total of products of terms in a loop's counter.
    Products,
    /// A loop with a count that its first iteration uses up.
    Skip,
    /// A loop that looks up bytes in a table, behind a bounds check.
    Translate,
    /// An interpreter, with a conditional jump among its instructions.
    Dispatch,
    /// Loops over ranges that include their ends, with a test at the top and one at the bottom.
    TestedTwice,
    /// Arithmetic on numbers of several words.
    Carries,
    /// A walk through a table of nodes, by one of two fields at each step.
    Tree,
    /// A load from whichever of two addresses holds the greater number.
    Chosen,
    /// Calls of the C library that format and compare strings.
    Strings,
    /// A loop with a signed remainder, whose numbers may or may not turn negative.
    Signs,
    /// Short-lived blocks from several allocators.
    Heap,
    /// Nests of two or three loops over flat arrays that may overlap.
    Nest,
    /// Loops that only a guard or an early exit keeps from reading beyond an array.
    Search,
    /// Loops with an invariant test, a special first iteration, or a point in their range where something changes.
    Phases,
    /// Loops that keep their first match or their best element, or have a recurrence beside independent work.
    Recurrences,
    /// Automata, recursive filters, checksums and running minima, in which each iteration waits for an earlier one.
    Cycles,
    /// The test of an enum's niche, and the distance between two constant addresses.
    Markers,
    /// A copy or a move of a few bytes, whose number varies.
    Text,
    /// A long recurrence of floats with minima, maxima or powers of two, over numbers that may be special.
    FloatCycle,
    /// A loop over two rows whose starts lie in memory, where its own stores may change them.
    Rows,
}

impl Shape {
    /// The shapes on which the built-in pass of this name acts; none for any other name.
    pub fn for_pass(name: &str) -> &'static [Self] {
        use Shape::*;
        match name {
            "sroa" => &[Slot, Slot, Slot, Copy, Pointers, AddressSpaces],
            "simplify" | "dce" => &[
                Arithmetic,
                Arithmetic,
                Redundant,
                Poison,
                Floats,
                GuardedPromise,
                Reuse,
                Signs,
                Chosen,
                Markers,
            ],
            "simplify-cfg" => &[Branch, Switch, Guarded, Poison, GuardedPromise, Tree],
            "sccp" | "jump-threading" => &[Correlated],
            "reassociate" => &[Sum, Sum, Carries, Cycles, Cycles],
            "trim-promises" => &[GuardedPromise],
            "sink" => &[Branch, Branch, Reuse],
            "dispatch-branches" => &[Dispatch],
            "library-calls" => &[Strings],
            "switch-tables" => &[Lookup],
            "dse" | "load-pre" => &[Redundant, Redundant, Redundant, Reuse, Heap, Jumps],
            "split-copies" => &[Copy, ByValue],
            "loop-look-ahead" => &[FloatCycle],
            "hoist-loads" => &[Rows],
            "short-copies" => &[Text],
            "memcpy-forward" => &[Copy, Copy, ByValue, Copy, Jumps],
            "loop-rotate" | "licm" | "loop-unroll" => &[
                Loop,
                Loop,
                Carried,
                Irreducible,
                Pointers,
                TestedTwice,
                Loop,
                Restrict,
                GuardedPromise,
                Jumps,
                Handlers,
                Coroutine,
            ],
            "indvars" => &[
                Poison,
                Loop,
                Loop,
                Carried,
                Pointers,
                Fill,
                Reuse,
                Checks,
                Bits,
                Arms,
                Products,
                Recurrences,
            ],
            "loop-vectorize" => &[
                Stream,
                Stream,
                Records,
                Records,
                Fill,
                Stream,
                Records,
                Reuse,
                Restrict,
                Search,
                Recurrences,
                Recurrences,
            ],
            "loop-nest" => &[Nest],
            "strength-reduce" => &[Nest, Records],
            "lower" => &[Jumps, Jumps, Exotic],
            "loop-unswitch" | "loop-peel" | "loop-split" => &[Phases, Phases, Phases, Skip],
            "slp-vectorize" => &[Lanes],
            "gvn-hoist" => &[Siblings],
            "loop-load-elim" => &[Carried, Carried, Pointers, Carried, GuardedPromise, Restrict],
            "load-store-merge" => &[Run],
            "address-type-promotion" => &[Index],
            "load2aload" => &[Access, Loop, Guarded],
            "swpp-frames" | "swpp-stack" => &[Slot, Call],
            "swpp-rematerialize" => &[Pressure],
            "swpp-unroll" | "swpp-oracle" | "swpp-addresses" => &[Loop, Carried, Pointers],
            "inline" | "infer-attrs" | "tail-calls" => {
                &[Call, Call, Call, ByValue, Restrict, Handlers, Coroutine, Arguments]
            }
            "global-opt" => &[Global, Call, Twins, Global, Arguments],
            "global-dce" => &[Global, Call],
            "merge-functions" => &[Twins, Clones],
            "hoist-checks" | "mark-cold" => &[Bounded],
            "remove-checks" => &[Checks],
            "heap-to-stack" => &[Slot, Slot, Heap],
            _ => &[],
        }
    }
}
