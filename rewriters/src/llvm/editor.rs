//! One function as its plan is carried out, and the small changes that all steps share.

use loopfacts_extractors::llvm::Numbering;
use loopfacts_facts as facts;
use loopfacts_facts::plan::{FixedCondition, Role, Target};
use loopfacts_llvm_api::{Block, Builder, Function, Instruction, Ir, Opcode, Type, Value};
use rustc_hash::FxHashMap;

use super::nest::{Copy, Nest, Outcome};
use super::survey::Survey;

/// A phi's value on one edge.
pub(super) type Input<'m> = (Value<'m>, Block<'m>);

pub(super) struct Editor<'a, 'm> {
    pub ir: &'a Ir<'m>,
    pub function: Function<'m>,
    pub numbering: Numbering<'m>,
    pub survey: Survey<'m>,
    /// The copies that steps have added, each under the `copies` of a target in it.
    made: FxHashMap<Vec<(facts::Loop, Role)>, Copy<'m>>,
    /// The copies that the current step's target lies in.
    within: Vec<(facts::Loop, Role)>,
    /// The successor of each phi that has been rebuilt.
    rebuilt: FxHashMap<Value<'m>, Value<'m>>,
    /// The phi that counts each loop's iterations, where a recipe reads it.
    pub iterations: FxHashMap<facts::Loop, Value<'m>>,
    /// The preconditions that each guard has been given so far.
    pub widened: FxHashMap<Instruction<'m>, Value<'m>>,
    /// Conditions that guards no longer test. Later steps may still name them.
    pub displaced: Vec<Value<'m>>,
    /// The result is only to be observed, and its fall-backs are of no interest.
    pub is_trial: bool,
}

impl<'a, 'm> Editor<'a, 'm> {
    pub fn new(ir: &'a Ir<'m>, function: Function<'m>, numbering: Numbering<'m>) -> Self {
        let (made, within, rebuilt, iterations, widened, displaced) = Default::default();
        Self {
            ir,
            function,
            numbering,
            survey: Survey::of(function),
            made,
            within,
            rebuilt,
            iterations,
            widened,
            displaced,
            is_trial: false,
        }
    }

    /// From here on, ids stand for their counterparts in the copy that holds `target`.
    pub fn aim_at(&mut self, target: &Target) -> Outcome {
        self.within.clone_from(&target.copies);
        let exists = self.within.is_empty() || self.made.contains_key(&self.within);
        exists
            .then_some(())
            .ok_or("names a copy that no earlier step made")
    }

    /// Keeps a finished copy of `target`, for later steps to name.
    pub fn keep(&mut self, target: &Target, role: Role, copy: Copy<'m>) {
        self.survey.add(copy.blocks());
        let path = [&target.copies[..], &[(target.original, role)]].concat();
        self.made.insert(path, copy);
    }

    fn enclosing_copies(&self) -> impl Iterator<Item = &Copy<'m>> {
        (1..=self.within.len()).map(|depth| &self.made[&self.within[..depth]])
    }

    /// The value, and each phi that has replaced it in turn.
    fn incarnations(&self, value: Value<'m>) -> impl Iterator<Item = Value<'m>> {
        std::iter::successors(Some(value), |old| self.rebuilt.get(old).copied())
    }

    fn current(&self, value: Value<'m>) -> Value<'m> {
        let copied = self.enclosing_copies().fold(value, |value, copy| {
            let mut all = self.incarnations(value);
            all.find_map(|each| copy.twin(each)).unwrap_or(value)
        });
        self.incarnations(copied).last().unwrap_or(copied)
    }

    pub fn current_block(&self, block: Block<'m>) -> Block<'m> {
        (self.enclosing_copies()).fold(block, |block, copy| copy.block(block))
    }

    pub fn block(&self, id: facts::Block) -> Outcome<Block<'m>> {
        let block = self.numbering.block(id);
        Ok(self.current_block(block.ok_or("names a block that does not exist")?))
    }

    pub fn value(&self, id: facts::Value) -> Outcome<Value<'m>> {
        let value = self.numbering.value(id);
        Ok(self.current(value.ok_or("names a value that does not exist")?))
    }

    pub fn iteration(&self, id: facts::Loop) -> Outcome<Value<'m>> {
        let counter = self.iterations.get(&id);
        Ok(self.current(*counter.ok_or("counts a loop that does not exist")?))
    }

    pub fn instruction(&self, id: facts::Value) -> Outcome<Instruction<'m>> {
        self.value(id)?
            .as_instruction()
            .ok_or("names a value that is not an instruction")
    }

    pub fn boolean(&self, id: facts::Value) -> Outcome<Value<'m>> {
        let value = self.value(id)?;
        (value.ty().integer_bits() == Some(1))
            .then_some(value)
            .ok_or("tests a non-boolean")
    }

    /// An empty block ahead of the nest, named after its header.
    pub fn new_block(&self, nest: &Nest<'m>, role: &str) -> Block<'m> {
        self.ir
            .insert_block(nest.header, &suffixed(nest.header.value(), role))
    }

    /// New code takes the position of the loop.
    pub fn builder(&self, nest: &Nest<'m>, block: Block<'m>) -> Builder<'a, 'm> {
        let builder = self.ir.builder_at_end(block);
        builder.set_location(nest.location);
        builder
    }

    pub fn phi(&self, block: Block<'m>, ty: Type<'m>, inputs: &[Input<'m>]) -> Instruction<'m> {
        let phi = self.ir.builder_at_start(block).phi(ty);
        self.add_inputs(phi, inputs);
        phi
    }

    pub fn add_inputs(&self, phi: Instruction<'m>, inputs: &[Input<'m>]) {
        for &(value, from) in inputs {
            self.ir.add_incoming(phi, value, from);
        }
    }

    /// Sends every edge from `from` to `old` to `new` instead, and says how many there were.
    pub fn redirect(&self, from: Block<'m>, old: Block<'m>, new: Block<'m>) -> usize {
        let Some(terminator) = from.terminator() else {
            return 0;
        };
        let edges = (0..)
            .zip(terminator.successors())
            .filter(|&(_, target)| target == old);
        edges
            .map(|(index, _)| self.ir.set_successor(terminator, index, new))
            .count()
    }

    /// Replaces the inputs that the phis of `block` have from `old` with those that `new` gives for
    /// each phi's position. The C API cannot change a phi's blocks, so the phis are rebuilt.
    pub fn replace_inputs(
        &mut self,
        block: Block<'m>,
        old: Block<'m>,
        new: impl Fn(usize) -> Option<Input<'m>>,
    ) {
        for (position, phi) in block.phis().collect::<Vec<_>>().into_iter().enumerate() {
            let fresh = self.ir.builder_before(phi).phi(phi.value().ty());
            let kept = phi.incoming().filter(|&(_, from)| from != old);
            self.add_inputs(
                fresh,
                &new(position).into_iter().chain(kept).collect::<Vec<_>>(),
            );
            self.ir.copy_fast_math_flags(phi, fresh);
            self.ir.replace_uses(phi, fresh.value());
            self.ir.erase(phi);
            self.ir.set_name(fresh.value(), &phi.value().name());
            self.rebuilt.insert(phi.value(), fresh.value());
        }
    }

    /// Ends the open block `from` with a jump into `copy`, whose header phis start with `values`.
    pub fn enter(
        &mut self,
        nest: &Nest<'m>,
        copy: &Copy<'m>,
        from: Block<'m>,
        values: &[Value<'m>],
    ) {
        let header = copy.block(nest.header);
        self.builder(nest, from).jump(header);
        self.replace_inputs(header, nest.preheader, |position| {
            Some((values[position], from))
        });
    }

    /// Gives conditions their known outcomes in `copy`. This must come before phis are rebuilt.
    pub fn fix(&self, nest: &Nest<'m>, copy: &Copy<'m>, fixed: &[FixedCondition]) -> Outcome {
        for &FixedCondition { condition, outcome } in fixed {
            let own = copy.value(self.value(condition)?).as_instruction();
            if let Some(switch) = own.filter(|own| own.opcode() == Opcode::Switch) {
                self.take_default(switch)?;
                continue;
            }
            let condition = copy.value(self.boolean(condition)?);
            let constant = self.ir.integer(1, outcome.into());
            let is_inside = |each: &Instruction<'m>| each.block().is_some_and(|b| copy.holds(b));
            // What the copy computes has its outcome after the loop too. A `freeze` has just one.
            let is_own = condition
                .as_instruction()
                .is_some_and(|own| is_inside(&own));
            // A constant has nothing to gain, and its users are all over the module.
            let users = if condition.as_integer().is_some() {
                Vec::new()
            } else {
                condition.users()
            };
            for user in users.into_iter().filter(|user| is_own || is_inside(user)) {
                let entering = user.incoming().position(|(_, from)| from == nest.preheader);
                for (index, operand) in user.value().operands().enumerate() {
                    if operand == condition && Some(index) != entering {
                        self.ir.set_operand(user, index as u32, constant);
                    }
                }
            }
        }
        Ok(())
    }

    fn take_default(&self, switch: Instruction<'m>) -> Outcome {
        let cases = Vec::from_iter(switch.cases().map(|(case, _)| case));
        let bits = switch.condition().and_then(|each| each.ty().integer_bits());
        let others =
            (0..=cases.len()).filter_map(|each| Some(self.ir.integer(bits?, each as i128)));
        let other = others.into_iter().find(|each| !cases.contains(each));
        (self.ir).set_operand(
            switch,
            0,
            other.ok_or("skips the cases of a switch that has all")?,
        );
        Ok(())
    }

    /// A slot among the function's own, for `count` elements.
    pub fn stack_array(&self, element: Type<'m>, count: u32) -> Value<'m> {
        let entry = self.function.blocks().next();
        let builder = (self.ir).builder_at_start(entry.expect("a defined function has a block"));
        builder.set_location(None);
        builder.stack_array(element, count)
    }

    /// Removes the conditions that widening left unused. LLVM only recognises a widenable
    /// condition that has one use.
    pub fn finish(mut self) {
        while let Some(value) = self.displaced.pop() {
            let Some(unused) = value.as_instruction().filter(|_| value.users().is_empty()) else {
                continue;
            };
            let is_pure = matches!(
                unused.opcode(),
                Opcode::And | Opcode::Select | Opcode::Freeze | Opcode::ICmp
            );
            if is_pure && unused.block().is_some() {
                self.displaced.extend(value.operands());
                self.ir.erase(unused);
            }
        }
    }
}

/// What is unnamed stays so, as the compiler chose.
pub(super) fn suffixed(value: Value, role: &str) -> String {
    let name = value.name();
    if name.is_empty() {
        name
    } else {
        format!("{name}.{role}")
    }
}
