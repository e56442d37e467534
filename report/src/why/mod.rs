//! Explains the verdicts on one loop, and the findings at one place, by their derivations. It reads the rule text, so it serves
//! edited rules too.

mod answer;
mod findings;
mod steps;
mod target;
mod text;

pub use answer::Answer;
pub use target::Target;
pub use text::{Length, text};

use crate::format::sentences;
use crate::model::{self, Declared, Detail, Verdict};
use answer::{Explained, Explanation};
use loopfacts_datalog::proof::{Pattern, Prover};
use loopfacts_datalog::{Cell, Database};
use loopfacts_engine::{Error, Facts, Pipeline, Purpose};
use loopfacts_facts::{FunctionFacts, Relation};
use loopfacts_names::{Namer, Sources};
use std::path::Path;
use steps::Steps;

/// The answer, and the inputs that failed.
pub fn why(
    pipeline: &Pipeline,
    input: &Path,
    target: &Target,
    analyses: &[Declared],
) -> Result<(Answer, Vec<Error>), Error> {
    let (files, mut errors) = pipeline.files(&[input]);
    let sources = Sources::of_inputs(files.iter().map(|file| &*file.path));
    let mut all = Vec::new();
    for module in pipeline.collect(&files, Purpose::Report)? {
        match module {
            Ok((_, more)) => all.extend(more),
            Err(error) => errors.push(error),
        }
    }
    let mut facts = Facts::of(pipeline, all, sources);
    let findings = findings::explain(&mut facts, target)?;
    let (functions, sources) = (
        facts.functions.into_iter().map(|it| it.facts),
        facts.sources,
    );
    let functions = Vec::from_iter(functions.filter(FunctionFacts::has_cycle));
    match target.find(&functions, &sources) {
        // The loop may be in a file that failed.
        Err(cause) if findings.is_empty() => {
            Err((errors.into_iter().next()).unwrap_or(Error::file(input, cause)))
        }
        found => {
            let answer = explain_all(pipeline, found.unwrap_or_default(), analyses, &sources)?;
            Ok((Answer { findings, ..answer }, errors))
        }
    }
}

/// Explains the loops with the given indexes in each function.
pub fn explain_all(
    pipeline: &Pipeline,
    found: Vec<(&FunctionFacts, Vec<Cell>)>,
    analyses: &[Declared],
    sources: &Sources,
) -> Result<Answer, Error> {
    let explain = |(facts, ids): (_, Vec<Cell>)| explain(pipeline, facts, &ids, analyses, sources);
    // The pool's threads have the deep stacks that long derivations need.
    let loops: Result<Vec<_>, _> = pipeline
        .threads
        .install(|| found.into_iter().map(explain).collect());
    Ok(Answer {
        schema: model::SCHEMA,
        loops: loops?.into_iter().flatten().collect(),
        findings: Vec::new(),
    })
}

/// The function is a batch of its own, so its ids are its indexes.
fn explain(
    pipeline: &Pipeline,
    facts: &FunctionFacts,
    ids: &[Cell],
    analyses: &[Declared],
    sources: &Sources,
) -> Result<Vec<Explained>, Error> {
    let program = pipeline.rules.program();
    let needed = program.needed_for(&pipeline.relations(&Detail::Verdicts.relations()));
    let wanted: Vec<usize> = (0..needed.len())
        .filter(|&relation| needed[relation])
        .collect();
    let mut analysis = pipeline.analyse([facts], &wanted)?;
    let function = model::functions(&analysis, [(0, facts)].into_iter(), sources).remove(0);
    if let Some(warning) = function.skip_warning() {
        return Err(Error::Rules(warning));
    }
    let database = std::mem::replace(&mut analysis.database, Database::new(program));
    let order = |type_name: &str, left, right| {
        (type_name == "Expr").then_some(())?;
        let table = analysis.arithmetic.table();
        Some(
            table
                .rank(table.get(left)?)
                .cmp(&table.rank(table.get(right)?)),
        )
    };
    let prover = Prover::new(
        program,
        database,
        &analysis.symbols,
        analysis.arithmetic.clone(),
    );
    let (mut prover, names) = (prover?.with_order(order), [Namer::new(facts, sources)]);
    let formula = |cell| names[0].formula(&analysis.arithmetic.table(), cell);
    let loops = facts
        .rows(Relation::NaturalLoop)
        .map(|row| row[0])
        .zip(&function.loops);
    let explained = loops
        .filter(|(id, _)| ids.contains(id))
        .map(|(id, reported)| Explained {
            function: function.name.clone(),
            demangled: function.demangled.clone(),
            stage: function.stage.clone(),
            header: reported.header.clone(),
            location: reported.location.clone(),
            analyses: (reported.verdicts(analyses))
                .map(|(about, verdict)| {
                    explanation(
                        Steps::new(
                            &mut prover,
                            program,
                            &names,
                            (Some(&analysis.arithmetic), &formula),
                        ),
                        (id, analysis.symbols.find(about.name)),
                        about,
                        verdict,
                    )
                })
                .collect(),
        });
    Ok(explained.collect())
}

/// `symbol` is the name of the analysis.
fn explanation(
    mut steps: Steps,
    (id, symbol): (Cell, Option<Cell>),
    about: &Declared,
    verdict: &Verdict,
) -> Explanation {
    let program = steps.program;
    let pattern = |name, rest: &[Option<Cell>]| {
        Some(Pattern {
            relation: program.relation(name)?,
            cells: [&[Some(id), Some(symbol?)], rest].concat(),
        })
    };
    let goal = match (about.is_rewrite, verdict.profitable) {
        (true, true) => pattern("profitable", &[]),
        (true, false) => pattern("legal", &[]),
        (false, _) => pattern("accepted", &[]),
    };
    let blockers = pattern("blocker", &[None, None]);
    let mut roots = Vec::from_iter(
        goal.iter()
            .chain(&blockers)
            .flat_map(|each| steps.why(each)),
    );
    if roots.is_empty() {
        roots.extend(goal.map(|goal| steps.why_not(&goal)));
    }
    Explanation {
        about: about.name.to_owned(),
        holds: verdict.legal,
        outcome: if about.name == "perfect" && verdict.legal {
            "yes"
        } else {
            verdict.outcome
        },
        words: sentences::verdict(about, verdict),
        reasons: verdict.reasons.clone(),
        roots,
        steps: steps.list,
    }
}
