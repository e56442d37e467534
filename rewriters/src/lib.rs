//! Carries out plans. Whether a plan is legal, or pays, is for the rules to say.
//!
//! - [`llvm`] rewrites LLVM IR.

pub mod llvm;
