//! A module of either IR whose facts have been delivered, and which can still be rewritten.

use crate::paths::{is_named_llvm, is_named_spirv};
use crate::{Error, Options};
use loopfacts_extractors::spirv;
use loopfacts_facts::plan::Plan;
use loopfacts_worker::Version;
use std::path::Path;

/// What is known of a module besides its functions.
#[derive(Clone, Default)]
pub struct Read {
    pub ir: &'static str,
    pub target: String,
    pub llvm_version: Option<Version>,
    pub warnings: Vec<String>,
}

pub enum Opened<'w> {
    Llvm(loopfacts_worker::Opened<'w>),
    Spirv(spirv::Module),
}

impl Opened<'_> {
    pub fn read(&self) -> Read {
        match self {
            Self::Llvm(opened) => Read {
                ir: "llvm",
                target: opened.target.clone(),
                llvm_version: Some(opened.version),
                warnings: opened.warnings.clone(),
            },
            Self::Spirv(module) => Read {
                ir: "spirv",
                target: module.target(),
                ..Read::default()
            },
        }
    }

    /// Carries out the plans and writes the module. Returns further warnings.
    pub(crate) fn rewrite(
        self,
        plans: Vec<Plan>,
        options: &Options,
        input: &Path,
        output: &Path,
    ) -> Result<Vec<String>, Error> {
        let misnamed = |problem| Err(Error::Usage(format!("{}: {problem}", output.display())));
        match self {
            Self::Llvm(_) if is_named_spirv(output) => {
                misnamed("the output is LLVM IR; name it .ll or .bc")
            }
            Self::Spirv(_) if is_named_llvm(output) => {
                misnamed("the output is SPIR-V; name it .spv")
            }
            Self::Llvm(opened) => (opened
                .instrumented(options.instrument)
                .rewrite(plans, output))
            .map_err(Error::from_worker),
            Self::Spirv(module) => {
                let bytes = loopfacts_rewriters::spirv::rewrite(&module, &plans, options.as_is)
                    .map_err(|cause| Error::file(input, format!("cannot rewrite it: {cause}")))?;
                crate::output::write(output, &bytes)?;
                let unused = options
                    .instrument
                    .then(|| "a shader gets no run-time checks to count".into());
                Ok(unused.into_iter().collect())
            }
        }
    }
}
