use crate::harness::{Folder, finished, function, items};
use serde_json::Value;

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

#[test]
fn textbook_kernels_are_one_scop_each_with_the_right_shapes() {
    let report = Folder::new().json("loopfacts analyze polyhedral.c --format json");
    for (name, loops, shapes) in [
        ("gemm", 4, "C[*][m] A[*][p] B[*][m]"),
        ("flat_gemm", 3, "C[*][m] A[*][p] B[*][m]"),
        ("jacobi", 5, "A[*][n] B[*][n]"),
        ("lu", 5, "A[*][n]"),
        ("solve", 2, "L[*][n] x[*] b[*]"),
        ("flat_solve", 2, "L[*][n] x[*]"),
        ("back_solve", 2, "U[*][n] x[*]"),
    ] {
        let [scop] = items(&function(&report, name)["scops"]) else {
            panic!("{name} is not one SCoP")
        };
        assert_eq!(items(&scop["loops"]).len(), loops, "{name}");
        let shape = |array: &Value| {
            let sizes = items(&array["sizes"])
                .iter()
                .map(|size| format!("[{}]", size.as_str().unwrap_or("*")));
            format!("{}{}", text(&array["name"]), sizes.collect::<String>())
        };
        assert_eq!(
            Vec::from_iter(items(&scop["arrays"]).iter().map(shape)).join(" "),
            shapes,
            "{name}"
        );
    }
}

/// Each access with its statement.
fn accesses(function: &Value) -> impl Iterator<Item = (&Value, &Value)> {
    let statements = items(&function["scops"])
        .iter()
        .flat_map(|scop| items(&scop["statements"]));
    statements.flat_map(|statement| {
        items(&statement["accesses"])
            .iter()
            .map(move |access| (statement, access))
    })
}

fn isl<'a>(
    folder: &Folder,
    pairs: impl Iterator<Item = (&'a Value, &'a Value)>,
    sizes: &str,
) -> String {
    let lines = pairs.map(|(statement, access)| {
        format!(
            "{}\n{}\n",
            text(&statement["domain"]),
            text(&access["relation"])
        )
    });
    let lines: String = lines.collect();
    assert!(!lines.is_empty());
    folder.write("pairs", lines);
    let pairs = std::fs::File::open(folder.path("pairs")).unwrap();
    let run = finished(folder.command(&format!("./isl_count {sizes}")).stdin(pairs));
    assert_eq!(run.code, 0, "{}", run.err);
    run.out
}

fn with_isl() -> Folder {
    let folder = Folder::new();
    folder.ok("clang-22 isl_count.c -lisl -o isl_count");
    folder
}

#[test]
fn isl_counts_the_iterations_and_elements_that_really_occur() {
    let folder = with_isl();
    folder.ok("clang-22 -DMAIN domains.c -o domains");
    let report = folder.json("loopfacts analyze domains.c --format json");
    assert!(folder.ok("./domains 10 1").starts_with("triangle 55 55\n"));
    for sizes in ["10 1", "7 20", "23 9"] {
        for line in folder.ok(&format!("./domains {sizes}")).lines() {
            let (name, counts) = line.split_once(' ').unwrap();
            let writes = || {
                accesses(function(&report, name)).filter(|(_, access)| access["mode"] == "write")
            };
            assert!(
                writes().all(
                    |(statement, access)| statement["exact"] == true && access["exact"] == true
                ),
                "{name}"
            );
            assert_eq!(
                isl(&folder, writes(), sizes).trim(),
                counts,
                "{name} {sizes}"
            );
        }
    }
}

#[test]
fn isl_parses_awkward_names_products_and_long_chains_of_branches() {
    let folder = with_isl();
    let jumps: String = (0..40)
        .map(|k| {
            format!(
                "l{k}: a[i + {k}] += {k}; if (i * {k} > n || i == m + {k}) goto l{};\n",
                k + 2
            )
        })
        .collect();
    let source = format!(
        "void chain(int n, int m, int *a) {{ for (int i = 0; i < n; i++) {{ {jumps} l40: a[i]++; l41:; }} }}
         void names(long NaN, long or, char *é, char *exists) {{
           for (long i = 0; i < NaN * or; i++) {{
             __builtin_memset(é + 40 * i, 1, or);
             if (é[(unsigned char)i]) exists[i / 4]++;
           }}
         }}"
    );
    folder.write("awkward.c", source);
    let report = folder.json("loopfacts analyze awkward.c polyhedral.c --format json");
    for function in items(&report["modules"])
        .iter()
        .flat_map(|module| items(&module["functions"]))
    {
        isl(&folder, accesses(function), "");
        assert!(accesses(function).all(|(statement, _)| text(&statement["domain"]).len() < 5000));
    }
    let names = function(&report, "names");
    assert!(
        items(&names["scops"][0]["parameters"])
            .iter()
            .any(|each| each["name"] == "NaN * or")
    );
    let (statement, _) = accesses(names)
        .find(|(_, access)| access["array"] == "vexists")
        .unwrap();
    assert_eq!(statement["exact"], false);
}
