//! Says what a rewrite did.

use super::style::{STRONG, loop_place};
use loopfacts_engine::{Change, Rewritten};
use loopfacts_names::{counted, printable};
use std::io::{self, Write};

pub fn changes(out: &mut dyn Write, rewritten: &Rewritten) -> io::Result<()> {
    let mut lines: Vec<((String, String), usize)> = Vec::new();
    for change in &rewritten.changes {
        let place = loop_place(change.location.as_ref(), &change.header);
        let line = (
            place,
            format!("in {}: {}", change.function, actions(change).join("; ")),
        );
        match lines.last_mut() {
            Some((last, copies)) if *last == line => *copies += 1,
            _ => lines.push((line, 1)),
        }
    }
    for ((place, mut text), copies) in lines {
        if copies > 1 {
            text = format!("{copies} copies {text}");
        }
        writeln!(
            out,
            "{STRONG}{}{STRONG:#}  {}",
            printable(&place),
            printable(&text)
        )?;
    }
    writeln!(
        out,
        "rewrote {} of {}",
        rewritten.changes.len(),
        counted(rewritten.loops, "loop")
    )
}

fn actions(change: &Change) -> Vec<String> {
    let mut actions = Vec::new();
    if change.overlap_checks > 0 {
        actions.push(format!(
            "versioned with {}",
            counted(change.overlap_checks, "overlap check")
        ));
    }
    if change.removed_checks > 0 {
        actions.push(format!(
            "took {} out of a fast copy",
            counted(change.removed_checks, "check")
        ));
    }
    if let (Some(root), Some(last)) = (&change.before, actions.last_mut()) {
        *last += &format!(", tested before {}", root.start());
    }
    if change.widened_tests > 0 {
        actions.push(format!(
            "widened {}",
            counted(change.widened_tests, "guard test")
        ));
    }
    if change.peeled_first + change.peeled_last > 0 {
        actions.push(format!(
            "peeled {}",
            ends(change.peeled_first, change.peeled_last)
        ));
    }
    if let Some((root, lanes)) = &change.strips {
        actions.push(match root.header == change.header {
            true => format!("distributed in strips of {lanes}"),
            false => format!(
                "reordered in strips of {lanes} iterations of the loop at {}",
                root.start()
            ),
        });
    }
    for (rewrite, words) in [
        ("split", "split into runs"),
        ("cpu", "copied for x86-64-v3"),
    ] {
        actions.extend((change.rewrites.iter().any(|it| it == rewrite)).then(|| words.into()));
    }
    if actions.is_empty() {
        actions.push(format!("applied {}", change.rewrites.join(" and ")));
    }
    actions
}

/// Such as "the first 2 iterations and the last iteration".
fn ends(first: i64, last: i64) -> String {
    let ends =
        [("first", first), ("last", last)]
            .into_iter()
            .filter_map(|(end, count)| match count {
                0 => None,
                1 => Some(format!("the {end} iteration")),
                _ => Some(format!("the {end} {count} iterations")),
            });
    ends.collect::<Vec<_>>().join(" and ")
}
