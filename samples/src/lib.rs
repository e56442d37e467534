//! Where a program spent its time: from a `perf.data` file to addresses, from those to source
//! positions, and from those to loops.

mod attribute;
mod lines;
mod recording;

pub use lines::Profile;
