//! Results go to standard output or a file; errors, warnings and progress to standard error.

use anstream::{AutoStream, ColorChoice, StripStream};
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};
use loopfacts_engine::{Error, Options, Pipeline};
use loopfacts_names::printable_lines;
use loopfacts_report::format::{BAD, NOTABLE};
use loopfacts_worker::stop_if_interrupted;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::Path;
use std::process::ExitCode;
use std::time::Duration;

/// A run that ends sooner shows no bar.
const PROGRESS_DELAY: Duration = Duration::from_millis(700);

/// Whether a result holds terminal styles, which are dropped unless a terminal will show them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Content {
    Styled,
    Data,
}

/// Call it before the work, so that none is wasted.
pub(super) fn refuse_page_on_terminal(file: Option<&Path>) -> Result<(), Error> {
    match file.is_none() && io::stdout().is_terminal() {
        true => Err(Error::Usage(
            "the report is a web page; name a file for it, as in -o loops.html".into(),
        )),
        false => Ok(()),
    }
}

/// Writes a result to `file`, whole or not at all, or else to standard output.
pub(super) fn emit(
    file: Option<&Path>,
    content: Content,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<(), Error> {
    stop_if_interrupted();
    let file = file.filter(|&file| file != "-");
    let coloured = file.is_none() && AutoStream::choice(&io::stdout()) != ColorChoice::Never;
    let write = |out: &mut dyn Write| match content == Content::Styled && !coloured {
        true => {
            let mut plain = StripStream::new(Vec::new());
            write(&mut plain)?;
            out.write_all(&plain.into_inner())
        }
        false => write(out),
    };
    let written = match file {
        Some(file) => {
            let mut bytes = Vec::new();
            write(&mut bytes).and_then(|()| loopfacts_worker::write_atomically(file, &bytes))
        }
        None => {
            let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
            write(&mut out).and_then(|()| out.flush())
        }
    };
    match written {
        // A reader such as `head` has all that it wants.
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            let path = file.unwrap_or(Path::new("standard output"));
            Err(Error::file(path, format!("cannot write it: {error}")))
        }
        _ => Ok(()),
    }
}

/// Writes to standard error. If that is closed, there is nobody left to tell.
pub(super) fn note(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) {
    stop_if_interrupted();
    let _ = write(&mut anstream::stderr().lock());
}

pub(super) fn error(error: &Error) {
    let text = printable_lines(&error.to_string());
    note(|out| {
        writeln!(
            out,
            "{BAD}error:{BAD:#} {}",
            text.trim_start_matches("error: ")
        )
    });
}

/// Prints the errors of the inputs, and gives the exit code.
pub(super) fn failures(errors: &[Error]) -> ExitCode {
    errors.iter().for_each(error);
    ExitCode::from(if errors.is_empty() { 0 } else { super::FAILED })
}

pub(super) fn warning(text: impl AsRef<str>) {
    let text = printable_lines(text.as_ref());
    note(|out| writeln!(out, "{NOTABLE}warning:{NOTABLE:#} {text}"));
}

pub(super) fn warnings(path: &Path, warnings: &[String]) {
    (warnings.iter()).for_each(|text| warning(format!("{}: {text}", path.display())));
}

/// Counts files read and batches analysed. Call `finish_and_clear` before printing.
pub(super) fn progress_bar() -> ProgressBar {
    progress("{spinner} analysing {wide_bar} {percent}% {elapsed}")
}

/// The same for work of unknown length, which a message describes.
pub(super) fn spinner() -> ProgressBar {
    progress("{spinner} {elapsed} {wide_msg}")
}

fn progress(template: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(template);
    let bar = ProgressBar::with_draw_target(Some(0), ProgressDrawTarget::hidden())
        .with_style(style.expect("the template is valid"))
        .with_finish(ProgressFinish::AndClear);
    if io::stderr().is_terminal() {
        let weak = bar.downgrade();
        std::thread::spawn(move || {
            std::thread::sleep(PROGRESS_DELAY);
            if let Some(bar) = weak.upgrade().filter(|bar| !bar.is_finished()) {
                bar.set_draw_target(ProgressDrawTarget::stderr());
                bar.enable_steady_tick(Duration::from_millis(100));
            }
        });
    }
    bar
}

/// A pipeline that shows its progress on a terminal.
pub(super) fn pipeline(options: Options) -> Result<Pipeline, Error> {
    let mut pipeline = Pipeline::new(options)?;
    pipeline.progress = progress_bar();
    pipeline.sample_gaps().iter().for_each(warning);
    Ok(pipeline)
}
