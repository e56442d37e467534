//! A whole report, and what its loops have in common.

use super::records::{Function, Loop, Verdict};
use loopfacts_engine::{Error, Finding, Pipeline, Read};
use loopfacts_names::skip_warning;
use loopfacts_rules::Declared;
use serde::Serialize;
use std::collections::BTreeSet;
use std::path::PathBuf;

/// Rises when a field changes its meaning or goes away.
#[doc(hidden)]
pub const SCHEMA: u32 = 1;

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Report {
    pub schema: u32,
    pub modules: Vec<Module>,
    /// One for each input that failed.
    pub errors: Vec<Error>,
    /// What the lints found, if there are any lints.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub findings: Option<Vec<Finding>>,
    /// Those that the rules declare. [`Loop::verdict`] takes their names.
    #[serde(skip)]
    pub analyses: Vec<Declared>,
}

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Module {
    #[serde(serialize_with = "loopfacts_engine::error::lossy")]
    pub path: PathBuf,
    pub ir: &'static str,
    pub target: String,
    pub warnings: Vec<String>,
    /// Those that have a cycle.
    pub functions: Vec<Function>,
}

impl Report {
    #[doc(hidden)]
    pub fn new(pipeline: &Pipeline, modules: Vec<Module>, errors: Vec<Error>) -> Self {
        Self {
            schema: SCHEMA,
            modules,
            errors,
            findings: None,
            analyses: pipeline.analyses.clone(),
        }
    }

    /// Keeps the loops and findings whose function's name and whose file's path hold these texts.
    #[doc(hidden)]
    pub fn retain(&mut self, function: &str, file: &str) {
        if let Some(findings) = &mut self.findings {
            findings.retain(|each| {
                let path = each.location.as_ref().map(|at| at.path.to_string_lossy());
                each.function.contains(function)
                    && path.as_deref().unwrap_or(&each.module).contains(file)
            });
        }
        for Module {
            path, functions, ..
        } in &mut self.modules
        {
            functions.retain_mut(|each| {
                each.loops.retain(|each| {
                    each.location
                        .as_ref()
                        .map_or(&**path, |at| &at.path)
                        .to_string_lossy()
                        .contains(file)
                });
                (each.demangled.contains(function) || each.name == function)
                    && (file.is_empty() || !each.loops.is_empty())
            });
        }
    }
}

impl Module {
    #[doc(hidden)]
    pub fn new(path: PathBuf, read: Read, functions: Vec<Function>) -> Self {
        let warnings = [read.warnings, warnings(&functions)].concat();
        Self {
            path,
            ir: read.ir,
            target: read.target,
            warnings,
            functions,
        }
    }
}

/// Fails if an analysis would take the place of another field of a loop in JSON.
pub(crate) fn check_names(analyses: &[Declared]) -> Result<(), Error> {
    let mut sample = Loop {
        time_share: Some(0.0),
        total_time_share: Some(0.0),
        ..Loop::default()
    };
    let fields = serde_json::json!(sample);
    analyses
        .iter()
        .for_each(|each| _ = sample.verdict_mut(each.name));
    match sample
        .analyses
        .keys()
        .find(|name| fields.get(name).is_some())
    {
        Some(name) => Err(Error::Rules(format!(
            "the analysis `{name}` has the name of a field of a loop; choose another"
        ))),
        None => Ok(()),
    }
}

impl Loop {
    /// Of the copies of a source loop, the one with the greatest speaks for all.
    #[doc(hidden)]
    pub fn promise(&self) -> impl Ord + use<> {
        let (scop, is_vectorised) = (
            &self.scop.verdict,
            self.vectorise.observed.flatten().is_some(),
        );
        (
            self.likely_gain,
            self.nest.depth,
            is_vectorised,
            scop.profitable,
            scop.legal,
        )
    }

    /// The verdict of each of these analyses that has one.
    pub fn verdicts<'a>(
        &'a self,
        analyses: &'a [Declared],
    ) -> impl Iterator<Item = (&'a Declared, &'a Verdict)> {
        analyses
            .iter()
            .filter_map(|each| Some((each, self.verdict(each.name)?)))
    }

    /// The rewrites among these analyses that pay.
    pub fn gains<'a>(
        &'a self,
        analyses: &'a [Declared],
    ) -> impl Iterator<Item = (&'a Declared, &'a Verdict)> {
        self.verdicts(analyses)
            .filter(|(analysis, verdict)| analysis.is_rewrite && verdict.profitable)
    }
}

/// The warnings about some functions of one module.
#[doc(hidden)]
pub fn warnings<'a>(functions: impl IntoIterator<Item = &'a Function>) -> Vec<String> {
    let (mut warnings, mut changed) = (Vec::new(), BTreeSet::new());
    for function in functions {
        warnings.extend(function.skip_warning());
        changed.extend(&function.changed_files);
    }
    warnings.extend(changed.into_iter().map(|file| {
        format!("{file} has changed since it was compiled, so its lines are not shown")
    }));
    warnings
}

impl Function {
    #[doc(hidden)]
    pub fn skip_warning(&self) -> Option<String> {
        Some(skip_warning(&self.demangled, self.skipped.as_ref()?))
    }
}
