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

#[test]
fn a_lost_peel_is_a_regression_though_another_choice_is_idle() {
    let folder = Folder::new();
    let module = |edge: &str| {
        format!(
            "define void @f(ptr %a, i64 %n, i64 %k) {{
entry:
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%next, %loop]
  %edge = icmp eq i64 %i, {edge}
  %never = icmp slt i64 %i, 0
  %x = select i1 %edge, i32 1, i32 2
  %y = select i1 %never, i32 3, i32 %x
  %p = getelementptr inbounds i32, ptr %a, i64 %i
  store i32 %y, ptr %p
  %next = add nuw nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}}"
        )
    };
    folder.write("old.ll", module("0"));
    folder.write("new.ll", module("%k"));
    let report = folder.json("loopfacts analyze new.ll --format json");
    let peel = &report["modules"][0]["functions"][0]["loops"][0]["peel"];
    assert_eq!(peel["outcome"], "unsupported");
    assert!(peel["reasons"].to_string().contains("choice-already-fixed"));
    let run = folder.run("loopfacts diff old.ll new.ll --fail-on regression");
    assert!(
        run.code == 1 && run.out.contains("peel: pays -> blocked"),
        "{run:?}"
    );
}

#[test]
fn overloads_are_told_apart() {
    let folder = Folder::new();
    let counted = "void sum(float *a, int n) { for (int i = 0; i < n; i++) a[i] += 1; }\n";
    folder.write("old.cpp", counted);
    folder.write(
        "new.cpp",
        format!("void sum(char *s) {{ while (*s) *s++ += 1; }}\n{counted}"),
    );
    let report = folder.json("loopfacts diff old.cpp new.cpp --format json");
    let [change] = items(&report["changes"]) else {
        panic!("{report}")
    };
    assert_eq!(change["after"], "present");
}

#[test]
fn the_report_of_a_failed_run_is_refused() {
    let folder = two_versions();
    assert_eq!(
        folder
            .run("loopfacts analyze old missing.c -o old.json")
            .code,
        1
    );
    let run = folder.run("loopfacts diff old.json new");
    assert!(
        run.code == 1 && run.err.contains("some input failed"),
        "{run:?}"
    );
}

fn regressions(folder: &Folder, sides: &str) -> usize {
    let report = folder.json(&format!("loopfacts diff {sides} --format json"));
    let changes = items(&report["changes"]).iter();
    changes.filter(|each| each["regression"] == true).count()
}

#[test]
fn losing_restrict_is_a_regression_and_gaining_it_is_none() {
    let folder = Folder::new();
    for source in ["to[order[i]]", "order[i]"] {
        for (side, qualifier) in [("plain", ""), ("restricted", "restrict")] {
            let function = format!(
                "void scale(float *{qualifier} to, const int *order, const float *by, int n) {{
                   for (int i = 0; i < n; i++) to[i] = {source} * *by;
                 }}"
            );
            folder.write(&format!("{side}.c"), function);
            // A baseline need not have a count of overlaps.
            let report = folder.ok(&format!("loopfacts analyze {side}.c --format json"));
            folder.write(
                &format!("{side}.json"),
                report.replace("\"overlaps\"", "\"unknown\""),
            );
        }
        for saved in ["c", "json"] {
            assert_eq!(
                regressions(&folder, &format!("plain.{saved} restricted.c")),
                0
            );
            assert_ne!(
                regressions(&folder, &format!("restricted.{saved} plain.c")),
                0
            );
        }
    }
}

#[test]
fn static_functions_stay_with_their_files_through_a_renaming() {
    let folder = Folder::new();
    let file = |body: &str| {
        format!("__attribute__((used)) static void step(int *a, int n) {{\n{body}\n}}")
    };
    let counted = file("for (int i = 0; i < n; i++) a[i] += i;");
    let uncounted = file("while (*a) *a++ += n;");
    for (side, names) in [
        ("old", ["a", "b"]),
        ("one", ["z", "b"]),
        ("both", ["y", "x"]),
    ] {
        folder.write(&format!("{side}/{}.c", names[0]), &counted);
        folder.write(&format!("{side}/{}.c", names[1]), &uncounted);
    }
    for side in ["one", "both"] {
        let out = folder.ok(&format!("loopfacts diff old {side}"));
        assert_eq!(out, "0 changes, 0 regressions\n", "{side}");
    }
    folder.write("worse/a.c", &uncounted);
    folder.write("worse/b.c", &counted);
    assert!(regressions(&folder, "old worse") > 0);
}

#[test]
fn a_baseline_may_be_saved_with_any_byte_order_mark() {
    let folder = two_versions();
    let report = format!(
        "\u{feff}{}",
        folder.ok("loopfacts analyze old --format json")
    );
    let wide = |bytes: fn(u16) -> [u8; 2]| Vec::from_iter(report.encode_utf16().flat_map(bytes));
    for saved in [
        report.clone().into(),
        wide(u16::to_le_bytes),
        wide(u16::to_be_bytes),
    ] {
        folder.write("OLD.JSON", saved);
        assert_eq!(
            folder.ok("loopfacts diff OLD.JSON old"),
            "0 changes, 0 regressions\n"
        );
    }
}
