//! The queries that ship with the program.

/// The name and text of each.
pub const NAMED: [(&str, &str); 7] = [
    ("blockers", include_str!("../../queries/blockers.dl")),
    (
        "bounds-checks",
        include_str!("../../queries/bounds-checks.dl"),
    ),
    ("call-graph", include_str!("../../queries/call-graph.dl")),
    ("not-scops", include_str!("../../queries/not-scops.dl")),
    (
        "perfect-nests",
        include_str!("../../queries/perfect-nests.dl"),
    ),
    ("points-to", include_str!("../../queries/points-to.dl")),
    ("restrict", include_str!("../../queries/restrict.dl")),
];

macro_rules! library {
    ($($name:literal),*) => {
        &[$((concat!("loopfacts/", $name), include_str!(concat!("../../queries/loopfacts/", $name)))),*]
    };
}

/// The files that any query can include.
pub(super) const LIBRARY: &[(&str, &str)] = library![
    "globals.dl",
    "pointers.dl",
    "pointers/calls.dl",
    "pointers/escape.dl",
    "pointers/library.dl",
    "pointers/memory.dl",
    "pointers/values.dl"
];
