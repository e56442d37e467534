//! One row for each loop of the IR.

use super::entries::{Instance, instances};
use crate::model::{Reason, Report};
use std::collections::BTreeSet;
use std::io::{self, Write};

const COLUMNS: &str = "module,function,stage,header,parent,file,line,column,depth,trip_count,backedge_count,\
    perfect,perfect_depth,perfect_reasons";
const LAST_COLUMNS: &str = "vector_width,estimated_cost,time_share,total_time_share";
/// These have their columns ahead of `likely_gain`, where scripts that count columns find them.
const FIRST_ANALYSES: [&str; 4] = ["scop", "version", "predicate", "peel"];

pub fn csv(out: &mut dyn Write, report: &Report) -> io::Result<()> {
    let names = report.analyses.iter().map(|each| each.name);
    let others =
        Vec::from_iter(names.filter(|name| *name != "perfect" && !FIRST_ANALYSES.contains(name)));
    let headings = |names: &[&str]| {
        String::from_iter(names.iter().map(|name| format!("{name},{name}_reasons,")))
    };
    let headings = format!(
        "{COLUMNS},{}likely_gain,{}{LAST_COLUMNS}",
        headings(&FIRST_ANALYSES),
        headings(&others)
    );
    let mut table = csv::Writer::from_writer(Vec::new());
    table.write_record(headings.split(',').map(String::from).map(inert))?;
    for instance in instances(report) {
        table.write_record(row(instance, &others).into_iter().map(inert))?;
    }
    out.write_all(&table.into_inner().map_err(|error| error.into_error())?)
}

fn row(
    Instance {
        module,
        function,
        facts,
    }: Instance,
    others: &[&str],
) -> Vec<String> {
    let at = facts.location.as_ref();
    let mut row = vec![
        module.path.display().to_string(),
        function.demangled.clone(),
        function.stage.clone(),
        facts.header.clone(),
        facts.parent.clone().unwrap_or_default(),
        at.map(|at| at.file.to_string()).unwrap_or_default(),
        at.map(|at| at.line.to_string()).unwrap_or_default(),
        at.map(|at| at.column.to_string()).unwrap_or_default(),
        facts.depth.to_string(),
        facts.trip_count.clone().unwrap_or_default(),
        facts.backedge_count.clone().unwrap_or_default(),
        facts.perfect.to_string(),
        facts.perfect_depth.to_string(),
        codes(&facts.nest.reasons),
    ];
    let verdict = |name: &&str| {
        facts.verdict(name).map_or(Default::default(), |verdict| {
            [verdict.outcome.to_owned(), codes(&verdict.reasons)]
        })
    };
    row.extend(FIRST_ANALYSES.iter().flat_map(verdict));
    row.push(facts.likely_gain.to_string());
    row.extend(others.iter().flat_map(verdict));
    let width = facts
        .vectorise
        .observed
        .map(|vectors| vectors.map_or(1, |each| each.width).to_string());
    row.extend([width.unwrap_or_default(), facts.estimated_cost.to_string()]);
    row.extend(
        [facts.time_share, facts.total_time_share]
            .map(|share| share.map_or(String::new(), |share| share.to_string())),
    );
    row
}

fn codes(reasons: &[Reason]) -> String {
    let codes: BTreeSet<&str> = reasons.iter().map(|reason| &*reason.code).collect();
    Vec::from_iter(codes).join(" ")
}

/// A spreadsheet would run a cell that starts like a formula. After an apostrophe it is text.
pub(super) fn inert(cell: String) -> String {
    match cell.trim_start().starts_with(['=', '+', '-', '@']) || cell.starts_with(['\t', '\r']) {
        true => format!("'{cell}"),
        false => cell,
    }
}
