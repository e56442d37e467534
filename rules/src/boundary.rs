//! Holds edited rules to the declarations that Rust relies on.

use loopfacts_datalog::Program;

include!(concat!(env!("OUT_DIR"), "/boundary.rs"));

/// How `program` differs from the boundary, a line for each relation. A program that has nothing of
/// the boundary gives no verdicts and no plans, and can still be queried.
pub(crate) fn misfits(program: &Program) -> Vec<String> {
    let declared = |name: &str| program.relation(name).map(|at| &program.relations()[at]);
    let mut misfits = Vec::new();
    for &(name, expected) in BASE.iter().chain(BOUNDARY) {
        let Some(relation) = declared(name) else {
            continue;
        };
        let columns = relation.columns.iter();
        let found =
            Vec::from_iter(columns.map(|each| format!("{}: {}", each.name, each.type_name)));
        if found.join(", ") != expected {
            let place = &relation.location;
            misfits.push(format!(
                "{place}: `{name}` must be declared as `{name}({expected})`"
            ));
        }
    }
    if BOUNDARY.iter().any(|(name, _)| declared(name).is_some()) {
        let missing = BOUNDARY.iter().filter(|(name, _)| declared(name).is_none());
        misfits.extend(
            missing.map(|(name, expected)| format!("`{name}({expected})` is not declared")),
        );
    }
    misfits
}
