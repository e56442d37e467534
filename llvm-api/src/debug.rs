//! Source positions, and the records that say where variables are.

use std::ffi::OsStr;
use std::iter::successors;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use crate::ffi::{Opt, Ref, counted_bytes};
use crate::library::{api, uses_debug_intrinsics};
use crate::{Function, Instruction, Ir, Location, Metadata, Node, Scope, Value};

impl<'m> Location<'m> {
    /// 0 for code that belongs to no line.
    pub fn line(self) -> u32 {
        unsafe { (api().LLVMDILocationGetLine)(self.raw) }
    }

    pub fn column(self) -> u32 {
        unsafe { (api().LLVMDILocationGetColumn)(self.raw) }
    }

    pub fn scope(self) -> Scope<'m> {
        Scope::new(unsafe { (api().LLVMDILocationGetScope)(self.raw) })
    }

    /// The call that this code was inlined into.
    pub fn inlined_at(self) -> Option<Self> {
        unsafe { (api().LLVMDILocationGetInlinedAt)(self.raw) }.map(Self::new)
    }
}

impl<'m> Scope<'m> {
    /// The compiler's working directory, and the file's name as the compiler was given it.
    pub fn file(self) -> Option<(&'m Path, &'m Path)> {
        let file = unsafe { (api().LLVMDIScopeGetFile)(self.raw) }?;
        let [folder, name] = [api().LLVMDIFileGetDirectory, api().LLVMDIFileGetFilename]
            .map(|get| OsStr::from_bytes(unsafe { counted_bytes(|length| get(file, length)) }));
        Some((folder.as_ref(), name.as_ref()))
    }
}

impl<'m> Function<'m> {
    /// The function's scope and the line of its definition.
    pub fn definition(self) -> Option<(Scope<'m>, u32)> {
        let subprogram = unsafe { (api().LLVMGetSubprogram)(self.raw) }?;
        Some((Scope::new(subprogram), unsafe {
            (api().LLVMDISubprogramGetLine)(subprogram)
        }))
    }
}

impl<'m> Instruction<'m> {
    pub fn location(self) -> Option<Location<'m>> {
        unsafe { (api().LLVMInstructionGetDebugLoc)(self.raw) }.map(Location::new)
    }
}

/// A debug record: from here on, a source variable holds a value, or lives at an address.
#[derive(Clone, Copy, Debug)]
pub struct DebugValue<'m> {
    /// `None` if the variable has no value, or one computed from several, which the C API cannot
    /// express.
    pub value: Option<Value<'m>>,
    is_address: bool,
    is_whole: bool,
    variable: Node<'m>,
    expression: Ref,
    location: Location<'m>,
}

impl<'m> DebugValue<'m> {
    /// Whether `value` is the variable itself, and not a part of it or a step towards it.
    pub fn is_whole(&self) -> bool {
        self.is_whole
    }

    pub fn location(&self) -> Location<'m> {
        self.location
    }

    /// The name of the variable's type.
    pub fn type_name(&self) -> Option<String> {
        let declared = self.variable.operands().get(3)?.as_node()?;
        declared.operands().get(2)?.as_text().map(String::from)
    }

    /// Identifies the variable.
    pub fn variable(&self) -> Node<'m> {
        self.variable
    }

    pub fn variable_name(&self) -> Option<String> {
        match self.variable.operands().into_iter().nth(1) {
            Some(Metadata::Text(name)) => Some(name),
            _ => None,
        }
    }
}

impl<'m> Ir<'m> {
    /// The checksum of the scope's file, in hexadecimal.
    pub fn file_checksum(&self, scope: Scope<'m>) -> Option<String> {
        // The C API has no getter. A file's operands are its name, its folder and this.
        let file = unsafe { (api().LLVMDIScopeGetFile)(scope.raw) }?;
        let file = Node::new(unsafe { (api().LLVMMetadataAsValue)(self.context, file) });
        file.operands().get(2)?.as_text().map(String::from)
    }

    /// The first bit of the variable that the record's value is, as it stands.
    pub fn fragment_offset(&self, record: &DebugValue<'m>) -> Option<u64> {
        let text = self.expression_text(record.expression);
        let (_, operands) = text.split_once("(DW_OP_LLVM_fragment, ")?;
        operands.split_once(',')?.0.parse().ok()
    }

    /// The records just before `instruction`, in order. See [`Self::reads_debug_records`].
    pub fn debug_values(&self, instruction: Instruction<'m>) -> Vec<DebugValue<'m>> {
        if uses_debug_intrinsics() {
            self.intrinsics_before(instruction)
        } else {
            self.records_before(instruction).unwrap_or_default()
        }
    }

    fn records_before(&self, instruction: Instruction<'m>) -> Option<Vec<DebugValue<'m>>> {
        const LABEL: i32 = 0;
        const DECLARE: i32 = 1;
        // Asked for first: where it is missing, listing the records can crash.
        let kind = api().LLVMDbgRecordGetKind?;
        let first = unsafe { api().LLVMGetFirstDbgRecord?(instruction.raw) };
        let records = successors(first, |&record| unsafe {
            api().LLVMGetNextDbgRecord?(record)
        });
        let read = |record| unsafe {
            let variable = api().LLVMDbgVariableRecordGetVariable?(record);
            let expression = api().LLVMDbgVariableRecordGetExpression?(record);
            let has_one_value = self.reads_one_value(expression);
            let get_value = api().LLVMDbgVariableRecordGetValue?;
            Some(DebugValue {
                value: has_one_value
                    .then(|| get_value(record, 0))
                    .flatten()
                    .map(Value::new),
                is_address: kind(record) == DECLARE,
                is_whole: expression == self.empty_expression(),
                variable: Node::new((api().LLVMMetadataAsValue)(self.context, variable)),
                expression,
                location: Location::new(api().LLVMDbgRecordGetDebugLoc?(record)?),
            })
        };
        Some(
            records
                .filter(|&record| unsafe { kind(record) } != LABEL)
                .filter_map(read)
                .collect(),
        )
    }

    fn intrinsics_before(&self, instruction: Instruction<'m>) -> Vec<DebugValue<'m>> {
        let previous = |at: &Instruction<'m>| at.neighbour(api().LLVMGetPreviousInstruction);
        let read = |call: Instruction<'m>| {
            let expression = unsafe { (api().LLVMValueAsMetadata)(call.operand(2)?.raw) };
            let (wrapper, mut value): (_, Opt) = (call.operand(0)?, None);
            if wrapper.is(api().LLVMIsAValueAsMetadata) && self.reads_one_value(expression) {
                unsafe { (api().LLVMGetMDNodeOperands)(wrapper.raw, &mut value) };
            }
            Some(DebugValue {
                value: value.map(Value::new),
                is_address: call.value().is(api().LLVMIsADbgDeclareInst),
                is_whole: expression == self.empty_expression(),
                variable: call.operand(1)?.as_node()?,
                expression,
                location: call.location()?,
            })
        };
        let mut values: Vec<_> = successors(previous(&instruction), previous)
            .take_while(|call| call.value().is(api().LLVMIsADbgInfoIntrinsic))
            .filter(|call| call.value().is(api().LLVMIsADbgVariableIntrinsic))
            .filter_map(read)
            .collect();
        values.reverse();
        values
    }

    /// Adds `record` after those already before `instruction`. One with no value ends the
    /// variable's last known value.
    ///
    /// # Panics
    /// If `instruction` is erased, or the value is a block or metadata.
    pub fn insert_debug_value(&self, record: &DebugValue<'m>, instruction: Instruction<'m>) {
        assert!(instruction.block().is_some() && record.value.is_none_or(Value::is_data));
        self.changed.set(true);
        let (value, expression) = match record.value {
            Some(value) => (value, record.expression),
            None if record.is_address => return,
            None => (
                self.poison(self.integer_type(1)),
                self.fragment_of(record.expression),
            ),
        };
        let variable = unsafe { (api().LLVMValueAsMetadata)(record.variable.raw) };
        if uses_debug_intrinsics() {
            let wrap = |raw| Value::new(unsafe { (api().LLVMMetadataAsValue)(self.context, raw) });
            let value = unsafe { (api().LLVMValueAsMetadata)(value.raw) };
            let name = if record.is_address {
                "llvm.dbg.declare"
            } else {
                "llvm.dbg.value"
            };
            let builder = self.builder_before(instruction);
            builder.set_location(Some(record.location));
            unsafe { builder.call_intrinsic(name, &[], &[value, variable, expression].map(wrap)) };
        } else {
            let insert = match record.is_address {
                true => api().LLVMDIBuilderInsertDeclareRecordBefore,
                false => api().LLVMDIBuilderInsertDbgValueRecordBefore,
            };
            let (builder, location) = (self.debug_builder(), record.location.raw);
            unsafe {
                insert(
                    builder,
                    value.raw,
                    variable,
                    expression,
                    location,
                    instruction.raw,
                )
            };
        }
    }

    fn debug_builder(&self) -> Ref {
        *self
            .debug_builder
            .get_or_init(|| unsafe { (api().LLVMCreateDIBuilder)(self.module) })
    }

    fn expression(&self, operations: &[u64]) -> Ref {
        let create = api().LLVMDIBuilderCreateExpression;
        unsafe { create(self.debug_builder(), operations.as_ptr(), operations.len()) }
    }

    fn empty_expression(&self) -> Ref {
        self.expression(&[])
    }

    /// The C API reads an expression only by printing it.
    fn expression_text(&self, expression: Ref) -> String {
        Value::new(unsafe { (api().LLVMMetadataAsValue)(self.context, expression) }).to_string()
    }

    /// False where the record holds a `DIArgList`: one that the expression indexes, or an empty
    /// one beside a constant.
    fn reads_one_value(&self, expression: Ref) -> bool {
        if expression == self.empty_expression() {
            return true;
        }
        let text = self.expression_text(expression);
        let constant = text.contains("(DW_OP_const")
            && text
                .split(", ")
                .nth(2)
                .is_some_and(|next| next.starts_with("DW_OP_stack_value"));
        !constant && !text.contains("DW_OP_LLVM_arg")
    }

    /// The expression that covers the same bits of the variable, and computes nothing.
    fn fragment_of(&self, expression: Ref) -> Ref {
        const FRAGMENT: u64 = 0x1000;
        let text = self.expression_text(expression);
        let fragment = text
            .split_once("DW_OP_LLVM_fragment, ")
            .and_then(|(_, rest)| {
                let (offset, size) = rest.split_once(')')?.0.split_once(", ")?;
                Some([FRAGMENT, offset.parse().ok()?, size.parse().ok()?])
            });
        self.expression(fragment.as_ref().map_or(&[], |operations| operations))
    }
}
