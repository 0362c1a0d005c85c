//! Attributes and metadata, decoded into the checks that they stand for.

use smallvec::SmallVec;

use super::error::{Stop, undefined};
use super::loans::Terms;
use super::memory::Memory;
use super::object::Touch;
use super::shape::Shape;
use super::word::{Word, join};
use crate::ir::{Attr, AttrSet, Context, MdKind, MdSet, MemoryEffects, ModRef, SignatureData, TypeAttr, Value};

/// What is promised of one value.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Promise {
    no_undef: bool,
    non_null: bool,
    align: u64,
    dereferenceable: u64,
    dereferenceable_or_null: u64,
    /// The size of the type of an `sret` or a `byref`.
    pointee_size: u64,
    writable: bool,
    /// Half-open ranges that may wrap, one of which holds the value; empty for any value.
    ranges: SmallVec<[(u128, u128); 1]>,
}

fn range(ctx: &Context, low: Value, high: Value) -> Option<(u128, u128)> {
    Some((ctx.as_int(low)?.unsigned(), ctx.as_int(high)?.unsigned()))
}

impl Promise {
    pub fn of_attributes(ctx: &Context, set: AttrSet) -> Option<Self> {
        let attrs = ctx.attrs(set);
        let pointee = attrs.typed(TypeAttr::StructRet).or(attrs.typed(TypeAttr::ByRef));
        let promise = Self {
            no_undef: attrs.has(Attr::NoUndef),
            non_null: attrs.has(Attr::NonNull),
            align: attrs.align().map_or(0, |align| align.bytes()),
            dereferenceable: attrs.dereferenceable(),
            dereferenceable_or_null: attrs.dereferenceable_or_null(),
            pointee_size: pointee.and_then(|ty| ctx.alloc_size(ty)).unwrap_or(0),
            writable: attrs.has(Attr::Writable) || attrs.typed(TypeAttr::StructRet).is_some(),
            ranges: attrs
                .range()
                .and_then(|(low, high)| range(ctx, low, high))
                .into_iter()
                .collect(),
        };
        (promise != Self::default()).then_some(promise)
    }

    pub fn of_metadata(ctx: &Context, set: MdSet) -> Option<Self> {
        let node = |kind| ctx.attachment(set, kind).map(|node| ctx.md(node));
        let number = |kind| {
            node(kind)
                .and_then(|node| ctx.as_u64(node.operand(0).as_value()?))
                .unwrap_or(0)
        };
        let bounds: Vec<Value> = node(MdKind::Range)
            .iter()
            .flat_map(|node| node.operands())
            .filter_map(|o| o.as_value())
            .collect();
        let promise = Self {
            no_undef: node(MdKind::NoUndef).is_some(),
            non_null: node(MdKind::NonNull).is_some(),
            align: number(MdKind::Align),
            dereferenceable: number(MdKind::Dereferenceable),
            dereferenceable_or_null: number(MdKind::DereferenceableOrNull),
            ranges: bounds
                .chunks_exact(2)
                .filter_map(|pair| range(ctx, pair[0], pair[1]))
                .collect(),
            ..Self::default()
        };
        (promise != Self::default()).then_some(promise)
    }

    /// Makes each lane that breaks the promise poison, or stops where breaking it is undefined.
    pub fn enforce(&self, memory: &mut Memory, shape: &Shape, words: &mut [Word]) -> Result<(), Stop> {
        let must_exist = self.dereferenceable != 0 || self.dereferenceable_or_null != 0;
        if self.non_null || self.align > 1 || !self.ranges.is_empty() {
            for lane in shape.lanes.iter().filter(|lane| lane.width <= 128) {
                let words = &mut words[lane.words()];
                if words.iter().any(|word| word.undef != 0 || word.is_arbitrary()) {
                    memory.depends_on_choice = true;
                }
                let bits: u128 = join(words, |word| word.bits);
                let holds = |&(low, high): &(u128, u128)| bits.wrapping_sub(low) < high.wrapping_sub(low);
                let broken = self.non_null && bits == 0
                    || self.align > 1 && !bits.is_multiple_of(self.align.into())
                    || !self.ranges.is_empty() && !self.ranges.iter().any(holds);
                if broken && words.iter().all(|word| word.undef == 0) {
                    words.fill(Word::POISON);
                }
            }
        }
        if (self.no_undef || must_exist)
            && let Some(word) = words.iter().find(|word| !word.is_defined())
        {
            let what = if word.is_poison() {
                "is poison, or breaks its other promises"
            } else {
                "is undef"
            };
            return undefined(format_args!("a value that is promised to be `noundef` {what}"));
        }
        if let [pointer] = *words
            && (must_exist || self.pointee_size != 0)
        {
            let size = self.dereferenceable.max(if pointer.bits == 0 {
                0
            } else {
                self.dereferenceable_or_null
            });
            if size != 0 && memory.bounds(pointer, size).is_err() {
                return undefined(format_args!("a pointer is not `dereferenceable({size})`"));
            }
            let mut promise = Touch::READABLE;
            promise.set(Touch::WRITABLE, self.writable);
            memory.note_promise(pointer, size.max(self.pointee_size), promise);
        }
        Ok(())
    }
}

#[derive(Debug)]
pub(super) struct ArgumentPromise {
    pub position: usize,
    pub value: Option<Promise>,
    pub terms: Terms,
    pub by_value: Option<ByValue>,
}

/// The copy that a `byval` argument points to.
#[derive(Clone, Copy, Debug)]
pub(super) struct ByValue {
    pub size: u64,
    pub align: u64,
}

/// What a function's declaration, or one call site, promises.
#[derive(Debug)]
pub(super) struct Contract {
    pub arguments: Vec<ArgumentPromise>,
    pub result: Option<Promise>,
    /// The argument that is `returned`.
    pub returned: Option<usize>,
    pub effects: MemoryEffects,
    pub no_free: bool,
    pub no_unwind: bool,
    pub no_return: bool,
    pub will_return: bool,
    pub no_recurse: bool,
}

impl Contract {
    /// Unless `strict`, only what decides how arguments are passed is kept.
    pub fn new(ctx: &Context, signature: &SignatureData, strict: bool) -> Self {
        let kept = |set| if strict { set } else { AttrSet::EMPTY };
        let arguments = signature.param_attrs.iter().enumerate().filter_map(|(position, &set)| {
            let by_value = ctx.attrs(set).typed(TypeAttr::ByVal).map(|ty| ByValue {
                size: ctx.alloc_size(ty).unwrap_or(0),
                align: ctx.attrs(set).align().unwrap_or(ctx.align_of(ty)).bytes(),
            });
            let attrs = ctx.attrs(kept(set));
            let mut allowed = ModRef::all();
            allowed.set(ModRef::WRITE, !attrs.has(Attr::ReadOnly) && !attrs.has(Attr::ReadNone));
            allowed.set(ModRef::READ, !attrs.has(Attr::WriteOnly) && !attrs.has(Attr::ReadNone));
            let terms = Terms {
                exclusive: attrs.has(Attr::NoAlias),
                allowed,
                no_capture: attrs.no_capture(),
            };
            let value = Promise::of_attributes(ctx, kept(set));
            (value.is_some() || by_value.is_some() || terms != Terms::NONE).then_some(ArgumentPromise {
                position,
                value,
                terms,
                by_value,
            })
        });
        let attrs = ctx.attrs(kept(signature.attrs));
        Self {
            arguments: arguments.collect(),
            result: Promise::of_attributes(ctx, kept(signature.ret_attrs)),
            returned: signature
                .param_attrs
                .iter()
                .position(|&set| ctx.attrs(kept(set)).has(Attr::Returned)),
            effects: if signature.bundles.is_empty() {
                attrs.memory()
            } else {
                MemoryEffects::ANY
            },
            no_free: attrs.has(Attr::NoFree),
            no_unwind: attrs.has(Attr::NoUnwind),
            no_return: attrs.has(Attr::NoReturn),
            will_return: attrs.has(Attr::WillReturn),
            no_recurse: attrs.has(Attr::NoRecurse),
        }
    }
}
