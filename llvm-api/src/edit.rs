//! Changes to existing code. Each panics on arguments of the wrong kind, type or range.

use crate::library::api;
use crate::{Block, Instruction, Ir, Opcode, Value};

impl<'m> Ir<'m> {
    /// An empty block, laid out just before `before`.
    pub fn insert_block(&self, before: Block<'m>, name: &str) -> Block<'m> {
        self.changed.set(true);
        let insert = api().LLVMInsertBasicBlockInContext;
        let block = Block::new(unsafe { insert(self.context, before.raw, c"".as_ptr()) });
        self.set_name(block.value(), name);
        block
    }

    /// Names a block or an instruction with a result, and ignores other values. LLVM adds a
    /// number to a name that is taken.
    pub fn set_name(&self, value: Value<'m>, name: &str) {
        if value.as_block().is_some() || (value.as_instruction().is_some() && value.is_data()) {
            unsafe { (api().LLVMSetValueName2)(value.raw, name.as_ptr().cast(), name.len()) }
        }
    }

    /// A new external array of 64-bit zeros. LLVM adds a number to a name that is taken.
    pub fn add_counters(&self, name: &str, count: u64) -> Value<'m> {
        self.changed.set(true);
        Value::new(unsafe {
            let ty = (api().LLVMArrayType2)(self.integer_type(64).raw, count);
            let global = (api().LLVMAddGlobal)(self.module, ty, c"".as_ptr());
            (api().LLVMSetValueName2)(global, name.as_ptr().cast(), name.len());
            (api().LLVMSetInitializer)(global, (api().LLVMConstNull)(ty));
            (api().LLVMSetAlignment)(global, 8);
            global
        })
    }

    /// Hides a global from other modules.
    pub fn make_internal(&self, global: Value<'m>) {
        const INTERNAL: i32 = 8;
        assert!(global.is(api().LLVMIsAGlobalValue));
        self.changed.set(true);
        unsafe { (api().LLVMSetLinkage)(global.raw, INTERNAL) }
    }

    pub fn set_operand(&self, of: Instruction<'m>, index: u32, value: Value<'m>) {
        assert_eq!(
            of.operand(index).map(Value::ty),
            Some(value.ty()),
            "operand {index}"
        );
        // Before LLVM 22 a switch's cases are operands, which must stay constants.
        assert!(of.opcode() != Opcode::Switch || index == 0);
        self.changed.set(true);
        unsafe { (api().LLVMSetOperand)(of.raw, index, value.raw) }
    }

    /// Leaves the phis of the old and the new target as they are.
    pub fn set_successor(&self, terminator: Instruction<'m>, index: u32, target: Block<'m>) {
        assert!(index < terminator.successor_count(), "no successor {index}");
        self.changed.set(true);
        unsafe { (api().LLVMSetSuccessor)(terminator.raw, index, target.raw) }
    }

    pub fn add_incoming(&self, phi: Instruction<'m>, value: Value<'m>, from: Block<'m>) {
        assert!(phi.opcode() == Opcode::Phi && phi.value().ty() == value.ty());
        self.changed.set(true);
        unsafe { (api().LLVMAddIncoming)(phi.raw, &value.raw, &from.raw, 1) }
    }

    /// Debug records follow too.
    pub fn replace_uses(&self, old: Instruction<'m>, new: Value<'m>) {
        assert!(old.value() != new && old.value().ty() == new.ty());
        self.changed.set(true);
        unsafe { (api().LLVMReplaceAllUsesWith)(old.raw, new.raw) }
    }

    /// Takes `instruction` out of its block. Any use that is left becomes poison.
    pub fn erase(&self, instruction: Instruction<'m>) {
        if instruction.block().is_some() {
            self.changed.set(true);
            unsafe { (api().LLVMInstructionRemoveFromParent)(instruction.raw) };
            self.erased.borrow_mut().push(instruction.raw);
        }
    }

    /// Does nothing unless both are floating-point operations.
    pub fn copy_fast_math_flags(&self, from: Instruction<'m>, to: Instruction<'m>) {
        unsafe {
            if [from, to]
                .iter()
                .all(|each| (api().LLVMCanValueUseFastMathFlags)(each.raw) != 0)
            {
                (api().LLVMSetFastMathFlags)(to.raw, (api().LLVMGetFastMathFlags)(from.raw));
            }
        }
    }
}
