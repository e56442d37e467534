//! The modules in an `ar`, tar or zip archive, one in memory at a time. Nothing is unpacked to disk.

use loopfacts_engine::input::readable_module;
use loopfacts_engine::paths::is_named_module;
use loopfacts_names::suffix;
use loopfacts_worker::is_bitcode;
use object::read::{ReadCache, archive::ArchiveFile};
use object::{Object, ObjectSection};
use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::path::Path;

/// A compressed member can claim any size.
const LARGEST_MEMBER: u64 = 2 << 30;

#[derive(Clone, Copy)]
pub(super) enum Kind {
    Ar,
    Tar,
    GzippedTar,
    Zip,
}

/// Takes a module's name and bytes.
type Each<'a> = dyn FnMut(String, Vec<u8>) + 'a;

impl Kind {
    pub fn of(path: &Path) -> Option<Self> {
        match &*suffix(path) {
            "a" | "rlib" => Some(Self::Ar),
            "tar" => Some(Self::Tar),
            "tgz" => Some(Self::GzippedTar),
            "gz" if suffix(path.file_stem()?.as_ref()) == "tar" => Some(Self::GzippedTar),
            "zip" => Some(Self::Zip),
            _ => None,
        }
    }

    pub fn read(self, path: &Path, each: &mut Each) -> io::Result<()> {
        let file = File::open(path)?;
        match self {
            Self::Ar => ar(path, file, each),
            Self::Tar => tar(BufReader::new(file), each),
            Self::GzippedTar => tar(flate2::read::MultiGzDecoder::new(file), each),
            Self::Zip => zip(file, each),
        }
    }
}

fn ar(path: &Path, mut file: File, each: &mut Each) -> io::Result<()> {
    let headers = ReadCache::new(File::open(path)?);
    let archive = ArchiveFile::parse(&headers).map_err(io::Error::other)?;
    for entry in archive.members() {
        let entry = entry.map_err(io::Error::other)?;
        let name = String::from_utf8_lossy(entry.name()).into_owned();
        if entry.is_thin() {
            // The archive holds only the names of files, which a walk finds by themselves.
            return Err(io::Error::other(
                "it is a thin archive; index its members instead",
            ));
        }
        let (start, size) = entry.file_range();
        file.seek(SeekFrom::Start(start))?;
        member(name, size, (&file).take(size), each)?;
    }
    Ok(())
}

fn tar(stream: impl Read, each: &mut Each) -> io::Result<()> {
    let mut archive = tar::Archive::new(stream);
    for entry in archive.entries()? {
        let entry = entry?;
        if entry.header().entry_type().is_file() {
            let name = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
            member(name, entry.size(), entry, each)?;
        }
    }
    // The checksum of a compressed stream is at its end.
    io::copy(&mut archive.into_inner(), &mut io::sink()).map(drop)
}

fn zip(file: File, each: &mut Each) -> io::Result<()> {
    let mut archive = zip::ZipArchive::new(BufReader::new(file))?;
    for index in 0..archive.len() {
        let entry = archive.by_index(index)?;
        if entry.is_file() {
            let name = String::from_utf8_lossy(entry.name_raw()).into_owned();
            member(name, entry.size(), entry, each)?;
        }
    }
    Ok(())
}

/// Passes on a member that is a module, or an object file with its bitcode embedded.
fn member(name: String, size: u64, stream: impl Read, each: &mut Each) -> io::Result<()> {
    let (mut stream, mut bytes) = (stream.take(LARGEST_MEMBER), Vec::new());
    stream.by_ref().take(4).read_to_end(&mut bytes)?;
    // macOS packs a file's attributes as `._NAME`.
    let is_hidden = name
        .rsplit('/')
        .next()
        .is_some_and(|last| last.starts_with("._"));
    let is_module = is_bitcode(&bytes) || is_named_module(name.as_ref());
    if is_hidden || !(is_module || suffix(name.as_ref()) == "o") {
        return Ok(());
    }
    if size > LARGEST_MEMBER {
        return Err(io::Error::other(format!("{name} is over 2 GiB")));
    }
    stream.read_to_end(&mut bytes)?;
    if (bytes.len() as u64) < size {
        return Err(io::Error::other(format!("it ends within {name}")));
    }
    let module = if is_module {
        Some(readable_module(bytes))
    } else {
        embedded_bitcode(&bytes)
    };
    module
        .into_iter()
        .for_each(|bytes| each(name.clone(), bytes));
    Ok(())
}

/// What `-fembed-bitcode`, `-ffat-lto-objects` and rustc's `-Cembed-bitcode` leave in an object.
fn embedded_bitcode(object: &[u8]) -> Option<Vec<u8>> {
    let object = object::File::parse(object).ok()?;
    let mut sections = [".llvmbc", ".llvm.lto", "__bitcode"].into_iter();
    let bytes = sections.find_map(|name| object.section_by_name(name)?.data().ok())?;
    is_bitcode(bytes).then(|| bytes.to_vec())
}
