//! Copyable references into a module, valid for one [`Module::with`](crate::Module::with).

use crate::ffi::{Brand, Ref};

/// Declares each handle.
macro_rules! handles {
    ($($(#[$doc:meta])* $name:ident)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub struct $name<'m> {
            pub(crate) raw: Ref,
            brand: Brand<'m>,
        }

        impl $name<'_> {
            pub(crate) fn new(raw: Ref) -> Self {
                Self { raw, brand: std::marker::PhantomData }
            }
        }
    )*};
}

handles! {
    /// An instruction, argument, constant, global or block.
    Value
    /// An instruction.
    Instruction
    /// A function, defined or only declared.
    Function
    /// A basic block.
    Block
    /// A type. Equal types are equal handles.
    Type
    /// An attribute with its arguments. Equal attributes are equal handles.
    Attribute
    /// A metadata node. It is held as the value that wraps it, which is how the C API reads nodes.
    Node
    /// A source position.
    Location
    /// A function or lexical block in the source.
    Scope
}
