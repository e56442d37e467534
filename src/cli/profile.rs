//! `--profile` and `--explain`: the rules that cost most, and how they were joined.

use loopfacts_datalog::{JoinPlan, Profile};
use loopfacts_names::printable_lines;
use std::io::{self, Write};
use std::time::Duration;

const SHOWN: usize = 40;

pub(super) fn print(profile: &Profile, with_costs: bool) -> io::Result<()> {
    let (mut costs, out) = (Vec::from_iter(profile.costs()), &mut io::stderr().lock());
    for ((location, relation), cost) in &costs {
        for plan in cost.plans.values().filter(|plan| !plan.steps.is_empty()) {
            writeln!(out, "{relation} at {location}")?;
            print_plan(out, plan)?;
        }
    }
    if !with_costs {
        return Ok(());
    }
    costs.sort_by_key(|(_, cost)| std::cmp::Reverse(cost.time));
    let milliseconds = |time: Duration| time.as_secs_f64() * 1000.0;
    writeln!(out, "{:>9} {:>9}  rule", "ms", "rows")?;
    for ((location, relation), cost) in costs.iter().take(SHOWN) {
        let time = milliseconds(cost.time);
        writeln!(out, "{time:9.1} {:9}  {relation} at {location}", cost.rows)?;
    }
    let time = costs.iter().map(|(_, cost)| cost.time).sum();
    let rows: u64 = costs.iter().map(|(_, cost)| cost.rows).sum();
    writeln!(out, "{:9.1} {rows:9}  all rules", milliseconds(time))
}

fn print_plan(out: &mut dyn Write, plan: &JoinPlan) -> io::Result<()> {
    let widths = plan.steps.iter().map(|step| step.text.chars().count());
    let width = widths.max().unwrap_or(0).min(48);
    plan.steps.iter().try_for_each(|step| {
        let (text, rows) = (printable_lines(&step.text), step.rows.ceil());
        writeln!(out, "  {text:width$}  {}; about {rows} pass", step.method)
    })
}
