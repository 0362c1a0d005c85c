//! Addresses in a form that can be translated through phis.

use crate::analysis::address::base_and_offset;
use crate::ir::{Block, Context, Cursor, Flags, Function, Inst, Op, Type, Value};

/// A variable number of equal steps from a base.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Index {
    value: Value,
    scale: u32,
}

/// A value of one type at `base + index * scale + offset`. Equal places are the same bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Place {
    base: Value,
    index: Option<Index>,
    offset: i64,
    ty: Type,
}

impl Place {
    /// The value of type `ty` at `pointer`.
    pub fn new(ctx: &Context, func: &Function, pointer: Value, ty: Type) -> Self {
        let (base, offset) = base_and_offset(ctx, func, pointer);
        match func.definition(base) {
            Some((Op::PtrAdd { scale }, &[base, value])) => Self {
                base,
                index: Some(Index { value, scale }),
                offset,
                ty,
            },
            _ => Self {
                base,
                index: None,
                offset,
                ty,
            },
        }
    }

    /// The place of a plain load or store.
    pub fn of(ctx: &Context, func: &Function, access: Inst) -> Option<Self> {
        match func.op(access) {
            Op::Load(how) | Op::Store(how) if how.is_plain() => Some(Self::new(
                ctx,
                func,
                func.accessed_address(access)?,
                func.accessed_type(ctx, access)?,
            )),
            _ => None,
        }
    }

    /// The instructions that the address is made of.
    pub(super) fn variables(self) -> impl Iterator<Item = Inst> {
        let index = self.index.and_then(|index| index.value.as_inst());
        self.base.as_inst().into_iter().chain(index)
    }

    /// Whether the address is computed in `block`, so that it means nothing before it.
    pub fn is_made_in(self, func: &Function, block: Block) -> bool {
        self.variables()
            .any(|inst| func.block_of(inst) == block && func.op(inst) != Op::Phi)
    }

    /// The same bytes as the predecessor of `block` at position `pred` names them. The place must not be
    /// [made in](Self::is_made_in) the block.
    #[must_use]
    pub fn translate(self, ctx: &Context, func: &Function, block: Block, pred: usize) -> Self {
        let incoming = |value: Value| match value.as_inst() {
            Some(phi) if func.block_of(phi) == block => func.operand(phi, pred),
            _ => value,
        };
        let base = incoming(self.base);
        let index = self.index.map(|index| Index {
            value: incoming(index.value),
            ..index
        });
        if index.is_some() || base == self.base {
            return Self { base, index, ..self };
        }
        let inner = Self::new(ctx, func, base, self.ty);
        Self {
            offset: inner.offset.wrapping_add(self.offset),
            ..inner
        }
    }

    /// Computes the address at the cursor.
    pub fn address(self, cursor: &mut Cursor<'_>) -> Value {
        let indexed = match self.index {
            Some(Index { value, scale }) => cursor.ptr_add(self.base, value, scale, Flags::empty()),
            None => self.base,
        };
        cursor.ptr_offset(indexed, self.offset, Flags::empty())
    }
}
