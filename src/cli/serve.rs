//! `loopfacts serve`, the child process of the Python package.
//!
//! It loads its inputs and sends a first reply. Then each line of standard input is a request in
//! JSON, and gets one line: `{"Ok": ...}` or `{"Err": MESSAGE}`. Only the package of the same
//! version speaks this.

use loopfacts_engine::query::NAMED;
use loopfacts_engine::{Error, Facts, Options, Pipeline, Value, check_choices};
use loopfacts_facts::{FunctionFacts, Relation, Thing};
use loopfacts_names::demangle;
use loopfacts_report::model::Detail;
use loopfacts_report::why::{self, Length, Target};
use loopfacts_report::{format, model as report};
use serde::Deserialize;
use serde_json::{Value as Json, json};
use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

#[derive(clap::Args)]
pub(super) struct Arguments {
    #[arg(long = "input")]
    inputs: Vec<PathBuf>,
    /// Serve a workspace, with these standing queries, in place of loaded facts
    #[arg(long)]
    workspace: bool,
    #[arg(long)]
    standing: Vec<String>,
    #[command(flatten)]
    limits: super::limits::Limiting,
    #[command(flatten)]
    sampling: super::observing::Sampling,
    #[arg(last = true)]
    flags: Vec<OsString>,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Request {
    Query(String),
    Named(String),
    Add {
        relation: String,
        rows: Vec<Vec<Value>>,
    },
    Loops {},
    Why {
        target: Asked,
        about: Vec<String>,
        full: bool,
    },
    Rewrite {
        input: PathBuf,
        output: PathBuf,
        only: Vec<String>,
        force: bool,
    },
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Asked {
    Id(i64),
    Place(String),
}

pub(super) fn run(arguments: Arguments, mut options: Options) -> Result<ExitCode, Error> {
    options.compiler_flags = arguments.flags;
    let pipeline = arguments.sampling.pipeline(options)?;
    if arguments.workspace {
        return serve_workspace(&pipeline, &arguments.standing);
    }
    let mut facts = pipeline.load(&arguments.inputs);
    facts.limits = arguments.limits.limits();
    derive_verdicts(&mut facts)?;
    let errors = Vec::from_iter(facts.errors().iter().map(Error::to_string));
    let warnings = (facts.warnings.iter())
        .flat_map(|(path, all)| all.iter().map(|each| format!("{}: {each}", path.display())));
    reply(Ok(
        json!({"errors": errors, "warnings": Vec::from_iter(warnings.chain(pipeline.sample_gaps().iter().cloned()))}),
    ))?;
    answer_each(|request| answer(&mut facts, request))
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum WorkspaceRequest {
    Refresh(Vec<PathBuf>),
    Answer(usize),
}

fn serve_workspace(pipeline: &Pipeline, queries: &[String]) -> Result<ExitCode, Error> {
    let mut workspace = loopfacts_workspace::Workspace::with_queries(
        pipeline,
        &Vec::from_iter(queries.iter().map(String::as_str)),
    )?;
    reply(Ok(Json::Null))?;
    answer_each(|request| match request {
        WorkspaceRequest::Refresh(inputs) => Ok(json!(workspace.refresh(&inputs)?)),
        WorkspaceRequest::Answer(query) => (workspace.answer(query).map(|rows| json!(rows)))
            .ok_or_else(|| Error::Usage(format!("there is no standing query {query}"))),
    })
}

fn answer_each<R: serde::de::DeserializeOwned>(
    mut answer: impl FnMut(R) -> Result<Json, Error>,
) -> Result<ExitCode, Error> {
    for line in io::stdin().lines().map_while(Result::ok) {
        let request = serde_json::from_str(&line)
            .map_err(|error| Error::Usage(format!("bad request: {error}")));
        reply(request.and_then(&mut answer))?;
    }
    Ok(ExitCode::SUCCESS)
}

fn reply(result: Result<Json, Error>) -> Result<(), Error> {
    let result = result.map_err(|error| error.to_string());
    super::console::emit(None, super::console::Content::Data, |out| {
        format::json(out, &result)
    })
}

/// One run gives the verdicts and all that they rest on, so that most queries need no other.
fn derive_verdicts(facts: &mut Facts) -> Result<(), Error> {
    let pipeline = facts.pipeline;
    let program = pipeline.rules.program();
    let needed = program.needed_for(&pipeline.relations(&Detail::Verdicts.relations()));
    let relations = (program.relations().iter().zip(needed))
        .filter(|(each, is_needed)| *is_needed && each.is_output());
    facts.fill(&Vec::from_iter(relations.map(|(each, _)| &*each.name)))
}

fn answer(facts: &mut Facts, request: Request) -> Result<Json, Error> {
    match request {
        Request::Query(rules) => Ok(json!(facts.query(&rules)?)),
        Request::Named(name) => {
            check_choices(
                "named query",
                std::slice::from_ref(&name),
                &NAMED.map(|each| each.0),
            )?;
            let rules = NAMED
                .iter()
                .find(|each| each.0 == name)
                .map_or("", |each| each.1);
            Ok(json!(facts.query(rules)?))
        }
        Request::Add { relation, rows } => facts.add(&relation, &rows).map(|()| Json::Null),
        Request::Loops {} => loops(facts),
        Request::Why {
            target,
            about,
            full,
        } => explain(facts, target, &about, full),
        Request::Rewrite {
            input,
            output,
            only,
            force,
        } => rewrite(facts, &input, &output, &only, force),
    }
}

fn has_loop(facts: &FunctionFacts) -> bool {
    facts.rows(Relation::NaturalLoop).len() > 0
}

fn loops(facts: &Facts) -> Result<Json, Error> {
    let wanted = facts.pipeline.relations(&Detail::Full.relations());
    let functions = facts
        .functions
        .iter()
        .map(|function| &function.facts)
        .enumerate();
    let batches = facts.pipeline.each_batch(functions.filter(|(_, each)| has_loop(each)), |batch| {
        let (keys, functions) = (batch.labels, batch.functions.into_iter());
        let reports = report::functions(&facts.pipeline.analyse(functions.clone(), &wanted)?, (0..).zip(functions), &facts.sources);
        let mut loops = Vec::new();
        for (&key, report) in keys.iter().zip(reports) {
            let defined = &facts.functions[key];
            for (row, each) in defined.facts.rows(Relation::NaturalLoop).zip(report.loops) {
                let id = Thing(row[0] as u32).in_function(key as u32);
                loops.push(json!({"id": id, "module": defined.module, "function": demangle(&report.name), "report": each}));
            }
        }
        Ok(loops)
    })?;
    Ok(batches.into_iter().flatten().collect())
}

fn explain(facts: &Facts, asked: Asked, about: &[String], full: bool) -> Result<Json, Error> {
    let analyses = facts.pipeline.choose(about)?;
    let functions: Vec<FunctionFacts>;
    let found = match asked {
        Asked::Place(place) => {
            let all = facts.functions.iter().map(|function| &function.facts);
            functions = all.filter(|each| has_loop(each)).cloned().collect();
            (place
                .parse::<Target>()
                .map_err(|cause| Error::Usage(cause.to_string()))?
                .find(&functions, &facts.sources))
            .map_err(Error::Usage)?
        }
        Asked::Id(id) => {
            let (key, index) = (Thing::split(id).0 as usize, loopfacts_names::local(id));
            let function = (facts.functions.get(key).map(|function| &function.facts))
                .filter(|each| each.rows(Relation::NaturalLoop).any(|row| row[0] == index));
            vec![(
                function.ok_or_else(|| Error::Usage(format!("no loop has the id {id}")))?,
                vec![index],
            )]
        }
    };
    let answer = why::explain_all(facts.pipeline, found, &analyses, &facts.sources)?;
    let mut text = anstream::StripStream::new(Vec::new());
    why::text(&mut text, &answer, Length::asked(about, full))
        .map_err(|error| Error::System(error.to_string()))?;
    Ok(json!(String::from_utf8_lossy(&text.into_inner())))
}

fn rewrite(
    facts: &Facts,
    input: &Path,
    output: &Path,
    only: &[String],
    force: bool,
) -> Result<Json, Error> {
    super::rewrite::refuse_to_replace_source(output)?;
    let mut options = facts.pipeline.options.clone();
    options.only = only.to_vec();
    options.settings.extend(force.then(|| ("force".into(), 1)));
    let rewritten = Pipeline::new(options)?.rewrite(input, output)?;
    Ok(json!({"changes": rewritten.changes, "warnings": rewritten.warnings}))
}
