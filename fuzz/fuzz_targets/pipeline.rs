//! A random pipeline, on a generated program, leaves valid IR that refines it.

#![no_main]

use swpp_midend::pipeline;
use swpp_midend::target::{AArch64, Gpu, Swpp, Target, X86_64};
use swpp_midend::testing::{PassTest, random_pipeline};

const TARGETS: [&dyn Target; 4] = [&X86_64, &AArch64, &Gpu, &Swpp];

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some(([target, passes @ ..], program)) = bytes.split_first_chunk::<10>() else {
        return;
    };
    let target = TARGETS[usize::from(*target) % TARGETS.len()];
    // Of the SWPP machine's own passes only `load2aload` is tried, and only on programs for that machine.
    let mut names: Vec<_> = pipeline::registry().entries.iter().map(|entry| entry.name).collect();
    names.retain(|&name| !name.starts_with("swpp") && (name != "load2aload" || target.name() == Swpp.name()));
    let passes = random_pipeline(&names, passes);

    let test = PassTest::new(pipeline::parse(&passes).unwrap()).on(target);
    let module = test.generator.generate(program).module();
    if let Err(failure) = test.check(&module) {
        panic!(
            "--passes={passes} --target={}\n{}",
            target.name(),
            test.shrunk(&module, failure)
        );
    }
});
