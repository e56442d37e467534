use crate::harness::Folder;

const CLOSURE: &str =
    ".decl edge, path(from: symbol, to: symbol)\n.input edge\n.output path\n.printsize path
    path(x, y) :- edge(x, y).\npath(x, z) :- path(x, y), edge(y, z).";

#[test]
fn a_fact_folder_gives_the_report_and_the_answers_of_its_module() {
    let folder = Folder::new();
    folder.write(
        "odd.ll",
        folder
            .read("plain.ll")
            .replace("=sum", "a\\09b\\0Ac\\5Ct\\0D"),
    );
    for module in ["gain.c", "odd.ll"] {
        folder.ok(&format!("loopfacts facts {module} -D out"));
        let [direct, stored] = [module, "out"].map(|input| {
            folder.json(&format!(
                "loopfacts analyze {input} --no-observe --format json"
            ))
        });
        assert!(direct["modules"][0]["functions"][0]["loops"][0].is_object());
        assert_eq!(
            direct["modules"][0]["functions"],
            stored["modules"][0]["functions"]
        );
        let rules = "r(f, name, m) :- function_name(f, name), function_module(f, m).";
        let [direct, stored] = [module, "out"].map(|input| {
            folder.ok(&format!(
                "loopfacts query {input} --format json -e '{rules}'"
            ))
        });
        assert_eq!(direct, stored);
    }
    assert!(
        folder
            .read("out/function_name.facts")
            .starts_with("0\ta\\tb\\nc\\\\t\\r(A1)")
    );
    folder.write(
        "count.dl",
        ".include \"schema.dl\"\n.printsize natural_loop",
    );
    assert_eq!(
        folder.ok("loopfacts datalog count.dl -F out"),
        "natural_loop\t1\n"
    );
    let run = folder.run("loopfacts rewrite out -o out.bc");
    assert!(run.code == 1 && run.err.contains("holds no IR"), "{run:?}");
}

#[test]
fn a_broken_fact_folder_is_refused_by_file_and_cause() {
    let folder = Folder::new();
    folder.ok("loopfacts facts plain.ll -D out");
    let first = |name: &str| {
        folder
            .read(&format!("out/{name}.facts"))
            .split('\t')
            .next()
            .unwrap()
            .to_owned()
    };
    let (the_loop, sum) = (first("natural_loop"), first("arithmetic"));
    for (name, text, cause) in [
        ("format_version", "3".into(), "format version 3"),
        (
            "loop_parent",
            format!("{the_loop}\t{the_loop}"),
            "is on a cycle",
        ),
        (
            "arithmetic",
            format!("{sum}\tadd\t{sum}\t{sum}"),
            "is on a cycle",
        ),
        (
            "loop_parent",
            format!("{the_loop}\t999"),
            "999 in the column `parent` is not a Loop",
        ),
        (
            "loop_parent",
            format!("{the_loop}\t4294967296"),
            "different functions",
        ),
        ("hidden_entry", "-1".into(), "line 1: -1 is in no function"),
        ("loop_header", String::new(), "has no header"),
        ("integer", format!("{sum}\t0"), "number of bits"),
        (
            "edge",
            "\n1,2".into(),
            "line 2: it has 1 field, but the relation has 2 columns",
        ),
        (
            "edge",
            "1\tx".into(),
            "line 1: `to` must be a 64-bit number",
        ),
    ] {
        let file = format!("out/{name}.facts");
        let before = folder.read(&file);
        folder.write(&file, text);
        let run = folder.run("loopfacts analyze out");
        assert!(
            run.code == 1 && run.err.contains(&file) && run.err.contains(cause),
            "{cause}: {run:?}"
        );
        folder.write(&file, before);
    }
    std::fs::remove_file(folder.path("out/access.facts")).unwrap();
    assert!(
        folder
            .run("loopfacts analyze out")
            .err
            .contains("access.facts: cannot read it")
    );
    folder.write("mine/schema.dl", "// mine");
    assert_eq!(folder.run("loopfacts facts plain.ll -D mine").code, 1);
    assert_eq!(folder.read("mine/schema.dl"), "// mine");
}

#[test]
fn the_order_of_rows_changes_no_report() {
    let folder = Folder::new();
    folder.ok("loopfacts facts gain.c -D out");
    let before = folder.ok("loopfacts analyze out --format csv");
    for entry in std::fs::read_dir(folder.path("out")).unwrap() {
        let path = entry.unwrap().path();
        let text = std::fs::read_to_string(&path).unwrap();
        std::fs::write(
            path,
            Vec::from_iter(text.lines().rev().chain(text.lines())).join("\r\n"),
        )
        .unwrap();
    }
    assert_eq!(folder.ok("loopfacts analyze out --format csv"), before);
}

#[test]
fn fact_files_read_the_same_however_they_were_saved() {
    let folder = Folder::new();
    folder.write("closure.dl", CLOSURE);
    for saved in [
        "a\tb\nb\tc\n",
        "\u{feff}a\tb\r\nb\tc",
        "\na\tb\t\n  \nb\tc\n\n",
        "a\tb\rb\tc\r",
        "a\tb\n\t\nb\tc\n",
    ] {
        folder.write("edge.facts", saved);
        assert_eq!(
            folder.ok("loopfacts datalog closure.dl -D new/out"),
            "path\t3\n"
        );
        assert_eq!(folder.read("new/out/path.csv"), "a\tb\na\tc\nb\tc\n");
    }
    folder.write("edge.facts", b"a\tb\n\xe9\tc\n");
    let run = folder.run("loopfacts datalog closure.dl");
    assert!(
        run.code == 1
            && run
                .err
                .contains("edge.facts: cannot read it: line 2 is not UTF-8"),
        "{run:?}"
    );
}

#[test]
fn directives_choose_the_file_and_its_layout() {
    let folder = Folder::new();
    folder.write(
        "in.csv",
        "name,size,share\n\"a,\"\"b\"\"\",18446744073709551615,0.5\n",
    );
    let program = ".decl r(name: symbol, size: unsigned, share: float)
        .input r(filename=\"in.csv\", rfc4180=true, headers=true)
        .output r(rfc4180=true, headers=true)
        .output r(filename=\"r.txt\", delimiter=\"::\")
        .decl any() .output any(IO=stdout) any() :- r(_, _, _).";
    folder.write("io.dl", program);
    assert_eq!(
        folder.ok("loopfacts datalog io.dl"),
        "---------------\nany\n===============\n()\n===============\n"
    );
    assert_eq!(folder.read("r.csv"), folder.read("in.csv"));
    assert_eq!(folder.read("r.txt"), "a,\"b\"::18446744073709551615::0.5\n");
    folder.write("in.csv", "name,size,share\n  \n,,\nb,1,2");
    folder.ok("loopfacts datalog io.dl");
    assert_eq!(folder.read("r.txt"), "b::1::2\n");
    folder.write("in.csv", "name,share,size\nb,1,2");
    assert!(
        folder
            .run("loopfacts datalog io.dl")
            .err
            .contains("line 1: the columns must be in the order")
    );
    folder.write("io.dl", program.replace("IO=stdout", "IO=sqlite"));
    assert!(
        folder
            .run("loopfacts datalog io.dl")
            .err
            .contains("io.dl:5: IO=sqlite is not supported")
    );
}
