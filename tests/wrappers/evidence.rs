//! What the optimiser, samples and the processor have to say about a build.

use crate::project::Project;

const FILL: &str = "struct row { unsigned char *to; int count; };
__attribute__((noinline)) void NAME(struct row *row) {
  for (int i = 0; i < row->count; i++) row->to[i] = row->to[i] * 3 + i;
}
";
const MAIN: &str = r#"#include <stdio.h>
struct row { unsigned char *to; int count; };
void hot(struct row *), beside(struct row *), cold(struct row *);
int main(void) {
  static unsigned char bytes[4000];
  struct row row = {bytes, 4000};
  for (int i = 0; i < 50000; i++) hot(&row);
  row.count = 50, beside(&row), cold(&row);
  printf("%d %d\n", bytes[7], bytes[3999]);
}
"#;

fn project() -> Project {
    let named = |name| FILL.replace("NAME", name);
    let two = named("hot") + named("beside").split_once('\n').unwrap().1;
    Project::new(&[
        ("loops.h", &two),
        ("hot.c", "#include \"loops.h\"\n"),
        ("cold.c", &named("cold")),
        ("main.c", MAIN),
    ])
}

#[test]
fn with_samples_only_loops_that_matter_are_rewritten() {
    let project = project();
    project.run("clang-22 -O2 -g hot.c cold.c main.c -o program");
    let expected = project.run("perf record -q -N -e cpu-clock -o perf.data ./program");
    let build = "export LOOPFACTS_SAMPLES=perf.data; for each in hot cold main; do \
                 loopfacts cc -O2 -c $each.c; done; loopfacts cc hot.o cold.o main.o -o program";
    // The second build no longer has the program that was sampled.
    for _ in 0..2 {
        (project.run(build))
            .says("hot.c: 2 loops, 1 rewritten, at ./loops.h:3")
            .says("cold.c: not covered: it has too few of the samples");
        assert_eq!(project.run("./program").stdout, expected.stdout);
    }
    project.run("clang-22 -O2 -c cold.c -o plain.o && cmp cold.o plain.o");
    let refused = project.attempt("LOOPFACTS_SAMPLES=main.c loopfacts cc -O2 -c hot.c");
    assert_eq!(refused.says("main.c: it is not the whole").code, Some(2));
}

#[test]
fn a_copy_for_wider_vectors_runs_where_it_can_and_fuses_nothing() {
    let project = project();
    let source =
        "void f(float *a, float *b, int n) { for (int i = 0; i < n; i++) a[i] = a[i] * b[i] + 1; }";
    project.write("float.c", source);
    let build = "LOOPFACTS_CPU=x86-64-v3 loopfacts cc -O2 -g hot.c cold.c float.c main.c -o wide";
    project.run(build).says("float.c: 1 loop, 1 rewritten");
    let expected = project.run("clang-22 -O2 hot.c cold.c main.c -o plain && ./plain");
    assert_eq!(project.run("./wide").stdout, expected.stdout);
    let code = |symbol: &str| {
        project
            .run(&format!("objdump --disassemble={symbol} wide"))
            .stdout
    };
    assert!(code("f.v3").contains("ymm") && !code("f.v3").contains("vfmadd"));
    assert!(code("f").contains("<f.v3>") && !code("f").contains("ymm"));
    let refused = project.attempt("LOOPFACTS_CPU=x86-64-v9 loopfacts cc -O2 -c hot.c");
    assert_eq!(refused.says("the only one is x86-64-v3").code, Some(2));
}

#[test]
fn a_rewrite_that_the_optimiser_gains_nothing_from_is_dropped() {
    let source = "void f(float *a, const float *b, int n, int edge) {
  for (int i = 0; i < n; i++) a[i] = b[i] * b[i] * b[i] + b[i] * b[i] + (i < edge ? 1 : b[i]);
}";
    let project = Project::new(&[("f.c", source)]);
    let strict = "export LOOPFACTS_SET=max-trial-size-percent=20;";
    let rewritten = |line: &str| project.run(line).stderr.contains("1 rewritten");
    assert!(rewritten(&format!(
        "{strict} LOOPFACTS_NO_OBSERVE=1 loopfacts cc -O3 -c f.c"
    )));
    assert!(!rewritten(&format!("{strict} loopfacts cc -O3 -c f.c")));
    let why = project.run("loopfacts why f.c f.c:2 --set max-trial-size-percent=20");
    assert!(why.stdout.contains("[no-better]"), "{}", why.stdout);
}

#[test]
fn an_array_that_is_passed_twice_still_gets_a_fast_copy() {
    let source = r#"struct job { unsigned char *to, *from; int count; };
__attribute__((noinline)) void f(struct job *job) {
  for (int i = 0; i < job->count; i++) job->to[i] = job->from[i] * 3;
}
int main(void) {
  static unsigned char a[99] = {1}, b[99] = {5};
  void (*volatile run)(struct job *) = f;
  run(&(struct job){a, b, 99}), run(&(struct job){a, a, 99});
  return a[0] != 45;
}"#;
    let project = Project::new(&[("f.c", source)]);
    let line = "LOOPFACTS_INSTRUMENT=1 loopfacts cc -O2 f.c -o f && ./f";
    project.run(line).says("f.c:3 passed 2 failed 0");
}

#[test]
fn cxx_with_no_rewrite_comes_out_as_clang_makes_it() {
    let source = "#include <string>\n#warning once\nstd::string twice(std::string text) { return text + text; }";
    let project = Project::new(&[("f.cpp", source)]);
    let wrapped = project.run("loopfacts c++ -O2 -g -c f.cpp -o wrapped.o");
    assert_eq!(wrapped.stderr.matches("1 warning generated").count(), 1);
    project.run("clang++-22 -O2 -g -c f.cpp -o plain.o && cmp plain.o wrapped.o");
}
