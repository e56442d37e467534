//! Facts about values: types, operands, constants and what each operation computes.

use loopfacts_facts::Value;
use loopfacts_llvm_api::{self as llvm, Instruction, Opcode, TypeKind, ValueKind};

use super::attributes::Attributes;
use super::extractor::{Extractor, Walk};
use super::globals::{global_kind, globals_in};
use super::types::{Class, sign_extend};

/// A constant offset, and indexes with their scales.
type Offsets<'m> = (i64, Vec<(llvm::Value<'m>, i64)>);

impl<'m> Walk<'_, '_, 'm> {
    pub fn class(&mut self, value: llvm::Value<'m>) -> Class {
        self.module.types.class(value.ty())
    }

    pub fn value_type(&mut self, id: Value, value: llvm::Value<'m>) -> Class {
        let class = self.class(value);
        match class {
            Class::Integer { bits } => self.facts.integer(id, bits.into()),
            Class::Pointer {
                format,
                address_space,
            } => {
                let bits = if format.integral {
                    format.offset_bits
                } else {
                    0
                };
                self.facts.pointer(id, bits.into(), address_space.into());
            }
            Class::Other(kind) => self.facts.other_type(id, kind),
            Class::Void | Class::NotData => {}
        }
        class
    }

    /// What is left out keeps its position, so that argument `n` is operand `n`.
    pub fn operands(&mut self, id: Value, operands: impl IntoIterator<Item = llvm::Value<'m>>) {
        for (position, operand) in (0..).zip(operands) {
            if self.class(operand) != Class::NotData {
                let operand = self.id(operand);
                self.facts.operand(id, position, operand);
            }
        }
    }

    pub fn phi(&mut self, id: Value, phi: Instruction<'m>) {
        let mut inputs = Vec::new();
        for (value, from) in phi.incoming() {
            if let Some(from) = self.shape.id(from) {
                let value = self.id(value);
                self.facts.operand(id, inputs.len() as i64, value);
                inputs.push((from, value));
            }
        }
        inputs.sort_unstable();
        inputs.dedup();
        for (from, value) in inputs {
            self.facts.phi_input(id, from, value);
        }
    }

    pub fn value_attributes(&mut self, id: Value, class: Class, attributes: Attributes) {
        for property in attributes.value_properties() {
            self.facts.value_property(id, property);
        }
        if let (Class::Integer { .. }, Some((low, high))) = (class, attributes.range) {
            self.facts.value_range(id, low, high);
        }
        if attributes.dereferenceable > 0 {
            self.facts.dereferenceable(id, attributes.dereferenceable);
        }
    }

    pub fn constant(&mut self, id: Value, value: llvm::Value<'m>) {
        let class = self.value_type(id, value);
        match value.kind() {
            ValueKind::Integer => match value.as_integer().and_then(|n| n.try_into().ok()) {
                Some(constant) => self.facts.integer_constant(id, constant),
                None => self.facts.other_constant(id, "other"),
            },
            ValueKind::Null => self.facts.other_constant(id, "null"),
            ValueKind::Undefined => self.facts.other_constant(id, "undefined"),
            ValueKind::Function | ValueKind::OtherGlobal | ValueKind::GlobalVariable => {
                self.global(id, value)
            }
            ValueKind::ConstantExpression => {
                use Opcode::*;
                self.facts.other_constant(id, "expression");
                let opcode = value.opcode().unwrap_or(Unknown);
                self.operation(id, class, opcode, value);
                let is_described = matches!(
                    opcode,
                    GetElementPtr
                        | Trunc
                        | PtrToInt
                        | PtrToAddr
                        | IntToPtr
                        | BitCast
                        | AddrSpaceCast
                );
                if !is_described || !class.is_scalar() {
                    self.constant_globals(id, value);
                }
            }
            _ => {
                self.facts.other_constant(id, "other");
                match value.as_float() {
                    Some(float) => self.facts.float_constant(id, float),
                    None => self.constant_globals(id, value),
                }
            }
        }
    }

    fn constant_globals(&mut self, id: Value, constant: llvm::Value<'m>) {
        for global in globals_in(constant) {
            let global = self.id(global);
            self.facts.constant_global(id, global);
        }
    }

    fn global(&mut self, id: Value, value: llvm::Value<'m>) {
        self.facts.global(id, global_kind(value));
        let name = self.facts.unshared_symbol(&self.module.global_name(value));
        self.facts.ir_name(id, name);
        let variable = value.as_global().filter(|variable| !variable.extern_weak);
        let size = variable.and_then(|it| self.module.types.size(self.module.ir, it.value_type));
        if let Some(size) = size.filter(|size| size.stored > 0) {
            self.facts.dereferenceable(id, size.stored);
        }
    }

    /// The first operands of `value`, if each is a scalar integer or pointer.
    pub fn scalar_operands<const N: usize>(
        &mut self,
        value: llvm::Value<'m>,
    ) -> Option<[Value; N]> {
        let mut operands = value.operands();
        let mut ids = [Value(0); N];
        for id in &mut ids {
            let operand = operands
                .next()
                .filter(|&operand| self.class(operand).is_scalar())?;
            *id = self.id(operand);
        }
        Some(ids)
    }

    /// What an instruction or constant expression computes.
    pub fn operation(&mut self, id: Value, class: Class, opcode: Opcode, value: llvm::Value<'m>) {
        use Opcode::*;
        if class != Class::Void {
            self.flags(id, value.flags());
        }
        let instruction = value.as_instruction();
        match opcode {
            Add | Sub | Mul | UDiv | SDiv | URem | SRem | Shl | LShr | AShr | And | Or | Xor => {
                if let Some([left, right]) = instruction.and_then(|_| self.scalar_operands(value)) {
                    self.facts.arithmetic(id, opcode.name(), left, right);
                }
            }
            Trunc | ZExt | SExt | PtrToInt | PtrToAddr | IntToPtr | BitCast | AddrSpaceCast
            | Freeze
                if class.is_scalar() =>
            {
                if let Some([source]) = self.scalar_operands(value) {
                    self.facts.conversion(id, opcode.name(), source);
                }
            }
            ICmp => {
                if let Some(predicate) = instruction.and_then(Instruction::predicate)
                    && let Some([left, right]) = self.scalar_operands(value)
                {
                    self.facts.comparison(id, predicate.name(), left, right);
                }
            }
            FCmp => {
                if let Some(predicate) = instruction.and_then(Instruction::float_predicate) {
                    let ids = Vec::from_iter(value.operands().map(|operand| self.id(operand)));
                    self.facts.float_comparison(id, predicate, ids[0], ids[1]);
                }
            }
            Select if self.scalar_operands::<1>(value).is_some() => {
                let ids: Vec<Value> = value.operands().map(|operand| self.id(operand)).collect();
                self.facts.selection(id, ids[0], ids[1], ids[2]);
            }
            GetElementPtr => self.address(id, class, value),
            _ => {}
        }
    }

    fn flags(&mut self, id: Value, flags: llvm::Flags) {
        let llvm::Flags {
            nuw,
            nsw,
            nusw,
            inbounds,
            exact,
            nneg,
            disjoint,
            reassoc,
            contract,
            samesign,
        } = flags;
        let named = [
            (nsw, "nsw"),
            (nuw, "nuw"),
            (exact, "exact"),
            (disjoint, "disjoint"),
            (nneg, "nneg"),
            (samesign, "samesign"),
            (inbounds, "inbounds"),
            (nusw, "nusw"),
            (reassoc, "reassoc"),
            (contract, "contract"),
        ];
        for (_, name) in named.into_iter().filter(|&(set, _)| set) {
            self.facts.flag(id, name);
        }
    }

    fn address(&mut self, id: Value, class: Class, value: llvm::Value<'m>) {
        let Class::Pointer { format, .. } = class else {
            return;
        };
        let Some([base]) = self.scalar_operands(value) else {
            return;
        };
        let Some((offset, terms)) = self.module.offsets(value) else {
            return self.facts.address(id, base, 0, -1);
        };
        self.facts.address(
            id,
            base,
            sign_extend(offset, format.offset_bits),
            terms.len() as i64,
        );
        for (position, (index, scale)) in (0..).zip(terms) {
            let index = self.id(index);
            self.facts.address_term(id, position, index, scale);
        }
    }
}

impl<'m> Extractor<'_, 'm> {
    pub(super) fn offsets(&mut self, address: llvm::Value<'m>) -> Option<Offsets<'m>> {
        let (ir, types) = (self.ir, &mut self.types);
        let (mut offset, mut terms) = (0_i64, Vec::new());
        let mut ty = address.indexed_type()?;
        for (depth, index) in address.operands().skip(1).enumerate() {
            let constant = index.as_integer();
            if depth > 0 && ty.kind() == TypeKind::Struct {
                let field = constant?.try_into().ok()?;
                offset = offset.wrapping_add_unsigned(types.field_offset(ir, ty, field)?);
                ty = ty.field(field)?;
                continue;
            }
            // The elements of a vector are packed, unlike those of an array.
            let packed = depth > 0 && ty.kind() != TypeKind::Array;
            if depth > 0 {
                ty = ty.element()?;
            }
            if constant != Some(0) {
                let size = types.size(ir, ty)?;
                let scale = if packed { size.stored } else { size.allocated };
                match constant {
                    Some(count) => offset = offset.wrapping_add(scale.wrapping_mul(count as i64)),
                    None => terms.push((index, scale)),
                }
            }
        }
        Some((offset, terms))
    }
}
