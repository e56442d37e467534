//! Where compiled rules spend their time.

use std::{sync::Mutex, time::Duration};

/// What one rule has cost.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RuleCost {
    /// Includes the indices that the rule was first to need.
    pub time: Duration,
    /// The rows that it was first to derive.
    pub rows: u64,
}

/// Sums the costs of many runs, on any threads.
#[derive(Debug, Default)]
pub struct Profile(Mutex<Vec<RuleCost>>);

impl Profile {
    /// By index in [`Program::rules`](crate::Program::rules). Rules past the end have cost nothing.
    pub fn costs(&self) -> Vec<RuleCost> {
        self.0.lock().map(|costs| costs.clone()).unwrap_or_default()
    }

    #[cfg(feature = "compiled")]
    pub(super) fn add(&self, rule: usize, time: Duration, rows: u64) {
        if let Ok(mut costs) = self.0.lock() {
            let length = costs.len().max(rule + 1);
            costs.resize(length, RuleCost::default());
            costs[rule].time += time;
            costs[rule].rows += rows;
        }
    }
}
