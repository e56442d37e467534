//! Lists of published crates, from a registry that is a folder.

use crate::harness::{Folder, finished};
use crate::support::{assert_fails, select};

const SUM: &str = "pub fn sum(all: &[u32]) -> u32 { all.iter().fold(0, |sum, it| sum * 3 + it) }";

fn publish(folder: &Folder, name: &str, dependencies: &str, source: &str) {
    let manifest = format!(
        "[package]\nname = \"{name}\"\nversion = \"1.2.3\"\nedition = \"2021\"\n[dependencies]\n{dependencies}"
    );
    folder.write(&format!("registry/{name}/Cargo.toml"), manifest);
    folder.write(&format!("registry/{name}/src/lib.rs"), source);
    folder.write(
        &format!("registry/{name}/.cargo-checksum.json"),
        r#"{"files": {}}"#,
    );
}

#[test]
fn each_crate_is_built_once_and_a_failure_costs_only_its_own() {
    let folder = Folder::new();
    let registry = folder.path("registry");
    folder.write(
        "home/config.toml",
        format!("[source.crates-io]\nreplace-with = \"folder\"\n[source.folder]\ndirectory = {registry:?}\n"),
    );
    publish(&folder, "base", "", SUM);
    publish(
        &folder,
        "top",
        "base = \"1\"",
        "pub fn twice(all: &[u32]) -> u32 { base::sum(all) * 2 }",
    );
    publish(&folder, "broken", "", "fn");
    let index = |list: &str| {
        folder.write("crates.txt", list);
        let mut command = folder.command("loopfacts corpus index --crates crates.txt --store s");
        finished(command.env("CARGO_HOME", folder.path("home")))
    };
    let first =
        index("\u{feff}# A study\r\ntop@1.2.3\r\n\r\nbase 1.2.3\r\nbroken,1.2.3\r\nbase@9.9.9\r\n");
    assert_fails(
        &first,
        &[
            "build scripts",
            "broken@1.2.3: cargo failed",
            "base@9.9.9: cargo failed",
        ],
    );
    assert!(
        first
            .out
            .starts_with("4 files: 0 unchanged, 2 modules analysed, 2 failed"),
        "{first:?}"
    );
    assert!(select(&folder, "s/loops", "project").contains(&"base@1.2.3".into()));

    std::fs::remove_dir_all(registry).unwrap();
    let again = index("base@1.2.3\ntop@1.2.3\n");
    assert_eq!((again.code, &*again.err), (0, ""));
    assert!(
        again
            .out
            .starts_with("2 files: 2 unchanged, 0 modules analysed, 0 failed, 2 removed"),
        "{again:?}"
    );

    for line in ["base", "base@1", "../base@1.2.3", "base@1.2.3\"\\"] {
        assert_fails(
            &index(line),
            &["crates.txt: line 1", "is not a crate and its version"],
        );
    }
    assert_eq!(select(&folder, "s/modules", "project").len(), 2);
}

#[test]
fn a_library_with_no_bitcode_says_how_to_get_it() {
    let folder = Folder::new();
    folder.write("sum.rs", SUM);
    folder.ok("rustc --crate-type=lib -Cembed-bitcode=no sum.rs");
    let run = folder.run("loopfacts corpus index libsum.rlib --store s");
    assert!(
        run.err
            .contains("libsum.rlib: it holds no module; build it with RUSTFLAGS="),
        "{run:?}"
    );
}
