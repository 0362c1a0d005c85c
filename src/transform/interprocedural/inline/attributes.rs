//! Whether a callee's code means the same in a caller, and what the caller's symbol must then say.

use super::summary::Summary;
use crate::analysis::Analyses;
use crate::ir::{Attr, AttrSet, Attribute, Attributes, Context, Global, Value};
use crate::target::Target;

/// Attributes that change how all of a function is compiled, so that caller and callee must agree on them.
const MUST_MATCH: [&str; 8] = [
    "sanitize_",
    "safestack",
    "shadowcallstack",
    "target-cpu",
    "denormal-fp-math",
    "sign-return-address",
    "branch-target-enforcement",
    "aarch64_",
];
/// Attributes that the callee's code needs, and that do the caller's no harm.
const INHERITED: [&str; 4] = [
    "probe-stack",
    "stack-probe-size",
    "no-jump-tables",
    "speculative_load_hardening",
];
/// The levels of stack protection, weakest first.
const PROTECTORS: [&str; 3] = ["ssp", "sspstrong", "sspreq"];
const VECTOR_WIDTH: &str = "min-legal-vector-width";

fn key(attribute: &Attribute) -> &str {
    match attribute {
        Attribute::Other(text) | Attribute::Pair(text, _) => text,
        _ => "",
    }
}

/// What the bodies inlined so far need of their caller's symbol.
#[derive(Clone, Copy)]
pub(super) struct Demands {
    attrs: AttrSet,
    personality: Option<Value>,
}

impl Demands {
    /// What a function has now.
    pub fn of(ctx: &Context, function: Global) -> Self {
        let personality = ctx.symbol(function).as_function().and_then(|decl| decl.personality);
        Self {
            attrs: ctx.signature(ctx.function_signature(function)).attrs,
            personality,
        }
    }

    pub fn are_met(self, ctx: &Context, function: Global) -> bool {
        let present = Self::of(ctx, function);
        (present.attrs, present.personality) == (self.attrs, self.personality)
    }

    pub fn apply(self, ctx: &mut Context, function: Global) {
        let signature = ctx.edit_signature(ctx.function_signature(function), |data| data.attrs = self.attrs);
        if let Some(decl) = ctx.symbol_mut(function).as_function_mut() {
            (decl.signature, decl.personality) = (signature, self.personality);
        }
    }

    /// The demands once `callee` is inlined too, or why it cannot be.
    pub fn with(
        self,
        cx: &Analyses<'_>,
        caller: Global,
        callee: Global,
        summary: &Summary,
    ) -> Result<Self, &'static str> {
        let ctx = cx.ctx;
        let needed = Self::of(ctx, callee);
        let collector = |function| ctx.symbol(function).as_function().and_then(|decl| decl.gc);
        if collector(callee).is_some() && collector(callee) != collector(caller) {
            return Err("it has another garbage collector");
        }
        let personality = match (
            self.personality,
            needed.personality.filter(|_| summary.has_landing_pads),
        ) {
            (Some(ours), Some(theirs)) if ours != theirs => return Err("it has another personality"),
            (ours, theirs) => ours.or(theirs),
        };
        if needed.attrs == self.attrs {
            return Ok(Self { personality, ..self });
        }
        let (ours, theirs) = (ctx.attrs(self.attrs), ctx.attrs(needed.attrs));
        // Attributes that no pass decodes are what matters here, and they are nearly always the same.
        let undecoded = |attrs: &'_ Attributes| {
            attrs
                .list()
                .iter()
                .position(|a| !key(a).is_empty())
                .unwrap_or(attrs.list().len())
        };
        let differ = ours.list()[undecoded(ours)..] != theirs.list()[undecoded(theirs)..];
        let lacks = |flag| theirs.has(flag) && !ours.has(flag);
        if lacks(Attr::NullPointerIsValid) || ours.has(Attr::StrictFp) != theirs.has(Attr::StrictFp) {
            return Err("it is compiled under other rules");
        }
        let mut attrs = self.attrs;
        if differ {
            check_options(ours, theirs)?;
            check_features(cx.target, ours, theirs, summary)?;
            attrs = merge_options(ctx, attrs, theirs);
        }
        if lacks(Attr::NoImplicitFloat) {
            attrs = ctx.attrs_with(attrs, [Attr::NoImplicitFloat.into()]);
        }
        if ours.has(Attr::MustProgress) && !theirs.has(Attr::MustProgress) && !theirs.has(Attr::WillReturn) {
            attrs = ctx.attrs_retaining(attrs, |attribute| *attribute != Attr::MustProgress.into());
        }
        Ok(Self { attrs, personality })
    }
}

fn check_options(ours: &Attributes, theirs: &Attributes) -> Result<(), &'static str> {
    let is_binding = |attribute: &&Attribute| MUST_MATCH.iter().any(|stem| key(attribute).starts_with(stem));
    let is_missing =
        |attribute: &Attribute| key(attribute).starts_with("no-builtin") && !ours.list().contains(attribute);
    // A callee that names no processor runs on any.
    let matters = |attribute: &&Attribute| key(attribute) != "target-cpu" || theirs.pair("target-cpu").is_some();
    let [a, b] = [ours, theirs].map(|attrs| attrs.list().iter().filter(is_binding).filter(matters));
    if !a.eq(b) || theirs.list().iter().any(is_missing) {
        return Err("it is compiled under other rules");
    }
    Ok(())
}

/// The features of the processor that a function asks for or rules out, as in `+avx,-sse4a`.
pub(super) fn features(attrs: &Attributes) -> &str {
    attrs.pair("target-features").unwrap_or_default()
}

fn check_features(
    target: &dyn Target,
    ours: &Attributes,
    theirs: &Attributes,
    summary: &Summary,
) -> Result<(), &'static str> {
    let processor = ours.pair("target-cpu").unwrap_or_default();
    let names = |attrs, feature: &str| features(attrs).split(',').any(|other| other == feature);
    let has_all_of = |attrs, other| {
        let mut wanted = features(other).split(',').filter(|feature| !feature.is_empty());
        wanted.all(|feature| names(attrs, feature) || target.implies_feature(processor, feature))
    };
    let withholds = features(ours)
        .split(',')
        .any(|feature| feature.starts_with('-') && !names(theirs, feature));
    // More features would change how the callee's own calls pass vectors.
    let fits = has_all_of(ours, theirs) && !withholds && (!summary.passes_vectors || has_all_of(theirs, ours));
    if fits {
        Ok(())
    } else {
        Err("it needs other target features")
    }
}

fn merge_options(ctx: &Context, set: AttrSet, theirs: &Attributes) -> AttrSet {
    let ours = ctx.attrs(set);
    let protector = |attrs: &Attributes| PROTECTORS.iter().rposition(|name| attrs.other(name).is_some());
    let width = |attrs: &Attributes| attrs.pair(VECTOR_WIDTH).and_then(|bits| bits.parse::<u32>().ok());
    let (needs_protector, needs_width) = (protector(theirs) > protector(ours), width(theirs) > width(ours));
    let is_outdated = |attribute: &Attribute| match attribute {
        Attribute::Pair(name, value)
            if &**value == "true" && (name.ends_with("-fp-math") || name.ends_with("-fpmad")) =>
        {
            theirs.pair(name) != Some("true")
        }
        _ if key(attribute) == VECTOR_WIDTH => width(theirs).is_none(),
        _ => needs_protector && PROTECTORS.contains(&key(attribute)),
    };
    let is_needed = |attribute: &&Attribute| match key(attribute) {
        VECTOR_WIDTH => needs_width && width(ours).is_some(),
        name if PROTECTORS.contains(&name) => needs_protector,
        name => INHERITED.contains(&name) && ours.list().iter().all(|known| key(known) != name),
    };
    let kept = ctx.attrs_retaining(set, |attribute| !is_outdated(attribute));
    let mut added = theirs.list().iter().filter(is_needed).cloned().peekable();
    if added.peek().is_some() {
        ctx.attrs_with(kept, added)
    } else {
        kept
    }
}
