//! Builds a plan's operators in a timely scope.
//!
//! Every collection has one record type, so each kind of operator is compiled twice at most: for
//! the outer scope, and for the iterative scope of a recursive stratum.

use super::plan::{Fold, Id, Operator, Plan, Section};
use super::stage::{Output, Record, Runtime, Stage};
use crate::context::Cells;
use crate::ir::Term;
use differential_dataflow::lattice::Lattice;
use differential_dataflow::operators::arrange::{Arranged, TraceAgent};
use differential_dataflow::operators::{ThresholdTotal, iterate::Variable};
use differential_dataflow::trace::implementations::ValSpine;
use differential_dataflow::{AsCollection, Hashable, VecCollection, collection};
use rustc_hash::FxHashMap;
use std::{rc::Rc, sync::Arc};
use timely::dataflow::Scope;
use timely::dataflow::operators::{Exchange, ToStream, vec::Map};
use timely::order::Product;
use timely::progress::Timestamp;

pub(super) type Epoch = u32;
type Round = Product<Epoch, u32>;

pub(super) type Records<'scope, T> = VecCollection<'scope, T, Record, isize>;
type Arrangement<'scope, T> = Arranged<'scope, TraceAgent<ValSpine<Cells, Cells, T, isize>>>;

/// The operators built so far in one scope.
struct Built<'scope, T: Timestamp + Lattice> {
    scope: Scope<'scope, T>,
    runtime: Rc<Runtime>,
    collections: FxHashMap<Id, Records<'scope, T>>,
    arrangements: FxHashMap<Id, Arrangement<'scope, T>>,
}

/// Builds the plan, and gives the rows of each wanted relation. `feed` supplies input relations.
pub(super) fn render<'scope>(
    scope: Scope<'scope, Epoch>,
    plan: &Plan,
    runtime: &Rc<Runtime>,
    feed: &mut dyn FnMut(usize) -> Records<'scope, Epoch>,
) -> Vec<(usize, Records<'scope, Epoch>)> {
    let mut built = Built::new(scope, runtime);
    for section in &plan.sections {
        for id in section.operators.clone().filter(|&id| !plan.iterates[id]) {
            let records = match &plan.operators[id] {
                Operator::Leave(_) => continue,
                Operator::Input(relation) => feed(*relation),
                Operator::Rows(rows) => {
                    let rows = rows.iter().filter(|_| scope.index() == 0);
                    let updates: Vec<_> = rows
                        .map(|row| ((Cells::from_slice(row), Cells::new()), 0, 1))
                        .collect();
                    updates.to_stream(scope).as_collection()
                }
                Operator::Distinct(input) => distinct(built.collection(*input), runtime),
                operator => {
                    built.add(id, operator);
                    continue;
                }
            };
            built.collections.insert(id, records);
        }
        if !section.feedback.is_empty() {
            iterate(&mut built, plan, section);
        }
    }
    plan.outputs
        .iter()
        .map(|&(relation, id)| (relation, built.collection(id)))
        .collect()
}

fn iterate(outer: &mut Built<'_, Epoch>, plan: &Plan, section: &Section) {
    let outer_scope = outer.scope;
    outer_scope.iterative::<u32, _, _>(|scope| {
        let mut inner = Built::<Round>::new(scope, &outer.runtime);
        let mut variables = Vec::new();
        for &(id, result) in &section.feedback {
            let (variable, previous) = Variable::new(scope, Product::new(0, 1));
            inner.collections.insert(id, previous);
            variables.push((variable, result));
        }
        for id in section.operators.clone() {
            let records = match &plan.operators[id] {
                Operator::Leave(input) => {
                    outer
                        .collections
                        .insert(id, inner.collection(*input).leave(outer_scope));
                    continue;
                }
                Operator::Feedback(_) => continue,
                _ if !plan.iterates[id] => continue,
                Operator::Join(left, right, stage)
                    if !plan.iterates[*left] || !plan.iterates[*right] =>
                {
                    let is_swapped = plan.iterates[*right];
                    let (changing, fixed) = if is_swapped {
                        (right, left)
                    } else {
                        (left, right)
                    };
                    let fixed = outer.arrangements[fixed].clone().enter(scope);
                    inner.arrangements[changing]
                        .clone()
                        .join_core(fixed, matcher(&inner.runtime, stage, is_swapped))
                }
                Operator::Distinct(input) => {
                    reduce(inner.by_key(*input), Box::new(|_, _| Some(Cells::new())))
                }
                operator => {
                    if let Operator::Concat(inputs) = operator {
                        for &input in inputs.iter().filter(|&&input| !plan.iterates[input]) {
                            inner
                                .collections
                                .entry(input)
                                .or_insert_with(|| outer.collection(input).enter(scope));
                        }
                    }
                    inner.add(id, operator);
                    continue;
                }
            };
            inner.collections.insert(id, records);
        }
        for (variable, result) in variables {
            variable.set(inner.collection(result));
        }
    });
}

impl<'scope, T: Timestamp + Lattice> Built<'scope, T> {
    fn new(scope: Scope<'scope, T>, runtime: &Rc<Runtime>) -> Self {
        Self {
            scope,
            runtime: runtime.clone(),
            collections: FxHashMap::default(),
            arrangements: FxHashMap::default(),
        }
    }

    fn collection(&self, id: Id) -> Records<'scope, T> {
        self.collections[&id].clone()
    }

    fn by_key(&self, id: Id) -> Records<'scope, T> {
        send(self.collection(id), &self.runtime, Cells::hashed)
    }

    /// Builds an operator whose inputs are all in this scope.
    fn add(&mut self, id: Id, operator: &Operator) {
        let records = match operator {
            Operator::Arrange(input) => {
                self.arrangements
                    .insert(id, self.by_key(*input).arrange_by_key());
                return;
            }
            Operator::Map(input, stage) => {
                let (runtime, stage, mut variables) =
                    (self.runtime.clone(), stage.clone(), Vec::new());
                self.collection(*input).flat_map(move |(key, value)| {
                    stage.run(&runtime, [&key, &value, &[]], &mut variables)
                })
            }
            Operator::Join(left, right, stage) => {
                let right = self.arrangements[right].clone();
                self.arrangements[left]
                    .clone()
                    .join_core(right, matcher(&self.runtime, stage, false))
            }
            Operator::Negate(input) => self.collection(*input).negate(),
            Operator::Concat(inputs) => collection::concatenate(
                self.scope,
                inputs.iter().map(|&input| self.collection(input)),
            ),
            Operator::Fold(input, fold) => {
                reduce(self.by_key(*input), folder(self.runtime.clone(), *fold))
            }
            _ => unreachable!("{operator:?} depends on the scope"),
        };
        self.collections.insert(id, records);
    }
}

pub(super) fn distinct<'scope>(
    records: Records<'scope, Epoch>,
    runtime: &Rc<Runtime>,
) -> Records<'scope, Epoch> {
    let keys = send(records, runtime, Cells::hashed).map(|(key, _)| key);
    keys.distinct_total().map(|key| (key, Cells::new()))
}

/// Moves each record to the worker that `route` picks for its key, with the texts of its symbols.
///
/// An arrangement routes by the key's hash too, and would move the cells alone. After this, it finds
/// every record in place.
pub(super) fn send<'scope, T: Timestamp + Lattice>(
    records: Records<'scope, T>,
    runtime: &Rc<Runtime>,
    route: fn(&Cells) -> u64,
) -> Records<'scope, T> {
    if records.inner.scope().peers() == 1 {
        return records;
    }
    let (sender, receiver) = (runtime.clone(), runtime.clone());
    let leaving = records.inner.map(move |update| {
        let (symbols, (key, value)) = (sender.context.symbols.borrow(), &update.0);
        // A number that happens to equal a symbol's cell takes a text along in vain.
        let texts = key
            .iter()
            .chain(value)
            .filter_map(|&cell| symbols.text_by_content(cell));
        let texts: Vec<String> = texts.map(String::from).collect();
        (update, texts)
    });
    let arriving = leaving.exchange(move |(((key, _), ..), _)| route(key));
    let updates = arriving.map(move |(update, texts)| {
        let mut symbols = receiver.context.symbols.borrow_mut();
        texts.iter().for_each(|text| _ = symbols.intern(text));
        update
    });
    updates.as_collection()
}

fn matcher(
    runtime: &Rc<Runtime>,
    stage: &Arc<Stage>,
    is_swapped: bool,
) -> impl FnMut(&Cells, &Cells, &Cells) -> Output + use<> {
    let (runtime, stage, mut variables) = (runtime.clone(), stage.clone(), Vec::new());
    move |key, first, second| {
        let (left, right) = if is_swapped {
            (second, first)
        } else {
            (first, second)
        };
        stage.run(&runtime, [key, left, right], &mut variables)
    }
}

/// From a key and its counted values to the one value that it keeps.
type Reducer = Box<dyn Fn(&Cells, &[(&Cells, isize)]) -> Option<Cells>>;

fn folder(
    runtime: Rc<Runtime>,
    Fold {
        aggregator,
        kind,
        initial,
    }: Fold,
) -> Reducer {
    Box::new(move |key, values| {
        let initial = match initial {
            Term::Variable(position) => key[position],
            Term::Constant(cell) => cell,
            Term::Any => 0,
        };
        // A count is negative only when a limit has cut the run short.
        let members = values.iter().filter(|(_, times)| *times > 0);
        let mut group: Vec<_> = members
            .filter_map(|(value, times)| Some((*value.first()?, *times as i64)))
            .collect();
        runtime
            .context
            .fold(aggregator, kind, initial, &mut group)
            .map(|result| Cells::from_slice(&[result]))
    })
}

fn reduce<T: Timestamp + Lattice>(input: Records<'_, T>, reducer: Reducer) -> Records<'_, T> {
    input.reduce(move |key, values, output| {
        output.extend(reducer(key, values).map(|value| (value, 1)))
    })
}
