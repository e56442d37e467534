//! Values: what instructions use and produce.

use std::fmt;

use crate::ffi::{Opt, Ref, counted};
use crate::library::{api, message};
use crate::{Block, Function, Instruction, Ir, Opcode, Type, TypeKind, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ValueKind {
    Instruction,
    Argument,
    Block,
    /// A scalar integer constant.
    Integer,
    Null,
    /// `undef` or `poison`.
    Undefined,
    Function,
    GlobalVariable,
    /// An alias or ifunc.
    OtherGlobal,
    ConstantExpression,
    OtherConstant,
    InlineAssembly,
    Metadata,
}

/// What a global variable's declaration says.
#[derive(Clone, Copy, Debug)]
pub struct Global<'m> {
    pub value_type: Type<'m>,
    pub constant: bool,
    /// Whether its address may be null.
    pub extern_weak: bool,
}

/// What an operation may assume.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Flags {
    pub nuw: bool,
    pub nsw: bool,
    pub nusw: bool,
    pub inbounds: bool,
    pub exact: bool,
    pub nneg: bool,
    pub disjoint: bool,
    pub reassoc: bool,
    pub contract: bool,
    /// Always false in LLVM 20, which has the flag but no getter.
    pub samesign: bool,
}

impl<'m> Value<'m> {
    pub(crate) fn is(self, test: unsafe extern "C" fn(Ref) -> Opt) -> bool {
        unsafe { test(self.raw) }.is_some()
    }

    /// LLVM's own numbering of kinds changes between versions, so this asks one by one.
    pub fn kind(self) -> ValueKind {
        let api = api();
        let tests = [
            (api.LLVMIsAInstruction, ValueKind::Instruction),
            (api.LLVMIsAArgument, ValueKind::Argument),
            (api.LLVMIsABasicBlock, ValueKind::Block),
            (api.LLVMIsAConstantInt, ValueKind::Integer),
            (api.LLVMIsAConstantPointerNull, ValueKind::Null),
            (api.LLVMIsAUndefValue, ValueKind::Undefined),
            (api.LLVMIsAFunction, ValueKind::Function),
            (api.LLVMIsAGlobalVariable, ValueKind::GlobalVariable),
            (api.LLVMIsAGlobalValue, ValueKind::OtherGlobal),
            (api.LLVMIsAConstantExpr, ValueKind::ConstantExpression),
            (api.LLVMIsAConstant, ValueKind::OtherConstant),
            (api.LLVMIsAInlineAsm, ValueKind::InlineAssembly),
        ];
        match tests.into_iter().find(|&(test, _)| self.is(test)) {
            // Newer versions use these classes for splat vectors too.
            Some((_, ValueKind::Integer | ValueKind::Null)) if self.ty().element().is_some() => {
                ValueKind::OtherConstant
            }
            Some((_, kind)) => kind,
            None => ValueKind::Metadata,
        }
    }

    pub fn ty(self) -> Type<'m> {
        Type::new(unsafe { (api().LLVMTypeOf)(self.raw) })
    }

    /// Empty for an unnamed value.
    pub fn name(self) -> String {
        unsafe { counted(|length| (api().LLVMGetValueName2)(self.raw, length)) }
    }

    pub fn as_instruction(self) -> Option<Instruction<'m>> {
        self.is(api().LLVMIsAInstruction)
            .then(|| Instruction::new(self.raw))
    }

    pub fn as_function(self) -> Option<Function<'m>> {
        self.is(api().LLVMIsAFunction)
            .then(|| Function::new(self.raw))
    }

    pub fn as_block(self) -> Option<Block<'m>> {
        self.is(api().LLVMIsABasicBlock)
            .then(|| Block::new(unsafe { (api().LLVMValueAsBasicBlock)(self.raw) }))
    }

    /// An integer constant, sign-extended, if it fits.
    pub fn as_integer(self) -> Option<i128> {
        if !self.is(api().LLVMIsAConstantInt) {
            return None;
        }
        if self.ty().integer_bits()? <= 64 {
            return Some(unsafe { (api().LLVMConstIntGetSExtValue)(self.raw) }.into());
        }
        // The C API has no getter for wider ones.
        self.to_string().rsplit(' ').next()?.parse().ok()
    }

    pub fn as_global(self) -> Option<Global<'m>> {
        self.is(api().LLVMIsAGlobalVariable).then(|| unsafe {
            Global {
                value_type: Type::new((api().LLVMGlobalGetValueType)(self.raw)),
                constant: (api().LLVMIsGlobalConstant)(self.raw) != 0,
                extern_weak: self.linkage() == Some("extern_weak"),
            }
        })
    }

    /// Whether this is inline assembly marked `sideeffect`.
    pub fn is_assembly_with_side_effects(self) -> bool {
        self.is(api().LLVMIsAInlineAsm)
            && unsafe { (api().LLVMGetInlineAsmHasSideEffects)(self.raw) } != 0
    }

    /// The operation of an instruction or a constant expression.
    pub fn opcode(self) -> Option<Opcode> {
        if let Some(instruction) = self.as_instruction() {
            return Some(instruction.opcode());
        }
        self.is(api().LLVMIsAConstantExpr).then(|| {
            let code = unsafe { (api().LLVMGetConstOpcode)(self.raw) };
            Opcode::from_code(code).unwrap_or(Opcode::Unknown)
        })
    }

    pub(crate) fn operand_count(self) -> u32 {
        let has_operands = self.is(api().LLVMIsAInstruction) || self.is(api().LLVMIsAConstantExpr);
        if has_operands {
            unsafe { (api().LLVMGetNumOperands)(self.raw) as u32 }
        } else {
            0
        }
    }

    /// The operands of an instruction or a constant expression. Those of branches and switches
    /// differ between versions: see [`Instruction::condition`] and [`Instruction::successors`].
    pub fn operands(self) -> impl Iterator<Item = Self> {
        (0..self.operand_count())
            .map_while(move |index| unsafe { (api().LLVMGetOperand)(self.raw, index) })
            .map(Self::new)
    }

    /// The type that a `getelementptr`, instruction or constant, indexes into.
    pub fn indexed_type(self) -> Option<Type<'m>> {
        (self.opcode() == Some(Opcode::GetElementPtr))
            .then(|| Type::new(unsafe { (api().LLVMGetGEPSourceElementType)(self.raw) }))
    }

    /// The flags of an instruction, or of a constant `getelementptr`.
    pub fn flags(self) -> Flags {
        let get = |flag: unsafe extern "C" fn(Ref) -> i32| unsafe { flag(self.raw) != 0 };
        let mut flags = Flags::default();
        match self.opcode() {
            Some(Opcode::GetElementPtr) => {
                let bits = unsafe { (api().LLVMGEPGetNoWrapFlags)(self.raw) };
                (flags.inbounds, flags.nusw, flags.nuw) =
                    (bits & 1 != 0, bits & 2 != 0, bits & 4 != 0);
            }
            _ if self.as_instruction().is_none() => {}
            Some(Opcode::Add | Opcode::Sub | Opcode::Mul | Opcode::Shl | Opcode::Trunc) => {
                (flags.nuw, flags.nsw) = (get(api().LLVMGetNUW), get(api().LLVMGetNSW));
            }
            Some(Opcode::UDiv | Opcode::SDiv | Opcode::LShr | Opcode::AShr) => {
                flags.exact = get(api().LLVMGetExact);
            }
            Some(Opcode::ZExt | Opcode::UiToFp) => flags.nneg = get(api().LLVMGetNNeg),
            Some(Opcode::Or) => flags.disjoint = get(api().LLVMGetIsDisjoint),
            Some(Opcode::ICmp) => flags.samesign = api().LLVMGetICmpSameSign.is_some_and(get),
            _ if get(api().LLVMCanValueUseFastMathFlags) => {
                let bits = unsafe { (api().LLVMGetFastMathFlags)(self.raw) };
                (flags.reassoc, flags.contract) = (bits & 1 != 0, bits & 1 << 5 != 0);
            }
            _ => {}
        }
        flags
    }

    /// The instructions that use this value, once per use. Newer versions keep no such list for
    /// plain constants.
    pub fn users(self) -> Vec<Instruction<'m>> {
        let users = self.all_users().filter_map(Self::as_instruction);
        users.filter(|user| user.block().is_some()).collect()
    }

    /// Nothing may change while this is read.
    pub(crate) fn all_users(self) -> impl Iterator<Item = Self> {
        let first = unsafe { (api().LLVMGetFirstUse)(self.raw) };
        std::iter::successors(first, |&each| unsafe { (api().LLVMGetNextUse)(each) })
            .map(|each| Self::new(unsafe { (api().LLVMGetUser)(each) }))
    }

    /// Whether a phi or select may carry this value.
    pub(crate) fn is_data(self) -> bool {
        !matches!(
            self.ty().kind(),
            TypeKind::Void | TypeKind::Label | TypeKind::Metadata
        )
    }
}

/// As in textual IR. For anything but a plain constant, this numbers the whole function: it is slow.
impl fmt::Display for Value<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&unsafe { message((api().LLVMPrintValueToString)(self.raw)) })
    }
}

impl<'m> Ir<'m> {
    /// `value`, sign-extended or truncated to `bits`.
    pub fn integer(&self, bits: u32, value: i128) -> Value<'m> {
        let ty = self.integer_type(bits);
        let words: Vec<u64> = (0..bits.div_ceil(64))
            .map(|word| (value >> (64 * word).min(127)) as u64)
            .collect();
        let make = api().LLVMConstIntOfArbitraryPrecision;
        Value::new(unsafe { make(ty.raw, words.len() as u32, words.as_ptr()) })
    }

    pub fn poison(&self, ty: Type<'m>) -> Value<'m> {
        Value::new(unsafe { (api().LLVMGetPoison)(ty.raw) })
    }
}
