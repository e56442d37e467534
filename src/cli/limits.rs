//! The options that stop rules which never finish.

use loopfacts_engine::Limits;
use std::time::Duration;

#[derive(clap::Args)]
pub(super) struct Limiting {
    /// Stop after this many rows, those of intermediate joins included; 0 for no limit
    #[arg(long, value_name = "ROWS", default_value_t = Limits::ROWS)]
    max_rows: u64,
    /// Stop after this long; 0 for no limit
    #[arg(long, value_name = "SECONDS", default_value_t = Limits::SECONDS)]
    timeout: u64,
    /// Stop when the rules have taken this much memory; 0 for no limit
    #[arg(long, value_name = "MIB", default_value_t = Limits::MEBIBYTES)]
    max_memory: u64,
}

impl Limiting {
    pub fn limits(&self) -> Limits {
        let mut limits = Limits::default();
        limits.rows = (self.max_rows > 0).then_some(self.max_rows);
        limits.time = (self.timeout > 0).then(|| Duration::from_secs(self.timeout));
        limits.memory = (self.max_memory > 0).then(|| self.max_memory.saturating_mul(1 << 20));
        limits
    }
}
