//! Builds new instructions, with no flags that could make them poison, but on array elements.

use std::ffi::c_char;

use crate::ffi::Ref;
use crate::library::api;
use crate::{Block, Instruction, Ir, Location, Node, Opcode, Predicate, Type, Value};

pub(crate) const UNNAMED: *const c_char = c"".as_ptr();

/// Inserts at one place. Operations on constants are folded, so most methods return a [`Value`].
/// Each panics on operands of the wrong type.
pub struct Builder<'a, 'm> {
    raw: Ref,
    pub(crate) ir: &'a Ir<'m>,
    before: Option<Instruction<'m>>,
}

impl<'m> Ir<'m> {
    fn builder(&self, before: Option<Instruction<'m>>) -> Builder<'_, 'm> {
        assert!(before.is_none_or(|instruction| instruction.block().is_some()));
        self.changed.set(true);
        let raw = unsafe { (api().LLVMCreateBuilderInContext)(self.context) };
        Builder {
            raw,
            ir: self,
            before,
        }
    }

    pub fn builder_at_end(&self, block: Block<'m>) -> Builder<'_, 'm> {
        let builder = self.builder(None);
        unsafe { (api().LLVMPositionBuilderAtEnd)(builder.raw, block.raw) };
        builder
    }

    /// Inserts ahead of everything in `block`, debug records included, as a phi must be.
    pub fn builder_at_start(&self, block: Block<'m>) -> Builder<'_, 'm> {
        let Some(first) = (unsafe { (api().LLVMGetFirstInstruction)(block.raw) }) else {
            return self.builder_at_end(block);
        };
        let builder = self.builder(Some(Instruction::new(first)));
        unsafe { (api().LLVMPositionBuilderBeforeInstrAndDbgRecords)(builder.raw, first) };
        builder
    }

    /// Inserts just before `instruction`, and with its location.
    pub fn builder_before(&self, instruction: Instruction<'m>) -> Builder<'_, 'm> {
        let builder = self.builder(Some(instruction));
        unsafe { (api().LLVMPositionBuilderBefore)(builder.raw, instruction.raw) };
        builder.set_location(instruction.location());
        builder
    }
}

impl Drop for Builder<'_, '_> {
    fn drop(&mut self) {
        unsafe { (api().LLVMDisposeBuilder)(self.raw) }
    }
}

impl<'m> Builder<'_, 'm> {
    pub(crate) fn at(&self) -> Ref {
        assert!(
            self.before.is_none_or(|next| next.block().is_some()),
            "the place was erased"
        );
        self.raw
    }

    pub fn set_location(&self, location: Option<Location<'m>>) {
        unsafe { (api().LLVMSetCurrentDebugLocation2)(self.raw, location.map(|at| at.raw)) }
    }

    /// A copy with the same operands, flags, metadata and location, but no name or debug records.
    pub fn copy(&self, original: Instruction<'m>) -> Instruction<'m> {
        unsafe {
            let (at, copy) = (self.at(), (api().LLVMInstructionClone)(original.raw));
            (api().LLVMInsertIntoBuilder)(at, copy);
            (api().LLVMInstructionSetDebugLoc)(copy, original.location().map(|at| at.raw));
            Instruction::new(copy)
        }
    }

    /// Integer arithmetic or logic.
    pub fn binary(&self, opcode: Opcode, left: Value<'m>, right: Value<'m>) -> Value<'m> {
        use Opcode::{AShr, Add, And, LShr, Mul, Or, SDiv, SRem, Shl, Sub, UDiv, URem, Xor};
        let known = [
            Add, Sub, Mul, UDiv, SDiv, URem, SRem, Shl, LShr, AShr, And, Or, Xor,
        ];
        assert!(
            known.contains(&opcode),
            "{opcode:?} is not an integer operation"
        );
        assert!(left.ty() == right.ty() && left.ty().integer_bits().is_some());
        let build = api().LLVMBuildBinOp;
        Value::new(unsafe { build(self.at(), opcode as i32, left.raw, right.raw, UNNAMED) })
    }

    /// The wrapped sum, difference or product, and whether it overflowed as signed.
    pub fn overflowing(&self, opcode: Opcode, left: Value<'m>, right: Value<'m>) -> [Value<'m>; 2] {
        assert!(matches!(opcode, Opcode::Add | Opcode::Sub | Opcode::Mul));
        assert!(left.ty() == right.ty() && left.ty().integer_bits().is_some());
        let name = format!("llvm.s{}.with.overflow", opcode.name());
        let pair = unsafe { self.call_intrinsic(&name, &[left.ty()], &[left, right]) };
        let extract = api().LLVMBuildExtractValue;
        [0, 1].map(|index| Value::new(unsafe { extract(self.at(), pair.raw, index, UNNAMED) }))
    }

    /// Adds to an integer in memory atomically, ordering nothing else.
    pub fn atomic_add(&self, pointer: Value<'m>, amount: Value<'m>) {
        const ADD: i32 = 1;
        const MONOTONIC: i32 = 2;
        assert!(pointer.ty().is_pointer() && amount.ty().integer_bits().is_some());
        unsafe {
            (api().LLVMBuildAtomicRMW)(self.at(), ADD, pointer.raw, amount.raw, MONOTONIC, 0)
        };
    }

    /// Starts a new instance of the one alias scope in `list`.
    pub fn declare_scope(&self, list: Node<'m>) {
        unsafe {
            self.call_intrinsic("llvm.experimental.noalias.scope.decl", &[], &[list.value()])
        };
    }

    /// Empty assembly that the optimiser must take to read and write all memory, that behind
    /// `pointer` included, even if nothing else can reach it.
    pub fn clobber(&self, pointer: Option<Value<'m>>) {
        let void = Type::new(unsafe { (api().LLVMVoidTypeInContext)(self.ir.context) });
        let constraints = pointer.map_or("~{memory}", |_| "X,~{memory}");
        self.assembly(void, constraints, pointer, true);
    }

    /// A call of empty assembly. One with no `effects` touches no memory.
    pub(crate) fn assembly(
        &self,
        result: Type<'m>,
        constraints: &str,
        argument: Option<Value<'m>>,
        effects: bool,
    ) -> Value<'m> {
        let (types, values): (Vec<Ref>, Vec<Ref>) = argument
            .iter()
            .map(|each| (each.ty().raw, each.raw))
            .unzip();
        let (text, count) = (constraints.as_ptr().cast(), values.len() as u32);
        unsafe {
            let ty = (api().LLVMFunctionType)(result.raw, types.as_ptr(), count, 0);
            let (get, length) = (api().LLVMGetInlineAsm, constraints.len());
            let assembly = get(ty, UNNAMED, 0, text, length, effects.into(), 0, 0, 0);
            let call =
                (api().LLVMBuildCall2)(self.at(), ty, assembly, values.as_ptr(), count, UNNAMED);
            let always = ["nounwind", "willreturn", "nofree", "nosync"];
            for name in always.into_iter().chain((!effects).then_some("memory")) {
                let kind =
                    (api().LLVMGetEnumAttributeKindForName)(name.as_ptr().cast(), name.len());
                let attribute = (api().LLVMCreateEnumAttribute)(self.ir.context, kind, 0);
                (api().LLVMAddCallSiteAttribute)(call, u32::MAX, attribute);
            }
            Value::new(call)
        }
    }

    pub fn compare(&self, predicate: Predicate, left: Value<'m>, right: Value<'m>) -> Value<'m> {
        let ty = left.ty();
        assert!(ty == right.ty() && (ty.integer_bits().is_some() || ty.is_pointer()));
        let build = api().LLVMBuildICmp;
        Value::new(unsafe { build(self.at(), predicate as i32, left.raw, right.raw, UNNAMED) })
    }

    pub fn select(&self, condition: Value<'m>, yes: Value<'m>, no: Value<'m>) -> Value<'m> {
        assert!(condition.ty().integer_bits() == Some(1) && yes.ty() == no.ty() && yes.is_data());
        let build = api().LLVMBuildSelect;
        Value::new(unsafe { build(self.at(), condition.raw, yes.raw, no.raw, UNNAMED) })
    }

    /// Truncates or extends an integer, or takes a pointer's address.
    pub fn resize(&self, value: Value<'m>, bits: u32, signed: bool) -> Value<'m> {
        let opcode = match value.ty().integer_bits() {
            Some(from) if from == bits => return value,
            Some(from) if from > bits => Opcode::Trunc,
            Some(_) if signed => Opcode::SExt,
            Some(_) => Opcode::ZExt,
            None if value.ty().is_pointer() => Opcode::PtrToInt,
            None => panic!("{} is neither an integer nor a pointer", value.ty()),
        };
        let (build, to) = (api().LLVMBuildCast, self.ir.integer_type(bits));
        Value::new(unsafe { build(self.at(), opcode as i32, value.raw, to.raw, UNNAMED) })
    }

    pub fn freeze(&self, value: Value<'m>) -> Value<'m> {
        assert!(value.is_data());
        Value::new(unsafe { (api().LLVMBuildFreeze)(self.at(), value.raw, UNNAMED) })
    }

    pub fn offset(&self, pointer: Value<'m>, bytes: Value<'m>) -> Value<'m> {
        assert!(pointer.ty().is_pointer() && bytes.ty().integer_bits().is_some());
        let (build, byte) = (api().LLVMBuildGEP2, self.ir.integer_type(8));
        Value::new(unsafe { build(self.at(), byte.raw, pointer.raw, &bytes.raw, 1, UNNAMED) })
    }

    pub fn load(&self, ty: Type<'m>, pointer: Value<'m>, alignment: u32) -> Instruction<'m> {
        assert!(ty.is_sized() && pointer.ty().is_pointer() && alignment.is_power_of_two());
        unsafe {
            let load = (api().LLVMBuildLoad2)(self.at(), ty.raw, pointer.raw, UNNAMED);
            (api().LLVMSetAlignment)(load, alignment);
            Instruction::new(load)
        }
    }

    /// A stack slot for `count` elements.
    pub fn stack_array(&self, element: Type<'m>, count: u32) -> Value<'m> {
        assert!(element.is_sized());
        Value::new(unsafe {
            let ty = (api().LLVMArrayType2)(element.raw, count.into());
            (api().LLVMBuildAlloca)(self.at(), ty, UNNAMED)
        })
    }

    fn element(&self, ty: Type<'m>, array: Value<'m>, index: Value<'m>) -> Ref {
        assert!(ty.is_sized() && array.ty().is_pointer() && index.ty().integer_bits().is_some());
        let build = api().LLVMBuildInBoundsGEP2;
        unsafe { build(self.at(), ty.raw, array.raw, &index.raw, 1, UNNAMED) }
    }

    /// `index` must lie within the array.
    pub fn load_element(
        &self,
        ty: Type<'m>,
        array: Value<'m>,
        index: Value<'m>,
    ) -> Instruction<'m> {
        let place = self.element(ty, array, index);
        Instruction::new(unsafe { (api().LLVMBuildLoad2)(self.at(), ty.raw, place, UNNAMED) })
    }

    /// `index` must lie within the array.
    pub fn store_element(
        &self,
        value: Value<'m>,
        array: Value<'m>,
        index: Value<'m>,
    ) -> Instruction<'m> {
        let place = self.element(value.ty(), array, index);
        Instruction::new(unsafe { (api().LLVMBuildStore)(self.at(), value.raw, place) })
    }

    pub fn phi(&self, ty: Type<'m>) -> Instruction<'m> {
        Instruction::new(unsafe { (api().LLVMBuildPhi)(self.at(), ty.raw, UNNAMED) })
    }

    pub fn jump(&self, target: Block<'m>) -> Instruction<'m> {
        Instruction::new(unsafe { (api().LLVMBuildBr)(self.at(), target.raw) })
    }

    pub fn branch(&self, condition: Value<'m>, yes: Block<'m>, no: Block<'m>) -> Instruction<'m> {
        assert_eq!(condition.ty().integer_bits(), Some(1));
        let build = api().LLVMBuildCondBr;
        Instruction::new(unsafe { build(self.at(), condition.raw, yes.raw, no.raw) })
    }

    /// `name` must be an intrinsic, and `overloads` and `arguments` must fit it.
    pub(crate) unsafe fn call_intrinsic(
        &self,
        name: &str,
        overloads: &[Type<'m>],
        arguments: &[Value<'m>],
    ) -> Value<'m> {
        let types: Vec<Ref> = overloads.iter().map(|ty| ty.raw).collect();
        let values: Vec<Ref> = arguments.iter().map(|value| value.raw).collect();
        Value::new(unsafe {
            let id = (api().LLVMLookupIntrinsicID)(name.as_ptr().cast(), name.len());
            let declare = api().LLVMGetIntrinsicDeclaration;
            let function = declare(self.ir.module, id, types.as_ptr(), types.len());
            let (ty, count) = (
                (api().LLVMGlobalGetValueType)(function),
                values.len() as u32,
            );
            (api().LLVMBuildCall2)(self.at(), ty, function, values.as_ptr(), count, UNNAMED)
        })
    }
}
