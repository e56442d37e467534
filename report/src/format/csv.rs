//! One row for each loop of the IR.

use super::entries::{Instance, instances};
use crate::model::{Reason, Report};
use std::collections::BTreeSet;
use std::io::{self, Write};

const COLUMNS: &str = "module,function,stage,header,parent,file,line,column,depth,trip_count,backedge_count,\
    perfect,perfect_depth,perfect_reasons,scop,scop_reasons,version,version_reasons,\
    predicate,predicate_reasons,peel,peel_reasons,likely_gain";

pub fn csv(out: &mut dyn Write, report: &Report) -> io::Result<()> {
    let mut table = csv::Writer::from_writer(Vec::new());
    table.write_record(COLUMNS.split(','))?;
    for instance in instances(report) {
        table.write_record(row(instance).into_iter().map(inert))?;
    }
    out.write_all(&table.into_inner().map_err(|error| error.into_error())?)
}

fn row(
    Instance {
        module,
        function,
        facts,
    }: Instance,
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
    let rewrites = facts.rewrites().map(|(_, verdict)| verdict);
    for verdict in [&facts.scop.verdict].into_iter().chain(rewrites) {
        row.extend([verdict.outcome.to_owned(), codes(&verdict.reasons)]);
    }
    row.push(facts.likely_gain.to_string());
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
