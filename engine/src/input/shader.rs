//! Compiles GLSL, and mends the text that glslang copies into SPIR-V.

use super::compile::run;
use super::without_mark;
use loopfacts_names::{Language, suffix};
use std::ffi::OsString;
use std::fs;
use std::path::Path;

const MAGIC: [u8; 4] = 0x0723_0203_u32.to_le_bytes();
const WORD: usize = 4;
const HEADER: usize = 5 * WORD;
const OP_SOURCE_CONTINUED: u16 = 2;
const OP_SOURCE: u16 = 3;
const OP_STRING: u16 = 7;
const OP_MODULE_PROCESSED: u16 = 330;

pub(super) fn compile(path: &Path, given: &[OsString], scratch: &Path) -> Result<Vec<u8>, String> {
    let stage = match suffix(path) {
        outer if outer == "glsl" => suffix(&path.with_extension("")),
        stage => stage,
    };
    let own = ["-V", "-g", "--quiet", "-S", &stage].map(OsString::from);
    let mut flags = [&own, given].concat();
    let text = fs::read(path).map_err(|error| format!("cannot read it: {error}"))?;
    if encoding_rs::Encoding::for_bom(&text).is_none() {
        return run(Language::Glsl, path, &flags, None, scratch).map(with_unicode_text);
    }
    // glslang finds no `#version` after a byte-order mark, so it gets a copy.
    let copy = scratch.join("unmarked");
    fs::write(&copy, without_mark(text)).map_err(|error| format!("cannot copy it: {error}"))?;
    let folder = Path::new(".").join(path).with_file_name("");
    flags.push(OsString::from_iter(["-I".as_ref(), folder.as_os_str()]));
    let (alias, name) = (copy.to_string_lossy(), path.to_string_lossy());
    let module = run(Language::Glsl, &copy, &flags, None, scratch);
    let module = module.map_err(|complaint| complaint.replace(&*alias, &name))?;
    Ok(with_text(module, |text| text.replace(&*alias, &name)))
}

/// SPIR-V text is UTF-8, but glslang copies comments and paths in as they are. Any other file
/// stays as it is.
pub(super) fn with_unicode_text(module: Vec<u8>) -> Vec<u8> {
    with_text(module, |text| text)
}

/// Passes each debug text through `change`, with `?` for each byte that is not UTF-8.
fn with_text(module: Vec<u8>, change: impl Fn(String) -> String) -> Vec<u8> {
    let parts = module.split_at_checked(HEADER);
    let Some((header, mut rest)) = parts.filter(|_| module.starts_with(&MAGIC)) else {
        return module;
    };
    let mut mended = header.to_vec();
    while let [a, b, c, d, ..] = *rest {
        let (opcode, words) = (u16::from_le_bytes([a, b]), u16::from_le_bytes([c, d]));
        // The reader will say what is wrong with it.
        let split = rest.split_at_checked(WORD * usize::from(words));
        let Some((instruction, after)) = split.filter(|_| words > 0) else {
            break;
        };
        let changed = with_changed_text(opcode, instruction, &change);
        mended.extend(changed.as_deref().unwrap_or(instruction));
        rest = after;
    }
    mended.extend(rest);
    mended
}

/// `None` if it has no text, or the same as before.
fn with_changed_text(
    opcode: u16,
    old: &[u8],
    change: impl Fn(String) -> String,
) -> Option<Vec<u8>> {
    let words_before = match opcode {
        OP_SOURCE_CONTINUED | OP_MODULE_PROCESSED => 1,
        OP_STRING => 2,
        OP_SOURCE => 4,
        _ => return None,
    };
    let (start, padded) = old.split_at_checked(WORD * words_before)?;
    let bytes = &padded[..memchr::memchr(0, padded)?];
    let chunks = bytes.utf8_chunks();
    let readable = chunks.map(|it| it.valid().to_owned() + &"?".repeat(it.invalid().len()));
    let text = Some(change(readable.collect())).filter(|text| text.as_bytes() != bytes)?;
    let mut new = [start, text.as_bytes()].concat();
    new.resize((new.len() + 1).next_multiple_of(WORD), 0);
    let words = u16::try_from(new.len() / WORD).ok()?;
    new[2..WORD].copy_from_slice(&words.to_le_bytes());
    Some(new)
}
