//! Modules that are broken, or that hold what is not modelled.

use crate::{Folder, assert_has};

const LOOP: &str = "for (int i = 0; i < pushed.n; i++) if (i < 2) data[i] *= 3;";
const MULTIPLY: [u8; 4] = [132, 0, 5, 0];

#[test]
fn a_broken_module_gets_an_error_that_names_the_cause() {
    let folder = Folder::with_shader(LOOP);
    let good = folder.read("a.spv");
    let multiply = 4 * good.chunks(4).position(|word| word == MULTIPLY).unwrap();
    let with = |at: usize, bytes: &[u8]| [&good[..at], bytes, &good[at + bytes.len()..]].concat();
    let cases = [
        (with(0, b"\x7fELF"), "the magic number is 0x464c457f"),
        (good[..12].to_vec(), "truncated: it ends in the header"),
        (
            good[..multiply + 8].to_vec(),
            "truncated: it ends inside an instruction",
        ),
        (
            good[..multiply].to_vec(),
            "truncated: it ends inside a function",
        ),
        (
            with(multiply + 12, &9999u32.to_le_bytes()),
            "OpIMul uses the undefined id %9999",
        ),
        (
            with(multiply + 12, &good[multiply + 8..multiply + 12]),
            "where it is not defined",
        ),
        (
            with(multiply, &60000u16.to_le_bytes()),
            "opcode 60000, which is not supported",
        ),
    ];
    for (bytes, cause) in cases {
        folder.write("bad.spv", bytes);
        let (code, said) = folder.attempt("loopfacts rewrite bad.spv -o out.spv");
        assert_eq!(code, Some(1), "{said}");
        assert_has(&said, "bad.spv: ");
        assert_has(&said, cause);
        assert!(!folder.path("out.spv").exists());
    }
}

#[test]
fn no_changed_word_causes_a_panic() {
    use loopfacts_extractors::spirv::{Module, Options, extract};
    let good = Folder::with_shader(LOOP).read("a.spv");
    let (mut read, mut refused) = (0, 0);
    for (at, change) in (0..good.len())
        .step_by(2)
        .flat_map(|at| [1, 2, 4, 16].map(|change| (at, change)))
    {
        let mut bytes = good.clone();
        bytes[at] ^= change;
        match Module::read(&bytes) {
            Ok(module) => extract(&module, Options::default(), |_| read += 1),
            Err(_) => refused += 1,
        }
    }
    assert!(
        read > 100 && refused > 100,
        "{read} read, {refused} refused"
    );
}

#[test]
fn what_is_not_modelled_or_not_structured_is_left_alone() {
    let folder = Folder::with_shader(LOOP);
    let edits = [
        ("s/OpIMul/OpUAverageINTEL/", "unsupported-instruction"),
        ("/OpLoopMerge/d", "unstructured-loop"),
    ];
    for (edit, reason) in edits {
        folder.run(&format!(
            "spirv-dis a.spv | sed '{edit}' > b.txt && spirv-as b.txt -o b.spv"
        ));
        assert_eq!(
            folder.loops("b.spv")[0]["peel"]["reasons"][0]["code"],
            reason
        );
        folder.run("loopfacts rewrite --force b.spv -o c.spv");
        assert_eq!(folder.read("b.spv"), folder.read("c.spv"));
    }
}

#[test]
fn glslang_s_complaint_is_passed_on() {
    let folder = Folder::new();
    folder.write("a.frag", "#version 450\nvoid main() { missing++; }\n");
    let (code, said) = folder.attempt("loopfacts analyze a.frag");
    assert_eq!(code, Some(1));
    assert_has(&said, "'missing' : undeclared identifier");
}
