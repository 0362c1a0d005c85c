//! OpenCL kernels give the right results with fewer accesses once those are merged.

use std::cell::Cell;

use swpp_midend::interp::{Datum, ExternalCall, Interpreter};
use swpp_midend::ir::{Module, Op};
use swpp_midend::{pipeline, text};

const WORK_ITEMS: usize = 4;

/// Runs a kernel on these buffers, and gives the last one.
///
/// The work items take turns, so a barrier is simulated by running them all twice: the second sweep finds local memory
/// filled. That is right for a kernel with one barrier that does not read its own output.
fn launch(module: &Module, kernel: &str, buffers: &[Vec<u8>], sweeps: usize) -> Vec<u8> {
    let item = Cell::new(0u64);
    let built_ins = |call: &mut ExternalCall<'_>| match call.name() {
        "_Z13get_global_idj" | "_Z12get_local_idj" => Some(Ok(Datum::Bits(item.get().into()))),
        "_Z7barrierj" => Some(Ok(Datum::Void)),
        _ => None,
    };
    let mut interpreter = Interpreter::new(module).with_externals(built_ins);
    let pointers: Vec<_> = buffers
        .iter()
        .map(|bytes| interpreter.allocate(bytes).unwrap())
        .collect();
    let args: Vec<_> = pointers.iter().copied().map(Datum::Pointer).collect();
    for id in (0..sweeps).flat_map(|_| 0..WORK_ITEMS) {
        item.set(id as u64);
        interpreter.call(kernel, &args).unwrap();
    }
    let last = buffers.len() - 1;
    interpreter
        .read(pointers[last], buffers[last].len() as u64)
        .unwrap()
        .into_iter()
        .map(Option::unwrap)
        .collect()
}

fn check(kernel: &str, buffers: &[Vec<u8>], sweeps: usize, expected: &[u8], accesses: [usize; 2]) {
    let before = text::parse(include_str!("opencl/kernels.ll")).unwrap();
    let mut after = before.clone();
    pipeline::parse("load-store-merge").unwrap().run(&mut after).unwrap();
    let counts = [&before, &after].map(|module| {
        assert_eq!(launch(module, kernel, buffers, sweeps), expected);
        let func = module.function(kernel).unwrap();
        func.all_insts()
            .filter(|&inst| matches!(func.op(inst), Op::Load(_) | Op::Store(_)))
            .count()
    });
    assert_eq!(counts, accesses);
}

fn floats(count: usize, value: impl Fn(usize) -> f32) -> Vec<u8> {
    (0..count).flat_map(|index| value(index).to_le_bytes()).collect()
}

#[test]
fn pixels_are_converted() {
    check(
        "rgba_to_bgr",
        &[(0..16).collect(), vec![0; 12]],
        1,
        &[2, 1, 0, 6, 5, 4, 10, 9, 8, 14, 13, 12],
        [6, 2],
    );
    let scaled = floats(16, |i| if i % 4 == 3 { i } else { i * (i | 3) } as f32);
    check("premultiply", &[floats(16, |i| i as f32)], 1, &scaled, [7, 2]);
}

#[test]
fn an_array_of_structs_is_updated() {
    let field = |i: usize| if i % 8 == 3 { f32::from_bits(5) } else { i as f32 };
    let moved = floats(32, |i| match i % 8 {
        0..3 => field(i) + field(i + 4) / field(i | 7),
        3 => f32::from_bits(6),
        _ => field(i),
    });
    check("advance", &[floats(32, field)], 1, &moved, [12, 3]);
}

#[test]
fn matrices_are_multiplied_through_local_memory() {
    let (a, b) = (|i: usize| i as f32, |i: usize| (20 - i) as f32);
    let product = floats(16, |i| (0..4).map(|k| a(i / 4 * 4 + k) * b(4 * k + i % 4)).sum());
    check(
        "multiply",
        &[floats(16, a), floats(16, b), vec![0; 64]],
        2,
        &product,
        [24, 6],
    );
}
