//! The build wrappers, driven by real make, CMake and cargo.

mod cargo;
mod cc;
mod evidence;
mod inputs;
mod project;
