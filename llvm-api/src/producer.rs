//! Tells which LLVM wrote a file, without libLLVM: a library too old to read it cannot say.

use crate::bitstream::{Block, Entries, Entry, MAGIC};

const WRAPPER_MAGIC: &[u8] = b"\xDE\xC0\x17\x0B";

/// Whether `bytes` start as bitcode does.
pub fn is_bitcode(bytes: &[u8]) -> bool {
    bytes.starts_with(MAGIC) || bytes.starts_with(WRAPPER_MAGIC)
}

/// The major version of the LLVM that wrote this bitcode, or of the clang that wrote this text.
pub fn producer_major(bytes: &[u8]) -> Option<u32> {
    let version = if is_bitcode(bytes) {
        identification(bytes)?.strip_prefix("LLVM")?.to_owned()
    } else {
        // `llvm.ident` is metadata, which is printed last. Apple numbers its releases differently.
        let mut lines = bytes
            .rsplit(|&byte| byte == b'\n')
            .filter(|line| line.starts_with(b"!"));
        lines.find_map(|line| {
            let (_, ident) = str::from_utf8(line).ok()?.split_once(" = !{!\"")?;
            let (vendor, version) = ident.split_once("clang version ")?;
            (!vendor.contains("Apple")).then(|| version.to_owned())
        })?
    };
    version.split('.').next()?.parse().ok()
}

/// The string in the identification block, which comes first.
fn identification(mut bytes: &[u8]) -> Option<String> {
    const IDENTIFICATION_BLOCK: u64 = 13;

    if bytes.starts_with(WRAPPER_MAGIC) {
        let offset = u32::from_le_bytes(bytes.get(8..12)?.try_into().ok()?);
        bytes = bytes.get(offset as usize..)?;
    }
    let mut file = Entries::of_file(bytes)?;
    let Entry::Block(
        block @ Block {
            id: IDENTIFICATION_BLOCK,
            ..
        },
    ) = file.entry()?
    else {
        return None;
    };
    let Entry::Record(values) = file.inside(&block).entry()? else {
        return None;
    };
    let letters = values.iter().skip(1).map(|&value| u8::try_from(value).ok());
    letters.map(|letter| letter.map(char::from)).collect()
}
