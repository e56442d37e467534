//! The names that a store gives its files. Whatever else is in its folders is the user's.

use super::commit::{CONSTANTS, NEXT};
use super::{STAGING, key, locks, log, manifest, tidy};
use std::path::Path;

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
pub(super) fn is_log_entry(path: &Path) -> bool {
    let number = path.to_str().and_then(|name| name.strip_suffix(".jsonl"));
    number.is_some_and(|number| number.len() == 8 && is_number(number))
}

/// For a path within the staging folder.
pub(super) fn is_staged(path: &Path) -> bool {
    match steps(path)[..] {
        [name] => name == NEXT || is_part(name),
        [part, table] => is_part(part) && is_number(table),
        _ => false,
    }
}

/// For a path within a table's folder.
pub(super) fn is_table_file(path: &Path) -> bool {
    let name = steps(path).pop().unwrap_or_default();
    (name.strip_suffix(".parquet")).is_some_and(|stem| is_part(stem) || stem == tidy::FILES)
}

/// Whether some store needs the file at this real path.
pub(crate) fn is_part_of_store(path: &Path) -> bool {
    let is_store = |root: &&Path| root.join(manifest::NAME).exists() && root.join(STAGING).exists();
    let root = path.ancestors().skip(1).take(3).find(is_store);
    let inside = root.and_then(|root| path.strip_prefix(root).ok());
    inside.is_some_and(|inside| match steps(inside)[..] {
        [manifest::NAME | key::NAME] | [locks::FOLDER, _] => true,
        [log::FOLDER, name] => is_log_entry(name.as_ref()),
        _ => is_table_file(inside),
    })
}
