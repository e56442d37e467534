//! A module that a child holds, and its rewriting.

use std::fs;
use std::path::{Path, PathBuf};

use loopfacts_facts::FunctionFacts;
use loopfacts_facts::plan::Plan;
use loopfacts_llvm_api::{is_bitcode, producer_major};
use loopfacts_rewriters::llvm::{Observation, Optimiser};

use crate::error::{excerpt, refusal};
use crate::output::write_atomically;
use crate::protocol::{Reply, Request};
use crate::{Cause, Error, Options, Version, Worker};

/// A module whose facts have been delivered, and which can still be rewritten.
pub struct Opened<'w> {
    /// The libLLVM that read it.
    pub library: PathBuf,
    pub version: Version,
    /// The major version of the LLVM that wrote it, where the file says.
    pub producer: Option<u32>,
    pub target: String,
    pub warnings: Vec<String>,
    /// The names of the functions that have a body, in order.
    pub defined: Vec<String>,
    pub(crate) worker: &'w mut Worker,
    pub(crate) path: PathBuf,
    pub(crate) input: Vec<u8>,
    pub(crate) instrument: bool,
}

impl Worker {
    /// Reads and verifies a `.ll` or `.bc` file, and calls `each` with the facts of one function
    /// after another, in the module's order, while the child works on the next. After an error,
    /// discard what was delivered.
    pub fn open(
        &mut self,
        path: &Path,
        options: Options,
        each: impl FnMut(FunctionFacts),
    ) -> Result<Opened<'_>, Error> {
        let input = fs::read(path).map_err(|e| Error {
            path: path.into(),
            cause: Cause::Read(e),
        })?;
        self.open_bytes(path, input, options, each)
    }

    /// As [`Self::open`], for IR in memory. `path` names it in errors.
    pub fn open_bytes(
        &mut self,
        path: &Path,
        input: Vec<u8>,
        options: Options,
        mut each: impl FnMut(FunctionFacts),
    ) -> Result<Opened<'_>, Error> {
        let producer = producer_major(&input);
        let (child, summary) =
            (self.open_with_any(&input, producer, options, &mut each)).map_err(|cause| Error {
                path: path.into(),
                cause: cause.in_file(path),
            })?;
        let (library, version, path) = (child.library.clone(), child.version, path.into());
        self.idle.push(child);
        Ok(Opened {
            library,
            version,
            producer,
            target: summary.target,
            warnings: summary.warnings.iter().map(|it| excerpt(it)).collect(),
            defined: summary.defined,
            worker: self,
            path,
            input,
            instrument: false,
        })
    }
}

impl Opened<'_> {
    /// What the optimiser makes of the `loops` in the plans' functions, once the plans are carried out.
    pub fn observe(
        &mut self,
        plans: Vec<Plan>,
        loops: usize,
        optimiser: Optimiser,
    ) -> Result<Vec<Observation>, Cause> {
        // It answers only when it has compiled the whole module.
        const PATIENCE: u32 = 20;
        let mut budget = self.worker.limits.budget(self.input.len());
        budget.silence = budget.silence.saturating_mul(PATIENCE);
        let mut child = self
            .worker
            .idle
            .pop()
            .expect("opening leaves its child last");
        child.process.send(&Request::Observe {
            plans,
            loops,
            optimiser,
        });
        match child.process.receive(budget)? {
            Reply::Observed(observations) => {
                self.worker.idle.push(child);
                Ok(observations)
            }
            Reply::Failed(_, message) => Err(Cause::Library(excerpt(&message))),
            _ => Err(crate::error::garbled()),
        }
    }

    /// Makes the rewritten program count how often each precondition passes and fails. On exit it
    /// appends the counts to the file that `LOOPFACTS_COUNTS` names, or else to standard error.
    pub fn instrumented(self, instrument: bool) -> Self {
        Self { instrument, ..self }
    }

    /// Carries out `plans`, verifies the result and writes it to `output`, which may be the input:
    /// as text if the name ends in `.ll`, and otherwise as bitcode. Returns warnings for the user.
    ///
    /// Rewritten bitcode has no ThinLTO summary. With no plans and no change of format, the output
    /// is the input, byte for byte.
    pub fn rewrite(self, plans: Vec<Plan>, output: &Path) -> Result<Vec<String>, Error> {
        let as_text = output
            .extension()
            .is_some_and(|extension| extension.eq_ignore_ascii_case("ll"));
        let path = self.path.clone();
        let (bytes, warnings) = self
            .rewrite_to_bytes(plans, as_text)
            .map_err(|cause| Error { path, cause })?;
        write_atomically(output, &bytes).map_err(|e| Error {
            path: output.into(),
            cause: Cause::Write(e),
        })?;
        Ok(warnings)
    }

    fn rewrite_to_bytes(
        self,
        plans: Vec<Plan>,
        as_text: bool,
    ) -> Result<(Vec<u8>, Vec<String>), Cause> {
        if plans.is_empty() && as_text != is_bitcode(&self.input) {
            return Ok((self.input, Vec::new()));
        }
        let budget = self.worker.limits.budget(self.input.len());
        let mut child = self
            .worker
            .idle
            .pop()
            .expect("opening leaves its child last");
        child.process.send(&Request::Rewrite {
            plans,
            as_text,
            instrument: self.instrument,
        });
        let mut warnings = match child
            .process
            .receive(budget)
            .map_err(Cause::while_rewriting)?
        {
            Reply::Rewritten { warnings } => warnings,
            other => return Err(refusal(other, &self.input, child.version)),
        };
        let bytes = child.process.receive_bytes(budget)?;
        self.worker.idle.push(child);
        let [major, ..] = self.version;
        if let Some(producer) = self.producer.filter(|&producer| producer < major) {
            warnings.push(format!(
                "the input comes from LLVM {producer}, but the output is written by LLVM {major}, \
                 so the compiler it came from may not read it; install libLLVM {producer}"
            ));
        }
        Ok((bytes, warnings))
    }
}
