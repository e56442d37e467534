//! A program whose results are kept up to date from changes to its input.

use super::plan::Plan;
use super::render::{Epoch, render};
use super::stage::{Record, Runtime};
use crate::context::{Cells, Context};
use crate::limits::{self, Alarm, Limits};
use crate::{Cell, NoFunctors, Program, RunError, Symbols};
use differential_dataflow::input::InputSession;
use rustc_hash::FxHashMap;
use std::cell::{RefCell, RefMut};
use std::rc::Rc;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};
use timely::communication::allocator::{Allocator, thread::Thread};
use timely::dataflow::ProbeHandle;
use timely::{WorkerConfig, worker::Worker};

/// A row that came (`true`) or went, with its relation.
pub type RowChange = (usize, Vec<Cell>, bool);

/// Changes, with the table behind their symbols. It goes to the dataflow's thread and back.
type Round = (Vec<RowChange>, Symbols);

/// A program that calls no functor, running on a thread of its own.
pub struct Standing {
    limits: Limits,
    symbols: RefCell<Symbols>,
    pending: Vec<RowChange>,
    requests: Sender<(Round, Arc<Alarm>)>,
    answers: Receiver<Round>,
    failure: Option<RunError>,
}

impl Standing {
    /// Only relations marked `.input` can be changed. `limits` hold for each [`Self::settle`].
    pub fn new(program: &Program, wanted: &[usize], limits: Limits) -> Result<Self, RunError> {
        Context::link(program, &NoFunctors)?;
        let plan = Plan::new(program, wanted, &[], true)?;
        let ((requests, asked), (answered, answers)) = (channel(), channel());
        // Once the rules are stopped, the thread frees their memory and ends by itself.
        let started = limits::rule_thread().spawn(move || {
            let mut dataflow = Dataflow::new(&plan, limits);
            let rounds = asked.into_iter();
            for answer in rounds.map_while(|(round, alarm)| dataflow.settle(round, alarm)) {
                answered.send(answer).ok();
            }
        });
        started.map_err(|error| RunError::NoThread(error.to_string()))?;
        Ok(Self {
            limits,
            symbols: program.symbols().into(),
            pending: Vec::new(),
            requests,
            answers,
            failure: None,
        })
    }

    /// The table behind the symbol cells of input and output rows.
    pub fn symbols(&self) -> RefMut<'_, Symbols> {
        self.symbols.borrow_mut()
    }

    /// Adds a row that is not there, or removes one that is.
    pub fn change(&mut self, relation: usize, row: &[Cell], comes: bool) {
        self.pending.push((relation, row.to_vec(), comes));
    }

    /// How the wanted relations have changed since the last call, in no order. After an error every
    /// later call fails too.
    pub fn settle(&mut self) -> Result<Vec<RowChange>, RunError> {
        let round = (std::mem::take(&mut self.pending), self.symbols.take());
        self.failure.clone().map_or(Ok(()), Err)?;
        let alarm = Alarm::start(self.limits);
        self.requests.send((round, alarm.clone())).ok();
        let answer = alarm.wait_for(&self.answers);
        let (changes, symbols) = answer.inspect_err(|error| self.failure = Some(error.clone()))?;
        self.symbols.replace(symbols);
        Ok(changes)
    }
}

/// Nothing reads past epochs, so their history is compacted as it goes.
struct Dataflow {
    worker: Worker,
    runtime: Rc<Runtime>,
    inputs: FxHashMap<usize, InputSession<Epoch, Record, isize>>,
    probe: ProbeHandle<Epoch>,
    epoch: Epoch,
    changes: Rc<RefCell<FxHashMap<(usize, Cells), isize>>>,
}

impl Dataflow {
    fn new(plan: &Plan, limits: Limits) -> Self {
        let context = Context::without_functors(Symbols::default());
        let mut dataflow = Self {
            worker: Worker::new(
                WorkerConfig::default(),
                Allocator::Thread(Thread::default()),
                None,
            ),
            runtime: Rc::new(Runtime::new(context, Alarm::start(limits))),
            inputs: FxHashMap::default(),
            probe: ProbeHandle::new(),
            epoch: 0,
            changes: Rc::default(),
        };
        dataflow.worker.dataflow(|scope| {
            let mut feed = |relation| {
                dataflow
                    .inputs
                    .entry(relation)
                    .or_insert_with(InputSession::new)
                    .to_collection(scope)
            };
            for (relation, rows) in render(scope, plan, &dataflow.runtime, &mut feed) {
                let changes = dataflow.changes.clone();
                let note = move |((row, _), _, times): &(Record, Epoch, isize)| {
                    *changes
                        .borrow_mut()
                        .entry((relation, row.clone()))
                        .or_default() += times;
                };
                rows.inspect(note).probe_with(&dataflow.probe);
            }
        });
        dataflow
    }

    /// `None` once `alarm` is raised.
    fn settle(&mut self, (changes, symbols): Round, alarm: Arc<Alarm>) -> Option<Round> {
        self.runtime.restart(alarm);
        self.runtime.context.symbols.replace(symbols);
        for (relation, row, comes) in changes {
            if let Some(input) = self.inputs.get_mut(&relation) {
                input.update((row.into(), Cells::new()), if comes { 1 } else { -1 });
            }
        }
        self.epoch += 1;
        for input in self.inputs.values_mut() {
            input.advance_to(self.epoch);
            input.flush();
        }
        let step = || {
            self.worker.step();
            self.probe.less_than(&self.epoch)
        };
        self.runtime.drive(step).ok()?;
        let changes = (self.changes.take().into_iter())
            .filter(|(_, times)| *times != 0)
            .map(|((relation, row), times)| (relation, row.to_vec(), times > 0));
        Some((changes.collect(), self.runtime.context.symbols.take()))
    }
}
