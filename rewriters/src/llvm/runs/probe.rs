//! Tests the conditions of a block's iterations all at once, before any of them runs.

use loopfacts_facts::plan::Probe;
use loopfacts_llvm_api::{Builder, Instruction, Opcode, Predicate, Value};
use rustc_hash::FxHashMap;

use super::super::editor::Editor;
use super::super::nest::{Copy, Nest, Outcome};

struct Prober<'p, 'a, 'm> {
    editor: &'p Editor<'a, 'm>,
    builder: &'p Builder<'a, 'm>,
    probe: &'p Probe,
    lanes: u32,
    inside: Copy<'m>,
    /// The loop's values in the block's first iteration, and in all of them.
    scalars: FxHashMap<Value<'m>, Value<'m>>,
    vectors: FxHashMap<Value<'m>, Value<'m>>,
}

impl<'a, 'm> Editor<'a, 'm> {
    /// Whether all tests have their outcomes in `lanes` iterations, of which the first has `values`
    /// in the header's phis.
    pub(super) fn probe(
        &self,
        probe: &Probe,
        lanes: u32,
        nest: &Nest<'m>,
        values: &[Value<'m>],
        builder: &Builder<'a, 'm>,
    ) -> Outcome<Value<'m>> {
        let phis = nest.header.phis().map(Instruction::value);
        let mut prober = Prober {
            editor: self,
            builder,
            probe,
            lanes,
            inside: Copy::original(nest),
            scalars: phis.zip(values.iter().copied()).collect(),
            vectors: FxHashMap::default(),
        };
        let none = self.ir.integer(lanes, 0);
        let mut hits = none;
        for test in &probe.tests {
            let own = self.instruction(test.condition)?;
            let (tested, unwanted) = match own.condition() {
                Some(selector) => (selector, Vec::from_iter(own.cases().map(|case| case.0))),
                None => {
                    let other = self.ir.integer(1, (!test.outcome).into());
                    (self.boolean(test.condition)?, vec![other])
                }
            };
            let vector = prober.vector(tested)?;
            for value in unwanted {
                hits = builder.binary(Opcode::Or, hits, builder.lanes_equal(vector, value, lanes));
            }
        }
        Ok(builder.compare(Predicate::Eq, hits, none))
    }
}

impl<'m> Prober<'_, '_, 'm> {
    fn own(&self, value: Value<'m>) -> Option<Instruction<'m>> {
        let instruction = value.as_instruction()?;
        (self.inside.holds(instruction.block()?)).then_some(instruction)
    }

    fn scalar(&mut self, value: Value<'m>) -> Outcome<Value<'m>> {
        let (None, Some(own)) = (self.scalars.get(&value), self.own(value)) else {
            return Ok(*self.scalars.get(&value).unwrap_or(&value));
        };
        if own.opcode() == Opcode::Phi {
            return Err("probes at an address that depends on a branch");
        }
        let operands = value.operands().map(|operand| self.scalar(operand));
        let operands: Vec<Value<'m>> = operands.collect::<Outcome<_>>()?;
        let twin = self.builder.copy(own);
        for (index, operand) in (0..).zip(operands) {
            self.editor.ir.set_operand(twin, index, operand);
        }
        self.scalars.insert(value, twin.value());
        Ok(twin.value())
    }

    fn vector(&mut self, value: Value<'m>) -> Outcome<Value<'m>> {
        if let Some(&known) = self.vectors.get(&value) {
            return Ok(known);
        }
        let vector = match self.own(value) {
            None => self.builder.splat(value, self.lanes),
            Some(own) if own.opcode() == Opcode::Load => self.load(own)?,
            Some(own) if own.opcode() == Opcode::Phi => return Err("probes a phi"),
            Some(own) => {
                let count = value.operands().count() - usize::from(own.is_call());
                let operands = value.operands().take(count).map(|each| self.vector(each));
                let operands: Vec<Value<'m>> = operands.collect::<Outcome<_>>()?;
                (self.builder.in_lanes(own, &operands, self.lanes))
                    .ok_or("probes an operation that has no form for lanes")?
            }
        };
        self.vectors.insert(value, vector);
        Ok(vector)
    }

    fn load(&mut self, load: Instruction<'m>) -> Outcome<Value<'m>> {
        let (ir, element) = (self.editor.ir, load.value().ty());
        let mut pointer = self.scalar(load.operand(0).ok_or("probes no address")?)?;
        if self.probe.backward {
            let size = ir.store_size(element).ok_or("probes what has no size")?;
            let bytes = i128::from(size) * i128::from(self.lanes - 1);
            pointer = self.builder.offset(pointer, ir.integer(64, -bytes));
        }
        Ok((self.builder).load_lanes((element, self.lanes), pointer, self.probe.reads_ahead))
    }
}
