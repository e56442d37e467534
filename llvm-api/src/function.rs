//! Functions and their blocks.

use std::iter::successors;

use crate::library::{api, uses_debug_intrinsics};
use crate::{Block, Function, Instruction, Opcode, Value};

impl<'m> Function<'m> {
    pub fn value(self) -> Value<'m> {
        Value::new(self.raw)
    }

    /// Whether its linkage hides it from other modules.
    pub fn is_internal(self) -> bool {
        matches!(self.value().linkage(), Some("internal" | "private"))
    }

    /// An intrinsic's name without `llvm.` and type suffixes.
    pub fn intrinsic_name(self) -> Option<String> {
        let id = Some(unsafe { (api().LLVMGetIntrinsicID)(self.raw) }).filter(|&id| id != 0)?;
        let name = self.value().name();
        let ends = name
            .match_indices('.')
            .map(|(end, _)| end)
            .skip(1)
            .chain([name.len()]);
        let mut prefixes = ends.map(|end| &name[..end]);
        let base = prefixes.find(|prefix| unsafe {
            (api().LLVMLookupIntrinsicID)(prefix.as_ptr().cast(), prefix.len()) == id
        });
        base?.strip_prefix("llvm.").map(str::to_owned)
    }

    pub fn parameters(self) -> impl Iterator<Item = Value<'m>> {
        let first = unsafe { (api().LLVMGetFirstParam)(self.raw) };
        successors(first, |&raw| unsafe { (api().LLVMGetNextParam)(raw) }).map(Value::new)
    }

    /// In layout order, from the entry.
    pub fn blocks(self) -> impl Iterator<Item = Block<'m>> {
        let first = unsafe { (api().LLVMGetFirstBasicBlock)(self.raw) };
        successors(first, |&raw| unsafe { (api().LLVMGetNextBasicBlock)(raw) }).map(Block::new)
    }
}

impl<'m> Block<'m> {
    pub fn value(self) -> Value<'m> {
        Value::new(unsafe { (api().LLVMBasicBlockAsValue)(self.raw) })
    }

    /// Never includes debug intrinsics, so that every version of LLVM gives the same list.
    pub fn instructions(self) -> impl Iterator<Item = Instruction<'m>> {
        let skip_debug = uses_debug_intrinsics();
        let first = unsafe { (api().LLVMGetFirstInstruction)(self.raw) }.map(Instruction::new);
        successors(first, |instruction| {
            instruction.neighbour(api().LLVMGetNextInstruction)
        })
        .filter(move |each| !(skip_debug && each.value().is(api().LLVMIsADbgInfoIntrinsic)))
    }

    pub fn phis(self) -> impl Iterator<Item = Instruction<'m>> {
        self.instructions()
            .take_while(|instruction| instruction.opcode() == Opcode::Phi)
    }

    /// `None` only while the block is being built.
    pub fn terminator(self) -> Option<Instruction<'m>> {
        let last = Instruction::new(unsafe { (api().LLVMGetLastInstruction)(self.raw) }?);
        last.is_terminator().then_some(last)
    }

    /// Whether an `indirectbr` lists it or, before LLVM 23, a `blockaddress` names it.
    pub fn is_address_taken(self) -> bool {
        let mut users = self.value().all_users().map(Value::as_instruction);
        users.any(|user| user.is_none_or(|user| user.opcode() == Opcode::IndirectBr))
    }

    /// Once per edge.
    pub fn successors(self) -> impl Iterator<Item = Self> {
        self.terminator()
            .into_iter()
            .flat_map(Instruction::successors)
    }

    /// Once per edge.
    pub fn predecessors(self) -> Vec<Self> {
        self.value()
            .users()
            .into_iter()
            .filter_map(Instruction::block)
            .collect()
    }
}
