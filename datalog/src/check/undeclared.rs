//! What a query may leave unsaid: the declarations of the relations that it defines.

use super::components::Expansion;
use super::declarations::Declarations;
use super::{branches, resolve};
use crate::Symbols;
use crate::error::Fault;
use crate::source::{Source, Span};
use crate::syntax::ast::Item;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;

/// Drops the relations of the first source that a later one declares or defines.
pub(super) fn shadow(sources: &[Source], items: &mut Vec<Item>) {
    let names = |item: &Item| match item {
        Item::Relation { name, .. } => vec![*name],
        Item::Rule(rule) => rule.heads.iter().map(|head| head.name).collect(),
        _ => Vec::new(),
    };
    let own: FxHashSet<&str> = (items.iter().flat_map(names))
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
pub(super) fn infer<'a>(
    declarations: &mut Declarations<'a>,
    expansion: &'a Expansion,
) -> Vec<Fault> {
    let undeclared: Vec<(usize, Span)> = declarations.undeclared.clone();
    let is_undeclared: FxHashSet<usize> =
        undeclared.iter().map(|&(relation, _)| relation).collect();
    let rules = expansion.items().filter_map(|(place, item)| match item {
        Item::Rule(rule) => Some((place, item, rule)),
        _ => None,
    });
    let rules: Vec<_> = rules.collect();
    // By the last part of a relation's name. Any word of a rule may name one that it reads.
    let mut readers: FxHashMap<&str, Vec<usize>> = FxHashMap::default();
    for (number, (_, _, rule)) in rules.iter().enumerate() {
        let is_gap = |c: char| !c.is_ascii_alphanumeric() && c != '_' && c != '?';
        for word in rule.span.text(declarations.sources).split(is_gap) {
            readers.entry(word).or_default().push(number);
        }
    }
    let mut pending: BTreeSet<usize> = (0..rules.len()).collect();
    while let Some((place, item, rule)) = pending.pop_first().map(|number| rules[number]) {
        let branches = branches::of(&rule.body, rule.span).unwrap_or_default();
        declarations.place = place;
        for head in place.heads(item).filter(|_| rule.dominant.is_none()) {
            let Some(relation) = declarations.find_relation(head.name) else {
                continue;
            };
            for branch in branches
                .iter()
                .filter(|_| is_undeclared.contains(&relation))
            {
                let found =
                    resolve::head_types(declarations, &mut Symbols::default(), head, branch);
                if found.is_some_and(|found| declarations.widen(relation, &found)) {
                    let word = declarations.relations[relation].name.rsplit('.').next();
                    pending.extend(
                        word.and_then(|word| readers.get(word))
                            .into_iter()
                            .flatten(),
                    );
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
