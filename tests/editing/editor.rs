use crate::harness::{BINARY, Folder, finished, items};
use serde_json::{Value, json};

#[test]
fn neovim_gets_hints_hovers_and_diagnostics_as_it_edits() {
    let folder = Folder::new();
    folder.write("element.h", crate::HARMLESS);
    folder.write(
        "fill.c",
        crate::FILL
            .replace("    p[i] = i;", "    /* é𝄞 */ p[i] = i;")
            .replace("i++)\n    /*", "i++) // é𝄞\n    /*"),
    );
    folder.write("sum.h", "static inline int sum(int *a, int n) {\n  int s = 0; for (int i = 0; i < n; i++) s += a[i];\n  return s;\n}\n");
    folder.write(
        "uses.c",
        "#include \"sum.h\"\nint all(int *a, int n) { return sum(a, n); }\n",
    );
    folder.write("q.dl", "// é\ndeep(l) :- loop_dept(l, _).\n");
    folder.write(
        "lint.dl",
        r#"finding(f, "warning", "name", "{thing} says little") :- function_name(f, "all")."#,
    );
    folder.write("drive.lua", include_str!("drive.lua"));
    let run = finished(
        folder
            .command("timeout 200 nvim --headless --clean -n -c 'luafile drive.lua' -c 'cquit'")
            .env("LOOPFACTS", BINARY),
    );
    assert_eq!(run.code, 0, "{}", run.err);
    let seen: Value = serde_json::from_str(&folder.read("seen.json")).unwrap();

    let hints = |step: &str| {
        Vec::from_iter(
            items(&seen[step])
                .iter()
                .map(|hint| json!([hint["position"], hint["label"]])),
        )
    };
    assert_eq!(hints("opened")[0][0], json!({"line": 3, "character": 44}));
    assert_eq!(
        hints("opened")[1][1],
        "n iterations, vectorisable, parallel, SCoP"
    );
    assert_eq!(
        hints("edited")[0],
        json!([{"line": 4, "character": 44}, "no exact count, not vectorisable, version pays"])
    );
    let hover = seen["hover"]["contents"]["value"].as_str().unwrap();
    assert!(
        hover.contains("[bound-not-invariant] the bound `b->length` may be written"),
        "{hover}"
    );

    let [gain] = items(&seen["gains"]) else {
        panic!("{seen}")
    };
    let culprit = &gain["relatedInformation"][0]["location"]["range"];
    assert_eq!(
        *culprit,
        json!({"start": {"line": 5, "character": 14}, "end": {"line": 5, "character": 18}})
    );

    let found = &seen["findings"][0];
    assert_eq!(
        json!([
            found["range"]["start"]["line"],
            found["severity"],
            found["code"],
            found["message"]
        ]),
        json!([1, 2, "name", "`all` says little"])
    );

    assert_eq!(hints("broken"), hints("edited"));
    assert_eq!(hints("moved"), [Value::Null; 0]);
    assert_eq!(hints("header")[0][0]["line"], 1);
    assert_eq!(
        (
            &seen["failure"][0]["severity"],
            &seen["failure"][0]["range"]["start"]["line"]
        ),
        (&json!(1), &json!(11))
    );
    assert!(
        seen["query"][0]["message"]
            .as_str()
            .unwrap()
            .contains("did you mean `loop_depth`")
    );
    assert_eq!(
        seen["query"][0]["range"]["start"],
        json!({"line": 1, "character": 11})
    );
    assert!(hints("ir")[0][1].as_str().unwrap().contains("iterations"));
}

#[test]
fn the_exit_code_says_whether_shutdown_came_first() {
    let folder = Folder::new();
    let converse = |methods: &[&str]| {
        let framed = methods.iter().zip(1..).map(|(&method, id)| {
            let mut message = json!({"jsonrpc": "2.0", "method": method, "params": {}});
            if !["initialized", "exit", "$/setTrace"].contains(&method) {
                message["id"] = id.into();
            }
            format!(
                "Content-Length: {}\r\n\r\n{message}",
                message.to_string().len()
            )
        });
        folder.write("messages", String::from_iter(framed));
        let messages = std::fs::File::open(folder.path("messages")).unwrap();
        finished(folder.command("loopfacts lsp").stdin(messages))
    };
    assert_eq!(converse(&["exit"]).code, 1);
    assert_eq!(converse(&["initialize", "initialized"]).code, 1);
    assert_eq!(converse(&["initialize", "initialized", "exit"]).code, 1);
    assert_eq!(converse(&["initialize", "shutdown", "exit"]).code, 0);

    let hover = "textDocument/hover";
    let run = converse(&[
        "initialize",
        "initialized",
        hover,
        "shutdown",
        "$/setTrace",
        hover,
        "exit",
    ]);
    assert_eq!(run.code, 0, "{}", run.err);
    for reply in [
        r#""id":3,"result":null"#,
        r#""id":6,"error":{"code":-32600"#,
    ] {
        assert!(run.out.contains(reply), "{}", run.out);
    }
}
