//! What the page shows of a function. A report or a corpus store can fill it in.

use crate::format::sentences;
use crate::model::{self, Location, Mention, Reason};

const NAMES_IN_A_MODEL: usize = 8;

pub struct Function {
    pub name: String,
    pub stage: String,
    /// The same code has come before, in this module or another.
    pub is_duplicate: bool,
    pub loops: Vec<Loop>,
}

pub struct Loop {
    pub header: String,
    pub parent: Option<String>,
    pub depth: i64,
    pub location: Option<Location>,
    pub trip_count: Option<String>,
    pub likely_gain: i64,
    /// Of scop, version, predicate, peel and perfect.
    pub verdicts: [Verdict; 5],
}

#[derive(Default)]
pub struct Verdict {
    /// As in the CSV report.
    pub outcome: String,
    /// What a yes consists of.
    pub summary: String,
    /// The code that a yes is about, each with a remark as its name.
    pub remarks: Vec<Mention>,
    pub reasons: Vec<Reason>,
}

impl Verdict {
    pub fn of_nest(outcome: &str, depth: i64, reasons: Vec<Reason>) -> Self {
        let summary = match outcome {
            "pays" => format!("{depth} loops deep"),
            _ => String::new(),
        };
        Self {
            outcome: outcome.into(),
            summary,
            remarks: Vec::new(),
            reasons,
        }
    }
}

impl From<&model::Function> for Function {
    fn from(function: &model::Function) -> Self {
        let describe = |facts: &model::Loop| {
            let [version, predicate, peel] =
                (facts.rewrites()).map(|(name, verdict)| rewrite(facts, name, verdict));
            let nest = Verdict::of_nest(
                facts.nest.outcome,
                facts.nest.depth,
                facts.nest.reasons.clone(),
            );
            Loop {
                header: facts.header.clone(),
                parent: facts.parent.clone(),
                depth: facts.depth,
                location: facts.location.clone(),
                trip_count: facts.trip_count.clone(),
                likely_gain: facts.likely_gain,
                verdicts: [scop(function, facts), version, predicate, peel, nest],
            }
        };
        Self {
            name: function.demangled.clone(),
            stage: function.stage.clone(),
            is_duplicate: false,
            loops: function.loops.iter().map(describe).collect(),
        }
    }
}

fn bare(verdict: &model::Verdict) -> Verdict {
    Verdict {
        outcome: verdict.outcome.into(),
        reasons: verdict.reasons.clone(),
        ..Verdict::default()
    }
}

fn remark(text: String, location: &Option<Location>) -> Mention {
    Mention::new(text, location.clone())
}

fn scop(function: &model::Function, facts: &model::Loop) -> Verdict {
    let mut verdict = bare(&facts.scop.verdict);
    let mut scops = function.scops.iter();
    if let Some(scop) = scops.find(|scop| Some(&scop.entry) == facts.scop.entry.as_ref()) {
        verdict.summary = sentences::model(scop, NAMES_IN_A_MODEL);
        verdict.remarks = (scop.assumptions.iter())
            .map(|each| remark(format!("assumes that {}", each.message), &each.location))
            .collect();
    }
    verdict
}

fn rewrite(facts: &model::Loop, name: &str, verdict: &model::Verdict) -> Verdict {
    if !verdict.legal {
        return bare(verdict);
    }
    let said = |things: &[Mention], words: &str| {
        let say = |thing: &Mention| remark(format!("{} {words}", thing.name), &thing.location);
        things.iter().map(say).collect()
    };
    let remarks = match name {
        "version" => (facts.version.conflicts.iter())
            .map(|each| {
                let text = format!("{} {}", each.writer.name, sentences::overwrites(each));
                remark(text, &each.writer.location)
            })
            .collect(),
        "predicate" => said(
            &facts.predicate.checks,
            "is replaced by a test before the loop",
        ),
        _ => said(&facts.peel.tests, "has one outcome in the rest of the loop"),
    };
    Verdict {
        summary: sentences::plan(facts, name),
        remarks,
        ..bare(verdict)
    }
}
