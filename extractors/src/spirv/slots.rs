//! Holds values in variables for a while, so that control flow can be edited with no care for phis.

use super::merging::{is_recomputed, unmergeable_values};
use super::{Draft, Flow, Function, Id, Operands, instruction};
use rspirv::dr::Instruction;
use rspirv::spirv::Op;
use rustc_hash::FxHashMap;

/// Variables that are only loaded and stored whole, and that [`Slots::promote`] will remove.
#[derive(Default)]
pub struct Slots {
    /// The type of what each holds.
    pub(super) types: FxHashMap<Id, Id>,
}

/// A value that is used outside the region where it is defined.
struct Escaping {
    node: u32,
    definition: Instruction,
    slot: Option<Id>,
}

impl Slots {
    /// A slot that needs no `OpVariable`.
    pub fn add(&mut self, draft: &mut Draft, type_id: Id) -> Id {
        let slot = draft.fresh();
        self.types.insert(slot, type_id);
        slot
    }

    pub fn store(slot: Id, value: Id) -> Instruction {
        instruction(Op::Store, 0, 0, &[slot, value])
    }

    /// Turns a block's phis into loads with the same ids, fed by stores in its predecessors.
    pub fn demote_phis(
        &mut self,
        function: &mut Function,
        draft: &mut Draft,
        flow: &Flow,
        node: u32,
    ) {
        let mut loads = Vec::new();
        for phi in std::mem::take(&mut function.blocks[node as usize].phis) {
            let slot = self.add(draft, phi.type_id());
            for (value, from) in phi.inputs() {
                function.blocks[flow.node(from) as usize]
                    .body
                    .push(Self::store(slot, value));
            }
            loads.push(instruction(Op::Load, phi.type_id(), phi.result(), &[slot]));
        }
        function.blocks[node as usize].body.splice(..0, loads);
    }

    /// Passes a value through a slot wherever `escapes(defining node, using node)`, if a phi can
    /// carry it.
    pub fn demote_escaping(
        &mut self,
        function: &mut Function,
        draft: &mut Draft,
        flow: &Flow,
        escapes: impl Fn(u32, u32) -> bool,
    ) {
        let mut homes = FxHashMap::default();
        for (node, block) in (0..).zip(&function.blocks) {
            homes.extend(
                block
                    .instructions()
                    .filter_map(|each| Some((each.result_id?, node))),
            );
        }
        for id in unmergeable_values(function, draft.module) {
            homes.remove(&id);
        }
        let mut demotion = Demotion {
            slots: self,
            draft,
            homes,
            escapes: &escapes,
            found: FxHashMap::default(),
        };
        let mut edited = Vec::new();
        for (node, block) in (0..).zip(&function.blocks) {
            let mut users = block.instructions().skip(block.phis.len());
            let mut onward = block
                .successors()
                .flat_map(|next| &function.blocks[flow.node(next) as usize].phis)
                .flat_map(Operands::inputs);
            if users.any(|each| each.ids().any(|id| demotion.is_escaping(id, node)))
                || onward.any(|(id, from)| from == block.label && demotion.is_escaping(id, node))
            {
                edited.push(node);
            }
        }
        for node in edited {
            demotion.edit(function, flow, node);
        }
        for (value, Escaping { node, slot, .. }) in demotion.found {
            let body = &mut function.blocks[node as usize].body;
            // At the end of the block, the value is there whether a phi or the body defines it.
            body.extend(slot.map(|slot| Self::store(slot, value)));
        }
    }
}

struct Demotion<'a, 'm> {
    slots: &'a mut Slots,
    draft: &'a mut Draft<'m>,
    homes: FxHashMap<Id, u32>,
    escapes: &'a dyn Fn(u32, u32) -> bool,
    found: FxHashMap<Id, Escaping>,
}

impl Demotion<'_, '_> {
    fn is_escaping(&self, id: Id, user: u32) -> bool {
        self.homes
            .get(&id)
            .is_some_and(|&home| (self.escapes)(home, user))
    }

    fn edit(&mut self, function: &mut Function, flow: &Flow, node: u32) {
        let mut block = function.blocks[node as usize].clone();
        for mut each in std::mem::take(&mut block.body) {
            self.fetch_operands(function, &mut each, node, &mut block.body);
            block.body.push(each);
        }
        self.fetch_operands(function, &mut block.terminator, node, &mut block.body);
        let (label, successors): (_, Vec<Id>) = (block.label, block.successors().collect());
        function.blocks[node as usize] = block;
        for next in successors.into_iter().map(|next| flow.node(next) as usize) {
            let (mut phis, mut code) = (function.blocks[next].phis.clone(), Vec::new());
            for phi in &mut phis {
                let position = phi.inputs().position(|(_, from)| from == label);
                if let Some(id) = position.and_then(|pair| phi.ids_mut().nth(2 * pair)) {
                    *id = self.fetch(function, *id, node, &mut code);
                }
            }
            function.blocks[next].phis = phis;
            function.blocks[node as usize].body.extend(code);
        }
    }

    fn fetch_operands(
        &mut self,
        function: &Function,
        user: &mut Instruction,
        node: u32,
        code: &mut Vec<Instruction>,
    ) {
        for id in user.ids_mut() {
            *id = self.fetch(function, *id, node, code);
        }
    }

    /// The id under which `node` can use the value, after `code`.
    fn fetch(&mut self, function: &Function, id: Id, node: u32, code: &mut Vec<Instruction>) -> Id {
        if !self.is_escaping(id, node) {
            return id;
        }
        let escaping = self.found.entry(id).or_insert_with(|| {
            let node = self.homes[&id];
            let mut all = function.blocks[node as usize].instructions();
            let definition = all
                .find(|each| each.result() == id)
                .expect("it has a home")
                .clone();
            let slot = (!is_recomputed(self.draft.module, &definition))
                .then(|| self.slots.add(self.draft, definition.type_id()));
            Escaping {
                node,
                definition,
                slot,
            }
        });
        if let Some(slot) = escaping.slot {
            return self
                .draft
                .emit(code, Op::Load, escaping.definition.type_id(), &[slot]);
        }
        let (mut copy, result) = (escaping.definition.clone(), self.draft.copy_of(id));
        copy.result_id = Some(result);
        self.fetch_operands(function, &mut copy, node, code);
        code.push(copy);
        result
    }
}
