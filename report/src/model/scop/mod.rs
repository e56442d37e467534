//! The polyhedral model of each SCoP.

mod domains;
mod isl;
mod schedule;

use super::Location;
use super::build::Subject;
use super::verdicts::filled;
use crate::rows::relations;
use isl::Notation;
use loopfacts_datalog::Cell;
use loopfacts_facts::Relation;
use loopfacts_facts::expr::Names;
use loopfacts_names::DistinctNames;
use std::sync::Arc;

records! {
    /// A maximal static control part. Its sets and maps are in isl notation, in which a loop's
    /// dimension counts iterations from 0.
    pub struct Scop {
        pub entry: String,
        /// The first block after it.
        pub exit: String,
        pub profitable: bool,
        pub loops: Vec<String>,
        pub parameters: Vec<Parameter>,
        pub arrays: Vec<Array>,
        pub scalars: Vec<Scalar>,
        /// One for each block.
        pub statements: Vec<Statement>,
        /// From each statement's iterations to their times, which are in lexicographic order.
        pub schedule: String,
        /// A set that holds every value that the parameters can have on entry.
        pub context: String,
        pub assumptions: Vec<Assumption>,
    }

    pub struct Parameter {
        /// What it stands for: a value, or a formula of values.
        pub name: String,
        /// Its name in isl notation.
        pub id: String,
    }

    pub struct Array {
        /// Of its base pointer.
        pub name: String,
        /// Its name in isl notation.
        pub id: String,
        /// In bytes.
        pub element_size: i64,
        /// One for each dimension, from the outermost, which has none.
        pub sizes: Vec<Option<String>>,
    }

    /// A value that passes between statements or iterations in a register. It has one element.
    pub struct Scalar {
        pub name: String,
        /// Its name in isl notation.
        pub id: String,
    }

    pub struct Statement {
        pub block: String,
        /// Its name in isl notation.
        pub id: String,
        /// The iterations in which the block runs, once the SCoP is entered.
        pub domain: String,
        /// False if the domain may hold more than those.
        pub exact: bool,
        /// In the order they happen: scalars are read first, and written last.
        pub accesses: Vec<Access>,
    }

    pub struct Access {
        pub name: Arc<str>,
        pub location: Option<Location>,
        /// "read" or "write".
        pub mode: String,
        /// The `id` of the array or scalar.
        pub array: String,
        /// From the outermost dimension. A scalar has none.
        pub subscripts: Vec<String>,
        /// From the statement's iterations to the elements touched.
        pub relation: String,
        /// False if the relation may hold more than those.
        pub exact: bool,
    }

    pub struct Assumption {
        pub kind: String,
        pub message: String,
        pub location: Option<Location>,
    }
}

relations! {
    Scops {
        scop: 2,
        in_scop: 2,
        profitable_scop: 1,
        scop_block: 2,
        scop_approximated: 3,
        scop_edge: 4,
        scop_backedge_count: 3,
        scop_parameter: 2,
        scop_array: 3,
        scop_array_size: 4,
        scop_access: 5,
        scop_subscript: 5,
        scop_scalar_access: 5,
        scop_context: 2,
        scop_assumption: 4,
        assumption_kind: 2,
    }
}

/// One SCoP, as the rules give it.
#[derive(Clone, Copy)]
struct Model<'a> {
    rows: &'a Scops,
    subject: &'a Subject<'a>,
    scop: Cell,
    /// Its loops, outer ones first.
    loops: &'a [Cell],
    names: &'a DistinctNames<'a>,
}

impl Scops {
    pub(super) fn in_function(&self, subject: &Subject) -> Vec<Scop> {
        let facts = subject.names.facts;
        let ids = |relation| facts.rows(relation).map(|row| subject.id(row[0]));
        let mut scops: Vec<Cell> = ids(Relation::NaturalLoop)
            .filter_map(|id| self.in_scop.get([id]))
            .collect();
        scops.sort_unstable();
        scops.dedup();
        let report = |scop| {
            let loops: Vec<Cell> = ids(Relation::NaturalLoop)
                .filter(|&id| self.in_scop.has([id, scop]))
                .collect();
            let things = (self.scop_parameter.all([scop]).into_iter())
                .chain(self.scop_array.all([scop]))
                .chain(self.scop_scalar_access.of([scop]).iter().map(|row| row[2]))
                .chain(loops.iter().copied());
            Model {
                names: &DistinctNames::new(&subject.names, things),
                rows: self,
                subject,
                scop,
                loops: &loops,
            }
            .report()
        };
        scops.into_iter().map(report).collect()
    }
}

impl Model<'_> {
    fn report(self) -> Scop {
        let Self {
            rows,
            subject,
            scop,
            loops,
            names,
        } = self;
        let mut notation = Notation::new(self);
        let arrays: Vec<Array> = (rows.scop_array.of([scop]).iter())
            .map(|&[_, base, element_size]| {
                let sizes = rows.scop_array_size.of([scop, base]).iter().rev();
                Array {
                    name: names.value(base),
                    id: notation.array(base),
                    element_size,
                    sizes: [None]
                        .into_iter()
                        .chain(sizes.map(|row| Some(self.formula(row[3]))))
                        .collect(),
                }
            })
            .collect();
        let domains = domains::of_blocks(self, &mut notation);
        let blocks = Vec::from_iter(domains.iter().map(|(block, _)| *block));
        let (times, mut schedule) = (schedule::times(self, &notation, &blocks), Vec::new());
        let mut statements: Vec<Statement> = (domains.into_iter().zip(times))
            .map(|((block, domain), time)| {
                let id = notation.fresh(&format!("S_{}", subject.ir(block)));
                let tuple = format!("{id}[{}]", notation.enter(block).join(", "));
                schedule.push(format!("{tuple} -> [{}]", time.join(", ")));
                let mut accesses = self.scalar_accesses(block, "read", &tuple, &mut notation);
                accesses.extend(self.accesses(block, &tuple, &mut notation));
                accesses.extend(self.scalar_accesses(block, "write", &tuple, &mut notation));
                Statement {
                    block: subject.ir(block),
                    domain: isl::constrained(&tuple, &domain.parts),
                    exact: domain.exact,
                    accesses,
                    id,
                }
            })
            .collect();
        let context = notation.context(&rows.scop_context.all([scop]));
        // Only now are all parameters known.
        for statement in &mut statements {
            statement.domain = notation.with_parameters(&statement.domain);
            for access in &mut statement.accesses {
                access.relation = notation.with_parameters(&access.relation);
            }
        }
        Scop {
            entry: subject.ir(scop),
            exit: rows
                .scop
                .get([scop])
                .map(|exit| subject.ir(exit))
                .unwrap_or_default(),
            profitable: rows.profitable_scop.has([scop]),
            loops: loops.iter().map(|&id| subject.ir(id)).collect(),
            schedule: notation.with_parameters(&schedule.join("; ")),
            context: notation.with_parameters(&context),
            parameters: notation.parameters,
            arrays,
            scalars: notation.scalars,
            statements,
            assumptions: self.assumptions(),
        }
    }

    fn formula(self, cell: Cell) -> String {
        (self.names).formula(&self.subject.analysis.arithmetic.table(), cell)
    }

    /// The id in column 1 of a base relation's row about `id`.
    fn related(self, relation: Relation, id: Cell) -> Option<Cell> {
        Some(
            self.subject
                .id(self.subject.names.index.cell(relation, id, 1)?),
        )
    }

    /// The SCoP's loops around a block, from the outermost.
    fn loops_around(self, block: Cell) -> Vec<Cell> {
        let innermost = self.related(Relation::InnermostLoop, block);
        let around = std::iter::successors(innermost, |&id| self.related(Relation::LoopParent, id));
        let mut around: Vec<Cell> = around.take_while(|id| self.loops.contains(id)).collect();
        around.reverse();
        around
    }

    fn accesses(self, block: Cell, tuple: &str, notation: &mut Notation) -> Vec<Access> {
        let Self {
            rows,
            subject,
            scop,
            ..
        } = self;
        let all = rows.scop_access.of([scop]);
        let block_of = |row: &[Cell; 5]| self.related(Relation::Instruction, row[1]);
        let rest = &all[all.partition_point(|row| block_of(row) < Some(block))..];
        let mut own: Vec<_> = rest
            .iter()
            .take_while(|row| block_of(row) == Some(block))
            .collect();
        own.sort_by_key(|row| (row[1], subject.analysis.text(row[2])));
        let access = |&[_, instruction, mode, base, elements]: &[Cell; 5]| {
            let dimensions = (0..=rows.scop_array_size.of([scop, base]).len() as Cell).rev();
            let subscripts: Vec<Option<Cell>> = dimensions
                .map(|each| rows.scop_subscript.get([scop, instruction, mode, each]))
                .collect();
            let (relation, exact) = notation.access(tuple, base, &subscripts, elements);
            let mention = subject.names.mention(instruction);
            Access {
                name: mention.name,
                location: mention.location,
                mode: subject.analysis.text(mode).to_owned(),
                array: notation.array(base),
                subscripts: subscripts
                    .iter()
                    .map(|each| each.map_or("*".into(), |cell| self.formula(cell)))
                    .collect(),
                relation,
                exact,
            }
        };
        own.into_iter().map(access).collect()
    }

    fn scalar_accesses(
        self,
        block: Cell,
        mode: &str,
        tuple: &str,
        notation: &mut Notation,
    ) -> Vec<Access> {
        let text = |cell| self.subject.analysis.text(cell);
        let rows = self.rows.scop_scalar_access.of([self.scop, block]).iter();
        let mut scalars: Vec<(Cell, bool)> = (rows.filter(|row| text(row[4]) == mode))
            .map(|row| (row[2], text(row[3]) == "incoming"))
            .collect();
        scalars.sort_unstable();
        let access = |(value, is_incoming)| {
            let array = notation.scalar(value, is_incoming);
            let mention = self.subject.names.mention(value);
            Access {
                name: mention.name,
                location: mention.location,
                mode: mode.to_owned(),
                relation: format!("{tuple} -> {array}[]"),
                array,
                subscripts: Vec::new(),
                exact: true,
            }
        };
        scalars.into_iter().map(access).collect()
    }

    fn assumptions(self) -> Vec<Assumption> {
        let (text, names) = (|cell| self.subject.analysis.text(cell), &self.subject.names);
        let mut rows = self.rows.scop_assumption.of([self.scop]).to_vec();
        rows.sort_by_key(|&[_, kind, subject, other]| (text(kind), subject, other));
        let assumption = |[_, kind, subject, other]: [Cell; 4]| {
            let template = self
                .rows
                .assumption_kind
                .get([kind])
                .map_or("{culprit}", text);
            let subject = names.mention(subject);
            Assumption {
                kind: text(kind).to_owned(),
                message: filled(template, &subject.name, &names.mention(other).name),
                location: subject.location,
            }
        };
        let mut assumptions: Vec<Assumption> = rows.into_iter().map(assumption).collect();
        assumptions.dedup_by(|a, b| a.message == b.message && a.location == b.location);
        assumptions
    }
}
