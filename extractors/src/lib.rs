//! Turns compiler IR into base facts: structure only, never a verdict.
//!
//! - [`graph`] holds the control-flow algorithms and facts that every IR shares.
//! - [`llvm`] reads LLVM IR.
//! - [`spirv`] reads SPIR-V.

pub mod graph;
pub mod llvm;
pub mod spirv;
