//! What the report says of vectorisation, and that it is true of the user's build.

use crate::harness::{Folder, function, items};
use serde_json::{Value, json};

const LOOPS: &str = "void add(float *restrict a, const float *b, int n) {
  for (int i = 0; i < n; i++) a[i] += b[i];
}
float total(const float *a, int n, long step) {
  float sum = 0;
  for (int i = 0; i < n; i++) sum += a[i * step];
  return sum;
}
void divide(long *restrict a, const long *b, int n) {
  for (int i = 0; i < n; i++) a[i] /= b[i];
}
void clear(int *a, int n) {
  for (int i = 0; i < n; i++) a[i] = 0;
}
";

fn vectorise(folder: &Folder, words: &str, name: &str) -> Value {
    let report = folder.json(&format!("loopfacts analyze --format json {words}"));
    function(&report, name)["loops"][0]["vectorise"].clone()
}

#[test]
fn the_optimiser_is_asked_with_the_users_flags() {
    let folder = Folder::new();
    folder.write("a.c", LOOPS);
    for (flags, observed) in [
        ("", json!({"width": 4, "interleave": 2})),
        ("-march=x86-64-v3", json!({"width": 8, "interleave": 4})),
        ("-O1", Value::Null),
        ("-fno-vectorize", Value::Null),
    ] {
        assert_eq!(
            vectorise(&folder, &format!("a.c -- {flags}"), "add").get("observed"),
            Some(&observed),
            "{flags}"
        );
    }
    folder.ok("clang-22 -O3 -flto=thin -c a.c -o a.bc");
    for words in ["a.bc", "a.c --no-observe"] {
        assert_eq!(vectorise(&folder, words, "add").get("observed"), None);
    }
    assert_eq!(
        vectorise(&folder, "a.bc --observe", "add")["observed"]["width"],
        4
    );
}

#[test]
fn a_scalar_loop_has_the_reason_of_the_rules_or_else_of_the_optimiser() {
    let folder = Folder::new();
    folder.write("a.c", LOOPS);
    for (name, legal, code, words) in [
        ("total", false, "float-order", "`sum`"),
        ("divide", true, "optimiser-declined", "cost model"),
        ("clear", true, "loop-replaced", "library call"),
    ] {
        let verdict = vectorise(&folder, "a.c", name);
        assert_eq!(
            (&verdict["legal"], &verdict["reasons"][0]["code"]),
            (&legal.into(), &code.into()),
            "{verdict}"
        );
        assert!(
            verdict["observed"].is_null()
                && verdict["reasons"][0]["message"]
                    .as_str()
                    .unwrap()
                    .contains(words),
            "{verdict}"
        );
    }
    let text = folder.ok("loopfacts analyze a.c --function total");
    assert!(
        text.contains("strides in bytes: 4 * step for `a[i * step]`") && !text.contains("in add"),
        "{text}"
    );
    let rewritten = vectorise(&folder, "gain.c", "brighten");
    assert!(
        rewritten["observed"].is_null()
            && rewritten["observed_after_rewrite"]["width"].as_i64() > Some(1),
        "{rewritten}"
    );
}

#[test]
fn losing_vectorisation_is_a_regression() {
    let folder = Folder::new();
    folder.write("a.c", LOOPS);
    folder.ok("loopfacts analyze a.c -o old.json");
    assert_eq!(
        folder
            .run("loopfacts diff old.json a.c --fail-on change")
            .code,
        0
    );
    let run = folder.run("loopfacts diff old.json a.c --fail-on regression -- -fno-vectorize");
    assert!(
        run.code == 1
            && run
                .out
                .contains("vectorised: 4 lanes -> scalar (regression)"),
        "{run:?}"
    );
}

#[test]
fn what_pays_is_what_rewrite_and_the_wrapper_do() {
    let folder = Folder::new();
    // -O3 unswitches the first, unrolls the second and peels the third.
    folder.write("a.c", "struct image { unsigned char *p; int n, gain; };
void unswitched(struct image *m, void (*tell)(int)) {
  for (int x = 0; x < m->n; x++) { if (tell) tell(x); m->p[x] = m->p[x] * m->gain >> 8; }
}
void unrolled(struct image *m) {
  for (int x = 0; x < m->n; x++) for (int c = 0; c < 3; c++) m->p[3 * x + c] = m->p[3 * x + c] * m->gain >> 8;
}
void peeled(int *restrict a, const int *b, int n) {
  for (int i = 0; i < n; i++) a[i] = b[i] + (i > 0 ? b[i - 1] : 0);
}
");
    let report = folder.json("loopfacts analyze a.c --format json");
    let loops = items(&report["modules"][0]["functions"])
        .iter()
        .flat_map(|each| items(&each["loops"]));
    let promised = Vec::from_iter(
        loops
            .filter(|each| each["likely_gain"] != 0)
            .map(|each| format!("a.c:{}", each["location"]["line"])),
    );
    assert_eq!(promised, ["a.c:3", "a.c:6"]);
    let done = folder.run("loopfacts rewrite a.c -o a.bc").err;
    assert!(
        done.contains("rewrote 2 of") && promised.iter().all(|place| done.contains(place)),
        "{done}"
    );
    let wrapped = folder.run("loopfacts cc -O3 -g -c a.c").err;
    assert!(
        wrapped.contains("2 rewritten, at a.c:3 and a.c:6"),
        "{wrapped}"
    );
}

#[test]
fn the_costliest_loops_come_first_and_the_rest_are_counted() {
    let folder = Folder::new();
    let each = |number: usize| {
        format!(
            "void f{number}(volatile int *a) {{ for (int i = 0; i < {}; i++) *a = i; }}\n",
            1000 * number
        )
    };
    folder.write("a.c", String::from_iter((1..=23).map(each)));
    let titles = |words: &str| {
        let text = folder.ok(&format!("loopfacts analyze a.c gain.c {words}"));
        Vec::from_iter(
            text.lines()
                .filter(|line| line.contains(".c:") && line.contains("  in "))
                .map(String::from),
        )
    };
    assert_eq!(titles("").len(), 20);
    assert!(
        matches!(&titles("--top 2")[..], [first, second] if first.contains("f23,") && second.contains("f22,"))
    );
    assert_eq!(titles("--top 99 --file a.c").len(), 23);
    assert!(
        folder
            .ok("loopfacts analyze a.c")
            .contains("--top 23 shows the other 3 loops.")
    );
}

#[test]
fn loops_are_listed_as_their_authors_wrote_them() {
    let folder = Folder::new();
    folder.write("a.c", "#define BOTH(a, n) for (int i = 0; i < n; i++) a[i] = i; for (int i = 0; i < n; i++) a[i] *= a[n - i];
void f(volatile int *a, int n) {
  BOTH(a, n)
}
");
    assert_eq!(
        folder
            .ok("loopfacts analyze a.c")
            .matches("a.c:3:3  in f,")
            .count(),
        2
    );
    folder.write(
        "a.rs",
        "pub fn scaled(from: &[f32], to: &mut Vec<f32>) {
    for value in from {
        to.push(value * 2.0);
    }
}
pub fn forget(_names: Vec<String>) {}
pub fn index(v: &[u32], w: &mut [u32]) {
    for i in 0..v.len() {
        w[0] ^= std::hint::black_box(v[i]);
    }
}
",
    );
    let text = folder.ok("loopfacts analyze a.rs");
    assert!(
        text.contains("a.rs:2:18  in a::scaled") && text.contains("v.len() iterations"),
        "{text}"
    );
    assert!(
        !text.contains("forget") && !text.contains("drop") && !text.contains('@'),
        "{text}"
    );
}
