mod workload;

use num_bigint::{BigInt, BigUint};

fn main() {
    let factorial: BigUint = (1..=20_000_u32).map(BigUint::from).product();
    workload::report("factorial", factorial.to_string().as_bytes());
    workload::report("root", &factorial.sqrt().to_bytes_le());

    let modulus = (BigUint::from(1_u32) << 2203) - 1_u32;
    for base in 2..14_u32 {
        workload::report(
            "power",
            &BigUint::from(base).modpow(&(&modulus / 7_u32), &modulus).to_bytes_le(),
        );
    }

    // Machin's formula, in fixed point.
    let arctangent = |inverse: i32| {
        let mut power = BigInt::from(10).pow(15_000) / inverse;
        let mut sum = BigInt::ZERO;
        for odd in (1..).step_by(2) {
            if power == BigInt::ZERO {
                break;
            }
            sum += &power / odd;
            power /= -inverse * inverse;
        }
        sum
    };
    let pi: BigInt = arctangent(5) * 16 - arctangent(239) * 4;
    workload::report("pi", pi.to_string().as_bytes());
}
