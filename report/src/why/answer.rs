//! What `why` finds. Serialised, it is the output of `--format json`.

use super::steps::Step;
use crate::model::{Finding, Location, Reason};
use serde::Serialize;

#[derive(Serialize)]
pub struct Answer {
    pub(super) schema: u32,
    /// Each copy of the loop that was asked for.
    pub(super) loops: Vec<Explained>,
    /// What the lints found there.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) findings: Vec<ExplainedFinding>,
}

#[derive(Serialize)]
pub(super) struct ExplainedFinding {
    #[serde(flatten)]
    pub(super) finding: Finding,
    pub(super) roots: Vec<usize>,
    pub(super) steps: Vec<Step>,
}

#[derive(Serialize)]
pub(super) struct Explained {
    pub(super) function: String,
    pub(super) demangled: String,
    pub(super) stage: String,
    pub(super) header: String,
    pub(super) location: Option<Location>,
    pub(super) analyses: Vec<Explanation>,
}

#[derive(Serialize)]
pub(super) struct Explanation {
    pub(super) about: String,
    /// The analysis says yes. For a rewrite or a SCoP that means legal.
    pub(super) holds: bool,
    /// "pays", "yes", or the class of the reasons that settle it.
    pub(super) outcome: &'static str,
    /// The verdict for people.
    #[serde(skip)]
    pub(super) words: String,
    pub(super) reasons: Vec<Reason>,
    /// Indexes into `steps`: the verdict if it holds, then the blockers or else what is missing.
    pub(super) roots: Vec<usize>,
    pub(super) steps: Vec<Step>,
}
