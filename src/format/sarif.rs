//! SARIF 2.1.0: a warning for each rewrite that would pay, and a note for each reason.

use super::entries::{Instance, ranked};
use super::sentences;
use crate::names::{Sources, Text};
use crate::report::{Location, Reason, Report};
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::Path;

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

#[derive(Default)]
struct Run {
    rules: BTreeMap<String, Value>,
    results: Vec<Value>,
    sources: Sources,
}

pub(crate) fn sarif(out: &mut dyn Write, report: &Report) -> io::Result<()> {
    let mut run = Run::default();
    for entry in ranked(report) {
        run.add(entry.0[0]);
    }
    let failures = (report.errors.iter())
        .map(|error| json!({"level": "error", "message": message(&error.to_string())}));
    let driver = json!({
        "name": "loopfacts",
        "version": env!("CARGO_PKG_VERSION"),
        "rules": Vec::from_iter(run.rules.into_values()),
    });
    let invocation = json!({
        "executionSuccessful": report.errors.is_empty(),
        "toolExecutionNotifications": Vec::from_iter(failures),
    });
    let mut log = json!({
        "$schema": SCHEMA,
        "version": "2.1.0",
        "runs": [{"tool": {"driver": driver}, "invocations": [invocation], "columnKind": "unicodeCodePoints"}],
    });
    log["runs"][0]["results"] = run.results.into();
    super::json(out, &log)
}

impl Run {
    fn add(&mut self, instance: Instance) {
        let facts = instance.facts;
        for (rewrite, verdict) in facts.rewrites() {
            match verdict.outcome {
                "pays" => self.opportunity(instance, rewrite),
                "nothing-to-do" => {}
                _ => self.reasons(instance, rewrite, &verdict.reasons),
            }
        }
        self.reasons(instance, "scop", &facts.scop.verdict.reasons);
        self.reasons(instance, "perfect", &facts.nest.reasons);
    }

    fn opportunity(&mut self, instance: Instance, rewrite: &str) {
        let id = format!("{rewrite}-pays");
        let description =
            format!("`loopfacts rewrite --only {rewrite}` is likely to speed the loop up.");
        self.rules.insert(
            id.clone(),
            json!({"id": id, "shortDescription": {"text": description}}),
        );
        self.results.push(json!({
            "ruleId": id,
            "level": "warning",
            "message": message(&format!("{rewrite} pays: {}", sentences::plan(instance.facts, rewrite))),
            "locations": [location(&self.sources, instance, instance.facts.location.as_ref())],
            "properties": {"analysis": rewrite, "likelyGain": instance.facts.likely_gain},
        }));
    }

    fn reasons(&mut self, instance: Instance, analysis: &str, reasons: &[Reason]) {
        for reason in reasons
            .iter()
            .filter(|reason| &*reason.class != "nothing-to-do")
        {
            self.rules.entry(reason.code.to_string()).or_insert_with(|| {
                let summary = reason.code.replace('-', " ");
                let mut rule = json!({"id": reason.code, "shortDescription": {"text": summary}, "properties": {"class": reason.class}});
                if let Some(help) = &reason.help {
                    rule["help"] = message(help);
                }
                rule
            });
            let related = [
                (&instance.facts.location, "the loop"),
                (&reason.other_location, "the other end"),
            ];
            let related = related.into_iter().filter_map(|(at, what)| {
                Some(json!({"physicalLocation": physical(&self.sources, at.as_ref()?), "message": {"text": what}}))
            });
            self.results.push(json!({
                "ruleId": reason.code,
                "level": "note",
                "message": message(&format!("{analysis}: {}", reason.message)),
                "locations": [location(&self.sources, instance, reason.location.as_ref())],
                "relatedLocations": Vec::from_iter(related),
                "properties": {"analysis": analysis},
            }));
        }
    }
}

/// In SARIF, `[text](target)` is a link and `{0}` a placeholder.
fn message(text: &str) -> Value {
    json!({"text": text.replace("](", "] (").replace('{', "{{").replace('}', "}}")})
}

fn location(sources: &Sources, instance: Instance, at: Option<&Location>) -> Value {
    let in_module = || json!({"artifactLocation": {"uri": uri(&instance.module.path)}});
    let function = instance.function;
    json!({
        "physicalLocation": at.map_or_else(in_module, |at| physical(sources, at)),
        "logicalLocations": [{"kind": "function", "fullyQualifiedName": function.demangled, "decoratedName": function.name}],
    })
}

fn physical(sources: &Sources, at: &Location) -> Value {
    let in_characters = sources.text(&at.path).and_then(|text| {
        let line = text.line(at.line)?;
        let offset = Text::offset(line, at.column, at.file.ends_with(".rs"))?;
        Some(line[..offset].chars().count() as u32 + 1)
    });
    json!({
        "artifactLocation": {"uri": uri(Path::new(&*at.file))},
        "region": {"startLine": at.line, "startColumn": in_characters.unwrap_or(at.column.max(1))},
    })
}

fn uri(path: &Path) -> String {
    let escaped = path.as_os_str().as_encoded_bytes().iter().map(|&byte| {
        match byte.is_ascii_alphanumeric() || b"/-._~".contains(&byte) {
            true => char::from(byte).to_string(),
            false => format!("%{byte:02X}"),
        }
    });
    let scheme = if path.is_absolute() { "file://" } else { "" };
    format!("{scheme}{}", escaped.collect::<String>())
}
