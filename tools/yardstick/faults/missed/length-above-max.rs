// len > max(4, keep) implies len - keep <= len, so the slice needs no check.
// must-not: (call|invoke) .*slice_\w*fail
#[no_mangle]
pub fn tail(data: &[u32], keep: usize) -> &[u32] {
    if data.len() > keep.max(4) {
        &data[data.len() - keep..]
    } else {
        data
    }
}
