//! Writes what a program declares as Rust constants, so that start-up need not parse its rules.
//! `runtime::Outline` is their type.

use crate::{Column, Location, Program};

fn list<T>(items: impl IntoIterator<Item = T>, write: impl FnMut(T) -> String) -> String {
    format!(
        "&[{}]",
        items.into_iter().map(write).collect::<Vec<_>>().join(", ")
    )
}

fn column(
    Column {
        name,
        type_name,
        kind,
    }: &Column,
) -> String {
    format!("({name:?}, {type_name:?}, Kind::{kind:?})")
}

pub(super) fn write(program: &Program) -> String {
    let place = |location: &Location| {
        let file = program
            .sources
            .iter()
            .take_while(|source| source.name != location.file)
            .count();
        format!("({file}, {})", location.line)
    };
    let sources = list(&program.sources, |source| {
        format!("({:?}, {:?})\n", source.name, source.text)
    });
    let relations = list(
        program.relations.iter().zip(&program.reads),
        |(relation, reads)| {
            let directives = list(&relation.directives, |directive| {
                format!(
                    "(DirectiveKind::{:?}, {}, &{:?})",
                    directive.kind,
                    place(&directive.location),
                    directive.parameters
                )
            });
            let (place, columns) = (place(&relation.location), list(&relation.columns, column));
            format!(
                "({:?}, {:?}, {place}, {columns}, {directives}, &{reads:?})\n",
                relation.name, relation.doc
            )
        },
    );
    let functors = list(&program.functors, |functor| {
        let (parameters, result) = (list(&functor.parameters, column), column(&functor.result));
        format!(
            "({:?}, {:?}, {}, {parameters}, {result}, {})\n",
            functor.name,
            functor.doc,
            place(&functor.location),
            functor.is_used
        )
    });
    let constants = list((0..).map_while(|cell| program.symbols.text(cell)), |text| {
        format!("{text:?}")
    });
    let facts = program
        .rules()
        .iter()
        .filter_map(|rule| Some((rule.relation(), rule.fact()?)));
    let facts = list(facts, |(relation, row)| format!("({relation}, &{row:?})\n"));
    format!(
        "Outline {{ fingerprint: {}, sources: {sources}, relations: {relations}, functors: {functors}, constants: {constants}, facts: {facts} }}",
        program.fingerprint
    )
}
