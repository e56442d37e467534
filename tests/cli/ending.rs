//! A signal or a closed pipe ends a command quietly, and nothing of it stays behind.

use crate::harness::{BINARY, Folder};
use rustix::process::{Pid, Signal, kill_process, kill_process_group};
use std::fs;
use std::io::{self, BufRead, BufReader, Read};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

/// Stands in for a compiler that takes long, has a child, and leaves a temporary file when it dies.
const SLOW_COMPILER: &str = r#"#!/bin/sh
case "$*" in *-\#\#\#*) ;; *) mktemp >/dev/null ;; esac
sh -c 'touch started; exec sleep 600'
true
"#;

/// The command, in a process group of its own, with its temporary files in `tmp`.
fn isolated(folder: &Folder, line: &str) -> Command {
    fs::create_dir_all(folder.path("tmp")).unwrap();
    // Whoever runs the tests may have had these signals ignored.
    let line = line.replacen(
        "loopfacts",
        &format!("env --default-signal=INT,TERM,HUP '{BINARY}'"),
        1,
    );
    let mut command = folder.command(&line);
    command.env("TMPDIR", folder.path("tmp")).process_group(0);
    command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    command
}

fn wait_until(what: &str, holds: impl Fn() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < Duration::from_secs(120), "{what}");
        std::thread::sleep(Duration::from_millis(5));
    }
}

/// The living processes of the child's group.
fn group(child: &Child) -> Vec<String> {
    let stats = fs::read_dir("/proc").unwrap().flatten();
    let stats = stats.filter_map(|entry| fs::read_to_string(entry.path().join("stat")).ok());
    let is_member = |stat: &String| {
        let fields: Vec<&str> = stat
            .rsplit(')')
            .next()
            .unwrap()
            .split_whitespace()
            .collect();
        fields[0] != "Z" && fields[2] == child.id().to_string()
    };
    stats.filter(is_member).collect()
}

fn assert_left_nothing(folder: &Folder, child: &Child, line: &str) {
    assert_eq!(group(child), [""; 0], "{line}");
    assert_eq!(
        fs::read_dir(folder.path("tmp")).unwrap().count(),
        0,
        "{line}"
    );
}

/// A terminal sends Ctrl-C to the whole group; `kill` reaches only the program itself.
fn end(folder: &Folder, mut child: Child, signal: Signal, line: &str) {
    let send = if signal == Signal::INT {
        kill_process_group
    } else {
        kill_process
    };
    let _open = child.stdin.take();
    send(Pid::from_child(&child), signal).unwrap();
    assert_eq!(
        child.wait().unwrap().signal(),
        Some(signal.as_raw()),
        "{line}"
    );
    assert_left_nothing(folder, &child, line);
    assert_eq!(
        io::read_to_string(child.stderr.unwrap()).unwrap(),
        "",
        "{line}"
    );
}

#[test]
fn a_signal_ends_the_compiler_and_removes_its_files() {
    let lines = [
        "loopfacts analyze gain.c -o out",
        "loopfacts rewrite gain.c -o out",
        "loopfacts why gain.c gain.c:4",
        "loopfacts query gain.c --named blockers",
        "loopfacts facts gain.c -D out",
        "loopfacts diff plain.ll gain.c",
        "loopfacts watch gain.c",
        "loopfacts corpus index gain.c --store store",
        "loopfacts cc -O2 -c gain.c -o out",
    ];
    for line in lines {
        for signal in [Signal::INT, Signal::TERM, Signal::HUP] {
            let folder = Folder::new();
            folder.write("slow", SLOW_COMPILER);
            fs::set_permissions(folder.path("slow"), fs::Permissions::from_mode(0o755)).unwrap();
            let mut command = isolated(&folder, line);
            let child = command
                .env("LOOPFACTS_CLANG", folder.path("slow"))
                .spawn()
                .unwrap();
            wait_until(line, || folder.path("started").exists());
            end(&folder, child, signal, line);
            assert!(!folder.path("out").exists(), "{line}");
        }
    }
}

#[test]
fn a_signal_ends_workers_that_are_busy_or_idle() {
    let folder = Folder::new();
    let function = folder.read("plain.ll");
    let functions = (0..20_000).map(|number| function.replace("=sum", &format!("f{number}")));
    folder.write("large.ll", String::from_iter(functions));
    for signal in [Signal::INT, Signal::TERM] {
        // With a small file first, the worker is forked.
        for line in [
            "loopfacts analyze large.ll",
            "loopfacts analyze -j1 plain.ll large.ll",
        ] {
            let child = isolated(&folder, line).spawn().unwrap();
            wait_until(line, || group(&child).len() > 1);
            end(&folder, child, signal, line);
        }

        let line = "loopfacts watch plain.ll --format json";
        let mut child = isolated(&folder, line).spawn().unwrap();
        let first = BufReader::new(child.stdout.as_mut().unwrap())
            .lines()
            .next();
        assert!(first.is_some() && group(&child).len() > 1);
        end(&folder, child, signal, line);
    }
}

#[test]
fn the_worker_that_starts_first_is_gone_however_the_run_ends() {
    let folder = Folder::new();
    folder.write("empty.ll", "");
    for (words, code) in [
        ("plain.ll", 0),
        ("plain.ll --help", 0),
        ("empty.ll", 1),
        ("plain.ll --rules missing", 1),
        ("plain.ll --no-such-flag", 2),
    ] {
        let line = format!("loopfacts analyze {words}");
        let mut child = isolated(&folder, &line).spawn().unwrap();
        assert_eq!(child.wait().unwrap().code(), Some(code), "{line}");
        assert!(group(&child).is_empty(), "{line}");
    }
}

#[test]
fn a_signal_that_is_ignored_stays_so() {
    let folder = Folder::new();
    let line = format!("nohup '{BINARY}' watch plain.ll --format json");
    let mut command = folder.command(&line);
    let mut child = command
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    child.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    for signal in [Signal::HUP, Signal::TERM] {
        kill_process(Pid::from_child(&child), signal).unwrap();
    }
    assert_eq!(child.wait().unwrap().signal(), Some(Signal::TERM.as_raw()));
}

fn closed_pipe() -> io::PipeWriter {
    io::pipe().unwrap().1
}

#[test]
fn a_closed_pipe_is_no_error() {
    let folder = Folder::new();
    folder.write("one.dl", ".decl one(x: number)\n.output one\none(1).");
    folder.ok("loopfacts corpus index plain.ll --store store");
    for line in [
        "loopfacts analyze plain.ll",
        "loopfacts analyze plain.ll --format json",
        "loopfacts analyze plain.ll --format csv",
        "loopfacts analyze plain.ll --format sarif",
        "loopfacts analyze plain.ll --format html",
        "loopfacts analyze plain.ll -o /dev/stdout",
        "loopfacts rewrite plain.ll -q -o /dev/stdout",
        "loopfacts why gain.c gain.c:4",
        "loopfacts query plain.ll --named blockers",
        "loopfacts query --list",
        "loopfacts datalog one.dl -D -",
        "loopfacts diff plain.ll gain.c",
        "loopfacts watch plain.ll",
        "loopfacts corpus query --store store --named blockers",
        "loopfacts corpus report --store store",
        "loopfacts doctor",
        "loopfacts docs reasons",
        "loopfacts completions zsh",
        "loopfacts --help",
    ] {
        let mut child = isolated(&folder, line)
            .stdout(closed_pipe())
            .spawn()
            .unwrap();
        let said = io::read_to_string(child.stderr.take().unwrap()).unwrap();
        assert_eq!(
            (child.wait().unwrap().code(), &*said),
            (Some(0), ""),
            "{line}"
        );
        assert_left_nothing(&folder, &child, line);
    }
}

#[test]
fn a_closed_standard_error_changes_no_exit_code() {
    let folder = Folder::new();
    for (line, code) in [
        ("loopfacts analyze missing.ll", 1),
        ("loopfacts rewrite gain.c -o out.bc", 0),
        ("loopfacts cc -O2 -c gain.c", 0),
        ("loopfacts cargo frobnicate", 2),
    ] {
        let status = isolated(&folder, line).stderr(closed_pipe()).status();
        assert_eq!(status.unwrap().code(), Some(code), "{line}");
    }
}
