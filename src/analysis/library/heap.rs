//! The calls that allocate and free, whether they are known by name or by `allockind`.

use super::{Family, LibraryFunction, Operation};
use crate::analysis::Analyses;
use crate::analysis::address::object_size;
use crate::ir::{Align, Attr, Call, Context, Function, Inst, Op, Value};

/// The most that C and C++ promise for the alignment of ordinary memory, on any machine.
const FUNDAMENTAL_ALIGNMENT: u64 = 16;

/// The allocator that a call belongs to, by the name that `"alloc-family"` would give it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct HeapFamily<'a>(&'a str);

impl From<Family> for HeapFamily<'_> {
    fn from(family: Family) -> Self {
        match family {
            Family::Malloc => Self("malloc"),
            Family::New => Self("_Znwm"),
        }
    }
}

/// A call that gives new memory, or null.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Allocation<'a> {
    /// Its allocator.
    pub family: HeapFamily<'a>,
    /// How many bytes it asks for, if that is a constant.
    pub size: Option<u64>,
    /// An alignment that is enough for whatever the program may expect of the memory, if one is known.
    pub align: Option<Align>,
    /// Whether the memory is filled with zeros.
    pub is_zeroed: bool,
    /// Whether the memory holds nothing yet.
    pub is_uninitialized: bool,
}

/// A call on the heap that may be left out, together with its partners.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum HeapCall<'a> {
    /// It allocates.
    Allocates(Allocation<'a>),
    /// It frees.
    Frees {
        /// Its allocator.
        family: HeapFamily<'a>,
        /// The position of the argument that is freed.
        position: usize,
    },
}

impl<'a> HeapCall<'a> {
    /// What `inst` does to the heap, if it allocates or frees.
    pub fn of(cx: &Analyses<'a>, func: &Function, inst: Inst) -> Option<Self> {
        if matches!(func.op(inst), Op::CallBr(_)) {
            return None;
        }
        let call = func.call(cx.ctx, inst).filter(|call| call.intrinsic.is_none())?;
        let attrs = cx.ctx.function_attrs(call.direct_callee()?);
        let Some(kind) = attrs.other("allockind") else {
            return Self::by_name(cx, func, inst, call);
        };
        if !call.site.bundles.is_empty() || call.has(Attr::NoBuiltin) && !call.has(Attr::Builtin) {
            return None;
        }
        let family = HeapFamily(attrs.pair("alloc-family")?);
        let has = |word| {
            kind.split(|c: char| !c.is_ascii_alphabetic())
                .any(|other| other == word)
        };
        if has("free") {
            let position = marked_argument(call, "allocptr")?;
            return Some(Self::Frees { family, position });
        }
        if !has("alloc") || !func.ty(inst).is_ptr() {
            return None;
        }
        Some(Self::Allocates(Allocation {
            family,
            size: object_size(cx.ctx, func, inst.into()),
            align: expected_alignment(cx.ctx, call),
            is_zeroed: has("zeroed"),
            is_uninitialized: has("uninitialized"),
        }))
    }

    fn by_name(cx: &Analyses<'_>, func: &Function, inst: Inst, call: Call<'_>) -> Option<Self> {
        let (family, is_zeroed) = match LibraryFunction::called_by(cx, func, inst)?.operation {
            Operation::Allocate(family) => (family, false),
            Operation::AllocateZeroed => (Family::Malloc, true),
            Operation::Free(family) => {
                return Some(Self::Frees {
                    family: family.into(),
                    position: 0,
                });
            }
            _ => return None,
        };
        let multiply = |size: u64, &factor: &Value| size.checked_mul(cx.ctx.as_u64(factor)?);
        Some(Self::Allocates(Allocation {
            family: family.into(),
            size: call.args.iter().try_fold(1, multiply),
            align: expected_alignment(cx.ctx, call),
            is_zeroed,
            is_uninitialized: !is_zeroed,
        }))
    }
}

/// The position of the argument that has an attribute such as `allocptr`.
fn marked_argument(call: Call<'_>, keyword: &str) -> Option<usize> {
    (0..call.args.len()).find(|&position| {
        call.param_attrs(position)
            .iter()
            .any(|attrs| attrs.other(keyword).is_some())
    })
}

fn expected_alignment(ctx: &Context, call: Call<'_>) -> Option<Align> {
    let asked = match marked_argument(call, "allocalign") {
        Some(position) => ctx.as_u64(call.args[position])?,
        None => FUNDAMENTAL_ALIGNMENT,
    };
    let promised = call.ret_attrs().iter().filter_map(|attrs| attrs.align()).max();
    Some(Align::new(asked)?.max(promised.unwrap_or_default()))
}
