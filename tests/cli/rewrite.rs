use crate::harness::Folder;

const DRIVER: &str = "
#include <stdio.h>
struct image { unsigned char *pixels; int width, gain; };
void brighten(struct image *m);
void report(int value) {}
int main(void) {
  unsigned char pixels[64] = {10, 20};
  struct image apart = {pixels, 64, 512};
  brighten(&apart);
  struct image aliased = {(unsigned char *)&aliased.width, 8, 0};
  brighten(&aliased);
  printf(\"%d %d %d\", pixels[0], pixels[1], aliased.width);
}";

#[test]
fn it_says_what_it_did_and_both_copies_run() {
    let folder = Folder::new();
    let run = folder.run("loopfacts rewrite gain.c -o gain.bc --instrument");
    assert_eq!((run.code, &*run.out), (0, ""));
    insta::assert_snapshot!(run.err);
    folder.write("driver.c", DRIVER);
    folder.ok("clang-22 -O3 gain.bc driver.c -o program");
    let run = folder.run("./program");
    assert_eq!(run.out, "20 40 0");
    assert!(run.err.contains("passed 1 failed 1"), "{}", run.err);
}

#[test]
fn only_and_force_choose_the_plans() {
    let folder = Folder::new();
    folder.ok("clang-22 -O3 -flto=thin -S -emit-llvm gain.c -o gain.ll");
    let is_changed = |options: &str| {
        folder.ok(&format!("loopfacts rewrite gain.ll -o out.ll {options}"));
        folder.read("out.ll") != folder.read("gain.ll")
    };
    assert!(is_changed("--only version"));
    assert!(!is_changed("--only predicate,peel --force"));
    assert!(!is_changed("--set version-max-checks=0"));
    assert!(is_changed("--set version-max-checks=0 --force"));
}

#[test]
fn a_second_run_changes_nothing() {
    let folder = Folder::new();
    folder.ok("loopfacts rewrite --force gain.c -o once.ll");
    let run = folder.run("loopfacts rewrite --force once.ll -o twice.ll");
    assert!(run.err.starts_with("rewrote 0 of"), "{}", run.err);
    assert_eq!(folder.read("once.ll"), folder.read("twice.ll"));
}

#[test]
fn a_failure_leaves_the_output_as_it_was() {
    let folder = Folder::new();
    folder.write("broken.ll", "define");
    folder.write("kept.bc", "before");
    for output in ["kept.bc", "new.bc"] {
        assert_eq!(
            folder
                .run(&format!("loopfacts rewrite broken.ll -o {output}"))
                .code,
            1
        );
    }
    assert_eq!(folder.read("kept.bc"), "before");
    assert!(!folder.path("new.bc").exists());
}

#[test]
fn overlap_checks_that_predication_needs_are_listed() {
    let folder = Folder::new();
    folder.write(
        "span.c",
        "struct span { char *data; long length; };
void clear(struct span *s, char *out, long n) {
  for (long i = 0; i < n; i++) {
    if (i >= s->length) __builtin_trap();
    out[i] = i;
  }
}",
    );
    let run = folder.run("loopfacts rewrite span.c -o span.bc --only predicate --force");
    assert!(
        run.err.contains("1 overlap check") && run.err.contains("took 1 check"),
        "{run:?}"
    );
}
