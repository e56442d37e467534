//! What a fuzzer does with a module.

use loopfacts_extractors::spirv::{Module, Options, extract};

/// Extracts at both stages. Returns whether the module could be read.
pub fn read(bytes: &[u8]) -> bool {
    let Ok(module) = Module::read(bytes) else {
        return false;
    };
    for as_is in [false, true] {
        extract(
            &module,
            Options {
                as_is,
                ..Options::default()
            },
            drop,
        );
    }
    true
}
