//! Places each loop of a report in an open file.

use super::diagnostic::{INFORMATION, diagnostic, range, range_in_line};
use loopfacts_engine::paths::real_path;
use loopfacts_names::{Location, Sources, Text, suffix};
use loopfacts_report::format::editor;
use loopfacts_report::model::{Declared, Function, Loop};
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::path::Path;
use url::Url;

/// One source loop. Of its copies, the one with most to gain speaks for all.
pub(super) struct Shown {
    /// From 0.
    pub line: usize,
    /// That line as it was analysed.
    pub content: String,
    pub hint: String,
    pub hover: String,
    /// A diagnostic, where a rewrite pays.
    pub gain: Option<Value>,
}

pub(super) fn shown<'a>(
    functions: impl Iterator<Item = &'a Function>,
    path: &Path,
    text: &str,
    analyses: &[Declared],
) -> Vec<Shown> {
    let (is_ir, mut places) = (
        suffix(path) == "ll",
        BTreeMap::<_, (&Function, &Loop)>::new(),
    );
    for (function, facts) in
        functions.flat_map(|function| function.loops.iter().map(move |facts| (function, facts)))
    {
        let place = match &facts.location {
            _ if is_ir => {
                label_line(text, &function.name, &facts.header).map(|line| (line, (0, 0)))
            }
            Some(at) if is_in(at, path) => Some((
                (at.line as usize).saturating_sub(1),
                (at.column, facts.number_at_place),
            )),
            _ => None,
        };
        if let Some(best) = place.map(|place| places.entry(place).or_insert((function, facts)))
            && best.1.promise() < facts.promise()
        {
            *best = (function, facts);
        }
    }
    let show = |((line, _), (function, facts)): ((usize, _), (&Function, &Loop))| Shown {
        line,
        content: text.lines().nth(line).unwrap_or_default().to_owned(),
        hint: editor::hint(facts, analyses),
        hover: editor::hover(&function.demangled, facts, analyses),
        gain: gain(facts, analyses, line, path, text),
    };
    places.into_iter().map(show).collect()
}

pub(super) fn is_in(at: &Location, path: &Path) -> bool {
    real_path(&at.path) == path
}

/// The line of a block's label in textual IR, or else that of its function.
fn label_line(text: &str, function: &str, block: &str) -> Option<usize> {
    let names = [
        format!("@{function}("),
        format!("@\"{}\"(", escaped(function)),
    ];
    let start = text.lines().position(|line| {
        line.starts_with("define") && names.iter().any(|name| line.contains(name))
    })?;
    let mut body = text
        .lines()
        .skip(start)
        .take_while(|line| !line.starts_with('}'));
    let is_label = |line: &str| {
        line.trim_start()
            .split_once(':')
            .is_some_and(|(label, _)| label.trim_matches('"') == block)
    };
    Some(start + body.position(is_label).unwrap_or(0))
}

/// A name as LLVM prints it between quotes.
fn escaped(name: &str) -> String {
    let escape = |byte| match byte {
        b'\\' => r"\\".to_owned(),
        b' '..=b'~' if byte != b'"' => char::from(byte).to_string(),
        _ => format!("\\{byte:02X}"),
    };
    name.bytes().map(escape).collect()
}

fn gain(
    facts: &Loop,
    analyses: &[Declared],
    line: usize,
    path: &Path,
    text: &str,
) -> Option<Value> {
    let gains = Some(editor::gains(facts, analyses)).filter(|gains| !gains.is_empty())?;
    let content = text.lines().nth(line).unwrap_or_default();
    let start = content.len() - content.trim_start().len();
    let mut diagnostic = diagnostic(
        range(text, line, start..content.trim_end().len()),
        INFORMATION,
        &gains.join("; "),
    );
    let notes = facts
        .gains(analyses)
        .flat_map(|(_, verdict)| &verdict.notes);
    let culprits = notes.flat_map(|note| {
        let others = note
            .others
            .iter()
            .map(|other| (&other.location, &*other.name));
        [(&note.location, &*note.message)].into_iter().chain(others)
    });
    let related = culprits.filter_map(|(at, message)| {
        Some(json!({"location": location(at.as_ref()?, path, text)?, "message": message}))
    });
    diagnostic["relatedInformation"] = related.collect();
    Some(diagnostic)
}

pub(super) fn location(at: &Location, open: &Path, open_text: &str) -> Option<Value> {
    let text = match is_in(at, open) {
        true => Text::new(open_text.into()).into(),
        false => Sources::default().text(at)?,
    };
    let start = text.offset(at).unwrap_or(0);
    let bytes = at
        .span
        .map_or(start..start, |(start, end)| start as usize..end as usize);
    let range = range_in_line(&text.line(at.line)?, at.line as usize - 1, bytes);
    Some(json!({"uri": Url::from_file_path(real_path(&at.path)).ok()?.as_str(), "range": range}))
}
