//! A checked program: its relations, functors and rules.

use crate::ir::{self, ChoiceDomain, Expr};
use crate::source::Span;
use crate::strata::Strata;
use crate::{Functor, Relation, Rule, Source, Symbols};
use rustc_hash::FxHashMap;
use std::sync::OnceLock;

/// A parsed, type-checked and stratified program.
#[derive(Debug)]
pub struct Program {
    pub(crate) sources: Vec<Source>,
    pub(crate) relations: Vec<Relation>,
    pub(crate) relation_indices: FxHashMap<String, usize>,
    pub(crate) functors: Vec<Functor>,
    /// By relation, those that its rules read.
    pub(crate) reads: Vec<Vec<usize>>,
    /// Empty until it is needed, in a program that was restored from generated code.
    pub(crate) logic: OnceLock<Logic>,
    pub(crate) symbols: Symbols,
    /// A hash of the text, which ties generated code to it.
    pub(crate) fingerprint: u64,
}

#[derive(Debug)]
pub(crate) struct Logic {
    pub rules: Vec<Rule>,
    pub choices: Vec<ChoiceDomain>,
    pub type_names: Vec<String>,
    pub strata: Strata,
}

impl Program {
    pub fn sources(&self) -> &[Source] {
        &self.sources
    }

    pub fn relations(&self) -> &[Relation] {
        &self.relations
    }

    /// The index of the relation with this name.
    pub fn relation(&self, name: &str) -> Option<usize> {
        self.relation_indices.get(name).copied()
    }

    pub fn functors(&self) -> &[Functor] {
        &self.functors
    }

    pub fn rules(&self) -> &[Rule] {
        &self.logic().rules
    }

    pub(crate) fn strata(&self) -> &Strata {
        &self.logic().strata
    }

    pub(crate) fn type_names(&self) -> &[String] {
        &self.logic().type_names
    }

    /// The first use, for one of the `needed` relations, of what only the interpreter can run.
    /// Records are among that, unless the engine `has_records`.
    pub(crate) fn first_extension(
        &self,
        needed: &[bool],
        has_records: bool,
    ) -> Option<(Span, &'static str)> {
        let of_rule = |rule: &Rule| {
            let what = match rule {
                _ if rule.purpose == ir::Purpose::Subsumption => "subsumption",
                _ if ir::has_expr(&rule.body, Expr::is_counter) => "a counter",
                _ if rule.has_records() && !has_records => "a record",
                _ => return None,
            };
            Some((rule.span, what))
        };
        let choice = self.logic().choices.iter().find(|it| needed[it.relation]);
        let mut rules = self.rules().iter().filter(|rule| needed[rule.relation()]);
        (choice.map(|choice| (choice.span, "a choice domain"))).or_else(|| rules.find_map(of_rule))
    }

    /// A fresh symbol table that holds the program's constants. Takes constant time.
    pub fn symbols(&self) -> Symbols {
        self.symbols.clone()
    }

    /// For each relation, whether it is wanted or a wanted relation depends on it.
    pub fn needed_for(&self, wanted: &[usize]) -> Vec<bool> {
        self.derived_for(wanted, &[])
    }

    /// The same, but for the `given` relations and what only they depend on.
    pub(crate) fn derived_for(&self, wanted: &[usize], given: &[usize]) -> Vec<bool> {
        let mut needed = vec![false; self.relations.len()];
        let mut open = wanted.to_vec();
        while let Some(relation) = open.pop() {
            if !given.contains(&relation) && !std::mem::replace(&mut needed[relation], true) {
                open.extend(&self.reads[relation]);
            }
        }
        needed
    }
}
