//! Reads a `perf.data` file into the weight of each place in each mapped file.

use linux_perf_data::linux_perf_event_reader::{EventRecord, Mmap2FileId, RawData};
use linux_perf_data::{Error, PerfFileReader, PerfFileRecord};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs::File;
use std::io::BufReader;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::rc::Rc;

/// The samples of one event. A sample weighs as many events as it stands for.
#[derive(Default)]
pub(crate) struct Recording {
    samples: usize,
    /// With the kernel's.
    pub total: u64,
    /// By file, and by offset in it.
    pub weights: BTreeMap<Rc<Path>, BTreeMap<u64, u64>>,
    pub build_ids: FxHashMap<PathBuf, Vec<u8>>,
}

#[derive(Clone)]
struct Mapping {
    addresses: Range<u64>,
    offset: u64,
    file: Rc<Path>,
}

fn mapping(address: u64, length: u64, offset: u64, path: RawData) -> Mapping {
    Mapping {
        addresses: address..address.saturating_add(length),
        offset,
        file: Path::new(OsStr::from_bytes(&path.as_slice())).into(),
    }
}

/// Of several events, it takes the one with the most samples.
pub(crate) fn read(file: File) -> Result<Recording, Error> {
    let PerfFileReader {
        mut perf_file,
        mut record_iter,
    } = PerfFileReader::parse_file(BufReader::new(file))?;
    let listed = perf_file.build_ids()?.into_values();
    let mut build_ids = FxHashMap::from_iter(
        listed.map(|each| (PathBuf::from(OsStr::from_bytes(&each.path)), each.build_id)),
    );
    let mut processes = FxHashMap::<i32, Vec<Mapping>>::default();
    let mut events = BTreeMap::<usize, Recording>::new();
    while let Some(record) = record_iter.next_record(&mut perf_file)? {
        let PerfFileRecord::EventRecord { attr_index, record } = record else {
            continue;
        };
        match record.parse()? {
            EventRecord::Mmap(map) => {
                let mapped = mapping(map.address, map.length, map.page_offset, map.path);
                processes.entry(map.pid).or_default().push(mapped);
            }
            EventRecord::Mmap2(map) => {
                let mapped = mapping(map.address, map.length, map.page_offset, map.path);
                if let Mmap2FileId::BuildId(id) = map.file_id {
                    build_ids.insert(mapped.file.to_path_buf(), id);
                }
                processes.entry(map.pid).or_default().push(mapped);
            }
            EventRecord::Fork(fork) if fork.pid != fork.ppid => {
                let inherited = processes.get(&fork.ppid).cloned();
                processes.insert(fork.pid, inherited.unwrap_or_default());
            }
            EventRecord::Sample(sample) => {
                let (event, weight) = (
                    events.entry(attr_index).or_default(),
                    sample.period.unwrap_or(1),
                );
                (event.samples, event.total) =
                    (event.samples + 1, event.total.saturating_add(weight));
                let address = sample.ip.unwrap_or_default();
                let mut mappings = sample
                    .pid
                    .and_then(|pid| processes.get(&pid))
                    .into_iter()
                    .flatten();
                // A later mapping replaces an earlier one, as after `exec`.
                if let Some(map) = mappings.rfind(|map| map.addresses.contains(&address)) {
                    let offset = map.offset.wrapping_add(address - map.addresses.start);
                    let sum = event
                        .weights
                        .entry(map.file.clone())
                        .or_default()
                        .entry(offset)
                        .or_default();
                    *sum = sum.saturating_add(weight);
                }
            }
            _ => {}
        }
    }
    let busiest = events.into_values().max_by_key(|event| event.samples);
    Ok(Recording {
        build_ids,
        ..busiest.unwrap_or_default()
    })
}
