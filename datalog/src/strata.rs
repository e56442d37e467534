//! Orders relations so that each is complete before it is negated or aggregated.

use crate::error::{Fault, MAX_FAULTS};
use crate::ir::{self, Reading};
use crate::{Relation, Rule};
use petgraph::algo::{astar, kosaraju_scc};
use petgraph::graph::{DiGraph, NodeIndex};

/// Relations that depend on each other.
#[derive(Debug)]
pub(crate) struct Stratum {
    /// In ascending order.
    pub relations: Vec<usize>,
    #[cfg(feature = "dataflow")]
    pub is_recursive: bool,
}

#[derive(Debug)]
pub(crate) struct Strata {
    /// Each after those it depends on.
    pub order: Vec<Stratum>,
    /// By relation, its place in `order`.
    pub stratum_of: Vec<usize>,
    /// By relation, the rules that derive it.
    pub rules_of: Vec<Vec<usize>>,
    /// By relation, the rules that remove its rows.
    pub subsumptions_of: Vec<Vec<usize>>,
}

impl Strata {
    /// Subsumptions are among them.
    pub fn rules_in(&self, stratum: &Stratum) -> impl Iterator<Item = usize> {
        let relations = stratum.relations.iter();
        relations
            .flat_map(|&relation| {
                self.rules_of[relation]
                    .iter()
                    .chain(&self.subsumptions_of[relation])
            })
            .copied()
    }

    pub fn new(relations: &[Relation], rules: &[Rule], faults: &mut Vec<Fault>) -> Self {
        let node = NodeIndex::new;
        let mut reads = DiGraph::new();
        for _ in relations {
            reads.add_node(());
        }
        let mut rules_of = vec![Vec::new(); relations.len()];
        let mut subsumptions_of = rules_of.clone();
        for (index, rule) in rules.iter().enumerate() {
            let lists = if rule.purpose == ir::Purpose::Subsumption {
                &mut subsumptions_of
            } else {
                &mut rules_of
            };
            lists[rule.relation()].push(index);
            ir::visit_atoms(&rule.body, &mut |atom, _, _| {
                reads.add_edge(node(rule.relation()), node(atom.relation), ());
            });
        }
        let mut stratum_of = vec![0; relations.len()];
        let mut order = Vec::new();
        for mut members in kosaraju_scc(&reads) {
            members.sort_unstable();
            members
                .iter()
                .for_each(|member| stratum_of[member.index()] = order.len());
            order.push(Stratum {
                #[cfg(feature = "dataflow")]
                is_recursive: members.len() > 1 || reads.contains_edge(members[0], members[0]),
                relations: members.iter().map(|member| member.index()).collect(),
            });
        }
        for rule in rules {
            let head = rule.relation();
            ir::visit_atoms(&rule.body, &mut |atom, reading, span| {
                let is_fine =
                    reading == Reading::Positive || stratum_of[atom.relation] != stratum_of[head];
                if is_fine || faults.len() >= MAX_FAULTS {
                    return;
                }
                let path = astar(
                    &reads,
                    node(atom.relation),
                    |at| at == node(head),
                    |_| 1,
                    |_| 0,
                );
                let path = path
                    .into_iter()
                    .flat_map(|(_, path)| path)
                    .map(NodeIndex::index);
                let cycle: Vec<&str> = [head]
                    .into_iter()
                    .chain(path)
                    .map(|at| &*relations[at].name)
                    .collect();
                let through = if reading == Reading::Negated {
                    "negation"
                } else {
                    "an aggregate"
                };
                let message = format!(
                    "`{}` depends on itself through {through}: {}",
                    cycle[0],
                    cycle.join(" -> ")
                );
                let help = format!("`{}` must be complete before this rule runs", cycle[1]);
                faults.push(Fault::new(span, message).help(help));
            });
        }
        Self {
            order,
            stratum_of,
            rules_of,
            subsumptions_of,
        }
    }
}
