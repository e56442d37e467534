//! Carries out plans. Whether a plan is legal, or pays, is for the rules to say.
//!
//! - [`llvm`] rewrites LLVM IR.
//! - [`spirv`] peels the loops of shaders.

pub mod llvm;
pub mod spirv;
