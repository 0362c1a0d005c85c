//! Module flags. Each is `!{i32 behaviour, !"name", value}`, and its behaviour says how two of one name merge.

use indexmap::IndexMap;
use rustc_hash::FxHashSet;

use super::error::{LinkError, LinkErrorKind};
use super::resolve::same_constant;
use crate::ir::{Context, Md, MdOperand, Module};

pub(super) const FLAGS: &str = "llvm.module.flags";

#[derive(Clone, Copy, Debug, PartialEq)]
enum Behaviour {
    Error,
    Warning,
    Require,
    Override,
    Append,
    AppendUnique,
    Max,
    Min,
}

/// A change to the destination's flags. `at` is a position in its list, and `flag` is a node of the source.
pub(super) enum FlagEdit {
    Add {
        flag: Md,
    },
    /// Adds a flag with the value 0.
    AddCleared {
        flag: Md,
    },
    /// Takes the source's value, and its behaviour too where `with_behaviour`.
    Replace {
        at: usize,
        flag: Md,
        with_behaviour: bool,
    },
    Append {
        at: usize,
        flag: Md,
        unique: bool,
    },
    /// Sets the value to 0.
    Clear {
        at: usize,
    },
}

#[derive(Clone, Copy)]
struct Flag<'a> {
    ctx: &'a Context,
    node: Md,
    at: usize,
    behaviour: Behaviour,
    name: &'a [u8],
    value: MdOperand,
}

impl<'a> Flag<'a> {
    fn read(ctx: &'a Context, at: usize, node: Md) -> Option<Self> {
        use Behaviour::*;
        let contents = ctx.md(node);
        let code = ctx.as_u64(contents.operand(0).as_value()?)?.checked_sub(1)?;
        let behaviour = *[Error, Warning, Require, Override, Append, AppendUnique, Max, Min].get(code as usize)?;
        let MdOperand::String(name) = contents.operand(1) else {
            return None;
        };
        Some(Self {
            ctx,
            node,
            at,
            behaviour,
            name: ctx.bytes(name),
            value: contents.operand(2),
        })
    }

    fn all(module: &'a Module) -> impl Iterator<Item = Self> {
        let nodes = module.named_nodes(FLAGS).iter().enumerate();
        nodes.filter_map(|(at, &node)| Self::read(&module.ctx, at, node))
    }

    fn number(self) -> Option<u64> {
        self.ctx.as_u64(self.value.as_value()?)
    }

    fn describe(self) -> String {
        let value = match (self.number(), self.value) {
            (Some(number), _) => number.to_string(),
            (_, MdOperand::String(text)) => format!("\"{}\"", self.ctx.text(text)),
            _ => "a node".to_owned(),
        };
        format!("{value} (behaviour {:?})", self.behaviour)
    }

    fn has_value_of(self, other: Flag<'_>) -> bool {
        same_operand(self.ctx, self.value, other.ctx, other.value)
    }
}

fn conflict(name: &[u8], old: impl ToString, new: impl ToString) -> LinkError {
    let subject = format!("the module flag \"{}\"", String::from_utf8_lossy(name));
    LinkError::new(LinkErrorKind::Flag, subject, old, new)
}

pub(super) fn plan(destination: &Module, source: &Module) -> Result<Vec<FlagEdit>, LinkError> {
    let is_requirement = |flag: &Flag<'_>| flag.behaviour == Behaviour::Require;
    let (old_requirements, old_flags): (Vec<_>, Vec<_>) = Flag::all(destination).partition(is_requirement);
    let (new_requirements, new_flags): (Vec<_>, Vec<_>) = Flag::all(source).partition(is_requirement);
    // `Min` counts a missing flag as 0, but not in a module that has no flags at all.
    let both_have_flags = !old_flags.is_empty() && !new_flags.is_empty();
    let is_cleared = |flag: &Flag<'_>| both_have_flags && flag.behaviour == Behaviour::Min;

    let mut edits = Vec::new();
    let mut merged: IndexMap<&[u8], Flag<'_>> = old_flags.iter().map(|&flag| (flag.name, flag)).collect();
    for old in old_flags.iter().filter(|flag| is_cleared(flag)) {
        if !new_flags.iter().any(|new| new.name == old.name) {
            edits.push(FlagEdit::Clear { at: old.at });
        }
    }
    for new in new_flags.iter().copied() {
        let edit = match old_flags.iter().find(|old| old.name == new.name) {
            Some(&old) => merge(old, new)?,
            None if is_cleared(&new) => Some(FlagEdit::AddCleared { flag: new.node }),
            None => Some(FlagEdit::Add { flag: new.node }),
        };
        if matches!(edit, Some(FlagEdit::Add { .. } | FlagEdit::Replace { .. })) {
            merged.insert(new.name, new);
        }
        edits.extend(edit);
    }
    for &new in &new_requirements {
        if !old_requirements.iter().any(|old| old.has_value_of(new)) {
            edits.push(FlagEdit::Add { flag: new.node });
        }
    }
    for &requirement in &old_requirements {
        if let Some((name, found)) = unmet(requirement, &merged) {
            return Err(conflict(name, "required to have one value", found));
        }
    }
    for &requirement in &new_requirements {
        if let Some((name, found)) = unmet(requirement, &merged) {
            return Err(conflict(name, found, "required to have another value"));
        }
    }
    Ok(edits)
}

fn merge(old: Flag<'_>, new: Flag<'_>) -> Result<Option<FlagEdit>, LinkError> {
    use Behaviour::*;
    let at = old.at;
    let flag = new.node;
    let replace_if = |wanted: bool, with_behaviour| {
        wanted.then_some(FlagEdit::Replace {
            at,
            flag,
            with_behaviour,
        })
    };
    Ok(match (old.behaviour, new.behaviour) {
        (Error, Error) | (Override, Override) if !old.has_value_of(new) => {
            return Err(conflict(new.name, old.describe(), new.describe()));
        }
        (Error, Error) | (Warning, Warning) | (Override, _) => None,
        (_, Override) => replace_if(true, true),
        (Max, Max | Warning) => replace_if(new.number() > old.number(), false),
        (Min, Min | Warning) => replace_if(new.number() < old.number(), false),
        (Warning, Max) => replace_if(new.number() >= old.number(), true),
        (Warning, Min) => replace_if(new.number() <= old.number(), true),
        (Append, Append) => Some(FlagEdit::Append {
            at,
            flag,
            unique: false,
        }),
        (AppendUnique, AppendUnique) => Some(FlagEdit::Append { at, flag, unique: true }),
        _ => return Err(conflict(new.name, old.describe(), new.describe())),
    })
}

/// For a requirement `!{!"name", value}` that the merged flags break: that name, and what the flag is instead.
fn unmet<'a>(requirement: Flag<'a>, merged: &IndexMap<&[u8], Flag<'_>>) -> Option<(&'a [u8], String)> {
    let ctx = requirement.ctx;
    let pair = ctx.md(requirement.value.as_node()?);
    let MdOperand::String(name) = pair.operand(0) else {
        return None;
    };
    match merged.get(ctx.bytes(name)) {
        Some(flag) if same_operand(ctx, pair.operand(1), flag.ctx, flag.value) => None,
        Some(flag) => Some((ctx.bytes(name), flag.describe())),
        None => Some((ctx.bytes(name), "missing".to_owned())),
    }
}

/// Whether operands of two contexts say the same.
fn same_operand(left_ctx: &Context, left: MdOperand, right_ctx: &Context, right: MdOperand) -> bool {
    let mut pending = vec![(left, right)];
    let mut seen = FxHashSet::default();
    while let Some(pair) = pending.pop() {
        let is_same = match pair {
            (MdOperand::Node(left), MdOperand::Node(right)) => {
                let first = left_ctx.md(left);
                let second = right_ctx.md(right);
                if seen.insert((left, right)) {
                    pending.extend(first.operands().zip(second.operands()));
                }
                first.fields.len() == second.fields.len()
            }
            (MdOperand::Value(left), MdOperand::Value(right)) => same_constant(left_ctx, left, right_ctx, right),
            (MdOperand::String(left), MdOperand::String(right)) | (MdOperand::Text(left), MdOperand::Text(right)) => {
                left_ctx.bytes(left) == right_ctx.bytes(right)
            }
            (left, right) => left == right,
        };
        if !is_same {
            return false;
        }
    }
    true
}
