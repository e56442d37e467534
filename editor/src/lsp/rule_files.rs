//! Faults in an open `.dl` file.

use super::diagnostic::{ERROR, diagnostic, range};
use loopfacts_datalog::{Diagnostic, Program};
use loopfacts_engine::Pipeline;
use loopfacts_engine::query::{Catalogue, Query};
use serde_json::Value;
use std::{fs, path::Path};

/// A file that the `main.dl` of a folder above it includes is checked as part of those rules, one
/// that includes `schema.dl` as a program, and any other as a query.
pub(super) fn diagnostics(pipeline: &Pipeline, path: &Path, text: &str) -> Vec<Value> {
    let root = path
        .ancestors()
        .skip(1)
        .find(|folder| folder.join("main.dl").is_file());
    let is_included = std::cell::Cell::new(false);
    let load = |file: &Path| match file == path {
        true => {
            is_included.set(true);
            Ok(text.to_owned())
        }
        false if file.ends_with("schema.dl") && !file.exists() => {
            Ok(loopfacts_facts::SCHEMA.to_owned())
        }
        false => fs::read_to_string(file),
    };
    let mut faults =
        root.and_then(|root| Program::load("main.dl", &|name| load(&root.join(name))).err());
    let includes_schema = |line: &str| line.contains("include") && line.contains("\"schema.dl\"");
    if !is_included.get() && text.lines().any(includes_schema) {
        faults = Program::load(&path.to_string_lossy(), &|name| load(Path::new(name))).err();
    } else if !is_included.get() {
        let catalogue = Catalogue::new(pipeline.rules.program());
        faults = Query::check(&catalogue, &path.to_string_lossy(), &|name| {
            load(Path::new(name))
        })
        .err();
    }
    let show = |Diagnostic {
                    message,
                    help,
                    location,
                    column,
                    ..
                }: Diagnostic| {
        let message = message + &help.map_or(String::new(), |help| format!("; {help}"));
        if !path.ends_with(&*location.file) {
            return diagnostic(
                range(text, 0, 0..0),
                ERROR,
                &format!("{location}: {message}"),
            );
        }
        let line = location.line.saturating_sub(1);
        let content = text.lines().nth(line).unwrap_or_default();
        let start = content
            .char_indices()
            .nth(column.saturating_sub(1))
            .map_or(content.len(), |(at, _)| at);
        let word = content[start..]
            .find(|c: char| !c.is_alphanumeric() && c != '_')
            .unwrap_or(content.len() - start);
        diagnostic(
            range(text, line, start..start + word.max(1)),
            ERROR,
            &message,
        )
    };
    faults
        .into_iter()
        .flat_map(|error| error.diagnostics)
        .map(show)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_program_that_includes_the_schema_is_not_taken_for_a_query() {
        let pipeline = Pipeline::new(loopfacts_engine::Options::default()).unwrap();
        let folder = tempfile::tempdir().unwrap();
        let faults = |body: &str| {
            let text = format!(".include \"schema.dl\"\n.decl r(l: Loop)\nr(l) :- {body}.");
            diagnostics(&pipeline, &folder.path().join("mine.dl"), &text).len()
        };
        assert_eq!(
            (faults("natural_loop(l, _)"), faults("loop_depth(l, _)")),
            (0, 1)
        );
    }
}
