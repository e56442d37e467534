//! The command line. Each subcommand has a file, with its `Arguments` and a `run`.

mod analyze;
mod cargo;
mod cc;
mod choice;
mod completions;
mod console;
mod corpus;
mod corpus_cluster;
mod corpus_index;
mod corpus_query;
mod corpus_report;
mod datalog;
mod diff;
mod docs;
mod doctor;
mod examples;
mod facts;
mod limits;
mod linting;
mod lsp;
mod observing;
mod plans;
mod profile;
mod query;
mod rewrite;
mod rules;
mod serve;
mod watch;
mod why;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand, ValueEnum};
use loopfacts_engine::options::setting;
use loopfacts_engine::{Error, Options, output};
use loopfacts_wrappers::cc::Language;
use std::num::NonZeroU16;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

const FAILED: u8 = 1;
const BAD_USAGE: u8 = 2;

/// Tells you what every loop is, why it can or cannot be optimised, and then optimises it.
#[derive(Parser)]
#[command(name = "loopfacts", version)]
struct CommandLine {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    shared: Shared,
}

#[derive(Subcommand)]
enum Command {
    /// Rank the loops by their time, say why each is not vectorised, and what to do
    #[command(alias = "analyse")]
    Analyze(analyze::Arguments),
    /// Rewrite the loops that gain from it
    Rewrite(rewrite::Arguments),
    /// Follow inputs as they are edited, and print the verdicts and query results that change
    Watch(watch::Arguments),
    /// Show the verdicts that differ between two inputs or saved reports
    Diff(diff::Arguments),
    /// Serve hints, hovers and diagnostics to an editor
    Lsp(lsp::Arguments),
    /// Compile C with clang and rewrite its loops: a drop-in for CC
    Cc(cc::Arguments),
    /// The same for C++: a drop-in for CXX
    #[command(name = "c++")]
    Cxx(cc::Arguments),
    /// Run cargo, rewriting the loops of every crate that it compiles
    Cargo(cargo::Arguments),
    /// Show how the rules reach their verdicts on one loop
    Why(why::Arguments),
    /// Run your own Datalog rules over the facts and verdicts of the inputs
    Query(query::Arguments),
    /// Index many modules into a store of Parquet files, and study it
    Corpus(corpus::Arguments),
    /// Write the base facts to a folder, in Soufflé's layout
    Facts(facts::Arguments),
    /// Run a Soufflé program on fact files
    Datalog(datalog::Arguments),
    /// Say which LLVM libraries and compilers were found
    Doctor,
    /// Print the reference of reason codes, relations or settings
    Docs(docs::Arguments),
    /// Write the rules to a folder, to edit and then run with --rules
    Rules(rules::Arguments),
    /// Print a completion script for a shell
    Completions(completions::Arguments),
    #[command(hide = true)]
    Serve(serve::Arguments),
    #[command(hide = true)]
    Plans(plans::Arguments),
}

#[derive(clap::Args)]
#[command(next_help_heading = "Options of every command")]
struct Shared {
    /// Take the IR as it is, without normalising loops first
    #[arg(long, global = true)]
    as_is: bool,
    /// Run the rules in this folder in place of the built-in ones
    #[arg(long, global = true, value_name = "DIR")]
    rules: Option<PathBuf>,
    /// Override a setting; `loopfacts docs settings` lists them
    #[arg(long = "set", global = true, value_name = "NAME=VALUE", value_parser = setting)]
    settings: Vec<(String, i64)>,
    /// How many threads to use [default: one for each core]
    #[arg(short, long, global = true, value_name = "N")]
    jobs: Option<NonZeroU16>,
    /// Print the time and rows of the costliest rules to stderr
    #[arg(long, global = true)]
    profile: bool,
    /// Print the order in which interpreted rules were joined to stderr
    #[arg(long, global = true)]
    explain: bool,
}

/// A report must not take the place of what it is about.
fn refuse_to_replace_input(output: &Path, inputs: &[PathBuf]) -> Result<(), Error> {
    output::check(output, output::Kind::Report, inputs)
}

/// The format that was asked for, or else the one that the output file is named after.
fn chosen_format<F: ValueEnum>(given: Option<F>, output: Option<&Path>) -> Option<F> {
    given.or_else(|| F::from_str(output?.extension()?.to_str()?, true).ok())
}

fn command() -> clap::Command {
    examples::with_examples(CommandLine::command(), "")
}

pub fn main() -> ExitCode {
    // Where the system does not allow this, a signal still ends the program.
    loopfacts_worker::clean_up_on_signals().ok();
    let code = run();
    loopfacts_worker::stop_if_interrupted();
    code
}

fn run() -> ExitCode {
    if let Some(code) = cc::help().or_else(loopfacts_wrappers::run_as_drop_in) {
        return code;
    }
    let matches = self::command().try_get_matches();
    let parsed = matches.and_then(|mut matches| CommandLine::from_arg_matches_mut(&mut matches));
    let CommandLine { command, shared } = parsed.unwrap_or_else(|error| error.exit());
    let profile = (shared.profile || shared.explain)
        .then(|| std::sync::Arc::new(loopfacts_datalog::Profile::new(shared.explain)));
    let mut options = Options::default();
    options.profile = profile.clone();
    options.as_is = shared.as_is;
    options.rules = shared.rules;
    options.settings = shared.settings.into_iter().collect();
    options.jobs = shared.jobs.map_or(0, |jobs| jobs.get().into());
    let outcome = match command {
        Command::Analyze(arguments) => analyze::run(arguments, options),
        Command::Rewrite(arguments) => rewrite::run(arguments, options),
        Command::Cc(arguments) => Ok(cc::run(Language::C, arguments, options)),
        Command::Cxx(arguments) => Ok(cc::run(Language::Cxx, arguments, options)),
        Command::Cargo(arguments) => Ok(cargo::run(arguments, options)),
        Command::Why(arguments) => why::run(arguments, options),
        Command::Query(arguments) => query::run(arguments, options),
        Command::Corpus(arguments) => corpus::run(arguments, options),
        Command::Facts(arguments) => facts::run(arguments, options),
        Command::Datalog(arguments) => datalog::run(arguments, options),
        Command::Serve(arguments) => serve::run(arguments, options),
        Command::Plans(arguments) => plans::run(arguments, options),
        Command::Watch(arguments) => watch::run(arguments, options),
        Command::Diff(arguments) => diff::run(arguments, options),
        Command::Lsp(arguments) => lsp::run(arguments, options),
        Command::Doctor => doctor::run(options),
        Command::Docs(arguments) => docs::run(arguments, options),
        Command::Rules(arguments) => rules::run(arguments, options),
        Command::Completions(arguments) => completions::run(arguments, options),
    };
    if let Some(profile) = profile {
        // With stderr closed there is no one to tell.
        profile::print(&profile, shared.profile).ok();
    }
    outcome.unwrap_or_else(|error| {
        console::error(&error);
        ExitCode::from(if matches!(error, Error::Usage(_)) {
            BAD_USAGE
        } else {
            FAILED
        })
    })
}
