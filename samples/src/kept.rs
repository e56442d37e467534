//! Keeps a profile beside its `perf.data`. A build then finds the source positions once, and still
//! has them after it has replaced the program that was sampled.

use crate::Profile;
use std::fs;
use std::io::Write;
use std::path::Path;
use std::time::SystemTime;

/// The version that wrote the file, and the size and time of the recording.
type Stamp = (String, u64, SystemTime);

impl Profile {
    /// As [`Self::read`], through the file `PATH.loopfacts`. Fails if no sample has a position.
    pub fn read_once(path: &Path) -> Result<Self, String> {
        let recorded = path
            .metadata()
            .and_then(|it| Ok((it.len(), it.modified()?)));
        let (size, time) = recorded.map_err(|error| format!("cannot read it: {error}"))?;
        let stamp: Stamp = (env!("CARGO_PKG_VERSION").into(), size, time);
        let kept = path.with_added_extension("loopfacts");
        let earlier = postcard::from_bytes::<(Stamp, Self)>(&fs::read(&kept).unwrap_or_default());
        if let Some((_, profile)) = earlier.ok().filter(|(its, _)| *its == stamp) {
            return Ok(profile);
        }
        let profile = Self::read(path)?;
        if let Some(gap) = profile.gaps.first().filter(|_| profile.samples.is_empty()) {
            return Err(format!("no sample can be placed: {gap}"));
        }
        // Without the file, each compilation is only slower.
        save(&(&stamp, &profile), &kept);
        Ok(profile)
    }
}

/// In one step, since other compilations may be reading it.
fn save(contents: &(&Stamp, &Profile), path: &Path) -> Option<()> {
    let folder = std::path::absolute(path).ok()?.with_file_name("");
    let mut file = tempfile::NamedTempFile::new_in(folder).ok()?;
    file.write_all(&postcard::to_stdvec(contents).ok()?).ok()?;
    file.persist(path).ok().map(drop)
}
