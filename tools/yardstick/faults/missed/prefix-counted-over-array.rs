// A counter that steps once for each element of an array is at most its length, so the slice needs no check.
// must-not: (call|invoke) .*slice_\w*fail
// beyond: yes
#[no_mangle]
pub fn first_word(line: &[u8; 200]) -> &[u8] {
    let mut n = 0;
    for &c in line.iter() {
        if c == b' ' {
            break;
        }
        n += 1;
    }
    &line[..n]
}
