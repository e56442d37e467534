//! Attributes of functions and calls.

use crate::ffi::Ref;
use crate::library::{api, message};
use crate::{Attribute, Function, Instruction, Ir, Type, Value};

/// What an attribute describes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Position {
    Function,
    Result,
    Parameter(u32),
}

impl Position {
    pub(crate) fn index(self) -> u32 {
        match self {
            Self::Function => u32::MAX,
            Self::Result => 0,
            Self::Parameter(index) => index.saturating_add(1),
        }
    }
}

/// `owner` must be what both functions expect.
unsafe fn list<'m>(
    owner: Ref,
    position: Position,
    count: unsafe extern "C" fn(Ref, u32) -> u32,
    fill: unsafe extern "C" fn(Ref, u32, *mut Ref),
) -> Vec<Attribute<'m>> {
    let mut raw = vec![Ref::dangling(); unsafe { count(owner, position.index()) } as usize];
    if !raw.is_empty() {
        unsafe { fill(owner, position.index(), raw.as_mut_ptr()) };
    }
    raw.into_iter().map(Attribute::new).collect()
}

impl<'m> Function<'m> {
    pub fn attributes(self, position: Position) -> Vec<Attribute<'m>> {
        let (count, fill) = (
            api().LLVMGetAttributeCountAtIndex,
            api().LLVMGetAttributesAtIndex,
        );
        unsafe { list(self.raw, position, count, fill) }
    }
}

impl<'m> Instruction<'m> {
    /// The attributes written on a call, without the callee's.
    pub fn attributes(self, position: Position) -> Vec<Attribute<'m>> {
        let (count, fill) = (
            api().LLVMGetCallSiteAttributeCount,
            api().LLVMGetCallSiteAttributes,
        );
        if self.is_call() {
            unsafe { list(self.raw, position, count, fill) }
        } else {
            Vec::new()
        }
    }
}

impl<'m> Ir<'m> {
    /// The attribute as in textual IR, such as `memory(argmem: read)`. Ids and encodings differ in
    /// each version, and `range` has no getter, but the text is stable. Cache the result.
    pub fn attribute_text(&self, attribute: Attribute<'m>) -> String {
        let declaration = self.print_scratch(|function| unsafe {
            (api().LLVMAddAttributeAtIndex)(function, 1, attribute.raw);
        });
        let text = declaration
            .split_once("(i1 ")
            .and_then(|(_, rest)| rest.rsplit_once(')'));
        text.map_or("", |(text, _)| text).to_owned()
    }

    /// Whether `slot` is a stack slot that stands for Swift's error register, which has no getter.
    pub fn is_swift_error(&self, slot: Instruction<'m>) -> bool {
        let with_copy = |function| unsafe {
            let block = (api().LLVMAppendBasicBlockInContext)(self.context, function, c"".as_ptr());
            let builder = (api().LLVMCreateBuilderInContext)(self.context);
            (api().LLVMPositionBuilderAtEnd)(builder, block);
            (api().LLVMInsertIntoBuilder)(builder, (api().LLVMInstructionClone)(slot.raw));
            (api().LLVMDisposeBuilder)(builder);
        };
        slot.allocated_type().is_some_and(Type::is_pointer)
            && slot.operand(0).and_then(Value::as_integer) == Some(1)
            && self.print_scratch(with_copy).contains("alloca swifterror")
    }

    /// The text of a function of one `i1`, after `fill`. Printing costs as much as the module is
    /// large, so it is done in an empty one.
    fn print_scratch(&self, fill: impl FnOnce(Ref)) -> String {
        unsafe {
            let module = (api().LLVMModuleCreateWithNameInContext)(c"".as_ptr(), self.context);
            let void = (api().LLVMVoidTypeInContext)(self.context);
            let ty = (api().LLVMFunctionType)(void, &self.integer_type(1).raw, 1, 0);
            let function = (api().LLVMAddFunction)(module, c"f".as_ptr(), ty);
            fill(function);
            let text = message((api().LLVMPrintValueToString)(function));
            (api().LLVMDisposeModule)(module);
            text
        }
    }

    /// Sets whether passes skip `function`, and says whether they did before. The verifier wants
    /// `noinline` beside `optnone`, so restore the old setting before writing the module.
    pub fn set_optnone(&self, function: Function<'m>, optnone: bool) -> bool {
        const NAME: &str = "optnone";
        let index = Position::Function.index();
        unsafe {
            let kind = (api().LLVMGetEnumAttributeKindForName)(NAME.as_ptr().cast(), NAME.len());
            let before = (api().LLVMGetEnumAttributeAtIndex)(function.raw, index, kind).is_some();
            if optnone && !before {
                let attribute = (api().LLVMCreateEnumAttribute)(self.context, kind, 0);
                (api().LLVMAddAttributeAtIndex)(function.raw, index, attribute);
            } else if before && !optnone {
                (api().LLVMRemoveEnumAttributeAtIndex)(function.raw, index, kind);
            }
            before
        }
    }
}
