//! The examples at the end of each command's help.

use clap::Command;

/// A command, and its examples. Each follows `loopfacts COMMAND`, unless it names the program itself.
const EXAMPLES: &[(&str, &[&str])] = &[
    (
        "",
        &[
            "analyze kernel.c",
            "why kernel.c kernel.c:12",
            "rewrite kernel.c -o kernel.bc",
        ],
    ),
    (
        "analyze",
        &[
            "kernel.c",
            "src/ --run ./benchmark -- -Iinclude",
            "Cargo.toml --samples perf.data --top 5",
            "compile_commands.json --format html -o loops.html",
            "src/ --lints mine.dl --fail-on warning",
        ],
    ),
    (
        "rewrite",
        &[
            "kernel.c -o kernel.bc",
            "kernel.ll -o forced.ll --only version --force",
        ],
    ),
    (
        "watch",
        &[
            "src/ -- -Iinclude",
            "kernel.c -e 'deep(l) :- loop_depth(l, d), d >= 2.'",
        ],
    ),
    (
        "diff",
        &["old.c new.c", "saved.json src/ --fail-on regression"],
    ),
    ("lsp", &["-- -Iinclude"]),
    (
        "cc",
        &["-O3 -c kernel.c", "make CC=\"loopfacts cc\" CFLAGS=-O3"],
    ),
    (
        "c++",
        &[
            "-O3 -c kernel.cpp",
            "make CXX=\"loopfacts c++\" CXXFLAGS=-O3",
        ],
    ),
    ("cargo", &["build --release", "--force test --release"]),
    (
        "why",
        &[
            "kernel.c kernel.c:12",
            "kernel.ll kernel:for.body --about scop,version",
        ],
    ),
    (
        "query",
        &[
            "src/ --named blockers",
            "kernel.c -e 'deep(l) :- loop_depth(l, d), d >= 2.'",
        ],
    ),
    (
        "corpus",
        &[
            "index modules/ --store study",
            "query --store study --named blockers",
        ],
    ),
    (
        "corpus index",
        &[
            "modules/ --store study",
            "modules/ --store study --shard 3/16",
            "duckdb -c \"SELECT project, count(*) FROM 'study/loops/*.parquet' GROUP BY project\"",
        ],
    ),
    ("corpus report", &["--store study -o loops.html"]),
    (
        "corpus query",
        &[
            "--store study --named blockers --distinct",
            "--store study -e 'deep(l) :- loop_depth(l, d), d >= 3.'",
            "--store study -f reach.dl --hosts hosts.txt --process 0",
        ],
    ),
    ("facts", &["src/ -D facts"]),
    ("datalog", &["mine.dl -F facts -D results"]),
    (
        "doctor",
        &[
            "",
            "LOOPFACTS_LLVM=/opt/llvm/lib/libLLVM.so loopfacts doctor",
        ],
    ),
    ("docs", &["reasons"]),
    (
        "rules",
        &["mine", "loopfacts analyze kernel.c --rules mine"],
    ),
    (
        "completions",
        &[
            "bash > ~/.local/share/bash-completion/completions/loopfacts",
            "fish > ~/.config/fish/completions/loopfacts.fish",
        ],
    ),
];

/// Adds the examples to `command`, which `path` names, and to those below it.
pub(super) fn with_examples(command: Command, path: &str) -> Command {
    let examples = EXAMPLES.iter().filter(|(name, _)| *name == path);
    let lines = examples.flat_map(|(_, lines)| *lines).map(|line| {
        let names_program = line.contains("loopfacts ") || line.starts_with("duckdb ");
        let words = if names_program {
            ["", "", line]
        } else {
            ["loopfacts", path, line]
        };
        let words: Vec<&str> = words.into_iter().filter(|word| !word.is_empty()).collect();
        format!("\n  {}", words.join(" "))
    });
    let (lines, heading) = (String::from_iter(lines), *command.get_styles().get_header());
    let command = command.mut_subcommands(|inner| {
        let path = format!("{path} {}", inner.get_name());
        with_examples(inner, path.trim_start())
    });
    match lines.is_empty() {
        true => command,
        false => command.after_help(format!("{heading}Examples:{heading:#}{lines}")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(command: &Command, name: &str) {
        let help = command.get_after_help().map(ToString::to_string);
        let help = help.unwrap_or_else(|| panic!("`{name}` has no example"));
        let lines: Vec<&str> = help.lines().map(str::trim).collect();
        assert!(lines[1].starts_with(name), "{help}");
        for line in lines.iter().filter(|line| line.starts_with("loopfacts")) {
            let words = shlex::split(line).unwrap();
            let words = words.iter().take_while(|&word| word != ">");
            let parsed = super::super::command().try_get_matches_from(words);
            assert!(parsed.is_ok(), "{line}: {}", parsed.unwrap_err());
        }
        for inner in command.get_subcommands().filter(|each| !each.is_hide_set()) {
            check(inner, &format!("{name} {}", inner.get_name()));
        }
    }

    #[test]
    fn every_command_has_examples_that_parse() {
        check(&super::super::command(), "loopfacts");
    }
}
