//! Turns slots into SSA values: a phi wherever a load may need one, and then only those that choose.

use super::{Draft, Flow, Function, Id, Operands, Slots, Substitution, instruction};
use crate::graph::LoopForest;
use rspirv::spirv::{Decoration, Op};
use rustc_hash::FxHashMap;

struct Phi {
    result: Id,
    slot: Id,
    node: u32,
    /// Values, with the labels they come from.
    inputs: Vec<(Id, Id)>,
}

struct Promotion<'a, 'm> {
    slots: &'a Slots,
    draft: &'a mut Draft<'m>,
    flow: &'a Flow,
    loops: Option<LoopForest>,
    /// Unlike the flow's, these include unreachable continue targets.
    predecessors: Vec<Vec<u32>>,
    /// By node and slot.
    stored: FxHashMap<(u32, Id), Id>,
    on_entry: FxHashMap<(u32, Id), Id>,
    phis: Vec<Phi>,
}

impl Slots {
    /// Removes every slot. With `close_loops`, a value leaves its loop only through a phi.
    pub fn promote(self, function: &mut Function, draft: &mut Draft, close_loops: bool) {
        let flow = Flow::new(function);
        let mut predecessors = vec![Vec::new(); function.blocks.len()];
        for (node, block) in (0..).zip(&function.blocks) {
            block
                .successors()
                .for_each(|next| predecessors[flow.node(next) as usize].push(node));
        }
        predecessors.iter_mut().for_each(Vec::dedup);
        let mut promotion = Promotion {
            slots: &self,
            draft,
            flow: &flow,
            loops: close_loops.then(|| LoopForest::new(&flow.cfg, &flow.dominators)),
            predecessors,
            stored: FxHashMap::default(),
            on_entry: FxHashMap::default(),
            phis: Vec::new(),
        };
        let mut substitution = promotion.remove_accesses(function);
        promotion.complete_phis(function);
        promotion.remove_trivial_phis(function, &mut substitution);
        for phi in promotion.phis {
            let operands: Vec<Id> = phi
                .inputs
                .iter()
                .flat_map(|&(value, from)| [value, from])
                .collect();
            let made = instruction(Op::Phi, self.types[&phi.slot], phi.result, &operands);
            function.blocks[phi.node as usize].phis.push(made);
        }
        substitution.apply(function);
    }
}

impl Promotion<'_, '_> {
    fn remove_accesses(&mut self, function: &mut Function) -> Substitution {
        let (mut substitution, mut exposed) = (Substitution::default(), Vec::new());
        for (node, block) in (0..).zip(&mut function.blocks) {
            for each in std::mem::take(&mut block.body) {
                let slot = if each.op() == Op::Variable {
                    each.result()
                } else {
                    each.id(0)
                };
                match each.op() {
                    _ if !self.slots.types.contains_key(&slot) => block.body.push(each),
                    Op::Store | Op::Variable => {
                        if each.id(1) != 0 {
                            self.stored.insert((node, slot), each.id(1));
                            self.name(each.id(1), slot);
                        }
                        if self.draft.shadows.contains(&slot) {
                            block.body.push(each);
                        }
                    }
                    _ => {
                        let mut result = each.result();
                        // The decoration belongs to this use of the value alone.
                        if self.draft.module.has(result, Decoration::NonUniform) {
                            result = self.draft.fresh();
                            block.body.push(instruction(
                                Op::CopyObject,
                                each.type_id(),
                                each.result(),
                                &[result],
                            ));
                        }
                        match self.stored.get(&(node, slot)) {
                            Some(&value) => substitution.insert(result, value),
                            None => exposed.push((result, node, slot)),
                        }
                    }
                }
            }
        }
        for (load, node, slot) in exposed {
            substitution.insert(load, self.value_on_entry(node, slot));
        }
        substitution
    }

    fn name(&mut self, value: Id, slot: Id) {
        if let Some(name) = self.draft.module.name(slot, None) {
            self.draft
                .variables
                .entry(value)
                .or_insert_with(|| name.to_owned());
        }
    }

    /// Whether `user` lies outside the innermost loop of `home`, when loops are to be closed.
    fn leaves_loop(&self, home: u32, user: u32) -> bool {
        self.loops.as_ref().is_some_and(|loops| {
            loops
                .innermost(home)
                .is_some_and(|inner| !loops.around(user).any(|each| each == inner))
        })
    }

    fn value_on_entry(&mut self, start: u32, slot: Id) -> Id {
        let mut node = start;
        let value = loop {
            if let Some(&known) = self.on_entry.get(&(node, slot)) {
                break known;
            }
            match self.predecessors[node as usize][..] {
                _ if node == 0 || !self.flow.reaches(node) => {
                    break self.draft.undefined(self.slots.types[&slot]);
                }
                [only] if !self.leaves_loop(only, node) => match self.stored.get(&(only, slot)) {
                    Some(&value) => break value,
                    None => node = only,
                },
                _ => {
                    let result = self.draft.fresh();
                    self.name(result, slot);
                    self.phis.push(Phi {
                        result,
                        slot,
                        node,
                        inputs: Vec::new(),
                    });
                    break result;
                }
            }
        };
        self.on_entry
            .extend([((node, slot), value), ((start, slot), value)]);
        value
    }

    fn complete_phis(&mut self, function: &Function) {
        let mut done = 0;
        while let Some(&Phi {
            result, slot, node, ..
        }) = self.phis.get(done)
        {
            for from in self.predecessors[node as usize].clone() {
                let value = match self.stored.get(&(from, slot)) {
                    _ if !self.flow.reaches(from) => result,
                    Some(&value) => value,
                    None => self.value_on_entry(from, slot),
                };
                self.phis[done]
                    .inputs
                    .push((value, function.blocks[from as usize].label));
            }
            done += 1;
        }
    }

    fn remove_trivial_phis(&mut self, function: &Function, substitution: &mut Substitution) {
        let mut homes: FxHashMap<Id, u32> =
            self.phis.iter().map(|phi| (phi.result, phi.node)).collect();
        for (node, block) in (0..).zip(&function.blocks) {
            homes.extend(
                block
                    .instructions()
                    .filter_map(|each| Some((each.result_id?, node))),
            );
        }
        let mut phis = std::mem::take(&mut self.phis);
        phis.sort_by_key(|phi| phi.node);
        loop {
            let before = phis.len();
            phis.retain(|phi| {
                let inputs = phi
                    .inputs
                    .iter()
                    .map(|&(value, _)| substitution.resolve(value));
                let mut others = inputs.filter(|&value| value != phi.result);
                let only = others
                    .next()
                    .filter(|&first| others.all(|value| value == first));
                let only = only.filter(|value| {
                    !homes
                        .get(value)
                        .is_some_and(|&home| self.leaves_loop(home, phi.node))
                });
                only.inspect(|&value| substitution.insert(phi.result, value))
                    .is_none()
            });
            if phis.len() == before {
                break;
            }
        }
        self.phis = phis;
    }
}
