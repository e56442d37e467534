//! `--profile`: the rules that cost most.

use loopfacts_datalog::compiled::Profile;
use loopfacts_rules::RuleSet;
use std::io::{self, Write};
use std::time::Duration;

const SHOWN: usize = 40;

pub(super) fn print(profile: &Profile) -> io::Result<()> {
    let (rules, out) = (RuleSet::built_in(), &mut io::stderr().lock());
    let mut costs: Vec<_> = profile
        .costs()
        .into_iter()
        .zip(rules.program().rules())
        .collect();
    costs.sort_by_key(|(cost, _)| std::cmp::Reverse(cost.time));
    let milliseconds = |time: Duration| time.as_secs_f64() * 1000.0;
    writeln!(out, "{:>9} {:>9}  rule", "ms", "rows")?;
    for (cost, rule) in costs.iter().take(SHOWN) {
        let relation = &rules.program().relations()[rule.relation()].name;
        writeln!(
            out,
            "{:9.1} {:9}  {relation} at {}",
            milliseconds(cost.time),
            cost.rows,
            rule.location
        )?;
    }
    let time = costs.iter().map(|(cost, _)| cost.time).sum();
    let rows: u64 = costs.iter().map(|(cost, _)| cost.rows).sum();
    writeln!(out, "{:9.1} {rows:9}  all rules", milliseconds(time))
}
