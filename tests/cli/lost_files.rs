//! No command replaces a file that it did not make, or one of its own inputs.

use crate::harness::{BINARY, Folder};
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

#[track_caller]
fn assert_spares(folder: &Folder, line: &str, file: &str, cause: &str) {
    let before = fs::read(folder.path(file)).unwrap();
    let run = folder.run(&format!("loopfacts {line}"));
    assert!(run.code != 0 && run.err.contains(cause), "{line}: {run:?}");
    assert_eq!(fs::read(folder.path(file)).unwrap(), before, "{line}");
}

#[test]
fn a_slip_after_the_output_flag_costs_no_file() {
    let folder = Folder::new();
    folder.write("program", b"\x7fELF\0");
    symlink("a.c", folder.path("link.txt")).unwrap();
    let names = ["a.c", "A.CPP", "a.h", "a.rs", "a.dl", "a.facts", "Makefile"];
    names.iter().for_each(|name| folder.write(name, "mine"));
    for command in ["analyze", "rewrite", "query -e 'n(1).'"] {
        for name in names.into_iter().chain(["program", "link.txt", "plain.ll"]) {
            let line = format!("{command} plain.ll -o {name}");
            assert_spares(&folder, &line, name, "would replace");
        }
    }
    assert_spares(
        &folder,
        "analyze -o plain.ll gain.c",
        "plain.ll",
        "a module",
    );
}

#[test]
fn a_command_runs_again_over_its_own_output() {
    let folder = Folder::new();
    folder.write("n.dl", ".decl n(x: number)\n.output n\nn(1).");
    for line in [
        "analyze plain.ll -o report",
        "rewrite plain.ll -o module",
        "rewrite plain.ll -o OUT.LL",
        "facts plain.ll -D .",
        "datalog n.dl",
    ] {
        (0..2).for_each(|_| _ = folder.ok(&format!("loopfacts {line}")));
    }
    assert!(folder.read("OUT.LL").contains("define "));
}

#[test]
fn a_read_only_file_stays_and_a_dangling_link_is_followed() {
    let folder = Folder::new();
    folder.write("kept", "mine");
    fs::set_permissions(folder.path("kept"), fs::Permissions::from_mode(0o444)).unwrap();
    for line in ["analyze plain.ll -o kept", "rewrite plain.ll -o kept"] {
        assert_spares(&folder, line, "kept", "read-only");
    }
    symlink("target.txt", folder.path("link.txt")).unwrap();
    folder.ok("loopfacts analyze plain.ll -o link.txt");
    assert!(folder.path("link.txt").is_symlink() && folder.read("target.txt").contains("loop"));
}

#[test]
fn what_is_behind_a_descriptor_is_added_to() {
    let folder = Folder::new();
    let report = folder.ok("loopfacts analyze plain.ll");
    for (name, redirection) in [("stdout", ">"), ("stdout", ">>"), ("fd/3", "3>&1 >>")] {
        folder.write("log", "");
        let run = format!("\"{BINARY}\" analyze plain.ll -o /dev/{name} 3>&1");
        folder.ok(&format!(
            "sh -c '{{ echo a; {run}; echo b; }} {redirection} log'"
        ));
        assert_eq!(folder.read("log"), format!("a\n{report}b\n"));
    }
}

#[test]
fn a_run_in_which_every_input_failed_leaves_the_old_result() {
    let folder = Folder::new();
    folder.write("old.json", "{}");
    for command in ["analyze", "query -e 'n(1).'"] {
        let line = format!("{command} absent.c -o old.json");
        assert_spares(&folder, &line, "old.json", "absent.c");
    }
}

#[test]
fn facts_and_datalog_spare_the_users_facts() {
    let folder = Folder::new();
    for name in ["edge.facts", "function.facts", "format_version.facts"] {
        let file = format!("{name}-folder/{name}");
        folder.write(&file, "1\n");
        let line = format!("facts plain.ll -D {name}-folder");
        assert_spares(&folder, &line, &file, "not a fact folder");
    }
    folder.write("n.csv", "1\n");
    let program = ".decl n(x: number)\n.input n(filename=\"n.csv\")\n.output n\nn(2).";
    folder.write("n.dl", program);
    assert_spares(&folder, "datalog n.dl", "n.csv", "an input");
    assert_spares(&folder, "rules .", "n.dl", "not empty");
}

#[test]
fn a_store_and_the_strangers_in_it_are_left_alone() {
    let folder = Folder::new();
    let index = "loopfacts corpus index plain.ll --store s";
    folder.ok(index);
    let strangers = [
        "s/log/job-17.out",
        "s/staging/notes/1",
        "s/loops/mine.parquet",
        "s/files/list",
        "s/relations/mine/a.csv",
    ];
    strangers.iter().for_each(|name| folder.write(name, "mine"));
    for option in ["gain.c", "--prune", "--repair", "--rebuild"] {
        folder.ok(&format!("{index} {option}"));
        assert!(strangers.iter().all(|name| folder.read(name) == "mine"));
    }
    assert_eq!(fs::read_dir(folder.path("s/log")).unwrap().count(), 2);
    assert_eq!(fs::read_dir(folder.path("s/loops")).unwrap().count(), 3);
    let line = "corpus report --store s -o s/manifest.json";
    assert_spares(&folder, line, "s/manifest.json", "a file of a store");
    (0..2).for_each(|_| _ = folder.ok("loopfacts corpus report --store s -o s/page.html"));
}
