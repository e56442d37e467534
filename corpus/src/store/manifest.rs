//! `manifest.json`: what made the rows of a store, and which entries of its log count.

use super::{damaged, log};
use crate::hash;
use loopfacts_engine::Error;
pub(super) use loopfacts_engine::store_names::MANIFEST as NAME;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::Path;
use std::{fs, io};

/// Rises when this loopfacts would write what an older one misreads. Older formats stay readable.
const FORMAT_VERSION: u64 = 2;

/// All that decides a module's rows, besides the module.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Recipe {
    pub loopfacts_version: String,
    pub rule_hash: String,
    pub llvm_version: String,
    /// "as-is" or "normalised".
    pub stage: String,
    pub settings: BTreeMap<String, i64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Manifest {
    format_version: u64,
    pub store_id: String,
    #[serde(flatten)]
    pub recipe: Recipe,
    /// The numbers of the first entry that counts, and of the entry to come.
    pub log: std::ops::Range<u64>,
    /// Of this text with an empty checksum.
    checksum: String,
}

impl Recipe {
    /// How it differs from the one that is asked for now, in words.
    pub fn differences(&self, now: &Self) -> Vec<String> {
        let describe = |recipe: &Self| {
            let settings = (recipe.settings.iter()).map(|(name, value)| format!("{name}={value}"));
            let settings = Vec::from_iter(settings).join(" ");
            [
                ("the loopfacts version", recipe.loopfacts_version.clone()),
                ("the rule hash", recipe.rule_hash.clone()),
                ("the LLVM version", recipe.llvm_version.clone()),
                ("the stage", recipe.stage.clone()),
                (
                    "--set",
                    if settings.is_empty() {
                        "not given".into()
                    } else {
                        settings
                    },
                ),
            ]
        };
        let pairs = describe(self).into_iter().zip(describe(now));
        (pairs.filter(|(then, now)| then != now))
            .map(|((what, then), (_, now))| format!("{what} was {then} and is now {now}"))
            .collect()
    }
}

impl Manifest {
    pub fn new(recipe: Recipe) -> Self {
        Self {
            format_version: FORMAT_VERSION,
            store_id: super::commit::fresh_name(),
            recipe,
            log: 0..0,
            checksum: String::new(),
        }
    }

    /// `None` where no store has been begun.
    pub fn read(root: &Path) -> Result<Option<Self>, Error> {
        let path = root.join(NAME);
        match fs::read(&path) {
            Ok(bytes) => Self::parse(&path, &bytes).map(Some),
            Err(error) if error.kind() != io::ErrorKind::NotFound => {
                Err(Error::file(&path, format!("cannot read it: {error}")))
            }
            Err(_) if root.join(log::FOLDER).exists() && root.join(super::STAGING).exists() => {
                Err(damaged(&path, "the file is missing"))
            }
            Err(_) => Ok(None),
        }
    }

    pub fn parse(path: &Path, bytes: &[u8]) -> Result<Self, Error> {
        #[derive(Deserialize)]
        struct Versioned {
            format_version: u64,
        }
        let unparsed = |error| damaged(path, error);
        let Versioned { format_version } = serde_json::from_slice(bytes).map_err(unparsed)?;
        if format_version > FORMAT_VERSION {
            let cause = format!(
                "the store has format version {format_version}, and this loopfacts reads up to version {FORMAT_VERSION}; use a newer loopfacts"
            );
            return Err(Error::file(path, cause));
        }
        let manifest: Self = serde_json::from_slice(bytes).map_err(unparsed)?;
        match manifest.checksum == manifest.sealed().checksum {
            true => Ok(manifest),
            false => Err(damaged(path, "its checksum is wrong")),
        }
    }

    fn sealed(&self) -> Self {
        let mut sealed = self.clone();
        sealed.checksum.clear();
        let text = serde_json::to_vec(&sealed).expect("it is plain data");
        sealed.checksum = format!("{:016x}", hash(&text));
        sealed
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let text = serde_json::to_string_pretty(&self.sealed()).expect("it is plain data");
        (text + "\n").into()
    }
}
