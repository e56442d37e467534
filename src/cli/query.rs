//! `loopfacts query`

use super::console::{self, Content};
use crate::format::table;
use crate::query::{NAMED, Query};
use crate::{Error, Facts, Options};
use clap::builder::{PossibleValue, PossibleValuesParser};
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// Any inputs that `analyze` takes
    #[arg(required_unless_present = "list", value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    #[command(flatten)]
    question: Question,
    /// The form of the answer; only text names the things behind ids
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    /// Write the answer to this file
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The folder of the query's own `.input` files
    #[arg(short = 'F', long, value_name = "DIR", default_value = ".")]
    fact_dir: PathBuf,
    #[command(flatten)]
    limits: super::limits::Limiting,
    /// Flags for the compiler of source inputs
    #[arg(last = true)]
    flags: Vec<OsString>,
}

#[derive(clap::Args)]
#[group(required = true, multiple = false)]
struct Question {
    /// Datalog rules; the last head is printed, unless they have an `.output`
    #[arg(short = 'e', long = "eval", value_name = "RULES")]
    text: Option<String>,
    /// The same from a file
    #[arg(short, long, value_name = "FILE.dl")]
    file: Option<PathBuf>,
    /// A query that ships with loopfacts
    #[arg(long, value_name = "NAME", value_parser = names())]
    named: Option<String>,
    /// List the relations that a query may read
    #[arg(long)]
    list: bool,
}

fn names() -> PossibleValuesParser {
    let summary = |text: &'static str| {
        text.lines()
            .next()
            .unwrap_or_default()
            .trim_start_matches("// ")
    };
    PossibleValuesParser::new(
        NAMED.map(|(name, text)| PossibleValue::new(name).help(summary(text))),
    )
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    Text,
    Csv,
    Json,
}

pub(super) fn run(arguments: Arguments, mut options: Options) -> Result<ExitCode, Error> {
    let Arguments {
        inputs,
        question,
        format,
        output,
        ..
    } = arguments;
    if let Some(output) = &output {
        super::refuse_to_replace_input(output, &[&inputs, question.file.as_slice()].concat())?;
    }
    options.compiler_flags = arguments.flags;
    let analyzer = super::analyzer(options)?;
    let mut facts = Facts::new(&analyzer);
    (facts.limits, facts.input_folder) = (arguments.limits.limits(), arguments.fact_dir);
    // A fault in the query is reported before any input is compiled.
    let named = NAMED
        .iter()
        .find(|(name, _)| question.named.as_deref() == Some(name));
    let query = match (
        &question.file,
        question.text.as_deref().or(named.map(|each| each.1)),
    ) {
        (Some(file), _) => Query::from_file(&facts.catalogue, file),
        (None, text) => Query::parse(&facts.catalogue, text.unwrap_or(".output relation")),
    }?;
    let query = if format == Format::Text {
        query
    } else {
        query.single()?
    };
    facts.read(&inputs);
    let tables = facts.run(&query);
    analyzer.progress.finish_and_clear();
    let (code, mut tables) = (complain(&facts), tables?);
    if !facts.has_input() && !question.list {
        return Ok(code);
    }
    let content = if format == Format::Text {
        Content::Styled
    } else {
        Content::Data
    };
    console::emit(output.as_deref(), content, |out| {
        tables.iter_mut().try_for_each(|each| match format {
            Format::Text if question.list => (each.rows.iter())
                .try_for_each(|row| writeln!(out, "{}({})\n    {}", row[0], row[1], row[2])),
            Format::Text => {
                facts.name_ids(each);
                table::text(out, each)
            }
            Format::Csv => table::csv(out, each),
            Format::Json => table::json(out, each),
        })
    })?;
    Ok(code)
}

/// Prints the warnings and errors of the inputs, and gives the exit code.
pub(super) fn complain(facts: &Facts) -> ExitCode {
    for (path, warnings) in &facts.warnings {
        console::warnings(path, warnings);
    }
    facts.errors().iter().for_each(console::error);
    ExitCode::from(if facts.errors().is_empty() {
        0
    } else {
        super::FAILED
    })
}
