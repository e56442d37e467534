//! What parent and child say to each other: frames of a length and then that many bytes.

use std::ffi::OsString;
use std::io::{self, Read, Write};

use loopfacts_facts::plan::Plan;
use loopfacts_facts::{FunctionFacts, Size};
use loopfacts_rewriters::llvm::{Observation, Optimiser};
use serde::{Deserialize, Serialize};

/// What the parser calls every file. It shows in messages, and as the id of a written module.
pub(crate) const INPUT_NAME: &str = "input";

/// Major, minor and patch.
pub type Version = [u32; 3];

/// How to open a module.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Options {
    /// Skip normalisation.
    pub as_is: bool,
    /// Leave out functions that have no cycle.
    pub cycles_only: bool,
    /// After the functions, send the facts of the module's globals.
    pub with_globals: bool,
    /// A function past these is not normalised.
    pub limits: Option<Size>,
    /// Use a libLLVM whose output the input's compiler can read, rather than the preferred one.
    pub for_rewrite: bool,
    /// Free the module while there is nothing to do, rather than when the next one comes.
    pub frees_when_idle: bool,
}

/// What is known of a module besides the facts.
#[derive(Serialize, Deserialize)]
pub(crate) struct Summary {
    pub target: String,
    pub warnings: Vec<String>,
    pub defined: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Request {
    Load(OsString),
    /// A frame with the file's bytes follows.
    Open {
        options: Options,
        memory: u64,
    },
    Rewrite {
        plans: Vec<Plan>,
        as_text: bool,
        instrument: bool,
    },
    Observe {
        plans: Vec<Plan>,
        loops: usize,
        optimiser: Optimiser,
    },
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Reply {
    Loaded(Version),
    Function(Box<FunctionFacts>),
    Opened(Summary),
    /// A frame with the output's bytes follows.
    Rewritten {
        warnings: Vec<String>,
    },
    Observed(Vec<Observation>),
    Failed(Failure, String),
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) enum Failure {
    Load,
    Parse,
    Invalid,
    Rewrite,
}

pub fn write_frame(to: &mut impl Write, bytes: &[u8]) -> io::Result<()> {
    to.write_all(&(bytes.len() as u64).to_le_bytes())?;
    to.write_all(bytes)
}

pub fn encode(message: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(message).expect("messages hold only plain data")
}

pub fn read_frame(from: &mut impl Read) -> io::Result<Vec<u8>> {
    /// A length from a damaged worker is not trusted with more than this in advance.
    const MOST_RESERVED: u64 = 1 << 26;
    let mut length = [0; 8];
    from.read_exact(&mut length)?;
    let length = u64::from_le_bytes(length);
    let mut bytes = Vec::with_capacity(length.min(MOST_RESERVED) as usize);
    if from.take(length).read_to_end(&mut bytes)? as u64 == length {
        Ok(bytes)
    } else {
        Err(io::ErrorKind::UnexpectedEof.into())
    }
}
