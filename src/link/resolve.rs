//! Which side's definition counts, for one symbol or one comdat.

use super::error::{LinkError, LinkErrorKind};
use super::source::aliased_object;
use crate::ir::{ComdatKind, Constant, Context, Linkage, Module, Symbol, TypeData, Value};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Side {
    Destination,
    Source,
}

/// A symbol, and the context that gives its handles their meaning.
#[derive(Clone, Copy)]
pub(super) struct Candidate<'a> {
    pub ctx: &'a Context,
    pub symbol: &'a Symbol,
}

impl Candidate<'_> {
    /// How firmly it claims its name. The firmer claim wins.
    fn strength(self) -> Strength {
        if !self.symbol.is_definition() {
            return Strength::Declaration;
        }
        match self.symbol.linkage {
            Linkage::AvailableExternally => Strength::AvailableExternally,
            Linkage::LinkOnce | Linkage::LinkOnceOdr => Strength::LinkOnce,
            Linkage::Weak | Linkage::WeakOdr => Strength::Weak,
            Linkage::Common => Strength::Common,
            _ => Strength::Strong,
        }
    }

    fn size(self) -> Option<u64> {
        self.ctx.alloc_size(self.symbol.as_variable()?.ty)
    }

    fn describe_size(self) -> String {
        match self.size() {
            Some(size) => format!("keyed on {size} bytes"),
            None => "keyed on no variable".to_owned(),
        }
    }
}

#[derive(PartialEq, PartialOrd)]
enum Strength {
    Declaration,
    AvailableExternally,
    LinkOnce,
    Weak,
    Common,
    Strong,
}

/// The side whose symbol stands for both.
pub(super) fn choose_symbol(old: Candidate<'_>, new: Candidate<'_>) -> Result<Side, LinkError> {
    let source_wins = match (old.strength(), new.strength()) {
        (Strength::Strong, Strength::Strong) => {
            let subject = format!("@{}", new.symbol.name());
            return Err(LinkError::new(
                LinkErrorKind::Redefinition,
                subject,
                "defined",
                "defined",
            ));
        }
        (Strength::Common, Strength::Common) => new.size() > old.size(),
        (Strength::Declaration, Strength::Declaration) => old.symbol.linkage == Linkage::ExternWeak,
        (old, new) => new > old,
    };
    Ok(if source_wins { Side::Source } else { Side::Destination })
}

/// The rule for two comdats of one name.
pub(super) fn merge_comdat_kinds(name: &str, old: ComdatKind, new: ComdatKind) -> Result<ComdatKind, LinkError> {
    match (old, new) {
        _ if old == new => Ok(old),
        (ComdatKind::Any, ComdatKind::Largest) | (ComdatKind::Largest, ComdatKind::Any) => Ok(ComdatKind::Largest),
        _ => Err(comdat_error(name, format!("`{old}`"), format!("`{new}`"))),
    }
}

/// The side whose members of a comdat are kept; none where both sides' are.
pub(super) fn choose_comdat(
    destination: &Module,
    source: &Module,
    name: &str,
    kind: ComdatKind,
) -> Result<Option<Side>, LinkError> {
    match kind {
        ComdatKind::Any => return Ok(Some(Side::Destination)),
        ComdatKind::NoDeduplicate => return Ok(None),
        ComdatKind::Largest | ComdatKind::SameSize | ComdatKind::ExactMatch => {}
    }
    let (old, new) = match (comdat_key(destination, name), comdat_key(source, name)) {
        (Some(old), Some(new)) => (old, new),
        (old, new) => {
            let describe =
                |key: Option<Candidate<'_>>| key.map_or("keyed on no variable".to_owned(), Candidate::describe_size);
            return Err(comdat_error(
                name,
                format!("`{kind}` and {}", describe(old)),
                describe(new),
            ));
        }
    };
    if kind == ComdatKind::Largest {
        return Ok(Some(if new.size() > old.size() {
            Side::Source
        } else {
            Side::Destination
        }));
    }
    if old.size() != new.size() {
        return Err(comdat_error(
            name,
            format!("`{kind}` and {}", old.describe_size()),
            new.describe_size(),
        ));
    }
    let mut contents = old.symbol.operands().zip(new.symbol.operands());
    if kind == ComdatKind::ExactMatch && !contents.all(|(left, right)| same_constant(old.ctx, left, new.ctx, right)) {
        return Err(comdat_error(name, "`exactmatch` with one value", "another"));
    }
    Ok(Some(Side::Destination))
}

/// The variable whose size and contents decide between comdats.
fn comdat_key<'m>(module: &'m Module, name: &str) -> Option<Candidate<'m>> {
    let ctx = &module.ctx;
    let symbol = ctx.symbol(aliased_object(ctx, ctx.lookup(name)?)?);
    symbol.as_variable().map(|_| Candidate { ctx, symbol })
}

fn comdat_error(name: &str, old: impl ToString, new: impl ToString) -> LinkError {
    LinkError::new(LinkErrorKind::Comdat, format!("the comdat ${name}"), old, new)
}

/// Checks that two symbols of one name can become one.
pub(super) fn check_compatible(old: Candidate<'_>, new: Candidate<'_>) -> Result<(), LinkError> {
    let differ = |describe: &dyn Fn(Candidate<'_>) -> String| {
        let in_destination = describe(old);
        let in_source = describe(new);
        if in_destination == in_source {
            return Ok(());
        }
        let subject = format!("@{}", new.symbol.name());
        Err(LinkError::new(
            LinkErrorKind::Symbol,
            subject,
            in_destination,
            in_source,
        ))
    };
    if old.symbol.address_space != new.symbol.address_space {
        differ(&|side| format!("in address space {}", side.symbol.address_space))?;
    }
    let appends = [old, new].iter().any(|side| side.symbol.linkage == Linkage::Appending);
    if appends && old.symbol.is_definition() && new.symbol.is_definition() {
        differ(&|side| format!("`{}`", side.symbol.linkage))?;
        differ(&describe_appending)?;
    }
    Ok(())
}

/// All that must be the same in two appending variables.
fn describe_appending(Candidate { ctx, symbol }: Candidate<'_>) -> String {
    let mut text = String::new();
    if let Some(variable) = symbol.as_variable()
        && let TypeData::Array { element, .. } = ctx.type_data(variable.ty)
    {
        text += if variable.constant {
            "a constant array of "
        } else {
            "an array of "
        };
        text += &ctx.type_name(element);
        text += &format!(" ({} bytes each)", ctx.alloc_size(element).unwrap_or(0));
    }
    if let Some(unnamed) = symbol.unnamed_addr {
        text += &format!(" with `{unnamed}`");
    }
    if symbol.visibility != Default::default() {
        text += &format!(" that is `{}`", symbol.visibility);
    }
    if let Some(section) = symbol.section {
        text += &format!(" in the section {}", ctx.text(section));
    }
    text
}

/// Whether constants of two contexts are surely equal. Globals are compared by name.
pub(super) fn same_constant(left_ctx: &Context, left: Value, right_ctx: &Context, right: Value) -> bool {
    let mut pending = vec![(left, right)];
    let mut seen = rustc_hash::FxHashSet::default();
    while let Some((left, right)) = pending.pop() {
        if !seen.insert((left, right)) {
            continue;
        }
        if let (Some(left), Some(right)) = (left.as_global(), right.as_global()) {
            if left_ctx.symbol(left).name() != right_ctx.symbol(right).name() {
                return false;
            }
            continue;
        }
        let (Some(first), Some(second)) = (left_ctx.constant(left), right_ctx.constant(right)) else {
            return false;
        };
        let same_head = match (first, second) {
            (Constant::Int(a), Constant::Int(b)) => a == b,
            (Constant::Float(_, a), Constant::Float(_, b)) => a == b,
            (Constant::Bytes(_, a), Constant::Bytes(_, b)) | (Constant::WideInt(_, a), Constant::WideInt(_, b)) => {
                a == b
            }
            (Constant::Expr { op: a, .. }, Constant::Expr { op: b, .. }) => a == b && a.is_pure(),
            (Constant::Zero(_), Constant::Zero(_))
            | (Constant::Undef(_), Constant::Undef(_))
            | (Constant::Poison(_), Constant::Poison(_))
            | (Constant::Aggregate(..), Constant::Aggregate(..)) => true,
            _ => false,
        };
        let same_size =
            left_ctx.bit_size(left_ctx.constant_type(left)) == right_ctx.bit_size(right_ctx.constant_type(right));
        if !same_head || !same_size || first.operands().len() != second.operands().len() {
            return false;
        }
        pending.extend(first.operands().iter().copied().zip(second.operands().iter().copied()));
    }
    true
}
