//! Attributes and calling conventions.

use rustc_hash::FxHashMap;

use super::{Outcome, require, since};
use crate::ir::{AttrSet, Attribute, Context, MemoryEffects, MemoryKind, ModRef, Signature};

/// Attributes that only promise or hint, and so can be dropped.
#[rustfmt::skip]
const PROMISES: &[(u32, &[&str])] = &[
    (16, &["skipprofile"]),
    (17, &["nofpclass"]),
    (18, &["dead_on_unwind", "writable", "optdebug", "coro_only_destroy_when_complete"]),
    (19, &["range", "initializes"]),
    (20, &["noext", "nodivergencesource", "coro_elide_safe"]),
    (21, &["captures", "dead_on_return"]),
    (22, &["nocreateundeforpoison", "nooutline"]),
];

/// Attributes that ask for code.
#[rustfmt::skip]
const ORDERS: &[(u32, &[&str])] = &[
    (19, &["hybrid_patchable", "sanitize_numerical_stability"]),
    (20, &["sanitize_realtime", "sanitize_realtime_blocking", "sanitize_type"]),
    (22, &["sanitize_alloc_token"]),
];

#[rustfmt::skip]
const CONVENTIONS: &[(u32, &[&str])] = &[
    (16, &["aarch64_sme_preservemost_from_x0", "aarch64_sme_preservemost_from_x2"]),
    (17, &["amdgpu_cs_chain", "amdgpu_cs_chain_preserve"]),
    (18, &["m68k_rtdcc", "graalcc"]),
    (19, &["preserve_nonecc", "riscv_vector_cc", "aarch64_sme_preservemost_from_x1"]),
    (21, &["riscv_vls_cc"]),
    (22, &["amdgpu_gfx_whole_wave", "cheriot_compartmentcallcc", "cheriot_compartmentcalleecc", "cheriot_librarycallcc"]),
];

fn keyword(text: &str) -> &str {
    text.split(['(', '=']).next().unwrap_or(text)
}

/// Rewrites each signature once.
pub(super) struct Signatures {
    version: u32,
    done: FxHashMap<Signature, Signature>,
}

impl Signatures {
    pub fn new(version: u32) -> Self {
        Self {
            version,
            done: FxHashMap::default(),
        }
    }

    pub fn rewrite(&mut self, ctx: &Context, signature: Signature) -> Outcome<Signature> {
        if let Some(&done) = self.done.get(&signature) {
            return Ok(done);
        }
        let mut data = ctx.signature(signature).clone();
        let convention = ctx.text(data.convention);
        let needed = since(CONVENTIONS, keyword(&convention));
        require(self.version, needed, || format!("the convention `{convention}`"))?;
        for set in data
            .param_attrs
            .iter_mut()
            .chain([&mut data.attrs, &mut data.ret_attrs])
        {
            *set = rewrite_set(ctx, self.version, *set)?;
        }
        let rewritten = ctx.intern_signature(data);
        self.done.insert(signature, rewritten);
        Ok(rewritten)
    }
}

fn rewrite_set(ctx: &Context, version: u32, set: AttrSet) -> Outcome<AttrSet> {
    let mut kept = Vec::new();
    for attribute in ctx.attrs(set).list() {
        let name = match attribute {
            Attribute::Flag(flag) => flag.keyword(),
            Attribute::Other(text) => keyword(text),
            Attribute::Range(..) => "range",
            _ => "",
        };
        require(version, since(ORDERS, name), || format!("the attribute `{name}`"))?;
        if version < since(PROMISES, name) {
            continue;
        }
        match attribute {
            Attribute::NoCapture if version < 21 => kept.push(Attribute::Other("nocapture".into())),
            Attribute::Memory(effects) if version < 16 => kept.extend(memory_words(*effects)),
            Attribute::Memory(effects) => kept.push(Attribute::Memory(merge_newer_kinds(version, *effects))),
            Attribute::Pair(key, value) => {
                kept.push(Attribute::Pair(key.clone(), pair_value(version, key, value).into()))
            }
            _ => kept.push(attribute.clone()),
        }
    }
    Ok(ctx.attr_set(kept))
}

fn pair_value<'a>(version: u32, key: &str, value: &'a str) -> &'a str {
    match (key, value) {
        ("frame-pointer", "reserved") if version < 19 => "all",
        ("frame-pointer", "non-leaf-no-reserve") => "non-leaf",
        _ => value,
    }
}

/// Counts each newer kind of memory as part of the kind that it was split from.
fn merge_newer_kinds(version: u32, effects: MemoryEffects) -> MemoryEffects {
    use MemoryKind::*;
    let hidden = effects.get(Inaccessible) | effects.get(Target0) | effects.get(Target1);
    let errno = effects.get(Errno);
    let other = if version < 21 {
        effects.get(Other) | errno
    } else {
        effects.get(Other)
    };
    // A kind that has the default access is not spelt.
    MemoryEffects::everywhere(other)
        .with(Argument, effects.get(Argument))
        .with(Inaccessible, hidden)
        .with(Errno, if version < 21 { other } else { errno })
}

/// The attributes that came before `memory(..)`: one for how memory is accessed, and one for where.
fn memory_words(effects: MemoryEffects) -> impl Iterator<Item = Attribute> {
    let how = match effects.overall() {
        ModRef::READ => Some("readonly"),
        ModRef::WRITE => Some("writeonly"),
        access if access.is_empty() => Some("readnone"),
        _ => None,
    };
    let effects = merge_newer_kinds(15, effects);
    let touches = |kind| !effects.get(kind).is_empty();
    let place = match [MemoryKind::Argument, MemoryKind::Inaccessible, MemoryKind::Other].map(touches) {
        [true, false, false] => Some("argmemonly"),
        [false, true, false] => Some("inaccessiblememonly"),
        [true, true, false] => Some("inaccessiblemem_or_argmemonly"),
        _ => None,
    };
    how.into_iter().chain(place).map(|word| Attribute::Other(word.into()))
}
