//! The HTML report, driven in headless Chromium by `page.py`.

use std::process::Command;

#[test]
fn the_page_works_in_a_browser() {
    let done = Command::new("python3")
        .args(["-B", "tests/html/page.py"])
        .current_dir(env!("CARGO_MANIFEST_DIR"))
        .env("PYTHONPATH", "bench-suite")
        .env("LOOPFACTS", env!("CARGO_BIN_EXE_loopfacts"))
        .env("LOOPFACTS_CLANG", "clang-22")
        .output()
        .expect("python3 is installed");
    let said = String::from_utf8_lossy(&done.stderr);
    assert!(done.status.success(), "{said}");
}
