//! Globals, and the constants that they start with.

use crate::ffi::counted_bytes;
use crate::library::api;
use crate::{TypeKind, Value};

impl<'m> Value<'m> {
    /// A global's linkage, as textual IR spells it.
    pub fn linkage(self) -> Option<&'static str> {
        let code = (self.is(api().LLVMIsAGlobalValue))
            .then(|| unsafe { (api().LLVMGetLinkage)(self.raw) });
        Some(match code? {
            1 => "available_externally",
            2 => "linkonce",
            3 => "linkonce_odr",
            5 => "weak",
            6 => "weak_odr",
            7 => "appending",
            8 => "internal",
            9 => "private",
            12 => "extern_weak",
            14 => "common",
            _ => "external",
        })
    }

    /// Whether it is a global that this module only declares.
    pub fn is_declaration(self) -> bool {
        self.is(api().LLVMIsAGlobalValue) && unsafe { (api().LLVMIsDeclaration)(self.raw) } != 0
    }

    /// What a global variable starts with, or what an alias stands for.
    pub fn initialiser(self) -> Option<Self> {
        let get = match self {
            _ if self.is(api().LLVMIsAGlobalVariable) => api().LLVMGetInitializer,
            _ if self.is(api().LLVMIsAGlobalAlias) => api().LLVMAliasGetAliasee,
            _ => return None,
        };
        unsafe { get(self.raw) }.map(Self::new)
    }

    /// A scalar floating-point constant, rounded to 64 bits.
    pub fn as_float(self) -> Option<f64> {
        (self.is(api().LLVMIsAConstantFP) && self.ty().kind() == TypeKind::Float)
            .then(|| unsafe { (api().LLVMConstRealGetDouble)(self.raw, &mut 0) })
    }

    /// A constant array of bytes that are not all zero.
    pub fn as_bytes(self) -> Option<&'m [u8]> {
        let is_text = self.is(api().LLVMIsAConstantDataSequential)
            && unsafe { (api().LLVMIsConstantString)(self.raw) } != 0;
        is_text
            .then(|| unsafe { counted_bytes(|length| (api().LLVMGetAsString)(self.raw, length)) })
    }

    /// Whether it is a constant array or vector of plain numbers.
    pub fn is_table_of_numbers(self) -> bool {
        self.is(api().LLVMIsAConstantDataSequential)
    }

    /// The fields or elements of a constant struct, array or vector. None if it is all zero or undefined.
    pub fn parts(self) -> impl Iterator<Item = Self> {
        let has_parts = self.is(api().LLVMIsAConstant)
            && matches!(
                self.ty().kind(),
                TypeKind::Struct | TypeKind::Array | TypeKind::Vector
            )
            && !self.is(api().LLVMIsAUndefValue)
            && unsafe { (api().LLVMIsNull)(self.raw) } == 0;
        (0..if has_parts { u32::MAX } else { 0 })
            .map_while(move |index| unsafe { (api().LLVMGetAggregateElement)(self.raw, index) })
            .map(Self::new)
    }
}
