//! `loopfacts query`

use super::console::{self, Content};
use clap::builder::{PossibleValue, PossibleValuesParser};
use loopfacts_engine::fact_files::delimited::read_by;
use loopfacts_engine::query::{Catalogue, NAMED, Query};
use loopfacts_engine::{Error, Facts, Options, Table};
use loopfacts_report::format::table;
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// Any inputs that `analyze` takes
    #[arg(required_unless_present = "list", value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    #[command(flatten)]
    asking: Asking,
    #[command(flatten)]
    sampling: super::observing::Sampling,
    /// Flags for the compiler of source inputs
    #[arg(last = true)]
    flags: Vec<OsString>,
}

/// The options that `corpus query` has too.
#[derive(clap::Args)]
pub(super) struct Asking {
    #[command(flatten)]
    question: Question,
    /// The form of the answer; only text names the things behind ids [default: the extension of --output, or else text]
    #[arg(long, value_enum)]
    format: Option<Format>,
    /// Write the answer to this file
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The folder of the query's own `.input` files
    #[arg(short = 'F', long, value_name = "DIR", default_value = ".")]
    pub fact_dir: PathBuf,
    #[command(flatten)]
    pub limits: super::limits::Limiting,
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

impl Asking {
    fn format(&self) -> Format {
        super::chosen_format(self.format, self.output.as_deref()).unwrap_or(Format::Text)
    }

    /// The checked query. Its answer must not replace one of `inputs`.
    pub fn query(&self, catalogue: &Catalogue, inputs: &[PathBuf]) -> Result<Query, Error> {
        let question = &self.question;
        if let Some(output) = &self.output {
            super::refuse_to_replace_input(output, &[inputs, question.file.as_slice()].concat())?;
        }
        let named = NAMED
            .iter()
            .find(|(name, _)| question.named.as_deref() == Some(name));
        let text = question.text.as_deref().or(named.map(|each| each.1));
        let query = match &question.file {
            Some(file) => Query::from_file(catalogue, file),
            None => Query::parse(catalogue, text.unwrap_or(".output relation")),
        }?;
        if let Some(output) = &self.output {
            super::refuse_to_replace_input(output, &read_by(&query.program, &self.fact_dir))?;
        }
        match self.format() {
            Format::Text => Ok(query),
            _ => query.single(),
        }
    }

    /// Whether the answer shows names in place of ids.
    pub fn names_ids(&self) -> bool {
        self.format() == Format::Text
    }

    pub fn print(&self, tables: &[Table]) -> Result<(), Error> {
        let content = match self.format() {
            Format::Text => Content::Styled,
            _ => Content::Data,
        };
        console::emit(self.output.as_deref(), content, |out| {
            tables.iter().try_for_each(|each| match self.format() {
                Format::Text if self.question.list => (each.rows.iter())
                    .try_for_each(|row| writeln!(out, "{}({})\n    {}", row[0], row[1], row[2])),
                Format::Text => table::text(out, each),
                Format::Csv => table::csv(out, each),
                Format::Json => table::json(out, each),
            })
        })
    }
}

pub(super) fn run(arguments: Arguments, mut options: Options) -> Result<ExitCode, Error> {
    let Arguments {
        inputs,
        asking,
        sampling,
        flags,
    } = arguments;
    options.compiler_flags = flags;
    let pipeline = sampling.pipeline(options)?;
    let mut facts = Facts::new(&pipeline);
    (facts.limits, facts.input_folder) = (asking.limits.limits(), asking.fact_dir.clone());
    // A fault in the query is reported before any input is compiled.
    let query = asking.query(&facts.catalogue, &inputs)?;
    facts.read(&inputs);
    let tables = facts.run(&query);
    pipeline.progress.finish_and_clear();
    let (code, mut tables) = (complain(&facts), tables?);
    if !facts.has_input() && !asking.question.list {
        return Ok(code);
    }
    if asking.names_ids() {
        tables.iter_mut().for_each(|table| facts.name_ids(table));
    }
    asking.print(&tables)?;
    Ok(code)
}

/// Prints the warnings and errors of the inputs, and gives the exit code.
pub(super) fn complain(facts: &Facts) -> ExitCode {
    for (path, warnings) in &facts.warnings {
        console::warnings(path, warnings);
    }
    console::failures(facts.errors())
}
