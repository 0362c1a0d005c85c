//! Any bytes give a module or an error. The checksum is compared last, so it shields neither decoder nor verifier.

#![no_main]

use swpp_midend::{binary, text};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(module) = binary::load(bytes) {
        text::print(&module);
    }
});
