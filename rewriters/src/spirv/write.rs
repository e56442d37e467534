//! Puts rewritten functions back into the module's binary.

use loopfacts_extractors::spirv::{Draft, Function, Id, Operands, instruction};
use loopfacts_facts::plan::REWRITTEN_HINT;
use rspirv::binary::Assemble;
use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::Op;
use rustc_hash::{FxHashMap, FxHashSet};

/// `marked` are the merge blocks to be named [`REWRITTEN_HINT`].
pub(super) fn binary(draft: &Draft, rewritten: &[Function], marked: &FxHashSet<Id>) -> Vec<u8> {
    let module = draft.module;
    let replacements: FxHashMap<usize, &Function> =
        rewritten.iter().map(|f| (f.words.start, f)).collect();
    // What carries the name and decorations of each id in a replaced function.
    let replaced = module
        .functions
        .iter()
        .filter(|f| replacements.contains_key(&f.words.start));
    let mut heirs: FxHashMap<Id, Vec<Id>> = replaced
        .flat_map(defined)
        .map(|id| (id, Vec::new()))
        .collect();
    let mut marks = Vec::new();
    for id in rewritten.iter().flat_map(defined) {
        if marked.contains(&id) {
            marks.push(Instruction::new(
                Op::Name,
                None,
                None,
                vec![Operand::IdRef(id), REWRITTEN_HINT.into()],
            ));
        } else if let Some(heirs) = heirs.get_mut(draft.originals.get(&id).unwrap_or(&id)) {
            heirs.push(id);
        }
    }

    let mut words = module.words[..5].to_vec();
    words[3] = draft.bound;
    let first_function = module
        .functions
        .first()
        .map_or(usize::MAX, |f| f.words.start);
    let ahead = module
        .globals
        .partition_point(|(_, place)| place.start < first_function);
    // A line just ahead of the first function belongs to it.
    let is_line = |each: &Instruction| matches!(each.op(), Op::Line | Op::NoLine);
    let declared = module.globals[..ahead]
        .iter()
        .rposition(|(each, _)| !is_line(each))
        .map_or(0, |last| last + 1);
    let mut copied = words.len();
    for (each, place) in &module.globals[..declared] {
        if each.op() == Op::ModuleProcessed
            || each.op().is_annotation()
            || each.op().is_type()
            || is_line(each)
        {
            marks
                .drain(..)
                .for_each(|mark| mark.assemble_into(&mut words));
        }
        inherit(each, &module.words[place.clone()], &heirs, &mut words);
        copied = place.end;
    }
    draft
        .declarations
        .iter()
        .for_each(|each| each.assemble_into(&mut words));
    for function in module
        .functions
        .iter()
        .filter_map(|f| replacements.get(&f.words.start))
    {
        words.extend(&module.words[copied..function.words.start]);
        assemble(function, &mut words);
        copied = function.words.end;
    }
    words.extend(&module.words[copied..]);
    let encode = if module.big_endian {
        u32::to_be_bytes
    } else {
        u32::to_le_bytes
    };
    words.into_iter().flat_map(encode).collect()
}

fn defined(function: &Function) -> impl Iterator<Item = Id> {
    let results = function.instructions().filter_map(|each| each.result_id);
    results.chain(function.blocks.iter().map(|block| block.label))
}

/// Writes a global instruction. A name or decoration is written once for each heir of its target.
fn inherit(each: &Instruction, own: &[u32], heirs: &FxHashMap<Id, Vec<Id>>, words: &mut Vec<u32>) {
    match (each.op(), heirs.get(&each.id(0))) {
        (Op::Name | Op::Decorate | Op::DecorateId | Op::DecorateString, Some(heirs)) => {
            for &heir in heirs {
                words.extend([own[0], heir].iter().chain(&own[2..]));
            }
        }
        (Op::GroupDecorate, _) => {
            let targets = each
                .ids()
                .flat_map(|id| heirs.get(&id).cloned().unwrap_or(vec![id]));
            instruction(Op::GroupDecorate, 0, 0, &targets.collect::<Vec<_>>()).assemble_into(words);
        }
        _ => words.extend(own),
    }
}

fn assemble(function: &Function, words: &mut Vec<u32>) {
    function.definition.assemble_into(words);
    function
        .parameters
        .iter()
        .for_each(|each| each.assemble_into(words));
    for block in &function.blocks {
        instruction(Op::Label, 0, block.label, &[]).assemble_into(words);
        block
            .instructions()
            .for_each(|each| each.assemble_into(words));
    }
    instruction(Op::FunctionEnd, 0, 0, &[]).assemble_into(words);
}
