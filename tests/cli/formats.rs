use crate::harness::{Folder, ROOT, finished, items};
use serde_json::Value;
use std::path::Path;
use std::process::Command;

#[test]
fn csv_has_a_row_for_each_loop_and_no_formulas() {
    let text = Folder::new().ok("loopfacts analyze --format csv plain.ll gain.c");
    let mut table = csv::Reader::from_reader(text.as_bytes());
    let rows: Vec<std::collections::HashMap<String, String>> =
        table.deserialize().map(Result::unwrap).collect();
    let column = |name| rows.iter().map(|row| &*row[name]).collect::<Vec<_>>();
    assert_eq!(
        column("function"),
        [
            "'=sum(A1),\x1b[31m",
            "brighten",
            "clear",
            "clear",
            "once",
            "again"
        ]
    );
    assert_eq!(column("line"), ["", "4", "9", "10", "17", "17"]);
    assert_eq!(column("trip_count")[..4], ["100", "", "rows", "columns"]);
    assert_eq!(column("version")[1], "pays");
    assert_eq!(column("scop_reasons")[4], "call-with-effects");
}

/// The schema that OASIS publishes, as the serde-sarif crate ships it.
fn sarif_schema() -> Value {
    let mut cargo = Command::new(env!("CARGO"));
    let run = finished(
        cargo
            .args(["metadata", "--format-version=1"])
            .current_dir(ROOT),
    );
    let metadata: Value = serde_json::from_str(&run.out).expect(&run.err);
    let package = items(&metadata["packages"])
        .iter()
        .find(|each| each["name"] == "serde-sarif");
    let manifest = Path::new(package.unwrap()["manifest_path"].as_str().unwrap());
    serde_json::from_slice(&std::fs::read(manifest.with_file_name("src/schema.json")).unwrap())
        .unwrap()
}

#[test]
fn sarif_is_valid_and_points_at_both_ends_of_a_conflict() {
    let folder = Folder::new();
    folder.write("a #b.c", folder.read("gain.c"));
    let run =
        folder.run("loopfacts analyze --format sarif 'a #b.c' plain.ll polyhedral.c missing.ll");
    let mut log: Value = serde_json::from_str(&run.out).unwrap();

    let (mut compiler, mut schemas) = (boon::Compiler::new(), boon::Schemas::new());
    compiler.enable_format_assertions();
    compiler.add_resource("sarif.json", sarif_schema()).unwrap();
    let schema = compiler.compile("sarif.json", &mut schemas).unwrap();
    schemas.validate(&log, schema).unwrap();

    assert_eq!(
        log["runs"][0]["invocations"][0]["executionSuccessful"],
        false
    );
    let mut results = items(&log["runs"][0]["results"]).iter();
    let bound = results
        .find(|each| each["ruleId"] == "bound-not-invariant")
        .unwrap();
    let place = &bound["locations"][0]["physicalLocation"];
    assert_eq!(place["artifactLocation"]["uri"], "a%20%23b.c");
    assert_eq!(place["region"]["startLine"], 4);
    assert_eq!(
        bound["relatedLocations"][1]["physicalLocation"]["region"]["startLine"],
        5
    );

    log["runs"][0]["results"][0]["level"] = "loud".into();
    assert!(schemas.validate(&log, schema).is_err());
}

#[test]
fn sarif_counts_columns_in_characters() {
    let folder = Folder::new();
    folder.write(
        "wide.c",
        "void f(char *s) { /* éé */ while (*s) *s++ += 1; }",
    );
    let report = folder.json("loopfacts analyze wide.c --format json");
    assert_eq!(
        report["modules"][0]["functions"][0]["loops"][0]["location"]["column"],
        30
    );
    let log = folder.json("loopfacts analyze wide.c --format sarif");
    let the_loop = &log["runs"][0]["results"][0]["relatedLocations"][0];
    assert_eq!(the_loop["physicalLocation"]["region"]["startColumn"], 28);
}
