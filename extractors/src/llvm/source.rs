//! Source positions.

use std::iter::successors;
use std::path::Path;

use loopfacts_facts::{Function, Loop, Symbol, Thing, is_library};
use loopfacts_llvm_api::{self as llvm, Instruction, Location, Node, Scope};

use super::extractor::Walk;

impl<'m> Walk<'_, '_, 'm> {
    pub fn function_source(&mut self, function: llvm::Function<'m>) {
        let Some((scope, line)) = function.definition() else {
            return;
        };
        self.files.folder = scope.file().map(|(folder, _)| folder);
        let folder = self.files.folder.map(Path::to_string_lossy);
        if let Some(folder) = folder.filter(|folder| !folder.is_empty()) {
            self.facts.source_folder(Function::THIS, &*folder);
        }
        if let Some(file) = self.file(scope).filter(|_| line != 0) {
            self.facts.source(Function::THIS, file, line.into(), 0);
        }
    }

    pub fn source(&mut self, thing: Thing, location: Option<Location<'m>>) {
        let Some(location) = location else { return };
        if let Some(file) = self.file(location.scope()).filter(|_| location.line() != 0) {
            self.facts.source(
                thing,
                file,
                location.line().into(),
                location.column().into(),
            );
        }
        let calls = successors(location.inlined_at(), |call| call.inlined_at());
        for (depth, call) in (1..).zip(calls) {
            if let Some(file) = self.file(call.scope()) {
                self.facts
                    .inlined_at(thing, depth, file, call.line().into(), call.column().into());
            }
        }
    }

    /// Where the loop's metadata says it starts. Failing that, as in LLVM, the position of the jump
    /// into it or else of its header's last instruction, and failing those any in the header.
    pub fn loop_source(&mut self, id: Loop, header: u32, properties: &[Node<'m>]) {
        let (structure, blocks) = (&self.shape.structure, &self.shape.blocks);
        let preheader = structure
            .before(header)
            .filter(|&node| structure.cfg().successors(node) == [header]);
        let ends = preheader.into_iter().chain([header]);
        let instructions = (ends.filter_map(|node| blocks[node as usize].terminator()))
            .chain(blocks[header as usize].instructions());
        let location = (properties
            .iter()
            .filter_map(|property| property.as_location()))
        .chain(instructions.filter_map(Instruction::location))
        .find(|location| location.line() != 0);
        self.source(id.into(), location);
    }

    fn file(&mut self, scope: Scope<'m>) -> Option<Symbol> {
        if let Some(&known) = self.files.by_scope.get(&scope) {
            return known;
        }
        let file = self.describe_file(scope);
        self.files.by_scope.insert(scope, file);
        file
    }

    fn describe_file(&mut self, scope: Scope<'m>) -> Option<Symbol> {
        let (folder, name) = scope.file()?;
        let path = folder.join(name);
        let name = match Some(folder) == self.files.folder {
            true => name.to_string_lossy(),
            false => path.to_string_lossy(),
        };
        if let Some(&known) = self.files.by_name.get(&*name) {
            return Some(known);
        }
        let file = self.facts.symbol(&name);
        self.files.by_name.insert(name.into_owned(), file);
        if let Some(checksum) = self.module.ir.file_checksum(scope) {
            self.facts.source_checksum(Function::THIS, file, &*checksum);
        }
        if is_library(&path.to_string_lossy()) {
            self.facts.library_file(Function::THIS, file);
        }
        if path.to_str().is_none() {
            let bytes = path.as_os_str().as_encoded_bytes().iter();
            let digits: String = bytes.map(|byte| format!("{byte:02x}")).collect();
            self.facts.source_path_bytes(Function::THIS, file, &*digits);
        }
        Some(file)
    }
}
