//! The fields of the source's structs, from debug information.

use std::collections::BTreeSet;

use loopfacts_facts::{FactsBuilder, ModuleId};
use loopfacts_llvm_api::{DebugType, Ir, Metadata, Node};
use rustc_hash::{FxHashMap, FxHashSet};

const ARRAY: u16 = 0x01;
const MEMBER: u16 = 0x0d;
const POINTER: u16 = 0x0f;
const REFERENCE: u16 = 0x10;
const TYPEDEF: u16 = 0x16;
/// Damaged information may describe a type by itself.
const MAX_NESTING: usize = 32;

type Types<'m> = FxHashMap<Node<'m>, DebugType<'m>>;

/// All that the module's functions lead to, through their compile units too.
fn described_types<'m>(ir: &Ir<'m>) -> Types<'m> {
    let scopes = ir.defined_functions().filter_map(|it| it.definition());
    let mut open = Vec::from_iter(scopes.map(|(scope, _)| ir.scope_node(scope)));
    let (mut seen, mut types) = (FxHashSet::default(), Types::default());
    while let Some(node) = open.pop() {
        if seen.insert(node) {
            types.extend(node.as_debug_type().map(|described| (node, described)));
            open.extend(node.operands().iter().filter_map(Metadata::as_node));
        }
    }
    types
}

/// As C writes it, but with no qualifiers or lengths. What has no name, such as `void`, is `?`.
fn type_name<'m>(types: &Types<'m>, start: Option<Node<'m>>) -> String {
    let first = start.and_then(|node| types.get(&node));
    let mut suffix = String::new();
    for each in std::iter::successors(first, |it| types.get(&it.base?)).take(MAX_NESTING) {
        match each.tag {
            _ if !each.name.is_empty() => return format!("{}{suffix}", each.name),
            ARRAY => suffix.insert_str(0, "[]"),
            POINTER => suffix.insert(0, '*'),
            REFERENCE => suffix.insert(0, '&'),
            _ => {}
        }
    }
    format!("?{suffix}")
}

pub(super) fn struct_fields<'m>(ir: &Ir<'m>, facts: &mut FactsBuilder) {
    let types = described_types(ir);
    // A struct with no name of its own goes by that of each `typedef`.
    let mut names: FxHashMap<Node, Vec<&str>> = FxHashMap::default();
    for (&node, each) in types.iter().filter(|(_, it)| !it.name.is_empty()) {
        let is_unnamed = |base: &Node<'m>| types.get(base).is_some_and(|it| it.name.is_empty());
        let named = each
            .base
            .filter(|base| each.tag == TYPEDEF && is_unnamed(base));
        names
            .entry(named.unwrap_or(node))
            .or_default()
            .push(&each.name);
    }
    let mut rows = BTreeSet::new();
    // A static member has no size.
    for field in types
        .values()
        .filter(|it| it.tag == MEMBER && it.size_bits > 0)
    {
        let (offset, bytes) = (field.offset_bits / 8, field.size_bits.div_ceil(8));
        for &owner in field
            .scope
            .and_then(|it| names.get(&it))
            .into_iter()
            .flatten()
        {
            rows.insert((
                owner,
                offset,
                bytes,
                &*field.name,
                type_name(&types, field.base),
            ));
        }
    }
    for (owner, offset, bytes, name, ty) in rows {
        facts.struct_field(
            ModuleId::THIS,
            owner,
            offset as i64,
            bytes as i64,
            name,
            &*ty,
        );
    }
}
