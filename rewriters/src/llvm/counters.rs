//! Counts how often preconditions pass and fail, and reports that when the program exits.

use std::fmt::Write;

use loopfacts_facts::{FunctionFacts, Loop};
use loopfacts_llvm_api::{Error, Ir, Module};
use loopfacts_names::{Namer, Sources};

use super::version::Entries;

/// The environment variable that names the file to which an instrumented program appends counts.
const COUNTS_SETTING: &str = "LOOPFACTS_COUNTS";

/// The label of each counted step, and the name of the global that holds its two counts.
#[derive(Default)]
pub(super) struct Counters {
    steps: Vec<(String, String)>,
}

impl Counters {
    pub fn add<'m>(&mut self, ir: &Ir<'m>, label: String, entries: Entries<'m>) {
        let counts = ir.add_counters("loopfacts.counts", 2);
        let passed = entries.fast.into_iter().map(|block| (0, block));
        for (offset, block) in passed.chain([(8, entries.slow)]) {
            let first = block.instructions().nth(block.phis().count());
            let builder = ir.builder_before(first.expect("a block has a terminator"));
            builder.atomic_add(
                builder.offset(counts, ir.integer(64, offset)),
                ir.integer(64, 1),
            );
        }
        self.steps.push((label, counts.name()));
    }

    /// Adds a destructor that prints the counts.
    pub fn link_report(&self, module: &mut Module) -> Result<(), Error> {
        if self.steps.is_empty() {
            return Ok(());
        }
        let mut text = format!(
            "{}{}{}{}",
            string("loopfacts.setting", COUNTS_SETTING),
            string("loopfacts.mode", "a"),
            string(
                "loopfacts.format",
                "loopfacts: %s passed %llu failed %llu\n"
            ),
            include_str!("counters.ll"),
        );
        let mut calls = String::new();
        for (label, counts) in &self.steps {
            text += &string(&format!("{counts}.label"), label);
            writeln!(text, "@{counts} = external global [2 x i64]").ok();
            writeln!(
                calls,
                "call void @loopfacts.line(i32 %fd, ptr @{counts}.label, ptr @{counts})"
            )
            .ok();
        }
        text += &format!("define internal void @loopfacts.lines(i32 %fd) {{\n{calls}ret void\n}}");
        link_text(module, &text)?;
        module.with(|ir| {
            let is_counts = |name: String| self.steps.iter().any(|(_, counts)| *counts == name);
            ir.globals()
                .filter(|each| is_counts(each.name()))
                .for_each(|each| ir.make_internal(each));
        });
        Ok(())
    }
}

/// Links in definitions that name no target of their own.
pub(super) fn link_text(module: &mut Module, text: &str) -> Result<(), Error> {
    let [layout, target] = module.with(|ir| [ir.data_layout(), ir.target()].map(|it| quoted(&it)));
    module.link(&format!(
        "target datalayout = {layout}\ntarget triple = {target}\n{text}"
    ))
}

/// `FILE:LINE`, or with no debug information `FUNCTION:HEADER`, as the command line names a loop.
pub(super) fn label(facts: &FunctionFacts, target: Loop) -> String {
    let sources = Sources::default();
    let names = Namer::new(facts, &sources);
    match names.location(target.0.into()) {
        Some(at) => format!("{}:{}", at.file, at.line),
        None => format!("{}:{}", facts.name(), names.ir(target.0.into())),
    }
}

/// Every byte is escaped, so that no name can end the string.
fn quoted(text: &str) -> String {
    format!(
        "\"{}\"",
        text.bytes()
            .map(|byte| format!("\\{byte:02X}"))
            .collect::<String>()
    )
}

fn string(name: &str, text: &str) -> String {
    let bytes = format!("{text}\0");
    format!(
        "@{name} = private constant [{} x i8] c{}\n",
        bytes.len(),
        quoted(&bytes)
    )
}
