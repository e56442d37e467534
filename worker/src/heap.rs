//! glibc grows a thread's own heap a page at a time, which LLVM's tables and the rules' make costly.

use std::process::Command;

/// Above this, huge pages gain more than they cost.
const LARGE_INPUT: usize = 1 << 20;

pub(crate) fn tune_heap(command: &mut Command, input_bytes: usize) {
    const SETTING: &str = "GLIBC_TUNABLES";
    if std::env::var_os(SETTING).is_none() {
        let huge_pages = u8::from(input_bytes > LARGE_INPUT);
        let tunables = [
            "arena_max=1",
            "top_pad=4194304",
            &format!("hugetlb={huge_pages}"),
        ];
        command.env(
            SETTING,
            tunables
                .map(|each| format!("glibc.malloc.{each}"))
                .join(":"),
        );
    }
}

/// For the calling thread. Once glibc has seen a large block freed, it serves blocks of that size
/// from the heap, and keeps them there.
pub fn widen_heap() {
    for _ in 0..2 {
        std::hint::black_box(Vec::<u8>::with_capacity(8 << 20));
    }
}
