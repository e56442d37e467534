//! The reference pages, in Markdown, made from the rules.

use loopfacts_datalog::Relation;
use loopfacts_rules::{Analysis, tables};
use std::collections::BTreeMap;
use std::io::{self, Write};

/// The relations that the pages read.
pub const RELATIONS: &[&str] = Reference::NAMES;

tables! {
    Reference { reason, language_help, assumption_kind, default_setting }
}

fn heading(out: &mut dyn Write, title: &str, topic: &str, introduction: &str) -> io::Result<()> {
    writeln!(
        out,
        "# {title}\n\n<!-- Made from the rules by `loopfacts docs {topic}`. -->\n\n{introduction}"
    )
}

/// A table whose rows are in order, with the first column as code.
fn table(
    out: &mut dyn Write,
    columns: &[&str],
    rows: impl Iterator<Item = Vec<String>>,
) -> io::Result<()> {
    writeln!(
        out,
        "\n| {} |\n|{}",
        columns.join(" | "),
        " --- |".repeat(columns.len())
    )?;
    let mut rows: Vec<Vec<String>> = rows.collect();
    rows.sort();
    for mut row in rows {
        row[0] = format!("`{}`", row[0]);
        let cells: Vec<String> = row
            .iter()
            .map(|cell| cell.replace('|', "\\|").replace('\n', " "))
            .collect();
        writeln!(out, "| {} |", cells.join(" | "))?;
    }
    Ok(())
}

pub fn reasons(out: &mut dyn Write, rules: &Analysis) -> io::Result<()> {
    let introduction = "Every refusal has a code. In a message, {culprit} is the instruction, value or loop at fault,\n\
        and {other} is the other end of a conflict.";
    heading(out, "Reasons", "reasons", introduction)?;
    let rows = Reference::read(rules);
    let help = |code, general: &str| {
        let own = rows
            .language_help
            .all()
            .iter()
            .filter(|row| row.code == code);
        own.fold(general.to_owned(), |help, row| {
            format!("{help}<br>{}: {}", row.language, row.help)
        })
    };
    for (class, meaning) in [
        ("illegal", "The answer yes could be wrong for this code."),
        ("unsupported", "The rules do not model this code."),
        (
            "unprofitable",
            "It is legal, and unlikely to pay. `--force` applies such a rewrite.",
        ),
        (
            "nothing-to-do",
            "The loop has nothing that the analysis improves.",
        ),
    ] {
        writeln!(out, "\n## {class}\n\n{meaning}")?;
        let reasons = rows.reason.all().iter().filter(|row| row.class == class);
        table(
            out,
            &["Code", "Message", "Help"],
            reasons.map(|row| {
                vec![
                    row.code.into(),
                    row.message.into(),
                    help(row.code, row.help),
                ]
            }),
        )?;
    }
    writeln!(
        out,
        "\n## Assumptions\n\nWhat must hold at run time for the model of a SCoP to be right."
    )?;
    table(
        out,
        &["Kind", "Message"],
        (rows.assumption_kind.all().iter()).map(|row| vec![row.kind.into(), row.message.into()]),
    )
}

pub fn settings(out: &mut dyn Write, rules: &Analysis) -> io::Result<()> {
    heading(
        out,
        "Settings",
        "settings",
        "`--set NAME=VALUE` overrides one. A switch is 0 or 1.",
    )?;
    let defaults = Reference::read(rules).default_setting;
    let rows = (defaults.all().iter())
        .map(|row| vec![row.name.into(), row.value.to_string(), row.meaning.into()]);
    table(out, &["Name", "Default", "Meaning"], rows)
}

pub fn relations(out: &mut dyn Write, rules: &Analysis) -> io::Result<()> {
    let introduction = "The public relations, by the file that declares them. Those of `schema.dl` come from the\n\
        extractor, and the rules derive the others. A relation that is not listed may change.";
    heading(out, "Relations", "relations", introduction)?;
    let mut files = BTreeMap::<_, Vec<&Relation>>::new();
    for relation in rules
        .rules
        .program()
        .relations()
        .iter()
        .filter(|each| each.is_public())
    {
        let file = &*relation.location.file;
        files
            .entry((file != "schema.dl", file))
            .or_default()
            .push(relation);
    }
    for ((_, file), relations) in files {
        writeln!(out, "\n## {file}")?;
        let rows = relations.into_iter().map(|relation| {
            let columns = relation
                .columns
                .iter()
                .map(|each| format!("{}: {}", each.name, each.type_name));
            vec![
                format!("{}({})", relation.name, Vec::from_iter(columns).join(", ")),
                relation.doc.clone(),
            ]
        });
        table(out, &["Relation", "Meaning"], rows)?;
    }
    Ok(())
}
