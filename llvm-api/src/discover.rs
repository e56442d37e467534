//! Finds the installed copies of libLLVM without loading any.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;
use std::{env, fmt, fs};

use crate::SUPPORTED;

/// The environment variable that names a libLLVM, or the folder or prefix that holds one.
pub const SETTING: &str = "LOOPFACTS_LLVM";

/// rustc ships a linker script under a library's name.
const LARGEST_STUB: u64 = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    Setting,
    System,
    Rustc,
}

impl Origin {
    /// The candidates in this place: the [`packaged_library`], and then from newest to oldest.
    pub fn libraries(self) -> &'static [Library] {
        static PLACES: [LazyLock<Vec<Library>>; 3] = [
            LazyLock::new(from_setting),
            LazyLock::new(from_system),
            LazyLock::new(from_rustc),
        ];
        &PLACES[self as usize]
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Setting => SETTING,
            Self::System => "system",
            Self::Rustc => "rustc",
        })
    }
}

/// A file that looks like libLLVM.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Library {
    pub path: PathBuf,
    /// The major version, where the path tells it.
    pub major: Option<u32>,
    pub origin: Origin,
}

impl Library {
    /// False only if the path shows a version outside [`SUPPORTED`].
    pub fn is_supported(&self) -> bool {
        self.major.is_none_or(|major| SUPPORTED.contains(&major))
    }
}

/// Every candidate, supported or not, in order of preference: the setting, then the system's,
/// then rustc's. A place is searched only when the iterator gets to it, and once
/// per process, so `rustc` is not run when an earlier library will do.
pub fn libraries() -> impl Iterator<Item = &'static Library> + Clone {
    [Origin::Setting, Origin::System, Origin::Rustc]
        .into_iter()
        .flat_map(Origin::libraries)
}

/// The first of the system's libraries, if it is where Debian puts it. This reads no folder, which
/// would take milliseconds.
pub fn packaged_library() -> &'static [Library] {
    static NEWEST: LazyLock<Option<Library>> = LazyLock::new(|| {
        SUPPORTED.rev().find_map(|major| {
            let path = Path::new(&multiarch()).join(format!("libLLVM.so.{major}.1"));
            let path = fs::canonicalize(path).ok()?;
            let (major, origin) = (Some(major), Origin::System);
            Some(Library {
                path,
                major,
                origin,
            })
        })
    });
    NEWEST.as_slice()
}

fn multiarch() -> String {
    format!("/usr/lib/{}-linux-gnu", env::consts::ARCH)
}

fn from_setting() -> Vec<Library> {
    let Some(path) = env::var_os(SETTING).filter(|path| !path.is_empty()) else {
        return Vec::new();
    };
    let path = PathBuf::from(path);
    let mut found = in_folders([path.clone(), path.join("lib")], Origin::Setting);
    if found.is_empty() {
        // Even if it does not exist: loading it then fails with a message that names it.
        let path = fs::canonicalize(&path).unwrap_or(path);
        found.push(Library {
            major: major_in(&path),
            path,
            origin: Origin::Setting,
        });
    }
    found
}

fn from_system() -> Vec<Library> {
    let mut folders: Vec<PathBuf> = [&multiarch(), "/usr/lib64", "/usr/lib", "/usr/local/lib"]
        .map(PathBuf::from)
        .into();
    let parents = [
        "/usr/lib",
        "/usr/lib64",
        "/usr/local",
        "/usr/local/opt",
        "/opt/homebrew/opt",
    ];
    for parent in parents {
        for prefix in entries(Path::new(parent), "llvm") {
            folders.extend([prefix.join("lib"), prefix.join("lib64")]);
        }
    }
    folders.extend(entries(Path::new("/usr/lib/llvm"), "").map(|prefix| prefix.join("lib64")));
    let mut found = in_folders(folders, Origin::System);
    found.sort_by_key(|library| !packaged_library().contains(library));
    found
}

fn from_rustc() -> Vec<Library> {
    let output = Command::new(env::var_os("RUSTC").unwrap_or("rustc".into()))
        .args(["--print", "sysroot"])
        .stdin(Stdio::null())
        .output();
    match output {
        Ok(output) if output.status.success() => {
            let sysroot = String::from_utf8_lossy(&output.stdout);
            in_folders([Path::new(sysroot.trim_end()).join("lib")], Origin::Rustc)
        }
        _ => Vec::new(),
    }
}

fn entries(folder: &Path, prefix: &'static str) -> impl Iterator<Item = PathBuf> + use<> {
    (fs::read_dir(folder).into_iter().flatten().flatten())
        .filter(move |entry| {
            entry
                .file_name()
                .as_encoded_bytes()
                .starts_with(prefix.as_bytes())
        })
        .map(|entry| entry.path())
}

fn in_folders(folders: impl IntoIterator<Item = PathBuf>, origin: Origin) -> Vec<Library> {
    let mut found: Vec<Library> = (folders.into_iter())
        .flat_map(|folder| entries(&folder, "libLLVM"))
        .filter(|path| {
            path.file_name()
                .and_then(|name| name.to_str())
                .is_some_and(is_libllvm)
        })
        .filter_map(|path| fs::canonicalize(path).ok())
        .filter(|path| fs::metadata(path).is_ok_and(|m| m.is_file() && m.len() > LARGEST_STUB))
        .map(|path| Library {
            major: major_in(&path),
            path,
            origin,
        })
        .collect();
    found.sort_by(|a, b| (Reverse(a.major), &a.path).cmp(&(Reverse(b.major), &b.path)));
    found.dedup();
    found
}

/// Not a component such as `libLLVMCore.so` or `libLLVM-C.dylib`.
fn is_libllvm(name: &str) -> bool {
    let rest = name.trim_start_matches("libLLVM");
    let versioned = rest
        .strip_prefix('-')
        .is_some_and(|r| r.starts_with(char::is_numeric));
    (versioned || rest.starts_with('.')) && (rest.contains(".so") || rest.ends_with(".dylib"))
}

/// The first number in the file's name, or else in a prefix such as `llvm@22` or `llvm/22.1.0`.
fn major_in(path: &Path) -> Option<u32> {
    let first_number = |text: &str| {
        text.split(|c: char| !c.is_ascii_digit())
            .find(|run| !run.is_empty())?
            .parse()
            .ok()
    };
    first_number(path.file_name()?.to_str()?).or_else(|| {
        let (_, after) = path.parent()?.to_str()?.rsplit_once("llvm")?;
        let version = after.trim_start_matches(['-', '@', '/']);
        first_number(version).filter(|_| version.starts_with(char::is_numeric))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_come_from_paths() {
        for (path, major) in [
            ("/usr/lib/libLLVM.so.22.1", Some(22)),
            ("/usr/lib/libLLVM-14.so.1", Some(14)),
            ("/r/lib/libLLVM.so.22.1-rust-1.95.0-stable", Some(22)),
            (
                "/opt/homebrew/Cellar/llvm/21.1.0/lib/libLLVM.dylib",
                Some(21),
            ),
            ("/opt/llvm/lib64/libLLVM.so", None),
        ] {
            assert_eq!(major_in(Path::new(path)), major, "{path}");
        }
    }

    #[test]
    fn a_folder_gives_whole_libraries_newest_first() {
        let folder = tempfile::tempdir().unwrap();
        for name in [
            "libLLVM.so.19.1",
            "libLLVM.so.22.1",
            "libLLVMCore.so.22",
            "libLLVM-C.dylib",
        ] {
            fs::write(folder.path().join(name), [0; 5000]).unwrap();
        }
        fs::write(
            folder.path().join("libLLVM-23-rust.so"),
            "INPUT(libLLVM.so.23)",
        )
        .unwrap();
        let twice = [folder.path().to_owned(), folder.path().join(".")];
        let majors: Vec<_> = in_folders(twice, Origin::System)
            .iter()
            .map(|l| l.major)
            .collect();
        assert_eq!(majors, [Some(22), Some(19)]);
    }
}
