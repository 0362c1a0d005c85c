// When k < len / 4, k * 4 is below len, so the check goes.
// must-not: (call|invoke) .*panic_bounds_check
// beyond: yes
#[no_mangle]
pub fn xor_of_reds(pixels: &[u8]) -> u8 {
    let mut x = 0;
    for k in 0..pixels.len() / 4 {
        x ^= pixels[k * 4];
    }
    x
}
