//! Reading instructions. A getter that does not apply to an opcode gives `None`, false or nothing.

use crate::ffi::{Opt, Ref, counted};
use crate::library::api;
use crate::{Block, Function, Instruction, Opcode, Predicate, Type, Value};

impl<'m> Instruction<'m> {
    pub fn value(self) -> Value<'m> {
        Value::new(self.raw)
    }

    pub fn opcode(self) -> Opcode {
        let code = unsafe { (api().LLVMGetInstructionOpcode)(self.raw) };
        Opcode::from_code(code).unwrap_or(Opcode::Unknown)
    }

    /// `None` once it is erased.
    pub fn block(self) -> Option<Block<'m>> {
        unsafe { (api().LLVMGetInstructionParent)(self.raw) }.map(Block::new)
    }

    pub(crate) fn neighbour(self, step: unsafe extern "C" fn(Ref) -> Opt) -> Option<Self> {
        self.block()
            .and_then(|_| unsafe { step(self.raw) })
            .map(Self::new)
    }

    pub fn operand(self, index: u32) -> Option<Value<'m>> {
        let exists = index < self.value().operand_count();
        exists
            .then(|| unsafe { (api().LLVMGetOperand)(self.raw, index) })?
            .map(Value::new)
    }

    pub fn is_terminator(self) -> bool {
        self.value().is(api().LLVMIsATerminatorInst)
    }

    pub(crate) fn successor_count(self) -> u32 {
        if self.is_terminator() {
            unsafe { (api().LLVMGetNumSuccessors)(self.raw) }
        } else {
            0
        }
    }

    /// A branch's true side comes first, as does a switch's default.
    pub fn successors(self) -> impl Iterator<Item = Block<'m>> {
        (0..self.successor_count())
            .map(move |index| Block::new(unsafe { (api().LLVMGetSuccessor)(self.raw, index) }))
    }

    /// What a conditional branch or a switch tests.
    pub fn condition(self) -> Option<Value<'m>> {
        match self.opcode() {
            Opcode::Br if self.successor_count() == 2 => {
                Some(Value::new(unsafe { (api().LLVMGetCondition)(self.raw) }))
            }
            Opcode::Switch => self.operand(0),
            _ => None,
        }
    }

    /// A switch's cases, without the default.
    pub fn cases(self) -> impl Iterator<Item = (Value<'m>, Block<'m>)> {
        let is_switch = self.opcode() == Opcode::Switch;
        (0..)
            .zip(self.successors())
            .skip(1)
            .filter(move |_| is_switch)
            .filter_map(move |(index, target)| {
                // From LLVM 22, case values are not operands.
                let value = match api().LLVMGetSwitchCaseValue {
                    Some(get) => Value::new(unsafe { get(self.raw, index) }),
                    None => self.operand(2 * index)?,
                };
                Some((value, target))
            })
    }

    /// A phi's values, once per edge.
    pub fn incoming(self) -> impl Iterator<Item = (Value<'m>, Block<'m>)> {
        let is_phi = self.opcode() == Opcode::Phi;
        let count = if is_phi {
            unsafe { (api().LLVMCountIncoming)(self.raw) }
        } else {
            0
        };
        (0..count).map(move |index| unsafe {
            let value = Value::new((api().LLVMGetIncomingValue)(self.raw, index));
            (
                value,
                Block::new((api().LLVMGetIncomingBlock)(self.raw, index)),
            )
        })
    }

    pub fn predicate(self) -> Option<Predicate> {
        (self.opcode() == Opcode::ICmp)
            .then(|| Predicate::from_code(unsafe { (api().LLVMGetICmpPredicate)(self.raw) }))?
    }

    /// That of an `fcmp`, as textual IR spells it.
    pub fn float_predicate(self) -> Option<&'static str> {
        let code = (self.opcode() == Opcode::FCmp)
            .then(|| unsafe { (api().LLVMGetFCmpPredicate)(self.raw) })?;
        let names = "false oeq ogt oge olt ole one ord uno ueq ugt uge ult ule une true";
        names.split(' ').nth(code.try_into().ok()?)
    }

    pub fn allocated_type(self) -> Option<Type<'m>> {
        (self.opcode() == Opcode::Alloca)
            .then(|| Type::new(unsafe { (api().LLVMGetAllocatedType)(self.raw) }))
    }

    fn is_access(self) -> bool {
        matches!(
            self.opcode(),
            Opcode::Load | Opcode::Store | Opcode::AtomicRmw | Opcode::CmpXchg
        )
    }

    pub fn alignment(self) -> Option<u32> {
        (self.is_access() || self.opcode() == Opcode::Alloca)
            .then(|| unsafe { (api().LLVMGetAlignment)(self.raw) })
    }

    pub fn is_volatile(self) -> bool {
        self.is_access() && unsafe { (api().LLVMGetVolatile)(self.raw) } != 0
    }

    /// True for every ordering, `unordered` too.
    pub fn is_atomic(self) -> bool {
        match self.opcode() {
            Opcode::Load | Opcode::Store => unsafe { (api().LLVMGetOrdering)(self.raw) != 0 },
            opcode => matches!(opcode, Opcode::AtomicRmw | Opcode::CmpXchg | Opcode::Fence),
        }
    }

    /// Whether this is a `call`, `invoke` or `callbr`.
    pub fn is_call(self) -> bool {
        matches!(
            self.opcode(),
            Opcode::Call | Opcode::Invoke | Opcode::CallBr
        )
    }

    pub fn is_must_tail(self) -> bool {
        const MUST_TAIL: i32 = 2;
        self.opcode() == Opcode::Call
            && unsafe { (api().LLVMGetTailCallKind)(self.raw) } == MUST_TAIL
    }

    pub fn callee(self) -> Option<Value<'m>> {
        self.is_call()
            .then(|| Value::new(unsafe { (api().LLVMGetCalledValue)(self.raw) }))
    }

    /// The callee of a direct call, if the call has its type. Only then do its attributes apply.
    pub fn called_function(self) -> Option<Function<'m>> {
        self.callee()?.as_function().filter(|function| unsafe {
            (api().LLVMGlobalGetValueType)(function.raw)
                == (api().LLVMGetCalledFunctionType)(self.raw)
        })
    }

    /// A call's arguments are its first operands.
    pub fn argument_count(self) -> u32 {
        if self.is_call() {
            unsafe { (api().LLVMGetNumArgOperands)(self.raw) }
        } else {
            0
        }
    }

    /// The tags of a call's operand bundles.
    pub fn bundle_tags(self) -> impl Iterator<Item = String> {
        let count = api().LLVMGetNumOperandBundles;
        let count = if self.is_call() {
            unsafe { count(self.raw) }
        } else {
            0
        };
        (0..count).map(move |index| unsafe {
            let bundle = (api().LLVMGetOperandBundleAtIndex)(self.raw, index);
            let tag = counted(|length| (api().LLVMGetOperandBundleTag)(bundle, length));
            (api().LLVMDisposeOperandBundle)(bundle);
            tag
        })
    }
}
