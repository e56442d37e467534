//! `loopfacts watch`

use super::console;
use super::diff::Format;
use loopfacts_editor::Monitor;
use loopfacts_engine::query::{Catalogue, Query, Standing};
use loopfacts_engine::{Error, Options, Pipeline};
use loopfacts_report::changes::{Outline, compare};
use loopfacts_report::format;
use loopfacts_report::model::{Detail, Finding, Function};
use loopfacts_workspace::{Update, Workspace};
use std::ffi::OsString;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// Any inputs that `analyze` takes
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// A query whose answer to follow
    #[arg(short = 'e', long = "eval", value_name = "RULES")]
    text: Option<String>,
    /// The same from a file, which is followed too
    #[arg(short, long, value_name = "FILE.dl", conflicts_with = "text")]
    file: Option<PathBuf>,
    /// With `json`, one line for the first analysis and one for each update
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    #[command(flatten)]
    limits: super::limits::Limiting,
    #[command(flatten)]
    linting: super::linting::Linting,
    #[command(flatten)]
    observing: super::observing::Observing,
    /// Flags for the compiler of source inputs
    #[arg(last = true)]
    flags: Vec<OsString>,
}

/// What the last rules gave, for the next ones to be compared with.
struct Last {
    functions: Vec<Function>,
    findings: Vec<Finding>,
    answer: Vec<Vec<loopfacts_engine::Value>>,
}

pub(super) fn run(arguments: Arguments, mut options: Options) -> Result<ExitCode, Error> {
    arguments.observing.apply(&mut options);
    arguments.linting.apply(&mut options);
    options.compiler_flags = arguments.flags.clone();
    let rule_files = options
        .rules
        .iter()
        .chain(&arguments.file)
        .chain(&options.lints)
        .cloned()
        .collect();
    let (mut monitor, mut last) = (Monitor::new(&arguments.inputs, rule_files)?, None);
    loop {
        match Pipeline::new(options.clone())
            .and_then(|pipeline| follow(&arguments, &pipeline, &mut monitor, &mut last))
        {
            Ok(true) => continue,
            Ok(false) => return Ok(ExitCode::SUCCESS),
            Err(error) if last.is_none() || !matches!(error, Error::Rules(_)) => return Err(error),
            Err(error) => {
                let mut update = Update::default();
                update.errors.push(error);
                if !arguments.print(&update, false) {
                    return Ok(ExitCode::SUCCESS);
                }
                while !monitor.wait()? {}
            }
        }
    }
}

/// Prints updates until the rules change (`true`) or nobody reads them (`false`).
fn follow(
    arguments: &Arguments,
    pipeline: &Pipeline,
    monitor: &mut Monitor,
    last: &mut Option<Last>,
) -> Result<bool, Error> {
    let catalogue = Catalogue::new(pipeline.rules.program());
    let queries = (arguments
        .text
        .iter()
        .map(|text| Query::parse(&catalogue, text)))
    .chain(
        arguments
            .file
            .iter()
            .map(|file| Query::from_file(&catalogue, file)),
    )
    .map(|query| Standing::new(query?, &catalogue, arguments.limits.limits()));
    let mut workspace = Workspace::new(
        pipeline,
        queries.collect::<Result<_, _>>()?,
        Detail::Verdicts,
    );
    let snapshot = |workspace: &Workspace| Last {
        functions: workspace.functions().cloned().collect(),
        findings: workspace.findings().to_vec(),
        answer: workspace.answer(0).unwrap_or_default(),
    };
    let mut update = workspace.refresh(&arguments.inputs)?;
    let mut is_first = last.is_none();
    if let Some(before) = last.take() {
        let now = snapshot(&workspace);
        update.changes = compare(
            &Vec::from_iter(before.functions.iter().map(Outline::of)),
            &Vec::from_iter(now.functions.iter().map(Outline::of)),
            &pipeline.analyses,
        );
        update.compare_findings(&before.findings, &now.findings);
        for change in &mut update.queries {
            let texts = |rows: &[Vec<loopfacts_engine::Value>]| {
                rows.iter()
                    .map(|row| format!("{row:?}"))
                    .collect::<rustc_hash::FxHashSet<_>>()
            };
            let (old, new) = (texts(&before.answer), texts(&now.answer));
            change
                .added
                .retain(|row| !old.contains(&format!("{row:?}")));
            change.removed = before
                .answer
                .iter()
                .filter(|row| !new.contains(&format!("{row:?}")))
                .cloned()
                .collect();
        }
    }
    update.has_news = true;
    loop {
        monitor.follow(workspace.dependencies());
        if update.has_news && !arguments.print(&update, std::mem::take(&mut is_first)) {
            return Ok(false);
        }
        let next = monitor.wait().and_then(|rules_changed| {
            (!rules_changed)
                .then(|| workspace.refresh(&arguments.inputs))
                .transpose()
        });
        match next {
            Ok(Some(next)) => update = next,
            ended => {
                *last = Some(snapshot(&workspace));
                return ended.map(|_| true);
            }
        }
    }
}

impl Arguments {
    /// False once standard output is closed.
    fn print(&self, update: &Update, is_first: bool) -> bool {
        update.warnings.iter().for_each(console::warning);
        update.errors.iter().for_each(console::error);
        let written = match self.format {
            Format::Json => format::json(&mut io::stdout().lock(), update),
            Format::Text => {
                loopfacts_editor::describe(&mut anstream::stdout().lock(), update, is_first)
            }
        };
        written.and_then(|()| io::stdout().flush()).is_ok()
    }
}
