//! What edits to functions add to their module.

use super::{Id, Module, Operands, instruction};
use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::Op;
use rustc_hash::{FxHashMap, FxHashSet};

pub struct Draft<'m> {
    pub module: &'m Module,
    /// The next free id.
    pub bound: Id,
    /// New types and constants, each after those it uses.
    pub declarations: Vec<Instruction>,
    /// For a copy, the id in the module whose name and decorations it shares.
    pub originals: FxHashMap<Id, Id>,
    /// The source variable that a value stands for.
    pub(super) variables: FxHashMap<Id, String>,
    /// Promoted variables whose stores remain, since debug information points at them.
    pub(super) shadows: FxHashSet<Id>,
    declared: FxHashMap<Instruction, Id>,
}

impl<'m> Draft<'m> {
    pub fn new(module: &'m Module) -> Self {
        Self {
            module,
            bound: module.bound(),
            declarations: Vec::new(),
            originals: FxHashMap::default(),
            variables: FxHashMap::default(),
            shadows: FxHashSet::default(),
            declared: FxHashMap::default(),
        }
    }

    pub fn fresh(&mut self) -> Id {
        self.bound += 1;
        self.bound - 1
    }

    /// A fresh id with the name and decorations of `id`.
    pub fn copy_of(&mut self, id: Id) -> Id {
        let (copy, original) = (self.fresh(), *self.originals.get(&id).unwrap_or(&id));
        self.originals.insert(copy, original);
        copy
    }

    /// The id of a type or constant, which is added unless the module has it.
    pub fn declare(&mut self, op: Op, result_type: Option<Id>, operands: Vec<Operand>) -> Id {
        let wanted = Instruction::new(op, result_type, None, operands);
        if let Some(&id) = self.declared.get(&wanted) {
            return id;
        }
        let mut globals = self.module.globals.iter().map(|(each, _)| each);
        // A struct of the module's own may be decorated.
        let existing = globals.find(|each| {
            op != Op::TypeStruct
                && each.result_type == result_type
                && each.is_type_identical(&wanted)
        });
        let id = existing.map(Operands::result).unwrap_or_else(|| {
            let id = self.fresh();
            self.declarations.push(Instruction {
                result_id: Some(id),
                ..wanted.clone()
            });
            id
        });
        self.declared.insert(wanted, id);
        id
    }

    pub fn undefined(&mut self, type_id: Id) -> Id {
        self.declare(Op::Undef, Some(type_id), Vec::new())
    }

    /// As [`Module::global`], with the new declarations.
    pub fn global(&self, id: Id) -> Option<&Instruction> {
        let added = || {
            self.declarations
                .binary_search_by_key(&id, Operands::result)
                .ok()
        };
        self.module
            .global(id)
            .or_else(|| Some(&self.declarations[added()?]))
    }

    /// Appends an instruction to `code`, and returns its result.
    pub fn emit(
        &mut self,
        code: &mut Vec<Instruction>,
        op: Op,
        type_id: Id,
        operands: &[Id],
    ) -> Id {
        let result = self.fresh();
        code.push(instruction(op, type_id, result, operands));
        result
    }
}
