//! Places in the source program, read from debug information.

use std::borrow::Cow;

use crate::ir::{Context, Global, Md, MdKind, MdOperand};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct SourcePlace {
    /// A `DIFile`.
    pub file: Md,
    pub line: u32,
    pub column: u32,
}

impl SourcePlace {
    pub fn file_name(self, ctx: &Context) -> Cow<'_, str> {
        text_field(ctx, self.file, "filename")
    }

    pub fn directory(self, ctx: &Context) -> Cow<'_, str> {
        text_field(ctx, self.file, "directory")
    }
}

/// The place that a `DILocation` names.
pub(super) fn located_at(ctx: &Context, location: Md) -> Option<SourcePlace> {
    let scope = ctx.md(location).field(ctx, "scope").as_node()?;
    Some(SourcePlace {
        file: ctx.md(scope).field(ctx, "file").as_node()?,
        line: number_field(ctx, location, "line"),
        column: number_field(ctx, location, "column"),
    })
}

/// Where a function or a variable is declared.
pub(super) fn declared_at(ctx: &Context, global: Global) -> Option<SourcePlace> {
    let attached = ctx.attachment(ctx.symbol(global).metadata, MdKind::Dbg)?;
    let described = ctx.md(attached).field(ctx, "var").as_node().unwrap_or(attached);
    Some(SourcePlace {
        file: ctx.md(described).field(ctx, "file").as_node()?,
        line: number_field(ctx, described, "line"),
        column: 0,
    })
}

/// What the source calls a function; empty where that is unknown.
pub(super) fn source_name(ctx: &Context, function: Global) -> Cow<'_, str> {
    match ctx.attachment(ctx.symbol(function).metadata, MdKind::Dbg) {
        Some(subprogram) => text_field(ctx, subprogram, "name"),
        None => Cow::Borrowed(""),
    }
}

fn number_field(ctx: &Context, node: Md, name: &str) -> u32 {
    match ctx.md(node).field(ctx, name) {
        MdOperand::Number(number) => number,
        _ => 0,
    }
}

fn text_field<'c>(ctx: &'c Context, node: Md, name: &str) -> Cow<'c, str> {
    match ctx.md(node).field(ctx, name) {
        MdOperand::String(text) => ctx.text(text),
        _ => Cow::Borrowed(""),
    }
}
