//! Facts from alias metadata: type tags, scopes and access groups.

use std::rc::Rc;

use loopfacts_facts::{Tag, Value};
use loopfacts_llvm_api::{Instruction, Metadata, Node};
use rustc_hash::FxHashSet;

use super::Extractor;
use super::extractor::Walk;

/// A struct-path TBAA tag.
pub(super) struct TypeTag<'m> {
    accessed: Node<'m>,
    root: Node<'m>,
    /// Types with the access's offset in each, from the base type to just below the root.
    path: Vec<(Node<'m>, i64)>,
}

impl<'m> TypeTag<'m> {
    fn parse(tag: Node<'m>) -> Option<Self> {
        let [base, accessed, offset, ..] = &tag.operands()[..] else {
            return None;
        };
        let (mut at, accessed) = (base.as_node()?, accessed.as_node()?);
        let mut offset = i64::try_from(offset.as_integer()?).ok()?;
        let mut path: Vec<(Node, i64)> = Vec::new();
        loop {
            // A name, then members with their offsets. A scalar's one member is its parent.
            let operands = at.operands();
            if operands.get(1).and_then(Metadata::as_node).is_none() {
                break;
            }
            operands[0].as_text()?;
            if path.iter().any(|&(earlier, _)| earlier == at) {
                return None;
            }
            path.push((at, offset));
            let start = |member: &[Metadata]| member.get(1).map_or(Some(0), Metadata::as_integer);
            let mut members = operands[1..].chunks(2);
            let member =
                members.rfind(|member| start(member).is_some_and(|s| s <= offset.into()))?;
            offset -= i64::try_from(start(member)?)
                .ok()
                .filter(|&start| start >= 0)?;
            at = member[0].as_node()?;
        }
        // The newer format starts a type with its parent, and so looks like a root here.
        path.iter().any(|&(ty, _)| ty == accessed).then_some(Self {
            accessed,
            root: at,
            path,
        })
    }
}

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
        for &(ty, offset) in &parsed.path {
            let ty = self.tag(ty);
            self.facts.tag_path(tag, ty, offset);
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
