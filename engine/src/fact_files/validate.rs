//! Checks facts that another program may have written, for what the rules need in order to finish:
//! ids that exist, one row where one is expected, and no cycle but through a loop's header or a phi.

use loopfacts_datalog::{Cell, Program};
use loopfacts_facts::Relation::{self, *};
use loopfacts_facts::{Column, FunctionFacts, Thing};
use rustc_hash::{FxHashMap, FxHashSet};

/// The relation at fault, and the cause.
type Checked = Result<(), (Relation, String)>;

/// Each id is the first cell of one row of one of these, which gives it its type.
const DEFINING: [(Relation, &str); 11] = [
    (ModuleTarget, "ModuleId"),
    (ModuleGlobal, "GlobalId"),
    (Function, "Function"),
    (Block, "Block"),
    (NaturalLoop, "Loop"),
    (Region, "Region"),
    (Instruction, "Value"),
    (Argument, "Value"),
    (Global, "Value"),
    (IntegerConstant, "Value"),
    (OtherConstant, "Value"),
];

/// In each group, a thing is the first cell of at most one row.
const SINGLE: &[&[Relation]] = &[
    &[Branch, Switch],
    &[ImmediateDominator],
    &[DominatorInterval],
    &[ImmediatePostDominator],
    &[PostDominatorInterval],
    &[LoopHeader],
    &[LoopParent],
    &[InnermostLoop],
    &[RegionParent],
    &[InnermostRegion],
    &[Integer, Pointer, OtherType],
    &[Arithmetic, Conversion, Comparison, Selection, Address],
    &[FunctionName],
];

/// Relations that lead from their first column to the listed ones. No group has a cycle.
const ACYCLIC: &[&[(Relation, &[usize])]] = &[
    &[(LoopParent, &[1])],
    &[(RegionParent, &[1])],
    &[(ImmediateDominator, &[1])],
    &[(ImmediatePostDominator, &[1])],
    &[
        (Operand, &[2]),
        (Arithmetic, &[2, 3]),
        (Conversion, &[2]),
        (Comparison, &[2, 3]),
        (Selection, &[1, 2, 3]),
        (Address, &[1]),
        (AddressTerm, &[2]),
        (Access, &[2]),
    ],
];

const MAX_BITS: Cell = 1 << 23;

struct Checker<'a> {
    facts: &'a FunctionFacts,
    key: u32,
}

pub(super) fn validate(schema: &Program, facts: &FunctionFacts, key: u32) -> Checked {
    let checker = Checker { facts, key };
    checker.ids(schema)?;
    SINGLE.iter().try_for_each(|group| checker.single(group))?;
    ACYCLIC
        .iter()
        .try_for_each(|group| checker.acyclic(group))?;
    checker.widths()?;
    checker.control_flow()
}

impl Checker<'_> {
    fn require(&self, holds: bool, relation: Relation, index: Cell, complaint: &str) -> Checked {
        match holds {
            true => Ok(()),
            false => Err((
                relation,
                format!("{} {complaint}", Thing(index as u32).in_function(self.key)),
            )),
        }
    }

    fn pairs(&self, relation: Relation) -> impl Iterator<Item = (Cell, Cell)> {
        self.facts.rows(relation).map(|row| (row[0], row[1]))
    }

    fn ids(&self, schema: &Program) -> Checked {
        let mut types = FxHashMap::default();
        for (relation, type_name) in DEFINING {
            for (id, _) in self.pairs(relation) {
                self.require(
                    !matches!(relation, Function | ModuleTarget) || id == 0,
                    relation,
                    id,
                    "is not a multiple of 2^32, as a function's or module's id must be",
                )?;
                self.require(
                    types.insert(id, type_name).is_none(),
                    relation,
                    id,
                    "is defined twice",
                )?;
            }
        }
        for (&relation, declared) in Relation::ALL.iter().zip(schema.relations()) {
            for (at, column) in declared.columns.iter().enumerate() {
                if relation.columns()[at] != Column::Id {
                    continue;
                }
                let fits = |id| match (&*column.type_name, types.get(&id)) {
                    ("Thing", found) => found.is_some(),
                    ("Tag", found) => found.is_none(),
                    (needed, found) => found == Some(&needed),
                };
                if let Some(row) = self.facts.rows(relation).find(|row| !fits(row[at])) {
                    let complaint = format!(
                        "in the column `{}` is not a {} that the folder defines",
                        column.name, column.type_name
                    );
                    return self.require(false, relation, row[at], &complaint);
                }
            }
        }
        Ok(())
    }

    fn single(&self, group: &[Relation]) -> Checked {
        let mut seen = FxHashSet::default();
        for &relation in group {
            for (id, _) in self.pairs(relation) {
                self.require(
                    seen.insert(id),
                    relation,
                    id,
                    "is described by more than one row",
                )?;
            }
        }
        Ok(())
    }

    fn acyclic(&self, group: &[(Relation, &[usize])]) -> Checked {
        let opcodes = self.facts.rows(Instruction);
        let phis: FxHashSet<Cell> = (opcodes.filter(|row| self.facts.symbol(row[2]) == "phi"))
            .map(|row| row[0])
            .collect();
        let mut next: FxHashMap<Cell, Vec<(Relation, Cell)>> = FxHashMap::default();
        for &(relation, columns) in group {
            for row in (self.facts.rows(relation))
                .filter(|row| relation != Operand || !phis.contains(&row[0]))
            {
                next.entry(row[0])
                    .or_default()
                    .extend(columns.iter().map(|&at| (relation, row[at])));
            }
        }
        // A depth-first walk that uses up the edges.
        let mut on_path = FxHashSet::default();
        for start in Vec::from_iter(next.keys().copied()) {
            let mut path = vec![start];
            on_path.insert(start);
            while let Some(last) = path.last().copied() {
                match next.get_mut(&last).and_then(Vec::pop) {
                    Some((relation, to)) => {
                        self.require(on_path.insert(to), relation, to, "is on a cycle")?;
                        path.push(to);
                    }
                    None => {
                        on_path.remove(&last);
                        path.pop();
                    }
                }
            }
        }
        Ok(())
    }

    fn widths(&self) -> Checked {
        for (relation, least) in [(Integer, 1), (Pointer, 0)] {
            for (id, bits) in self.pairs(relation) {
                self.require(
                    (least..=MAX_BITS).contains(&bits),
                    relation,
                    id,
                    "has an impossible number of bits",
                )?;
            }
        }
        Ok(())
    }

    fn control_flow(&self) -> Checked {
        let map = |relation| self.pairs(relation).collect::<FxHashMap<_, _>>();
        let [entries, dominators, headers, parents, innermost] = [
            Function,
            ImmediateDominator,
            LoopHeader,
            LoopParent,
            InnermostLoop,
        ]
        .map(map);
        for (block, _) in self.pairs(Block) {
            let is_placed = dominators
                .get(&block)
                .map_or(entries[&0] == block, |&dominator| dominator < block);
            self.require(
                is_placed,
                ImmediateDominator,
                block,
                "is not the entry, and has no dominator with a smaller id",
            )?;
        }
        for (id, _) in self.pairs(NaturalLoop) {
            let is_headed = headers
                .get(&id)
                .is_some_and(|header| innermost.get(header) == Some(&id));
            self.require(
                is_headed,
                LoopHeader,
                id,
                "has no header whose innermost loop it is",
            )?;
        }
        let irreducible: FxHashSet<_> = self.pairs(IrreducibleEdge).collect();
        for (from, to) in self
            .pairs(Edge)
            .filter(|edge @ (from, to)| to <= from && !irreducible.contains(edge))
        {
            let mut around = std::iter::successors(innermost.get(&from), |id| parents.get(id));
            let complaint = "has an edge to an earlier block that is neither a back edge of a loop nor an irreducible_edge";
            self.require(around.any(|id| headers[id] == to), Edge, from, complaint)?;
        }
        Ok(())
    }
}
