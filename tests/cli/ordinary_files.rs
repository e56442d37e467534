//! Files as people name and save them.

use crate::harness::{Folder, finished};
use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;

const C: &str = "void g(int);\nvoid f(void) { for (int i = 0; i < 700; i++) g(i); }\n";
const RUST: &str = "pub fn f(g: fn(u32)) { for i in 0..700 { g(i) } }\n";
const GLSL: &str = "#version 450\nlayout(binding = 0) buffer B { float a[]; };\n\
    void main() { for (int i = 0; i < 700; i++) a[i] *= 2; }\n";

#[track_caller]
fn assert_counts(folder: &Folder, name: &[u8], text: &[u8]) {
    let name = OsStr::from_bytes(name);
    let path = folder.path("").join(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
    let run = finished(folder.command("loopfacts analyze --format json").arg(name));
    assert!(
        run.out.contains(r#""trip_count":"700""#),
        "{name:?}: {run:?}"
    );
}

#[test]
fn a_name_may_be_in_upper_case_or_latin_1() {
    let folder = Folder::new();
    for (suffixes, text) in [
        (["c", "Cpp"], C),
        (["rs", "RS"], RUST),
        (["comp", "COMP"], GLSL),
    ] {
        let [plain, upper] = suffixes.map(str::as_bytes);
        assert_counts(
            &folder,
            &[b"d\xe9/caf\xe9.", plain].concat(),
            text.as_bytes(),
        );
        assert_counts(&folder, &[b"A.", upper].concat(), text.as_bytes());
    }
}

#[test]
fn a_byte_order_mark_changes_nothing() {
    let folder = Folder::new();
    folder.write("a.c", C);
    let module = folder.ok("clang-22 -O1 -S -emit-llvm a.c -o -");
    let database = r#"[{"directory": ".", "file": "a.c", "command": "cc -c a.c"}]"#;
    for (name, text) in [("a.ll", &*module), ("compile_commands.json", database)] {
        let marked = format!("\u{feff}{text}");
        assert_counts(&folder, name.as_bytes(), marked.as_bytes());
        let wide = Vec::from_iter(marked.encode_utf16().flat_map(u16::to_le_bytes));
        assert_counts(&folder, name.as_bytes(), &wide);
    }
}

#[test]
fn a_shader_may_have_a_mark_or_a_latin_1_comment() {
    let folder = Folder::new();
    assert_counts(
        &folder,
        b"a.comp",
        &[GLSL.as_bytes(), b"// caf\xe9\n"].concat(),
    );
    folder.ok("glslangValidator -V -g a.comp -o a.spv");
    assert!(
        folder
            .ok("loopfacts analyze a.spv")
            .contains("700 iterations")
    );
    folder.write("b.comp", GLSL);
    let clean = folder.ok("loopfacts analyze b.comp");
    folder.write("b.comp", format!("\u{feff}{GLSL}"));
    assert_eq!(folder.ok("loopfacts analyze b.comp"), clean);
}

#[test]
fn a_database_may_name_a_latin_1_path() {
    let folder = Folder::new();
    assert_counts(
        &folder,
        b"caf\xe9.c",
        &[b"// caf\xe9\n", C.as_bytes()].concat(),
    );
    let database =
        b"[{\"directory\": \".\", \"file\": \"caf\xe9.c\", \"command\": \"cc caf\xe9.c\"}]";
    assert_counts(&folder, b"compile_commands.json", database);
}

#[test]
fn rustc_decides_what_is_a_program() {
    let folder = Folder::new();
    for start in ["\u{feff}fn main()", "\tfn  main ()"] {
        folder.write("a.rs", format!("{start} {{}}"));
        folder.ok("loopfacts rewrite a.rs -o a.ll");
        assert!(folder.read("a.ll").contains(" @main("), "{start}");
    }
    for start in ["/*\nfn main() {}\n*/", "#![no_main]"] {
        assert_counts(&folder, b"a.rs", format!("{start}\n{RUST}").as_bytes());
    }
}
