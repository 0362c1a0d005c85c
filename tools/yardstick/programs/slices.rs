//! Loops over slices, with bounds checks and with sizes that only run time knows. For each, `main` prints its name, its
//! time in milliseconds and a digest of what it computed.

use std::fmt::Debug;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::hint::black_box;
use std::time::Instant;

const LENGTH: usize = 4003;
const SIDE: usize = 101;

/// Defines kernels, which stay functions of their own.
macro_rules! kernels {
    ($($kernel:item)*) => { $(#[inline(never)] $kernel)* };
}

kernels! {
    fn add_by_index(out: &mut [f32], a: &[f32], b: &[f32], n: usize) {
        for i in 0..n {
            out[i] = a[i] + b[i];
        }
    }

    fn scaled_add(out: &mut [f32], a: &[f32], factor: f32) {
        for (x, y) in out.iter_mut().zip(a) {
            *x += factor * y;
        }
    }

    fn inclusive_range(a: &[u32], last: usize) -> u32 {
        let mut bits = 0;
        for i in 0..=last {
            bits ^= a[i];
        }
        bits
    }

    fn filtered_sum(keys: &[i64], amounts: &[i64], limit: i64) -> i64 {
        let mut sum = 0;
        for i in 0..keys.len() {
            if keys[i] < limit {
                sum += amounts[i];
            }
        }
        sum
    }

    fn count_equal(a: &[u8], wanted: u8) -> usize {
        a.iter().filter(|&&byte| byte == wanted).count()
    }

    fn position(a: &[u32], wanted: u32) -> Option<usize> {
        a.iter().position(|&x| x == wanted)
    }

    fn index_of_minimum(a: &[u32]) -> Option<usize> {
        a.iter().enumerate().min_by_key(|&(_, x)| *x).map(|(i, _)| i)
    }

    fn conditional_store(out: &mut [f32], a: &[f32]) {
        for i in 0..out.len() {
            if a[i] > 3.0 {
                out[i] = a[i];
            }
        }
    }

    fn stencil(out: &mut [f32], a: &[f32], n: usize) {
        for i in 1..n - 1 {
            out[i] = a[i - 1] + a[i] + a[i + 1];
        }
    }

    fn descents(a: &[u32]) -> usize {
        a.windows(2).filter(|pair| pair[0] > pair[1]).count()
    }

    fn reverse_by_swaps(a: &mut [u32]) {
        let n = a.len();
        for i in 0..n / 2 {
            a.swap(i, n - 1 - i);
        }
    }

    fn downwards(out: &mut [f32], a: &[f32], n: usize) {
        for i in (0..n).rev() {
            out[i] = a[i] * 2.0;
        }
    }

    fn strided(out: &mut [f32], a: &[f32], n: usize, stride: usize) {
        for i in 0..n {
            out[i] = a[i * stride] + 1.0;
        }
    }

    fn luminance(out: &mut [u32], pixels: &[u8]) {
        for (x, pixel) in out.iter_mut().zip(pixels.chunks_exact(4)) {
            *x = (u32::from(pixel[0]) * 77 + u32::from(pixel[1]) * 150 + u32::from(pixel[2]) * 29) >> 8;
        }
    }

    fn byte_distance(a: &[u8], b: &[u8]) -> u32 {
        a.iter().zip(b).map(|(&x, &y)| u32::from(x.abs_diff(y))).sum()
    }

    fn look_up(out: &mut [f32], table: &[f32], indices: &[u32]) {
        for i in 0..out.len() {
            out[i] = table[indices[i] as usize];
        }
    }

    fn histogram(counts: &mut [u32], a: &[u8]) {
        for &byte in a {
            counts[usize::from(byte)] += 1;
        }
    }

    fn prefix_sums(out: &mut [u32], a: &[u32]) {
        let mut sum = 0;
        for i in 0..a.len() {
            sum += a[i];
            out[i] = sum;
        }
    }

    fn sum_of_roots(a: &[f32]) -> f32 {
        a.iter().map(|x| 1.0 / (x + 1.0).sqrt()).sum()
    }

    fn matrix_product(out: &mut [f64], a: &[f64], b: &[f64], n: usize) {
        for i in 0..n {
            for j in 0..n {
                let mut sum = 0.0;
                for k in 0..n {
                    sum += a[i * n + k] * b[k * n + j];
                }
                out[i * n + j] = sum;
            }
        }
    }

    fn matrix_by_rows(out: &mut [f64], a: &[f64], b: &[f64], n: usize) {
        for i in 0..n {
            for k in 0..n {
                for j in 0..n {
                    out[i * n + j] += a[i * n + k] * b[k * n + j];
                }
            }
        }
    }

    fn matrix_times_vector(out: &mut [f64], a: &[f64], x: &[f64], n: usize) {
        for i in 0..n {
            out[i] = a[i * n..(i + 1) * n].iter().zip(x).map(|(a, x)| a * x).sum();
        }
    }

    fn lower_triangle(out: &mut [f64], a: &[f64], x: &[f64], n: usize) {
        for i in 0..n {
            let mut sum = 0.0;
            for j in 0..i {
                sum += a[i * n + j] * x[j];
            }
            out[i] = sum;
        }
    }

    fn scale_columns(out: &mut [f64], a: &[f64], n: usize) {
        for j in 0..n {
            for i in 0..n {
                out[i * n + j] = a[i * n + j] * 2.0;
            }
        }
    }

    fn transpose(out: &mut [f64], a: &[f64], n: usize) {
        for i in 0..n {
            for j in 0..n {
                out[j * n + i] = a[i * n + j];
            }
        }
    }

    fn convolve(out: &mut [f32], a: &[f32], taps: &[f32], n: usize) {
        for i in 0..n {
            let mut sum = 0.0;
            for k in 0..taps.len() {
                sum += a[i + k] * taps[k];
            }
            out[i] = sum;
        }
    }

    fn blur(out: &mut [f32], a: &[f32], width: usize, height: usize) {
        for y in 1..height - 1 {
            for x in 1..width - 1 {
                let mut sum = 0.0;
                for dy in 0..3 {
                    for dx in 0..3 {
                        sum += a[(y + dy - 1) * width + x + dx - 1];
                    }
                }
                out[y * width + x] = sum;
            }
        }
    }

    fn shortest_paths(lengths: &mut [u32], n: usize) {
        for k in 0..n {
            for i in 0..n {
                for j in 0..n {
                    lengths[i * n + j] = lengths[i * n + j].min(lengths[i * n + k] + lengths[k * n + j]);
                }
            }
        }
    }

    fn add_nested(out: &mut [Vec<f64>], a: &[Vec<f64>], n: usize) {
        for i in 0..n {
            for j in 0..n {
                out[i][j] += a[i][j];
            }
        }
    }

    fn nested_product(out: &mut [Vec<f64>], a: &[Vec<f64>], b: &[Vec<f64>], n: usize) {
        for i in 0..n {
            for j in 0..n {
                for k in 0..n {
                    out[i][j] += a[i][k] * b[k][j];
                }
            }
        }
    }
}

/// Numbers below 128 that follow from `seed`.
fn numbers<T: From<u8>>(count: usize, mut seed: u32) -> Vec<T> {
    let next = |_| {
        seed = seed.wrapping_mul(1_103_515_245).wrapping_add(12345);
        T::from((seed >> 16) as u8 & 127)
    };
    (0..count).map(next).collect()
}

fn rows(seed: u32) -> Vec<Vec<f64>> {
    numbers(SIDE * SIDE, seed).chunks(SIDE).map(<[f64]>::to_vec).collect()
}

#[inline(never)]
fn report(name: &str, start: Instant, computed: &dyn Debug) {
    let time = start.elapsed().as_secs_f64() * 1e3;
    let mut digest = DefaultHasher::new();
    format!("{computed:?}").hash(&mut digest);
    println!("{name} {time:.4} {:x}", digest.finish());
}

/// Calls a kernel so many times, on arguments that the compiler cannot see. One that writes names its output first.
macro_rules! time {
    ($times:literal, $kernel:ident(mut $out:ident $(, $arg:expr)*)) => {{
        let start = Instant::now();
        for _ in 0..$times {
            $kernel(black_box(&mut $out) $(, black_box($arg))*);
        }
        report(stringify!($kernel), start, &$out);
    }};
    ($times:literal, $kernel:ident($($arg:expr),*)) => {{
        let start = Instant::now();
        let mut result = None;
        for _ in 0..$times {
            result = Some(black_box($kernel($(black_box($arg)),*)));
        }
        report(stringify!($kernel), start, &result);
    }};
}

fn time_loops() {
    let [mut floats, first, second] = [1, 2, 3].map(|seed| numbers::<f32>(LENGTH, seed));
    let [mut counts, words] = [4, 5].map(|seed| numbers::<u32>(LENGTH, seed));
    let [keys, amounts] = [6, 7].map(|seed| numbers::<i64>(LENGTH, seed));
    let [bytes, other_bytes] = [8, 9].map(|seed| numbers::<u8>(LENGTH, seed));
    time!(9000, add_by_index(mut floats, &first, &second, LENGTH));
    time!(9000, scaled_add(mut floats, &first, 0.5));
    time!(5000, inclusive_range(&words, LENGTH - 1));
    time!(3000, filtered_sum(&keys, &amounts, 64));
    time!(5000, count_equal(&bytes, 7));
    time!(3000, position(&words, 999));
    time!(3000, index_of_minimum(&words));
    time!(9000, conditional_store(mut floats, &first));
    time!(5000, stencil(mut floats, &first, LENGTH));
    time!(5000, descents(&words));
    time!(5001, reverse_by_swaps(mut counts));
    time!(5000, downwards(mut floats, &first, LENGTH));
    time!(5000, strided(mut floats, &first, LENGTH, 1));
    time!(9000, luminance(mut counts, &bytes));
    time!(9000, byte_distance(&bytes, &other_bytes));
    time!(3000, look_up(mut floats, &first, &words));
    time!(2000, histogram(mut counts, &bytes));
    time!(3000, prefix_sums(mut counts, &words));
    time!(1000, sum_of_roots(&first));
    time!(200, convolve(mut floats, &first, &second[..31], LENGTH - 40));
    time!(2000, blur(mut floats, &first, 100, 40));
    time!(50, shortest_paths(mut counts, 63));
}

fn time_matrices() {
    let [mut out, a, b] = [1, 2, 3].map(|seed| numbers::<f64>(SIDE * SIDE, seed));
    time!(20, matrix_product(mut out, &a, &b, SIDE));
    time!(20, matrix_by_rows(mut out, &a, &b, SIDE));
    time!(1000, matrix_times_vector(mut out, &a, &b[..SIDE], SIDE));
    time!(2000, lower_triangle(mut out, &a, &b[..SIDE], SIDE));
    time!(1000, scale_columns(mut out, &a, SIDE));
    time!(1000, transpose(mut out, &a, SIDE));
    let [mut out, a, b] = [4, 5, 6].map(rows);
    time!(1000, add_nested(mut out, &a, SIDE));
    time!(10, nested_product(mut out, &a, &b, SIDE));
}

fn main() {
    time_loops();
    time_matrices();
}
