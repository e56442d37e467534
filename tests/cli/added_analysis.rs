//! An analysis that a user writes in one rule file.

use crate::harness::{Folder, function, items};

const PURE: &str = r#"analysis("pure").
reason("has-store", "illegal", "{culprit} changes memory", "return the values").
blocker(loop, "pure", "has-store", store) :- loop_block(loop, block), instruction(store, block, "store").
accepted(loop, "pure") :- natural_loop(loop, _), 0 = count : { loop_block(loop, block), instruction(_, block, "store") }.
"#;
const SOURCE: &str = "int total(const int *a, int n) {
  int sum = 0;
  for (int i = 0; i < n; i++) sum += a[i];
  return sum;
}
void fill(int *a, int n) {
  for (int i = 0; i < n; i++) a[i] = i;
}
";
const MESSAGE: &str = "the store to `a[i]` changes memory";

fn with_rules(text: &str) -> Folder {
    let folder = Folder::new();
    folder.ok("loopfacts rules mine");
    folder.write("mine/pure.dl", text);
    folder.write(
        "mine/main.dl",
        folder.read("mine/main.dl") + ".include \"pure.dl\"\n",
    );
    folder.write("new.c", SOURCE);
    folder
}

#[test]
fn it_is_in_every_report() {
    let folder = with_rules(PURE);
    let run = |words: &str| folder.ok(&format!("loopfacts --rules mine {words}"));
    let text = run("analyze new.c");
    for line in [
        "= pure: yes",
        "= pure: no",
        MESSAGE,
        "help: return the values",
    ] {
        assert!(text.contains(line), "{line}: {text}");
    }
    let report = serde_json::from_str(&run("analyze new.c --format json")).unwrap();
    let verdict = |name| &function(&report, name)["loops"][0]["pure"];
    assert_eq!(verdict("total")["legal"], true);
    assert_eq!(verdict("fill")["outcome"], "illegal");
    assert_eq!(verdict("fill")["reasons"][0]["message"], MESSAGE);
    let sarif: serde_json::Value =
        serde_json::from_str(&run("analyze new.c --format sarif")).unwrap();
    let mut results = items(&sarif["runs"][0]["results"]).iter();
    let found = results.find(|each| each["ruleId"] == "has-store").unwrap();
    assert_eq!(
        found["locations"][0]["physicalLocation"]["region"]["startLine"],
        7
    );
    let csv = run("analyze new.c --format csv");
    assert!(
        csv.contains(",pure,pure_reasons,") && csv.contains(",illegal,has-store,"),
        "{csv}"
    );
    let why = run("why new.c new.c:7 --about pure");
    assert!(
        why.contains(MESSAGE) && why.contains("[pure.dl:3]"),
        "{why}"
    );

    run("analyze new.c -o new.html");
    run("corpus index new.c --store store");
    // The store holds the verdicts, so the rules are not needed to read it.
    folder.ok("loopfacts corpus report --store store -o store.html");
    for page in ["new.html", "store.html"].map(|name| folder.read(name)) {
        assert!(
            page.contains(r#"["pure","pure",false]"#)
                && page.contains(r#"["has-store","illegal","return the values"]"#)
        );
    }
    let query = r#"corpus query --store store --format csv -e 'r(name) :- outcome(l, "pure", "pays"), loop_site(l, name, _, _, _).'"#;
    assert_eq!(folder.ok(&format!("loopfacts {query}")), "name\ntotal\n");

    run("analyze new.c -o old.json");
    folder.write(
        "new.c",
        SOURCE
            .replace("a, int n) {\n  int", "a, int n, int *b) {\n  int")
            .replace("sum +=", "b[i] = sum +="),
    );
    assert!(
        run("diff old.json new.c")
            .contains("pure: yes -> no (regression): the store to `b[i]` changes memory")
    );
}

#[test]
fn its_name_cannot_be_that_of_another_field() {
    for (name, cause) in [
        ("depth", "the name of a field"),
        ("My Own", "lower-case letters"),
    ] {
        let run =
            with_rules(&PURE.replace("pure", name)).run("loopfacts --rules mine analyze new.c");
        assert!(run.code == 1 && run.err.contains(cause), "{run:?}");
    }
}
