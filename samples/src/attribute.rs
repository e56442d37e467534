//! Gives each sample to one loop.
//!
//! The program that ran and the IR at hand were inlined differently, so a sample's chain of
//! positions and an instruction's may agree only in part. The innermost and longest part wins.

use crate::lines::{Profile, Sample};
use loopfacts_facts::{FunctionFacts, Loop, Relation, is_library};
use loopfacts_names::{Namer, Position, Sources, demangle};
use rustc_hash::{FxHashMap, FxHashSet};
use std::cmp::Reverse;
use std::fs;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

/// A file by its number, a line and a column.
type Place = (usize, u32, u32);

/// Code of one function that has some run of positions. The greatest is the likeliest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Claim {
    /// The run ends in the function itself, and not in code that it has inlined.
    is_outermost: bool,
    /// It starts at the instruction, and not at a call that was inlined.
    is_innermost: bool,
    /// Hoisted code shares a position with the loop that it came from, so the deepest loop is
    /// taken. An inlined call holds loops of its own, so for one it is the shallowest.
    preference: i64,
    function: Reverse<usize>,
    within: Reverse<Option<i64>>,
}

/// Numbers files, so that a file has one number under all its paths.
#[derive(Default)]
struct Files {
    by_path: FxHashMap<PathBuf, usize>,
    real: Vec<PathBuf>,
}

impl Files {
    fn number(&mut self, path: &Path) -> usize {
        if !self.by_path.contains_key(path) {
            let real = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
            let known = self
                .real
                .iter()
                .position(|each| is_same_source(each, &real));
            self.by_path
                .insert(path.to_owned(), known.unwrap_or(self.real.len()));
            self.real.extend(known.is_none().then_some(real));
        }
        self.by_path[path]
    }
}

/// The program may have been built from a copy, or with its folders left out.
fn is_same_source(one: &Path, other: &Path) -> bool {
    let contents = |path: &Path| path.is_file().then(|| fs::read(path).ok()).flatten();
    let ends = |whole: &Path, end: &Path| {
        end.is_relative() && whole.ends_with(end.strip_prefix(".").unwrap_or(end))
    };
    one == other
        || one.file_name() == other.file_name()
            && (ends(one, other)
                || ends(other, one)
                || contents(one).is_some_and(|bytes| contents(other) == Some(bytes)))
}

/// The positions of some instruction, and the loop that it lies directly in.
#[derive(PartialEq, Eq, Hash)]
struct Code {
    chain: Vec<Place>,
    /// The loop, its depth, and how many calls it was inlined through.
    within: Option<(i64, i64, usize)>,
}

fn code(facts: &FunctionFacts, files: &mut Files, sources: &Sources) -> FxHashSet<Code> {
    let (names, mut numbers) = (Namer::new(facts, sources), FxHashMap::default());
    let index = &names.index;
    let instructions = (facts.rows(Relation::Instruction))
        .map(|row| (row[0], index.cell(Relation::InnermostLoop, row[1], 1)));
    // The vectoriser gives its own code the position of the loop.
    let loops = facts
        .rows(Relation::NaturalLoop)
        .map(|row| (row[0], Some(row[0])));
    // A loop that is placed in a library's iterator is written where the user calls that.
    let callers = |id| {
        let is_theirs = |at: &Position| is_library(facts.symbol(at.file));
        match index.positions(id).skip_while(is_theirs).count() {
            0 => index.rows(Relation::InlinedAt, id).count(),
            frames => frames - 1,
        }
    };
    let describe = |(thing, within): (i64, Option<i64>)| Code {
        chain: Vec::from_iter(index.positions(thing).map(|at| {
            let file =
                (numbers.entry(at.file)).or_insert_with(|| files.number(&names.locate(at).path));
            (*file, at.line as u32, at.column as u32)
        })),
        within: within.map(|id| {
            let around =
                std::iter::successors(Some(id), |&id| index.cell(Relation::LoopParent, id, 1));
            (id, around.count() as i64, callers(id))
        }),
    };
    instructions.chain(loops).map(describe).collect()
}

/// For each run of positions in a sample, the best claim of each function.
struct Claims<'a>(FxHashMap<&'a [Place], Vec<Claim>>);

impl<'a> Claims<'a> {
    fn new(
        chains: &'a [Vec<Place>],
        functions: &[FxHashSet<Code>],
        blur: fn(&Place) -> Place,
    ) -> Self {
        let runs = chains
            .iter()
            .flat_map(|chain| (1..=chain.len()).flat_map(|length| chain.windows(length)));
        let mut claims = FxHashMap::from_iter(runs.map(|run| (run, Vec::<Claim>::new())));
        for (function, Code { chain, within }) in (0..)
            .zip(functions)
            .flat_map(|(at, code)| code.iter().map(move |each| (at, each)))
        {
            let chain = Vec::from_iter(chain.iter().map(blur));
            let (depth, inlined) = within.map_or((0, 0), |(_, depth, inlined)| (depth, inlined));
            for (start, end) in (0..chain.len())
                .flat_map(|start| (start + 1..=chain.len()).map(move |end| (start, end)))
            {
                // A run that stops short of the function counts only if it takes in the loop.
                let Some(&run) = claims
                    .get_key_value(&chain[start..end])
                    .map(|(run, _)| run)
                    .filter(|_| end + inlined >= chain.len())
                else {
                    continue;
                };
                let claim = Claim {
                    is_outermost: end == chain.len(),
                    is_innermost: start == 0,
                    preference: if start == 0 { depth } else { -depth },
                    function: Reverse(function),
                    within: Reverse(within.map(|(id, ..)| id)),
                };
                let rivals = claims.entry(run).or_default();
                match rivals
                    .last_mut()
                    .filter(|last| last.function == claim.function)
                {
                    Some(last) => *last = claim.max(*last),
                    None => rivals.push(claim),
                }
            }
        }
        Self(claims)
    }

    /// The claims on the longest run that starts there, and where that ends.
    fn from(&self, chain: &[Place], start: usize) -> Option<(&[Claim], usize)> {
        let mut runs = (start + 1..=chain.len())
            .rev()
            .map(|end| (&self.0[&chain[start..end]][..], end));
        runs.find(|(claims, _)| !claims.is_empty())
    }
}

/// How much of the sampled program some functions are.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Coverage {
    /// Some sample must be theirs.
    Program,
    Part,
}

impl Profile {
    /// Adds `loop_samples` to the functions. Fails if the samples are not of this code.
    pub fn attribute(
        &self,
        functions: &mut [&mut FunctionFacts],
        coverage: Coverage,
    ) -> Result<(), String> {
        let (mut files, sources) = (Files::default(), Sources::default());
        let code = Vec::from_iter(
            functions
                .iter()
                .map(|facts| code(facts, &mut files, &sources)),
        );
        let own_files = files.real.len();
        let mut chain = |sample: &Sample| {
            Vec::from_iter(
                sample
                    .frames
                    .iter()
                    .map(|at| (files.number(&at.file), at.line, at.column)),
            )
        };
        let exact = Vec::from_iter(self.samples.iter().map(&mut chain));
        // Another compiler gives other columns.
        let no_column = |&(file, line, _): &Place| (file, line, 0);
        let lines = Vec::from_iter(
            exact
                .iter()
                .map(|chain| Vec::from_iter(chain.iter().map(no_column))),
        );
        let claims = [
            Claims::new(&exact, &code, |&at| at),
            Claims::new(&lines, &code, no_column),
        ];
        let is_own = |&(file, ..): &Place| {
            file < own_files && !is_library(&files.real[file].to_string_lossy())
        };
        if (coverage == Coverage::Program || exact.is_empty())
            && !exact
                .iter()
                .flatten()
                .any(|place| is_own(place) || !claims[0].0[std::slice::from_ref(place)].is_empty())
        {
            let hint = "none is in a source file of these loops; is it from another program?";
            return Err(format!(
                "no sample can be placed: {}",
                self.gaps.first().map_or(hint, |gap| gap)
            ));
        }
        self.check_build(&exact, &code, &files, is_own)?;

        let names = Vec::from_iter(functions.iter().map(|facts| demangle(facts.name())));
        let mut weights = FxHashMap::<(usize, i64), u64>::default();
        for (at, sample) in self.samples.iter().enumerate() {
            let mut start = 0;
            while start < sample.frames.len() {
                let found = claims[0]
                    .from(&exact[at], start)
                    .or_else(|| claims[1].from(&lines[at], start));
                let (rivals, end) = found.unwrap_or((&[], start + 1));
                let is_named =
                    |claim: &Claim| names[claim.function.0] == sample.frames[end - 1].function;
                let best = rivals.iter().max_by_key(|&claim| (is_named(claim), claim));
                if let Some((function, id)) =
                    best.and_then(|claim| Some((claim.function.0, claim.within.0?)))
                {
                    *weights.entry((function, id)).or_default() += sample.weight;
                    break;
                }
                start = end;
            }
        }
        let cell = |weight: u64| weight.try_into().unwrap_or(i64::MAX);
        for (function, facts) in functions.iter_mut().enumerate() {
            for id in Vec::from_iter(facts.rows(Relation::NaturalLoop).map(|row| row[0])) {
                let weight = weights.get(&(function, id)).copied().unwrap_or(0);
                facts
                    .add(|rows| rows.loop_samples(Loop(id as u32), cell(weight), cell(self.total)));
            }
        }
        Ok(())
    }

    /// Fails if samples within the lines of a function fall where it has no code, and its source is
    /// newer than the program.
    fn check_build(
        &self,
        chains: &[Vec<Place>],
        code: &[FxHashSet<Code>],
        files: &Files,
        is_own: impl Fn(&Place) -> bool,
    ) -> Result<(), String> {
        const MOST_STRAYS: f64 = 0.1;
        let places = FxHashSet::from_iter(code.iter().flatten().flat_map(|each| &each.chain));
        let extent = |code: &FxHashSet<Code>| -> Option<(usize, RangeInclusive<u32>)> {
            let own = || code.iter().filter_map(|each| each.chain.last());
            let (first, last) = (own().min()?, own().max()?);
            (first.0 == last.0).then_some((first.0, first.1..=last.1))
        };
        let extents = Vec::from_iter(code.iter().filter_map(extent));
        let mut tallies = FxHashMap::<usize, (f64, f64)>::default();
        for (sample, chain) in self.samples.iter().zip(chains) {
            let is_edited = |file: usize| {
                let modified = files.real[file].metadata().and_then(|file| file.modified());
                modified.ok() > sample.built
            };
            for &(file, ..) in chain.iter().filter(|at| is_own(at) && is_edited(at.0)) {
                let is_stray = |place: &Place| {
                    let covers = |(each, lines): &(usize, RangeInclusive<u32>)| {
                        *each == file && lines.contains(&place.1)
                    };
                    place.0 == file && extents.iter().any(covers) && !places.contains(place)
                };
                let (strays, all) = tallies.entry(file).or_default();
                *strays += sample.weight as f64 * f64::from(u8::from(chain.iter().any(is_stray)));
                *all += sample.weight as f64;
            }
        }
        let stale = tallies
            .into_iter()
            .filter(|(_, (strays, all))| *strays > MOST_STRAYS * all);
        stale.map(|(file, _)| file).min().map_or(Ok(()), |file| {
            let file = files.real[file].display();
            Err(format!(
                "the samples are from another build: {file} has changed since the program was built"
            ))
        })
    }
}
