//! Runs the rules on a batch of functions, and reads the result.

use crate::rows::{FunctionSize, GivenSetting, Oversized, Row, Rows};
use crate::{Analysis, Arithmetic, RuleSet, sizes};
use loopfacts_datalog::{Cell, Database, RunError, Symbols};
use loopfacts_facts::{Function, FunctionFacts, Relation, Thing};
use std::collections::BTreeSet;
use std::rc::Rc;

/// Overrides of the defaults in `settings.dl`, by name.
pub type Settings = std::collections::BTreeMap<String, i64>;

impl RuleSet {
    /// Derives the `wanted` relations, given by index in the program.
    pub fn analyse<'f>(
        &self,
        functions: impl IntoIterator<Item = &'f FunctionFacts>,
        settings: &Settings,
        wanted: &[usize],
    ) -> Result<Analysis<'_>, RunError> {
        let functions = Vec::from_iter(functions);
        let oversized = self.oversized(&functions, settings)?;
        let program = self.program();
        let (mut input, mut symbols) = self.start(&functions, settings);
        let needed = program.needed_for(wanted);
        let targets: Vec<(Relation, usize)> = Relation::ALL
            .iter()
            .filter_map(|&base| Some((base, program.relation(base.name())?)))
            .filter(|&(_, target)| needed[target])
            .collect();
        for (key, facts) in (0..).zip(functions) {
            if !oversized.contains(&key) {
                load(facts, key, &targets, &mut input, &mut symbols);
            }
        }
        let arithmetic = Rc::new(Arithmetic::default());
        let database = self.run(input, &mut symbols, arithmetic.clone(), wanted)?;
        Ok(Analysis {
            rules: self,
            database,
            symbols,
            arithmetic,
        })
    }

    /// The input that is not in the functions' facts.
    fn start(&self, functions: &[&FunctionFacts], settings: &Settings) -> (Database, Symbols) {
        let (mut input, mut symbols) = (Database::new(self.program()), self.program().symbols());
        if let Some(given) = self.program().relation(GivenSetting::NAME) {
            for (name, &value) in settings {
                input.insert(given, &[symbols.intern(name), value]);
            }
        }
        if let Some(relation) = self.program().relation(FunctionSize::NAME) {
            for (key, facts) in (0..).zip(functions) {
                let function = Thing::from(Function::THIS).in_function(key);
                for (measure, size) in sizes::of(facts).measures() {
                    input.insert(relation, &[function, symbols.intern(measure), size as Cell]);
                }
            }
        }
        (input, symbols)
    }

    /// The keys of the functions that the rules refuse, going by their sizes alone.
    fn oversized(
        &self,
        functions: &[&FunctionFacts],
        settings: &Settings,
    ) -> Result<BTreeSet<u32>, RunError> {
        let Some(relation) =
            (self.program().relation(Oversized::NAME)).filter(|_| !functions.is_empty())
        else {
            return Ok(BTreeSet::new());
        };
        let (input, mut symbols) = self.start(functions, settings);
        let functors = Rc::new(Arithmetic::default());
        let derived = self.run(input, &mut symbols, functors, &[relation])?;
        let keys = derived.rows(relation).map(|row| Thing::split(row[0]).0);
        Ok(keys.collect())
    }
}

fn load(
    facts: &FunctionFacts,
    key: u32,
    targets: &[(Relation, usize)],
    input: &mut Database,
    symbols: &mut Symbols,
) {
    let mut interned: Vec<Option<Cell>> = vec![None; facts.symbol_count()];
    let mut symbol = |cell: Cell| {
        *interned[cell as usize].get_or_insert_with(|| symbols.intern(facts.symbol(cell)))
    };
    for &(base, target) in targets {
        (input.table_mut(target)).append(|cells| facts.lift(base, key, &mut symbol, cells));
    }
}

impl Analysis<'_> {
    /// For tests of relations outside the boundary: the rows of a wanted one, in no order. None if the rules have no relation
    /// of that name with `N` columns.
    pub fn rows<const N: usize>(&self, name: &str) -> impl Iterator<Item = [Cell; N]> {
        let rows = self
            .rules
            .program()
            .relation(name)
            .map(|relation| self.database.rows(relation));
        rows.into_iter()
            .flatten()
            .filter_map(|row| row.try_into().ok())
    }

    /// Why the function with that key was not analysed, if it was not. `oversized` must be wanted.
    pub fn skipped(&self, key: u32) -> Option<String> {
        let function = Thing::from(Function::THIS).in_function(key);
        let oversized = Rows::<Oversized>::read(self);
        let Oversized {
            measure,
            size,
            limit,
            ..
        } = *oversized.get([function])?;
        let has = match measure {
            "depth" => format!("its loops are nested {size} deep"),
            _ => format!("it has {size} {measure}"),
        };
        Some(format!(
            "{has}, and the limit is {limit}; `--set max-function-{measure}={size}` raises it"
        ))
    }
}
