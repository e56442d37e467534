//! What can be wrong with a binary.

use rspirv::spirv::MAGIC_NUMBER;

/// Why a file is not a module that can be read.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("it is not SPIR-V: the magic number is {0:#010x}, not {MAGIC_NUMBER:#010x}")]
    Magic(u32),
    #[error("the SPIR-V module is truncated: {0}")]
    Truncated(&'static str),
    #[error("the SPIR-V instruction at word {word} has opcode {opcode}, which is not supported")]
    UnknownOpcode { word: usize, opcode: u32 },
    #[error("the SPIR-V module is invalid: Op{user} uses the undefined id %{id}")]
    UndefinedId { user: &'static str, id: u32 },
    #[error("the SPIR-V module is invalid: {0}")]
    Invalid(String),
}
