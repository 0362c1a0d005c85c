// A Vec made with the length of a slice can be indexed by that slice's positions without a check.
// must-not: (call|invoke) .*panic_bounds_check
// beyond: yes
#[no_mangle]
pub fn running_max(xs: &[u64]) -> Vec<u64> {
    let mut out = vec![0; xs.len()];
    let mut best = 0;
    for (k, &x) in xs.iter().enumerate() {
        if x > best {
            best = x;
        }
        out[k] = best;
    }
    out
}
