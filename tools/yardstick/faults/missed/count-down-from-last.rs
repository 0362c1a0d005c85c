// An index that starts at len - 1 and falls to 1 is in range.
// must-not: (call|invoke) .*panic_bounds_check
// beyond: yes
#[no_mangle]
pub fn horner(c: &[u64]) -> u64 {
    if c.len() == 0 {
        return 1;
    }
    let (mut k, mut r) = (c.len() - 1, 0u64);
    while k != 0 {
        r = r.wrapping_mul(10).wrapping_add(c[k]);
        k -= 1;
    }
    r
}
