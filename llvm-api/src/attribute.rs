//! Attributes of functions and calls.

use crate::ffi::{Ref, message};
use crate::library::api;
use crate::module::handle;
use crate::{Function, Instruction, Ir};

handle! {
    /// An attribute with its arguments. Equal attributes are equal handles.
    Attribute
}

/// What an attribute describes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Position {
    Function,
    Result,
    Parameter(u32),
}

impl Position {
    fn index(self) -> u32 {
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
        // Printing costs as much as the module is large, so it is done in an empty one.
        let declaration = unsafe {
            let module = (api().LLVMModuleCreateWithNameInContext)(c"".as_ptr(), self.context);
            let void = (api().LLVMVoidTypeInContext)(self.context);
            let ty = (api().LLVMFunctionType)(void, &self.integer_type(1).raw, 1, 0);
            let function = (api().LLVMAddFunction)(module, c"f".as_ptr(), ty);
            (api().LLVMAddAttributeAtIndex)(function, 1, attribute.raw);
            let text = message((api().LLVMPrintValueToString)(function));
            (api().LLVMDisposeModule)(module);
            text
        };
        let text = declaration
            .split_once("(i1 ")
            .and_then(|(_, rest)| rest.rsplit_once(')'));
        text.map_or("", |(text, _)| text).to_owned()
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
