use crate::harness::{Folder, items};
use crate::{ALIASING, FILL, HARMLESS};
use serde_json::{Value, json};
use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::{fs, thread, time::Duration};

struct Watching(Child, Receiver<Value>);

impl Watching {
    fn start(folder: &Folder, line: &str) -> Self {
        let mut child = folder
            .command(line)
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let (lines, (sender, receiver)) = (
            BufReader::new(child.stdout.take().unwrap()).lines(),
            channel(),
        );
        thread::spawn(move || {
            lines
                .map_while(Result::ok)
                .try_for_each(|line| sender.send(serde_json::from_str(&line).unwrap()))
        });
        Self(child, receiver)
    }

    fn next(&self) -> Value {
        self.1
            .recv_timeout(Duration::from_secs(120))
            .expect("an update")
    }
}

impl Drop for Watching {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).unwrap();
    }
}

fn save(folder: &Folder, name: &str, text: &str) {
    folder.write("draft", text);
    fs::rename(folder.path("draft"), folder.path(name)).unwrap();
}

#[test]
fn it_follows_headers_renames_failures_and_the_query_file() {
    let folder = Folder::new();
    folder.write("src/fill.c", FILL);
    folder.write("include/element.h", HARMLESS);
    folder.write("q.dl", "outside(l) :- natural_loop(l, _), !in_scop(l, _).");
    let watching = Watching::start(
        &folder,
        "loopfacts watch src -f q.dl --format json -- -Iinclude",
    );
    let counts = |update: &Value| {
        json!([
            update["analysed"],
            update["reused"],
            items(&update["errors"]).len()
        ])
    };
    assert_eq!(counts(&watching.next()), json!([2, 0, 0]));

    save(&folder, "include/element.h", ALIASING);
    let update = watching.next();
    assert_eq!(counts(&update), json!([1, 1, 0]));
    assert!(
        items(&update["changes"])
            .iter()
            .any(|change| change["analysis"] == "scop" && change["regression"] == true)
    );
    assert_eq!(update["queries"][0]["added"], json!([["fill:for.body"]]));

    fs::remove_file(folder.path("src/fill.c")).unwrap();
    let update = watching.next();
    assert_eq!(
        (&update["reused"], &update["changes"]),
        (&json!(2), &json!([]))
    );
    assert!(!items(&update["errors"]).is_empty());
    save(&folder, "src/fill.c", &format!("\n{FILL}"));
    assert_eq!(counts(&watching.next()), json!([0, 2, 0]));

    save(&folder, "q.dl", "broken(");
    assert_eq!(items(&watching.next()["errors"]).len(), 1);
    save(&folder, "q.dl", "inside(l) :- in_scop(l, _).");
    let update = watching.next();
    assert_eq!(update["queries"][0]["added"], json!([["scale:for.body"]]));
    assert_eq!(update["changes"], json!([]));
}

#[test]
fn findings_come_and_go_with_the_source_and_the_lint() {
    let folder = Folder::new();
    let lint = |code| {
        format!("finding(l, \"note\", \"{code}\", \"m\") :- natural_loop(l, _), !in_scop(l, _).")
    };
    folder.write("fill.c", FILL);
    folder.write("element.h", HARMLESS);
    folder.write("l.dl", lint("first"));
    let watching = Watching::start(&folder, "loopfacts watch fill.c --lints l.dl --format json");
    let news = || {
        let update = watching.next();
        json!([
            update["gone_findings"][0]["code"],
            update["new_findings"][0]["code"]
        ])
    };
    assert_eq!(news(), json!([null, null]));
    save(&folder, "element.h", ALIASING);
    assert_eq!(news(), json!([null, "first"]));
    save(&folder, "fill.c", &format!("\n{FILL}"));
    assert_eq!(news(), json!([null, null]));
    save(&folder, "l.dl", &lint("second"));
    assert_eq!(news(), json!(["first", "second"]));
}
