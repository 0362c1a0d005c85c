// An odd divisor that rises from 3 is never zero, and the iterator leaves no call or stack slot behind.
// must-not: \b(call|invoke) .*@_(ZN|R)
// must-not: \balloca\b
// beyond: yes
#[no_mangle]
pub fn odd_factor(n: u32) -> u32 {
    for d in (3..n).step_by(2) {
        if n % d == 0 {
            return d;
        }
    }
    n
}
