//! A program whose results are kept up to date from changes to its input.

use super::Limits;
use super::plan::Plan;
use super::render::{Epoch, render};
use super::stage::{Record, Runtime};
use crate::context::{Cells, Context};
use crate::{Cell, Functors, Program, RunError, Symbols};
use differential_dataflow::input::InputSession;
use rustc_hash::FxHashMap;
use std::cell::{RefCell, RefMut};
use std::rc::Rc;
use timely::dataflow::ProbeHandle;
use timely::worker::Worker;

/// A row that came (`true`) or went, with its relation.
pub type RowChange = (usize, Vec<Cell>, bool);

/// A running dataflow. Nothing reads past epochs, so their history is compacted as it goes.
pub struct Standing {
    worker: Worker,
    runtime: Rc<Runtime>,
    inputs: FxHashMap<usize, InputSession<Epoch, Record, isize>>,
    probe: ProbeHandle<Epoch>,
    epoch: Epoch,
    changes: Rc<RefCell<FxHashMap<(usize, Cells), isize>>>,
}

impl Standing {
    /// Only relations marked `.input` can be changed. `limits` hold for each [`Self::settle`].
    pub fn new(
        program: &Program,
        functors: Rc<dyn Functors>,
        wanted: &[usize],
        limits: Limits,
    ) -> Result<Self, RunError> {
        let runtime = Rc::new(Runtime::new(
            Context::new(program, &mut program.symbols(), functors)?,
            limits,
        ));
        let plan = Plan::new(program, wanted, &|relation| {
            program.relations()[relation].is_input()
        });
        let mut standing = Self {
            worker: super::lone_worker(),
            runtime,
            inputs: FxHashMap::default(),
            probe: ProbeHandle::new(),
            epoch: 0,
            changes: Rc::default(),
        };
        standing.worker.dataflow(|scope| {
            let mut feed = |relation| {
                standing
                    .inputs
                    .entry(relation)
                    .or_insert_with(InputSession::new)
                    .to_collection(scope)
            };
            for (relation, rows) in render(scope, &plan, &standing.runtime, &mut feed) {
                let changes = standing.changes.clone();
                let note = move |((row, _), _, times): &(Record, Epoch, isize)| {
                    *changes
                        .borrow_mut()
                        .entry((relation, row.clone()))
                        .or_default() += times;
                };
                rows.inspect(note).probe_with(&standing.probe);
            }
        });
        Ok(standing)
    }

    /// The table behind the symbol cells of input and output rows.
    pub fn symbols(&self) -> RefMut<'_, Symbols> {
        self.runtime.context.symbols.borrow_mut()
    }

    /// Adds a row that is not there, or removes one that is.
    pub fn change(&mut self, relation: usize, row: &[Cell], comes: bool) {
        if let Some(input) = self.inputs.get_mut(&relation) {
            input.update(
                (Cells::from_slice(row), Cells::new()),
                if comes { 1 } else { -1 },
            );
        }
    }

    /// How the wanted relations have changed since the last call, in no order. After an error the
    /// results are incomplete, and every later call fails too.
    pub fn settle(&mut self) -> Result<Vec<RowChange>, RunError> {
        self.runtime.restart_limits();
        self.epoch += 1;
        for input in self.inputs.values_mut() {
            input.advance_to(self.epoch);
            input.flush();
        }
        while self.probe.less_than(&self.epoch) && self.runtime.is_within_limits() {
            self.worker.step();
        }
        self.runtime.outcome()?;
        let changes = self
            .changes
            .take()
            .into_iter()
            .filter(|(_, times)| *times != 0);
        Ok(changes
            .map(|((relation, row), times)| (relation, row.to_vec(), times > 0))
            .collect())
    }
}
