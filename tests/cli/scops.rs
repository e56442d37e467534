use crate::harness::{Folder, finished, function, items};
use serde_json::Value;

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

#[test]
fn textbook_kernels_are_one_scop_each_with_the_right_shapes() {
    // -O3 would unswitch them into several copies.
    let report = Folder::new().json("loopfacts analyze polyhedral.c --format json -- -O2");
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
    let report = folder.json("loopfacts analyze domains.c --format json -- -O2");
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

/// The input of `isl_flow.c`.
fn whole_model(function: &Value) -> String {
    let scop = &function["scops"][0];
    let (parameters, _) = text(&scop["context"]).split_once('{').unwrap();
    let union = |parts: Vec<&Value>| {
        let bodies = parts.iter().map(|part| &text(part)[parameters.len()..]);
        let bodies = Vec::from_iter(bodies.map(|body| body.trim_matches(['{', '}'])));
        format!("{parameters}{{ {} }}", bodies.join(";"))
    };
    let relations = |mode| {
        let chosen = accesses(function).filter(|(_, access)| access["mode"] == mode);
        union(chosen.map(|(_, access)| &access["relation"]).collect())
    };
    let domains = items(&scop["statements"])
        .iter()
        .map(|each| &each["domain"]);
    let lines = [
        text(&scop["context"]).into(),
        union(domains.collect()),
        text(&scop["schedule"]).into(),
        relations("write"),
        relations("read"),
    ];
    lines.join("\n") + "\n"
}

#[test]
fn isl_finds_the_dependences_through_scalars_and_arrays() {
    let folder = Folder::new();
    folder.ok("clang-22 isl_flow.c -lisl -o isl_flow");
    folder.write(
        "flow.c",
        "#define KERNEL(name) void name(float *restrict a, float *restrict b, float s, long n)
         #define EACH(i) for (long i = 0; i < n; i++)
         KERNEL(parallel) { EACH(i) a[i] = s + b[i]; }
         KERNEL(carried) { EACH(i) a[i] = s = s * s + b[i]; }
         KERNEL(rows) { EACH(i) { float sum = 0; EACH(j) sum += b[j]; a[i] = sum; } }
         KERNEL(shifted) { EACH(i) EACH(j) a[8 * i + j + 8] = a[8 * i + j] + s; }",
    );
    let report = folder.json("loopfacts analyze flow.c --format json");
    for (name, expected) in [
        ("parallel", "0 4"),
        // The first value of `s` comes from outside.
        ("carried", "3 5"),
        // Each of 16 additions takes a sum, and each row passes its own to the store.
        ("rows", "20 16"),
        ("shifted", "12 4"),
    ] {
        let model = whole_model(function(&report, name));
        folder.write("model", &model);
        let file = std::fs::File::open(folder.path("model")).unwrap();
        let run = finished(folder.command("./isl_flow").stdin(file));
        assert_eq!(run.out.trim(), expected, "{name}\n{model}{}", run.err);
    }
    let context = text(&function(&report, "parallel")["scops"][0]["context"]);
    assert!(
        context.contains("n <= 9223372036854775807 and 0 <= n - 1"),
        "{context}"
    );
}

#[test]
fn a_loop_that_a_scop_assumes_away_is_judged_by_itself() {
    let folder = Folder::new();
    folder.write(
        "dead.c",
        "void note(void);
         #define INNER for (int j = 0; j < n; j++) b[j] += i;
         #define KERNEL(name, rare) void name(int *restrict a, int *restrict b, int n, int k) { \\
           for (int i = 0; i < n; i++) { if (i == k) { rare } a[i] += i; } }
         KERNEL(after, note(); INNER)
         KERNEL(before, INNER note();)",
    );
    let report = folder.json("loopfacts analyze dead.c --format json");
    for name in ["after", "before"] {
        let [outer, inner] = items(&function(&report, name)["scops"]) else {
            panic!("{report}")
        };
        assert!(outer["assumptions"].to_string().contains("never-runs"));
        for (scop, array) in [(outer, "a"), (inner, "b")] {
            assert_eq!(items(&scop["loops"]).len(), 1, "{name}");
            assert_eq!(items(&scop["arrays"]).len(), 1, "{name}");
            assert_eq!(scop["arrays"][0]["name"], array);
        }
    }
}
