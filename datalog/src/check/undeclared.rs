//! What a query may leave unsaid: the declarations of the relations that it defines.

use super::declarations::{Declarations, heads};
use super::{branches, resolve};
use crate::Symbols;
use crate::error::Fault;
use crate::source::{Source, Span};
use crate::syntax::ast::Item;
use rustc_hash::FxHashSet;
use std::collections::BTreeSet;

/// Drops the relations of the first source that a later one declares or defines.
pub(super) fn shadow(sources: &[Source], items: &mut Vec<Item>) {
    let declared = items.iter().filter_map(|item| match item {
        Item::Relation { name, .. } => Some(*name),
        _ => None,
    });
    let own: FxHashSet<&str> = (declared.chain(heads(items).map(|head| head.name)))
        .filter(|name| name.file > 0)
        .map(|name| name.text(sources))
        .collect();
    items.retain(|item| match item {
        Item::Relation { name, .. } | Item::Directive(_, name, _) => {
            name.file > 0 || !own.contains(name.text(sources))
        }
        _ => true,
    });
}

/// Widens each undeclared column until it admits what every rule puts there. Returns a fault for
/// each relation that no rule gives types.
pub(super) fn infer(declarations: &mut Declarations, items: &[Item]) -> Vec<Fault> {
    let undeclared: Vec<(usize, Span)> = declarations.undeclared.clone();
    let is_undeclared: FxHashSet<usize> =
        undeclared.iter().map(|&(relation, _)| relation).collect();
    let rules = items.iter().filter_map(|item| match item {
        Item::Rule(rule) => Some(rule),
        _ => None,
    });
    let rules: Vec<_> = rules.collect();
    let mut readers = vec![Vec::new(); declarations.relations.len()];
    for (number, rule) in rules.iter().enumerate() {
        // Any word of a rule may name a relation that it reads.
        let is_gap = |c: char| !c.is_ascii_alphanumeric() && c != '_' && c != '?';
        for word in rule.span.text(declarations.sources).split(is_gap) {
            if let Some(&relation) = declarations.relation_indices.get(word) {
                readers[relation].push(number);
            }
        }
    }
    let mut pending: BTreeSet<usize> = (0..rules.len()).collect();
    while let Some(rule) = pending.pop_first().map(|number| rules[number]) {
        let branches = branches::of(&rule.body, rule.span).unwrap_or_default();
        for head in &rule.heads {
            let relation = declarations.relation_indices[head.name.text(declarations.sources)];
            for branch in branches
                .iter()
                .filter(|_| is_undeclared.contains(&relation))
            {
                let found =
                    resolve::head_types(declarations, &mut Symbols::default(), head, branch);
                if found.is_some_and(|found| declarations.widen(relation, &found)) {
                    pending.extend(&readers[relation]);
                }
            }
        }
    }
    let untyped = (undeclared.into_iter())
        .filter(|&(relation, _)| declarations.column_types[relation].contains(&None));
    let fault = |(_, name): (usize, Span)| {
        let text = name.text(declarations.sources);
        Fault::new(name, format!("the types of `{text}` cannot be inferred")).help(
            "it needs a rule that does not depend on it, or a `.decl`; \
             a head hides the built-in relation of the same name",
        )
    };
    untyped.map(fault).collect()
}
