//! Facts about a module as a whole: its globals, and what they start with.

use std::fmt::Write;

use loopfacts_facts::{FactsBuilder, FunctionFacts, GlobalId, ModuleId};
use loopfacts_llvm_api::{self as llvm, Opcode, TypeKind, ValueKind};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Extractor;

/// The `kind` of a global, as facts give it.
pub(super) fn global_kind(global: llvm::Value) -> &'static str {
    match global.as_global() {
        Some(variable) if variable.constant => "constant",
        Some(_) => "variable",
        None if global.kind() == ValueKind::Function => "function",
        None => "alias",
    }
}

/// The globals anywhere inside a constant, each once.
pub(super) fn globals_in(constant: llvm::Value) -> Vec<llvm::Value> {
    let (mut globals, mut seen, mut open) = (Vec::new(), FxHashSet::default(), vec![constant]);
    while let Some(part) = open.pop() {
        match part.linkage() {
            _ if part.is_table_of_numbers() || !seen.insert(part) => {}
            Some(_) => globals.push(part),
            None => open.extend(part.operands().chain(part.parts())),
        }
    }
    globals
}

/// Without a last zero. Other zeros, and bytes that are not UTF-8, are written as `\xNN`.
fn text_of(bytes: &[u8]) -> String {
    let mut text = String::new();
    for chunk in bytes.strip_suffix(&[0]).unwrap_or(bytes).utf8_chunks() {
        text += &chunk.valid().replace('\0', "\\x00");
        (chunk.invalid().iter()).for_each(|byte| _ = write!(text, "\\x{byte:02x}"));
    }
    text
}

type Ids<'m> = FxHashMap<llvm::Value<'m>, GlobalId>;

impl<'m> Extractor<'_, 'm> {
    /// The facts that belong to no function.
    pub fn module_facts(&mut self) -> FunctionFacts {
        let (ir, mut facts) = (self.ir, FactsBuilder::default());
        facts.module_target(ModuleId::THIS, &*ir.target());
        let is_intrinsic = |it: &llvm::Value| {
            it.as_function()
                .and_then(|it| it.intrinsic_name())
                .is_some()
        };
        let globals = Vec::from_iter(
            ir.globals()
                .filter(|it| !is_intrinsic(it))
                .zip((1..).map(GlobalId)),
        );
        let ids = Ids::from_iter(globals.iter().copied());
        for (global, id) in globals {
            let name = facts.unshared_symbol(&self.global_name(global));
            facts.module_global(id, ModuleId::THIS, name, global_kind(global));
            facts.global_linkage(id, global.linkage().unwrap_or_default());
            let ty = global.as_global().map(|variable| variable.value_type);
            if !global.is_declaration() {
                let size = ty.and_then(|ty| self.types.size(ir, ty));
                facts.global_definition(id, size.map_or(0, |size| size.allocated));
            }
            // A named struct is printed with its definition.
            if let Some(text) = ty.map(|ty| ty.to_string()) {
                facts.global_type(id, text.split(" = type ").next().unwrap_or_default());
            }
            if let Some(initialiser) = global.initialiser() {
                self.initialiser(id, initialiser, &ids, &mut facts);
            }
        }
        super::fields::struct_fields(ir, &mut facts);
        facts.finish()
    }

    fn initialiser(
        &mut self,
        id: GlobalId,
        whole: llvm::Value<'m>,
        ids: &Ids<'m>,
        facts: &mut FactsBuilder,
    ) {
        let mut open = vec![(0_i64, whole)];
        while let Some((offset, value)) = open.pop() {
            let ty = value.ty();
            let size = self.types.size(self.ir, ty).map_or(0, |size| size.stored);
            if let Some(bytes) = value.as_bytes() {
                let text = facts.unshared_symbol(&text_of(bytes));
                facts.initial_string(id, offset, text);
            } else if let Some(integer) = value.as_integer() {
                if let Some(integer) = i64::try_from(integer).ok().filter(|&it| it != 0) {
                    facts.initial_integer(id, offset, size, integer);
                }
            } else if let Some(float) = value.as_float() {
                if float != 0.0 {
                    facts.initial_float(id, offset, size, float);
                }
            } else if value.linkage().is_some() || value.kind() == ValueKind::ConstantExpression {
                let (base, displacement) = self.displaced(value);
                for &target in globals_in(base).iter().filter_map(|global| ids.get(global)) {
                    facts.initial_address(id, offset, target, displacement);
                }
            } else {
                let element = ty
                    .element()
                    .and_then(|element| self.types.size(self.ir, element));
                let start = open.len();
                for (index, part) in (0..).zip(value.parts()) {
                    let within = match (ty.kind(), element) {
                        (TypeKind::Array, Some(size)) => size.allocated.wrapping_mul(index.into()),
                        (_, Some(size)) => size.stored.wrapping_mul(index.into()),
                        _ => self.types.field_offset(self.ir, ty, index).unwrap_or(0) as i64,
                    };
                    open.push((offset.wrapping_add(within), part));
                }
                open[start..].reverse();
            }
        }
    }

    /// Takes casts and constant offsets off an address.
    fn displaced(&mut self, mut address: llvm::Value<'m>) -> (llvm::Value<'m>, i64) {
        use Opcode::*;
        let mut displacement = 0_i64;
        loop {
            let step = match address.opcode() {
                Some(GetElementPtr) => self.offsets(address).map(|(offset, _)| offset),
                Some(BitCast | AddrSpaceCast | PtrToInt | PtrToAddr | IntToPtr) => Some(0),
                _ => None,
            };
            match step.zip(address.operands().next()) {
                Some((step, base)) => {
                    (address, displacement) = (base, displacement.wrapping_add(step))
                }
                None => return (address, displacement),
            }
        }
    }
}
