//! Names in the IR and in the source.

use std::fmt::Write;

use loopfacts_facts::{Function, Thing, is_library};
use loopfacts_llvm_api::{self as llvm, Instruction};
use rustc_hash::FxHashSet;

use super::Extractor;
use super::extractor::Walk;
use super::types::Class;

impl<'m> Extractor<'_, 'm> {
    /// The name that facts and plans use for a global: its own, or the number LLVM prints for it.
    pub fn global_name(&mut self, global: llvm::Value<'m>) -> String {
        let name = global.name();
        if !name.is_empty() {
            return name;
        }
        let unnamed = || {
            self.ir
                .globals()
                .filter(|each| each.name().is_empty())
                .zip(0..)
                .collect()
        };
        let numbers = self.unnamed_globals.get_or_insert_with(unnamed);
        numbers.get(&global).map_or(name, usize::to_string)
    }
}

impl<'m> Walk<'_, '_, 'm> {
    pub fn names(&mut self, function: llvm::Function<'m>) {
        self.facts.function_name(
            Function::THIS,
            self.module.global_name(function.value()).as_str(),
        );
        if function.is_internal() {
            self.facts.function_property(Function::THIS, "internal");
        }
        // LLVM numbers the unnamed in layout order, unreachable ones included.
        let (mut numbers, mut digits) = (0_u32.., String::new());
        let mut name = |walk: &mut Self, value: llvm::Value<'m>, id: Option<Thing>| {
            let name = value.name();
            if name.is_empty() {
                digits.clear();
                write!(digits, "{}", numbers.next().unwrap_or_default()).ok();
            }
            if let Some(id) = id {
                let name =
                    walk.facts
                        .unshared_symbol(if name.is_empty() { &digits } else { &name });
                walk.facts.ir_name(id, name);
            }
        };
        let id_of = |walk: &Self, value| walk.ids.get(&value).map(|&id| id.into());
        for parameter in function.parameters() {
            name(self, parameter, id_of(self, parameter));
        }
        for (node, block) in (0..).zip(&self.shape.blocks) {
            name(
                self,
                block.value(),
                self.shape.structure.block(node).map(Thing::from),
            );
            for value in block.instructions().map(Instruction::value) {
                if self.class(value) != Class::Void {
                    name(self, value, id_of(self, value));
                }
            }
        }
    }

    pub fn variable_names(&mut self, instructions: impl Iterator<Item = Instruction<'m>>) {
        let ir = self.module.ir;
        let (mut seen, mut rows) = (FxHashSet::default(), FxHashSet::default());
        for record in instructions.flat_map(|instruction| ir.debug_values(instruction)) {
            // A constant is shared by all its uses, so no variable speaks for it.
            if let Some(value) = record.value
                && matches!(
                    value.kind(),
                    llvm::ValueKind::Instruction | llvm::ValueKind::Argument
                )
                && let Some(&id) = self.ids.get(&value)
                && seen.insert((id, record.variable(), record.is_whole()))
                && let Some(name) = source_name(ir, &record)
                && rows.insert((id, name.clone()))
            {
                self.facts.variable_name(id, name.as_str());
            }
        }
    }
}

/// What the user's source calls the record's value.
fn source_name<'m>(ir: &llvm::Ir<'m>, record: &llvm::DebugValue<'m>) -> Option<String> {
    let at = record.location();
    let file = at.inlined_at().and_then(|_| at.scope().file());
    if file.is_some_and(|(folder, name)| is_library(&folder.join(name).to_string_lossy())) {
        return None;
    }
    let name = record.variable_name().filter(|name| !name.is_empty())?;
    if record.is_whole() {
        return Some(name);
    }
    let slices = ["&[", "&mut [", "&str"];
    (record.type_name())
        .filter(|declared| slices.iter().any(|start| declared.starts_with(start)))?;
    Some(
        name + if ir.fragment_offset(record)? == 0 {
            ""
        } else {
            ".len()"
        },
    )
}
