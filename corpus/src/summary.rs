//! The tables that say what `analyze` says: `modules`, `functions`, `loops` and `reasons`.

use super::store::{Column, Field, Packed, Table, Type};
use loopfacts_names::Location;
use loopfacts_report::model::{Declared, Function, Loop, Verdict};

/// Their indexes among the tables that are written.
pub(super) const MODULES: usize = 0;
pub(super) const FUNCTIONS: usize = 1;
pub(super) const LOOPS: usize = 2;
pub(super) const REASONS: usize = 3;

pub(super) fn tables(analyses: &[Declared]) -> Vec<Table> {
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
    let verdict = |Declared { name, .. }: &Declared| {
        [
            flag(&format!("{name}_legal")),
            flag(&format!("{name}_profitable")),
            text(&format!("{name}_outcome")),
            optional(text(&format!("{name}_plan"))),
        ]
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
        number("likely_gain"),
        number("loop_hash"),
        number("estimated_cost"),
        number("number_at_place"),
    ];
    let reasons = [
        number("loop_id"),
        text("analysis"),
        text("code"),
        text("class"),
        text("message"),
        optional(text("help")),
    ];
    let verdicts = Vec::from_iter(analyses.iter().flat_map(verdict));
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
pub(super) fn add_loop(
    tables: &mut [Packed],
    keys: LoopKeys,
    function: &Function,
    each: &Loop,
    analyses: &[Declared],
) {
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
        each.likely_gain.into(),
        keys.hash.into(),
        each.estimated_cost.into(),
        each.number_at_place.into(),
    ];
    row.extend(place(each.location.as_ref(), &path));
    for (
        _,
        Verdict {
            legal,
            profitable,
            outcome,
            summary,
            ..
        },
    ) in each.verdicts(analyses)
    {
        row.extend([
            (*legal).into(),
            (*profitable).into(),
            (*outcome).into(),
            Field::from(summary.as_deref()),
        ]);
    }
    tables[LOOPS].push(row);

    for (analysis, verdict) in each.verdicts(analyses) {
        for reason in &verdict.reasons {
            let path = full_path(reason.location.as_ref());
            let row: [Field; 6] = [
                keys.id.into(),
                analysis.name.into(),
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
