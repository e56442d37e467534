//! No module makes the reader, the rules or the rewriter panic, hang or overflow the stack.
//!
//! FUZZ_ROUNDS asks for a longer run, and FUZZ_BINARY names a faster `loopfacts` for it.
//! `scripts/fuzz` is the coverage-guided run.

mod mutate;
mod shapes;
mod target;

use crate::{Folder, ROOT};
use fastrand::Rng;
use std::{env, fs};

/// With variables and as SSA, with and without debug information.
fn seeds(folder: &Folder) -> Vec<Vec<u8>> {
    let sources = fs::read_dir(format!("{ROOT}/bench-suite/shaders")).unwrap();
    let mut sources = Vec::from_iter(sources.map(|entry| entry.unwrap().path()));
    sources.retain(|path| path.extension().is_some_and(|each| each != "c"));
    sources.sort();
    let mut seeds = Vec::new();
    for (source, debug) in sources.iter().zip(["", "-g", "", "-gVS"].iter().cycle()) {
        let source = source.display();
        folder.run(&format!(
            "glslangValidator -V {debug} --target-env vulkan1.1 '{source}' -o a.spv"
        ));
        folder.run("spirv-opt --ssa-rewrite --eliminate-dead-code-aggressive a.spv -o b.spv");
        seeds.extend([folder.read("a.spv"), folder.read("b.spv")]);
    }
    seeds
}

/// Mutants, each with its seed, and whether it can be read.
fn mutants(folder: &Folder, rounds: u64) -> impl Iterator<Item = (u64, Vec<u8>, bool)> {
    let seeds = seeds(folder);
    let rounds = env::var("FUZZ_ROUNDS").map_or(rounds, |text| text.parse().unwrap());
    (0..rounds).map(move |seed| {
        let random = &mut Rng::with_seed(seed);
        let bytes = mutate::mutant(&seeds[random.usize(..seeds.len())], random);
        let is_read = std::panic::catch_unwind(|| target::read(&bytes));
        (
            seed,
            bytes,
            is_read.unwrap_or_else(|_| panic!("seed {seed}")),
        )
    })
}

#[test]
fn mutants_are_read_or_refused() {
    let outcomes = Vec::from_iter(mutants(&Folder::new(), 3000).map(|(_, _, is_read)| is_read));
    let read = outcomes.iter().filter(|&&is_read| is_read).count();
    assert!(
        (outcomes.len() / 10..outcomes.len() / 2).contains(&read),
        "{read} read"
    );
}

#[test]
fn mutants_that_are_valid_stay_so_when_rewritten() {
    let (folder, mut rewritten, mut faults) = (Folder::new(), 0, Vec::new());
    let is_valid = |name| folder.attempt(&format!("spirv-val --target-env vulkan1.1 {name}"));
    for (seed, bytes, _) in mutants(&folder, 150).filter(|(_, _, is_read)| *is_read) {
        folder.write("in.spv", &bytes);
        let stage = if seed % 4 == 0 { "--as-is" } else { "" };
        let (code, said) = folder.attempt(&format!(
            "timeout 100 ${{FUZZ_BINARY:-loopfacts}} rewrite --force {stage} in.spv -o out.spv"
        ));
        let is_refused = code == Some(1) && said.starts_with("error: in.spv: ");
        let fault = match code {
            Some(0) if folder.read("out.spv") == bytes => None,
            Some(0) => {
                let (code, said) = is_valid("out.spv");
                rewritten += usize::from(code == Some(0));
                (code != Some(0) && is_valid("in.spv").0 == Some(0)).then_some(said)
            }
            _ => (!is_refused || is_valid("in.spv").0 == Some(0)).then_some(said),
        };
        if let Some(fault) = fault {
            let kept = format!("{}/mutant-{seed}.spv", env!("CARGO_TARGET_TMPDIR"));
            fs::write(&kept, bytes).unwrap();
            faults.push(format!("{kept} {stage}: {code:?} {fault:.300}"));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    assert!(rewritten > 5, "{rewritten} rewritten and valid");
}
