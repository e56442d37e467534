//! Seeded damage to the manifest and the log of a stored store.

use super::{Manifest, Store, log, manifest};
use crate::query::Inquiry;
use loopfacts_engine::query::Query;
use loopfacts_engine::{Error, Limits, Options, Pipeline};
use serde_json::{Value, json};
use std::{fs, path::PathBuf};

fn unpack() -> (tempfile::TempDir, PathBuf) {
    let bytes = include_bytes!("../../../tests/corpus/stored/store-1.tar.gz");
    let folder = tempfile::tempdir().unwrap();
    let mut archive = tar::Archive::new(flate2::read::GzDecoder::new(&bytes[..]));
    archive.unpack(folder.path()).unwrap();
    let root = folder.path().join("store-1");
    (folder, root)
}

#[test]
fn a_mutated_manifest_is_refused_by_name_or_means_the_same() {
    let (_folder, root) = unpack();
    let (path, mut random) = (root.join(manifest::NAME), fastrand::Rng::with_seed(1));
    let whole = fs::read(&path).unwrap();
    let (original, mut refused) = (Manifest::parse(&path, &whole).unwrap(), 0);
    for _ in 0..5000 {
        let (mut bytes, at) = (whole.clone(), random.usize(..whole.len()));
        match random.u8(..4) {
            0 => bytes[at] ^= 1 << random.u8(..8),
            1 => bytes.truncate(at),
            2 => _ = bytes.remove(at),
            _ => bytes.insert(at, b"09-\"{[\\e. "[random.usize(..10)]),
        }
        match Manifest::parse(&path, &bytes) {
            Ok(manifest) => assert_eq!(manifest, original),
            Err(error) => {
                assert!(error.to_string().contains(manifest::NAME));
                refused += 1;
            }
        }
    }
    assert!(refused > 4000);
}

/// Replaces, removes or repeats one value somewhere within `value`.
fn mutate(value: &mut Value, random: &mut fastrand::Rng) {
    let odd = [
        json!(0),
        json!(-1),
        json!(u32::MAX),
        json!(i64::MIN),
        json!(u64::MAX),
        json!(""),
        json!("../x"),
        json!("text"),
        json!("number"),
        json!("Loop"),
        json!(null),
        json!([]),
        json!(true),
    ];
    let choice = random.u8(..10);
    match value {
        Value::Array(items) if !items.is_empty() => {
            // Of the many tables, the first are those that every reader uses.
            let at = random.usize(..items.len().min(8));
            match choice {
                0 => _ = items.remove(at),
                1 => items.push(items[at].clone()),
                _ => mutate(&mut items[at], random),
            }
        }
        Value::Object(fields) if !fields.is_empty() => {
            let at = random.usize(..fields.len());
            mutate(fields.values_mut().nth(at).unwrap(), random);
        }
        _ => *value = odd[random.usize(..odd.len())].clone(),
    }
}

fn read_all(store: &Store, pipeline: &Pipeline) -> Result<(), Error> {
    store.each_module(&store.analyses(&[])?, drop)?;
    let catalogue = store.catalogue(pipeline)?;
    let rules = "r(f, e) :- function(f, e), function_property(f, _), !calls(f, _).";
    let inquiry = Inquiry {
        pipeline,
        store,
        catalogue: &catalogue,
        query: &Query::parse(&catalogue, rules)?,
        limits: Limits::default(),
        input_folder: &store.root,
        distinct: true,
        names_ids: true,
    };
    inquiry.run(None).map(drop)
}

/// A checksum catches accidents. These entries have a right one.
#[test]
fn a_log_that_makes_no_sense_gives_rows_or_an_error() {
    let (_folder, root) = unpack();
    let pipeline = Pipeline::new(Options::default()).unwrap();
    let store = Store::open(&root).unwrap();
    read_all(&store, &pipeline).unwrap();
    let (path, whole) = (
        log::path(&root, store.manifest.log.start),
        json!(store.state),
    );
    let seed = std::env::var("LOOPFACTS_FUZZ_SEED").map_or(1, |seed| seed.parse().unwrap());
    let (mut random, mut outcomes) = (fastrand::Rng::with_seed(seed), [0; 2]);
    for _ in 0..150 {
        let mut entry = whole.clone();
        mutate(&mut entry, &mut random);
        fs::write(&path, log::seal(&entry)).unwrap();
        let outcome = Store::open(&root).and_then(|store| read_all(&store, &pipeline));
        outcomes[usize::from(outcome.is_ok())] += 1;
    }
    assert!(outcomes.iter().all(|&count| count > 10), "{outcomes:?}");
}
