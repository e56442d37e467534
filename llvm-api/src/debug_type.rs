//! The source's types, as debug information describes them.

use crate::ffi::{Ref, counted};
use crate::library::api;
use crate::{Ir, Metadata, Node, Scope};

/// A basic, derived or composite type. A field is one too.
#[derive(Clone, Debug)]
pub struct DebugType<'m> {
    /// A `DW_TAG_` of DWARF.
    pub tag: u16,
    /// Empty if it has none.
    pub name: String,
    pub offset_bits: u64,
    pub size_bits: u64,
    /// For a field, its struct.
    pub scope: Option<Node<'m>>,
    /// The type that it holds, points to or qualifies.
    pub base: Option<Node<'m>>,
}

impl<'m> Node<'m> {
    fn type_metadata(self) -> Option<Ref> {
        const BASIC: u32 = 11;
        const COMPOSITE: u32 = 13;
        let metadata = unsafe { (api().LLVMValueAsMetadata)(self.raw) };
        let kind = unsafe { (api().LLVMGetMetadataKind)(metadata) };
        (BASIC..=COMPOSITE).contains(&kind).then_some(metadata)
    }

    pub fn as_debug_type(self) -> Option<DebugType<'m>> {
        let (metadata, operands) = (self.type_metadata()?, self.operands());
        // After the file, scope and name. Newer versions have the size and offset there too.
        let mut later = operands.iter().skip(3).filter_map(Metadata::as_node);
        Some(unsafe {
            DebugType {
                tag: (api().LLVMGetDINodeTag)(metadata),
                name: counted(|length| (api().LLVMDITypeGetName)(metadata, length)),
                offset_bits: (api().LLVMDITypeGetOffsetInBits)(metadata),
                size_bits: (api().LLVMDITypeGetSizeInBits)(metadata),
                scope: operands.get(1).and_then(Metadata::as_node),
                base: later.find(|node| node.type_metadata().is_some()),
            }
        })
    }
}

impl<'m> Ir<'m> {
    pub fn scope_node(&self, scope: Scope<'m>) -> Node<'m> {
        Node::new(unsafe { (api().LLVMMetadataAsValue)(self.context, scope.raw) })
    }
}
