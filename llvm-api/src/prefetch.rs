//! Maps libLLVM's pages on a second thread, ahead of the loader.
//!
//! Half the time of loading it goes to page faults: in the tables that are relocated, and then in
//! hundreds of initialisers that lie far apart. Mapping a page early changes nothing in it.

use std::ffi::{CStr, c_int, c_void};
use std::fs::File;
use std::ops::Range;
use std::path::Path;
use std::sync::Barrier;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;
use std::time::Duration;

use object::elf::{FileHeader64, PF_W, PT_LOAD, Rela64, SHT_INIT_ARRAY, SHT_RELA};
use object::read::elf::{FileHeader, ProgramHeader, Rela, SectionHeader};
use object::{NativeEndian, ReadCache, ReadRef};

const POLL: Duration = Duration::from_micros(700);
/// The loader may have to wait for one such step.
const STEP: usize = 256 << 10;

/// Runs `load`, which opens the library at `path`.
pub(crate) fn beside<T>(path: &Path, load: impl FnOnce() -> T) -> T {
    let (started, is_loaded) = (Barrier::new(2), AtomicBool::new(false));
    thread::scope(|scope| {
        let helper = thread::Builder::new().spawn_scoped(scope, || {
            started.wait();
            map_ahead(path, &is_loaded)
        });
        // A starting thread needs the loader's lock.
        if helper.is_ok() {
            started.wait();
        }
        let library = load();
        is_loaded.store(true, Relaxed);
        library
    })
}

fn map_ahead(path: &Path, is_loaded: &AtomicBool) -> Option<()> {
    let pages = Pages::of(path)?;
    // `madvise` would hold up the loader while it maps the libraries that libLLVM needs.
    let mut before = None;
    let base = std::iter::repeat_with(|| thread::sleep(POLL))
        .take_while(|()| !is_loaded.load(Relaxed))
        .filter_map(|()| Mapped::find(path))
        .find(|now| before.replace(now.libraries) == Some(now.libraries))?
        .base;
    let written = pages.written.into_iter().flat_map(|range| {
        (range.clone().step_by(STEP)).map(move |start| start..range.end.min(start + STEP))
    });
    let initialisers = pages.initialisers.into_iter().map(|start| start..start + 1);
    let steps = (written.map(|range| (range, libc::MADV_POPULATE_WRITE)))
        .chain(initialisers.map(|range| (range, libc::MADV_POPULATE_READ)));
    let page = unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as usize;
    for (range, advice) in steps.take_while(|_| !is_loaded.load(Relaxed)) {
        let start = range.start / page * page;
        // SAFETY: this advice changes no contents, and fails where nothing suitable is mapped.
        unsafe { libc::madvise((base + start) as *mut c_void, range.end - start, advice) };
    }
    Some(())
}

/// Offsets from the library's base address.
struct Pages {
    written: Vec<Range<usize>>,
    initialisers: Vec<usize>,
}

impl Pages {
    fn of(path: &Path) -> Option<Self> {
        let (file, order) = (&ReadCache::new(File::open(path).ok()?), NativeEndian);
        let header = FileHeader64::<NativeEndian>::parse(file).ok()?;
        let span = |start: u64, size| start as usize..start.saturating_add(size) as usize;
        let written = (header.program_headers(order, file).ok()?.iter())
            .filter(|each| each.p_type(order) == PT_LOAD && each.p_flags(order).contains(PF_W))
            .map(|each| span(each.p_vaddr(order), each.p_memsz(order)));
        let sections = header.section_headers(order, file).ok()?;
        let section = |kind| sections.iter().find(|each| each.sh_type(order) == kind);
        let (array, relocations) = (section(SHT_INIT_ARRAY)?, section(SHT_RELA)?);
        let slots = span(array.sh_addr(order), array.sh_size(order));
        // Linkers sort relocations by address, and put the array ahead of the large tables.
        let first: &[Rela64<NativeEndian>] =
            (file.read_slice_at(relocations.sh_offset(order), slots.len() / 8)).ok()?;
        let initialisers = (first.iter())
            .filter(|each| slots.contains(&(each.r_offset(order) as usize)))
            .map(|each| each.r_addend(order) as usize);
        Some(Self {
            written: written.collect(),
            initialisers: initialisers.collect(),
        })
    }
}

struct Mapped {
    base: usize,
    /// How many the process has mapped so far.
    libraries: u64,
}

impl Mapped {
    fn find(path: &Path) -> Option<Self> {
        type Search<'a> = (&'a [u8], Option<Mapped>);
        unsafe extern "C" fn visit(
            info: *mut libc::dl_phdr_info,
            _: usize,
            to: *mut c_void,
        ) -> c_int {
            // SAFETY: the loader describes a library, and `to` is the `Search` below.
            let (info, (name, found)) = unsafe { (&*info, &mut *to.cast::<Search>()) };
            if unsafe { CStr::from_ptr(info.dlpi_name) }.to_bytes() == *name {
                let (base, libraries) = (info.dlpi_addr as usize, info.dlpi_adds);
                *found = Some(Mapped { base, libraries });
            }
            found.is_some().into()
        }
        let mut search: Search = (path.as_os_str().as_encoded_bytes(), None);
        unsafe { libc::dl_iterate_phdr(Some(visit), (&raw mut search).cast()) };
        search.1
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_initialisers_of_the_installed_library_are_found() {
        let library = crate::libraries().next().expect("a libLLVM is installed");
        let pages = Pages::of(&library.path).unwrap();
        assert!(pages.initialisers.len() > 100);
        let is_data = |at| pages.written.iter().any(|range| range.contains(at));
        assert!(!pages.written.is_empty() && !pages.initialisers.iter().any(is_data));
        assert!(Mapped::find(Path::new("/no/such/libLLVM.so")).is_none());
        crate::Llvm::load(&library.path).unwrap();
        assert!(Mapped::find(&library.path).is_some());
    }
}
