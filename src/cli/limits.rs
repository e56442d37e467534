//! The options that stop rules which never finish.

use loopfacts_engine::Limits;
use std::time::Duration;

#[derive(clap::Args)]
pub(super) struct Limiting {
    /// Stop after deriving this many rows; 0 for no limit [default: 30000000 for a query, else 0]
    #[arg(long, value_name = "ROWS")]
    max_rows: Option<u64>,
    /// Stop after this long; 0 for no limit [default: 30 for a query, else 0]
    #[arg(long, value_name = "SECONDS")]
    timeout: Option<u64>,
    /// Stop when the rules have taken this much memory; 0 for no limit [default: 1500 for a query, else what is free]
    #[arg(long, value_name = "MIB")]
    max_memory: Option<u64>,
}

impl Limiting {
    /// Those of a query.
    pub fn limits(&self) -> Limits {
        self.or(Limits::default())
    }

    pub fn or(&self, mut limits: Limits) -> Limits {
        if let Some(rows) = self.max_rows {
            limits.rows = (rows > 0).then_some(rows);
        }
        if let Some(seconds) = self.timeout {
            limits.time = (seconds > 0).then(|| Duration::from_secs(seconds));
        }
        if let Some(mebibytes) = self.max_memory {
            limits.memory = (mebibytes > 0).then(|| mebibytes.saturating_mul(1 << 20));
        }
        limits
    }
}
