//! Reading postcard's encoding piece by piece.
//!
//! Bodies and metadata are most of a file. They are taken from here number by number, straight into the IR, rather than
//! through their types in [`stored`](crate::binary::stored).

use super::checks::{Result, check};
use crate::binary::stored::NodeOperand;

const UNDECODABLE: &str = "its tables cannot be decoded";
/// Set in each byte of a number but its last. The other seven bits hold the number, the lowest first.
const MORE: u8 = 0x80;

/// The bytes that are left.
#[derive(Clone, Copy)]
pub(super) struct Input<'a> {
    pub rest: &'a [u8],
}

impl<'a> Input<'a> {
    /// Any stored type, through serde.
    #[inline]
    pub fn take<T: serde::Deserialize<'a>>(&mut self) -> Result<T> {
        let (item, rest) = postcard::take_from_bytes(self.rest).map_err(|_| UNDECODABLE)?;
        self.rest = rest;
        Ok(item)
    }

    /// A `u32`, or the position of an enum's variant.
    #[inline(always)]
    pub fn number(&mut self) -> Result<u32> {
        let low = |byte: u8| u32::from(byte & !MORE);
        let number;
        (number, self.rest) = match *self.rest {
            [a @ ..MORE, ref rest @ ..] => (low(a), rest),
            [a, b @ ..MORE, ref rest @ ..] => (low(a) | low(b) << 7, rest),
            [a, b, c @ ..MORE, ref rest @ ..] => (low(a) | low(b) << 7 | low(c) << 14, rest),
            _ => postcard::take_from_bytes(self.rest).map_err(|_| UNDECODABLE)?,
        };
        Ok(number)
    }

    /// A `bool`, or whether an `Option` holds something.
    #[inline(always)]
    pub fn flag(&mut self) -> Result<bool> {
        let [byte @ (0 | 1), ref rest @ ..] = *self.rest else {
            return Err(UNDECODABLE);
        };
        self.rest = rest;
        Ok(byte == 1)
    }

    #[inline(always)]
    pub fn optional_number(&mut self) -> Result<Option<u32>> {
        if self.flag()? {
            self.number().map(Some)
        } else {
            Ok(None)
        }
    }

    /// The length of a list. Each item takes a byte at least, so it is safe to allocate that many.
    #[inline(always)]
    pub fn length(&mut self) -> Result<usize> {
        let length = self.number()? as usize;
        check(length <= self.rest.len(), UNDECODABLE).map(|()| length)
    }

    #[inline(always)]
    pub fn text(&mut self) -> Result<&'a str> {
        match self.length()? {
            0 => Ok(""),
            length => self
                .rest
                .split_off(..length)
                .and_then(|bytes| str::from_utf8(bytes).ok())
                .ok_or(UNDECODABLE),
        }
    }

    #[inline(always)]
    pub fn node_operand(&mut self) -> Result<NodeOperand> {
        Ok(match self.number()? {
            0 => NodeOperand::Null,
            1 => NodeOperand::Node(self.number()?),
            2 => NodeOperand::String(self.number()?),
            3 => NodeOperand::Value(self.number()?),
            4 => NodeOperand::Number(self.number()?),
            5 => NodeOperand::Text(self.number()?),
            _ => return Err(UNDECODABLE),
        })
    }
}
