//! The queries that ship with the program.

/// The name and text of each.
pub const NAMED: [(&str, &str); 5] = [
    ("blockers", include_str!("../../queries/blockers.dl")),
    (
        "bounds-checks",
        include_str!("../../queries/bounds-checks.dl"),
    ),
    ("not-scops", include_str!("../../queries/not-scops.dl")),
    (
        "perfect-nests",
        include_str!("../../queries/perfect-nests.dl"),
    ),
    ("restrict", include_str!("../../queries/restrict.dl")),
];
