//! Tells a standard library's code from the user's.

/// Whether the file belongs to the standard library of C, C++ or Rust.
pub fn is_library(file: &str) -> bool {
    [
        "/rustc/",
        "/usr/include/",
        "/usr/lib/",
        "library/core/src/",
        "library/alloc/src/",
        "library/std/src/",
    ]
    .iter()
    .any(|start| file.starts_with(start))
        || file.contains("/rustlib/src/")
        || file.contains("/include/c++/")
}
