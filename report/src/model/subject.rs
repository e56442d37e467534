//! One function of a batch, as the builders of its record see it.

use loopfacts_datalog::Cell;
use loopfacts_facts::Thing;
use loopfacts_names::{Mention, Namer};
use loopfacts_rules::Analysis;

pub(super) struct Subject<'a> {
    pub analysis: &'a Analysis<'a>,
    pub names: Namer<'a>,
    pub key: u32,
}

impl Subject<'_> {
    /// The id that rules see for an index in this function.
    pub fn id(&self, index: Cell) -> Cell {
        Thing(index as u32).in_function(self.key)
    }

    pub fn ir(&self, id: Cell) -> String {
        self.names.ir(id).to_owned()
    }

    pub fn formula(&self, cell: Cell) -> String {
        self.names.formula(&self.analysis.arithmetic.table(), cell)
    }

    /// Of several formulas, the shortest: their cells have no order that both engines share.
    pub fn shortest(&self, cells: impl IntoIterator<Item = Cell>) -> Option<String> {
        let texts = cells.into_iter().map(|cell| self.formula(cell));
        texts.min_by(|one, other| (one.len(), one).cmp(&(other.len(), other)))
    }

    pub fn mentions(&self, things: impl IntoIterator<Item = Cell>) -> Vec<Mention> {
        things
            .into_iter()
            .map(|thing| self.names.mention(thing))
            .collect()
    }
}

/// A message of the rules, with each `{NAME}` that `fill` knows replaced. Braces in what it gives stay as they are.
pub(super) fn filled(template: &str, fill: impl Fn(&str) -> Option<String>) -> String {
    let mut parts = template.split('{');
    let mut message = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        match part
            .split_once('}')
            .and_then(|(name, rest)| Some((fill(name)?, rest)))
        {
            // A phrase needs commas where a name does not: "the bound, the load %4, may be written".
            Some((text, rest)) if text.starts_with("the ") && message.ends_with("the bound ") => {
                message = format!("{}, {text},{rest}", message.trim_end())
            }
            Some((text, rest)) => message.extend([&text, rest]),
            None => message.extend(["{", part]),
        }
    }
    message
}
