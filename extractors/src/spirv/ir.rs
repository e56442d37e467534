//! Functions and blocks, in a shape that is easy to edit.

use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::Op;
use rustc_hash::FxHashMap;
use std::ops::Range;

/// A result id. 0 stands for none.
pub type Id = u32;

/// An instruction whose operands are all ids. A `result_type` or `result` of 0 is left out.
pub fn instruction(op: Op, result_type: Id, result: Id, operands: &[Id]) -> Instruction {
    let present = |id| (id != 0).then_some(id);
    let operands = operands.iter().map(|&id| Operand::IdRef(id)).collect();
    Instruction::new(op, present(result_type), present(result), operands)
}

/// Short ways to read an instruction. What is missing reads as 0 or as empty.
pub trait Operands {
    fn op(&self) -> Op;
    fn result(&self) -> Id;
    fn type_id(&self) -> Id;
    fn id(&self, position: usize) -> Id;
    fn ids(&self) -> impl Iterator<Item = Id>;
    fn ids_mut(&mut self) -> impl Iterator<Item = &mut Id>;
    fn literal(&self, position: usize) -> u64;
    fn text(&self, position: usize) -> &str;
    /// A phi's values, each with the block it comes from.
    fn inputs(&self) -> impl Iterator<Item = (Id, Id)>;
}

impl Operands for Instruction {
    fn op(&self) -> Op {
        self.class.opcode
    }

    fn result(&self) -> Id {
        self.result_id.unwrap_or(0)
    }

    fn type_id(&self) -> Id {
        self.result_type.unwrap_or(0)
    }

    fn id(&self, position: usize) -> Id {
        (self.operands.get(position).and_then(Operand::id_ref_any)).unwrap_or(0)
    }

    fn ids(&self) -> impl Iterator<Item = Id> {
        self.operands.iter().filter_map(Operand::id_ref_any)
    }

    fn ids_mut(&mut self) -> impl Iterator<Item = &mut Id> {
        self.operands.iter_mut().filter_map(Operand::id_ref_any_mut)
    }

    fn literal(&self, position: usize) -> u64 {
        match self.operands.get(position) {
            Some(&(Operand::LiteralBit32(word) | Operand::LiteralExtInstInteger(word))) => {
                word.into()
            }
            Some(&Operand::LiteralBit64(words)) => words,
            _ => 0,
        }
    }

    fn text(&self, position: usize) -> &str {
        match self.operands.get(position) {
            Some(Operand::LiteralString(text)) => text,
            _ => "",
        }
    }

    fn inputs(&self) -> impl Iterator<Item = (Id, Id)> {
        (0..self.operands.len() / 2).map(|pair| (self.id(2 * pair), self.id(2 * pair + 1)))
    }
}

#[derive(Clone, Debug)]
pub struct Block {
    pub label: Id,
    pub phis: Vec<Instruction>,
    pub body: Vec<Instruction>,
    /// `OpLoopMerge` or `OpSelectionMerge`.
    pub merge: Option<Instruction>,
    pub terminator: Instruction,
}

impl Block {
    /// An empty block that goes on to `target`.
    pub fn jump(label: Id, target: Id) -> Self {
        Self::ending(label, instruction(Op::Branch, 0, 0, &[target]))
    }

    pub fn ending(label: Id, terminator: Instruction) -> Self {
        Self {
            label,
            phis: Vec::new(),
            body: Vec::new(),
            merge: None,
            terminator,
        }
    }

    pub fn instructions(&self) -> impl Iterator<Item = &Instruction> {
        (self.phis.iter().chain(&self.body).chain(&self.merge)).chain([&self.terminator])
    }

    pub fn instructions_mut(&mut self) -> impl Iterator<Item = &mut Instruction> {
        (self
            .phis
            .iter_mut()
            .chain(&mut self.body)
            .chain(&mut self.merge))
        .chain([&mut self.terminator])
    }

    pub fn successors(&self) -> impl Iterator<Item = Id> {
        let skipped = match self.terminator.op() {
            Op::Branch => 0,
            Op::BranchConditional | Op::Switch => 1,
            _ => self.terminator.operands.len(),
        };
        self.terminator.ids().skip(skipped)
    }

    /// The merge block and continue target that this block declares.
    pub fn declared(&self) -> impl Iterator<Item = Id> {
        self.merge.iter().flat_map(|merge| merge.ids().take(2))
    }

    pub fn loop_merge(&self) -> Option<&Instruction> {
        self.merge
            .as_ref()
            .filter(|merge| merge.op() == Op::LoopMerge)
    }

    /// Makes the terminator and the merge instruction name `to` in place of `from`.
    pub fn redirect(&mut self, from: Id, to: Id) {
        let ends = self.merge.iter_mut().chain([&mut self.terminator]);
        for id in ends.flat_map(Operands::ids_mut).filter(|id| **id == from) {
            *id = to;
        }
    }
}

#[derive(Clone, Debug)]
pub struct Function {
    /// Unique in the module: its `OpName`, its id, or both.
    pub name: String,
    pub definition: Instruction,
    pub parameters: Vec<Instruction>,
    /// The entry comes first. A declaration has none.
    pub blocks: Vec<Block>,
    /// Where it lies in the module's words.
    pub words: Range<usize>,
}

impl Function {
    pub fn instructions(&self) -> impl Iterator<Item = &Instruction> {
        self.blocks.iter().flat_map(Block::instructions)
    }

    /// The parameters and instructions, by their results.
    pub fn definitions(&self) -> FxHashMap<Id, &Instruction> {
        let all = self.parameters.iter().chain(self.instructions());
        all.filter_map(|each| Some((each.result_id?, each)))
            .collect()
    }
}

/// Values to be replaced with others, which may be replaced in turn.
#[derive(Default)]
pub struct Substitution(FxHashMap<Id, Id>);

impl Substitution {
    pub fn insert(&mut self, old: Id, new: Id) {
        let new = self.resolve(new);
        if old != new {
            self.0.insert(old, new);
        }
    }

    pub fn resolve(&self, mut id: Id) -> Id {
        while let Some(&next) = self.0.get(&id) {
            id = next;
        }
        id
    }

    pub fn replaces(&self, id: Id) -> bool {
        self.0.contains_key(&id)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Rewrites the uses of the replaced values, and removes their definitions.
    pub fn apply(&self, function: &mut Function) {
        for block in &mut function.blocks {
            block.phis.retain(|phi| !self.replaces(phi.result()));
            block.body.retain(|each| !self.replaces(each.result()));
            for id in block.instructions_mut().flat_map(Operands::ids_mut) {
                *id = self.resolve(*id);
            }
        }
    }
}
