//! Standing queries and clusters, on differential dataflow.
//!
//! `plan` turns rules into a graph of operators, as plain data. `render` builds that graph in a
//! timely scope, for any number of workers and epochs. `standing` follows changes. `division` finds
//! what can run on the input piece by piece, `cluster` joins processes, and this file has them
//! finish the work together.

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
use crate::limits::Alarm;
use crate::{Database, NoFunctors, Program, RunError, Settings, Symbols, Table, interpreter};
use differential_dataflow::input::InputSession;
use plan::Plan;
use stage::Runtime;
use std::{cell::RefCell, rc::Rc, time::Duration};
use timely::worker::Worker;

/// While it waits for its peers, a worker still looks at the time limit this often.
const PATIENCE: Duration = Duration::from_millis(100);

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
        settings: Settings,
        cluster: Option<&mut Cluster>,
    ) -> Result<Database, RunError> {
        let (goal, functors) = ((&*self.wanted, &*self.piecewise), Rc::new(NoFunctors));
        let Some(cluster) = cluster else {
            return interpreter::evaluate_above(program, input, symbols, functors, goal, settings);
        };
        let (plan, alarm) = (
            Plan::new(program, goal.0, goal.1, false)?,
            Alarm::start(settings.limits),
        );
        let runtime = Rc::new(Runtime::new(
            Context::new(program, symbols, functors)?,
            alarm.clone(),
        ));
        let output = Rc::new(RefCell::new(Database::new(program)));
        let outcome = alarm.watch_during(|| run(&plan, cluster.worker(), &runtime, input, &output));
        *symbols = runtime.context.symbols.take();
        outcome?;
        match symbols.clash() {
            Some(text) => Err(RunError::SymbolClash(text.to_owned())),
            None => Ok(output.replace(Database::new(program))),
        }
    }
}

fn run(
    plan: &Plan,
    worker: &mut Worker,
    runtime: &Rc<Runtime>,
    mut input: Database,
    output: &Rc<RefCell<Database>>,
) -> Result<(), RunError> {
    let mut sessions = Vec::new();
    worker.dataflow(|scope| {
        let mut feed = |relation| {
            let mut session = InputSession::new();
            let rows = session.to_collection(scope);
            sessions.push((relation, session));
            // Several workers may be given the same row.
            render::distinct(rows, runtime)
        };
        for (relation, rows) in render::render(scope, plan, runtime, &mut feed) {
            let output = output.clone();
            // Within one epoch a stratified program only adds rows, each of them once.
            render::send(rows, runtime, |_| 0)
                .inspect(move |((row, _), _, _)| output.borrow_mut().insert(relation, row));
        }
    });
    for (relation, mut session) in sessions {
        let table = std::mem::replace(input.table_mut(relation), Table::new(0));
        (table.rows()).for_each(|row| session.insert((Cells::from_slice(row), Cells::new())));
    }
    runtime.drive(|| worker.step_or_park(Some(PATIENCE)))
}
