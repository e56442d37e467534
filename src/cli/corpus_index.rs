//! `loopfacts corpus index`

use super::console;
use indicatif::ProgressStyle;
use loopfacts_corpus::Mending;
use loopfacts_corpus::index::{Allowance, Indexing, Outcome, Shard};
use loopfacts_engine::{Error, Options};
use loopfacts_names::{counted, printable};
use loopfacts_report::format::NOTABLE;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

/// The table `files` has the rest.
const MOST_ERRORS: usize = 50;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// Folders, archives (.a, .rlib, .tar, .tar.gz, .zip), compile_commands.json, Cargo.toml, modules or sources
    #[arg(required_unless_present = "crates", value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// A file with NAME@VERSION on each line. cargo fetches and builds them, which runs their build scripts
    #[arg(long, value_name = "FILE")]
    crates: Option<PathBuf>,
    /// The folder of the store; it is made if there is none
    #[arg(long, value_name = "DIR")]
    store: PathBuf,
    /// Give up on a module after this long; 0 for never
    #[arg(long, value_name = "SECONDS", default_value = "600", value_parser = seconds)]
    module_timeout: Duration,
    /// Give up on a module that needs more memory [default: 1024 plus 256 times its size]
    #[arg(long, value_name = "MIB", value_parser = clap::value_parser!(u32).range(1..))]
    module_memory: Option<u32>,
    /// Index one of N shares of the files; I counts from 0 or from 1
    #[arg(long, value_name = "I/N", value_parser = shard, conflicts_with = "hosts")]
    shard: Option<Shard>,
    #[command(flatten)]
    joining: super::corpus_cluster::Joining,
    /// Also drop the files of earlier inputs that are not among these
    #[arg(long)]
    prune: bool,
    /// Check every file of the store, and analyse again what is damaged
    #[arg(long, conflicts_with_all = ["shard", "hosts"])]
    repair: bool,
    /// Discard all that the store holds, as other rules, settings or another LLVM require
    #[arg(long, conflicts_with_all = ["shard", "hosts", "repair"])]
    rebuild: bool,
    /// Flags for the compiler of source inputs
    #[arg(last = true)]
    flags: Vec<OsString>,
}

pub(super) fn seconds(text: &str) -> Result<Duration, String> {
    const NEVER: Duration = Duration::from_secs(u32::MAX as u64);
    let time = (text.parse().ok()).and_then(|number| Duration::try_from_secs_f64(number).ok());
    match time.ok_or("it is not a number of seconds")? {
        Duration::ZERO => Ok(NEVER),
        time => Ok(time.min(NEVER)),
    }
}

fn shard(text: &str) -> Result<Shard, String> {
    let numbers = text.split_once('/');
    let numbers = numbers.and_then(|(index, count)| index.parse().ok().zip(count.parse().ok()));
    match numbers {
        Some((index, count @ 1_u64..)) if index <= count => {
            let index: u64 = index;
            Ok(Shard {
                index: index % count,
                count,
            })
        }
        _ => Err("write it as I/N, with I from 0 to N-1 or from 1 to N".into()),
    }
}

pub(super) fn run(arguments: Arguments, mut options: Options) -> Result<ExitCode, Error> {
    options.compiler_flags = arguments.flags;
    let pipeline = super::console::pipeline(options)?;
    let progress = &pipeline.progress;
    let style =
        ProgressStyle::with_template("{spinner} indexing {wide_bar} {percent}%, {eta} left");
    progress.set_style(style.expect("the template is valid"));
    let notify = |text: &str| {
        let text = printable(text);
        progress.suspend(|| console::note(|out| writeln!(out, "{NOTABLE}note:{NOTABLE:#} {text}")));
    };
    let indexing = Indexing {
        pipeline: &pipeline,
        store: &arguments.store,
        inputs: &arguments.inputs,
        crates: arguments.crates.as_deref(),
        allowance: Allowance {
            time: arguments.module_timeout,
            memory: arguments.module_memory.map(|mib| u64::from(mib) << 20),
        },
        shard: arguments.shard,
        mending: match (arguments.rebuild, arguments.repair) {
            (true, _) => Mending::Rebuild,
            (_, true) => Mending::Repair,
            _ => Mending::Refuse,
        },
        prune: arguments.prune,
        notify: &notify,
    };
    let key = || loopfacts_corpus::key_to_write(&arguments.store);
    let outcome = arguments.joining.run(key, |cluster| indexing.run(cluster));
    progress.finish_and_clear();
    let outcome = outcome?;
    if arguments.joining.is_follower() {
        // Process 0 speaks for all.
        return Ok(exit_code(&outcome));
    }
    describe(&outcome, &arguments.store)?;
    Ok(exit_code(&outcome))
}

fn describe(outcome: &Outcome, store: &Path) -> Result<(), Error> {
    let Outcome {
        unchanged,
        removed,
        errors,
        ..
    } = outcome;
    errors.iter().take(MOST_ERRORS).for_each(console::error);
    if errors.len() > MOST_ERRORS {
        let cause = format!("it lists {} more failures", errors.len() - MOST_ERRORS);
        console::error(&Error::file(&store.join("files/files.parquet"), cause));
    }
    if store.exists() {
        console::emit(None, console::Content::Data, |out| {
            let (files, analysed) = (counted(outcome.files, "file"), outcome.analysed);
            let (analysed, failed) = (counted(analysed, "module"), errors.len());
            writeln!(
                out,
                "{files}: {unchanged} unchanged, {analysed} analysed, {failed} failed, {removed} removed"
            )?;
            let (modules, loops) = (counted(outcome.modules, "module"), outcome.loops);
            let store = printable(&store.to_string_lossy()).into_owned();
            writeln!(
                out,
                "{store} holds {modules} with {}",
                counted(loops, "loop")
            )
        })?;
    }
    Ok(())
}

fn exit_code(outcome: &Outcome) -> ExitCode {
    ExitCode::from(if outcome.errors.is_empty() {
        0
    } else {
        super::FAILED
    })
}
