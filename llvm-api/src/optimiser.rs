//! Runs LLVM's optimiser for a module's target, and collects its remarks.

use std::ffi::CString;
use std::fmt::Write;
use std::ptr;
use std::sync::Once;

use crate::ffi::symbol;
use crate::library::{api, loaded, message};
use crate::{Error, Function, Ir, Module, Node};

const TARGETS: &str = "X86 AArch64 ARM RISCV PowerPC SystemZ LoongArch Mips Sparc Hexagon VE WebAssembly NVPTX AMDGPU BPF";

fn set_up() {
    for target in TARGETS.split(' ') {
        for part in ["TargetInfo", "Target", "TargetMC"] {
            let name = format!("LLVMInitialize{target}{part}");
            // A library has only the targets that it was built with.
            if let Some(initialise) =
                unsafe { symbol::<unsafe extern "C" fn()>(&loaded().library, &name) }
            {
                unsafe { initialise() }
            }
        }
    }
    let options = [c"loopfacts", c"-pass-remarks=loop-vectorize"].map(|each| each.as_ptr());
    unsafe { (api().LLVMParseCommandLineOptions)(2, options.as_ptr(), c"".as_ptr()) }
}

impl Module {
    /// The file that remarks give for a mark. Its line is the mark's number.
    pub const MARK_FILE: &str = "loopfacts.marks";

    /// Replaces all debug information with marks, numbered from 1, for [`Ir::marks`] to hand out.
    pub fn strip_for_marks(&mut self, count: usize) -> Result<(), Error> {
        unsafe { (api().LLVMStripModuleDebugInfo)(self.raw) };
        let (file, version) = (Self::MARK_FILE, unsafe {
            (api().LLVMDebugMetadataVersion)()
        });
        let mut text = format!(
            "!llvm.dbg.cu = !{{!0}}
            !llvm.module.flags = !{{!3}}
            !0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1, emissionKind: NoDebug)
            !1 = !DIFile(filename: \"{file}\", directory: \"\")
            !2 = distinct !DISubprogram(name: \"marks\", file: !1, type: !4, spFlags: DISPFlagDefinition, unit: !0)
            !3 = !{{i32 2, !\"Debug Info Version\", i32 {version}}}
            !4 = !DISubroutineType(types: !{{}})\n"
        );
        let ids = Vec::from_iter((1..=count).map(|line| format!("!{}", line + 4)));
        for (line, id) in (1..).zip(&ids) {
            writeln!(text, "{id} = !DILocation(line: {line}, scope: !2)").ok();
        }
        self.link(&format!("{text}!{file} = !{{{}}}", ids.join(", ")))?;
        self.verify()
    }

    /// Runs the pipeline of `-O` with that level, and gives what its passes remarked.
    pub fn optimise(&mut self, level: char) -> Result<Vec<String>, Error> {
        static SET_UP: Once = Once::new();
        SET_UP.call_once(set_up);
        let triple = Some(self.with(|ir| ir.target())).filter(|triple| !triple.is_empty());
        let triple =
            triple.unwrap_or_else(|| unsafe { message((api().LLVMGetDefaultTargetTriple)()) });
        let [triple, pipeline] = [triple, format!("default<O{level}>")]
            .map(|text| CString::new(text).unwrap_or_default());
        let (mut target, mut complaint) = (None, ptr::null_mut());
        // Each function names its own processor.
        let machine = unsafe {
            const DEFAULT_LEVEL: i32 = 2;
            (api().LLVMGetTargetFromTriple)(triple.as_ptr(), &mut target, &mut complaint);
            let none = c"".as_ptr();
            target.and_then(|target| {
                (api().LLVMCreateTargetMachine)(
                    target,
                    triple.as_ptr(),
                    none,
                    none,
                    DEFAULT_LEVEL,
                    0,
                    0,
                )
            })
        };
        let machine = machine.ok_or(Error::Passes(unsafe { message(complaint) }))?;
        let outcome = self.run_passes_for(&pipeline, Some(machine));
        unsafe { (api().LLVMDisposeTargetMachine)(machine) };
        outcome.map(|()| self.context.diagnostics.remarks.take())
    }
}

impl<'m> Ir<'m> {
    /// The positions that [`Module::strip_for_marks`] made, in order.
    pub fn marks(&self) -> Vec<Node<'m>> {
        let name = CString::new(Module::MARK_FILE).unwrap_or_default();
        let count = unsafe { (api().LLVMGetNamedMetadataNumOperands)(self.module, name.as_ptr()) };
        let mut raw = vec![None; count as usize];
        unsafe {
            (api().LLVMGetNamedMetadataOperands)(self.module, name.as_ptr(), raw.as_mut_ptr())
        };
        raw.into_iter().flatten().map(Node::new).collect()
    }

    /// Keeps the optimiser from dropping a function that nothing calls.
    pub fn export(&self, function: Function<'m>) {
        const EXTERNAL: i32 = 0;
        self.changed.set(true);
        unsafe { (api().LLVMSetLinkage)(function.raw, EXTERNAL) }
    }
}
