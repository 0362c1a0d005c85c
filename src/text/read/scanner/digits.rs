//! Reading a short decimal number with no branch on its length, which the processor could not predict.

/// One in each byte of a word.
const ONES: u64 = u64::MAX / 255;

/// The value and the count of the digits that `bytes` start with, if there are from one to seven.
#[inline(always)]
pub(super) fn short_number(bytes: [u8; 8]) -> Option<(u64, usize)> {
    // A digit becomes its value, and any other byte 10 or more.
    let values = u64::from_le_bytes(bytes) ^ (ONES * u64::from(b'0'));
    // Adding 118 sets the top bit from 10 up. A carry out of one byte only spoils those after a byte that is no digit.
    let others = (values.wrapping_add(ONES * 118) | values) & (ONES * 128);
    let count = others.trailing_zeros() as usize / 8;
    if count == 0 || count == 8 {
        return None;
    }
    // With zeros before them there are eight digits, which are joined in pairs, in fours, and at last all.
    let singles = values << (64 - 8 * count);
    let pairs = singles.wrapping_mul(10 << 8 | 1) >> 8 & 0x00ff_00ff_00ff_00ff;
    let fours = pairs.wrapping_mul(100 << 16 | 1) >> 16 & 0x0000_ffff_0000_ffff;
    let all = fours.wrapping_mul(10_000 << 32 | 1) >> 32;
    Some((all, count))
}
