//! Finds the source positions of sampled addresses, in the line tables of their programs.

use crate::recording;
use addr2line::{Loader, gimli};
use loopfacts_names::demangle;
use object::{Object, ObjectSection, ObjectSegment, ReadCache};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs::File;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

/// Code with no line counts with the nearest before it that has one, up to this many bytes back.
const LOOK_BACK: u64 = 256;
/// A file with less of the time is not worth a warning.
const NOTABLE_SHARE: f64 = 0.05;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Frame {
    pub file: PathBuf,
    pub line: u32,
    pub column: u32,
    /// Demangled.
    pub function: String,
}

/// A position, then those of the calls that it was inlined through.
#[derive(Serialize, Deserialize)]
pub(crate) struct Sample {
    pub frames: Vec<Frame>,
    /// The source that the compiler was given, or empty.
    pub unit: PathBuf,
    pub weight: u64,
    /// When its program was written.
    pub built: Option<SystemTime>,
}

/// The samples of a run, by source position.
#[derive(Serialize, Deserialize)]
pub struct Profile {
    pub(crate) total: u64,
    pub(crate) samples: Vec<Sample>,
    /// Why programs or libraries with much of the time are left out.
    pub gaps: Vec<String>,
}

impl Profile {
    /// Reads the output of `perf record`, and the programs that it names.
    pub fn read(path: &Path) -> Result<Self, String> {
        let file = File::open(path).map_err(|error| format!("cannot read it: {error}"))?;
        let recording = recording::read(file).map_err(|error| {
            format!("it is not the whole, uncompressed output of `perf record`: {error}")
        })?;
        if recording.total == 0 {
            return Err("it holds no samples; let the program run for longer".into());
        }
        let (mut samples, mut gaps) = (Vec::new(), Vec::new());
        // Memory that is no file has a name such as `[vdso]` or `//anon`.
        let is_file = |path: &Path| {
            path.is_absolute() && !path.as_os_str().as_encoded_bytes().starts_with(b"//")
        };
        for (program, weights) in recording.weights.iter().filter(|(path, _)| is_file(path)) {
            let share =
                weights.values().map(|&each| each as f64).sum::<f64>() / recording.total as f64;
            match locate(program, recording.build_ids.get(&**program), weights) {
                Ok(more) => samples.extend(more),
                Err(cause) if share >= NOTABLE_SHARE => gaps.push(format!(
                    "{:.0}% of the samples are in {}, which {cause}",
                    100.0 * share,
                    program.display()
                )),
                Err(_) => {}
            }
        }
        Ok(Self {
            total: recording.total,
            samples,
            gaps,
        })
    }

    /// The share of all samples that are in files that pass the test, or in code that was included or inlined into those.
    pub fn share_in(&self, is_own: impl Fn(&Path) -> bool) -> f64 {
        let has_own = |sample: &&Sample| {
            is_own(&sample.unit) || sample.frames.iter().any(|frame| is_own(&frame.file))
        };
        let weights = self
            .samples
            .iter()
            .filter(has_own)
            .map(|it| it.weight as f64);
        weights.sum::<f64>() / self.total as f64
    }

    /// Whether any sample is in a function whose source lies under the folder.
    pub fn has_samples_under(&self, folder: &Path) -> bool {
        let mut frames = self.samples.iter().flat_map(|sample| &sample.frames);
        frames.any(|frame| frame.file.starts_with(folder))
    }
}

fn locate(
    program: &Path,
    build_id: Option<&Vec<u8>>,
    weights: &BTreeMap<u64, u64>,
) -> Result<Vec<Sample>, String> {
    let unreadable = |error: &dyn std::fmt::Display| format!("cannot be read: {error}");
    let metadata = program.metadata().map_err(|error| unreadable(&error))?;
    if !metadata.is_file() {
        return Err("is no regular file".into());
    }
    let contents = ReadCache::new(File::open(program).map_err(|error| unreadable(&error))?);
    let object = object::File::parse(&contents).map_err(|error| unreadable(&error))?;
    // perf pads a short id with zeros.
    let present = object.build_id().ok().flatten();
    if build_id.is_some_and(|recorded| {
        present.is_none_or(|id| !recorded.starts_with(id) && !id.starts_with(recorded))
    }) {
        return Err("has been rebuilt since; record it again".into());
    }
    let lines = Loader::new(program).map_err(|error| unreadable(&error))?;
    let mut chains = BTreeMap::<(Vec<Frame>, PathBuf), u64>::new();
    let units = units(&object).map_err(|error| unreadable(&error))?;
    for (&offset, &weight) in weights {
        let address = object.segments().find_map(|segment| {
            let (start, size) = segment.file_range();
            (offset.checked_sub(start))
                .filter(|&within| within < size)
                .map(|within| segment.address() + within)
        });
        let nearby = address
            .into_iter()
            .flat_map(|at| (at.saturating_sub(LOOK_BACK)..=at).rev());
        let mut located = nearby.map_while(|at| Some((at, lines.find_location(at).ok()??.line)));
        if let Some((at, _)) = located.find(|(_, line)| line.is_some_and(|line| line != 0)) {
            let unit = units.range(..=at).next_back().map(|(_, name)| name.clone());
            *chains
                .entry((frames(&lines, at), unit.unwrap_or_default()))
                .or_default() += weight;
        }
    }
    if chains.is_empty() {
        return Err(
            "has no line tables; build it with -g, or with `debug = 1` in its Cargo profile".into(),
        );
    }
    let built = metadata.modified().ok();
    Ok(Vec::from_iter(chains.into_iter().map(
        |((frames, unit), weight)| Sample {
            frames,
            unit,
            weight,
            built,
        },
    )))
}

/// The source of each compilation unit, by where each piece of its code starts.
fn units<'d>(program: &impl Object<'d>) -> gimli::Result<BTreeMap<u64, PathBuf>> {
    let section = |id: gimli::SectionId| {
        let found = program.section_by_name(id.name());
        gimli::Result::Ok(
            found
                .and_then(|it| it.uncompressed_data().ok())
                .unwrap_or_default(),
        )
    };
    let sections = gimli::DwarfSections::load(section)?;
    let dwarf = sections.borrow(|data| gimli::EndianSlice::new(data, gimli::NativeEndian));
    let (mut headers, mut starts) = (dwarf.units(), BTreeMap::new());
    while let Some(header) = headers.next()? {
        let unit = dwarf.unit(header)?;
        let name = OsStr::from_bytes(unit.name.map_or(&[], |name| name.slice()));
        let mut ranges = dwarf.unit_ranges(&unit)?;
        while let Some(range) = ranges.next()? {
            starts.insert(range.begin, name.into());
        }
    }
    Ok(starts)
}

fn frames(lines: &Loader, address: u64) -> Vec<Frame> {
    let Ok(mut found) = lines.find_frames(address) else {
        return Vec::new();
    };
    let frames = std::iter::from_fn(|| found.next().ok()?).filter_map(|frame| {
        let at = frame.location?;
        let name = frame
            .function
            .as_ref()
            .and_then(|name| name.raw_name().ok());
        Some(Frame {
            file: at.file?.into(),
            line: at.line.filter(|&line| line != 0)?,
            column: at.column.unwrap_or(0),
            function: demangle(&name.unwrap_or_default()),
        })
    });
    frames.collect()
}
