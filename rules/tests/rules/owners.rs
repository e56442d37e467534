//! Where a relation's rules may stand.

use crate::harness::RULES;

#[test]
fn the_file_that_declares_a_relation_has_all_its_rules() {
    let program = RULES.program();
    let strays = program.rules().iter().filter_map(|rule| {
        let relation = &program.relations()[rule.relation()];
        let is_open = relation.doc.ends_with("Any file may add to it.");
        (!is_open && rule.location.file != relation.location.file)
            .then(|| format!("{}: {}", rule.location, relation.name))
    });
    assert!(program.rules().len() > program.relations().len());
    assert_eq!(Vec::from_iter(strays), [""; 0]);
}
