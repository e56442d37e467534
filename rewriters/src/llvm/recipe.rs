//! Turns a recipe into instructions.

use loopfacts_facts as facts;
use loopfacts_facts::plan::{Operation, Recipe, Slot};
use loopfacts_llvm_api::{Block, Builder, Instruction, Opcode, Predicate, Value};
use rustc_hash::FxHashMap;

use super::editor::Editor;
use super::nest::{Nest, Outcome};

/// A recipe's code, and what it computed.
pub(super) struct Evaluation<'e, 'a, 'm> {
    pub editor: &'e Editor<'a, 'm>,
    /// Where the code ends.
    pub builder: Builder<'a, 'm>,
    flow: Option<Flow<'e, 'm>>,
    /// True unless something has failed since the last branch. `None` if nothing could have.
    passing: Option<Value<'m>>,
    results: Vec<Option<Value<'m>>>,
    loaded: FxHashMap<facts::Value, Value<'m>>,
    /// What stands for each phi of the header.
    phis: FxHashMap<Value<'m>, Value<'m>>,
}

/// A load must not run after a failure, so a branch goes ahead of it.
struct Flow<'e, 'm> {
    nest: &'e Nest<'m>,
    on_failure: Block<'m>,
    /// The last is still open. Each of the others can jump to `on_failure`.
    blocks: Vec<Block<'m>>,
}

impl<'a, 'm> Editor<'a, 'm> {
    /// Evaluates `recipe` from the open block `start`.
    pub fn evaluate<'e>(
        &'e self,
        recipe: &Recipe,
        nest: &'e Nest<'m>,
        start: Block<'m>,
        on_failure: Block<'m>,
    ) -> Outcome<Evaluation<'e, 'a, 'm>> {
        self.evaluate_at(recipe, nest, [start, on_failure], &[])
    }

    /// The same between two iterations, where the header's phis are about to take `values`.
    pub fn evaluate_at<'e>(
        &'e self,
        recipe: &Recipe,
        nest: &'e Nest<'m>,
        [start, on_failure]: [Block<'m>; 2],
        values: &[Value<'m>],
    ) -> Outcome<Evaluation<'e, 'a, 'm>> {
        let phis = nest.header.phis().map(Instruction::value);
        let phis = phis.zip(values.iter().copied()).collect();
        let flow = Flow {
            nest,
            on_failure,
            blocks: vec![start],
        };
        Evaluation::run(self, recipe, self.builder(nest, start), Some(flow), phis)
    }

    /// Evaluates a recipe that has no load just before `instruction`.
    pub fn evaluate_before(
        &self,
        recipe: &Recipe,
        instruction: Instruction<'m>,
    ) -> Outcome<Evaluation<'_, 'a, 'm>> {
        Evaluation::run(
            self,
            recipe,
            self.ir.builder_before(instruction),
            None,
            FxHashMap::default(),
        )
    }
}

impl<'e, 'a, 'm> Evaluation<'e, 'a, 'm> {
    fn run(
        editor: &'e Editor<'a, 'm>,
        recipe: &Recipe,
        builder: Builder<'a, 'm>,
        flow: Option<Flow<'e, 'm>>,
        phis: FxHashMap<Value<'m>, Value<'m>>,
    ) -> Outcome<Self> {
        let (results, loaded) = Default::default();
        let mut evaluation = Self {
            editor,
            builder,
            flow,
            passing: None,
            results,
            loaded,
            phis,
        };
        for &operation in &recipe.operations {
            let result = evaluation.operation(operation)?;
            evaluation.results.push(result);
        }
        Ok(evaluation)
    }

    /// Whether the recipe has passed, given that control got to its end.
    pub fn passed(&self) -> Value<'m> {
        self.passing.unwrap_or_else(|| self.editor.ir.integer(1, 1))
    }

    pub fn last_number(&self) -> Outcome<Value<'m>> {
        self.number(self.results.len().wrapping_sub(1))
    }

    /// The blocks of the code. All but the last can leave early, on failure.
    pub fn blocks(&self) -> &[Block<'m>] {
        self.flow.as_ref().map_or(&[], |flow| &flow.blocks)
    }

    fn result(&self, slot: Slot, bits: u32) -> Option<Value<'m>> {
        (*self.results.get(slot)?).filter(|value| value.ty().integer_bits() == Some(bits))
    }

    pub fn number(&self, slot: Slot) -> Outcome<Value<'m>> {
        self.result(slot, 64)
            .ok_or("computes with what is not an earlier number")
    }

    fn boolean(&self, slot: Slot) -> Outcome<Value<'m>> {
        self.result(slot, 1)
            .ok_or("computes with what is not an earlier boolean")
    }

    pub fn constant(&self, value: i64) -> Value<'m> {
        self.editor.ir.integer(64, value.into())
    }

    pub fn require(&mut self, condition: Value<'m>) {
        let both = |earlier| self.builder.binary(Opcode::And, earlier, condition);
        self.passing = Some(self.passing.map_or(condition, both));
    }

    fn operation(&mut self, operation: Operation) -> Outcome<Option<Value<'m>>> {
        let builder = &self.builder;
        Ok(Some(match operation {
            Operation::Constant(value) => self.constant(value),
            Operation::Read { value, signed } => {
                let value = self.editor.value(value)?;
                self.read(*self.phis.get(&value).unwrap_or(&value), signed)?
                    .1
            }
            Operation::Iteration(around) => self.editor.iteration(around)?,
            Operation::Load {
                like,
                base,
                offset,
                signed,
            } => self.load(like, base, offset, signed)?,
            Operation::Arithmetic {
                operator,
                left,
                right,
                checked,
            } => self.arithmetic(operator, self.number(left)?, self.number(right)?, checked),
            Operation::Divide(left, right) => self.divide(self.number(left)?, self.number(right)?),
            Operation::Min(a, b) => self.pick(Predicate::Slt, self.number(a)?, self.number(b)?),
            Operation::Max(a, b) => self.pick(Predicate::Sgt, self.number(a)?, self.number(b)?),
            Operation::Wrap {
                value,
                bits: bits @ 1..=64,
                signed,
            } => builder.resize(
                builder.resize(self.number(value)?, bits, signed),
                64,
                signed,
            ),
            Operation::Wrap { .. } => return Err("wraps to an impossible width"),
            Operation::AtMost(a, b) => {
                builder.compare(Predicate::Sle, self.number(a)?, self.number(b)?)
            }
            Operation::Both(a, b) => {
                builder.binary(Opcode::And, self.boolean(a)?, self.boolean(b)?)
            }
            Operation::Either(a, b) => {
                builder.binary(Opcode::Or, self.boolean(a)?, self.boolean(b)?)
            }
            Operation::Require(condition) => {
                self.require(self.boolean(condition)?);
                return Ok(None);
            }
        }))
    }

    /// The value frozen, and that as a number.
    fn read(&self, value: Value<'m>, signed: bool) -> Outcome<(Value<'m>, Value<'m>)> {
        let ty = value.ty();
        let pointer_bits =
            || Some(8 * self.editor.ir.store_size(ty).filter(|_| ty.is_pointer())? as u32);
        let bits = ty
            .integer_bits()
            .or_else(pointer_bits)
            .filter(|&bits| bits <= 64);
        let bits = bits.ok_or("reads what is not an integer or pointer of at most 64 bits")?;
        let frozen = if value.as_integer().is_some() {
            value
        } else {
            self.builder.freeze(value)
        };
        Ok((
            frozen,
            self.builder
                .resize(self.builder.resize(frozen, bits, signed), 64, signed),
        ))
    }

    fn load(
        &mut self,
        like: facts::Value,
        base: facts::Value,
        offset: Slot,
        signed: bool,
    ) -> Outcome<Value<'m>> {
        let model = self.editor.instruction(like)?;
        let base = self
            .loaded
            .get(&base)
            .map_or_else(|| self.editor.value(base), |&v| Ok(v))?;
        if model.opcode() != Opcode::Load || !base.ty().is_pointer() {
            return Err("loads without a model or a pointer");
        }
        let flow = self.flow.as_mut().ok_or("loads where it cannot branch")?;
        if let Some(passing) = self.passing.take() {
            let next = self.editor.new_block(flow.nest, "check");
            self.builder.branch(passing, next, flow.on_failure);
            self.builder = self.editor.builder(flow.nest, next);
            flow.blocks.push(next);
        }
        let address = self.builder.offset(base, self.number(offset)?);
        let load = self
            .builder
            .load(model.value().ty(), address, model.alignment().unwrap_or(1));
        let (frozen, number) = self.read(load.value(), signed)?;
        self.loaded.insert(like, frozen);
        Ok(number)
    }

    fn pick(&self, predicate: Predicate, a: Value<'m>, b: Value<'m>) -> Value<'m> {
        self.builder
            .select(self.builder.compare(predicate, a, b), a, b)
    }
}
