//! The run-time evaluator, on differential dataflow.
//!
//! `plan` turns rules into a graph of operators, as plain data. `render` builds that graph in a
//! timely scope, for any number of workers and epochs. This file is the driver for one batch.

mod plan;
mod render;
mod stage;
mod standing;

pub use standing::{RowChange, Standing};

use crate::context::{Cells, Context};
use crate::{Database, Functors, Program, RunError, Symbols, Table};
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
    mut input: Database,
    symbols: &mut Symbols,
    functors: Rc<dyn Functors>,
    wanted: &[usize],
    limits: Limits,
) -> Result<Database, RunError> {
    let runtime = Rc::new(Runtime::new(
        Context::new(program, symbols, functors)?,
        limits,
    ));
    let plan = Plan::new(program, wanted, &|relation| {
        !input.table(relation).is_empty()
    });
    let output = Rc::new(RefCell::new(Database::new(program)));
    let mut worker = Worker::new(
        WorkerConfig::default(),
        Allocator::Thread(Thread::default()),
        None,
    );
    let mut sessions = Vec::new();
    worker.dataflow(|scope| {
        let mut feed = |relation| {
            let mut session = InputSession::new();
            let rows = session.to_collection(scope);
            sessions.push((relation, session));
            rows
        };
        for (relation, rows) in render::render(scope, &plan, &runtime, &mut feed) {
            let output = output.clone();
            // Within one epoch a stratified program only adds rows, each of them once.
            rows.inspect(move |((row, _), _, _)| output.borrow_mut().insert(relation, row));
        }
    });
    for (relation, mut session) in sessions {
        let mut table = std::mem::replace(input.table_mut(relation), Table::new(0));
        table.sort();
        table
            .rows()
            .for_each(|row| session.insert((Cells::from_slice(row), Cells::new())));
    }
    while worker.has_dataflows() && runtime.is_within_limits() {
        worker.step();
    }
    drop(worker);
    *symbols = runtime.context.symbols.take();
    runtime
        .outcome()
        .map(|()| output.replace(Database { tables: Vec::new() }))
}
