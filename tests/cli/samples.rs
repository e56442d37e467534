//! Time from `perf`.

use crate::harness::{Folder, function};
use serde_json::Value;

/// The second loop does three times the work of the first, each through an inlined function.
const LIBRARY: &str =
    "static inline unsigned mix(unsigned h, unsigned i) { return (h ^ i) * 16777619u; }
unsigned work(unsigned n) {
  unsigned h = 1;
  for (unsigned i = 0; i < n; i++) h = mix(h, i);
  for (unsigned r = 0; r < n; r += n / 50)
    for (unsigned i = 0; i < 3 * (n / 50); i++) h = mix(h, i);
  return h;
}
";

fn recorded(flags: &str) -> Folder {
    let folder = Folder::new();
    folder.write("work.c", LIBRARY);
    folder.write(
        "main.c",
        "unsigned work(unsigned);\nint main(void) { return work(80000000) == 7; }\n",
    );
    folder.ok(&format!(
        "clang-22 -O2 {flags} -shared -fPIC -Wl,--build-id work.c -o libwork.so"
    ));
    folder.ok("clang-22 -O2 main.c -L. -lwork -Wl,-rpath,$ORIGIN -o program");
    folder.ok("perf record -q -N -e cpu-clock -o perf.data ./program");
    folder
}

fn share(report: &Value, index: usize, field: &str) -> f64 {
    function(report, "work")["loops"][index][field]
        .as_f64()
        .unwrap()
}

#[test]
fn each_loop_gets_its_share_through_inlining_and_a_shared_library() {
    let folder = recorded("-g");
    let report = folder.json("loopfacts analyze work.c --samples perf.data --format json");
    let [first, outer, inner] = [0, 1, 2].map(|index| share(&report, index, "time_share"));
    // These are shares of one run, with room for a busy machine.
    assert!(
        first > 0.05 && inner > first && outer < 0.05 && first + inner > 0.8,
        "{first} {outer} {inner}"
    );
    assert!((share(&report, 1, "total_time_share") - outer - inner).abs() < 1e-9);
    let text = folder.ok("loopfacts analyze work.c --run 'echo noise; ./program'");
    assert!(
        text.starts_with("work.c:6:5  in work, ") && text.contains("% of samples"),
        "{text}"
    );
    let query = "hottest(line) :- loop_time(l, own, _, total), 2 * own > total, loop_site(l, _, _, _, line).";
    assert_eq!(
        folder.ok(&format!(
            "loopfacts query work.c --samples perf.data --format csv -e '{query}'"
        )),
        "line\n6\n"
    );
}

#[test]
fn samples_that_do_not_fit_are_refused_with_the_cause() {
    let refused = |folder: &Folder, words: &str, cause: &str| {
        let run = folder.run(&format!("loopfacts analyze {words}"));
        assert!(
            run.code == 1 && run.err.contains(cause) && !run.out.contains("of samples"),
            "{words}: {run:?}"
        );
    };
    refused(
        &recorded("-g0"),
        "work.c --samples perf.data",
        "libwork.so, which has no line tables",
    );
    let folder = recorded("-g");
    refused(
        &folder,
        "gain.c --samples perf.data",
        "is it from another program?",
    );
    refused(
        &folder,
        "work.c --samples main.c",
        "main.c: it is not the whole, uncompressed output of `perf record`",
    );
    refused(
        &folder,
        "work.c --run 'exit 3'",
        "`exit 3` failed under perf",
    );
    let whole = std::fs::read(folder.path("perf.data")).unwrap();
    folder.write("cut.data", &whole[..whole.len() / 2]);
    refused(&folder, "work.c --samples cut.data", "cut.data: ");
    folder.write(
        "work.c",
        LIBRARY.replace("  unsigned h = 1;", "  unsigned h = 1;\n"),
    );
    refused(
        &folder,
        "work.c --samples perf.data",
        "work.c has changed since the program was built",
    );
    folder.ok("clang-22 -O1 -g -shared -fPIC -Wl,--build-id work.c -o libwork.so");
    refused(
        &folder,
        "work.c --samples perf.data",
        "has been rebuilt since",
    );
}

#[test]
fn a_dependency_is_read_if_it_has_samples_or_is_asked_for() {
    let folder = Folder::new();
    let package = |name: &str| {
        format!("[package]\nname = \"{name}\"\nversion = \"0.1.0\"\nedition = \"2021\"\n")
    };
    let rest = "[dependencies]\nhot = { path = \"../hot\" }\ncold = { path = \"../cold\" }\n[profile.release]\ndebug = 1\n";
    folder.write("app/Cargo.toml", package("app") + rest);
    folder.write(
        "app/src/main.rs",
        "fn main() { std::hint::black_box(hot::spin(std::hint::black_box(200_000_000))); }\n",
    );
    for name in ["hot", "cold"] {
        folder.write(&format!("{name}/Cargo.toml"), package(name));
        let body = "    let mut h = 1u32;\n    for i in 0..n {\n        h = (h ^ i).wrapping_mul(16777619);\n    }\n    h\n";
        folder.write(
            &format!("{name}/src/lib.rs"),
            format!("// {name}\n#[inline(never)]\npub fn spin(n: u32) -> u32 {{\n{body}}}\n"),
        );
    }
    folder.ok("cargo build -q --release --manifest-path app/Cargo.toml --target-dir built");
    let listed = |words: &str| {
        let text = folder.ok(&format!("loopfacts analyze app --full {words}"));
        ["in hot::spin", "in cold::spin"].map(|name| text.contains(name))
    };
    assert_eq!(listed(""), [false, false]);
    assert_eq!(listed("--run built/release/app"), [true, false]);
    assert_eq!(listed("--dependencies"), [true, true]);
}
