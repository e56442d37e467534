//! Reads a loop as earlier steps have left it.

use loopfacts_extractors::graph::{DominatorTree, LoopForest};
use loopfacts_extractors::llvm::Layout;
use loopfacts_facts::Loop;
use loopfacts_llvm_api::{Block, Instruction, Metadata};

use super::editor::Editor;
use super::nest::{Nest, NestedLoop, Outcome};

impl<'m> Editor<'_, 'm> {
    /// Earlier steps have changed the graph, so the loop is read afresh.
    pub fn nest(&self, id: Loop) -> Outcome<Nest<'m>> {
        let header = self.numbering.header(id);
        let header = self.current_block(header.ok_or("names a loop that does not exist")?);
        let Layout { blocks, nodes, cfg } = self.survey.around(header);
        let dominators = DominatorTree::dominators(&cfg);
        let forest = LoopForest::new(&cfg, &dominators);
        let is_inside = |node: u32| forest.around(node).any(|around| around == 0);
        let mut entries = Vec::from_iter(header.predecessors());
        entries.retain(|&from| !nodes.contains_key(&from) && self.survey.is_reachable(from));
        let only_entry =
            (entries.first()).filter(|first| entries.iter().all(|from| from == *first));
        let preheader = (only_entry.copied().or(self.survey.dominator(header)))
            .filter(|_| is_inside(0))
            .ok_or("names a loop that an earlier step removed")?;

        let nested = |inner: u32| {
            let sources = cfg
                .predecessors(inner)
                .iter()
                .filter(|&&n| dominators.dominates(inner, n));
            let mut latches: Vec<_> = sources.map(|&node| blocks[node as usize]).collect();
            latches.dedup();
            NestedLoop {
                properties: self.loop_properties(&latches),
                latches,
            }
        };
        let loops: Vec<_> = forest
            .headers()
            .iter()
            .copied()
            .filter(|&inner| is_inside(inner))
            .map(nested)
            .collect();
        let location = (loops[0].properties.iter())
            .find_map(|property| property.as_node()?.as_location())
            .or_else(|| preheader.terminator()?.location())
            .or_else(|| header.instructions().find_map(Instruction::location));
        let inside = (0..).zip(blocks).filter(|&(node, _)| is_inside(node));
        let mut blocks: Vec<_> = inside.map(|(_, block)| block).collect();
        blocks.sort_by_key(|&block| self.survey.place(block));
        Ok(Nest {
            header,
            preheader,
            blocks,
            loops,
            location: location.filter(|_| !self.is_trial),
            has_one_entry: only_entry.is_some(),
        })
    }

    /// As in LLVM, a loop has metadata only if all its latches agree on it.
    fn loop_properties(&self, latches: &[Block<'m>]) -> Vec<Metadata<'m>> {
        let kind = self.ir.metadata_kind("llvm.loop");
        let ids = latches
            .iter()
            .map(|latch| latch.terminator()?.metadata(kind));
        let id = ids.reduce(|a, b| a.filter(|_| a == b)).flatten();
        match id.map(|id| id.operands()).as_deref() {
            Some([Metadata::Node(first), rest @ ..]) if Some(*first) == id => rest.to_vec(),
            _ => Vec::new(),
        }
    }
}
