//! The names that a store gives its files. Whatever else is in its folders is the user's.

use std::path::Path;

pub const MANIFEST: &str = "manifest.json";
pub const KEY: &str = "cluster.key";
pub const LOCKS: &str = "locks";
pub const LOG: &str = "log";
pub const STAGING: &str = "staging";
/// The table of input files. It is one file, made from the log.
pub const FILES: &str = "files";
/// The part with the rows that belong to no module. It has a file in every table, so that a glob
/// always finds one.
pub const CONSTANTS: &str = "constants";
/// In the staging folder, a file that is about to replace another.
pub const NEXT: &str = "next";

fn is_part(name: &str) -> bool {
    name == CONSTANTS || name.len() == 16 && name.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn is_number(name: &str) -> bool {
    name.parse::<u64>().is_ok()
}

fn steps(path: &Path) -> Vec<&str> {
    Vec::from_iter(path.iter().map(|step| step.to_str().unwrap_or_default()))
}

/// For a path within the log's folder.
pub fn is_log_entry(path: &Path) -> bool {
    let number = path.to_str().and_then(|name| name.strip_suffix(".jsonl"));
    number.is_some_and(|number| number.len() == 8 && is_number(number))
}

/// For a path within the staging folder.
pub fn is_staged(path: &Path) -> bool {
    match steps(path)[..] {
        [name] => name == NEXT || is_part(name),
        [part, table] => is_part(part) && is_number(table),
        _ => false,
    }
}

/// For a path within a table's folder.
pub fn is_table_file(path: &Path) -> bool {
    let name = steps(path).pop().unwrap_or_default();
    (name.strip_suffix(".parquet")).is_some_and(|stem| is_part(stem) || stem == FILES)
}

/// Whether some store needs the file at this real path.
pub(crate) fn is_part_of_store(path: &Path) -> bool {
    let is_store = |root: &&Path| root.join(MANIFEST).exists() && root.join(STAGING).exists();
    let root = path.ancestors().skip(1).take(3).find(is_store);
    let inside = root.and_then(|root| path.strip_prefix(root).ok());
    inside.is_some_and(|inside| match steps(inside)[..] {
        [MANIFEST | KEY] | [LOCKS, _] => true,
        [LOG, name] => is_log_entry(name.as_ref()),
        _ => is_table_file(inside),
    })
}
