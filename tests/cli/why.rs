use crate::harness::{Folder, items};
use serde_json::Value;

/// Every step that `root` rests on.
fn beneath<'a>(steps: &'a [Value], root: &Value) -> Vec<&'a Value> {
    let (mut seen, mut pending) = (std::collections::BTreeSet::new(), vec![root]);
    while let Some(index) = pending.pop().map(|index| index.as_u64().unwrap() as usize) {
        if seen.insert(index) {
            pending.extend(items(&steps[index]["premises"]));
        }
    }
    seen.into_iter().map(|index| &steps[index]).collect()
}

#[test]
fn a_no_leads_from_its_blocker_through_the_rules_to_the_store() {
    let folder = Folder::new();
    folder.ok("loopfacts rules rules");
    let answer = folder.json("loopfacts why gain.c gain.c:4 --about scop --format json");
    let scop = &answer["loops"][0]["analyses"][0];
    assert_eq!(scop["holds"], false);
    let steps = beneath(items(&scop["steps"]), &scop["roots"][0]);
    assert_eq!(
        steps.last().unwrap()["text"],
        "blocker(loop@4:3, \"scop\", \"bound-not-invariant\", m->width)"
    );
    assert!(
        steps
            .iter()
            .any(|step| step["kind"] == "fact" && step["location"]["line"] == 5)
    );
    for step in steps.iter().filter(|step| step["kind"] == "derived") {
        let rules = folder.read(&format!("rules/{}", step["rule"]["file"].as_str().unwrap()));
        let rule = rules
            .lines()
            .skip(step["rule"]["line"].as_u64().unwrap() as usize - 1);
        let (relation, _) = step["text"].as_str().unwrap().split_once('(').unwrap();
        assert!(
            rule.take(6).any(|line| line.starts_with(relation)),
            "{step}"
        );
    }
}

#[test]
fn the_text_is_short_unless_asked() {
    let folder = Folder::new();
    let short = folder.ok("loopfacts why gain.c gain.c:5 --about version");
    assert!(
        short.starts_with("gain.c:4:3  in brighten") && short.contains("version: pays"),
        "{short}"
    );
    assert!(
        short.contains("can_version(loop@4:3)") && short.contains("gain.c:5 | m->pixels[x] ="),
        "{short}"
    );
    assert!(short.lines().count() < 40, "{short}");
    let full = folder.ok("loopfacts why gain.c brighten:for.body --about version --full");
    assert!(
        full.lines().count() > 100
            && full.contains("(as above)")
            && !full.contains("what --full adds")
    );
}

#[test]
fn a_no_without_a_blocker_names_the_missing_premise() {
    let folder = Folder::new();
    folder.ok("loopfacts rules mine");
    let rules = "analysis(\"nested\").
        // Only with a child.
        accepted(loop, \"nested\") :- natural_loop(loop, _), loop_parent(_, loop).";
    folder.write("mine/nested.dl", rules);
    folder.write(
        "mine/main.dl",
        folder.read("mine/main.dl") + ".include \"nested.dl\"",
    );
    insta::assert_snapshot!(folder.ok("loopfacts why gain.c gain.c:4 --about nested --rules mine"));
}

#[test]
fn copies_are_listed_and_a_wrong_place_gets_the_nearest_loops() {
    let folder = Folder::new();
    let answer = folder.ok("loopfacts why gain.c gain.c:17:3 --about peel");
    assert!(
        answer.contains("in once") && answer.contains("Other copies of the loop: again:"),
        "{answer}"
    );
    let run = folder.run("loopfacts why gain.c gain.c:14");
    assert!(
        run.code == 1
            && run
                .err
                .contains("no loop at gain.c:14; it has gain.c:17, gain.c:10"),
        "{run:?}"
    );
}
