//! The record of a function and of each of its loops. Reports, saved reports and stores all fill it.

use super::scop::Scop;
use loopfacts_names::{Language, Location, LoopName, Mention};
use loopfacts_rules::lasting;
use serde::{Deserialize, Deserializer};
use std::collections::BTreeMap;
use std::sync::Arc;

/// One of the few words that rules declare.
type Word = &'static str;

records! {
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
        pub vectorise: Vectorisation,
        /// The verdicts of the other analyses, such as "parallel" and your own, by name.
        #[serde(flatten, deserialize_with = "verdicts")]
        pub analyses: BTreeMap<Word, Verdict>,
        /// Those in its own blocks.
        pub strides: Vec<Stride>,
        /// A guess at the cycles that one call of the function spends in its own blocks.
        pub estimated_cost: i64,
        /// The share of all samples that fell in its own blocks, from 0 to 1.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub time_share: Option<f64>,
        /// The same with the loops inside it.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub total_time_share: Option<f64>,
        /// Nobody wrote it: it drops, destroys or initialises elements.
        pub compiler_made: bool,
        /// Tells apart the source loops that share a position, as those of one macro do.
        #[serde(skip)]
        #[doc(hidden)]
        pub number_at_place: usize,
        #[serde(skip)]
        pub(crate) language: Option<Language>,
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
        /// Whether it is perfect. A loop with none inside is, with the outcome "nothing-to-do".
        #[serde(flatten)]
        pub verdict: Verdict,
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
        #[serde(deserialize_with = "word")]
        pub outcome: Word,
        /// Why it is not legal, or does not pay.
        pub reasons: Vec<Reason>,
        /// What a yes consists of.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub summary: Option<String>,
        /// The code that a yes is about.
        #[serde(skip_serializing_if = "Vec::is_empty")]
        pub notes: Vec<Note>,
    }

    pub struct Note {
        pub message: String,
        pub location: Option<Location>,
        /// The other things that the message names.
        #[serde(skip)]
        #[doc(hidden)]
        pub others: Vec<Mention>,
    }

    pub struct Vectorisation {
        #[serde(flatten)]
        pub verdict: Verdict,
        /// What the optimiser did, if it was asked: `Some(None)` if it left the loop scalar.
        #[serde(skip_serializing_if = "Option::is_none", deserialize_with = "present")]
        pub observed: Option<Option<Vectors>>,
        /// The same once the loop is rewritten, if the plan does that.
        #[serde(skip_serializing_if = "Option::is_none", deserialize_with = "present")]
        pub observed_after_rewrite: Option<Option<Vectors>>,
    }

    #[derive(Copy, PartialEq, Eq)]
    pub struct Vectors {
        /// How many lanes each has.
        pub width: i64,
        /// How many of them an iteration works on.
        pub interleave: i64,
    }

    pub struct Stride {
        pub access: Mention,
        /// How far an iteration moves it: a formula, or null where it follows no stride.
        pub bytes: Option<String>,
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

fn word<'de, D: Deserializer<'de>>(from: D) -> Result<Word, D::Error> {
    String::deserialize(from).map(|text| lasting(&text))
}

/// Tells a null, which is `Some(None)`, from a field that is absent.
fn present<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Option<Vectors>>, D::Error> {
    Option::deserialize(from).map(Some)
}

/// Of the fields that a loop has besides its own, those that are verdicts.
fn verdicts<'de, D: Deserializer<'de>>(from: D) -> Result<BTreeMap<Word, Verdict>, D::Error> {
    let fields = BTreeMap::<String, serde_json::Value>::deserialize(from)?.into_iter();
    let verdicts = fields.filter(|(_, value)| value.get("outcome").is_some());
    Ok((verdicts
        .filter_map(|(name, value)| Some((lasting(&name), Verdict::deserialize(value).ok()?))))
    .collect())
}

/// Declares the look-up of a verdict by name, for those that have a field with more in it.
macro_rules! fields_by_analysis {
    ($($name:literal: $field:ident),*) => {
        impl Loop {
            /// What the analysis of that name says, if it has run.
            pub fn verdict(&self, analysis: &str) -> Option<&Verdict> {
                match analysis {
                    $($name => Some(&self.$field.verdict).filter(|verdict| !verdict.outcome.is_empty()),)*
                    _ => self.analyses.get(analysis),
                }
            }

            #[doc(hidden)]
            pub fn verdict_mut(&mut self, analysis: Word) -> &mut Verdict {
                match analysis {
                    $($name => &mut self.$field.verdict,)*
                    _ => self.analyses.entry(analysis).or_default(),
                }
            }
        }
    };
}

fields_by_analysis!("perfect": nest, "scop": scop, "vectorise": vectorise, "version": version, "predicate": predicate, "peel": peel);

impl std::ops::Deref for Nest {
    type Target = Verdict;
    fn deref(&self) -> &Verdict {
        &self.verdict
    }
}
