//! The rules of alias analysis, cheapest first.

use super::location::argument_extent;
use super::origin::sources;
use super::{ADDRESS_NOT_TAKEN, Alias, AliasAnalysis, Escape, Extent, Location, Origin, tags};
use crate::analysis::address::{Address, base_and_offset, object_size, underlying_object};
use crate::ir::{
    AtomicOrdering, Attr, Call, Context, Function, Inst, Intrinsic, MdKind, MdSet, MemoryKind, ModRef, Op, TailKind,
    TypeAttr, Value,
};

/// An [`AliasAnalysis`] with the function that it is asked about.
#[derive(Clone, Copy)]
pub struct Query<'a> {
    pub(super) analysis: &'a AliasAnalysis,
    pub(super) ctx: &'a Context,
    pub(super) func: &'a Function,
    pub(super) varies: Option<&'a dyn Fn(Inst) -> bool>,
    pub(super) trusts_types: bool,
}

impl<'a> Query<'a> {
    /// The context of the function.
    pub fn context(&self) -> &'a Context {
        self.ctx
    }

    /// The function that is asked about.
    pub fn function(&self) -> &'a Function {
        self.func
    }

    /// The same query, [across iterations](AliasAnalysis::across_iterations) of the instructions that `varies` accepts.
    #[must_use]
    pub fn across_iterations(self, varies: &'a dyn Fn(Inst) -> bool) -> Self {
        Self {
            varies: Some(varies),
            ..self
        }
    }

    /// The same query, with no regard for type-based tags.
    #[must_use]
    pub fn without_types(self) -> Self {
        Self {
            trusts_types: false,
            ..self
        }
    }

    /// How two locations lie.
    pub fn alias(&self, a: Location, b: Location) -> Alias {
        let (ctx, func) = (self.ctx, self.func);
        if a.extent == Extent::Bytes(0) || b.extent == Extent::Bytes(0) {
            return Alias::No;
        }
        let (base_a, offset_a) = base_and_offset(ctx, func, a.pointer);
        let (base_b, offset_b) = base_and_offset(ctx, func, b.pointer);
        // Small offsets cannot wrap in any index width, so their difference needs no more care.
        let is_small = |offset: i64| i16::try_from(offset).is_ok_and(|offset| offset.unsigned_abs() < 1 << 14);
        let (object_a, object_b) = (
            underlying_object(ctx, func, base_a),
            underlying_object(ctx, func, base_b),
        );
        if object_a != object_b {
            let is_apart = self.types_are_apart(a.tags, b.tags)
                || self.objects_are_apart(object_a, a.extent, object_b, b.extent)
                || self.spaces_are_apart(a, b)
                || self.scopes_are_apart(a.tags, b.tags);
            return if is_apart { Alias::No } else { Alias::May };
        }
        let answer = if base_a == base_b && is_small(offset_a) && is_small(offset_b) && self.is_steady(base_a) {
            compare_ranges(a.extent, offset_b - offset_a, b.extent)
        } else {
            self.compare_addresses(a, b)
        };
        if answer == Alias::May && (self.types_are_apart(a.tags, b.tags) || self.scopes_are_apart(a.tags, b.tags)) {
            return Alias::No;
        }
        answer
    }

    /// What `inst` may do to `location`. An ordered atomic or a fence may do anything to memory that other threads see.
    pub fn mod_ref(&self, inst: Inst, location: Location) -> ModRef {
        let (ctx, func) = (self.ctx, self.func);
        let op = func.op(inst);
        let possible = match (op, op.access()) {
            (Op::Load(_) | Op::Store(_), Some(access)) if access.is_plain() => {
                let effect = if let Op::Load(_) = op {
                    ModRef::READ
                } else {
                    ModRef::WRITE
                };
                if self.overlaps(inst, location) {
                    effect
                } else {
                    ModRef::empty()
                }
            }
            (_, Some(access)) => {
                let orders_others = access.ordering > AtomicOrdering::Unordered && !self.is_private(location);
                if orders_others || self.overlaps(inst, location) {
                    ModRef::all()
                } else {
                    ModRef::empty()
                }
            }
            (Op::Fence(..), _) if self.is_private(location) => ModRef::empty(),
            _ if !op.may_touch_memory() => ModRef::empty(),
            _ => func.call(ctx, inst).map_or(ModRef::all(), |call| {
                self.allocation_mod_ref(inst, &call, location) | self.call_mod_ref(inst, &call, location)
            }),
        };
        if possible.writes() && self.is_constant_memory(location) {
            possible - ModRef::WRITE
        } else {
            possible
        }
    }

    /// Whether one of two instructions may write memory that the other accesses, whichever runs first.
    pub fn conflicts(&self, a: Inst, b: Inst) -> bool {
        self.without_types().may_interfere(a, b)
    }

    /// Whether `earlier`, which runs before `later`, must go on doing so for the sake of memory.
    pub fn must_precede(&self, earlier: Inst, later: Inst) -> bool {
        if self.func.effects(self.ctx, later).memory.writes() {
            // Memory that never changes can still be freed.
            self.conflicts(earlier, later) || self.is_invariant_load(earlier) && self.func.may_free(self.ctx, later)
        } else {
            self.may_interfere(earlier, later)
        }
    }

    fn is_invariant_load(&self, inst: Inst) -> bool {
        matches!(self.func.op(inst), Op::Load(_))
            && Location::of(self.ctx, self.func, inst).is_some_and(|location| self.is_constant_memory(location))
    }

    /// Whether `location` can be read by someone if control leaves the function at `inst` by a way that is not an edge:
    /// by an exception, `longjmp`, the end of the program, or a suspension.
    pub fn is_exposed_by(&self, inst: Inst, location: Location) -> bool {
        let (ctx, func) = (self.ctx, self.func);
        let effects = func.effects(ctx, inst);
        // Even an `invoke` unwinds to the caller, where no clause of its landing pad matches.
        if effects.always_continues() {
            return false;
        }
        if effects.may_not_return && self.may_resume_after(inst) {
            return true;
        }
        let object = underlying_object(ctx, func, location.pointer);
        if let Some(position) = object.as_arg() {
            let attrs = ctx.param_attrs(func.global(), position);
            // `longjmp` abandons the call just as unwinding does.
            let is_dead_on_unwind = attrs.has(Attr::DeadOnUnwind) || attrs.has(Attr::DeadOnReturn);
            return attrs.typed(TypeAttr::ByVal).is_none() && !is_dead_on_unwind;
        }
        match Origin::of(ctx, func, object) {
            Origin::Slot => false,
            Origin::Allocation => !self.stays_here(object),
            _ => true,
        }
    }

    /// Whether the function may go on elsewhere once `inst` has failed to return.
    fn may_resume_after(&self, inst: Inst) -> bool {
        let (ctx, func) = (self.ctx, self.func);
        func.call(ctx, inst).is_some_and(|call| call.is_suspension()) || self.returns_twice()
    }

    /// Whether the function calls something like `setjmp`, so that its graph lacks some ways that control can take.
    pub fn returns_twice(&self) -> bool {
        *self
            .analysis
            .returns_twice
            .get_or_init(|| self.func.calls_returns_twice(self.ctx))
    }

    /// Whether alias scopes hold between the two sides of this query.
    pub fn trusts_scopes(&self) -> bool {
        let is_redeclared = |varies| self.analysis.redeclares_scopes(self.ctx, self.func, varies);
        !self.func.has_retired_scopes() && !self.varies.is_some_and(is_redeclared)
    }

    fn may_interfere(&self, a: Inst, b: Inst) -> bool {
        let (ctx, func) = (self.ctx, self.func);
        let (effect_a, effect_b) = (func.effects(ctx, a).memory, func.effects(ctx, b).memory);
        if effect_a.is_empty() || effect_b.is_empty() || !(effect_a | effect_b).writes() {
            return false;
        }
        let disturbs = |other, location, effect: ModRef| match self.mod_ref(other, location) {
            done if effect.writes() => !done.is_empty(),
            done => !effect.is_empty() && done.writes(),
        };
        // The answer from the side of an instruction whose locations can be listed.
        let by_locations = |inst, other, effect| {
            if func.op(inst).access().is_some_and(|access| access.is_plain()) {
                return Some(disturbs(other, Location::of(ctx, func, inst)?, effect));
            }
            let call = func.call(ctx, inst).filter(|call| beyond_arguments(call).is_empty())?;
            call.memory().get(MemoryKind::Inaccessible).is_empty().then(|| {
                self.argument_accesses(inst, &call)
                    .any(|(location, effect)| disturbs(other, location, effect))
            })
        };
        let is_access = |inst| func.op(inst).access().is_some();
        let ((a, effect_a), (b, effect_b)) = if is_access(a) {
            ((a, effect_a), (b, effect_b))
        } else {
            ((b, effect_b), (a, effect_a))
        };
        by_locations(a, b, effect_a)
            .or_else(|| by_locations(b, a, effect_b))
            .unwrap_or(true)
    }

    /// Whether nothing can change `location` while the function runs.
    pub fn is_constant_memory(&self, location: Location) -> bool {
        let (ctx, func) = (self.ctx, self.func);
        let object = underlying_object(ctx, func, location.pointer);
        let by_origin = if let Some(global) = object.as_global() {
            ctx.symbol(global)
                .as_variable()
                .is_some_and(|variable| variable.constant)
        } else {
            let attrs = object.as_arg().map(|position| ctx.param_attrs(func.global(), position));
            attrs.is_some_and(|attrs| attrs.has(Attr::NoAlias) && attrs.has(Attr::ReadOnly))
                && Origin::of(ctx, func, object) == Origin::ExclusiveArgument
        };
        by_origin || tags::is_invariant(ctx, location.tags)
    }

    /// Whether `location` lies in a slot or an allocation that no other function or thread can reach.
    pub fn is_private(&self, location: Location) -> bool {
        let object = underlying_object(self.ctx, self.func, location.pointer);
        matches!(
            Origin::of(self.ctx, self.func, object),
            Origin::Slot | Origin::Allocation
        ) && self.stays_here(object)
    }

    fn stays_here(&self, object: Value) -> bool {
        self.analysis.escape(self.ctx, self.func, object) != Escape::Yes
    }

    /// Whether `value` is the same on both sides of the query.
    fn is_steady(&self, value: Value) -> bool {
        self.varies
            .zip(value.as_inst())
            .is_none_or(|(varies, inst)| !varies(inst))
    }

    fn overlaps(&self, access: Inst, location: Location) -> bool {
        Location::of(self.ctx, self.func, access).is_none_or(|own| self.alias(own, location) != Alias::No)
    }

    fn spaces_are_apart(&self, a: Location, b: Location) -> bool {
        let bit = |location: Location| 1u32.checked_shl(self.func.type_of(self.ctx, location.pointer).address_space()?);
        let separate = self.analysis.separate_spaces;
        separate != 0
            && bit(a)
                .zip(bit(b))
                .is_some_and(|(a, b)| ((a | b) & separate).count_ones() == 2)
    }

    fn types_are_apart(&self, a: MdSet, b: MdSet) -> bool {
        let tag = |tags| self.ctx.attachment(tags, MdKind::Tbaa);
        self.trusts_types
            && a != b
            && tag(a)
                .zip(tag(b))
                .is_some_and(|(a, b)| a != b && tags::types_are_apart(self.ctx, a, b))
    }

    fn scopes_are_apart(&self, a: MdSet, b: MdSet) -> bool {
        (tags::scopes_exclude(self.ctx, a, b) || tags::scopes_exclude(self.ctx, b, a)) && self.trusts_scopes()
    }

    /// Whether two different underlying objects share no byte.
    fn objects_are_apart(&self, a: Value, extent_a: Extent, b: Value, extent_b: Extent) -> bool {
        let (ctx, func) = (self.ctx, self.func);
        let (origin_a, origin_b) = (Origin::of(ctx, func, a), Origin::of(ctx, func, b));

        if origin_a != Origin::Merge && origin_b != Origin::Merge {
            return self.excludes(a, origin_a, origin_b, extent_b) || self.excludes(b, origin_b, origin_a, extent_a);
        }
        let Some(all_a) = sources(ctx, func, a) else {
            return false;
        };
        let Some(all_b) = sources(ctx, func, b) else {
            return false;
        };
        all_a.iter().all(|&a| {
            all_b
                .iter()
                .all(|&b| a != b && self.objects_are_apart(a, extent_a, b, extent_b))
        })
    }

    /// Whether an access of `extent` through another pointer, of origin `other`, must miss `object`.
    fn excludes(&self, object: Value, origin: Origin, other: Origin, extent: Extent) -> bool {
        if !origin.is_identified() {
            return false;
        }
        let is_too_small = || {
            object_size(self.ctx, self.func, object)
                .zip(extent.bytes())
                .is_some_and(|(n, m)| n < m)
        };
        let is_unshared = || {
            let variable = object
                .as_global()
                .and_then(|global| self.ctx.symbol(global).as_variable());
            variable.is_some_and(|variable| self.ctx.attrs(variable.attrs).pair(ADDRESS_NOT_TAKEN).is_some())
        };
        other.is_identified()
            || matches!(other, Origin::Argument | Origin::Escaped) && is_unshared()
            || origin.is_local() && (other == Origin::Argument || other == Origin::Escaped && self.stays_here(object))
            || is_too_small()
    }

    /// Compares two locations in one object.
    fn compare_addresses(&self, a: Location, b: Location) -> Alias {
        if a.extent == Extent::Anywhere || b.extent == Extent::Anywhere {
            return Alias::May;
        }
        let (first, second) = (
            Address::of(self.ctx, self.func, a.pointer),
            Address::of(self.ctx, self.func, b.pointer),
        );
        if first.base != second.base || !self.is_steady(first.base) {
            return Alias::May;
        }
        // A variable that changes between the two sides does not cancel.
        let changing = first
            .terms
            .iter()
            .chain(&second.terms)
            .filter(|term| !self.is_steady(term.value));
        let period = changing.fold(0, |period, term| gcd(period, term.scale.unsigned_abs()));
        let difference = second.minus(&first);
        let period = difference
            .terms
            .iter()
            .fold(period, |period, term| gcd(period, term.scale.unsigned_abs()));
        if period == 0 {
            return compare_ranges(a.extent, difference.offset, b.extent);
        }
        // The distance is the offset plus a multiple of the period. Wrapping keeps only its power of two.
        let period = if difference.is_exact {
            period
        } else {
            1 << period.trailing_zeros()
        };
        let phase = i128::from(difference.offset).rem_euclid(period.into()) as u64;
        match (a.extent, b.extent) {
            (Extent::Bytes(a), Extent::Bytes(b)) if phase >= a && period - phase >= b => Alias::No,
            _ => Alias::May,
        }
    }

    /// What a call can do through each of its pointer arguments.
    fn argument_accesses<'c>(
        &'c self,
        inst: Inst,
        call: &'c Call<'c>,
    ) -> impl Iterator<Item = (Location, ModRef)> + 'c {
        let allowed = call.memory().get(MemoryKind::Argument);
        call.args.iter().enumerate().filter_map(move |(position, &pointer)| {
            let is_pointer = self.ctx.scalar_type(self.func.type_of(self.ctx, pointer)).is_ptr();
            let effect = if is_pointer {
                allowed & call.param_access(position)
            } else {
                ModRef::empty()
            };
            let tags = self.func.metadata(inst);
            (!effect.is_empty()).then(|| {
                (
                    Location {
                        pointer,
                        extent: argument_extent(self.ctx, call, position),
                        tags,
                    },
                    effect,
                )
            })
        })
    }

    /// An allocation gives its bytes their first contents. In a loop it may also read what it gave the last time.
    fn allocation_mod_ref(&self, inst: Inst, call: &Call<'_>, location: Location) -> ModRef {
        let is_result = || underlying_object(self.ctx, self.func, location.pointer) == inst.into();
        if self.func.ty(inst).is_ptr() && call.ret_has(Attr::NoAlias) && is_result() {
            ModRef::WRITE
        } else {
            ModRef::empty()
        }
    }

    fn call_mod_ref(&self, inst: Inst, call: &Call<'_>, location: Location) -> ModRef {
        let (ctx, func) = (self.ctx, self.func);
        let overall = call.memory().with(MemoryKind::Inaccessible, ModRef::empty()).overall();
        if overall.is_empty() {
            return overall;
        }
        let object = underlying_object(ctx, func, location.pointer);
        let origin = Origin::of(ctx, func, object);
        // These reach locals without being handed them: by ending their life, by running the code after the call
        // twice, by handing the frame to other code, or by waiting for other threads that share an argument.
        let reaches_locals = matches!(call.intrinsic, Some(Intrinsic::StackRestore))
            || call.has(Attr::ReturnsTwice)
            || call.is_suspension()
            || origin == Origin::ExclusiveArgument && call.has(Attr::Convergent);
        if reaches_locals {
            return overall;
        }
        if self.scopes_are_apart(func.metadata(inst), location.tags) {
            return ModRef::empty();
        }
        let is_tail = matches!(func.op(inst), Op::Call(_, TailKind::Tail | TailKind::MustTail));
        let mut result = beyond_arguments(call);
        if !result.is_empty() && origin.is_local() && (is_tail && origin == Origin::Slot || self.stays_here(object)) {
            result = ModRef::empty();
        }
        if result == overall {
            return result;
        }
        for (argument, effect) in self.argument_accesses(inst, call) {
            if !result.contains(effect) && self.alias(argument, location) != Alias::No {
                result |= effect;
            }
        }
        result
    }
}

/// What a call may do to memory that the caller can see, other than through its arguments.
fn beyond_arguments(call: &Call<'_>) -> ModRef {
    call.memory()
        .with(MemoryKind::Argument, ModRef::empty())
        .with(MemoryKind::Inaccessible, ModRef::empty())
        .overall()
}

/// Compares a range at 0 with one that starts at `distance`.
fn compare_ranges(first: Extent, distance: i64, second: Extent) -> Alias {
    let (lower, upper) = if distance < 0 { (second, first) } else { (first, second) };
    match (lower, upper) {
        (Extent::Anywhere, _) | (_, Extent::Anywhere) | (Extent::After, _) => Alias::May,
        (Extent::Bytes(size), _) if size <= distance.unsigned_abs() => Alias::No,
        (_, Extent::After) => Alias::May,
        _ if distance == 0 && first == second => Alias::Must,
        _ => Alias::Partial,
    }
}

fn gcd(mut a: u64, mut b: u64) -> u64 {
    while b != 0 {
        (a, b) = (b, a % b);
    }
    a
}
