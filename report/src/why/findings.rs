//! Explains the findings at one place by the rules of their lints.

use super::Target;
use super::answer::ExplainedFinding;
use super::steps::Steps;
use crate::model::Finding;
use loopfacts_datalog::proof::{Pattern, Prover};
use loopfacts_engine::{Error, Facts};
use loopfacts_names::Namer;

/// A derivation ends at the built-in relations.
pub(super) fn explain(facts: &mut Facts, target: &Target) -> Result<Vec<ExplainedFinding>, Error> {
    let mut explained = Vec::new();
    for lint in &facts.pipeline.lints {
        let (program, relation) = (&lint.query.program, lint.relation);
        let needed = program.needed_for(&[relation]);
        let wanted = Vec::from_iter((0..needed.len()).filter(|&each| needed[each]));
        let evaluated = facts.evaluate(&lint.query, &wanted)?;
        let findings = facts.findings_of(lint, &evaluated)?;
        let functions = facts.functions.iter();
        let namers = Vec::from_iter(functions.map(|it| Namer::new(&it.facts, &facts.sources)));
        let functors = evaluated.functors();
        let mut prover = Prover::new(program, evaluated.rows, &evaluated.symbols, functors)?;
        let formulas = evaluated.formulas.as_deref();
        let formula = |cell| formulas.and_then(|it| it.formula(cell)).unwrap_or_default();
        for (finding, row) in findings {
            if target.names(
                &namers[(row[0] >> 32) as usize],
                row[0],
                finding.location.as_ref(),
            ) {
                let arithmetic = formulas.map(|it| &*it.arithmetic);
                let mut steps = Steps::new(&mut prover, program, &namers, (arithmetic, &formula));
                let cells = row.into_iter().map(Some).collect();
                explained.push(ExplainedFinding {
                    roots: steps.why(&Pattern { relation, cells }),
                    steps: steps.list,
                    finding,
                });
            }
        }
    }
    Finding::arrange(&mut explained, |each| &each.finding);
    Ok(explained)
}
