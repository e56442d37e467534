//! The run-time evaluator, on differential dataflow.
//!
//! `plan` turns rules into a graph of operators, as plain data. `render` builds that graph in a
//! timely scope, for any number of workers and epochs. This file is the driver for one batch.
//! `division` finds what can run on the input piece by piece, and `cluster` joins processes.

mod cluster;
mod division;
mod plan;
mod render;
mod stage;
mod standing;

pub use cluster::Cluster;
pub use division::{Division, Spread};
pub use standing::{RowChange, Standing};

use crate::context::{Cells, Context};
use crate::{Database, Functors, NoFunctors, Program, RunError, Symbols, Table};
use differential_dataflow::input::InputSession;
use plan::Plan;
use stage::Runtime;
use std::{cell::RefCell, rc::Rc, time::Duration};
use timely::communication::allocator::{Allocator, thread::Thread};
use timely::{WorkerConfig, worker::Worker};

/// When to give up on rules that may never finish. The default is never.
#[derive(Clone, Copy, Debug, Default)]
pub struct Limits {
    /// The most rows that may be produced, counting those of intermediate joins.
    pub rows: Option<u64>,
    pub time: Option<Duration>,
}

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
    let context = Context::new(program, symbols, functors)?;
    let plan = Plan::new(program, wanted, &|relation| {
        !input.table(relation).is_empty()
    });
    let runtime = Runtime::new(context, limits);
    run(
        &mut lone_worker(),
        (program, &plan),
        input,
        runtime,
        symbols,
    )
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
        let context = Context::new(program, symbols, Rc::new(NoFunctors))?;
        // Every process must make the same plan, whatever rows it has.
        let is_fed = |relation: usize| program.relations()[relation].is_input();
        let plan = Plan::above(program, (&self.wanted, &self.piecewise), &is_fed);
        let mut alone = lone_worker();
        let worker = cluster.map_or(&mut alone, Cluster::worker);
        run(
            worker,
            (program, &plan),
            input,
            Runtime::new(context, limits),
            symbols,
        )
    }
}

fn lone_worker() -> Worker {
    Worker::new(
        WorkerConfig::default(),
        Allocator::Thread(Thread::default()),
        None,
    )
}

fn run(
    worker: &mut Worker,
    (program, plan): (&Program, &Plan),
    mut input: Database,
    runtime: Runtime,
    symbols: &mut Symbols,
) -> Result<Database, RunError> {
    let (runtime, is_alone) = (Rc::new(runtime), worker.peers() == 1);
    let output = Rc::new(RefCell::new(Database::new(program)));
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
        for (relation, rows) in render::render(scope, plan, &runtime, &mut feed) {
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
    while worker.has_dataflows() && runtime.is_within_limits() {
        worker.step_or_park(Some(patience));
    }
    *symbols = runtime.context.symbols.take();
    runtime.outcome()?;
    match symbols.clash() {
        Some(text) => Err(RunError::SymbolClash(text.to_owned())),
        None => Ok(output.replace(Database { tables: Vec::new() })),
    }
}
