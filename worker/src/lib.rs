//! Runs libLLVM in long-lived child processes. It crashes, aborts or hangs on some corrupt files,
//! and here that costs one input.
//!
//! A [`Worker`] is the parent's handle, and [`serve`] is the child's `main`. The parent does all
//! file I/O, so a lost child leaves nothing behind.

mod choice;
mod error;
mod heap;
mod interrupt;
mod opened;
mod output;
mod process;
mod protocol;
mod serve;
mod worker;

pub use error::{Cause, Error};
pub use heap::widen_heap;
pub use interrupt::{
    Temporary, clean_up_on_signals, exit_cleanly, stop_if_interrupted, uninterrupted,
};
pub use loopfacts_llvm_api::{Bodies, Library, Origin, SETTING, SUPPORTED, is_bitcode, libraries};
pub use loopfacts_rewriters::llvm::{Observation, Optimiser};
pub use opened::Opened;
pub use output::write_atomically;
pub use process::{Budget, Process};
pub use protocol::{Options, Version, encode, read_frame, write_frame};
pub use serve::serve;
pub use worker::{Limits, Worker};
