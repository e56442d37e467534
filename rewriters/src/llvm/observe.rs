//! Finds out what LLVM's optimiser makes of loops, by running it on a copy of their module.
//!
//! Remarks name a loop only by its position, which many loops share and some lack. So each loop
//! gets a mark of its own for a position, and keeps it through a rewrite.

use loopfacts_extractors::graph::{DominatorTree, LoopForest};
use loopfacts_extractors::llvm::{Extractor, Layout, normalise};
use loopfacts_facts::plan::Plan;
use loopfacts_facts::{Loop, Relation};
use loopfacts_llvm_api::{Ir, Metadata, Module, Node};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::editor::Editor;
use super::marks::nodes;
use super::plans::{Error, Options, assign, carry_out, misfit};

/// How the user's build optimises.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Optimiser {
    /// What follows `-O`.
    pub level: char,
    pub vectorises: bool,
}

/// What became of one loop, or of its fast copy. `width` is as in the fact `observed_loop`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Observation {
    pub function: String,
    pub original: Loop,
    pub width: u32,
    pub interleave: u32,
    /// As in the fact `observed_size`.
    pub size: Option<u32>,
    pub remark: Option<String>,
}

/// Carries out the plans, which may have no steps, and observes the loops of their functions. There
/// are at most `loops` of them. The module is of no use afterwards.
pub fn observe(
    module: &mut Module,
    plans: &[Plan],
    loops: usize,
    as_is: bool,
    optimiser: Optimiser,
) -> Result<Vec<Observation>, Error> {
    module.strip_for_marks(loops)?;
    let assigned = assign(module, plans.iter())?;
    if !as_is {
        normalise(
            module,
            &Vec::from_iter(assigned.iter().map(Option::is_some)),
        )?;
    }
    let mut observations = module.with(|ir| mark(ir, &assigned, optimiser))?;
    let options = Options {
        as_is: true,
        instrument: false,
    };
    carry_out(module, plans, options, true)?;
    module.verify()?;
    module.with(|ir| {
        let others = ir
            .defined_functions()
            .zip(&assigned)
            .filter(|(_, plan)| plan.is_none());
        others.for_each(|(function, _)| _ = ir.set_optnone(function, true));
    });
    let remarks = module.optimise(optimiser.level)?;
    for (line, size) in module.with(surviving_loops) {
        if let Some(each) = observations.get_mut(line.wrapping_sub(1)) {
            (each.width, each.size) = (1, Some(size));
        }
    }
    for remark in &remarks {
        note(remark, &mut observations);
    }
    for each in observations.iter_mut().filter(|_| !optimiser.vectorises) {
        each.remark = Some("the flags turn vectorising off".into());
    }
    Ok(observations)
}

/// The observations are in the order of their marks.
fn mark(
    ir: &Ir,
    assigned: &[Option<&Plan>],
    optimiser: Optimiser,
) -> Result<Vec<Observation>, Error> {
    let (kind, mut marks) = (ir.metadata_kind("llvm.loop"), ir.marks().into_iter());
    let (mut extractor, mut observations) = (Extractor::new(ir), Vec::new());
    for (function, plan) in ir.defined_functions().zip(assigned) {
        let Some(plan) = plan else { continue };
        ir.export(function);
        let (facts, numbering) = extractor.numbered(function);
        let editor = Editor::new(ir, function, numbering);
        for (row, mark) in facts.rows(Relation::NaturalLoop).zip(&mut marks) {
            let original = Loop(row[0] as u32);
            let nest = editor
                .nest(original)
                .map_err(|problem| misfit(plan, problem))?;
            let own = &nest.loops[0];
            let mut properties = [&[Metadata::Node(mark)], &own.properties[..]].concat();
            // Its size is to be that of one iteration.
            properties.push(editor.hint("unroll.runtime.disable"));
            // `-fno-vectorize` leaves only the loops that a pragma asks for.
            if !optimiser.vectorises && !properties.iter().any(is_vectorise_hint) {
                properties.push(editor.counted_hint("vectorize.width", 1));
            }
            let id = ir.self_referring_node(&properties);
            for terminator in own.latches.iter().filter_map(|latch| latch.terminator()) {
                ir.set_metadata(terminator, kind, Some(id));
            }
            observations.push(Observation {
                function: plan.function.clone(),
                original,
                width: 0,
                interleave: 1,
                size: None,
                remark: None,
            });
        }
    }
    Ok(observations)
}

fn is_vectorise_hint(property: &Metadata) -> bool {
    let operands = property.as_node().map(Node::operands).unwrap_or_default();
    let name = operands.first().and_then(Metadata::as_text);
    name.is_some_and(|name| name.starts_with("llvm.loop.vectorize."))
}

/// How many instructions the least copy of each mark's loop has. Beside a vector loop, that is its scalar rest.
fn surviving_loops(ir: &Ir) -> FxHashMap<usize, u32> {
    let (kind, mut least) = (ir.metadata_kind("llvm.loop"), FxHashMap::default());
    for function in ir.defined_functions() {
        let Layout { blocks, cfg, .. } = Layout::of(function);
        let forest = LoopForest::new(&cfg, &DominatorTree::dominators(&cfg));
        let mut loops = FxHashMap::<u32, (Vec<usize>, u32)>::default();
        for (node, block) in (0..).zip(blocks) {
            let Some(header) = forest.innermost(node) else {
                continue;
            };
            let (marks, size) = loops.entry(header).or_default();
            let id = block.terminator().and_then(|each| each.metadata(kind));
            let places = id.into_iter().flat_map(|id| nodes(id.operands()));
            marks.extend(places.filter_map(|each| Some(each.as_location()?.line() as usize)));
            *size += (block.instructions().count() - block.phis().count()) as u32;
        }
        for (marks, size) in loops.into_values() {
            for mark in marks {
                let known = least.entry(mark).or_insert(size);
                *known = size.min(*known);
            }
        }
    }
    least
}

/// Takes in a remark such as `FILE:3:0: vectorized loop (vectorization width: 4, interleaved count: 2)`.
fn note(remark: &str, observations: &mut [Observation]) -> Option<()> {
    let (line, text) = remark.strip_prefix(Module::MARK_FILE)?.split_once(":0: ")?;
    let index = line
        .strip_prefix(':')?
        .parse::<usize>()
        .ok()?
        .checked_sub(1)?;
    let seen = observations.get_mut(index)?;
    let number_after = |label| {
        let mut words = text.split_once(label)?.1.split([' ', ',', ')']);
        words.find_map(|word| word.parse::<u32>().ok())
    };
    if let Some(width) = number_after("vectorization width: ") {
        (seen.width, seen.interleave) =
            (seen.width, seen.interleave).max((width, number_after("interleaved count: ")?));
    } else if text.contains("vectorization is not beneficial") {
        seen.width = seen.width.max(1);
        seen.remark
            .get_or_insert("its cost model finds no gain on this target".into());
    } else if let Some(reason) = text.strip_prefix("loop not vectorized: ") {
        seen.width = seen.width.max(1);
        seen.remark
            .get_or_insert(reason.lines().next()?.trim_end_matches('.').to_owned());
    }
    Some(())
}
