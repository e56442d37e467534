//! Tells which LLVM wrote a file, without libLLVM: a library too old to read it cannot say.

const MAGIC: &[u8] = b"BC\xC0\xDE";
const WRAPPER_MAGIC: &[u8] = b"\xDE\xC0\x17\x0B";
const CHAR6: &[u8] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";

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
    const ENTER_BLOCK: u64 = 1;
    const DEFINE_ABBREVIATION: u64 = 2;
    const UNABBREVIATED: u64 = 3;
    const IDENTIFICATION_BLOCK: u64 = 13;

    if bytes.starts_with(WRAPPER_MAGIC) {
        let offset = u32::from_le_bytes(bytes.get(8..12)?.try_into().ok()?);
        bytes = bytes.get(offset as usize..)?;
    }
    let mut bits = Bits {
        bytes: bytes.strip_prefix(MAGIC)?,
        at: 0,
    };
    if bits.fixed(2)? != ENTER_BLOCK || bits.variable(8)? != IDENTIFICATION_BLOCK {
        return None;
    }
    let width = bits.variable(4)?.min(32) as usize;
    bits.at = bits.at.next_multiple_of(32) + 32;
    // The one abbreviation is a literal record code and an array of 6-bit characters.
    if bits.fixed(width)? != DEFINE_ABBREVIATION || bits.variable(5)? != 3 {
        return None;
    }
    bits.at += (1 + 8) + (1 + 3) + (1 + 3);
    let abbreviated = bits.fixed(width)? != UNABBREVIATED;
    if !abbreviated {
        bits.variable(6)?;
    }
    (0..bits.variable(6)?)
        .map(|_| match abbreviated {
            true => Some(char::from(CHAR6[bits.fixed(6)? as usize])),
            false => u8::try_from(bits.variable(6)?).ok().map(char::from),
        })
        .collect()
}

struct Bits<'a> {
    bytes: &'a [u8],
    at: usize,
}

impl Bits<'_> {
    fn fixed(&mut self, width: usize) -> Option<u64> {
        (0..width).try_fold(0, |value, bit| {
            let set = self.bytes.get(self.at / 8)? >> (self.at % 8) & 1;
            self.at += 1;
            Some(value | u64::from(set) << bit)
        })
    }

    fn variable(&mut self, width: usize) -> Option<u64> {
        let mut value = 0;
        for shift in (0..32).step_by(width - 1) {
            value |= self.fixed(width - 1)? << shift;
            if self.fixed(1)? == 0 {
                return Some(value);
            }
        }
        None
    }
}
