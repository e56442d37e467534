#![no_main]

#[path = "../datalog/tests/fuzz/target.rs"]
mod target;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    target::load(&String::from_utf8_lossy(bytes));
});
