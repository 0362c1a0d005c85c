//! Whether a callee's code means the same in a caller, and what the caller's symbol must then say.

use super::refusal::Refusal;
use super::summary::Summary;
use crate::analysis::Analyses;
use crate::ir::{Attr, AttrSet, Attribute, Attributes, Context, Function, Global, Value};
use crate::target::Target;

/// The stems of the attributes that change how all of a function is compiled, so that caller and callee must agree.
const MUST_MATCH: [&str; 15] = [
    "sanitize_",
    "disable_sanitizer_instrumentation",
    "safestack",
    "shadowcallstack",
    "noprofile",
    "use-sample-profile",
    "denormal-fp-math",
    "use-soft-float",
    "sign-return-address",
    "branch-target-enforcement",
    "branch-protection-pauth-lr",
    "guarded-control-stack",
    "ptrauth-",
    "aarch64_",
    "target-abi",
];
/// Attributes that the callee's code needs, and that do the caller's no harm.
const INHERITED: [&str; 3] = ["probe-stack", "no-jump-tables", "speculative_load_hardening"];
/// The levels of stack protection, weakest first.
const PROTECTORS: [&str; 3] = ["ssp", "sspstrong", "sspreq"];
const PROBE_SIZE: &str = "stack-probe-size";
const VECTOR_WIDTH: &str = "min-legal-vector-width";
const DIFFERS: &str = "the two functions differ in";

/// The name of an attribute that has no variant of its own; empty for the others.
fn key(attribute: &Attribute) -> &str {
    match attribute {
        Attribute::Other(text) | Attribute::Pair(text, _) => text,
        _ => "",
    }
}

/// The attributes that have a [`key`]. They sort last.
fn options(attrs: &Attributes) -> &[Attribute] {
    let list = attrs.list();
    &list[list.iter().take_while(|attribute| key(attribute).is_empty()).count()..]
}

/// What the bodies inlined so far need of their caller's symbol.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Demands {
    attrs: AttrSet,
    personality: Option<Value>,
}

impl Demands {
    /// What a function has now.
    pub fn of(ctx: &Context, function: Global) -> Self {
        Self {
            attrs: ctx.signature(ctx.function_signature(function)).attrs,
            personality: ctx.symbol(function).as_function().and_then(|decl| decl.personality),
        }
    }

    pub fn apply(self, ctx: &mut Context, function: Global) {
        let signature = ctx.edit_signature(ctx.function_signature(function), |data| data.attrs = self.attrs);
        if let Some(decl) = ctx.symbol_mut(function).as_function_mut() {
            decl.signature = signature;
            decl.personality = self.personality;
        }
    }

    /// The demands once `callee` is inlined too, or why it cannot be.
    ///
    /// A call that `insists` is the programmer's word that the callee's code suits the caller's options.
    pub fn with<'a>(
        self,
        cx: &Analyses<'a>,
        caller: Global,
        callee: &Function,
        summary: &Summary,
        insists: bool,
    ) -> Result<Self, Refusal<'a>> {
        let ctx = cx.ctx;
        let needed = Self::of(ctx, callee.global());
        let collector = |function| ctx.symbol(function).as_function().and_then(|decl| decl.gc);
        if collector(callee.global()).is_some() && collector(callee.global()) != collector(caller) {
            return Err(Refusal::naming(DIFFERS, "gc"));
        }
        let personality = match (self.personality, needed.personality) {
            (ours, _) if !summary.needs_personality => ours,
            (Some(ours), Some(theirs)) if ours != theirs => return Err(Refusal::naming(DIFFERS, "personality")),
            (ours, theirs) => ours.or(theirs),
        };
        let mut attrs = self.attrs;
        if needed.attrs != attrs {
            let ours = ctx.attrs(attrs);
            let theirs = ctx.attrs(needed.attrs);
            if ours.has(Attr::StrictFp) != theirs.has(Attr::StrictFp) && depends_on_float_state(ctx, callee) {
                return Err(Refusal::naming(DIFFERS, "strictfp"));
            }
            if !insists && theirs.has(Attr::NullPointerIsValid) && !ours.has(Attr::NullPointerIsValid) {
                return Err(Refusal::naming(DIFFERS, "null_pointer_is_valid"));
            }
            if options(ours) != options(theirs) {
                if !insists {
                    check_options(ours, theirs)?;
                    check_processor(cx.target, ours, theirs, summary)?;
                }
                attrs = merge_options(ctx, attrs, theirs);
            }
            attrs = merge_flags(ctx, attrs, theirs);
        }
        Ok(Self { attrs, personality })
    }
}

/// Whether any instruction would have to be written otherwise with `strictfp` than without.
fn depends_on_float_state(ctx: &Context, func: &Function) -> bool {
    let is_float = |value: Value| ctx.scalar_type(func.type_of(ctx, value)).is_float();
    func.insts_unordered().any(|inst| match func.call(ctx, inst) {
        Some(call) if call.intrinsic.is_none() => true,
        _ => is_float(inst.into()) || func.operands(inst).iter().copied().any(is_float),
    })
}

fn check_options<'a>(ours: &'a Attributes, theirs: &'a Attributes) -> Result<(), Refusal<'a>> {
    let must_match = |attribute: &Attribute| MUST_MATCH.iter().any(|stem| key(attribute).starts_with(stem));
    for attribute in options(theirs) {
        let is_needed = must_match(attribute) || key(attribute).starts_with("no-builtin");
        if is_needed && !options(ours).contains(attribute) {
            return Err(Refusal::naming(DIFFERS, key(attribute)));
        }
    }
    for attribute in options(ours) {
        if must_match(attribute) && !options(theirs).contains(attribute) {
            return Err(Refusal::naming(DIFFERS, key(attribute)));
        }
    }
    Ok(())
}

/// The processor that a function is compiled for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Processor<'a> {
    /// Empty where the function names none, and so runs on any.
    name: &'a str,
    /// What it asks for or rules out beyond that, as in `+avx,-sse4a`.
    features: &'a str,
}

impl<'a> Processor<'a> {
    pub fn of(attrs: &'a Attributes) -> Self {
        Self {
            name: attrs.pair("target-cpu").unwrap_or_default(),
            features: attrs.pair("target-features").unwrap_or_default(),
        }
    }

    fn features(self) -> impl Iterator<Item = &'a str> {
        self.features.split(',').filter(|feature| !feature.is_empty())
    }

    fn names(self, feature: &str) -> bool {
        self.features().any(|other| other == feature)
    }

    /// Whether it has a feature such as `+avx`, or lacks one such as `-avx`.
    fn satisfies(self, target: &dyn Target, feature: &str) -> bool {
        if self.names(feature) {
            return true;
        }
        match feature.strip_prefix('-') {
            Some(name) => {
                let present = format!("+{name}");
                !self.names(&present) && !target.implies_feature(self.name, &present)
            }
            None => target.implies_feature(self.name, feature),
        }
    }

    /// What `other` asks for and this does not give: the attribute for the processor, or one feature.
    fn first_lack(self, target: &dyn Target, other: Self) -> Option<&'a str> {
        if !other.name.is_empty() && other.name != self.name && !target.includes_processor(self.name, other.name) {
            return Some("target-cpu");
        }
        let unmet = other.features().find(|feature| !self.satisfies(target, feature));
        let mut withheld = self.features().filter(|feature| feature.starts_with('-'));
        unmet.or_else(|| withheld.find(|feature| !other.satisfies(target, feature)))
    }
}

fn check_processor<'a>(
    target: &dyn Target,
    ours: &'a Attributes,
    theirs: &'a Attributes,
    summary: &Summary,
) -> Result<(), Refusal<'a>> {
    let ours = Processor::of(ours);
    let theirs = Processor::of(theirs);
    if ours == theirs {
        return Ok(());
    }
    let mut lack = ours.first_lack(target, theirs);
    // More features would change how the callee's own calls pass vectors.
    if lack.is_none() && summary.passes_vectors {
        lack = theirs.first_lack(target, ours);
    }
    match lack {
        None => Ok(()),
        Some("target-cpu") => Err(Refusal::naming(DIFFERS, "target-cpu")),
        Some(feature) => Err(Refusal::naming(
            "the `target-features` of the two functions differ in",
            feature,
        )),
    }
}

fn merge_flags(ctx: &Context, mut set: AttrSet, theirs: &Attributes) -> AttrSet {
    let ours = ctx.attrs(set);
    for flag in [Attr::NoImplicitFloat, Attr::NullPointerIsValid] {
        if theirs.has(flag) && !ours.has(flag) {
            set = ctx.attrs_with(set, [flag.into()]);
        }
    }
    if ours.has(Attr::MustProgress) && !theirs.has(Attr::MustProgress) && !theirs.has(Attr::WillReturn) {
        set = ctx.attrs_retaining(set, |attribute| *attribute != Attr::MustProgress.into());
    }
    set
}

fn merge_options(ctx: &Context, set: AttrSet, theirs: &Attributes) -> AttrSet {
    let ours = ctx.attrs(set);
    let protector = |attrs: &Attributes| PROTECTORS.iter().rposition(|name| attrs.other(name).is_some());
    let number = |attrs: &Attributes, name| attrs.pair(name).and_then(|text| text.parse::<u64>().ok());
    // A function with no protector may be the one that sets the guard value, and would fail its own check.
    let needs_protector = protector(ours).is_some() && protector(theirs) > protector(ours);

    let is_outdated = |attribute: &Attribute| match key(attribute) {
        VECTOR_WIDTH => theirs.pair(VECTOR_WIDTH).is_none(),
        name if PROTECTORS.contains(&name) => needs_protector,
        name if name.ends_with("-fp-math") || name.ends_with("-fpmad") => {
            ours.pair(name) == Some("true") && theirs.pair(name) != Some("true")
        }
        _ => false,
    };
    let is_needed = |attribute: &&Attribute| match key(attribute) {
        VECTOR_WIDTH => number(ours, VECTOR_WIDTH).is_some_and(|own| number(theirs, VECTOR_WIDTH) > Some(own)),
        PROBE_SIZE => number(ours, PROBE_SIZE).is_none_or(|own| number(theirs, PROBE_SIZE) < Some(own)),
        name if PROTECTORS.contains(&name) => needs_protector,
        name => INHERITED.contains(&name) && options(ours).iter().all(|known| key(known) != name),
    };
    let kept = ctx.attrs_retaining(set, |attribute| !is_outdated(attribute));
    let added: Vec<Attribute> = options(theirs).iter().filter(is_needed).cloned().collect();
    if added.is_empty() {
        kept
    } else {
        ctx.attrs_with(kept, added)
    }
}
