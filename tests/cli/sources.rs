//! Which source files a report quotes, and how.

use crate::harness::{Folder, finished, function, items};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

const SECRET: &str = "SECRET one\nSECRET two\nSECRET three\nSECRET four\nSECRET five\n";

/// `gain.c` as textual IR whose debug information names another file.
fn module_naming(folder: &Folder, file: &str, flags: &str) {
    folder.ok(&format!(
        "clang-22 -O1 {flags} -S -emit-llvm gain.c -o project/module.ll"
    ));
    let module = folder.read("project/module.ll");
    let named = format!("filename: \"{}\"", folder.path(file).display());
    folder.write(
        "project/module.ll",
        module.replace("filename: \"gain.c\"", &named),
    );
}

fn in_project(folder: &Folder, line: &str) -> String {
    let run = finished(folder.command(line).current_dir(folder.path("project")));
    assert_eq!(run.code, 0, "{}", run.err);
    run.out
}

#[test]
fn debug_information_does_not_pull_in_an_unrelated_file() {
    let folder = Folder::new();
    for name in ["private/notes.txt", "private/key.c", "project/notes.txt"] {
        folder.write(name, SECRET);
    }
    std::os::unix::fs::symlink("../private/key.c", folder.path("project/link.c")).unwrap();
    for (file, flags) in [
        ("private/notes.txt", "-gdwarf-5"),
        ("private/key.c", "-gdwarf-4"),
        ("project/notes.txt", "-gdwarf-4"),
        ("project/link.c", "-gdwarf-4"),
    ] {
        module_naming(&folder, file, flags);
        for line in [
            "loopfacts analyze module.ll",
            "loopfacts analyze module.ll --format json",
        ] {
            let out = in_project(&folder, line);
            assert!(out.contains("brighten") && !out.contains("SECRET"), "{out}");
        }
        let page = in_project(&folder, "loopfacts analyze module.ll --format html");
        assert!(!page.contains("source-1"), "{file}");
    }
    folder.write("project/gain.c", folder.read("gain.c"));
    module_naming(&folder, "project/gain.c", "-gdwarf-4");
    assert!(in_project(&folder, "loopfacts analyze module.ll").contains("m->width"));
    assert!(in_project(&folder, "loopfacts analyze module.ll --format html").contains("source-1"));
}

#[test]
fn a_source_is_quoted_from_anywhere_until_it_changes() {
    let folder = Folder::new();
    folder.write("project/empty", "");
    module_naming(&folder, "gain.c", "-gdwarf-5");
    in_project(&folder, "loopfacts facts module.ll -D facts");
    in_project(&folder, "loopfacts corpus index module.ll --store store");
    let is_quoted = || {
        let page = in_project(
            &folder,
            "loopfacts corpus report --store store -o page.html",
        );
        let page = page + &folder.read("project/page.html");
        [
            in_project(&folder, "loopfacts analyze module.ll").contains("for (int x"),
            in_project(&folder, "loopfacts analyze facts").contains("for (int x"),
            page.contains("source-1"),
        ]
    };
    assert_eq!(is_quoted(), [true; 3]);
    folder.write("gain.c", folder.read("gain.c").replace("width", "LATER"));
    assert_eq!(is_quoted(), [false; 3]);
    let run = folder.run("loopfacts analyze project/module.ll");
    assert!(!run.out.contains("LATER"), "{}", run.out);
    assert!(run.err.contains("gain.c has changed since"), "{}", run.err);
}

#[test]
fn latin_1_and_a_byte_order_mark_change_no_name() {
    let folder = Folder::new();
    let line = |comment: &[u8]| {
        let rest =
            b" */ void f(char *p, int *n) { for (int i = 0; i < *n; i++) p[i] = p[i] * 3; }\r\n";
        [b"/* ", comment, rest].concat()
    };
    for (source, column) in [
        (line(b"cafe"), 38),
        (line(b"caf\xe9"), 38),
        (
            [b"\xef\xbb\xbf", &*line("caf\u{e9}".as_bytes())].concat(),
            38,
        ),
    ] {
        folder.write("one.c", source);
        let text = folder.ok("loopfacts analyze one.c");
        assert!(text.contains("1 | /* caf"), "{text}");
        assert!(
            text.contains("the store to `p[i]` may overwrite `*n`"),
            "{text}"
        );
        let log = folder.json("loopfacts analyze one.c --format sarif");
        let mut results = items(&log["runs"][0]["results"]).iter();
        let gain = results
            .find(|each| each["ruleId"] == "version-pays")
            .unwrap();
        assert_eq!(
            gain["locations"][0]["physicalLocation"]["region"]["startColumn"],
            column
        );
    }
}

#[test]
fn sarif_uris_resolve_to_the_files() {
    let folder = Folder::new();
    let odd = folder
        .path("project")
        .join(OsStr::from_bytes(b"caf\xe9 #1"));
    std::fs::create_dir_all(&odd).unwrap();
    for place in [odd.join("inside.c"), folder.path("outside.c")] {
        std::fs::copy(folder.path("gain.c"), place).unwrap();
    }
    // Each name in the debug information is relative to another folder than the report's.
    for (source, module) in [("inside.c", "../a.bc"), ("../../outside.c", "../b.bc")] {
        let line = format!("clang-22 -O1 -g -emit-llvm -c {source} -o {module}");
        assert_eq!(finished(folder.command(&line).current_dir(&odd)).code, 0);
    }
    assert!(in_project(&folder, "loopfacts analyze a.bc").contains("m->width"));
    let log = in_project(
        &folder,
        "loopfacts analyze a.bc b.bc ../plain.ll --format sarif",
    );
    let run = &serde_json::from_str::<serde_json::Value>(&log).unwrap()["runs"][0];
    let mut uris = std::collections::BTreeSet::new();
    for result in items(&run["results"]) {
        let artifact = &result["locations"][0]["physicalLocation"]["artifactLocation"];
        let base = (artifact["uriBaseId"].as_str()).map(|id| {
            url::Url::parse(run["originalUriBaseIds"][id]["uri"].as_str().unwrap()).unwrap()
        });
        let uri = artifact["uri"].as_str().unwrap();
        let resolved = url::Url::options()
            .base_url(base.as_ref())
            .parse(uri)
            .unwrap();
        assert!(resolved.to_file_path().unwrap().is_file(), "{resolved}");
        uris.insert(uri);
    }
    assert!(uris.contains("caf%E9%20%231/inside.c"), "{uris:?}");
    assert!(
        uris.iter().any(|uri| uri.ends_with("/outside.c")),
        "{uris:?}"
    );
}

#[test]
fn values_at_one_position_have_different_names() {
    let folder = Folder::new();
    folder.write(
        "vector.cpp",
        "#include <vector>
         void twice(std::vector<float> &a) { for (unsigned long i = 0; i < a.size(); i++) a[i] *= 2; }",
    );
    let report = folder.json("loopfacts analyze vector.cpp --format json");
    let twice = function(&report, "twice");
    let count = twice["loops"][0]["trip_count"].as_str().unwrap();
    let names = Vec::from_iter(
        items(&twice["scops"][0]["parameters"])
            .iter()
            .map(|each| each["name"].as_str().unwrap()),
    );
    assert!(names.len() == 2 && names[0] != names[1], "{names:?}");
    assert!(
        names
            .iter()
            .all(|name| name.contains("{%") && count.contains(name)),
        "{count} {names:?}"
    );
}
