//! Metadata nodes, and their attachment to instructions.

use crate::ffi::{Opt, counted};
use crate::library::api;
use crate::module::parse_in;
use crate::{Instruction, Ir, Location, Node, Value};

/// An operand of a node.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Metadata<'m> {
    Null,
    Node(Node<'m>),
    Text(String),
    Constant(Value<'m>),
}

/// The name under which metadata is attached, such as `tbaa`.
#[derive(Clone, Copy, Debug)]
pub struct MetadataKind<'m>(u32, crate::ffi::Brand<'m>);

impl<'m> Metadata<'m> {
    pub fn as_node(&self) -> Option<Node<'m>> {
        if let Self::Node(node) = self {
            Some(*node)
        } else {
            None
        }
    }

    pub fn as_text(&self) -> Option<&str> {
        if let Self::Text(text) = self {
            Some(text)
        } else {
            None
        }
    }

    pub fn as_integer(&self) -> Option<i128> {
        if let Self::Constant(value) = self {
            value.as_integer()
        } else {
            None
        }
    }

    fn from_raw(raw: Opt) -> Self {
        match raw.map(Value::new) {
            None => Self::Null,
            Some(value) if value.is(api().LLVMIsAConstant) => Self::Constant(value),
            Some(value) if value.is(api().LLVMIsAMDString) => {
                Self::Text(unsafe { counted(|length| (api().LLVMGetMDString)(value.raw, length)) })
            }
            Some(value) => value.as_node().map_or(Self::Null, Self::Node),
        }
    }
}

impl<'m> Value<'m> {
    /// The node in a call's `metadata` argument.
    pub fn as_node(self) -> Option<Node<'m>> {
        self.is(api().LLVMIsAMDNode).then(|| Node::new(self.raw))
    }
}

impl<'m> Node<'m> {
    /// For use as a call's `metadata` argument.
    pub fn value(self) -> Value<'m> {
        Value::new(self.raw)
    }

    pub fn operands(self) -> Vec<Metadata<'m>> {
        let mut raw = vec![None; unsafe { (api().LLVMGetMDNodeNumOperands)(self.raw) } as usize];
        unsafe { (api().LLVMGetMDNodeOperands)(self.raw, raw.as_mut_ptr()) };
        raw.into_iter().map(Metadata::from_raw).collect()
    }

    pub fn as_location(self) -> Option<Location<'m>> {
        const LOCATION: u32 = 5;
        let metadata = unsafe { (api().LLVMValueAsMetadata)(self.raw) };
        (unsafe { (api().LLVMGetMetadataKind)(metadata) } == LOCATION)
            .then(|| Location::new(metadata))
    }
}

impl<'m> Instruction<'m> {
    pub fn metadata(self, kind: MetadataKind<'m>) -> Option<Node<'m>> {
        unsafe { (api().LLVMGetMetadata)(self.raw, kind.0) }.map(Node::new)
    }
}

impl<'m> Ir<'m> {
    /// # Panics
    /// For `dbg`: use [`Instruction::location`].
    pub fn metadata_kind(&self, name: &str) -> MetadataKind<'m> {
        assert_ne!(name, "dbg", "a location is not an ordinary attachment");
        let find = api().LLVMGetMDKindIDInContext;
        let id = unsafe { find(self.context, name.as_ptr().cast(), name.len() as u32) };
        MetadataKind(id, std::marker::PhantomData)
    }

    /// Attaches `node`, or removes the attachment.
    ///
    /// # Panics
    /// On an attempt to attach a `DIAssignID`, which LLVM casts unchecked.
    pub fn set_metadata(
        &self,
        on: Instruction<'m>,
        kind: MetadataKind<'m>,
        node: Option<Node<'m>>,
    ) {
        assert!(node.is_none() || kind.0 != self.metadata_kind("DIAssignID").0);
        self.changed.set(true);
        unsafe { (api().LLVMSetMetadata)(on.raw, kind.0, node.map(|node| node.raw)) }
    }

    fn raw_operand(&self, operand: &Metadata<'m>) -> Opt {
        match operand {
            Metadata::Null => None,
            Metadata::Node(node) => Some(unsafe { (api().LLVMValueAsMetadata)(node.raw) }),
            Metadata::Text(text) => Some(unsafe {
                (api().LLVMMDStringInContext2)(self.context, text.as_ptr().cast(), text.len())
            }),
            Metadata::Constant(value) => {
                assert!(
                    value.is(api().LLVMIsAConstant),
                    "a node cannot hold a local value"
                );
                Some(unsafe { (api().LLVMValueAsMetadata)(value.raw) })
            }
        }
    }

    /// The one node with these operands.
    pub fn node(&self, operands: &[Metadata<'m>]) -> Node<'m> {
        let raw: Vec<Opt> = operands
            .iter()
            .map(|operand| self.raw_operand(operand))
            .collect();
        Node::new(unsafe {
            let node = (api().LLVMMDNodeInContext2)(self.context, raw.as_ptr(), raw.len());
            (api().LLVMMetadataAsValue)(self.context, node)
        })
    }

    /// A fresh distinct node with no operands, as access groups are.
    pub fn distinct_empty_node(&self) -> Node<'m> {
        // Only the parser can make one. It belongs to the context, and so outlives its module.
        let module = parse_in(self.context, b"!n = !{!0}\n!0 = distinct !{}", "");
        let (module, mut node) = (module.expect("the text is valid"), None);
        unsafe {
            (api().LLVMGetNamedMetadataOperands)(module, c"n".as_ptr(), &mut node);
            (api().LLVMDisposeModule)(module);
        }
        Node::new(node.expect("the list has one node"))
    }

    /// A fresh distinct node whose first operand is itself, as loop ids and scopes are.
    pub fn self_referring_node(&self, rest: &[Metadata<'m>]) -> Node<'m> {
        let mut raw: Vec<Opt> = rest
            .iter()
            .map(|operand| self.raw_operand(operand))
            .collect();
        Node::new(unsafe {
            let temporary = (api().LLVMTemporaryMDNode)(self.context, raw.as_ptr(), 0);
            raw.insert(0, Some(temporary));
            let node = (api().LLVMMDNodeInContext2)(self.context, raw.as_ptr(), raw.len());
            // Frees the temporary. A node that comes to hold itself turns distinct in place.
            (api().LLVMMetadataReplaceAllUsesWith)(temporary, node);
            (api().LLVMMetadataAsValue)(self.context, node)
        })
    }
}
