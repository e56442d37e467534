//! SARIF 2.1.0: a warning for each rewrite that would pay, a note for each reason, and each finding.

use super::entries::{Entry, Instance, ranked};
use super::sentences;
use crate::model::{Declared, Finding, Location, Reason, Report, Verdict};
use loopfacts_names::Sources;
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

/// Stands for the current folder, which code-scanning services take to be the repository's root.
const ROOT: &str = "%SRCROOT%";

#[derive(Default)]
struct Run {
    rules: BTreeMap<String, Value>,
    results: Vec<Value>,
    places: Places,
}

#[derive(Default)]
struct Places {
    sources: Sources,
    root: Option<PathBuf>,
}

pub fn sarif(out: &mut dyn Write, report: &Report) -> io::Result<()> {
    let mut run = Run::default();
    run.places.root = std::env::current_dir().ok();
    for entry in ranked(report)
        .iter()
        .filter(|entry| !entry.0[0].facts.compiler_made)
    {
        run.add(entry, &report.analyses);
    }
    (report.findings.iter().flatten()).for_each(|each| run.finding(each));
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
    if let Some(root) = &run.places.root {
        // A base must end with a slash.
        log["runs"][0]["originalUriBaseIds"][ROOT]["uri"] = uri(&root.join("")).into();
    }
    super::json::json(out, &log)
}

impl Run {
    fn add(&mut self, entry: &Entry, analyses: &[Declared]) {
        let (instance, first) = (entry.0[0], self.results.len());
        for (analysis, verdict) in instance.facts.verdicts(analyses) {
            match verdict.outcome {
                "pays" if analysis.is_rewrite => self.opportunity(instance, analysis, verdict),
                "nothing-to-do" => {}
                _ => self.reasons(instance, analysis.name, &verdict.reasons),
            }
        }
        if let Some(share) = entry.sum(|facts| facts.time_share) {
            (self.results[first..].iter_mut())
                .for_each(|result| result["properties"]["timeShare"] = share.into());
        }
    }

    fn finding(&mut self, finding: &Finding) {
        let (code, places) = (&finding.code, &self.places);
        let rule = || json!({"id": code, "shortDescription": message(&code.replace('-', " "))});
        self.rules.entry(code.clone()).or_insert_with(rule);
        let in_module =
            || json!({"artifactLocation": places.artifact(Path::new(&*finding.module))});
        let mut location = json!({"physicalLocation": (finding.location.as_ref()).map_or_else(in_module, |at| places.physical(at))});
        if !finding.function.is_empty() {
            location["logicalLocations"] =
                json!([{"kind": "function", "fullyQualifiedName": finding.function}]);
        }
        self.results.push(json!({
            "ruleId": code,
            "level": finding.level,
            "message": message(&finding.message),
            "locations": [location],
        }));
    }

    fn opportunity(&mut self, instance: Instance, analysis: &Declared, verdict: &Verdict) {
        let rewrite = analysis.name;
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
            "message": message(&sentences::gain(analysis, verdict)),
            "locations": [self.places.location(instance, instance.facts.location.as_ref())],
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
                Some(json!({"physicalLocation": self.places.physical(at.as_ref()?), "message": {"text": what}}))
            });
            self.results.push(json!({
                "ruleId": reason.code,
                "level": "note",
                "message": message(&format!("{analysis}: {}", reason.message)),
                "locations": [self.places.location(instance, reason.location.as_ref())],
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

impl Places {
    fn location(&self, instance: Instance, at: Option<&Location>) -> Value {
        let in_module = || json!({"artifactLocation": self.artifact(&instance.module.path)});
        let function = instance.function;
        json!({
            "physicalLocation": at.map_or_else(in_module, |at| self.physical(at)),
            "logicalLocations": [{"kind": "function", "fullyQualifiedName": function.demangled, "decoratedName": function.name}],
        })
    }

    fn physical(&self, at: &Location) -> Value {
        let in_characters = self.sources.text(at).and_then(|text| {
            let before = text.line(at.line)?[..text.offset(at)?].chars().count();
            Some(before as u32 + 1)
        });
        json!({
            "artifactLocation": self.artifact(&at.path),
            "region": {"startLine": at.line, "startColumn": in_characters.unwrap_or(at.column.max(1))},
        })
    }

    /// A URI takes `..` by its letters, and the file system through links, so folders are resolved here.
    fn artifact(&self, path: &Path) -> Value {
        let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
        let resolved = (path.parent().and_then(|folder| folder.canonicalize().ok()))
            .zip(path.file_name())
            .map(|(folder, name)| folder.join(name));
        let path = resolved.unwrap_or(path);
        match (self.root.as_ref()).and_then(|root| path.strip_prefix(root).ok()) {
            Some(inside) => json!({"uri": uri(inside), "uriBaseId": ROOT}),
            None => json!({"uri": uri(&path)}),
        }
    }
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
