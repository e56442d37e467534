//! The alias scopes of a fast copy, and how far they and the program's own scopes reach.

use loopfacts_facts as facts;
use loopfacts_facts::plan::Step;
use loopfacts_llvm_api::{Builder, Instruction, Metadata, Node, Opcode};
use rustc_hash::{FxHashMap, FxHashSet};

use super::editor::Editor;
use super::marks::{declared_scopes, nodes};
use super::nest::{Copy, Outcome};

impl<'m> Editor<'_, 'm> {
    /// Code after a loop may go on in a scope that the last iteration declared. Once the loop is
    /// copied, that may have been any copy's, so such code loses its scopes.
    pub fn confine_scopes(&self, steps: &[Step]) -> Outcome {
        let mut homes = FxHashMap::<Node, Vec<usize>>::default();
        let mut nests = Vec::new();
        for step in steps
            .iter()
            .filter(|step| !matches!(step, Step::WidenGuard(_) | Step::WideCopy(_)))
        {
            let nest = self.nest(step.target().original)?;
            for list in nest.instructions().filter_map(declared_scopes) {
                for scope in nodes(list.operands()) {
                    homes.entry(scope).or_default().push(nests.len());
                }
            }
            nests.push(FxHashSet::from_iter(nest.blocks));
        }
        let kinds = ["alias.scope", "noalias"].map(|name| self.ir.metadata_kind(name));
        for block in self.function.blocks().filter(|_| !homes.is_empty()) {
            for instruction in block.instructions() {
                let lists = kinds.iter().filter_map(|&kind| instruction.metadata(kind));
                let scopes = lists.flat_map(|list| nodes(list.operands()));
                let mut declaring = scopes.filter_map(|scope| homes.get(&scope)).flatten();
                if declaring.any(|&nest| !nests[nest].contains(&block)) {
                    for kind in kinds {
                        self.ir.set_metadata(instruction, kind, None);
                    }
                }
            }
        }
        Ok(())
    }

    /// LLVM compares scopes with no regard to their declarations, so it would take an access of one
    /// run of the fast copy to be apart from those of the next. A clobber of all that the groups
    /// point into, ahead of each run, keeps it from relating two runs.
    pub fn fence_scopes(
        &self,
        groups: &[Vec<facts::Value>],
        fast: &Copy<'m>,
        at: &Builder<'_, 'm>,
    ) -> Outcome {
        let mut pending = Vec::new();
        for &access in groups.iter().flatten() {
            let access = self.instruction(access)?;
            let stored = usize::from(access.opcode() == Opcode::Store);
            pending.extend(access.value().operands().skip(stored));
        }
        let (mut seen, mut is_fenced) = (FxHashSet::default(), groups.is_empty());
        while let Some(pointer) = pending.pop() {
            if !pointer.ty().is_pointer() || !seen.insert(pointer) {
                continue;
            }
            let is_inside = |each: &Instruction<'m>| each.block().is_some_and(|b| fast.holds(b));
            match pointer.as_instruction().filter(is_inside) {
                // What is loaded has escaped, so any clobber reaches it.
                Some(inside) if inside.opcode() == Opcode::Load => {}
                Some(_) => pending.extend(pointer.operands()),
                None if pointer.as_function().is_some() => {}
                None => {
                    at.clobber(Some(pointer));
                    is_fenced = true;
                }
            }
        }
        if !is_fenced {
            at.clobber(None);
        }
        Ok(())
    }

    /// Puts each group in a new alias scope, and declares it apart from the groups it is disjoint
    /// from. The scopes start at `entry`, so that unrolling or inlining around it renews them.
    /// `copies` gives the instructions that stand for an access.
    pub fn separate(
        &self,
        groups: &[Vec<facts::Value>],
        disjoint: &[(usize, usize)],
        entry: &Builder<'_, 'm>,
        copies: impl Fn(Instruction<'m>) -> Vec<Instruction<'m>>,
    ) -> Outcome {
        let mut others = vec![Vec::new(); groups.len()];
        for &(a, b) in disjoint {
            if a == b || a.max(b) >= others.len() {
                return Err("separates groups that do not exist");
            }
            others[a].push(b);
            others[b].push(a);
        }
        let domain = self
            .ir
            .self_referring_node(&[Metadata::Text("loopfacts".to_owned())]);
        let new_scope = |_| Metadata::Node(self.ir.self_referring_node(&[Metadata::Node(domain)]));
        let scopes: Vec<_> = groups.iter().map(new_scope).collect();
        for ((group, scope), others) in groups.iter().zip(&scopes).zip(&others) {
            if others.is_empty() {
                continue;
            }
            let own = std::slice::from_ref(scope);
            entry.declare_scope(self.ir.node(own));
            let apart: Vec<_> = others.iter().map(|&other| scopes[other].clone()).collect();
            for &id in group {
                let access = self.instruction(id)?;
                let touches_memory =
                    matches!(access.opcode(), Opcode::Load | Opcode::Store) || access.is_call();
                let copies = copies(access);
                if !touches_memory || copies.is_empty() {
                    return Err("groups what is not an access in the loop");
                }
                for copy in copies {
                    self.extend_list(copy, "alias.scope", own);
                    self.extend_list(copy, "noalias", &apart);
                }
            }
        }
        Ok(())
    }

    fn extend_list(&self, instruction: Instruction<'m>, kind: &str, more: &[Metadata<'m>]) {
        let kind = self.ir.metadata_kind(kind);
        let mut list = instruction
            .metadata(kind)
            .map(Node::operands)
            .unwrap_or_default();
        list.extend_from_slice(more);
        self.ir
            .set_metadata(instruction, kind, Some(self.ir.node(&list)));
    }
}
