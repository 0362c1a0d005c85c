//! What one body says of the rest of its module. Module passes read these short lists in place of the bodies.

use super::{Constant, Context, Function, Inst, MdOperand, Op, Use, Value};

/// A `call`, `invoke` or `callbr`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct CallReference {
    /// The instruction.
    pub inst: Inst,
    /// Its operation, which has the site's signature.
    pub op: Op,
    /// What it calls.
    pub callee: Value,
}

/// An operand that is a global or may hold one, other than the callee of a direct call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mention {
    user: Inst,
    index: u32,
    /// The global or the constant.
    pub value: Value,
}

impl Mention {
    /// Where it stands.
    pub fn site(self) -> Use {
        Use {
            user: self.user,
            index: self.index as usize,
        }
    }
}

/// The calls and mentions of one function, each by the numbers of their instructions. See
/// [`Bodies::references`](super::Bodies::references).
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct References {
    /// Every call, direct or not.
    pub calls: Vec<CallReference>,
    /// Every other use of a global.
    pub mentions: Vec<Mention>,
}

impl References {
    pub(super) fn of(ctx: &Context, func: &Function) -> Self {
        let site = |inst| CallReference {
            inst,
            op: func.op(inst),
            callee: func.operand(inst, 0),
        };
        let calls = func.calls().map(site).collect();
        let mut mentions = Vec::new();
        for Use { user, index } in func.constant_uses() {
            let value = func.operand(user, index);
            let is_direct_callee = index == 0 && value.as_global().is_some() && func.op(user).signature().is_some();
            if !is_direct_callee && may_hold_global(ctx, value) {
                mentions.push(Mention {
                    user,
                    index: index as u32,
                    value,
                });
            }
        }
        mentions.sort_unstable_by_key(|mention| (mention.user, mention.index));
        Self { calls, mentions }
    }
}

#[inline]
fn may_hold_global(ctx: &Context, value: Value) -> bool {
    if value.as_interned().is_none() {
        return value.as_global().is_some();
    }
    match ctx.constant(value) {
        Some(Constant::BlockAddress(..) | Constant::Metadata(MdOperand::Value(_))) => true,
        constant => constant.is_some_and(|constant| !constant.operands().is_empty()),
    }
}
