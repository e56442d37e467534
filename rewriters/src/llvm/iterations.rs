//! The counters behind `Operation::Iteration`.

use loopfacts_facts::plan::{Operation, Step};
use loopfacts_llvm_api::{Opcode, Value};

use super::editor::Editor;
use super::nest::{Nest, Outcome};

impl<'m> Editor<'_, 'm> {
    /// Adds the counters that recipes read. As header phis, they are handed from copy to copy.
    pub fn count_iterations(&mut self, steps: &[Step]) -> Outcome {
        for step in steps {
            let (recipes, row) = match step {
                Step::Version(step) => (vec![&step.precondition], None),
                Step::Split(step) => (Vec::from_iter(&step.end), None),
                Step::WidenGuard(step) => (vec![&step.precondition], None),
                Step::WideCopy(_) => continue,
                Step::Runs(step) => {
                    let lengths = step.runs.iter().map(|run| &run.length);
                    (Vec::from_iter(lengths.chain(&step.remaining)), None)
                }
                Step::Reorder(step) => {
                    let mut recipes = vec![&step.iterations, &step.precondition];
                    recipes.extend(
                        step.rows
                            .iter()
                            .flat_map(|rows| [&rows.last, &rows.precondition]),
                    );
                    (recipes, step.rows.as_ref().map(|rows| rows.of))
                }
            };
            let operations = recipes.iter().flat_map(|recipe| &recipe.operations);
            let mut counted = Vec::from_iter(operations.filter_map(|operation| match *operation {
                Operation::Iteration(id) if Some(id) != row => Some(id),
                _ => None,
            }));
            if let Step::Version(step) = step {
                counted.extend(step.unwrapped.iter().map(|each| each.within));
            }
            for id in counted {
                if !self.iterations.contains_key(&id) {
                    self.iterations.insert(id, self.counter(&self.nest(id)?)?);
                }
            }
        }
        Ok(())
    }

    fn counter(&self, nest: &Nest<'m>) -> Outcome<Value<'m>> {
        let [latch] = nest.loops[0].latches[..] else {
            return Err("counts a loop with several latches");
        };
        let end = latch
            .terminator()
            .ok_or("counts a loop that is being built")?;
        let [zero, one] = [0, 1].map(|number| self.ir.integer(64, number));
        let counter = self.phi(nest.header, zero.ty(), &[]);
        let next = self
            .ir
            .builder_before(end)
            .binary(Opcode::Add, counter.value(), one);
        for from in nest.header.predecessors() {
            self.ir
                .add_incoming(counter, if from == latch { next } else { zero }, from);
        }
        Ok(counter.value())
    }
}
