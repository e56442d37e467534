//! A worker on good files, bad files and children that misbehave.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use loopfacts_facts::plan::{Plan, Step, Version};
use loopfacts_facts::{FunctionFacts, Loop, Relation};
use loopfacts_worker::{Cause, Library, Limits, Options, Origin, Worker, libraries};
use tempfile::TempDir;

const PROGRAM: &str = env!("CARGO_BIN_EXE_loopfacts");
const AS_WORKER: &str = "--loopfacts-worker";
const REWRITE: Options = Options {
    as_is: false,
    cycles_only: false,
    with_globals: false,
    limits: None,
    for_rewrite: true,
    frees_when_idle: true,
};
const GOOD: &str = "
define void @fill(ptr %a, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr i64, ptr %a, i64 %i
  store i64 %i, ptr %at
  %next = add i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}
define void @nothing() {
  ret void
}";

const DEBUG_INFO_FLAG: &str =
    "\n!llvm.module.flags = !{!0}\n!0 = !{i32 2, !\"Debug Info Version\", i32 3}";

fn invalid() -> String {
    GOOD.replace("store i64 %i,", "store i64 %next,")
}

struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn file(&self, name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
        fs::write(self.path(name), bytes).unwrap();
        self.path(name)
    }

    fn bitcode(&self) -> Vec<u8> {
        let mut assemble = Command::new("llvm-as-22");
        let output = assemble
            .args(["good.ll", "-o", "-"])
            .current_dir(self.0.path());
        self.file("good.ll", GOOD);
        let output = output.output().expect("llvm-as-22");
        assert!(output.status.success());
        output.stdout
    }
}

fn worker() -> Worker {
    Worker::new(PROGRAM, &[AS_WORKER])
}

fn facts(worker: &mut Worker, path: &Path) -> Result<Vec<FunctionFacts>, loopfacts_worker::Error> {
    let mut functions = Vec::new();
    worker.open(path, Options::default(), |facts| functions.push(facts))?;
    Ok(functions)
}

fn plan(facts: &FunctionFacts) -> Plan {
    let target = Loop(facts.rows(Relation::NaturalLoop).next().unwrap()[0] as u32);
    let (precondition, fixed, unwrapped, groups, disjoint) = Default::default();
    let steps = vec![Step::Version(Version {
        target: target.into(),
        precondition,
        fixed,
        unwrapped,
        groups,
        disjoint,
    })];
    Plan {
        function: facts.name().to_owned(),
        steps,
    }
}

#[test]
fn text_and_bitcode_give_the_same_facts_in_order() {
    let (folder, mut worker) = (Folder::new(), worker());
    let bitcode = folder.file("good.bc", folder.bitcode());
    let from_text = facts(&mut worker, &folder.path("good.ll")).unwrap();
    assert_eq!(
        from_text
            .iter()
            .map(FunctionFacts::name)
            .collect::<Vec<_>>(),
        ["fill", "nothing"]
    );
    assert_eq!(facts(&mut worker, &bitcode).unwrap(), from_text);
    let opened = worker.open(&bitcode, REWRITE, drop).unwrap();
    assert_eq!((opened.producer, opened.version[0]), (Some(22), 22));
}

#[test]
fn every_installed_library_serves_alone_and_rustcs_is_one() {
    let folder = Folder::new();
    let input = folder.file("good.ll", GOOD);
    let expected = facts(&mut worker(), &input).unwrap();
    let usable: Vec<_> = libraries()
        .filter(|library| library.is_supported())
        .collect();
    assert!(
        usable.iter().any(|library| library.origin == Origin::Rustc),
        "{usable:?}"
    );
    for library in usable {
        let mut worker = worker().with_library(library.clone());
        assert_eq!(facts(&mut worker, &input).unwrap(), expected, "{library:?}");
        let (opened, output) = (
            worker.open(&input, REWRITE, drop).unwrap(),
            folder.path("out.bc"),
        );
        let major = opened.version[0];
        opened.rewrite(vec![plan(&expected[0])], &output).unwrap();
        assert_eq!(
            worker.open(&output, REWRITE, drop).unwrap().producer,
            Some(major)
        );
        assert_eq!(
            facts(&mut worker, &output).unwrap()[0]
                .rows(Relation::NaturalLoop)
                .len(),
            2
        );
    }
}

#[test]
fn a_bad_file_costs_only_itself() {
    let (folder, mut worker) = (Folder::new(), worker());
    let bitcode = folder.bitcode();
    let future = "nonsense\n!llvm.ident = !{!0}\n!0 = !{!\"clang version 99.0.0\"}";
    let cases = [
        (folder.path("missing.ll"), "cannot read it: No such file"),
        (folder.path(""), "cannot read it: Is a directory"),
        (folder.file("empty.bc", ""), "the file is empty"),
        (
            folder.file("object.bc", b"\x7fELF\0\0"),
            "neither LLVM bitcode nor textual IR",
        ),
        (
            folder.file("half.bc", &bitcode[..bitcode.len() / 8 * 4]),
            "truncated or corrupt",
        ),
        (
            folder.file("half.ll", &GOOD[..GOOD.len() / 2]),
            "cannot parse it: line ",
        ),
        (
            folder.file("escape.ll", "\x1b[2J"),
            "cannot parse it: line 1:1",
        ),
        (
            folder.file("invalid.ll", invalid()),
            "the IR is invalid: Instruction does not dominate",
        ),
        (
            folder.file("aborts.ll", invalid() + DEBUG_INFO_FLAG),
            "the IR is invalid: Instruction does not",
        ),
        (
            folder.file("future.ll", future),
            "too new: it comes from LLVM 99",
        ),
    ];
    for (path, cause) in cases {
        let message = facts(&mut worker, &path).unwrap_err().to_string();
        assert!(
            message.starts_with(path.to_str().unwrap()) && message.contains(cause),
            "{message}"
        );
        assert!(!message.contains('\x1b'));
        assert_eq!(
            facts(&mut worker, &folder.path("good.ll")).unwrap().len(),
            2
        );
    }
}

#[test]
fn bitcode_is_never_given_to_a_library_older_than_its_producer() {
    let folder = Folder::new();
    let newest = libraries()
        .find(|library| library.major == Some(22))
        .expect("libLLVM 22");
    let library = Library {
        major: Some(21),
        ..newest.clone()
    };
    let error = facts(
        &mut worker().with_library(library),
        &folder.file("a.bc", folder.bitcode()),
    );
    assert!(matches!(
        error.unwrap_err().cause,
        Cause::TooNew {
            producer: 22,
            newest: 21
        }
    ));
}

#[test]
fn flipped_bits_give_facts_or_an_error() {
    let folder = Folder::new();
    let bitcode = folder.bitcode();
    let mut worker = worker().with_limits(Limits {
        silence: Duration::from_secs(10),
        ..Limits::default()
    });
    let mut refused = 0;
    for bit in (300..bitcode.len() * 8).step_by(211) {
        let mut corrupt = bitcode.clone();
        corrupt[bit / 8] ^= 1 << (bit % 8);
        if let Err(error) = worker.open_bytes(Path::new("a.bc"), corrupt, Options::default(), drop)
        {
            assert!(!error.to_string().contains("panicked"), "{error}");
            refused += 1;
        }
    }
    assert!(refused > 5, "{refused}");
    assert_eq!(
        facts(&mut worker, &folder.path("good.ll")).unwrap().len(),
        2
    );
}

#[test]
fn a_child_that_dies_hangs_or_babbles_is_an_error() {
    let folder = Folder::new();
    let input = folder.file("good.ll", GOOD);
    let library = libraries().find(|library| library.is_supported()).unwrap();
    let cause = |script: &str, silence| {
        let limits = Limits {
            silence: Duration::from_millis(silence),
            ..Limits::default()
        };
        let worker = Worker::new("sh", &["-c", script]).with_limits(limits);
        facts(&mut worker.with_library(library.clone()), &input)
            .unwrap_err()
            .cause
    };
    let died = cause("echo last words >&2; exit 7", 30_000).to_string();
    assert!(
        died.contains("status: 7") && died.ends_with(": last words"),
        "{died}"
    );
    assert!(matches!(cause("exec sleep 60", 50), Cause::Hung(_)));
    assert!(matches!(
        cause("echo this is no frame", 30_000),
        Cause::Crashed { .. }
    ));
    let missing = facts(&mut Worker::new(folder.path("no-program"), &[]), &input);
    assert!(matches!(missing.unwrap_err().cause, Cause::Spawn(_)));
}

#[cfg(target_os = "linux")]
#[test]
fn runaway_allocation_is_stopped() {
    let (folder, mut worker) = (Folder::new(), worker());
    let huge = "@g = global <2000000000 x i64> splat (i64 ptrtoint (ptr @g to i64))";
    let error = facts(&mut worker, &folder.file("huge.ll", huge)).unwrap_err();
    assert!(matches!(error.cause, Cause::OutOfMemory(_)), "{error}");
    assert_eq!(
        facts(&mut worker, &folder.file("good.ll", GOOD))
            .unwrap()
            .len(),
        2
    );
}

#[test]
fn a_file_that_is_not_a_library_is_named() {
    let path = Folder::new().file("libLLVM.so", "text");
    let library = Library {
        path,
        major: None,
        origin: Origin::Setting,
    };
    let message = worker().probe(&library).unwrap_err().to_string();
    assert!(
        message.starts_with(&format!("cannot load {}", library.path.display())),
        "{message}"
    );
}

#[test]
fn a_child_exits_quietly_when_its_parent_goes() {
    let output = Command::new(PROGRAM)
        .arg(AS_WORKER)
        .stdin(Stdio::null())
        .output()
        .unwrap();
    assert!(output.status.success() && output.stdout.is_empty() && output.stderr.is_empty());
}

#[test]
fn output_is_whole_or_absent() {
    let (folder, mut worker) = (Folder::new(), worker());
    let input = folder.file("good.ll", GOOD);
    let good = plan(&facts(&mut worker, &input).unwrap()[0]);
    let misfit = Plan {
        function: "nothing".to_owned(),
        ..good.clone()
    };
    let mut rewrite =
        |plans, output: &Path| worker.open(&input, REWRITE, drop)?.rewrite(plans, output);

    for output in [folder.path("new.ll"), input.clone()] {
        let error = rewrite(vec![good.clone(), misfit.clone()], &output).unwrap_err();
        assert!(matches!(error.cause, Cause::Rewrite(_)), "{error}");
    }
    let error = rewrite(vec![], &folder.path("no-folder/out.ll")).unwrap_err();
    assert!(
        matches!(error.cause, Cause::Write(_)) && error.path.ends_with("out.ll"),
        "{error}"
    );
    rewrite(vec![], &input).unwrap();
    assert_eq!(fs::read_to_string(&input).unwrap(), GOOD);
    rewrite(vec![good], &input).unwrap();
    assert!(fs::read_to_string(&input).unwrap().contains("\nloop.slow:"));
    assert_eq!(fs::read_dir(folder.path("")).unwrap().count(), 1);
}

#[test]
fn writing_with_a_newer_library_than_the_producers_is_a_warning() {
    let folder = Folder::new();
    let old = format!("{GOOD}\n!llvm.ident = !{{!0}}\n!0 = !{{!\"clang version 15.0.7\"}}");
    let mut worker = worker();
    let opened = worker
        .open(&folder.file("old.ll", old), REWRITE, drop)
        .unwrap();
    let oldest = libraries()
        .filter(|each| each.is_supported())
        .filter_map(|each| each.major)
        .min();
    assert_eq!(Some(opened.version[0]), oldest);
    let warnings = opened.rewrite(vec![], &folder.path("out.bc")).unwrap();
    assert!(
        matches!(&warnings[..], [only] if only.contains("comes from LLVM 15")),
        "{warnings:?}"
    );
}

/// With debug info, the check is left to LLVM's parser.
#[test]
fn every_library_refuses_invalid_code_with_debug_info() {
    let folder = Folder::new();
    let text = folder.file("invalid.ll", invalid() + DEBUG_INFO_FLAG);
    let bitcode = folder.path("invalid.bc");
    let mut assemble = Command::new("llvm-as-22");
    assert!(
        assemble
            .arg("-disable-verify")
            .arg(&text)
            .status()
            .unwrap()
            .success()
    );
    for library in libraries().filter(|library| library.is_supported()) {
        let readable = if library.major >= Some(22) {
            &[&text, &bitcode][..]
        } else {
            &[&text]
        };
        for path in readable {
            let error = facts(&mut worker().with_library(library.clone()), path).unwrap_err();
            assert!(
                matches!(error.cause, Cause::Invalid(_)),
                "{library:?}: {error}"
            );
        }
    }
}
