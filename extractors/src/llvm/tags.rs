//! Facts from alias metadata: type tags, scopes and access groups.

use std::rc::Rc;

use loopfacts_facts::{Tag, Value};
use loopfacts_llvm_api::{Instruction, Metadata, Node};
use rustc_hash::FxHashSet;

use super::Extractor;
use super::extractor::Walk;
use super::type_tag::TypeTag;

impl<'m> Extractor<'_, 'm> {
    /// The distinct nodes among the operands of `list`.
    fn members(&mut self, list: Node<'m>) -> Rc<[Node<'m>]> {
        let read = || {
            let mut seen = FxHashSet::default();
            list.operands()
                .iter()
                .filter_map(Metadata::as_node)
                .filter(|&n| seen.insert(n))
                .collect()
        };
        self.node_lists.entry(list).or_insert_with(read).clone()
    }

    fn domain(&mut self, scope: Node<'m>) -> Option<Node<'m>> {
        *self
            .domains
            .entry(scope)
            .or_insert_with(|| scope.operands().get(1)?.as_node())
    }
}

impl<'m> Walk<'_, '_, 'm> {
    pub fn type_tag(&mut self, id: Value, access: Instruction<'m>) {
        let Some(node) = access.metadata(self.module.kinds.tbaa) else {
            return;
        };
        let tag = self
            .described_type_tags
            .get(&node)
            .copied()
            .unwrap_or_else(|| {
                let tag = self.describe_type_tag(node);
                self.described_type_tags.insert(node, tag);
                tag
            });
        if let Some(tag) = tag {
            self.facts.type_tag(id, tag);
        }
    }

    fn describe_type_tag(&mut self, node: Node<'m>) -> Option<Tag> {
        let parse = || TypeTag::parse(node).map(Rc::new);
        let parsed = self
            .module
            .type_tags
            .entry(node)
            .or_insert_with(parse)
            .clone()?;
        let (base, offset) = parsed.path[0];
        let [tag, base, accessed, root] =
            [node, base, parsed.accessed, parsed.root].map(|node| self.tag(node));
        self.facts.tag_shape(tag, base, offset, accessed, root);
        for (&(ty, offset), name) in parsed.path.iter().zip(&parsed.names) {
            let ty = self.tag(ty);
            self.facts.tag_path(tag, ty, offset);
            if self.named_types.insert(ty) {
                self.facts.tag_name(ty, name.as_str());
            }
        }
        Some(tag)
    }

    /// Alias scopes and access groups, which calls have too.
    pub fn scopes(&mut self, id: Value, instruction: Instruction<'m>) {
        if let Some(list) = instruction.metadata(self.module.kinds.alias_scope) {
            for &scope in self.module.members(list).iter() {
                if let Some(domain) = self.module.domain(scope) {
                    let (scope, domain) = (self.tag(scope), self.tag(domain));
                    self.facts.in_alias_scope(id, scope, domain);
                }
            }
        }
        if let Some(list) = instruction.metadata(self.module.kinds.noalias) {
            for &scope in self.module.members(list).iter() {
                let scope = self.tag(scope);
                self.facts.outside_alias_scope(id, scope);
            }
        }
        if let Some(node) = instruction.metadata(self.module.kinds.access_group) {
            // A group has no operands, and a list of groups has.
            let listed = self.module.members(node);
            for &group in if listed.is_empty() {
                std::slice::from_ref(&node)
            } else {
                &listed
            } {
                let group = self.tag(group);
                self.facts.access_group(id, group);
            }
        }
    }

    pub fn scope_declaration(&mut self, id: Value, call: Instruction<'m>) {
        let Some(list) = call.operand(0).and_then(|list| list.as_node()) else {
            return;
        };
        for &scope in self.module.members(list).iter() {
            let scope = self.tag(scope);
            self.facts.declares_scope(id, scope);
        }
    }
}
