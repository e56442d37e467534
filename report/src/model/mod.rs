//! What the analyses say about each loop. Serialised, it is the output of `analyze --format json`.
//!
//! Blocks have their names in the IR, and a loop has that of its header. Formulas and phrases use
//! names from the source where there is debug information.

mod build;
mod structure;
mod verdicts;

#[doc(hidden)]
pub use build::{Detail, functions, functions_at};

pub use loopfacts_names::{Location, LoopName, Mention};

use loopfacts_engine::{Error, Read};
use loopfacts_names::skip_warning;
use serde::Serialize;
use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

/// Rises when a field changes its meaning or goes away.
#[doc(hidden)]
pub const SCHEMA: u32 = 1;

/// Declares plain data that may gain fields.
macro_rules! records {
    ($($item:item)*) => {$(
        #[derive(Clone, Debug, serde::Serialize)]
        #[non_exhaustive]
        $item
    )*};
}

mod scop;
pub use scop::{Access, Array, Assumption, Parameter, Scalar, Scop, Statement};

records! {
    pub struct Report {
        pub schema: u32,
        pub modules: Vec<Module>,
        /// One for each input that failed.
        pub errors: Vec<Error>,
    }

    pub struct Module {
        #[serde(serialize_with = "loopfacts_engine::error::lossy")]
        pub path: PathBuf,
        pub ir: &'static str,
        pub target: String,
        pub warnings: Vec<String>,
        /// Those that have a cycle.
        pub functions: Vec<Function>,
    }

    pub struct Function {
        pub name: String,
        pub demangled: String,
        /// No other module can call it by name.
        pub internal: bool,
        /// What ran before the analysis: "as-is", "simplified" or "promoted".
        pub stage: String,
        pub location: Option<Location>,
        /// Why it was not analysed, if it is past a size limit. It then lists no loops.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub skipped: Option<String>,
        /// The jumps that close cycles with several entries. Such cycles are not loops.
        pub irreducible: Vec<Mention>,
        pub loops: Vec<Loop>,
        pub scops: Vec<Scop>,
        /// Its source files that are no longer as they were compiled.
        #[serde(skip)]
        pub(crate) changed_files: Vec<Arc<str>>,
    }

    pub struct Loop {
        /// Tells the loop from the others of its function, and stays the same when lines move.
        pub id: String,
        pub header: String,
        pub parent: Option<String>,
        /// 1 for an outermost loop.
        pub depth: i64,
        /// With those of the loops inside it.
        pub blocks: Vec<String>,
        pub location: Option<Location>,
        /// How often the body runs per entry, if that is known exactly.
        pub trip_count: Option<String>,
        /// How often the back edge is taken per entry, if that is known exactly.
        pub backedge_count: Option<String>,
        pub max_backedge_count: Option<String>,
        /// The whole nest rooted here is perfect.
        pub perfect: bool,
        /// How many loops, from this one inwards, are perfectly nested.
        pub perfect_depth: i64,
        pub nest: Nest,
        pub form: Form,
        pub induction_variables: Vec<InductionVariable>,
        pub alias_sets: Vec<AliasSet>,
        /// How many pairs of different pointers may reach the same memory, which one of them writes.
        /// Null unless it is an innermost loop whose accesses were compared in pairs.
        pub overlaps: Option<i64>,
        pub scop: ScopVerdict,
        pub version: Versioning,
        pub predicate: Predication,
        pub peel: Peeling,
        /// Ranks loops by what a rewrite would gain. 0 where none pays.
        pub likely_gain: i64,
    }

    pub struct Nest {
        /// How many levels of loops it has.
        pub depth: i64,
        /// The maximal chain of perfectly nested loops that starts here, if one does.
        pub perfect_chain: Vec<String>,
        /// The one loop at the deepest level, if there is just one.
        pub deepest: Option<String>,
        /// Instructions between this loop and its only child that are more than loop control.
        pub intervening: Vec<Mention>,
        /// As a verdict's: "pays" for a perfect nest, and "nothing-to-do" for a loop with none inside.
        pub outcome: &'static str,
        /// Why it is not perfect.
        pub reasons: Vec<Reason>,
    }

    pub struct Form {
        pub preheader: Option<String>,
        pub latches: Vec<String>,
        pub exits: Vec<Edge>,
        /// The block whose branch skips the loop.
        pub guard: Option<String>,
        pub simplified: bool,
        pub rotated: bool,
        pub lcssa: bool,
    }

    pub struct Edge {
        pub from: String,
        pub to: String,
    }

    pub struct InductionVariable {
        pub name: String,
        /// The name of its phi in the IR.
        pub phi: String,
        pub start: String,
        pub step: String,
    }

    pub struct AliasSet {
        /// "must" if its accesses share one address in each iteration, and else "may".
        pub kind: String,
        pub reads: bool,
        pub writes: bool,
        pub accesses: Vec<Arc<str>>,
    }

    pub struct Verdict {
        pub legal: bool,
        pub profitable: bool,
        /// "pays", or the class of the reasons that settle it.
        pub outcome: &'static str,
        /// Why it is not legal, or does not pay.
        pub reasons: Vec<Reason>,
    }

    pub struct ScopVerdict {
        #[serde(flatten)]
        pub verdict: Verdict,
        /// The entry block of the SCoP that holds the loop.
        pub entry: Option<String>,
    }

    pub struct Versioning {
        #[serde(flatten)]
        pub verdict: Verdict,
        /// How many overlap checks it takes.
        pub checks: usize,
        /// The outermost loop before which they can stand.
        pub before: Option<LoopName>,
        /// What they rule out.
        pub conflicts: Vec<Conflict>,
    }

    pub struct Conflict {
        pub writer: Mention,
        /// Accesses to what it may overwrite. Those that could then leave the loop come first.
        pub others: Vec<Mention>,
    }

    pub struct Predication {
        #[serde(flatten)]
        pub verdict: Verdict,
        /// The checks that a test before the loop replaces.
        pub checks: Vec<Mention>,
    }

    pub struct Peeling {
        #[serde(flatten)]
        pub verdict: Verdict,
        /// How many iterations to peel off the start.
        pub first: i64,
        /// How many iterations to peel off the end.
        pub last: i64,
        /// The tests that then have one outcome in the rest of the loop.
        pub tests: Vec<Mention>,
    }

    pub struct Reason {
        pub code: Arc<str>,
        /// "illegal", "unsupported", "unprofitable" or "nothing-to-do".
        pub class: Arc<str>,
        pub message: String,
        /// Of the culprit, or else of the loop.
        pub location: Option<Location>,
        /// Of the other end of a conflict.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub other_location: Option<Location>,
        /// A change that would lift it.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub help: Option<Arc<str>>,
        /// The culprit is the loop itself, and not something in it.
        #[serde(skip)]
        pub(crate) of_whole_loop: bool,
    }
}

impl Report {
    #[doc(hidden)]
    pub fn new(modules: Vec<Module>, errors: Vec<Error>) -> Self {
        Self {
            schema: SCHEMA,
            modules,
            errors,
        }
    }
}

impl Module {
    #[doc(hidden)]
    pub fn new(path: PathBuf, read: Read, functions: Vec<Function>) -> Self {
        let Read {
            ir,
            target,
            warnings: own,
        } = read;
        let warnings = [own, warnings(&functions)].concat();
        Self {
            path,
            ir,
            target,
            warnings,
            functions,
        }
    }
}

impl Reason {
    #[doc(hidden)]
    pub fn new(code: &str, class: &str, message: String) -> Self {
        Self {
            code: code.into(),
            class: class.into(),
            message,
            location: None,
            other_location: None,
            help: None,
            of_whole_loop: false,
        }
    }
}

impl Loop {
    /// Of the copies of a source loop, the one with the greatest speaks for all. The HTML page
    /// ranks them alike.
    #[doc(hidden)]
    pub fn promise(&self) -> (i64, bool, bool) {
        let scop = &self.scop.verdict;
        (self.likely_gain, scop.profitable, scop.legal)
    }

    /// The verdict of each rewrite, with its name.
    #[doc(hidden)]
    pub fn rewrites(&self) -> [(&'static str, &Verdict); 3] {
        [
            ("version", &self.version.verdict),
            ("predicate", &self.predicate.verdict),
            ("peel", &self.peel.verdict),
        ]
    }
}

/// The warnings about some functions of one module.
#[doc(hidden)]
pub fn warnings<'a>(functions: impl IntoIterator<Item = &'a Function>) -> Vec<String> {
    let (mut warnings, mut changed) = (Vec::new(), BTreeSet::new());
    for function in functions {
        warnings.extend(function.skip_warning());
        changed.extend(&function.changed_files);
    }
    warnings.extend(changed.into_iter().map(|file| {
        format!("{file} has changed since it was compiled, so its lines are not shown")
    }));
    warnings
}

impl Function {
    #[doc(hidden)]
    pub fn skip_warning(&self) -> Option<String> {
        Some(skip_warning(&self.demangled, self.skipped.as_ref()?))
    }
}
