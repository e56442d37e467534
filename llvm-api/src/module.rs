//! A module, which owns its context, and the view of it that hands out handles.

use std::cell::{Cell, OnceCell, RefCell};
use std::ffi::{CStr, CString, c_void};
use std::marker::PhantomData;
use std::ptr;
use std::rc::Rc;

use crate::ffi::{Brand, Ref};
use crate::library::{api, message, uses_debug_intrinsics};
use crate::{Error, Function, Llvm, Value};

#[derive(Default)]
pub(crate) struct Diagnostics {
    warnings: RefCell<Vec<String>>,
    pub remarks: RefCell<Vec<String>>,
}

/// An LLVM context. Without a diagnostic handler, LLVM prints its complaints and may exit.
pub(crate) struct Context {
    raw: Ref,
    pub diagnostics: Rc<Diagnostics>,
}

impl Context {
    fn new() -> Self {
        unsafe extern "C" fn record(info: Ref, diagnostics: *mut c_void) {
            // SAFETY: the pointer is `Context::diagnostics`, which outlives the LLVM context.
            let diagnostics = unsafe { &*diagnostics.cast::<Diagnostics>() };
            let text = unsafe { message((api().LLVMGetDiagInfoDescription)(info)) };
            const REMARK: i32 = 2;
            match unsafe { (api().LLVMGetDiagInfoSeverity)(info) } {
                REMARK => diagnostics.remarks.borrow_mut().push(text),
                _ => diagnostics.warnings.borrow_mut().push(text),
            }
        }
        let diagnostics = Rc::<Diagnostics>::default();
        let sink = Rc::as_ptr(&diagnostics).cast_mut().cast();
        let raw = unsafe { (api().LLVMContextCreate)() };
        unsafe { (api().LLVMContextSetDiagnosticHandler)(raw, record, sink) };
        Self { raw, diagnostics }
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // This frees the context's modules too.
        unsafe { (api().LLVMContextDispose)(self.raw) }
    }
}

/// An LLVM module. Dropping a large one takes time; `std::mem::forget` it before exiting.
pub struct Module {
    pub(crate) raw: Ref,
    pub(crate) context: Context,
    /// Whether it has passed the verifier since it last changed.
    verified: bool,
}

impl Llvm {
    /// Parses and verifies bitcode or text. `name` appears in messages.
    pub fn parse(&self, bytes: &[u8], name: &str) -> Result<Module, Error> {
        let context = Context::new();
        let raw = parse_in(context.raw, bytes, name)?;
        // Verifying is slow, and the parser does it itself for a module with
        // current debug info. It aborts if the code is invalid, and warns if the debug info is.
        let debug_version = unsafe { (api().LLVMGetModuleDebugMetadataVersion)(raw) };
        let verified = debug_version == unsafe { (api().LLVMDebugMetadataVersion)() }
            && context.diagnostics.warnings.borrow().is_empty();
        let mut module = Module {
            raw,
            context,
            verified,
        };
        module.verify()?;
        module.use_debug_records(false);
        Ok(module)
    }
}

/// A new module, which `context` frees unless the caller does.
pub(crate) fn parse_in(context: Ref, bytes: &[u8], name: &str) -> Result<Ref, Error> {
    let name = CString::new(name).unwrap_or_default();
    let (mut module, mut complaint) = (None, ptr::null_mut());
    let complaint = unsafe {
        let copy = api().LLVMCreateMemoryBufferWithMemoryRangeCopy;
        let buffer = copy(bytes.as_ptr().cast(), bytes.len(), name.as_ptr());
        (api().LLVMParseIRInContext)(context, buffer, &mut module, &mut complaint);
        message(complaint)
    };
    module.ok_or(Error::Parse(complaint))
}

fn verify(module: Ref) -> Result<(), Error> {
    const RETURN_STATUS: i32 = 2;
    let mut report = ptr::null_mut();
    let broken = unsafe { (api().LLVMVerifyModule)(module, RETURN_STATUS, &mut report) } != 0;
    let report = unsafe { message(report) };
    if broken {
        Err(Error::Invalid(report))
    } else {
        Ok(())
    }
}

impl Module {
    /// Runs `visit` on the module's contents, which it may read and change.
    pub fn with<R>(&mut self, visit: impl for<'m> FnOnce(&Ir<'m>) -> R) -> R {
        let was_verified = std::mem::replace(&mut self.verified, false);
        let ir = Ir {
            module: self.raw,
            context: self.context.raw,
            erased: RefCell::default(),
            changed: false.into(),
            debug_builder: OnceCell::new(),
            brand: PhantomData,
        };
        let result = visit(&ir);
        self.verified = was_verified && !ir.changed.get();
        result
    }

    /// Takes the warnings that LLVM has given so far, such as for debug info that it dropped.
    pub fn take_warnings(&mut self) -> Vec<String> {
        self.context.diagnostics.warnings.take()
    }

    /// Passes and writers assume valid IR, so they all start here.
    pub fn verify(&mut self) -> Result<(), Error> {
        if !self.verified {
            verify(self.raw)?;
            self.verified = true;
        }
        Ok(())
    }

    /// Runs a pipeline in the syntax of `opt -passes`, with no target. As in `opt`, optional passes
    /// skip `optnone` functions.
    pub fn run_passes(&mut self, pipeline: &CStr) -> Result<(), Error> {
        self.run_passes_for(pipeline, None)
    }

    pub(crate) fn run_passes_for(
        &mut self,
        pipeline: &CStr,
        machine: Option<Ref>,
    ) -> Result<(), Error> {
        self.verify()?;
        self.use_debug_records(true);
        let outcome = unsafe {
            let options = (api().LLVMCreatePassBuilderOptions)();
            let error = (api().LLVMRunPasses)(self.raw, pipeline.as_ptr(), machine, options);
            (api().LLVMDisposePassBuilderOptions)(options);
            error.map_or(Ok(()), |error| {
                let text = (api().LLVMGetErrorMessage)(error);
                let copy = CStr::from_ptr(text).to_string_lossy().into_owned();
                (api().LLVMDisposeErrorMessage)(text);
                Err(Error::Passes(copy))
            })
        };
        self.use_debug_records(false);
        outcome
    }

    /// Links in the definitions of a module given as text.
    pub fn link(&mut self, text: &str) -> Result<(), Error> {
        self.verify()?;
        let other = parse_in(self.context.raw, text.as_bytes(), "")?;
        verify(other)?;
        self.verified = false;
        self.use_debug_records(true);
        let failed = unsafe { (api().LLVMLinkModules2)(self.raw, other) } != 0;
        self.use_debug_records(false);
        if failed {
            Err(Error::Invalid(self.take_warnings().join("\n")))
        } else {
            Ok(())
        }
    }

    /// Verifies the module and prints it.
    pub fn to_text(&mut self) -> Result<String, Error> {
        self.written(|module| unsafe { message((api().LLVMPrintModuleToString)(module)) })
    }

    /// Verifies the module and encodes it. The C API cannot write a ThinLTO summary.
    pub fn to_bitcode(&mut self) -> Result<Vec<u8>, Error> {
        self.written(|module| unsafe {
            let buffer = (api().LLVMWriteBitcodeToMemoryBuffer)(module);
            let start = (api().LLVMGetBufferStart)(buffer);
            let size = (api().LLVMGetBufferSize)(buffer);
            let bytes = std::slice::from_raw_parts(start, size).to_vec();
            (api().LLVMDisposeMemoryBuffer)(buffer);
            bytes
        })
    }

    fn written<T>(&mut self, write: impl FnOnce(Ref) -> T) -> Result<T, Error> {
        self.verify()?;
        self.use_debug_records(true);
        let output = write(self.raw);
        self.use_debug_records(false);
        Ok(output)
    }

    fn use_debug_records(&mut self, records: bool) {
        if let Some(set) = api()
            .LLVMSetIsNewDbgInfoFormat
            .filter(|_| uses_debug_intrinsics())
        {
            unsafe { set(self.raw, records.into()) }
        }
    }
}

/// The contents of a module, for the length of one [`Module::with`]. Every change goes through it.
pub struct Ir<'m> {
    pub(crate) module: Ref,
    pub(crate) context: Ref,
    /// Detached instructions, which handles may still name.
    pub(crate) erased: RefCell<Vec<Ref>>,
    pub(crate) changed: Cell<bool>,
    pub(crate) debug_builder: OnceCell<Ref>,
    brand: Brand<'m>,
}

impl<'m> Ir<'m> {
    /// The functions that have a body, in the module's order.
    pub fn defined_functions(&self) -> impl Iterator<Item = Function<'m>> + use<'m> {
        let first = unsafe { (api().LLVMGetFirstFunction)(self.module) };
        std::iter::successors(first, |&raw| unsafe { (api().LLVMGetNextFunction)(raw) })
            .map(Function::new)
            .filter(|function| function.blocks().next().is_some())
    }

    /// Variables, aliases, ifuncs and then functions: the order in which unnamed ones are numbered.
    pub fn globals(&self) -> impl Iterator<Item = Value<'m>> + use<'m> {
        let module = self.module;
        let lists = [
            (api().LLVMGetFirstGlobal, api().LLVMGetNextGlobal),
            (api().LLVMGetFirstGlobalAlias, api().LLVMGetNextGlobalAlias),
            (api().LLVMGetFirstGlobalIFunc, api().LLVMGetNextGlobalIFunc),
            (api().LLVMGetFirstFunction, api().LLVMGetNextFunction),
        ];
        lists.into_iter().flat_map(move |(first, next)| {
            std::iter::successors(unsafe { first(module) }, move |&raw| unsafe { next(raw) })
                .map(Value::new)
        })
    }

    /// Whether variables' debug records can be read. LLVM 21 has dropped the intrinsics that older
    /// versions can turn records into, and has no getters for records yet.
    pub fn reads_debug_records(&self) -> bool {
        uses_debug_intrinsics() || api().LLVMDbgRecordGetKind.is_some()
    }

    /// The target triple, which may be empty.
    pub fn target(&self) -> String {
        unsafe { CStr::from_ptr((api().LLVMGetTarget)(self.module)) }
            .to_string_lossy()
            .into_owned()
    }

    /// The data layout string, which may be empty.
    pub fn data_layout(&self) -> String {
        let layout = unsafe { CStr::from_ptr((api().LLVMGetDataLayoutStr)(self.module)) };
        layout.to_string_lossy().into_owned()
    }
}

impl Drop for Ir<'_> {
    fn drop(&mut self) {
        if let Some(builder) = self.debug_builder.take() {
            unsafe { (api().LLVMDisposeDIBuilder)(builder) }
        }
        for raw in self.erased.take() {
            unsafe {
                if (api().LLVMGetFirstUse)(raw).is_some() {
                    let poison = (api().LLVMGetPoison)((api().LLVMTypeOf)(raw));
                    (api().LLVMReplaceAllUsesWith)(raw, poison);
                }
                (api().LLVMDeleteInstruction)(raw);
            }
        }
    }
}
