//! The run-time evaluator, on differential dataflow.
//!
//! `plan` turns rules into a graph of operators, as plain data. `render` builds that graph in a
//! timely scope, for any number of workers and epochs. This file is the driver for one batch.
//! `division` finds what can run on the input piece by piece, and `cluster` joins processes.

mod cluster;
mod division;
mod limits;
mod plan;
mod render;
mod stage;
mod standing;

pub use cluster::Cluster;
pub use division::{Division, Spread};
pub use limits::Limits;
pub use standing::{RowChange, Standing};

use crate::context::{Cells, Context};
use crate::{Database, Functors, NoFunctors, Program, RunError, Symbols, Table};
use differential_dataflow::input::InputSession;
use limits::Alarm;
use plan::Plan;
use stage::Runtime;
use std::sync::{Arc, mpsc::channel};
use std::{cell::RefCell, rc::Rc, time::Duration};
use timely::communication::allocator::{Allocator, thread::Thread};
use timely::{WorkerConfig, worker::Worker};

/// Derives the `wanted` relations on the calling thread. The other tables come back empty.
///
/// `symbols` must have started as [`Program::symbols`]. Any relation may have input rows.
pub fn evaluate(
    program: &Program,
    input: Database,
    symbols: &mut Symbols,
    functors: Rc<dyn Functors>,
    wanted: &[usize],
    limits: Limits,
) -> Result<Database, RunError> {
    let alarm = Alarm::start(limits);
    let runtime = Runtime::new(Context::new(program, symbols, functors)?, alarm.clone());
    let batch = Batch::new(program, input, wanted);
    alarm.watch_during(|| batch.run(&mut lone_worker(), runtime, symbols))
}

/// As [`evaluate`], for a program that calls no functor. It returns as soon as a limit is passed,
/// whatever the rules are doing. `symbols` is then left empty.
pub fn evaluate_on_thread(
    program: &Program,
    input: Database,
    symbols: &mut Symbols,
    wanted: &[usize],
    limits: Limits,
) -> Result<Database, RunError> {
    let alarm = Alarm::start(limits);
    Context::link(program, &NoFunctors)?;
    Batch::new(program, input, wanted).run_on_thread(alarm, symbols)
}

impl Division {
    /// Runs the second stage of a program that calls no functor. `input` has the rows that the
    /// pieces gave for [`Self::piecewise`], and those of the inputs among [`Self::rest`].
    ///
    /// In a cluster each process gives any share of them, with symbols that are
    /// [`Symbols::by_content`], and process 0 gets the result. After an error it must
    /// [`Cluster::fail`].
    pub fn finish(
        &self,
        program: &Program,
        input: Database,
        symbols: &mut Symbols,
        limits: Limits,
        cluster: Option<&mut Cluster>,
    ) -> Result<Database, RunError> {
        let alarm = Alarm::start(limits);
        Context::link(program, &NoFunctors)?;
        // Every process must make the same plan, whatever rows it has.
        let is_fed = |relation: usize| program.relations()[relation].is_input();
        let batch = Batch {
            plan: Plan::above(program, (&self.wanted, &self.piecewise), &is_fed),
            input,
            output: Database::new(program),
        };
        let Some(cluster) = cluster else {
            return batch.run_on_thread(alarm, symbols);
        };
        let context = Context::without_functors(std::mem::take(symbols));
        let runtime = Runtime::new(context, alarm.clone());
        alarm.watch_during(|| batch.run(cluster.worker(), runtime, symbols))
    }
}

fn lone_worker() -> Worker {
    Worker::new(
        WorkerConfig::default(),
        Allocator::Thread(Thread::default()),
        None,
    )
}

/// One run of a plan. It borrows nothing, so a thread can be left to wind it up.
struct Batch {
    plan: Plan,
    input: Database,
    /// Empty tables for the result.
    output: Database,
}

impl Batch {
    fn new(program: &Program, input: Database, wanted: &[usize]) -> Self {
        let is_fed = |relation| !input.table(relation).is_empty();
        Self {
            plan: Plan::new(program, wanted, &is_fed),
            input,
            output: Database::new(program),
        }
    }

    fn run_on_thread(self, alarm: Arc<Alarm>, symbols: &mut Symbols) -> Result<Database, RunError> {
        let (sender, receiver) = channel();
        let (shared, mut taken) = (alarm.clone(), std::mem::take(symbols));
        limits::spawn(move || {
            let context = Context::without_functors(std::mem::take(&mut taken));
            let mut worker = lone_worker();
            let result = self.run(&mut worker, Runtime::new(context, shared), &mut taken);
            sender.send(result.map(|output| (output, taken))).ok();
        })?;
        let (output, returned) = alarm.wait_for(&receiver)??;
        *symbols = returned;
        Ok(output)
    }

    fn run(
        self,
        worker: &mut Worker,
        runtime: Runtime,
        symbols: &mut Symbols,
    ) -> Result<Database, RunError> {
        let Self {
            plan,
            mut input,
            output,
        } = self;
        let (runtime, is_alone) = (Rc::new(runtime), worker.peers() == 1);
        let output = Rc::new(RefCell::new(output));
        let mut sessions = Vec::new();
        worker.dataflow(|scope| {
            let mut feed = |relation| {
                let mut session = InputSession::new();
                let rows = session.to_collection(scope);
                sessions.push((relation, session));
                // Several workers may be given the same row.
                if is_alone {
                    rows
                } else {
                    render::distinct(rows, &runtime)
                }
            };
            for (relation, rows) in render::render(scope, &plan, &runtime, &mut feed) {
                let output = output.clone();
                // Within one epoch a stratified program only adds rows, each of them once.
                render::send(rows, &runtime, |_| 0)
                    .inspect(move |((row, _), _, _)| output.borrow_mut().insert(relation, row));
            }
        });
        for (relation, mut session) in sessions {
            let mut table = std::mem::replace(input.table_mut(relation), Table::new(0));
            table.sort();
            table
                .rows()
                .for_each(|row| session.insert((Cells::from_slice(row), Cells::new())));
        }
        // While it waits for its peers, a worker still looks at the time limit.
        let patience = Duration::from_millis(if is_alone { 0 } else { 100 });
        let outcome = runtime.drive(|| worker.step_or_park(Some(patience)));
        *symbols = runtime.context.symbols.take();
        outcome?;
        match symbols.clash() {
            Some(text) => Err(RunError::SymbolClash(text.to_owned())),
            None => Ok(output.replace(Database { tables: Vec::new() })),
        }
    }
}
