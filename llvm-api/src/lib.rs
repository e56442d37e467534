//! Finds libLLVM, loads it at run time and wraps its C API. One build serves LLVM 19 to 23.
//!
//! [`libraries`] lists what is installed, and [`Llvm::load`] loads one library for the life of the
//! process. A [`Module`] owns its IR. [`Module::with`] lends out an [`Ir`], from which all other
//! handles come.
//!
//! # Why the wrappers are safe
//!
//! - Handles carry a lifetime that is unique to one call of [`Module::with`], so they cannot
//!   outlive it or be mixed with another module's.
//! - Nothing is freed during that call: an erased instruction is only detached until it returns.
//! - The C API casts its arguments unchecked, so every wrapper first checks kinds, types and
//!   indices.
//!
//! ```compile_fail,E0521
//! # fn mix(a: &mut loopfacts_llvm_api::Module, b: &mut loopfacts_llvm_api::Module) {
//! a.with(|first| b.with(|second| second.store_size(first.integer_type(8))));
//! # }
//! ```
//!
//! What no wrapper can prevent is a fault inside libLLVM, which does crash on some corrupt files.
//! Parse untrusted input in a process that may be lost.

// SAFETY, for every block in this crate that only calls through `api()`: the signature is the one in
// the `llvm-c` headers, the handles are live by the rules above, and the lines before it check
// whatever the function assumes of them.
#![allow(unsafe_code)]

mod attribute;
mod bitstream;
mod bodies;
mod builder;
mod constant;
mod debug;
mod debug_type;
mod discover;
mod edit;
mod ffi;
mod forward;
mod function;
mod handles;
mod instruction;
mod lanes;
mod library;
mod metadata;
mod module;
mod opcode;
mod optimiser;
mod producer;
mod types;
mod value;

pub use attribute::Position;
pub use bodies::Bodies;
pub use builder::Builder;
pub use debug::DebugValue;
pub use debug_type::DebugType;
pub use discover::{Library, Origin, SETTING, libraries, packaged_library};
pub use handles::{Attribute, Block, Function, Instruction, Location, Node, Scope, Type, Value};
pub use library::{Error, Llvm, SUPPORTED};
pub use metadata::{Metadata, MetadataKind};
pub use module::{Ir, Module};
pub use opcode::{Opcode, Predicate};
pub use producer::{is_bitcode, producer_major};
pub use types::TypeKind;
pub use value::{Flags, Global, ValueKind};
