// A counting loop whose first round is special has a constant result.
// must: ret i32 905
#[no_mangle]
pub fn total() -> u32 {
    let mut t = 0;
    for k in 0..300 {
        if k == 0 {
            t = 5;
        }
        t += 3;
    }
    t
}
