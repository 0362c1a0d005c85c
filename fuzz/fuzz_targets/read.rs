//! Any bytes give a module, or an error that lies within them.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Err(error) = swpp_midend::text::parse(bytes) {
        assert!(
            bytes.get(error.span.clone()).is_some(),
            "{error:?} lies outside the input"
        );
    }
});
