//! Programs that are each written to catch one kind of wrong rewrite.

use std::process::Command;

/// What a shell line prints in a temporary folder. `$CASES` names the programs' folder.
fn shell(line: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    let done = Command::new("bash")
        .args(["-euo", "pipefail", "-c", line])
        .env("LOOPFACTS", env!("CARGO_BIN_EXE_loopfacts"))
        .env("CASES", format!("{}/tests/programs/cases", crate::ROOT))
        .current_dir(folder.path())
        .output()
        .unwrap();
    let errors = String::from_utf8_lossy(&done.stderr);
    assert!(done.status.success(), "{line}\n{errors}");
    String::from_utf8(done.stdout).unwrap()
}

#[test]
fn the_scopes_of_one_run_of_a_fast_copy_do_not_reach_the_next() {
    let printed = shell(
        r#"clang-22 -m32 -O3 "$CASES/outer_scopes.c" -o plain && ./plain
        "$LOOPFACTS" rewrite --no-observe "$CASES/outer_scopes.c" -o out.ll -- -m32
        grep -q loopfacts.rewritten out.ll
        clang-22 -m32 -O3 out.ll -o rewritten && ./rewritten"#,
    );
    let (plain, rewritten) = printed.split_once('\n').unwrap();
    assert_eq!(plain, rewritten.trim_end());
}

#[test]
fn code_after_a_split_loop_leaves_the_scopes_that_the_loop_declared() {
    let text = shell(
        r#""$LOOPFACTS" rewrite --force --only peel "$CASES/last_scope.ll" -o out.ll; cat out.ll"#,
    );
    let stores = Vec::from_iter(text.lines().filter(|line| line.contains("store i32")));
    assert_eq!(stores.len(), 3, "{text}");
    for store in stores {
        assert_eq!(store.contains("!alias.scope"), !store.contains("i32 77"));
    }
}

#[test]
fn one_freeze_has_one_value() {
    for function in ["fill", "fill_each"] {
        let printed = shell(&format!(
            r#""$LOOPFACTS" rewrite --force "$CASES/freeze.ll" -o out.ll 2>&1 | grep -q 'rewrote 2 of 2'
            clang-22 -w -O0 -Dfill={function} out.ll "$CASES/freeze.c" -o program && ./program"#
        ));
        let consistent = ["filled ok=1\n", "refused ok=0\n"];
        assert!(consistent.contains(&&*printed), "{function}: {printed}");
    }
}

#[test]
fn a_precondition_calls_no_library() {
    for target in [
        "i386-linux",
        "armv7a-none-eabi",
        "riscv32-none-elf",
        "wasm32",
    ] {
        let undefined = shell(&format!(
            r#""$LOOPFACTS" rewrite --force "$CASES/divisions.c" -o out.bc -- --target={target} -fno-pic 2> said
            grep -q 'rewrote 3 of 3' said
            clang-22 --target={target} -fno-pic -O2 -c out.bc && llvm-nm-22 -u out.o | sed /stack_pointer/d"#
        ));
        assert_eq!(undefined, "", "{target}");
    }
}

#[test]
fn nests_that_tempt_a_wrong_order_keep_their_output() {
    let printed = shell(
        r#"export LOOPFACTS_FORCE=1 LOOPFACTS_CC=clang-22
        for source in "$CASES"/nests/*.c; do
          clang-22 -O1 -w "$source" -lm -o plain && "$LOOPFACTS" cc -O3 -w "$source" -lm -o forced 2>&1
          cmp <(./plain) <(./forced)
        done
        source=$CASES/nests/nest_partial_writes.rs libraries=$(rustc --print=target-libdir)
        rustc --edition=2021 -O -Awarnings "$source" -o plain
        rustc --edition=2021 -O -Awarnings -Ccodegen-units=1 -Clinker-plugin-lto --emit=llvm-bc "$source" -o in.bc
        "$LOOPFACTS" rewrite --force in.bc -o out.bc 2>&1
        clang-22 -O3 -w -fPIC out.bc "$libraries"/libstd-*.so -Wl,-rpath,"$libraries" -o forced
        cmp <(./plain) <(./forced)"#,
    );
    assert!(printed.contains("reordered in strips"), "{printed}");
    assert!(!printed.contains("warning"), "{printed}");
}

#[test]
fn a_first_iteration_on_its_own_rounds_as_it_did_in_the_loop() {
    let printed = shell(
        r#"clang-22 -O2 "$CASES/first_rounding.c" -o plain && ./plain
        LOOPFACTS_FORCE=1 LOOPFACTS_LOG=$PWD/log "$LOOPFACTS" cc -O2 "$CASES/first_rounding.c" -o forced && ./forced
        grep -q ' [1-9] rewritten' log"#,
    );
    let (plain, rewritten) = printed.split_once('\n').unwrap();
    assert_eq!(plain, rewritten.trim_end());
}
