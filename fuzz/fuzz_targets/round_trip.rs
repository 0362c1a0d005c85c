//! Whatever is read prints as a fixed point, and is the same after being stored.

#![no_main]

use swpp_midend::{binary, text};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(module) = text::parse(bytes) else { return };
    let printed = text::print(&module);
    let again = text::parse(&printed).unwrap_or_else(|error| panic!("{error}\n{printed}"));
    assert_eq!(text::print(&again), printed);
    assert_eq!(text::print(&binary::load(&binary::save(&module)).unwrap()), printed);
});
