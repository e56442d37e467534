//! What the analyses say about a shader.

use crate::{Folder, assert_has};
use serde_json::{Value, json};

const NEST: &str = "for (int y = 0; y < 20; y++)
  for (int x = 0; x < 30; x++)
    if (x < 2) data[y * 32 + x] += 7; else if (x == 29) data[y * 32 + x + 1] ^= x;";

fn reasons(verdict: &Value) -> Vec<&str> {
    let reasons = verdict["reasons"].as_array().unwrap();
    reasons
        .iter()
        .map(|reason| reason["code"].as_str().unwrap())
        .collect()
}

#[test]
fn the_same_loops_in_c_get_the_same_verdicts() {
    let body = format!(
        "{NEST}\nfor (int i = 40; i > -5; i -= 3) if (i < 0) data[i + 9] += 1; else data[i + 700] *= 3;"
    );
    let folder = Folder::with_shader(&body);
    folder.write("a.c", format!("void kernel(int *data) {{\n{body}\n}}\n"));
    let verdicts = |arguments| -> Vec<Value> {
        let of = |each: &Value| {
            let peel = &each["peel"];
            json!([
                each["depth"],
                each["perfect_depth"],
                each["trip_count"],
                peel["legal"],
                peel["first"],
                peel["last"]
            ])
        };
        let mut all: Vec<Value> = folder.loops(arguments).iter().map(of).collect();
        all.sort_by_key(Value::to_string);
        all
    };
    let expected = [
        json!([1, 1, "15", true, 0, 1]),
        json!([1, 2, "20", false, 0, 0]),
        json!([2, 1, "30", true, 2, 1]),
    ];
    assert_eq!(verdicts("a.spv"), expected);
    assert_eq!(verdicts("a.c -- -O0"), expected);
}

#[test]
fn every_format_has_source_lines_from_either_kind_of_debug_information() {
    let folder = Folder::with_shader(NEST);
    assert_has(
        &folder.run("loopfacts analyze --format json a.comp"),
        "\"spirv\"",
    );
    for format in ["text", "csv", "sarif"] {
        assert_has(
            &folder.run(&format!("loopfacts analyze --format {format} a.comp")),
            "a.comp",
        );
    }
    for flag in ["-g", "-gV"] {
        folder.run(&format!("glslangValidator -V {flag} a.comp -o a.spv"));
        assert_has(
            &folder.run("loopfacts why a.spv a.comp:6 --about peel"),
            "peel: pays",
        );
    }
}

#[test]
fn uniforms_and_specialisation_constants_bound_loops() {
    let loops = Folder::new().loops(r#""$SUITE/shaders/run_time_bounds.comp""#);
    assert_eq!(loops[0]["trip_count"], "max(SIZE, 0)");
    assert_eq!(loops[1]["trip_count"], "pushed.count");
    assert_eq!(
        loops
            .iter()
            .filter(|each| each["peel"]["last"] == 1)
            .count(),
        6
    );
    assert!(
        loops
            .iter()
            .all(|each| reasons(&each["version"]).contains(&"shader"))
    );
}

#[test]
fn a_counter_that_may_wrap_has_no_count() {
    let folder = Folder::with_shader(
        "for (int i = 0; i < pushed.n; i += 2) if (i < 2) data[0]++;
         for (int i = 0; i <= pushed.n; i++) if (i < 2) data[0]++;",
    );
    let loops = folder.loops("a.spv");
    let verdicts: Vec<_> = loops
        .iter()
        .map(|each| json!([each["trip_count"], each["peel"]["legal"]]))
        .collect();
    assert_eq!(verdicts, [json!([null, false]), json!([null, false])]);
}

#[test]
fn invocations_that_work_together_split_only_where_they_agree() {
    let loops = Folder::new().loops(r#""$SUITE/shaders/together.comp" -- --target-env vulkan1.1"#);
    let peels: Vec<_> = loops.iter().map(|each| reasons(&each["peel"])).collect();
    assert_eq!(peels, [vec![], vec![], vec!["divergent-split"]]);
}

#[test]
fn a_barrier_on_the_way_to_a_break_counts() {
    let folder = Folder::with_shader(
        "int n = data[gl_LocalInvocationIndex];
         for (int i = 0; i < n; i++) {
           if (i == n - 1) data[9]++;
           if (data[i] == 3) { barrier(); break; }
         }",
    );
    assert_eq!(
        reasons(&folder.loops("a.spv")[0]["peel"]),
        ["divergent-split"]
    );
}
