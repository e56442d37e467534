//! The options that bring in what the optimiser and the profiler saw.

use loopfacts_engine::{Error, Options};
use loopfacts_worker::Temporary;
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;

#[derive(clap::Args)]
pub(super) struct Observing {
    /// Ask LLVM's optimiser which loops it vectorises. For sources, it is asked anyway
    #[arg(long, overrides_with = "no_observe")]
    observe: bool,
    /// Do not ask it, which saves about the time of a compilation
    #[arg(long)]
    no_observe: bool,
}

impl Observing {
    pub fn apply(&self, options: &mut Options) {
        options.observe = (self.observe || self.no_observe)
            .then_some(self.observe)
            .or(options.observe);
    }
}

#[derive(clap::Args)]
pub(super) struct Sampling {
    #[command(flatten)]
    observing: Observing,
    /// Give each loop its share of these samples, from `perf record` on a build with line tables
    #[arg(long, value_name = "perf.data")]
    pub samples: Option<PathBuf>,
    /// Record the samples first, by running this shell command under `perf`
    #[arg(long, value_name = "COMMAND", conflicts_with = "samples")]
    run: Option<OsString>,
    /// Read the dependencies of a Cargo package too; those that have samples always are
    #[arg(long)]
    dependencies: bool,
}

impl Sampling {
    /// Runs the command, if there is one.
    pub fn pipeline(&self, mut options: Options) -> Result<loopfacts_engine::Pipeline, Error> {
        self.observing.apply(&mut options);
        (options.samples, options.dependencies) = (self.samples.clone(), self.dependencies);
        let Some(command) = &self.run else {
            return super::console::pipeline(options);
        };
        let folder = Temporary::folder()
            .map_err(|error| Error::System(format!("cannot make a temporary folder: {error}")))?;
        let mut perf = Command::new("perf");
        perf.args(["record", "--quiet", "--no-buildid-cache", "--output"]);
        perf.arg(options.samples.insert(folder.path().join("perf.data")))
            .args(["--", "sh", "-c"])
            .arg(command);
        // Standard output is the report's.
        let status = perf.stdout(std::io::stderr()).status();
        loopfacts_worker::stop_if_interrupted();
        let status = status.map_err(|error| {
            Error::System(format!(
                "cannot run perf: {error}; Debian has it in linux-perf"
            ))
        })?;
        if !status.success() {
            let hint =
                "if it was perf that failed, `sysctl kernel.perf_event_paranoid=1` may allow it";
            return Err(Error::System(format!(
                "`{}` failed under perf ({status}); {hint}",
                command.display()
            )));
        }
        let named = |error| match error {
            Error::File { cause, .. } => Error::file("--run".as_ref(), cause),
            other => other,
        };
        let mut pipeline = super::console::pipeline(options).map_err(named)?;
        pipeline.options.samples = Some("--run".into());
        Ok(pipeline)
    }
}
