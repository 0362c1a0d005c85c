//! The values that an address may be derived from.

use smallvec::SmallVec;

use crate::ir::{CastOp, Context, Function, Op, Value, eval};

/// How many values are looked at for the origins of an address. Beyond that it may point anywhere.
const MAX_ORIGIN_STEPS: usize = 24;

/// Reports each value that `address` may be derived from by offsets, phis and selects. False if there were too many.
pub fn for_each_origin(ctx: &Context, func: &Function, address: Value, mut found: impl FnMut(Value)) -> bool {
    let mut merges = SmallVec::<[Value; 8]>::new();
    let mut pending = SmallVec::<[Value; 8]>::new();
    let mut value = address;
    for _ in 0..MAX_ORIGIN_STEPS {
        match func.definition(value) {
            Some((Op::PtrAdd { .. } | Op::Cast(CastOp::AddrSpaceCast), &[base, ..])) => {
                value = base;
                continue;
            }
            Some((Op::Phi | Op::Select, _)) if merges.contains(&value) => {}
            Some((Op::Phi, arms) | (Op::Select, [_, arms @ ..])) => {
                merges.push(value);
                pending.extend(arms.iter().copied().take(MAX_ORIGIN_STEPS));
            }
            _ if value.is_constant() => found(eval::split_address(ctx, value).0),
            _ => found(value),
        }
        let Some(next) = pending.pop() else { return true };
        value = next;
    }
    false
}
