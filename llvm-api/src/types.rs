//! Types and their sizes.

use std::fmt;

use crate::ffi::Ref;
use crate::library::{api, message};
use crate::{Ir, Type};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TypeKind {
    Void,
    Integer { bits: u32 },
    Float,
    Pointer { address_space: u32 },
    Struct,
    Array,
    Vector,
    ScalableVector,
    Label,
    Metadata,
    Token,
    Other,
}

impl<'m> Type<'m> {
    pub fn kind(self) -> TypeKind {
        match unsafe { (api().LLVMGetTypeKind)(self.raw) } {
            0 => TypeKind::Void,
            1..=6 | 18 => TypeKind::Float,
            7 => TypeKind::Label,
            8 => TypeKind::Integer {
                bits: unsafe { (api().LLVMGetIntTypeWidth)(self.raw) },
            },
            10 => TypeKind::Struct,
            11 => TypeKind::Array,
            12 => TypeKind::Pointer {
                address_space: unsafe { (api().LLVMGetPointerAddressSpace)(self.raw) },
            },
            13 => TypeKind::Vector,
            14 => TypeKind::Metadata,
            16 => TypeKind::Token,
            17 => TypeKind::ScalableVector,
            _ => TypeKind::Other,
        }
    }

    /// The width, if this is an integer.
    pub fn integer_bits(self) -> Option<u32> {
        match self.kind() {
            TypeKind::Integer { bits } => Some(bits),
            _ => None,
        }
    }

    pub fn is_pointer(self) -> bool {
        matches!(self.kind(), TypeKind::Pointer { .. })
    }

    /// The element type of an array or vector.
    pub fn element(self) -> Option<Self> {
        matches!(
            self.kind(),
            TypeKind::Array | TypeKind::Vector | TypeKind::ScalableVector
        )
        .then(|| Self::new(unsafe { (api().LLVMGetElementType)(self.raw) }))
    }

    /// The type of a struct's field.
    pub fn field(self, index: u32) -> Option<Self> {
        let exists = self.kind() == TypeKind::Struct
            && index < unsafe { (api().LLVMCountStructElementTypes)(self.raw) };
        exists.then(|| Self::new(unsafe { (api().LLVMStructGetTypeAtIndex)(self.raw, index) }))
    }

    pub(crate) fn is_sized(self) -> bool {
        unsafe { (api().LLVMTypeIsSized)(self.raw) != 0 }
    }

    /// LLVM aborts when asked for the size of anything else. The walk is linear in the number of
    /// distinct types inside.
    fn has_fixed_size(self) -> bool {
        let mut seen = std::collections::HashSet::new();
        let mut pending = vec![self];
        while let Some(part) = pending.pop() {
            match part.kind() {
                TypeKind::Integer { .. }
                | TypeKind::Float
                | TypeKind::Pointer { .. }
                | TypeKind::Vector => {}
                TypeKind::Struct | TypeKind::Array if !seen.insert(part) => {}
                TypeKind::Struct => pending.extend((0..).map_while(|index| part.field(index))),
                TypeKind::Array => pending.extend(part.element()),
                _ => return false,
            }
        }
        self.is_sized()
    }
}

impl fmt::Display for Type<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&unsafe { message((api().LLVMPrintTypeToString)(self.raw)) })
    }
}

/// Sizes are `None` for types with no size, or none known at compile time. They are worth caching.
impl<'m> Ir<'m> {
    /// # Panics
    /// Unless LLVM has integers that wide.
    pub fn integer_type(&self, bits: u32) -> Type<'m> {
        assert!(
            (1..=1 << 23).contains(&bits),
            "no integer type has {bits} bits"
        );
        Type::new(unsafe { (api().LLVMIntTypeInContext)(self.context, bits) })
    }

    fn layout(&self) -> Ref {
        unsafe { (api().LLVMGetModuleDataLayout)(self.module) }
    }

    /// The bytes that a load or store touches.
    pub fn store_size(&self, of: Type<'m>) -> Option<u64> {
        of.has_fixed_size()
            .then(|| unsafe { (api().LLVMStoreSizeOfType)(self.layout(), of.raw) })
    }

    /// The bytes between elements of an array.
    pub fn allocation_size(&self, of: Type<'m>) -> Option<u64> {
        of.has_fixed_size()
            .then(|| unsafe { (api().LLVMABISizeOfType)(self.layout(), of.raw) })
    }

    pub fn field_offset(&self, of: Type<'m>, index: u32) -> Option<u64> {
        (of.field(index).is_some() && of.has_fixed_size())
            .then(|| unsafe { (api().LLVMOffsetOfElement)(self.layout(), of.raw, index) })
    }
}
