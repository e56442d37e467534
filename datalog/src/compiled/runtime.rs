//! What generated code calls, and the driver around it.

pub use super::restore::Outline;
pub use crate::builtin::{Aggregator, Builtin, Comparison, range};
pub use crate::{DirectiveKind, Kind};

use super::groups::Groups;
use super::provider::{Rows, Version};
use crate::context::{Cells, Context};
use crate::store::{Columns, Store};
use crate::{Cell, Database, Functors, Profile, Program, RuleCost, RunError, Symbols, Table};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::cell::{OnceCell, RefCell};
use std::{rc::Rc, time::Instant};

/// A program's rules as machine code. Only generated code makes one.
pub struct Compiled {
    pub outline: Outline,
    /// The arities of the relations that splitting rules added.
    pub supplementary: &'static [usize],
    /// The relations where a repeated row would change an aggregate.
    pub counted: &'static [usize],
    /// A finished relation, the columns of the key, and whether some rule reads the other columns.
    pub indices: &'static [(usize, Columns, bool)],
    pub aggregates: usize,
    pub parts: &'static [Part],
}

pub struct Part {
    pub work: Work,
    pub derive: fn(&Run),
    /// What no later part needs. Its memory is still in the cache for the next.
    pub last_relations: &'static [usize],
    pub last_indices: &'static [usize],
}

pub enum Work {
    /// A rule, its relation, and the relations that must have rows if it is to derive any.
    Once(usize, usize, &'static [usize]),
    /// The recursive rules of this relation's stratum.
    Fixpoint(usize),
}

impl Compiled {
    /// The program that this was generated from. Its rules are parsed only if they are asked for.
    pub fn program(&self) -> Program {
        self.outline.program()
    }

    /// Gives the same rows as the interpreter does for these arguments.
    ///
    /// # Panics
    /// If this was not generated from the text of `program`.
    pub fn evaluate(
        &self,
        program: &Program,
        input: Database,
        symbols: &mut Symbols,
        functors: Rc<dyn Functors>,
        wanted: &[usize],
        profile: Option<&Profile>,
    ) -> Result<Database, RunError> {
        assert_eq!(
            self.outline.fingerprint, program.fingerprint,
            "the code was generated from another program"
        );
        let tables = input
            .tables
            .into_iter()
            .chain(self.supplementary.iter().map(|&arity| Table::new(arity)));
        let mut run = Run {
            context: Context::new(program, symbols, functors)?,
            stores: tables.map(Store::new).collect(),
            needed: program.needed_for(wanted),
            layouts: self.indices,
            indices: self.indices.iter().map(|_| OnceCell::new()).collect(),
            results: (0..self.aggregates).map(|_| RefCell::default()).collect(),
            rows_gathered: 0.into(),
            costs: profile.map(|_| vec![RuleCost::default(); program.rules().len()].into()),
            running: RefCell::default(),
        };
        // Elsewhere a repeated row only repeats work.
        for &relation in self.counted.iter().chain(wanted) {
            if run.needed[relation] && run.stores[relation].len() > 1 {
                run.stores[relation].remove_repeats();
            }
        }
        for &(relation, row) in self.outline.facts.iter().filter(|fact| run.needed[fact.0]) {
            run.stores[relation].insert(row);
        }
        let mut is_wanted = vec![false; run.stores.len()];
        wanted.iter().for_each(|&each| is_wanted[each] = true);
        for part in self.parts {
            let has_work = match part.work {
                Work::Once(rule, relation, joined) => {
                    run.begin(rule, relation) && joined.iter().all(|&each| run.has_rows(each))
                }
                Work::Fixpoint(relation) => run.needed[relation],
            };
            if has_work {
                (part.derive)(&run);
            }
            run.switch_to(None);
            for &index in part.last_indices {
                run.indices[index].take();
            }
            for &relation in part.last_relations.iter().filter(|&&it| !is_wanted[it]) {
                run.stores[relation] = Store::new(Table::new(0));
            }
        }
        if let Some((profile, costs)) = profile.zip(run.costs.take()) {
            profile.add(program, costs.into_inner());
        }
        *symbols = run.context.symbols.take();
        let mut output = Database::new(program);
        for &relation in wanted {
            let table = std::mem::replace(&mut run.stores[relation], Store::new(Table::new(0)))
                .into_table();
            // A relation that is wanted twice is empty the second time.
            if !table.is_empty() {
                *output.table_mut(relation) = table;
            }
        }
        Ok(output)
    }
}

/// Reading this many rows again costs less than remembering their result.
const CHEAP_GROUP_ROWS: u64 = 4;

/// The values of one group, each with how often it occurs.
type Group = SmallVec<[(Cell, i64); 8]>;

/// The state of one evaluation.
pub struct Run {
    context: Context,
    stores: Vec<Store>,
    needed: Vec<bool>,
    layouts: &'static [(usize, Columns, bool)],
    /// Each is built when it is first read.
    indices: Vec<OnceCell<Groups>>,
    /// By aggregate and key, the result.
    results: Vec<RefCell<FxHashMap<Cells, Option<Cell>>>>,
    /// How many rows all aggregates have read.
    rows_gathered: std::cell::Cell<u64>,
    /// By rule, if there is a profile.
    costs: Option<RefCell<Vec<RuleCost>>>,
    running: RefCell<Option<Running>>,
}

/// The rule that a profile is charging.
struct Running {
    rule: usize,
    relation: usize,
    rows_before: u32,
    since: Instant,
}

impl Run {
    pub fn attach<'run, T>(&'run self, relation: usize, version: &mut Version<'run>) -> Rows<T> {
        self.attach_store(relation, version);
        Rows::default()
    }

    fn attach_store<'run>(&'run self, relation: usize, version: &mut Version<'run>) {
        *version = Version::of(&self.stores[relation]);
    }

    /// Each round of each rule starts here, and goes on only if the run needs its relation.
    #[inline(never)]
    pub fn begin(&self, rule: usize, relation: usize) -> bool {
        if self.costs.is_some() {
            self.switch_to(Some((rule, relation)));
        }
        self.needed[relation]
    }

    fn switch_to(&self, next: Option<(usize, usize)>) {
        let Some(costs) = &self.costs else {
            return;
        };
        let next = next.map(|(rule, relation)| Running {
            rule,
            relation,
            rows_before: self.stores[relation].len(),
            since: Instant::now(),
        });
        if let Some(last) = self.running.replace(next) {
            let rows = self.stores[last.relation].len() - last.rows_before;
            let cost = &mut costs.borrow_mut()[last.rule];
            cost.time += last.since.elapsed();
            cost.rows += u64::from(rows);
        }
    }

    #[inline(never)]
    pub fn call(&self, functor: usize, arguments: &[Cell]) -> Option<Cell> {
        self.context.call(functor, arguments)
    }

    pub fn apply(&self, operator: Builtin, kind: Kind, operands: &[Cell]) -> Option<Cell> {
        self.context.apply(operator, kind, operands)
    }

    pub fn test(&self, comparison: Comparison, kind: Kind, left: Cell, right: Cell) -> bool {
        self.context.test(comparison, kind, left, right)
    }

    #[inline(never)]
    pub fn insert(&self, relation: usize, row: &[Cell]) {
        let store = &self.stores[relation];
        // Each length gets a copy of its own, whose loops unroll.
        match row.len() {
            1 => store.insert(&row[..1]),
            2 => store.insert(&row[..2]),
            3 => store.insert(&row[..3]),
            _ => store.insert(row),
        };
    }

    pub fn has_rows(&self, relation: usize) -> bool {
        self.stores[relation].len() > 0
    }

    #[inline(always)]
    fn groups(&self, index: usize) -> &Groups {
        self.indices[index].get_or_init(|| {
            let (relation, columns, keeps_rows) = self.layouts[index];
            Groups::new(&self.stores[relation].table(), columns, keeps_rows)
        })
    }

    /// The other cells of the rows that have the key in that index.
    #[inline(never)]
    pub fn group(&self, index: usize, key: &[Cell]) -> Option<&[Cell]> {
        self.groups(index).get(key)
    }

    #[inline(never)]
    pub fn group_0(&self, index: usize) -> Option<&[Cell]> {
        self.groups(index).get(&[])
    }

    #[inline(never)]
    pub fn group_1(&self, index: usize, key: Cell) -> Option<&[Cell]> {
        self.groups(index).get(&[key])
    }

    #[inline(never)]
    pub fn group_2(&self, index: usize, first: Cell, second: Cell) -> Option<&[Cell]> {
        self.groups(index).get(&[first, second])
    }

    #[inline(never)]
    pub fn group_3(&self, index: usize, first: Cell, second: Cell, third: Cell) -> Option<&[Cell]> {
        self.groups(index).get(&[first, second, third])
    }

    /// As [`rows`], for an aggregate.
    pub fn gathered<'a, const N: usize>(&self, group: Option<&'a [Cell]>) -> &'a [[Cell; N]] {
        let rows = rows(group);
        self.rows_gathered.update(|sum| sum + rows.len() as u64);
        rows
    }

    /// Folds the group that `gather` finds. A large group is gathered once for each key.
    pub fn aggregate(
        &self,
        number: usize,
        aggregator: Aggregator,
        kind: Kind,
        initial: Cell,
        key: &[Cell],
        gather: &dyn Fn(&mut Group),
    ) -> Option<Cell> {
        let results = &self.results[number];
        if let Some(&result) = results.borrow().get(key) {
            return result;
        }
        let (mut group, rows_before) = (Group::new(), self.rows_gathered.get());
        gather(&mut group);
        let result = self.context.fold(aggregator, kind, initial, &mut group);
        if self.rows_gathered.get() - rows_before > CHEAP_GROUP_ROWS {
            results.borrow_mut().insert(Cells::from_slice(key), result);
        }
        result
    }
}

/// A group's cells as rows.
pub fn rows<const N: usize>(group: Option<&[Cell]>) -> &[[Cell; N]] {
    group.unwrap_or_default().as_chunks().0
}
