//! Fills in the record of each SCoP.

use super::isl::{self, Notation};
use super::model::{Model, Scops};
use super::records::{Access, Array, Assumption, Scop, Statement};
use super::{domains, schedule};
use crate::model::subject::{Subject, filled};
use loopfacts_datalog::Cell;
use loopfacts_facts::Relation;
use loopfacts_facts::expr::Names;
use loopfacts_names::DistinctNames;
use loopfacts_rules::rows::{ScopAccess, ScopAssumption};
use std::collections::BTreeMap;

impl Scops<'_> {
    pub(in crate::model) fn in_function(&self, subject: &Subject) -> Vec<Scop> {
        let mut scops = BTreeMap::<Cell, Vec<Cell>>::new();
        for id in subject
            .names
            .facts
            .rows(Relation::NaturalLoop)
            .map(|row| subject.id(row[0]))
        {
            (self.in_scop.get([id])).inspect(|row| scops.entry(row.scop).or_default().push(id));
        }
        let report = |(scop, loops): (Cell, Vec<Cell>)| {
            let things = (self
                .scop_parameter
                .of([scop])
                .iter()
                .map(|row| row.parameter))
            .chain(self.scop_array.of([scop]).iter().map(|row| row.base))
            .chain(
                self.scop_scalar_access
                    .of([scop])
                    .iter()
                    .map(|row| row.value),
            )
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
            .map(|row| {
                let (base, element_size) = (row.base, row.element_size);
                let sizes = rows.scop_array_size.of([scop, base]).iter().rev();
                Array {
                    name: names.value(base),
                    id: notation.array(base),
                    element_size,
                    sizes: [None]
                        .into_iter()
                        .chain(sizes.map(|row| Some(self.formula(row.size))))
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
        let context = notation.context(&rows.scop_context.column([scop], |row| row.condition));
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
                .map(|row| subject.ir(row.exit))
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

    fn accesses(self, block: Cell, tuple: &str, notation: &mut Notation) -> Vec<Access> {
        let Self {
            rows,
            subject,
            scop,
            ..
        } = self;
        let all = rows.scop_access.of([scop]);
        let block_of = |row: &ScopAccess| self.related(Relation::Instruction, row.instruction);
        let rest = &all[all.partition_point(|row| block_of(row) < Some(block))..];
        let own = rest.iter().take_while(|row| block_of(row) == Some(block));
        let access = |&ScopAccess {
                          instruction,
                          mode,
                          base,
                          elements,
                          ..
                      }: &ScopAccess| {
            let dimensions = (0..=rows.scop_array_size.of([scop, base]).len() as Cell).rev();
            let subscripts: Vec<Option<Cell>> = dimensions
                .map(|each| {
                    let mut all = rows.scop_subscript.of([scop, instruction]).iter();
                    all.find(|row| (row.mode, row.dimension) == (mode, each))
                        .map(|row| row.subscript)
                })
                .collect();
            let (relation, exact) = notation.access(tuple, base, &subscripts, elements);
            let mention = subject.names.mention(instruction);
            Access {
                name: mention.name,
                location: mention.location,
                mode: mode.to_owned(),
                array: notation.array(base),
                subscripts: subscripts
                    .iter()
                    .map(|each| each.map_or("*".into(), |cell| self.formula(cell)))
                    .collect(),
                relation,
                exact,
            }
        };
        own.map(access).collect()
    }

    fn scalar_accesses(
        self,
        block: Cell,
        mode: &str,
        tuple: &str,
        notation: &mut Notation,
    ) -> Vec<Access> {
        let rows = self.rows.scop_scalar_access.of([self.scop, block]).iter();
        let mut scalars: Vec<(Cell, bool)> = (rows.filter(|row| row.mode == mode))
            .map(|row| (row.value, row.kind == "incoming"))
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
        let (names, kinds) = (&self.subject.names, self.rows.assumption_kind.all());
        let assumption = |&ScopAssumption {
                              kind,
                              subject,
                              other,
                              ..
                          }: &ScopAssumption| {
            let template = kinds
                .iter()
                .find(|row| row.kind == kind)
                .map_or("{culprit}", |row| row.message);
            let thing = |name: &str| {
                [("culprit", subject), ("other", other)]
                    .into_iter()
                    .find(|each| each.0 == name)
            };
            Assumption {
                kind: kind.to_owned(),
                message: filled(template, |name| {
                    Some(names.mention(thing(name)?.1).name.to_string())
                }),
                location: names.mention(subject).location,
            }
        };
        let mut assumptions = Vec::from_iter(
            self.rows
                .scop_assumption
                .of([self.scop])
                .iter()
                .map(assumption),
        );
        assumptions.dedup_by(|a, b| a.message == b.message && a.location == b.location);
        assumptions
    }
}
