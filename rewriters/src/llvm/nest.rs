//! A loop as it stands just before a step, and a copy of it.

use loopfacts_llvm_api::{Block, Instruction, Location, Metadata, Node, Opcode, Value};
use rustc_hash::{FxHashMap, FxHashSet};

/// What is wrong with a plan, as the end of a sentence.
pub(super) type Outcome<T = ()> = Result<T, &'static str>;

/// A loop with all that is inside it.
pub(super) struct Nest<'m> {
    pub header: Block<'m>,
    /// The one block that dominates the header and jumps to it. See [`Self::check_form`].
    pub preheader: Block<'m>,
    pub blocks: Vec<Block<'m>>,
    /// The outermost first.
    pub loops: Vec<NestedLoop<'m>>,
    pub location: Option<Location<'m>>,
    /// Whether `preheader` is the only reachable block outside that jumps to the header.
    pub has_one_entry: bool,
}

pub(super) struct NestedLoop<'m> {
    pub latches: Vec<Block<'m>>,
    /// The operands of its id, after the first.
    pub properties: Vec<Metadata<'m>>,
}

impl<'m> Nest<'m> {
    /// Checks what a step that copies the nest relies on.
    pub fn check_form(&self) -> Outcome {
        let can_redirect = |block: Block| {
            let opcode = block.terminator().map(Instruction::opcode);
            !matches!(opcode, Some(Opcode::IndirectBr | Opcode::CallBr))
        };
        let only_enters = self
            .preheader
            .successors()
            .all(|target| target == self.header);
        if !(self.has_one_entry && only_enters && can_redirect(self.preheader)) {
            return Err("copies a loop that has no preheader");
        }
        if !self.blocks.iter().copied().all(can_redirect) {
            return Err("copies a loop that jumps to a block's address");
        }
        if self.loops[0].latches.len() == 1 {
            Ok(())
        } else {
            Err("copies a loop with several latches")
        }
    }

    pub fn latch(&self) -> Block<'m> {
        self.loops[0].latches[0]
    }

    pub fn instructions(&self) -> impl Iterator<Item = Instruction<'m>> {
        self.blocks.iter().flat_map(|block| block.instructions())
    }
}

/// What the phis of `block` take when control comes from `from`.
pub(super) fn inputs_from<'m>(block: Block<'m>, from: Block<'m>) -> Vec<Value<'m>> {
    let input = |phi: Instruction<'m>| phi.incoming().find(|input| input.1 == from);
    block
        .phis()
        .filter_map(input)
        .map(|(value, _)| value)
        .collect()
}

/// Where the parts of a nest are in one copy of it. What lies outside maps to itself.
#[derive(Default)]
pub(super) struct Copy<'m> {
    pub blocks: FxHashMap<Block<'m>, Block<'m>>,
    pub values: FxHashMap<Value<'m>, Value<'m>>,
    pub members: FxHashSet<Block<'m>>,
    /// The alias scopes and access groups that belong to this copy alone.
    pub tags: FxHashMap<Node<'m>, Node<'m>>,
}

impl<'m> Copy<'m> {
    /// The nest's own blocks.
    pub fn original(nest: &Nest<'m>) -> Self {
        Self {
            members: nest.blocks.iter().copied().collect(),
            ..Self::default()
        }
    }

    pub fn block(&self, original: Block<'m>) -> Block<'m> {
        *self.blocks.get(&original).unwrap_or(&original)
    }

    pub fn value(&self, original: Value<'m>) -> Value<'m> {
        self.twin(original).unwrap_or(original)
    }

    /// The copy of a value that lies inside.
    pub fn twin(&self, original: Value<'m>) -> Option<Value<'m>> {
        self.values.get(&original).copied()
    }

    /// Each block of the nest, with its copy.
    pub fn blocks(&self) -> impl Iterator<Item = (Block<'m>, Block<'m>)> {
        self.blocks.iter().map(|(&original, &new)| (original, new))
    }

    /// Whether `block` is one of this copy's.
    pub fn holds(&self, block: Block<'m>) -> bool {
        self.members.contains(&block)
    }
}
