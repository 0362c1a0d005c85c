//! The constant strings and arrays that calls are given.

use crate::ir::{Constant, Context, Value, eval};

/// The bytes from a constant pointer to the end of the constant array that it points into.
pub fn constant_bytes(ctx: &Context, pointer: Value) -> Option<&[u8]> {
    let (base, offset) = pointer.is_constant().then(|| eval::split_address(ctx, pointer))?;
    let (contents, offset) = (
        ctx.symbol(base.as_global()?).constant_initializer()?,
        usize::try_from(offset).ok()?,
    );
    match ctx.constant(contents)? {
        Constant::Bytes(_, bytes) => bytes.get(offset..),
        Constant::Zero(ty) if (offset as u64) < ctx.store_size(ty)? => Some(&[0]),
        _ => None,
    }
}

/// A constant string with its terminating zero.
pub fn constant_string(ctx: &Context, pointer: Value) -> Option<&[u8]> {
    let bytes = constant_bytes(ctx, pointer)?;
    Some(&bytes[..=memchr::memchr(0, bytes)?])
}
