use crate::harness::{Folder, items};
use crate::{ALIASING, FILL, HARMLESS};

fn two_versions() -> Folder {
    let folder = Folder::new();
    folder.write("old/element.h", HARMLESS);
    folder.write("old/fill.c", FILL);
    folder.write("new/element.h", ALIASING);
    folder.write("new/fill.c", format!("/* lines move */\n\n{FILL}"));
    folder
}

#[test]
fn it_lists_only_changed_verdicts_and_fails_on_a_regression() {
    let folder = two_versions();
    let run = folder.run("loopfacts diff old new --fail-on regression");
    assert_eq!(run.code, 1, "{}", run.err);
    assert!(
        run.out.starts_with("new/fill.c:6:3  in fill\n") && !run.out.contains("scale"),
        "{}",
        run.out
    );
    assert!(
        run.out.contains("scop: yes -> no (regression): "),
        "{}",
        run.out
    );
    assert_eq!(folder.run("loopfacts diff old new").code, 0);
    assert_eq!(
        folder
            .run("loopfacts diff new old --fail-on regression")
            .code,
        0
    );
    assert_eq!(
        folder.run("loopfacts diff new old --fail-on change").code,
        1
    );
}

#[test]
fn a_saved_report_serves_as_either_side() {
    let folder = two_versions();
    folder.ok("loopfacts analyze old --format json -o old.json");
    assert_eq!(
        folder.ok("loopfacts diff old.json old"),
        "0 changes, 0 regressions\n"
    );
    let saved = folder.json("loopfacts diff old.json new --format json");
    assert!(!items(&saved["changes"]).is_empty());
    assert_eq!(saved, folder.json("loopfacts diff old new --format json"));

    folder.write("other.json", "[1]");
    let run = folder.run("loopfacts diff other.json new");
    assert!(
        run.code == 1 && run.err.contains("other.json: it is not a report"),
        "{}",
        run.err
    );
}

#[test]
fn a_new_loop_does_not_take_the_place_of_an_old_one() {
    let folder = two_versions();
    let before = "void scale(float *x, int n) {\n";
    folder.write(
        "old/more.c",
        FILL.replace(before, &format!("{before}  while (x[n] > 9) n--;\n")),
    );
    let report = folder.json("loopfacts diff old/fill.c old/more.c --format json");
    let [change] = items(&report["changes"]) else {
        panic!("{report}")
    };
    assert_eq!(
        (&change["analysis"], &change["after"]),
        (&"loop".into(), &"present".into())
    );
    assert_eq!(change["place"], "old/more.c:8:3");
}
