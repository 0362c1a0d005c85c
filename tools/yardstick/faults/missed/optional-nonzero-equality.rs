// Two optional non-zero numbers are equal when their bits are, with no branch or select.
// must-not: \b(br i1|select i1|switch i)
#[no_mangle]
pub fn same(a: Option<std::num::NonZeroU32>, b: Option<std::num::NonZeroU32>) -> bool {
    a == b
}
