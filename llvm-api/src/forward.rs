//! Functions that hand their arguments on to another.

use crate::builder::UNNAMED;
use crate::ffi::{Ref, counted};
use crate::library::api;
use crate::{Block, Builder, Function, Instruction, Ir, Location, Position, TypeKind, Value};

/// The operands of a `DISubprogram`.
const TYPE: usize = 4;
const UNIT: usize = 5;

fn positions(function: Function) -> impl Iterator<Item = Position> {
    let parameters = (0..function.parameters().count() as u32).map(Position::Parameter);
    parameters.chain([Position::Result])
}

impl<'m> Ir<'m> {
    /// A new internal function with the attributes of `callee`, that only calls it. The call is to
    /// be inlined always.
    pub fn add_caller(&self, callee: Function<'m>, name: &str) -> Function<'m> {
        self.changed.set(true);
        let api = api();
        unsafe {
            let ty = (api.LLVMGlobalGetValueType)(callee.raw);
            let caller = Function::new((api.LLVMAddFunction)(self.module, UNNAMED, ty));
            (api.LLVMSetValueName2)(caller.raw, name.as_ptr().cast(), name.len());
            self.make_internal(caller.value());
            (api.LLVMSetFunctionCallConv)(caller.raw, (api.LLVMGetFunctionCallConv)(callee.raw));
            for position in positions(callee).chain([Position::Function]) {
                for attribute in callee.attributes(position) {
                    (api.LLVMAddAttributeAtIndex)(caller.raw, position.index(), attribute.raw);
                }
            }
            let always = (api.LLVMGetEnumAttributeKindForName)(c"alwaysinline".as_ptr(), 12);
            (api.LLVMRemoveEnumAttributeAtIndex)(caller.raw, u32::MAX, always);
            self.describe_like(caller, callee);
            let body = (api.LLVMAppendBasicBlockInContext)(self.context, caller.raw, UNNAMED);
            let builder = self.builder_at_end(Block::new(body));
            builder.set_location(self.start_of(caller));
            let always = (api.LLVMCreateEnumAttribute)(self.context, always, 0);
            (api.LLVMAddCallSiteAttribute)(builder.forward(caller, callee).raw, u32::MAX, always);
            caller
        }
    }

    /// Gives `function` an artificial subprogram beside that of `model`, if it has one.
    fn describe_like(&self, function: Function<'m>, model: Function<'m>) {
        const ARTIFICIAL: i32 = 1 << 6;
        let (api, name) = (api(), function.value().name());
        let Some((scope, line)) = model.definition() else {
            return;
        };
        unsafe {
            let old = (api.LLVMMetadataAsValue)(self.context, scope.raw);
            let mut operands = vec![None; (api.LLVMGetMDNodeNumOperands)(old) as usize];
            (api.LLVMGetMDNodeOperands)(old, operands.as_mut_ptr());
            let operand = |at: usize| operands[at].map(|each| (api.LLVMValueAsMetadata)(each));
            let builder = (api.LLVMCreateDIBuilder)(self.module);
            let (file, text) = ((api.LLVMDIScopeGetFile)(scope.raw), name.as_ptr().cast());
            #[rustfmt::skip]
            let new = (api.LLVMDIBuilderCreateFunction)(
                builder, file, text, name.len(), UNNAMED, 0, file, line, operand(TYPE), 1, 1, line, ARTIFICIAL, 1,
            );
            // The builder knows no unit but one that it has made itself.
            let node = (api.LLVMMetadataAsValue)(self.context, new);
            (api.LLVMReplaceMDNodeOperandWith)(node, UNIT as u32, operand(UNIT));
            (api.LLVMDIBuilderFinalizeSubprogram)(builder, new);
            (api.LLVMDisposeDIBuilder)(builder);
            (api.LLVMSetSubprogram)(function.raw, new);
        }
    }

    /// The line of the function's definition, as a position in it.
    pub fn start_of(&self, function: Function<'m>) -> Option<Location<'m>> {
        let (scope, line) = function.definition()?;
        let create = api().LLVMDIBuilderCreateDebugLocation;
        Some(Location::new(unsafe {
            create(self.context, line, 0, scope.raw, None)
        }))
    }

    pub fn text_attribute(&self, function: Function<'m>, key: &str) -> Option<String> {
        let (get, length) = (api().LLVMGetStringAttributeAtIndex, key.len() as u32);
        let attribute = unsafe { get(function.raw, u32::MAX, key.as_ptr().cast(), length) }?;
        let value =
            unsafe { counted(|length| (api().LLVMGetStringAttributeValue)(attribute, length)) };
        Some(value).filter(|value| !value.is_empty())
    }

    pub fn set_text_attribute(&self, function: Function<'m>, key: &str, value: &str) {
        self.changed.set(true);
        let [key, value] = [key, value].map(|text| (text.as_ptr().cast(), text.len() as u32));
        unsafe {
            let create = api().LLVMCreateStringAttribute;
            let attribute = create(self.context, key.0, key.1, value.0, value.1);
            (api().LLVMAddAttributeAtIndex)(function.raw, u32::MAX, attribute);
        }
    }
}

impl<'m> Builder<'_, 'm> {
    pub fn call(&self, callee: Function<'m>, arguments: &[Value<'m>]) -> Instruction<'m> {
        let types = arguments.iter().map(|each| each.ty());
        assert!(types.eq(callee.parameters().map(Value::ty)));
        let (api, values): (_, Vec<Ref>) = (api(), arguments.iter().map(|each| each.raw).collect());
        unsafe {
            let (ty, count) = (
                (api.LLVMGlobalGetValueType)(callee.raw),
                values.len() as u32,
            );
            let call =
                (api.LLVMBuildCall2)(self.at(), ty, callee.raw, values.as_ptr(), count, UNNAMED);
            (api.LLVMSetInstructionCallConv)(call, (api.LLVMGetFunctionCallConv)(callee.raw));
            for position in positions(callee) {
                for attribute in callee.attributes(position) {
                    (api.LLVMAddCallSiteAttribute)(call, position.index(), attribute.raw);
                }
            }
            Instruction::new(call)
        }
    }

    /// Ends a block of `caller` by returning what `callee` gives for the same arguments.
    pub fn forward(&self, caller: Function<'m>, callee: Function<'m>) -> Instruction<'m> {
        let call = self.call(callee, &Vec::from_iter(caller.parameters()));
        let result = (call.value().ty().kind() != TypeKind::Void).then_some(call.raw);
        unsafe { (api().LLVMBuildRet)(self.at(), result) };
        call
    }

    /// Moves the instruction here.
    pub fn take(&self, instruction: Instruction<'m>) {
        let name = instruction.value().name();
        unsafe {
            (api().LLVMInstructionRemoveFromParent)(instruction.raw);
            (api().LLVMInsertIntoBuilder)(self.at(), instruction.raw);
        }
        self.ir.set_name(instruction.value(), &name);
    }
}
