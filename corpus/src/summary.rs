//! The tables that say what `analyze` says: `modules`, `functions`, `loops` and `reasons`.

use super::store::{Column, Field, Packed, Table, Type};
use loopfacts_names::Location;
use loopfacts_report::format::sentences;
use loopfacts_report::model::{Function, Loop, Verdict};

/// Their indexes among the tables that are written.
pub(super) const MODULES: usize = 0;
pub(super) const FUNCTIONS: usize = 1;
pub(super) const LOOPS: usize = 2;
pub(super) const REASONS: usize = 3;

pub(super) const ANALYSES: [&str; 4] = ["scop", "version", "predicate", "peel"];

pub(super) fn tables() -> Vec<Table> {
    let number = |name: &str| Column::new(name, Type::Number, false);
    let text = |name: &str| Column::new(name, Type::Text, false);
    let flag = |name: &str| Column::new(name, Type::Flag, false);
    let optional = |column| Column {
        nullable: true,
        ..column
    };
    let place = [
        text("source_file"),
        number("source_line"),
        number("source_column"),
        text("source_path"),
        text("source_checksum"),
    ]
    .map(optional);
    let table = |folder: &str, meaning: &str, columns: &[&[Column]]| Table {
        folder: folder.into(),
        meaning: meaning.into(),
        columns: columns.concat(),
    };
    let verdict = |analysis: &str| {
        let mut columns = vec![
            flag(&format!("{analysis}_legal")),
            flag(&format!("{analysis}_profitable")),
            text(&format!("{analysis}_outcome")),
        ];
        columns.extend((analysis != "scop").then(|| optional(text(&format!("{analysis}_plan")))));
        columns
    };
    let modules = [
        text("ir"),
        text("target"),
        optional(text("llvm_version")),
        number("bytes"),
        number("functions"),
        number("loops"),
    ];
    let functions = [
        number("function_id"),
        text("function"),
        text("symbol"),
        text("stage"),
        number("instructions"),
        number("loops"),
        number("function_hash"),
        optional(text("skipped")),
    ];
    let loops = [
        number("loop_id"),
        number("function_id"),
        text("function"),
        text("header"),
        optional(text("parent")),
        number("depth"),
        optional(text("trip_count")),
        optional(number("constant_trip_count")),
        flag("perfect"),
        number("perfect_depth"),
        text("perfect_outcome"),
        number("likely_gain"),
        number("loop_hash"),
    ];
    let reasons = [
        number("loop_id"),
        text("analysis"),
        text("code"),
        text("class"),
        text("message"),
        optional(text("help")),
    ];
    let verdicts = ANALYSES.map(verdict).concat();
    vec![
        table("modules", "Each distinct module.", &[&modules]),
        table("functions", "Each defined function.", &[&functions]),
        table(
            "loops",
            "Each loop, with its verdicts.",
            &[&loops, &place, &verdicts],
        ),
        table(
            "reasons",
            "Why an analysis says no to a loop.",
            &[&reasons, &place],
        ),
    ]
}

fn place<'a>(location: Option<&'a Location>, path: &'a Option<String>) -> [Field<'a>; 5] {
    location.map_or([Field::Null; 5], |at| {
        let (line, column) = (i64::from(at.line), i64::from(at.column));
        [
            (*at.file).into(),
            line.into(),
            column.into(),
            path.as_deref().into(),
            at.checksum.as_deref().into(),
        ]
    })
}

fn full_path(location: Option<&Location>) -> Option<String> {
    location.map(|at| at.path.to_string_lossy().into_owned())
}

/// The ids of a loop and its function, and a hash that its copies in other modules share.
pub(super) struct LoopKeys {
    pub id: i64,
    pub function: i64,
    pub hash: i64,
}

/// Adds a loop's row, and those of its reasons.
pub(super) fn add_loop(tables: &mut [Packed], keys: LoopKeys, function: &Function, each: &Loop) {
    let trip_count = each.trip_count.as_deref();
    let path = full_path(each.location.as_ref());
    let mut row: Vec<Field> = vec![
        keys.id.into(),
        keys.function.into(),
        (*function.demangled).into(),
        (*each.header).into(),
        each.parent.as_deref().into(),
        each.depth.into(),
        trip_count.into(),
        (trip_count.and_then(|text| text.parse::<i64>().ok())).into(),
        each.perfect.into(),
        each.perfect_depth.into(),
        each.nest.outcome.into(),
        each.likely_gain.into(),
        keys.hash.into(),
    ];
    row.extend(place(each.location.as_ref(), &path));
    let fields = |verdict: &Verdict| -> [Field; 3] {
        [
            verdict.legal.into(),
            verdict.profitable.into(),
            verdict.outcome.into(),
        ]
    };
    row.extend(fields(&each.scop.verdict));
    let rewrites = each.rewrites();
    let plans = rewrites.map(|(name, verdict)| verdict.legal.then(|| sentences::plan(each, name)));
    for ((_, verdict), plan) in rewrites.iter().zip(&plans) {
        row.extend(fields(verdict));
        row.push(plan.as_deref().into());
    }
    tables[LOOPS].push(row);

    let others = [
        ("perfect", &each.nest.reasons),
        ("scop", &each.scop.verdict.reasons),
    ];
    let rewrites = rewrites.map(|(name, verdict)| (name, &verdict.reasons));
    for (analysis, reasons) in others.into_iter().chain(rewrites) {
        for reason in reasons {
            let path = full_path(reason.location.as_ref());
            let row: [Field; 6] = [
                keys.id.into(),
                analysis.into(),
                (*reason.code).into(),
                (*reason.class).into(),
                (*reason.message).into(),
                reason.help.as_deref().into(),
            ];
            tables[REASONS].push(
                row.into_iter()
                    .chain(place(reason.location.as_ref(), &path)),
            );
        }
    }
}
