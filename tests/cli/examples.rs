//! The docs' examples run, and print what the docs show.

use crate::harness::{Folder, ROOT};
use std::fs;
use std::path::Path;

/// It is a run on a library that is not in this repository.
const NEEDS_OPUS: &str = "loopfacts analyze compile_commands.json --run ./bench";

/// A folder with all that the pages refer to.
fn checkout() -> Folder {
    let folder = Folder::new();
    for source in [
        "examples",
        "examples/lints",
        "bench-suite/kernels",
        "bench-suite/nests",
        "bench-suite/runs",
    ] {
        let entries = fs::read_dir(Path::new(ROOT).join(source)).unwrap();
        for path in entries
            .map(|it| it.unwrap().path())
            .filter(|it| it.is_file())
        {
            let name = path.strip_prefix(ROOT).unwrap().to_str().unwrap();
            folder.write(name, fs::read(&path).unwrap());
        }
    }
    let listing = |page: &str, start: &str| {
        let page = fs::read_to_string(format!("{ROOT}/docs/{page}")).unwrap();
        let block = page.split("```").find(|block| block.starts_with(start));
        block.unwrap().split_once('\n').unwrap().1.to_owned()
    };
    folder.write("skew.c", listing("dependences.md", "c\nvoid skew"));
    folder.ok("loopfacts rules mine");
    let analysis = listing("architecture.md", "prolog\nanalysis(\"pure\")");
    folder.write("mine/main.dl", folder.read("mine/main.dl") + &analysis);
    folder
}

/// Shares of samples differ from run to run, and so do the lines of rule files from edit to edit.
fn steady(line: &str) -> String {
    let line = line
        .split("  [")
        .next()
        .unwrap_or(line)
        .trim_end_matches(" ...");
    let words = line.split(' ').filter(|word| !word.ends_with('%'));
    Vec::from_iter(words).join(" ")
}

/// Whether the lines shown are among those printed, in their order. With no `...` they must be all.
fn shows(shown: &str, printed: &str) -> bool {
    let mut lines = printed.lines().map(steady);
    let mut wanted = shown.lines().filter(|&line| line != "...").map(steady);
    wanted.all(|line| lines.any(|each| each == line))
        && (shown.contains("...") || shown.lines().count() == printed.lines().count())
}

#[test]
fn every_example_prints_what_its_page_shows() {
    let (folder, mut wrong, mut commands) = (checkout(), Vec::new(), 0);
    let docs = fs::read_dir(format!("{ROOT}/docs")).unwrap();
    let pages = docs.map(|entry| entry.unwrap().path());
    for page in pages.chain([Path::new(ROOT).join("README.md")]) {
        let text = fs::read_to_string(&page).unwrap_or_default();
        for block in text.split("```").skip(1).step_by(2) {
            let mut within = "";
            for example in block.split("\n$ ").skip(1) {
                let example = format!("{}\n", example.trim_end());
                let mut ends = example.match_indices('\n').map(|(at, _)| at + 1);
                let end = ends.find(|&end| shlex::split(&example[..end]).is_some());
                let (line, shown) = example.split_at(end.unwrap());
                if line.starts_with("cd ") {
                    within = &block[block.find(line).unwrap() + 3..][..line.len() - 4];
                } else if line.trim_end() != NEEDS_OPUS {
                    let run = crate::harness::finished(
                        folder.command(line).current_dir(folder.path(within)),
                    );
                    if run.code != 0 || !shows(shown, &run.out) {
                        wrong.push(format!("{}: {line}{}{}", page.display(), run.out, run.err));
                    }
                    commands += 1;
                }
            }
        }
    }
    assert!(commands >= 15 && wrong.is_empty(), "{}", wrong.join("\n"));
}
