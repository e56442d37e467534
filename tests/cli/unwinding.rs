//! C++ with exceptions and coroutines.

use crate::harness::Folder;

#[test]
fn it_is_analysed_and_rewritten_before_and_after_coroutines_are_split() {
    let folder = Folder::new();
    folder.write("a.cpp", include_str!("unwinding.cpp"));
    folder.ok("clang++-22 -std=c++20 a.cpp -o plain");
    let expected = folder.ok("./plain");
    assert!(expected.contains("rethrown") && expected.contains("too bright"));
    folder.ok("clang++-22 -std=c++20 -O0 -emit-llvm -c a.cpp -o a.bc");
    let untouched = folder.run("loopfacts rewrite --force a.bc -o b.bc").err;
    assert!(
        untouched.contains("`optnone`") && untouched.contains("rewrote 0 of"),
        "{untouched}"
    );
    for (flags, is_split) in [
        ("-O0 -g -Xclang -disable-O0-optnone", true),
        ("-O2 -g -flto=thin", false),
        ("-O3", true),
    ] {
        folder.ok(&format!(
            "clang++-22 -std=c++20 {flags} -emit-llvm -c a.cpp -o a.bc"
        ));
        let report = folder.ok("loopfacts analyze a.bc --format csv");
        assert_eq!(report.contains("coroutine"), !is_split, "{flags}: {report}");
        let run = folder.run("loopfacts rewrite --force a.bc -o b.bc");
        assert!(
            run.code == 0 && run.err.contains("in brighten: versioned"),
            "{flags}: {run:?}"
        );
        assert!(!run.err.contains("warning"), "{flags}: {run:?}");
        folder.ok("clang++-22 -O2 b.bc -o rewritten");
        assert_eq!(folder.ok("./rewritten"), expected, "{flags}");
    }
}

#[test]
fn loops_in_handlers_of_the_funclet_kind_are_rewritten() {
    let folder = Folder::new();
    let source = "void fail(int);
        struct Image { unsigned char *pixels; int width, gain; };
        void retry(Image *m, int n) {
          for (int i = 0; i < n; i++)
            try { fail(i); } catch (int) {
              for (int x = 0; x < m->width; x++) m->pixels[x] *= m->gain;
            }
        }";
    folder.write("a.cpp", source);
    let run =
        folder.run("loopfacts rewrite --force a.cpp -o b.ll -- --target=x86_64-pc-windows-msvc");
    assert!(run.code == 0 && run.err.contains("versioned"), "{run:?}");
    assert!(folder.read("b.ll").contains("catchpad"));
    folder.ok("llc-22 b.ll -o b.s");
}
