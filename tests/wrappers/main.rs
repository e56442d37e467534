//! The build wrappers, driven by real make, CMake and cargo.

mod cargo;
mod cc;
mod inputs;
mod project;
