//! Pieces of sentences.

use std::borrow::Cow;

/// The text with nothing in it that a terminal would act on.
pub fn printable(text: &str) -> Cow<'_, str> {
    let is_active =
        |c: char| c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    match text.contains(is_active) {
        true => text
            .replace('\t', " ")
            .replace(is_active, "\u{fffd}")
            .into(),
        false => text.into(),
    }
}

/// The same, but line breaks stay.
pub fn printable_lines(text: &str) -> String {
    text.lines().map(printable).collect::<Vec<_>>().join("\n")
}

/// Such as "1 check" and "2 checks".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The first `most` distinct items as a list in a sentence, such as "a, b and 4 more".
pub fn listed<'a>(items: impl IntoIterator<Item = &'a str>, most: usize) -> String {
    let mut seen = rustc_hash::FxHashSet::default();
    let items: Vec<&str> = items
        .into_iter()
        .filter(|&item| seen.insert(item))
        .collect();
    match &items[..] {
        [] => String::new(),
        [only] => (*only).to_owned(),
        [head @ .., last] if items.len() <= most => format!("{} and {last}", head.join(", ")),
        _ => format!(
            "{} and {} more",
            items[..most].join(", "),
            items.len() - most
        ),
    }
}

/// The warning about a function that was not analysed.
pub fn skip_warning(demangled: &str, reason: &str) -> String {
    format!("`{demangled}` is skipped: {reason}")
}
