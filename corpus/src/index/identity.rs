//! Recognises the copies of an inline function or generic that several modules have.

use crate::hash;
use loopfacts_facts::{Column, FunctionFacts, Relation};
use loopfacts_names::demangle;

/// These differ between copies, and no verdict depends on them.
const INCIDENTAL: [Relation; 9] = [
    Relation::TagName,
    Relation::LibraryFile,
    Relation::IrName,
    Relation::VariableName,
    Relation::Source,
    Relation::SourceFolder,
    Relation::SourceChecksum,
    Relation::SourcePathBytes,
    Relation::InlinedAt,
];

/// Equal for functions with the same code and, generic arguments aside, the same name.
pub(super) fn function_hash(facts: &FunctionFacts) -> i64 {
    let mut bytes = Vec::new();
    for &relation in Relation::ALL
        .iter()
        .filter(|each| !INCIDENTAL.contains(each))
    {
        let is_name = matches!(relation, Relation::FunctionName | Relation::CalleeName);
        bytes.extend(facts.rows(relation).len().to_le_bytes());
        for (&cell, column) in
            (facts.rows(relation)).flat_map(|row| row.iter().zip(relation.columns()))
        {
            match column {
                Column::Symbol if is_name => bytes.extend(stem(facts.symbol(cell)).bytes()),
                Column::Symbol => bytes.extend(facts.symbol(cell).bytes()),
                Column::Id | Column::Number | Column::Float => bytes.extend(cell.to_le_bytes()),
            }
            bytes.push(0);
        }
    }
    (hash(&bytes) >> 1) as i64
}

/// The loop's index within its function tells it from the others there.
pub(super) fn loop_hash(function_hash: i64, index: i64) -> i64 {
    (hash([function_hash, index].map(i64::to_le_bytes).as_flattened()) >> 1) as i64
}

/// The demangled name without its lists of generic arguments.
fn stem(symbol: &str) -> String {
    let name = demangle(symbol);
    // One flag for each open `<`: whether it opens arguments, and not Rust's `<Type as Trait>`.
    let (mut stem, mut open, mut previous) = (String::new(), Vec::new(), ' ');
    for character in name.chars() {
        if character == '<' {
            open.push(previous.is_alphanumeric() || matches!(previous, '_' | ':'));
        }
        if !open.contains(&true) {
            stem.push(character);
        }
        if character == '>' && previous != '-' {
            open.pop();
        }
        previous = character;
    }
    stem
}

#[cfg(test)]
mod tests {
    use super::stem;

    #[test]
    fn a_stem_keeps_all_but_generic_arguments() {
        assert_eq!(stem("_Z3sumIiET_PKS0_i"), "sum");
        assert_eq!(
            stem("<Vec<fn() -> u8> as Drop>::drop"),
            "<Vec as Drop>::drop"
        );
        assert_eq!(stem("Point::operator<"), "Point::operator");
    }
}
