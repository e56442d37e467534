use crate::project::Project;

const HEADER: &str = "struct row { unsigned char *to; int count; };\nvoid fill(struct row *row);\n";
const FILL: &str = r#"#include "fill.h"
void fill(struct row *row) {
  for (int i = 0; i < row->count; i++) row->to[i] = i * STEP;
}
"#;
const MAIN: &str = r#"#include <stdio.h>
#include "fill.h"
int main(void) {
  static unsigned char bytes[100];
  struct row apart = {bytes, 100}, itself = {(unsigned char *)&itself.count, 3};
  fill(&apart);
  fill(&itself);
  printf("%d %d\n", bytes[99], itself.count);
}
"#;
const OUTPUT: &str = "198 0\n";
const REWRITTEN: &str = "fill.c: 1 loop, 1 rewritten";
const FORCED: &str = "export LOOPFACTS_FORCE=1 LOOPFACTS_INSTRUMENT=1;";

fn project() -> Project {
    Project::new(&[("fill.h", HEADER), ("fill.c", FILL), ("main.c", MAIN)])
}

#[track_caller]
fn assert_both_copies_run(project: &Project, program: &str) {
    assert_eq!(
        project.run(program).says("passed 1 failed 1").stdout,
        OUTPUT
    );
}

#[test]
fn make_builds_a_shared_library_and_tracks_headers() {
    let project = project();
    project.write(
        "Makefile",
        "CFLAGS = -O2 -g -fPIC -MMD -MP -DSTEP=2\nmain: main.o libfill.so\n\
         libfill.so: fill.o\n\t$(CC) -shared $^ -o $@\n-include *.d\n",
    );
    let make = format!("{FORCED} make CC='loopfacts cc'");
    project
        .run(&make)
        .says(REWRITTEN)
        .says("main.c: 0 loops, 0 rewritten");
    assert_both_copies_run(&project, "LD_LIBRARY_PATH=. ./main");
    assert!(
        project
            .run("llvm-dwarfdump-22 --verify fill.o")
            .stdout
            .contains("fill.c")
    );
    project.run(&make).lacks("fill.c");
    project
        .run(&format!("touch -d tomorrow fill.h; {make}"))
        .says(REWRITTEN);
}

#[test]
fn cmake_builds_c_and_cxx() {
    let project = project();
    project.write("fill.cpp", FILL);
    project.write(
        "main.cpp",
        &format!("#include <string>\nstd::string text(99, 'x');\n{MAIN}"),
    );
    project.write(
        "CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.19)\nproject(fill C CXX)\nadd_compile_definitions(STEP=2)\n\
         add_executable(c main.c fill.c)\nadd_executable(cxx main.cpp fill.cpp)\n",
    );
    let configure = "CC='loopfacts cc' CXX='loopfacts c++' cmake -B out -DCMAKE_BUILD_TYPE=Release";
    let built = project.run(&format!("{FORCED} {configure} && cmake --build out"));
    built.says(REWRITTEN).says("fill.cpp: 1 loop, 1 rewritten");
    assert_both_copies_run(&project, "out/c");
    assert_both_copies_run(&project, "out/cxx");
}

#[test]
fn one_command_compiles_and_links_from_a_response_file() {
    let project = project();
    project.write(
        "flags",
        "-O3 '-DSTEP=(1 + 1)' main.c fill.c -o 'my $program'",
    );
    project.run(&format!(
        "{FORCED} ln -s \"$(which loopfacts)\" loopfacts-cc; ./loopfacts-cc @flags"
    ));
    assert_both_copies_run(&project, "'./my $program'");
}

#[test]
fn link_time_optimisation_keeps_the_rewrite() {
    let project = project();
    let flags = "-O2 -flto=thin -fuse-ld=lld -DSTEP=2";
    project
        .run(&format!("{FORCED} loopfacts cc {flags} main.c fill.c"))
        .says(REWRITTEN);
    assert_both_copies_run(&project, "./a.out");
}

#[test]
fn assembly_is_for_the_target_and_is_rewritten() {
    let flags = "-O2 -DSTEP=2 --target=aarch64-linux-gnu -S fill.c -o -";
    let assembly = project()
        .run(&format!("{FORCED} loopfacts cc {flags}"))
        .stdout;
    assert!(
        assembly.contains("strb") && assembly.contains("loopfacts.counts"),
        "{assembly}"
    );
}

#[test]
fn files_and_messages_are_the_real_compilers() {
    let project = project();
    project.write("bad.c", "int f(void) { return missing; }");
    project.write("conftest.c", FILL);
    for (flags, file) in [
        ("-O2 -g -c main.c", Some("main.o")),
        (
            "-O2 -DSTEP=2 -MD -MT 'odd name' -MF deps -c fill.c",
            Some("deps"),
        ),
        (
            "-O2 -DSTEP='2, 3' -Wall -Wp,-MMD,deps -c fill.c -lm",
            Some("deps"),
        ),
        ("-O2 -DSTEP=2 -E fill.c", None),
        ("-O2 -MM main.c", None),
        ("-O2 -c bad.c", None),
        ("-O2 -c absent.c", None),
        ("--version", None),
    ] {
        let real = project.attempt(&format!("clang-22 {flags}"));
        let expected = file.map(|file| project.read(file));
        let remove = file.map_or(String::new(), |file| format!("rm {file};"));
        let wrapped = format!("{FORCED} {remove} LOOPFACTS_LOG=log loopfacts cc {flags}");
        assert_eq!(project.attempt(&wrapped), real, "{flags}");
        assert_eq!(file.map(|file| project.read(file)), expected, "{flags}");
    }
    assert!(
        String::from_utf8(project.read("log"))
            .unwrap()
            .contains(REWRITTEN)
    );
    project
        .run("loopfacts cc -O2 -DSTEP=2 -c conftest.c")
        .lacks("loopfacts");
}

#[test]
fn an_error_in_one_source_or_in_the_link_fails_the_command() {
    let project = project();
    project.write("bad.c", "int f(void) { return missing; }");
    for (others, error) in [("main.c bad.c", "undeclared identifier"), ("", "main")] {
        let done = project.attempt(&format!(
            "{FORCED} loopfacts cc -O2 -DSTEP=2 fill.c {others}"
        ));
        assert_eq!(done.says(error).code, Some(1));
        assert!(!project.path("a.out").exists());
    }
}

#[test]
fn what_is_not_covered_is_named() {
    let project = project();
    for (line, reason) in [
        ("loopfacts cc -c fill.c", "it is not optimised"),
        (
            "loopfacts cc -O2 -save-temps -c fill.c",
            "it is compiled with -save-temps",
        ),
        (
            "loopfacts cc -O2 -fsanitize=address -c fill.c",
            "it is compiled with -fsanitize",
        ),
        (
            "loopfacts cc -O2 -xc -c - <fill.c",
            "its source can be read only once",
        ),
        (
            "LOOPFACTS_CC=gcc loopfacts cc -O2 -c fill.c",
            "gcc is not clang",
        ),
    ] {
        project
            .run(&format!("{line} -DSTEP=2"))
            .says(&format!("not covered: {reason}"));
    }
}

#[test]
fn a_failed_rewrite_keeps_the_original_code() {
    let project = project();
    project.run("clang-22 -O2 -DSTEP=2 -c fill.c -o real.o");
    let done = project.run("LOOPFACTS_LLVM=absent.so loopfacts cc -O2 -DSTEP=2 -c fill.c");
    done.says("warning: fill.c: kept the original code");
    assert_eq!(project.read("fill.o"), project.read("real.o"));
}

#[test]
fn a_source_that_compiles_only_unchanged_is_not_skipped_in_silence() {
    let project = project();
    // The module exists only once the first job of the same command has run.
    project.write("m.cppm", "export module m;\nexport int one() { return 1; }");
    project.write("user.cpp", "import m;\nint two() { return 2 * one(); }");
    let flags = "-O2 -std=c++20 -fmodule-output -fprebuilt-module-path=. -c m.cppm user.cpp";
    project
        .run(&format!("loopfacts c++ {flags}"))
        .says("warning: user.cpp: kept the original code");
}

#[test]
fn the_cc_crate_can_tell_that_it_is_clang() {
    let project = Project::new(&[("probe.c", "__clang_major__")]);
    assert!(project.run("loopfacts -E probe.c").stdout.ends_with("22\n"));
}

#[test]
fn a_misspelt_option_is_bad_usage() {
    for variable in [
        "LOOPFACTS_ONLY=peal",
        "LOOPFACTS_FORCE=maybe",
        "LOOPFACTS_AS_IS=maybe",
        "LOOPFACTS_SET=forse=1",
    ] {
        let done = project().attempt(&format!("{variable} loopfacts cc -O2 -c main.c"));
        assert_eq!(done.code, Some(2), "{done:?}");
    }
}

#[test]
fn the_second_half_keeps_the_options_of_the_language() {
    let project = project();
    let others = "double fused(double a, double b, double c) {\n\
        #pragma clang fp contract(off)\nreturn a * b + c; }\n\
        int bump(int *x) { return __atomic_fetch_add(x, 1, 5); }";
    project.write("others.h", others);
    for (flags, instruction, is_there) in [
        (
            "--target=x86_64-linux -mfma -ffp-contract=fast",
            "vfmadd",
            true,
        ),
        ("--target=x86_64-linux -mfma -ffast-math", "vfmadd", true),
        ("--target=x86_64-linux -mfma", "vfmadd", false),
        (
            "--target=armv7-linux-gnueabihf -mthread-model single",
            "ldrex",
            false,
        ),
    ] {
        let common = "-O2 -g -pedantic -Werror -DSTEP=2 -include others.h -MD -S fill.c";
        let line = format!("LOOPFACTS_FORCE=1 loopfacts cc {flags} {common}");
        project.run(&line).says(REWRITTEN);
        let text = |name| String::from_utf8(project.read(name)).unwrap();
        assert_eq!(text("fill.s").contains(instruction), is_there, "{flags}");
        assert!(text("fill.d").contains("fill.h"));
    }
}

#[test]
fn a_link_line_may_be_too_long_for_one_command() {
    let project = project();
    let padding = format!("-Wl,-L{}\n", "a/".repeat(500)).repeat(7000);
    project.write("long", &padding);
    project
        .run(&format!(
            "{FORCED} loopfacts cc -O2 -DSTEP=2 fill.c main.c @long -o 'a \"b'"
        ))
        .says(REWRITTEN);
    assert_both_copies_run(&project, "'./a \"b'");
}
