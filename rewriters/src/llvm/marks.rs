//! The metadata of copies: loop ids, alias scopes and access groups.

use loopfacts_facts::plan::REWRITTEN_HINT;
use loopfacts_llvm_api::{Function, Instruction, Metadata, Node};
use rustc_hash::FxHashMap;

use super::editor::Editor;
use super::nest::{Copy, Nest};

/// The list that a `noalias.scope.decl` declares.
pub(super) fn declared_scopes(instruction: Instruction<'_>) -> Option<Node<'_>> {
    let name = instruction
        .called_function()
        .and_then(Function::intrinsic_name)?;
    instruction
        .operand(0)
        .filter(|_| name == "experimental.noalias.scope.decl")?
        .as_node()
}

pub(super) fn nodes<'m>(operands: Vec<Metadata<'m>>) -> impl Iterator<Item = Node<'m>> {
    operands.into_iter().filter_map(|operand| operand.as_node())
}

/// The operands of a loop's `parallel_accesses` property, and none of any other.
fn parallel_groups<'m>(property: &Metadata<'m>) -> Vec<Metadata<'m>> {
    let operands = property.as_node().map(Node::operands).unwrap_or_default();
    let name = operands.first().and_then(Metadata::as_text);
    if name == Some("llvm.loop.parallel_accesses") {
        operands
    } else {
        Vec::new()
    }
}

impl<'m> Editor<'_, 'm> {
    /// A scope declared in the nest holds for one execution of its declaration, and a group of its
    /// loops for one loop. Neither may be shared with a copy.
    pub fn fresh_tags(&self, nest: &Nest<'m>) -> FxHashMap<Node<'m>, Node<'m>> {
        let mut tags = FxHashMap::default();
        for list in nest.instructions().filter_map(declared_scopes) {
            for scope in nodes(list.operands()) {
                let operands = scope.operands();
                let domain_and_name = operands.get(1..).unwrap_or_default();
                tags.entry(scope)
                    .or_insert_with(|| self.ir.self_referring_node(domain_and_name));
            }
        }
        for property in nest.loops.iter().flat_map(|each| &each.properties) {
            for group in nodes(parallel_groups(property)) {
                tags.entry(group)
                    .or_insert_with(|| self.ir.distinct_empty_node());
            }
        }
        tags
    }

    /// A tag, or a list that holds tags, as it is in `copy`.
    fn retagged(&self, copy: &Copy<'m>, node: Node<'m>) -> Node<'m> {
        if let Some(&tag) = copy.tags.get(&node) {
            return tag;
        }
        let (mut operands, mut changed) = (node.operands(), false);
        for operand in &mut operands {
            if let Some(&tag) = operand.as_node().and_then(|old| copy.tags.get(&old)) {
                (*operand, changed) = (Metadata::Node(tag), true);
            }
        }
        if changed {
            self.ir.node(&operands)
        } else {
            node
        }
    }

    pub fn retag(&self, copy: &Copy<'m>, instructions: impl Iterator<Item = Instruction<'m>>) {
        let kinds =
            ["alias.scope", "noalias", "llvm.access.group"].map(|n| self.ir.metadata_kind(n));
        for instruction in instructions.filter(|_| !copy.tags.is_empty()) {
            for kind in kinds {
                if let Some(node) = instruction.metadata(kind) {
                    self.ir
                        .set_metadata(instruction, kind, Some(self.retagged(copy, node)));
                }
            }
            if let Some(list) = declared_scopes(instruction) {
                self.ir
                    .set_operand(instruction, 0, self.retagged(copy, list).value());
            }
        }
    }

    /// A property of a loop that is only a name.
    pub fn hint(&self, name: &str) -> Metadata<'m> {
        Metadata::Node(self.ir.node(&[Metadata::Text(format!("llvm.loop.{name}"))]))
    }

    /// A property of a loop that is a name and a number.
    pub fn counted_hint(&self, name: &str, number: i128) -> Metadata<'m> {
        let name = Metadata::Text(format!("llvm.loop.{name}"));
        Metadata::Node(
            self.ir
                .node(&[name, Metadata::Constant(self.ir.integer(32, number))]),
        )
    }

    /// Gives the new loop that ends in `latch` an id, which keeps a second run away from it.
    pub fn name_loop(
        &self,
        latch: Instruction<'m>,
        inherited: &[Metadata<'m>],
        more: &[Metadata<'m>],
    ) {
        let rewritten = self.hint(REWRITTEN_HINT);
        let kept = inherited
            .iter()
            .filter(|&each| *each != rewritten && parallel_groups(each).is_empty());
        let properties = Vec::from_iter(kept.chain(more).chain([&rewritten]).cloned());
        let id = self.ir.self_referring_node(&properties);
        self.ir
            .set_metadata(latch, self.ir.metadata_kind("llvm.loop"), Some(id));
    }

    /// Gives each loop of `copy` an id of its own, with its old properties and `hints`. Returns the
    /// outermost loop's.
    pub fn mark(&self, nest: &Nest<'m>, copy: &Copy<'m>, hints: &[&str]) -> Node<'m> {
        self.mark_with(nest, copy, &self.hints(hints), true)
    }

    /// The same for a copy that is no better than the original.
    pub fn mark_slow(&self, nest: &Nest<'m>, copy: &Copy<'m>, hints: &[&str]) -> Node<'m> {
        self.mark_with(nest, copy, &self.hints(hints), !self.is_trial)
    }

    fn hints(&self, names: &[&str]) -> Vec<Metadata<'m>> {
        names.iter().map(|name| self.hint(name)).collect()
    }

    /// The same with any properties. Unless `placed`, the loops lose their positions.
    pub fn mark_with(
        &self,
        nest: &Nest<'m>,
        copy: &Copy<'m>,
        hints: &[Metadata<'m>],
        placed: bool,
    ) -> Node<'m> {
        let kind = self.ir.metadata_kind("llvm.loop");
        let mut ids = Vec::new();
        for nested in &nest.loops {
            let mut properties = nested.properties.clone();
            properties
                .retain(|each| placed || each.as_node().and_then(Node::as_location).is_none());
            for property in properties
                .iter_mut()
                .filter(|each| !parallel_groups(each).is_empty())
            {
                if let Metadata::Node(node) = property {
                    *node = self.retagged(copy, *node);
                }
            }
            for hint in hints {
                if !properties.contains(hint) {
                    properties.push(hint.clone());
                }
            }
            let id = self.ir.self_referring_node(&properties);
            for terminator in nested
                .latches
                .iter()
                .filter_map(|&at| copy.block(at).terminator())
            {
                self.ir.set_metadata(terminator, kind, Some(id));
            }
            ids.push(id);
        }
        ids[0]
    }
}
