//! What the symbol of a function says.

use loopfacts_facts::{FunctionFacts, Relation};

/// Whether a function with this property can be called by name only from its own module.
pub fn hides_function(property: &str) -> bool {
    matches!(property, "internal" | "shader")
}

pub fn is_internal(facts: &FunctionFacts) -> bool {
    (facts.rows(Relation::FunctionProperty)).any(|row| hides_function(facts.symbol(row[1])))
}

/// A Rust or C++ symbol as it is written in source, without hash or parameters.
pub fn demangle(name: &str) -> String {
    if let Ok(rust) = rustc_demangle::try_demangle(name) {
        return format!("{rust:#}");
    }
    let options = cpp_demangle::DemangleOptions::new()
        .no_params()
        .no_return_type();
    (name.starts_with("_Z").then_some(name))
        .and_then(|name| {
            cpp_demangle::Symbol::new(name)
                .ok()?
                .demangle_with_options(&options)
                .ok()
        })
        .unwrap_or_else(|| name.to_owned())
}
