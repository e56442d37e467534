//! Loads one libLLVM for the life of the process.

use std::ffi::{CStr, c_char, c_uint};
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock};

use crate::ffi::{Functions, symbol};

/// The major versions of LLVM that these wrappers know.
pub const SUPPORTED: RangeInclusive<u32> = 19..=23;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot load {}: {cause}", path.display())]
    Load { path: PathBuf, cause: String },
    #[error("{0}")]
    Parse(String),
    #[error("{0}")]
    Invalid(String),
    #[error("{0}")]
    Passes(String),
}

/// The libLLVM of this process.
pub struct Llvm {
    functions: Functions,
    version: [u32; 3],
    path: PathBuf,
    pub(crate) library: libloading::Library,
}

static LOADED: OnceLock<Llvm> = OnceLock::new();

impl Llvm {
    /// Loads the library at `path`, which is trusted as a program on `PATH` is. A process holds one
    /// libLLVM: asking for the same one again is free, and asking for another is an error.
    pub fn load(path: &Path) -> Result<&'static Self, Error> {
        static LOADING: Mutex<()> = Mutex::new(());
        let _guard = LOADING.lock();
        let failure = |cause| Error::Load {
            path: path.to_owned(),
            cause,
        };
        match LOADED.get() {
            Some(loaded) if loaded.path == path => Ok(loaded),
            Some(loaded) => Err(failure(format!(
                "{} is already loaded",
                loaded.path.display()
            ))),
            None => Self::open(path)
                .map(|llvm| LOADED.get_or_init(|| llvm))
                .map_err(failure),
        }
    }

    fn open(path: &Path) -> Result<Self, String> {
        type GetVersion = unsafe extern "C" fn(*mut c_uint, *mut c_uint, *mut c_uint);
        let (oldest, newest) = (SUPPORTED.start(), SUPPORTED.end());
        // SAFETY: libLLVM's initialisers only register its own options.
        let library = unsafe { libloading::Library::new(path) }.map_err(|e| e.to_string())?;
        let get_version = unsafe { symbol::<GetVersion>(&library, "LLVMGetVersion") }
            .ok_or(format!("it is not libLLVM {oldest} to {newest}"))?;
        let (mut major, mut minor, mut patch) = (0, 0, 0);
        unsafe { get_version(&mut major, &mut minor, &mut patch) };
        if !SUPPORTED.contains(&major) {
            return Err(format!(
                "it is LLVM {major}, and {oldest} to {newest} are supported"
            ));
        }
        // SAFETY: the library is kept beside its functions, in a static.
        let functions = unsafe { Functions::find(&library) }
            .map_err(|name| format!("it has no function {name}"))?;
        let version = [major, minor, patch];
        Ok(Self {
            functions,
            version,
            path: path.to_owned(),
            library,
        })
    }

    /// Major, minor and patch.
    pub fn version(&self) -> [u32; 3] {
        self.version
    }
}

pub(crate) fn loaded() -> &'static Llvm {
    LOADED
        .get()
        .expect("every handle comes from a loaded library")
}

#[inline]
pub(crate) fn api() -> &'static Functions {
    &loaded().functions
}

/// Whether debug records are kept as calls to `llvm.dbg.*` while a module is open.
pub(crate) fn uses_debug_intrinsics() -> bool {
    loaded().version[0] <= 20
}

/// Copies and frees a string that the caller owns, which may be null.
pub(crate) unsafe fn message(text: *mut c_char) -> String {
    if text.is_null() {
        return String::new();
    }
    unsafe {
        let copy = CStr::from_ptr(text).to_string_lossy().into_owned();
        (api().LLVMDisposeMessage)(text);
        copy
    }
}
