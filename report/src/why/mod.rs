//! Explains the verdicts on one loop by their derivations. It reads the rule text, so it serves
//! edited rules too.

mod steps;
mod target;
mod text;

pub use target::Target;
pub use text::text;

use crate::model::{self, Detail, Location, Reason, Verdict};
use loopfacts_datalog::proof::{Pattern, Prover};
use loopfacts_datalog::{Cell, Database};
use loopfacts_engine::{Error, Functions, Pipeline, input};
use loopfacts_facts::{FunctionFacts, Relation};
use loopfacts_names::{Namer, Sources};
use rayon::prelude::*;
use serde::Serialize;
use std::path::Path;
use steps::{Step, Steps};

pub const ANALYSES: [&str; 5] = ["perfect", "scop", "version", "predicate", "peel"];

#[derive(Serialize)]
pub struct Answer {
    schema: u32,
    /// Each copy of the loop that was asked for.
    loops: Vec<Explained>,
}

#[derive(Serialize)]
struct Explained {
    function: String,
    demangled: String,
    stage: String,
    header: String,
    location: Option<Location>,
    analyses: Vec<Explanation>,
}

#[derive(Serialize)]
struct Explanation {
    about: String,
    /// The analysis says yes. For a rewrite or a SCoP that means legal.
    holds: bool,
    /// "pays", "yes", or the class of the reasons that settle it.
    outcome: &'static str,
    reasons: Vec<Reason>,
    /// Indexes into `steps`: the verdict if it holds, then the blockers or else what is missing.
    roots: Vec<usize>,
    steps: Vec<Step>,
}

/// The answer, and the inputs that failed.
pub fn why(
    pipeline: &Pipeline,
    input: &Path,
    target: &Target,
    analyses: &[&str],
) -> Result<(Answer, Vec<Error>), Error> {
    let (files, mut errors) = input::files(&[input]);
    let read = |file| {
        let mut functions = Vec::new();
        pipeline.read(file, Functions::WithCycles, |facts| functions.push(facts))?;
        Ok(functions)
    };
    let sources = Sources::of_inputs(files.iter().map(|file| &*file.path));
    let mut functions = Vec::new();
    for module in pipeline
        .threads
        .install(|| files.par_iter().map(read).collect::<Vec<_>>())
    {
        match module {
            Ok(more) => functions.extend(more),
            Err(error) => errors.push(error),
        }
    }
    match target.find(&functions, &sources) {
        Ok(found) => Ok((explain_all(pipeline, found, analyses, &sources)?, errors)),
        // The loop may be in a file that failed.
        Err(cause) => Err(errors
            .into_iter()
            .next()
            .unwrap_or(Error::file(input, cause))),
    }
}

/// Explains the loops with the given indexes in each function.
pub fn explain_all(
    pipeline: &Pipeline,
    found: Vec<(&FunctionFacts, Vec<Cell>)>,
    analyses: &[&str],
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
    })
}

/// The function is a batch of its own, so its ids are its indexes.
fn explain(
    pipeline: &Pipeline,
    facts: &FunctionFacts,
    ids: &[Cell],
    analyses: &[&str],
    sources: &Sources,
) -> Result<Vec<Explained>, Error> {
    let failed = |error: loopfacts_datalog::RunError| Error::Rules(error.to_string());
    let program = pipeline.rules.program();
    let needed = program.needed_for(&pipeline.relations(&Detail::Verdicts.relations()));
    let wanted: Vec<usize> = (0..needed.len())
        .filter(|&relation| needed[relation])
        .collect();
    let mut analysis = pipeline
        .rules
        .analyse([facts], &pipeline.settings, &wanted)
        .map_err(failed)?;
    let function = model::functions(&analysis, std::slice::from_ref(facts), sources).remove(0);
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
    let (mut prover, names) = (
        prover.map_err(failed)?.with_order(order),
        Namer::new(facts, sources),
    );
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
            analyses: (analyses.iter())
                .map(|about| {
                    explanation(
                        Steps::new(&mut prover, &analysis, &names),
                        id,
                        reported,
                        about,
                    )
                })
                .collect(),
        });
    Ok(explained.collect())
}

fn explanation(mut steps: Steps, id: Cell, reported: &model::Loop, about: &str) -> Explanation {
    let (program, symbol) = (
        steps.analysis.rules.program(),
        steps.analysis.symbols.find(about),
    );
    let pattern = |name, cells: &[Option<Cell>]| {
        let relation = program.relation(name)?;
        (program.relations()[relation].columns.len() == cells.len()).then(|| Pattern {
            relation,
            cells: cells.to_vec(),
        })
    };
    let perfect = Verdict {
        legal: reported.perfect,
        profitable: reported.perfect,
        outcome: reported.nest.outcome,
        reasons: reported.nest.reasons.clone(),
    };
    let (verdict, goal) = match reported
        .rewrites()
        .into_iter()
        .find(|(rewrite, _)| *rewrite == about)
    {
        Some((_, verdict)) => {
            let name = if verdict.profitable {
                "profitable"
            } else {
                "legal"
            };
            (
                verdict,
                symbol.and_then(|_| pattern(name, &[Some(id), symbol])),
            )
        }
        None if about == "scop" => (
            &reported.scop.verdict,
            pattern("in_scop", &[Some(id), None]),
        ),
        None => (&perfect, pattern("perfect_nest", &[Some(id)])),
    };
    let blockers = symbol.and_then(|_| pattern("blocker", &[Some(id), symbol, None, None]));
    let mut roots: Vec<usize> = goal
        .iter()
        .chain(&blockers)
        .flat_map(|each| steps.why(each))
        .collect();
    if roots.is_empty() {
        roots.extend(goal.map(|goal| steps.why_not(&goal)));
    }
    Explanation {
        about: about.to_owned(),
        holds: verdict.legal,
        outcome: if about == "perfect" && verdict.legal {
            "yes"
        } else {
            verdict.outcome
        },
        reasons: verdict.reasons.clone(),
        roots,
        steps: steps.list,
    }
}
