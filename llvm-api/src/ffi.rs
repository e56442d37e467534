//! The functions taken from libLLVM. Enums are plain integers, since they differ between versions.

use std::ffi::{c_char, c_int, c_uint, c_void};
use std::marker::PhantomData;
use std::ptr::NonNull;

/// Any of the C API's opaque references, where it is never null.
pub(crate) type Ref = NonNull<c_void>;
pub(crate) type Opt = Option<Ref>;
/// Makes `'m` invariant, so that handles of two modules never have the same type.
pub(crate) type Brand<'m> = PhantomData<fn(&'m ()) -> &'m ()>;

type Text = *const c_char;
type Message = *mut c_char;
type Bool = c_int;

macro_rules! functions {
    (
        always { $($name:ident($($argument:ty),*) $(-> $result:ty)?;)* }
        in_some_versions { $($rare:ident($($rare_argument:ty),*) $(-> $rare_result:ty)?;)* }
    ) => {
        #[allow(non_snake_case)]
        pub(crate) struct Functions {
            $(pub $name: unsafe extern "C" fn($($argument),*) $(-> $result)?,)*
            $(pub $rare: Option<unsafe extern "C" fn($($rare_argument),*) $(-> $rare_result)?>,)*
        }

        impl Functions {
            /// Fails with the name of a missing function. `library` must never be unloaded.
            pub unsafe fn find(library: &libloading::Library) -> Result<Self, &'static str> {
                unsafe {
                    Ok(Self {
                        $($name: symbol(library, stringify!($name)).ok_or(stringify!($name))?,)*
                        $($rare: symbol(library, stringify!($rare)),)*
                    })
                }
            }
        }
    };
}

/// `T` must be the function's type.
pub(crate) unsafe fn symbol<T: Copy>(library: &libloading::Library, name: &str) -> Option<T> {
    unsafe { library.get::<T>(name.as_bytes()).ok().map(|symbol| *symbol) }
}

/// Copies the bytes that `get` returns along with their length.
pub(crate) unsafe fn counted<N: Default + TryInto<usize>>(
    get: impl FnOnce(*mut N) -> Text,
) -> String {
    String::from_utf8_lossy(unsafe { counted_bytes(get) }).into_owned()
}

/// The bytes that `get` returns along with their length. They must outlive `'a`.
pub(crate) unsafe fn counted_bytes<'a, N: Default + TryInto<usize>>(
    get: impl FnOnce(*mut N) -> Text,
) -> &'a [u8] {
    let mut length = N::default();
    let start = get(&mut length);
    match length.try_into() {
        Ok(length) if length > 0 && !start.is_null() => unsafe {
            std::slice::from_raw_parts(start.cast(), length)
        },
        _ => &[],
    }
}

functions! {
    always {
        LLVMDisposeMessage(Message);

        LLVMContextCreate() -> Ref;
        LLVMContextDispose(Ref);
        LLVMContextSetDiagnosticHandler(Ref, unsafe extern "C" fn(Ref, *mut c_void), *mut c_void);
        LLVMGetDiagInfoDescription(Ref) -> Message;
        LLVMCreateMemoryBufferWithMemoryRangeCopy(Text, usize, Text) -> Ref;
        LLVMGetBufferStart(Ref) -> *const u8;
        LLVMGetBufferSize(Ref) -> usize;
        LLVMDisposeMemoryBuffer(Ref);
        LLVMParseIRInContext(Ref, Ref, *mut Opt, *mut Message) -> Bool;
        LLVMModuleCreateWithNameInContext(Text, Ref) -> Ref;
        LLVMDisposeModule(Ref);
        LLVMVerifyModule(Ref, c_int, *mut Message) -> Bool;
        LLVMPrintModuleToString(Ref) -> Message;
        LLVMWriteBitcodeToMemoryBuffer(Ref) -> Ref;
        LLVMLinkModules2(Ref, Ref) -> Bool;
        LLVMGetTarget(Ref) -> Text;
        LLVMCreatePassBuilderOptions() -> Ref;
        LLVMDisposePassBuilderOptions(Ref);
        LLVMRunPasses(Ref, Text, Opt, Ref) -> Opt;
        LLVMParseCommandLineOptions(c_int, *const Text, Text);
        LLVMGetDiagInfoSeverity(Ref) -> c_int;
        LLVMStripModuleDebugInfo(Ref) -> Bool;
        LLVMGetDefaultTargetTriple() -> Message;
        LLVMGetTargetFromTriple(Text, *mut Opt, *mut Message) -> Bool;
        LLVMCreateTargetMachine(Ref, Text, Text, Text, c_int, c_int, c_int) -> Opt;
        LLVMDisposeTargetMachine(Ref);
        LLVMGetNamedMetadataNumOperands(Ref, Text) -> c_uint;
        LLVMGetErrorMessage(Ref) -> Message;
        LLVMDisposeErrorMessage(Message);

        LLVMGetModuleDataLayout(Ref) -> Ref;
        LLVMGetDataLayoutStr(Ref) -> Text;
        LLVMStoreSizeOfType(Ref, Ref) -> u64;
        LLVMABISizeOfType(Ref, Ref) -> u64;
        LLVMOffsetOfElement(Ref, Ref, c_uint) -> u64;
        LLVMGetTypeKind(Ref) -> c_int;
        LLVMTypeIsSized(Ref) -> Bool;
        LLVMGetIntTypeWidth(Ref) -> c_uint;
        LLVMGetPointerAddressSpace(Ref) -> c_uint;
        LLVMGetElementType(Ref) -> Ref;
        LLVMCountStructElementTypes(Ref) -> c_uint;
        LLVMStructGetTypeAtIndex(Ref, c_uint) -> Ref;
        LLVMPrintTypeToString(Ref) -> Message;
        LLVMIntTypeInContext(Ref, c_uint) -> Ref;
        LLVMVoidTypeInContext(Ref) -> Ref;
        LLVMFunctionType(Ref, *const Ref, c_uint, Bool) -> Ref;

        LLVMTypeOf(Ref) -> Ref;
        LLVMGetValueName2(Ref, *mut usize) -> Text;
        LLVMSetValueName2(Ref, Text, usize);
        LLVMPrintValueToString(Ref) -> Message;
        LLVMGetNumOperands(Ref) -> c_int;
        LLVMGetOperand(Ref, c_uint) -> Opt;
        LLVMSetOperand(Ref, c_uint, Ref);
        LLVMGetFirstUse(Ref) -> Opt;
        LLVMGetNextUse(Ref) -> Opt;
        LLVMGetUser(Ref) -> Ref;
        LLVMReplaceAllUsesWith(Ref, Ref);
        LLVMIsAInstruction(Ref) -> Opt;
        LLVMIsAArgument(Ref) -> Opt;
        LLVMIsABasicBlock(Ref) -> Opt;
        LLVMIsAConstant(Ref) -> Opt;
        LLVMIsAConstantInt(Ref) -> Opt;
        LLVMIsAConstantExpr(Ref) -> Opt;
        LLVMIsAConstantPointerNull(Ref) -> Opt;
        LLVMIsAUndefValue(Ref) -> Opt;
        LLVMIsAFunction(Ref) -> Opt;
        LLVMIsAGlobalVariable(Ref) -> Opt;
        LLVMIsAGlobalValue(Ref) -> Opt;
        LLVMIsAInlineAsm(Ref) -> Opt;
        LLVMIsADbgInfoIntrinsic(Ref) -> Opt;
        LLVMIsADbgVariableIntrinsic(Ref) -> Opt;
        LLVMIsADbgDeclareInst(Ref) -> Opt;
        LLVMConstIntGetSExtValue(Ref) -> i64;
        LLVMConstIntOfArbitraryPrecision(Ref, c_uint, *const u64) -> Ref;
        LLVMGetPoison(Ref) -> Ref;
        LLVMGetConstOpcode(Ref) -> c_int;
        LLVMGlobalGetValueType(Ref) -> Ref;
        LLVMIsGlobalConstant(Ref) -> Bool;
        LLVMArrayType2(Ref, u64) -> Ref;
        LLVMConstNull(Ref) -> Ref;
        LLVMAddGlobal(Ref, Ref, Text) -> Ref;
        LLVMSetInitializer(Ref, Ref);
        LLVMSetLinkage(Ref, c_int);
        LLVMGetLinkage(Ref) -> c_int;
        LLVMIsDeclaration(Ref) -> Bool;
        LLVMGetInitializer(Ref) -> Opt;
        LLVMIsAGlobalAlias(Ref) -> Opt;
        LLVMAliasGetAliasee(Ref) -> Opt;
        LLVMIsNull(Ref) -> Bool;
        LLVMGetAggregateElement(Ref, c_uint) -> Opt;
        LLVMIsAConstantFP(Ref) -> Opt;
        LLVMConstRealGetDouble(Ref, *mut Bool) -> f64;
        LLVMIsAConstantDataSequential(Ref) -> Opt;
        LLVMIsConstantString(Ref) -> Bool;
        LLVMGetAsString(Ref, *mut usize) -> Text;
        LLVMGetAlignment(Ref) -> c_uint;
        LLVMSetAlignment(Ref, c_uint);

        LLVMGetFirstFunction(Ref) -> Opt;
        LLVMGetNextFunction(Ref) -> Opt;
        LLVMGetFirstGlobal(Ref) -> Opt;
        LLVMGetNextGlobal(Ref) -> Opt;
        LLVMGetFirstGlobalAlias(Ref) -> Opt;
        LLVMGetNextGlobalAlias(Ref) -> Opt;
        LLVMGetFirstGlobalIFunc(Ref) -> Opt;
        LLVMGetNextGlobalIFunc(Ref) -> Opt;
        LLVMAddFunction(Ref, Text, Ref) -> Ref;
        LLVMGetFirstParam(Ref) -> Opt;
        LLVMGetNextParam(Ref) -> Opt;
        LLVMGetIntrinsicID(Ref) -> c_uint;
        LLVMGetFirstBasicBlock(Ref) -> Opt;
        LLVMGetNextBasicBlock(Ref) -> Opt;
        LLVMGetLastInstruction(Ref) -> Opt;
        LLVMAppendBasicBlockInContext(Ref, Ref, Text) -> Ref;
        LLVMInsertBasicBlockInContext(Ref, Ref, Text) -> Ref;
        LLVMBasicBlockAsValue(Ref) -> Ref;
        LLVMValueAsBasicBlock(Ref) -> Ref;

        LLVMGetEnumAttributeKindForName(Text, usize) -> c_uint;
        LLVMCreateEnumAttribute(Ref, c_uint, u64) -> Ref;
        LLVMGetAttributeCountAtIndex(Ref, c_uint) -> c_uint;
        LLVMGetAttributesAtIndex(Ref, c_uint, *mut Ref);
        LLVMGetEnumAttributeAtIndex(Ref, c_uint, c_uint) -> Opt;
        LLVMAddAttributeAtIndex(Ref, c_uint, Ref);
        LLVMRemoveEnumAttributeAtIndex(Ref, c_uint, c_uint);
        LLVMAddCallSiteAttribute(Ref, c_uint, Ref);
        LLVMCreateStringAttribute(Ref, Text, c_uint, Text, c_uint) -> Ref;
        LLVMGetStringAttributeAtIndex(Ref, c_uint, Text, c_uint) -> Opt;
        LLVMGetStringAttributeValue(Ref, *mut c_uint) -> Text;
        LLVMGetFunctionCallConv(Ref) -> c_uint;
        LLVMSetFunctionCallConv(Ref, c_uint);
        LLVMSetInstructionCallConv(Ref, c_uint);
        LLVMGetCallSiteAttributeCount(Ref, c_uint) -> c_uint;
        LLVMGetCallSiteAttributes(Ref, c_uint, *mut Ref);

        LLVMGetFirstInstruction(Ref) -> Opt;
        LLVMGetNextInstruction(Ref) -> Opt;
        LLVMGetPreviousInstruction(Ref) -> Opt;
        LLVMGetInstructionParent(Ref) -> Opt;
        LLVMGetInstructionOpcode(Ref) -> c_int;
        LLVMIsATerminatorInst(Ref) -> Opt;
        LLVMGetNumSuccessors(Ref) -> c_uint;
        LLVMGetSuccessor(Ref, c_uint) -> Ref;
        LLVMSetSuccessor(Ref, c_uint, Ref);
        LLVMGetCondition(Ref) -> Ref;
        LLVMGetICmpPredicate(Ref) -> c_int;
        LLVMGetNUW(Ref) -> Bool;
        LLVMGetNSW(Ref) -> Bool;
        LLVMGetExact(Ref) -> Bool;
        LLVMGetNNeg(Ref) -> Bool;
        LLVMGetIsDisjoint(Ref) -> Bool;
        LLVMGEPGetNoWrapFlags(Ref) -> c_uint;
        LLVMGetGEPSourceElementType(Ref) -> Ref;
        LLVMGetAllocatedType(Ref) -> Ref;
        LLVMGetVolatile(Ref) -> Bool;
        LLVMGetOrdering(Ref) -> c_int;
        LLVMGetTailCallKind(Ref) -> c_int;
        LLVMGetCalledValue(Ref) -> Ref;
        LLVMGetCalledFunctionType(Ref) -> Ref;
        LLVMGetNumArgOperands(Ref) -> c_uint;
        LLVMGetNumOperandBundles(Ref) -> c_uint;
        LLVMGetOperandBundleAtIndex(Ref, c_uint) -> Ref;
        LLVMGetOperandBundleTag(Ref, *mut usize) -> Text;
        LLVMDisposeOperandBundle(Ref);
        LLVMGetInlineAsm(Ref, Text, usize, Text, usize, Bool, Bool, c_int, Bool) -> Ref;
        LLVMGetInlineAsmHasSideEffects(Ref) -> Bool;
        LLVMCountIncoming(Ref) -> c_uint;
        LLVMGetIncomingValue(Ref, c_uint) -> Ref;
        LLVMGetIncomingBlock(Ref, c_uint) -> Ref;
        LLVMAddIncoming(Ref, *const Ref, *const Ref, c_uint);
        LLVMCanValueUseFastMathFlags(Ref) -> Bool;
        LLVMGetFastMathFlags(Ref) -> c_uint;
        LLVMSetFastMathFlags(Ref, c_uint);
        LLVMInstructionClone(Ref) -> Ref;
        LLVMInstructionRemoveFromParent(Ref);
        LLVMDeleteInstruction(Ref);

        LLVMGetMDKindIDInContext(Ref, Text, c_uint) -> c_uint;
        LLVMGetMetadata(Ref, c_uint) -> Opt;
        LLVMSetMetadata(Ref, c_uint, Opt);
        LLVMMetadataAsValue(Ref, Ref) -> Ref;
        LLVMValueAsMetadata(Ref) -> Ref;
        LLVMGetMetadataKind(Ref) -> c_uint;
        LLVMIsAMDNode(Ref) -> Opt;
        LLVMIsAMDString(Ref) -> Opt;
        LLVMIsAValueAsMetadata(Ref) -> Opt;
        LLVMGetMDString(Ref, *mut c_uint) -> Text;
        LLVMGetMDNodeNumOperands(Ref) -> c_uint;
        LLVMGetMDNodeOperands(Ref, *mut Opt);
        LLVMMDStringInContext2(Ref, Text, usize) -> Ref;
        LLVMMDNodeInContext2(Ref, *const Opt, usize) -> Ref;
        LLVMGetNamedMetadataOperands(Ref, Text, *mut Opt);
        LLVMTemporaryMDNode(Ref, *const Opt, usize) -> Ref;
        LLVMMetadataReplaceAllUsesWith(Ref, Ref);

        LLVMInstructionGetDebugLoc(Ref) -> Opt;
        LLVMInstructionSetDebugLoc(Ref, Opt);
        LLVMDILocationGetLine(Ref) -> c_uint;
        LLVMDILocationGetColumn(Ref) -> c_uint;
        LLVMDILocationGetScope(Ref) -> Ref;
        LLVMDILocationGetInlinedAt(Ref) -> Opt;
        LLVMDIScopeGetFile(Ref) -> Opt;
        LLVMDIFileGetDirectory(Ref, *mut c_uint) -> Text;
        LLVMDIFileGetFilename(Ref, *mut c_uint) -> Text;
        LLVMDebugMetadataVersion() -> c_uint;
        LLVMGetModuleDebugMetadataVersion(Ref) -> c_uint;
        LLVMGetSubprogram(Ref) -> Opt;
        LLVMDISubprogramGetLine(Ref) -> c_uint;
        LLVMGetDINodeTag(Ref) -> u16;
        LLVMDITypeGetName(Ref, *mut usize) -> Text;
        LLVMDITypeGetOffsetInBits(Ref) -> u64;
        LLVMDITypeGetSizeInBits(Ref) -> u64;
        LLVMCreateDIBuilder(Ref) -> Ref;
        LLVMDisposeDIBuilder(Ref);
        LLVMDIBuilderCreateFunction(
            Ref, Opt, Text, usize, Text, usize, Opt, c_uint, Opt, Bool, Bool, c_uint, c_int, Bool
        ) -> Ref;
        LLVMDIBuilderFinalizeSubprogram(Ref, Ref);
        LLVMDIBuilderCreateDebugLocation(Ref, c_uint, c_uint, Ref, Opt) -> Ref;
        LLVMReplaceMDNodeOperandWith(Ref, c_uint, Opt);
        LLVMSetSubprogram(Ref, Ref);
        LLVMDIBuilderCreateExpression(Ref, *const u64, usize) -> Ref;
        LLVMDIBuilderInsertDbgValueRecordBefore(Ref, Ref, Ref, Ref, Ref, Ref) -> Opt;
        LLVMDIBuilderInsertDeclareRecordBefore(Ref, Ref, Ref, Ref, Ref, Ref) -> Opt;

        LLVMCreateBuilderInContext(Ref) -> Ref;
        LLVMDisposeBuilder(Ref);
        LLVMPositionBuilderAtEnd(Ref, Ref);
        LLVMPositionBuilderBefore(Ref, Ref);
        LLVMPositionBuilderBeforeInstrAndDbgRecords(Ref, Ref);
        LLVMSetCurrentDebugLocation2(Ref, Opt);
        LLVMInsertIntoBuilder(Ref, Ref);
        LLVMBuildBinOp(Ref, c_int, Ref, Ref, Text) -> Ref;
        LLVMBuildICmp(Ref, c_int, Ref, Ref, Text) -> Ref;
        LLVMBuildSelect(Ref, Ref, Ref, Ref, Text) -> Ref;
        LLVMBuildCast(Ref, c_int, Ref, Ref, Text) -> Ref;
        LLVMBuildFreeze(Ref, Ref, Text) -> Ref;
        LLVMBuildGEP2(Ref, Ref, Ref, *const Ref, c_uint, Text) -> Ref;
        LLVMBuildInBoundsGEP2(Ref, Ref, Ref, *const Ref, c_uint, Text) -> Ref;
        LLVMBuildAlloca(Ref, Ref, Text) -> Ref;
        LLVMBuildStore(Ref, Ref, Ref) -> Ref;
        LLVMBuildLoad2(Ref, Ref, Ref, Text) -> Ref;
        LLVMLookupIntrinsicID(Text, usize) -> c_uint;
        LLVMGetIntrinsicDeclaration(Ref, c_uint, *const Ref, usize) -> Ref;
        LLVMBuildCall2(Ref, Ref, Ref, *const Ref, c_uint, Text) -> Ref;
        LLVMBuildExtractValue(Ref, Ref, c_uint, Text) -> Ref;
        LLVMBuildAtomicRMW(Ref, c_int, Ref, Ref, c_int, Bool) -> Ref;
        LLVMVectorType(Ref, c_uint) -> Ref;
        LLVMBuildInsertElement(Ref, Ref, Ref, Ref, Text) -> Ref;
        LLVMBuildShuffleVector(Ref, Ref, Ref, Ref, Text) -> Ref;
        LLVMBuildFCmp(Ref, c_int, Ref, Ref, Text) -> Ref;
        LLVMGetFCmpPredicate(Ref) -> c_int;
        LLVMConstReal(Ref, f64) -> Ref;
        LLVMSetVolatile(Ref, Bool);
        LLVMBuildRet(Ref, Opt) -> Ref;
        LLVMBuildPhi(Ref, Ref, Text) -> Ref;
        LLVMBuildBr(Ref, Ref) -> Ref;
        LLVMBuildCondBr(Ref, Ref, Ref, Ref) -> Ref;
    }
    in_some_versions {
        LLVMSetIsNewDbgInfoFormat(Ref, Bool);
        LLVMGetICmpSameSign(Ref) -> Bool;
        LLVMGetSwitchCaseValue(Ref, c_uint) -> Ref;
        LLVMGetFirstDbgRecord(Ref) -> Opt;
        LLVMGetNextDbgRecord(Ref) -> Opt;
        LLVMDbgRecordGetKind(Ref) -> c_int;
        LLVMDbgRecordGetDebugLoc(Ref) -> Opt;
        LLVMDbgVariableRecordGetValue(Ref, c_uint) -> Opt;
        LLVMDbgVariableRecordGetVariable(Ref) -> Ref;
        LLVMDbgVariableRecordGetExpression(Ref) -> Ref;
    }
}
