//! Turns proofs into a list of steps whose cells are names.

use crate::model::Location;
use loopfacts_datalog::proof::{
    Binding, Condition, Failure, Pattern, Premise, Proof, Prover, Row, RuleUse,
};
use loopfacts_datalog::{Cell, Kind, Program};
use loopfacts_facts::Relation;
use loopfacts_facts::expr::{Names, Set};
use loopfacts_names::Namer;
use loopfacts_rules::Arithmetic;
use rustc_hash::FxHashMap;
use serde::Serialize;

/// How many missing premises deep a refusal is followed.
const MISSING_DEPTH: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum StepKind {
    /// A row that a rule derives.
    Derived,
    /// A row from the extractor.
    Fact,
    /// A negated atom that no row matches.
    Absent,
    /// A comparison or computation that holds.
    Constraint,
    Aggregate,
    /// An atom that no rule derives.
    Missing,
    /// The premise at which a rule stops.
    Failed,
}

#[derive(Serialize)]
pub(super) struct Step {
    pub kind: StepKind,
    pub text: String,
    /// Of the first instruction that the row names.
    pub location: Option<Location>,
    pub rule: Option<Rule>,
    /// Indexes of other steps.
    pub premises: Vec<usize>,
}

#[derive(Serialize)]
pub(super) struct Rule {
    pub file: String,
    pub line: usize,
    /// The rule's own, or else that of the relation it derives.
    pub comment: String,
}

/// The table behind cells of `Expr` and its like, unless they are symbols, and how to print an `Expr`.
type Expressions<'a> = (Option<&'a Arithmetic>, &'a dyn Fn(Cell) -> String);

pub(super) struct Steps<'a, 'p> {
    prover: &'a mut Prover<'p>,
    pub program: &'a Program,
    /// By the key of each function.
    namers: &'a [Namer<'a>],
    expressions: Expressions<'a>,
    pub list: Vec<Step>,
    known: FxHashMap<Row, usize>,
}

impl<'a, 'p> Steps<'a, 'p> {
    pub fn new(
        prover: &'a mut Prover<'p>,
        program: &'a Program,
        namers: &'a [Namer<'a>],
        expressions: Expressions<'a>,
    ) -> Self {
        Self {
            prover,
            program,
            namers,
            expressions,
            list: Vec::new(),
            known: FxHashMap::default(),
        }
    }

    /// The derivation of each row that fits.
    pub fn why(&mut self, pattern: &Pattern) -> Vec<usize> {
        let proof = self.prover.why(pattern);
        self.roots(&proof)
    }

    /// Where each rule that could derive such a row stops.
    pub fn why_not(&mut self, pattern: &Pattern) -> usize {
        self.missing(pattern, MISSING_DEPTH)
    }

    fn missing(&mut self, pattern: &Pattern, depth: usize) -> usize {
        let refutations = if depth == 0 {
            Vec::new()
        } else {
            self.prover.why_not(pattern)
        };
        let failures = refutations.into_iter().map(|refutation| {
            let premises = match &refutation.failure {
                Failure::Missing(atom) => vec![self.missing(atom, depth - 1)],
                Failure::Present(proof) => self.roots(proof),
                Failure::Constraint => Vec::new(),
            };
            let step = self.push(StepKind::Failed, self.condition(&refutation.at), premises);
            self.list[step].rule = Some(self.rule(&refutation.rule, pattern.relation));
            step
        });
        let failures = failures.collect();
        self.push(StepKind::Missing, self.atom(pattern), failures)
    }

    fn roots(&mut self, proof: &Proof) -> Vec<usize> {
        proof
            .roots
            .iter()
            .map(|&root| self.row(proof, root))
            .collect()
    }

    fn push(&mut self, kind: StepKind, text: String, premises: Vec<usize>) -> usize {
        self.list.push(Step {
            kind,
            text,
            location: None,
            rule: None,
            premises,
        });
        self.list.len() - 1
    }

    fn row(&mut self, proof: &Proof, node: usize) -> usize {
        let derivation = &proof.nodes[node];
        let row = &derivation.row;
        if let Some(&step) = self.known.get(row) {
            return step;
        }
        let mut premises: Vec<usize> = Vec::new();
        for premise in derivation
            .premises
            .iter()
            .filter(|each| !is_restatement(each, &derivation.premises))
        {
            let step = self.premise(proof, premise);
            if !premises.contains(&step) {
                premises.push(step);
            }
        }
        let kind = if derivation.rule.is_some() {
            StepKind::Derived
        } else {
            StepKind::Fact
        };
        let step = self.push(kind, self.atom(&row.clone().into()), premises);
        let columns = &self.program.relations()[row.relation].columns;
        let things = (columns.iter().zip(&row.cells))
            .filter(|(column, _)| matches!(&*column.type_name, "Value" | "Thing"));
        let mut named = things.filter_map(|(_, &id)| Some((self.names(id)?, id)));
        let instruction = named.find(|(names, id)| names.index.has(Relation::Instruction, *id));
        self.list[step].location = instruction.and_then(|(names, id)| names.location(id));
        self.list[step].rule = derivation
            .rule
            .as_ref()
            .map(|rule| self.rule(rule, row.relation));
        self.known.insert(row.clone(), step);
        step
    }

    fn premise(&mut self, proof: &Proof, premise: &Premise) -> usize {
        match premise {
            Premise::Row(node) => self.row(proof, *node),
            Premise::Absent(pattern) => self.push(StepKind::Absent, self.atom(pattern), Vec::new()),
            Premise::Constraint(condition) => {
                self.push(StepKind::Constraint, self.condition(condition), Vec::new())
            }
            Premise::Aggregate {
                condition,
                result,
                rows,
            } => {
                let rows = rows.iter().map(|&node| self.row(proof, node)).collect();
                let text = format!(
                    "{} is {}",
                    on_one_line(&condition.text),
                    self.binding(result)
                );
                self.push(StepKind::Aggregate, text, rows)
            }
        }
    }

    fn rule(&self, rule: &RuleUse, relation: usize) -> Rule {
        let doc = &self.program.relations()[relation].doc;
        Rule {
            file: rule.location.file.to_string(),
            line: rule.location.line,
            comment: on_one_line(if rule.comment.is_empty() {
                doc.trim_end_matches("Any file may add to it.")
            } else {
                &rule.comment
            }),
        }
    }

    fn atom(&self, pattern: &Pattern) -> String {
        let relation = &self.program.relations()[pattern.relation];
        let cells = (relation.columns.iter().zip(&pattern.cells)).map(|(column, cell)| {
            cell.map_or("_".into(), |cell| {
                self.cell(&column.type_name, column.kind, cell)
            })
        });
        format!("{}({})", relation.name, Vec::from_iter(cells).join(", "))
    }

    fn condition(&self, condition: &Condition) -> String {
        let values = condition
            .bindings
            .iter()
            .map(|each| format!("{} = {}", each.name, self.binding(each)));
        match Vec::from_iter(values).join(", ") {
            none if none.is_empty() => on_one_line(&condition.text),
            values => format!("{}, where {values}", on_one_line(&condition.text)),
        }
    }

    fn binding(&self, binding: &Binding) -> String {
        self.cell(&binding.type_name, binding.kind, binding.cell)
    }

    fn cell(&self, type_name: &str, kind: Kind, cell: Cell) -> String {
        let (arithmetic, formula) = self.expressions;
        match type_name {
            "Expr" if kind == Kind::Number => formula(cell),
            "Known" | "Bindings" => {
                let table = arithmetic.map(Arithmetic::table);
                let members = (u32::try_from(cell).ok().zip(table.as_ref()))
                    .and_then(|(set, table)| table.members(Set(set)));
                format!(
                    "{{{} formulas}}",
                    members.map_or(0, |members| members.len())
                )
            }
            "Function" | "Block" | "Value" | "Loop" | "Region" | "Tag" | "GlobalId" | "Thing"
            | "Footprint" => self.thing(cell),
            _ if kind == Kind::Symbol => {
                format!("\"{}\"", self.prover.symbols().format(kind, cell))
            }
            _ => self.prover.symbols().format(kind, cell),
        }
    }

    fn names(&self, id: Cell) -> Option<&'a Namer<'a>> {
        self.namers.get(usize::try_from(id >> 32).ok()?)
    }

    fn thing(&self, id: Cell) -> String {
        let Some(names @ Namer { index, .. }) = self.names(id) else {
            return format!("#{id}");
        };
        if let Some(name) = index.text(Relation::ModuleGlobal, id, 2) {
            name.to_owned()
        } else if loopfacts_names::local(id) == 0 {
            loopfacts_names::demangle(names.facts.name())
        } else if index.has(Relation::LoopHeader, id) {
            names
                .location(id)
                .map_or(format!("loop%{}", names.ir(id)), |at| {
                    format!("loop@{}", at.short())
                })
        } else if index.has(Relation::Block, id) {
            format!("%{}", names.ir(id))
        } else if let Some(&[_, entry, exit]) = index.row(Relation::Region, id) {
            format!("%{}..%{}", names.ir(entry), names.ir(exit))
        } else if let Some(block) = index
            .cell(Relation::Instruction, id, 1)
            .filter(|_| names.ir(id).is_empty() && names.location(id).is_none())
        {
            format!(
                "{}#{id}@%{}",
                index.text(Relation::Instruction, id, 2).unwrap_or_default(),
                names.ir(block)
            )
        } else if [
            Relation::Instruction,
            Relation::Integer,
            Relation::Pointer,
            Relation::OtherType,
        ]
        .iter()
        .any(|&each| index.has(each, id))
        {
            names.value(id)
        } else {
            format!("#{id}")
        }
    }
}

/// A constraint that only gives a name to a string, or to an aggregate that is listed beside it.
fn is_restatement(premise: &Premise, premises: &[Premise]) -> bool {
    let Premise::Constraint(Condition { text, .. }) = premise else {
        return false;
    };
    let value = text.split_once(" = ").map_or("", |(_, value)| value);
    let is_listed = |each: &Premise| matches!(each, Premise::Aggregate { condition, .. } if condition.text == value);
    let is_name = text
        .split(' ')
        .next()
        .is_some_and(|name| name.chars().all(|c| c.is_alphanumeric() || c == '_'));
    is_name && (value.starts_with('"') || premises.iter().any(is_listed))
}

fn on_one_line(text: &str) -> String {
    Vec::from_iter(text.split_whitespace()).join(" ")
}
