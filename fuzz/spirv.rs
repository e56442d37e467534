#![no_main]

#[path = "../tests/shaders/fuzz/target.rs"]
mod target;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    target::read(bytes);
});
