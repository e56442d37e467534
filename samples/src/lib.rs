//! Where a program spent its time: from a `perf.data` file to addresses, from those to source
//! positions, and from those to loops.

mod attribute;
mod kept;
mod lines;
mod recording;

pub use attribute::Coverage;
pub use lines::Profile;
