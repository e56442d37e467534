//! What generated code calls, and the driver around it.

pub use super::restore::Outline;
pub use crate::builtin::{Aggregator, Builtin, Comparison, range};
pub use crate::{DirectiveKind, Kind};

use super::provider::{Rows, Version};
use crate::context::{Cells, Context};
use crate::store::{Columns, Cursor, Store};
use crate::{Cell, Database, Functors, Profile, Program, RuleCost, RunError, Symbols, Table};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::{cell::RefCell, rc::Rc, time::Instant};

/// A program's rules as machine code.
pub struct Compiled {
    outline: Outline,
    /// The arities of the relations that splitting rules added.
    supplementary: &'static [usize],
    /// The relations where a repeated row would change an aggregate.
    counted: &'static [usize],
    blocks: &'static [Block],
}

/// The relations that some rules derive, and those rules.
type Block = (&'static [usize], fn(&Run));

impl Compiled {
    #[doc(hidden)]
    pub const fn new(
        outline: Outline,
        supplementary: &'static [usize],
        counted: &'static [usize],
        blocks: &'static [Block],
    ) -> Self {
        Self {
            outline,
            supplementary,
            counted,
            blocks,
        }
    }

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
            groups: RefCell::default(),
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
        for (derived, block) in self.blocks {
            if derived.iter().any(|&relation| run.needed[relation]) {
                block(&run);
            }
        }
        run.switch_to(None);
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
    /// By aggregate and key, the result.
    groups: RefCell<FxHashMap<(u32, Cells), Option<Cell>>>,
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

    /// The `N` other cells of each row whose `columns` hold `key`.
    pub fn matching<const N: usize>(
        &self,
        relation: usize,
        columns: Columns,
        key: &[Cell],
    ) -> impl Iterator<Item = [Cell; N]> + use<'_, N> {
        let mut cursor = self.find(relation, columns, key);
        std::iter::from_fn(move || {
            let mut rest = [0; N];
            (!cursor.is_done() && self.advance(relation, &mut cursor, &mut rest)).then_some(rest)
        })
    }

    #[inline(never)]
    fn find(&self, relation: usize, columns: Columns, key: &[Cell]) -> Cursor {
        let store = &self.stores[relation];
        match *key {
            [cell] => store.find(columns, &[cell], 0..store.len()),
            _ => store.find(columns, key, 0..store.len()),
        }
    }

    #[inline(never)]
    fn advance(&self, relation: usize, cursor: &mut Cursor, rest: &mut [Cell]) -> bool {
        self.rows_gathered.update(|rows| rows + 1);
        self.stores[relation].advance(cursor, rest).is_some()
    }

    /// Folds the group that `gather` finds. A large group is gathered once for each key.
    pub fn aggregate(
        &self,
        number: u32,
        aggregator: Aggregator,
        kind: Kind,
        initial: Cell,
        key: &[Cell],
        gather: &dyn Fn(&mut Group),
    ) -> Option<Cell> {
        let key = (number, Cells::from_slice(key));
        if let Some(&result) = self.groups.borrow().get(&key) {
            return result;
        }
        let (mut group, rows_before) = (Group::new(), self.rows_gathered.get());
        gather(&mut group);
        let result = self.context.fold(aggregator, kind, initial, &mut group);
        if self.rows_gathered.get() - rows_before > CHEAP_GROUP_ROWS {
            self.groups.borrow_mut().insert(key, result);
        }
        result
    }
}

/// An Ascent aggregator that holds if there is any row.
pub fn exists(mut rows: impl Iterator<Item = ()>) -> Option<()> {
    rows.next()
}

/// An Ascent aggregator that always holds, and so only orders the rules.
pub fn after<I>(_: I) -> Option<()> {
    Some(())
}
